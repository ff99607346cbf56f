/* The strict level's rule that a non-nullable field has no nulls.
 *
 * Only nulls that a reader can reach count: those under a null parent, in a member that a union
 * does not select, or outside every list are normal. So the reachable slots are worked out from the
 * root down, towards the nodes that have such nulls. They are kept as ranges, and no step loops
 * over more than its own node's buffers, since a node without any can have 2^62 rows. */
#include "validate/checks.h"

#include <stdlib.h>

/* Sorted ranges that are not empty and do not touch. Each unit in them is `scale` > 0 slots. */
typedef struct reachable_slots {
    const bow_range *ranges;
    int64_t count;
    int64_t scale;
} reachable_slots;

static bow_range reachable_range(reachable_slots slots, int64_t index) {
    return (bow_range){slots.ranges[index].start * slots.scale,
                       slots.ranges[index].length * slots.scale};
}

static bool reaches_any_of(reachable_slots slots, bow_range wanted) {
    int64_t low = 0;
    int64_t high = slots.count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (bow_range_end(reachable_range(slots, middle)) <= wanted.start) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < slots.count && reachable_range(slots, low).start < bow_range_end(wanted);
}

/* ---- Collecting ranges ---- */

/* Grows `range` to cover `next`, if that starts inside it or at its end. */
static bool absorb_range(bow_range *range, bow_range next) {
    if (next.start < range->start || next.start > bow_range_end(*range)) {
        return false;
    }
    range->length = bow_max(range->length, bow_range_end(next) - range->start);
    return true;
}

static bow_status collect_range(bow_buffer *ranges, bow_range range, bow_error *error) {
    if (range.length == 0 ||
        (ranges->size > 0 && absorb_range((bow_range *)(ranges->data + ranges->size) - 1, range))) {
        return BOW_OK;
    }
    return bow_buffer_append(ranges, &range, sizeof range, error);
}

static int compare_range_starts(const void *a, const void *b) {
    int64_t left = ((const bow_range *)a)->start;
    int64_t right = ((const bow_range *)b)->start;
    return (left > right) - (left < right);
}

static reachable_slots collected_slots(bow_buffer *collected, bool may_be_unsorted) {
    bow_range *ranges = (bow_range *)collected->data;
    int64_t count = (int64_t)(collected->size / sizeof *ranges);
    if (!may_be_unsorted || count == 0) {
        return (reachable_slots){ranges, count, 1};
    }
    qsort(ranges, (size_t)count, sizeof *ranges, compare_range_starts);
    int64_t kept = 1;
    for (int64_t i = 1; i < count; i++) {
        if (!absorb_range(&ranges[kept - 1], ranges[i])) {
            ranges[kept++] = ranges[i];
        }
    }
    return (reachable_slots){ranges, kept, 1};
}

/* ---- From a node's slots to its children's ---- */

static bow_status collect_valid_slots(bow_buffer *out, const bow_array *node, reachable_slots slots,
                                      bow_error *error) {
    for (int64_t i = 0; i < slots.count; i++) {
        bow_range range = reachable_range(slots, i);
        int64_t end = bow_range_end(range);
        for (int64_t at = range.start; at < end;) {
            int64_t start = bow_bits_find(node->validity, at, end, true);
            at = bow_bits_find(node->validity, start, end, false);
            BOW_TRY(collect_range(out, (bow_range){start, at - start}, error));
        }
    }
    return BOW_OK;
}

/* The slots of `child` that one row of a list, list view or union selects. */
static bow_range selected_by_row(const bow_array *node, int64_t row, const bow_array *child) {
    if (!bow_type_is_union(node->field->type.id)) {
        return bow_array_range(node, row);
    }
    bow_slot member = bow_array_member(node, row);
    return (bow_range){member.index, member.array == child};
}

static bow_status collect_selected_slots(bow_buffer *out, const bow_array *node,
                                         reachable_slots slots, const bow_array *child,
                                         bow_error *error) {
    for (int64_t i = 0; i < slots.count; i++) {
        bow_range rows = reachable_range(slots, i);
        for (int64_t row = rows.start; row < bow_range_end(rows); row++) {
            BOW_TRY(collect_range(out, selected_by_row(node, row, child), error));
        }
    }
    return BOW_OK;
}

static bow_status collect_runs(bow_buffer *out, const bow_array *node, reachable_slots slots,
                               bow_error *error) {
    int64_t start = 0;
    for (int64_t run = 0; run < node->children[0].length; run++) {
        int64_t end = bow_array_int(&node->children[0], run);
        if (reaches_any_of(slots, (bow_range){start, end - start})) {
            BOW_TRY(collect_range(out, (bow_range){run, 1}, error));
        }
        start = end;
    }
    return BOW_OK;
}

/* ---- The walk ---- */

static bool has_undeclared_nulls(const bow_array *node) {
    bool found = node->null_count > 0 && !bow_field_is_nullable(node->field);
    for (int64_t i = 0; !found && i < node->field->n_children; i++) {
        found = has_undeclared_nulls(&node->children[i]);
    }
    return found;
}

static bow_status check_reachable(const bow_array *node, reachable_slots slots, bow_error *error);

/* `slots` are those of `node` that are reachable and not null. */
static bow_status check_reachable_child(const bow_array *node, reachable_slots slots,
                                        const bow_array *child, bow_error *error) {
    bow_layout layout = node->field->layout;
    if (layout == BOW_LAYOUT_STRUCT) {
        return check_reachable(child, slots, error);
    }
    if (layout == BOW_LAYOUT_FIXED_LIST) {
        slots.scale *= node->field->type.size;
        return slots.scale > 0 ? check_reachable(child, slots, error) : BOW_OK;
    }
    bow_buffer ranges = {.allocator = *bow_array_allocator(node)};
    bow_status status = layout == BOW_LAYOUT_RUN_END
                            ? collect_runs(&ranges, node, slots, error)
                            : collect_selected_slots(&ranges, node, slots, child, error);
    if (status == BOW_OK) {
        status =
            check_reachable(child, collected_slots(&ranges, layout == BOW_LAYOUT_LIST_VIEW), error);
    }
    bow_buffer_release(&ranges);
    return status;
}

static bow_status check_reachable_children(const bow_array *node, reachable_slots slots,
                                           bow_error *error) {
    for (int64_t i = 0; slots.count > 0 && i < node->field->n_children; i++) {
        if (has_undeclared_nulls(&node->children[i])) {
            bow_status status = check_reachable_child(node, slots, &node->children[i], error);
            BOW_TRY(bow_blame_child(status, node, i, error));
        }
    }
    return BOW_OK;
}

static bow_status refuse_reachable_nulls(const bow_array *node, reachable_slots slots,
                                         bow_error *error) {
    for (int64_t i = 0; i < slots.count; i++) {
        bow_range range = reachable_range(slots, i);
        int64_t end = bow_range_end(range);
        int64_t row =
            node->validity ? bow_bits_find(node->validity, range.start, end, false) : range.start;
        if (row < end) {
            return BOW_FAIL_AT_ROW(error, row, "a null in a field that is declared non-nullable");
        }
    }
    return BOW_OK;
}

static bow_status check_reachable(const bow_array *node, reachable_slots slots, bow_error *error) {
    if (node->null_count > 0 && !bow_field_is_nullable(node->field)) {
        BOW_TRY(refuse_reachable_nulls(node, slots, error));
    }
    if (!node->validity || node->field->n_children == 0) {
        return check_reachable_children(node, slots, error);
    }
    bow_buffer ranges = {.allocator = *bow_array_allocator(node)};
    bow_status status = collect_valid_slots(&ranges, node, slots, error);
    if (status == BOW_OK) {
        status = check_reachable_children(node, collected_slots(&ranges, false), error);
    }
    bow_buffer_release(&ranges);
    return status;
}

bow_status bow_check_nullability(const bow_array *root, bow_error *error) {
    if (root->length == 0 || !has_undeclared_nulls(root)) {
        return BOW_OK;
    }
    bow_range all = {0, root->length};
    return check_reachable(root, (reachable_slots){&all, 1, 1}, error);
}
