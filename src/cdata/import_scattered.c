/* Trimming the children of a list view or dense union. Each slice of one comes with the whole of
 * them, and to check that for every slice would take quadratic time. */
#include "cdata/import_node.h"

#include <bowstring/value.h>

/* With fewer items than this for each row, checking them all is cheaper than looking for a span. */
enum { TRIMMED_ITEMS_PER_ROW = 8 };

static bool is_worth_trimming(const bow_array *node, const struct ArrowArray *array) {
    bool has_long_child = false;
    for (int64_t i = 0; i < array->n_children; i++) {
        const struct ArrowArray *child = array->children[i];
        if (!child || !child->release || child->length < 0) {
            return false;
        }
        has_long_child |= child->length / TRIMMED_ITEMS_PER_ROW > node->length;
    }
    return has_long_child;
}

/* The child that a row uses, or -1 for a type id that is not declared. */
static int child_of_row(const bow_array *node, int64_t row) {
    if (node->field->layout == BOW_LAYOUT_LIST_VIEW) {
        return 0;
    }
    int8_t type_id = ((const int8_t *)node->buffers[0])[row];
    return type_id < 0 ? -1 : node->field->child_by_type_id[type_id];
}

static bow_range items_of_row(const bow_array *node, int64_t row) {
    return node->field->layout == BOW_LAYOUT_LIST_VIEW
               ? bow_array_range(node, row)
               : (bow_range){((const int32_t *)node->buffers[1])[row], 1};
}

static void widen_span(bow_range *span, bow_range items) {
    int64_t start = span->length > 0 ? bow_min(span->start, items.start) : items.start;
    int64_t end = bow_max(span->start + span->length, items.start + items.length);
    *span = (bow_range){start, end - start};
}

/* False if a row leads outside the children. */
static bool find_child_spans(bow_range *spans, const bow_array *node,
                             const struct ArrowArray *array) {
    memset(spans, 0, (size_t)array->n_children * sizeof *spans);
    for (int64_t row = 0; row < node->length; row++) {
        int child = child_of_row(node, row);
        bow_range items = items_of_row(node, row);
        if (child < 0 ||
            !bow_range_fits(items.start, items.length, array->children[child]->length)) {
            return false;
        }
        if (items.length > 0) {
            widen_span(&spans[child], items);
        }
    }
    return true;
}

bow_status bow_import_trim_scattered(const bow_range **spans, bow_array *node,
                                     const struct ArrowArray *array, bow_error *error) {
    if (!is_worth_trimming(node, array)) {
        return BOW_OK;
    }
    bow_arena *arena = &node->internal.block->arena;
    bow_range *found = bow_arena_take_array(arena, array->n_children, sizeof *found);
    if (!found) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    bool is_whole = true;
    bool is_sound = find_child_spans(found, node, array);
    for (int64_t i = 0; i < array->n_children; i++) {
        is_whole &= found[i].length == array->children[i]->length;
    }
    if (!is_sound || is_whole) {
        return BOW_OK;
    }
    int32_t width = node->field->width;
    void *offsets = bow_arena_take_array(arena, node->length, (size_t)width);
    if (!offsets) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t row = 0; row < node->length; row++) {
        bow_range items = items_of_row(node, row);
        int64_t first = found[child_of_row(node, row)].start;
        bow_int_put(offsets, width, row, items.length > 0 ? items.start - first : 0);
    }
    node->buffers[node->field->layout == BOW_LAYOUT_DENSE_UNION] = offsets;
    *spans = found;
    return BOW_OK;
}
