/* Merging dictionaries, growing, joining, and small arrays that stand for huge ones. */
#include "support/arrays.h"

#include "builder/growing.h"
#include "builder/merger.h"
#include "builder/scrub.h"
#include "builder/tree.h"

#define WORDS "dictionary<values=string, indices=int8>"
#define ORDERED_WORDS "dictionary<values=string, indices=int8, ordered>"
#define BUFFER_OF(array) {(const char *)(array), sizeof(array)}
#define HUGE_LENGTH (INT64_C(1) << 61)

static const bow_array *encoded(bow_merger *merger, const char *type, const char *words) {
    const bow_array *array = array_of_words(type, words);
    const bow_array *result = NULL;
    assert_ok(bow_merger_encode(&result, merger, array, &test_error));
    assert_true(bow_array_equals(result, array));
    bow_array_release(array);
    return result;
}

static bow_merger *merger_of(const char *type) {
    const bow_field *field = parsed_field(type);
    bow_merger *merger = NULL;
    assert_ok(bow_merger_create(&merger, field, &(bow_allocator){0}, &test_error));
    bow_field_release(field);
    return merger;
}

TEST(the_merged_dictionary_only_grows) {
    static const struct {
        const char *words, *dictionary;
    } steps[] = {
        {"a b", "\"a\" \"b\" "},
        {"a", NULL},
        {"b - a", NULL},
        {"a b c", "\"a\" \"b\" \"c\" "},
        {"d b", "\"a\" \"b\" \"c\" \"d\" "},
        {"d b e a", "\"a\" \"b\" \"c\" \"d\" \"e\" "},
        {"d c", NULL},
        {"-", NULL},
        {"a b c d e f", "\"a\" \"b\" \"c\" \"d\" \"e\" \"f\" "},
        {"f e", NULL},
    };
    bow_merger *merger = merger_of(WORDS);
    const bow_array *before = NULL;
    for (size_t i = 0; i < BOW_COUNT_OF(steps); i++) {
        const bow_array *array = encoded(merger, WORDS, steps[i].words);
        if (steps[i].dictionary) {
            assert_slots(array->dictionary, steps[i].dictionary);
        } else {
            assert_true(before && array->dictionary == before->dictionary);
        }
        bow_array_release(before);
        before = array;
    }
    bow_array_release(before);
    bow_merger_release(merger);
}

TEST(ordered_dictionaries_merge_only_in_order) {
    bow_merger *merger = merger_of(ORDERED_WORDS);
    bow_array_release(encoded(merger, ORDERED_WORDS, "a b c"));
    bow_array_release(encoded(merger, ORDERED_WORDS, "a c d"));
    bow_merger_release(merger);
}

TEST(concat_checks_its_arguments) {
    const bow_array *arrays[] = {array_of_words("string", "a"), array_of_words("binary", "a")};
    const bow_array *joined = NULL;
    bow_reader *reader = NULL;
    assert_fails(bow_array_concat(&joined, arrays, 0, &test_error), BOW_MISUSE, "no arrays");
    assert_fails(bow_array_concat(&joined, arrays, 2, &test_error), BOW_INVALID, "array 1");
    assert_false(bow_array_equals(arrays[0], arrays[1]));
    assert_fails(bow_reader_rebatch(&reader, reader_of_arrays(arrays, 1), 0, &test_error),
                 BOW_MISUSE, "0 rows");
    bow_array_release(arrays[0]);
    bow_array_release(arrays[1]);
}

/* Lends each array's dictionary, and expects the one before to be back. */
typedef struct word_source {
    const bow_field *field;
    int n_left;
    bool fails_at_end;
    bool is_lent;
} word_source;

static void return_words(void *context) { ((word_source *)context)->is_lent = false; }

static bow_status give_words(const bow_array **out, void *context, bow_error *error) {
    static const int32_t offsets[] = {0, 1, 2};
    word_source *source = context;
    assert_false(source->is_lent);
    if (source->n_left-- == 0) {
        return source->fails_at_end ? bow_error_set(error, BOW_IO, "cut off") : BOW_OK;
    }
    source->is_lent = true;
    bow_string buffers[] = {{0}, BUFFER_OF(offsets), {source->n_left % 2 ? "ab" : "ca", 2}};
    bow_array_parts parts = {2, buffers, 3, .loan = {return_words, source}};
    const bow_array *words = NULL;
    assert_ok(bow_array_wrap(&words, source->field->dictionary, &parts, NULL, &test_error));
    *out = wrapped(WORDS, 2, (bow_string[]){{0}, {"\1\0", 2}}, 2, words);
    return BOW_OK;
}

TEST(a_join_holds_one_array_at_a_time) {
    for (int round = 0; round < 8; round++) {
        word_source source = {
            .field = parsed_field(WORDS), .n_left = round / 2, .fails_at_end = round % 2};
        bow_reader *reader = NULL;
        const bow_table *table = NULL;
        assert_ok(bow_reader_create(&reader, source.field,
                                    (bow_reader_callbacks){give_words, NULL, &source}, NULL,
                                    &test_error));
        bow_status status = bow_table_join(&table, reader, &test_error);
        if (source.fails_at_end) {
            assert_fails(status, BOW_IO, "cut off");
            assert_int_equal(test_error.batch, round / 2);
        } else {
            assert_ok(status);
            assert_true(table->n_chunks == 1 && table->length == round);
        }
        bow_table_release(table);
        bow_reader_release(reader);
        bow_field_release(source.field);
    }
}

TEST(ten_thousand_deltas_take_linear_memory) {
    enum { N_DELTAS = 10000 };
    static const bow_array *snapshots[N_DELTAS];
    test_heap heap = {0};
    bow_allocator allocator = test_heap_allocator(&heap);
    const bow_array *first = array_of_words("string", "- a");
    const bow_array *delta =
        array_of_words("string", "abc def ghi jkl mno pqr stu vwx yz0 123 456");
    bow_growing *growing = NULL;
    assert_ok(bow_growing_create(&growing, first->field, NULL, &allocator, &test_error));
    for (int i = 0; i < N_DELTAS; i++) {
        assert_ok(bow_growing_append(growing, i == 0 ? first : delta, &test_error));
        assert_ok(bow_growing_snapshot(&snapshots[i], growing, &test_error));
    }
    bow_growing_release(growing);
    assert_true(heap.live_bytes < N_DELTAS * 1000);
    for (int i = 0; i < N_DELTAS; i++) {
        assert_int_equal(snapshots[i]->length, 2 + 11 * i);
        bow_array_release(snapshots[i]);
    }
    bow_array_release(first);
    bow_array_release(delta);
}

/* Copies, scrubs, joins and compares an array, in no more than thrice its bytes. Releases it. */
static void assert_stays_small(const bow_array *array) {
    int64_t size = bow_array_byte_size(array);
    const bow_array *results[3] = {NULL};
    assert_ok(bow_array_copy(&results[0], array, &test_error));
    assert_ok(bow_array_scrub(&results[1], array, &test_error));
    assert_ok(bow_array_concat(&results[2], results, 2, &test_error));
    for (int i = 0; i < 3; i++) {
        assert_true(bow_array_byte_size(results[i]) <= 3 * size + 64);
        assert_ok(bow_array_validate(results[i], BOW_VALIDATE_SAFE, &test_error));
        assert_int_equal(bow_array_common_length(results[i], results[i]->length - array->length,
                                                 array, 0, array->length),
                         array->length);
        bow_array_release(results[i]);
    }
    bow_array_release(array);
}

TEST(rows_in_no_bytes_stay_so) {
    static const bow_string no_nulls[2] = {{0}};
    static const uint8_t second_is_null[] = {0x01};
    assert_stays_small(only_nulls("null", HUGE_LENGTH));
    assert_stays_small(only_nulls("run_end_encoded<int64, string>", HUGE_LENGTH));
    assert_stays_small(wrapped("struct<>", HUGE_LENGTH, no_nulls, 1, NULL));
    assert_stays_small(wrapped("fixed_size_binary[0]", HUGE_LENGTH, no_nulls, 2, NULL));
    assert_stays_small(one_list_of_nulls("large_list<null>", HUGE_LENGTH));
    assert_stays_small(one_list_of_nulls("large_list_view<null>", HUGE_LENGTH));
    assert_stays_small(wrapped("fixed_size_list<struct<>>[2000000000]", 2,
                               (bow_string[]){BUFFER_OF(second_is_null)}, 1,
                               wrapped("struct<>", 4000000000, no_nulls, 1, NULL)));

    const bow_array *runs = only_nulls("run_end_encoded<int64, null>", HUGE_LENGTH);
    const bow_array *decoded = NULL;
    assert_ok(bow_array_decode(&decoded, runs, &test_error));
    assert_int_equal(decoded->null_count, HUGE_LENGTH);
    bow_array_release(decoded);
    bow_array_release(runs);
}

TEST(huge_dictionaries_of_runs_are_not_hashed) {
    static const int64_t indices[] = {0, HUGE_LENGTH};
    const bow_array *arrays[2];
    for (int i = 0; i < 2; i++) {
        bow_builder *runs = builder_of("run_end_encoded<int64, int8>");
        bow_builder_append_int(runs, i);
        bow_builder_append_nulls(runs, HUGE_LENGTH);
        arrays[i] = wrapped("dictionary<values=run_end_encoded<int64, int8>, indices=int64>", 2,
                            (bow_string[]){{0}, BUFFER_OF(indices)}, 2, built(runs));
    }
    const bow_array *joined = NULL;
    assert_ok(bow_array_concat(&joined, arrays, 2, &test_error));
    assert_slots(joined, "0 null 1 null ");
    bow_array_release(joined);
    bow_array_release(arrays[0]);
    bow_array_release(arrays[1]);
}

enum { N_SHARING = 50000, SHARED_SIZE = 1 << 20 };
static char shared_bytes[SHARED_SIZE];

/* Views of half the bytes each, in no order, through two buffers that are the same memory. */
static const bow_array *overlapping_views(void) {
    static bow_view views[N_SHARING];
    for (int32_t i = 0; i < N_SHARING; i++) {
        views[i] =
            (bow_view){.stored = {SHARED_SIZE / 2, {0}, i % 2, i * 7919 % (SHARED_SIZE / 2)}};
    }
    bow_string buffers[] = {
        {0}, BUFFER_OF(views), BUFFER_OF(shared_bytes), BUFFER_OF(shared_bytes)};
    return wrapped("binary_view", N_SHARING, buffers, 4, NULL);
}

TEST(what_was_shared_stays_shared) {
    static int32_t offsets[N_SHARING + 1];
    static int32_t sizes[N_SHARING];
    static uint8_t every_other[N_SHARING / 8];
    memset(every_other, 0x55, sizeof every_other);
    assert_stays_small(overlapping_views());

    /* Nulls cut the child into pieces, all of which lead to the same bytes. */
    for (int32_t i = 0; i <= N_SHARING; i++) {
        offsets[i] = i;
    }
    assert_stays_small(wrapped("list<binary_view>", N_SHARING,
                               (bow_string[]){BUFFER_OF(every_other), BUFFER_OF(offsets)}, 2,
                               overlapping_views()));

    for (int32_t i = 0; i < N_SHARING; i++) {
        offsets[i] = N_SHARING - i;
        sizes[i] = SHARED_SIZE / 2;
    }
    assert_stays_small(wrapped(
        "list_view<int8>", N_SHARING, (bow_string[]){{0}, BUFFER_OF(offsets), BUFFER_OF(sizes)}, 3,
        wrapped("int8", SHARED_SIZE, (bow_string[]){{0}, BUFFER_OF(shared_bytes)}, 2, NULL)));

    static const int32_t zeros[N_SHARING];
    bow_builder *builder = builder_of("binary");
    bow_builder_append_bytes(builder, shared_bytes, SHARED_SIZE);
    const bow_array *value = built(builder);
    assert_stays_small(wrapped("dense_union<a: binary>", N_SHARING,
                               (bow_string[]){BUFFER_OF(zeros), BUFFER_OF(zeros)}, 2,
                               bow_array_retain(value)));

    static const int32_t end[] = {N_SHARING};
    const bow_array *children[] = {
        wrapped("int32", 1, (bow_string[]){{0}, BUFFER_OF(end)}, 2, NULL), value};
    const bow_field *field = parsed_field("run_end_encoded<int32, binary>");
    const bow_array *run = NULL;
    assert_ok(bow_array_wrap(&run, field,
                             &(bow_array_parts){.length = N_SHARING, .children = children}, NULL,
                             &test_error));
    assert_stays_small(wrapped("struct<a: run_end_encoded<int32, binary>>", N_SHARING,
                               (bow_string[]){BUFFER_OF(every_other)}, 1, run));
    bow_array_release(children[0]);
    bow_array_release(value);
    bow_field_release(field);
}

TEST(dictionaries_of_shared_bytes_merge_without_comparing_them_all) {
    static const int32_t indices[] = {0, 1};
    static const char type[] = "dictionary<values=binary_view, indices=int32>";
    const bow_array *arrays[] = {
        array_of_words(type, "a"),
        wrapped(type, 2, (bow_string[]){{0}, BUFFER_OF(indices)}, 2, overlapping_views())};
    const bow_array *joined = NULL;
    assert_ok(bow_array_concat(&joined, arrays, 2, &test_error));
    assert_int_equal(bow_array_common_length(joined, 1, arrays[1], 0, 2), 2);
    assert_true(bow_array_byte_size(joined) <= bow_array_byte_size(arrays[1]));
    bow_array_release(joined);
    bow_array_release(arrays[0]);
    bow_array_release(arrays[1]);
}

TEST(large_joins_move_their_buffers) {
    enum { N_VALUES = 50000, N_CHUNKS = 100 };
    bow_builder *builder = builder_of("int64");
    for (int i = 0; i < N_VALUES; i++) {
        bow_builder_append_int(builder, i);
    }
    const bow_array *chunks[N_CHUNKS] = {built(builder)};
    for (int i = 1; i < N_CHUNKS; i++) {
        chunks[i] = chunks[0];
    }
    for (int count = 2; count <= N_CHUNKS; count += N_CHUNKS - 2) {
        const bow_table *table = NULL;
        bow_reader *reader = reader_of_arrays(chunks, count);
        assert_ok(bow_table_join(&table, reader, &test_error));
        for (int i = 0; i < count; i++) {
            assert_int_equal(
                bow_array_common_length(table->chunks[0], i * N_VALUES, chunks[0], 0, N_VALUES),
                N_VALUES);
        }
        bow_table_release(table);
        bow_reader_release(reader);
    }
    bow_array_release(chunks[0]);
}

TEST(views_start_a_new_buffer_before_offsets_wrap) {
    const bow_array *words =
        array_of_words("string_view", "the_first_long_word the_second_long_word");
    bow_builder *builder = builder_of("string_view");
    assert_ok(bow_builder_append_array(builder, words, 0, 1));
    /* Pretending that the buffer is full spares the test 2 GiB. Nothing reads that far. */
    builder->buffers[1].bytes.size = INT32_MAX - 1;
    assert_ok(bow_builder_append_array(builder, words, 1, 1));
    const bow_array *array = NULL;
    assert_ok(bow_builder_take(&array, builder, &test_error));
    assert_int_equal(array->data_size, 2);
    assert_true(bow_array_equals(array, words));
    bow_builder_release(builder);
    bow_array_release(array);
    bow_array_release(words);
}

TEST(nested_list_views_are_not_expanded) {
    static const int32_t offsets[] = {0, 0};
    static const int32_t sizes[] = {2, 2};
    const bow_array *array = array_of_words("string", "a b");
    for (int depth = 0; depth < 60; depth++) {
        bow_field description = {
            .type.id = BOW_TYPE_LIST_VIEW, .n_children = 1, .children = array->field};
        const bow_field *field = NULL;
        assert_ok(bow_field_create(&field, &description, NULL, &test_error));
        const bow_array *child = array;
        bow_string buffers[] = {{0}, BUFFER_OF(offsets), BUFFER_OF(sizes)};
        bow_array_parts parts = {
            .length = 2, .buffers = buffers, .n_buffers = 3, .children = &child};
        assert_ok(bow_array_wrap(&array, field, &parts, NULL, &test_error));
        bow_array_release(child);
        bow_field_release(field);
    }
    assert_stays_small(array);
}

TEST(a_slice_is_copied_without_its_neighbours) {
    static const char *const types[] = {"string", "string_view"};
    for (size_t i = 0; i < BOW_COUNT_OF(types); i++) {
        const bow_array *array =
            array_of_words(types[i], "the_secret_before the_one_that_is_kept the_secret_after");
        const bow_array *slice = NULL;
        const bow_array *copy = NULL;
        assert_ok(bow_array_slice(&slice, array, 1, 1, &test_error));
        assert_ok(bow_array_copy(&copy, slice, &test_error));
        assert_int_equal(i == 0 ? copy->data_size
                                : (int64_t)((const bow_string *)copy->buffers[1])->size,
                         strlen("the_one_that_is_kept"));
        bow_array_release(copy);
        bow_array_release(slice);
        bow_array_release(array);
    }
}

TEST(a_difference_among_shared_bytes_is_found) {
    static char other[SHARED_SIZE];
    static const bow_view views[] = {{.stored = {9000, {0}, 0, 5000}},
                                     {.stored = {9000, {0}, 0, 1000}},
                                     {.stored = {9000, {0}, 0, 9000}}};
    static const struct {
        int position, first_difference;
    } cases[] = {{13999, 0}, {4999, 1}, {14000, 2}, {17999, 2}, {18000, 3}, {999, 3}};
    for (size_t i = 0; i < BOW_COUNT_OF(cases); i++) {
        other[cases[i].position] = 1;
        const bow_array *a =
            wrapped("binary_view", 3,
                    (bow_string[]){{0}, BUFFER_OF(views), BUFFER_OF(shared_bytes)}, 3, NULL);
        const bow_array *b = wrapped(
            "binary_view", 3, (bow_string[]){{0}, BUFFER_OF(views), BUFFER_OF(other)}, 3, NULL);
        assert_int_equal(bow_array_common_length(a, 0, b, 0, 3), cases[i].first_difference);
        bow_array_release(a);
        bow_array_release(b);
        other[cases[i].position] = 0;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_merged_dictionary_only_grows),
        cmocka_unit_test(ordered_dictionaries_merge_only_in_order),
        cmocka_unit_test(concat_checks_its_arguments),
        cmocka_unit_test(a_join_holds_one_array_at_a_time),
        cmocka_unit_test(ten_thousand_deltas_take_linear_memory),
        cmocka_unit_test(rows_in_no_bytes_stay_so),
        cmocka_unit_test(huge_dictionaries_of_runs_are_not_hashed),
        cmocka_unit_test(what_was_shared_stays_shared),
        cmocka_unit_test(dictionaries_of_shared_bytes_merge_without_comparing_them_all),
        cmocka_unit_test(large_joins_move_their_buffers),
        cmocka_unit_test(views_start_a_new_buffer_before_offsets_wrap),
        cmocka_unit_test(nested_list_views_are_not_expanded),
        cmocka_unit_test(a_slice_is_copied_without_its_neighbours),
        cmocka_unit_test(a_difference_among_shared_bytes_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
