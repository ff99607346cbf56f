/* Growing a selection, and cutting nulls out of one. */
#include "builder/selection.h"

void bow_selection_release(bow_selection *selection) {
    if (selection->pieces != selection->first_pieces) {
        bow_free(selection->allocator, selection->pieces,
                 selection->capacity * (int64_t)sizeof(bow_range));
    }
}

bow_status bow_selection_reserve(bow_selection *selection, int64_t count, bow_error *error) {
    if (count <= selection->capacity) {
        return BOW_OK;
    }
    int64_t size = 0;
    bool is_inline = selection->pieces == selection->first_pieces;
    bow_range *pieces =
        bow_checked_multiply(&size, count, sizeof *pieces)
            ? bow_reallocate(selection->allocator, is_inline ? NULL : selection->pieces,
                             selection->capacity * (int64_t)sizeof *pieces, size)
            : NULL;
    if (!pieces) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    if (is_inline) {
        memcpy(pieces, selection->first_pieces, (size_t)selection->count * sizeof *pieces);
    }
    selection->pieces = pieces;
    selection->capacity = count;
    return BOW_OK;
}

static bow_status add_valid_runs(bow_selection *out, const uint8_t *validity, bow_range range,
                                 bow_error *error) {
    int64_t end = range.start + range.length;
    for (int64_t start = range.start; start < end;) {
        bool is_valid = bow_bit_get(validity, start);
        int64_t stop = bow_bits_find(validity, start + 1, end, !is_valid);
        BOW_TRY(bow_selection_add(out, is_valid ? start : BOW_PIECE_HIDDEN, stop - start, error));
        start = stop;
    }
    return BOW_OK;
}

bow_status bow_selection_add_visible(bow_selection *out, const bow_selection *selection,
                                     const bow_array *source, bow_error *error) {
    for (int64_t i = 0; i < selection->count; i++) {
        bow_range piece = selection->pieces[i];
        BOW_TRY(piece.start >= 0 && source->validity
                    ? add_valid_runs(out, source->validity, piece, error)
                    : bow_selection_add(out, bow_max(piece.start, BOW_PIECE_HIDDEN), piece.length,
                                        error));
    }
    return BOW_OK;
}

bool bow_array_is_sizeless(const bow_array *array, bool with_runs) {
    const bow_field *field = array->field;
    if (array->validity) {
        return false;
    }
    switch (field->layout) {
    case BOW_LAYOUT_NULL: return true;
    case BOW_LAYOUT_RUN_END: return with_runs;
    case BOW_LAYOUT_FIXED: return field->width == 0;
    case BOW_LAYOUT_FIXED_LIST:
        return field->type.size == 0 || bow_array_is_sizeless(array->children, with_runs);
    case BOW_LAYOUT_STRUCT:
        for (int64_t i = 0; i < field->n_children; i++) {
            if (!bow_array_is_sizeless(&array->children[i], with_runs)) {
                return false;
            }
        }
        return true;
    default: return false;
    }
}
