/* Messages and footers from a source. */
#ifndef BOW_IPC_INPUT_H
#define BOW_IPC_INPUT_H

#include "ipc/decode_batch.h"

typedef struct bow_ipc_input {
    bow_source *source;
    const bow_options *options;
    /* Copies of the latest message's parts, where the source cannot lend them. */
    bow_buffer metadata;
    bow_buffer body;
} bow_ipc_input;

/* Takes `source`. `options` are resolved, and outlive the input. */
void bow_ipc_input_init(bow_ipc_input *input, bow_source *source, const bow_options *options);
void bow_ipc_input_release(bow_ipc_input *input);

/* Tells the format from the first bytes, and makes the source of a file one that can seek. */
bow_status bow_ipc_input_recognize(bow_ipc_format *out, bow_ipc_input *input, bow_error *error);

/* Whether the input has no byte at `position`. */
bow_status bow_ipc_input_ends_at(bool *out, bow_ipc_input *input, int64_t position,
                                 bow_error *error);

/* Whether `pattern` lies at `position`. */
bow_status bow_ipc_input_has(bool *out, bow_ipc_input *input, int64_t position, bow_string pattern,
                             bow_error *error);

/* Moves `*position` past any zeros, and tells whether the input ends there. */
bow_status bow_ipc_input_skip_zeros(bool *ends, bow_ipc_input *input, int64_t *position,
                                    bow_error *error);

/* The bytes of a FlatBuffer, which last until the next are fetched. `what` names it in errors. */
bow_status bow_ipc_input_metadata(const char **out, bow_ipc_input *input, bow_range range,
                                  const char *what, bow_error *error);

/* Reads a message or end marker up to its body. It lasts until the next is read. */
bow_status bow_ipc_input_message(bow_ipc_message *out, bow_ipc_input *input, int64_t position,
                                 bow_error *error);

/* Checks that all of the message's body is there, passing over it. */
bow_status bow_ipc_input_skip_body(bow_ipc_input *input, const bow_ipc_message *message,
                                   bow_error *error);

/* Makes the body available until the next is. It is read now only if the source cannot seek. */
bow_status bow_ipc_input_body(bow_ipc_body *out, bow_ipc_input *input,
                              const bow_ipc_message *message, bow_error *error);

/* A file's footer. It borrows the input's metadata, and points into itself. */
typedef struct bow_ipc_stored_footer {
    bow_range bytes; /* with its size and the closing magic */
    int version;     /* 0 if it states none */
    bow_flat flat;
    bow_flat_table schema;
    bow_flat_vector dictionaries;
    bow_flat_vector batches;
    bow_flat_vector metadata;
} bow_ipc_stored_footer;

/* Reads the footer at the end of a source that can seek. Zeros may follow it. */
bow_status bow_ipc_input_footer(bow_ipc_stored_footer *out, bow_ipc_input *input, bow_error *error);

/* A block as it is stated, counting the dictionaries' and then the batches'. */
bow_ipc_extent bow_ipc_stored_block(const bow_ipc_stored_footer *footer, int64_t index);

#endif
