/* Types, fields and schemas to text and back. */
#include "support/check.h"

static void check_reprints(const char *text, const char *expected) {
    const bow_field *field = NULL;
    bow_buffer out = {0};
    assert_ok(bow_field_parse(&field, text, NULL, &test_error));
    assert_ok(bow_type_print(&out, field, &test_error));
    assert_string_equal(out.data, expected);
    bow_buffer_release(&out);
    bow_field_release(field);
}

TEST(every_type_makes_a_round_trip) {
    static const char *const types[] = {
        "null",
        "bool",
        "int8",
        "uint64",
        "float16",
        "float64",
        "decimal32(9, -2)",
        "decimal256(76, 10)",
        "date32",
        "date64",
        "time32[ms]",
        "time64[ns]",
        "timestamp[s]",
        "timestamp[ns, tz=+05:30]",
        "timestamp[us, tz=Europe/Paris]",
        "timestamp[us, tz=\"a]\\n\"]",
        "duration[us]",
        "month_interval",
        "day_time_interval",
        "month_day_nano_interval",
        "string_view",
        "large_binary",
        "fixed_size_binary[0]",
        "list<timestamp[us, tz=UTC]>",
        "large_list<int8 not null>",
        "list_view<list<null>>",
        "large_list_view<bool>",
        "fixed_size_list<float32>[3]",
        "map<string, int32>",
        "map<int8, list<bool> not null, keys_sorted>",
        "struct<>",
        "struct<a: int32 not null, b: struct<c: string, c: null>, d: bool>",
        "struct<\"\": int8, \"a b\": int8, 名: int8>",
        "struct<\"\\\"\\\\\\x00\\x1b\\u0085\\u202e\\r\\t\": int8>",
        "sparse_union<>",
        "dense_union<a: int8=5, b: string not null=127>",
        "run_end_encoded<run_ends: int16, values: string>",
        "dictionary<values=string, indices=int8>",
        "dictionary<values=list<int8>, indices=uint64, ordered>",
        "extension<arrow.uuid, fixed_size_binary[16]>",
        "list<extension<\"my type\", struct<x: int8>, metadata=\"{\\\"a\\\":\\xff}\">>",
    };
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        check_reprints(types[i], types[i]);
    }
}

TEST(other_spellings_are_read) {
    check_reprints("list<item: double>", "list<float64>");
    check_reprints(" struct < my col : date32[day],b:halffloat > ",
                   "struct<\"my col\": date32, b: float16>");
    check_reprints("map<string ('k'), int8 ('v')>", "map<string, int8>");
    check_reprints("date64[ms]", "date64");
    check_reprints("dictionary<values=utf8, indices=int32, ordered=0>",
                   "dictionary<values=string, indices=int32>");
    check_reprints("sparse_union<a: float, b: bool>", "sparse_union<a: float32=0, b: bool=1>");
    check_reprints("run_end_encoded<int32, str>",
                   "run_end_encoded<run_ends: int32, values: string>");
    check_reprints("extension<arrow.uuid>", "extension<arrow.uuid, fixed_size_binary[16]>");
    check_reprints("extension<arrow.bool8>", "extension<arrow.bool8, int8>");
    check_reprints("extension<arrow.json>", "extension<arrow.json, string>");
    check_reprints("struct<\"\\u0041\\u00e9\": int8>", "struct<Aé: int8>");
}

TEST(mistakes_say_what_was_expected) {
    static const char *const cases[][2] = {
        {"", "the name of a type at the end"},
        {"int65", "the name of a type at 'int65'"},
        {"int8 int8", "expected the end"},
        {"int8 not", "'null'"},
        {"list<int8", "'>' at the end"},
        {"struct<int8>", "a name and ':'"},
        {"struct<a: int8,>", "a name and ':'"},
        {"struct<\"a: int8>", "a closing quote"},
        {"struct<\"\\q\": int8>", "a known escape"},
        {"struct<\"\\x4\": int8>", "a known escape"},
        {"struct<\"\\xff\": int8>", "not valid UTF-8"},
        {"decimal128(39, 0)", "precision"},
        {"decimal128(x, 0)", "a 32-bit number"},
        {"fixed_size_binary[4294967297]", "a 32-bit number"},
        {"time32[us]", "cannot have the unit"},
        {"duration[h]", "s, ms, us or ns"},
        {"timestamp[s, tz=\"a\\x00\"]", "NUL"},
        {"dense_union<a: int8=256>", "0 to 127"},
        {"dense_union<a: int8=1, b: int8=1>", "repeated"},
        {"dictionary<values=int8, indices=string>", "must be integers"},
        {"extension<other>", "a storage type"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const bow_field *field = NULL;
        assert_fails(bow_field_parse(&field, cases[i][0], NULL, &test_error), BOW_INVALID,
                     cases[i][1]);
        assert_null(field);
    }
}

TEST(depth_is_bounded) {
    static char text[9 * 100000 + 1];
    for (size_t i = 0; i + 1 < sizeof text; i++) {
        text[i] = "struct<a:"[i % 9];
    }
    const bow_field *field = NULL;
    assert_fails(bow_field_parse(&field, text, NULL, &test_error), BOW_LIMIT, "depth limit");
}

static bow_status parse_and_print(const bow_options *options, void *context) {
    const bow_schema *schema = NULL;
    bow_buffer out = {.allocator = options->allocator};
    bow_status status = bow_schema_parse(&schema, context, options, &test_error);
    if (status == BOW_OK) {
        status = bow_schema_print(&out, schema, &test_error);
        assert_true(status == BOW_OK || out.size == 0);
    }
    bow_buffer_release(&out);
    bow_field_release(schema);
    return status;
}

TEST(allocation_failures_are_clean) {
    fail_each_allocation(parse_and_print,
                         "\"a b\": map<string, dense_union<x: int8, y: extension<arrow.uuid>>>, "
                         "t: dictionary<values=timestamp[s, tz=UTC], indices=int8>, l: list<null>");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_makes_a_round_trip),
        cmocka_unit_test(other_spellings_are_read),
        cmocka_unit_test(mistakes_say_what_was_expected),
        cmocka_unit_test(depth_is_bounded),
        cmocka_unit_test(allocation_failures_are_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
