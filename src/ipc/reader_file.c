/* Reading a file through its footer. */
#include "ipc/reader.h"

#include "base/options.h"
#include "ipc/scan.h"

#include <stdlib.h>

static bow_status check_file_block(const bow_ipc_reading *self, bow_ipc_extent block,
                                   bow_error *error) {
    const char *fault = NULL;
    if (block.offset < BOW_IPC_MAGIC_SIZE || block.metadata_size <= 0 ||
        !bow_range_fits(block.offset, block.metadata_size, self->footer_start) ||
        !bow_range_fits(block.offset + block.metadata_size, block.body_size, self->footer_start)) {
        fault = "lies outside the file's messages";
    } else if (self->options.common.validation == BOW_VALIDATE_STRICT &&
               block.offset % BOW_IPC_ALIGNMENT != 0) {
        fault = "is not aligned to 8 bytes";
    }
    return !fault ? BOW_OK
                  : BOW_FAIL(error, BOW_INVALID,
                             "the footer's block of %" PRId64 " + %" PRId64
                             " bytes at offset %" PRId64 " %s",
                             block.metadata_size, block.body_size, block.offset, fault);
}

static int compare_file_blocks(const void *left, const void *right) {
    const bow_ipc_extent *a = left;
    const bow_ipc_extent *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* The first block that starts before the one before it ends, or NULL. */
static const bow_ipc_extent *find_early_block(const bow_ipc_extent *blocks, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        if (blocks[i].offset < bow_ipc_extent_end(blocks[i - 1])) {
            return &blocks[i];
        }
    }
    return NULL;
}

/* Blocks that repeat would let a small file yield data without bound. */
static bow_status check_blocks_apart(const bow_ipc_extent *blocks, int64_t count,
                                     const bow_allocator *allocator, bow_error *error) {
    if (!find_early_block(blocks, count)) {
        return BOW_OK;
    }
    int64_t size = count * (int64_t)sizeof *blocks;
    bow_ipc_extent *sorted = bow_allocate(allocator, size);
    if (!sorted) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    qsort(memcpy(sorted, blocks, (size_t)size), (size_t)count, sizeof *sorted, compare_file_blocks);
    const bow_ipc_extent *early = find_early_block(sorted, count);
    bow_status status =
        !early
            ? BOW_OK
            : BOW_FAIL(error, BOW_INVALID,
                       "the footer's blocks repeat or overlap at offset %" PRId64, early->offset);
    bow_free(allocator, sorted, size);
    return status;
}

static bow_status keep_file_blocks(bow_ipc_reading *self, const bow_ipc_stored_footer *footer,
                                   bow_error *error) {
    int64_t n_dictionaries = footer->dictionaries.count;
    int64_t count = n_dictionaries + footer->batches.count;
    bow_ipc_extent *blocks = bow_arena_take_array(&self->arena, count, sizeof *blocks);
    if (!blocks) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < count; i++) {
        blocks[i] = bow_ipc_stored_block(footer, i);
        BOW_TRY(check_file_block(self, blocks[i], error));
        self->messages_end = bow_max(self->messages_end, bow_ipc_extent_end(blocks[i]));
    }
    self->dictionary_blocks = blocks;
    self->n_dictionary_blocks = n_dictionaries;
    self->batch_blocks = blocks + n_dictionaries;
    self->info.n_batches = footer->batches.count;
    return check_blocks_apart(blocks, count, &self->options.common.allocator, error);
}

/* Of two files back to back, the second's footer could fit the first's messages. It would then stop
 * short of itself by the size of the first, which leads to the second's head. */
static bow_status find_head_by_blocks(int64_t *out, bow_ipc_reading *self, bow_error *error) {
    static const bow_string head = BOW_STRING(BOW_IPC_MAGIC "\0\0");
    for (int marker = 0; marker <= BOW_IPC_PREFIX_SIZE; marker += BOW_IPC_LEGACY_PREFIX_SIZE) {
        int64_t second = self->footer_start - marker - self->messages_end;
        bool is_head = false;
        if (second > BOW_IPC_FILE_HEAD_SIZE + BOW_IPC_FILE_TAIL_SIZE) {
            BOW_TRY(bow_ipc_input_has(&is_head, &self->input, second, head, error));
        }
        *out = is_head ? second : *out;
    }
    return BOW_OK;
}

/* A footer that lists nothing fits any messages, so look for a head that follows a batch. */
static bow_status find_head_by_scanning(int64_t *out, bow_ipc_reading *self, bow_error *error) {
    bow_ipc_scanner scanner = bow_ipc_scan_start(&self->input, self->footer_start);
    for (bool has_batch = false; *out == 0 && scanner.position < scanner.end;) {
        bow_ipc_find find;
        BOW_TRY(bow_ipc_scan_next(&find, &scanner, error));
        has_batch |= find.kind == BOW_IPC_FOUND_MESSAGE && find.message.kind == BOW_IPC_BATCH;
        *out = has_batch && find.kind == BOW_IPC_FOUND_FILE_HEAD ? find.bytes.start : 0;
    }
    return BOW_OK;
}

static bow_status check_single_file(bow_ipc_reading *self, bow_error *error) {
    int64_t second = 0;
    BOW_TRY(self->messages_end > 0 ? find_head_by_blocks(&second, self, error)
                                   : find_head_by_scanning(&second, self, error));
    if (second > 0) {
        bow_error_set(error, BOW_INVALID, "the input is several Arrow files back to back");
        return bow_ipc_at_byte(BOW_INVALID, second, error);
    }
    return BOW_OK;
}

/* Sets `ended_with_marker`. In a file of the old framing it is only half as long. */
static bow_status find_file_end_marker(bow_ipc_reading *self, bow_error *error) {
    static const bow_string marker = BOW_STRING(BOW_IPC_END_BYTES);
    static const bow_string old_marker = BOW_STRING("\0\0\0\0");
    bool *found = &self->info.ended_with_marker;
    int64_t room = self->footer_start - self->messages_end;
    if (room >= BOW_IPC_PREFIX_SIZE) {
        BOW_TRY(bow_ipc_input_has(found, &self->input, self->footer_start - BOW_IPC_PREFIX_SIZE,
                                  marker, error));
    }
    if (!*found && room >= BOW_IPC_LEGACY_PREFIX_SIZE) {
        BOW_TRY(bow_ipc_input_has(found, &self->input,
                                  self->footer_start - BOW_IPC_LEGACY_PREFIX_SIZE, old_marker,
                                  error));
    }
    return BOW_OK;
}

/* The schemas' types are known to match, so their encoded fields pair up. */
static bool have_same_ids(const bow_ipc_stored_schema *a, const bow_ipc_stored_schema *b) {
    const bow_ipc_encoded_field *in_a = (const bow_ipc_encoded_field *)a->encoded.data;
    const bow_ipc_encoded_field *in_b = (const bow_ipc_encoded_field *)b->encoded.data;
    for (size_t i = 0; i < a->encoded.size / sizeof *in_a; i++) {
        if (in_a[i].id != in_b[i].id) {
            return false;
        }
    }
    return true;
}

/* A file should mean the same when it is read as a stream. */
static bow_status check_embedded_schema(bow_ipc_reading *self, bow_error *error) {
    int64_t position = BOW_IPC_MAGIC_SIZE;
    bool ends = false;
    bool is_read = false;
    bow_ipc_message message;
    BOW_TRY(bow_ipc_input_skip_zeros(&ends, &self->input, &position, error));
    BOW_TRY(
        bow_ipc_tolerate(&is_read, bow_ipc_input_message(&message, &self->input, position, error)));
    if (!is_read || message.kind != BOW_IPC_SCHEMA) {
        return BOW_FAIL(error, BOW_INVALID, "it is missing, damaged or without its prefix");
    }
    const bow_ipc_stored_schema *footer = &self->decoding->stored;
    bow_ipc_stored_schema first;
    bow_status status =
        bow_ipc_stored_schema_decode(&first, &message.header, &self->options, error);
    if (status == BOW_OK) {
        status = bow_field_match(footer->schema, first.schema, BOW_MATCH_NULLABILITY, error);
    }
    if (status == BOW_OK && first.is_big_endian != footer->is_big_endian) {
        status = BOW_FAIL(error, BOW_INVALID, "the byte order differs");
    }
    if (status == BOW_OK && !have_same_ids(footer, &first)) {
        status = BOW_FAIL(error, BOW_INVALID, "the dictionary ids differ");
    }
    bow_ipc_stored_schema_release(&first);
    return status;
}

static bow_status check_file_strictly(bow_ipc_reading *self, bow_error *error) {
    bow_status status = check_embedded_schema(self, error);
    if (status != BOW_OK) {
        bow_error_prefix(error, "the file's first message is not the footer's schema");
        return status;
    }
    return self->info.ended_with_marker
               ? BOW_OK
               : BOW_FAIL(error, BOW_INVALID, "the file has no end marker before its footer");
}

bow_status bow_ipc_file_start(bow_ipc_reading *self, bow_error *error) {
    bow_ipc_stored_footer footer;
    BOW_TRY(bow_ipc_input_footer(&footer, &self->input, error));
    self->footer_start = footer.bytes.start;
    self->info.version = footer.version ? footer.version : 4;
    self->info.position = BOW_IPC_FILE_HEAD_SIZE;

    int64_t budget = bow_ipc_copy_budget(&footer.flat, &self->options.common);
    BOW_TRY(bow_ipc_decoding_create(&self->decoding, &footer.schema, &self->options, error));
    BOW_TRY(bow_ipc_keep_metadata(&self->info.footer_metadata, &footer.metadata, &self->arena,
                                  &budget, error));
    BOW_TRY(bow_ipc_at_byte(keep_file_blocks(self, &footer, error), self->footer_start, error));
    BOW_TRY(check_single_file(self, error));
    BOW_TRY(find_file_end_marker(self, error));
    return self->options.common.validation == BOW_VALIDATE_STRICT ? check_file_strictly(self, error)
                                                                  : BOW_OK;
}

static bow_status read_file_block(bow_ipc_message *message, bow_ipc_reading *self,
                                  bow_ipc_extent block, bow_ipc_part_kind kind, bow_error *error) {
    BOW_TRY(bow_ipc_input_message(message, &self->input, block.offset, error));
    if (message->kind != kind) {
        bow_error_set(error, BOW_INVALID, "the footer lists a %s here, but this is another message",
                      kind == BOW_IPC_BATCH ? "batch" : "dictionary");
    } else if (message->extent.metadata_size != block.metadata_size ||
               message->extent.body_size != block.body_size) {
        bow_error_set(error, BOW_INVALID,
                      "the message has %" PRId64 " + %" PRId64
                      " bytes, but the footer says %" PRId64 " + %" PRId64,
                      message->extent.metadata_size, message->extent.body_size, block.metadata_size,
                      block.body_size);
    } else {
        bow_ipc_reading_note(self, message);
        return BOW_OK;
    }
    return bow_ipc_at_byte(BOW_INVALID, block.offset, error);
}

static bow_status load_file_dictionary(bow_ipc_reading *self, bow_ipc_extent block,
                                       bow_error *error) {
    bow_ipc_message message;
    BOW_TRY(read_file_block(&message, self, block, BOW_IPC_DICTIONARY, error));
    const bow_ipc_held_dictionary *held =
        bow_ipc_dictionary_find(&self->decoding->dictionaries, message.dictionary_id);
    if (held && held->was_sent && !message.is_delta) {
        bow_error_set(error, BOW_INVALID,
                      "dictionary %" PRId64 " is replaced, which a file forbids", held->id);
        return bow_ipc_at_byte(BOW_INVALID, block.offset, error);
    }
    bow_ipc_body body;
    BOW_TRY(bow_ipc_input_body(&body, &self->input, &message, error));
    return bow_ipc_decoding_dictionary(self->decoding, &message, &body, error);
}

bow_status bow_ipc_file_load_dictionaries(bow_ipc_reading *self, bow_error *error) {
    if (self->has_dictionaries) {
        return BOW_OK;
    }
    /* An earlier attempt may have failed half-way. */
    bow_ipc_dictionaries_clear(&self->decoding->dictionaries);
    for (int64_t i = 0; i < self->n_dictionary_blocks; i++) {
        BOW_TRY(bow_check_cancelled(&self->options.common, error));
        BOW_TRY(load_file_dictionary(self, self->dictionary_blocks[i], error));
    }
    BOW_TRY(bow_ipc_decoding_finish(self->decoding, error));
    self->has_dictionaries = true;
    return BOW_OK;
}

static bow_status read_file_batch(const bow_batch **out, bow_ipc_reading *self, int64_t index,
                                  bow_error *error) {
    bow_ipc_message message;
    bow_ipc_body body;
    BOW_TRY(bow_ipc_file_load_dictionaries(self, error));
    BOW_TRY(read_file_block(&message, self, self->batch_blocks[index], BOW_IPC_BATCH, error));
    BOW_TRY(bow_ipc_input_body(&body, &self->input, &message, error));
    return bow_ipc_decoding_batch(out, self->decoding, &message, &body, error);
}

bow_status bow_ipc_file_next(const bow_batch **out, bow_ipc_reading *self, bow_error *error) {
    if (self->next_batch < self->info.n_batches) {
        return read_file_batch(out, self, self->next_batch++, error);
    }
    *out = NULL;
    BOW_TRY(bow_ipc_file_load_dictionaries(self, error));
    return bow_source_settle(self->input.source, self->info.size, error);
}

static bow_status check_batch_index(const bow_ipc_reading *self, int64_t index, bow_error *error) {
    if (!self || self->info.format != BOW_IPC_FILE) {
        return BOW_FAIL(error, BOW_MISUSE, "only an Arrow file can be read out of order");
    }
    if (index < 0 || index >= self->info.n_batches) {
        return BOW_FAIL(error, BOW_MISUSE, "there is no batch %" PRId64 " among %" PRId64, index,
                        self->info.n_batches);
    }
    return BOW_OK;
}

static bow_status in_file_batch(bow_status status, int64_t index, bow_error *error) {
    if (status != BOW_OK) {
        bow_error_at_batch(error, index);
    }
    return status;
}

bow_status bow_ipc_reader_batch(const bow_batch **out, bow_reader *reader, int64_t index,
                                bow_error *error) {
    *out = NULL;
    bow_ipc_reading *self = bow_ipc_reading_of(reader);
    BOW_TRY(check_batch_index(self, index, error));
    return in_file_batch(read_file_batch(out, self, index, error), index, error);
}

bow_status bow_ipc_reader_batch_length(int64_t *out, bow_reader *reader, int64_t index,
                                       bow_error *error) {
    *out = 0;
    bow_ipc_reading *self = bow_ipc_reading_of(reader);
    BOW_TRY(check_batch_index(self, index, error));
    bow_ipc_message message;
    bow_status status =
        read_file_block(&message, self, self->batch_blocks[index], BOW_IPC_BATCH, error);
    if (status == BOW_OK) {
        status = bow_ipc_plan_check(&self->decoding->plan, &message, error);
    }
    *out = status == BOW_OK ? message.length : 0;
    return in_file_batch(status, index, error);
}
