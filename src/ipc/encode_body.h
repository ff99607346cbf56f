/* Planning a message's body: arrays become field nodes and pieces in an outbox. */
#ifndef BOW_IPC_ENCODE_BODY_H
#define BOW_IPC_ENCODE_BODY_H

#include "ipc/outbox.h"

/* Sees each dictionary-encoded node in turn. It may give another to be written in its place, which
 * must last until the outbox is cleared. */
typedef bow_status bow_indices_hook(const bow_array **node, void *context, bow_error *error);

typedef struct bow_body_planner {
    bow_outbox *outbox;
    bow_indices_hook *on_indices;
    void *context;
} bow_body_planner;

/* These two set the length and the body of `message`. The array must last until the outbox is
 * cleared. */
bow_status bow_plan_batch(bow_outgoing *message, const bow_body_planner *planner,
                          const bow_batch *batch, bow_error *error);
bow_status bow_plan_column(bow_outgoing *message, const bow_body_planner *planner,
                           const bow_array *column, bow_error *error);

/* ---- For the planner: whether pieces alone can give what bow_array_scrub would ---- */

/* A node is tidy when its own buffers hide nothing that pieces cannot leave out, and its children
 * need only be cut to a range or given more nulls. This is for any layout but views. */
bool bow_node_is_tidy(const bow_array *node);

/* For a binary or list node. */
bool bow_nulls_span_nothing(const bow_array *node);

/* The slots that a tidy or scrubbed node uses of each child, unless it is a dense union. */
bow_range bow_tidy_child_range(const bow_array *node);

/* ---- For the planner: packing values on their way out ---- */

/* The offsets and data of a binary node that has a validity bitmap. */
bow_status bow_plan_packed_binary(bow_outbox *outbox, const bow_array *node, bow_error *error);

/* Views can be packed if their stored values share nothing, keep their order and fit one buffer. */
bow_status bow_measure_views(bool *can_pack, bow_buffer *groups, const bow_array *node,
                             bow_error *error);

/* The views and data of a node that was just measured into the outbox's tasks. */
bow_status bow_plan_packed_views(bow_outbox *outbox, const bow_array *node, bow_error *error);

#endif
