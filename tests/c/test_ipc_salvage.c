/* Saving batches from cut and damaged input. */
#include "support/handmade.h"
#include "support/secretive.h"
#include "support/written.h"

#include "base/math.h"

#define B BOW_STRING
#define PLAIN MADE_SCHEMA(MADE_FIELDS({"n", MADE_INT(8)}))
#define CODED MADE_SCHEMA(MADE_FIELDS({"n", MADE_INT(8), .is_encoded = true}))
#define ONE_ROW(text) .length = 1, MADE_NODES({1, 0}), MADE_BUFFERS(MADE_NONE, B(text "\0\0\0????"))
#define ROW(text) MADE_BATCH(ONE_ROW(text))
#define WHOLE(text) MADE_DICTIONARY(ONE_ROW(text))
#define DELTA(text) MADE_DICTIONARY(ONE_ROW(text), .is_delta = true)

typedef struct outcome {
    char rows[256];
    int64_t n_losses;
    int64_t n_batches;
    int64_t n_rows;
    bow_range last;
} outcome;

static void note_loss(void *context, const bow_ipc_loss *loss) {
    outcome *self = context;
    assert_true(loss->cause->status != BOW_OK && loss->bytes.length > 0);
    self->n_losses++;
    self->n_batches += loss->n_batches;
    self->n_rows += loss->n_rows > 1000 ? 1000 : loss->n_rows;
    self->last = loss->bytes;
}

static bow_status salvage_with(outcome *out, bow_buffer bytes, const bow_options *options) {
    *out = (outcome){0};
    bow_source *source = NULL;
    bow_reader *reader = NULL;
    const bow_table *table = NULL;
    BOW_TRY(bow_source_copy_memory(&source, bytes.data, bytes.size, (bow_loan){0}, options, NULL));
    BOW_TRY(bow_ipc_salvage(&reader, source, note_loss, out, options, &test_error));
    bow_status status = bow_table_collect(&table, reader, &test_error);
    bow_reader_release(reader);
    if (status == BOW_OK && table->length < 20) {
        bow_buffer text = {0};
        print_rows(&text, table);
        strncpy(out->rows, text.data, sizeof out->rows - 1);
        bow_buffer_release(&text);
    }
    bow_table_release(table);
    return status;
}

static outcome saved;

/* Takes `bytes`. */
#define assert_saves(bytes, expected, lost_batches)                                                \
    do {                                                                                           \
        bow_buffer taken = (bytes);                                                                \
        assert_ok(salvage_with(&saved, taken, NULL));                                              \
        assert_string_equal(saved.rows, expected);                                                 \
        assert_int_equal(saved.n_batches, lost_batches);                                           \
        bow_buffer_release(&taken);                                                                \
    } while (0)

/* Each of these takes `bytes` and gives them back changed. */

static bow_buffer joined(bow_buffer bytes, bow_buffer more) {
    assert_ok(bow_buffer_append(&bytes, more.data, (int64_t)more.size, NULL));
    bow_buffer_release(&more);
    return bytes;
}

static bow_buffer text_bytes(bow_string text) {
    bow_buffer bytes = {0};
    assert_ok(bow_buffer_append(&bytes, text.data, (int64_t)text.size, NULL));
    return bytes;
}

static bow_buffer unfinished_file(bow_buffer bytes) {
    return joined(text_bytes((bow_string)B("ARROW1\0\0")), bytes);
}

static bow_buffer shortened(bow_buffer bytes, size_t count) {
    bytes.size -= count;
    return bytes;
}

static bow_buffer wiped(bow_buffer bytes, int part, int byte) {
    bow_ipc_part victim = list_parts(bytes).parts[part];
    memset(bytes.data + victim.offset, byte, (size_t)victim.metadata_size);
    return bytes;
}

/* As polars begins a file. */
static bow_buffer without_first_prefix(bow_buffer bytes) {
    memmove(bytes.data, bytes.data + 8, bytes.size -= 8);
    return bytes;
}

static bow_buffer words_file(bool deltas) {
    const bow_schema *schema = written_schema("w: dictionary<values=string, indices=int8>");
    const bow_batch *batches[] = {written_words(schema, "a "), written_words(schema, "b "),
                                  written_words(schema, "c "), written_words(schema, "a ")};
    const bow_table *table = written_table(batches, 4);
    bow_buffer bytes =
        written_bytes(table, &(bow_ipc_write_options){.format = BOW_IPC_FILE, .deltas = deltas});
    assert_parts(bytes, deltas ? "SDBdBdBBEF7" : "SDBdBdBBDEF5");
    bow_table_release(table);
    bow_field_release(schema);
    return bytes;
}

#define ALL_WORDS "\"a\" \"b\" \"c\" \"a\" "

TEST(intact_input_loses_nothing) {
    assert_saves(words_file(false), ALL_WORDS, 0);
    assert_int_equal(saved.n_losses, 0);
    assert_saves(joined(words_file(true), words_file(false)), ALL_WORDS ALL_WORDS, 0);
    assert_int_equal(saved.n_losses, 0);
    assert_saves(MADE_STREAM(CODED, WHOLE("\5"), ROW("\0"), MADE_END, CODED, WHOLE("\6"),
                             DELTA("\7"), ROW("\1"), WHOLE("\3"), ROW("\0"), MADE_END),
                 "5 7 3 ", 0);
    assert_int_equal(saved.n_losses, 0);
}

TEST(a_cut_at_any_byte_keeps_the_batches_before_it) {
    bow_buffer bytes = words_file(false);
    part_list list = list_parts(bytes);
    for (int64_t size = (int64_t)bytes.size; size >= list.parts[1].offset; size--) {
        size_t n_whole = 0;
        for (const bow_ipc_part *part = list.parts; part < list.parts + list.count; part++) {
            /* The body is one index and padding, which is not missed. */
            n_whole += part->kind == BOW_IPC_BATCH && part->offset + part->metadata_size < size;
        }
        bytes.size = (size_t)size;
        assert_ok(salvage_with(&saved, bytes, NULL));
        assert_int_equal(strlen(saved.rows), 4 * n_whole);
        assert_memory_equal(saved.rows, ALL_WORDS, 4 * n_whole);
        assert_true(saved.n_losses == 0 || saved.last.start + saved.last.length == size);
    }
    bytes.size = 40;
    assert_fails(salvage_with(&saved, bytes, NULL), BOW_INVALID, "no schema");
    memcpy(bytes.data, "PAR1", 4);
    assert_fails(salvage_with(&saved, bytes, NULL), BOW_INVALID, "Parquet");
    bow_buffer_release(&bytes);
}

TEST(damage_in_the_middle_loses_only_what_it_touches) {
    for (int byte = 0; byte <= 0xFF; byte += 0x55) {
        bow_buffer bytes = MADE_STREAM(PLAIN, ROW("\1"), ROW("\2"), ROW("\3"), MADE_END);
        part_list list = list_parts(bytes);
        assert_saves(wiped(bytes, 2, byte), "1 3 ", 0);
        assert_int_equal(saved.last.start, list.parts[2].offset);
        assert_int_equal(saved.last.length, list.parts[3].offset - list.parts[2].offset);
    }
    assert_saves(MADE_STREAM(PLAIN, ROW("\1"), MADE_BATCH(.length = 7), ROW("\3")), "1 3 ", 1);
    assert_int_equal(saved.n_rows, 7);
}

TEST(the_old_framing_is_found_too) {
    made_message messages[] = {PLAIN, ROW("\1"), ROW("\2"), ROW("\3"), MADE_END};
    for (int i = 0; i < 5; i++) {
        messages[i].is_legacy = true;
    }
    assert_saves(made_messages(messages, 5), "1 2 3 ", 0);
    assert_int_equal(saved.n_losses, 0);
    assert_saves(wiped(made_messages(messages, 5), 2, 0), "1 3 ", 0);
    assert_saves(wiped(made_messages(messages, 5), 2, 0x55), "1 3 ", 0);
}

TEST(a_body_with_bytes_missing_is_not_filled_from_the_next_message) {
    for (size_t missing = 1; missing <= 8; missing++) {
        assert_saves(joined(shortened(MADE_STREAM(PLAIN, ROW("\1"), ROW("\2")), missing),
                            MADE_STREAM(ROW("\3"))),
                     "1 3 ", 1);
        assert_saves(joined(shortened(MADE_STREAM(PLAIN, ROW("\1"), ROW("\2")), missing),
                            MADE_STREAM(PLAIN, ROW("\3"), MADE_END)),
                     "1 3 ", 1);
        assert_saves(joined(shortened(MADE_STREAM(PLAIN, ROW("\1"), ROW("\2")), missing),
                            MADE_STREAM(MADE_END)),
                     "1 ", 1);
    }
}

static bow_buffer padded(bow_buffer bytes, size_t count) {
    static const char zeros[200];
    return joined(bytes, text_bytes((bow_string){zeros, count}));
}

static bow_buffer cut_before_marker(size_t missing) {
    return joined(shortened(MADE_STREAM(PLAIN, ROW("\1"), ROW("\2")), missing),
                  MADE_STREAM(MADE_END));
}

TEST(a_body_with_bytes_missing_is_not_filled_from_an_end_marker) {
    for (size_t missing = 1; missing <= 8; missing++) {
        for (size_t zeros = 0; zeros < 200; zeros = 3 * zeros + 1) {
            assert_saves(padded(cut_before_marker(missing), zeros), "1 ", 1);
            assert_saves(
                joined(padded(cut_before_marker(missing), zeros), MADE_STREAM(PLAIN, ROW("\3"))),
                "1 3 ", 1);
            assert_int_equal(saved.n_losses, 1);
            assert_saves(joined(padded(cut_before_marker(missing), zeros),
                                unfinished_file(MADE_STREAM(PLAIN, ROW("\3")))),
                         "1 3 ", 1);
        }
    }
}

TEST(a_body_that_ends_like_a_marker_is_kept_where_the_stream_goes_on) {
    made_message like = MADE_BATCH(.length = 1, MADE_NODES({1, 0}),
                                   MADE_BUFFERS(MADE_NONE, B("\xFF\xFF\xFF\xFF\0\0\0\0")));
    assert_saves(MADE_STREAM(PLAIN, like, like, MADE_END, PLAIN, like, MADE_END), "-1 -1 -1 ", 0);
    for (int byte = 0; byte <= 0xFF; byte += 0x55) {
        assert_saves(wiped(MADE_STREAM(PLAIN, like, ROW("\2"), ROW("\3")), 2, byte), "-1 3 ", 0);
    }
}

TEST(zeros_between_files_are_no_loss) {
    for (size_t zeros = 1; zeros < 200; zeros *= 2) {
        assert_saves(joined(padded(words_file(true), zeros), padded(words_file(false), zeros)),
                     ALL_WORDS ALL_WORDS, 0);
        assert_int_equal(saved.n_losses, 0);
    }
    assert_saves(joined(shortened(words_file(true), 6), words_file(false)), ALL_WORDS ALL_WORDS, 0);
    assert_int_equal(saved.n_losses, 1);
}

TEST(a_false_body_size_swallows_no_message) {
    bow_buffer next = MADE_STREAM(WHOLE("\6"));
    for (int64_t extra = (int64_t)next.size; extra < INT64_C(1) << 40; extra *= 1000) {
        assert_saves(MADE_STREAM(CODED, WHOLE("\5"), MADE_BATCH(ONE_ROW("\0"), .extra_body = extra),
                                 WHOLE("\6"), ROW("\0")),
                     "5 6 ", 0);
    }
    bow_buffer_release(&next);
}

TEST(a_stream_stored_as_a_value_is_not_taken_for_messages) {
    bow_buffer inner = MADE_STREAM(PLAIN, ROW("\7"), MADE_END);
    made_message holder = MADE_BATCH(.length = 1, MADE_NODES({1, 0}),
                                     MADE_BUFFERS(MADE_NONE, {inner.data, inner.size}));
    assert_saves(shortened(MADE_STREAM(PLAIN, holder, MADE_END), 3), "-1 ", 0);
    bow_buffer_release(&inner);
}

TEST(a_file_stored_as_the_last_value_does_not_lend_its_footer) {
    bow_buffer inner = words_file(false);
    made_message holder = MADE_BATCH(.length = 1, MADE_NODES({1, 0}),
                                     MADE_BUFFERS(MADE_NONE, {inner.data, inner.size}));
    assert_saves(MADE_STREAM(PLAIN, ROW("\1"), holder), "1 65 ", 0);
    assert_int_equal(saved.n_losses, 0);
    assert_saves(unfinished_file(MADE_STREAM(PLAIN, holder, holder)), "65 65 ", 0);
    bow_buffer_release(&inner);
}

TEST(a_stream_never_uses_a_dictionary_that_may_have_been_replaced) {
    made_message messages[] = {CODED,       WHOLE("\5"), ROW("\0"),   WHOLE("\6"), ROW("\0"),
                               DELTA("\7"), ROW("\1"),   WHOLE("\3"), ROW("\0")};
    assert_saves(wiped(made_messages(messages, 9), 3, 0), "5 3 ", 2);
    messages[3].length = 2;
    assert_saves(made_messages(messages, 9), "5 3 ", 2);
    messages[3] = MADE_DICTIONARY(ONE_ROW("\6"), .id = 4);
    assert_saves(made_messages(messages, 9), "5 3 ", 2);
}

TEST(a_file_keeps_the_dictionary_values_before_a_lost_delta) {
    assert_saves(wiped(words_file(true), 3, 0), "\"a\" \"a\" ", 2);
    /* The merged dictionary at the end makes up for it, and is not needed itself. */
    assert_saves(wiped(words_file(false), 3, 0), ALL_WORDS, 0);
    assert_saves(wiped(words_file(false), 8, 0), ALL_WORDS, 0);
    made_message broken = MADE_DICTIONARY(.is_delta = true);
    assert_saves(
        unfinished_file(MADE_STREAM(CODED, WHOLE("\5"), broken, DELTA("\7"), ROW("\1"), ROW("\0"))),
        "5 ", 1);
    broken.id = 4;
    assert_saves(
        unfinished_file(MADE_STREAM(CODED, WHOLE("\5"), broken, DELTA("\7"), ROW("\1"), ROW("\0"))),
        "5 ", 1);
}

TEST(values_kept_after_a_bad_delta_still_count_against_the_limit) {
    made_message schema = MADE_SCHEMA(MADE_FIELDS({"a", MADE_INT(8), .is_encoded = true},
                                                  {"b", MADE_INT(8), .is_encoded = true, .id = 1}));
    bow_buffer bytes =
        unfinished_file(MADE_STREAM(schema, WHOLE("\5"), MADE_DICTIONARY(.is_delta = true),
                                    MADE_DICTIONARY(ONE_ROW("\6"), .id = 1)));
    assert_ok(salvage_with(&saved, bytes, &(bow_options){.limits.dictionary_bytes = 16}));
    assert_int_equal(saved.n_losses, 1);
    assert_ok(salvage_with(&saved, bytes, &(bow_options){.limits.dictionary_bytes = 15}));
    assert_int_equal(saved.n_losses, 2);
    bow_buffer_release(&bytes);
}

static bow_status salvage_without_loss(const bow_table **out, bow_buffer bytes) {
    bow_source *source = NULL;
    bow_reader *reader = NULL;
    saved = (outcome){0};
    assert_ok(bow_source_share_memory(&source, bytes.data, bytes.size, (bow_loan){0}, NULL, NULL));
    assert_ok(bow_ipc_salvage(&reader, source, note_loss, &saved, NULL, &test_error));
    bow_status status = bow_table_collect(out, reader, &test_error);
    bow_reader_release(reader);
    assert_int_equal(saved.n_losses, 0);
    return status;
}

TEST(an_unfinished_file_with_nested_dictionaries_is_saved_whole) {
    const bow_schema *schema = written_schema(
        "n: dictionary<values=list<dictionary<values=string, indices=int16>>, indices=int16>, "
        "m: map<string, int8>, u: dense_union<a: int8, b: string>");
    const bow_batch *batches[4];
    uint64_t seed = 5;
    for (int i = 0; i < 4; i++) {
        batches[i] = secretive_batch(schema, 9, &seed, NULL);
    }
    const bow_table *table = written_table(batches, 4);
    bow_buffer bytes = written_bytes(table, &(bow_ipc_write_options){.format = BOW_IPC_FILE});
    part_list list = list_parts(bytes);
    for (int i = list.count - 1; list.parts[i].kind != BOW_IPC_BATCH; i--) {
        const bow_table *read = NULL;
        bytes.size = (size_t)list.parts[i].offset;
        assert_ok(salvage_without_loss(&read, bytes));
        assert_true(bow_table_equals(read, table));
        bow_table_release(read);
    }
    bow_buffer_release(&bytes);
    bow_table_release(table);
    bow_field_release(schema);
}

TEST(a_footer_gives_the_schema_and_counts_the_lost) {
    assert_saves(wiped(words_file(false), 0, 0x55), ALL_WORDS, 0);
    assert_saves(wiped(words_file(false), 4, 0x55), "\"a\" \"c\" \"a\" ", 1);
}

static bow_buffer polars_file(made_message dictionary) {
    return unfinished_file(
        without_first_prefix(MADE_STREAM(CODED, ROW("\0"), dictionary, MADE_END)));
}

TEST(a_files_dictionaries_may_follow_its_batches) {
    assert_saves(polars_file(WHOLE("\5")), "5 ", 0);
    assert_saves(shortened(polars_file(WHOLE("\5")), 12), "", 1);
    assert_saves(
        joined(joined(polars_file(WHOLE("\5")), text_bytes((bow_string)B("footer ARROW1"))),
               polars_file(WHOLE("\6"))),
        "5 6 ", 0);
    /* The second file must not lend its dictionary to the first, wherever that was cut. */
    for (size_t missing = 9; missing < 60; missing++) {
        assert_saves(joined(shortened(polars_file(WHOLE("\5")), missing), polars_file(WHOLE("\6"))),
                     "6 ", 1);
    }
    /* The second file begins where the first was cut, and has lost its dictionary too. */
    assert_saves(
        joined(shortened(polars_file(WHOLE("\5")), 3), shortened(polars_file(WHOLE("\6")), 12)),
        "5 ", 1);
}

TEST(a_file_that_replaces_a_dictionary_is_read_as_a_stream) {
    assert_saves(
        unfinished_file(MADE_STREAM(CODED, WHOLE("\5"), ROW("\0"), WHOLE("\6"), ROW("\0"))), "5 6 ",
        0);
    /* Unless its dictionaries follow their batches, when nothing says which goes with which. */
    assert_saves(
        unfinished_file(MADE_STREAM(CODED, ROW("\0"), WHOLE("\5"), ROW("\0"), WHOLE("\6"))), "", 2);
}

TEST(batches_of_another_or_a_lost_schema_are_not_misread) {
    made_message other = MADE_SCHEMA(MADE_FIELDS({"n", MADE_INT(16)}));
    assert_saves(
        MADE_STREAM(PLAIN, ROW("\1"), MADE_END, other, ROW("\2"), MADE_END, PLAIN, ROW("\3")),
        "1 3 ", 1);
    assert_saves(wiped(MADE_STREAM(PLAIN, ROW("\1"), MADE_END, other, ROW("\2")), 3, 0x55), "1 ",
                 1);
    assert_saves(wiped(MADE_STREAM(other, ROW("\1"), MADE_END, PLAIN, ROW("\2")), 0, 0x55), "2 ",
                 1);
}

TEST(no_wiped_range_of_metadata_yields_a_wrong_value) {
    made_message messages[] = {CODED,     WHOLE("\5"), ROW("\0"), WHOLE("\6"),
                               ROW("\0"), WHOLE("\7"), ROW("\0"), MADE_END};
    uint64_t seed = 3;
    for (int round = 0; round < 1000; round++) {
        bow_buffer bytes = made_messages(messages, 8);
        bow_ipc_part part = list_parts(bytes).parts[1 + round % 6];
        uint64_t start = test_random(&seed, (uint64_t)part.metadata_size);
        memset(bytes.data + part.offset + start, round % 5 ? 0xA5 : 0,
               1 + (size_t)test_random(&seed, (uint64_t)part.metadata_size - start));
        assert_ok(salvage_with(&saved, bytes, NULL));
        assert_true(saved.rows[0] == '\0' || saved.rows[1] == ' ');
        for (size_t i = 2; i < strlen(saved.rows); i += 2) {
            assert_true(saved.rows[i] > saved.rows[i - 2]);
        }
        bow_buffer_release(&bytes);
    }
}

static bow_status read_counted(size_t *count, void *context, void *buffer, size_t capacity,
                               bow_error *error) {
    (void)error;
    bow_buffer *bytes = context; /* its size is the position, and its capacity the bytes read */
    memcpy(buffer, bytes->data + bytes->size, *count = capacity);
    bytes->size += capacity;
    bytes->capacity += capacity;
    return BOW_OK;
}

static bow_status seek_counted(void *context, int64_t position, bow_error *error) {
    (void)error;
    ((bow_buffer *)context)->size = (size_t)position;
    return BOW_OK;
}

TEST(messages_that_each_claim_all_the_rest_are_not_each_read) {
    bow_buffer bytes = MADE_STREAM(PLAIN, ROW("\1"));
    enum { COUNT = 4000 };
    for (int i = COUNT; i > 0; i--) {
        bow_buffer decoy = MADE_STREAM({.header = 9});
        bow_store_le32(decoy.data + 4, (uint32_t)(i * decoy.size - 8));
        bytes = joined(bytes, decoy);
    }
    bow_buffer counter = {.data = bytes.data};
    bow_source *source = NULL;
    bow_reader *reader = NULL;
    const bow_table *table = NULL;
    bow_source_callbacks callbacks = {read_counted, seek_counted, (int64_t)bytes.size, NULL,
                                      &counter};
    assert_ok(bow_source_create(&source, callbacks, NULL, NULL));
    assert_ok(bow_ipc_salvage(&reader, source, NULL, NULL, NULL, NULL));
    assert_ok(bow_table_collect(&table, reader, &test_error));
    assert_int_equal(table->length, 1);
    assert_in_range(counter.capacity, bytes.size, 25 * bytes.size);
    bow_table_release(table);
    bow_reader_release(reader);
    bow_buffer_release(&bytes);
}

static bow_status salvage_bytes(const bow_options *options, void *context) {
    return salvage_with(&saved, *(bow_buffer *)context, options);
}

TEST(salvage_survives_any_failed_allocation) {
    bow_buffer bytes = wiped(words_file(false), 4, 0x55);
    fail_each_allocation(salvage_bytes, &bytes);
    bytes.size -= 20;
    fail_each_allocation(salvage_bytes, &bytes);
    bow_buffer_release(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intact_input_loses_nothing),
        cmocka_unit_test(a_cut_at_any_byte_keeps_the_batches_before_it),
        cmocka_unit_test(damage_in_the_middle_loses_only_what_it_touches),
        cmocka_unit_test(the_old_framing_is_found_too),
        cmocka_unit_test(a_body_with_bytes_missing_is_not_filled_from_the_next_message),
        cmocka_unit_test(a_body_with_bytes_missing_is_not_filled_from_an_end_marker),
        cmocka_unit_test(a_body_that_ends_like_a_marker_is_kept_where_the_stream_goes_on),
        cmocka_unit_test(zeros_between_files_are_no_loss),
        cmocka_unit_test(a_false_body_size_swallows_no_message),
        cmocka_unit_test(a_stream_stored_as_a_value_is_not_taken_for_messages),
        cmocka_unit_test(a_file_stored_as_the_last_value_does_not_lend_its_footer),
        cmocka_unit_test(a_stream_never_uses_a_dictionary_that_may_have_been_replaced),
        cmocka_unit_test(a_file_keeps_the_dictionary_values_before_a_lost_delta),
        cmocka_unit_test(values_kept_after_a_bad_delta_still_count_against_the_limit),
        cmocka_unit_test(an_unfinished_file_with_nested_dictionaries_is_saved_whole),
        cmocka_unit_test(a_footer_gives_the_schema_and_counts_the_lost),
        cmocka_unit_test(a_files_dictionaries_may_follow_its_batches),
        cmocka_unit_test(a_file_that_replaces_a_dictionary_is_read_as_a_stream),
        cmocka_unit_test(batches_of_another_or_a_lost_schema_are_not_misread),
        cmocka_unit_test(no_wiped_range_of_metadata_yields_a_wrong_value),
        cmocka_unit_test(messages_that_each_claim_all_the_rest_are_not_each_read),
        cmocka_unit_test(salvage_survives_any_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
