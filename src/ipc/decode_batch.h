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

/* Memory that is kept from one message to the next. */
typedef struct bow_ipc_workspace {
    bow_buffer pieces;
    bow_buffer swapped;
    bow_buffer spans;
    bow_buffer stored;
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

    bow_range *pieces; /* within the body at first, and then within `places` */
    int64_t n_pieces;
    const bow_field **swapped; /* if it `swaps`: what each piece holds, or NULL for mere bytes */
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

/* Adds the buffer, its column and its byte offset to the error about a piece. */
BOW_COLD void bow_ipc_blame_piece(const bow_ipc_batch_job *job, int64_t piece, bow_error *error);

/* Places the stored bytes of the pieces one after another, and sets `places_size`. Every place is
 * aligned, and no two overlap, whatever the body is like. */
bow_status bow_ipc_plan_fetch(bow_ipc_batch_job *job, bow_error *error);

/* Reads or copies the stored bytes into `places`. */
bow_status bow_ipc_fetch_pieces(const bow_ipc_batch_job *job, bow_error *error);

/* The same two steps for a compressed body, and what its pieces decompress to. */
bow_status bow_ipc_plan_unpack(bow_ipc_batch_job *job, bow_error *error);
bow_status bow_ipc_unpack_pieces(bow_ipc_batch_job *job, bow_error *error);

/* Cache lines for what is long enough to gain by them; 16 is what any consumer may want. */
static inline int64_t bow_ipc_next_place(int64_t end, int64_t size) {
    return bow_round_up(end, size < 1024 ? 16 : 64);
}

/* Reverses the bytes of each whole number among `size` bytes of values, offsets or views. */
void bow_ipc_swap_values(char *data, int64_t size, const bow_field *field);

#endif
