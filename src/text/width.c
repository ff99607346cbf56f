/* Measuring and cutting text in terminal cells, a character at a time as wcwidth does. */
#include "text/width.h"

#include "base/math.h"
#include "base/utf8.h"
#include "text/width_table.h"

#include <bowstring/text.h>

/* Enough for a letter under several marks. */
enum { MOST_BYTES_PER_CELL = 16 };

static bool code_is_among(uint32_t code, const uint32_t ranges[][2], size_t count) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (ranges[middle][1] < code) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < count && ranges[low][0] <= code;
}

static int character_width(uint32_t code) {
    if (code < bow_zero_width_ranges[0][0]) {
        return 1;
    }
    if (code_is_among(code, bow_zero_width_ranges, BOW_COUNT_OF(bow_zero_width_ranges))) {
        return 0;
    }
    return 1 + code_is_among(code, bow_double_width_ranges, BOW_COUNT_OF(bow_double_width_ranges));
}

int64_t bow_string_clip(bow_string *text, int64_t max_width) {
    int64_t width = 0;
    for (size_t at = 0; at < text->size;) {
        uint32_t code = 0;
        int length = bow_utf8_decode(&code, text->data + at, text->size - at);
        int cells = character_width(code);
        if (width + cells > max_width) {
            text->size = at;
            break;
        }
        width += cells;
        at += length > 0 ? (size_t)length : 1;
    }
    return width;
}

int64_t bow_string_width(bow_string string) { return bow_string_clip(&string, INT64_MAX); }

size_t bow_clip_start(bow_printer *printer, int64_t max_width) {
    size_t start = printer->out->size;
    printer->limit = start + (size_t)bow_min(max_width * MOST_BYTES_PER_CELL, PTRDIFF_MAX);
    return start;
}

int64_t bow_clip_end(bow_printer *printer, size_t start, int64_t max_width) {
    bow_buffer *out = printer->out;
    bool stopped = out->size > printer->limit;
    printer->limit = SIZE_MAX;
    if (out->size == start) {
        return 0;
    }
    bow_string text = {out->data + start, out->size - start};
    int64_t width = bow_string_clip(&text, max_width);
    if (!stopped && start + text.size == out->size) {
        return width;
    }
    width = bow_string_clip(&text, max_width - 1);
    out->size = start + text.size;
    bow_print(printer, BOW_ELLIPSIS);
    return width + 1;
}
