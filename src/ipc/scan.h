/* Finding the messages of damaged input, in time that is linear in its size. */
#ifndef BOW_IPC_SCAN_H
#define BOW_IPC_SCAN_H

#include "ipc/input.h"

/* It can be copied, to look ahead. */
typedef struct bow_ipc_scanner {
    bow_ipc_input *input; /* whose source can seek */
    int64_t position;
    int64_t end;    /* of the messages: where a footer that can be read starts, or the input ends */
    int64_t budget; /* the bytes of metadata that may still be tried */
    bool is_legacy;
    bool at_start; /* of a stream, so that either framing may follow */
    bool at_file_start;
} bow_ipc_scanner;

typedef enum bow_ipc_find_kind {
    BOW_IPC_FOUND_MESSAGE,
    BOW_IPC_FOUND_CUT_MESSAGE, /* some of its body is missing */
    BOW_IPC_FOUND_GAP,         /* bytes that hold no message */
    BOW_IPC_FOUND_END_MARKER,
    BOW_IPC_FOUND_FILE_HEAD, /* with the footer of any file before it */
    BOW_IPC_FOUND_NOTHING_MORE
} bow_ipc_find_kind;

typedef struct bow_ipc_find {
    bow_ipc_find_kind kind;
    bow_range bytes;
    bow_ipc_message message; /* of the first two kinds; it lasts until the input is next used */
} bow_ipc_find;

bow_ipc_scanner bow_ipc_scan_start(bow_ipc_input *input, int64_t end);

/* It fails only where the fault is not the data's. */
bow_status bow_ipc_scan_next(bow_ipc_find *out, bow_ipc_scanner *scanner, bow_error *error);

/* Whether a failure says something about the data, rather than about the means of reading it. */
static inline bool bow_ipc_blames_data(bow_status status) {
    return status == BOW_INVALID || status == BOW_TRUNCATED || status == BOW_UNSUPPORTED ||
           status == BOW_LIMIT || status == BOW_OVERFLOW;
}

/* Turns a failure that is the data's into `*is_good` being false. */
static inline bow_status bow_ipc_tolerate(bool *is_good, bow_status status) {
    *is_good = status == BOW_OK;
    return bow_ipc_blames_data(status) ? BOW_OK : status;
}

#endif
