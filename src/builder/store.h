/* A builder's buffer, which can go on growing after arrays have begun to share it. */
#ifndef BOW_BUILDER_STORE_H
#define BOW_BUILDER_STORE_H

#include "base/arena.h"
#include "builder/tally.h"

typedef struct bow_store {
    bow_buffer bytes;  /* `size` is kept only for text and binary data */
    bow_arena *keeper; /* owns the bytes once they are shared, after which they never move */
    size_t lead;       /* the bytes of the allocation that lie before `bytes.data` */
} bow_store;

/* Grows to at least `capacity` bytes, keeping the contents. */
bow_status bow_store_grow(bow_store *store, int64_t capacity, bow_error *error);

/* Makes room for `extra` bytes after `size`, growing geometrically. */
bow_status bow_store_reserve(bow_store *store, int64_t extra, bow_error *error);

/* Makes it safe to change the first `size` > 0 bytes. Any after them may be lost. If that takes a
 * copy, the old bytes count in `tally`, which may be NULL, until they are freed. */
bow_status bow_store_unshare(bow_store *store, int64_t size, bow_tally *tally, bow_error *error);

/* Keeps the bytes, as they are now, alive for as long as `arena`. */
bow_status bow_store_share(bow_store *store, bow_arena *arena, bow_error *error);

/* Gives back spare capacity beyond `used` bytes, where there is much. The bytes may move. */
void bow_store_trim(bow_store *store, int64_t used);

/* Leaves the bytes to `arena`. Only bow_store_release may follow a success. */
bow_status bow_store_give(bow_store *store, bow_arena *arena, bow_error *error);

/* Leaves the store empty and usable. */
void bow_store_release(bow_store *store);

#endif
