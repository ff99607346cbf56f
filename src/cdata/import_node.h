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

#endif
