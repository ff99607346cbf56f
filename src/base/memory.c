/* The one place where memory is allocated. */
#include "base/memory.h"

#include "base/math.h"
#include "platform/pages.h"

#include <stdlib.h>

/* A buffer of two huge pages holds at least one whole, wherever it starts. */
enum { HUGE_PAGE_THRESHOLD = 4 << 20, SMALLEST_BUFFER = 64 };

_Alignas(64) const uint8_t bow_zeros[64] = {0};

void bow_memory_prepare(void *data, size_t size) {
    if (size >= HUGE_PAGE_THRESHOLD) {
        bow_os_advise_huge_pages(data, size);
    }
}

/* To an allocator a size of 0 means no memory, so an empty allocation takes a byte. */
static size_t allocated_size(int64_t size) { return size > 0 ? (size_t)size : 1; }

void *bow_reallocate(const bow_allocator *allocator, void *pointer, int64_t old_size,
                     int64_t new_size) {
    if ((uint64_t)new_size > PTRDIFF_MAX) {
        return NULL;
    }
    size_t size = allocated_size(new_size);
    void *resized = allocator->resize
                        ? allocator->resize(allocator->context, pointer,
                                            pointer ? allocated_size(old_size) : 0, size)
                        : realloc(pointer, size);
    if (resized && new_size > old_size) {
        bow_memory_prepare(resized, size);
    }
    return resized;
}

void *bow_allocate(const bow_allocator *allocator, int64_t size) {
    return bow_reallocate(allocator, NULL, 0, size);
}

void *bow_allocate_zeroed(const bow_allocator *allocator, int64_t size) {
    void *memory = bow_allocate(allocator, size);
    return memory ? memset(memory, 0, (size_t)size) : NULL;
}

void bow_free(const bow_allocator *allocator, void *pointer, int64_t size) {
    if (!allocator->resize) {
        free(pointer);
    } else if (pointer) {
        allocator->resize(allocator->context, pointer, allocated_size(size), 0);
    }
}

bow_status bow_buffer_grow(bow_buffer *buffer, int64_t extra, bow_error *error) {
    int64_t needed = 0;
    if (extra < 0 || !bow_checked_add(&needed, (int64_t)buffer->size, extra)) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    int64_t old_capacity = (int64_t)buffer->capacity;
    int64_t doubled = bow_min(old_capacity, PTRDIFF_MAX / 2) * 2;
    int64_t capacity = bow_max(needed, bow_max(doubled, SMALLEST_BUFFER));
    char *data = bow_reallocate(&buffer->allocator, buffer->data, old_capacity, capacity);
    if (!data) {
        return BOW_FAIL(error, BOW_NO_MEMORY, "out of memory for %" PRId64 " bytes", capacity);
    }
    buffer->data = data;
    buffer->capacity = (size_t)capacity;
    return BOW_OK;
}

void bow_buffer_release(bow_buffer *buffer) {
    if (buffer) {
        bow_free(&buffer->allocator, buffer->data, (int64_t)buffer->capacity);
        *buffer = (bow_buffer){.allocator = buffer->allocator};
    }
}
