/* The inside of a builder: a tree with one builder for each field.
 *
 * Unlike the public calls, those here report to `error` and leave no failure behind. After one
 * fails the builder may only be rolled back, reset or released. */
#ifndef BOW_BUILDER_TREE_H
#define BOW_BUILDER_TREE_H

#include "array/block.h"
#include "builder/store.h"

#include <bowstring/builder.h>

/* How far a builder had got. */
typedef struct bow_builder_mark {
    int64_t length;
    int64_t null_count;
    size_t data_size;
    int64_t n_full;
} bow_builder_mark;

struct bow_builder {
    int64_t length;
    /* The slots that the buffers can hold. A failure makes it 0, so that one comparison is all
     * that an append needs to get on with its work. */
    int64_t room;
    int64_t lowest; /* the integers that the type holds: none, unless it is made of them */
    int64_t highest;
    int32_t width;
    bow_layout layout;
    bow_store buffers[2]; /* as in bow_array; for views, the second is the last data buffer */

    /* Appending a value does not touch the bitmap, which starts with the first null. Slots from
     * `n_marked` on are valid. It passes `length` only to pad a byte that readers can see. */
    bow_store validity;
    int64_t n_marked;
    int64_t null_count;
    int64_t n_sizeless; /* slots that came in no bytes, and have yet to spend their `spare_bits` */

    /* Views: the data buffers that are full, as bow_store, and room to list all as bow_string. */
    bow_buffer full_data;
    bow_buffer data_list;
    bow_string only_data;

    const bow_field *field;
    struct bow_builder_tree *tree;
    bow_builder *parent;
    bow_builder *children;
    int64_t n_claimed;         /* the slots that belong to a closed slot of the parent */
    bow_builder *stage;        /* dictionaries and runs: holds the next value, until it is closed */
    struct bow_merger *merger; /* dictionaries: made at first use */
    bow_builder_mark mark;
    bow_array *peeked; /* for bow_builder_peek */
};

/* What a tree starts with. Each dictionary has a tree of its own, and so gets less. */
enum { BOW_SPARE_BITS = 1 << 27, BOW_SPARE_BITS_OF_DICTIONARY = 1 << 19 };

typedef struct bow_builder_tree {
    bow_arena arena;
    bow_options options;      /* resolved */
    bool copies_dictionaries; /* so that what is built holds nothing of its sources */
    bow_tally *old_bitmaps;   /* that were copied because snapshots held them; may be NULL */
    /* A few bytes can claim any number of sizeless slots, and one null beside them calls for a
     * bitmap of them all. So each that gets a bit spends one of these, and other slots earn one. */
    int64_t spare_bits;
    bow_builder root;
    bow_array peeked;
    bow_error failure; /* its status is BOW_OK until there is one */
} bow_builder_tree;

static inline const bow_allocator *bow_builder_allocator(const bow_builder *builder) {
    return &builder->tree->arena.allocator;
}

/* The greatest signed integer of `width` bytes. */
static inline int64_t bow_signed_limit(int32_t width) { return INT64_MAX >> (64 - 8 * width); }

/* ---- tree.c ---- */

bow_status bow_builder_start(bow_builder **out, const bow_field *field,
                             const bow_allocator *allocator, bow_error *error);

/* Empties a builder and all below it, and frees their buffers. */
void bow_builder_reset(bow_builder *builder);

/* The same, but keeps each dictionary that the next slots turn out to use too. */
void bow_builder_carry_on(bow_builder *builder);

/* Remembers the present state, and goes back to it. Until the first call, that is empty. */
void bow_builder_set_mark(bow_builder *builder);
void bow_builder_roll_back(bow_builder *builder);

/* Lets go of the dictionaries of arrays that were appended, if nothing else holds them. */
void bow_builder_forget_sources(bow_builder *builder);

/* For the public calls: whether one has failed, where they report, and the end of each. */
static inline bow_status bow_builder_status(const bow_builder *builder) {
    return builder->tree->failure.status;
}

static inline bow_error *bow_builder_error(bow_builder *builder) { return &builder->tree->failure; }

BOW_COLD bow_status bow_builder_stick(bow_builder *builder, bow_status status);

static inline bow_status bow_builder_outcome(bow_builder *builder, bow_status status) {
    return BOW_LIKELY(status == BOW_OK) ? BOW_OK : bow_builder_stick(builder, status);
}

/* ---- room.c ---- */

bow_status bow_builder_grow(bow_builder *builder, int64_t slots, bow_error *error);

static inline bow_status bow_builder_make_room(bow_builder *builder, int64_t slots,
                                               bow_error *error) {
    return BOW_LIKELY(slots <= builder->room - builder->length)
               ? BOW_OK
               : bow_builder_grow(builder, slots, error);
}

/* The same in the builder and in all below it that must be as long. */
bow_status bow_builder_make_room_below(bow_builder *builder, int64_t slots, bow_error *error);

/* Where slot `index` of a buffer with `width` bytes a slot lies. */
static inline void *bow_builder_slot(const bow_builder *builder, int buffer, int64_t index) {
    return builder->buffers[buffer].bytes.data + index * builder->width;
}

/* BOW_OVERFLOW unless offsets or run ends of `width` bytes reach `extra` past `used`. */
bow_status bow_check_reach(int32_t width, int64_t used, int64_t extra, const char *what,
                           bow_error *error);

/* Room for `size` more bytes of text or binary, in one piece. Views may get a new data buffer. */
bow_status bow_builder_make_data_room(bow_builder *builder, int64_t size, bow_error *error);

/* The number of a view builder's last data buffer. */
static inline int32_t bow_builder_n_full(const bow_builder *builder) {
    return (int32_t)(builder->full_data.size / sizeof(bow_store));
}

/* Comes before making room for sizeless slots. It, or a later null, may give BOW_OVERFLOW. */
bow_status bow_builder_count_sizeless(bow_builder *builder, int64_t slots, bow_error *error);

/* These two record nulls among slots that have room and are not yet counted in `length`. */
bow_status bow_builder_mark_nulls(bow_builder *builder, int64_t position, int64_t count,
                                  bow_error *error);
bow_status bow_builder_mark_validity(bow_builder *builder, int64_t position, const uint8_t *bits,
                                     bow_range range, bow_error *error);

/* ---- nested.c ---- */

/* BOW_MISUSE if children hold values that no slot has claimed; those of a root struct that agree
 * become its slots. */
bow_status bow_builder_settle(bow_builder *builder, bow_error *error);

/* Gives a dictionary or run-end builder the one slot of `value`; a run takes `count` slots. */
bow_status bow_builder_encode(bow_builder *builder, const bow_array *value, int64_t count,
                              bow_error *error);

/* The same for the value on its stage. */
bow_status bow_builder_close_stage(bow_builder *builder, int64_t count, bow_error *error);

/* ---- finish.c ---- */

/* The bytes that a node takes in its block's arena: the records of its buffers. */
enum { BOW_BUILT_NODE_RECORDS = 96 };

/* The slots so far, for reading until the builder next changes. It belongs to no block, and a
 * dictionary that nothing was added to is NULL. */
const bow_array *bow_builder_peek(bow_builder *builder);

/* The slots so far, sharing the buffers with the builder. */
bow_status bow_builder_snapshot(const bow_array **out, bow_builder *builder, bow_error *error);

/* Moves the slots into a node that is fresh from bow_node_init. Reset or release the builder next.
 */
bow_status bow_builder_hand_over(bow_array *node, bow_builder *builder, bow_error *error);

/* Moves the slots into an array, unchecked, and resets the builder. */
bow_status bow_builder_take(const bow_array **out, bow_builder *builder, bow_error *error);

/* The same, with bow_builder_carry_on in place of the reset. */
bow_status bow_builder_take_chunk(const bow_array **out, bow_builder *builder, bow_error *error);

/* As bow_builder_take, checking what was appended by value. */
bow_status bow_builder_take_checked(const bow_array **out, bow_builder *builder, bow_error *error);

#endif
