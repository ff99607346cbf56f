/* The format lets anything lie under a null, but some consumers read it: polars follows null views
 * and takes null text for UTF-8. */
#ifndef BOW_VALIDATE_UNDER_NULLS_H
#define BOW_VALIDATE_UNDER_NULLS_H

#include "array/block.h"

/* bow_validate_tree for input from outside the process. Then, unless that is trusted, a node whose
 * null views or null text would not pass as values gets a copy with those zeroed. */
bow_status bow_validate_and_clear_junk(bow_array *root, const bow_options *options,
                                       bow_error *error);

/* Zeroes what the nulls of a text node span. It has a bitmap, and its data is its own. */
void bow_zero_null_text(const bow_array *node);

#endif
