/* The one engine that copies slots from an array into a builder, in the form of scrub.h.
 *
 * Each level works out all that it needs from a child and asks for it once. So a child sees every
 * reference to its data together, and can keep shared what was shared. */
#ifndef BOW_BUILDER_GATHER_H
#define BOW_BUILDER_GATHER_H

#include "builder/selection.h"
#include "builder/tree.h"

/* `source` has the builder's type. It may be NULL if the selection is all blanks. */
bow_status bow_gather(bow_builder *builder, const bow_array *source, const bow_selection *selection,
                      bow_error *error);

/* The same for one piece. */
bow_status bow_gather_range(bow_builder *builder, const bow_array *source, bow_range range,
                            bow_error *error);

/* ---- For the engine's own files ---- */

/* Fills the buffers and children of slots that have room and are not yet counted in `length`. */
typedef bow_status bow_gatherer(bow_builder *builder, const bow_array *source,
                                const bow_selection *selection, bow_error *error);

bow_gatherer bow_gather_bits, bow_gather_fixed, bow_gather_indices, bow_gather_binary,
    bow_gather_views, bow_gather_list, bow_gather_list_views, bow_gather_fixed_list,
    bow_gather_struct, bow_gather_sparse_union, bow_gather_dense_union, bow_gather_runs;

/* Gathers from `member` into child `index` of the builder. */
bow_status bow_gather_member(bow_builder *builder, int64_t index, const bow_array *member,
                             const bow_selection *selection, bow_error *error);

/* The same from that child of `source`. */
static inline bow_status bow_gather_child(bow_builder *builder, const bow_array *source,
                                          int64_t index, const bow_selection *selection,
                                          bow_error *error) {
    return bow_gather_member(builder, index, source ? &source->children[index] : NULL, selection,
                             error);
}

/* The bytes or child slots that `range` of an array that is not scattered uses. */
static inline bow_range bow_range_below(const bow_array *source, bow_range range) {
    const bow_field *field = source->field;
    if (field->layout == BOW_LAYOUT_FIXED_LIST) {
        return (bow_range){range.start * field->type.size, range.length * field->type.size};
    }
    if (bow_layout_of(field)->buffers[0] != BOW_BUFFER_OFFSETS) {
        return range;
    }
    int64_t start = bow_int_at(source->buffers[0], field->width, range.start);
    return (bow_range){
        start, bow_int_at(source->buffers[0], field->width, range.start + range.length) - start};
}

/* memcpy, without the call for short values. `from` may be NULL if `size` is 0. */
static inline void bow_copy_short(char *to, const char *from, size_t size) {
    if (size > 32) {
        memcpy(to, from, size);
    } else if (size >= 4) {
        /* Words that overlap as needed, since a branch on the size is mostly mispredicted. */
        size_t last = size - 4;
#pragma GCC unroll 8
        for (size_t i = 0; i < 32; i += 4) {
            size_t at = i < last ? i : last;
            memcpy(to + at, from + at, 4);
        }
    } else if (size > 0) {
        to[0] = from[0];
        to[size >> 1] = from[size >> 1];
        to[size - 1] = from[size - 1];
    }
}

/* Writes the view of `size` bytes, which lie at `offset` of `buffer` if they are too long for it.
 */
static inline void bow_view_set(bow_view *view, const char *data, size_t size, int32_t buffer,
                                int32_t offset) {
    if (size <= BOW_VIEW_INLINE) {
        *view = (bow_view){.inlined.size = (int32_t)size};
        bow_copy_short(view->inlined.data, data, size);
    } else {
        *view = (bow_view){.stored = {.size = (int32_t)size, .buffer = buffer, .offset = offset}};
        memcpy(view->stored.prefix, data, sizeof view->stored.prefix);
    }
}

/* The twin of bow_array_decimal. */
static inline void bow_decimal_put(void *values, int32_t width, int64_t index, bow_decimal value) {
    int n_words = width / 8;
    if (n_words <= 1) {
        bow_int_put(values, width, index, (int64_t)value.words[0]);
        return;
    }
    uint64_t *words = (uint64_t *)values + index * n_words;
    for (int i = 0; i < n_words; i++) {
        words[BOW_HOST_IS_BIG_ENDIAN ? n_words - 1 - i : i] = value.words[i];
    }
}

#endif
