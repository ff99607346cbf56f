/* Messages that are legal but unusual, and messages with one fault each. */
#include "support/handmade.h"

#include "base/math.h"

#include <stdlib.h>
#include <zstd.h>

#define B BOW_STRING
#define INTS MADE_SCHEMA(MADE_FIELDS({"n", MADE_INT(16)}))
#define TWO_ROWS .length = 2, MADE_NODES({2, 0})
#define ONE_TWO MADE_BUFFERS(MADE_NONE, B("\1\0\2\0"))
#define STRICT (&(bow_ipc_read_options){.common = {.validation = BOW_VALIDATE_STRICT}})
#define LIMITED(...) (&(bow_ipc_read_options){.common = {.limits = {__VA_ARGS__}}})
#define COLUMNS(...) (&(bow_ipc_read_options){MADE_LIST(columns, bow_string, __VA_ARGS__)})

static bow_buffer rows;

/* Takes `bytes`, reads them both shared and copied, and leaves their values in `rows`. */
static bow_status read_made(bow_buffer bytes, const bow_ipc_read_options *options) {
    bow_ipc_read_options whole = options ? *options : (bow_ipc_read_options){0};
    whole.whole_input = true;
    const bow_table *copied = NULL;
    bow_source *source = NULL;
    bow_reader *reader = NULL;
    assert_ok(bow_source_copy_memory(&source, bytes.data, bytes.size, (bow_loan){0}, NULL, NULL));
    bow_status status = bow_ipc_reader_open(&reader, source, &whole, NULL);
    if (status == BOW_OK) {
        status = bow_table_collect(&copied, reader, NULL);
    }
    bow_reader_release(reader);

    const bow_table *shared = NULL;
    assert_int_equal(bow_ipc_decode(&shared, bytes.data, bytes.size, options, &test_error), status);
    bow_buffer_release(&rows);
    if (status == BOW_OK && shared->length < 100) {
        assert_true(bow_table_equals(shared, copied));
        print_rows(&rows, shared);
    }
    bow_table_release(shared);
    bow_table_release(copied);
    bow_buffer_release(&bytes);
    return status;
}

#define assert_rows(expected, options, ...)                                                        \
    (assert_ok(read_made(MADE_STREAM(__VA_ARGS__), options)),                                      \
     assert_string_equal(rows.data, expected))
#define assert_refused(status, words, options, ...)                                                \
    assert_fails(read_made(MADE_STREAM(__VA_ARGS__), options), status, words)
#define assert_type_refused(status, words, ...)                                                    \
    assert_refused(status, words, NULL, MADE_SCHEMA(MADE_FIELDS({"x", __VA_ARGS__})))

TEST(both_framings_and_all_three_endings_are_read) {
    assert_rows("1 2 ", NULL, INTS, MADE_BATCH(TWO_ROWS, ONE_TWO));
    assert_rows("1 2 ", STRICT, INTS, MADE_BATCH(TWO_ROWS, ONE_TWO), MADE_END);
    assert_rows("1 2 ", STRICT, MADE_SCHEMA(MADE_FIELDS({"n", MADE_INT(16)}), .is_legacy = true),
                MADE_BATCH(TWO_ROWS, ONE_TWO, .is_legacy = true, .version = 4),
                {.header = -1, .is_legacy = true});
    assert_rows("", NULL, INTS);
    assert_refused(BOW_TRUNCATED, "no end marker", STRICT, INTS, MADE_BATCH(TWO_ROWS, ONE_TWO));
}

TEST(messages_out_of_place_are_refused) {
    assert_refused(BOW_INVALID, "does not start with a schema", NULL,
                   MADE_BATCH(TWO_ROWS, ONE_TWO));
    assert_refused(BOW_INVALID, "does not start with a schema", NULL, MADE_END);
    assert_refused(BOW_INVALID, "second schema", NULL, INTS, INTS);
    assert_refused(BOW_INVALID, "has a body", NULL, MADE_SCHEMA(ONE_TWO));
    assert_refused(BOW_INVALID, "no header", NULL, INTS, {.header = BOW_FB_HEADER_NONE});
    assert_refused(BOW_UNSUPPORTED, "tensor", NULL, INTS, {.header = BOW_FB_HEADER_TENSOR});
    assert_refused(BOW_UNSUPPORTED, "message type 9", NULL, INTS, {.header = 9});
    assert_refused(BOW_UNSUPPORTED, "V3", NULL, MADE_SCHEMA(.version = 3));
    assert_refused(BOW_INVALID, "body size is -8", NULL, INTS, MADE_BATCH(.extra_body = -8));
    assert_refused(BOW_TRUNCATED, "after 8 of its", NULL, INTS,
                   MADE_BATCH(TWO_ROWS, ONE_TWO, .extra_body = INT64_C(1) << 40));
    assert_refused(BOW_INVALID, "not padded", STRICT, INTS,
                   MADE_BATCH(TWO_ROWS, ONE_TWO, .extra_body = -4));
}

static bow_buffer bytes_of(bow_string text) {
    bow_buffer bytes = {0};
    assert_ok(bow_buffer_append(&bytes, text.data, (int64_t)text.size, NULL));
    return bytes;
}

TEST(input_that_is_not_arrow_is_named) {
    static const struct {
        bow_string bytes;
        const char *words;
    } cases[] = {
        {B(""), "empty"},
        {B("PAR1\x15\x04\x15\x20"), "Parquet"},
        {B("FEA1\0\0\0\0"), "Feather V1"},
        {B("id,name\n1,a\n"), "text"},
        {B("\xEF\xBB\xBF{}"), "text"},
        {B("\x1F\x8B\x08\0\0\0\0\0"), "gzip"},
        {B("\0\0\0\0\0\0\0\0\0"), "neither a stream nor a file"},
        {B("\xFF\xFF\xFF\xFF\xF0\xFF\xFF\xFF"), "negative"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_fails(read_made(bytes_of(cases[i].bytes), NULL), BOW_INVALID, cases[i].words);
    }
}

static bow_status read_with_tail(bow_string tail) {
    bow_buffer bytes = MADE_STREAM(INTS, MADE_BATCH(TWO_ROWS, ONE_TWO), MADE_END);
    assert_ok(bow_buffer_append(&bytes, tail.data, (int64_t)tail.size, NULL));
    return read_made(bytes, NULL);
}

TEST(streams_back_to_back_are_all_read) {
    assert_rows("1 2 256 512 ", NULL, INTS, MADE_BATCH(TWO_ROWS, ONE_TWO), MADE_END,
                {.header = -1, .is_legacy = true},
                MADE_SCHEMA(MADE_FIELDS({"n", MADE_INT(16)}), .endianness = BOW_FB_BIG_ENDIAN),
                MADE_BATCH(TWO_ROWS, ONE_TWO));
    assert_refused(BOW_INVALID, "another schema", NULL, INTS, MADE_END,
                   MADE_SCHEMA(MADE_FIELDS({"n", MADE_INT(32)})));
    assert_refused(BOW_INVALID, "another schema", COLUMNS(B("n")), INTS, MADE_END,
                   MADE_SCHEMA(MADE_FIELDS({"m", MADE_INT(16)})));
    assert_refused(BOW_INVALID, "leftover", NULL, INTS, MADE_END, MADE_BATCH(TWO_ROWS, ONE_TWO));
    assert_ok(read_with_tail((bow_string){(const char *)bow_zeros, 61}));
    assert_fails(read_with_tail((bow_string)B("\0\0garbage")), BOW_INVALID, "leftover");
    assert_fails(read_with_tail((bow_string)B("\1")), BOW_INVALID, "leftover");
    assert_fails(read_with_tail((bow_string)B("\xFF\xFF\xFF\xFF\x40\0\0\0")), BOW_TRUNCATED, "");
}

static void assert_type_prints(made_field field, const char *expected) {
    bow_buffer bytes = MADE_STREAM(MADE_SCHEMA(.fields = &field, .n_fields = 1));
    /* With its prefix, with the old prefix, and with none. */
    for (size_t skipped = 0; skipped <= 8; skipped += 4) {
        const bow_schema *schema = NULL;
        bow_buffer text = {0};
        assert_ok(bow_ipc_decode_schema(&schema, bytes.data + skipped, bytes.size - skipped, NULL,
                                        &test_error));
        assert_ok(bow_type_print(&text, schema->children, &test_error));
        assert_ok(bow_buffer_append(&text, "", 1, NULL));
        assert_string_equal(text.data, expected);
        bow_buffer_release(&text);
        bow_field_release(schema);
    }
    bow_buffer_release(&bytes);
}

TEST(absent_parameters_take_the_formats_defaults) {
    assert_type_prints((made_field){.tag = BOW_FB_TYPE_DATE}, "date64");
    assert_type_prints((made_field){.tag = BOW_FB_TYPE_TIME}, "time32[ms]");
    assert_type_prints((made_field){.tag = BOW_FB_TYPE_DURATION}, "duration[ms]");
    assert_type_prints((made_field){.tag = BOW_FB_TYPE_TIMESTAMP}, "timestamp[s]");
    assert_type_prints((made_field){.tag = BOW_FB_TYPE_FLOAT}, "float16");
    assert_type_prints((made_field){.tag = BOW_FB_TYPE_INTERVAL}, "month_interval");
    assert_type_prints((made_field){.tag = BOW_FB_TYPE_INT, .type = {{4, 8}}}, "uint8");
    assert_type_prints((made_field){.tag = BOW_FB_TYPE_DECIMAL, .type = {{4, 5}}},
                       "decimal128(5, 0)");
}

TEST(a_lone_message_must_be_a_whole_schema) {
    const bow_schema *schema = NULL;
    bow_buffer bytes = MADE_STREAM(MADE_BATCH(TWO_ROWS, ONE_TWO));
    assert_fails(bow_ipc_decode_schema(&schema, bytes.data, bytes.size, NULL, &test_error),
                 BOW_INVALID, "not a schema");
    assert_fails(bow_ipc_decode_schema(&schema, bytes.data, 20, NULL, &test_error), BOW_TRUNCATED,
                 "ends inside");
    assert_fails(bow_ipc_decode_schema(&schema, NULL, 0, NULL, &test_error), BOW_TRUNCATED, "");
    bow_buffer_release(&bytes);
}

TEST(types_outside_the_format_are_refused) {
    assert_type_refused(BOW_UNSUPPORTED, "column 'x': the type int128", MADE_INT(128));
    assert_type_refused(BOW_UNSUPPORTED, "unknown type 99", .tag = 99);
    assert_type_refused(BOW_INVALID, "no type", .tag = BOW_FB_TYPE_NONE);
    assert_type_refused(BOW_UNSUPPORTED, "precision 3", .tag = BOW_FB_TYPE_FLOAT, .type = {{2, 3}});
    assert_type_refused(BOW_UNSUPPORTED, "date unit -1", .tag = BOW_FB_TYPE_DATE,
                        .type = {{2, -1}});
    assert_type_refused(BOW_UNSUPPORTED, "time unit 4", .tag = BOW_FB_TYPE_TIME, .type = {{2, 4}});
    assert_type_refused(BOW_INVALID, "unit ns", .tag = BOW_FB_TYPE_TIME, .type = {{2, 3}});
    assert_type_refused(BOW_UNSUPPORTED, "union mode", .tag = BOW_FB_TYPE_UNION, .type = {{2, 2}});
    assert_type_refused(BOW_INVALID, "NUL", .tag = BOW_FB_TYPE_TIMESTAMP, .type_data = B("U\0TC"));
    assert_type_refused(BOW_INVALID, "1 type ids for 0", .tag = BOW_FB_TYPE_UNION,
                        .type_data = B("\0\0\0\0"));
    assert_type_refused(BOW_INVALID, "id 256", .tag = BOW_FB_TYPE_UNION, .type_data = B("\0\1\0\0"),
                        MADE_FIELDS({MADE_INT(8)}));
    assert_type_refused(BOW_INVALID, "children", MADE_INT(8), MADE_FIELDS({MADE_INT(8)}));
    assert_type_refused(BOW_UNSUPPORTED, "dictionary kind", MADE_INT(8), .is_encoded = true,
                        .dictionary_kind = 1);
    assert_refused(BOW_UNSUPPORTED, "byte order", NULL, MADE_SCHEMA(.endianness = 2));
    assert_refused(BOW_UNSUPPORTED, "feature 3", NULL, MADE_SCHEMA(.feature = 3));
    assert_refused(BOW_INVALID, "UTF-8", NULL, MADE_SCHEMA(MADE_FIELDS({"\xFF", MADE_INT(8)})));
}

TEST(selection_skips_the_other_columns_types_and_faults) {
    made_message schema = MADE_SCHEMA(
        MADE_FIELDS({"wide", MADE_INT(128)}, {"view", .tag = BOW_FB_TYPE_UTF8_VIEW},
                    {"coded", .tag = BOW_FB_TYPE_UTF8, .is_encoded = true}, {"n", MADE_INT(16)}));
    made_message bad_dictionary = MADE_DICTIONARY(.length = -1);
    made_message batch =
        MADE_BATCH(.length = 2, MADE_NODES({2, 0}, {2, 0}, {9, 9}, {2, 0}), MADE_COUNTS(2),
                   MADE_BUFFERS(MADE_NONE, B("?"), MADE_NONE, B("?"), B("?"), B("?"), MADE_NONE,
                                MADE_NONE, MADE_NONE, B("\1\0\2\0")));
    assert_rows("1 2 ", COLUMNS(B("n")), schema, bad_dictionary, batch);
    assert_rows("  ", (&(bow_ipc_read_options){.columns = &(bow_string){0}}), schema, batch);
    assert_refused(BOW_UNSUPPORTED, "'wide'", COLUMNS(B("n"), B("wide")), schema);
    assert_refused(BOW_INVALID, "'view'", COLUMNS(B("view")), schema, batch);
    assert_refused(BOW_INVALID, "'coded'", COLUMNS(B("coded")), schema, bad_dictionary);
    assert_refused(BOW_MISUSE, "no column is named 'm'", COLUMNS(B("m")), schema);

    /* A column that is asked for twice is swapped once. */
    schema.endianness = BOW_FB_BIG_ENDIAN;
    assert_rows("256,256 512,512 ", COLUMNS(B("n"), B("n")), schema, batch);
}

#define assert_batch_refused(status, words, ...)                                                   \
    assert_refused(status, words, NULL, INTS, MADE_BATCH(__VA_ARGS__))

TEST(a_skipped_columns_type_does_not_stop_the_push_decoder) {
    bow_buffer bytes = MADE_STREAM(
        MADE_SCHEMA(MADE_FIELDS({"wide", MADE_INT(128)}, {"n", MADE_INT(16)})), MADE_END);
    bow_ipc_decoder *decoder = NULL;
    assert_ok(bow_ipc_decoder_create(&decoder, COLUMNS(B("n")), &test_error));
    for (size_t i = 0; i < bytes.size; i++) {
        const bow_batch *batch = NULL;
        assert_ok(
            bow_ipc_decoder_push(&batch, decoder, &(bow_string){bytes.data + i, 1}, &test_error));
    }
    assert_ok(bow_ipc_decoder_finish(decoder, &test_error));
    assert_int_equal(bow_ipc_decoder_schema(decoder)->n_children, 1);
    bow_ipc_decoder_release(decoder);
    bow_buffer_release(&bytes);
}

TEST(counts_and_sizes_must_fit_the_schema) {
    assert_batch_refused(BOW_INVALID, "0 field nodes", .length = 2, ONE_TWO);
    assert_batch_refused(BOW_INVALID, "2 field nodes", MADE_NODES({0, 0}, {0, 0}), ONE_TWO);
    assert_batch_refused(BOW_INVALID, "1 buffers", TWO_ROWS, MADE_BUFFERS(MADE_NONE));
    assert_batch_refused(BOW_INVALID, "1 variadic", TWO_ROWS, ONE_TWO, MADE_COUNTS(0));
    assert_batch_refused(BOW_INVALID, "has 1 rows", .length = 1, MADE_NODES({2, 0}), ONE_TWO);
    assert_batch_refused(BOW_INVALID, "negative", MADE_NODES({-2, 0}), ONE_TWO);
    assert_batch_refused(BOW_INVALID, "null count is 3", .length = 2, MADE_NODES({2, 3}), ONE_TWO);
    assert_batch_refused(BOW_INVALID, "no validity", .length = 2, MADE_NODES({2, 1}), ONE_TWO);
    assert_batch_refused(BOW_INVALID, "validity buffer", .length = 9, MADE_NODES({9, 1}),
                         MADE_BUFFERS(B("\0"), MADE_NONE));
    assert_batch_refused(BOW_INVALID, "null count", TWO_ROWS, MADE_BUFFERS(B("\1"), B("\1\0\2\0")));
    assert_batch_refused(BOW_INVALID, "too short", .length = INT64_MAX, MADE_NODES({INT64_MAX, 0}),
                         ONE_TWO);
    assert_batch_refused(BOW_INVALID, "column 'n'", TWO_ROWS, ONE_TWO,
                         MADE_RANGES({0, 0}, {INT64_MAX, 4}));
    assert_batch_refused(BOW_INVALID, "outside the body", TWO_ROWS, ONE_TWO,
                         MADE_RANGES({0, 0}, {0, -4}));
    assert_refused(BOW_INVALID, "variadic buffer count is -1", NULL,
                   MADE_SCHEMA(MADE_FIELDS({.tag = BOW_FB_TYPE_UTF8_VIEW})),
                   MADE_BATCH(TWO_ROWS, MADE_COUNTS(-1), MADE_BUFFERS(MADE_NONE)));
}

TEST(an_error_gives_the_batch_column_row_and_byte) {
    made_message schema = MADE_SCHEMA(MADE_FIELDS(
        {"s", .tag = BOW_FB_TYPE_STRUCT, MADE_FIELDS({"text", .tag = BOW_FB_TYPE_UTF8})}));
    made_message empty = MADE_BATCH(MADE_NODES({0, 0}, {0, 0}),
                                    MADE_BUFFERS(MADE_NONE, MADE_NONE, MADE_NONE, MADE_NONE));
    bow_buffer before = MADE_STREAM(schema, empty);
    assert_refused(
        BOW_INVALID, "UTF-8", NULL, schema, empty,
        MADE_BATCH(.length = 2, MADE_NODES({2, 0}, {2, 0}),
                   MADE_BUFFERS(MADE_NONE, MADE_NONE, B("\0\0\0\0\1\0\0\0\2\0\0\0"), B("a\xFF"))));
    assert_int_equal(test_error.batch, 1);
    assert_string_equal(test_error.column, "s.text");
    assert_int_equal(test_error.row, 1);
    assert_int_equal(test_error.byte_offset, before.size);
    bow_buffer_release(&before);
}

TEST(quirks_are_tolerated_unless_strict) {
    made_message unknown_count =
        MADE_BATCH(.length = 2, MADE_NODES({2, -1}), MADE_BUFFERS(B("\2"), B("\1\0\2\0")));
    assert_rows("null 2 ", NULL, INTS, unknown_count);
    assert_refused(BOW_INVALID, "null count is -1", STRICT, INTS, unknown_count);

    made_message nulls = MADE_SCHEMA(MADE_FIELDS({.tag = BOW_FB_TYPE_NULL}));
    assert_rows("null null ", NULL, nulls, MADE_BATCH(TWO_ROWS));
    assert_refused(BOW_INVALID, "all 2 rows are null", STRICT, nulls, MADE_BATCH(TWO_ROWS));

    made_message odd =
        MADE_BATCH(TWO_ROWS, MADE_BUFFERS(B("?\1\0\2\0")), MADE_RANGES({99, 0}, {1, 4}));
    assert_rows("1 2 ", NULL, INTS, odd);
    assert_refused(BOW_INVALID, "multiple of 8", STRICT, INTS, odd);

    made_message pair =
        MADE_SCHEMA(MADE_FIELDS({MADE_INT(16)}, {MADE_INT(16)}), .endianness = BOW_FB_BIG_ENDIAN);
    made_message overlapping = MADE_BATCH(.length = 2, MADE_NODES({2, 0}, {2, 0}), ONE_TWO,
                                          MADE_RANGES({0, 0}, {0, 4}, {0, 0}, {0, 4}));
    assert_rows("256,256 512,512 ", NULL, pair, overlapping);
    assert_refused(BOW_INVALID, "earlier buffer", STRICT, pair, overlapping);
}

TEST(what_arrow_cpp_refuses_or_misreads_is_not_strictly_valid) {
    made_message text = MADE_SCHEMA(MADE_FIELDS({"x", .tag = BOW_FB_TYPE_UTF8}));
    made_message empty =
        MADE_BATCH(MADE_NODES({0, 0}), MADE_BUFFERS(MADE_NONE, B("\xFF\xFF\xFF\xFF"), MADE_NONE));
    assert_rows("", NULL, text, empty);
    assert_refused(BOW_INVALID, "offset of an empty array is negative", STRICT, text, empty);

    made_message early =
        MADE_BATCH(TWO_ROWS, .version = 4, .codec = BOW_CODEC_LZ4,
                   MADE_BUFFERS(MADE_NONE, B("\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\1\0\2\0")));
    assert_rows("1 2 ", NULL, INTS, early);
    assert_refused(BOW_INVALID, "came with V5", STRICT, INTS, early);
}

/* A schema whose FlatBuffer has been moved on by `shift` bytes, all but its first offset. */
static bow_buffer shifted_schema(size_t shift) {
    bow_buffer bytes = MADE_STREAM(INTS);
    size_t size = bytes.size;
    assert_ok(bow_buffer_append(&bytes, "\0\0\0\0\0\0\0\0\xFF\xFF\xFF\xFF\0\0\0", 16, NULL));
    memmove(bytes.data + 12 + shift, bytes.data + 12, size - 12);
    bow_store_le32(bytes.data + 4, bow_load_le32(bytes.data + 4) + 8);
    bow_store_le32(bytes.data + 8, bow_load_le32(bytes.data + 8) + (uint32_t)shift);
    return bytes;
}

TEST(misaligned_metadata_is_not_strictly_valid) {
    assert_ok(read_made(shifted_schema(8), STRICT));
    for (size_t shift = 1; shift < 4; shift++) {
        assert_ok(read_made(shifted_schema(shift), NULL));
        assert_fails(read_made(shifted_schema(shift), STRICT), BOW_INVALID, "is not aligned");
    }
}

TEST(unions_and_runs_have_a_bitmap_only_in_v4) {
    made_message schema = MADE_SCHEMA(MADE_FIELDS(
        {.tag = BOW_FB_TYPE_UNION, MADE_FIELDS({MADE_INT(8)})},
        {.tag = BOW_FB_TYPE_RUN_END, MADE_FIELDS({MADE_INT(16)}, {.tag = BOW_FB_TYPE_NULL})},
        {"n", MADE_INT(8)}));
    bow_ipc_node nodes[] = {{1, 0}, {1, 0}, {1, 0}, {1, 0}, {1, 0}, {1, 0}};
    made_message batch = MADE_BATCH(.version = 4, .length = 1, .nodes = nodes, .n_nodes = 6,
                                    MADE_BUFFERS(B("\1"), B("\0"), MADE_NONE, B("\7"), MADE_NONE,
                                                 MADE_NONE, B("\1\0"), MADE_NONE, B("\5")));
    assert_rows("7,null,5 ", NULL, schema, batch);
    assert_rows("5 ", COLUMNS(B("n")), schema, batch);
    nodes[0].null_count = 1;
    assert_refused(BOW_UNSUPPORTED, "nulls of its own", NULL, schema, batch);
    nodes[0].null_count = -1;
    assert_refused(BOW_UNSUPPORTED, "nulls of its own", NULL, schema, batch);
    batch.version = 5;
    assert_refused(BOW_INVALID, "9 buffers", NULL, schema, batch);
}

TEST(big_endian_views_and_runs_are_swapped) {
    made_message schema =
        MADE_SCHEMA(.endianness = BOW_FB_BIG_ENDIAN,
                    MADE_FIELDS(
                        {.tag = BOW_FB_TYPE_UTF8_VIEW},
                        {.tag = BOW_FB_TYPE_RUN_END, MADE_FIELDS({MADE_INT(32)}, {MADE_INT(64)})},
                        {.tag = BOW_FB_TYPE_LIST_VIEW, MADE_FIELDS({MADE_INT(8)})}));
    assert_rows(
        "\"inline text\",258,[6] \"a longer string\",258,[5,6] ", NULL, schema,
        MADE_BATCH(.length = 2, MADE_COUNTS(2),
                   MADE_NODES({2, 0}, {2, 0}, {1, 0}, {1, 0}, {2, 0}, {2, 0}),
                   MADE_BUFFERS(MADE_NONE,
                                B("\0\0\0\x0Binline text\0"
                                  "\0\0\0\x0F"
                                  "a lo\0\0\0\1\0\0\0\2"),
                                MADE_NONE, B("--a longer string"), MADE_NONE, B("\0\0\0\2"),
                                MADE_NONE, B("\0\0\0\0\0\0\1\2"), MADE_NONE, B("\0\0\0\1\0\0\0\0"),
                                B("\0\0\0\1\0\0\0\2"), MADE_NONE, B("\5\6"))));
}

static void assert_swaps_to(made_field field, size_t width, const char *expected) {
    static const char stored[] = "0123456789abcdefghijklmnopqrstuv";
    bow_buffer bytes = MADE_STREAM(
        MADE_SCHEMA(.endianness = BOW_HOST_IS_BIG_ENDIAN ? BOW_FB_LITTLE_ENDIAN : BOW_FB_BIG_ENDIAN,
                    .fields = &field, .n_fields = 1),
        MADE_BATCH(.length = 1, MADE_NODES({1, 0}), MADE_BUFFERS(MADE_NONE, {stored, width})));
    const bow_table *table = NULL;
    assert_ok(bow_ipc_decode(&table, bytes.data, bytes.size, NULL, &test_error));
    assert_memory_equal(table->chunks[0]->children[0].buffers[0], expected, width);
    bow_table_release(table);
    bow_buffer_release(&bytes);
}

TEST(each_number_is_swapped_whole_and_bytes_are_not) {
    assert_swaps_to((made_field){.tag = BOW_FB_TYPE_DECIMAL, .type = {{4, 5}}}, 16,
                    "fedcba9876543210");
    assert_swaps_to((made_field){.tag = BOW_FB_TYPE_DECIMAL, .type = {{4, 5}, {0, 0}, {4, 256}}},
                    32, "vutsrqponmlkjihgfedcba9876543210");
    assert_swaps_to((made_field){.tag = BOW_FB_TYPE_INTERVAL, .type = {{2, BOW_FB_DAY_TIME}}}, 8,
                    "32107654");
    assert_swaps_to((made_field){.tag = BOW_FB_TYPE_INTERVAL, .type = {{2, BOW_FB_MONTH_DAY_NANO}}},
                    16, "32107654fedcba98");
    assert_swaps_to((made_field){.tag = BOW_FB_TYPE_FIXED_BINARY, .type = {{4, 4}}}, 4, "0123");
}

TEST(a_fault_in_a_selected_column_names_its_own_buffer) {
    made_message schema = MADE_SCHEMA(
        MADE_FIELDS({"v", .tag = BOW_FB_TYPE_UTF8_VIEW}, {"m", MADE_INT(16)}, {"n", MADE_INT(16)}));
    assert_refused(BOW_INVALID, "buffer 6: 3 bytes", COLUMNS(B("n"), B("v")), schema,
                   MADE_BATCH(.codec = BOW_CODEC_LZ4, MADE_NODES({0, 0}, {0, 0}, {0, 0}),
                              MADE_COUNTS(1),
                              MADE_BUFFERS(MADE_NONE, MADE_NONE, MADE_NONE, MADE_NONE, B("?"),
                                           MADE_NONE, B("bad"))));
    assert_string_equal(test_error.column, "n");
}

/* ---- Dictionaries ---- */

#define CODED(number) MADE_INT(8), .is_encoded = true, .id = (number)
#define VALUES(number, text, ...)                                                                  \
    MADE_DICTIONARY(.id = (number), .length = sizeof(text) - 1, MADE_NODES({sizeof(text) - 1, 0}), \
                    MADE_BUFFERS(MADE_NONE, B(text)), __VA_ARGS__)
#define DELTA(number, text) VALUES(number, text, .is_delta = true)
#define WHOLE(number, text) VALUES(number, text, .is_delta = false)
#define INDEX(text)                                                                                \
    MADE_BATCH(.length = 1, MADE_NODES({1, 0}), MADE_BUFFERS(MADE_NONE, B(text "\0\0\0")))

TEST(deltas_and_replacements_affect_only_later_batches) {
    made_message schema = MADE_SCHEMA(MADE_FIELDS({"d", CODED(-1)}));
    assert_rows("5 6 7 9 8 ", NULL, schema, WHOLE(-1, "\5"), INDEX("\0"), DELTA(-1, "\6"),
                DELTA(-1, ""), INDEX("\1"), DELTA(-1, "\7"), INDEX("\2"), WHOLE(-1, "\x09"),
                INDEX("\0"), DELTA(-1, "\x08"), INDEX("\1"));
    assert_rows("null 5 ", NULL, schema,
                MADE_BATCH(.length = 1, MADE_NODES({1, 1}), MADE_BUFFERS(B("\0"), B("wild"))),
                WHOLE(-1, "\5"), INDEX("\0"));
    assert_refused(BOW_INVALID, "index", NULL, schema, WHOLE(-1, "\5\6"), WHOLE(-1, "\5"),
                   INDEX("\1"));
    assert_refused(BOW_INVALID, "is missing", NULL, schema, INDEX("\0"));
    assert_refused(BOW_INVALID, "is missing", NULL, schema, WHOLE(-1, "\5"), MADE_END, schema,
                   INDEX("\0"));
    assert_refused(BOW_INVALID, "no earlier values", NULL, schema, DELTA(-1, "\5"));
    assert_refused(BOW_INVALID, "dictionary 3: no field", NULL, schema, WHOLE(3, "\5"));
    assert_refused(BOW_LIMIT, "dictionary_bytes", LIMITED(.dictionary_bytes = 2), schema,
                   WHOLE(-1, "\5"), DELTA(-1, "\6"), DELTA(-1, "\7"));
    assert_rows("", LIMITED(.dictionary_bytes = 2), schema, WHOLE(-1, "\5"), WHOLE(-1, "\6"),
                WHOLE(-1, "\7"));
}

TEST(fields_that_share_an_id_share_its_values) {
    assert_rows("5,6 ", NULL, MADE_SCHEMA(MADE_FIELDS({CODED(7)}, {CODED(7)})), WHOLE(7, "\5\6"),
                MADE_BATCH(.length = 1, MADE_NODES({1, 0}, {1, 0}),
                           MADE_BUFFERS(MADE_NONE, B("\0\0\0\0"), MADE_NONE, B("\1\0\0\0"))));
    assert_refused(BOW_INVALID, "share dictionary 0", NULL,
                   MADE_SCHEMA(MADE_FIELDS({CODED(0)}, {MADE_INT(16), .is_encoded = true})));
    assert_type_refused(BOW_INVALID, "share dictionary 0", .tag = BOW_FB_TYPE_STRUCT,
                        .is_encoded = true, MADE_FIELDS({CODED(0)}));
}

#define OUTER(text, ...)                                                                           \
    MADE_DICTIONARY(.length = 1, MADE_NODES({1, 0}, {1, 0}),                                       \
                    MADE_BUFFERS(MADE_NONE, MADE_NONE, B(text "\0\0\0")), __VA_ARGS__)

TEST(nested_dictionaries_come_in_either_order) {
    made_message schema = MADE_SCHEMA(
        MADE_FIELDS({.tag = BOW_FB_TYPE_STRUCT, .is_encoded = true, MADE_FIELDS({"k", CODED(1)})}));
    made_message outer = OUTER("\1", .id = 0);
    assert_rows("{\"k\":6} {\"k\":4} ", NULL, schema, WHOLE(1, "\5\6"), outer, INDEX("\0"), outer,
                WHOLE(1, "\3\4"), INDEX("\0"));
    /* Values that were not sent again keep the inner dictionary that they had. */
    assert_rows("{\"k\":6} {\"k\":6} {\"k\":3} ", NULL, schema, WHOLE(1, "\5\6"), outer,
                INDEX("\0"), WHOLE(1, "\3"), INDEX("\0"), OUTER("\0", .is_delta = true),
                INDEX("\1"));
    made_message empty = MADE_DICTIONARY(.is_delta = true, MADE_NODES({0, 0}, {0, 0}),
                                         MADE_BUFFERS(MADE_NONE, MADE_NONE, MADE_NONE));
    assert_refused(BOW_LIMIT, "dictionary_bytes", LIMITED(.dictionary_bytes = 600), schema, outer,
                   empty, empty, empty);
    assert_refused(BOW_INVALID, "dictionary 0", NULL, schema, WHOLE(1, "\5"), outer, MADE_END);
}

/* ---- Compression, and claims to be huge ---- */

/* `size` zeros behind a stated size. */
static bow_string zstd_zeros(char *out, size_t capacity, size_t size, int64_t stated) {
    void *zeros = calloc(size, 1);
    size_t packed = ZSTD_compress(out + 8, capacity - 8, zeros, size, 1);
    free(zeros);
    assert_false(ZSTD_isError(packed));
    bow_store_le64(out, stated);
    return (bow_string){out, 8 + packed};
}

#define assert_packed(assertion, expected, bytes)                                                  \
    assertion(expected, NULL, INTS,                                                                \
              MADE_BATCH(TWO_ROWS, .codec = BOW_CODEC_ZSTD, MADE_BUFFERS(MADE_NONE, bytes)))
#define assert_invalid(words, ...) assert_refused(BOW_INVALID, words, __VA_ARGS__)

TEST(compressed_buffers_state_their_size_truly) {
    char room[64];
    assert_packed(assert_rows, "0 0 ", zstd_zeros(room, sizeof room, 4, 4));
    assert_packed(assert_rows, "0 0 ", zstd_zeros(room, sizeof room, 999, 999));
    assert_packed(assert_invalid, "not the stated size of 1000",
                  zstd_zeros(room, sizeof room, 999, 1000));
    assert_packed(assert_invalid, "more than the stated size",
                  zstd_zeros(room, sizeof room, 999, 4));
    assert_packed(assert_invalid, "cannot decompress", zstd_zeros(room, sizeof room, 4, 1 << 30));
    assert_packed(assert_invalid, "size of -2", zstd_zeros(room, sizeof room, 4, -2));
    assert_packed(assert_invalid, "too few", ((bow_string){room, 7}));
    assert_rows("1 2 ", NULL, INTS,
                MADE_BATCH(TWO_ROWS, .codec = BOW_CODEC_LZ4,
                           MADE_BUFFERS(B("\0\0\0\0\0\0\0\0"),
                                        B("\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\1\0\2\0"))));
    assert_batch_refused(BOW_UNSUPPORTED, "codec 2", .codec = 3);

    made_message old =
        MADE_BATCH(TWO_ROWS, .version = 4, .key = "ARROW:experimental_compression", .value = "zstd",
                   MADE_BUFFERS(MADE_NONE, zstd_zeros(room, sizeof room, 4, 4)));
    assert_rows("0 0 ", NULL, INTS, old);
    old.value = "brotli";
    assert_refused(BOW_UNSUPPORTED, "'brotli'", NULL, INTS, old);
}

TEST(a_constant_column_passes_and_a_bomb_does_not) {
    enum { SIZE = 32 << 20 };
    static char room[SIZE / 30000];
    bow_string packed = zstd_zeros(room, sizeof room, SIZE, SIZE);
    made_message honest = MADE_BATCH(.length = SIZE / 2, MADE_NODES({SIZE / 2, 0}),
                                     .codec = BOW_CODEC_ZSTD, MADE_BUFFERS(MADE_NONE, packed));
    assert_ok(read_made(MADE_STREAM(INTS, honest), NULL));
    assert_refused(BOW_LIMIT, "decompressed_bytes", LIMITED(.decompressed_bytes = SIZE - 1), INTS,
                   honest);
    assert_batch_refused(BOW_LIMIT, "more than their rows need", TWO_ROWS, .codec = BOW_CODEC_ZSTD,
                         MADE_BUFFERS(MADE_NONE, packed));
}

TEST(sharing_cannot_multiply_the_work) {
    made_field levels[40] = {{.tag = BOW_FB_TYPE_NULL}};
    for (int i = 1; i < 40; i++) {
        levels[i] = (made_field){
            .tag = BOW_FB_TYPE_STRUCT, .fields = &levels[i - 1], .n_fields = 1, .n_repeats = 1};
    }
    assert_rows("", NULL, MADE_SCHEMA(.fields = &levels[3], .n_fields = 1));
    assert_refused(BOW_LIMIT, "shared tables", NULL,
                   MADE_SCHEMA(.fields = &levels[39], .n_fields = 1));

    static char name[4000];
    memset(name, 'n', sizeof name - 1);
    assert_type_refused(BOW_LIMIT, "expand", .tag = BOW_FB_TYPE_STRUCT, .n_repeats = 999,
                        MADE_FIELDS({name, MADE_INT(8)}));
    assert_batch_refused(BOW_LIMIT, "expand", TWO_ROWS, ONE_TWO, .key = name, .n_repeats = 999);
    assert_refused(BOW_LIMIT, "overlap", NULL,
                   MADE_SCHEMA(MADE_FIELDS({.tag = BOW_FB_TYPE_UTF8_VIEW})),
                   MADE_BATCH(MADE_NODES({0, 0}), MADE_COUNTS(5), ONE_TWO,
                              MADE_RANGES({0, 0}, {0, 0}, {0, 8}, {0, 8}, {0, 8}, {0, 8}, {0, 8})));
}

TEST(rows_in_no_bytes_cost_nothing) {
    const int64_t many = INT64_C(1) << 62;
    made_message schema = MADE_SCHEMA(MADE_FIELDS({.tag = BOW_FB_TYPE_NULL}));
    made_message batch = MADE_BATCH(.length = many, MADE_NODES({many, 0}));
    assert_ok(read_made(MADE_STREAM(schema, batch), NULL));
    assert_refused(BOW_OVERFLOW, "rows", NULL, schema, batch, batch);
}

TEST(each_limit_can_be_set) {
    made_message nested =
        MADE_SCHEMA(MADE_FIELDS({.tag = BOW_FB_TYPE_LIST, MADE_FIELDS({MADE_INT(8)})}));
    assert_refused(BOW_LIMIT, "depth", LIMITED(.depth = 1), nested);
    assert_refused(BOW_LIMIT, "fields", LIMITED(.fields = 1), nested);
    assert_rows("", LIMITED(.depth = 2, .fields = 2), nested);
    assert_refused(BOW_LIMIT, "metadata_bytes", LIMITED(.metadata_bytes = 16), nested);
    assert_refused(BOW_LIMIT, "body_bytes", LIMITED(.body_bytes = 7), INTS,
                   MADE_BATCH(TWO_ROWS, ONE_TWO));
}

TEST(a_batch_keeps_its_metadata) {
    bow_buffer bytes =
        MADE_STREAM(INTS, MADE_BATCH(TWO_ROWS, ONE_TWO, .key = "k", .value = "\xFF"));
    const bow_table *table = NULL;
    assert_ok(bow_ipc_decode(&table, bytes.data, bytes.size, NULL, &test_error));
    assert_string_equal(bow_metadata_get(bow_batch_metadata(table->chunks[0]), "k").data, "\xFF");
    bow_table_release(table);
    bow_buffer_release(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_framings_and_all_three_endings_are_read),
        cmocka_unit_test(messages_out_of_place_are_refused),
        cmocka_unit_test(input_that_is_not_arrow_is_named),
        cmocka_unit_test(streams_back_to_back_are_all_read),
        cmocka_unit_test(absent_parameters_take_the_formats_defaults),
        cmocka_unit_test(a_lone_message_must_be_a_whole_schema),
        cmocka_unit_test(types_outside_the_format_are_refused),
        cmocka_unit_test(selection_skips_the_other_columns_types_and_faults),
        cmocka_unit_test(a_skipped_columns_type_does_not_stop_the_push_decoder),
        cmocka_unit_test(counts_and_sizes_must_fit_the_schema),
        cmocka_unit_test(an_error_gives_the_batch_column_row_and_byte),
        cmocka_unit_test(quirks_are_tolerated_unless_strict),
        cmocka_unit_test(what_arrow_cpp_refuses_or_misreads_is_not_strictly_valid),
        cmocka_unit_test(misaligned_metadata_is_not_strictly_valid),
        cmocka_unit_test(unions_and_runs_have_a_bitmap_only_in_v4),
        cmocka_unit_test(big_endian_views_and_runs_are_swapped),
        cmocka_unit_test(each_number_is_swapped_whole_and_bytes_are_not),
        cmocka_unit_test(a_fault_in_a_selected_column_names_its_own_buffer),
        cmocka_unit_test(deltas_and_replacements_affect_only_later_batches),
        cmocka_unit_test(fields_that_share_an_id_share_its_values),
        cmocka_unit_test(nested_dictionaries_come_in_either_order),
        cmocka_unit_test(compressed_buffers_state_their_size_truly),
        cmocka_unit_test(a_constant_column_passes_and_a_bomb_does_not),
        cmocka_unit_test(sharing_cannot_multiply_the_work),
        cmocka_unit_test(rows_in_no_bytes_cost_nothing),
        cmocka_unit_test(each_limit_can_be_set),
        cmocka_unit_test(a_batch_keeps_its_metadata),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    bow_buffer_release(&rows);
    return failures;
}
