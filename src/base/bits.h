/* Bitmaps. Bit 0 of byte 0 is slot 0 on every host, and no call touches a byte outside its range.
 */
#ifndef BOW_BASE_BITS_H
#define BOW_BASE_BITS_H

#include "base/math.h"

static inline int64_t bow_bytes_for_bits(int64_t bits) { return (bits >> 3) + ((bits & 7) != 0); }

/* The lowest `count` bits, for a count from 1 to 64. */
static inline uint64_t bow_low_bits(int64_t count) { return UINT64_MAX >> (64 - count); }

/* `count` bits from any position, for a count from 1 to 64. The rest of the word is zero. */
static inline uint64_t bow_bits_load(const uint8_t *bits, int64_t start, int64_t count) {
    const uint8_t *first = bits + (start >> 3);
    int shift = (int)(start & 7);
    int64_t bytes = bow_bytes_for_bits(shift + count);
    uint64_t word = 0;
    if (bytes >= 8) {
        word = bow_load_le64(first) >> shift;
        if (shift > 0 && bytes == 9) {
            word |= (uint64_t)first[8] << (64 - shift);
        }
    } else {
        for (int64_t i = 0; i < bytes; i++) {
            word |= (uint64_t)first[i] << (8 * i);
        }
        word >>= shift;
    }
    return word & bow_low_bits(count);
}

/* These two keep the bits before `start` and clear the rest of the last byte that they write, so
 * that a bitmap can be appended to in uninitialized memory. */
void bow_bits_copy(uint8_t *to, int64_t start, const uint8_t *from, int64_t from_start,
                   int64_t count);
void bow_bits_fill(uint8_t *to, int64_t start, int64_t count, bool value);

/* The first position in [start, end) whose bit is `value`, or `end`. */
int64_t bow_bits_find(const uint8_t *bits, int64_t start, int64_t end, bool value);

#endif
