/* Raising errors, and saying where they happened as they travel up. */
#ifndef BOW_BASE_ERROR_H
#define BOW_BASE_ERROR_H

#include "base/compiler.h"

#include <bowstring/base.h>

#include <inttypes.h>

#define BOW_TRY(call)                                                                              \
    do {                                                                                           \
        bow_status tried_ = (call);                                                                \
        if (BOW_UNLIKELY(tried_ != BOW_OK)) {                                                      \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

/* These are macros so that the compiler and the analyzer can see that the result is a failure. */
#define BOW_FAIL(error, status, ...) (bow_error_set((error), (status), __VA_ARGS__), (status))
#define BOW_FAIL_NO_MEMORY(error) BOW_FAIL((error), BOW_NO_MEMORY, "out of memory")
#define BOW_FAIL_AT_ROW(error, row, ...)                                                           \
    (bow_error_set((error), BOW_INVALID, __VA_ARGS__), bow_error_at_row((error), (row)),           \
     BOW_INVALID)
/* Appends the system's words for the errno value `code`. */
#define BOW_FAIL_IO(error, code, ...) (bow_error_set_io((error), (code), __VA_ARGS__), BOW_IO)

/* For "%.*s", cut to a length that leaves room for the rest of a message. */
#define BOW_STRING_ARGS(string) (int)((string).size < 120 ? (string).size : 120), (string).data

BOW_COLD void bow_error_set_io(bow_error *error, int code, const char *format, ...)
    BOW_PRINTF(3, 4);

/* Each adds to an error that is already set. The innermost position wins. */
BOW_COLD void bow_error_at_batch(bow_error *error, int64_t batch);
BOW_COLD void bow_error_at_row(bow_error *error, int64_t row);
BOW_COLD void bow_error_at_byte(bow_error *error, int64_t byte_offset);
/* Puts a parent's name in front of the column path. An empty name shows as "#position". */
BOW_COLD void bow_error_in_column(bow_error *error, bow_string name, int64_t position);
/* Puts "context: " in front of the reason. */
BOW_COLD void bow_error_prefix(bow_error *error, const char *format, ...) BOW_PRINTF(2, 3);

/* Hands a stored error to a caller, and returns its status. */
static inline bow_status bow_error_repeat(bow_error *error, const bow_error *stored) {
    if (error) {
        *error = *stored;
    }
    return stored->status;
}

#endif
