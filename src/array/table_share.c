/* Tables that share another's rows or columns. */
#include "array/batch.h"
#include "array/slice.h"
#include "array/table.h"

static bow_status push_shared(bow_table *table, const bow_array *source, bow_range range,
                              bow_error *error) {
    const bow_array *chunk = NULL;
    BOW_TRY(bow_array_share(&chunk, table->field, source, range, error));
    return bow_table_push(table, chunk, error);
}

static bow_status push_rows(bow_table *slice, const bow_table *table, bow_range rows,
                            bow_error *error) {
    if (table->n_chunks == 0) {
        return BOW_OK;
    }
    /* Even a slice of no rows gets a chunk, which keeps its dictionaries. */
    int64_t next = bow_table_chunk_at(table, rows.start);
    int64_t start = bow_table_locate(table, rows.start).index;
    do {
        const bow_array *chunk = table->chunks[next++];
        int64_t length = bow_min(chunk->length - start, rows.length - slice->length);
        BOW_TRY(push_shared(slice, chunk, (bow_range){start, length}, error));
        start = 0;
    } while (slice->length < rows.length);
    return BOW_OK;
}

bow_status bow_table_slice(const bow_table **out, const bow_table *table, int64_t start,
                           int64_t length, bow_error *error) {
    *out = NULL;
    bow_range rows = {start, length};
    bow_table *slice = NULL;
    BOW_TRY(bow_check_slice(rows, table->length, error));
    BOW_TRY(bow_table_start(&slice, table->field, bow_table_allocator(table), error));
    return bow_table_finish(out, slice, push_rows(slice, table, rows, error));
}

static bow_status push_selected(bow_table *selection, const bow_table *table,
                                const int64_t *indices, bow_error *error) {
    for (int64_t i = 0; i < table->n_chunks; i++) {
        const bow_batch *batch = NULL;
        BOW_TRY(bow_batch_select_as(&batch, selection->field, table->chunks[i], indices, error));
        BOW_TRY(bow_table_push(selection, batch, error));
    }
    return BOW_OK;
}

bow_status bow_table_select(const bow_table **out, const bow_table *table, const int64_t *indices,
                            int64_t count, bow_error *error) {
    *out = NULL;
    const bow_schema *schema = NULL;
    BOW_TRY(bow_schema_select(&schema, table->field, indices, count, error));
    bow_table *selection = NULL;
    bow_status status = bow_table_start(&selection, schema, bow_table_allocator(table), error);
    bow_field_release(schema);
    BOW_TRY(status);
    return bow_table_finish(out, selection, push_selected(selection, table, indices, error));
}

static bow_status push_column(bow_table *column, const bow_table *table, int64_t index,
                              bow_error *error) {
    for (int64_t i = 0; i < table->n_chunks; i++) {
        const bow_batch *batch = table->chunks[i];
        BOW_TRY(bow_batch_check(batch, error));
        BOW_TRY(push_shared(column, &batch->children[index], (bow_range){0, batch->length}, error));
    }
    return BOW_OK;
}

bow_status bow_table_column(const bow_table **out, const bow_table *table, int64_t index,
                            bow_error *error) {
    *out = NULL;
    bow_table *column = NULL;
    BOW_TRY(bow_schema_check_column(table->field, index, error));
    BOW_TRY(bow_table_start(&column, &table->field->children[index], bow_table_allocator(table),
                            error));
    return bow_table_finish(out, column, push_column(column, table, index, error));
}

typedef struct column_cursor {
    const bow_table *const *columns;
    int64_t row;
} column_cursor;

static const bow_field *field_of_chunked_column(const void *context, int64_t index) {
    return ((const bow_table *const *)context)[index]->field;
}

static bow_slot locate_chunked_column(const void *context, int64_t index) {
    const column_cursor *cursor = context;
    return bow_table_locate(cursor->columns[index], cursor->row);
}

static bow_status push_aligned_batches(bow_table *table, const bow_table *const *columns,
                                       int64_t length, bow_error *error) {
    do {
        column_cursor cursor = {columns, table->length};
        int64_t rows = length - table->length;
        for (int64_t i = 0; i < table->field->n_children; i++) {
            if (columns[i]->n_chunks == 0) {
                return BOW_OK;
            }
            bow_slot slot = locate_chunked_column(&cursor, i);
            rows = bow_min(rows, slot.array->length - slot.index);
        }
        const bow_batch *batch = NULL;
        BOW_TRY(bow_batch_gather(&batch, table->field, rows, (bow_metadata){0},
                                 locate_chunked_column, &cursor, error));
        BOW_TRY(bow_table_push(table, batch, error));
    } while (table->length < length);
    return BOW_OK;
}

bow_status bow_table_from_columns(const bow_table **out, const bow_table *const *columns,
                                  int64_t count, bow_error *error) {
    *out = NULL;
    int64_t length = count > 0 ? columns[0]->length : 0;
    for (int64_t i = 0; i < count; i++) {
        BOW_TRY(bow_check_column_length(columns[i]->field, i, columns[i]->length, length, error));
    }
    const bow_schema *schema = NULL;
    BOW_TRY(bow_schema_gather(&schema, NULL, count, field_of_chunked_column, columns, error));
    bow_table *table = NULL;
    bow_status status = bow_table_start(&table, schema, bow_field_allocator(schema), error);
    bow_field_release(schema);
    BOW_TRY(status);
    return bow_table_finish(out, table, push_aligned_batches(table, columns, length, error));
}
