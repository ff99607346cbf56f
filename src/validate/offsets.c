/* The layouts with offsets: binary, text, lists and list views. */
#include "validate/checks.h"

#include "base/utf8.h"

/* Text is checked in blocks, so that the look at each value's start finds it still in the cache. */
enum { TEXT_BLOCK_ROWS = 1024 };

static inline int64_t offset_of_row(const bow_array *node, int64_t row) {
    return bow_int_at(node->buffers[0], node->field->width, row);
}

BOW_COLD static bow_status fail_offsets(const bow_array *node, bow_error *error) {
    int64_t limit = bow_target_size(node);
    int64_t row = 0;
    while (row + 1 < node->length && offset_of_row(node, row) <= offset_of_row(node, row + 1) &&
           offset_of_row(node, row + 1) <= limit) {
        row++;
    }
    int64_t end = offset_of_row(node, row + 1);
    if (end > limit) {
        return BOW_FAIL_AT_ROW(error, row, "the offset %" PRId64 " is past the %" PRId64 " %s", end,
                               limit, bow_target_words(node));
    }
    return BOW_FAIL_AT_ROW(error, row, "the offsets decrease from %" PRId64 " to %" PRId64,
                           offset_of_row(node, row), end);
}

bow_status bow_check_offsets(const bow_array *node, bow_range rows, bow_error *error) {
    bool ascend = bow_kernels()->offsets_ascend(bow_slots_from(node, 0, rows.start),
                                                node->field->width, rows.length);
    return ascend ? BOW_OK : fail_offsets(node, error);
}

bow_status bow_check_each_text(const bow_array *node, bow_range rows, bow_error *error) {
    const bow_kernel_table *kernels = bow_kernels();
    for (int64_t row = rows.start; row < bow_range_end(rows); row++) {
        if (bow_array_is_null(node, row)) {
            continue;
        }
        bow_string text = bow_array_bytes(node, row);
        if (kernels->check_utf8(text.data, (int64_t)text.size) == BOW_TEXT_INVALID) {
            size_t at = bow_utf8_valid_length(text);
            return BOW_FAIL_AT_ROW(error, row,
                                   "invalid UTF-8: byte %zu of the value, 0x%02x, starts no whole "
                                   "character",
                                   at, text.data[at] & 0xFF);
        }
    }
    return BOW_OK;
}

/* Whether none of `count` offsets, which are all inside `text`, points at a continuation byte. */
BOW_SPECIALIZE bool offsets_start_characters(const int8_t *text, const void *offsets, int32_t width,
                                             int64_t count) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++) {
        if (text[bow_int_at(offsets, width, i)] < BOW_UTF8_LEAST_START) {
            return false;
        }
    }
    return true;
}

static bool rows_start_characters(const bow_array *node, bow_range rows, int64_t end) {
    /* Empty values at the end point past the text, where there may be no byte to read. */
    while (offset_of_row(node, bow_range_end(rows) - 1) == end) {
        rows.length--;
    }
    const void *offsets = bow_slots_from(node, 0, rows.start);
    return node->field->width == 4
               ? offsets_start_characters(node->buffers[1], offsets, 4, rows.length)
               : offsets_start_characters(node->buffers[1], offsets, 8, rows.length);
}

static bow_status check_text_block(const bow_array *node, bow_range rows, bow_error *error) {
    BOW_TRY(bow_check_offsets(node, rows, error));
    int64_t start = offset_of_row(node, rows.start);
    int64_t end = offset_of_row(node, bow_range_end(rows));
    /* The offsets outside the block may not have been seen yet, so they bound nothing. */
    if (start < 0 || end > node->data_size) {
        return fail_offsets(node, error);
    }
    if (start == end) {
        return BOW_OK;
    }
    bow_text_kind kind =
        bow_kernels()->check_utf8((const char *)node->buffers[1] + start, end - start);
    if (kind == BOW_TEXT_ASCII ||
        (kind == BOW_TEXT_UTF8 && rows_start_characters(node, rows, end))) {
        return BOW_OK;
    }
    /* This need not be a fault: the bytes under nulls may be anything. */
    return bow_check_each_text(node, rows, error);
}

bow_status bow_check_text(const bow_array *node, bow_range rows, bow_error *error) {
    int64_t end = bow_range_end(rows);
    for (int64_t start = rows.start; start < end; start += TEXT_BLOCK_ROWS) {
        bow_range block = {start, bow_min(TEXT_BLOCK_ROWS, end - start)};
        BOW_TRY(check_text_block(node, block, error));
    }
    return BOW_OK;
}

bow_status bow_check_list_views(const bow_array *node, bow_range rows, bow_error *error) {
    int64_t limit = bow_target_size(node);
    if (bow_kernels()->ranges_fit(bow_slots_from(node, 0, rows.start),
                                  bow_slots_from(node, 1, rows.start), node->field->width,
                                  rows.length, limit)) {
        return BOW_OK;
    }
    for (int64_t row = rows.start; row < bow_range_end(rows); row++) {
        bow_range items = bow_array_range(node, row);
        if (!bow_range_fits(items.start, items.length, limit)) {
            return BOW_FAIL_AT_ROW(error, row,
                                   "the list view's offset %" PRId64 " and size %" PRId64
                                   " are outside the %" PRId64 " %s",
                                   items.start, items.length, limit, bow_target_words(node));
        }
    }
    return BOW_OK;
}
