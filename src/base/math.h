/* Checked arithmetic, and little-endian loads and stores at any alignment. */
#ifndef BOW_BASE_MATH_H
#define BOW_BASE_MATH_H

#include "base/compiler.h"

#include <bowstring/base.h>

/* These two return false on overflow. */
static inline bool bow_checked_add(int64_t *sum, int64_t a, int64_t b) {
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool bow_checked_multiply(int64_t *product, int64_t a, int64_t b) {
    return !__builtin_mul_overflow(a, b, product);
}

/* Whether [start, start + length) lies inside [0, size), for any values at all. */
static inline bool bow_range_fits(int64_t start, int64_t length, int64_t size) {
    return start >= 0 && length >= 0 && start <= size && length <= size - start;
}

static inline int64_t bow_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t bow_max(int64_t a, int64_t b) { return a > b ? a : b; }

/* Neither is negative. */
static inline int64_t bow_saturating_add(int64_t a, int64_t b) {
    return a + bow_min(b, INT64_MAX - a);
}

/* `multiple` is a power of two. */
static inline int64_t bow_round_up(int64_t value, int64_t multiple) {
    return (value + multiple - 1) & -multiple;
}

static inline bool bow_is_aligned(const void *pointer, int64_t alignment) {
    return ((uintptr_t)pointer & (uintptr_t)(alignment - 1)) == 0;
}

#define BOW_DEFINE_LITTLE_ENDIAN(bits)                                                             \
    static inline uint##bits##_t bow_load_le##bits(const void *from) {                             \
        uint##bits##_t value;                                                                      \
        memcpy(&value, from, sizeof value);                                                        \
        return BOW_HOST_IS_BIG_ENDIAN ? __builtin_bswap##bits(value) : value;                      \
    }                                                                                              \
    static inline void bow_store_le##bits(void *to, uint##bits##_t value) {                        \
        value = BOW_HOST_IS_BIG_ENDIAN ? __builtin_bswap##bits(value) : value;                     \
        memcpy(to, &value, sizeof value);                                                          \
    }

BOW_DEFINE_LITTLE_ENDIAN(16)
BOW_DEFINE_LITTLE_ENDIAN(32)
BOW_DEFINE_LITTLE_ENDIAN(64)

/* The twin of bow_int_at: stores the low `width` bytes of `value`. */
static inline void bow_int_put(void *values, int32_t width, int64_t index, int64_t value) {
    switch (width) {
    case 1: ((int8_t *)values)[index] = (int8_t)value; break;
    case 2: ((int16_t *)values)[index] = (int16_t)value; break;
    case 4: ((int32_t *)values)[index] = (int32_t)value; break;
    default: ((int64_t *)values)[index] = value; break;
    }
}

#endif
