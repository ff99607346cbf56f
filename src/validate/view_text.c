/* The UTF-8 of views' stored values. */
#include "validate/views.h"

#include "base/utf8.h"

#include <stdlib.h>

enum {
    /* Checking this many bytes in bulk costs about as much as checking one value alone. */
    VIEW_BULK_BYTES = 256,
    /* Reading this much again for each row is still linear, and cheaper than sorting. */
    VIEW_REREAD_BYTES = 1024,
};

static bool is_utf8(const char *text, size_t size) {
    return bow_kernels()->check_utf8(text, (int64_t)size) != BOW_TEXT_INVALID;
}

/* The part of an extent that lies in one of its buffers. */
static bow_string extent_piece(const bow_array *node, bow_view_extent extent, uint64_t index) {
    bow_string buffer = ((const bow_string *)node->buffers[1])[index];
    size_t start = index == extent.start >> 32 ? (uint32_t)extent.start : 0;
    size_t end = index == extent.end >> 32 ? (uint32_t)extent.end : buffer.size;
    return start < end ? (bow_string){buffer.data + start, end - start} : bow_string_from("");
}

bool bow_extent_proves_text(const bow_array *node, bow_view_extent extent) {
    if (extent.least_edge < BOW_UTF8_LEAST_START) {
        return false;
    }
    uint64_t budget = (uint64_t)extent.count * VIEW_BULK_BYTES;
    for (uint64_t index = extent.start >> 32; index <= extent.end >> 32; index++) {
        /* Even an empty buffer costs something. */
        uint64_t cost = (uint64_t)extent_piece(node, extent, index).size + 64;
        if (cost > budget) {
            return false;
        }
        budget -= cost;
    }
    for (uint64_t index = extent.start >> 32; index <= extent.end >> 32; index++) {
        bow_string piece = extent_piece(node, extent, index);
        if (!is_utf8(piece.data, piece.size)) {
            return false;
        }
    }
    return true;
}

/* A long value that may overlap others. */
typedef struct late_view {
    bow_view_position start;
    int64_t row;
} late_view;

static int compare_late_views(const void *a, const void *b) {
    const late_view *left = a;
    const late_view *right = b;
    if (left->start != right->start) {
        return left->start < right->start ? -1 : 1;
    }
    return (left->row > right->row) - (left->row < right->row);
}

/* Goes through the values in the order of their bytes, and reads each byte once. */
static bow_status check_late_views(const bow_array *node, late_view *views, size_t count,
                                   bow_error *error) {
    qsort(views, count, sizeof *views, compare_late_views);
    bow_view_position covered = 0; /* the end of the whole characters that have been seen */
    for (size_t i = 0; i < count; i++) {
        bow_string value = bow_array_bytes(node, views[i].row);
        uint64_t known = covered > views[i].start ? covered - views[i].start : 0;
        bool is_sound = !bow_utf8_is_continuation(value.data[0]);
        if (known > value.size) {
            is_sound = is_sound && !bow_utf8_is_continuation(value.data[value.size]);
        } else {
            is_sound = is_sound && is_utf8(value.data + known, value.size - (size_t)known);
            covered = views[i].start + value.size;
        }
        if (!is_sound) {
            return bow_check_each_text(node, (bow_range){views[i].row, 1}, error);
        }
    }
    return BOW_OK;
}

/* Checks the values that are short or lie past all earlier ones, and collects the rest. */
static bow_status check_early_views(bow_buffer *late, const bow_array *node, bow_range rows,
                                    bow_error *error) {
    const bow_view *views = node->buffers[0];
    bow_view_position furthest = 0;
    for (int64_t row = rows.start; row < bow_range_end(rows); row++) {
        if (bow_array_is_null(node, row) || views[row].stored.size <= BOW_VIEW_INLINE) {
            continue;
        }
        bow_string value = bow_array_bytes(node, row);
        late_view view = {bow_position_of_view(&views[row]), row};
        if (view.start >= furthest) {
            furthest = view.start + value.size;
        } else if (value.size > VIEW_REREAD_BYTES) {
            BOW_TRY(bow_buffer_append(late, &view, sizeof view, error));
            continue;
        }
        if (!is_utf8(value.data, value.size)) {
            return bow_check_each_text(node, (bow_range){row, 1}, error);
        }
    }
    return BOW_OK;
}

bow_status bow_check_stored_text(const bow_array *node, bow_range rows, bow_error *error) {
    bow_buffer late = {.allocator = *bow_array_allocator(node)};
    bow_status status = check_early_views(&late, node, rows, error);
    if (status == BOW_OK && late.size > 0) {
        status =
            check_late_views(node, (late_view *)late.data, late.size / sizeof(late_view), error);
    }
    bow_buffer_release(&late);
    return status;
}
