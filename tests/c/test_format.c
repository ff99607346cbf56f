/* Format strings. */
#include "support/check.h"

static int8_t type_ids[BOW_MAX_UNION_MEMBERS];

static bow_type parse(const char *format) {
    bow_type type;
    assert_ok(bow_format_parse(&type, type_ids, format, &test_error));
    return type;
}

TEST(each_format_names_its_type_and_prints_as_it_was) {
    static const char *const cases[][2] = {
        {"n", "null"},
        {"b", "bool"},
        {"c", "int8"},
        {"C", "uint8"},
        {"s", "int16"},
        {"S", "uint16"},
        {"i", "int32"},
        {"I", "uint32"},
        {"l", "int64"},
        {"L", "uint64"},
        {"e", "float16"},
        {"f", "float32"},
        {"g", "float64"},
        {"z", "binary"},
        {"Z", "large_binary"},
        {"vz", "binary_view"},
        {"u", "string"},
        {"U", "large_string"},
        {"vu", "string_view"},
        {"d:9,-2,32", "decimal32"},
        {"d:18,20,64", "decimal64"},
        {"d:38,10", "decimal128"},
        {"d:76,-2147483648,256", "decimal256"},
        {"w:0", "fixed_size_binary"},
        {"tdD", "date32"},
        {"tdm", "date64"},
        {"tts", "time32"},
        {"ttm", "time32"},
        {"ttu", "time64"},
        {"ttn", "time64"},
        {"tss:", "timestamp"},
        {"tsu:+05:30", "timestamp"},
        {"tDn", "duration"},
        {"tiM", "month_interval"},
        {"tiD", "day_time_interval"},
        {"tin", "month_day_nano_interval"},
        {"+l", "list"},
        {"+L", "large_list"},
        {"+vl", "list_view"},
        {"+vL", "large_list_view"},
        {"+w:2147483647", "fixed_size_list"},
        {"+s", "struct"},
        {"+m", "map"},
        {"+us:", "sparse_union"},
        {"+ud:127,0,5", "dense_union"},
        {"+r", "run_end_encoded"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        bow_type type = parse(cases[i][0]);
        assert_string_equal(bow_type_name(type.id), cases[i][1]);
        char printed[32];
        assert_int_equal(bow_format_print(printed, sizeof printed, &type), strlen(cases[i][0]));
        assert_string_equal(printed, cases[i][0]);
    }
}

TEST(parameters_are_read) {
    bow_type decimal = parse("d:2,1,128");
    assert_true(decimal.id == BOW_TYPE_DECIMAL128 && decimal.precision == 2 && decimal.scale == 1);
    assert_string_equal(parse("tsu:+05:30").timezone, "+05:30");
    assert_int_equal(parse("tsm:UTC").unit, BOW_MILLISECOND);
    assert_null(parse("tsn:").timezone);
    bow_type members = parse("+us:4,2");
    assert_int_equal(bow_type_child_count(&members), 2);
    assert_int_equal(members.type_ids[1], 2);
}

TEST(a_bad_format_is_quoted_in_the_error) {
    static const char *const malformed[] = {
        "tss",   "ts",     "tsx:",         "tt",      "tD",        "ttss",
        "w:",    "w:-1",   "w:2147483648", "w:1x",    "w: 1",      "d:5",
        "d:5,",  "d:5,1,", "d:5,1,16",     "d:0,0",   "d:10,0,32", "d:5,-2147483649",
        "+us:,", "+us:1,", "+us:1;2",      "+ud:128", "+ud:-1",    "+ud:1,1",
    };
    static const char *const unknown[] = {"ix", "+lx", "x", "+", "t", "tdx", "v", "_pli128"};
    bow_type type;
    for (size_t i = 0; i < sizeof malformed / sizeof *malformed; i++) {
        assert_fails(bow_format_parse(&type, type_ids, malformed[i], &test_error), BOW_INVALID,
                     malformed[i]);
    }
    for (size_t i = 0; i < sizeof unknown / sizeof *unknown; i++) {
        assert_fails(bow_format_parse(&type, type_ids, unknown[i], &test_error), BOW_UNSUPPORTED,
                     unknown[i]);
    }
    assert_fails(bow_format_parse(&type, type_ids, "_plu128", &test_error), BOW_UNSUPPORTED,
                 "UInt128");
    assert_fails(bow_format_parse(&type, type_ids, "", &test_error), BOW_INVALID, "empty");
    assert_fails(bow_format_parse(&type, type_ids, NULL, &test_error), BOW_INVALID, "NULL");
}

TEST(a_union_has_at_most_128_members) {
    char format[1024];
    bow_type type = {.id = BOW_TYPE_DENSE_UNION, .size = BOW_MAX_UNION_MEMBERS};
    size_t length = bow_format_print(format, sizeof format, &type);
    assert_int_equal(parse(format).type_ids[127], 127);
    memcpy(format + length, ",0", 3);
    assert_fails(bow_format_parse(&type, type_ids, format, &test_error), BOW_INVALID, "malformed");
}

TEST(printing_cuts_as_snprintf_does) {
    char printed[4];
    bow_type type = parse("tsu:UTC");
    assert_int_equal(bow_format_print(printed, sizeof printed, &type), 7);
    assert_string_equal(printed, "tsu");
    type = (bow_type){.id = BOW_TYPE_DICTIONARY, .index = BOW_TYPE_UINT16};
    bow_format_print(printed, sizeof printed, &type);
    assert_string_equal(printed, "S");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_names_its_type_and_prints_as_it_was),
        cmocka_unit_test(parameters_are_read),
        cmocka_unit_test(a_bad_format_is_quoted_in_the_error),
        cmocka_unit_test(a_union_has_at_most_128_members),
        cmocka_unit_test(printing_cuts_as_snprintf_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
