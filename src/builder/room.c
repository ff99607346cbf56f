/* Making room in a builder, and recording its nulls. */
#include "builder/tree.h"

#include "simd/kernels.h"

enum { FEWEST_SLOTS = 16 };

bow_status bow_check_reach(int32_t width, int64_t used, int64_t extra, const char *what,
                           bow_error *error) {
    int64_t limit = bow_signed_limit(width);
    if (extra > limit - used) {
        return BOW_FAIL(error, BOW_OVERFLOW,
                        "an array of this type holds at most %" PRId64 " %s, and %" PRId64
                        " cannot be added to %" PRId64,
                        limit, what, extra, used);
    }
    return BOW_OK;
}

bow_status bow_builder_grow(bow_builder *builder, int64_t slots, bow_error *error) {
    BOW_TRY(bow_check_reach(8, builder->length, slots, "slots", error));
    int64_t doubled = bow_min(builder->room, INT64_MAX / 2) * 2;
    int64_t room = bow_max(builder->length + slots, bow_max(doubled, FEWEST_SLOTS));
    const bow_layout_info *layout = bow_layout_of(builder->field);
    for (int i = 0; i < 2; i++) {
        bow_buffer_kind kind = layout->buffers[i];
        if (kind == BOW_BUFFER_NONE || kind == BOW_BUFFER_DATA ||
            kind == BOW_BUFFER_VARIADIC_DATA) {
            continue;
        }
        bow_store *store = &builder->buffers[i];
        BOW_TRY(bow_store_grow(store, bow_buffer_size(builder->field, kind, room), error));
        if (kind == BOW_BUFFER_OFFSETS && builder->room == 0) {
            bow_int_put(store->bytes.data, builder->width, 0, 0);
        }
    }
    if (builder->validity.bytes.data) {
        BOW_TRY(bow_store_grow(&builder->validity, bow_bytes_for_bits(room), error));
    }
    builder->room = room;
    return BOW_OK;
}

static bow_status start_data_buffer(bow_builder *builder, bow_error *error) {
    bow_store *last = &builder->buffers[1];
    int64_t list_size = (bow_builder_n_full(builder) + 2) * (int64_t)sizeof(bow_string);
    BOW_TRY(bow_buffer_reserve(&builder->data_list, list_size, error));
    BOW_TRY(bow_buffer_append(&builder->full_data, last, sizeof *last, error));
    *last = (bow_store){.bytes.allocator = last->bytes.allocator};
    return BOW_OK;
}

bow_status bow_builder_make_data_room(bow_builder *builder, int64_t size, bow_error *error) {
    int64_t used = (int64_t)builder->buffers[1].bytes.size;
    if (builder->layout == BOW_LAYOUT_BINARY) {
        BOW_TRY(bow_check_reach(builder->width, used, size, "bytes", error));
    } else if (used > 0 && size > INT32_MAX - used) {
        BOW_TRY(start_data_buffer(builder, error));
    }
    return bow_store_reserve(&builder->buffers[1], size, error);
}

bow_status bow_builder_make_room_below(bow_builder *builder, int64_t slots, bow_error *error) {
    BOW_TRY(bow_builder_make_room(builder, slots, error));
    bool is_parallel = bow_layout_of(builder->field)->children == BOW_CHILDREN_PARALLEL;
    for (int64_t i = 0; is_parallel && i < builder->field->n_children; i++) {
        BOW_TRY(bow_builder_make_room_below(&builder->children[i], slots, error));
    }
    return BOW_OK;
}

bow_status bow_builder_reserve(bow_builder *builder, int64_t slots, int64_t bytes) {
    BOW_TRY(bow_builder_status(builder));
    bow_error *error = bow_builder_error(builder);
    if (slots < 0 || bytes < 0) {
        return bow_builder_stick(builder,
                                 BOW_FAIL(error, BOW_MISUSE, "cannot reserve a negative amount"));
    }
    bow_status status = bow_builder_make_room_below(builder, slots, error);
    bool has_data = builder->layout == BOW_LAYOUT_BINARY || builder->layout == BOW_LAYOUT_VIEW;
    if (status == BOW_OK && has_data && bytes > 0) {
        /* An estimate may be too high for the type, which is no error yet. */
        int64_t most = builder->width == 8 ? INT64_MAX : INT32_MAX;
        int64_t reachable = most - (int64_t)builder->buffers[1].bytes.size;
        status = bow_store_reserve(&builder->buffers[1], bow_min(bytes, reachable), error);
    }
    return bow_builder_outcome(builder, status);
}

static bow_status spend_spare_bits(bow_builder *builder, bow_error *error) {
    if (builder->n_sizeless > builder->tree->spare_bits) {
        return BOW_FAIL(error, BOW_OVERFLOW,
                        "%" PRId64 " slots that take no bytes are too many to join with nulls, "
                        "as each would need a bit",
                        builder->n_sizeless);
    }
    builder->tree->spare_bits -= builder->n_sizeless;
    builder->n_sizeless = 0;
    return BOW_OK;
}

bow_status bow_builder_count_sizeless(bow_builder *builder, int64_t slots, bow_error *error) {
    builder->n_sizeless = bow_saturating_add(builder->n_sizeless, slots);
    return builder->validity.bytes.data ? spend_spare_bits(builder, error) : BOW_OK;
}

/* Gets the bitmap ready for a null at `position`. */
static bow_status mark_valid_before(bow_builder *builder, int64_t position, bow_error *error) {
    bow_store *validity = &builder->validity;
    if (!validity->bytes.data) {
        BOW_TRY(spend_spare_bits(builder, error));
        BOW_TRY(bow_store_grow(validity, bow_bytes_for_bits(builder->room), error));
    }
    if (position < builder->n_marked) {
        return bow_store_unshare(validity, bow_bytes_for_bits(builder->room),
                                 builder->tree->old_bitmaps, error);
    }
    bow_bits_fill((uint8_t *)validity->bytes.data, builder->n_marked, position - builder->n_marked,
                  true);
    return BOW_OK;
}

bow_status bow_builder_mark_nulls(bow_builder *builder, int64_t position, int64_t count,
                                  bow_error *error) {
    BOW_TRY(mark_valid_before(builder, position, error));
    bow_bits_fill((uint8_t *)builder->validity.bytes.data, position, count, false);
    builder->n_marked = position + count;
    builder->null_count += count;
    return BOW_OK;
}

static int64_t count_set_bits(const uint8_t *bits, int64_t start, int64_t count) {
    int64_t head = bow_min(-start & 7, count);
    int64_t set = head > 0 ? __builtin_popcountll(bow_bits_load(bits, start, head)) : 0;
    return set + bow_kernels()->count_bits(bits + ((start + head) >> 3), count - head);
}

bow_status bow_builder_mark_validity(bow_builder *builder, int64_t position, const uint8_t *bits,
                                     bow_range range, bow_error *error) {
    int64_t end = range.start + range.length;
    int64_t first_null = bow_bits_find(bits, range.start, end, false);
    if (first_null == end) {
        return BOW_OK;
    }
    position += first_null - range.start;
    int64_t count = end - first_null;
    BOW_TRY(mark_valid_before(builder, position, error));
    bow_bits_copy((uint8_t *)builder->validity.bytes.data, position, bits, first_null, count);
    builder->n_marked = position + count;
    builder->null_count += count - count_set_bits(bits, first_null, count);
    return BOW_OK;
}
