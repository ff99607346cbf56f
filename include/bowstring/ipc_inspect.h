/* Looking inside IPC input, and saving what can be saved of it. */
#ifndef BOWSTRING_IPC_INSPECT_H
#define BOWSTRING_IPC_INSPECT_H

#include <bowstring/ipc.h>

BOW_BEGIN_DECLS

/* ---- Listing messages ---- */

typedef enum bow_ipc_part_kind {
    BOW_IPC_SCHEMA,
    BOW_IPC_DICTIONARY,
    BOW_IPC_BATCH,
    BOW_IPC_END_MARKER,
    BOW_IPC_FOOTER
} bow_ipc_part_kind;

/* A field node as a message states it. */
typedef struct bow_ipc_node {
    int64_t length;
    int64_t null_count;
} bow_ipc_node;

/* One message, marker or footer as the input states it, whether or not that makes sense. */
typedef struct bow_ipc_part {
    bow_ipc_part_kind kind;
    int64_t offset;        /* of its first byte in the input */
    int64_t metadata_size; /* with the prefix and padding */
    int64_t body_size;
    int version;
    bow_codec codec;
    int64_t length; /* rows of a batch or dictionary */
    int64_t dictionary_id;
    bool is_delta;
    int64_t n_nodes;
    const bow_ipc_node *nodes;
    int64_t n_buffers;
    const bow_range *buffers; /* within the body; for a footer, its blocks within the input */
    bow_metadata metadata;
} bow_ipc_part;

/* Sees each part, which is borrowed for the call. Anything but BOW_OK stops the walk. */
typedef bow_status bow_ipc_visitor(void *context, const bow_ipc_part *part, bow_error *error);

/* Visits the parts of a stream or file in the order they lie, skipping the bodies, as far as the
 * input can be followed; then fails if that is not to its end. */
BOW_API bow_status bow_ipc_walk(bow_source *source, bow_ipc_visitor *visit, void *context,
                                const bow_options *options, bow_error *error);

/* ---- Repair ---- */

/* Bytes that yielded no batch. */
typedef struct bow_ipc_loss {
    bow_range bytes;
    int64_t n_batches; /* known to have been there; there may have been more */
    int64_t n_rows;    /* in those, where their metadata could be read */
    const bow_error *cause;
} bow_ipc_loss;

/* Sees each loss, which is borrowed for the call. */
typedef void bow_ipc_loss_handler(void *context, const bow_ipc_loss *loss);

/* A reader of every intact batch of a cut or damaged stream or file. A batch whose dictionary may
 * have been lost is itself reported lost. It fails only if no schema can be found, or on I/O. */
BOW_API bow_status bow_ipc_salvage(bow_reader **out, bow_source *source,
                                   bow_ipc_loss_handler *report, void *context,
                                   const bow_options *options, bow_error *error);

BOW_END_DECLS

#endif
