/* The text that views keep in their data buffers.
 *
 * Views may overlap and repeat, so checking each value could take quadratic time; and they may use
 * little of their buffers, so checking those whole could take any time. Both ways here are linear
 * in the rows and the bytes that they refer to. */
#ifndef BOW_VALIDATE_VIEWS_H
#define BOW_VALIDATE_VIEWS_H

#include "validate/checks.h"

/* What is known of some stored values, whose bounds are sound. */
typedef struct bow_view_extent {
    bow_view_position start; /* of the first in the buffers */
    bow_view_position end;   /* of the last */
    int64_t count;
    int8_t least_edge; /* of the bytes that start a value or follow one, as signed */
} bow_view_extent;

#define BOW_EMPTY_EXTENT {UINT64_MAX, 0, 0, 0}

static inline void bow_widen_extent(bow_view_extent *extent, bow_view_extent more) {
    extent->start = more.start < extent->start ? more.start : extent->start;
    extent->end = more.end > extent->end ? more.end : extent->end;
    extent->count += more.count;
    extent->least_edge = (int8_t)bow_min(extent->least_edge, more.least_edge);
}

/* The quick way: true if the extent is dense enough to check whole, is all UTF-8, and has each
 * value between characters. False proves nothing, as the bytes among the values may be anything. */
bool bow_extent_proves_text(const bow_array *node, bow_view_extent extent);

/* The sure way, for rows whose views are otherwise sound. */
bow_status bow_check_stored_text(const bow_array *node, bow_range rows, bow_error *error);

#endif
