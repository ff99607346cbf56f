/* Decoding: indices and runs become a selection from their values, for the engine to gather. */
#include "builder/decode.h"

#include "builder/gather.h"

/* Flat values share nothing, so they are gathered in windows that stay in the cache. */
enum { DECODING_WINDOW = 1024 };

BOW_SPECIALIZE void select_indices(bow_range *pieces, const bow_array *array, bow_range window,
                                   int32_t width) {
    const void *indices = array->buffers[0];
    const uint8_t *validity = array->validity;
    for (int64_t i = 0; i < window.length; i++) {
        int64_t index = (int64_t)bow_uint_at(indices, width, window.start + i);
        bool is_valid = !validity || bow_bit_get(validity, window.start + i);
        pieces[i] = (bow_range){is_valid ? index : BOW_PIECE_NULL, 1};
    }
}

static void select_runs(bow_range *pieces, const bow_array *array, bow_range window) {
    int64_t run = bow_array_run(array, window.start);
    for (int64_t i = 0; i < window.length; run++) {
        int64_t end = bow_min(bow_array_int(array->children, run) - window.start, window.length);
        for (; i < end; i++) {
            pieces[i] = (bow_range){run, 1};
        }
    }
}

/* One piece a slot. The selection has room for them. */
static void select_window(bow_selection *selection, const bow_array *array, bow_range window) {
    if (array->field->layout == BOW_LAYOUT_RUN_END) {
        select_runs(selection->pieces, array, window);
    } else if (array->field->width == 4) {
        select_indices(selection->pieces, array, window, 4);
    } else {
        select_indices(selection->pieces, array, window, array->field->width);
    }
    selection->count = selection->length = window.length;
    selection->has_blanks = array->validity != NULL;
}

/* Asks for all the bytes at once, so that too many is an error before any is written. */
static bow_status reserve_decoded_bytes(bow_builder *builder, const bow_array *array,
                                        const bow_array *values, bow_selection *selection,
                                        bow_error *error) {
    int64_t size = 0;
    for (int64_t start = 0; start < array->length; start += DECODING_WINDOW) {
        select_window(selection, array,
                      (bow_range){start, bow_min(array->length - start, DECODING_WINDOW)});
        for (int64_t i = 0; i < selection->count; i++) {
            int64_t index = selection->pieces[i].start;
            if (index >= 0 && !bow_array_is_null(values, index) &&
                !bow_checked_add(&size, size, bow_array_range(values, index).length)) {
                return BOW_FAIL_NO_MEMORY(error);
            }
        }
    }
    return bow_builder_make_data_room(builder, size, error);
}

static bow_status gather_windows(bow_builder *builder, const bow_array *array,
                                 const bow_array *values, bow_selection *selection,
                                 bow_error *error) {
    bow_layout layout = builder->layout;
    bool is_flat =
        layout == BOW_LAYOUT_BITS || layout == BOW_LAYOUT_FIXED || layout == BOW_LAYOUT_BINARY;
    int64_t step = is_flat ? bow_min(array->length, DECODING_WINDOW) : array->length;
    BOW_TRY(bow_builder_make_room_below(builder, array->length, error));
    BOW_TRY(bow_selection_reserve(selection, step, error));
    if (layout == BOW_LAYOUT_BINARY) {
        BOW_TRY(reserve_decoded_bytes(builder, array, values, selection, error));
    }
    for (int64_t start = 0; start < array->length; start += step) {
        select_window(selection, array, (bow_range){start, bow_min(array->length - start, step)});
        BOW_TRY(bow_gather(builder, values, selection, error));
    }
    return BOW_OK;
}

static bow_status gather_decoded(const bow_array **out, const bow_field *field,
                                 const bow_array *array, const bow_array *values,
                                 bow_error *error) {
    *out = NULL;
    bow_builder *builder = NULL;
    BOW_TRY(bow_builder_start(&builder, field, bow_array_allocator(array), error));
    bow_selection selection;
    bow_selection_init(&selection, bow_builder_allocator(builder));
    /* Values that take no bytes are all alike, so any range of them will do, however long. */
    bow_status status =
        !array->validity && bow_array_is_sizeless(values, false)
            ? bow_gather_range(builder, values, (bow_range){0, array->length}, error)
            : gather_windows(builder, array, values, &selection, error);
    if (status == BOW_OK) {
        status = bow_builder_take(out, builder, error);
    }
    bow_selection_release(&selection);
    bow_builder_release(builder);
    return status;
}

bow_status bow_decode_with(const bow_array **out, const bow_field *field, const bow_array *array,
                           const bow_array *values, bow_error *error) {
    if (field->layout != BOW_LAYOUT_VIEW) {
        return gather_decoded(out, field, array, values, error);
    }
    /* Views go on pointing into the values' buffers. Shown none, the engine leaves them so. */
    *out = NULL;
    bow_array views = *values;
    views.data_size = 0;
    const bow_array *decoded = NULL;
    BOW_TRY(gather_decoded(&decoded, field, array, &views, error));
    bow_block *block = decoded->internal.block;
    block->nodes->buffers[1] = values->buffers[1];
    block->nodes->data_size = values->data_size;
    return bow_block_finish(out, block,
                            bow_arena_hold(&block->arena, bow_array_owner(values), error));
}

/* An extension type describes the storage that it is on, and goes with it. */
static bow_status merge_decoded_metadata(bow_buffer *entries, bow_metadata outer,
                                         bow_metadata inner, bow_error *error) {
    static const char extension[] = "ARROW:extension:";
    for (int64_t i = 0; i < outer.count; i++) {
        bow_string key = outer.entries[i].key;
        if (key.size < strlen(extension) || memcmp(key.data, extension, strlen(extension)) != 0) {
            BOW_TRY(bow_buffer_append(entries, &outer.entries[i], sizeof(bow_key_value), error));
        }
    }
    return bow_buffer_append(entries, inner.entries, inner.count * (int64_t)sizeof(bow_key_value),
                             error);
}

/* The values' type, under the name of the encoded field. */
static bow_status derive_decoded_field(const bow_field **out, const bow_array *array,
                                       bow_error *error) {
    const bow_field *field = array->field;
    bow_field description = *bow_encoded_field(field);
    description.name = field->name;
    if (field->dictionary) {
        description.flags &= ~(int64_t)ARROW_FLAG_NULLABLE;
    }
    description.flags |= field->flags & ARROW_FLAG_NULLABLE;
    bow_buffer entries = {.allocator = *bow_array_allocator(array)};
    bow_status status =
        merge_decoded_metadata(&entries, field->metadata, description.metadata, error);
    if (status == BOW_OK) {
        description.metadata = (bow_metadata){(const bow_key_value *)entries.data,
                                              (int64_t)(entries.size / sizeof(bow_key_value))};
        status = bow_field_derive(out, &description, &entries.allocator, error);
    }
    bow_buffer_release(&entries);
    return status;
}

bow_status bow_array_decode(const bow_array **out, const bow_array *array, bow_error *error) {
    *out = NULL;
    if (!bow_field_is_encoded(array->field)) {
        *out = bow_array_retain(array);
        return BOW_OK;
    }
    const bow_field *field = NULL;
    const bow_array *decoded = NULL;
    BOW_TRY(derive_decoded_field(&field, array, error));
    bow_status status = bow_decode_with(&decoded, field, array, bow_encoded_values(array), error);
    if (status == BOW_OK) {
        status = bow_array_decode(out, decoded, error); /* the values may be encoded in turn */
    }
    bow_array_release(decoded);
    bow_field_release(field);
    return status;
}
