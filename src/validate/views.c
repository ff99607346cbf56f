/* String and binary views: lengths, padding, bounds and prefixes. */
#include "validate/views.h"

/* The text of a block is checked while the look at its prefixes has left it in the cache. */
enum { VIEW_BLOCK_ROWS = 1024 };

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

/* Finds the faulty view in the group of 64 from `row`. */
BOW_COLD static bow_status fail_views(const bow_array *node, int64_t row, bow_error *error) {
    for (int64_t end = bow_min(row + 64, node->length); row < end; row++) {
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

/* ---- Scanning ---- */

/* Checks the bounds and prefixes of the views whose bits are in `stored`, and adds text to
 * `extent`. No branch waits for a value's bytes, so that scattered ones are fetched together. */
BOW_SPECIALIZE bool stored_views_are_sound(bow_view_extent *extent, const bow_array *node,
                                           const bow_view *views, uint64_t stored, bool is_text) {
    const bow_string *buffers = node->buffers[1];
    uint32_t n_buffers = (uint32_t)bow_min(node->data_size, INT32_MAX);
    bow_view_extent seen = *extent;
    uint32_t differences = 0;
    for (; stored; stored &= stored - 1) {
        const bow_view *view = &views[__builtin_ctzll(stored)];
        uint32_t index = (uint32_t)view->stored.buffer;
        uint32_t offset = (uint32_t)view->stored.offset;
        uint32_t size = (uint32_t)view->stored.size;
        uint32_t end = offset + size;
        if (BOW_UNLIKELY(index >= n_buffers || (offset | size) > INT32_MAX ||
                         end > buffers[index].size)) {
            return false;
        }
        const char *data = buffers[index].data;
        uint32_t prefix = bow_load_le32(view->stored.prefix);
        differences |= prefix ^ bow_load_le32(data + offset);
        if (is_text) {
            int8_t after = BOW_LIKELY(end < buffers[index].size) ? (int8_t)data[end] : 0;
            bow_view_position start = bow_position_of_view(view);
            bow_widen_extent(&seen, (bow_view_extent){start, start + size, 1,
                                                      (int8_t)bow_min((int8_t)prefix, after)});
        }
    }
    *extent = seen;
    return differences == 0;
}

/* The same for the usual group, which lies in one buffer and stops short of its end, so that bounds
 * are checked once. False means only that the general loop must decide. */
BOW_SPECIALIZE bool usual_views_are_sound(bow_view_extent *extent, const bow_array *node,
                                          const bow_view *views, uint64_t stored, bool is_text) {
    const bow_string *buffers = node->buffers[1];
    bow_view_bounds bounds;
    bow_kernels()->measure_views(&bounds, views, stored);
    uint32_t index = bounds.least_buffer;
    if (index != bounds.greatest_buffer || index >= bow_min(node->data_size, INT32_MAX) ||
        bounds.greatest_part > INT32_MAX || bounds.greatest_end >= buffers[index].size) {
        return false;
    }
    const int8_t *data = (const int8_t *)buffers[index].data;
    int64_t count = 0;
    for (; stored; stored &= stored - 1, count++) {
        const bow_view *view = &views[(unsigned)__builtin_ctzll(stored)];
        const int8_t *value = data + view->stored.offset;
        bow_prefetch_ahead(value, 1);
        if (memcmp(view->stored.prefix, value, 4) != 0 ||
            (is_text && (value[0] < BOW_UTF8_LEAST_START ||
                         value[view->stored.size] < BOW_UTF8_LEAST_START))) {
            return false;
        }
    }
    bow_view_position base = (uint64_t)index << 32;
    bow_widen_extent(extent, (bow_view_extent){base + bounds.least_offset,
                                               base + bounds.greatest_end, count, 0});
    return true;
}

BOW_SPECIALIZE bool view_group_is_sound(bow_view_extent *extent, const bow_array *node,
                                        const bow_view *views, uint64_t stored, bool is_text) {
    if (stored & (stored - 1)) {
        /* The last value is the likeliest to end its buffer. */
        uint64_t last = UINT64_C(1) << (63 - __builtin_clzll(stored));
        if (usual_views_are_sound(extent, node, views, stored ^ last, is_text)) {
            stored = last;
        }
    }
    return stored_views_are_sound(extent, node, views, stored, is_text);
}

BOW_SPECIALIZE bow_status scan_views(bow_view_extent *extent, const bow_array *node, bow_range rows,
                                     bool is_text, bow_error *error) {
    const bow_kernel_table *kernels = bow_kernels();
    for (int64_t group = rows.start; group < bow_range_end(rows); group += 64) {
        const bow_view *views = (const bow_view *)node->buffers[0] + group;
        int64_t count = bow_min(64, bow_range_end(rows) - group);
        uint64_t valid = node->validity ? bow_bits_load(node->validity, group, count) : UINT64_MAX;
        uint64_t stored = 0;
        if (!kernels->check_inline_views(&stored, views, valid, count, is_text) ||
            !view_group_is_sound(extent, node, views, stored, is_text)) {
            return fail_views(node, group, error);
        }
    }
    return BOW_OK;
}

static bow_status check_text_views(const bow_array *node, bow_range rows, bow_error *error) {
    int64_t end = bow_range_end(rows);
    bow_view_extent unproven = BOW_EMPTY_EXTENT;
    bow_range unproven_rows = {rows.start, 0};
    for (int64_t start = rows.start; start < end; start += VIEW_BLOCK_ROWS) {
        bow_range block = {start, bow_min(VIEW_BLOCK_ROWS, end - start)};
        bow_view_extent extent = BOW_EMPTY_EXTENT;
        BOW_TRY(scan_views(&extent, node, block, true, error));
        if (!bow_extent_proves_text(node, extent)) {
            unproven_rows.start = unproven.count > 0 ? unproven_rows.start : start;
            unproven_rows.length = bow_range_end(block) - unproven_rows.start;
            bow_widen_extent(&unproven, extent);
        }
    }
    /* Shuffled views are sparse in each block, but dense in all of them together. */
    return bow_extent_proves_text(node, unproven)
               ? BOW_OK
               : bow_check_stored_text(node, unproven_rows, error);
}

bow_status bow_check_views(const bow_array *node, bow_range rows, bow_error *error) {
    bow_view_extent unused = BOW_EMPTY_EXTENT;
    return bow_type_is_text(node->field->type.id) ? check_text_views(node, rows, error)
                                                  : scan_views(&unused, node, rows, false, error);
}
