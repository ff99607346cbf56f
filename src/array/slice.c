/* Arrays that share another's values.
 *
 * A sharing node holds the block that stores the values, never the node that it was made from. So a
 * slice of a slice of a slice is no chain, and keeps only the first array alive. */
#include "array/slice.h"

#include "simd/kernels.h"

/* Room for the holds and shifted bitmaps of a small slice. */
enum { SHARING_CAPACITY = 256 };

/* Copies a buffer that `source` rewrote for itself, since its block is not held. */
static bool detach_buffer(const void **buffer, int64_t size, bow_array *node,
                          const bow_array *source) {
    if (*buffer && bow_arena_contains(&source->internal.block->arena, *buffer)) {
        *buffer = bow_arena_copy(&node->internal.block->arena, *buffer, size);
        return *buffer != NULL;
    }
    return true;
}

static bow_status hold_values(bow_array *node, const bow_array *source, bow_error *error) {
    if (node->null_count < 0) {
        node->null_count = node->length - bow_kernels()->count_bits(node->validity, node->length);
    }
    const void *validity = node->null_count > 0 ? node->validity : NULL;
    if (source->internal.store != source->internal.block) {
        bow_buffer_kind kind = bow_layout_of(node->field)->buffers[0];
        int64_t size = bow_buffer_size(node->field, kind, node->length);
        if (!detach_buffer(&validity, bow_bytes_for_bits(node->length), node, source) ||
            !detach_buffer(&node->buffers[0], size, node, source)) {
            return BOW_FAIL_NO_MEMORY(error);
        }
    }
    node->validity = validity;
    node->internal.store = source->internal.store;
    BOW_TRY(
        bow_arena_hold(&node->internal.block->arena, &node->internal.store->arena.owner, error));
    return node->field->dictionary ? bow_node_set_dictionary(node, source->dictionary, error)
                                   : BOW_OK;
}

static void point_at_values(bow_array *node, const bow_array *source) {
    node->length = source->length;
    node->null_count = source->null_count;
    node->validity = source->validity;
    node->buffers[0] = source->buffers[0];
    node->buffers[1] = source->buffers[1];
    node->data_size = source->data_size;
}

bow_status bow_node_share(bow_array *node, const bow_array *source, bow_range range,
                          bow_error *error) {
    const bow_field *field = node->field;
    for (int64_t i = 0; i < field->n_children; i++) {
        bow_node_init(bow_node_child(node, i), &field->children[i], node->internal.block);
    }
    bool has_run_ends = field->layout == BOW_LAYOUT_RUN_END;
    point_at_values(node, source);
    if (has_run_ends) {
        point_at_values(bow_node_child(node, 0), &source->children[0]);
    }
    bow_range used;
    BOW_TRY(bow_node_narrow(&used, node, range, error));
    BOW_TRY(hold_values(node, source, error));
    if (has_run_ends) {
        BOW_TRY(hold_values(bow_node_child(node, 0), &source->children[0], error));
    }
    for (int64_t i = has_run_ends; i < field->n_children; i++) {
        const bow_array *child = &source->children[i];
        bow_range slots = used.length < 0 ? (bow_range){0, child->length} : used;
        /* An array that was only trusted can be sliced first, and the slice validated. */
        if (!bow_range_fits(slots.start, slots.length, child->length)) {
            return BOW_FAIL(error, BOW_INVALID, "an offset is past the %" PRId64 " items",
                            child->length);
        }
        BOW_TRY(bow_node_share(bow_node_child(node, i), child, slots, error));
    }
    return BOW_OK;
}

static bow_status share_root(const bow_array **out, const bow_field *field, const bow_array *source,
                             bow_range range, bow_metadata metadata, bow_error *error) {
    *out = NULL;
    bow_block *block = bow_block_create(field, bow_array_allocator(source), SHARING_CAPACITY);
    if (!block) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    block->metadata = metadata;
    bow_status status = bow_metadata_keep(&block->arena, &block->metadata, error);
    if (status == BOW_OK) {
        status = bow_node_share(block->nodes, source, range, error);
    }
    return bow_block_finish(out, block, status);
}

bow_status bow_array_share(const bow_array **out, const bow_field *field, const bow_array *source,
                           bow_range range, bow_error *error) {
    if (field == source->field && range.length == source->length) {
        *out = bow_array_retain(source);
        return BOW_OK;
    }
    return share_root(out, field, source, range, bow_batch_metadata(source), error);
}

bow_status bow_check_slice(bow_range range, int64_t length, bow_error *error) {
    if (!bow_range_fits(range.start, range.length, length)) {
        return BOW_FAIL(error, BOW_MISUSE,
                        "%" PRId64 " rows from row %" PRId64 " do not lie inside %" PRId64 " rows",
                        range.length, range.start, length);
    }
    return BOW_OK;
}

bow_status bow_array_slice(const bow_array **out, const bow_array *array, int64_t start,
                           int64_t length, bow_error *error) {
    *out = NULL;
    bow_range range = {start, length};
    BOW_TRY(bow_check_slice(range, array->length, error));
    return bow_array_share(out, array->field, array, range, error);
}

bow_status bow_array_relabel(const bow_array **out, const bow_array *array, const bow_field *field,
                             bow_error *error) {
    *out = NULL;
    BOW_TRY(bow_field_match(field, array->field, BOW_MATCH_TYPE, error));
    return bow_array_share(out, field, array, (bow_range){0, array->length}, error);
}

bow_status bow_batch_with_metadata(const bow_batch **out, const bow_batch *batch,
                                   bow_metadata metadata, bow_error *error) {
    return share_root(out, batch->field, batch, (bow_range){0, batch->length}, metadata, error);
}
