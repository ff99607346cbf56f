/* Errors, strings, the allocator, limits and the options that every way in shares. */
#ifndef BOWSTRING_BASE_H
#define BOWSTRING_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define BOW_VERSION "0.1.0"

#ifdef __cplusplus
#define BOW_BEGIN_DECLS extern "C" {
#define BOW_END_DECLS }
#else
#define BOW_BEGIN_DECLS
#define BOW_END_DECLS
#endif

/* BOW_BUILDING_SHARED is defined only while the shared library is compiled. */
#if !defined(BOW_BUILDING_SHARED)
#define BOW_API
#elif defined(_WIN32)
#define BOW_API __declspec(dllexport)
#else
#define BOW_API __attribute__((visibility("default")))
#endif

#if defined(__MINGW32__) && !defined(__clang__)
#define BOW_PRINTF(string, first) __attribute__((format(gnu_printf, string, first)))
#elif defined(__GNUC__)
#define BOW_PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define BOW_PRINTF(string, first)
#endif

BOW_BEGIN_DECLS

/* The version of the library that is running, which BOW_VERSION gives for the headers. */
BOW_API const char *bow_version(void);

/* The kernels in use: "scalar", "avx2", "avx512" or "neon". The best that the processor has is
 * chosen at first use; the environment variable BOWSTRING_SIMD can name a lower level. */
BOW_API const char *bow_simd_level(void);

/* ---- Errors ---- */

typedef enum bow_status {
    BOW_OK = 0,
    BOW_INVALID,     /* the data breaks the format's rules, or is not Arrow */
    BOW_TRUNCATED,   /* the input ends early */
    BOW_UNSUPPORTED, /* well formed, but outside the format that this version knows */
    BOW_LIMIT,       /* over one of bow_limits */
    BOW_OVERFLOW,    /* valid values that one array of the type cannot hold together */
    BOW_NO_MEMORY,
    BOW_IO,       /* `system_code` is the errno value */
    BOW_PRODUCER, /* a foreign stream failed; `system_code` is its code */
    BOW_MISUSE,   /* the arguments break the call's contract */
    BOW_CANCELLED
} bow_status;

/* Written only on failure, so it needs no initializer. All of its text is valid UTF-8 without
 * control characters. */
typedef struct bow_error {
    bow_status status;
    int system_code;
    int64_t batch;       /* these three count from 0, and are -1 when unknown */
    int64_t row;         /* within the array that `column` names */
    int64_t byte_offset; /* from the start of the input */
    char column[256];    /* a dotted path, or empty */
    char reason[640];    /* what is wrong */
    char message[1024];  /* where and what, ready to show */
} bow_error;

/* A lower-case word for `status`, such as "truncated". */
BOW_API const char *bow_status_name(bow_status status);

/* Fills `error` and returns `status`: for callbacks that have a failure to report. */
BOW_API bow_status bow_error_set(bow_error *error, bow_status status, const char *format, ...)
    BOW_PRINTF(3, 4);

/* ---- Strings ---- */

/* Borrowed bytes, which may contain NUL and need not end with one. */
typedef struct bow_string {
    const char *data;
    size_t size;
} bow_string;

/* Initializes a bow_string from a string literal. */
#define BOW_STRING(literal) {"" literal, sizeof(literal) - 1}

/* The bytes of a C string; NULL counts as empty. */
static inline bow_string bow_string_from(const char *text) {
    bow_string string = {text ? text : "", text ? strlen(text) : 0};
    return string;
}

/* Whether two strings hold the same bytes. */
static inline bool bow_string_equals(bow_string a, bow_string b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* ---- Memory ---- */

/* `resize` allocates when `pointer` is NULL, frees when `new_size` is 0, and otherwise acts as
 * realloc does, with malloc's alignment. It is called from any thread, and must keep working until
 * the last object or export made with it is released. A zeroed struct means the C library's heap.
 * Objects derived from an array or field use the allocator that it was made with. */
typedef struct bow_allocator {
    void *(*resize)(void *context, void *pointer, size_t old_size, size_t new_size);
    void *context;
} bow_allocator;

/* An allocator that keeps large blocks for reuse, where the C library's heap would give them back
 * to the system. That can halve the time of repeated reading, decompressing and joining. */
typedef struct bow_pool bow_pool;

/* A pool that keeps up to `most_spare` freed bytes. The system may take most of those back when it
 * is short of memory. On Windows the pool keeps nothing. */
BOW_API bow_status bow_pool_create(bow_pool **out, size_t most_spare, bow_error *error);

/* The allocator to put in options. */
BOW_API bow_allocator bow_pool_allocator(bow_pool *pool);

/* Frees the pool, once all that was made with it has been released. */
BOW_API void bow_pool_release(bow_pool *pool);

/* How to give back memory that the caller lends. `release`, unless NULL, is called exactly once, on
 * any thread: when nothing refers to the memory any more, or when the call that took it fails. */
typedef struct bow_loan {
    void (*release)(void *context);
    void *context;
} bow_loan;

/* Bytes that the library allocated and grows. Start with it zeroed; set `size` to 0 to reuse it. */
typedef struct bow_buffer {
    char *data;
    size_t size;
    size_t capacity;
    bow_allocator allocator;
} bow_buffer;

/* Frees the bytes and leaves the buffer empty. */
BOW_API void bow_buffer_release(bow_buffer *buffer);

/* Asks for huge pages behind a large buffer that is about to be filled for the first time. Page
 * faults otherwise cost more than the filling. It does nothing for a small one. */
BOW_API void bow_memory_prepare(void *data, size_t size);

/* ---- Options ---- */

typedef enum bow_validation {
    /* All that memory safety and unambiguous values need. */
    BOW_VALIDATE_SAFE = 0,
    /* Also decimal precision, time range, whole-day date64, nulls in non-nullable fields and the
     * end marker; and the quirks that the safe level tolerates are refused. */
    BOW_VALIDATE_STRICT,
    /* Only the checks that cost O(1) a buffer. Bad data can then crash whatever reads it. */
    BOW_VALIDATE_TRUSTED
} bow_validation;

/* Input over a limit fails with BOW_LIMIT. A member left at 0 takes the default below. */
typedef struct bow_limits {
    int64_t depth;              /* levels of nesting; at most BOW_MAX_DEPTH */
    int64_t fields;             /* in one schema, at all levels */
    int64_t metadata_bytes;     /* one IPC message's metadata, a footer, or a schema's strings */
    int64_t body_bytes;         /* one IPC message's body */
    int64_t decompressed_bytes; /* one IPC message's body, once decompressed */
    int64_t dictionary_bytes;   /* all the dictionaries that one reader holds */
} bow_limits;

#define BOW_DEFAULT_DEPTH 64
#define BOW_MAX_DEPTH 256
#define BOW_DEFAULT_FIELDS 1000000
#define BOW_DEFAULT_METADATA_BYTES (INT64_C(256) << 20)
#define BOW_DEFAULT_BODY_BYTES (INT64_C(64) << 30)
#define BOW_DEFAULT_DECOMPRESSED_BYTES (INT64_C(16) << 30)
#define BOW_DEFAULT_DICTIONARY_BYTES (INT64_C(16) << 30)

/* For bow_options.threads: as many as there are processors available. */
#define BOW_ALL_THREADS (-1)

/* Zero is the default for every member, in this and every other options struct. */
typedef struct bow_options {
    bow_validation validation;
    /* The most threads, the caller's included, for codecs and for large copies and checks. None
     * outlives the call that starts it, so a forked child keeps working. */
    int threads;
    bow_limits limits;
    bow_allocator allocator;
    /* Asked on the calling thread between batches and whenever a signal interrupts a system call.
     * Returning true ends the work with BOW_CANCELLED. */
    bool (*is_cancelled)(void *context);
    void *cancel_context;
    void *reserved[4];
} bow_options;

/* Initializes any options struct to its defaults. */
#ifdef __cplusplus
#define BOW_DEFAULTS                                                                               \
    {                                                                                              \
    }
#else
#define BOW_DEFAULTS {0}
#endif

BOW_END_DECLS

#endif
