/* Telling which nodes can be written from where they lie. */
#include "ipc/encode_body.h"

#include "array/block.h"
#include "builder/spans.h"
#include "simd/kernels.h"

static uint64_t valid_word(const bow_array *node, int64_t first, int64_t count) {
    return node->validity ? bow_bits_load(node->validity, first, count) : bow_low_bits(count);
}

/* A stored view's place, as a number that grows from one buffer to the next. */
static int64_t view_place(int32_t buffer, int32_t offset) {
    return (int64_t)((uint64_t)(uint32_t)buffer << 32 | (uint32_t)offset);
}

/* The first slot from `slot` on with a stored value that does not start at `*end`, which moves past
 * those that do. Short and long values mix at random, so nothing branches on which a view is. */
static int64_t follow_view_run(int64_t *end, const bow_array *node, int64_t slot) {
    const bow_view *views = node->buffers[0];
    int64_t place = *end;
    while (slot < node->length) {
        int64_t count = bow_min(node->length - slot, 64);
        uint64_t valid = valid_word(node, slot, count);
        for (int64_t stop = slot + count; slot < stop; slot++, valid >>= 1) {
            const bow_view *view = &views[slot];
            int64_t stored = -(int64_t)(valid & (view->stored.size > BOW_VIEW_INLINE));
            if (BOW_UNLIKELY((view_place(view->stored.buffer, view->stored.offset) ^ place) &
                             stored)) {
                *end = place;
                return slot;
            }
            place += view->stored.size & stored;
        }
    }
    *end = place;
    return slot;
}

/* Two data buffers can be the same memory, and their runs would then be written twice. */
static bow_status view_runs_are_apart(bool *are_apart, const bow_buffer *list,
                                      const bow_string *data, bow_error *error) {
    const bow_view_run *runs = BOW_LIST_ITEMS(bow_view_run, *list);
    int64_t count = BOW_LIST_COUNT(bow_view_run, *list);
    *are_apart = true;
    if (count < 2 || runs[0].buffer == runs[count - 1].buffer) {
        return BOW_OK;
    }
    bow_buffer sorted = {.allocator = list->allocator};
    BOW_TRY(bow_buffer_reserve(&sorted, count * (int64_t)sizeof(bow_span), error));
    for (int64_t i = 0; i < count; i++, sorted.size += sizeof(bow_span)) {
        uintptr_t address = (uintptr_t)(data[runs[i].buffer].data + runs[i].offset);
        BOW_LIST_ITEMS(bow_span, sorted)[i] = (bow_span){address, i};
    }
    bow_status status = bow_spans_sort(&sorted, error);
    const bow_span *spans = BOW_LIST_ITEMS(bow_span, sorted);
    for (int64_t i = 1; i < count; i++) {
        *are_apart &= spans[i].start - spans[i - 1].start >= (uint64_t)runs[spans[i - 1].slot].size;
    }
    bow_buffer_release(&sorted);
    return status;
}

/* Tidy views share nothing, keep their order, fit in one buffer, and lie in few enough runs that a
 * piece for each costs less than a copy. */
static bow_status views_are_tidy(bool *is_tidy, bow_buffer *runs, const bow_array *node,
                                 bow_error *error) {
    const bow_view *views = node->buffers[0];
    int64_t runs_left = 16 + node->length / 16;
    int64_t total = 0;
    int64_t end = -1;
    *is_tidy = false;
    runs->size = 0;
    for (int64_t slot = follow_view_run(&end, node, 0); slot < node->length;) {
        bow_view_run run = {slot, views[slot].stored.buffer, views[slot].stored.offset, 0};
        int64_t start = view_place(run.buffer, run.offset);
        if (start < end || runs_left-- == 0) {
            return BOW_OK;
        }
        end = start;
        slot = follow_view_run(&end, node, slot);
        run.size = end - start;
        total += run.size;
        BOW_TRY(bow_buffer_append(runs, &run, sizeof run, error));
    }
    return total <= INT32_MAX ? view_runs_are_apart(is_tidy, runs, node->buffers[1], error)
                              : BOW_OK;
}

/* In a tidy list view, the lists that have items follow each other and cover the child. */
static bool list_views_are_tidy(const bow_array *node) {
    int32_t width = node->field->width;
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

bool bow_node_is_blank(const bow_array *node) {
    const bow_field *field = node->field;
    bool is_blank = field->layout == BOW_LAYOUT_NULL || field->layout == BOW_LAYOUT_STRUCT ||
                    field->layout == BOW_LAYOUT_FIXED_LIST ||
                    (field->layout == BOW_LAYOUT_FIXED && field->width == 0);
    for (int64_t i = 0; is_blank && i < field->n_children; i++) {
        is_blank = bow_node_is_blank(&node->children[i]);
    }
    return is_blank && !node->validity;
}

/* Whether the slots that a node hides in its children can be cleared by making them null. */
static bool children_take_nulls(const bow_array *node) {
    for (int64_t i = 0; i < node->field->n_children; i++) {
        const bow_field *child = node->children[i].field;
        bool takes_nulls = bow_layout_of(child)->has_validity &&
                           (bow_field_is_nullable(child) || child->dictionary);
        if (!takes_nulls && !bow_node_is_blank(&node->children[i])) {
            return false;
        }
    }
    return true;
}

bow_status bow_node_is_tidy(bool *is_tidy, bow_buffer *runs, const bow_array *node,
                            bow_error *error) {
    switch (node->field->layout) {
    case BOW_LAYOUT_BINARY:
    case BOW_LAYOUT_LIST:
        *is_tidy =
            !node->validity || bow_kernels()->nulls_are_empty(node->buffers[0], node->field->width,
                                                              node->validity, node->length);
        break;
    case BOW_LAYOUT_VIEW: return views_are_tidy(is_tidy, runs, node, error);
    case BOW_LAYOUT_LIST_VIEW: *is_tidy = list_views_are_tidy(node); break;
    case BOW_LAYOUT_FIXED_LIST:
    case BOW_LAYOUT_STRUCT: *is_tidy = !node->validity || children_take_nulls(node); break;
    case BOW_LAYOUT_SPARSE_UNION: *is_tidy = children_take_nulls(node); break;
    case BOW_LAYOUT_DENSE_UNION: *is_tidy = dense_union_is_tidy(node); break;
    case BOW_LAYOUT_RUN_END: *is_tidy = run_ends_are_tidy(node); break;
    default: *is_tidy = true; break;
    }
    return BOW_OK;
}

bow_range bow_tidy_child_range(const bow_array *node) {
    switch (bow_layout_of(node->field)->children) {
    case BOW_CHILDREN_PARALLEL: return (bow_range){0, node->length};
    case BOW_CHILDREN_SCALED: return (bow_range){0, node->length * node->field->type.size};
    case BOW_CHILDREN_OFFSETS: return bow_offsets_span(node);
    default: return (bow_range){0, node->children[0].length};
    }
}
