/* Reading through a footer, and walking. */
#include "support/handmade.h"
#include "support/written.h"

#include "ipc/input.h"

static const bow_ipc_read_options strict = {.common = {.validation = BOW_VALIDATE_STRICT}};

/* A dictionary, three batches and two deltas. */
static bow_buffer words_file(void) {
    const bow_schema *schema = written_schema("w: dictionary<values=string, indices=int8>");
    const bow_batch *batches[] = {written_words(schema, "a "), written_words(schema, "a b "),
                                  written_words(schema, "a b c ")};
    const bow_table *table = written_table(batches, 3);
    bow_key_value entry = {BOW_STRING("k"), BOW_STRING("v")};
    bow_buffer bytes = written_bytes(
        table, &(bow_ipc_write_options){
                   .format = BOW_IPC_FILE, .deltas = true, .footer_metadata = {&entry, 1}});
    assert_parts(bytes, "SDBdBdBEF6");
    bow_table_release(table);
    bow_field_release(schema);
    return bytes;
}

static bow_source *source_of(bow_buffer bytes) {
    bow_source *source = NULL;
    assert_ok(bow_source_share_memory(&source, bytes.data, bytes.size, (bow_loan){0}, NULL, NULL));
    return source;
}

/* Takes `bytes`. */
static bow_status read_file(bow_buffer bytes, const bow_ipc_read_options *options) {
    const bow_table *table = NULL;
    bow_status status = bow_ipc_decode(&table, bytes.data, bytes.size, options, &test_error);
    assert_true(status != BOW_OK || table->length == 6);
    bow_table_release(table);
    bow_buffer_release(&bytes);
    return status;
}

TEST(batches_are_read_in_any_order_with_the_final_dictionary) {
    bow_buffer bytes = words_file();
    bow_reader *reader = NULL;
    bow_ipc_info info;
    assert_ok(bow_ipc_reader_open(&reader, source_of(bytes), &strict, &test_error));
    assert_true(bow_ipc_reader_info(&info, reader));
    assert_true(info.format == BOW_IPC_FILE && info.version == 5 && info.ended_with_marker);
    assert_int_equal(info.n_batches, 3);
    assert_int_equal(info.size, bytes.size);
    assert_string_equal(bow_metadata_get(info.footer_metadata, "k").data, "v");

    const bow_batch *batch = NULL;
    for (int64_t i = 2; i >= 0; i--) {
        int64_t length = 0;
        assert_ok(bow_ipc_reader_batch_length(&length, reader, i, &test_error));
        assert_ok(bow_ipc_reader_batch(&batch, reader, i, &test_error));
        assert_true(length == i + 1 && batch->length == length);
        assert_int_equal(batch->children[0].dictionary->length, 3);
        bow_array_release(batch);
    }
    assert_fails(bow_ipc_reader_batch(&batch, reader, 3, &test_error), BOW_MISUSE, "no batch 3");
    assert_fails(bow_ipc_reader_batch(&batch, reader, -1, &test_error), BOW_MISUSE, "no batch");
    assert_ok(bow_reader_next(&batch, reader, &test_error));
    assert_int_equal(batch->length, 1);
    bow_array_release(batch);
    bow_reader_release(reader);
    bow_buffer_release(&bytes);
}

TEST(only_a_file_has_random_access) {
    bow_buffer bytes = MADE_STREAM(MADE_SCHEMA(.version = 4, .endianness = BOW_FB_BIG_ENDIAN));
    bow_reader *reader = NULL;
    const bow_table *table = NULL;
    const bow_batch *batch = NULL;
    bow_ipc_info info;
    assert_ok(bow_ipc_reader_open(&reader, source_of(bytes), NULL, &test_error));
    assert_fails(bow_ipc_reader_batch(&batch, reader, 0, &test_error), BOW_MISUSE, "only");
    assert_ok(bow_table_collect(&table, reader, &test_error));
    assert_true(bow_ipc_reader_info(&info, reader));
    assert_true(info.n_batches == -1 && info.version == 4 && info.big_endian);
    assert_false(info.ended_with_marker);
    bow_reader_release(reader);

    assert_ok(bow_table_read(&reader, table, &test_error));
    assert_false(bow_ipc_reader_info(&info, reader));
    assert_fails(bow_ipc_reader_batch(&batch, reader, 0, &test_error), BOW_MISUSE, "only");
    bow_reader_release(reader);
    bow_table_release(table);
    bow_buffer_release(&bytes);
}

/* Where a block lies in the footer of words_file: three dictionaries, then three batches. */
static char *block_in(bow_buffer bytes, int index) {
    int64_t size = bow_load_le32(bytes.data + bytes.size - BOW_IPC_FILE_TAIL_SIZE);
    bow_flat flat = bow_flat_over(bytes.data + bytes.size - BOW_IPC_FILE_TAIL_SIZE - size, size, 0);
    bow_flat_table root = bow_flat_root(&flat);
    int slot = index < 3 ? BOW_FB_FOOTER_DICTIONARIES : BOW_FB_FOOTER_BATCHES;
    int64_t vector = bow_flat_follow(&flat, bow_flat_locate(&root, slot, 4));
    return (char *)flat.data + vector + 4 + index % 3 * BOW_FB_BLOCK_SIZE;
}

static bow_buffer with_block_member(int index, int member, int64_t change) {
    bow_buffer bytes = words_file();
    char *value = block_in(bytes, index) + member;
    bow_store_le64(value, bow_load_le64(value) + (uint64_t)change);
    return bytes;
}

static bow_buffer with_blocks_swapped(int first, int second, bool repeats) {
    bow_buffer bytes = words_file();
    char kept[BOW_FB_BLOCK_SIZE];
    memcpy(kept, block_in(bytes, repeats ? second : first), sizeof kept);
    memcpy(block_in(bytes, first), block_in(bytes, second), sizeof kept);
    memcpy(block_in(bytes, second), kept, sizeof kept);
    return bytes;
}

TEST(blocks_must_be_their_messages_and_lie_apart) {
    assert_ok(read_file(with_blocks_swapped(3, 5, false), &strict));
    assert_fails(read_file(with_blocks_swapped(3, 5, true), NULL), BOW_INVALID, "repeat");
    assert_fails(read_file(with_blocks_swapped(1, 2, true), NULL), BOW_INVALID, "repeat");
    assert_fails(read_file(with_blocks_swapped(2, 3, false), NULL), BOW_INVALID, "another message");
    assert_fails(read_file(with_blocks_swapped(0, 1, false), NULL), BOW_INVALID, "no earlier");
    assert_fails(read_file(with_block_member(5, BOW_FB_BLOCK_BODY_LENGTH, -8), NULL), BOW_INVALID,
                 "the footer says");
    assert_int_equal(test_error.batch, 2);
    assert_fails(read_file(with_block_member(5, BOW_FB_BLOCK_OFFSET, 4), &strict), BOW_INVALID,
                 "aligned");
    for (int member = 0; member < BOW_FB_BLOCK_SIZE; member += 8) {
        assert_fails(read_file(with_block_member(4, member, 1 << 30), NULL), BOW_INVALID,
                     "outside");
        assert_fails(read_file(with_block_member(4, member, -10000), NULL), BOW_INVALID, "outside");
    }
}

TEST(a_file_cannot_replace_a_dictionary) {
    bow_buffer bytes = words_file();
    bow_ipc_part delta = list_parts(bytes).parts[3];
    bow_flat flat = bow_flat_over(bytes.data + delta.offset + 8, delta.metadata_size - 8, 0);
    bow_flat_table root = bow_flat_root(&flat);
    bow_flat_table header = bow_flat_get_table(&root, BOW_FB_MESSAGE_HEADER);
    bytes.data[delta.offset + 8 + bow_flat_locate(&header, BOW_FB_DICTIONARY_IS_DELTA, 1)] = 0;
    assert_fails(read_file(bytes, NULL), BOW_INVALID, "replaced");
}

static bow_buffer with_bytes_at(int64_t position, bow_string text) {
    bow_buffer bytes = words_file();
    memcpy(bytes.data + (position < 0 ? (int64_t)bytes.size : 0) + position, text.data, text.size);
    return bytes;
}

TEST(the_footer_must_be_found) {
    assert_fails(read_file(with_bytes_at(-1, (bow_string){"2", 1}), NULL), BOW_TRUNCATED,
                 "no footer");
    assert_fails(read_file(with_bytes_at(-7, (bow_string){"\1", 1}), NULL), BOW_INVALID, "not fit");
    assert_fails(read_file(with_bytes_at(-10, (bow_string){"\0\0", 2}), NULL), BOW_INVALID,
                 "not fit");
    assert_fails(read_file(with_bytes_at(-10, (bow_string){"\4\0", 2}), NULL), BOW_INVALID,
                 "damaged");

    bow_buffer bytes = words_file();
    for (int i = 0; i < 100; i++) {
        assert_ok(bow_buffer_append(&bytes, bow_zeros, sizeof bow_zeros, NULL));
    }
    assert_ok(read_file(bytes, NULL));
}

/* Takes `schema`. */
static bow_buffer empty_file_of(const bow_schema *schema) {
    bow_buffer bytes = {0};
    bow_sink *sink = NULL;
    bow_ipc_writer *writer = NULL;
    assert_ok(bow_sink_to_buffer(&sink, &bytes, NULL, NULL));
    assert_ok(bow_ipc_writer_open(&writer, sink, schema,
                                  &(bow_ipc_write_options){.format = BOW_IPC_FILE}, NULL));
    assert_ok(bow_ipc_writer_finish(writer, NULL));
    bow_ipc_writer_release(writer);
    bow_field_release(schema);
    return bytes;
}

TEST(files_back_to_back_are_not_taken_for_one) {
    bow_buffer seconds[] = {words_file(), empty_file_of(written_schema("ARROW1: int8"))};
    for (bow_buffer *second = seconds; second < seconds + 2; second++) {
        /* The first file is cut short, whole, or followed by zeros. */
        for (int change = -16; change <= 16; change += 16) {
            bow_buffer bytes = words_file();
            assert_ok(bow_buffer_append(&bytes, bow_zeros, 16, NULL));
            bytes.size += (size_t)change - 16;
            assert_ok(bow_buffer_append(&bytes, second->data, (int64_t)second->size, NULL));
            assert_fails(read_file(bytes, NULL), BOW_INVALID, "back to back");
        }
        bow_reader *reader = NULL;
        assert_ok(bow_ipc_reader_open(&reader, source_of(*second), &strict, &test_error));
        bow_reader_release(reader);
        bow_buffer_release(second);
    }
}

TEST(strict_reading_compares_the_dictionary_ids_of_both_schemas) {
    const bow_schema *schema = written_schema(
        "a: dictionary<values=string, indices=int8>, b: dictionary<values=string, indices=int8>");
    bow_buffer bytes = empty_file_of(schema);
    bow_flat flat = bow_flat_over(bytes.data + 16, bow_load_le32(bytes.data + 12), 0);
    bow_flat_table root = bow_flat_root(&flat);
    bow_flat_table header = bow_flat_get_table(&root, BOW_FB_MESSAGE_HEADER);
    bow_flat_vector fields = bow_flat_get_vector(&header, BOW_FB_SCHEMA_FIELDS, 4);
    bow_flat_table second = fields.data ? bow_flat_table_at(&fields, 1) : header;
    bow_flat_table encoding = bow_flat_get_table(&second, BOW_FB_FIELD_DICTIONARY);
    bytes.data[16 + bow_flat_locate(&encoding, BOW_FB_ENCODING_ID, 8)] = 0;
    assert_fails(read_file(bytes, &strict), BOW_INVALID, "dictionary ids");
}

TEST(strict_reading_checks_the_stream_inside) {
    bow_buffer bytes = words_file();
    part_list list = list_parts(bytes);
    int64_t name = (char *)memchr(bytes.data + 8, 'w', bytes.size - 8) - bytes.data;
    bow_buffer_release(&bytes);
    const struct {
        int64_t position;
        const char *words;
    } cases[] = {
        {8, "first message"}, {name, "first message"}, {list.parts[7].offset + 7, "marker"}};
    for (size_t i = 0; i < BOW_COUNT_OF(cases); i++) {
        bow_string change = {"x", 1};
        assert_ok(read_file(with_bytes_at(cases[i].position, change), NULL));
        assert_fails(read_file(with_bytes_at(cases[i].position, change), &strict), BOW_INVALID,
                     cases[i].words);
    }
}

/* ---- Walking ---- */

static bow_status describe_part(void *context, const bow_ipc_part *part, bow_error *error) {
    bow_buffer *text = context;
    if (part->kind == BOW_IPC_BATCH && part->length == -5) {
        assert_true(part->n_nodes == 1 && part->nodes[0].null_count == 9);
        assert_true(part->n_buffers == 1 && part->buffers[0].start == -1);
        assert_string_equal(bow_metadata_get(part->metadata, "k").data, "v");
    }
    return bow_buffer_append(text, &"SDBEF"[part->kind], 1, error);
}

static bow_status read_buffer(size_t *count, void *context, void *buffer, size_t capacity,
                              bow_error *error) {
    (void)error;
    bow_string *rest = context;
    *count = rest->size < capacity ? rest->size : capacity;
    memcpy(buffer, rest->data, *count);
    *rest = (bow_string){rest->data + *count, rest->size - *count};
    return BOW_OK;
}

static void assert_walks(bow_buffer bytes, const char *parts, bow_status status) {
    bow_string rest = {bytes.data, bytes.size};
    bow_source *sources[] = {source_of(bytes), NULL};
    assert_ok(bow_source_create(
        &sources[1], (bow_source_callbacks){.read = read_buffer, .context = &rest}, NULL, NULL));
    for (int i = 0; i < 2; i++) {
        bow_buffer text = {0};
        assert_int_equal(bow_ipc_walk(sources[i], describe_part, &text, NULL, NULL), status);
        assert_ok(bow_buffer_append(&text, "", 1, NULL));
        assert_string_equal(text.data, parts);
        bow_buffer_release(&text);
    }
}

TEST(a_walk_shows_what_is_stated_as_far_as_it_can) {
    static const char body[300000];
    bow_buffer bytes =
        MADE_STREAM(MADE_SCHEMA(.version = 5), MADE_END, MADE_SCHEMA(.version = 5),
                    MADE_BATCH(.length = -5, MADE_NODES({1, 9}), MADE_RANGES({-1, 7}), .key = "k",
                               .value = "v", MADE_BUFFERS({body, sizeof body})));
    assert_walks(bytes, "SESB", BOW_OK);
    bytes.size--;
    assert_walks(bytes, "SESB", BOW_TRUNCATED);
    bytes.size -= sizeof body;
    assert_walks(bytes, "SES", BOW_TRUNCATED);
    bytes.size = 0;
    assert_walks(bytes, "", BOW_INVALID);
    bow_buffer_release(&bytes);
}

TEST(a_walk_follows_a_file_with_or_without_its_framing) {
    bow_buffer bytes = words_file();
    part_list list = list_parts(bytes);
    assert_walks(bytes, "SDBDBDBEF", BOW_OK);

    memmove(bytes.data + 8, bytes.data + 16, (size_t)list.parts[0].metadata_size - 8);
    assert_walks(bytes, "SDBDBDBEF", BOW_OK);
    bytes.size--;
    assert_walks(bytes, "SDBDBDBE", BOW_TRUNCATED);
    bytes.size++;
    memset(bytes.data + list.parts[3].offset + 4, 0, 4);
    assert_walks(bytes, "SDBEF", BOW_INVALID);
    bow_buffer_release(&bytes);
}

static bow_status walk_with(const bow_options *options, void *context) {
    bow_buffer text = {.allocator = options->allocator};
    bow_status status =
        bow_ipc_walk(source_of(*(bow_buffer *)context), describe_part, &text, options, &test_error);
    bow_buffer_release(&text);
    return status;
}

TEST(a_walk_survives_any_failed_allocation) {
    bow_buffer bytes = words_file();
    fail_each_allocation(walk_with, &bytes);
    bow_buffer_release(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_are_read_in_any_order_with_the_final_dictionary),
        cmocka_unit_test(only_a_file_has_random_access),
        cmocka_unit_test(blocks_must_be_their_messages_and_lie_apart),
        cmocka_unit_test(a_file_cannot_replace_a_dictionary),
        cmocka_unit_test(the_footer_must_be_found),
        cmocka_unit_test(files_back_to_back_are_not_taken_for_one),
        cmocka_unit_test(strict_reading_compares_the_dictionary_ids_of_both_schemas),
        cmocka_unit_test(strict_reading_checks_the_stream_inside),
        cmocka_unit_test(a_walk_shows_what_is_stated_as_far_as_it_can),
        cmocka_unit_test(a_walk_follows_a_file_with_or_without_its_framing),
        cmocka_unit_test(a_walk_survives_any_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
