/* An allocator that keeps large blocks for reuse. Faulting fresh pages in costs more than filling
 * them, and the C library's heap gives large blocks back to the system as soon as it can.
 *
 * Blocks are cut from huge pages, and the pool knows only the stretches that are spare. Its lock is
 * never waited for long: without it, blocks are simply mapped and unmapped. So a child that was
 * forked while another thread held the lock keeps working. */
#include "base/error.h"
#include "base/math.h"
#include "platform/pages.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    /* The heap reuses smaller blocks by itself, and can move larger ones without copying. */
    SMALLEST_POOLED = 128 << 10,
    LARGEST_POOLED = 64 << 20,
    POOL_REGION = 32 << 20, /* about what is mapped at once; only what is touched costs */
    MOST_STRETCHES = 128,
    POOL_LOCK_TRIES = 4096,
};

typedef struct pool_stretch {
    char *start;
    size_t size;
} pool_stretch;

struct bow_pool {
    atomic_flag lock;
    size_t most_spare;
    size_t spare;
    int n_stretches;
    pool_stretch stretches[MOST_STRETCHES]; /* in no order; no two are neighbours */
};

static bool lock_pool(bow_pool *pool) {
    for (int i = 0; i < POOL_LOCK_TRIES; i++) {
        if (!atomic_flag_test_and_set_explicit(&pool->lock, memory_order_acquire)) {
            return true;
        }
    }
    return false;
}

static void unlock_pool(bow_pool *pool) {
    atomic_flag_clear_explicit(&pool->lock, memory_order_release);
}

static pool_stretch remove_stretch(bow_pool *pool, int index) {
    pool_stretch removed = pool->stretches[index];
    pool->stretches[index] = pool->stretches[--pool->n_stretches];
    pool->spare -= removed.size;
    return removed;
}

/* The position of the smallest stretch of at least `size` bytes, or -1. */
static int find_stretch(const bow_pool *pool, size_t size) {
    int best = -1;
    for (int i = 0; i < pool->n_stretches; i++) {
        size_t found = pool->stretches[i].size;
        if (found >= size && (best < 0 || found < pool->stretches[best].size)) {
            best = i;
        }
    }
    return best;
}

static char *cut_from_stretch(bow_pool *pool, int index, size_t size) {
    pool_stretch stretch = remove_stretch(pool, index);
    if (stretch.size > size) {
        pool->stretches[pool->n_stretches++] =
            (pool_stretch){stretch.start + size, stretch.size - size};
        pool->spare += stretch.size - size;
    }
    return stretch.start;
}

/* Returns what must be unmapped for the pool to stay within its bounds. */
static pool_stretch add_stretch(bow_pool *pool, pool_stretch added) {
    if (added.size > pool->most_spare - pool->spare) {
        return added;
    }
    for (int i = pool->n_stretches - 1; i >= 0; i--) {
        pool_stretch other = pool->stretches[i];
        if (other.start + other.size == added.start) {
            added = (pool_stretch){other.start, remove_stretch(pool, i).size + added.size};
        } else if (added.start + added.size == other.start) {
            added.size += remove_stretch(pool, i).size;
        }
    }
    pool_stretch evicted = {NULL, 0};
    if (pool->n_stretches == MOST_STRETCHES) {
        evicted = remove_stretch(pool, find_stretch(pool, 0));
    }
    pool->stretches[pool->n_stretches++] = added;
    pool->spare += added.size;
    return evicted;
}

static void give_to_pool(bow_pool *pool, pool_stretch stretch) {
    bow_os_offer_pages(stretch.start, stretch.size);
    if (stretch.size > 0 && lock_pool(pool)) {
        stretch = add_stretch(pool, stretch);
        unlock_pool(pool);
    }
    bow_os_unmap_pages(stretch.start, stretch.size);
}

static void drain_pool(bow_pool *pool) {
    if (lock_pool(pool)) {
        while (pool->n_stretches > 0) {
            pool_stretch stretch = remove_stretch(pool, 0);
            bow_os_unmap_pages(stretch.start, stretch.size);
        }
        unlock_pool(pool);
    }
}

static void *take_from_pool(bow_pool *pool, size_t size) {
    char *block = NULL;
    if (lock_pool(pool)) {
        int index = find_stretch(pool, size);
        block = index >= 0 ? cut_from_stretch(pool, index, size) : NULL;
        unlock_pool(pool);
    }
    if (!block) {
        /* Room for more of the same, which is what comes next when batches are read. */
        int64_t count = bow_max(POOL_REGION / (int64_t)size, 1);
        size_t mapped = (size_t)bow_round_up(count * (int64_t)size, BOW_OS_HUGE_PAGE);
        block = bow_os_map_pages(mapped);
        if (block) {
            give_to_pool(pool, (pool_stretch){block + size, mapped - size});
        }
    }
    return block;
}

/* Takes the `size` bytes at `start`, if they are spare. */
static bool extend_in_pool(bow_pool *pool, const char *start, size_t size) {
    bool is_taken = false;
    if (lock_pool(pool)) {
        for (int i = 0; i < pool->n_stretches && !is_taken; i++) {
            is_taken = pool->stretches[i].start == start && pool->stretches[i].size >= size &&
                       cut_from_stretch(pool, i, size);
        }
        unlock_pool(pool);
    }
    return is_taken;
}

/* The bytes that a block takes in the pool; 0 if it belongs to the heap. */
static size_t pooled_size(size_t size) {
    return size >= SMALLEST_POOLED && size <= LARGEST_POOLED && bow_os_can_split_mappings()
               ? (size_t)bow_round_up((int64_t)size, BOW_OS_LARGEST_PLAIN_PAGE)
               : 0;
}

static void free_with_pool(bow_pool *pool, void *block, size_t size) {
    if (pooled_size(size) > 0) {
        give_to_pool(pool, (pool_stretch){block, pooled_size(size)});
    } else {
        free(block);
    }
}

static void *reallocate_with_pool(bow_pool *pool, char *block, size_t old_size, size_t new_size) {
    size_t had = block ? pooled_size(old_size) : 0;
    size_t needed = pooled_size(new_size);
    if (had == 0 && needed == 0) {
        return realloc(block, new_size);
    }
    if (needed > 0 && needed <= had) {
        give_to_pool(pool, (pool_stretch){block + needed, had - needed});
        return block;
    }
    if (had > 0 && needed > had && extend_in_pool(pool, block + had, needed - had)) {
        return block;
    }
    char *moved = needed > 0 ? take_from_pool(pool, needed) : malloc(new_size);
    if (moved && block) {
        bow_memory_prepare(moved, new_size);
        memcpy(moved, block, old_size < new_size ? old_size : new_size);
        free_with_pool(pool, block, old_size);
    }
    return moved;
}

static void *resize_with_pool(void *pool, void *block, size_t old_size, size_t new_size) {
    if (new_size == 0) {
        free_with_pool(pool, block, old_size);
        return NULL;
    }
    void *resized = reallocate_with_pool(pool, block, old_size, new_size);
    if (!resized) {
        drain_pool(pool);
        resized = reallocate_with_pool(pool, block, old_size, new_size);
    }
    return resized;
}

bow_status bow_pool_create(bow_pool **out, size_t most_spare, bow_error *error) {
    *out = malloc(sizeof **out);
    if (!*out) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    **out = (bow_pool){.lock = ATOMIC_FLAG_INIT, .most_spare = most_spare};
    return BOW_OK;
}

bow_allocator bow_pool_allocator(bow_pool *pool) { return (bow_allocator){resize_with_pool, pool}; }

void bow_pool_release(bow_pool *pool) {
    if (pool) {
        drain_pool(pool);
        free(pool);
    }
}
