/* Everything that touches a file, with each system call failing in turn. */
#define _POSIX_C_SOURCE 200809L

#include "support/written.h"

#include "base/memory.h"
#include "platform/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* ---- The faults ---- */

typedef struct fault {
    int code;
    bool only_transfers; /* reads and writes */
    bool only_writes;
    bool lasts;    /* for every later call too */
    size_t sliver; /* the most that one transfer moves, unless it is 0 */
} fault;

static const fault faults[] = {
    {.code = EIO},
    {.code = EIO, .sliver = 100},
    {.code = EINTR, .only_transfers = true, .sliver = 100},
    {.code = ENOSPC, .only_writes = true, .lasts = true, .sliver = 100},
    {.code = EPIPE, .only_writes = true},
};

static fault planned;
static int64_t calls_left; /* before the one that fails */
static bool has_failed;
static bool close_has_failed;

typedef enum call_kind { OTHER_CALL, READ_CALL, WRITE_CALL } call_kind;

static int next_result(call_kind kind) {
    if (!planned.code || (planned.only_transfers && kind == OTHER_CALL) ||
        (planned.only_writes && kind != WRITE_CALL)) {
        return 0;
    }
    bool fails = calls_left-- == 0 || (has_failed && planned.lasts);
    has_failed |= fails;
    return fails ? planned.code : 0;
}

static size_t shortened(size_t size) {
    return planned.sliver && planned.sliver < size ? planned.sliver : size;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
#define WRAPPER(name, parameters)                                                                  \
    int __real_bow_os_##name parameters;                                                           \
    int __wrap_bow_os_##name parameters;                                                           \
    int __wrap_bow_os_##name parameters

#define MAY_FAIL(name, parameters, arguments)                                                      \
    WRAPPER(name, parameters) {                                                                    \
        int code = next_result(OTHER_CALL);                                                        \
        return code ? code : __real_bow_os_##name arguments;                                       \
    }

#define MAY_NOT_OPEN(name, parameters, arguments)                                                  \
    WRAPPER(name, parameters) {                                                                    \
        int code = next_result(OTHER_CALL);                                                        \
        *file = -1;                                                                                \
        return code ? code : __real_bow_os_##name arguments;                                       \
    }

MAY_NOT_OPEN(open, (int *file, const char *path, bow_os_access access), (file, path, access))
MAY_NOT_OPEN(open_temporary, (int *file), (file))
MAY_FAIL(inspect, (bow_os_file_info * out, int file), (out, file))
MAY_FAIL(tell, (int64_t *position, int file), (position, file))
MAY_FAIL(seek, (int file, int64_t position), (file, position))
MAY_FAIL(map, (const void **data, int file, int64_t size), (data, file, size))
MAY_FAIL(truncate, (int file, int64_t size), (file, size))
MAY_FAIL(lock, (int file), (file))
MAY_FAIL(replacement_commit, (bow_os_replacement * replacement), (replacement))

WRAPPER(replacement_open, (int *file, bow_os_replacement *replacement, const char *path)) {
    /* The empty path makes the real call fail, and leave what a failure does. */
    int code = next_result(OTHER_CALL);
    int real = __real_bow_os_replacement_open(file, replacement, code ? "" : path);
    return code ? code : real;
}

WRAPPER(close, (int file)) {
    assert_int_equal(__real_bow_os_close(file), 0);
    int code = next_result(OTHER_CALL);
    close_has_failed |= code != 0;
    return code;
}

WRAPPER(read, (size_t *count, int file, void *buffer, size_t capacity)) {
    int code = next_result(READ_CALL);
    *count = 0;
    return code ? code : __real_bow_os_read(count, file, buffer, shortened(capacity));
}

WRAPPER(read_at, (size_t *count, int file, void *buffer, size_t capacity, int64_t position)) {
    int code = next_result(READ_CALL);
    *count = 0;
    return code ? code : __real_bow_os_read_at(count, file, buffer, shortened(capacity), position);
}

WRAPPER(write, (size_t *count, int file, bow_os_kind kind, const bow_string *pieces, int64_t n)) {
    int code = next_result(WRITE_CALL);
    bow_string first = {pieces->data, shortened(pieces->size)};
    bool is_short = planned.sliver && first.size > 0;
    *count = 0;
    return code ? code
                : __real_bow_os_write(count, file, kind, is_short ? &first : pieces,
                                      is_short ? 1 : n);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)

/* ---- Running a job under each ---- */

typedef struct job {
    int route;
    int task;
    bow_ipc_format format;
    const bow_table *table;
    bow_buffer contents; /* of "data" at the start */
    /* Leaves what it made or saw in `result`, whether or not it fails. */
    bow_status (*run)(bow_buffer *result, const struct job *self, const bow_options *options);
    void (*check_failure)(const struct job *self, bow_buffer result);
} job;

static int count_descriptors(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < 64; descriptor++) {
        count += fcntl(descriptor, F_GETFD) >= 0;
    }
    return count;
}

static bow_status run_once(bow_buffer *result, const job *self, fault kind, int64_t call) {
    write_whole_file("data", self->contents.data, self->contents.size);
    int n_descriptors = count_descriptors();
    test_heap heap = {0};
    planned = kind, calls_left = call, has_failed = close_has_failed = false;
    bow_status status =
        self->run(result, self, &(bow_options){.allocator = test_heap_allocator(&heap)});
    planned = (fault){0};
    assert_int_equal(heap.live_blocks, 0);
    assert_int_equal(count_descriptors(), n_descriptors);
    assert_int_equal(count_scratch_files(), 1);
    return status;
}

/* The job gives the right result, or the very error that it met. */
static void fail_each_call(const job *self) {
    bow_buffer expected = {0};
    assert_ok(run_once(&expected, self, (fault){0}, 0));
    assert_true(expected.size > 0);
    int n_failures = 0;
    for (const fault *kind = faults; kind < faults + sizeof faults / sizeof *faults; kind++) {
        has_failed = true;
        for (int64_t call = 0; has_failed; call++) {
            bow_buffer result = {0};
            bow_status status = run_once(&result, self, *kind, call);
            if (status == BOW_OK || !has_failed || kind->code == EINTR) {
                assert_ok(status);
                assert_same_bytes(result, expected);
            } else {
                assert_fails(status, BOW_IO, "");
                assert_int_equal(test_error.system_code, kind->code);
                self->check_failure(self, result);
                n_failures++;
            }
            bow_buffer_release(&result);
        }
    }
    assert_true(n_failures > 0);
    bow_buffer_release(&expected);
}

static job job_with_table(bow_ipc_format format) {
    const bow_schema *schema = written_schema("d: dictionary<values=string, indices=int8>");
    const bow_batch *batches[] = {written_words(schema, "a b a "), written_words(schema, "c a ")};
    job self = {.format = format, .table = written_table(batches, 2)};
    self.contents = written_bytes(self.table, &(bow_ipc_write_options){.format = format});
    bow_field_release(schema);
    return self;
}

static void release_job(job *self) {
    bow_table_release(self->table);
    bow_buffer_release(&self->contents);
}

/* ---- Reading ---- */

enum { FROM_PATH, FROM_MAP, FROM_DESCRIPTOR, FROM_PIPE, N_SOURCES };
enum { READ_ALL, READ_LAST, WALK, SALVAGE, N_READ_TASKS };

static bow_status note_part(void *result, const bow_ipc_part *part, bow_error *error) {
    return bow_buffer_append(result, &part->offset, sizeof part->offset, error);
}

static void refuse_loss(void *context, const bow_ipc_loss *loss) {
    (void)context;
    fail_msg("a failed call was taken for damage: %s", loss->cause->message);
}

static bow_status note_batch(bow_buffer *result, const bow_batch *batch) {
    bow_status status = bow_value_print_json(result, batch, batch->length - 1, &test_error);
    bow_array_release(batch);
    return status;
}

static bow_status note_batches(bow_buffer *result, bow_reader *reader, bool only_last) {
    const bow_batch *batch = NULL;
    if (only_last) {
        int64_t length = 0;
        BOW_TRY(bow_ipc_reader_batch_length(&length, reader, 1, &test_error));
        assert_int_equal(length, 2);
        BOW_TRY(bow_ipc_reader_batch(&batch, reader, 1, &test_error));
        return note_batch(result, batch);
    }
    for (;;) {
        BOW_TRY(bow_reader_next(&batch, reader, &test_error));
        if (!batch) {
            return BOW_OK;
        }
        assert_ok(note_batch(result, batch));
    }
}

static bow_status read_source(bow_buffer *result, const job *self, bow_source *source,
                              const bow_options *options) {
    if (self->task == WALK) {
        return bow_ipc_walk(source, note_part, result, options, &test_error);
    }
    bow_reader *reader = NULL;
    bow_ipc_read_options whole = {.common = *options, .whole_input = true};
    BOW_TRY(self->task == SALVAGE
                ? bow_ipc_salvage(&reader, source, refuse_loss, NULL, options, &test_error)
                : bow_ipc_reader_open(&reader, source, &whole, &test_error));
    bow_status status =
        note_batches(result, reader, self->task == READ_LAST && self->format == BOW_IPC_FILE);
    bow_reader_release(reader);
    return status;
}

static int pipe_holding(bow_buffer bytes) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], bytes.data, bytes.size), bytes.size);
    close(ends[1]);
    return ends[0];
}

static bow_status read_data(bow_buffer *result, const job *self, const bow_options *options) {
    int file = self->route == FROM_PIPE ? pipe_holding(self->contents) : open("data", O_RDONLY);
    bow_source *source = NULL;
    bow_status status =
        self->route == FROM_PATH  ? bow_source_open(&source, "data", options, &test_error)
        : self->route == FROM_MAP ? bow_source_map(&source, "data", options, &test_error)
                                  : bow_source_from_descriptor(&source, file, options, &test_error);
    status = status == BOW_OK ? read_source(result, self, source, options) : status;
    assert_int_equal(close(file), 0);
    return status;
}

static void check_file_is_as_it_was(const job *self, bow_buffer result) {
    (void)result;
    assert_file_holds("data", self->contents.data, self->contents.size);
}

TEST(each_call_of_a_reader_may_fail) {
    for (bow_ipc_format format = BOW_IPC_STREAM; format <= BOW_IPC_FILE; format++) {
        job self = job_with_table(format);
        self.run = read_data;
        self.check_failure = check_file_is_as_it_was;
        for (self.route = 0; self.route < N_SOURCES; self.route++) {
            for (self.task = 0; self.task < N_READ_TASKS; self.task++) {
                fail_each_call(&self);
            }
        }
        release_job(&self);
    }
}

/* ---- Writing ---- */

enum { TO_PATH, TO_DESCRIPTOR, TO_END, N_SINKS };
enum { WRITE_TABLE, WRITE_ALL, WRITE_EACH, WRITE_JSON, WRITE_TEXT, N_WRITE_TASKS };

static bow_status write_batches(bow_ipc_writer *writer, const job *self, bow_reader *reader) {
    if (self->task == WRITE_TABLE) {
        BOW_TRY(bow_ipc_writer_write_table(writer, self->table, &test_error));
    } else if (self->task == WRITE_ALL) {
        BOW_TRY(bow_ipc_writer_write_all(writer, reader, &test_error));
    }
    /* A failure here must come again from the finish. */
    for (int64_t i = 0; self->task == WRITE_EACH && i < self->table->n_chunks; i++) {
        (void)bow_ipc_writer_write(writer, self->table->chunks[i], NULL);
    }
    return bow_ipc_writer_finish(writer, &test_error);
}

static bow_status write_rows(const job *self, int file, bow_reader *reader,
                             const bow_options *options) {
    bow_sink *sink = NULL;
    if (self->route != TO_END) {
        BOW_TRY(self->route == TO_PATH
                    ? bow_sink_open(&sink, "data", options, &test_error)
                    : bow_sink_from_descriptor(&sink, file, options, &test_error));
    }
    if (self->task >= WRITE_JSON) {
        return self->task == WRITE_JSON ? bow_reader_write_jsonl(sink, reader, options, &test_error)
                                        : bow_reader_write_table(sink, reader, NULL, &test_error);
    }
    bow_ipc_write_options how = {.common = *options, .format = self->format};
    const bow_schema *schema = self->table->field;
    bow_ipc_writer *writer = NULL;
    BOW_TRY(sink ? bow_ipc_writer_open(&writer, sink, schema, &how, &test_error)
                 : bow_ipc_writer_append(&writer, "data", schema, &how, &test_error));
    bow_status status = write_batches(writer, self, reader);
    bow_ipc_writer_release(writer);
    return status;
}

static bow_status write_data(bow_buffer *result, const job *self, const bow_options *options) {
    int file = open("data", O_WRONLY | (self->route == TO_DESCRIPTOR ? O_TRUNC : 0));
    bow_reader *reader = NULL;
    assert_ok(bow_table_read(&reader, self->table, &test_error));
    bow_status status = write_rows(self, file, reader, options);
    bow_reader_release(reader);
    assert_int_equal(close(file), 0);
    *result = read_whole_file("data");
    return status;
}

static void assert_old_batches_can_be_saved(const bow_table *old) {
    bow_source *source = NULL;
    bow_reader *reader = NULL;
    const bow_table *saved = NULL;
    assert_ok(bow_source_open(&source, "data", NULL, &test_error));
    assert_ok(bow_ipc_salvage(&reader, source, NULL, NULL, NULL, &test_error));
    assert_ok(bow_table_collect(&saved, reader, &test_error));
    assert_true(saved->n_chunks >= old->n_chunks);
    for (int64_t i = 0; i < old->n_chunks; i++) {
        assert_true(bow_array_equals(saved->chunks[i], old->chunks[i]));
    }
    bow_table_release(saved);
    bow_reader_release(reader);
}

static void check_failed_write(const job *self, bow_buffer result) {
    /* An appender cannot put the old end back with no room to write, or with no descriptor. */
    if (self->route == TO_END && (test_error.system_code == ENOSPC || close_has_failed)) {
        assert_old_batches_can_be_saved(self->table);
    } else if (self->route != TO_DESCRIPTOR) {
        assert_same_bytes(result, self->contents);
    }
}

TEST(each_call_of_a_writer_may_fail) {
    for (bow_ipc_format format = BOW_IPC_STREAM; format <= BOW_IPC_FILE; format++) {
        job self = job_with_table(format);
        self.run = write_data;
        self.check_failure = check_failed_write;
        for (self.route = 0; self.route < N_SINKS; self.route++) {
            int n_tasks = self.route == TO_END ? WRITE_JSON : N_WRITE_TASKS;
            for (self.task = 0; self.task < n_tasks; self.task++) {
                fail_each_call(&self);
            }
        }
        release_job(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(each_call_of_a_reader_may_fail),
        SCRATCH_TEST(each_call_of_a_writer_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
