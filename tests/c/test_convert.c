/* Converting and decoding. */
#include "support/arrays.h"
#include "support/random.h"

#include "base/compiler.h"

static const char *const conversions[][2] = {
    {"int8", "int16"},
    {"int32", "int64"},
    {"uint8", "uint32"},
    {"uint32", "int64"},
    {"decimal32(9, 2)", "decimal64(10, 2)"},
    {"decimal32(8, 2)", "decimal32(9, 2)"},
    {"decimal64(18, 2)", "decimal128(38, 2)"},
    {"decimal128(38, 2)", "decimal256(38, 2)"},
    {"string", "large_string"},
    {"string", "string_view"},
    {"large_string", "string"},
    {"string_view", "string"},
    {"binary_view", "large_binary"},
    {"fixed_size_binary[3]", "binary"},
    {"fixed_size_binary[0]", "binary_view"},
    {"fixed_size_binary[13]", "binary_view"},
    {"list<string>", "large_list<string_view>"},
    {"large_list<int8>", "list_view<int64>"},
    {"list_view<string_view>", "list<string>"},
    {"large_list_view<bool>", "list_view<bool>"},
    {"list_view<list_view<int8>>", "large_list<list<int8>>"},
    {"fixed_size_list<int8>[2]", "list<int8>"},
    {"fixed_size_list<int8>[2]", "list_view<int8>"},
    {"fixed_size_list<int8>[2]", "fixed_size_list<int16>[2]"},
    {"map<string, int8>", "map<large_string, int32>"},
    {"struct<a: int8 not null, b: string>", "struct<a: int8, b: string>"},
    {"dense_union<a: int8, b: string>", "dense_union<a: int32, b: string_view>"},
    {"sparse_union<a: int8, b: string>", "sparse_union<a: int8, b: large_string>"},
    {"dictionary<values=string_view, indices=uint32>", "string"},
    {"dictionary<values=string, indices=int8>", "string"},
    {"dictionary<values=string, indices=uint8>", "dictionary<values=large_string, indices=int32>"},
    {"list<dictionary<values=list<int8>, indices=int8>>", "list<list<int16>>"},
    {"run_end_encoded<int16, string>", "string_view"},
    {"run_end_encoded<int16, int8>", "run_end_encoded<int32, int16>"},
    {"run_end_encoded<int32, dictionary<values=bool, indices=int8>>", "bool"},
    {"extension<arrow.uuid>", "extension<arrow.uuid>"},
    {"extension<arrow.json, string>", "extension<arrow.json, string_view>"},
};

TEST(values_survive_each_conversion) {
    uint64_t seed = 1;
    for (size_t i = 0; i < BOW_COUNT_OF(conversions); i++) {
        const bow_field *from = parsed_field(conversions[i][0]);
        const bow_field *to = parsed_field(conversions[i][1]);
        for (int64_t length = 0; length < 24; length++) {
            const bow_array *array = random_array(&seed, from, length);
            const bow_array *converted = NULL;
            bow_buffer text = {0};
            print_slots(&text, array, 0, length);
            assert_ok(bow_array_convert(&converted, array, to, &test_error));
            bow_array_release(array);
            assert_ptr_equal(converted->field, to);
            assert_slots(converted, text.data);
            bow_array_release(converted);
            bow_buffer_release(&text);
        }
        bow_field_release(from);
        bow_field_release(to);
    }
}

/* Releases `array`. */
static bow_status convert_to(const bow_array **out, const bow_array *array, const char *type) {
    const bow_field *field = parsed_field(type);
    bow_status status = bow_array_convert(out, array, field, &test_error);
    bow_field_release(field);
    bow_array_release(array);
    return status;
}

TEST(floats_widen_exactly) {
    bow_builder *builder = builder_of("float16");
    bow_builder_append_float(builder, 0x1.ffcp-3);
    const bow_array *array = built(builder);
    assert_ok(convert_to(&array, array, "float32"));
    assert_ok(convert_to(&array, array, "float64"));
    assert_true(bow_array_float(array, 0) == 0x1.ffcp-3);
    bow_array_release(array);
}

TEST(what_could_lose_anything_is_refused) {
    static const char *const pairs[][2] = {
        {"int16", "int8"},
        {"int8", "uint64"},
        {"uint32", "int32"},
        {"int32", "float64"},
        {"float64", "float32"},
        {"decimal128(10, 2)", "decimal128(9, 2)"},
        {"decimal128(10, 2)", "decimal128(20, 3)"},
        {"binary", "string"},
        {"binary", "fixed_size_binary[1]"},
        {"timestamp[s]", "timestamp[ms]"},
        {"list<int8>", "fixed_size_list<int8>[1]"},
        {"list<int16>", "list<int8>"},
        {"struct<a: int8>", "struct<b: int8>"},
        {"struct<a: int8>", "struct<a: int8, b: int8>"},
        {"map<int8, int8>", "map<int8, int8, keys_sorted>"},
        {"string", "dictionary<values=string, indices=int8>"},
        {"dictionary<values=string, indices=int16>", "dictionary<values=string, indices=int8>"},
        {"dictionary<values=int8, indices=int8>", "dictionary<values=int8, indices=int8, ordered>"},
        {"extension<arrow.uuid>", "binary"},
        {"string", "extension<arrow.json>"},
        {"extension<example.a, string>", "extension<example.b, string_view>"},
        {"extension<example.a, dictionary<values=string, indices=int8>>", "string"},
    };
    for (size_t i = 0; i < BOW_COUNT_OF(pairs); i++) {
        const bow_array *array = built(builder_of(pairs[i][0]));
        assert_fails(convert_to(&array, array, pairs[i][1]), BOW_UNSUPPORTED, "without loss");
    }
}

TEST(only_visible_nulls_stop_a_field_becoming_non_nullable) {
    const bow_array *array = NULL;
    assert_fails(convert_to(&array, array_of_words("string", "a -"), "x: string not null"),
                 BOW_INVALID, "non-nullable");
    assert_fails(convert_to(&array, array_of_words("run_end_encoded<int16, string>", "a -"),
                            "x: string not null"),
                 BOW_INVALID, "non-nullable");
    assert_ok(convert_to(&array, array_of_words("struct<a: string>", "- -"),
                         "struct<a: string not null>"));
    bow_array_release(array);
}

TEST(offsets_that_are_too_short_are_an_error) {
    static const char *const types[] = {"list<null>", "list_view<null>"};
    for (int i = 0; i < 4; i++) {
        bow_builder *builder = builder_of(i < 2 ? "large_list<null>" : "large_list_view<null>");
        bow_builder_append_nulls(bow_builder_child(builder, 0), INT64_C(1) << 31);
        bow_builder_close(builder);
        const bow_array *array = built(builder);
        assert_fails(convert_to(&array, array, types[i % 2]), BOW_OVERFLOW, "items");
    }

    static const char megabyte[1 << 20];
    static const int8_t indices[2048];
    static const char *const values[] = {"binary", "binary_view"};
    static const char *const encoded[] = {"dictionary<values=binary, indices=int8>",
                                          "dictionary<values=binary_view, indices=int8>"};
    for (int i = 0; i < 2; i++) {
        bow_builder *builder = builder_of(values[i]);
        bow_builder_append_bytes(builder, megabyte, sizeof megabyte);
        bow_string buffers[] = {{0}, {(const char *)indices, sizeof indices}};
        const bow_array *array = wrapped(encoded[i], sizeof indices, buffers, 2, built(builder));
        assert_ok(convert_to(&array, array, i == 0 ? encoded[0] : values[1]));
        assert_true(bow_array_byte_size(array) < 2 << 20);
        assert_fails(convert_to(&array, array, "binary"), BOW_OVERFLOW, "bytes");
    }
}

/* Otherwise the batches that one array was cut into would take quadratic time and memory. */
TEST(a_slice_costs_only_what_it_uses) {
    static const char *const pairs[][2] = {
        {"list_view<string>", "list_view<large_string>"},
        {"large_list_view<int8>", "list_view<int64>"},
        {"dense_union<a: int8, b: string>", "dense_union<a: int64, b: large_string>"},
    };
    uint64_t seed = 1;
    for (size_t i = 0; i < BOW_COUNT_OF(pairs); i++) {
        const bow_field *field = parsed_field(pairs[i][0]);
        const bow_array *whole = random_array(&seed, field, 3000);
        const bow_array *slice = NULL;
        bow_buffer text = {0};
        print_slots(&text, whole, 1500, 10);
        assert_ok(bow_array_slice(&slice, whole, 1500, 10, &test_error));
        assert_ok(convert_to(&slice, slice, pairs[i][1]));
        assert_slots(slice, text.data);
        assert_true(bow_array_byte_size(slice) < 2000);
        bow_buffer_release(&text);
        bow_array_release(slice);
        bow_array_release(whole);
        bow_field_release(field);
    }
}

/* The values are lists of nulls, which can be long at no cost. */
static const bow_array *encoded_lists(const char *values, const char *type, int64_t first_size,
                                      const int8_t indices[2]) {
    bow_builder *builder = builder_of(values);
    bow_builder_append_nulls(bow_builder_child(builder, 0), first_size);
    for (int i = 0; i < 3; i++) {
        bow_builder_close(builder);
    }
    bow_string buffers[] = {{0}, {(const char *)indices, 2}};
    return wrapped(type, 2, buffers, 2, built(builder));
}

TEST(a_few_rows_are_decoded_without_converting_the_other_values) {
    static const int8_t indices[] = {1, 2};
    const bow_array *array =
        encoded_lists("large_list<null>", "dictionary<values=large_list<null>, indices=int8>",
                      INT64_C(1) << 31, indices);
    assert_ok(convert_to(&array, array, "list<null>"));
    assert_slots(array, "[] [] ");
    bow_array_release(array);
}

TEST(a_few_rows_may_outgrow_the_type_of_their_values) {
    static const int8_t indices[] = {0, 0};
    const bow_array *array = encoded_lists(
        "list<null>", "dictionary<values=list<null>, indices=int8>", INT32_MAX, indices);
    assert_ok(convert_to(&array, array, "large_list<null>"));
    assert_int_equal(array->children->length, 2 * (int64_t)INT32_MAX);
    bow_array_release(array);
}

TEST(decoding_keeps_the_name_and_metadata) {
    const bow_field *plain =
        parsed_field("tag: dictionary<values=extension<arrow.json>, indices=int8>");
    bow_field description = *plain;
    description.metadata =
        (bow_metadata){(bow_key_value[]){{BOW_STRING("PARQUET:field_id"), BOW_STRING("7")}}, 1};
    const bow_field *field = NULL;
    assert_ok(bow_field_create(&field, &description, NULL, &test_error));
    uint64_t seed = 1;
    const bow_array *array = random_array(&seed, field, 3000);
    const bow_array *decoded = NULL;
    assert_ok(bow_array_decode(&decoded, array, &test_error));
    assert_string_equal(decoded->field->name.data, "tag");
    assert_int_equal(bow_field_id(decoded->field), 7);
    assert_string_equal(bow_field_extension_name(decoded->field).data, "arrow.json");
    bow_buffer text = {0};
    print_slots(&text, array, 0, array->length);
    assert_slots(decoded, text.data);
    bow_buffer_release(&text);
    bow_array_release(decoded);
    bow_array_release(array);
    bow_field_release(field);
    bow_field_release(plain);
}

static bow_status convert_on_heap(const bow_options *options, void *context) {
    const char *const *types = context;
    const bow_field *from = parsed_field(types[0]);
    uint64_t seed = 3;
    const bow_array *source = random_array(&seed, from, 300);
    const bow_array *array = NULL;
    bow_builder *builder = NULL;
    bow_status status = bow_builder_create(&builder, from, options, &test_error);
    if (status == BOW_OK) {
        bow_builder_append_array(builder, source, 0, source->length);
        status = bow_builder_finish(&array, builder, &test_error);
    }
    if (status == BOW_OK) {
        status = convert_to(&array, array, types[1]);
    }
    bow_array_release(array);
    bow_builder_release(builder);
    bow_array_release(source);
    bow_field_release(from);
    return status;
}

/* Gives arrays whose dictionary stays, grows twice, and is replaced. */
static bow_status convert_reader_on_heap(const bow_options *options, void *context) {
    (void)context;
    const bow_field *from = parsed_field("dictionary<values=string, indices=int8>");
    const bow_field *to = parsed_field("dictionary<values=string_view, indices=int16>");
    static const char *const words[] = {"a", "a", "ab", "abc", "cb"};
    const bow_array *arrays[BOW_COUNT_OF(words)] = {0};
    const bow_table *table = NULL;
    const bow_table *converted = NULL;
    bow_builder *builder = NULL;
    bow_reader *reader = NULL;
    bow_status status = bow_builder_create(&builder, from, options, &test_error);
    for (size_t i = 0; status == BOW_OK && i < BOW_COUNT_OF(words); i++) {
        for (const char *letter = words[i]; *letter; letter++) {
            bow_builder_append_bytes(builder, letter, 1);
        }
        status = bow_builder_finish(&arrays[i], builder, &test_error);
    }
    if (status == BOW_OK) {
        status =
            bow_table_create(&table, arrays[0]->field, arrays, BOW_COUNT_OF(words), &test_error);
    }
    if (status == BOW_OK) {
        status = bow_table_read(&reader, table, &test_error);
    }
    if (status == BOW_OK) {
        status = bow_reader_convert(&reader, reader, to, &test_error);
    }
    if (status == BOW_OK) {
        status = bow_table_collect(&converted, reader, &test_error);
    }
    if (status == BOW_OK) {
        assert_ptr_equal(bow_table_locate(converted, 0).array->dictionary,
                         bow_table_locate(converted, 1).array->dictionary);
    }
    for (size_t i = 0; i < BOW_COUNT_OF(words); i++) {
        bow_array_release(arrays[i]);
    }
    bow_reader_release(reader);
    bow_table_release(converted);
    bow_table_release(table);
    bow_builder_release(builder);
    bow_field_release(to);
    bow_field_release(from);
    return status;
}

TEST(allocation_failures_are_clean) {
    fail_each_allocation(convert_reader_on_heap, NULL);
    for (size_t i = 0; i < BOW_COUNT_OF(conversions); i++) {
        fail_each_allocation(convert_on_heap, (void *)conversions[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_survive_each_conversion),
        cmocka_unit_test(floats_widen_exactly),
        cmocka_unit_test(what_could_lose_anything_is_refused),
        cmocka_unit_test(only_visible_nulls_stop_a_field_becoming_non_nullable),
        cmocka_unit_test(offsets_that_are_too_short_are_an_error),
        cmocka_unit_test(a_slice_costs_only_what_it_uses),
        cmocka_unit_test(a_few_rows_are_decoded_without_converting_the_other_values),
        cmocka_unit_test(a_few_rows_may_outgrow_the_type_of_their_values),
        cmocka_unit_test(decoding_keeps_the_name_and_metadata),
        cmocka_unit_test(allocation_failures_are_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
