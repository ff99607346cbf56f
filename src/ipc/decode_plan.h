/* Where a field's nodes and buffers lie in a message's lists, worked out once for a schema. */
#ifndef BOW_IPC_DECODE_PLAN_H
#define BOW_IPC_DECODE_PLAN_H

#include "ipc/message.h"
#include "type/layout.h"

/* What a run of fields takes from the lists. */
typedef struct bow_ipc_tally {
    int64_t nodes;
    int64_t buffers;     /* less the two kinds below */
    int64_t views;       /* each has a count of further buffers */
    int64_t old_bitmaps; /* which only V4 has */
} bow_ipc_tally;

/* Neighbouring stored fields that are read. */
typedef struct bow_ipc_pick {
    int64_t column; /* the first */
    bow_ipc_tally start;
    bow_ipc_tally end;
    /* In the message being decoded. */
    int64_t first_buffer;
    int64_t first_piece;
} bow_ipc_pick;

typedef struct bow_ipc_plan {
    const bow_field *stored; /* a schema, or the values of a dictionary */
    const bow_field *field;  /* of the result */
    bool is_batch;           /* the root has no node of its own */
    bow_ipc_tally total;
    /* When columns are selected: a pick for each distinct one, in stored order, and the pick of
     * each column of the result. */
    bow_ipc_pick *picks;
    int64_t n_picks;
    const int64_t *pick_of_column;
} bow_ipc_plan;

/* Unions and run-end arrays had a validity bitmap before V5. */
static inline bool bow_ipc_has_old_bitmap(const bow_field *field) {
    return !bow_layout_of(field)->has_validity && field->layout != BOW_LAYOUT_NULL;
}

/* A plan to read all of `stored`. */
bow_ipc_plan bow_ipc_plan_whole(const bow_field *stored, bool is_batch);

/* Narrows a batch's plan to the stored columns at `indices`, which make up `field`. */
bow_status bow_ipc_plan_select(bow_ipc_plan *plan, const bow_schema *field, const int64_t *indices,
                               bow_arena *arena, bow_error *error);

/* Checks that a message lists as many nodes, buffers and variadic counts as the plan needs. */
bow_status bow_ipc_plan_check(const bow_ipc_plan *plan, const bow_ipc_message *message,
                              bow_error *error);

/* Adds to `error` the column that a checked message's buffer `index` belongs to. */
BOW_COLD void bow_ipc_plan_blame(const bow_ipc_plan *plan, const bow_ipc_message *message,
                                 int64_t index, bow_error *error);

static inline int64_t bow_ipc_variadic_count(const bow_ipc_message *message, int64_t view) {
    return bow_flat_int64_at(&message->variadic_counts, view, 8, 0);
}

/* The buffers that a tally stands for in a message, less the variadic ones. */
static inline int64_t bow_ipc_tally_buffers(bow_ipc_tally tally, const bow_ipc_message *message) {
    return tally.buffers + (message->version == 4 ? tally.old_bitmaps : 0);
}

#endif
