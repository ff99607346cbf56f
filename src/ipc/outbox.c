/* The outbox's lists, and sealing its messages. */
#include "ipc/outbox.h"

#include "array/block.h"

/* Threads wait for each other after each outbox, and an output in memory may have to move, so it
 * holds tens of megabytes. */
enum {
    OUTBOX_FULL_PIECES = 256 * 1024,
    OUTBOX_FULL_BYTES = 32 << 20 /* of copies, or of room for compressing into */
};

void bow_outbox_init(bow_outbox *outbox, const bow_ipc_write_options *options) {
    bow_buffer empty = {.allocator = options->common.allocator};
    *outbox = (bow_outbox){
        .options = options,
        .messages = empty,
        .nodes = empty,
        .buffer_sizes = empty,
        .variadic_counts = empty,
        .pieces = empty,
        .headers = empty,
        .compressed = empty,
        .tasks = empty,
    };
    for (int i = 0; i < BOW_MAX_WORKERS; i++) {
        outbox->workers[i].compressor =
            (bow_compressor){options->codec, options->level, &options->common.allocator, NULL};
        outbox->workers[i].staging = empty;
    }
}

void bow_outbox_clear(bow_outbox *outbox) {
    outbox->messages.size = 0;
    outbox->nodes.size = 0;
    outbox->buffer_sizes.size = 0;
    outbox->variadic_counts.size = 0;
    outbox->pieces.size = 0;
    outbox->headers.size = 0;
    outbox->plain_size = 0;
    outbox->copied_size = 0;
    bow_arena_release(outbox->scratch);
    outbox->scratch = NULL;
}

void bow_outbox_release(bow_outbox *outbox) {
    bow_arena_release(outbox->scratch);
    bow_buffer_release(&outbox->messages);
    bow_buffer_release(&outbox->nodes);
    bow_buffer_release(&outbox->buffer_sizes);
    bow_buffer_release(&outbox->variadic_counts);
    bow_buffer_release(&outbox->pieces);
    bow_buffer_release(&outbox->headers);
    bow_buffer_release(&outbox->compressed);
    bow_buffer_release(&outbox->tasks);
    for (int i = 0; i < BOW_MAX_WORKERS && outbox->options->codec != BOW_CODEC_NONE; i++) {
        bow_compressor_release(&outbox->workers[i].compressor);
        bow_buffer_release(&outbox->workers[i].staging);
    }
}

bow_status bow_outbox_begin_body(bow_outgoing *message, bow_outbox *outbox, bow_error *error) {
    message->nodes.start = BOW_LIST_COUNT(bow_ipc_node, outbox->nodes);
    message->buffers.start = BOW_LIST_COUNT(int64_t, outbox->buffer_sizes);
    message->variadic_counts.start = BOW_LIST_COUNT(int64_t, outbox->variadic_counts);
    message->pieces.start = BOW_LIST_COUNT(bow_piece, outbox->pieces);
    bow_piece header = {0};
    return bow_buffer_append(&outbox->pieces, &header, sizeof header, error);
}

static void end_range_at(bow_range *range, int64_t end) { range->length = end - range->start; }

void bow_outbox_end_body(bow_outgoing *message, const bow_outbox *outbox) {
    end_range_at(&message->nodes, BOW_LIST_COUNT(bow_ipc_node, outbox->nodes));
    end_range_at(&message->buffers, BOW_LIST_COUNT(int64_t, outbox->buffer_sizes));
    end_range_at(&message->variadic_counts, BOW_LIST_COUNT(int64_t, outbox->variadic_counts));
    end_range_at(&message->pieces, BOW_LIST_COUNT(bow_piece, outbox->pieces));
}

bow_status bow_outbox_split_last_piece(bow_outbox *outbox, bow_error *error) {
    outbox->pieces.size -= sizeof(bow_piece);
    bow_piece piece =
        BOW_LIST_ITEMS(bow_piece, outbox->pieces)[BOW_LIST_COUNT(bow_piece, outbox->pieces)];
    while (piece.size > 0) {
        bow_piece front = bow_piece_split(&piece);
        BOW_TRY(bow_buffer_append(&outbox->pieces, &front, sizeof front, error));
    }
    return BOW_OK;
}

/* NULL on failure. Most batches never need it. */
static bow_arena *outbox_scratch(bow_outbox *outbox) {
    if (!outbox->scratch) {
        outbox->scratch =
            bow_arena_create(&outbox->options->common.allocator, sizeof(bow_arena), 512);
    }
    return outbox->scratch;
}

bow_status bow_outbox_keep(bow_outbox *outbox, const bow_array *array, bow_error *error) {
    bow_arena *scratch = outbox_scratch(outbox);
    bow_status status = scratch ? bow_arena_hold(scratch, bow_array_owner(array), error)
                                : BOW_FAIL_NO_MEMORY(error);
    bow_array_release(array);
    return status;
}

bow_status bow_outbox_take(uint8_t **out, bow_outbox *outbox, int64_t size, bow_error *error) {
    bow_arena *scratch = outbox_scratch(outbox);
    *out = scratch ? bow_arena_take(scratch, size) : NULL;
    outbox->copied_size += size;
    return *out ? BOW_OK : BOW_FAIL_NO_MEMORY(error);
}

bool bow_outbox_is_full(const bow_outbox *outbox) {
    return BOW_LIST_COUNT(bow_piece, outbox->pieces) >= OUTBOX_FULL_PIECES ||
           BOW_LIST_COUNT(bow_ipc_node, outbox->nodes) >= OUTBOX_FULL_PIECES ||
           outbox->copied_size >= OUTBOX_FULL_BYTES ||
           (outbox->options->codec != BOW_CODEC_NONE && outbox->plain_size >= OUTBOX_FULL_BYTES);
}

/* The first of `range` among a list's elements. A list that was never used has no address. */
static const void *outbox_items(const bow_buffer *list, bow_range range, size_t item_size) {
    return range.length > 0 ? list->data + (size_t)range.start * item_size
                            : (const char *)bow_zeros;
}

static bow_status seal_outgoing(bow_outbox *outbox, bow_outgoing *message, int64_t position,
                                bow_error *error) {
    bow_ipc_body_header header = {
        .length = message->length,
        .metadata = message->metadata,
        .codec = outbox->options->codec,
        .is_dictionary = message->dictionary >= 0,
        .is_delta = message->is_delta,
        .dictionary_id = message->dictionary_id,
        .nodes = outbox_items(&outbox->nodes, message->nodes, sizeof(bow_ipc_node)),
        .n_nodes = message->nodes.length,
        .buffer_sizes = outbox_items(&outbox->buffer_sizes, message->buffers, sizeof(int64_t)),
        .n_buffers = message->buffers.length,
        .variadic_counts =
            outbox_items(&outbox->variadic_counts, message->variadic_counts, sizeof(int64_t)),
        .n_variadic_counts = message->variadic_counts.length,
    };
    for (int64_t i = 0; i < header.n_buffers; i++) {
        header.body_size += bow_round_up(header.buffer_sizes[i], BOW_IPC_ALIGNMENT);
    }
    size_t start = outbox->headers.size;
    BOW_TRY(bow_ipc_frame_body_header(&outbox->headers, &header, error));
    message->extent =
        (bow_ipc_extent){position, (int64_t)(outbox->headers.size - start), header.body_size};
    return BOW_OK;
}

bow_status bow_outbox_seal(bow_outbox *outbox, int64_t *position, bow_error *error) {
    if (outbox->options->codec != BOW_CODEC_NONE) {
        BOW_TRY(bow_outbox_compress(outbox, error));
    }
    bow_outgoing *messages = BOW_LIST_ITEMS(bow_outgoing, outbox->messages);
    int64_t count = BOW_LIST_COUNT(bow_outgoing, outbox->messages);
    for (int64_t i = 0; i < count; i++) {
        BOW_TRY(seal_outgoing(outbox, &messages[i], *position, error));
        *position += messages[i].extent.metadata_size + messages[i].extent.body_size;
    }
    /* Only now have the headers stopped moving. */
    const char *header = outbox->headers.data;
    bow_piece *pieces = BOW_LIST_ITEMS(bow_piece, outbox->pieces);
    for (int64_t i = 0; i < count; i++) {
        pieces[messages[i].pieces.start] =
            bow_piece_plain(header, messages[i].extent.metadata_size);
        header += messages[i].extent.metadata_size;
    }
    return BOW_OK;
}
