/* Failed allocations and cut input, for the calls whose own tests do not try them. */
#define _POSIX_C_SOURCE 200809L

#include "support/arrays.h"
#include "support/secretive.h"
#include "support/written.h"

#include "base/error.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static const char every_layout[] =
    "a: int64, b: string, c: list<bool>, d: dictionary<values=string, indices=int16>, "
    "e: string_view, f: struct<g: null, h: fixed_size_list<timestamp[s, tz=UTC]>[2]>";

static const bow_table *table;
static bow_buffer file;

static int make_table(void **state) {
    (void)state;
    const bow_schema *schema = written_schema(every_layout);
    uint64_t seed = 11;
    const bow_batch *batches[2];
    for (int i = 0; i < 2; i++) {
        batches[i] = secretive_batch(schema, 5, &seed, NULL);
    }
    table = written_table(batches, 2);
    file = written_bytes(table, &(bow_ipc_write_options){.format = BOW_IPC_FILE});
    bow_field_release(schema);
    return 0;
}

static int release_table(void **state) {
    (void)state;
    bow_table_release(table);
    bow_buffer_release(&file);
    return 0;
}

/* ---- Building ---- */

static void append_one_of_each(bow_builder *builder) {
    static const bow_string words[] = {BOW_STRING("a value that is stored apart"), BOW_STRING("b")};
    bow_decimal decimal;
    assert_true(bow_decimal_parse(&decimal, bow_string_from("12345")));
    bow_builder_append_uint(bow_builder_child(builder, 0), UINT64_MAX);
    bow_builder_append_float(bow_builder_child(builder, 1), 1.5);
    bow_builder_append_decimal(bow_builder_child(builder, 2), decimal);
    bow_builder_append_interval(bow_builder_child(builder, 3), (bow_interval){.months = 1});
    bow_builder_append_string(bow_builder_child(builder, 4), "text");
    for (int64_t i = 5; i < 7; i++) {
        bow_builder *list = bow_builder_child(builder, i);
        bow_builder_append_strings(bow_builder_child(list, 0), words, (const uint8_t *)"\1", 2);
        bow_builder_close(list);
    }
}

static bow_status build_rows(const bow_options *options, void *schema) {
    enum { ROWS = 100 };
    bow_builder *builder = NULL;
    BOW_TRY(bow_builder_create(&builder, schema, options, &test_error));
    for (int row = 0; row < ROWS; row++) {
        append_one_of_each(builder);
    }
    bow_builder_reserve(bow_builder_child(builder, 4), 10000, 100000);
    const bow_batch *batch = NULL;
    bow_status status = bow_builder_finish(&batch, builder, &test_error);
    assert_true(status == BOW_OK ? batch->length == ROWS : !batch);
    bow_array_release(batch);
    bow_builder_release(builder);
    return status;
}

TEST(appending_may_run_out_of_memory) {
    const bow_schema *schema = written_schema(
        "a: uint64, b: float32, c: decimal128(9, 2), d: month_day_nano_interval, e: string, "
        "f: list<string_view>, g: list<large_string>");
    fail_each_allocation(build_rows, (void *)schema);
    bow_field_release(schema);
}

/* ---- Importing and printing ---- */

static bow_status import_borrowed(const bow_options *options, void *context) {
    (void)context;
    struct ArrowSchema schema;
    struct ArrowArray array;
    assert_ok(bow_array_export(&schema, &array, table->chunks[0], &test_error));
    bow_import_options how = {.common = *options};
    const bow_field *field = NULL;
    const bow_array *copy = NULL;
    bow_status status = bow_field_import_copy(&field, &schema, &how, &test_error);
    if (status == BOW_OK) {
        status = bow_array_import_copy(&copy, &schema, &array, &how, &test_error);
    }
    assert_true(schema.release && array.release);
    bow_c_schema_release(&schema);
    bow_c_array_release(&array);
    assert_true(status == BOW_OK ? bow_array_equals(copy, table->chunks[0]) : !copy);
    bow_field_release(field);
    bow_array_release(copy);
    return status;
}

TEST(a_borrowing_import_may_run_out_of_memory) { fail_each_allocation(import_borrowed, NULL); }

static bow_status print_one_way(const bow_options *options, void *way) {
    static const char long_text[5000] = "\x1b\xff";
    bow_string string = {long_text, sizeof long_text};
    bow_buffer out = {.allocator = options->allocator};
    bow_status status = BOW_OK;
    switch (*(int *)way) {
    case 0: status = bow_field_print(&out, table->field, &test_error); break;
    case 1: status = bow_string_print(&out, string, &test_error); break;
    case 2: status = bow_string_print_json(&out, string, &test_error); break;
    default: status = bow_value_print(&out, table->chunks[0], 0, 30, &test_error);
    }
    assert_true(status != BOW_OK || (out.size > 0 && strlen(out.data) == out.size));
    bow_buffer_release(&out);
    return status;
}

TEST(printing_may_run_out_of_memory) {
    for (int way = 0; way < 4; way++) {
        fail_each_allocation(print_one_way, &way);
    }
}

static bow_status find_many_names(const bow_options *options, void *context) {
    enum { COUNT = 26 };
    (void)context;
    bow_field fields[COUNT];
    bow_string names[COUNT];
    for (int i = 0; i < COUNT; i++) {
        names[COUNT - 1 - i] = (bow_string){&"abcdefghijklmnopqrstuvwxyz"[i], 1};
        fields[i] = (bow_field){.name = names[COUNT - 1 - i], .type = {.id = BOW_TYPE_BOOL}};
    }
    bow_field root = {.type = {.id = BOW_TYPE_STRUCT}, .children = fields, .n_children = COUNT};
    const bow_schema *schema = NULL;
    BOW_TRY(bow_field_create(&schema, &root, options, &test_error));
    int64_t indices[COUNT];
    bow_status status = bow_field_find_all(indices, schema, names, COUNT, &test_error);
    assert_true(status != BOW_OK || indices[0] == COUNT - 1);
    bow_field_release(schema);
    return status;
}

TEST(finding_names_may_run_out_of_memory) { fail_each_allocation(find_many_names, NULL); }

/* ---- IPC ---- */

static bow_status send_schema(const bow_options *options, void *context) {
    (void)context;
    bow_buffer bytes = {.allocator = options->allocator};
    const bow_schema *schema = NULL;
    bow_status status = bow_ipc_encode_schema(&bytes, table->field, &test_error);
    if (status == BOW_OK) {
        status = bow_ipc_decode_schema(&schema, bytes.data, bytes.size, options, &test_error);
    }
    if (status == BOW_OK) {
        assert_ok(bow_field_match(table->field, schema, BOW_MATCH_TYPE, &test_error));
    }
    bow_field_release(schema);
    bow_buffer_release(&bytes);
    return status;
}

static bow_status measure_and_decode(const bow_options *options, void *context) {
    (void)context;
    int64_t size = 0;
    bow_ipc_write_options how = {.common = *options, .format = BOW_IPC_FILE};
    BOW_TRY(bow_ipc_measure(&size, table, &how, &test_error));
    assert_int_equal(size, file.size);
    const bow_table *read = NULL;
    BOW_TRY(bow_ipc_decode(&read, file.data, file.size, &(bow_ipc_read_options){.common = *options},
                           &test_error));
    assert_true(bow_table_equals(read, table));
    bow_table_release(read);
    return BOW_OK;
}

static bow_status read_last_batch(const bow_options *options, void *context) {
    (void)context;
    bow_source *source = NULL;
    bow_reader *reader = NULL;
    BOW_TRY(
        bow_source_copy_memory(&source, file.data, file.size, (bow_loan){0}, options, &test_error));
    BOW_TRY(bow_ipc_reader_open(&reader, source, &(bow_ipc_read_options){.common = *options},
                                &test_error));
    int64_t length = 0;
    const bow_batch *batch = NULL;
    bow_status status = bow_ipc_reader_batch_length(&length, reader, 1, &test_error);
    if (status == BOW_OK) {
        status = bow_ipc_reader_batch(&batch, reader, 1, &test_error);
    }
    /* Asking again gives the failure or the batch, never other values. */
    if (status == BOW_OK || bow_ipc_reader_batch(&batch, reader, 1, NULL) == BOW_OK) {
        assert_true(bow_array_equals(batch, table->chunks[1]));
    }
    bow_array_release(batch);
    bow_reader_release(reader);
    return status;
}

TEST(one_call_forms_and_random_access_may_run_out_of_memory) {
    fail_each_allocation(send_schema, NULL);
    fail_each_allocation(measure_and_decode, NULL);
    fail_each_allocation(read_last_batch, NULL);
}

static bow_status drop_bytes(void *releases, const void *data, size_t size, bow_error *error) {
    (void)releases, (void)data, (void)size, (void)error;
    return BOW_OK;
}

static void count_release(void *releases) { ++*(int *)releases; }

static bow_status write_to(bow_sink *sink, const bow_options *options) {
    bow_ipc_writer *writer = NULL;
    BOW_TRY(bow_ipc_writer_open(&writer, sink, table->field,
                                &(bow_ipc_write_options){.common = *options}, &test_error));
    (void)bow_ipc_writer_write_table(writer, table, NULL);
    bow_status status = bow_ipc_writer_finish(writer, &test_error);
    bow_ipc_writer_release(writer);
    return status;
}

static bow_status write_to_each_sink(const bow_options *options, void *descriptor) {
    static char room[1 << 14];
    bow_sink *sink = NULL;
    BOW_TRY(bow_sink_to_memory(&sink, room, sizeof room, options, &test_error));
    BOW_TRY(write_to(sink, options));
    BOW_TRY(bow_sink_from_descriptor(&sink, *(int *)descriptor, options, &test_error));
    BOW_TRY(write_to(sink, options));
    int releases = 0;
    bow_sink_callbacks callbacks = {drop_bytes, NULL, count_release, &releases};
    bow_status status = bow_sink_create(&sink, callbacks, options, &test_error);
    status = status == BOW_OK ? write_to(sink, options) : status;
    assert_int_equal(releases, 1);
    return status;
}

TEST(each_sink_may_run_out_of_memory) {
    int descriptor = open("/dev/null", O_WRONLY);
    fail_each_allocation(write_to_each_sink, &descriptor);
    assert_int_equal(close(descriptor), 0);
}

/* ---- Cuts. Each is an exact copy, so that the sanitizer sees any overrun. ---- */

static char *first_bytes(bow_buffer bytes, size_t size) {
    return memcpy(malloc(size + !size), bytes.data, size);
}

TEST(a_cut_schema_is_refused_or_lost_only_padding) {
    bow_buffer bytes = {0};
    assert_ok(bow_ipc_encode_schema(&bytes, table->field, &test_error));
    for (size_t size = 0; size < bytes.size; size++) {
        char *cut = first_bytes(bytes, size);
        const bow_schema *schema = NULL;
        if (bow_ipc_decode_schema(&schema, cut, size, NULL, NULL) == BOW_OK) {
            assert_true(bytes.size - size <= 8);
            assert_ok(bow_field_match(table->field, schema, BOW_MATCH_TYPE, &test_error));
        }
        bow_field_release(schema);
        free(cut);
    }
    bow_buffer_release(&bytes);
}

static bow_status note_offset(void *last, const bow_ipc_part *part, bow_error *error) {
    (void)error;
    assert_true(part->offset > *(int64_t *)last);
    *(int64_t *)last = part->offset;
    return BOW_OK;
}

TEST(a_walk_of_a_cut_file_fails_within_it) {
    for (size_t size = 0; size < file.size; size++) {
        char *cut = first_bytes(file, size);
        bow_source *source = NULL;
        int64_t last = -1;
        assert_ok(bow_source_share_memory(&source, cut, size, (bow_loan){free, cut}, NULL, NULL));
        assert_int_not_equal(bow_ipc_walk(source, note_offset, &last, NULL, NULL), BOW_OK);
        assert_true(last < (int64_t)size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(appending_may_run_out_of_memory),
        cmocka_unit_test(a_borrowing_import_may_run_out_of_memory),
        cmocka_unit_test(printing_may_run_out_of_memory),
        cmocka_unit_test(finding_names_may_run_out_of_memory),
        cmocka_unit_test(one_call_forms_and_random_access_may_run_out_of_memory),
        cmocka_unit_test(each_sink_may_run_out_of_memory),
        cmocka_unit_test(a_cut_schema_is_refused_or_lost_only_padding),
        cmocka_unit_test(a_walk_of_a_cut_file_fails_within_it),
    };
    return cmocka_run_group_tests(tests, make_table, release_table);
}
