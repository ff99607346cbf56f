/* The push decoder: each part of a message is gathered until it is whole, unless it arrives so. */
#include "ipc/decode.h"

#include "base/options.h"

typedef enum push_stage { PUSH_PREFIX, PUSH_METADATA, PUSH_BODY, PUSH_ENDED } push_stage;

struct bow_ipc_decoder {
    bow_arena arena;
    bow_ipc_read_options options;
    bow_ipc_decoding *decoding;
    push_stage stage;
    int64_t position; /* the bytes consumed */
    int64_t n_batches;
    /* The first prefix is gathered to its full size, to tell what the input is. In the old framing
     * its second half belongs to the metadata. */
    char prefix[BOW_IPC_PREFIX_SIZE];
    int prefix_size;
    bow_buffer metadata;
    bow_buffer body;
    bow_ipc_message message;
    bow_error failure; /* its status is BOW_OK until there is one */
};

bow_status bow_ipc_decoder_create(bow_ipc_decoder **out, const bow_ipc_read_options *options,
                                  bow_error *error) {
    *out = NULL;
    bow_allocator allocator = options ? options->common.allocator : (bow_allocator){0};
    bow_ipc_decoder *self = bow_arena_create(&allocator, sizeof *self, 0);
    if (!self) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    memset(&self->options, 0, sizeof *self - offsetof(bow_ipc_decoder, options));
    self->metadata.allocator = self->body.allocator = allocator;
    bow_status status = bow_ipc_keep_read_options(&self->options, options, &self->arena, error);
    if (status != BOW_OK) {
        bow_ipc_decoder_release(self);
        return status;
    }
    *out = self;
    return BOW_OK;
}

void bow_ipc_decoder_release(bow_ipc_decoder *decoder) {
    if (decoder) {
        bow_ipc_decoding_release(decoder->decoding);
        bow_buffer_release(&decoder->metadata);
        bow_buffer_release(&decoder->body);
        bow_arena_release(&decoder->arena);
    }
}

const bow_schema *bow_ipc_decoder_schema(const bow_ipc_decoder *decoder) {
    return decoder->decoding ? decoder->decoding->schema : NULL;
}

bool bow_ipc_decoder_ended(const bow_ipc_decoder *decoder) { return decoder->stage == PUSH_ENDED; }

static const char *consume_pushed(bow_ipc_decoder *self, bow_string *input, int64_t size) {
    const char *data = input->data;
    *input = (bow_string){data + size, input->size - (size_t)size};
    self->position += size;
    return data;
}

/* Moves input into `buffer` until that holds `size` bytes. */
static bow_status gather_pushed(bow_ipc_decoder *self, bow_buffer *buffer, int64_t size,
                                bow_string *input, bow_error *error) {
    while ((int64_t)buffer->size < size && input->size > 0) {
        int64_t missing = size - (int64_t)buffer->size;
        if (buffer->size == buffer->capacity || buffer->size == 0) {
            BOW_TRY(
                bow_buffer_expect(buffer, missing, self->position + (int64_t)input->size, error));
        }
        int64_t room = (int64_t)(buffer->capacity - buffer->size);
        int64_t step = bow_min(bow_min(missing, room), (int64_t)input->size);
        BOW_TRY(bow_buffer_append(buffer, consume_pushed(self, input, step), step, error));
    }
    return BOW_OK;
}

static bow_status recognize_pushed(const bow_ipc_decoder *self, bow_error *error) {
    bow_ipc_format format;
    BOW_TRY(
        bow_ipc_recognize(&format, (bow_string){self->prefix, (size_t)self->prefix_size}, error));
    return format == BOW_IPC_STREAM
               ? BOW_OK
               : BOW_FAIL(error, BOW_UNSUPPORTED,
                          "the input is an Arrow file, but only a stream can be pushed");
}

static int wanted_prefix_size(const bow_ipc_decoder *self) {
    if (!self->decoding) {
        return BOW_IPC_PREFIX_SIZE;
    }
    return self->prefix_size < BOW_IPC_LEGACY_PREFIX_SIZE ? BOW_IPC_LEGACY_PREFIX_SIZE
                                                          : bow_ipc_prefix_size(self->prefix);
}

static bow_status push_prefix(bow_ipc_decoder *self, bow_string *input, bow_error *error) {
    while (self->prefix_size < wanted_prefix_size(self)) {
        if (input->size == 0) {
            return BOW_OK;
        }
        self->prefix[self->prefix_size++] = *consume_pushed(self, input, 1);
    }
    BOW_TRY(self->decoding ? BOW_OK : recognize_pushed(self, error));
    bow_ipc_message *message = &self->message;
    BOW_TRY(
        bow_ipc_message_start(message, self->prefix, self->position - self->prefix_size, error));
    BOW_TRY(bow_ipc_check_limit(
        "a message's metadata", message->extent.metadata_size - message->prefix_size,
        "metadata_bytes", self->options.common.limits.metadata_bytes, error));
    int surplus = self->prefix_size - message->prefix_size;
    self->prefix_size = 0;
    self->metadata.size = self->body.size = 0;
    self->stage = message->kind == BOW_IPC_END_MARKER ? PUSH_BODY : PUSH_METADATA;
    return bow_buffer_append(&self->metadata, self->prefix + message->prefix_size, surplus, error);
}

static bow_status push_metadata(bow_ipc_decoder *self, bow_string *input, bow_error *error) {
    bow_ipc_message *message = &self->message;
    int64_t size = message->extent.metadata_size - message->prefix_size;
    BOW_TRY(gather_pushed(self, &self->metadata, size, input, error));
    if ((int64_t)self->metadata.size < size) {
        return BOW_OK;
    }
    BOW_TRY(bow_ipc_message_parse(message, self->metadata.data, &self->options.common, error));
    self->stage = PUSH_BODY;
    return bow_ipc_check_limit("a message's body", message->extent.body_size, "body_bytes",
                               self->options.common.limits.body_bytes, error);
}

static bow_status push_body(const bow_batch **out, bow_ipc_decoder *self, bow_string *input,
                            bow_error *error) {
    int64_t size = self->message.extent.body_size;
    bow_ipc_body body = {.data = (const char *)bow_zeros};
    if (size > 0 && self->body.size == 0 && (uint64_t)size <= input->size) {
        body.data = consume_pushed(self, input, size);
    } else if (size > 0) {
        BOW_TRY(gather_pushed(self, &self->body, size, input, error));
        if ((int64_t)self->body.size < size) {
            return BOW_OK;
        }
        body = (bow_ipc_body){.data = self->body.data, .buffer = &self->body};
    }
    BOW_TRY(bow_check_cancelled(&self->options.common, error));
    BOW_TRY(bow_ipc_decode_in_stream(out, &self->decoding, &self->message, &body, &self->options,
                                     error));
    self->stage = self->message.kind == BOW_IPC_END_MARKER ? PUSH_ENDED : PUSH_PREFIX;
    self->n_batches += *out != NULL;
    return BOW_OK;
}

static bow_status push_bytes(const bow_batch **out, bow_ipc_decoder *self, bow_string *input,
                             bow_error *error) {
    while (!*out && input->size > 0 && self->stage != PUSH_ENDED) {
        if (self->stage == PUSH_PREFIX) {
            BOW_TRY(push_prefix(self, input, error));
        }
        if (self->stage == PUSH_METADATA) {
            BOW_TRY(push_metadata(self, input, error));
        }
        if (self->stage == PUSH_BODY) {
            BOW_TRY(push_body(out, self, input, error));
        }
    }
    return BOW_OK;
}

/* Says where a failure was, and repeats it from then on. */
static bow_status conclude_push(bow_ipc_decoder *self, bow_status status, bow_error *error) {
    if (status == BOW_OK) {
        return BOW_OK;
    }
    if (self->decoding) {
        bow_error_at_batch(&self->failure, self->n_batches);
    }
    bow_error_at_byte(&self->failure, self->stage == PUSH_PREFIX
                                          ? self->position - self->prefix_size
                                          : self->message.extent.offset);
    return bow_error_repeat(error, &self->failure);
}

bow_status bow_ipc_decoder_push(const bow_batch **out, bow_ipc_decoder *decoder, bow_string *input,
                                bow_error *error) {
    *out = NULL;
    bow_status status = decoder->failure.status;
    if (status == BOW_OK) {
        status = push_bytes(out, decoder, input, &decoder->failure);
    }
    return conclude_push(decoder, status, error);
}

static bow_status check_pushed_end(bow_ipc_decoder *self, bow_error *error) {
    if (self->stage == PUSH_PREFIX && self->prefix_size == 0) {
        return bow_ipc_check_unmarked_end(self->decoding, &self->options.common, error);
    }
    if (self->stage == PUSH_PREFIX && !self->decoding) {
        BOW_TRY(recognize_pushed(self, error));
    }
    static const char *const parts[] = {"prefix", "metadata", "body"};
    return BOW_FAIL(error, BOW_TRUNCATED, "the input ends inside a message's %s",
                    parts[self->stage]);
}

bow_status bow_ipc_decoder_finish(bow_ipc_decoder *decoder, bow_error *error) {
    bow_status status = decoder->failure.status;
    if (status == BOW_OK && decoder->stage != PUSH_ENDED) {
        status = check_pushed_end(decoder, &decoder->failure);
    }
    return conclude_push(decoder, status, error);
}
