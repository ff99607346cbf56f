/* The builder's public calls. */
#include "support/arrays.h"

#include <math.h>

/* Releases the builder. */
static void assert_builds(bow_builder *builder, const char *expected) {
    const bow_array *array = built(builder);
    assert_slots(array, expected);
    bow_array_release(array);
}

static void assert_refuses(bow_builder *builder, bow_status status, const char *words) {
    const bow_array *array = NULL;
    assert_fails(bow_builder_finish(&array, builder, &test_error), status, words);
    assert_null(array);
    bow_builder_release(builder);
}

TEST(integers_must_fit) {
    static const struct {
        const char *type;
        int64_t lowest, highest;
    } cases[] = {
        {"int8", -128, 127}, {"int16", INT16_MIN, INT16_MAX}, {"date32", INT32_MIN, INT32_MAX},
        {"uint8", 0, 255},   {"uint16", 0, UINT16_MAX},       {"uint32", 0, UINT32_MAX}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        bow_builder *builder = builder_of(cases[i].type);
        const bow_array *array = NULL;
        assert_int_equal(bow_builder_append_int(builder, cases[i].lowest - 1), BOW_INVALID);
        assert_fails(bow_builder_finish(&array, builder, &test_error), BOW_INVALID, "out of range");
        assert_int_equal(bow_builder_append_uint(builder, cases[i].highest + 1), BOW_INVALID);
        assert_fails(bow_builder_finish(&array, builder, &test_error), BOW_INVALID, "out of range");
        bow_builder_append_int(builder, cases[i].lowest);
        bow_builder_append_uint(builder, cases[i].highest);
        array = built(builder);
        assert_int_equal(bow_array_int(array, 0), cases[i].lowest);
        assert_int_equal(bow_array_int(array, 1), cases[i].highest);
        bow_array_release(array);
    }
    bow_builder *builder = builder_of("uint64");
    bow_builder_append_uint(builder, UINT64_MAX);
    bow_builder_append_uint(builder, 1);
    assert_builds(builder, "18446744073709551615 1 ");
    builder = builder_of("int64");
    bow_builder_append_uint(builder, UINT64_C(1) << 63);
    assert_refuses(builder, BOW_INVALID, "9223372036854775808 is out of range for int64");
}

TEST(halves_round_to_the_nearest_and_ties_to_even) {
    enum { N_FINITE = 0x7C00 };
    static uint16_t patterns[N_FINITE];
    for (int i = 0; i < N_FINITE; i++) {
        patterns[i] = (uint16_t)i;
    }
    const bow_array *all = wrapped(
        "float16", N_FINITE, (bow_string[]){{0}, {(char *)patterns, sizeof patterns}}, 2, NULL);
    bow_builder *builder = builder_of("float16");
    for (int i = 0; i + 1 < N_FINITE; i++) {
        double tie = (bow_array_float(all, i) + bow_array_float(all, i + 1)) / 2;
        bow_builder_append_float(builder, -bow_array_float(all, i));
        bow_builder_append_float(builder, tie * (1 - 0x1p-40));
        bow_builder_append_float(builder, tie);
        bow_builder_append_float(builder, tie * (1 + 0x1p-40));
    }
    bow_builder_append_float(builder, INFINITY);
    bow_builder_append_float(builder, NAN);
    const bow_array *rounded = built(builder);
    const uint16_t *bits = rounded->buffers[0];
    for (int i = 0; i + 1 < N_FINITE; i++, bits += 4) {
        assert_true(bits[0] == (0x8000 | i) && bits[1] == i && bits[2] == i + i % 2 &&
                    bits[3] == i + 1);
    }
    assert_true(bits[0] == 0x7C00 && (bits[1] & 0x7FFF) > 0x7C00);
    bow_array_release(rounded);
    bow_array_release(all);
}

TEST(floats_do_not_round_to_infinity) {
    bow_builder *builder = builder_of("float16");
    assert_ok(bow_builder_append_float(builder, 65519.9));
    bow_builder_append_float(builder, 65520);
    assert_refuses(builder, BOW_INVALID, "65520 is out of range");
    builder = builder_of("float32");
    assert_ok(bow_builder_append_float(builder, 3.4028235e38));
    bow_builder_append_float(builder, -3.5e38);
    assert_refuses(builder, BOW_INVALID, "out of range for float32");
}

TEST(decimals_keep_to_their_precision) {
    static const char *const types[] = {"decimal32(3, 1)", "decimal64(3, 1)", "decimal128(3, 1)",
                                        "decimal256(3, 1)"};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        bow_decimal value;
        assert_true(bow_decimal_parse(&value, bow_string_from("-999")));
        bow_builder *builder = builder_of(types[i]);
        bow_builder_append_decimal(builder, value);
        const bow_array *array = NULL;
        assert_ok(bow_builder_finish(&array, builder, &test_error));
        assert_memory_equal(bow_array_decimal(array, 0).words, value.words, sizeof value);
        bow_array_release(array);
        bow_builder_append_decimal(builder, (bow_decimal){{1000}});
        assert_refuses(builder, BOW_INVALID, "1000 does not fit a precision of 3");
    }
}

TEST(intervals_lose_no_part) {
    static const struct {
        const char *type;
        bow_interval value;
        bool fits;
    } cases[] = {
        {"month_interval", {-3, 0, 0}, true},
        {"month_interval", {1, 1, 0}, false},
        {"day_time_interval", {0, 2, -5000000}, true},
        {"day_time_interval", {0, 2, 1}, false},
        {"day_time_interval", {1, 0, 0}, false},
        {"day_time_interval", {0, 0, INT64_C(1000000) << 31}, false},
        {"month_day_nano_interval", {1, -2, 3}, true},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        bow_builder *builder = builder_of(cases[i].type);
        bow_builder_append_interval(builder, cases[i].value);
        if (!cases[i].fits) {
            assert_refuses(builder, BOW_INVALID, "cannot hold");
            continue;
        }
        const bow_array *array = built(builder);
        bow_interval found = bow_array_interval(array, 0);
        assert_memory_equal(&found, &cases[i].value, sizeof found);
        bow_array_release(array);
    }
}

TEST(text_of_every_short_length) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    static const char *const types[] = {"string", "large_binary", "string_view",
                                        "dictionary<values=string, indices=int8>"};
    bow_string values[sizeof letters];
    static const uint8_t validity[] = {0xFE, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};
    for (size_t i = 0; i < sizeof letters; i++) {
        values[i] = i == 0 ? (bow_string){NULL, SIZE_MAX} : (bow_string){letters, i - 1};
    }
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        bow_builder *builder = builder_of(types[i]);
        assert_ok(bow_builder_append_strings(builder, values, validity, sizeof letters));
        const bow_array *array = built(builder);
        assert_int_equal(array->null_count, 1);
        for (int64_t j = 1; j < array->length; j++) {
            bow_slot slot = bow_array_resolve(array, j);
            assert_true(bow_string_equals(bow_array_bytes(slot.array, slot.index), values[j]));
        }
        bow_array_release(array);
    }
}

TEST(text_is_checked_at_the_end) {
    static const char *const types[] = {
        "string", "string_view", "dictionary<values=string, indices=int8>",
        "run_end_encoded<int16, string>",
        "run_end_encoded<int16, dictionary<values=string, indices=int8>>"};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        bow_builder *builder = builder_of(types[i]);
        bow_builder_append_string(builder, "fine");
        bow_builder_append_string(builder, "\xC3");
        assert_refuses(builder, BOW_INVALID, "UTF-8");
    }
}

TEST(sizes_are_checked_before_bytes_are_read) {
    bow_builder *builder = builder_of("string");
    bow_builder_append_string(builder, "a");
    bow_builder_append_bytes(builder, "", INT32_MAX);
    assert_refuses(builder, BOW_OVERFLOW, "at most 2147483647 bytes");
    builder = builder_of("binary_view");
    bow_builder_append_bytes(builder, "", SIZE_MAX);
    assert_refuses(builder, BOW_OVERFLOW, "bytes a value");
    builder = builder_of("fixed_size_binary[2]");
    assert_ok(bow_builder_append_string(builder, "ab"));
    bow_builder_append_string(builder, "abc");
    assert_refuses(builder, BOW_INVALID, "3 bytes");
}

TEST(the_first_failure_sticks_and_says_where) {
    bow_builder *rows = builder_of("struct<id: int64, tags: list<tag: int8>>");
    bow_builder *id = bow_builder_child(rows, 0);
    bow_builder *tag = bow_builder_child(bow_builder_child(rows, 1), 0);
    bow_builder_append_int(id, 1);
    bow_builder_append_int(tag, 1);
    assert_int_equal(bow_builder_append_int(tag, 300), BOW_INVALID);
    assert_int_equal(bow_builder_append_int(id, 2), BOW_INVALID);
    assert_int_equal(bow_builder_append_null(id), BOW_INVALID);
    assert_int_equal(bow_builder_append_bool(id, true), BOW_INVALID);
    assert_int_equal(bow_builder_close(rows), BOW_INVALID);
    assert_int_equal(bow_builder_length(id), 1);

    const bow_array *array = NULL;
    assert_fails(bow_builder_finish(&array, id, &test_error), BOW_MISUSE, "root");
    assert_fails(bow_builder_finish(&array, rows, &test_error), BOW_INVALID, "300");
    assert_string_equal(test_error.column, "tags.tag");
    assert_int_equal(test_error.row, 1);

    bow_builder_append_int(id, 7);
    bow_builder_append_null(bow_builder_child(rows, 1));
    assert_builds(rows, "{\"id\":7,\"tags\":null} ");
}

TEST(the_wrong_call_is_misuse) {
    const bow_array *words = array_of_words("string", "a b");
    for (int i = 0; i < 13; i++) {
        bow_builder *builder = builder_of(i < 7 ? "string" : "int32");
        assert_null(bow_builder_child(builder, 0));
        switch (i) {
        case 0: bow_builder_append_int(builder, 1); break;
        case 1: bow_builder_append_uint(builder, UINT64_MAX); break;
        case 2: bow_builder_append_values(builder, "", NULL, 0); break;
        case 3: bow_builder_append_array(builder, words, 1, 2); break;
        case 4: bow_builder_append_nulls(builder, -1); break;
        case 5: bow_builder_reserve(builder, -1, 0); break;
        case 6: bow_builder_close(builder); break;
        case 7: bow_builder_append_bool(builder, true); break;
        case 8: bow_builder_append_float(builder, 1); break;
        case 9: bow_builder_append_string(builder, "four"); break;
        case 10: bow_builder_append_decimal(builder, (bow_decimal){{1}}); break;
        case 11: bow_builder_append_interval(builder, (bow_interval){0}); break;
        default: bow_builder_append_array(builder, words, 0, 1); break;
        }
        assert_refuses(builder, BOW_MISUSE, "");
    }
    bow_array_release(words);
}

TEST(children_must_have_what_a_slot_takes) {
    static const char *const types[] = {"struct<a: int8, b: int8>",
                                        "fixed_size_list<int8>[3]",
                                        "dense_union<a: int8, b: int8>",
                                        "run_end_encoded<int16, int8>",
                                        "dictionary<values=int8, indices=int8>",
                                        "list<int8>"};
    enum { N_TYPES = sizeof types / sizeof *types };
    for (int i = 0; i < N_TYPES; i++) {
        for (int ending = 0; ending < (i + 1 < N_TYPES ? 3 : 2); ending++) {
            bow_builder *builder = builder_of(types[i]);
            bow_builder_append_values(bow_builder_child(builder, 0), "ab", NULL, 2);
            if (ending > 0) {
                assert_int_equal(ending == 1 ? bow_builder_append_null(builder)
                                             : bow_builder_close(builder),
                                 BOW_MISUSE);
            }
            assert_refuses(builder, BOW_MISUSE, "");
        }
    }
    bow_builder *builder = builder_of("struct<a: int8>");
    bow_builder *outer = builder_of("struct<s: struct<a: int8>>");
    bow_builder_append_int(bow_builder_child(builder, 0), 1);
    bow_builder_append_int(bow_builder_child(bow_builder_child(outer, 0), 0), 1);
    bow_builder_append_null(builder);
    bow_builder_append_null(outer);
    assert_builds(builder, "{\"a\":1} null ");
    assert_refuses(outer, BOW_MISUSE, "not closed");

    builder = builder_of("sparse_union<>");
    bow_builder_append_null(builder);
    assert_refuses(builder, BOW_INVALID, "without members");
}

TEST(dictionaries_and_runs_encode) {
    const bow_array *array = array_of_words("dictionary<values=string, indices=int8>", "b a - b a");
    assert_slots(array->dictionary, "\"b\" \"a\" ");
    assert_memory_equal(array->buffers[0], "\0\1\0\0\1", 5);
    assert_int_equal(array->null_count, 1);
    bow_array_release(array);

    array = array_of_words("run_end_encoded<int16, string>", "a a - - - a b");
    assert_slots(&array->children[0], "2 5 6 7 ");
    assert_slots(&array->children[1], "\"a\" null \"a\" \"b\" ");
    bow_array_release(array);

    bow_builder *builder = builder_of("run_end_encoded<int16, int32>");
    bow_builder_append_values(builder, (int32_t[]){4, 4, 9, 5}, (uint8_t[]){0x0B}, 4);
    bow_builder_append_int(builder, 5);
    assert_builds(builder, "4 4 null 5 5 ");
    builder = builder_of("dictionary<values=bool, indices=int8>");
    bow_builder_append_values(builder, (uint8_t[]){0x05}, NULL, 3);
    bow_builder_append_bool(builder, false);
    assert_builds(builder, "true false true false ");
    builder = builder_of("dictionary<values=float64, indices=int8>");
    bow_builder_append_float(builder, 1.5);
    assert_builds(builder, "1.5 ");
}

TEST(indices_run_ends_and_offsets_do_not_wrap) {
    bow_builder *builder = builder_of("dictionary<values=int32, indices=uint8>");
    for (int i = 0; i < 512; i++) {
        assert_ok(bow_builder_append_int(builder, i % 256));
    }
    bow_builder_append_int(builder, 256);
    assert_refuses(builder, BOW_OVERFLOW, "too high for uint8");
    assert_int_equal(test_error.row, 512);

    builder = builder_of("run_end_encoded<int16, int8>");
    assert_ok(bow_builder_append_nulls(builder, INT16_MAX));
    bow_builder_append_int(builder, 1);
    assert_refuses(builder, BOW_OVERFLOW, "32767 slots");

    builder = builder_of("list<null>");
    assert_ok(bow_builder_append_nulls(bow_builder_child(builder, 0), INT64_C(1) << 31));
    bow_builder_close(builder);
    assert_refuses(builder, BOW_OVERFLOW, "items");

    builder = builder_of("null");
    assert_ok(bow_builder_append_nulls(builder, INT64_MAX));
    bow_builder_append_null(builder);
    assert_refuses(builder, BOW_OVERFLOW, "slots");
}

TEST(nulls_at_every_distance) {
    bow_builder *builder = builder_of("int64");
    for (int gap = 0; gap < 140; gap++) {
        for (int i = 0; i < gap; i++) {
            bow_builder_append_int(builder, 1);
        }
        bow_builder_append_null(builder);
    }
    const bow_array *array = built(builder);
    assert_int_equal(array->null_count, 140);
    for (int64_t i = 0; i < array->length; i++) {
        assert_int_equal(bow_array_is_null(array, i), bow_array_int(array, i) == 0);
    }
    bow_array_release(array);
}

TEST(reserving_saves_growing) {
    test_heap heap = {0};
    const bow_field *field = parsed_field("string");
    bow_builder *builder = NULL;
    bow_options options = {.allocator = test_heap_allocator(&heap)};
    assert_ok(bow_builder_create(&builder, field, &options, &test_error));
    assert_ptr_equal(bow_builder_field(builder), field);
    assert_ok(bow_builder_reserve(builder, 1000, 3000));
    int64_t calls = heap.calls;
    for (int i = 0; i < 1000; i++) {
        bow_builder_append_string(builder, "abc");
    }
    assert_int_equal(heap.calls, calls);

    /* A reservation that proved far too large is given back. */
    assert_ok(bow_builder_reserve(builder, 100000, 100000));
    const bow_array *array = built(builder);
    assert_true(heap.live_bytes < 10000);
    bow_array_release(array);
    bow_field_release(field);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_must_fit),
        cmocka_unit_test(halves_round_to_the_nearest_and_ties_to_even),
        cmocka_unit_test(floats_do_not_round_to_infinity),
        cmocka_unit_test(decimals_keep_to_their_precision),
        cmocka_unit_test(intervals_lose_no_part),
        cmocka_unit_test(text_of_every_short_length),
        cmocka_unit_test(text_is_checked_at_the_end),
        cmocka_unit_test(sizes_are_checked_before_bytes_are_read),
        cmocka_unit_test(the_first_failure_sticks_and_says_where),
        cmocka_unit_test(the_wrong_call_is_misuse),
        cmocka_unit_test(children_must_have_what_a_slot_takes),
        cmocka_unit_test(dictionaries_and_runs_encode),
        cmocka_unit_test(indices_run_ends_and_offsets_do_not_wrap),
        cmocka_unit_test(nulls_at_every_distance),
        cmocka_unit_test(reserving_saves_growing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
