/* Messages and footers from a source. */
#include "ipc/input.h"

#include "base/options.h"

enum { INPUT_ZEROS_STEP = 4 << 10 };

void bow_ipc_input_init(bow_ipc_input *input, bow_source *source, const bow_options *options) {
    bow_buffer empty = {.allocator = options->allocator};
    *input = (bow_ipc_input){source, options, empty, empty};
    if (!source->options.is_cancelled) {
        source->options.is_cancelled = options->is_cancelled;
        source->options.cancel_context = options->cancel_context;
    }
}

void bow_ipc_input_release(bow_ipc_input *input) {
    bow_source_release(input->source);
    bow_buffer_release(&input->metadata);
    bow_buffer_release(&input->body);
}

bow_status bow_ipc_input_recognize(bow_ipc_format *out, bow_ipc_input *input, bow_error *error) {
    bow_string start;
    BOW_TRY(bow_source_peek(&start, input->source, 0, BOW_IPC_FILE_HEAD_SIZE, error));
    BOW_TRY(bow_ipc_recognize(out, start, error));
    return *out == BOW_IPC_FILE ? bow_source_make_seekable(&input->source, error) : BOW_OK;
}

bow_status bow_ipc_input_ends_at(bool *out, bow_ipc_input *input, int64_t position,
                                 bow_error *error) {
    /* Whatever is there is at least this long, so asking now saves a read. */
    bow_string bytes;
    BOW_TRY(bow_source_peek(&bytes, input->source, position, BOW_IPC_LEGACY_PREFIX_SIZE, error));
    *out = bytes.size == 0;
    return BOW_OK;
}

bow_status bow_ipc_input_has(bool *out, bow_ipc_input *input, int64_t position, bow_string pattern,
                             bow_error *error) {
    bow_string bytes;
    BOW_TRY(bow_source_peek(&bytes, input->source, position, (int64_t)pattern.size, error));
    *out = bytes.size >= pattern.size && memcmp(bytes.data, pattern.data, pattern.size) == 0;
    return BOW_OK;
}

bow_status bow_ipc_input_skip_zeros(bool *ends, bow_ipc_input *input, int64_t *position,
                                    bow_error *error) {
    bow_source *source = input->source;
    for (int64_t step = 1;; step = bow_source_can_seek(source) ? INPUT_ZEROS_STEP : 1) {
        bow_string bytes;
        BOW_TRY(bow_source_peek(&bytes, source, *position, step, error));
        size_t count = 0;
        while (bytes.size - count >= 8 && bow_load_le64(bytes.data + count) == 0) {
            count += 8;
        }
        while (count < bytes.size && bytes.data[count] == 0) {
            count++;
        }
        *position += (int64_t)count;
        *ends = bytes.size == 0;
        if (*ends || count < bytes.size) {
            return BOW_OK;
        }
        BOW_TRY(bow_check_cancelled(input->options, error));
    }
}

BOW_COLD static bow_status fail_cut_input(const char *what, int64_t present, int64_t size,
                                          bow_error *error) {
    return BOW_FAIL(error, BOW_TRUNCATED,
                    "the input ends inside %s, after %" PRId64 " of its %" PRId64 " bytes", what,
                    bow_max(present, 0), size);
}

/* A source that cannot seek is found short only as it is read. */
static bow_status check_input_holds(const bow_source *source, bow_range range, const char *what,
                                    bow_error *error) {
    if (bow_source_can_seek(source) && range.length > source->size - range.start) {
        return fail_cut_input(what, source->size - range.start, range.length, error);
    }
    return BOW_OK;
}

static bow_status collect_input(const char **out, bow_buffer *buffer, bow_source *source,
                                bow_range range, const char *what, bow_error *error) {
    BOW_TRY(bow_source_collect(buffer, source, range.start, range.length, error));
    if ((int64_t)buffer->size < range.length) {
        return fail_cut_input(what, (int64_t)buffer->size, range.length, error);
    }
    *out = buffer->data ? buffer->data : (const char *)bow_zeros;
    return BOW_OK;
}

bow_status bow_ipc_input_metadata(const char **out, bow_ipc_input *input, bow_range range,
                                  const char *what, bow_error *error) {
    bow_source *source = input->source;
    BOW_TRY(check_input_holds(source, range, what, error));
    BOW_TRY(bow_ipc_check_limit(what, range.length, "metadata_bytes",
                                input->options->limits.metadata_bytes, error));
    if (source->owner) {
        *out = source->shared + range.start;
        return BOW_OK;
    }
    return collect_input(out, &input->metadata, source, range, what, error);
}

static bow_status read_input_message(bow_ipc_message *out, bow_ipc_input *input, int64_t position,
                                     bow_error *error) {
    /* The old end marker is shorter than a prefix, and what follows it must not be consumed. */
    bow_string prefix;
    BOW_TRY(bow_source_peek(&prefix, input->source, position, BOW_IPC_LEGACY_PREFIX_SIZE, error));
    int size = prefix.size < BOW_IPC_LEGACY_PREFIX_SIZE ? BOW_IPC_PREFIX_SIZE
                                                        : bow_ipc_prefix_size(prefix.data);
    BOW_TRY(bow_source_peek(&prefix, input->source, position, size, error));
    if (prefix.size < (size_t)size) {
        return fail_cut_input("a message's prefix", (int64_t)prefix.size, size, error);
    }
    BOW_TRY(bow_ipc_message_start(out, prefix.data, position, error));
    if (out->kind == BOW_IPC_END_MARKER) {
        return BOW_OK;
    }
    const char *metadata = NULL;
    bow_range range = {position + out->prefix_size, out->extent.metadata_size - out->prefix_size};
    BOW_TRY(bow_ipc_input_metadata(&metadata, input, range, "a message's metadata", error));
    return bow_ipc_message_parse(out, metadata, input->options, error);
}

bow_status bow_ipc_input_message(bow_ipc_message *out, bow_ipc_input *input, int64_t position,
                                 bow_error *error) {
    return bow_ipc_at_byte(read_input_message(out, input, position, error), position, error);
}

static bow_range range_of_body(const bow_ipc_message *message) {
    return (bow_range){bow_ipc_body_start(message->extent), message->extent.body_size};
}

static bow_status skip_input_body(bow_source *source, bow_range range, bow_error *error) {
    if (bow_source_can_seek(source) || range.length == 0) {
        return check_input_holds(source, range, "a message's body", error);
    }
    bow_string last;
    BOW_TRY(bow_source_peek(&last, source, range.start + range.length - 1, 1, error));
    return last.size > 0 ? BOW_OK
                         : fail_cut_input("a message's body", source->consumed - range.start,
                                          range.length, error);
}

bow_status bow_ipc_input_skip_body(bow_ipc_input *input, const bow_ipc_message *message,
                                   bow_error *error) {
    return bow_ipc_at_byte(skip_input_body(input->source, range_of_body(message), error),
                           message->extent.offset, error);
}

static bow_status reach_input_body(bow_ipc_body *out, bow_ipc_input *input,
                                   const bow_ipc_message *message, bow_error *error) {
    static const char what[] = "a message's body";
    bow_range range = range_of_body(message);
    bow_source *source = input->source;
    BOW_TRY(check_input_holds(source, range, what, error));
    BOW_TRY(bow_ipc_check_limit(what, range.length, "body_bytes", input->options->limits.body_bytes,
                                error));
    if (source->owner) {
        *out = (bow_ipc_body){.data = source->shared + range.start, .owner = source->owner};
        /* The next message's metadata is likely to follow, and to be as long as this one's. */
        int64_t end = range.start + range.length;
        bow_prefetch(source->shared + end,
                     bow_min(message->extent.metadata_size, source->size - end));
    } else if (bow_source_can_seek(source)) {
        *out = (bow_ipc_body){.source = source};
    } else {
        *out = (bow_ipc_body){.buffer = &input->body};
        return collect_input(&out->data, &input->body, source, range, what, error);
    }
    return BOW_OK;
}

bow_status bow_ipc_input_body(bow_ipc_body *out, bow_ipc_input *input,
                              const bow_ipc_message *message, bow_error *error) {
    return bow_ipc_at_byte(reach_input_body(out, input, message, error), message->extent.offset,
                           error);
}

/* ---- The footer ---- */

/* The end of the last byte that is not zero. Shared memory is often rounded up to whole pages. */
static bow_status find_content_end(int64_t *end, bow_source *source, bow_error *error) {
    for (*end = source->size; *end > 0;) {
        int64_t start = bow_max(*end - INPUT_ZEROS_STEP, 0);
        bow_string bytes;
        BOW_TRY(bow_source_peek(&bytes, source, start, *end - start, error));
        for (*end = bow_min(*end, start + (int64_t)bytes.size); *end > start; --*end) {
            if (bytes.data[*end - start - 1] != 0) {
                return BOW_OK;
            }
        }
    }
    return BOW_OK;
}

static bow_status find_footer(bow_range *out, bow_source *source, bow_error *error) {
    int64_t end = 0;
    BOW_TRY(find_content_end(&end, source, error));
    int64_t room = end - BOW_IPC_FILE_HEAD_SIZE - BOW_IPC_FILE_TAIL_SIZE;
    bow_string tail = {"", 0};
    if (room >= 0) {
        BOW_TRY(bow_source_peek(&tail, source, end - BOW_IPC_FILE_TAIL_SIZE, BOW_IPC_FILE_TAIL_SIZE,
                                error));
    }
    if (tail.size < BOW_IPC_FILE_TAIL_SIZE ||
        memcmp(tail.data + 4, BOW_IPC_MAGIC, BOW_IPC_MAGIC_SIZE) != 0) {
        bow_error_set(error, BOW_TRUNCATED,
                      "the file has no footer: it was cut short, or its writer did not finish");
        return bow_ipc_at_byte(BOW_TRUNCATED, source->size, error);
    }
    int32_t size = (int32_t)bow_load_le32(tail.data);
    if (size <= 0 || size > room) {
        bow_error_set(error, BOW_INVALID, "a footer of %d bytes does not fit the file", (int)size);
        return bow_ipc_at_byte(BOW_INVALID, end - BOW_IPC_FILE_TAIL_SIZE, error);
    }
    int64_t length = (int64_t)size + BOW_IPC_FILE_TAIL_SIZE;
    *out = (bow_range){end - length, length};
    return BOW_OK;
}

static bow_status parse_footer(bow_ipc_stored_footer *footer, bow_error *error) {
    bow_flat_table root = bow_flat_root(&footer->flat);
    /* Some old writers state no version here, so the messages' own must decide. */
    int version = bow_flat_get_int16(&root, BOW_FB_FOOTER_VERSION, 0);
    BOW_TRY(version == 0 ? BOW_OK : bow_ipc_check_version(version, error));
    footer->version = version == 0 ? 0 : version + 1;
    footer->schema = bow_flat_get_table(&root, BOW_FB_FOOTER_SCHEMA);
    footer->dictionaries =
        bow_flat_get_vector(&root, BOW_FB_FOOTER_DICTIONARIES, BOW_FB_BLOCK_SIZE);
    footer->batches = bow_flat_get_vector(&root, BOW_FB_FOOTER_BATCHES, BOW_FB_BLOCK_SIZE);
    footer->metadata = bow_flat_get_vector(&root, BOW_FB_FOOTER_METADATA, 4);
    return footer->schema.position ? BOW_OK
                                   : BOW_FAIL(error, BOW_INVALID, "the footer has no schema");
}

bow_status bow_ipc_input_footer(bow_ipc_stored_footer *out, bow_ipc_input *input,
                                bow_error *error) {
    BOW_TRY(find_footer(&out->bytes, input->source, error));
    bow_range range = {out->bytes.start, out->bytes.length - BOW_IPC_FILE_TAIL_SIZE};
    const char *data = NULL;
    BOW_TRY(bow_ipc_input_metadata(&data, input, range, "the footer", error));
    out->flat = bow_flat_over(data, range.length, range.start);
    bow_flat_require_alignment(&out->flat, input->options->validation == BOW_VALIDATE_STRICT);
    return bow_ipc_at_byte(bow_flat_check(&out->flat, parse_footer(out, error), error), range.start,
                           error);
}

bow_ipc_extent bow_ipc_stored_block(const bow_ipc_stored_footer *footer, int64_t index) {
    int64_t batch = index - footer->dictionaries.count;
    const uint8_t *block = batch < 0 ? footer->dictionaries.data + index * BOW_FB_BLOCK_SIZE
                                     : footer->batches.data + batch * BOW_FB_BLOCK_SIZE;
    return (bow_ipc_extent){(int64_t)bow_load_le64(block + BOW_FB_BLOCK_OFFSET),
                            (int32_t)bow_load_le32(block + BOW_FB_BLOCK_METADATA_LENGTH),
                            (int64_t)bow_load_le64(block + BOW_FB_BLOCK_BODY_LENGTH)};
}
