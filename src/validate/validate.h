/* The one validator. */
#ifndef BOW_VALIDATE_VALIDATE_H
#define BOW_VALIDATE_VALIDATE_H

#include "array/block.h"

/* Checks a tree of nodes that a way in has just filled, but not its dictionaries, which are checked
 * when they are made. `options` are resolved; their level and threads are used.
 *
 * The caller vouches for what only it can know: lengths are not negative, and buffers are aligned
 * and as long as bow_buffer_size and `data_size` say. All else is checked here, at every level
 * where that costs O(1): null counts, child lengths, first and last offsets.
 *
 * A node may come with a bitmap and a null count of -1, which is then counted. A bitmap without
 * nulls is dropped, and the null type's count is set. Errors name the column and row. */
bow_status bow_validate_tree(bow_array *root, const bow_options *options, bow_error *error);

#endif
