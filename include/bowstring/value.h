/* Reading single values. Like indexing in C, these check neither the index nor the type, and what
 * they give for a null slot means nothing; for a view or a dictionary it must not be asked. */
#ifndef BOWSTRING_VALUE_H
#define BOWSTRING_VALUE_H

#include <bowstring/array.h>

BOW_BEGIN_DECLS

/* A position in an array. */
typedef struct bow_slot {
    const bow_array *array;
    int64_t index;
} bow_slot;

/* Consecutive positions. */
typedef struct bow_range {
    int64_t start;
    int64_t length;
} bow_range;

/* Any of the three intervals; the parts that a type lacks are 0. */
typedef struct bow_interval {
    int32_t months;
    int32_t days;
    int64_t nanoseconds;
} bow_interval;

/* The unscaled integer of any decimal: 256 bits of two's complement, the lowest word first. */
typedef struct bow_decimal {
    uint64_t words[4];
} bow_decimal;

/* Bit `index` of a bitmap. */
static inline bool bow_bit_get(const uint8_t *bits, int64_t index) {
    return (bits[index >> 3] >> (index & 7)) & 1;
}

/* Whether the slot itself is null. For dictionaries, unions and runs, see bow_array_resolve. */
static inline bool bow_array_is_null(const bow_array *array, int64_t index) {
    return array->validity ? !bow_bit_get(array->validity, index) : array->null_count != 0;
}

/* A bool. */
static inline bool bow_array_bool(const bow_array *array, int64_t index) {
    return bow_bit_get((const uint8_t *)array->buffers[0], index);
}

/* Element `index` of signed integers that are `width` bytes each: 1, 2, 4 or 8. */
static inline int64_t bow_int_at(const void *values, int32_t width, int64_t index) {
    switch (width) {
    case 1: return ((const int8_t *)values)[index];
    case 2: return ((const int16_t *)values)[index];
    case 4: return ((const int32_t *)values)[index];
    default: return ((const int64_t *)values)[index];
    }
}

/* Element `index` of unsigned integers that are `width` bytes each: 1, 2, 4 or 8. */
static inline uint64_t bow_uint_at(const void *values, int32_t width, int64_t index) {
    switch (width) {
    case 1: return ((const uint8_t *)values)[index];
    case 2: return ((const uint16_t *)values)[index];
    case 4: return ((const uint32_t *)values)[index];
    default: return ((const uint64_t *)values)[index];
    }
}

/* An unsigned integer, or a dictionary index. */
static inline uint64_t bow_array_uint(const bow_array *array, int64_t index) {
    return bow_uint_at(array->buffers[0], array->field->width, index);
}

/* Any integer but a uint64 over INT64_MAX; or a date, time, timestamp or duration in its unit. */
static inline int64_t bow_array_int(const bow_array *array, int64_t index) {
    if (bow_type_is_unsigned(array->field->type.id)) {
        return (int64_t)bow_array_uint(array, index);
    }
    return bow_int_at(array->buffers[0], array->field->width, index);
}

/* A float of any width. */
BOW_API double bow_array_float(const bow_array *array, int64_t index);

/* A decimal of any width. */
BOW_API bow_decimal bow_array_decimal(const bow_array *array, int64_t index);

/* An interval of any kind. */
BOW_API bow_interval bow_array_interval(const bow_array *array, int64_t index);

/* Where the items of any kind of list, or the entries of a map, lie in `children[0]`. */
static inline bow_range bow_array_range(const bow_array *array, int64_t index) {
    const bow_field *field = array->field;
    bow_range range;
    if (field->layout == BOW_LAYOUT_FIXED_LIST) {
        range.start = index * field->type.size;
        range.length = field->type.size;
    } else {
        range.start = bow_int_at(array->buffers[0], field->width, index);
        range.length = field->layout == BOW_LAYOUT_LIST_VIEW
                           ? bow_int_at(array->buffers[1], field->width, index)
                           : bow_int_at(array->buffers[0], field->width, index + 1) - range.start;
    }
    return range;
}

/* Text or binary in any layout, or the bytes of any fixed-width value. No NUL follows it. */
static inline bow_string bow_array_bytes(const bow_array *array, int64_t index) {
    const bow_field *field = array->field;
    bow_string value;
    if (field->layout == BOW_LAYOUT_BINARY) {
        bow_range range = bow_array_range(array, index);
        value.data = (const char *)array->buffers[1] + range.start;
        value.size = (size_t)range.length;
    } else if (field->layout == BOW_LAYOUT_VIEW) {
        const bow_view *view = (const bow_view *)array->buffers[0] + index;
        const bow_string *data = (const bow_string *)array->buffers[1];
        value.data = view->inlined.size <= BOW_VIEW_INLINE
                         ? view->inlined.data
                         : data[view->stored.buffer].data + view->stored.offset;
        value.size = (size_t)view->inlined.size;
    } else {
        value.data = (const char *)array->buffers[0] + index * field->width;
        value.size = (size_t)field->width;
    }
    return value;
}

/* The member and position that a union's slot selects. */
static inline bow_slot bow_array_member(const bow_array *array, int64_t index) {
    int8_t type_id = ((const int8_t *)array->buffers[0])[index];
    bow_slot slot = {&array->children[array->field->child_by_type_id[type_id]], index};
    if (array->field->layout == BOW_LAYOUT_DENSE_UNION) {
        slot.index = ((const int32_t *)array->buffers[1])[index];
    }
    return slot;
}

/* The run of a run-end encoded array that a slot falls in: a position in both of its children. */
BOW_API int64_t bow_array_run(const bow_array *array, int64_t index);

/* Follows dictionaries, unions and runs to the slot that holds the value, or to a null one. It is
 * safe for every slot of every type. */
BOW_API bow_slot bow_array_resolve(const bow_array *array, int64_t index);

/* Room for a sign, the 77 digits of the largest decimal and a NUL. */
#define BOW_DECIMAL_DIGITS 80

/* Writes the unscaled integer in base ten and returns its length. */
BOW_API size_t bow_decimal_print(char out[BOW_DECIMAL_DIGITS], bow_decimal value);

/* Reads an optional '-' and digits. False if there is anything else, or it needs over 256 bits. */
BOW_API bool bow_decimal_parse(bow_decimal *out, bow_string digits);

/* Whether the unscaled integer has at most `precision` digits, from 1 to 76. */
BOW_API bool bow_decimal_fits(bow_decimal value, int32_t precision);

BOW_END_DECLS

#endif
