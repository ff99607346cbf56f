/* Reading a stream, and streams back to back. */
#include "ipc/reader.h"

#include "base/options.h"

bow_status bow_ipc_stream_start(bow_ipc_reading *self, bow_error *error) {
    self->info.n_batches = -1;
    bow_ipc_message message;
    BOW_TRY(bow_ipc_input_message(&message, &self->input, 0, error));
    bow_ipc_reading_note(self, &message);
    const bow_batch *none = NULL;
    return bow_ipc_decode_in_stream(&none, &self->decoding, &message, NULL, &self->options, error);
}

/* Looks past an end marker, for the end of the input or the schema of a further stream. */
static bow_status start_further_stream(bool *ends, bow_ipc_reading *self, bow_error *error) {
    int64_t position = self->info.position;
    BOW_TRY(bow_ipc_input_skip_zeros(ends, &self->input, &position, error));
    if (*ends) {
        return bow_source_settle(self->input.source, position, error);
    }
    bow_ipc_message message = {0};
    bow_status status = bow_ipc_input_message(&message, &self->input, position, error);
    /* Any bytes could begin a message in the old framing, so their faults as one mean nothing. */
    bool is_read = status == BOW_OK;
    BOW_TRY(message.prefix_size == BOW_IPC_PREFIX_SIZE ? status
                                                       : bow_ipc_tolerate(&is_read, status));
    if (!is_read || message.kind != BOW_IPC_SCHEMA) {
        bow_error_set(error, BOW_INVALID,
                      "the end marker is followed by leftover bytes that are not another stream");
        return bow_ipc_at_byte(BOW_INVALID, position, error);
    }
    bow_ipc_reading_note(self, &message);
    self->info.ended_with_marker = false;
    BOW_TRY(bow_ipc_at_byte(
        bow_ipc_decoding_renew(&self->decoding, &message.header, &self->options, error), position,
        error));
    self->decoding->has_new_framing = message.prefix_size == BOW_IPC_PREFIX_SIZE;
    return BOW_OK;
}

static bow_status take_stream_message(const bow_batch **out, bool *ends, bow_ipc_reading *self,
                                      bool skips_batches, bow_error *error) {
    bow_ipc_input *input = &self->input;
    int64_t position = self->info.position;
    BOW_TRY(bow_ipc_input_ends_at(ends, input, position, error));
    if (*ends) {
        BOW_TRY(bow_source_settle(input->source, position, error));
        return bow_ipc_at_byte(bow_ipc_check_unmarked_end(self->decoding, input->options, error),
                               position, error);
    }
    bow_ipc_message message;
    BOW_TRY(bow_ipc_input_message(&message, input, position, error));
    if (skips_batches && message.kind == BOW_IPC_BATCH) {
        BOW_TRY(bow_ipc_input_skip_body(input, &message, error));
    } else {
        bow_ipc_body body;
        BOW_TRY(bow_ipc_input_body(&body, input, &message, error));
        BOW_TRY(
            bow_ipc_decode_in_stream(out, &self->decoding, &message, &body, &self->options, error));
    }
    bow_ipc_reading_note(self, &message);
    if (message.kind != BOW_IPC_END_MARKER) {
        return BOW_OK;
    }
    self->info.ended_with_marker = !bow_ipc_lacks_new_prefix(self->decoding, &message);
    if (self->options.whole_input) {
        return start_further_stream(ends, self, error);
    }
    *ends = true;
    return bow_source_settle(input->source, self->info.position, error);
}

bow_status bow_ipc_stream_next(const bow_batch **out, bow_ipc_reading *self, bow_error *error) {
    for (;;) {
        const bow_batch *batch = NULL;
        bool ends = false;
        BOW_TRY(take_stream_message(&batch, &ends, self, out == NULL, error));
        if (out) {
            *out = batch;
        }
        if (batch || ends) {
            return BOW_OK;
        }
        BOW_TRY(bow_check_cancelled(&self->options.common, error));
    }
}
