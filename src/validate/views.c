/* String and binary views.
 *
 * Views may overlap and repeat, so checking the text of each could take quadratic time; and they
 * may use little of their buffers, so checking those whole could take any time. Instead, values
 * that lie end to end are joined into a span. A span is checked at once if it is short or lies past
 * all earlier ones. The rest are put off, sorted, and checked with each byte read once. */
#include "validate/checks.h"

#include "base/utf8.h"

#include <stdlib.h>

enum {
    /* A span is checked while the look at its prefixes has left it in the cache. */
    VIEW_SPAN_BYTES = 16 << 10,
    /* Reading this much again for each row is still linear, and cheaper than sorting. */
    VIEW_REREAD_BYTES = 1024,
};

/* The buffer's index above a 32-bit offset, so that one number orders all of an array's bytes. An
 * offset and a size are each below 2^31, so an end never carries into the index. */
typedef uint64_t view_position;

/* Each value in a span is known to start with a byte that is not a continuation. */
typedef struct view_span {
    view_position start;
    view_position end;
    int64_t first_row;
} view_span;

typedef struct view_checker {
    const bow_array *node;
    const bow_kernel_table *kernels;
    view_position furthest; /* the end of all the spans so far */
    bow_buffer put_off;     /* of view_span */
} view_checker;

static inline view_position position_of_view(const bow_view *view) {
    return (uint64_t)(uint32_t)view->stored.buffer << 32 | (uint32_t)view->stored.offset;
}

static inline const uint8_t *byte_at_position(const bow_array *node, view_position position) {
    const bow_string *buffers = node->buffers[1];
    return (const uint8_t *)buffers[position >> 32].data + (uint32_t)position;
}

/* ---- Saying what is wrong ---- */

static bow_status explain_inline_view(const bow_view *view, int64_t row, bow_error *error) {
    for (int32_t at = view->inlined.size; at < BOW_VIEW_INLINE; at++) {
        if (view->inlined.data[at] != 0) {
            return BOW_FAIL_AT_ROW(
                error, row, "the view of length %" PRId32 " is padded with 0x%02x, not with zeros",
                view->inlined.size, view->inlined.data[at] & 0xFF);
        }
    }
    return BOW_OK;
}

static bow_status explain_stored_view(const bow_array *node, const bow_view *view, int64_t row,
                                      bow_error *error) {
    int32_t index = view->stored.buffer;
    if (index < 0 || index >= node->data_size) {
        return BOW_FAIL_AT_ROW(error, row,
                               "the view's buffer index %" PRId32 " is outside the %" PRId64
                               " data buffers",
                               index, node->data_size);
    }
    bow_string buffer = ((const bow_string *)node->buffers[1])[index];
    if (!bow_range_fits(view->stored.offset, view->stored.size, (int64_t)buffer.size)) {
        return BOW_FAIL_AT_ROW(error, row,
                               "the view's offset %" PRId32 " and length %" PRId32
                               " reach past the %zu bytes of data buffer %" PRId32,
                               view->stored.offset, view->stored.size, buffer.size, index);
    }
    uint32_t prefix = __builtin_bswap32(bow_load_le32(view->stored.prefix));
    uint32_t actual = __builtin_bswap32(bow_load_le32(buffer.data + view->stored.offset));
    if (prefix != actual) {
        return BOW_FAIL_AT_ROW(
            error, row, "the view's prefix is %08" PRIx32 ", but its value starts %08" PRIx32,
            prefix, actual);
    }
    return BOW_OK;
}

/* Finds the first faulty view from `row` on, where one is known to be near. */
BOW_COLD static bow_status fail_views(const bow_array *node, int64_t row, bow_error *error) {
    for (; row < node->length; row++) {
        const bow_view *view = bow_slots_from(node, 0, row);
        if (bow_array_is_null(node, row)) {
            continue;
        }
        if (view->inlined.size < 0) {
            return BOW_FAIL_AT_ROW(error, row, "the view's length, %" PRId32 ", is negative",
                                   view->inlined.size);
        }
        BOW_TRY(view->inlined.size <= BOW_VIEW_INLINE
                    ? explain_inline_view(view, row, error)
                    : explain_stored_view(node, view, row, error));
        if (bow_type_is_text(node->field->type.id)) {
            BOW_TRY(bow_check_each_text(node, (bow_range){row, 1}, error));
        }
    }
    return BOW_FAIL(error, BOW_INVALID, "the views changed while they were being checked");
}

/* ---- Spans of text ---- */

static inline bool is_text_between(const view_checker *checker, view_position start,
                                   view_position end) {
    return checker->kernels->check_utf8(byte_at_position(checker->node, start),
                                        (int64_t)(end - start)) != BOW_TEXT_INVALID;
}

static bow_status close_view_span(view_checker *checker, view_span span, bow_error *error) {
    if (span.start == span.end) {
        return BOW_OK;
    }
    if (span.start >= checker->furthest) {
        checker->furthest = span.end;
    } else if (span.end - span.start > VIEW_REREAD_BYTES) {
        return bow_buffer_append(&checker->put_off, &span, sizeof span, error);
    }
    return is_text_between(checker, span.start, span.end)
               ? BOW_OK
               : fail_views(checker->node, span.first_row, error);
}

static int compare_view_spans(const void *a, const void *b) {
    const view_span *left = a;
    const view_span *right = b;
    if (left->start != right->start) {
        return left->start < right->start ? -1 : 1;
    }
    return (left->first_row > right->first_row) - (left->first_row < right->first_row);
}

static bow_status check_spans_put_off(const view_checker *checker, bow_error *error) {
    view_span *spans = (view_span *)checker->put_off.data;
    size_t count = checker->put_off.size / sizeof *spans;
    qsort(spans, count, sizeof *spans, compare_view_spans);
    /* The bytes from a span's start up to here are whole characters. */
    view_position covered = 0;
    for (size_t i = 0; i < count; i++) {
        view_span span = spans[i];
        bool is_sound = true;
        if (span.end < covered) {
            is_sound = !bow_utf8_is_continuation(*byte_at_position(checker->node, span.end));
        } else {
            is_sound =
                is_text_between(checker, span.start > covered ? span.start : covered, span.end);
            covered = span.end;
        }
        if (!is_sound) {
            return fail_views(checker->node, span.first_row, error);
        }
    }
    return BOW_OK;
}

/* ---- The views themselves ---- */

static inline bool stored_view_is_sound(const bow_view *view, const bow_string *buffers,
                                        int64_t n_buffers) {
    if ((view->stored.size | view->stored.buffer | view->stored.offset) < 0 ||
        view->stored.buffer >= n_buffers) {
        return false;
    }
    bow_string buffer = buffers[view->stored.buffer];
    return (uint64_t)view->stored.offset + (uint64_t)view->stored.size <= buffer.size &&
           memcmp(view->stored.prefix, buffer.data + view->stored.offset, 4) == 0;
}

BOW_SPECIALIZE bow_status scan_views(view_checker *checker, bow_range rows, bool is_text,
                                     bow_error *error) {
    const bow_array *node = checker->node;
    const bow_view *views = node->buffers[0];
    const bow_string *buffers = node->buffers[1];
    int64_t n_buffers = node->data_size;
    view_span span = {0, 0, rows.start};
    for (int64_t group = rows.start; group < bow_range_end(rows); group += 64) {
        int64_t count = bow_min(64, bow_range_end(rows) - group);
        uint64_t valid = node->validity ? bow_bits_load(node->validity, group, count) : UINT64_MAX;
        uint64_t stored = 0;
        if (!checker->kernels->check_inline_views(&stored, views + group, valid, count, is_text)) {
            return fail_views(node, group, error);
        }
        for (; stored; stored &= stored - 1) {
            int64_t row = group + __builtin_ctzll(stored);
            const bow_view *view = &views[row];
            if (BOW_UNLIKELY(!stored_view_is_sound(view, buffers, n_buffers) ||
                             (is_text && bow_utf8_is_continuation(view->stored.prefix[0])))) {
                return fail_views(node, row, error);
            }
            view_position start = position_of_view(view);
            if (is_text && start != span.end) {
                BOW_TRY(close_view_span(checker, span, error));
                span = (view_span){start, start, row};
            }
            span.end = start + (uint32_t)view->stored.size;
        }
        if (is_text && span.end - span.start >= VIEW_SPAN_BYTES) {
            BOW_TRY(close_view_span(checker, span, error));
            span.start = span.end;
        }
        if (span.start == span.end) {
            span.first_row = group + count;
        }
    }
    return is_text ? close_view_span(checker, span, error) : BOW_OK;
}

bow_status bow_check_views(const bow_array *node, bow_range rows, bow_error *error) {
    view_checker checker = {.node = node, .kernels = bow_kernels()};
    if (!bow_type_is_text(node->field->type.id)) {
        return scan_views(&checker, rows, false, error);
    }
    checker.put_off.allocator = *bow_array_allocator(node);
    bow_status status = scan_views(&checker, rows, true, error);
    if (checker.put_off.size > 0) {
        status = status == BOW_OK ? check_spans_put_off(&checker, error) : status;
        bow_buffer_release(&checker.put_off);
    }
    return status;
}
