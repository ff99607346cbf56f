/* The dictionaries that a reader holds, and binding them to the nodes that use them. */
#ifndef BOW_IPC_DECODE_DICTIONARIES_H
#define BOW_IPC_DECODE_DICTIONARIES_H

#include "array/block.h"
#include "builder/growing.h"
#include "ipc/decode_plan.h"
#include "ipc/decode_schema.h"

typedef struct bow_ipc_held_dictionary {
    int64_t id;
    const bow_ipc_encoded_field *first; /* of the fields that share the id */
    bow_ipc_plan plan;
    bool is_needed; /* by the columns that are read */
    bool was_sent;
    /* Values that hold dictionaries may come before those do, so they wait here, as blocks not yet
     * validated, until a batch needs them. Each keeps the inner dictionaries of that moment. */
    bow_buffer waiting;
    bow_growing *growing;    /* from the first delta on */
    const bow_array *values; /* NULL until they are next needed */
    int64_t size;            /* in bytes */
    /* Joining deltas can need a bitmap for all these slots, though no bytes stood for them. */
    int64_t n_slots;
    bool has_bitmap;
    /* Those that may hold anything are listed, so that clearing all costs no more than filling. */
    bool is_listed;
    struct bow_ipc_held_dictionary *next_listed;
} bow_ipc_held_dictionary;

typedef struct bow_ipc_dictionary_set {
    const bow_options *options;
    const bow_ipc_plan *batch_plan;
    const bow_ipc_encoded_field *encoded;
    int64_t n_encoded;
    const int64_t *first_encoded;  /* of each stored column */
    bow_ipc_held_dictionary *held; /* sorted by id */
    int64_t count;
    bow_ipc_held_dictionary *listed;
    int64_t size;
    bow_tally *old_bitmaps; /* that deltas had to copy, and that earlier batches still hold */
} bow_ipc_dictionary_set;

/* `set` is zeroed, and is to be cleared even after a failure. The arguments must outlive it. */
bow_status bow_ipc_dictionaries_init(bow_ipc_dictionary_set *set, bow_ipc_stored_schema *stored,
                                     const bow_ipc_plan *batch_plan, const bow_options *options,
                                     bow_arena *arena, bow_error *error);

/* Returns every dictionary to the state of not having been sent. */
void bow_ipc_dictionaries_clear(bow_ipc_dictionary_set *set);

/* The same for one. */
void bow_ipc_dictionary_clear(bow_ipc_dictionary_set *set, bow_ipc_held_dictionary *held);

/* Goes back to values that the dictionary had before, and to their size. */
void bow_ipc_dictionary_restore(bow_ipc_dictionary_set *set, bow_ipc_held_dictionary *held,
                                const bow_array *values, int64_t size);

/* NULL if the schema has no such id. */
bow_ipc_held_dictionary *bow_ipc_dictionary_find(const bow_ipc_dictionary_set *set, int64_t id);

/* Takes a block from bow_ipc_decode_batch, of `size` bytes, as new values or as further ones. */
bow_status bow_ipc_dictionary_update(bow_ipc_dictionary_set *set, bow_ipc_held_dictionary *held,
                                     bow_block *block, int64_t size, bool is_delta,
                                     bow_error *error);

/* Makes `held->values` current. They are empty if none were sent. */
bow_status bow_ipc_dictionary_settle(bow_ipc_dictionary_set *set, bow_ipc_held_dictionary *held,
                                     bow_error *error);

/* Gives each encoded node of a batch its dictionary. */
bow_status bow_ipc_dictionaries_bind(bow_ipc_dictionary_set *set, bow_array *batch,
                                     bow_error *error);

#endif
