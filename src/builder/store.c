/* Growing, sharing and handing over a builder's buffers. */
#include "builder/store.h"

#include "base/math.h"

enum {
    SMALLEST_STORE = 256,
    SLACK_WORTH_TRIMMING = 4096,
    KEEPER_RECORDS = 128, /* of its bytes, and of their place in a tally */
    HUGE_PAGE = 2 << 20,
    /* A store that outgrows this takes a long stride, so that few of its bytes are ever moved or
     * lie in small pages. What it leaves untouched costs only addresses. */
    LARGE_STORE = 512 << 10,
    STRIDE_FACTOR = 16,
    /* From here on, realloc is likely to move pages and not bytes. */
    REMAPPED_STORE = 32 << 20,
    /* An export copies views and decimals that are less aligned. Some heaps give only 8. */
    WIDE_ALIGNMENT = 16,
    HEAP_ALIGNMENT_SPARE = _Alignof(max_align_t) < WIDE_ALIGNMENT ? WIDE_ALIGNMENT : 0,
};

/* Spare addresses are free only on the system's heap, and where there are plenty. */
static bool has_free_addresses(const bow_store *store) {
    return !store->bytes.allocator.resize && sizeof(void *) >= 8;
}

/* The whole allocation, with the bytes that are skipped at its start. */
static bow_buffer allocation_of_store(const bow_store *store) {
    bow_buffer whole = store->bytes;
    if (store->lead > 0) {
        whole.data -= store->lead;
        whole.capacity += store->lead;
    }
    return whole;
}

static BOW_COLD bow_status fail_on_capacity(int64_t capacity, bow_error *error) {
    return BOW_FAIL(error, BOW_NO_MEMORY, "out of memory for %" PRId64 " bytes", capacity);
}

static bow_status resize_in_place(bow_store *store, int64_t capacity, bow_error *error) {
    bow_buffer whole = allocation_of_store(store);
    char *data = bow_reallocate(&whole.allocator, whole.data, (int64_t)whole.capacity,
                                capacity + (int64_t)store->lead);
    if (!data) {
        return fail_on_capacity(capacity, error);
    }
    store->bytes.data = data + store->lead;
    store->bytes.capacity = (size_t)capacity;
    return BOW_OK;
}

/* A large store starts on a huge page, or its first megabytes would be faulted in a page at a time.
 */
static bow_status move_store(bow_store *store, int64_t capacity, size_t used, bow_error *error) {
    int64_t spare =
        has_free_addresses(store) && capacity >= 2 * HUGE_PAGE ? HUGE_PAGE : HEAP_ALIGNMENT_SPARE;
    char *data = bow_allocate(&store->bytes.allocator, capacity + spare);
    if (!data) {
        return fail_on_capacity(capacity, error);
    }
    size_t lead = spare > 0 ? -(uintptr_t)data % (size_t)spare : 0;
    if (used > 0) {
        memcpy(data + lead, store->bytes.data, used);
    }
    size_t size = store->bytes.size;
    bow_store_release(store);
    store->lead = lead;
    store->bytes.data = data + lead;
    store->bytes.size = size;
    store->bytes.capacity = (size_t)(capacity + spare) - lead;
    return BOW_OK;
}

static bow_status enlarge_store(bow_store *store, int64_t capacity, bow_error *error) {
    size_t old_capacity = store->bytes.capacity;
    if (capacity < 0 || capacity > INT64_MAX - HUGE_PAGE) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    if (old_capacity > 0 && old_capacity < REMAPPED_STORE && capacity >= LARGE_STORE &&
        has_free_addresses(store)) {
        int64_t stride = bow_min(capacity, REMAPPED_STORE / STRIDE_FACTOR) * STRIDE_FACTOR;
        if (move_store(store, bow_max(capacity, stride), old_capacity, NULL) == BOW_OK) {
            return BOW_OK;
        }
    }
    bool must_move = store->keeper || old_capacity == 0 || HEAP_ALIGNMENT_SPARE > 0;
    return must_move ? move_store(store, capacity, old_capacity, error)
                     : resize_in_place(store, capacity, error);
}

bow_status bow_store_grow(bow_store *store, int64_t capacity, bow_error *error) {
    if (store->bytes.data && (uint64_t)capacity <= store->bytes.capacity) {
        return BOW_OK;
    }
    return enlarge_store(store, capacity == 0 ? 1 : capacity, error);
}

bow_status bow_store_reserve(bow_store *store, int64_t extra, bow_error *error) {
    int64_t capacity = (int64_t)store->bytes.capacity;
    int64_t needed = 0;
    if (!bow_checked_add(&needed, (int64_t)store->bytes.size, extra)) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    if (store->bytes.data && needed <= capacity) {
        return BOW_OK;
    }
    int64_t doubled = bow_min(capacity, PTRDIFF_MAX / 2) * 2;
    return enlarge_store(store, bow_max(needed, bow_max(doubled, SMALLEST_STORE)), error);
}

bow_status bow_store_unshare(bow_store *store, int64_t size, bow_tally *tally, bow_error *error) {
    if (!store->keeper || bow_owner_is_unique(&store->keeper->owner)) {
        return BOW_OK;
    }
    BOW_TRY(tally ? bow_tally_add(tally, store->keeper, (size_t)size, error) : BOW_OK);
    return move_store(store, size, (size_t)size, error);
}

bow_status bow_store_share(bow_store *store, bow_arena *arena, bow_error *error) {
    if (!store->bytes.data) {
        return BOW_OK;
    }
    if (!store->keeper) {
        bow_buffer bytes = allocation_of_store(store);
        bow_arena *keeper = bow_arena_create(&bytes.allocator, sizeof *keeper, KEEPER_RECORDS);
        if (!keeper || bow_arena_adopt(keeper, &bytes, error) != BOW_OK) {
            bow_arena_release(keeper);
            return BOW_FAIL_NO_MEMORY(error);
        }
        store->keeper = keeper;
    }
    return bow_arena_hold(arena, &store->keeper->owner, error);
}

void bow_store_trim(bow_store *store, int64_t used) {
    int64_t slack = (int64_t)store->bytes.capacity - used;
    if (!store->keeper && slack >= SLACK_WORTH_TRIMMING && slack > used) {
        (void)resize_in_place(store, bow_max(used, 1), NULL); /* if it fails, the slack stays */
    }
}

bow_status bow_store_give(bow_store *store, bow_arena *arena, bow_error *error) {
    if (store->keeper) {
        return bow_store_share(store, arena, error);
    }
    bow_buffer whole = allocation_of_store(store);
    BOW_TRY(bow_arena_adopt(arena, &whole, error));
    *store = (bow_store){.bytes = whole};
    return BOW_OK;
}

void bow_store_release(bow_store *store) {
    if (store->keeper) {
        bow_arena_release(store->keeper);
    } else if (store->bytes.data) {
        bow_buffer whole = allocation_of_store(store);
        bow_buffer_release(&whole);
    }
    *store = (bow_store){.bytes.allocator = store->bytes.allocator};
}
