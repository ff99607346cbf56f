/* Where bytes come from and go to. A call that is given a source or sink takes it, even on failure.
 * Paths are UTF-8 on Windows. */
#ifndef BOWSTRING_IO_H
#define BOWSTRING_IO_H

#include <bowstring/base.h>

BOW_BEGIN_DECLS

/* ---- Sources ---- */

typedef struct bow_source bow_source;

/* Memory that will not change until the loan ends. Batches share it. */
BOW_API bow_status bow_source_share_memory(bow_source **out, const void *data, size_t size,
                                           bow_loan loan, const bow_options *options,
                                           bow_error *error);

/* Memory that may change. Each batch is copied before it is checked, and the loan ends with the
 * source. */
BOW_API bow_status bow_source_copy_memory(bow_source **out, const void *data, size_t size,
                                          bow_loan loan, const bow_options *options,
                                          bow_error *error);

/* Reads a path, which may be a pipe or a device. */
BOW_API bow_status bow_source_open(bow_source **out, const char *path, const bow_options *options,
                                   bow_error *error);

/* Maps a file. Batches share the mapping, so changing or truncating the file while they live can
 * crash the process. */
BOW_API bow_status bow_source_map(bow_source **out, const char *path, const bow_options *options,
                                  bow_error *error);

/* Reads a file, pipe or socket from its current position. The descriptor stays the caller's. Once
 * a stream's end marker is read, nothing past it has been consumed. */
BOW_API bow_status bow_source_from_descriptor(bow_source **out, int descriptor,
                                              const bow_options *options, bow_error *error);

typedef struct bow_source_callbacks {
    /* Reads up to `capacity` bytes; setting `*count` to 0 means the end. `error` is never NULL. */
    bow_status (*read)(size_t *count, void *context, void *buffer, size_t capacity,
                       bow_error *error);
    /* Optional: moves to a position, counted from where reading began. `size` is then the number
     * of bytes from there to the end. */
    bow_status (*seek)(void *context, int64_t position, bow_error *error);
    int64_t size;
    void (*release)(void *context); /* may be NULL */
    void *context;
} bow_source_callbacks;

/* Reads through callbacks, only on the thread that asks for a batch. On failure it calls
 * `release`. */
BOW_API bow_status bow_source_create(bow_source **out, bow_source_callbacks callbacks,
                                     const bow_options *options, bow_error *error);

/* Frees a source that no call has taken. */
BOW_API void bow_source_release(bow_source *source);

/* ---- Sinks ---- */

typedef struct bow_sink bow_sink;

/* Appends to `buffer`, which must outlive the sink. */
BOW_API bow_status bow_sink_to_buffer(bow_sink **out, bow_buffer *buffer,
                                      const bow_options *options, bow_error *error);

/* Fills the caller's memory, such as a shared segment. Running out of room is BOW_IO (ENOSPC). */
BOW_API bow_status bow_sink_to_memory(bow_sink **out, void *data, size_t capacity,
                                      const bow_options *options, bow_error *error);

/* Writes a temporary file, which replaces `path` only when its writer finishes. It follows a
 * symbolic link and keeps an old file's mode. A device or pipe is written directly. */
BOW_API bow_status bow_sink_open(bow_sink **out, const char *path, const bow_options *options,
                                 bow_error *error);

/* Writes to a file, pipe or socket. The descriptor stays the caller's. */
BOW_API bow_status bow_sink_from_descriptor(bow_sink **out, int descriptor,
                                            const bow_options *options, bow_error *error);

/* Set either `write` or `extend`. `error` is never NULL. */
typedef struct bow_sink_callbacks {
    /* Takes all `size` bytes, or fails. */
    bow_status (*write)(void *context, const void *data, size_t size, bow_error *error);
    /* For sinks in memory, saving a copy: adds `size` bytes to the output and gives their address,
     * at any alignment. They are filled before the next call. */
    bow_status (*extend)(void **out, void *context, size_t size, bow_error *error);
    void (*release)(void *context); /* may be NULL */
    void *context;
} bow_sink_callbacks;

/* Writes through callbacks, only on the writer's calling thread. On failure it calls `release`. */
BOW_API bow_status bow_sink_create(bow_sink **out, bow_sink_callbacks callbacks,
                                   const bow_options *options, bow_error *error);

/* Frees a sink that no call has taken. */
BOW_API void bow_sink_release(bow_sink *sink);

BOW_END_DECLS

#endif
