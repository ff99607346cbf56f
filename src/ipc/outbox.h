/* Messages that are planned but not yet written. Their values stay where they are until
 * bow_outbox_deliver copies them, once, to the sink. */
#ifndef BOW_IPC_OUTBOX_H
#define BOW_IPC_OUTBOX_H

#include "base/arena.h"
#include "base/parallel.h"
#include "codec/compress.h"
#include "ipc/encode.h"
#include "ipc/piece.h"

/* The elements of a bow_buffer that is used as a list, and how many there are. */
#define BOW_LIST_ITEMS(type, list) ((type *)(void *)(list).data)
#define BOW_LIST_COUNT(type, list) ((int64_t)((list).size / sizeof(type)))

/* The ranges are of elements in the outbox's lists. */
typedef struct bow_outgoing {
    int64_t length;
    bow_metadata metadata;
    int64_t dictionary; /* the number of its field among the dictionaries; -1 for a record batch */
    int64_t dictionary_id;
    bool is_delta;
    bow_range nodes;
    bow_range buffers;
    bow_range variadic_counts;
    bow_range pieces;      /* the first is kept for the prefix and metadata */
    bow_ipc_extent extent; /* set by bow_outbox_seal */
} bow_outgoing;

typedef struct bow_outbox {
    const bow_ipc_write_options *options; /* resolved */
    bow_buffer messages;                  /* of bow_outgoing, in the order of output */
    bow_buffer nodes;                     /* of bow_ipc_node */
    bow_buffer buffer_sizes;              /* of int64_t */
    bow_buffer variadic_counts;           /* of int64_t */
    bow_buffer pieces;                    /* of bow_piece */
    bow_buffer headers;                   /* each message's prefix and metadata */
    bow_buffer compressed;
    bow_buffer tasks;    /* for any step's passing use */
    bow_arena *scratch;  /* holds what was made for the pieces to point into; may be NULL */
    int64_t buffer_size; /* of the buffer that is being added */
    int64_t plain_size;  /* of all the buffers, before compression */
    int64_t copied_size; /* of the copies that `scratch` holds */
    struct bow_outbox_worker {
        bow_compressor compressor;
        bow_buffer staging;
    } workers[BOW_MAX_WORKERS];
} bow_outbox;

/* `options` must outlive the outbox. */
void bow_outbox_init(bow_outbox *outbox, const bow_ipc_write_options *options);
void bow_outbox_release(bow_outbox *outbox);

/* ---- Planning. A body's parts are added between begin and end, and bodies do not overlap. ---- */

bow_status bow_outbox_begin_body(bow_outgoing *message, bow_outbox *outbox, bow_error *error);
void bow_outbox_end_body(bow_outgoing *message, const bow_outbox *outbox);

/* Gives a message whose body has ended its place in the output. */
static inline bow_status bow_outbox_post(bow_outbox *outbox, const bow_outgoing *message,
                                         bow_error *error) {
    return bow_buffer_append(&outbox->messages, message, sizeof *message, error);
}

bow_status bow_outbox_split_last_piece(bow_outbox *outbox, bow_error *error);

/* Adds to the current buffer. */
BOW_SPECIALIZE bow_status bow_outbox_add_piece(bow_outbox *outbox, bow_piece piece,
                                               bow_error *error) {
    if (piece.size == 0) {
        return BOW_OK;
    }
    BOW_TRY(bow_buffer_reserve(&outbox->pieces, sizeof piece, error));
    /* Member by member: a whole copy would wait for the stores that have just made the piece. */
    bow_piece *added = (void *)(outbox->pieces.data + outbox->pieces.size);
    added->from = piece.from;
    added->mask = piece.mask;
    added->size = piece.size;
    added->argument = piece.argument;
    added->width = piece.width;
    added->count = piece.count;
    added->kind = piece.kind;
    added->padding = 0;
    outbox->pieces.size += sizeof piece;
    outbox->buffer_size += piece.size;
    return BOW_LIKELY(piece.size <= BOW_PIECE_BYTES) ? BOW_OK
                                                     : bow_outbox_split_last_piece(outbox, error);
}

static inline bow_status bow_outbox_end_buffer(bow_outbox *outbox, bow_error *error) {
    int64_t size = outbox->buffer_size;
    outbox->buffer_size = 0;
    outbox->plain_size += size;
    if (size % BOW_IPC_ALIGNMENT != 0) {
        bow_piece *end = (void *)(outbox->pieces.data + outbox->pieces.size);
        end[-1].padding = (uint8_t)(bow_round_up(size, BOW_IPC_ALIGNMENT) - size);
    }
    return bow_buffer_append(&outbox->buffer_sizes, &size, sizeof size, error);
}

BOW_SPECIALIZE bow_status bow_outbox_add_buffer(bow_outbox *outbox, bow_piece piece,
                                                bow_error *error) {
    BOW_TRY(bow_outbox_add_piece(outbox, piece, error));
    return bow_outbox_end_buffer(outbox, error);
}

static inline bow_status bow_outbox_add_variadic_count(bow_outbox *outbox, int64_t count,
                                                       bow_error *error) {
    return bow_buffer_append(&outbox->variadic_counts, &count, sizeof count, error);
}

/* Takes the reference to `array`, even on failure, and keeps it until the outbox is cleared. */
bow_status bow_outbox_keep(bow_outbox *outbox, const bow_array *array, bow_error *error);

/* Uninitialized bytes that last as long. */
bow_status bow_outbox_take(uint8_t **out, bow_outbox *outbox, int64_t size, bow_error *error);

/* Whether it is time to send, although more could be planned first. */
bool bow_outbox_is_full(const bow_outbox *outbox);

/* ---- Sending ---- */

/* Compresses the bodies, encodes the metadata, and gives each message its extent, the first at
 * `*position`, which it moves past the last. */
bow_status bow_outbox_seal(bow_outbox *outbox, int64_t *position, bow_error *error);

/* For bow_outbox_seal: replaces each buffer with its compressed form. */
bow_status bow_outbox_compress(bow_outbox *outbox, bow_error *error);

/* Writes the sealed messages, which take `size` bytes. */
bow_status bow_outbox_deliver(bow_outbox *outbox, bow_sink *sink, int64_t size, bow_error *error);

/* Forgets the messages, and keeps the memory for the next ones. */
void bow_outbox_clear(bow_outbox *outbox);

#endif
