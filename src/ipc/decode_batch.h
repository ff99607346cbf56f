/* From a message and its body to a block of nodes that are ready to be validated.
 *
 * The buffers that the plan needs become pieces. The pieces are given places, in the body itself or
 * in the block; the nodes are linked to those places, which checks every size; and only then are
 * the places filled, by reading, copying or decompressing. */
#ifndef BOW_IPC_DECODE_BATCH_H
#define BOW_IPC_DECODE_BATCH_H

#include "array/block.h"
#include "base/parallel.h"
#include "io/source.h"
#include "ipc/decode_plan.h"

/* A message's body: in memory, or else in a source that can seek. */
typedef struct bow_ipc_body {
    const char *data;
    bow_owner *owner;   /* if set, it keeps `data` unchanged, so that a block can share that */
    bow_buffer *buffer; /* if set, it holds `data`, and a block may take it over */
    bow_source *source;
} bow_ipc_body;

typedef struct bow_ipc_stored_piece {
    int64_t index;      /* in the message's list */
    int64_t offset;     /* in the body */
    int64_t size;       /* once decompressed */
    int64_t place;      /* among the bytes that the pieces are given */
    bow_string packed;  /* of a compressed body: what follows the plain size */
    bool is_compressed; /* or else `packed` is plain */
    /* What the piece holds, for swapping its bytes; NULL for bitmaps and data. */
    const bow_field *field;
} bow_ipc_stored_piece;

/* Memory that is kept from one message to the next. */
typedef struct bow_ipc_workspace {
    bow_buffer pieces;
    bow_buffer spans;
    bow_buffer packed;
    bow_buffer codecs[BOW_MAX_WORKERS];
} bow_ipc_workspace;

void bow_ipc_workspace_init(bow_ipc_workspace *workspace, const bow_allocator *allocator);
void bow_ipc_workspace_release(bow_ipc_workspace *workspace);

/* The decoding of one message. */
typedef struct bow_ipc_batch_job {
    const bow_ipc_plan *plan;
    const bow_ipc_message *message;
    const bow_ipc_body *body;
    const bow_options *options;
    bow_ipc_workspace *workspace;
    bool swaps; /* the body is not in the host's byte order */

    bow_ipc_stored_piece *pieces;
    int64_t n_pieces;
    bool is_shared;
    char *places;
    int64_t places_size;
    bow_block *block;
} bow_ipc_batch_job;

/* Sets `job->block`, which is to be released even after a failure, from the members above
 * `pieces`. Encoded nodes are left without their dictionaries. */
bow_status bow_ipc_decode_batch(bow_ipc_batch_job *job, bow_error *error);

/* Finds the pieces, creates the block and gives them their places. */
bow_status bow_ipc_place_pieces(bow_ipc_batch_job *job, bow_error *error);

bow_status bow_ipc_fill_pieces(bow_ipc_batch_job *job, bow_error *error);

/* Reverses the bytes of each whole number among `size` bytes of values, offsets or views. */
void bow_ipc_swap_values(char *data, int64_t size, const bow_field *field);

#endif
