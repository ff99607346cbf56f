/* The checks that every level makes, because they read no more than the ends of a buffer. */
#include "validate/checks.h"

static bow_status check_outer_offsets(bow_array *node, bow_error *error) {
    int64_t first = bow_int_at(node->buffers[0], node->field->width, 0);
    int64_t last = bow_int_at(node->buffers[0], node->field->width, node->length);
    if (BOW_LIKELY(first >= 0 && first <= last && last <= bow_target_size(node))) {
        return BOW_OK;
    }
    if (node->length == 0) {
        /* The one offset of an empty array selects nothing, and writers leave anything there. */
        node->buffers[0] = bow_zeros;
        return BOW_OK;
    }
    if (first < 0) {
        return BOW_FAIL_AT_ROW(error, 0, "the first offset, %" PRId64 ", is negative", first);
    }
    if (last < first) {
        return BOW_FAIL_AT_ROW(error, node->length - 1,
                               "the last offset, %" PRId64 ", is less than the first, %" PRId64,
                               last, first);
    }
    return BOW_FAIL_AT_ROW(error, node->length - 1,
                           "the last offset, %" PRId64 ", is past the %" PRId64 " %s", last,
                           bow_target_size(node), bow_target_words(node));
}

BOW_COLD static bow_status fail_short_child(const bow_array *node, int64_t child, int64_t needed,
                                            bow_error *error) {
    bow_error_set(error, BOW_INVALID,
                  "the length is %" PRId64 ", but the %s that holds it needs %" PRId64,
                  node->children[child].length, bow_type_name(node->field->type.id), needed);
    return bow_blame_child(BOW_INVALID, node, child, error);
}

static bow_status check_child_lengths(const bow_array *node, int64_t needed, bow_error *error) {
    for (int64_t i = 0; i < node->field->n_children; i++) {
        if (node->children[i].length < needed) {
            return fail_short_child(node, i, needed, error);
        }
    }
    return BOW_OK;
}

static bow_status check_fixed_list(const bow_array *node, bow_error *error) {
    int64_t needed = 0;
    if (!bow_checked_multiply(&needed, node->length, node->field->type.size)) {
        return BOW_FAIL(error, BOW_INVALID,
                        "%" PRId64 " lists of %" PRId32 " items overflow a 64-bit length",
                        node->length, node->field->type.size);
    }
    return check_child_lengths(node, needed, error);
}

/* Refuses any null in the first child of `node`. */
static bow_status check_no_nulls(const bow_array *node, const char *what, bow_error *error) {
    const bow_array *child = &node->children[0];
    if (child->null_count == 0) {
        return BOW_OK;
    }
    int64_t row = child->validity ? bow_bits_find(child->validity, 0, child->length, false) : 0;
    return bow_blame_child(BOW_FAIL_AT_ROW(error, row, "%s is null", what), node, 0, error);
}

static bow_status check_map_entries(const bow_array *map, bow_error *error) {
    BOW_TRY(check_no_nulls(map, "a map's entry", error));
    return bow_blame_child(check_no_nulls(&map->children[0], "a map's key", error), map, 0, error);
}

static bow_status check_outer_runs(const bow_array *node, bow_error *error) {
    const bow_array *ends = &node->children[0];
    BOW_TRY(check_no_nulls(node, "a run end", error));
    if (node->children[1].length < ends->length) {
        return fail_short_child(node, 1, ends->length, error);
    }
    if (ends->length > 0 && bow_array_int(ends, 0) < 1) {
        return bow_blame_child(BOW_FAIL_AT_ROW(error, 0,
                                               "the first run end, %" PRId64 ", is not positive",
                                               bow_array_int(ends, 0)),
                               node, 0, error);
    }
    int64_t covered = ends->length > 0 ? bow_array_int(ends, ends->length - 1) : 0;
    if (covered < node->length) {
        return BOW_FAIL(error, BOW_INVALID,
                        "the runs end at %" PRId64 ", before the length of %" PRId64, covered,
                        node->length);
    }
    return BOW_OK;
}

bow_status bow_check_shape(bow_array *node, bow_error *error) {
    switch (bow_layout_of(node->field)->children) {
    case BOW_CHILDREN_PARALLEL: return check_child_lengths(node, node->length, error);
    case BOW_CHILDREN_SCALED: return check_fixed_list(node, error);
    case BOW_CHILDREN_RUNS: return check_outer_runs(node, error);
    default: break;
    }
    if (bow_layout_of(node->field)->buffers[0] == BOW_BUFFER_OFFSETS) {
        BOW_TRY(check_outer_offsets(node, error));
    }
    return node->field->type.id == BOW_TYPE_MAP ? check_map_entries(node, error) : BOW_OK;
}
