/* The validator's parts.
 *
 * A kernel says only whether many rows are sound. When they are not, a cold loop goes over them
 * again to find the row and the value for the message. */
#ifndef BOW_VALIDATE_CHECKS_H
#define BOW_VALIDATE_CHECKS_H

#include "array/block.h"
#include "simd/kernels.h"

/* As signed bytes, UTF-8's continuations are the ones below this. */
enum { BOW_UTF8_LEAST_START = -64 };

/* Checks some rows of one node, whose shape is sound. `rows` is not empty and starts at a multiple
 * of 64, so that threads can take a part each. */
typedef bow_status bow_rows_check(const bow_array *node, bow_range rows, bow_error *error);

bow_rows_check bow_check_offsets;
bow_rows_check bow_check_text;
bow_rows_check bow_check_list_views;
bow_rows_check bow_check_views;
bow_rows_check bow_check_indices;
bow_rows_check bow_check_type_ids;

/* These two carry state from row to row, so they take the whole node. */
bow_status bow_check_dense_union(const bow_array *node, bow_error *error);
bow_status bow_check_run_ends(const bow_array *node, bow_error *error);

/* The checks that cost O(1) for a node and for each of its children, which have passed already. */
bow_status bow_check_shape(bow_array *node, bow_error *error);

/* The strict level's rules, for a tree that has passed the safe level. */
bow_status bow_check_value_rules(const bow_array *root, bow_error *error);
bow_status bow_check_nullability(const bow_array *root, bow_error *error);

/* Checks the values that are not null one at a time, in either layout of text. */
bow_status bow_check_each_text(const bow_array *node, bow_range rows, bow_error *error);

/* Puts a child's name into an error that came from it, and returns `status`. */
static inline bow_status bow_blame_child(bow_status status, const bow_array *node, int64_t child,
                                         bow_error *error) {
    if (BOW_UNLIKELY(status != BOW_OK)) {
        bow_error_in_column(error, node->field->children[child].name, child);
    }
    return status;
}

static inline int64_t bow_range_end(bow_range range) { return range.start + range.length; }

/* Where `row` starts in a buffer of `field->width` bytes a slot. */
static inline const void *bow_slots_from(const bow_array *node, int buffer, int64_t row) {
    return (const char *)node->buffers[buffer] + row * node->field->width;
}

/* What the offsets of a binary, list or list-view node point into: its size and its name. */
static inline int64_t bow_target_size(const bow_array *node) {
    return node->field->layout == BOW_LAYOUT_BINARY ? node->data_size : node->children[0].length;
}

static inline const char *bow_target_words(const bow_array *node) {
    return node->field->layout == BOW_LAYOUT_BINARY ? "bytes of data" : "items of the child";
}

#endif
