/* Making batches from columns. */
#include "array/batch.h"

#include "array/slice.h"

bow_status bow_batch_check(const bow_array *array, bow_error *error) {
    BOW_TRY(bow_schema_check(array->field, error));
    if (array->null_count > 0) {
        return BOW_FAIL(error, BOW_MISUSE, "a batch cannot have null rows, but this has %" PRId64,
                        array->null_count);
    }
    return BOW_OK;
}

bow_status bow_check_column_length(const bow_field *column, int64_t index, int64_t length,
                                   int64_t first_length, bow_error *error) {
    if (length == first_length) {
        return BOW_OK;
    }
    bow_error_set(error, BOW_INVALID,
                  "its length is %" PRId64 ", but the first column's length is %" PRId64, length,
                  first_length);
    bow_error_in_column(error, column->name, index);
    return BOW_INVALID;
}

bow_status bow_batch_gather(const bow_batch **out, const bow_schema *schema, int64_t length,
                            bow_metadata metadata, bow_column_locator *locate, const void *context,
                            bow_error *error) {
    *out = NULL;
    bow_block *block = bow_block_create(schema, bow_field_allocator(schema),
                                        schema->n_children * BOW_ARENA_HOLD_SIZE);
    if (!block) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    block->nodes->length = length;
    block->metadata = metadata;
    bow_status status = bow_metadata_keep(&block->arena, &block->metadata, error);
    for (int64_t i = 0; i < schema->n_children && status == BOW_OK; i++) {
        bow_array *column = bow_node_child(block->nodes, i);
        bow_slot start = locate(context, i);
        bow_node_init(column, &schema->children[i], block);
        status = bow_node_share(column, start.array, (bow_range){start.index, length}, error);
    }
    return bow_block_finish(out, block, status);
}

static const bow_field *field_of_listed_column(const void *context, int64_t index) {
    return ((const bow_array *const *)context)[index]->field;
}

static bow_slot locate_listed_column(const void *context, int64_t index) {
    return (bow_slot){((const bow_array *const *)context)[index], 0};
}

bow_status bow_batch_create(const bow_batch **out, const bow_array *const *columns, int64_t count,
                            bow_error *error) {
    *out = NULL;
    int64_t length = count > 0 ? columns[0]->length : 0;
    for (int64_t i = 0; i < count; i++) {
        BOW_TRY(bow_check_column_length(columns[i]->field, i, columns[i]->length, length, error));
    }
    const bow_schema *schema = NULL;
    BOW_TRY(bow_schema_gather(&schema, NULL, count, field_of_listed_column, columns, error));
    bow_status status = bow_batch_gather(out, schema, length, (bow_metadata){0},
                                         locate_listed_column, columns, error);
    bow_field_release(schema);
    return status;
}

typedef struct selected_columns {
    const bow_array *columns;
    const int64_t *indices;
} selected_columns;

static bow_slot locate_selected_column(const void *context, int64_t index) {
    const selected_columns *selected = context;
    return (bow_slot){&selected->columns[selected->indices[index]], 0};
}

bow_status bow_batch_select_as(const bow_batch **out, const bow_schema *schema,
                               const bow_batch *batch, const int64_t *indices, bow_error *error) {
    *out = NULL;
    BOW_TRY(bow_batch_check(batch, error));
    selected_columns selected = {batch->children, indices};
    return bow_batch_gather(out, schema, batch->length, bow_batch_metadata(batch),
                            locate_selected_column, &selected, error);
}

bow_status bow_batch_select(const bow_batch **out, const bow_batch *batch, const int64_t *indices,
                            int64_t count, bow_error *error) {
    *out = NULL;
    const bow_schema *schema = NULL;
    BOW_TRY(bow_schema_select(&schema, batch->field, indices, count, error));
    bow_status status = bow_batch_select_as(out, schema, batch, indices, error);
    bow_field_release(schema);
    return status;
}
