/* Nodes that share another array's values. */
#ifndef BOW_ARRAY_SLICE_H
#define BOW_ARRAY_SLICE_H

#include "array/block.h"

/* Makes a node that is fresh from bow_node_init, and all below it, show `range` of `source`. The
 * two have the same type, and the range lies inside the source. */
bow_status bow_node_share(bow_array *node, const bow_array *source, bow_range range,
                          bow_error *error);

/* `range` of `source` as an array of `field`, on the same terms. A batch keeps its metadata. */
bow_status bow_array_share(const bow_array **out, const bow_field *field, const bow_array *source,
                           bow_range range, bow_error *error);

/* Cuts one node down to `range`, and gives the slots of its children that remain in use; the length
 * is -1 when they all may be. A null count that may have changed becomes -1. Buffers need not be
 * aligned, nor offsets validated. A run-end node must have its run ends filled in, and they are cut
 * too. */
bow_status bow_node_narrow(bow_range *children, bow_array *node, bow_range range, bow_error *error);

/* BOW_MISUSE unless `range` lies inside `length` rows. */
bow_status bow_check_slice(bow_range range, int64_t length, bow_error *error);

#endif
