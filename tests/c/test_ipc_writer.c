/* The writer and its sinks: refusals, failures, signals, and paths. */
#define _POSIX_C_SOURCE 200809L

#include "support/secretive.h"
#include "support/written.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

/* A small batch, one that is larger than a pipe holds, and a small one. */
static const bow_table *table;
static bow_buffer stream;

static int make_stream(void **state) {
    (void)state;
    const bow_schema *schema = written_schema("a: int64 not null, b: string");
    uint64_t seed = 1;
    const bow_batch *batches[3];
    for (int i = 0; i < 3; i++) {
        batches[i] = secretive_batch(schema, i == 1 ? 30000 : 5, &seed, NULL);
    }
    table = written_table(batches, 3);
    stream = written_bytes(table, NULL);
    bow_field_release(schema);
    return 0;
}

static int free_stream(void **state) {
    (void)state;
    bow_table_release(table);
    bow_buffer_release(&stream);
    return 0;
}

static bow_status write_stream(bow_sink *sink, const bow_options *common) {
    bow_ipc_write_options options = {.common = common ? *common : (bow_options){0}};
    bow_ipc_writer *writer = NULL;
    BOW_TRY(bow_ipc_writer_open(&writer, sink, table->field, &options, &test_error));
    bow_status status = bow_ipc_writer_write_table(writer, table, &test_error);
    bow_status last = bow_ipc_writer_finish(writer, &test_error);
    assert_true(status == BOW_OK || last == status);
    bow_ipc_writer_release(writer);
    return last;
}

static void assert_looks_cut(const void *data, size_t size) {
    const bow_table *read = NULL;
    assert_fails(bow_ipc_decode(&read, data, size, NULL, &test_error), BOW_TRUNCATED, "");
}

static bow_ipc_writer *writer_into(bow_buffer *bytes, const bow_schema *schema) {
    bow_sink *sink = NULL;
    bow_ipc_writer *writer = NULL;
    assert_ok(bow_sink_to_buffer(&sink, bytes, NULL, &test_error));
    assert_ok(bow_ipc_writer_open(&writer, sink, schema, NULL, &test_error));
    return writer;
}

/* ---- Batches ---- */

static bow_status write_one(bow_ipc_writer *writer, const char *text, const char *value) {
    const bow_schema *schema = written_schema(text);
    bow_builder *builder = NULL;
    const bow_batch *batch = NULL;
    assert_ok(bow_builder_create(&builder, schema, NULL, &test_error));
    bow_builder_append_string(bow_builder_child(builder, 0), value);
    assert_ok(bow_builder_finish(&batch, builder, &test_error));
    bow_status status = bow_ipc_writer_write(writer, batch, &test_error);
    bow_array_release(batch);
    bow_builder_release(builder);
    bow_field_release(schema);
    return status;
}

TEST(a_batch_that_does_not_fit_is_refused_and_changes_nothing) {
    const bow_schema *schema = written_schema("c: string not null");
    bow_buffer bytes = {0};
    bow_ipc_writer *writer = writer_into(&bytes, schema);
    assert_fails(write_one(writer, "c: large_string", "a"), BOW_INVALID, "large_string");
    assert_fails(write_one(writer, "d: string", "a"), BOW_INVALID, "does not match");
    assert_fails(write_one(writer, "c: string", NULL), BOW_INVALID, "null");
    assert_fails(bow_ipc_writer_write_table(writer, table, &test_error), BOW_INVALID, "not match");
    assert_ok(write_one(writer, "c: string", "a"));
    assert_ok(write_one(writer, "c: string not null", "b"));
    assert_ok(bow_ipc_writer_finish(writer, &test_error));
    assert_fails(write_one(writer, "c: string", "a"), BOW_MISUSE, "finished");
    bow_ipc_writer_release(writer);
    assert_parts(bytes, "SBBE");
    bow_buffer_release(&bytes);
    bow_field_release(schema);
}

TEST(a_struct_with_null_rows_is_no_batch) {
    bow_builder *builder = NULL;
    const bow_schema *schema = written_schema("s: struct<a: int8>");
    const bow_array *rows = NULL;
    assert_ok(bow_builder_create(&builder, schema->children, NULL, &test_error));
    bow_builder_append_null(builder);
    assert_ok(bow_builder_finish(&rows, builder, &test_error));
    bow_buffer bytes = {0};
    bow_ipc_writer *writer = writer_into(&bytes, schema->children);
    assert_fails(bow_ipc_writer_write(writer, rows, &test_error), BOW_INVALID, "null rows");
    bow_ipc_writer_release(writer);
    bow_buffer_release(&bytes);
    bow_array_release(rows);
    bow_builder_release(builder);
    bow_field_release(schema);
}

static bow_status give_one_then_fail(const bow_array **out, void *calls, bow_error *error) {
    if ((*(int *)calls)++ > 0) {
        return bow_error_set(error, BOW_PRODUCER, "the scan died");
    }
    *out = bow_array_retain(table->chunks[0]);
    return BOW_OK;
}

TEST(a_reader_is_written_whole_or_fails_the_writer) {
    bow_buffer bytes = {0};
    bow_reader *reader = NULL;
    bow_ipc_writer *writer = writer_into(&bytes, table->field);
    assert_ok(bow_table_read(&reader, table, &test_error));
    assert_ok(bow_ipc_writer_write_all(writer, reader, &test_error));
    assert_ok(bow_ipc_writer_finish(writer, &test_error));
    bow_reader_release(reader);
    bow_ipc_writer_release(writer);
    assert_same_bytes(bytes, stream);

    int calls = 0;
    bytes.size = 0;
    writer = writer_into(&bytes, table->field);
    bow_reader_callbacks callbacks = {.next = give_one_then_fail, .context = &calls};
    assert_ok(bow_reader_create(&reader, table->field, callbacks, NULL, &test_error));
    assert_fails(bow_ipc_writer_write_all(writer, reader, &test_error), BOW_PRODUCER, "died");
    assert_fails(bow_ipc_writer_finish(writer, &test_error), BOW_PRODUCER, "died");
    bow_reader_release(reader);
    bow_ipc_writer_release(writer);
    assert_looks_cut(bytes.data, bytes.size);
    bow_buffer_release(&bytes);
}

/* ---- Memory and callbacks ---- */

TEST(fixed_memory_takes_the_measured_size_and_no_less) {
    char *room = test_malloc(stream.size + 1);
    bow_sink *sink = NULL;
    assert_ok(bow_sink_to_memory(&sink, room + 1, stream.size, NULL, &test_error));
    assert_ok(write_stream(sink, NULL));
    assert_memory_equal(room + 1, stream.data, stream.size);

    assert_ok(bow_sink_to_memory(&sink, room, stream.size - 1, NULL, &test_error));
    assert_fails(write_stream(sink, NULL), BOW_IO, "does not fit");
    assert_int_equal(test_error.system_code, ENOSPC);
    test_free(room);
}

typedef struct recorder {
    bow_buffer bytes;
    int calls;
    int failing_call;
    int releases;
} recorder;

static bow_status recorder_extend(void **out, void *context, size_t size, bow_error *error) {
    recorder *self = context;
    if (++self->calls == self->failing_call) {
        return self->calls % 2 ? BOW_IO : bow_error_set(error, BOW_IO, "the callback gave up");
    }
    BOW_TRY(bow_buffer_reserve(&self->bytes, (int64_t)size, error));
    *out = self->bytes.data + self->bytes.size;
    self->bytes.size += size;
    return BOW_OK;
}

static bow_status recorder_write(void *context, const void *data, size_t size, bow_error *error) {
    void *to = NULL;
    BOW_TRY(recorder_extend(&to, context, size, error));
    assert_true(to && memcpy(to, data, size));
    return BOW_OK;
}

static void recorder_release(void *context) { ((recorder *)context)->releases++; }

static void check_each_callback_failing(bow_sink_callbacks callbacks) {
    bow_status status = BOW_IO;
    for (int failing_call = 2; status != BOW_OK; failing_call++) {
        recorder output = {.failing_call = failing_call};
        bow_sink *sink = NULL;
        callbacks.context = &output;
        callbacks.release = recorder_release;
        assert_ok(bow_sink_create(&sink, callbacks, NULL, &test_error));
        status = write_stream(sink, NULL);
        if (output.calls < failing_call) {
            assert_ok(status);
            assert_same_bytes(output.bytes, stream);
        } else {
            assert_fails(status, BOW_IO, "callback");
            assert_looks_cut(output.bytes.data, output.bytes.size);
        }
        assert_int_equal(output.releases, 1);
        bow_buffer_release(&output.bytes);
    }
}

TEST(each_callback_may_fail) {
    check_each_callback_failing((bow_sink_callbacks){.write = recorder_write});
    check_each_callback_failing((bow_sink_callbacks){.extend = recorder_extend});
    recorder output = {0};
    bow_sink *sink = NULL;
    bow_sink_callbacks neither = {.release = recorder_release, .context = &output};
    assert_fails(bow_sink_create(&sink, neither, NULL, &test_error), BOW_MISUSE, "one of");
    assert_int_equal(output.releases, 1);
}

/* ---- Descriptors ---- */

static bow_status write_stream_to(int descriptor, const bow_options *options) {
    bow_sink *sink = NULL;
    BOW_TRY(bow_sink_from_descriptor(&sink, descriptor, NULL, &test_error));
    return write_stream(sink, options);
}

typedef struct drain {
    int descriptor;
    bow_buffer bytes;
} drain;

static void *drain_in_sips(void *context) {
    drain *self = context;
    char sip[777];
    for (ssize_t size; (size = read(self->descriptor, sip, sizeof sip)) != 0;) {
        (void)bow_buffer_append(&self->bytes, sip, size, NULL);
    }
    return NULL;
}

static void ignore_alarm(int number) { (void)number; }

/* With no SA_RESTART, so that system calls are interrupted. */
static void ring_alarms(bool is_on) {
    struct sigaction action = {.sa_handler = ignore_alarm};
    struct timeval period = {.tv_usec = is_on ? 2000 : 0};
    assert_int_equal(sigaction(SIGALRM, &action, NULL), 0);
    assert_int_equal(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL), 0);
}

TEST(short_and_interrupted_writes_lose_nothing) {
    for (int flags = 0; flags <= O_NONBLOCK; flags += O_NONBLOCK) {
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        assert_int_equal(fcntl(ends[1], F_SETFL, flags), 0);
        drain reader = {.descriptor = ends[0]};
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, drain_in_sips, &reader), 0);
        ring_alarms(true);
        assert_ok(write_stream_to(ends[1], NULL));
        ring_alarms(false);
        close(ends[1]);
        pthread_join(thread, NULL);
        close(ends[0]);
        assert_same_bytes(reader.bytes, stream);
        bow_buffer_release(&reader.bytes);
    }
}

TEST(a_closed_pipe_is_an_error_and_no_signal) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    assert_true(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    assert_fails(write_stream_to(ends[1], NULL), BOW_IO, "cannot write");
    assert_int_equal(test_error.system_code, EPIPE);
    close(ends[1]);
    assert_fails(write_stream_to(ends[1], NULL), BOW_IO, "descriptor");
}

static bool is_cancelled_at_zero(void *countdown) { return (*(int *)countdown)-- <= 0; }

TEST(a_writer_can_be_cancelled_while_nobody_reads) {
    for (int asks = 0; asks < 8; asks++) {
        int ends[2];
        int countdown = asks;
        assert_int_equal(pipe(ends), 0);
        bow_options options = {.is_cancelled = is_cancelled_at_zero, .cancel_context = &countdown};
        ring_alarms(true);
        assert_fails(write_stream_to(ends[1], &options), BOW_CANCELLED, "");
        ring_alarms(false);
        close(ends[1]);
        drain reader = {.descriptor = ends[0]};
        drain_in_sips(&reader);
        close(ends[0]);
        assert_looks_cut(reader.bytes.data, reader.bytes.size);
        bow_buffer_release(&reader.bytes);
    }
}

TEST(a_batch_is_in_the_file_when_its_write_returns) {
    int descriptor = open("out", O_WRONLY | O_CREAT, 0600);
    bow_sink *sink = NULL;
    bow_ipc_writer *writer = NULL;
    assert_ok(bow_sink_from_descriptor(&sink, descriptor, NULL, &test_error));
    assert_ok(bow_ipc_writer_open(&writer, sink, table->field, NULL, &test_error));
    assert_ok(bow_ipc_writer_write(writer, table->chunks[0], &test_error));
    assert_file_holds("out", stream.data, (size_t)bow_ipc_writer_position(writer));
    bow_ipc_writer_release(writer);
    close(descriptor);
    bow_buffer bytes = read_whole_file("out");
    assert_looks_cut(bytes.data, bytes.size);
    bow_buffer_release(&bytes);
}

/* ---- Paths ---- */

static bow_status write_stream_at(const bow_options *options, void *path) {
    bow_sink *sink = NULL;
    BOW_TRY(bow_sink_open(&sink, path, options, &test_error));
    return write_stream(sink, options);
}

TEST(a_path_is_replaced_through_its_link_and_keeps_its_mode) {
    write_whole_file("real", "old", 3);
    assert_int_equal(chmod("real", 0640), 0);
    assert_int_equal(symlink("real", "link"), 0);
    assert_int_equal(symlink("new", "dangling"), 0);
    assert_ok(write_stream_at(NULL, "link"));
    assert_ok(write_stream_at(NULL, "dangling"));
    assert_file_holds("real", stream.data, stream.size);
    assert_file_holds("new", stream.data, stream.size);
    struct stat info;
    assert_int_equal(lstat("real", &info), 0);
    assert_int_equal(info.st_mode & 0777, 0640);
    assert_int_equal(count_scratch_files(), 4);
}

static bow_status replace_old_file(const bow_options *options, void *path) {
    write_whole_file(path, "old", 3);
    bow_status status = write_stream_at(options, path);
    assert_file_holds(path, status == BOW_OK ? stream.data : "old",
                      status == BOW_OK ? stream.size : 3);
    assert_int_equal(count_scratch_files(), 1);
    return status;
}

TEST(a_failure_leaves_the_old_file) {
    fail_each_allocation(replace_old_file, "out");
    struct rlimit before;
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){stream.size - 1, before.rlim_max}),
                     0);
    bow_status status = replace_old_file(NULL, "out");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_fails(status, BOW_IO, "cannot write");
}

TEST(a_path_that_cannot_be_written_is_named) {
    assert_int_equal(symlink("loop", "loop"), 0);
    assert_fails(write_stream_at(NULL, "missing/out"), BOW_IO, "missing/out");
    assert_fails(write_stream_at(NULL, "loop"), BOW_IO, "loop");
    assert_fails(write_stream_at(NULL, "."), BOW_IO, "directory");
    assert_fails(write_stream_at(NULL, ""), BOW_IO, "No such file");
    assert_int_equal(count_scratch_files(), 1);
}

TEST(a_pipe_or_a_named_descriptor_is_written_directly) {
    assert_int_equal(mkfifo("pipe", 0600), 0);
    drain reader = {.descriptor = open("pipe", O_RDONLY | O_NONBLOCK)};
    bow_sink *sink = NULL;
    assert_ok(bow_sink_open(&sink, "pipe", NULL, &test_error));
    assert_int_equal(fcntl(reader.descriptor, F_SETFL, 0), 0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, drain_in_sips, &reader), 0);
    assert_ok(write_stream(sink, NULL));
    pthread_join(thread, NULL);
    close(reader.descriptor);
    assert_same_bytes(reader.bytes, stream);
    bow_buffer_release(&reader.bytes);

    int descriptor = open("out", O_WRONLY | O_CREAT, 0600);
    char path[32];
    (void)snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    assert_ok(write_stream_at(NULL, path));
    assert_int_equal(descriptor < 0 ? -1 : lseek(descriptor, 0, SEEK_CUR), stream.size);
    close(descriptor);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_that_does_not_fit_is_refused_and_changes_nothing),
        cmocka_unit_test(a_struct_with_null_rows_is_no_batch),
        cmocka_unit_test(a_reader_is_written_whole_or_fails_the_writer),
        cmocka_unit_test(fixed_memory_takes_the_measured_size_and_no_less),
        cmocka_unit_test(each_callback_may_fail),
        cmocka_unit_test(short_and_interrupted_writes_lose_nothing),
        cmocka_unit_test(a_closed_pipe_is_an_error_and_no_signal),
        cmocka_unit_test(a_writer_can_be_cancelled_while_nobody_reads),
        SCRATCH_TEST(a_batch_is_in_the_file_when_its_write_returns),
        SCRATCH_TEST(a_path_is_replaced_through_its_link_and_keeps_its_mode),
        SCRATCH_TEST(a_failure_leaves_the_old_file),
        SCRATCH_TEST(a_path_that_cannot_be_written_is_named),
        SCRATCH_TEST(a_pipe_or_a_named_descriptor_is_written_directly),
    };
    return cmocka_run_group_tests(tests, make_stream, free_stream);
}
