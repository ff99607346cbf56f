/* Numbers as text, against the C library's printf and strtod. */
#include "support/check.h"

#include "text/digits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { RANDOM_VALUES = 20000 };

static uint64_t random_bits(uint64_t *seed) {
    return test_random(seed, UINT64_C(1) << 32) << 32 | test_random(seed, UINT64_C(1) << 32);
}

static const char *float_text(char text[BOW_DIGITS_ROOM], uint64_t bits, int width) {
    *(width == 8   ? bow_put_float64(text, bits, false)
      : width == 4 ? bow_put_float32(text, (uint32_t)bits, false)
                   : bow_put_float16(text, (uint16_t)bits, false)) = '\0';
    return text;
}

/* Of a positive float. A float16's bits may be those of infinity, which then mean 2^16. */
static double value_of_bits(uint64_t bits, int width) {
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    if (width == 2) {
        return (double)(bits < 1024 ? bits : (1024 | (bits & 1023)) << ((bits >> 10) - 1)) *
               0x1p-24;
    }
    return width == 8 ? wide.value : narrow.value;
}

static bool reads_back(const char *text, uint64_t bits, int width) {
    double value = value_of_bits(bits, width);
    if (width > 2) {
        return (width == 8 ? strtod(text, NULL) : strtof(text, NULL)) == value;
    }
    double read = strtod(text, NULL);
    double lower = (value_of_bits(bits - 1, 2) + value) / 2;
    double upper = (value_of_bits(bits + 1, 2) + value) / 2;
    return (read > lower && read < upper) || (bits % 2 == 0 && (read == lower || read == upper));
}

static int significant_digits(const char *text) {
    int seen = 0;
    int count = 0;
    for (text += strspn(text, "0."); *text && *text != 'e'; text++) {
        seen += *text != '.';
        count = *text > '0' ? seen : count;
    }
    return count;
}

/* The text reads back, no shorter one does, and it is the closest of its length that does. */
static void check_shortest(uint64_t bits, int width) {
    char text[BOW_DIGITS_ROOM];
    char rival[64];
    double value = value_of_bits(bits, width);
    int digits = significant_digits(float_text(text, bits, width));
    bool is_right = reads_back(text, bits, width);
    (void)snprintf(rival, sizeof rival, "%.*e", digits - 1, value);
    is_right &= !reads_back(rival, bits, width) || strtod(rival, NULL) == strtod(text, NULL);
    if (digits > 1) {
        (void)snprintf(rival, sizeof rival, "%.*e", digits - 2, value);
        is_right &= !reads_back(rival, bits, width);
    }
    if (!is_right) {
        fail_msg("%a in %d bytes was printed as %s", value, width, text);
    }
}

TEST(every_float16_is_shortest) {
    for (uint64_t bits = 1; bits < 0x7C00; bits++) {
        check_shortest(bits, 2);
    }
}

TEST(floats_around_each_power_of_two_are_shortest) {
    for (uint64_t step = 1; step < 300; step++) {
        check_shortest(step, 4);
        check_shortest(step, 8);
    }
    for (uint64_t exponent = 1; exponent <= 0x7FF; exponent++) {
        for (int step = -1; step <= (exponent < 0x7FF ? 1 : -1); step++) {
            check_shortest((exponent << 52) + step, 8);
            check_shortest(((1 + exponent % 0xFE) << 23) + step, 4);
        }
    }
}

TEST(random_floats_are_shortest) {
    uint64_t seed = 1;
    for (int i = 0; i < RANDOM_VALUES; i++) {
        check_shortest(1 + random_bits(&seed) % (UINT64_C(0x7FF0000000000000) - 1), 8);
        check_shortest(1 + test_random(&seed, 0x7F800000 - 1), 4);
        char text[32];
        (void)snprintf(text, sizeof text, "%de%d", 1 + (int)test_random(&seed, 99999),
                       (int)test_random(&seed, 60) - 30);
        double round = strtod(text, NULL);
        uint64_t bits = 0;
        memcpy(&bits, &round, sizeof bits);
        check_shortest(bits, 8);
    }
}

TEST(floats_have_a_point_or_an_exponent) {
    static const char *const texts[] = {"0.0",
                                        "-0.0",
                                        "1.0",
                                        "-1.5",
                                        "0.1",
                                        "0.0001",
                                        "1e-5",
                                        "1.25e-5",
                                        "100.0",
                                        "1000000000000000.0",
                                        "1e16",
                                        "9007199254740992.0",
                                        "1234567890123456.8",
                                        "1e23",
                                        "5e-324",
                                        "-2.2250738585072014e-308",
                                        "1.7976931348623157e308",
                                        "0.00012345678901234567",
                                        "NaN",
                                        "Infinity",
                                        "-Infinity"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        double value = strtod(texts[i], NULL);
        uint64_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        char text[BOW_DIGITS_ROOM];
        assert_string_equal(float_text(text, bits, 8), texts[i]);
    }
}

static void check_integer(uint64_t value) {
    char text[BOW_DIGITS_ROOM];
    char expected[32];
    *bow_put_uint(text, value) = '\0';
    (void)snprintf(expected, sizeof expected, "%" PRIu64, value);
    assert_string_equal(text, expected);
    *bow_put_int(text, (int64_t)value) = '\0';
    (void)snprintf(expected, sizeof expected, "%" PRId64, (int64_t)value);
    assert_string_equal(text, expected);
}

TEST(integers_match_printf) {
    uint64_t seed = 2;
    for (int i = 0; i < RANDOM_VALUES; i++) {
        check_integer(random_bits(&seed) >> test_random(&seed, 64));
    }
    uint64_t power = 1;
    for (int i = 0; i < 20; i++, power *= 10) {
        check_integer(power);
        check_integer(power - 1);
        check_integer(-power);
    }
    check_integer(UINT64_C(1) << 63);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_float16_is_shortest),
        cmocka_unit_test(floats_around_each_power_of_two_are_shortest),
        cmocka_unit_test(random_floats_are_shortest),
        cmocka_unit_test(floats_have_a_point_or_an_exponent),
        cmocka_unit_test(integers_match_printf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
