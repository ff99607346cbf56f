/* Decoding the messages that follow one schema, wherever they come from. */
#ifndef BOW_IPC_DECODE_H
#define BOW_IPC_DECODE_H

#include "ipc/decode_batch.h"
#include "ipc/decode_dictionaries.h"

typedef struct bow_ipc_decoding {
    bow_arena arena;
    const bow_options *options;
    bow_ipc_stored_schema stored;
    const bow_schema *schema; /* of the batches: the selected columns */
    bow_ipc_plan plan;
    bow_ipc_dictionary_set dictionaries;
    bow_ipc_workspace workspace;
    bool has_new_framing; /* the schema came with the continuation word */
} bow_ipc_decoding;

/* Resolves `options`, which may be NULL, and copies the column names into `arena`. */
bow_status bow_ipc_keep_read_options(bow_ipc_read_options *out, const bow_ipc_read_options *options,
                                     bow_arena *arena, bow_error *error);

/* `options` are resolved, and outlive the result. */
bow_status bow_ipc_decoding_create(bow_ipc_decoding **out, const bow_flat_table *schema,
                                   const bow_ipc_read_options *options, bow_error *error);

/* Replaces `*decoding` with one for a further stream, whose columns must be the same. Its batches
 * keep the first stream's schema. After a failure `*decoding` is as it was. */
bow_status bow_ipc_decoding_renew(bow_ipc_decoding **decoding, const bow_flat_table *schema,
                                  const bow_ipc_read_options *options, bow_error *error);

/* `decoding` may be NULL. */
void bow_ipc_decoding_release(bow_ipc_decoding *decoding);

/* A validated batch. */
bow_status bow_ipc_decoding_batch(const bow_batch **out, bow_ipc_decoding *decoding,
                                  const bow_ipc_message *message, const bow_ipc_body *body,
                                  bow_error *error);

/* Applies a dictionary message, unless no selected column needs it. */
bow_status bow_ipc_decoding_dictionary(bow_ipc_decoding *decoding, const bow_ipc_message *message,
                                       const bow_ipc_body *body, bow_error *error);

/* Validates the dictionaries that no batch has needed yet. */
bow_status bow_ipc_decoding_finish(bow_ipc_decoding *decoding, bow_error *error);

/* Takes a stream's next message. `*decoding` is NULL until the schema, which must come first and
 * only once. `*out` is set for a batch, and NULL otherwise. */
bow_status bow_ipc_decode_in_stream(const bow_batch **out, bow_ipc_decoding **decoding,
                                    const bow_ipc_message *message, const bow_ipc_body *body,
                                    const bow_ipc_read_options *options, bow_error *error);

/* Whether a message is in the old framing though its schema was in the new. An end marker of that
 * kind is only zeros, as lie in memory or a file after a stream that was cut. */
static inline bool bow_ipc_lacks_new_prefix(const bow_ipc_decoding *decoding,
                                            const bow_ipc_message *message) {
    return decoding->has_new_framing && message->prefix_size == BOW_IPC_LEGACY_PREFIX_SIZE;
}

/* Whether a stream may end between two messages, with no marker. */
bow_status bow_ipc_check_unmarked_end(bow_ipc_decoding *decoding, const bow_options *options,
                                      bow_error *error);

#endif
