/* Numbers as text. Each call returns the end of its text, and may scribble past that. */
#ifndef BOW_TEXT_DIGITS_H
#define BOW_TEXT_DIGITS_H

#include "base/math.h"

/* The room that any call here needs. */
enum { BOW_DIGITS_ROOM = 40 };

#define BOW_EIGHT_ZEROS UINT64_C(0x3030303030303030)
#define BOW_TEN_TO_THE_8 UINT64_C(100000000)

/* Four numbers below 100, in 16 bits each, as their eight digits in a byte each. */
static inline uint64_t bow_split_pairs(uint64_t pairs) {
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000F000F000F000F);
    return tens | (pairs - 10 * tens) << 8;
}

/* The digits of a number below 10^8, the first in the lowest byte. Each step divides all the lanes
 * of the word at once, by multiplying. */
static inline uint64_t bow_eight_digits(uint32_t value) {
    uint64_t halves = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (halves * 10486 >> 20) & UINT64_C(0x0000007F0000007F);
    return bow_split_pairs(hundreds | (halves - 100 * hundreds) << 16);
}

/* The last `count` digits, from 1 to 8, of a number below 10^8. */
static inline char *bow_put_padded(char *to, uint64_t value, int count) {
    bow_store_le64(to, (bow_eight_digits((uint32_t)value) | BOW_EIGHT_ZEROS) >> (64 - 8 * count));
    return to + count;
}

static inline char *bow_put_short_uint(char *to, uint64_t value) {
    uint64_t digits = bow_eight_digits((uint32_t)value);
    int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    bow_store_le64(to, (digits | BOW_EIGHT_ZEROS) >> 8 * zeros);
    return to + 8 - zeros;
}

/* Both digits of a number below 100. */
static inline char *bow_put_pair(char *to, uint64_t value) {
    bow_store_le16(to, (uint16_t)(value / 10 | value % 10 << 8 | BOW_EIGHT_ZEROS));
    return to + 2;
}

static inline char *bow_put_uint(char *to, uint64_t value) {
    if (value < BOW_TEN_TO_THE_8) {
        return bow_put_short_uint(to, value);
    }
    uint64_t high = value / BOW_TEN_TO_THE_8;
    if (high < 100) {
        to = bow_put_pair(to, high < 10 ? 10 * high : high) - (high < 10);
    } else if (high < BOW_TEN_TO_THE_8) {
        to = bow_put_short_uint(to, high);
    } else {
        to = bow_put_short_uint(to, high / BOW_TEN_TO_THE_8);
        to = bow_put_padded(to, high % BOW_TEN_TO_THE_8, 8);
    }
    return bow_put_padded(to, value % BOW_TEN_TO_THE_8, 8);
}

static inline uint64_t bow_magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* A minus sign, or nothing. */
static inline char *bow_put_sign(char *to, bool negative) {
    *to = '-';
    return to + negative;
}

static inline char *bow_put_int(char *to, int64_t value) {
    return bow_put_uint(bow_put_sign(to, value < 0), bow_magnitude(value));
}

static inline char *bow_put_hex(char *to, uint8_t byte) {
    to[0] = "0123456789abcdef"[byte >> 4];
    to[1] = "0123456789abcdef"[byte & 15];
    return to + 2;
}

static inline char *bow_put_text(char *to, const char *text) {
    size_t size = strlen(text);
    memcpy(to, text, size + 1);
    return to + size;
}

/* The fewest digits that read back as the same float of that width, given by its bits, always with
 * a point or an exponent; or else NaN, Infinity or -Infinity, in quotes if `as_json`. */
char *bow_put_float16(char *to, uint16_t bits, bool as_json);
char *bow_put_float32(char *to, uint32_t bits, bool as_json);
char *bow_put_float64(char *to, uint64_t bits, bool as_json);

#endif
