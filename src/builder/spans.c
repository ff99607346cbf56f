/* A radix sort, over only the bytes in which the starts differ. */
#include "builder/spans.h"

enum { FEW_SPANS = 24 };

static void insert_spans(bow_span *spans, size_t count) {
    for (size_t i = 1; i < count; i++) {
        bow_span span = spans[i];
        size_t j = i;
        for (; j > 0 && spans[j - 1].start > span.start; j--) {
            spans[j] = spans[j - 1];
        }
        spans[j] = span;
    }
}

static void distribute_spans(bow_span *to, const bow_span *from, size_t count, int shift) {
    size_t places[256] = {0};
    for (size_t i = 0; i < count; i++) {
        places[from[i].start >> shift & 0xFF]++;
    }
    for (size_t digit = 0, total = 0; digit < 256; digit++) {
        size_t size = places[digit];
        places[digit] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++) {
        to[places[from[i].start >> shift & 0xFF]++] = from[i];
    }
}

bow_status bow_spans_sort(bow_buffer *spans, bow_error *error) {
    bow_span *all = (bow_span *)spans->data;
    size_t count = spans->size / sizeof *all;
    uint64_t differing = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= all[i].start ^ all[0].start;
        is_sorted &= all[i].start >= all[i - 1].start;
    }
    if (is_sorted) {
        return BOW_OK;
    }
    if (count <= FEW_SPANS) {
        insert_spans(all, count);
        return BOW_OK;
    }
    bow_buffer spare = {.allocator = spans->allocator};
    BOW_TRY(bow_buffer_grow(&spare, (int64_t)spans->size, error));
    spare.size = spans->size;
    for (int shift = 0; shift < 64; shift += 8) {
        if (differing >> shift & 0xFF) {
            distribute_spans((bow_span *)spare.data, (const bow_span *)spans->data, count, shift);
            bow_buffer sorted = spare;
            spare = *spans;
            *spans = sorted;
        }
    }
    bow_buffer_release(&spare);
    return BOW_OK;
}

bow_status bow_buffers_are_apart(bool *are_apart, const bow_string *data, int64_t count,
                                 const bow_allocator *allocator, bow_error *error) {
    bow_buffer buffer = {.allocator = *allocator};
    bow_status status = BOW_OK;
    for (int64_t i = 0; status == BOW_OK && i < count; i++) {
        bow_span span = {(uintptr_t)data[i].data, i};
        status = bow_buffer_append(&buffer, &span, data[i].size > 0 ? sizeof span : 0, error);
    }
    if (status == BOW_OK) {
        status = bow_spans_sort(&buffer, error);
    }
    const bow_span *spans = (const bow_span *)buffer.data;
    *are_apart = true;
    for (size_t i = 1; i < buffer.size / sizeof *spans; i++) {
        *are_apart &= spans[i].start - spans[i - 1].start >= data[spans[i - 1].slot].size;
    }
    bow_buffer_release(&buffer);
    return status;
}
