/* Creating, searching and comparing fields. */
#include "support/check.h"

static const bow_field *parse(const char *text) {
    const bow_field *field = NULL;
    assert_ok(bow_field_parse(&field, text, NULL, &test_error));
    return field;
}

static bow_status create_nested(const bow_options *options, void *context) {
    (void)context;
    char zone[] = "UTC";
    const bow_key_value entries[] = {{BOW_STRING("PARQUET:field_id"), BOW_STRING("12")},
                                     {BOW_STRING("k\0"), {NULL, 0}}};
    const bow_field values = {.type = {.id = BOW_TYPE_TIMESTAMP, .timezone = zone, .size = 5}};
    const bow_field members[] = {
        {BOW_STRING("when"), .type = {.id = BOW_TYPE_DICTIONARY, .index = BOW_TYPE_INT8},
         .dictionary = &values, .metadata = {entries, 2}},
        {.type = {.id = BOW_TYPE_NULL}},
    };
    const bow_field description = {
        .type = {.id = BOW_TYPE_DENSE_UNION}, .n_children = 2, .children = members};
    const bow_field *field = NULL;
    bow_status status = bow_field_create(&field, &description, options, &test_error);
    if (field) {
        zone[0] = 'X';
        const bow_field *when = bow_field_retain(&field->children[0]);
        assert_int_equal(field->child_by_type_id[1], 1);
        assert_int_equal(field->child_by_type_id[2], -1);
        bow_field_release(field);
        assert_string_equal(when->dictionary->type.timezone, "UTC");
        assert_int_equal(when->dictionary->type.size, 0);
        assert_true(bow_field_is_nullable(when->dictionary));
        assert_int_equal(bow_field_id(when), 12);
        assert_int_equal(when->metadata.entries[1].key.size, 2);
        assert_null(bow_field_extension_name(when).data);
        bow_field_release(when);
    }
    return status;
}

TEST(a_created_field_is_a_whole_copy) { fail_each_allocation(create_nested, NULL); }

TEST(a_description_that_breaks_a_rule_is_refused) {
    const bow_field pair[] = {{.type = {.id = BOW_TYPE_INT8}}, {.type = {.id = BOW_TYPE_INT8}}};
    const struct {
        bow_field description;
        const char *words;
    } cases[] = {
        {{.type = {.id = (bow_type_id)99}}, "unknown type id 99"},
        {{.type = {.id = BOW_TYPE_DECIMAL64, .precision = 19}}, "1 to 18, not 19"},
        {{.type = {.id = BOW_TYPE_TIME32, .unit = BOW_NANOSECOND}}, "cannot have the unit ns"},
        {{.type = {.id = BOW_TYPE_DURATION, .unit = (bow_time_unit)4}}, "unknown time unit"},
        {{.type = {.id = BOW_TYPE_TIMESTAMP, .timezone = "\xFF"}}, "not valid UTF-8"},
        {{.type = {.id = BOW_TYPE_LIST}}, "list needs 1 children but has 0"},
        {{.type = {.id = BOW_TYPE_DICTIONARY, .index = BOW_TYPE_INT8}}, "needs a type"},
        {{.type = {.id = BOW_TYPE_INT8}, .dictionary = pair}, "cannot have a type"},
        {{.type = {.id = BOW_TYPE_MAP}, .n_children = 1, .children = pair}, "key and value"},
        {{.type = {.id = BOW_TYPE_RUN_END}, .n_children = 2, .children = pair}, "not int8"},
        {{.type = {.id = BOW_TYPE_SPARSE_UNION, .size = 129, .type_ids = (const int8_t *)""}},
         "at most 128"},
    };
    const bow_field *field = NULL;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_fails(bow_field_create(&field, &cases[i].description, NULL, &test_error),
                     BOW_INVALID, cases[i].words);
    }
    assert_fails(bow_field_create(&field, &(bow_field){.n_children = 1}, NULL, &test_error),
                 BOW_MISUSE, "NULL");
}

TEST(a_field_id_is_a_plain_number) {
    static const struct {
        const char *text;
        int32_t id;
    } cases[] = {{"0", 0},  {"2147483647", INT32_MAX}, {"2147483648", -1}, {"", -1}, {"-1", -1},
                 {"1x", -1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        bow_key_value entry = {BOW_STRING("PARQUET:field_id"), bow_string_from(cases[i].text)};
        assert_int_equal(bow_field_id(&(bow_field){.metadata = {&entry, 1}}), cases[i].id);
    }
    assert_int_equal(bow_field_id(&(bow_field){0}), -1);
}

TEST(names_are_found_whether_few_or_many) {
    const bow_schema *schema = parse("struct<b: int8, a: bool, twin: null, twin: null, cc: null>");
    for (int64_t count = 2; count <= 20; count += 18) {
        bow_string names[20];
        int64_t indices[20];
        for (int64_t i = 0; i < count; i++) {
            names[i] = bow_string_from(i % 2 ? "cc" : "a");
        }
        assert_ok(bow_field_find_all(indices, schema, names, count, &test_error));
        assert_true(indices[0] == 1 && indices[count - 1] == 4);
        names[1] = bow_string_from("twin");
        assert_fails(bow_field_find_all(indices, schema, names, count, &test_error), BOW_MISUSE,
                     "more than one column is named 'twin'");
        names[1] = bow_string_from("z");
        assert_fails(bow_field_find_all(indices, schema, names, count, &test_error), BOW_MISUSE,
                     "no column is named 'z'");
    }
    const bow_schema *selected = NULL;
    assert_ok(bow_schema_select(&selected, schema, (const int64_t[]){1, 0}, 2, &test_error));
    assert_string_equal(selected->children[0].name.data, "a");
    bow_field_release(selected);
    assert_fails(bow_schema_select(&selected, schema, (const int64_t[]){5}, 1, &test_error),
                 BOW_MISUSE, "no column 5 among 5");
    assert_fails(bow_schema_select(&selected, schema->children, NULL, 0, &test_error), BOW_MISUSE,
                 "one int8");
    bow_field_release(schema);
}

TEST(a_mismatch_is_described_at_its_level) {
    static const struct {
        const char *expected, *actual;
        bow_match level;
        const char *words;
    } cases[] = {
        {"timestamp[s, tz=UTC]", "timestamp[s]", BOW_MATCH_TYPE, "[s, tz=UTC], found timestamp[s]"},
        {"decimal32(5, 1)", "decimal32(5, 2)", BOW_MATCH_TYPE, "found decimal32(5, 2)"},
        {"struct<a: list<int8>>", "struct<a: list<bool>>", BOW_MATCH_TYPE,
         "'a.item': expected int8"},
        {"struct<a: int8>", "struct<b: int8>", BOW_MATCH_TYPE, "the name 'a', found 'b'"},
        {"struct<a: int8>", "struct<>", BOW_MATCH_TYPE, "expected 1 fields, found 0"},
        {"dense_union<a: int8=1>", "dense_union<a: int8=2>", BOW_MATCH_TYPE, "other type ids"},
        {"dictionary<values=int8, indices=int8>", "dictionary<values=int8, indices=int16>",
         BOW_MATCH_TYPE, "indices=int16"},
        {"extension<arrow.uuid, fixed_size_binary[16]>", "fixed_size_binary[16]", BOW_MATCH_TYPE,
         "extension type 'arrow.uuid'"},
        {"list<int8 not null>", "list<int8>", BOW_MATCH_NULLABILITY, "not nullable"},
        {"a: int8", "b: int8", BOW_MATCH_ALL, "the name 'a'"},
        {"a: int8", "a: int8 not null", BOW_MATCH_ALL, "flags"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const bow_field *expected = parse(cases[i].expected);
        const bow_field *actual = parse(cases[i].actual);
        bow_match level = cases[i].level;
        assert_fails(bow_field_match(expected, actual, level, &test_error), BOW_INVALID,
                     cases[i].words);
        if (level > BOW_MATCH_TYPE) {
            assert_ok(bow_field_match(expected, actual, (bow_match)(level - 1), &test_error));
        }
        bow_field_release(expected);
        bow_field_release(actual);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_created_field_is_a_whole_copy),
        cmocka_unit_test(a_description_that_breaks_a_rule_is_refused),
        cmocka_unit_test(a_field_id_is_a_plain_number),
        cmocka_unit_test(names_are_found_whether_few_or_many),
        cmocka_unit_test(a_mismatch_is_described_at_its_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
