/* Values as JSON and for people, JSON Lines, and schemas with their metadata. */
#include "support/check.h"
#include "support/sample.h"

#include <stdio.h>

/* A type, a value for sample_array, its JSON, and its text for people if that is different. */
static const char *const cases[][4] = {
    {"null", "~", "null"},
    {"bool", "1", "true"},
    {"bool", "0", "false"},
    {"int8", "-128", "-128"},
    {"int16", "-32768", "-32768"},
    {"int32", "2147483647", "2147483647"},
    {"int64", "-9223372036854775808", "-9223372036854775808"},
    {"uint8", "255", "255"},
    {"uint16", "65535", "65535"},
    {"uint32", "4294967295", "4294967295"},
    {"uint64", "18446744073709551615", "18446744073709551615"},
    {"float16", "0.1", "0.1"},
    {"float32", "-inf", "\"-Infinity\"", "-Infinity"},
    {"float64", "nan", "\"NaN\"", "NaN"},
    {"decimal32(5, 2)", "-5", "-0.05"},
    {"decimal64(12, 3)", "123450", "123.450"},
    {"decimal128(38, 0)", "-9223372036854775809", "-9223372036854775809"},
    {"decimal128(30, 25)", "9223372036854775808", "0.0000009223372036854775808"},
    {"decimal256(5, -3)", "12", "12e3"},
    {"decimal256(5, 2147483647)", "12", "12e-2147483647"},
    {"decimal32(5, -2147483648)", "0", "0e2147483648"},
    {"date32", "11016", "\"2000-02-29\"", "2000-02-29"},
    {"date32", "-719529", "\"-0001-12-31\"", "-0001-12-31"},
    {"date32", "2147483647", "\"+5881580-07-11\"", "+5881580-07-11"},
    {"date64", "-86400000", "\"1969-12-31\"", "1969-12-31"},
    {"date64", "-1", "\"1969-12-31T23:59:59.999\"", "1969-12-31 23:59:59.999"},
    {"time32[s]", "86399", "\"23:59:59\"", "23:59:59"},
    {"time32[ms]", "-1", "\"-00:00:00.001\"", "-00:00:00.001"},
    {"time64[ns]", "360000000000001", "\"100:00:00.000000001\"", "100:00:00.000000001"},
    {"timestamp[us]", "1", "\"1970-01-01T00:00:00.000001\"", "1970-01-01 00:00:00.000001"},
    {"timestamp[ns, tz=Asia/Tokyo]", "-9223372036854775808", "\"1677-09-21T00:12:43.145224192Z\"",
     "1677-09-21 00:12:43.145224192Z"},
    {"timestamp[s]", "9223372036854775807", "\"+292277026596-12-04T15:30:07\"",
     "+292277026596-12-04 15:30:07"},
    {"duration[ms]", "-1500", "\"-PT1.500S\"", "-1500ms"},
    {"duration[s]", "90", "\"PT90S\"", "90s"},
    {"month_day_nano_interval", "3", "{\"months\":1,\"days\":-2,\"nanoseconds\":3}", "1mo -2d 3ns"},
    {"string", "a\"\\\n\r\t\x01é", "\"a\\\"\\\\\\n\\r\\t\\u0001é\"", "a\"\\\\n\\r\\t\\x01é"},
    {"large_string", "null", "\"null\""},
    {"string_view", "|", "\"\""},
    {"string_view", " a value too long to be inline", "\" a value too long to be inline\""},
    {"binary", "\xff", "\"/w==\"", "0xff"},
    {"binary_view", "ab", "\"YWI=\"", "0x6162"},
    {"fixed_size_binary[3]", "abc", "\"YWJj\"", "0x616263"},
    {"extension<arrow.uuid>", "0123456789:;<=>?", "\"30313233-3435-3637-3839-3a3b3c3d3e3f\"",
     "30313233-3435-3637-3839-3a3b3c3d3e3f"},
    {"extension<arrow.uuid, fixed_size_binary[1]>", "a", "\"YQ==\"", "0x61"},
    {"extension<arrow.bool8>", "7", "true"},
    {"list<string>", "[2|a|~", "[\"a\",null]", "[\"a\", null]"},
    {"list_view<list<int8>>", "[2|[0|[1|5", "[[],[5]]", "[[], [5]]"},
    {"fixed_size_list<bool>[2]", "[2|1|0", "[true,false]", "[true, false]"},
    {"map<string, int8>", "[2|{|a|1|{|a|~", "[[\"a\",1],[\"a\",null]]", "{\"a\": 1, \"a\": null}"},
    {"struct<a: int8, a: struct<>, \"a name that is \\\"longer\\\" than a block\": null>",
     "{|1|{|~", "{\"a\":1,\"a\":{},\"a name that is \\\"longer\\\" than a block\":null}",
     "{a: 1, a: {}, \"a name that is \\\"longer\\\" than a block\": null}"},
    {"dense_union<a: int8=9, b: string=2>", "@1|x", "\"x\"", "x"},
    {"sparse_union<a: int8, b: string>", "@0|~", "null"},
    {"dictionary<values=list<int8>, indices=uint8>", "[1|4", "[4]"},
    {"run_end_encoded<int16, date32>", "0", "\"1970-01-01\"", "1970-01-01"},
};

TEST(each_type_prints_exactly) {
    bow_buffer out = {0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const bow_array *array = sample_array(cases[i][0], cases[i][1]);
        out.size = 0;
        assert_ok(bow_value_print_json(&out, array, 0, &test_error));
        assert_string_equal(out.data, cases[i][2]);
        out.size = 0;
        assert_ok(bow_value_print(&out, array, 0, 0, &test_error));
        assert_string_equal(out.data, cases[i][3] ? cases[i][3] : cases[i][2]);
        bow_array_release(array);
    }
    bow_buffer_release(&out);
}

TEST(an_escape_is_found_at_every_position) {
    static const char *const types[] = {"string", "string_view"};
    bow_buffer out = {0};
    for (int length = 1; length <= 70; length++) {
        for (int at = 0; at <= length; at++) {
            /* At `length` the quote belongs to the next value. */
            char values[256];
            char expected[128];
            (void)snprintf(values, sizeof values, "%0*d|\"%040d", length, 0, 0);
            values[at] = at < length ? '\\' : '|';
            (void)snprintf(expected, sizeof expected, "\"%.*s%s%.*s\"", at, values,
                           at < length ? "\\" : "", length - at, values + at);
            const bow_array *array = sample_array(types[(length + at) % 2], values);
            out.size = 0;
            assert_ok(bow_value_print_json(&out, array, 0, &test_error));
            assert_string_equal(out.data, expected);
            bow_array_release(array);
        }
    }
    bow_buffer_release(&out);
}

TEST(any_bytes_become_safe_text_and_json) {
    bow_string bytes = BOW_STRING("\x1b[2J\0\xc2\x9b\xe2\x80\xae\x7f\xe2\x82z\xff");
    bow_buffer out = {0};
    assert_ok(bow_string_print(&out, bytes, &test_error));
    assert_string_equal(out.data, "\\x1b[2J\\x00\\u009b\\u202e\\x7f\\xe2\\x82z\\xff");
    out.size = 0;
    assert_ok(bow_string_print_json(&out, (bow_string)BOW_STRING("\0é\xe2\x82z\xff"), &test_error));
    assert_string_equal(out.data, "\"\\u0000é\\ufffd\\ufffdz\\ufffd\"");
    bow_buffer_release(&out);
}

static void check_cut(const bow_array *array, int width, const char *expected) {
    bow_buffer out = {0};
    assert_ok(bow_value_print(&out, array, 0, width, &test_error));
    assert_string_equal(out.data, expected);
    bow_buffer_release(&out);
    bow_array_release(array);
}

TEST(values_are_cut_by_cells) {
    check_cut(sample_array("string", "日本語"), 6, "日本語");
    check_cut(sample_array("string", "日本語"), 4, "日…");
    check_cut(sample_array("string", "e\xcc\x81"
                                     "e\xcc\x81"
                                     "ee"),
              3,
              "e\xcc\x81"
              "e\xcc\x81…");
    check_cut(sample_array("string", "ab"), 1, "…");
    check_cut(sample_nulls(true, INT64_C(1) << 62), 12, "[null, null…");
    assert_int_equal(bow_string_width(bow_string_from("a😀한\xe2\x80\x8d\xff")), 6);
}

/* ---- JSON Lines ---- */

static bow_status write_lines(bow_buffer *out, const bow_table *table, const bow_options *options) {
    bow_reader *reader = NULL;
    bow_sink *sink = NULL;
    assert_ok(bow_table_read(&reader, table, &test_error));
    bow_status status = bow_sink_to_buffer(&sink, out, options, &test_error);
    if (status == BOW_OK) {
        status = bow_reader_write_jsonl(sink, reader, options, &test_error);
    }
    bow_reader_release(reader);
    return status;
}

/* Short rows, and after them some that are too long for a thread to hold. */
static const bow_table *uneven_table(int rows, int long_rows) {
    static char long_text[200000];
    memset(long_text, '"', sizeof long_text);
    const bow_schema *schema = NULL;
    bow_builder *builder = NULL;
    const bow_array *batch = NULL;
    assert_ok(bow_schema_parse(&schema, "id: int64, text: string, raw: binary", NULL, &test_error));
    assert_ok(bow_builder_create(&builder, schema, NULL, &test_error));
    for (int row = 0; row < rows; row++) {
        size_t size = row > rows / 2 && row <= rows / 2 + long_rows ? sizeof long_text : row % 50U;
        bow_builder_append_int(bow_builder_child(builder, 0), row);
        bow_builder_append_bytes(bow_builder_child(builder, 1), long_text, size);
        bow_builder_append_bytes(bow_builder_child(builder, 2), long_text, size);
    }
    assert_ok(bow_builder_finish(&batch, builder, &test_error));
    bow_builder_release(builder);
    bow_field_release(schema);
    return sample_table(batch, 2);
}

TEST(lines_are_the_same_on_any_number_of_threads) {
    const bow_table *table = uneven_table(50000, 3);
    bow_buffer expected = {0};
    for (int64_t row = 0; row < table->length; row++) {
        bow_slot slot = bow_table_locate(table, row);
        assert_ok(bow_value_print_json(&expected, slot.array, slot.index, &test_error));
        expected.data[expected.size++] = '\n';
    }
    for (int threads = 1; threads <= 3; threads++) {
        bow_buffer out = {0};
        assert_ok(write_lines(&out, table, &(bow_options){.threads = threads}));
        assert_int_equal(out.size, expected.size);
        assert_memory_equal(out.data, expected.data, out.size);
        bow_buffer_release(&out);
    }
    bow_buffer_release(&expected);
    bow_table_release(table);
}

typedef struct endless_output {
    test_heap heap;
    size_t written;
    int64_t most_live_bytes;
} endless_output;

static bow_status count_output(void *context, const void *data, size_t size, bow_error *error) {
    (void)data;
    (void)error;
    endless_output *output = context;
    output->written += size;
    if (output->heap.live_bytes > output->most_live_bytes) {
        output->most_live_bytes = output->heap.live_bytes;
    }
    return BOW_OK;
}

static bool has_enough_output(void *context) {
    return ((endless_output *)context)->written > 20000000;
}

TEST(endless_rows_and_values_take_flat_memory_and_can_be_cancelled) {
    for (int in_one_list = 0; in_one_list < 2; in_one_list++) {
        const bow_table *table = sample_table(sample_nulls(in_one_list, INT64_C(1) << 62), 1);
        endless_output output = {0};
        bow_options options = {.threads = 2,
                               .allocator = test_heap_allocator(&output.heap),
                               .is_cancelled = has_enough_output,
                               .cancel_context = &output};
        bow_sink_callbacks callbacks = {.write = count_output, .context = &output};
        bow_reader *reader = NULL;
        bow_sink *sink = NULL;
        assert_ok(bow_table_read(&reader, table, &test_error));
        assert_ok(bow_sink_create(&sink, callbacks, &options, &test_error));
        assert_fails(bow_reader_write_jsonl(sink, reader, &options, &test_error), BOW_CANCELLED,
                     "");
        assert_in_range(output.most_live_bytes, 1, 10000000);
        assert_int_equal(output.heap.live_bytes, 0);
        bow_reader_release(reader);
        bow_table_release(table);
    }
}

/* ---- Schemas ---- */

static const bow_schema *schema_with_metadata(void) {
    static const bow_key_value note = {BOW_STRING("k"), BOW_STRING("v\n\xff")};
    const bow_field *uuid = NULL;
    assert_ok(bow_field_parse(&uuid, "id: extension<arrow.uuid>", NULL, &test_error));
    bow_field item = {.name = BOW_STRING("item"), .type.id = BOW_TYPE_INT8, .metadata = {&note, 1}};
    bow_field list = {.type.id = BOW_TYPE_LIST, .n_children = 1, .children = &item};
    bow_field columns[] = {*uuid,
                           {.name = BOW_STRING("d"),
                            .type = {.id = BOW_TYPE_DICTIONARY, .index = BOW_TYPE_INT8},
                            .metadata = {&note, 1},
                            .dictionary = &list}};
    bow_field root = {
        .type.id = BOW_TYPE_STRUCT, .n_children = 2, .children = columns, .metadata = {&note, 1}};
    const bow_schema *schema = NULL;
    assert_ok(bow_field_create(&schema, &root, NULL, &test_error));
    bow_field_release(uuid);
    return schema;
}

TEST(schemas_show_their_metadata) {
    const bow_schema *schema = schema_with_metadata();
    bow_buffer out = {0};
    assert_ok(bow_schema_print(&out, schema, &test_error));
    assert_string_equal(out.data,
                        "id: extension<arrow.uuid, fixed_size_binary[16]>\n"
                        "d: dictionary<values=list<int8 not null>, indices=int8> not null\n"
                        "  k = v\\n\\xff\n"
                        "  (item) k = v\\n\\xff\n"
                        "-- metadata --\n"
                        "  k = v\\n\\xff");
    out.size = 0;
    assert_ok(bow_field_print(&out, &schema->children[1].dictionary->children[0], &test_error));
    assert_string_equal(out.data, "item: int8 not null");
    out.size = 0;
    assert_ok(bow_schema_print_json(&out, schema, &test_error));
    assert_non_null(strstr(out.data, "\"fields\":[{\"name\":\"item\",\"type\":\"int8\","
                                     "\"nullable\":false,\"metadata\":{\"k\":\"v\\n\\ufffd\"}}]}],"
                                     "\"metadata\":{\"k\":\"v\\n\\ufffd\"}}"));
    bow_buffer_release(&out);
    bow_field_release(schema);
}

static bow_status print_every_way(const bow_options *options, void *context) {
    const bow_table *table = context;
    bow_buffer out = {.allocator = options->allocator};
    bow_options threaded = *options;
    threaded.threads = 2;
    bow_status status = bow_schema_print_json(&out, table->field, &test_error);
    for (int64_t row = 49; status == BOW_OK && row > 40; row--) {
        status = row % 2 ? bow_value_print_json(&out, table->chunks[0], row, &test_error)
                         : bow_value_print(&out, table->chunks[0], row, 200, &test_error);
    }
    if (status == BOW_OK) {
        status = write_lines(&out, table, &threaded);
    }
    bow_buffer_release(&out);
    return status;
}

TEST(allocation_failures_are_clean) {
    const bow_table *table = uneven_table(2400, 0);
    fail_each_allocation(print_every_way, (void *)table);
    bow_table_release(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_prints_exactly),
        cmocka_unit_test(an_escape_is_found_at_every_position),
        cmocka_unit_test(any_bytes_become_safe_text_and_json),
        cmocka_unit_test(values_are_cut_by_cells),
        cmocka_unit_test(lines_are_the_same_on_any_number_of_threads),
        cmocka_unit_test(endless_rows_and_values_take_flat_memory_and_can_be_cancelled),
        cmocka_unit_test(schemas_show_their_metadata),
        cmocka_unit_test(allocation_failures_are_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
