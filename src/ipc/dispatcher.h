/* Posting batches to an outbox, each after the dictionaries that a reader does not have yet. */
#ifndef BOW_IPC_DISPATCHER_H
#define BOW_IPC_DISPATCHER_H

#include "builder/merger.h"
#include "ipc/outbox.h"
#include "ipc/survey.h"

/* A dictionary-encoded field. They are numbered parents first, going into dictionaries' values. */
typedef struct bow_sent_dictionary {
    const bow_field *field;
    int64_t n_inner;    /* the fields inside its values, which come next */
    int64_t leader;     /* the first field with its id, which keeps the rest of this for them all */
    bow_merger *merger; /* NULL when the dictionary can simply be replaced */
    const bow_array *sent;   /* what a reader has by now; held */
    const bow_array *wanted; /* what the body being planned refers to; borrowed */
    bool is_spread;          /* `sent` is not all in the message at `latest` */
    bow_ipc_extent latest;
} bow_sent_dictionary;

typedef struct bow_dispatcher {
    bow_outbox *outbox;
    bow_sent_dictionary *dictionaries;
    int64_t *ids;
    int64_t *inner_first; /* the numbers, in an order in which a reader can load them */
    int64_t count;
    bool needs_merged; /* a file has a delta that its footer must not list */
} bow_dispatcher;

/* `survey` is what is being added to, or NULL. All memory comes from `arena`. A zeroed dispatcher,
 * or one that failed here, can be released. */
bow_status bow_dispatcher_init(bow_dispatcher *dispatcher, bow_outbox *outbox, bow_arena *arena,
                               const bow_schema *schema, const bow_ipc_survey *survey,
                               bow_error *error);
void bow_dispatcher_release(bow_dispatcher *dispatcher);

/* The batch and `metadata` must last until the outbox is cleared. */
bow_status bow_dispatcher_post_batch(bow_dispatcher *dispatcher, const bow_batch *batch,
                                     bow_metadata metadata, bow_error *error);

/* Posts whole each dictionary that is spread over messages. */
bow_status bow_dispatcher_post_merged(bow_dispatcher *dispatcher, bow_error *error);

/* Replaces the bow_ipc_extent in `list` with that of each dictionary's latest message. */
bow_status bow_dispatcher_list_latest(bow_buffer *list, const bow_dispatcher *dispatcher,
                                      bow_error *error);

#endif
