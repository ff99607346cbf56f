/* Allocation through a bow_allocator, and growing a bow_buffer. */
#ifndef BOW_BASE_MEMORY_H
#define BOW_BASE_MEMORY_H

#include "base/error.h"

/* NULL on failure, which includes a size that is negative or too large to address. Large
 * allocations get bow_memory_prepare. A size of 0 is allowed. */
void *bow_allocate(const bow_allocator *allocator, int64_t size);
void *bow_allocate_zeroed(const bow_allocator *allocator, int64_t size);
/* On failure `pointer` is still good. */
void *bow_reallocate(const bow_allocator *allocator, void *pointer, int64_t old_size,
                     int64_t new_size);
/* `allocator` may lie inside the memory that is freed. */
void bow_free(const bow_allocator *allocator, void *pointer, int64_t size);

bow_status bow_buffer_grow(bow_buffer *buffer, int64_t extra, bow_error *error);

/* Makes room for `extra` bytes after `size`, growing geometrically. */
static inline bow_status bow_buffer_reserve(bow_buffer *buffer, int64_t extra, bow_error *error) {
    if (BOW_LIKELY((uint64_t)extra <= buffer->capacity - buffer->size)) {
        return BOW_OK;
    }
    return bow_buffer_grow(buffer, extra, error);
}

static inline bow_status bow_buffer_append(bow_buffer *buffer, const void *data, int64_t size,
                                           bow_error *error) {
    if (size > 0) {
        BOW_TRY(bow_buffer_reserve(buffer, size, error));
        memcpy(buffer->data + buffer->size, data, (size_t)size);
        buffer->size += (size_t)size;
    }
    return BOW_OK;
}

/* What an empty buffer points to, and a source of padding. It is aligned to its size. */
extern const uint8_t bow_zeros[64];

#endif
