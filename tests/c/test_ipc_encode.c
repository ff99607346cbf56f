/* What the writer's bytes hold: the values, and nothing else. */
#include "support/secretive.h"
#include "support/written.h"

#include "base/compiler.h"
#include "builder/scrub.h"

#include <stdio.h>

static const char *const leaves[] = {"null",
                                     "bool",
                                     "int16",
                                     "float64",
                                     "decimal256(76, 2)",
                                     "fixed_size_binary[0]",
                                     "fixed_size_binary[5]",
                                     "string",
                                     "large_binary",
                                     "string_view",
                                     "struct<>"};

/* What goes before and after a type to put it inside another. */
static const char *const wrappers[][2] = {
    {"", ""},
    {"list<", ">"},
    {"large_list<", " not null>"},
    {"list_view<", ">"},
    {"large_list_view<", ">"},
    {"fixed_size_list<", ">[3]"},
    {"fixed_size_list<", " not null>[2]"},
    {"fixed_size_list<", ">[0]"},
    {"map<string, ", ">"},
    {"struct<a: ", ", b: int32>"},
    {"struct<a: ", " not null>"},
    {"sparse_union<a: ", "=7, b: string=3>"},
    {"dense_union<a: ", "=7, b: string=3>"},
    {"run_end_encoded<int32, struct<v: ", ">>"},
    {"dictionary<values=struct<v: ", ">, indices=int16>"},
};

static bool holds_secret(bow_buffer bytes) {
    for (size_t i = 1; i < bytes.size; i++) {
        if (bytes.data[i - 1] == SECRET_BYTE && bytes.data[i] == SECRET_BYTE) {
            return true;
        }
    }
    return false;
}

static bow_buffer bytes_of_batch(const bow_batch *batch) {
    const bow_table *table = written_table(&batch, 1);
    bow_buffer bytes = written_bytes(table, NULL);
    bow_table_release(table);
    return bytes;
}

static void check_only_values_are_written(const char *text, int64_t length, uint64_t *seed) {
    const bow_schema *schema = written_schema(text);
    const bow_batch *batch = secretive_batch(schema, length, seed, NULL);
    const bow_batch *scrubbed = NULL;
    assert_ok(bow_array_scrub(&scrubbed, batch, &test_error));
    bow_buffer direct = bytes_of_batch(batch);
    bow_buffer canonical = bytes_of_batch(scrubbed);
    /* An offset of five digits may happen to look like the secret. */
    if ((length < 100 && holds_secret(direct)) || direct.size != canonical.size ||
        memcmp(direct.data, canonical.data, direct.size) != 0) {
        fail_msg("%d rows of %s hold more than their values", (int)length, text);
    }
    bow_buffer_release(&direct);
    bow_buffer_release(&canonical);
    bow_field_release(schema);
}

TEST(equal_values_give_equal_bytes_and_no_secret) {
    uint64_t seed = 1;
    size_t n_wrappers = BOW_COUNT_OF(wrappers);
    for (size_t i = 0; i < n_wrappers * n_wrappers * BOW_COUNT_OF(leaves); i++) {
        const char *const *outer = wrappers[i % n_wrappers];
        const char *const *inner = wrappers[i / n_wrappers % n_wrappers];
        char text[256];
        (void)snprintf(text, sizeof text, "c: %s%s%s%s%s", outer[0], inner[0],
                       leaves[i / n_wrappers / n_wrappers], inner[1], outer[1]);
        check_only_values_are_written(text, (int64_t)test_random(&seed, i % 4 ? 80 : 3), &seed);
    }
}

TEST(long_arrays_give_equal_bytes_too) {
    uint64_t seed = 2;
    for (int round = 0; round < 8; round++) {
        check_only_values_are_written("a: binary, b: struct<s: large_string, v: string_view>",
                                      16384 + round % 3 - 1, &seed);
    }
}

TEST(large_buffers_give_the_same_bytes_on_any_threads_and_sink) {
    const bow_schema *schema =
        written_schema("a: int64, b: large_string, c: string_view, d: fixed_size_binary[40], "
                       "e: fixed_size_list<bool>[40], f: dictionary<values=string, indices=int32>");
    uint64_t seed = 3;
    const bow_batch *batches[] = {secretive_batch(schema, 60000, &seed, NULL),
                                  secretive_batch(schema, 60001, &seed, NULL)};
    const bow_table *table = written_table(batches, 2);
    for (bow_codec codec = BOW_CODEC_NONE; codec <= BOW_CODEC_ZSTD; codec++) {
        bow_ipc_write_options options = {.codec = codec};
        bow_buffer expected = written_bytes(table, &options);
        bow_buffer threaded = {0};
        options.common.threads = 3;
        assert_ok(bow_ipc_encode(&threaded, table, &options, &test_error));
        assert_same_bytes(threaded, expected);

        bow_sink *sink = NULL;
        bow_ipc_writer *writer = NULL;
        assert_ok(bow_sink_open(&sink, "out", NULL, &test_error));
        assert_ok(bow_ipc_writer_open(&writer, sink, schema, &options, &test_error));
        assert_ok(bow_ipc_writer_write(writer, table->chunks[0], &test_error));
        assert_ok(bow_ipc_writer_write(writer, table->chunks[1], &test_error));
        assert_ok(bow_ipc_writer_finish(writer, &test_error));
        assert_int_equal(bow_ipc_writer_position(writer), expected.size);
        bow_ipc_writer_release(writer);
        assert_file_holds("out", expected.data, expected.size);
        bow_buffer_release(&threaded);
        bow_buffer_release(&expected);
    }
    bow_table_release(table);
    bow_field_release(schema);
}

TEST(view_buffers_that_are_one_memory_are_written_once) {
    enum { N = 8, SIZE = 1000 };
    static const char data[SIZE] = {0};
    bow_view views[N];
    bow_string buffers[2 + N] = {{NULL, 0}, {(const char *)views, sizeof views}};
    for (int i = 0; i < N; i++) {
        views[i] = (bow_view){.stored = {.size = SIZE, .buffer = i}};
        buffers[2 + i] = (bow_string){data, SIZE};
    }
    const bow_schema *schema = written_schema("c: binary_view");
    const bow_array *column = NULL;
    const bow_batch *batch = NULL;
    bow_array_parts parts = {.length = N, .buffers = buffers, .n_buffers = 2 + N};
    assert_ok(bow_array_wrap(&column, schema->children, &parts, NULL, &test_error));
    assert_ok(bow_batch_create(&batch, &column, 1, &test_error));
    bow_buffer bytes = bytes_of_batch(batch);
    assert_in_range(bytes.size, SIZE, 2 * SIZE);
    bow_buffer_release(&bytes);
    bow_array_release(column);
    bow_field_release(schema);
}

TEST(slots_that_take_no_bytes_get_no_bitmap) {
    enum { ROWS = 8 };
    static const uint8_t validity = 0x55;
    const bow_schema *schema = written_schema("c: fixed_size_list<struct<n: null>>[2000000000]");
    const bow_field *fields[] = {schema->children->children->children, schema->children->children,
                                 schema->children};
    const bow_array *array = NULL;
    for (int i = 0; i < 3; i++) {
        const bow_array *child = array;
        bow_string bitmap = {(const char *)&validity, i == 2};
        bow_array_parts parts = {.length = i == 2 ? ROWS : ROWS * INT64_C(2000000000),
                                 .buffers = &bitmap,
                                 .n_buffers = i > 0,
                                 .children = &child};
        assert_ok(bow_array_wrap(&array, fields[i], &parts, NULL, &test_error));
        bow_array_release(child);
    }
    const bow_batch *batch = NULL;
    assert_ok(bow_batch_create(&batch, &array, 1, &test_error));
    bow_buffer bytes = bytes_of_batch(batch);
    assert_in_range(bytes.size, 1, 1000);
    bow_buffer_release(&bytes);
    bow_array_release(array);
    bow_field_release(schema);
}

TEST(every_type_and_all_metadata_survive) {
    const bow_schema *parsed = written_schema(
        "a: int8 not null, b: uint64, c: float16, d: float32, e: decimal32(7, -2), "
        "f: decimal64(12, 3), g: decimal128(30, 0), h: date32, i: date64, j: time32[s], "
        "k: time32[ms], l: time64[ns], m: timestamp[s], n: timestamp[ns, tz=Asia/Tokyo], "
        "o: duration[s], p: month_interval, q: day_time_interval, r: month_day_nano_interval, "
        "s: large_string, t: binary, u: binary_view, v: map<int8, bool, keys_sorted>, "
        "w: dictionary<values=list<dictionary<values=string, indices=int8>>, indices=uint32, "
        "ordered>, \"\": extension<arrow.uuid>, x: dense_union<a: int8=5, b: null=127>");
    bow_key_value entries[] = {{BOW_STRING("k"), BOW_STRING("\xff\0")},
                               {BOW_STRING("k"), {NULL, 0}}};
    bow_schema description = *parsed;
    description.metadata = (bow_metadata){entries, 2};
    const bow_schema *schema = NULL;
    const bow_schema *decoded = NULL;
    bow_buffer bytes = {0};
    assert_ok(bow_field_create(&schema, &description, NULL, &test_error));
    assert_ok(bow_ipc_encode_schema(&bytes, schema, &test_error));
    assert_ok(bow_ipc_decode_schema(&decoded, bytes.data, bytes.size, NULL, &test_error));
    assert_ok(bow_field_match(schema, decoded, BOW_MATCH_ALL, &test_error));
    bow_buffer_release(&bytes);
    bow_field_release(decoded);
    bow_field_release(schema);
    bow_field_release(parsed);
}

TEST(what_ipc_cannot_describe_is_refused) {
    const bow_schema *schema = written_schema(
        "s: struct<d: dictionary<values=dictionary<values=string, indices=int8>, indices=int8>>, "
        "n: int8");
    bow_buffer bytes = {0};
    assert_fails(bow_ipc_encode_schema(&bytes, schema, &test_error), BOW_UNSUPPORTED, "s.d");
    assert_fails(bow_ipc_encode_schema(&bytes, &schema->children[1], &test_error), BOW_MISUSE,
                 "int8");
    assert_int_equal(bytes.size, 0);
    bow_buffer_release(&bytes);
    bow_field_release(schema);
}

TEST(batch_and_footer_metadata_are_written) {
    const bow_schema *schema = written_schema("c: string");
    const bow_batch *plain = written_words(schema, "a ");
    const bow_batch *batch = NULL;
    bow_key_value entry = {BOW_STRING("key"), BOW_STRING("value")};
    assert_ok(bow_batch_with_metadata(&batch, plain, (bow_metadata){&entry, 1}, &test_error));
    const bow_table *table = written_table(&batch, 1);
    bow_ipc_write_options options = {.format = BOW_IPC_FILE, .footer_metadata = {&entry, 1}};
    bow_buffer bytes = written_bytes(table, &options);

    bow_source *source = NULL;
    bow_reader *reader = NULL;
    bow_ipc_info info;
    assert_ok(
        bow_source_share_memory(&source, bytes.data, bytes.size, (bow_loan){0}, NULL, &test_error));
    assert_ok(bow_ipc_reader_open(&reader, source, NULL, &test_error));
    assert_ok(bow_reader_next(&batch, reader, &test_error));
    assert_true(bow_ipc_reader_info(&info, reader));
    assert_true(bow_string_equals(bow_metadata_get(info.footer_metadata, "key"), entry.value));
    assert_true(bow_string_equals(bow_metadata_get(bow_batch_metadata(batch), "key"), entry.value));
    bow_array_release(batch);
    bow_reader_release(reader);
    bow_buffer_release(&bytes);
    bow_table_release(table);
    bow_array_release(plain);
    bow_field_release(schema);
}

TEST(levels_trade_speed_for_size) {
    const bow_schema *schema = written_schema("c: list<string>");
    uint64_t seed = 5;
    const bow_batch *batch = secretive_batch(schema, 20000, &seed, NULL);
    const bow_table *table = written_table(&batch, 1);
    for (bow_codec codec = BOW_CODEC_LZ4; codec <= BOW_CODEC_ZSTD; codec++) {
        bow_buffer quick =
            written_bytes(table, &(bow_ipc_write_options){.codec = codec, .level = -9});
        bow_buffer small =
            written_bytes(table, &(bow_ipc_write_options){.codec = codec, .level = 9});
        assert_true(small.size < quick.size);
        bow_buffer_release(&quick);
        bow_buffer_release(&small);
    }
    bow_table_release(table);
    bow_field_release(schema);
}

TEST(bad_options_are_refused_and_add_nothing) {
    const bow_schema *schema = written_schema("c: string");
    const bow_batch *batch = written_words(schema, "a ");
    const bow_table *table = written_table(&batch, 1);
    bow_key_value entry = {BOW_STRING("key"), BOW_STRING("value")};
    const struct {
        bow_ipc_write_options options;
        const char *words;
    } cases[] = {
        {{.format = BOW_IPC_FILE + 1}, "no format 2"},
        {{.codec = BOW_CODEC_ZSTD + 1}, "no codec 3"},
        {{.codec = BOW_CODEC_LZ4, .level = 13}, "level of lz4"},
        {{.codec = BOW_CODEC_ZSTD, .level = 23}, "level of zstd"},
        {{.footer_metadata = {&entry, 1}}, "no footer"},
    };
    bow_buffer bytes = written_bytes(table, NULL);
    size_t size = bytes.size;
    for (size_t i = 0; i < BOW_COUNT_OF(cases); i++) {
        assert_fails(bow_ipc_encode(&bytes, table, &cases[i].options, &test_error), BOW_MISUSE,
                     cases[i].words);
        assert_int_equal(bytes.size, size);
    }
    bow_buffer_release(&bytes);
    bow_table_release(table);
    bow_field_release(schema);
}

typedef struct encoding_job {
    const bow_table *table;
    bow_ipc_write_options options;
    bow_buffer expected;
} encoding_job;

static bow_status encode_with(const bow_options *options, void *context) {
    encoding_job *job = context;
    bow_buffer bytes = {.allocator = options->allocator};
    job->options.common = *options;
    bow_status status = bow_ipc_encode(&bytes, job->table, &job->options, &test_error);
    assert_same_bytes(bytes, status == BOW_OK ? job->expected : (bow_buffer){0});
    bow_buffer_release(&bytes);
    return status;
}

TEST(each_allocation_may_fail) {
    const bow_schema *schema = written_schema(
        "a: struct<v: string_view, w: list<int8>>, b: sparse_union<x: binary_view, y: bool>, "
        "c: dictionary<values=list<dictionary<values=string, indices=int8>>, indices=int8>");
    uint64_t seed = 7;
    const bow_batch *batches[3];
    for (size_t i = 0; i < BOW_COUNT_OF(batches); i++) {
        batches[i] = secretive_batch(schema, 20, &seed, NULL);
    }
    encoding_job job = {.table = written_table(batches, BOW_COUNT_OF(batches))};
    for (bow_codec codec = BOW_CODEC_NONE; codec <= BOW_CODEC_ZSTD; codec++) {
        job.options = (bow_ipc_write_options){
            .codec = codec, .format = codec == BOW_CODEC_NONE ? BOW_IPC_FILE : BOW_IPC_STREAM};
        job.expected = written_bytes(job.table, &job.options);
        fail_each_allocation(encode_with, &job);
        bow_buffer_release(&job.expected);
    }
    bow_table_release(job.table);
    bow_field_release(schema);
}

/* ---- Dictionaries ---- */

static void check_dictionary_messages(const char *const *words, int64_t count,
                                      bow_ipc_write_options options, const char *parts) {
    const bow_schema *schema = written_schema("c: dictionary<values=string, indices=int8>");
    const bow_batch *batches[8];
    for (int64_t i = 0; i < count; i++) {
        batches[i] = written_words(schema, words[i]);
    }
    const bow_table *table = written_table(batches, count);
    bow_buffer bytes = written_bytes(table, &options);
    assert_parts(bytes, parts);
    bow_buffer_release(&bytes);
    bow_table_release(table);
    bow_field_release(schema);
}

TEST(a_dictionary_is_sent_when_it_changes) {
    const char *words[] = {"a b ", "a b a ", "a b c ", "c a b ", "d "};
    bow_ipc_write_options options = {0};
    check_dictionary_messages(words, 5, options, "SDBBDBDBDBE");
    options.deltas = true;
    check_dictionary_messages(words, 5, options, "SDBBdBDBDBE");
    options.format = BOW_IPC_FILE;
    check_dictionary_messages(words, 5, options, "SDBBdBBdBEF8");
    options.deltas = false;
    check_dictionary_messages(words, 5, options, "SDBBdBBdBDEF6");
    check_dictionary_messages(words, 2, options, "SDBBEF3");
}

TEST(nested_dictionaries_change_in_every_way) {
    const bow_schema *schema = written_schema(
        "a: dictionary<values=struct<x: dictionary<values=string_view, indices=int8>, "
        "y: list<dictionary<values=int16, indices=uint8>>>, indices=int16>, "
        "b: dense_union<x: dictionary<values=bool, indices=int64>, y: int8>");
    uint64_t seed = 11;
    for (int round = 0; round < 40; round++) {
        const bow_batch *batches[5];
        for (size_t i = 0; i < BOW_COUNT_OF(batches); i++) {
            batches[i] = i > 1 && test_random(&seed, 3) == 0
                             ? bow_array_retain(batches[i - 2])
                             : secretive_batch(schema, (int64_t)test_random(&seed, 9), &seed, NULL);
        }
        const bow_table *table = written_table(batches, BOW_COUNT_OF(batches));
        bow_ipc_write_options options = {.format = round % 2, .deltas = round % 4 > 1};
        bow_buffer bytes = written_bytes(table, &options);
        assert_false(holds_secret(bytes));
        bow_buffer_release(&bytes);
        bow_table_release(table);
    }
    bow_field_release(schema);
}

TEST(a_merged_dictionary_that_outgrows_its_indices_is_an_error) {
    const bow_schema *schema = written_schema("c: dictionary<values=int64, indices=int8>");
    uint64_t seed = 13;
    const bow_batch *batches[50];
    for (size_t i = 0; i < BOW_COUNT_OF(batches); i++) {
        batches[i] = secretive_batch(schema, 20, &seed, NULL);
    }
    const bow_table *table = written_table(batches, BOW_COUNT_OF(batches));
    int64_t size = 0;
    assert_ok(bow_ipc_measure(&size, table, NULL, &test_error));
    assert_fails(bow_ipc_measure(&size, table, &(bow_ipc_write_options){.format = BOW_IPC_FILE},
                                 &test_error),
                 BOW_OVERFLOW, "int8");
    assert_string_equal(test_error.column, "c");
    assert_true(test_error.batch > 20);
    bow_table_release(table);
    bow_field_release(schema);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_values_give_equal_bytes_and_no_secret),
        cmocka_unit_test(long_arrays_give_equal_bytes_too),
        SCRATCH_TEST(large_buffers_give_the_same_bytes_on_any_threads_and_sink),
        cmocka_unit_test(view_buffers_that_are_one_memory_are_written_once),
        cmocka_unit_test(slots_that_take_no_bytes_get_no_bitmap),
        cmocka_unit_test(every_type_and_all_metadata_survive),
        cmocka_unit_test(what_ipc_cannot_describe_is_refused),
        cmocka_unit_test(batch_and_footer_metadata_are_written),
        cmocka_unit_test(levels_trade_speed_for_size),
        cmocka_unit_test(bad_options_are_refused_and_add_nothing),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(a_dictionary_is_sent_when_it_changes),
        cmocka_unit_test(nested_dictionaries_change_in_every_way),
        cmocka_unit_test(a_merged_dictionary_that_outgrows_its_indices_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
