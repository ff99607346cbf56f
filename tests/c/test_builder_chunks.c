/* Joins that one array cannot hold, and so take several chunks. */
#include "support/arrays.h"

#include "builder/tree.h"

#define WORDS "dictionary<values=string, indices=int8>"
#define ORDERED_WORDS "dictionary<values=string, indices=int8, ordered>"
#define LISTS "dictionary<values=large_list<struct<>>, indices=int8>"
#define BILLIONS (INT64_C(6) << 30)

/* Joining the two overflows, so a table keeps them apart. Releases them. */
static void assert_kept_apart(const bow_array *a, const bow_array *b, const char *words) {
    const bow_array *arrays[] = {a, b};
    const bow_array *joined = NULL;
    assert_fails(bow_array_concat(&joined, arrays, 2, &test_error), BOW_OVERFLOW, words);
    for (int is_rebatched = 0; is_rebatched < 2; is_rebatched++) {
        const bow_table *table = NULL;
        bow_reader *reader = reader_of_arrays(arrays, 2);
        if (is_rebatched) {
            assert_ok(bow_reader_rebatch(&reader, reader, INT64_MAX, &test_error));
        }
        assert_ok((is_rebatched ? bow_table_collect : bow_table_join)(&table, reader, &test_error));
        assert_int_equal(table->n_chunks, 2);
        for (int i = 0; i < 2; i++) {
            assert_ok(bow_array_validate(table->chunks[i], BOW_VALIDATE_SAFE, &test_error));
            assert_true(bow_array_equals(table->chunks[i], arrays[i]));
        }
        bow_table_release(table);
        bow_reader_release(reader);
    }
    bow_array_release(a);
    bow_array_release(b);
}

static const bow_array *hundred_rows(int first) {
    bow_builder *rows =
        builder_of("struct<s: string_view, n: dictionary<values=int32, indices=int8>>");
    for (int i = 0; i < 100; i++) {
        bow_builder_append_string(bow_builder_child(rows, 0),
                                  i % 3 ? "more than twelve bytes" : NULL);
        bow_builder_append_int(bow_builder_child(rows, 1), first + i);
    }
    return built(rows);
}

TEST(what_one_array_cannot_hold_takes_two) {
    assert_kept_apart(hundred_rows(0), hundred_rows(100), "too high for int8");
    assert_kept_apart(only_nulls("run_end_encoded<int16, int8>", 20000),
                      only_nulls("run_end_encoded<int16, int8>", 20000), "32767 slots");
    assert_kept_apart(one_list_of_nulls("list<null>", INT32_MAX),
                      one_list_of_nulls("list<null>", 1), "items");
    assert_kept_apart(one_list_of_nulls("list_view<null>", INT32_MAX),
                      one_list_of_nulls("list_view<null>", 1), "items");
}

TEST(ordered_dictionaries_that_disagree_take_two) {
    assert_kept_apart(array_of_words(ORDERED_WORDS, "a b"), array_of_words(ORDERED_WORDS, "b a"),
                      "orders disagree");
    assert_kept_apart(array_of_words(ORDERED_WORDS, "a b"), array_of_words(ORDERED_WORDS, "c b"),
                      "orders disagree");
}

static const bow_array *empty_structs(int64_t length) {
    return wrapped("struct<>", length, (bow_string[]){{0}}, 1, NULL);
}

/* One list of all the items, which it releases. */
static const bow_array *listed(const bow_array *items) {
    bow_builder *builder = builder_of("large_list<struct<>>");
    bow_builder_append_array(bow_builder_child(builder, 0), items, 0, items->length);
    bow_builder_close(builder);
    bow_array_release(items);
    return built(builder);
}

/* One row, whose value is the last of `values`, which it releases. */
static const bow_array *last_of(const char *type, const bow_array *values) {
    static const int8_t indices[] = {0, 1, 2, 3};
    bow_string index = {(const char *)&indices[values->length - 1], 1};
    return wrapped(type, 1, (bow_string[]){{0}, index}, 2, values);
}

TEST(one_null_gets_no_bitmap_for_billions_of_sizeless_slots) {
    const char *const why = "slots that take no bytes";
    const bow_string no_bytes[2] = {{0}};
    for (int first = 0; first < 2; first++) {
        const bow_array *pairs[][2] = {
            {empty_structs(BILLIONS), only_nulls("struct<>", 1)},
            {listed(empty_structs(BILLIONS)), listed(only_nulls("struct<>", 1))},
            {last_of(LISTS, listed(empty_structs(BOW_SPARE_BITS / 2))),
             last_of(LISTS, listed(only_nulls("struct<>", 1)))},
            {wrapped("fixed_size_binary[0]", BILLIONS, no_bytes, 2, NULL),
             only_nulls("fixed_size_binary[0]", 1)},
            {wrapped("fixed_size_list<null>[1]", BILLIONS, no_bytes, 1,
                     only_nulls("null", BILLIONS)),
             only_nulls("fixed_size_list<null>[1]", 1)},
            {wrapped("struct<r: run_end_encoded<int64, int8>>", BILLIONS, no_bytes, 1,
                     only_nulls("run_end_encoded<int64, int8>", BILLIONS)),
             only_nulls("struct<r: run_end_encoded<int64, int8>>", 1)},
        };
        for (size_t i = 0; i < BOW_COUNT_OF(pairs); i++) {
            assert_kept_apart(pairs[i][first], pairs[i][!first], why);
        }
    }
}

static bow_status concat_status(const bow_array *const *arrays, int64_t count) {
    const bow_array *joined = NULL;
    bow_status status = bow_array_concat(&joined, arrays, count, &test_error);
    bow_array_release(joined);
    return status;
}

TEST(slots_with_bytes_earn_bits_for_those_without) {
    enum { N_NULLS = 1000 };
    const bow_array *nulls = only_nulls("struct<>", N_NULLS);
    const bow_array *half = empty_structs(BOW_SPARE_BITS / 2 + N_NULLS);
    assert_ok(concat_status((const bow_array *[]){nulls, nulls, half, half}, 4));
    assert_fails(concat_status((const bow_array *[]){nulls, half, half}, 3), BOW_OVERFLOW,
                 "no bytes");
    bow_array_release(half);
    bow_array_release(nulls);
}

TEST(a_builder_has_its_spare_bits_again_for_each_array) {
    const bow_array *most = empty_structs(BOW_SPARE_BITS);
    bow_builder *builder = builder_of("struct<>");
    for (int round = 0; round < 2; round++) {
        const bow_array *array = NULL;
        bow_builder_append_array(builder, most, 0, most->length);
        bow_builder_append_null(builder);
        assert_ok(bow_builder_finish(&array, builder, &test_error));
        assert_true(array->null_count == 1 && bow_array_is_null(array, BOW_SPARE_BITS));
        bow_array_release(array);
    }
    bow_builder_release(builder);
    bow_array_release(most);
}

/* A batch of one row, which it gives the columns. */
static const bow_array *row_of(const char *type, const bow_array *a, const bow_array *b) {
    const bow_field *field = parsed_field(type);
    const bow_array *row = NULL;
    bow_array_parts parts = {.length = 1,
                             .buffers = (bow_string[]){{0}},
                             .n_buffers = 1,
                             .children = (const bow_array *[]){a, b}};
    assert_ok(bow_array_wrap(&row, field, &parts, NULL, &test_error));
    bow_array_release(a);
    bow_array_release(b);
    bow_field_release(field);
    return row;
}

/* Joins arrays of one row each, checks the values, and releases them. */
static const bow_table *joined_rows(const bow_array *const *rows, int count) {
    const bow_table *table = NULL;
    bow_reader *reader = reader_of_arrays(rows, count);
    assert_ok(bow_table_join(&table, reader, &test_error));
    bow_reader_release(reader);
    assert_int_equal(table->length, count);
    for (int i = 0; i < count; i++) {
        bow_slot slot = bow_table_locate(table, i);
        assert_ok(bow_array_validate(slot.array, BOW_VALIDATE_SAFE, &test_error));
        assert_int_equal(bow_array_common_length(slot.array, slot.index, rows[i], 0, 1), 1);
        bow_array_release(rows[i]);
    }
    return table;
}

TEST(columns_on_threads_share_the_spare_bits) {
    static char bulk[4 << 20];
    const char *const type =
        "struct<a: large_list<struct<>>, b: struct<a: large_list<struct<>>, b: "
        "fixed_size_binary[4194304]>>";
    const bow_array *rows[2];
    for (int i = 0; i < 2; i++) {
        const bow_array *list =
            listed(i ? empty_structs(BOW_SPARE_BITS * 3 / 4) : only_nulls("struct<>", 1));
        const bow_array *bytes = wrapped("fixed_size_binary[4194304]", 1,
                                         (bow_string[]){{0}, {bulk, sizeof bulk}}, 2, NULL);
        rows[i] = row_of(
            type, bow_array_retain(list),
            row_of("struct<a: large_list<struct<>>, b: fixed_size_binary[4194304]>", list, bytes));
    }
    const bow_table *table = joined_rows(rows, 2);
    const bow_array *joined = NULL;
    assert_fails(bow_table_to_array(&joined, table, &(bow_options){.threads = 2}, &test_error),
                 BOW_OVERFLOW, "no bytes");
    bow_table_release(table);
}

/* A list that overflows cuts the join, either before the row's dictionary is merged or after. */
static const bow_array *row_of_words(const char *words, int64_t n_items, bool is_list_first) {
    const bow_array *word = last_of(WORDS, array_of_words("string", words));
    const bow_array *list = one_list_of_nulls("list<null>", n_items);
    return is_list_first ? row_of("struct<l: list<null>, w: " WORDS ">", list, word)
                         : row_of("struct<w: " WORDS ", l: list<null>>", word, list);
}

TEST(chunks_share_a_dictionary_for_as_long_as_it_only_grows) {
    static const char *const words[] = {"a b", "a b", "a b", "a b", "a b c", "a b c", "c", "c"};
    const bow_array *rows[BOW_COUNT_OF(words)];
    for (size_t i = 0; i < BOW_COUNT_OF(words); i++) {
        rows[i] = row_of_words(words[i], INT32_MAX, true);
    }
    const bow_table *table = joined_rows(rows, BOW_COUNT_OF(rows));
    assert_int_equal(table->n_chunks, BOW_COUNT_OF(rows));
    const bow_array *dictionaries[BOW_COUNT_OF(rows)];
    for (size_t i = 0; i < BOW_COUNT_OF(rows); i++) {
        dictionaries[i] = table->chunks[i]->children[1].dictionary;
    }
    assert_ptr_equal(dictionaries[0], dictionaries[2]);
    assert_ptr_equal(dictionaries[0]->buffers[1], dictionaries[5]->buffers[1]);
    assert_slots(dictionaries[6], "\"c\" ");
    assert_ptr_equal(dictionaries[6], dictionaries[7]);
    bow_table_release(table);
}

TEST(any_dictionary_may_follow_any_other_across_chunks) {
    static const char *const words[] = {"a", "a b", "a b -", "a b c d", "b a", "a a", "-", "c"};
    enum { N_ROWS = 2000 };
    static const bow_array *rows[N_ROWS];
    uint64_t seed = 1;
    for (int is_list_first = 0; is_list_first < 2; is_list_first++) {
        for (int i = 0; i < N_ROWS; i++) {
            const char *chosen = words[test_random(&seed, BOW_COUNT_OF(words))];
            rows[i] = row_of_words(chosen, test_random(&seed, 2) ? INT32_MAX : 0, is_list_first);
        }
        bow_table_release(joined_rows(rows, N_ROWS));
    }
}

/* Its dictionary has `count` lists: one of many sizeless slots, an empty one, and one of a null. */
static const bow_array *row_of_lists(int count, int64_t n_items) {
    enum { MANY = 2 * BOW_SPARE_BITS_OF_DICTIONARY };
    /* Apart, so that AddressSanitizer sees a read past any of them. */
    static const int64_t one[] = {0, MANY};
    static const int64_t two[] = {0, MANY, MANY};
    static const int64_t three[] = {0, MANY, MANY, MANY + 1};
    const int64_t *const offsets[] = {one, two, three};
    const bow_array *parts[] = {empty_structs(MANY), only_nulls("struct<>", count == 3)};
    const bow_array *items = NULL;
    assert_ok(bow_array_concat(&items, parts, 2, &test_error));
    bow_array_release(parts[0]);
    bow_array_release(parts[1]);
    bow_string buffers[] = {{0}, {(const char *)offsets[count - 1], (count + 1) * sizeof *one}};
    return row_of("struct<l: list<null>, d: " LISTS ">", one_list_of_nulls("list<null>", n_items),
                  last_of(LISTS, wrapped("large_list<struct<>>", count, buffers, 2, items)));
}

TEST(a_dictionary_whose_new_values_do_not_join_is_copied_afresh) {
    const bow_array *cut_by_dictionary[] = {row_of_lists(2, 0), row_of_lists(1, 0),
                                            row_of_lists(3, 0)};
    const bow_table *table = joined_rows(cut_by_dictionary, 3);
    assert_int_equal(table->n_chunks, 2);
    bow_table_release(table);

    const bow_array *cut_before_it[] = {row_of_lists(2, INT32_MAX), row_of_lists(3, INT32_MAX)};
    table = joined_rows(cut_before_it, 2);
    assert_int_equal(table->n_chunks, 2);
    bow_table_release(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_one_array_cannot_hold_takes_two),
        cmocka_unit_test(ordered_dictionaries_that_disagree_take_two),
        cmocka_unit_test(one_null_gets_no_bitmap_for_billions_of_sizeless_slots),
        cmocka_unit_test(slots_with_bytes_earn_bits_for_those_without),
        cmocka_unit_test(a_builder_has_its_spare_bits_again_for_each_array),
        cmocka_unit_test(columns_on_threads_share_the_spare_bits),
        cmocka_unit_test(chunks_share_a_dictionary_for_as_long_as_it_only_grows),
        cmocka_unit_test(any_dictionary_may_follow_any_other_across_chunks),
        cmocka_unit_test(a_dictionary_whose_new_values_do_not_join_is_copied_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
