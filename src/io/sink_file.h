/* Writing to descriptors. */
#ifndef BOW_IO_SINK_FILE_H
#define BOW_IO_SINK_FILE_H

#include "io/sink.h"
#include "platform/file.h"

/* Writes all of the pieces, through short writes, signals and a descriptor that does not block. It
 * leaves in each what it did not write. */
bow_status bow_descriptor_write(int descriptor, bow_os_kind kind, bow_string *pieces, int64_t count,
                                const bow_options *options, bow_error *error);

/* A file that is open for reading and writing, and locked, for as long as its sink lasts. */
typedef struct bow_locked_file {
    bow_sink *sink;
    int descriptor;
    int64_t size;
} bow_locked_file;

/* Creates the file if it is missing. Unless the sink finishes, releasing it undoes everything. */
bow_status bow_sink_open_in_place(bow_locked_file *out, const char *path,
                                  const bow_options *options, bow_error *error);

/* Makes the output replace what lies from `position` on. Call it first, unless the file is empty.
 */
bow_status bow_sink_resume_at(const bow_locked_file *file, int64_t position, bow_error *error);

#endif
