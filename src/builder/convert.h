/* Converting a series of arrays, whose dictionaries are often the same or only grow. */
#ifndef BOW_BUILDER_CONVERT_H
#define BOW_BUILDER_CONVERT_H

#include <bowstring/array.h>

/* What converting earlier arrays to one field has left. NULL stands for keeping nothing. */
typedef struct bow_conversion bow_conversion;

/* As bow_array_convert. */
bow_status bow_convert_next(const bow_array **out, const bow_array *array, const bow_field *field,
                            bow_conversion *earlier, bow_error *error);

/* The conversion to a child of the field. */
bow_conversion *bow_conversion_below(bow_conversion *conversion, int64_t index);

/* Converts the values for a dictionary-encoded field. */
bow_status bow_conversion_dictionary(const bow_array **out, bow_conversion *conversion,
                                     const bow_array *values, bow_error *error);

#endif
