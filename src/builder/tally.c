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

int64_t bow_tally_total(bow_tally *tally) { return (int64_t)atomic_load(&tally->total); }
