/* Cutting one node down to some of its slots. Arrays have no offset, so this is the one place that
 * knows how each layout starts somewhere else. */
#include "array/slice.h"

#include "simd/kernels.h"

static void *take_for_node(const bow_array *node, int64_t size) {
    return bow_arena_take(&node->internal.block->arena, size);
}

/* NULL when out of memory. */
static const uint8_t *narrow_bitmap(const bow_array *node, const uint8_t *bits, bow_range range) {
    if (range.start % 8 == 0) {
        return bits + range.start / 8;
    }
    uint8_t *shifted = take_for_node(node, bow_bytes_for_bits(range.length));
    if (shifted) {
        bow_bits_copy(shifted, 0, bits, range.start, range.length);
    }
    return shifted;
}

static bow_status narrow_buffer(bow_array *node, int index, bow_range range, bow_error *error) {
    const char *buffer = node->buffers[index];
    bow_buffer_kind kind = bow_layout_of(node->field)->buffers[index];
    switch (kind) {
    case BOW_BUFFER_BITS:
        node->buffers[index] = narrow_bitmap(node, node->buffers[index], range);
        return node->buffers[index] ? BOW_OK : BOW_FAIL_NO_MEMORY(error);
    case BOW_BUFFER_TYPE_IDS: node->buffers[index] = buffer + range.start; return BOW_OK;
    case BOW_BUFFER_SLOTS:
    case BOW_BUFFER_OFFSETS:
        return bow_node_set_buffer(node, index, buffer + range.start * node->field->width,
                                   bow_buffer_size(node->field, kind, range.length), error);
    default: return BOW_OK;
    }
}

static bow_status narrow_slots(bow_array *node, bow_range range, bow_error *error) {
    if (node->validity && range.length < node->length) {
        node->null_count = -1;
        node->validity = narrow_bitmap(node, node->validity, range);
        if (!node->validity) {
            return BOW_FAIL_NO_MEMORY(error);
        }
    } else if (node->field->layout == BOW_LAYOUT_NULL) {
        node->null_count = range.length;
    }
    node->length = range.length;
    BOW_TRY(narrow_buffer(node, 0, range, error));
    return narrow_buffer(node, 1, range, error);
}

static bow_status rebase_offsets(bow_range *items, bow_array *list, bow_error *error) {
    int32_t width = list->field->width;
    int64_t first = bow_int_at(list->buffers[0], width, 0);
    int64_t last = bow_int_at(list->buffers[0], width, list->length);
    if (first < 0 || last < first) {
        return BOW_FAIL(error, BOW_INVALID, "the offsets run from %" PRId64 " to %" PRId64, first,
                        last);
    }
    *items = (bow_range){first, last - first};
    if (first > 0) {
        void *rebased = take_for_node(list, (list->length + 1) * width);
        if (!rebased) {
            return BOW_FAIL_NO_MEMORY(error);
        }
        bow_kernels()->shift_offsets(rebased, list->buffers[0], width, list->length + 1, -first);
        list->buffers[0] = rebased;
    }
    return BOW_OK;
}

static bow_status narrow_runs(bow_range *runs, bow_array *node, bow_range range, bow_error *error) {
    bow_array *ends = bow_node_child(node, 0);
    int64_t first = range.start > 0 ? bow_array_run(node, range.start) : 0;
    int64_t last = bow_array_run(node, range.start + range.length - 1);
    if (last >= ends->length || last < first) {
        return BOW_FAIL(error, BOW_INVALID,
                        "the run ends do not ascend to the length of %" PRId64 " slots",
                        range.start + range.length);
    }
    *runs = (bow_range){first, last - first + 1};
    BOW_TRY(narrow_slots(ends, *runs, error));
    if (range.start > 0) {
        int32_t width = ends->field->width;
        void *rebased = take_for_node(node, ends->length * width);
        if (!rebased) {
            return BOW_FAIL_NO_MEMORY(error);
        }
        for (int64_t i = 0; i < ends->length; i++) {
            uint64_t end = (uint64_t)bow_int_at(ends->buffers[0], width, i);
            bow_int_put(rebased, width, i, (int64_t)(end - (uint64_t)range.start));
        }
        ends->buffers[0] = rebased;
    }
    return BOW_OK;
}

static void empty_node(bow_array *node) {
    node->length = node->null_count = node->data_size = 0;
    node->validity = NULL;
    node->buffers[0] = node->buffers[1] = bow_zeros;
}

bow_status bow_node_narrow(bow_range *children, bow_array *node, bow_range range,
                           bow_error *error) {
    *children = (bow_range){0, 0};
    if (range.length == 0) {
        empty_node(node);
        if (node->field->layout == BOW_LAYOUT_RUN_END) {
            empty_node(bow_node_child(node, 0));
        }
        return BOW_OK;
    }
    BOW_TRY(narrow_slots(node, range, error));
    int64_t size = node->field->type.size;
    switch (bow_layout_of(node->field)->children) {
    case BOW_CHILDREN_NONE: break;
    case BOW_CHILDREN_PARALLEL: *children = range; break;
    case BOW_CHILDREN_SCATTERED: children->length = -1; break;
    case BOW_CHILDREN_OFFSETS: return rebase_offsets(children, node, error);
    case BOW_CHILDREN_RUNS: return narrow_runs(children, node, range, error);
    case BOW_CHILDREN_SCALED:
        if (!bow_checked_multiply(&children->start, range.start, size) ||
            !bow_checked_multiply(&children->length, range.length, size)) {
            return BOW_FAIL(error, BOW_INVALID, "the number of items overflows 64 bits");
        }
        break;
    }
    return BOW_OK;
}
