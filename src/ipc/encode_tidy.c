/* Telling which nodes can be written from where they lie. */
#include "ipc/encode_body.h"

#include "array/block.h"
#include "builder/selection.h"
#include "simd/kernels.h"

bool bow_nulls_span_nothing(const bow_array *node) {
    return !node->validity || bow_kernels()->nulls_are_empty(node->buffers[0], node->field->width,
                                                             node->validity, node->length);
}

/* In a tidy list view, the lists that have items follow each other and cover the child. */
BOW_SPECIALIZE bool list_views_are_tidy(const bow_array *node, int32_t width) {
    int64_t end = 0;
    int64_t misplaced = 0;
    for (int64_t i = 0; i < node->length; i++) {
        int64_t size =
            bow_int_at(node->buffers[1], width, i) & -(int64_t)!bow_array_is_null(node, i);
        misplaced |= (bow_int_at(node->buffers[0], width, i) ^ end) & -(int64_t)(size > 0);
        end = (int64_t)((uint64_t)end + (uint64_t)size);
    }
    return misplaced == 0 && end == node->children[0].length;
}

/* In a tidy dense union, each member's values are used once and in order. */
static bool dense_union_is_tidy(const bow_array *node) {
    const int8_t *type_ids = node->buffers[0];
    const int32_t *offsets = node->buffers[1];
    int64_t used[INT8_MAX + 1] = {0};
    for (int64_t i = 0; i < node->length; i++) {
        if (offsets[i] != used[type_ids[i]]++) {
            return false;
        }
    }
    for (int64_t i = 0; i < node->field->n_children; i++) {
        if (used[node->field->type.type_ids[i]] != node->children[i].length) {
            return false;
        }
    }
    return true;
}

static bool run_ends_are_tidy(const bow_array *node) {
    const bow_array *ends = &node->children[0];
    return ends->length == 0 ||
           bow_int_at(ends->buffers[0], ends->field->width, ends->length - 1) == node->length;
}

/* Whether the slots that a node hides in its children can be cleared by making them null. A child
 * whose length no bytes back could need a bitmap of any size. */
static bool children_take_nulls(const bow_array *node) {
    for (int64_t i = 0; i < node->field->n_children; i++) {
        const bow_array *child = &node->children[i];
        const bow_field *field = child->field;
        bool takes_nulls = bow_layout_of(field)->has_validity &&
                           (bow_field_is_nullable(field) || field->dictionary) &&
                           !bow_array_is_sizeless(child, true);
        if (!takes_nulls && field->layout != BOW_LAYOUT_NULL) {
            return false;
        }
    }
    return true;
}

bool bow_node_is_tidy(const bow_array *node) {
    switch (node->field->layout) {
    case BOW_LAYOUT_LIST: return bow_nulls_span_nothing(node);
    case BOW_LAYOUT_LIST_VIEW:
        return node->field->width == 4 ? list_views_are_tidy(node, 4)
                                       : list_views_are_tidy(node, 8);
    case BOW_LAYOUT_FIXED_LIST:
    case BOW_LAYOUT_STRUCT: return !node->validity || children_take_nulls(node);
    case BOW_LAYOUT_SPARSE_UNION: return children_take_nulls(node);
    case BOW_LAYOUT_DENSE_UNION: return dense_union_is_tidy(node);
    case BOW_LAYOUT_RUN_END: return run_ends_are_tidy(node);
    default: return true;
    }
}

bow_range bow_tidy_child_range(const bow_array *node) {
    switch (bow_layout_of(node->field)->children) {
    case BOW_CHILDREN_PARALLEL: return (bow_range){0, node->length};
    case BOW_CHILDREN_SCALED: return (bow_range){0, node->length * node->field->type.size};
    case BOW_CHILDREN_OFFSETS: return bow_offsets_span(node);
    default: return (bow_range){0, node->children[0].length};
    }
}
