#include "support/arrays.h"

#include "base/memory.h"

const bow_field *parsed_field(const char *type) {
    const bow_field *field = NULL;
    assert_ok(bow_field_parse(&field, type, NULL, &test_error));
    return field;
}

bow_builder *builder_of(const char *type) {
    const bow_field *field = parsed_field(type);
    bow_builder *builder = NULL;
    assert_ok(bow_builder_create(&builder, field, NULL, &test_error));
    bow_field_release(field);
    return builder;
}

const bow_array *built(bow_builder *builder) {
    const bow_array *array = NULL;
    assert_ok(bow_builder_finish(&array, builder, &test_error));
    bow_builder_release(builder);
    return array;
}

const bow_array *array_of_words(const char *type, const char *words) {
    bow_builder *builder = builder_of(type);
    while (*words) {
        size_t size = strcspn(words, " ");
        if (*words == '-') {
            bow_builder_append_null(builder);
        } else {
            bow_builder_append_bytes(builder, words, size);
        }
        words += size + (words[size] == ' ');
    }
    return built(builder);
}

const bow_array *only_nulls(const char *type, int64_t length) {
    bow_builder *builder = builder_of(type);
    bow_builder_append_nulls(builder, length);
    return built(builder);
}

const bow_array *one_list_of_nulls(const char *type, int64_t length) {
    bow_builder *builder = builder_of(type);
    bow_builder_append_nulls(bow_builder_child(builder, 0), length);
    bow_builder_close(builder);
    return built(builder);
}

const bow_array *wrapped(const char *type, int64_t length, const bow_string *buffers,
                         int64_t n_buffers, const bow_array *child) {
    const bow_field *field = parsed_field(type);
    bow_array_parts parts = {.length = length, .buffers = buffers, .n_buffers = n_buffers};
    parts.children = field->dictionary ? NULL : &child;
    parts.dictionary = field->dictionary ? child : NULL;
    const bow_array *array = NULL;
    assert_ok(bow_array_wrap(&array, field, &parts, NULL, &test_error));
    bow_array_release(child);
    bow_field_release(field);
    return array;
}

bow_reader *reader_of_arrays(const bow_array *const *arrays, int64_t count) {
    const bow_table *table = NULL;
    bow_reader *reader = NULL;
    assert_ok(bow_table_create(&table, arrays[0]->field, arrays, count, &test_error));
    assert_ok(bow_table_read(&reader, table, &test_error));
    bow_table_release(table);
    return reader;
}

void print_slots(bow_buffer *out, const bow_array *array, int64_t start, int64_t length) {
    for (int64_t i = start; i < start + length; i++) {
        assert_ok(bow_value_print_json(out, array, i, &test_error));
        assert_ok(bow_buffer_append(out, " ", 1, &test_error));
    }
    assert_ok(bow_buffer_append(out, "", 1, &test_error));
    out->size--;
}

void assert_slots(const bow_array *array, const char *expected) {
    bow_buffer text = {0};
    assert_ok(bow_array_validate(array, BOW_VALIDATE_SAFE, &test_error));
    print_slots(&text, array, 0, array->length);
    assert_string_equal(text.data, expected);
    bow_buffer_release(&text);
}
