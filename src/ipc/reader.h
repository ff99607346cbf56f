/* The inside of the stream and file readers. */
#ifndef BOW_IPC_READER_H
#define BOW_IPC_READER_H

#include "ipc/decode.h"
#include "ipc/input.h"

typedef struct bow_ipc_reading {
    bow_arena arena;
    bow_ipc_read_options options;
    bow_ipc_input input;
    bow_ipc_decoding *decoding;
    bow_ipc_info info;
    int64_t n_rows;       /* given so far */
    int64_t messages_end; /* of the last one that is known, less any end marker */
    bool legacy_framing;  /* of the latest message */

    /* Of a file. */
    const bow_ipc_extent *dictionary_blocks;
    int64_t n_dictionary_blocks;
    const bow_ipc_extent *batch_blocks;
    int64_t footer_start;
    int64_t next_batch;
    bool has_dictionaries;
} bow_ipc_reading;

/* NULL unless the reader came from bow_ipc_reader_open. */
bow_ipc_reading *bow_ipc_reading_of(const bow_reader *reader);

/* Records in `info` what a message says of the input. */
void bow_ipc_reading_note(bow_ipc_reading *self, const bow_ipc_message *message);

bow_status bow_ipc_stream_start(bow_ipc_reading *self, bow_error *error);

/* Gives the next batch, or NULL at the end. If `out` is NULL, it passes over all batches. */
bow_status bow_ipc_stream_next(const bow_batch **out, bow_ipc_reading *self, bow_error *error);

bow_status bow_ipc_file_start(bow_ipc_reading *self, bow_error *error);
bow_status bow_ipc_file_next(const bow_batch **out, bow_ipc_reading *self, bow_error *error);
bow_status bow_ipc_file_load_dictionaries(bow_ipc_reading *self, bow_error *error);

#endif
