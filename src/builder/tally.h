/* A count of the bytes in some arenas, which falls as they are freed on any thread. */
#ifndef BOW_BUILDER_TALLY_H
#define BOW_BUILDER_TALLY_H

#include "base/arena.h"

typedef struct bow_tally bow_tally;

/* It may be used for as long as `holder` lasts. */
bow_status bow_tally_create(bow_tally **out, bow_arena *holder, bow_error *error);

/* Counts `size` bytes until `arena` is freed. */
bow_status bow_tally_add(bow_tally *tally, bow_arena *arena, size_t size, bow_error *error);

/* BOW_LIMIT if the bitmaps that growing dictionaries left behind are out of all proportion to
 * `size`, the bytes that are in use now. */
bow_status bow_check_old_bitmaps(bow_tally *old_bitmaps, int64_t size, bow_error *error);

#endif
