/* The accessors that are too large to be inline. */
#include "array/block.h"

static double half_to_double(uint16_t half) {
    uint64_t exponent = half >> 10 & 0x1F;
    uint64_t fraction = half & 0x3FF;
    double magnitude = (double)fraction * 0x1p-24;
    if (exponent != 0) {
        uint64_t bits = (exponent == 0x1F ? 0x7FF : exponent - 15 + 1023) << 52 | fraction << 42;
        memcpy(&magnitude, &bits, sizeof magnitude);
    }
    return half >> 15 ? -magnitude : magnitude;
}

double bow_array_float(const bow_array *array, int64_t index) {
    switch (array->field->width) {
    case 2: return half_to_double(((const uint16_t *)array->buffers[0])[index]);
    case 4: return ((const float *)array->buffers[0])[index];
    default: return ((const double *)array->buffers[0])[index];
    }
}

bow_decimal bow_array_decimal(const bow_array *array, int64_t index) {
    bow_decimal value = {{0}};
    int n_words = array->field->width / 8;
    if (n_words <= 1) {
        n_words = 1;
        value.words[0] = (uint64_t)bow_int_at(array->buffers[0], array->field->width, index);
    } else {
        const uint64_t *words = (const uint64_t *)array->buffers[0] + index * n_words;
        for (int i = 0; i < n_words; i++) {
            value.words[i] = words[BOW_HOST_IS_BIG_ENDIAN ? n_words - 1 - i : i];
        }
    }
    for (int i = n_words; i < 4; i++) {
        value.words[i] = -(value.words[i - 1] >> 63);
    }
    return value;
}

bow_interval bow_array_interval(const bow_array *array, int64_t index) {
    const int32_t *parts = array->buffers[0];
    switch (array->field->type.id) {
    case BOW_TYPE_INTERVAL_MONTH: return (bow_interval){parts[index], 0, 0};
    case BOW_TYPE_INTERVAL_DAY_TIME:
        return (bow_interval){0, parts[2 * index], parts[2 * index + 1] * INT64_C(1000000)};
    default: return ((const bow_interval *)array->buffers[0])[index];
    }
}

int64_t bow_array_run(const bow_array *array, int64_t index) {
    const bow_array *ends = &array->children[0];
    int64_t low = 0;
    int64_t high = ends->length;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (bow_int_at(ends->buffers[0], ends->field->width, middle) <= index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bow_slot bow_array_resolve(const bow_array *array, int64_t index) {
    bow_slot slot = {array, index};
    while (!bow_array_is_null(slot.array, slot.index)) {
        switch (slot.array->field->layout) {
        case BOW_LAYOUT_DICTIONARY:
            slot =
                (bow_slot){slot.array->dictionary, (int64_t)bow_array_uint(slot.array, slot.index)};
            break;
        case BOW_LAYOUT_SPARSE_UNION:
        case BOW_LAYOUT_DENSE_UNION: slot = bow_array_member(slot.array, slot.index); break;
        case BOW_LAYOUT_RUN_END:
            slot = (bow_slot){&slot.array->children[1], bow_array_run(slot.array, slot.index)};
            break;
        default: return slot;
        }
    }
    return slot;
}
