/* Which slots of an array to copy, in order, with blanks where no value is to be taken. */
#ifndef BOW_BUILDER_SELECTION_H
#define BOW_BUILDER_SELECTION_H

#include "array/block.h"

/* A piece with one of these for its start is a run of blanks. */
enum {
    BOW_PIECE_HIDDEN = -1, /* slots that no reader will see, filled as scrub.h describes */
    BOW_PIECE_NULL = -2
};

/* It points into itself, so it cannot be moved. No piece is empty. */
typedef struct bow_selection {
    bow_range *pieces;
    int64_t count;
    int64_t length; /* of all the pieces */
    bool has_blanks;
    int64_t capacity;
    const bow_allocator *allocator;
    bow_range first_pieces[2];
} bow_selection;

static inline void bow_selection_init(bow_selection *selection, const bow_allocator *allocator) {
    selection->pieces = selection->first_pieces;
    selection->count = selection->length = 0;
    selection->has_blanks = false;
    selection->capacity = BOW_COUNT_OF(selection->first_pieces);
    selection->allocator = allocator;
}

void bow_selection_release(bow_selection *selection);

/* Room for `count` pieces in all. */
bow_status bow_selection_reserve(bow_selection *selection, int64_t count, bow_error *error);

/* Adds slots or blanks, as part of the last piece if they carry on from it. */
static inline bow_status bow_selection_add(bow_selection *selection, int64_t start, int64_t length,
                                           bow_error *error) {
    if (length == 0) {
        return BOW_OK;
    }
    if (!bow_checked_add(&selection->length, selection->length, length)) {
        return BOW_FAIL(error, BOW_OVERFLOW, "more slots than an array can hold");
    }
    if (selection->count > 0) {
        bow_range *last = &selection->pieces[selection->count - 1];
        if (start == (last->start < 0 ? last->start : last->start + last->length)) {
            last->length += length;
            return BOW_OK;
        }
    }
    if (selection->count == selection->capacity) {
        BOW_TRY(bow_selection_reserve(selection, selection->capacity * 2 + 60, error));
    }
    selection->has_blanks |= start < 0;
    selection->pieces[selection->count++] = (bow_range){start, length};
    return BOW_OK;
}

/* Adds the pieces of `selection` to `out`, with its blanks and the nulls of `source` hidden. */
bow_status bow_selection_add_visible(bow_selection *out, const bow_selection *selection,
                                     const bow_array *source, bow_error *error);

/* Whether the array's length is not backed by bytes, and so may be anything. Runs count only if
 * `with_runs`; without them, all the slots of such an array are equal. */
bool bow_array_is_sizeless(const bow_array *array, bool with_runs);

#endif
