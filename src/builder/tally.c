/* A tally outlives its holder for as long as anything that it counts does. */
#include "builder/tally.h"

struct bow_tally {
    bow_arena arena;
    atomic_size_t total;
};

/* It lies in the arena that it counts, which holds it. */
typedef struct tally_entry {
    bow_owner owner;
    bow_tally *tally;
    size_t size;
} tally_entry;

bow_status bow_tally_create(bow_tally **out, bow_arena *holder, bow_error *error) {
    bow_tally *tally = bow_arena_create(&holder->allocator, sizeof *tally, 0);
    if (!tally) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    atomic_init(&tally->total, 0);
    bow_status status = bow_arena_hold(holder, &tally->arena.owner, error);
    *out = status == BOW_OK ? tally : NULL;
    bow_arena_release(&tally->arena);
    return status;
}

static void end_tally_entry(bow_owner *owner) {
    const tally_entry *entry = (const tally_entry *)owner;
    atomic_fetch_sub(&entry->tally->total, entry->size);
    bow_arena_release(&entry->tally->arena);
}

bow_status bow_tally_add(bow_tally *tally, bow_arena *arena, size_t size, bow_error *error) {
    tally_entry *entry = bow_arena_take(arena, sizeof *entry);
    if (!entry) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    bow_owner_init(&entry->owner, end_tally_entry);
    entry->tally = tally;
    entry->size = size;
    bow_owner_retain(&tally->arena.owner);
    atomic_fetch_add(&tally->total, size);
    bow_status status = bow_arena_hold(arena, &entry->owner, error);
    bow_owner_release(&entry->owner);
    return status;
}

/* A caller that keeps every batch keeps a copy for each delta. One that keeps only the last few
 * stays within a multiple of the dictionaries' size. */
bow_status bow_check_old_bitmaps(bow_tally *old_bitmaps, int64_t size, bow_error *error) {
    enum { OLD_BITMAP_BYTES = 256 << 20, OLD_BITMAP_FACTOR = 8 };
    int64_t total = (int64_t)atomic_load(&old_bitmaps->total);
    if ((total - OLD_BITMAP_BYTES) / OLD_BITMAP_FACTOR > size) {
        return BOW_FAIL(error, BOW_LIMIT,
                        "deltas with nulls or booleans have left %" PRId64
                        " bytes of old bitmaps in earlier batches; hold fewer batches at a time",
                        total);
    }
    return BOW_OK;
}
