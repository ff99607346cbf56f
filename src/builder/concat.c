/* Joining arrays that are all at hand, so that each buffer can be sized once. */
#include "builder/concat.h"

#include "array/batch.h"
#include "array/table.h"
#include "base/options.h"
#include "base/parallel.h"
#include "builder/gather.h"

/* Copying this many bytes takes several times as long as starting a thread. */
enum { COPIED_BYTES_PER_WORKER = 2 << 20 };

/* What a field will hold. There is one for each, parents first. */
typedef struct concat_need {
    int64_t slots;
    int64_t bytes;
} concat_need;

/* The children of layouts that scatter their values are left to grow as they are filled. */
static void add_needs(concat_need *needs, const bow_array *array, bow_range range) {
    needs->slots = bow_saturating_add(needs->slots, range.length);
    bow_child_rule rule = bow_layout_of(array->field)->children;
    if (rule == BOW_CHILDREN_SCATTERED || rule == BOW_CHILDREN_RUNS) {
        return;
    }
    bow_range below = bow_range_below(array, range);
    if (array->field->layout == BOW_LAYOUT_BINARY) {
        needs->bytes = bow_saturating_add(needs->bytes, below.length);
    }
    needs++;
    for (int64_t i = 0; i < array->field->n_children; i++) {
        add_needs(needs, &array->children[i], below);
        needs += array->field->children[i].internal.n_nodes;
    }
}

/* What nulls span is counted but not copied, so an overflow here is not yet a failure. */
static bow_status reserve_needs(bow_builder *builder, const concat_need *needs, bow_error *error) {
    /* With no buffer to size, room would only size a bitmap, for slots that may be sizeless. */
    if (bow_buffer_size(builder->field, bow_layout_of(builder->field)->buffers[0], 1) > 0) {
        BOW_TRY(bow_builder_make_room(builder, needs->slots, error));
    }
    if (needs->bytes > 0 && needs->bytes <= bow_signed_limit(builder->width)) {
        BOW_TRY(bow_builder_make_data_room(builder, needs->bytes, error));
    }
    needs++;
    for (int64_t i = 0; i < builder->field->n_children; i++) {
        if (builder->layout != BOW_LAYOUT_LIST ||
            needs->slots <= bow_signed_limit(builder->width)) {
            BOW_TRY(reserve_needs(&builder->children[i], needs, error));
        }
        needs += builder->field->children[i].internal.n_nodes;
    }
    return BOW_OK;
}

static bow_status fill_concat(bow_builder *builder, const bow_array *const *arrays, int64_t count,
                              bow_error *error) {
    int64_t size = builder->field->internal.n_nodes * (int64_t)sizeof(concat_need);
    concat_need *needs = bow_arena_take(&builder->tree->arena, size);
    if (!needs) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    memset(needs, 0, (size_t)size);
    for (int64_t i = 0; i < count; i++) {
        if (bow_field_match(builder->field, arrays[i]->field, BOW_MATCH_TYPE, error) != BOW_OK) {
            bow_error_prefix(error, "array %" PRId64, i);
            return BOW_INVALID;
        }
        BOW_TRY(bow_check_reach(8, needs->slots, arrays[i]->length, "slots", error));
        add_needs(needs, arrays[i], (bow_range){0, arrays[i]->length});
    }
    BOW_TRY(reserve_needs(builder, needs, error));
    for (int64_t i = 0; i < count; i++) {
        BOW_TRY(bow_gather_range(builder, arrays[i], (bow_range){0, arrays[i]->length}, error));
    }
    return BOW_OK;
}

bow_status bow_array_concat(const bow_array **out, const bow_array *const *arrays, int64_t count,
                            bow_error *error) {
    *out = NULL;
    if (count < 1) {
        return BOW_FAIL(error, BOW_MISUSE, "there are no arrays to join");
    }
    bow_builder *builder = NULL;
    BOW_TRY(bow_builder_start(&builder, arrays[0]->field, bow_array_allocator(arrays[0]), error));
    bow_status status = fill_concat(builder, arrays, count, error);
    if (status == BOW_OK) {
        status = bow_builder_take(out, builder, error);
    }
    bow_builder_release(builder);
    return status;
}

/* ---- A column to a thread ---- */

typedef struct column_join {
    const bow_batch *const *batches;
    int64_t count;
    const bow_array **columns; /* the results */
    const bow_array **parts;   /* room for `count` for each worker */
} column_join;

static bow_status copy_or_concat(const bow_array **out, const bow_array *const *arrays,
                                 int64_t count, bow_error *error) {
    return count == 1 ? bow_array_copy(out, arrays[0], error)
                      : bow_array_concat(out, arrays, count, error);
}

static bow_status join_one_column(void *context, int worker, int64_t index, bow_error *error) {
    const column_join *join = context;
    const bow_array **parts = join->parts + worker * join->count;
    for (int64_t i = 0; i < join->count; i++) {
        parts[i] = &join->batches[i]->children[index];
    }
    bow_status status = copy_or_concat(&join->columns[index], parts, join->count, error);
    if (status != BOW_OK) {
        bow_error_in_column(error, parts[0]->field->name, index);
    }
    return status;
}

static bow_slot locate_joined_column(const void *context, int64_t index) {
    return (bow_slot){((const column_join *)context)->columns[index], 0};
}

/* Columns with such slots have to share one builder's `spare_bits`. */
static bool may_spend_spare_bits(const bow_array *array) {
    if (bow_layout_of(array->field)->has_validity && bow_array_is_sizeless(array, true)) {
        return true;
    }
    for (int64_t i = 0; i < array->field->n_children; i++) {
        if (may_spend_spare_bits(&array->children[i])) {
            return true;
        }
    }
    return false;
}

/* 1 unless all are batches, with much in each column. */
static int workers_for_join(const bow_array *const *arrays, int64_t count, int threads) {
    const bow_field *field = arrays[0]->field;
    if (threads == 1 || field->type.id != BOW_TYPE_STRUCT || field->n_children < 2) {
        return 1;
    }
    int64_t bytes = 0;
    for (int64_t i = 0; i < count; i++) {
        for (int64_t column = 0; column < field->n_children; column++) {
            if (arrays[i]->null_count > 0 ||
                arrays[i]->children[column].length != arrays[i]->length) {
                return 1;
            }
        }
        bytes = bow_saturating_add(bytes, bow_array_byte_size(arrays[i]));
    }
    enum { SMALLEST_COLUMN = 16 << 10 }; /* below which its own block costs more than its bytes */
    enum { NODE_OVERHEAD = 256 };        /* visiting a node takes as long as copying this much */
    int64_t overhead = count * field->internal.n_nodes * NODE_OVERHEAD;
    return bytes / field->n_children < SMALLEST_COLUMN
               ? 1
               : bow_parallel_workers(threads, bow_saturating_add(bytes, overhead),
                                      COPIED_BYTES_PER_WORKER);
}

/* The arrays have one field. A lone one is copied with its metadata. */
static bow_status join_on_threads(const bow_array **out, const bow_array *const *arrays,
                                  int64_t count, int threads, bow_error *error) {
    *out = NULL;
    const bow_schema *schema = arrays[0]->field;
    const bow_allocator *allocator = bow_array_allocator(arrays[0]);
    int workers = workers_for_join(arrays, count, threads);
    if (workers > 1 && count > 1) {
        const bow_array *empty = NULL; /* with no bitmaps, it is sizeless wherever any could be */
        BOW_TRY(bow_array_empty(&empty, schema, allocator, error));
        workers = may_spend_spare_bits(empty) ? 1 : workers;
        bow_array_release(empty);
    }
    if (workers == 1) {
        return copy_or_concat(out, arrays, count, error);
    }
    int64_t size = (schema->n_children + workers * count) * (int64_t)sizeof(const bow_array *);
    column_join join = {arrays, count, .columns = bow_allocate_zeroed(allocator, size)};
    if (!join.columns) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    join.parts = join.columns + schema->n_children;
    bow_status status =
        bow_parallel_for(workers, schema->n_children, join_one_column, &join, error);
    if (status == BOW_OK) {
        bow_metadata metadata = count == 1 ? bow_batch_metadata(arrays[0]) : (bow_metadata){0};
        status = bow_batch_gather(out, schema, join.columns[0]->length, metadata,
                                  locate_joined_column, &join, error);
    }
    for (int64_t i = 0; i < schema->n_children; i++) {
        bow_array_release(join.columns[i]);
    }
    bow_free(allocator, join.columns, size);
    return status;
}

bow_status bow_array_copy_on_threads(const bow_array **out, const bow_array *array, int threads,
                                     bow_error *error) {
    return join_on_threads(out, &array, 1, threads, error);
}

bow_status bow_table_to_array(const bow_array **out, const bow_table *table,
                              const bow_options *options, bow_error *error) {
    if (table->n_chunks == 0) {
        return bow_array_empty(out, table->field, bow_table_allocator(table), error);
    }
    if (table->n_chunks == 1) {
        *out = bow_array_retain(table->chunks[0]);
        return BOW_OK;
    }
    return join_on_threads(out, table->chunks, table->n_chunks,
                           bow_options_resolve(options).threads, error);
}
