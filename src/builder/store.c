/* Growing, sharing and handing over a builder's buffers. */
#include "builder/store.h"

#include "base/math.h"

enum { SMALLEST_STORE = 256, SLACK_WORTH_TRIMMING = 4096 };

static bow_status resize_store(bow_store *store, int64_t capacity, bow_error *error) {
    bow_buffer *bytes = &store->bytes;
    char *data = store->keeper ? bow_allocate(&bytes->allocator, capacity)
                               : bow_reallocate(&bytes->allocator, bytes->data,
                                                (int64_t)bytes->capacity, capacity);
    if (!data) {
        return BOW_FAIL(error, BOW_NO_MEMORY, "out of memory for %" PRId64 " bytes", capacity);
    }
    if (store->keeper) {
        memcpy(data, bytes->data, bytes->capacity);
        bow_arena_release(store->keeper);
        store->keeper = NULL;
    }
    bytes->data = data;
    bytes->capacity = (size_t)capacity;
    return BOW_OK;
}

bow_status bow_store_grow(bow_store *store, int64_t capacity, bow_error *error) {
    if (capacity < 0) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    if (store->bytes.data && capacity <= (int64_t)store->bytes.capacity) {
        return BOW_OK;
    }
    return resize_store(store, bow_max(capacity, 1), error);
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
    return resize_store(store, bow_max(needed, bow_max(doubled, SMALLEST_STORE)), error);
}

bow_status bow_store_unshare(bow_store *store, bow_error *error) {
    if (!store->keeper || bow_owner_is_unique(&store->keeper->owner)) {
        return BOW_OK;
    }
    return resize_store(store, (int64_t)store->bytes.capacity, error);
}

bow_status bow_store_share(bow_store *store, bow_arena *arena, bow_error *error) {
    if (!store->bytes.data) {
        return BOW_OK;
    }
    if (!store->keeper) {
        bow_buffer bytes = store->bytes;
        bow_arena *keeper = bow_arena_create(&bytes.allocator, sizeof *keeper, 32);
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
        (void)resize_store(store, bow_max(used, 1), NULL); /* if it fails, the slack stays */
    }
}

bow_status bow_store_give(bow_store *store, bow_arena *arena, bow_error *error) {
    return store->keeper ? bow_store_share(store, arena, error)
                         : bow_arena_adopt(arena, &store->bytes, error);
}

void bow_store_release(bow_store *store) {
    if (store->keeper) {
        bow_arena_release(store->keeper);
    } else if (store->bytes.data) {
        bow_buffer_release(&store->bytes);
    }
    *store = (bow_store){.bytes.allocator = store->bytes.allocator};
}
