/* The writer of streams and files, and the one-call forms on top of it. */
#include "ipc/writer.h"

#include "array/table.h"
#include "base/options.h"
#include "io/sink.h"
#include "ipc/dispatcher.h"
#include "type/field.h"

struct bow_ipc_writer {
    bow_arena arena; /* for the footer's metadata and the dispatcher */
    bow_ipc_write_options options;
    bow_sink *sink; /* NULL when measuring */
    const bow_schema *schema;
    const bow_schema *twin; /* the latest other schema that was found to match; held */
    bow_outbox outbox;
    bow_dispatcher dispatcher;
    bow_buffer dictionary_blocks; /* of bow_ipc_extent, for a file's footer */
    bow_buffer batch_blocks;
    int64_t position;
    int64_t n_batches;
    bool is_finished;
    bow_error failure; /* its status is BOW_OK until there is one */
};

/* ---- Output ---- */

/* Writes what was put in the outbox's headers while it held no messages. */
static bow_status writer_send_framing(bow_ipc_writer *writer, bow_error *error) {
    bow_buffer *bytes = &writer->outbox.headers;
    if (writer->sink) {
        BOW_TRY(bow_sink_write(writer->sink, bytes->data, (int64_t)bytes->size, error));
        BOW_TRY(bow_sink_end_message(writer->sink, error));
    }
    writer->position += (int64_t)bytes->size;
    bytes->size = 0;
    return BOW_OK;
}

static bow_status writer_note_blocks(bow_ipc_writer *writer, bow_error *error) {
    const bow_outgoing *messages = BOW_LIST_ITEMS(bow_outgoing, writer->outbox.messages);
    for (int64_t i = 0; i < BOW_LIST_COUNT(bow_outgoing, writer->outbox.messages); i++) {
        bow_buffer *list = &writer->batch_blocks;
        if (messages[i].dictionary >= 0) {
            list = &writer->dictionary_blocks;
            writer->dispatcher.dictionaries[messages[i].dictionary].latest = messages[i].extent;
        }
        BOW_TRY(bow_buffer_append(list, &messages[i].extent, sizeof(bow_ipc_extent), error));
    }
    return BOW_OK;
}

static bow_status writer_send_outbox(bow_ipc_writer *writer, bow_error *error) {
    int64_t end = writer->position;
    BOW_TRY(bow_outbox_seal(&writer->outbox, &end, error));
    if (writer->options.format == BOW_IPC_FILE) {
        BOW_TRY(writer_note_blocks(writer, error));
    }
    if (writer->sink && end > writer->position) {
        BOW_TRY(bow_outbox_deliver(&writer->outbox, writer->sink, end - writer->position, error));
    }
    writer->position = end;
    bow_outbox_clear(&writer->outbox);
    return BOW_OK;
}

/* Readers take a stream that stops between two messages for a whole one, so it gets the start of
 * another. Where writes are saved up, a failed one may have stopped after any message; but all end
 * at a multiple of 8, and most of a prefix more can complete none. It reaches into the size, as
 * zeros that lie after it in memory or a file would otherwise make it an end marker. */
static void writer_cut_output(bow_sink *sink) {
    char cut[BOW_IPC_PREFIX_SIZE - 1];
    memset(cut, 0xFF, sizeof cut);
    sink->reserved = 0;
    (void)bow_sink_flush(sink, NULL);
    if (sink->position == sink->message_end ||
        (sink->gathers && sink->position % BOW_IPC_ALIGNMENT == 0)) {
        (void)(bow_sink_is_memory(sink) ? bow_sink_write
                                        : bow_sink_write_through)(sink, cut, sizeof cut, NULL);
    }
}

/* ---- Failure. Steps report into `writer->failure`, where it stays. ---- */

static bow_status writer_check_usable(const bow_ipc_writer *writer, bow_error *error) {
    if (writer->failure.status != BOW_OK) {
        return bow_error_repeat(error, &writer->failure);
    }
    return writer->is_finished ? BOW_FAIL(error, BOW_MISUSE, "the writer has finished") : BOW_OK;
}

/* Ends a public call. Whoever can see the output then sees all of it, even if the process dies. */
static bow_status writer_result(bow_ipc_writer *writer, bow_status status, bow_error *error) {
    if (status == BOW_OK && writer->sink && !writer->sink->is_hidden) {
        status = bow_sink_flush(writer->sink, &writer->failure);
    }
    if (status == BOW_OK) {
        return BOW_OK;
    }
    bow_outbox_clear(&writer->outbox);
    return bow_error_repeat(error, &writer->failure);
}

/* ---- Starting ---- */

static bow_status check_write_options(const bow_ipc_write_options *options, bow_error *error) {
    if (options->format != BOW_IPC_STREAM && options->format != BOW_IPC_FILE) {
        return BOW_FAIL(error, BOW_MISUSE, "there is no format %d", (int)options->format);
    }
    if (options->format == BOW_IPC_STREAM && options->footer_metadata.count > 0) {
        return BOW_FAIL(error, BOW_MISUSE, "a stream has no footer to hold metadata");
    }
    return bow_compress_check(options->codec, options->level, error);
}

static bow_status writer_send_head(bow_ipc_writer *writer, bow_error *error) {
    static const char magic[BOW_IPC_FILE_HEAD_SIZE] = BOW_IPC_MAGIC;
    bow_buffer *bytes = &writer->outbox.headers;
    if (writer->options.format == BOW_IPC_FILE) {
        BOW_TRY(bow_buffer_append(bytes, magic, sizeof magic, error));
    }
    BOW_TRY(bow_ipc_frame_schema(bytes, writer->schema, writer->dispatcher.ids, error));
    return writer_send_framing(writer, error);
}

static bow_status writer_resume(bow_ipc_writer *writer, const bow_ipc_survey *survey,
                                bow_error *error) {
    int64_t each = sizeof(bow_ipc_extent);
    writer->position = survey->end;
    BOW_TRY(bow_buffer_append(&writer->dictionary_blocks, survey->dictionary_blocks,
                              survey->n_dictionary_blocks * each, error));
    return bow_buffer_append(&writer->batch_blocks, survey->batch_blocks,
                             survey->n_batch_blocks * each, error);
}

static bow_status writer_prepare(bow_ipc_writer *writer, const bow_ipc_survey *survey,
                                 bow_error *error) {
    bow_ipc_write_options *options = &writer->options;
    if (survey) {
        options->format = survey->info.format;
        if (options->footer_metadata.count == 0) {
            options->footer_metadata = survey->info.footer_metadata;
        }
    }
    BOW_TRY(check_write_options(options, error));
    BOW_TRY(bow_metadata_keep(&writer->arena, &options->footer_metadata, error));
    BOW_TRY(bow_dispatcher_init(&writer->dispatcher, &writer->outbox, &writer->arena,
                                writer->schema, survey, error));
    return survey ? writer_resume(writer, survey, error) : writer_send_head(writer, error);
}

bow_status bow_ipc_writer_start(bow_ipc_writer **out, bow_sink *sink, const bow_schema *schema,
                                const bow_ipc_survey *survey, const bow_ipc_write_options *options,
                                bow_error *error) {
    bow_ipc_write_options resolved = options ? *options : (bow_ipc_write_options){0};
    resolved.common = bow_options_resolve(&resolved.common);
    *out = NULL;
    bow_ipc_writer *writer = bow_arena_create(&resolved.common.allocator, sizeof *writer, 256);
    if (!writer) {
        bow_sink_release(sink);
        return BOW_FAIL_NO_MEMORY(error);
    }
    memset((char *)writer + sizeof writer->arena, 0, sizeof *writer - sizeof writer->arena);
    writer->options = resolved;
    writer->sink = sink;
    writer->schema = bow_field_retain(schema);
    writer->dictionary_blocks.allocator = resolved.common.allocator;
    writer->batch_blocks.allocator = resolved.common.allocator;
    bow_outbox_init(&writer->outbox, &writer->options);
    if (sink) {
        sink->reserved = BOW_IPC_PREFIX_SIZE; /* for the end marker, or else the cut */
    }
    if (sink && !sink->options.is_cancelled) {
        sink->options.is_cancelled = resolved.common.is_cancelled;
        sink->options.cancel_context = resolved.common.cancel_context;
    }
    bow_status status =
        writer_result(writer, writer_prepare(writer, survey, &writer->failure), error);
    if (status != BOW_OK) {
        bow_ipc_writer_release(writer);
        return status;
    }
    *out = writer;
    return BOW_OK;
}

bow_status bow_ipc_writer_open(bow_ipc_writer **out, bow_sink *sink, const bow_schema *schema,
                               const bow_ipc_write_options *options, bow_error *error) {
    return bow_ipc_writer_start(out, sink, schema, NULL, options, error);
}

/* ---- Batches ---- */

static bow_status writer_check_type(const bow_ipc_writer *writer, const bow_field *field,
                                    bow_error *error) {
    bow_status status = field == writer->schema || field == writer->twin
                            ? BOW_OK
                            : bow_field_match(writer->schema, field, BOW_MATCH_TYPE, error);
    if (status != BOW_OK) {
        bow_error_prefix(error, "the batch does not match the writer's schema");
    }
    return status;
}

/* Refuses a batch that does not fit the schema. One that differs only in what it declares nullable
 * is replaced, until the outbox is cleared, with one that agrees. */
static bow_status writer_admit(const bow_batch **batch, bow_ipc_writer *writer, bow_error *error) {
    const bow_field *field = (*batch)->field;
    if (field != writer->schema && field != writer->twin) {
        if (bow_field_match(writer->schema, field, BOW_MATCH_NULLABILITY, NULL) == BOW_OK) {
            bow_field_release(writer->twin);
            writer->twin = bow_field_retain(field);
        } else {
            BOW_TRY(writer_check_type(writer, field, error));
            BOW_TRY(bow_array_convert(batch, *batch, writer->schema, error));
            BOW_TRY(bow_outbox_keep(&writer->outbox, *batch, error));
        }
    }
    if ((*batch)->null_count > 0) {
        return BOW_FAIL(error, BOW_INVALID, "a batch cannot have null rows, but this has %" PRId64,
                        (*batch)->null_count);
    }
    return BOW_OK;
}

static bow_status writer_post(bow_ipc_writer *writer, const bow_batch *admitted,
                              const bow_batch *original, bow_error *error) {
    BOW_TRY(bow_check_cancelled(&writer->options.common, error));
    bow_status status = bow_dispatcher_post_batch(&writer->dispatcher, admitted,
                                                  bow_batch_metadata(original), error);
    if (status != BOW_OK) {
        bow_error_at_batch(error, writer->n_batches);
    }
    writer->n_batches++;
    return status;
}

bow_status bow_ipc_writer_write(bow_ipc_writer *writer, const bow_batch *batch, bow_error *error) {
    BOW_TRY(writer_check_usable(writer, error));
    const bow_batch *admitted = batch;
    BOW_TRY(writer_admit(&admitted, writer, error));
    bow_status status = writer_post(writer, admitted, batch, &writer->failure);
    if (status == BOW_OK) {
        status = writer_send_outbox(writer, &writer->failure);
    }
    return writer_result(writer, status, error);
}

/* A table's batches are sent many at a time, so that memory grows in few steps and threads have
 * more to share. Any other reader's batch is sent and let go before the next is asked for. */
static bow_status writer_drain(bow_ipc_writer *writer, bow_reader *reader, bow_error *error) {
    bool can_wait = bow_reader_is_of_table(reader);
    for (;;) {
        const bow_batch *batch = NULL;
        BOW_TRY(bow_reader_next(&batch, reader, error));
        if (!batch) {
            return writer_send_outbox(writer, error);
        }
        const bow_batch *admitted = batch;
        BOW_TRY(bow_outbox_keep(&writer->outbox, batch, error));
        BOW_TRY(writer_admit(&admitted, writer, error));
        BOW_TRY(writer_post(writer, admitted, batch, error));
        if (!can_wait || bow_outbox_is_full(&writer->outbox)) {
            BOW_TRY(writer_send_outbox(writer, error));
        }
    }
}

bow_status bow_ipc_writer_write_all(bow_ipc_writer *writer, bow_reader *reader, bow_error *error) {
    BOW_TRY(writer_check_usable(writer, error));
    BOW_TRY(writer_check_type(writer, bow_reader_field(reader), error));
    return writer_result(writer, writer_drain(writer, reader, &writer->failure), error);
}

bow_status bow_ipc_writer_write_table(bow_ipc_writer *writer, const bow_table *table,
                                      bow_error *error) {
    BOW_TRY(writer_check_usable(writer, error));
    bow_reader *reader = NULL;
    bow_status status = bow_table_read(&reader, table, &writer->failure);
    status = status == BOW_OK ? bow_ipc_writer_write_all(writer, reader, error)
                              : writer_result(writer, status, error);
    bow_reader_release(reader);
    return status;
}

int64_t bow_ipc_writer_position(const bow_ipc_writer *writer) { return writer->position; }

/* ---- Ending ---- */

static bow_status writer_send_tail(bow_ipc_writer *writer, bow_error *error) {
    bow_dispatcher *dispatcher = &writer->dispatcher;
    if (dispatcher->needs_merged) {
        BOW_TRY(bow_dispatcher_post_merged(dispatcher, error));
        BOW_TRY(writer_send_outbox(writer, error));
        BOW_TRY(bow_dispatcher_list_latest(&writer->dictionary_blocks, dispatcher, error));
    }
    BOW_TRY(bow_ipc_frame_end_marker(&writer->outbox.headers, error));
    if (writer->options.format == BOW_IPC_FILE) {
        bow_ipc_file_index index = {writer->schema, dispatcher->ids, &writer->dictionary_blocks,
                                    &writer->batch_blocks, writer->options.footer_metadata};
        BOW_TRY(bow_ipc_frame_footer(&writer->outbox.headers, &index, error));
    }
    if (writer->sink) {
        writer->sink->reserved = 0;
    }
    BOW_TRY(writer_send_framing(writer, error));
    return writer->sink ? bow_sink_finish(writer->sink, error) : BOW_OK;
}

bow_status bow_ipc_writer_finish(bow_ipc_writer *writer, bow_error *error) {
    BOW_TRY(writer_check_usable(writer, error));
    BOW_TRY(writer_result(writer, writer_send_tail(writer, &writer->failure), error));
    writer->is_finished = true;
    return BOW_OK;
}

void bow_ipc_writer_release(bow_ipc_writer *writer) {
    if (!writer) {
        return;
    }
    bow_sink *sink = writer->sink;
    if (sink && !writer->is_finished && !sink->rolls_back && sink->position > 0) {
        writer_cut_output(sink);
    }
    bow_sink_release(sink);
    bow_dispatcher_release(&writer->dispatcher);
    bow_outbox_release(&writer->outbox);
    bow_buffer_release(&writer->dictionary_blocks);
    bow_buffer_release(&writer->batch_blocks);
    bow_field_release(writer->twin);
    bow_field_release(writer->schema);
    bow_arena_release(&writer->arena);
}

/* ---- One call ---- */

static bow_status write_whole_table(int64_t *size, bow_sink *sink, const bow_table *table,
                                    const bow_ipc_write_options *options, bow_error *error) {
    bow_ipc_writer *writer = NULL;
    BOW_TRY(bow_ipc_writer_start(&writer, sink, table->field, NULL, options, error));
    bow_status status = bow_ipc_writer_write_table(writer, table, error);
    if (status == BOW_OK) {
        status = bow_ipc_writer_finish(writer, error);
    }
    *size = status == BOW_OK ? writer->position : 0;
    bow_ipc_writer_release(writer);
    return status;
}

bow_status bow_ipc_encode(bow_buffer *out, const bow_table *table,
                          const bow_ipc_write_options *options, bow_error *error) {
    size_t old_size = out->size;
    bow_sink *sink = NULL;
    BOW_TRY(bow_sink_to_buffer(&sink, out, options ? &options->common : NULL, error));
    int64_t size = 0;
    bow_status status = write_whole_table(&size, sink, table, options, error);
    out->size = old_size + (size_t)size;
    return status;
}

bow_status bow_ipc_measure(int64_t *size, const bow_table *table,
                           const bow_ipc_write_options *options, bow_error *error) {
    *size = 0;
    return write_whole_table(size, NULL, table, options, error);
}
