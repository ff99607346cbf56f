/* Finding the messages of damaged input, in time that is linear in its size. */
#ifndef BOW_IPC_SCAN_H
#define BOW_IPC_SCAN_H

#include "ipc/input.h"

/* It can be copied, to look ahead. */
typedef struct bow_ipc_scanner {
    bow_ipc_input *input; /* whose source can seek */
    int64_t position;
    int64_t end;    /* of the messages: where a footer that can be read starts, or the input ends */
    int64_t budget; /* the bytes that may still be searched, or tried as metadata */
    bool is_legacy;
    bool at_start; /* of a stream, so that either framing may follow */
    bool at_file_start;
} bow_ipc_scanner;

typedef enum bow_ipc_find_kind {
    BOW_IPC_FOUND_MESSAGE,
    BOW_IPC_FOUND_CUT_MESSAGE, /* some of its body is missing */
    BOW_IPC_FOUND_GAP,         /* bytes that hold no message */
    BOW_IPC_FOUND_END_MARKER,  /* or the footer of a file that is not the last */
    BOW_IPC_FOUND_FILE_HEAD,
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

#endif
