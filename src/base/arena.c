/* The arena's slow paths, and its end. */
#include "base/arena.h"

#include "base/math.h"

enum { SMALLEST_CHUNK = 1024, LARGEST_SHARED_CHUNK = 1 << 20 };

/* The record lies at the start of the chunk, or for adopted bytes elsewhere in the arena. */
typedef struct bow_arena_chunk {
    struct bow_arena_chunk *older;
    char *data;
    int64_t size;
} bow_arena_chunk;

typedef struct bow_arena_hold {
    struct bow_arena_hold *older;
    bow_owner *owner;
} arena_hold;

_Static_assert(sizeof(arena_hold) <= BOW_ARENA_HOLD_SIZE, "callers reserve this much for a hold");

static void destroy_arena(bow_owner *owner) {
    bow_arena *arena = (bow_arena *)owner;
    for (const arena_hold *hold = arena->holds; hold; hold = hold->older) {
        bow_owner_release(hold->owner);
    }
    /* Newest first, since a chunk's record may lie in an older one. */
    for (const bow_arena_chunk *next = arena->chunks; next;) {
        bow_arena_chunk chunk = *next;
        bow_free(&arena->allocator, chunk.data, chunk.size);
        next = chunk.older;
    }
    bow_free(&arena->allocator, arena, arena->size);
}

void *bow_arena_create(const bow_allocator *allocator, size_t header_size, int64_t capacity) {
    int64_t header = bow_round_up((int64_t)header_size, 8);
    int64_t size = 0;
    if (capacity < 0 || !bow_checked_add(&size, header, capacity)) {
        return NULL;
    }
    bow_arena *arena = bow_allocate(allocator, size);
    if (arena) {
        bow_owner_init(&arena->owner, destroy_arena);
        arena->allocator = *allocator;
        arena->next = (char *)arena + header;
        arena->end = (char *)arena + size;
        arena->size = size;
        arena->chunks = NULL;
        arena->holds = NULL;
    }
    return arena;
}

void *bow_arena_take_slowly(bow_arena *arena, int64_t size, int64_t alignment) {
    int64_t needed = 0;
    if (size < 0 || !bow_checked_add(&needed, size, (int64_t)sizeof(bow_arena_chunk) + alignment)) {
        return NULL;
    }
    /* Chunks double, so that many small requests cost few allocations. */
    int64_t usual = arena->chunks ? 2 * bow_min(arena->chunks->size, LARGEST_SHARED_CHUNK / 2) : 0;
    int64_t chunk_size = bow_max(needed, bow_max(usual, SMALLEST_CHUNK));
    bow_arena_chunk *chunk = bow_allocate(&arena->allocator, chunk_size);
    if (!chunk) {
        return NULL;
    }
    *chunk = (bow_arena_chunk){arena->chunks, (char *)chunk, chunk_size};
    arena->chunks = chunk;

    char *taken = (char *)(chunk + 1);
    taken += -(uintptr_t)taken & (uintptr_t)(alignment - 1);
    char *end = chunk->data + chunk_size;
    if (end - (taken + size) > arena->end - arena->next) {
        arena->next = taken + size;
        arena->end = end;
    }
    return taken;
}

void *bow_arena_take_array(bow_arena *arena, int64_t count, size_t element_size) {
    int64_t size = 0;
    return bow_checked_multiply(&size, count, (int64_t)element_size) ? bow_arena_take(arena, size)
                                                                     : NULL;
}

void *bow_arena_copy(bow_arena *arena, const void *data, int64_t size) {
    void *copy = bow_arena_take_aligned(arena, size, 16);
    return copy && size > 0 ? memcpy(copy, data, (size_t)size) : copy;
}

bow_status bow_arena_keep_string(bow_arena *arena, bow_string *string, bow_error *error) {
    if (string->size == 0) {
        string->data = "";
        return BOW_OK;
    }
    char *copy = bow_arena_take_aligned(arena, (int64_t)string->size + 1, 1);
    if (!copy) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    memcpy(copy, string->data, string->size);
    copy[string->size] = '\0';
    string->data = copy;
    return BOW_OK;
}

bow_status bow_arena_hold(bow_arena *arena, bow_owner *owner, bow_error *error) {
    /* Neighbouring columns mostly have one owner, so the latest hold is worth a look. */
    if (!owner || owner == &arena->owner || (arena->holds && arena->holds->owner == owner)) {
        return BOW_OK;
    }
    arena_hold *hold = bow_arena_take(arena, sizeof *hold);
    if (!hold) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    *hold = (arena_hold){arena->holds, bow_owner_retain(owner)};
    arena->holds = hold;
    return BOW_OK;
}

bow_status bow_arena_adopt(bow_arena *arena, bow_buffer *buffer, bow_error *error) {
    if (!buffer->data) {
        return BOW_OK;
    }
    bow_arena_chunk *chunk = bow_arena_take(arena, sizeof *chunk);
    if (!chunk) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    *chunk = (bow_arena_chunk){arena->chunks, buffer->data, (int64_t)buffer->capacity};
    arena->chunks = chunk;
    *buffer = (bow_buffer){.allocator = buffer->allocator};
    return BOW_OK;
}

static bool lies_within(const void *pointer, const void *start, int64_t size) {
    return (uintptr_t)pointer - (uintptr_t)start <= (uintptr_t)size;
}

bool bow_arena_contains(const bow_arena *arena, const void *pointer) {
    for (const bow_arena_chunk *chunk = arena->chunks; chunk; chunk = chunk->older) {
        if (lies_within(pointer, chunk->data, chunk->size)) {
            return true;
        }
    }
    return lies_within(pointer, arena, arena->size);
}
