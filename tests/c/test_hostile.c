/* Small inputs that claim to be huge, in a process with 1 GiB and little CPU time. Sanitizers and
 * emulators get ten seconds; the Python tests hold the optimized library to one. */
#define _POSIX_C_SOURCE 200809L

#include "support/handmade.h"

#include "base/math.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define B BOW_STRING
#define MANY (INT64_C(1) << 62)
#define GIB (INT64_C(1) << 30)
#define ONE_FIELD(...) MADE_SCHEMA(MADE_FIELDS({"x", __VA_ARGS__}))

/* ---- All that need not visit each value ---- */

/* Sanitizers need terabytes of address space, so the cap is on what the library asks for. */
static void *resize_capped(void *in_use, void *pointer, size_t old_size, size_t new_size) {
    int64_t after = *(int64_t *)in_use - (int64_t)old_size + (int64_t)new_size;
    if (after > GIB) {
        return NULL;
    }
    *(int64_t *)in_use = after;
    if (new_size == 0) {
        free(pointer);
        return NULL;
    }
    return realloc(pointer, new_size);
}

static void use_table(const bow_table *table, const bow_options *options) {
    bow_buffer out = {.allocator = options->allocator};
    (void)bow_table_print(&out, table, &(bow_print_options){.width = 80, .max_rows = 4}, NULL);
    (void)bow_ipc_encode(
        &out, table, &(bow_ipc_write_options){.common = *options, .format = BOW_IPC_FILE}, NULL);
    bow_buffer_release(&out);

    bow_reader *reader = NULL;
    const bow_table *joined = NULL;
    if (bow_table_read(&reader, table, NULL) != BOW_OK ||
        bow_table_join(&joined, reader, NULL) != BOW_OK) {
        abort();
    }
    if (joined->n_chunks > 0) {
        struct ArrowSchema schema;
        struct ArrowArray array;
        const bow_array *copy = NULL;
        bow_import_options strict = {.common = *options};
        strict.common.validation = BOW_VALIDATE_STRICT;
        if (!bow_table_equals(joined, table) ||
            bow_array_export(&schema, &array, joined->chunks[0], NULL) != BOW_OK ||
            bow_array_import(&copy, &schema, &array, &strict, NULL) != BOW_OK ||
            !bow_array_equals(copy, joined->chunks[0])) {
            abort();
        }
        bow_array_release(copy);
    }
    bow_table_release(joined);
    bow_reader_release(reader);
}

static bow_status skip_part(void *context, const bow_ipc_part *part, bow_error *error) {
    (void)context, (void)part, (void)error;
    return BOW_OK;
}

static bow_source *source_of(bow_buffer bytes, const bow_options *options) {
    bow_source *source = NULL;
    if (bow_source_copy_memory(&source, bytes.data, bytes.size, (bow_loan){0}, options, NULL)) {
        abort();
    }
    return source;
}

static void read_in_other_ways(bow_buffer bytes, const bow_ipc_read_options *options) {
    const bow_options *common = &options->common;
    (void)bow_ipc_walk(source_of(bytes, common), skip_part, NULL, common, NULL);

    bow_reader *reader = NULL;
    const bow_batch *batch = NULL;
    if (bow_ipc_salvage(&reader, source_of(bytes, common), NULL, NULL, common, NULL) == BOW_OK) {
        while (bow_reader_next(&batch, reader, NULL) == BOW_OK && batch) {
            bow_array_release(batch);
        }
    }
    bow_reader_release(reader);

    bow_ipc_decoder *decoder = NULL;
    bow_string input = {bytes.data, bytes.size};
    if (bow_ipc_decoder_create(&decoder, options, NULL) == BOW_OK) {
        while (bow_ipc_decoder_push(&batch, decoder, &input, NULL) == BOW_OK && batch) {
            bow_array_release(batch);
        }
    }
    bow_ipc_decoder_release(decoder);
}

/* Gives the result of plain reading. */
static bow_status use_input(bow_buffer bytes) {
    int64_t in_use = 0;
    bow_ipc_read_options options = {.common = {.allocator = {resize_capped, &in_use}}};
    read_in_other_ways(bytes, &options);
    const bow_table *table = NULL;
    bow_status status = bow_ipc_decode(&table, bytes.data, bytes.size, &options, NULL);
    if (status == BOW_OK) {
        use_table(table, &options.common);
    }
    bow_table_release(table);
    if (in_use != 0) {
        abort();
    }
    return status;
}

/* Takes `bytes`. The child's status is offset, to tell it from a sanitizer's. */
static void assert_confined(bow_status expected, bow_buffer bytes) {
    enum { FIRST_STATUS = 100 };
    pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGSEGV, SIG_DFL); /* cmocka would go on with the next test */
        bool is_limited = setrlimit(RLIMIT_CPU, &(struct rlimit){10, 10}) == 0;
        _exit(is_limited ? FIRST_STATUS + (int)use_input(bytes) : 1);
    }
    bow_buffer_release(&bytes);
    int result = 0;
    assert_int_equal(waitpid(child, &result, 0), child);
    assert_true(WIFEXITED(result));
    assert_string_equal(bow_status_name(WEXITSTATUS(result) - FIRST_STATUS),
                        bow_status_name(expected));
}

/* ---- The inputs ---- */

TEST(false_sizes) {
    made_message schema = ONE_FIELD(MADE_INT(8));
    made_message batch = MADE_BATCH(.length = 1, MADE_NODES({1, 0}),
                                    MADE_BUFFERS(MADE_NONE, B("1")), .extra_body = 60 * GIB);
    assert_confined(BOW_TRUNCATED, MADE_STREAM(schema, batch));
    assert_confined(BOW_INVALID,
                    MADE_STREAM(schema, MADE_BATCH(.length = MANY, MADE_NODES({MANY, 0}),
                                                   MADE_BUFFERS(MADE_NONE, B("1")))));
    bow_buffer bytes = MADE_STREAM(schema);
    bow_store_le32(bytes.data + 4, 255 << 20);
    assert_confined(BOW_TRUNCATED, bytes);
}

/* A zstd frame of `size` zeros, in blocks that each repeat one byte 128 Ki times. */
static bow_buffer stream_with_bomb(int64_t rows, int64_t size, int64_t stated) {
    enum { BLOCK = 128 << 10, OPENING = 14 };
    size_t n_bytes = OPENING + (size_t)(size / BLOCK) * 4;
    char *bomb = test_malloc(n_bytes);
    bow_store_le64(bomb, stated);
    bow_store_le32(bomb + 8, 0xFD2FB528);
    bomb[12] = 0;
    bomb[13] = 7 << 3;
    for (size_t at = OPENING; at < n_bytes; at += 4) {
        bow_store_le32(bomb + at, BLOCK << 3 | 2 | (at + 4 == n_bytes));
    }
    bow_buffer bytes =
        MADE_STREAM(ONE_FIELD(MADE_INT(8)),
                    MADE_BATCH(.length = rows, MADE_NODES({rows, 0}), .codec = BOW_CODEC_ZSTD,
                               MADE_BUFFERS(MADE_NONE, {bomb, n_bytes})));
    test_free(bomb);
    return bytes;
}

TEST(decompression_bombs) {
    assert_confined(BOW_OK, stream_with_bomb(128 << 10, 128 << 10, 128 << 10));
    assert_confined(BOW_LIMIT, stream_with_bomb(1, 64 << 20, 64 << 20));
    assert_confined(BOW_LIMIT, stream_with_bomb(17 * GIB, 17 * GIB, 17 * GIB));
    assert_confined(BOW_NO_MEMORY, stream_with_bomb(8 * GIB, 8 * GIB, 8 * GIB));
    assert_confined(BOW_INVALID, stream_with_bomb(8, 8 * GIB, 8));
    assert_confined(BOW_INVALID, stream_with_bomb(8 * GIB, 1 << 20, 8 * GIB));
}

TEST(rows_in_no_bytes) {
    const int64_t half = MANY / 2;
    made_message nulls = MADE_BATCH(.length = half, MADE_NODES({half, half}));
    assert_confined(BOW_OK, MADE_STREAM(ONE_FIELD(.tag = BOW_FB_TYPE_NULL), nulls, nulls));
    made_message structs =
        MADE_BATCH(.length = half, MADE_NODES({half, 0}), MADE_BUFFERS(MADE_NONE));
    assert_confined(BOW_OK, MADE_STREAM(ONE_FIELD(.tag = BOW_FB_TYPE_STRUCT), structs, structs));
    made_message null = MADE_BATCH(.length = 1, MADE_NODES({1, 1}), MADE_BUFFERS(B("\0")));
    assert_confined(BOW_OK,
                    MADE_STREAM(ONE_FIELD(.tag = BOW_FB_TYPE_STRUCT), structs, null, structs));

    char offsets[16] = {0};
    bow_store_le64(offsets + 8, MANY);
    assert_confined(BOW_OK,
                    MADE_STREAM(ONE_FIELD(.tag = BOW_FB_TYPE_LARGE_LIST,
                                          MADE_FIELDS({.tag = BOW_FB_TYPE_NULL})),
                                MADE_BATCH(.length = 1, MADE_NODES({1, 0}, {MANY, MANY}),
                                           MADE_BUFFERS(MADE_NONE, {offsets, sizeof offsets}))));
    assert_confined(
        BOW_OK,
        MADE_STREAM(
            ONE_FIELD(.tag = BOW_FB_TYPE_RUN_END, MADE_FIELDS({MADE_INT(64)}, {MADE_INT(8)})),
            MADE_BATCH(.length = MANY, MADE_NODES({MANY, 0}, {1, 0}, {1, 0}),
                       MADE_BUFFERS(MADE_NONE, {offsets + 8, 8}, MADE_NONE, B("7")))));
}

TEST(shared_tables) {
    made_field levels[60] = {{.tag = BOW_FB_TYPE_NULL}};
    for (int i = 1; i < 60; i++) {
        levels[i] = (made_field){
            .tag = BOW_FB_TYPE_STRUCT, .fields = &levels[i - 1], .n_fields = 1, .n_repeats = 1};
    }
    assert_confined(BOW_LIMIT, MADE_STREAM(MADE_SCHEMA(.fields = &levels[59], .n_fields = 1)));
}

static char text[1 << 19];

TEST(overlapping_views_and_buffers) {
    enum { N_VIEWS = 8192 };
    static char views[N_VIEWS][16];
    memset(text, 'a', sizeof text);
    for (int i = 0; i < N_VIEWS; i++) {
        bow_store_le32(views[i], sizeof text - N_VIEWS);
        memset(views[i] + 4, 'a', 4);
        bow_store_le32(views[i] + 12, i * 7919 % N_VIEWS);
    }
    made_message schema = ONE_FIELD(.tag = BOW_FB_TYPE_UTF8_VIEW);
    made_message batch =
        MADE_BATCH(.length = N_VIEWS, MADE_NODES({N_VIEWS, 0}), MADE_COUNTS(1),
                   MADE_BUFFERS(MADE_NONE, {views[0], sizeof views}, {text, sizeof text}));
    assert_confined(BOW_OK, MADE_STREAM(schema, batch));

    static bow_range ranges[2 + N_VIEWS];
    for (int i = 1; i < 2 + N_VIEWS; i++) {
        ranges[i] = (bow_range){0, sizeof text};
    }
    batch.ranges = ranges;
    batch.n_ranges = 2 + N_VIEWS;
    batch.counts = (int64_t[]){N_VIEWS};
    assert_confined(BOW_LIMIT, MADE_STREAM(schema, batch));
}

TEST(endless_deltas) {
    enum { N_MESSAGES = 1001 };
    static made_message messages[N_MESSAGES];
    char offsets[8] = {0};
    bow_store_le32(offsets + 4, sizeof text);
    memset(text, 'a', sizeof text);
    made_message batch =
        MADE_BATCH(.length = 1, MADE_NODES({1, 0}), MADE_BUFFERS(MADE_NONE, B("\0\0\0\0")));
    made_message delta = MADE_DICTIONARY(.is_delta = true, .length = 1, MADE_NODES({1, 0}),
                                         MADE_BUFFERS(MADE_NONE, B("\0\0\0\0\1\0\0\0"), B("b")));
    for (int i = 2; i < N_MESSAGES; i++) {
        messages[i] = i % 2 ? delta : batch;
    }
    messages[0] = ONE_FIELD(.tag = BOW_FB_TYPE_UTF8, .is_encoded = true);
    messages[1] = MADE_DICTIONARY(.length = 1, MADE_NODES({1, 0}),
                                  MADE_BUFFERS(MADE_NONE, {offsets, 8}, {text, sizeof text}));
    assert_confined(BOW_OK, made_messages(messages, N_MESSAGES));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(false_sizes),
        cmocka_unit_test(decompression_bombs),
        cmocka_unit_test(rows_in_no_bytes),
        cmocka_unit_test(shared_tables),
        cmocka_unit_test(overlapping_views_and_buffers),
        cmocka_unit_test(endless_deltas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
