/* 256-bit integers to and from base ten, in 32-bit steps so that every host has the arithmetic. */
#include <bowstring/value.h>

enum { DIGITS_PER_STEP = 9, STEP_BASE = 1000000000 };

static bool decimal_is_negative(bow_decimal value) { return value.words[3] >> 63; }

static bool decimal_is_zero(bow_decimal value) {
    return (value.words[0] | value.words[1] | value.words[2] | value.words[3]) == 0;
}

static bow_decimal negate_decimal(bow_decimal value) {
    bool carry = true;
    for (int i = 0; i < 4; i++) {
        value.words[i] = ~value.words[i] + carry;
        carry = carry && value.words[i] == 0;
    }
    return value;
}

/* Read as unsigned, this is right for the most negative value too. */
static bow_decimal decimal_magnitude(bow_decimal value) {
    return decimal_is_negative(value) ? negate_decimal(value) : value;
}

/* Sets `value` to value * factor + addend, and returns what overflows. */
static uint32_t multiply_decimal(bow_decimal *value, uint32_t factor, uint32_t addend) {
    uint64_t carry = addend;
    for (int i = 0; i < 4; i++) {
        uint64_t low = (value->words[i] & UINT32_MAX) * factor + carry;
        uint64_t high = (value->words[i] >> 32) * factor + (low >> 32);
        value->words[i] = high << 32 | (low & UINT32_MAX);
        carry = high >> 32;
    }
    return (uint32_t)carry;
}

/* Removes the last DIGITS_PER_STEP digits, and returns them. */
static uint32_t take_low_digits(bow_decimal *value) {
    uint64_t remainder = 0;
    for (int i = 3; i >= 0; i--) {
        uint64_t high = remainder << 32 | value->words[i] >> 32;
        if (high == 0 && value->words[i] == 0) {
            continue;
        }
        uint64_t low = (high % STEP_BASE) << 32 | (value->words[i] & UINT32_MAX);
        value->words[i] = (high / STEP_BASE) << 32 | low / STEP_BASE;
        remainder = low % STEP_BASE;
    }
    return (uint32_t)remainder;
}

size_t bow_decimal_print(char out[BOW_DECIMAL_DIGITS], bow_decimal value) {
    char digits[BOW_DECIMAL_DIGITS];
    char *end = digits + sizeof digits;
    char *first = end;
    bow_decimal rest = decimal_magnitude(value);
    do {
        uint32_t step = take_low_digits(&rest);
        int least = decimal_is_zero(rest) ? 1 : DIGITS_PER_STEP;
        for (int i = 0; i < least || step > 0; i++, step /= 10) {
            *--first = (char)('0' + step % 10);
        }
    } while (!decimal_is_zero(rest));
    if (decimal_is_negative(value)) {
        *--first = '-';
    }
    size_t length = (size_t)(end - first);
    memcpy(out, first, length);
    out[length] = '\0';
    return length;
}

bool bow_decimal_parse(bow_decimal *out, bow_string digits) {
    bool negative = digits.size > 0 && digits.data[0] == '-';
    bow_decimal value = {{0}};
    for (size_t i = negative; i < digits.size;) {
        uint32_t factor = 1;
        uint32_t step = 0;
        for (; i < digits.size && factor < STEP_BASE; i++, factor *= 10) {
            uint32_t digit = (uint32_t)(digits.data[i] - '0');
            if (digit > 9) {
                return false;
            }
            step = step * 10 + digit;
        }
        if (multiply_decimal(&value, factor, step) != 0) {
            return false;
        }
    }
    *out = negative ? negate_decimal(value) : value;
    return digits.size > (size_t)negative &&
           (decimal_is_negative(*out) == negative || decimal_is_zero(value));
}

bool bow_decimal_fits(bow_decimal value, int32_t precision) {
    bow_decimal rest = decimal_magnitude(value);
    /* Whole steps are dropped until what may remain fits one word. */
    for (; precision > 2 * DIGITS_PER_STEP; precision -= DIGITS_PER_STEP) {
        if ((rest.words[1] | rest.words[2] | rest.words[3]) == 0 && precision >= 20) {
            return true;
        }
        take_low_digits(&rest);
    }
    uint64_t bound = 1;
    for (int32_t i = 0; i < precision; i++) {
        bound *= 10;
    }
    return (rest.words[1] | rest.words[2] | rest.words[3]) == 0 && rest.words[0] < bound;
}
