/* Writing to descriptors. */
#ifndef BOW_IO_SINK_FILE_H
#define BOW_IO_SINK_FILE_H

#include "io/sink.h"
#include "platform/file.h"

/* Writes all of the pieces, which it changes, through short writes, signals and a descriptor that
 * does not block. */
bow_status bow_descriptor_write(int descriptor, bow_os_kind kind, bow_string *pieces, int64_t count,
                                const bow_options *options, bow_error *error);

#endif
