/* The same input by every route: whole, cut, damaged, and with reads and allocations failing. */
#define _POSIX_C_SOURCE 200809L

#include "support/handmade.h"
#include "support/secretive.h"
#include "support/written.h"

#include "base/math.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const char every_layout[] =
    "a: int64, b: string, c: list<bool>, d: dictionary<values=string, indices=int16>, "
    "e: string_view, f: struct<g: null, h: fixed_size_list<int8>[2]>";

static const bow_table *random_table(const char *columns, int64_t n_batches, int64_t rows) {
    const bow_schema *schema = written_schema(columns);
    const bow_batch *batches[8];
    uint64_t seed = 7;
    for (int64_t i = 0; i < n_batches; i++) {
        batches[i] = secretive_batch(schema, rows, &seed, NULL);
    }
    bow_field_release(schema);
    return written_table(batches, n_batches);
}

/* ---- Routes ---- */

typedef enum route {
    SHARED,
    MISALIGNED,
    COPIED,
    SEEKING,
    TRICKLE,
    PUSHED,
    PATH,
    MAPPED,
    DESCRIPTOR,
    PIPE,
    N_ROUTES
} route;

typedef struct feed {
    bow_string bytes;
    size_t step; /* the most that one read or push gives */
    size_t position;
    size_t n_given;
    int64_t calls_left; /* before one fails; 0 for never */
    int descriptor;
    int n_releases;
} feed;

static bow_status count_feed_call(feed *self, bow_error *error) {
    return --self->calls_left == 0 ? bow_error_set(error, BOW_IO, "the feed broke") : BOW_OK;
}

static size_t next_step(const feed *self, size_t capacity) {
    size_t left =
        self->bytes.size - (size_t)bow_min((int64_t)self->position, (int64_t)self->bytes.size);
    return (size_t)bow_min((int64_t)left, bow_min((int64_t)capacity, (int64_t)self->step));
}

static bow_status read_feed(size_t *count, void *context, void *buffer, size_t capacity,
                            bow_error *error) {
    feed *self = context;
    *count = next_step(self, capacity);
    memcpy(buffer, self->bytes.data + (*count ? self->position : 0), *count);
    self->position += *count;
    self->n_given += *count;
    return count_feed_call(self, error);
}

static bow_status seek_feed(void *context, int64_t position, bow_error *error) {
    ((feed *)context)->position = (size_t)position;
    return count_feed_call(context, error);
}

static void release_feed(void *context) { ((feed *)context)->n_releases++; }

static void *pour_feed(void *context) {
    feed *self = context;
    for (ssize_t count = 1; count > 0 && self->position < self->bytes.size;) {
        count =
            write(self->descriptor, self->bytes.data + self->position, next_step(self, 1 << 20));
        self->position += count > 0 ? (size_t)count : 0;
    }
    close(self->descriptor);
    return NULL;
}

static bow_status collect_source(const bow_table **out, bow_source *source,
                                 const bow_ipc_read_options *options) {
    bow_reader *reader = NULL;
    BOW_TRY(bow_ipc_reader_open(&reader, source, options, &test_error));
    bow_status status = bow_table_collect(out, reader, &test_error);
    bow_reader_release(reader);
    return status;
}

static bow_status collect_descriptor(const bow_table **out, int descriptor,
                                     const bow_ipc_read_options *options) {
    bow_source *source = NULL;
    BOW_TRY(bow_source_from_descriptor(&source, descriptor, &options->common, &test_error));
    return collect_source(out, source, options);
}

static bow_status collect_pipe(const bow_table **out, feed *input,
                               const bow_ipc_read_options *options) {
    int ends[2];
    pthread_t writer;
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(fcntl(ends[0], F_SETFL, O_NONBLOCK), 0);
    input->descriptor = ends[1];
    assert_int_equal(pthread_create(&writer, NULL, pour_feed, input), 0);
    bow_status status = collect_descriptor(out, ends[0], options);
    close(ends[0]);
    pthread_join(writer, NULL);
    return status;
}

static bow_status collect_pushed(const bow_table **out, feed *input,
                                 const bow_ipc_read_options *options) {
    bow_ipc_decoder *decoder = NULL;
    BOW_TRY(bow_ipc_decoder_create(&decoder, options, &test_error));
    const bow_batch *batches[9];
    int64_t count = 0;
    bow_status status = BOW_OK;
    while (status == BOW_OK && next_step(input, 1) > 0 && !bow_ipc_decoder_ended(decoder)) {
        size_t size = next_step(input, PTRDIFF_MAX);
        char *copy = memcpy(malloc(size), input->bytes.data + input->position, size);
        bow_string piece = {copy, size};
        status = bow_ipc_decoder_push(&batches[count], decoder, &piece, &test_error);
        free(copy);
        input->position += size - piece.size;
        count += batches[count] != NULL;
    }
    bow_status last = bow_ipc_decoder_finish(decoder, &test_error);
    assert_true(status == BOW_OK || last == status);
    if (last == BOW_OK) {
        last = bow_table_create(out, bow_ipc_decoder_schema(decoder), batches, count, &test_error);
    }
    while (count > 0) {
        bow_array_release(batches[--count]);
    }
    bow_ipc_decoder_release(decoder);
    return last;
}

static bow_status open_route(bow_source **out, route way, feed *input, const bow_options *options) {
    bow_string bytes = input->bytes;
    if (way == SEEKING || way == TRICKLE) {
        bow_source_callbacks callbacks = {read_feed, way == SEEKING ? seek_feed : NULL,
                                          (int64_t)bytes.size, release_feed, input};
        return bow_source_create(out, callbacks, options, &test_error);
    }
    if (way == PATH || way == MAPPED) {
        write_whole_file("input", bytes.data, bytes.size);
        return (way == PATH ? bow_source_open : bow_source_map)(out, "input", options, &test_error);
    }
    /* The copy is exact, so that the sanitizer sees any overrun. */
    size_t shift = way == MISALIGNED || bytes.size == 0;
    char *copy = malloc(shift + bytes.size);
    memcpy(copy + shift, bytes.data, bytes.size);
    return (way == COPIED ? bow_source_copy_memory : bow_source_share_memory)(
        out, copy + shift, bytes.size, (bow_loan){free, copy}, options, &test_error);
}

static bow_status read_by(const bow_table **out, route way, feed *input,
                          const bow_ipc_read_options *options) {
    *out = NULL;
    if (way == PUSHED || way == PIPE) {
        return (way == PUSHED ? collect_pushed : collect_pipe)(out, input, options);
    }
    if (way == DESCRIPTOR) {
        write_whole_file("input", "odd", 3);
        int descriptor = open("input", O_RDWR | O_APPEND);
        assert_int_equal(write(descriptor, input->bytes.data, input->bytes.size),
                         input->bytes.size);
        lseek(descriptor, 3, SEEK_SET);
        bow_status status = collect_descriptor(out, descriptor, options);
        input->position = (size_t)lseek(descriptor, 0, SEEK_CUR) - 3;
        close(descriptor);
        return status;
    }
    bow_source *source = NULL;
    bow_status status = open_route(&source, way, input, &options->common);
    status = status == BOW_OK ? collect_source(out, source, options) : status;
    assert_int_equal(input->n_releases, way == SEEKING || way == TRICKLE);
    return status;
}

static feed feed_of(bow_buffer bytes, size_t step) {
    return (feed){.bytes = {bytes.data, bytes.size}, .step = step};
}

static const bow_ipc_read_options defaults;

static void assert_route_gives(const bow_table *expected, route way, feed *input,
                               const bow_ipc_read_options *options) {
    const bow_table *table = NULL;
    assert_ok(read_by(&table, way, input, options));
    assert_true(bow_table_equals(table, expected));
    bow_table_release(table);
}

/* Each format with each codec. */
enum { N_ENCODINGS = 6 };

static bow_buffer encode_as(const bow_table *table, int encoding) {
    bow_buffer bytes = {0};
    bow_ipc_write_options options = {.format = encoding % 2, .codec = encoding / 2};
    assert_ok(bow_ipc_encode(&bytes, table, &options, &test_error));
    return bytes;
}

static bool can_take(route way, int encoding) { return way != PUSHED || encoding % 2 == 0; }

/* ---- Tests ---- */

static void assert_all_routes_agree(const bow_table *table, int encoding, size_t step) {
    bow_buffer bytes = encode_as(table, encoding);
    const bow_table *selected = NULL;
    assert_ok(bow_table_select(&selected, table, (int64_t[]){table->field->n_children - 1, 0}, 2,
                               &test_error));
    bow_string names[] = {selected->field->children[0].name, selected->field->children[1].name};
    for (route way = 0; way < N_ROUTES; way++) {
        if (can_take(way, encoding)) {
            feed input = feed_of(bytes, step);
            assert_route_gives(
                table, way, &input,
                &(bow_ipc_read_options){.common = {.threads = 3}, .whole_input = true});
            input = feed_of(bytes, step);
            assert_route_gives(selected, way, &input,
                               &(bow_ipc_read_options){.columns = names, .n_columns = 2});
        }
    }
    bow_table_release(selected);
    bow_buffer_release(&bytes);
}

TEST(every_route_gives_the_same_values) {
    const bow_table *table = random_table(every_layout, 3, 40);
    for (int encoding = 0; encoding < N_ENCODINGS; encoding++) {
        assert_all_routes_agree(table, encoding, 61);
    }
    bow_table_release(table);
}

static const bow_table *counting_table(int64_t rows) {
    const bow_schema *schema = written_schema("a: int64, b: int64, c: int64, d: int64");
    int64_t *values = malloc((size_t)(rows + 4) * sizeof *values);
    for (int64_t i = 0; i < rows + 4; i++) {
        values[i] = i;
    }
    const bow_batch *batches[2];
    bow_builder *builder = NULL;
    assert_ok(bow_builder_create(&builder, schema, NULL, &test_error));
    for (int i = 0; i < 2; i++) {
        for (int c = 0; c < 4; c++) {
            bow_builder_append_values(bow_builder_child(builder, c), values + c + i, NULL, rows);
        }
        assert_ok(bow_builder_finish(&batches[i], builder, &test_error));
    }
    bow_builder_release(builder);
    bow_field_release(schema);
    free(values);
    return written_table(batches, 2);
}

TEST(large_bodies_are_read_in_parts_and_on_threads) {
    const bow_table *table = counting_table(70000);
    for (int encoding = 0; encoding < N_ENCODINGS; encoding++) {
        assert_all_routes_agree(table, encoding, 50021);
    }
    bow_table_release(table);
}

TEST(selection_reads_little_else) {
    const bow_table *table = counting_table(70000);
    bow_buffer bytes = encode_as(table, BOW_IPC_FILE);
    feed input = feed_of(bytes, PTRDIFF_MAX);
    const bow_table *column = NULL;
    assert_ok(read_by(&column, SEEKING, &input,
                      &(bow_ipc_read_options){.columns = &(bow_string){"c", 1}, .n_columns = 1}));
    assert_in_range(input.n_given, bytes.size / 5, bytes.size / 4 + 50000);
    bow_table_release(column);
    bow_table_release(table);
    bow_buffer_release(&bytes);
}

TEST(pieces_may_be_of_any_size) {
    const bow_table *table =
        random_table("a: int8, d: dictionary<values=string, indices=int8>", 2, 3);
    bow_buffer bytes = encode_as(table, BOW_IPC_STREAM);
    for (size_t step = 1; step <= bytes.size; step++) {
        for (route way = SEEKING; way <= PUSHED; way++) {
            feed input = feed_of(bytes, step);
            assert_route_gives(table, way, &input, &defaults);
        }
    }
    bow_table_release(table);
    bow_buffer_release(&bytes);
}

TEST(nothing_past_the_end_marker_is_consumed) {
    for (int is_legacy = 0; is_legacy <= 1; is_legacy++) {
        made_message schema = MADE_SCHEMA(.is_legacy = is_legacy);
        bow_buffer bytes = MADE_STREAM(schema, MADE_BATCH(.length = 3, .is_legacy = is_legacy),
                                       {.header = -1, .is_legacy = is_legacy});
        size_t size = bytes.size;
        assert_ok(bow_buffer_append(&bytes, "what comes next", 15, NULL));
        static const route ways[] = {SEEKING, TRICKLE, PUSHED, DESCRIPTOR};
        for (size_t i = 0; i < BOW_COUNT_OF(ways); i++) {
            feed input = feed_of(bytes, 1000);
            const bow_table *table = NULL;
            assert_ok(read_by(&table, ways[i], &input, &defaults));
            assert_int_equal(table->length, 3);
            assert_int_equal(input.position, size);
            bow_table_release(table);
        }
        bow_buffer_release(&bytes);
    }
}

TEST(a_cut_is_noticed_unless_it_is_between_a_streams_messages) {
    const bow_table *table =
        random_table("b: string, d: dictionary<values=int8, indices=int8>", 2, 3);
    for (int format = 0; format <= BOW_IPC_FILE; format++) {
        bow_buffer bytes = encode_as(table, format);
        part_list list = list_parts(bytes);
        const bow_ipc_part *next = &list.parts[1];
        for (size_t size = 1; size < bytes.size; size++) {
            bool is_between = format == BOW_IPC_STREAM && (int64_t)size == next->offset;
            next += is_between && next->kind != BOW_IPC_END_MARKER;
            for (route way = SHARED; way <= (format == BOW_IPC_FILE ? SEEKING : PUSHED); way++) {
                feed input = {.bytes = {bytes.data, size}, .step = 100};
                const bow_table *part = NULL;
                assert_fails(read_by(&part, way, &input, &defaults),
                             is_between ? BOW_OK : BOW_TRUNCATED, "");
                bow_table_release(part);
            }
        }
        bow_buffer_release(&bytes);
    }
    bow_table_release(table);
}

TEST(damage_is_judged_alike_by_every_route) {
    const bow_table *table = random_table(every_layout, 2, 5);
    uint64_t seed = 11;
    for (int encoding = 0; encoding < N_ENCODINGS; encoding++) {
        bow_buffer bytes = encode_as(table, encoding);
        for (int round = 0; round < 300; round++) {
            char *victim = bytes.data + test_random(&seed, bytes.size);
            char change = (char)(round % 2 ? 1 << test_random(&seed, 8) : 0xFF);
            *victim ^= change;
            feed input = feed_of(bytes, 100);
            const bow_table *first = NULL;
            bool is_read = read_by(&first, SHARED, &input, &defaults) == BOW_OK;
            for (route way = COPIED; way <= (encoding % 2 ? SEEKING : PUSHED); way++) {
                const bow_table *other = NULL;
                input = feed_of(bytes, 100);
                assert_int_equal(read_by(&other, way, &input, &defaults) == BOW_OK, is_read);
                assert_true(!is_read || bow_table_equals(first, other));
                bow_table_release(other);
            }
            bow_table_release(first);
            *victim ^= change;
        }
        bow_buffer_release(&bytes);
    }
    bow_table_release(table);
}

TEST(any_read_or_seek_may_fail) {
    const bow_table *table = random_table(every_layout, 2, 5);
    for (int format = 0; format <= BOW_IPC_FILE; format++) {
        bow_buffer bytes = encode_as(table, format);
        for (route way = SEEKING; way <= TRICKLE; way++) {
            for (int64_t call = 1, left = 0; left <= 0; call++) {
                feed input = feed_of(bytes, 300);
                input.calls_left = call;
                const bow_table *read = NULL;
                bow_status status = read_by(&read, way, &input, &defaults);
                left = input.calls_left;
                assert_fails(status, left > 0 ? BOW_OK : BOW_IO, left > 0 ? "" : "the feed broke");
                bow_table_release(read);
            }
        }
        bow_buffer_release(&bytes);
    }
    bow_table_release(table);
}

typedef struct attempt {
    route way;
    bow_buffer bytes;
} attempt;

static bow_status attempt_route(const bow_options *options, void *context) {
    const attempt *self = context;
    feed input = feed_of(self->bytes, 300);
    const bow_table *table = NULL;
    bow_string names[] = {BOW_STRING("e"), BOW_STRING("d")};
    bow_ipc_read_options read = {*options, self->way % 2 ? names : NULL, 2, true};
    bow_status status = read_by(&table, self->way, &input, &read);
    bow_table_release(table);
    return status;
}

TEST(any_allocation_may_fail) {
    const bow_table *table = random_table(every_layout, 3, 5);
    for (int encoding = 0; encoding < N_ENCODINGS; encoding++) {
        attempt self = {.bytes = {0}};
        bow_ipc_write_options options = {
            .format = encoding % 2, .codec = encoding / 2, .deltas = true};
        assert_ok(bow_ipc_encode(&self.bytes, table, &options, &test_error));
        if (options.format == BOW_IPC_STREAM) {
            assert_ok(bow_ipc_encode(&self.bytes, table, &options, &test_error));
        }
        for (self.way = 0; self.way < N_ROUTES; self.way++) {
            if (can_take(self.way, encoding)) {
                fail_each_allocation(attempt_route, &self);
            }
        }
        bow_buffer_release(&self.bytes);
    }
    bow_table_release(table);
}

TEST(a_batch_costs_one_allocation_and_shared_memory_no_copy) {
    const bow_table *table = random_table("a: int64, b: string_view, c: list<string>", 1, 64);
    const bow_batch *batch = table->chunks[0];
    const bow_table *repeated = NULL;
    assert_ok(
        bow_table_create(&repeated, table->field, (const bow_batch *[]){batch, batch}, 2, NULL));
    for (int encoding = 0; encoding < N_ENCODINGS; encoding++) {
        bow_buffer bytes = encode_as(repeated, encoding);
        for (route way = SHARED; way <= COPIED; way++) {
            test_heap heap = {0};
            bow_ipc_read_options options = {.common = {.allocator = test_heap_allocator(&heap)}};
            feed input = feed_of(bytes, 0);
            bow_source *source = NULL;
            bow_reader *reader = NULL;
            assert_ok(open_route(&source, way, &input, NULL));
            assert_ok(bow_ipc_reader_open(&reader, source, &options, &test_error));
            assert_ok(bow_reader_next(&batch, reader, &test_error));
            bow_array_release(batch);
            int64_t calls = heap.calls;
            int64_t live = heap.live_bytes;
            assert_ok(bow_reader_next(&batch, reader, &test_error));
            assert_int_equal(heap.calls, calls + 1);
            assert_int_equal(heap.live_bytes - live < bow_array_byte_size(batch),
                             way == SHARED && encoding < 2);
            bow_reader_release(reader);
            assert_true(bow_array_equals(batch, table->chunks[0]));
            bow_array_release(batch);
        }
        bow_buffer_release(&bytes);
    }
    bow_table_release(repeated);
    bow_table_release(table);
}

static void *resize_modestly(void *context, void *pointer, size_t old_size, size_t new_size) {
    (void)context, (void)old_size;
    assert_true(new_size < 1 << 20);
    return new_size > 0 ? realloc(pointer, new_size) : (free(pointer), NULL);
}

TEST(nothing_is_allocated_on_the_inputs_word_alone) {
    bow_ipc_read_options options = {.common = {.allocator = {resize_modestly, NULL}}};
    bow_buffer bytes =
        MADE_STREAM(MADE_SCHEMA(.n_fields = 0),
                    MADE_BATCH(MADE_BUFFERS({"?", 1}), .extra_body = INT64_C(1) << 34));
    for (int round = 0; round < 2; round++) {
        for (route way = 0; way < N_ROUTES; way++) {
            feed input = feed_of(bytes, 50);
            const bow_table *table = NULL;
            assert_fails(read_by(&table, way, &input, &options), BOW_TRUNCATED,
                         round == 0 ? "body" : "metadata");
        }
        bow_store_le32(bytes.data + 4, 200 << 20);
    }
    bow_buffer_release(&bytes);
}

TEST(the_push_decoder_takes_only_streams) {
    static const struct {
        bow_string bytes;
        bow_status status;
        const char *words;
    } cases[] = {
        {BOW_STRING("ARROW1\0\0"), BOW_UNSUPPORTED, "only a stream"},
        {BOW_STRING("PAR1"), BOW_INVALID, "Parquet"},
        {BOW_STRING(""), BOW_TRUNCATED, "before a schema"},
        {BOW_STRING("\xFF\xFF\xFF\xFF\0\0\0\x7F"), BOW_LIMIT, "metadata_bytes"},
    };
    for (size_t i = 0; i < BOW_COUNT_OF(cases); i++) {
        const bow_table *table = NULL;
        assert_fails(
            read_by(&table, PUSHED, &(feed){.bytes = cases[i].bytes, .step = 3}, &defaults),
            cases[i].status, cases[i].words);
    }
}

TEST(what_cannot_be_read_is_an_io_error) {
    bow_source *source = NULL;
    assert_fails(bow_source_open(&source, "absent", NULL, &test_error), BOW_IO, "'absent'");
    assert_int_equal(test_error.system_code, ENOENT);
    assert_fails(bow_source_map(&source, ".", NULL, &test_error), BOW_IO, "");
    assert_int_equal(test_error.system_code, EISDIR);
    assert_fails(bow_source_from_descriptor(&source, -1, NULL, &test_error), BOW_IO, "descriptor");
    assert_fails(bow_source_create(&source, (bow_source_callbacks){0}, NULL, &test_error),
                 BOW_MISUSE, "read callback");

    const bow_table *table = NULL;
    int descriptor = open("input", O_WRONLY | O_CREAT, 0600);
    assert_fails(collect_descriptor(&table, descriptor, &defaults), BOW_IO, "cannot read");
    close(descriptor);
    assert_fails(read_by(&table, MAPPED, &(feed){.bytes = {"", 0}}, &defaults), BOW_INVALID,
                 "empty");
}

static bow_status read_badly(size_t *count, void *context, void *buffer, size_t capacity,
                             bow_error *error) {
    (void)buffer, (void)error;
    *count = capacity + 1;
    return *(bow_status *)context;
}

TEST(a_source_that_breaks_its_contract_is_an_error) {
    for (int fails = 0; fails <= 1; fails++) {
        bow_status result = fails ? BOW_IO : BOW_OK;
        bow_source *source = NULL;
        const bow_table *table = NULL;
        assert_ok(bow_source_create(&source,
                                    (bow_source_callbacks){.read = read_badly, .context = &result},
                                    NULL, &test_error));
        assert_fails(collect_source(&table, source, &defaults), fails ? BOW_IO : BOW_MISUSE,
                     fails ? "no message" : "more bytes");
    }
}

TEST(a_file_from_a_pipe_needs_a_temporary_directory) {
    const char *before = getenv("TMPDIR");
    char *kept = strdup(before ? before : "");
    const bow_table *table = NULL;
    setenv("TMPDIR", "absent", 1);
    bow_status status =
        read_by(&table, TRICKLE, &(feed){.bytes = {"ARROW1\0\0", 8}, .step = 8}, &defaults);
    setenv("TMPDIR", kept, 1);
    free(kept);
    assert_fails(status, BOW_IO, "temporary file");
}

TEST(a_file_that_shrinks_is_truncated) {
    const bow_table *table = counting_table(5000);
    bow_buffer bytes = encode_as(table, BOW_IPC_FILE);
    feed input = feed_of(bytes, 0);
    bow_source *source = NULL;
    bow_reader *reader = NULL;
    const bow_batch *batch = NULL;
    assert_ok(open_route(&source, PATH, &input, NULL));
    assert_ok(bow_ipc_reader_open(&reader, source, NULL, &test_error));
    assert_int_equal(truncate("input", 10000), 0);
    assert_fails(bow_reader_next(&batch, reader, &test_error), BOW_TRUNCATED, "became shorter");
    bow_reader_release(reader);
    bow_table_release(table);
    bow_buffer_release(&bytes);
}

typedef struct interrupter {
    pthread_t reader;
    atomic_bool is_done;
    int n_asked;
} interrupter;

static void ignore_signal(int number) { (void)number; }

static bool cancel_at_third_asking(void *context) {
    return ++((interrupter *)context)->n_asked == 3;
}

static void *interrupt_reader(void *context) {
    interrupter *self = context;
    while (!atomic_load(&self->is_done)) {
        pthread_kill(self->reader, SIGUSR1);
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
    return NULL;
}

TEST(an_interrupted_read_goes_on_unless_it_is_cancelled) {
    assert_int_equal(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore_signal}, NULL), 0);
    int ends[2];
    pthread_t thread;
    interrupter self = {.reader = pthread_self()};
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(pthread_create(&thread, NULL, interrupt_reader, &self), 0);
    const bow_table *table = NULL;
    bow_ipc_read_options options = {
        .common = {.is_cancelled = cancel_at_third_asking, .cancel_context = &self}};
    bow_status status = collect_descriptor(&table, ends[0], &options);
    atomic_store(&self.is_done, true);
    pthread_join(thread, NULL);
    assert_fails(status, BOW_CANCELLED, "");
    assert_int_equal(self.n_asked, 3);
    close(ends[0]);
    close(ends[1]);
}

int main(void) {
    (void)signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_route_gives_the_same_values),
        cmocka_unit_test(large_bodies_are_read_in_parts_and_on_threads),
        cmocka_unit_test(selection_reads_little_else),
        cmocka_unit_test(pieces_may_be_of_any_size),
        cmocka_unit_test(nothing_past_the_end_marker_is_consumed),
        cmocka_unit_test(a_cut_is_noticed_unless_it_is_between_a_streams_messages),
        cmocka_unit_test(damage_is_judged_alike_by_every_route),
        cmocka_unit_test(any_read_or_seek_may_fail),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(a_batch_costs_one_allocation_and_shared_memory_no_copy),
        cmocka_unit_test(nothing_is_allocated_on_the_inputs_word_alone),
        cmocka_unit_test(the_push_decoder_takes_only_streams),
        cmocka_unit_test(what_cannot_be_read_is_an_io_error),
        cmocka_unit_test(a_source_that_breaks_its_contract_is_an_error),
        cmocka_unit_test(a_file_from_a_pipe_needs_a_temporary_directory),
        cmocka_unit_test(a_file_that_shrinks_is_truncated),
        cmocka_unit_test(an_interrupted_read_goes_on_unless_it_is_cancelled),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
