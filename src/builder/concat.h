/* Joining arrays that are all at hand. */
#ifndef BOW_BUILDER_CONCAT_H
#define BOW_BUILDER_CONCAT_H

#include <bowstring/array.h>

/* bow_array_copy, with the columns of a large batch spread over threads. */
bow_status bow_array_copy_on_threads(const bow_array **out, const bow_array *array, int threads,
                                     bow_error *error);

#endif
