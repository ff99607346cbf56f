/* Adding to a stream or file in place. */
#define _POSIX_C_SOURCE 200809L

#include "support/written.h"

#include "base/error.h"
#include "base/math.h"
#include "ipc/encode.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first two batches are the old ones. The third adds to the dictionary, and the last changes
 * its order. */
static const bow_table *all;
static const bow_table *old;

static int make_tables(void **state) {
    (void)state;
    static const char *const words[] = {"a b ", "a b c ", "a b c d ", "e a "};
    const bow_schema *schema = written_schema("c: dictionary<values=string, indices=int8>");
    const bow_batch *batches[4];
    for (int i = 0; i < 4; i++) {
        batches[i] = written_words(schema, words[i]);
    }
    assert_ok(bow_table_create(&old, schema, batches, 2, &test_error));
    all = written_table(batches, 4);
    bow_field_release(schema);
    return 0;
}

static int free_tables(void **state) {
    (void)state;
    bow_table_release(all);
    bow_table_release(old);
    return 0;
}

static bow_buffer put_old_file(bow_ipc_format format) {
    bow_buffer bytes = written_bytes(old, &(bow_ipc_write_options){.format = format});
    write_whole_file("data", bytes.data, bytes.size);
    return bytes;
}

static bow_status append_batches(const bow_table *table, int64_t first, int64_t end,
                                 const bow_ipc_write_options *options) {
    bow_ipc_writer *writer = NULL;
    bow_status status = bow_ipc_writer_append(&writer, "data", table->field, options, &test_error);
    for (int64_t i = first; status == BOW_OK && i < end; i++) {
        status = bow_ipc_writer_write(writer, table->chunks[i], &test_error);
    }
    if (status == BOW_OK) {
        status = bow_ipc_writer_finish(writer, &test_error);
    }
    bow_ipc_writer_release(writer);
    return status;
}

static void check_appending(bow_ipc_format format, bool deltas, const char *parts) {
    bow_buffer before = put_old_file(format);
    assert_ok(append_batches(all, 0, 0, NULL));
    assert_file_holds("data", before.data, before.size);
    assert_ok(append_batches(all, 2, 3, &(bow_ipc_write_options){.deltas = deltas}));
    assert_ok(append_batches(all, 3, 4,
                             &(bow_ipc_write_options){.deltas = deltas, .codec = BOW_CODEC_ZSTD}));
    bow_buffer after = read_whole_file("data");
    assert_reads_as(after.data, after.size, all);
    assert_parts(after, parts);
    bow_buffer_release(&before);
    bow_buffer_release(&after);
}

TEST(the_format_is_kept_and_dictionaries_go_on) {
    check_appending(BOW_IPC_STREAM, false, "SDBDBDBDBE");
    check_appending(BOW_IPC_STREAM, true, "SDBDBdBDBE");
    check_appending(BOW_IPC_FILE, false, "SDBdBDdBDdBDEF5");
    check_appending(BOW_IPC_FILE, true, "SDBdBDdBdBEF7");
}

TEST(a_missing_file_is_created_only_by_a_writer_that_finishes) {
    bow_key_value entry = {BOW_STRING("key"), BOW_STRING("kept")};
    bow_ipc_write_options options = {.format = BOW_IPC_FILE, .footer_metadata = {&entry, 1}};
    bow_ipc_writer *writer = NULL;
    assert_int_equal(symlink("real", "data"), 0);
    assert_ok(bow_ipc_writer_append(&writer, "data", all->field, &options, &test_error));
    bow_ipc_writer_release(writer);
    assert_int_equal(count_scratch_files(), 1);

    assert_ok(append_batches(old, 0, 0, &options));
    assert_ok(append_batches(old, 0, 2, NULL));
    bow_buffer expected = written_bytes(old, &options);
    assert_file_holds("real", expected.data, expected.size);
    bow_buffer_release(&expected);
}

TEST(a_second_appender_is_refused_and_an_abandoned_one_restores) {
    bow_buffer before = put_old_file(BOW_IPC_FILE);
    bow_ipc_writer *writer = NULL;
    assert_ok(bow_ipc_writer_append(&writer, "data", all->field, NULL, &test_error));
    assert_ok(bow_ipc_writer_write(writer, all->chunks[2], &test_error));
    assert_fails(append_batches(all, 2, 4, NULL), BOW_IO, "another writer");
    assert_int_equal(test_error.system_code, EAGAIN);
    bow_ipc_writer_release(writer);
    assert_file_holds("data", before.data, before.size);
    assert_ok(append_batches(all, 2, 4, NULL));
    bow_buffer_release(&before);
}

static void check_refused(bow_buffer contents, const bow_table *table, bow_status status,
                          const char *words) {
    write_whole_file("data", contents.data, contents.size);
    assert_fails(append_batches(table, 0, 1, NULL), status, words);
    assert_file_holds("data", contents.data, contents.size);
}

TEST(what_cannot_be_added_to_is_left_alone) {
    const bow_schema *schema = written_schema("c: string");
    const bow_batch *batch = written_words(schema, "a ");
    const bow_table *other = written_table(&batch, 1);
    bow_buffer bytes = put_old_file(BOW_IPC_FILE);
    check_refused(bytes, other, BOW_INVALID, "does not match");
    check_refused((bow_buffer){.data = "some text, no Arrow", .size = 19}, all, BOW_INVALID,
                  "data");

    bytes.size--;
    check_refused(bytes, all, BOW_TRUNCATED, "cannot append");
    bytes.size++;
    memset(bytes.data + BOW_IPC_FILE_HEAD_SIZE, 0, 64);
    check_refused(bytes, all, BOW_UNSUPPORTED, "only its footer");

    bow_buffer_release(&bytes);
    bytes = put_old_file(BOW_IPC_STREAM);
    /* Without its first word, the schema message has the framing from before Arrow 0.15. */
    size_t schema_size = 4 + bow_load_le32(bytes.data + 4);
    check_refused((bow_buffer){.data = bytes.data + 4, .size = schema_size}, all, BOW_UNSUPPORTED,
                  "before Arrow 1.0");

    assert_int_equal(remove("data"), 0);
    assert_int_equal(symlink("missing/data", "data"), 0);
    assert_fails(append_batches(all, 0, 1, NULL), BOW_IO, "for appending");
    assert_int_equal(remove("data"), 0);
    assert_int_equal(mkfifo("data", 0600), 0);
    assert_fails(append_batches(all, 0, 1, NULL), BOW_IO, "not a regular file");
    bow_buffer_release(&bytes);
    bow_table_release(other);
    bow_field_release(schema);
}

/* A stream with no batches and no end marker, whose two columns share a dictionary. */
static const bow_schema *put_shared_dictionary(const char *text) {
    static const int64_t ids[] = {-7, -7};
    const bow_schema *schema = written_schema(text);
    bow_buffer bytes = {0};
    assert_ok(bow_ipc_frame_schema(&bytes, schema, ids, &test_error));
    write_whole_file("data", bytes.data, bytes.size);
    bow_buffer_release(&bytes);
    return schema;
}

TEST(fields_that_share_an_id_get_one_dictionary) {
    const bow_schema *schema = put_shared_dictionary(
        "a: dictionary<values=string, indices=int8>, b: dictionary<values=string, indices=int8>");
    const bow_batch *batches[3];
    for (int i = 0; i < 3; i++) {
        bow_builder *builder = NULL;
        assert_ok(bow_builder_create(&builder, schema, NULL, &test_error));
        bow_builder_append_bytes(bow_builder_child(builder, 0), &"abc"[i], 1);
        bow_builder_append_bytes(bow_builder_child(builder, 1), &"xya"[i], 1);
        assert_ok(bow_builder_finish(&batches[i], builder, &test_error));
        bow_builder_release(builder);
    }
    const bow_table *table = written_table(batches, 3);
    assert_ok(append_batches(table, 0, 1, NULL));
    assert_ok(append_batches(table, 1, 3, NULL));
    bow_buffer bytes = read_whole_file("data");
    assert_reads_as(bytes.data, bytes.size, table);
    assert_parts(bytes, "SDBDBDBE");
    bow_buffer_release(&bytes);
    bow_table_release(table);
    bow_field_release(schema);

    schema = put_shared_dictionary(
        "a: dictionary<values=string, indices=int8>, b: dictionary<values=string, indices=int16>");
    bow_ipc_writer *writer = NULL;
    assert_fails(bow_ipc_writer_append(&writer, "data", schema, NULL, &test_error), BOW_UNSUPPORTED,
                 "share dictionary -7");
    bow_field_release(schema);
}

static bow_status append_or_restore(const bow_options *options, void *context) {
    const bow_buffer *before = context;
    write_whole_file("data", before->data, before->size);
    bow_status status = append_batches(all, 2, 4, &(bow_ipc_write_options){.common = *options});
    bow_buffer after = read_whole_file("data");
    if (status == BOW_OK) {
        assert_reads_as(after.data, after.size, all);
    } else {
        assert_same_bytes(after, *before);
    }
    bow_buffer_release(&after);
    return status;
}

TEST(a_failed_allocation_or_a_full_disk_restores_the_file) {
    struct rlimit usual;
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    for (bow_ipc_format format = BOW_IPC_STREAM; format <= BOW_IPC_FILE; format++) {
        bow_buffer before = put_old_file(format);
        fail_each_allocation(append_or_restore, &before);
        bow_buffer after = read_whole_file("data");
        for (size_t most = before.size; most < after.size; most += 13) {
            assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){most, usual.rlim_max}), 0);
            bow_status status = append_or_restore(&(bow_options){0}, &before);
            assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
            assert_fails(status, BOW_IO, "cannot write");
        }
        bow_buffer_release(&before);
        bow_buffer_release(&after);
    }
}

static void assert_old_batches_survive(const void *data, size_t size) {
    bow_source *source = NULL;
    bow_reader *reader = NULL;
    const bow_table *saved = NULL;
    assert_ok(bow_source_share_memory(&source, data, size, (bow_loan){0}, NULL, &test_error));
    assert_ok(bow_ipc_salvage(&reader, source, NULL, NULL, NULL, &test_error));
    assert_ok(bow_table_collect(&saved, reader, &test_error));
    assert_in_range(saved->n_chunks, old->n_chunks, all->n_chunks);
    for (int64_t i = 0; i < saved->n_chunks; i++) {
        assert_true(bow_array_equals(saved->chunks[i], all->chunks[i]));
    }
    bow_table_release(saved);
    bow_reader_release(reader);
}

/* The file is cut back to its last message and then only grows, so a kill leaves a start of it. */
TEST(old_batches_survive_a_kill_at_any_byte) {
    for (bow_ipc_format format = BOW_IPC_STREAM; format <= BOW_IPC_FILE; format++) {
        bow_buffer before = put_old_file(format);
        bow_ipc_writer *writer = NULL;
        assert_ok(bow_ipc_writer_append(&writer, "data", all->field, NULL, &test_error));
        size_t start = (size_t)bow_ipc_writer_position(writer);
        assert_ok(bow_ipc_writer_write(writer, all->chunks[2], &test_error));
        bow_buffer midway = read_whole_file("data");
        assert_int_equal(midway.size, bow_ipc_writer_position(writer));
        assert_ok(bow_ipc_writer_write(writer, all->chunks[3], &test_error));
        assert_ok(bow_ipc_writer_finish(writer, &test_error));
        bow_ipc_writer_release(writer);
        bow_buffer after = read_whole_file("data");
        assert_memory_equal(after.data, before.data, start);
        assert_memory_equal(after.data, midway.data, midway.size);
        for (size_t size = start; size <= after.size; size++) {
            assert_old_batches_survive(after.data, size);
        }
        bow_buffer_release(&before);
        bow_buffer_release(&midway);
        bow_buffer_release(&after);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_format_is_kept_and_dictionaries_go_on),
        SCRATCH_TEST(a_missing_file_is_created_only_by_a_writer_that_finishes),
        SCRATCH_TEST(a_second_appender_is_refused_and_an_abandoned_one_restores),
        SCRATCH_TEST(what_cannot_be_added_to_is_left_alone),
        SCRATCH_TEST(fields_that_share_an_id_get_one_dictionary),
        SCRATCH_TEST(a_failed_allocation_or_a_full_disk_restores_the_file),
        SCRATCH_TEST(old_batches_survive_a_kill_at_any_byte),
    };
    return cmocka_run_group_tests(tests, make_tables, free_tables);
}
