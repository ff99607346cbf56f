/* Spelling out dictionaries and runs. */
#ifndef BOW_BUILDER_DECODE_H
#define BOW_BUILDER_DECODE_H

#include "array/block.h"

static inline bool bow_field_is_encoded(const bow_field *field) {
    return field->layout == BOW_LAYOUT_DICTIONARY || field->layout == BOW_LAYOUT_RUN_END;
}

/* The values of a dictionary or of runs. */
static inline const bow_field *bow_encoded_field(const bow_field *field) {
    return field->dictionary ? field->dictionary : &field->children[1];
}

static inline const bow_array *bow_encoded_values(const bow_array *array) {
    return array->field->dictionary ? array->dictionary : &array->children[1];
}

/* The slots of `array`, as an array of `field`, with `values` standing in for its own values. */
bow_status bow_decode_with(const bow_array **out, const bow_field *field, const bow_array *array,
                           const bow_array *values, bow_error *error);

#endif
