/* The input of the IPC targets: a few bytes of settings, and then the stream or file. */
#ifndef SUPPORT_IPC_CASE_H
#define SUPPORT_IPC_CASE_H

#include "support/exercise.h"

enum { IPC_SETTINGS_SIZE = 4 };

typedef enum source_kind {
    SOURCE_SHARED,
    SOURCE_COPIED,
    SOURCE_SEEKING_CALLBACKS,
    SOURCE_CALLBACKS,
    SOURCE_PATH,
    SOURCE_MAPPED,
    SOURCE_PIPE,
    SOURCE_MISALIGNED
} source_kind;

typedef struct ipc_case {
    bow_string bytes; /* aligned, and with nothing readable after them */
    source_kind kind;
    size_t piece_size; /* the most that one read or push hands over */
    uint8_t columns;   /* a bit for each of the first columns, to select it */
    uint8_t choice;    /* for exercise_table */
    bow_ipc_read_options options;
} ipc_case;

ipc_case ipc_case_create(const uint8_t *data, size_t size);
void ipc_case_release(ipc_case *test);

bow_source *ipc_case_source(const ipc_case *test, source_kind kind);

/* What came of reading: the batches before any failure. */
typedef struct outcome {
    bow_status status;
    const bow_table *table; /* NULL when not even the schema was read */
} outcome;

/* Reads to the end or the first failure. `opened` is how opening the reader went. */
outcome outcome_of_reader(bow_status opened, bow_reader *reader);

outcome ipc_case_read(const ipc_case *test, source_kind kind, const bow_ipc_read_options *options);

/* Both accept or both refuse, after the same batches. */
void require_same_outcomes(outcome a, outcome b);

/* Reads from shared memory and exercises the result. Reading from the case's kind of source, and
 * reading some columns only, must agree with that. */
outcome ipc_case_read_each_way(const ipc_case *test);

#endif
