/* Wrapped buffers, batches, tables and readers. */
#include "support/producer.h"

#include "builder/concat.h"

/* A column of `count` int32 values from `first`, in which multiples of 3 are null. */
static bow_status count_from(const bow_array **out, const char *name, int64_t first, int64_t count,
                             const bow_options *options) {
    const bow_field description = {bow_string_from(name), .type = {.id = BOW_TYPE_INT32},
                                   .flags = ARROW_FLAG_NULLABLE};
    const bow_field *field = NULL;
    bow_builder *builder = NULL;
    *out = NULL;
    bow_status status = bow_field_create(&field, &description, options, &test_error);
    if (status == BOW_OK) {
        status = bow_builder_create(&builder, field, options, &test_error);
    }
    if (status == BOW_OK) {
        for (int64_t i = first; i < first + count; i++) {
            (void)(i % 3 ? bow_builder_append_int(builder, i) : bow_builder_append_null(builder));
        }
        status = bow_builder_finish(out, builder, &test_error);
    }
    bow_builder_release(builder);
    bow_field_release(field);
    return status;
}

/* The same from 1, in three chunks that end at `ends`. */
static bow_status count_in_chunks(const bow_table **out, const char *name, const int64_t ends[3],
                                  const bow_options *options) {
    const bow_array *chunks[3] = {NULL};
    bow_status status = BOW_OK;
    for (int64_t i = 0, start = 0; i < 3 && status == BOW_OK; start = ends[i++]) {
        status = count_from(&chunks[i], name, 1 + start, ends[i] - start, options);
    }
    if (status == BOW_OK) {
        status = bow_table_create(out, chunks[0]->field, chunks, 3, &test_error);
    }
    for (int i = 0; i < 3; i++) {
        bow_array_release(chunks[i]);
    }
    return status;
}

static bow_status reshape_table(const bow_options *options, void *context) {
    enum { A, B, BOTH, SLICE, SELECTION, COLUMN, COLLECTED, N_TABLES };
    const bow_table *tables[N_TABLES] = {NULL};
    bow_reader *reader = NULL;
    (void)context;
    bool is_done =
        !count_in_chunks(&tables[A], "a", VALUES(int64_t, 2, 2, 6), options) &&
        !count_in_chunks(&tables[B], "b", VALUES(int64_t, 0, 5, 6), options) &&
        !bow_table_from_columns(&tables[BOTH], tables, 2, &test_error) &&
        !bow_table_slice(&tables[SLICE], tables[BOTH], 1, 3, &test_error) &&
        !bow_table_select(&tables[SELECTION], tables[SLICE], VALUES(int64_t, 1), 1, &test_error) &&
        !bow_table_column(&tables[COLUMN], tables[SELECTION], 0, &test_error) &&
        !bow_table_read(&reader, tables[COLUMN], &test_error) &&
        !bow_table_collect(&tables[COLLECTED], reader, &test_error);
    if (is_done) {
        assert_int_equal(tables[BOTH]->n_chunks, 3);
        assert_values(tables[BOTH]->chunks[2], "[{\"a\":null,\"b\":null}]");
        assert_values(tables[SELECTION]->chunks[0], "[{\"b\":2}]");
        assert_int_equal(tables[COLLECTED]->length, 3);
        assert_values(tables[COLLECTED]->chunks[1], "[null,4]");
        bow_slot slot = bow_table_locate(tables[A], 2);
        assert_true(slot.array == tables[A]->chunks[2] && slot.index == 0);
    }
    bow_reader_release(reader);
    for (int i = 0; i < N_TABLES; i++) {
        bow_table_release(tables[i]);
    }
    return is_done ? BOW_OK : test_error.status;
}

TEST(tables_share_rows_and_columns_across_chunks) { fail_each_allocation(reshape_table, NULL); }

static bow_status reshape_batch(const bow_options *options, void *context) {
    enum { A, B, BOTH, NOTED, SELECTION, SLICE, N_ARRAYS };
    const bow_array *arrays[N_ARRAYS] = {NULL};
    const bow_key_value note = {BOW_STRING("k"), BOW_STRING("v")};
    (void)context;
    bool is_done = !count_from(&arrays[A], "a", 1, 3, options) &&
                   !count_from(&arrays[B], "b", 3, 3, options) &&
                   !bow_batch_create(&arrays[BOTH], arrays, 2, &test_error) &&
                   !bow_batch_with_metadata(&arrays[NOTED], arrays[BOTH], (bow_metadata){&note, 1},
                                            &test_error) &&
                   !bow_batch_select(&arrays[SELECTION], arrays[NOTED], VALUES(int64_t, 1, 0), 2,
                                     &test_error) &&
                   !bow_array_slice(&arrays[SLICE], arrays[SELECTION], 1, 2, &test_error);
    if (is_done) {
        assert_values(arrays[SLICE], "[{\"b\":4,\"a\":2},{\"b\":5,\"a\":null}]");
        assert_null(arrays[SLICE]->children[0].validity);
        assert_string_equal(bow_metadata_get(bow_batch_metadata(arrays[SLICE]), "k").data, "v");
        assert_int_equal(bow_batch_metadata(arrays[SLICE]->children).count, 0);
        assert_int_equal(bow_array_byte_size(arrays[SLICE]), 2 * 2 * sizeof(int32_t) + 1);
    }
    for (int i = 0; i < N_ARRAYS; i++) {
        bow_array_release(arrays[i]);
    }
    return is_done ? BOW_OK : test_error.status;
}

TEST(batches_share_columns_and_keep_their_metadata) { fail_each_allocation(reshape_batch, NULL); }

static bow_status join_large_batches(const bow_options *options, void *context) {
    enum { SOURCE, NOTED, COPY, JOINED, N_ARRAYS };
    const bow_array *arrays[N_ARRAYS] = {NULL};
    const bow_table *table = NULL;
    const bow_key_value note = {BOW_STRING("k"), BOW_STRING("v")};
    bow_import_options import = {.common = *options, .share = true};
    import.common.threads = 2;
    struct ArrowSchema schema;
    struct ArrowArray array;
    assert_ok(bow_array_export(&schema, &array, context, &test_error));
    bool is_done =
        !bow_array_import(&arrays[SOURCE], &schema, &array, &import, &test_error) &&
        !bow_table_create(&table, arrays[SOURCE]->field,
                          (const bow_array *[]){arrays[SOURCE], arrays[SOURCE]}, 2, &test_error) &&
        !bow_table_to_array(&arrays[JOINED], table, &import.common, &test_error) &&
        !bow_batch_with_metadata(&arrays[NOTED], arrays[JOINED], (bow_metadata){&note, 1},
                                 &test_error) &&
        !bow_array_copy_on_threads(&arrays[COPY], arrays[NOTED], 2, &test_error);
    if (is_done) {
        int64_t length = arrays[SOURCE]->length;
        assert_int_equal(arrays[COPY]->length, 2 * length);
        assert_int_equal(bow_array_common_length(arrays[COPY], length, context, 0, length), length);
        assert_int_equal(bow_batch_metadata(arrays[COPY]).count, 1);
        assert_ptr_not_equal(arrays[COPY]->children[0].internal.store,
                             arrays[COPY]->children[1].internal.store);
    }
    bow_table_release(table);
    for (int i = 0; i < N_ARRAYS; i++) {
        bow_array_release(arrays[i]);
    }
    return is_done ? BOW_OK : test_error.status;
}

TEST(large_batches_are_joined_a_column_to_a_thread) {
    const bow_array *columns[2];
    const bow_batch *batch = NULL;
    assert_ok(count_from(&columns[0], "a", 0, 300001, NULL));
    assert_ok(count_from(&columns[1], "b", 1, 300001, NULL));
    assert_ok(bow_batch_create(&batch, columns, 2, &test_error));
    fail_each_allocation(join_large_batches, (void *)batch);
    bow_array_release(batch);
    bow_array_release(columns[0]);
    bow_array_release(columns[1]);
}

TEST(slices_of_slices_hold_no_chain) {
    test_heap heap = {0};
    const bow_array *array = NULL;
    assert_ok(
        count_from(&array, "n", 0, 1000, &(bow_options){.allocator = test_heap_allocator(&heap)}));
    int64_t blocks = heap.live_blocks;
    for (int64_t first = 0; array->length > 8;) {
        /* A step of 8 keeps the bitmap that the step before it shifted. */
        int64_t step = first % 9 ? 8 : 1;
        const bow_array *rest = NULL;
        assert_ok(bow_array_slice(&rest, array, step, array->length - step, &test_error));
        bow_array_release(array);
        array = rest;
        first += step;
        assert_in_range(heap.live_blocks, blocks, blocks + 1);
        assert_int_equal(bow_array_is_null(array, 0), first % 3 == 0);
    }
    bow_array_release(array);
    assert_int_equal(heap.live_blocks, 0);
}

TEST(shapes_that_do_not_fit_are_refused) {
    const bow_array *columns[2];
    const bow_table *tables[2];
    const bow_array *array = NULL;
    const bow_table *table = NULL;
    for (int i = 0; i < 2; i++) {
        assert_ok(count_from(&columns[i], i ? "b" : "a", 0, 2 + i, NULL));
        assert_ok(bow_table_create(&tables[i], columns[i]->field, &columns[i], 1, &test_error));
    }
    assert_fails(bow_batch_create(&array, columns, 2, &test_error), BOW_INVALID,
                 "column 'b': its length is 3, but the first column's length is 2");
    assert_fails(bow_table_from_columns(&table, tables, 2, &test_error), BOW_INVALID, "column 'b'");
    assert_fails(bow_array_slice(&array, columns[0], 1, 2, &test_error), BOW_MISUSE,
                 "inside 2 rows");
    assert_fails(bow_table_slice(&table, tables[0], -1, 1, &test_error), BOW_MISUSE, "from row -1");
    assert_fails(bow_table_column(&table, tables[0], 0, &test_error), BOW_MISUSE, "one int32");

    const bow_field *rows = NULL;
    assert_ok(bow_field_parse(&rows, "struct<a: int32>", NULL, &test_error));
    assert_fails(bow_table_create(&table, rows, columns, 1, &test_error), BOW_INVALID,
                 "batch 0: expected struct, found int32");
    bow_array_parts parts = {1, &(bow_string){"", 1}, 1, .children = columns};
    assert_ok(bow_array_wrap(&array, rows, &parts, NULL, &test_error));
    const bow_batch *selection = NULL;
    assert_fails(bow_batch_select(&selection, array, NULL, 0, &test_error), BOW_MISUSE,
                 "null rows");
    bow_array_release(array);
    bow_field_release(rows);
    for (int i = 0; i < 2; i++) {
        bow_array_release(columns[i]);
        bow_table_release(tables[i]);
    }
}

TEST(rows_cannot_overflow) {
    const bow_field *field = NULL;
    const bow_array *nulls = NULL;
    const bow_table *table = NULL;
    assert_ok(bow_field_parse(&field, "null", NULL, &test_error));
    assert_ok(bow_array_wrap(&nulls, field, &(bow_array_parts){.length = INT64_C(1) << 62}, NULL,
                             &test_error));
    assert_fails(
        bow_table_create(&table, field, (const bow_array *[]){nulls, nulls}, 2, &test_error),
        BOW_OVERFLOW, "rows");
    bow_array_release(nulls);
    bow_field_release(field);
}

TEST(tables_without_rows_can_be_reshaped) {
    const bow_field *field = NULL;
    const bow_table *tables[4];
    assert_ok(bow_field_parse(&field, "int8", NULL, &test_error));
    assert_ok(bow_table_create(&tables[0], field, NULL, 0, &test_error));
    assert_ok(bow_table_slice(&tables[1], tables[0], 0, 0, &test_error));
    assert_ok(bow_table_from_columns(&tables[2], tables, 2, &test_error));
    assert_ok(bow_table_from_columns(&tables[3], NULL, 0, &test_error));
    assert_int_equal(tables[2]->field->n_children, 2);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(tables[i]->length, 0);
        bow_table_release(tables[i]);
    }
    bow_field_release(field);
}

static void count_release(void *releases) { ++*(int *)releases; }

static bow_status wrap_text(const bow_options *options, void *field) {
    _Alignas(4) char offsets[1 + 3 * sizeof(int32_t)] = "";
    memcpy(offsets + 1, VALUES(int32_t, 0, 2, 2), 3 * sizeof(int32_t));
    const bow_string buffers[] = {{"\1", 1}, {offsets + 1, 3 * sizeof(int32_t)}, BOW_STRING("hi")};
    int releases = 0;
    bow_array_parts parts = {2, buffers, 3, .loan = {count_release, &releases}};
    const bow_array *array = NULL;
    bow_status status = bow_array_wrap(&array, field, &parts, options, &test_error);
    if (array) {
        assert_values(array, "[\"hi\",null]");
        assert_ptr_equal(array->buffers[1], buffers[2].data);
        assert_int_equal(releases, 0);
    }
    bow_array_release(array);
    assert_int_equal(releases, 1);
    return status;
}

TEST(a_loan_ends_once_with_the_array_or_the_failure) {
    const bow_field *field = NULL;
    assert_ok(bow_field_parse(&field, "string", NULL, &test_error));
    fail_each_allocation(wrap_text, (void *)field);
    bow_field_release(field);
}

TEST(parts_that_are_short_or_missing_are_refused) {
    const bow_string bytes[] = {{"\1", 1}, {(const char *)VALUES(int32_t, 0), 4}};
    const struct {
        const char *type;
        bow_array_parts parts;
        bow_status status;
        const char *words;
    } cases[] = {
        {"int8", {-1, bytes, .n_buffers = 2}, BOW_INVALID, "negative"},
        {"int8", {1, bytes, .n_buffers = 1}, BOW_MISUSE, "needs 2 buffers"},
        {"int8", {9, bytes, .n_buffers = 2}, BOW_INVALID, "bitmap has 1 bytes, but needs 2"},
        {"int64", {1, bytes, .n_buffers = 2}, BOW_INVALID, "has 4 bytes, but needs 8"},
        {"list<int8>", {0, bytes, .n_buffers = 2}, BOW_MISUSE, "column 'item'"},
        {"dictionary<values=int8, indices=int8>",
         {1, bytes, .n_buffers = 2},
         BOW_MISUSE,
         "missing"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const bow_field *field = NULL;
        const bow_array *array = NULL;
        assert_ok(bow_field_parse(&field, cases[i].type, NULL, &test_error));
        assert_fails(bow_array_wrap(&array, field, &cases[i].parts, NULL, &test_error),
                     cases[i].status, cases[i].words);
        bow_field_release(field);
    }
}

static bow_status give_retained(const bow_array **out, void *array, bow_error *error) {
    (void)error;
    *out = array ? bow_array_retain(array) : NULL;
    return array ? BOW_OK : BOW_IO;
}

static bool say_yes(void *context) { return context == NULL; }

TEST(a_reader_checks_its_callbacks_and_stays_failed) {
    const bow_array *numbers = NULL;
    const bow_field *text = NULL;
    assert_ok(count_from(&numbers, "n", 0, 1, NULL));
    assert_ok(bow_field_parse(&text, "string", NULL, &test_error));
    const struct {
        const bow_array *given;
        bow_options options;
        bow_status status;
        const char *words;
    } cases[] = {
        {numbers, {0}, BOW_INVALID, "batch 0: expected string, found int32"},
        {NULL, {0}, BOW_IO, "gave no message"},
        {numbers, {.is_cancelled = say_yes}, BOW_CANCELLED, "cancelled"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        bow_reader *reader = NULL;
        bow_reader_callbacks callbacks = {give_retained, NULL, (void *)cases[i].given};
        assert_ok(bow_reader_create(&reader, text, callbacks, &cases[i].options, &test_error));
        for (int pull = 0; pull < 2; pull++) {
            const bow_array *array = NULL;
            assert_fails(bow_reader_next(&array, reader, &test_error), cases[i].status,
                         cases[i].words);
        }
        bow_reader_release(reader);
    }
    bow_field_release(text);
    bow_array_release(numbers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_share_rows_and_columns_across_chunks),
        cmocka_unit_test(batches_share_columns_and_keep_their_metadata),
        cmocka_unit_test(large_batches_are_joined_a_column_to_a_thread),
        cmocka_unit_test(slices_of_slices_hold_no_chain),
        cmocka_unit_test(shapes_that_do_not_fit_are_refused),
        cmocka_unit_test(rows_cannot_overflow),
        cmocka_unit_test(tables_without_rows_can_be_reshaped),
        cmocka_unit_test(a_loan_ends_once_with_the_array_or_the_failure),
        cmocka_unit_test(parts_that_are_short_or_missing_are_refused),
        cmocka_unit_test(a_reader_checks_its_callbacks_and_stays_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
