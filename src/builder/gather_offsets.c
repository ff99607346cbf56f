/* Gathering text, binary, lists and maps: the layouts whose offsets follow one another. */
#include "builder/gather.h"

#include "simd/kernels.h"

static bow_range span_of_piece(const bow_array *source, bow_range piece) {
    int32_t width = source->field->width;
    int64_t start = bow_int_at(source->buffers[0], width, piece.start);
    return (bow_range){start,
                       bow_int_at(source->buffers[0], width, piece.start + piece.length) - start};
}

/* Whether nulls can be copied along with their neighbours. Only one piece is worth finding out. */
static bool nulls_span_nothing(const bow_array *source, const bow_selection *selection) {
    if (!source || !source->validity || selection->count == 0) {
        return true;
    }
    bow_range piece = selection->pieces[0];
    if (selection->count > 1 || piece.start < 0) {
        return false;
    }
    /* The slots since the start of the byte are looked at too, which can only cost time. */
    int64_t start = piece.start & ~INT64_C(7);
    int32_t width = source->field->width;
    return bow_kernels()->nulls_are_empty((const char *)source->buffers[0] + start * width, width,
                                          source->validity + (start >> 3),
                                          piece.start + piece.length - start);
}

/* Writes the offset that ends each slot, and for text and binary copies the data as well. */
BOW_SPECIALIZE void write_offsets(bow_builder *builder, const bow_array *source,
                                  const bow_selection *selection, int64_t end, char *data,
                                  int32_t width) {
    char *to = bow_builder_slot(builder, 0, builder->length + 1);
    for (int64_t i = 0; i < selection->count; i++) {
        bow_range piece = selection->pieces[i];
        if (piece.start < 0) {
            for (int64_t j = 0; j < piece.length; j++) {
                bow_int_put(to, width, j, end);
            }
        } else {
            const char *from = (const char *)source->buffers[0] + piece.start * width;
            int64_t start = bow_int_at(from, width, 0);
            int64_t size = bow_int_at(from, width, piece.length) - start;
            if (piece.length == 1) {
                bow_int_put(to, width, 0, end + size);
            } else {
                bow_kernels()->shift_offsets(to, from + width, width, piece.length, end - start);
            }
            if (data) {
                bow_copy_short(data + end, (const char *)source->buffers[1] + start, (size_t)size);
            }
            end += size;
        }
        to += piece.length * width;
    }
}

static void gather_offsets(bow_builder *builder, const bow_array *source,
                           const bow_selection *selection, int64_t end, char *data) {
    if (selection->count == 0) {
        return;
    }
    if (builder->width == 4) {
        write_offsets(builder, source, selection, end, data, 4);
    } else {
        write_offsets(builder, source, selection, end, data, 8);
    }
}

static bow_status gather_bytes(bow_builder *builder, const bow_array *source,
                               const bow_selection *selection, bow_error *error) {
    int64_t size = 0;
    for (int64_t i = 0; i < selection->count; i++) {
        bow_range piece = selection->pieces[i];
        if (piece.start >= 0 &&
            !bow_checked_add(&size, size, span_of_piece(source, piece).length)) {
            return BOW_FAIL_NO_MEMORY(error);
        }
    }
    BOW_TRY(bow_builder_make_data_room(builder, size, error));
    bow_buffer *data = &builder->buffers[1].bytes;
    gather_offsets(builder, source, selection, (int64_t)data->size, data->data);
    data->size += (size_t)size;
    return BOW_OK;
}

static bow_status gather_items(bow_builder *builder, const bow_array *source,
                               const bow_selection *selection, bow_error *error) {
    bow_selection items;
    bow_selection_init(&items, bow_builder_allocator(builder));
    bow_status status = BOW_OK;
    for (int64_t i = 0; status == BOW_OK && i < selection->count; i++) {
        if (selection->pieces[i].start >= 0) {
            bow_range span = span_of_piece(source, selection->pieces[i]);
            status = bow_selection_add(&items, span.start, span.length, error);
        }
    }
    int64_t end = builder->children->length;
    if (status == BOW_OK) {
        status = bow_check_reach(builder->width, end, items.length, "items", error);
    }
    if (status == BOW_OK) {
        gather_offsets(builder, source, selection, end, NULL);
        status = bow_gather_child(builder, source, 0, &items, error);
    }
    bow_selection_release(&items);
    return status;
}

static bow_status gather_around_nulls(bow_builder *builder, const bow_array *source,
                                      const bow_selection *selection, bow_gatherer *gather,
                                      bow_error *error) {
    if (nulls_span_nothing(source, selection)) {
        return gather(builder, source, selection, error);
    }
    bow_selection visible;
    bow_selection_init(&visible, bow_builder_allocator(builder));
    bow_status status = bow_selection_add_visible(&visible, selection, source, error);
    if (status == BOW_OK) {
        status = gather(builder, source, &visible, error);
    }
    bow_selection_release(&visible);
    return status;
}

bow_status bow_gather_binary(bow_builder *builder, const bow_array *source,
                             const bow_selection *selection, bow_error *error) {
    return gather_around_nulls(builder, source, selection, gather_bytes, error);
}

bow_status bow_gather_list(bow_builder *builder, const bow_array *source,
                           const bow_selection *selection, bow_error *error) {
    return gather_around_nulls(builder, source, selection, gather_items, error);
}
