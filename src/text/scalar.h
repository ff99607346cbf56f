/* Values whose text has a bounded length. */
#ifndef BOW_TEXT_SCALAR_H
#define BOW_TEXT_SCALAR_H

#include <bowstring/value.h>

enum { BOW_SCALAR_ROOM = 128 };

/* Writes a value that is not null, scribbling within BOW_SCALAR_ROOM, and returns its end. */
typedef char *bow_scalar_writer(char *to, const bow_array *array, int64_t index, bool as_json);

/* NULL for text, binary and nested types. */
bow_scalar_writer *bow_scalar_writer_for(const bow_field *field);

/* ISO 8601, in quotes if `as_json`. People get a space for the T, and durations such as 90ms. */
bow_scalar_writer bow_put_date, bow_put_time, bow_put_timestamp, bow_put_duration;

#endif
