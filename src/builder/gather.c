/* The engine's entry, which deals with nulls, and the layouts of fixed width. */
#include "builder/gather.h"

#include "builder/merger.h"
#include "simd/kernels.h"

static bool hides_with_nulls(const bow_builder *builder, const bow_array *source) {
    if (builder->layout == BOW_LAYOUT_DICTIONARY) {
        return true; /* its dictionary may be empty */
    }
    /* A bitmap for slots that take no bytes could be of any size. */
    return bow_field_is_nullable(builder->field) &&
           !(source && bow_array_is_sizeless(source, true));
}

static bow_status gather_validity(bow_builder *builder, const bow_array *source,
                                  const bow_selection *selection, bow_error *error) {
    const uint8_t *validity = source ? source->validity : NULL;
    if (!bow_layout_of(builder->field)->has_validity || (!validity && !selection->has_blanks)) {
        return BOW_OK;
    }
    bool is_hidden_null = selection->has_blanks && hides_with_nulls(builder, source);
    int64_t position = builder->length;
    for (int64_t i = 0; i < selection->count; i++) {
        bow_range piece = selection->pieces[i];
        if (piece.start >= 0) {
            if (validity) {
                BOW_TRY(bow_builder_mark_validity(builder, position, validity, piece, error));
            }
        } else if (piece.start == BOW_PIECE_NULL || is_hidden_null) {
            BOW_TRY(bow_builder_mark_nulls(builder, position, piece.length, error));
        }
        position += piece.length;
    }
    return BOW_OK;
}

bow_status bow_gather(bow_builder *builder, const bow_array *source, const bow_selection *selection,
                      bow_error *error) {
    static bow_gatherer *const gatherers[] = {
        [BOW_LAYOUT_BITS] = bow_gather_bits,
        [BOW_LAYOUT_FIXED] = bow_gather_fixed,
        [BOW_LAYOUT_DICTIONARY] = bow_gather_indices,
        [BOW_LAYOUT_BINARY] = bow_gather_binary,
        [BOW_LAYOUT_VIEW] = bow_gather_views,
        [BOW_LAYOUT_LIST] = bow_gather_list,
        [BOW_LAYOUT_LIST_VIEW] = bow_gather_list_views,
        [BOW_LAYOUT_FIXED_LIST] = bow_gather_fixed_list,
        [BOW_LAYOUT_STRUCT] = bow_gather_struct,
        [BOW_LAYOUT_SPARSE_UNION] = bow_gather_sparse_union,
        [BOW_LAYOUT_DENSE_UNION] = bow_gather_dense_union,
        [BOW_LAYOUT_RUN_END] = bow_gather_runs,
    };
    /* Dictionaries are carried along even by no slots. */
    if (selection->length == 0 && builder->field->internal.n_dictionaries == 0) {
        return BOW_OK;
    }
    bool could_have_bitmap = source && bow_layout_of(builder->field)->has_validity;
    bool is_sizeless =
        could_have_bitmap && builder->width == 0 && bow_array_is_sizeless(source, true);
    if (is_sizeless) {
        /* A piece takes bytes, as the index of a decoded value did. */
        BOW_TRY(bow_builder_count_sizeless(builder, selection->length - selection->count, error));
    }
    BOW_TRY(bow_builder_make_room(builder, selection->length, error));
    BOW_TRY(gather_validity(builder, source, selection, error));
    if (builder->layout != BOW_LAYOUT_NULL) {
        BOW_TRY(gatherers[builder->layout](builder, source, selection, error));
    }
    builder->length += selection->length;
    if (could_have_bitmap && !is_sizeless) {
        builder->tree->spare_bits =
            bow_saturating_add(builder->tree->spare_bits, selection->length);
    }
    return BOW_OK;
}

bow_status bow_gather_range(bow_builder *builder, const bow_array *source, bow_range range,
                            bow_error *error) {
    bow_selection selection;
    bow_selection_init(&selection, bow_builder_allocator(builder));
    BOW_TRY(bow_selection_add(&selection, range.start, range.length, error));
    return bow_gather(builder, source, &selection, error);
}

bow_status bow_gather_member(bow_builder *builder, int64_t index, const bow_array *member,
                             const bow_selection *selection, bow_error *error) {
    bow_builder *child = &builder->children[index];
    /* A stray value in the child would shift all that follows it. */
    bow_status status =
        child->field->n_children > 0 || child->stage ? bow_builder_settle(child, error) : BOW_OK;
    if (status == BOW_OK) {
        status = bow_gather(child, member, selection, error);
    }
    if (status != BOW_OK) {
        bow_error_in_column(error, child->field->name, index);
    }
    child->n_claimed = child->length;
    return status;
}

static void copy_valid_bits(uint8_t *to, int64_t position, const bow_array *source,
                            bow_range range) {
    for (int64_t done = 0; done < range.length; done += 64) {
        int64_t count = bow_min(range.length - done, 64);
        uint8_t word[8];
        bow_store_le64(word, bow_bits_load(source->buffers[0], range.start + done, count) &
                                 bow_bits_load(source->validity, range.start + done, count));
        bow_bits_copy(to, position + done, word, 0, count);
    }
}

bow_status bow_gather_bits(bow_builder *builder, const bow_array *source,
                           const bow_selection *selection, bow_error *error) {
    int64_t position = builder->length;
    if (position % 8 != 0) {
        BOW_TRY(bow_store_unshare(&builder->buffers[0], bow_bytes_for_bits(builder->room),
                                  builder->tree->old_bitmaps, error));
    }
    uint8_t *to = (uint8_t *)builder->buffers[0].bytes.data;
    for (int64_t i = 0; i < selection->count; i++) {
        bow_range piece = selection->pieces[i];
        if (piece.start < 0) {
            bow_bits_fill(to, position, piece.length, false);
        } else if (source->validity) {
            copy_valid_bits(to, position, source, piece);
        } else {
            bow_bits_copy(to, position, source->buffers[0], piece.start, piece.length);
        }
        position += piece.length;
    }
    return BOW_OK;
}

static void copy_valid_values(char *to, const bow_array *source, bow_range range) {
    int32_t width = source->field->width;
    const char *from = (const char *)source->buffers[0] + range.start * width;
    /* The kernel takes a bitmap from the start of a byte. */
    int64_t head = bow_min(-range.start & 7, range.length);
    if (head > 0) {
        uint8_t bits = (uint8_t)bow_bits_load(source->validity, range.start, head);
        bow_kernels()->copy_masked(to, from, width, &bits, head);
    }
    bow_kernels()->copy_masked(to + head * width, from + head * width, width,
                               source->validity + ((range.start + head) >> 3), range.length - head);
}

BOW_SPECIALIZE void copy_fixed_pieces(char *to, const bow_array *source,
                                      const bow_selection *selection, int64_t width) {
    const char *from = source ? source->buffers[0] : NULL;
    bool has_nulls = source && source->validity;
    const bow_range *end = selection->pieces + selection->count;
    for (const bow_range *at = selection->pieces; at < end; at++) {
        bow_range piece = *at;
        size_t size = (size_t)(piece.length * width);
        if (piece.start < 0 || !from) {
            memset(to, 0, size);
        } else if (piece.length == 1 &&
                   (!has_nulls || bow_bit_get(source->validity, piece.start))) {
            memcpy(to, from + piece.start * width, (size_t)width);
        } else if (has_nulls) {
            copy_valid_values(to, source, piece);
        } else {
            memcpy(to, from + piece.start * width, size);
        }
        to += size;
    }
}

bow_status bow_gather_fixed(bow_builder *builder, const bow_array *source,
                            const bow_selection *selection, bow_error *error) {
    (void)error;
    if (builder->width == 0 || selection->count == 0) {
        return BOW_OK;
    }
    char *to = bow_builder_slot(builder, 0, builder->length);
    switch (builder->width) {
    case 4: copy_fixed_pieces(to, source, selection, 4); break;
    case 8: copy_fixed_pieces(to, source, selection, 8); break;
    case 16: copy_fixed_pieces(to, source, selection, 16); break;
    default: copy_fixed_pieces(to, source, selection, builder->width); break;
    }
    return BOW_OK;
}

bow_status bow_gather_indices(bow_builder *builder, const bow_array *source,
                              const bow_selection *selection, bow_error *error) {
    BOW_TRY(bow_gather_fixed(builder, source, selection, error));
    if (!source) {
        return BOW_OK;
    }
    BOW_TRY(bow_builder_need_merger(builder, error));
    BOW_TRY(bow_merger_absorb(builder->merger, source->dictionary, error));
    if (bow_merger_keeps_indices(builder->merger)) {
        return BOW_OK;
    }
    int64_t position = builder->length;
    for (int64_t i = 0; i < selection->count; i++) {
        bow_range piece = selection->pieces[i];
        if (piece.start >= 0) {
            BOW_TRY(bow_merger_translate(bow_builder_slot(builder, 0, position), builder->merger,
                                         source, piece, error));
        }
        position += piece.length;
    }
    return BOW_OK;
}
