/* Shortest round-trip floats, by Raffaello Giulietti's Schubfach method: scale the interval of
 * numbers that round to the float by a power of ten, so that it holds at least one integer and at
 * most one multiple of ten. That multiple, or else the closest integer, is the answer. */
#include "text/digits.h"
#include "text/powers_table.h"

enum { FLOAT_DIGITS = 17 };

/* significand * 10^exponent. */
typedef struct decimal_float {
    uint64_t significand;
    int exponent;
} decimal_float;

/* Returns the high word of the product. */
static inline uint64_t multiply_wide(uint64_t *low, uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    *low = (uint64_t)product;
    return (uint64_t)(product >> 64);
#else
    uint64_t cross = (a >> 32) * (b & UINT32_MAX) + ((a & UINT32_MAX) * (b & UINT32_MAX) >> 32);
    uint64_t middle = (a & UINT32_MAX) * (b >> 32) + (cross & UINT32_MAX);
    *low = a * b;
    return (a >> 32) * (b >> 32) + (cross >> 32) + (middle >> 32);
#endif
}

/* power * value / 2^128, made odd if it is no integer, which keeps comparisons with even numbers
 * exact. The power was rounded up, so a fraction in the last bit alone is that rounding's. */
static inline uint64_t scale_to_odd(const uint64_t power[2], uint64_t value) {
    uint64_t fraction = 0;
    uint64_t carried = multiply_wide(&fraction, power[1], value);
    uint64_t whole = multiply_wide(&fraction, power[0], value);
    fraction += carried;
    return (whole + (fraction < carried)) | (fraction > 1);
}

/* For significand * 2^exponent > 0. At a power of two the float below is `closer`, by half. */
BOW_SPECIALIZE decimal_float shortest_decimal(uint64_t significand, int exponent, bool closer) {
    /* floor(log10) of the interval's width, and floor(log2) of that power, in fixed point. */
    int tens = (exponent * 1262611 - (closer ? 524031 : 0)) >> 22;
    int shift = exponent + (-tens * 1741647 >> 19) + 1;
    const uint64_t *power = bow_powers_of_ten[-tens - BOW_LEAST_POWER_OF_TEN];

    /* These are in quarters. The ends belong to the interval if a tie would round to this float. */
    uint64_t is_odd = significand & 1;
    uint64_t lower = scale_to_odd(power, (4 * significand - 2 + closer) << shift) + is_odd;
    uint64_t exact = scale_to_odd(power, 4 * significand << shift);
    uint64_t upper = scale_to_odd(power, (4 * significand + 2) << shift) - is_odd;

    /* Which one wins is as good as random, so both are worked out, without branches. */
    uint64_t below = exact / 4;
    uint64_t above_is_closer = exact + (below & 1) > 4 * below + 2;
    uint64_t closest = below + ((4 * below < lower) | ((4 * below + 4 <= upper) & above_is_closer));
    uint64_t shorter = upper / 40 * 10;
    uint64_t takes_shorter = -(uint64_t)((4 * shorter >= lower) & (below >= 10));
    return (decimal_float){closest ^ ((closest ^ shorter) & takes_shorter), tens};
}

/* Writes all FLOAT_DIGITS digits, and returns how many come before the zeros at the end. */
BOW_SPECIALIZE int put_float_digits(char *to, uint64_t significand) {
    uint32_t high = (uint32_t)(significand / BOW_TEN_TO_THE_8);
    uint64_t middle = bow_eight_digits(high % (uint32_t)BOW_TEN_TO_THE_8);
    uint64_t last = bow_eight_digits((uint32_t)(significand % BOW_TEN_TO_THE_8));
    to[0] = (char)('0' + high / (uint32_t)BOW_TEN_TO_THE_8);
    bow_store_le64(to + 1, middle | BOW_EIGHT_ZEROS);
    bow_store_le64(to + 9, last | BOW_EIGHT_ZEROS);
    if (last != 0) {
        return FLOAT_DIGITS - __builtin_clzll(last) / 8;
    }
    return middle != 0 ? 9 - __builtin_clzll(middle) / 8 : 1;
}

static char *put_decimal_float(char *to, decimal_float value) {
    const uint64_t full = BOW_TEN_TO_THE_8 * BOW_TEN_TO_THE_8;
    uint64_t significand = value.significand;
    int point = value.exponent + FLOAT_DIGITS; /* digits before the decimal point */
    /* A normal float64 has 16 or 17 digits here, and skips both loops. */
    for (; significand < BOW_TEN_TO_THE_8 * 10; point -= 8) {
        significand *= BOW_TEN_TO_THE_8;
    }
    for (; significand < full / 10; point--) {
        significand *= 10;
    }
    int is_short = significand < full;
    significand *= 1 + 9 * is_short;
    point -= is_short;

    if (point <= 0 && point > -4) {
        to = bow_put_text(to, "0.000") - 3 - point;
        return to + put_float_digits(to, significand);
    }
    int count = put_float_digits(to, significand);
    bool is_plain = point > 0 && point < FLOAT_DIGITS;
    int before = is_plain ? point : 1;
    memmove(to + before + 1, to + before, FLOAT_DIGITS - 1);
    to[before] = '.';
    if (is_plain) {
        return to + 1 + bow_max(count, point + 1);
    }
    to += count + (count > 1);
    *to++ = 'e';
    return bow_put_int(to, point - 1);
}

static BOW_COLD char *put_non_finite(char *to, bool is_nan, bool negative, bool as_json) {
    const char *quote = as_json ? "\"" : "";
    const char *word = is_nan ? "NaN" : negative ? "-Infinity" : "Infinity";
    return bow_put_text(bow_put_text(bow_put_text(to, quote), word), quote);
}

BOW_SPECIALIZE char *put_float(char *to, uint64_t bits, int exponent_bits, int fraction_bits,
                               bool as_json) {
    const uint64_t hidden_bit = UINT64_C(1) << fraction_bits;
    const int top = (1 << exponent_bits) - 1;
    uint64_t fraction = bits & (hidden_bit - 1);
    int biased = (int)(bits >> fraction_bits) & top;
    bool negative = bits >> (exponent_bits + fraction_bits);
    if (biased == top) {
        return put_non_finite(to, fraction != 0, negative, as_json);
    }
    to = bow_put_sign(to, negative);
    if (biased == 0 && fraction == 0) {
        return bow_put_text(to, "0.0");
    }
    uint64_t significand = biased > 0 ? fraction | hidden_bit : fraction;
    int exponent = (biased > 0 ? biased : 1) - top / 2 - fraction_bits;
    return put_decimal_float(to,
                             shortest_decimal(significand, exponent, fraction == 0 && biased > 1));
}

char *bow_put_float16(char *to, uint16_t bits, bool as_json) {
    return put_float(to, bits, 5, 10, as_json);
}

char *bow_put_float32(char *to, uint32_t bits, bool as_json) {
    return put_float(to, bits, 8, 23, as_json);
}

char *bow_put_float64(char *to, uint64_t bits, bool as_json) {
    return put_float(to, bits, 11, 52, as_json);
}
