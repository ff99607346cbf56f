/* Opening a stream or file, and the one-call form. */
#include "ipc/reader.h"

#include "array/reader.h"
#include "base/options.h"

static bow_status ipc_reader_next(const bow_array **out, void *context, bow_error *error) {
    bow_ipc_reading *self = context;
    BOW_TRY(self->info.format == BOW_IPC_FILE ? bow_ipc_file_next(out, self, error)
                                              : bow_ipc_stream_next(out, self, error));
    if (*out && !bow_checked_add(&self->n_rows, self->n_rows, (*out)->length)) {
        bow_array_release(*out);
        *out = NULL;
        return BOW_FAIL(error, BOW_OVERFLOW, "the batches have more than 2^63 - 1 rows in all");
    }
    return BOW_OK;
}

static void ipc_reader_release(void *context) {
    bow_ipc_reading *self = context;
    bow_ipc_decoding_release(self->decoding);
    bow_ipc_input_release(&self->input);
    bow_arena_release(&self->arena);
}

bow_ipc_reading *bow_ipc_reading_of(const bow_reader *reader) {
    return reader->callbacks.next == ipc_reader_next ? reader->callbacks.context : NULL;
}

void bow_ipc_reading_note(bow_ipc_reading *self, const bow_ipc_message *message) {
    self->info.position = bow_ipc_extent_end(message->extent);
    if (message->kind != BOW_IPC_END_MARKER) {
        self->info.version = message->version;
        self->legacy_framing = message->prefix_size == BOW_IPC_LEGACY_PREFIX_SIZE;
        self->messages_end = bow_max(self->messages_end, self->info.position);
    }
    if (message->kind == BOW_IPC_BATCH) {
        self->info.codec = message->codec;
    }
}

static bow_status start_ipc_reading(bow_ipc_reading *self, bow_error *error) {
    if (self->options.whole_input && !bow_source_can_seek(self->input.source)) {
        self->input.source->reads_ahead = true;
    }
    BOW_TRY(bow_ipc_input_recognize(&self->info.format, &self->input, error));
    self->info.size = self->input.source->size;
    return self->info.format == BOW_IPC_FILE ? bow_ipc_file_start(self, error)
                                             : bow_ipc_stream_start(self, error);
}

bow_status bow_ipc_reader_open(bow_reader **out, bow_source *source,
                               const bow_ipc_read_options *options, bow_error *error) {
    *out = NULL;
    bow_options common = bow_options_resolve(options ? &options->common : NULL);
    bow_ipc_reading *self = bow_arena_create(&common.allocator, sizeof *self, 0);
    if (!self) {
        bow_source_release(source);
        return BOW_FAIL_NO_MEMORY(error);
    }
    memset(&self->options, 0, sizeof *self - offsetof(bow_ipc_reading, options));
    bow_status status = bow_ipc_keep_read_options(&self->options, options, &self->arena, error);
    bow_ipc_input_init(&self->input, source, &self->options.common);
    if (status == BOW_OK) {
        status = start_ipc_reading(self, error);
    }
    if (status != BOW_OK) {
        ipc_reader_release(self);
        return status;
    }
    bow_reader_callbacks callbacks = {ipc_reader_next, ipc_reader_release, self};
    return bow_reader_create(out, self->decoding->schema, callbacks, &common, error);
}

bool bow_ipc_reader_info(bow_ipc_info *out, const bow_reader *reader) {
    const bow_ipc_reading *self = bow_ipc_reading_of(reader);
    if (self) {
        *out = self->info;
        out->big_endian = self->decoding->stored.is_big_endian;
    }
    return self != NULL;
}

bow_status bow_ipc_decode(const bow_table **out, const void *data, size_t size,
                          const bow_ipc_read_options *options, bow_error *error) {
    *out = NULL;
    bow_ipc_read_options whole = options ? *options : (bow_ipc_read_options){0};
    whole.whole_input = true;
    bow_source *source = NULL;
    bow_reader *reader = NULL;
    BOW_TRY(bow_source_share_memory(&source, data, size, (bow_loan){0}, &whole.common, error));
    BOW_TRY(bow_ipc_reader_open(&reader, source, &whole, error));
    bow_status status = bow_table_collect(out, reader, error);
    bow_reader_release(reader);
    return status;
}
