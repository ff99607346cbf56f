/* Tables: a sequence of arrays of one field, held in memory. */
#ifndef BOWSTRING_TABLE_H
#define BOWSTRING_TABLE_H

#include <bowstring/reader.h>
#include <bowstring/value.h>

BOW_BEGIN_DECLS

/* With a schema for its field this is a table of batches; with any other, one column in chunks. */
typedef struct bow_table {
    const bow_field *field;
    int64_t length; /* rows in all */
    int64_t n_chunks;
    const bow_array *const *chunks;
} bow_table;

/* A table that shares `count` arrays of the type of `field`. */
BOW_API bow_status bow_table_create(const bow_table **out, const bow_field *field,
                                    const bow_array *const *chunks, int64_t count,
                                    bow_error *error);

/* A table of all that is left in `reader`, chunked as it comes. */
BOW_API bow_status bow_table_collect(const bow_table **out, bow_reader *reader, bow_error *error);

/* Copies all that is left in `reader` into one chunk, letting go of each array before it asks for
 * the next. It makes more chunks only where bow_array_concat would give BOW_OVERFLOW. */
BOW_API bow_status bow_table_join(const bow_table **out, bow_reader *reader, bow_error *error);

/* The rows as one array, as bow_array_concat makes it but with a batch's columns spread over the
 * threads in `options`. A lone chunk is shared. */
BOW_API bow_status bow_table_to_array(const bow_array **out, const bow_table *table,
                                      const bow_options *options, bow_error *error);

/* Takes another reference and returns `table`. */
BOW_API const bow_table *bow_table_retain(const bow_table *table);

/* Drops a reference. */
BOW_API void bow_table_release(const bow_table *table);

/* A reader of the table's chunks, which keeps the table alive. */
BOW_API bow_status bow_table_read(bow_reader **out, const bow_table *table, bow_error *error);

/* The chunk that holds `row`, which must be below the table's length, and the row's place in it. */
BOW_API bow_slot bow_table_locate(const bow_table *table, int64_t row);

/* `length` rows from `start`, which must lie inside the table, sharing its values. */
BOW_API bow_status bow_table_slice(const bow_table **out, const bow_table *table, int64_t start,
                                   int64_t length, bow_error *error);

/* The columns at `indices` of a table of batches. */
BOW_API bow_status bow_table_select(const bow_table **out, const bow_table *table,
                                    const int64_t *indices, int64_t count, bow_error *error);

/* One column of a table of batches, in the same chunks. */
BOW_API bow_status bow_table_column(const bow_table **out, const bow_table *table, int64_t index,
                                    bow_error *error);

/* A table of batches from columns of one length, each under its own field's name. A batch ends
 * wherever a chunk of any column does, so no values are copied. */
BOW_API bow_status bow_table_from_columns(const bow_table **out, const bow_table *const *columns,
                                          int64_t count, bow_error *error);

/* As bow_array_equals, however the two are chunked. */
BOW_API bool bow_table_equals(const bow_table *a, const bow_table *b);

BOW_END_DECLS

#endif
