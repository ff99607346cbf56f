/* Pointing one node at the buffers of a producer's ArrowArray. */
#ifndef BOW_CDATA_IMPORT_NODE_H
#define BOW_CDATA_IMPORT_NODE_H

#include "array/block.h"

/* Checks all that the struct itself states against `field`. No buffer or child is read. */
bow_status bow_import_check_struct(const struct ArrowArray *array, const bow_field *field,
                                   bool strict, bow_error *error);

/* Makes a fresh node show `range` of a checked struct, with its offset applied, and gives the slots
 * of the children in use, as bow_node_narrow does. */
bow_status bow_import_buffers(bow_range *children, bow_array *node, const struct ArrowArray *array,
                              bow_range range, bow_error *error);

/* Where a list view or dense union may be a small slice of a large array, gives the span that it
 * uses of each child, and makes its offsets count from there. `*spans` stays NULL if the children
 * are to be taken whole, as they are when the node has a fault for the validator to find. */
bow_status bow_import_trim_scattered(const bow_range **spans, bow_array *node,
                                     const struct ArrowArray *array, bow_error *error);

/* Whether `array` states all that `known` does, which is checked and not yet released. */
bool bow_import_is_same_memory(const struct ArrowArray *known, const struct ArrowArray *array,
                               const bow_field *field);

#endif
