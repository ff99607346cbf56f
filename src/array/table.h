/* Filling a table chunk by chunk. */
#ifndef BOW_ARRAY_TABLE_H
#define BOW_ARRAY_TABLE_H

#include "array/block.h"

#include <bowstring/table.h>

/* An empty table, which is the caller's to fill until it is handed out. */
bow_status bow_table_start(bow_table **out, const bow_field *field, const bow_allocator *allocator,
                           bow_error *error);

/* Takes `chunk`, even on failure. Its field is the table's. */
bow_status bow_table_push(bow_table *table, const bow_array *chunk, bow_error *error);

/* Gives `table`, which may be NULL, if `status` is BOW_OK, and releases it otherwise. */
bow_status bow_table_finish(const bow_table **out, bow_table *table, bow_status status);

const bow_allocator *bow_table_allocator(const bow_table *table);

/* The position in `chunks` of the one that holds `row`. */
int64_t bow_table_chunk_at(const bow_table *table, int64_t row);

/* Whether `reader` came from bow_table_read, so that holding many of its arrays costs nothing. */
bool bow_reader_is_of_table(const bow_reader *reader);

#endif
