/* Ranges that may overlap in any order, sorted to find what they share. */
#ifndef BOW_BUILDER_SPANS_H
#define BOW_BUILDER_SPANS_H

#include "base/memory.h"

typedef struct bow_span {
    uint64_t start; /* an address, or a position in a child */
    int64_t slot;   /* whose range it is */
} bow_span;

/* Sorts a buffer of spans by their starts, in linear time. */
bow_status bow_spans_sort(bow_buffer *spans, bow_error *error);

/* Whether no two of a view array's data buffers are the same memory, even in part. */
bow_status bow_buffers_are_apart(bool *are_apart, const bow_string *data, int64_t count,
                                 const bow_allocator *allocator, bow_error *error);

#endif
