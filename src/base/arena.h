/* Things that die together, allocated together: a shared owner with a bump allocator. */
#ifndef BOW_BASE_ARENA_H
#define BOW_BASE_ARENA_H

#include "base/memory.h"
#include "base/owner.h"

/* The first member of the struct that it is created for. It is filled by one thread, and only
 * counted afterwards. */
typedef struct bow_arena {
    bow_owner owner;
    bow_allocator allocator;
    char *next;
    char *end;
    int64_t size;                   /* of the first allocation, which starts with this struct */
    struct bow_arena_chunk *chunks; /* later allocations */
    struct bow_arena_hold *holds;
} bow_arena;

/* The room that bow_arena_hold takes. */
enum { BOW_ARENA_HOLD_SIZE = 16 };

/* One allocation: `header_size` uninitialized bytes that begin with the arena, then `capacity` to
 * hand out. Asking for more than that works too, with further allocations. NULL on failure. */
void *bow_arena_create(const bow_allocator *allocator, size_t header_size, int64_t capacity);

void *bow_arena_take_slowly(bow_arena *arena, int64_t size, int64_t alignment);

/* Uninitialized bytes, or NULL. `alignment` is a power of two. */
static inline void *bow_arena_take_aligned(bow_arena *arena, int64_t size, int64_t alignment) {
    int64_t gap = (int64_t)(-(uintptr_t)arena->next & (uintptr_t)(alignment - 1));
    if (BOW_UNLIKELY(size < 0 || size > (arena->end - arena->next) - gap)) {
        return bow_arena_take_slowly(arena, size, alignment);
    }
    char *taken = arena->next + gap;
    arena->next = taken + size;
    return taken;
}

static inline void *bow_arena_take(bow_arena *arena, int64_t size) {
    return bow_arena_take_aligned(arena, size, 8);
}

/* Room for `count` elements, or NULL. */
void *bow_arena_take_array(bow_arena *arena, int64_t count, size_t element_size);

/* A copy aligned to 16, or NULL. */
void *bow_arena_copy(bow_arena *arena, const void *data, int64_t size);

/* Points `string` at a copy of itself that ends with a NUL. */
bow_status bow_arena_keep_string(bow_arena *arena, bow_string *string, bow_error *error);

/* Keeps a reference to `owner`, which may be NULL, for as long as the arena lives. */
bow_status bow_arena_hold(bow_arena *arena, bow_owner *owner, bow_error *error);

/* Takes over the bytes of a buffer that has the arena's allocator, and leaves it empty. After a
 * failure they are still the buffer's. */
bow_status bow_arena_adopt(bow_arena *arena, bow_buffer *buffer, bow_error *error);

/* Whether the arena handed out `pointer`. */
bool bow_arena_contains(const bow_arena *arena, const void *pointer);

static inline void bow_arena_release(bow_arena *arena) { bow_owner_release((bow_owner *)arena); }

#endif
