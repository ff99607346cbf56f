#include "support/sample.h"

#include "support/check.h"

#include <stdlib.h>

static void append_leaf(bow_builder *builder, bow_type_id id, bow_string word) {
    bow_decimal decimal;
    if (bow_type_is_decimal(id) && bow_decimal_parse(&decimal, word)) {
        bow_builder_append_decimal(builder, decimal);
    } else if (bow_type_is_float(id)) {
        bow_builder_append_float(builder, strtod(word.data, NULL));
    } else if (bow_type_is_unsigned(id)) {
        bow_builder_append_uint(builder, strtoull(word.data, NULL, 10));
    } else if (id == BOW_TYPE_BOOL) {
        bow_builder_append_bool(builder, word.data[0] == '1');
    } else if (id == BOW_TYPE_INTERVAL_MONTH_DAY_NANO) {
        bow_builder_append_interval(builder, (bow_interval){1, -2, strtoll(word.data, NULL, 10)});
    } else if (id >= BOW_TYPE_STRING) {
        bow_builder_append_bytes(builder, word.data, word.size);
    } else {
        /* In bulk, so that a value need not obey the rules for times and dates. */
        int64_t wide = strtoll(word.data, NULL, 10);
        int32_t narrow = (int32_t)wide;
        int32_t width = bow_builder_field(builder)->width;
        if (width >= 4) {
            bow_builder_append_values(builder, width == 8 ? (void *)&wide : &narrow, NULL, 1);
        } else {
            bow_builder_append_int(builder, wide);
        }
    }
}

static void append_words(bow_builder *builder, const char **next) {
    bow_string word = {*next, strcspn(*next, "|")};
    *next += word.size + (word.data[word.size] == '|');
    const bow_field *field = bow_builder_field(builder);
    if (word.data[0] == '~') {
        bow_builder_append_null(builder);
        return;
    }
    if (field->dictionary || field->n_children > 0 || field->type.id == BOW_TYPE_STRUCT) {
        bool is_encoded = field->dictionary || field->type.id == BOW_TYPE_RUN_END;
        int64_t number = strtoll(word.data + 1, NULL, 10);
        *next = is_encoded ? word.data : *next;
        int kind = is_encoded ? 0 : word.data[0];
        int64_t count = kind == '[' ? number : kind == '{' ? field->n_children : 1;
        for (int64_t i = 0; i < count; i++) {
            append_words(bow_builder_child(builder, kind == '{'   ? i
                                                    : kind == '@' ? number
                                                                  : 0),
                         next);
        }
        bow_builder_close(builder);
    } else {
        append_leaf(builder, field->type.id, word);
    }
}

const bow_array *sample_array(const char *type, const char *values) {
    const bow_field *field = NULL;
    bow_builder *builder = NULL;
    const bow_array *array = NULL;
    assert_ok(bow_field_parse(&field, type, NULL, &test_error));
    assert_ok(bow_builder_create(&builder, field, NULL, &test_error));
    while (*values) {
        append_words(builder, &values);
    }
    assert_ok(bow_builder_finish(&array, builder, &test_error));
    bow_builder_release(builder);
    bow_field_release(field);
    return array;
}

const bow_table *sample_table(const bow_array *array, int count) {
    const bow_array **chunks = calloc((size_t)count + 1, sizeof(const bow_array *));
    assert_non_null(chunks);
    for (int i = 0; chunks && i < count; i++) {
        chunks[i] = array;
    }
    const bow_table *table = NULL;
    assert_ok(bow_table_create(&table, array->field, chunks, count, &test_error));
    free((void *)chunks);
    bow_array_release(array);
    return table;
}

const bow_array *sample_nulls(bool in_one_list, int64_t count) {
    static int64_t offsets[2];
    offsets[1] = count;
    const bow_string buffers[] = {{NULL, 0}, {(const char *)offsets, sizeof offsets}};
    const bow_field *field = NULL;
    const bow_array *nulls = NULL;
    const bow_array *array = NULL;
    assert_ok(bow_field_parse(&field, in_one_list ? "large_list<null>" : "struct<n: null>", NULL,
                              &test_error));
    bow_array_parts parts = {.length = count};
    assert_ok(bow_array_wrap(&nulls, field->children, &parts, NULL, &test_error));
    parts = (bow_array_parts){.length = in_one_list ? 1 : count,
                              .buffers = buffers,
                              .n_buffers = 1 + in_one_list,
                              .children = &nulls};
    assert_ok(bow_array_wrap(&array, field, &parts, NULL, &test_error));
    bow_array_release(nulls);
    bow_field_release(field);
    return array;
}
