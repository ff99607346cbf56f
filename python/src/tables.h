/* Steps on readers and tables that several classes need. None of them touches Python. */
#ifndef BOWSTRING_PYTHON_TABLES_H
#define BOWSTRING_PYTHON_TABLES_H

#include <bowstring/bowstring.h>

/* A table of one array. It takes `array`, even on failure. */
bow_status table_of_array(const bow_table **out, const bow_array *array, bow_error *error);

/* A table of the chunks of `reader`, which it takes even on failure. */
bow_status collect_reader(const bow_table **out, bow_reader *reader, bow_error *error);

/* The same, but copied into as few chunks as can hold the rows, and at least one. */
bow_status join_reader(const bow_table **out, bow_reader *reader, bow_error *error);

/* The same chunks converted to `field`, which may also differ only in names and metadata. */
bow_status convert_table(const bow_table **out, const bow_table *table, const bow_field *field,
                         bow_error *error);

/* The table in as few chunks as can hold it, and at least one. A lone chunk is shared. */
bow_status join_table(const bow_table **out, const bow_table *table, bow_error *error);

/* The table as one array, or BOW_OVERFLOW. */
bow_status table_to_array(const bow_array **out, const bow_table *table, bow_error *error);

#endif
