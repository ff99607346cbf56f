/* Exporting through the C Data interface, and slices of every layout on the way. */
#include "support/check.h"
#include "support/random.h"

#include "base/math.h"
#include "base/parallel.h"

static void check_same_rows(const bow_array *part, const bow_array *whole, int64_t start) {
    assert_ok(bow_array_validate(part, BOW_VALIDATE_SAFE, &test_error));
    assert_int_equal(bow_array_common_length(part, 0, whole, start, part->length), part->length);
}

static void check_export_shape(const struct ArrowArray *array) {
    assert_int_equal(array->offset, 0);
    assert_in_range(array->null_count, 0, array->length);
    assert_non_null(array->buffers);
    for (int64_t i = 1; i < array->n_buffers; i++) {
        assert_non_null(array->buffers[i]);
    }
    for (int64_t i = 0; i < array->n_children; i++) {
        check_export_shape(array->children[i]);
    }
}

static bow_range random_range(uint64_t *seed, int64_t length) {
    int64_t start = (int64_t)test_random(seed, (uint64_t)length + 1);
    return (bow_range){start, (int64_t)test_random(seed, (uint64_t)(length - start) + 1)};
}

TEST(slices_keep_their_values_through_export_and_import) {
    for (uint64_t round = 0; round < 1500; round++) {
        uint64_t seed = round;
        const bow_field *field = random_field(&seed, 3);
        const bow_array *whole = random_array(&seed, field, 40);
        const bow_array *slice = bow_array_retain(whole);
        int64_t start = 0;
        for (int cut = 0; cut < 2; cut++) {
            bow_range range =
                cut ? random_range(&seed, slice->length) : (bow_range){(int64_t)round % 10, 30};
            const bow_array *outer = slice;
            assert_ok(bow_array_slice(&slice, outer, range.start, range.length, &test_error));
            bow_array_release(outer);
            start += range.start;
            check_same_rows(slice, whole, start);
        }

        struct ArrowSchema schema;
        struct ArrowArray array;
        assert_ok(bow_array_export(&schema, &array, slice, &test_error));
        bow_array_release(slice);
        check_export_shape(&array);

        /* A third cut, as a producer makes it. */
        bow_range range = random_range(&seed, array.length);
        array.offset = range.start;
        array.length = range.length;
        array.null_count = -1;
        bow_import_options options = {.share = round % 2};
        assert_ok(bow_array_import(&slice, &schema, &array, &options, &test_error));
        assert_ok(bow_field_match(field, slice->field, BOW_MATCH_ALL, &test_error));
        check_same_rows(slice, whole, start + range.start);
        bow_array_release(slice);
        bow_array_release(whole);
        bow_field_release(field);
    }
}

static const bow_batch *batch_of(const char *columns, const bow_options *options) {
    uint64_t seed = 7;
    const bow_schema *schema = NULL;
    assert_ok(bow_schema_parse(&schema, columns, NULL, &test_error));
    const bow_batch *batch = random_batch(&seed, schema, 20);
    bow_field_release(schema);

    /* The import puts it in memory from `options`. */
    struct ArrowSchema c_schema;
    struct ArrowArray c_array;
    assert_ok(bow_array_export(&c_schema, &c_array, batch, &test_error));
    bow_array_release(batch);
    (void)bow_array_import(&batch, &c_schema, &c_array, &(bow_import_options){.common = *options},
                           &test_error);
    return batch;
}

static const char nested_columns[] =
    "a: list<struct<b: dictionary<values=string_view, indices=int8>>>, t: timestamp[s, tz=UTC], "
    "u: extension<arrow.uuid, fixed_size_binary[16]>, m: dense_union<x: int8=9>";

static bow_status export_a_slice(const bow_options *options, void *context) {
    (void)context;
    const bow_batch *batch = batch_of(nested_columns, options);
    const bow_batch *slice = NULL;
    bow_status status = batch ? bow_array_slice(&slice, batch, 3, 15, &test_error) : BOW_NO_MEMORY;
    if (slice) {
        struct ArrowSchema schema;
        struct ArrowArray array;
        status = bow_array_export(&schema, &array, slice, &test_error);
        assert_int_equal(!schema.release, status != BOW_OK);
        assert_int_equal(!array.release, status != BOW_OK);
        bow_c_schema_release(&schema);
        bow_c_array_release(&array);
    }
    bow_array_release(slice);
    bow_array_release(batch);
    return status;
}

TEST(a_failed_export_leaves_nothing) { fail_each_allocation(export_a_slice, NULL); }

TEST(a_moved_grandchild_outlives_its_ancestors) {
    test_heap heap = {0};
    const bow_batch *batch =
        batch_of(nested_columns, &(bow_options){.allocator = test_heap_allocator(&heap)});
    const bow_array *expected = NULL;
    struct ArrowSchema schema;
    struct ArrowArray array;
    assert_ok(bow_array_copy(&expected, batch->children[0].children[0].children[0].dictionary,
                             &test_error));
    int64_t calls = heap.calls;
    assert_ok(bow_array_export(NULL, &array, batch, &test_error));
    assert_int_equal(heap.calls - calls, 1);
    assert_ok(bow_field_export(&schema, batch->field, &test_error));
    bow_array_release(batch);

    struct ArrowSchema *inner_schema = schema.children[0]->children[0]->children[0]->dictionary;
    struct ArrowArray *inner_array = array.children[0]->children[0]->children[0]->dictionary;
    struct ArrowSchema moved_schema = *inner_schema;
    struct ArrowArray moved_array = *inner_array;
    inner_schema->release = NULL;
    inner_array->release = NULL;
    bow_c_schema_release(&schema);
    bow_c_array_release(&array);

    const bow_array *values = NULL;
    assert_ok(bow_array_import(&values, &moved_schema, &moved_array, NULL, &test_error));
    assert_true(bow_array_equals(values, expected));
    bow_array_release(values);
    bow_array_release(expected);
    assert_int_equal(heap.live_blocks, 0);
}

static bow_status release_moved(void *arrays, int worker, int64_t index, bow_error *error) {
    (void)worker;
    (void)error;
    bow_c_array_release((struct ArrowArray *)arrays + index);
    return BOW_OK;
}

TEST(children_can_be_released_on_other_threads) {
    enum { N_COLUMNS = 4, N_EXPORTS = 200 };
    static struct ArrowArray moved[N_EXPORTS][1 + N_COLUMNS];
    test_heap heap = {0};
    const bow_batch *batch =
        batch_of(nested_columns, &(bow_options){.allocator = test_heap_allocator(&heap)});
    for (int i = 0; i < N_EXPORTS; i++) {
        assert_ok(bow_array_export(NULL, &moved[i][0], batch, &test_error));
        for (int column = 0; column < N_COLUMNS; column++) {
            moved[i][1 + column] = *moved[i][0].children[column];
            moved[i][0].children[column]->release = NULL;
        }
    }
    bow_array_release(batch);
    assert_ok(bow_parallel_for(4, N_EXPORTS * (1 + N_COLUMNS), release_moved, moved, &test_error));
    assert_int_equal(heap.live_blocks, 0);
}

TEST(metadata_and_unknown_flags_travel) {
    const bow_key_value entries[] = {{BOW_STRING("k"), BOW_STRING("\xFF\0")},
                                     {BOW_STRING("k"), BOW_STRING("")},
                                     {BOW_STRING(""), BOW_STRING("v")}};
    const bow_field description = {
        .type = {.id = BOW_TYPE_BOOL}, .flags = 1 << 20, .metadata = {entries, 3}};
    const bow_field *field = NULL;
    const bow_field *imported = NULL;
    struct ArrowSchema schema;
    assert_ok(bow_field_create(&field, &description, NULL, &test_error));
    assert_ok(bow_field_export(&schema, field, &test_error));
    assert_string_equal(schema.name, "");
    assert_ok(bow_field_import_copy(&imported, &schema, NULL, &test_error));
    assert_ok(bow_field_match(field, imported, BOW_MATCH_ALL, &test_error));
    bow_c_schema_release(&schema);
    bow_c_schema_release(&schema);
    bow_field_release(imported);
    bow_field_release(field);
}

TEST(a_name_with_nul_fails_the_export_itself) {
    const bow_batch *batch = NULL;
    const bow_table *table = NULL;
    const bow_schema *schema = NULL;
    uint64_t seed = 1;
    assert_ok(bow_schema_parse(&schema, "\"a\\x00b\": int8", NULL, &test_error));
    batch = random_batch(&seed, schema, 1);
    struct ArrowSchema c_schema;
    struct ArrowArray c_array;
    assert_fails(bow_array_export(&c_schema, &c_array, batch, &test_error), BOW_UNSUPPORTED,
                 "column 'a\\x00b'");
    assert_true(!c_schema.release && !c_array.release);

    bow_reader *reader = NULL;
    struct ArrowArrayStream stream;
    assert_ok(bow_table_create(&table, schema, &batch, 1, &test_error));
    assert_ok(bow_table_read(&reader, table, &test_error));
    assert_fails(bow_reader_export(&stream, reader, &test_error), BOW_UNSUPPORTED, "NUL");
    assert_null(stream.release);
    bow_table_release(table);
    bow_array_release(batch);
    bow_field_release(schema);
}

TEST(wide_values_are_exported_aligned) {
    _Alignas(16) static const int64_t words[] = {0, 5, 5};
    const bow_string buffers[] = {{NULL, 0}, {(const char *)&words[1], 16}};
    const bow_field *field = NULL;
    const bow_array *decimals = NULL;
    struct ArrowArray array;
    assert_ok(bow_field_parse(&field, "decimal128(38, 0)", NULL, &test_error));
    assert_ok(bow_array_wrap(&decimals, field, &(bow_array_parts){1, buffers, .n_buffers = 2}, NULL,
                             &test_error));
    assert_ok(bow_array_export(NULL, &array, decimals, &test_error));
    assert_true(bow_is_aligned(array.buffers[1], 16));
    assert_memory_equal(array.buffers[1], &words[1], 16);
    bow_c_array_release(&array);
    bow_array_release(decimals);
    bow_field_release(field);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_keep_their_values_through_export_and_import),
        cmocka_unit_test(a_failed_export_leaves_nothing),
        cmocka_unit_test(a_moved_grandchild_outlives_its_ancestors),
        cmocka_unit_test(children_can_be_released_on_other_threads),
        cmocka_unit_test(metadata_and_unknown_flags_travel),
        cmocka_unit_test(a_name_with_nul_fails_the_export_itself),
        cmocka_unit_test(wide_values_are_exported_aligned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
