/* Gathering structs, fixed-size lists, list views and runs. */
#include "builder/gather.h"

#include "builder/spans.h"

/* Whether a member can be given its parent's nulls as a bitmap, which is faster than as pieces. */
static bool takes_parent_nulls(const bow_builder *member, const bow_array *source) {
    return bow_layout_of(member->field)->has_validity && bow_field_is_nullable(member->field) &&
           !bow_array_is_sizeless(source, true);
}

static bow_status gather_masked_member(bow_builder *builder, const bow_array *source, int64_t index,
                                       const bow_selection *selection, bow_buffer *mask,
                                       bow_error *error) {
    bow_array masked = source->children[index];
    if (masked.validity) {
        bow_range piece = selection->pieces[0];
        int64_t end = bow_bytes_for_bits(piece.start + piece.length);
        BOW_TRY(bow_buffer_reserve(mask, end, error));
        uint8_t *bits = (uint8_t *)mask->data;
        for (int64_t i = piece.start >> 3; i < end; i++) {
            // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `end` is positive here
            bits[i] = masked.validity[i] & source->validity[i];
        }
        masked.validity = bits;
    } else {
        masked.validity = source->validity;
    }
    return bow_gather_member(builder, index, &masked, selection, error);
}

bow_status bow_gather_struct(bow_builder *builder, const bow_array *source,
                             const bow_selection *selection, bow_error *error) {
    /* A mask starts at slot 0, so it is no good for a few slots that are far along. */
    bool is_maskable = source && source->validity && selection->count == 1 &&
                       !selection->has_blanks && selection->pieces->start / 64 <= selection->length;
    bow_buffer mask = {.allocator = *bow_builder_allocator(builder)};
    bow_selection visible;
    bow_selection_init(&visible, bow_builder_allocator(builder));
    bow_status status = BOW_OK;
    for (int64_t i = 0; status == BOW_OK && i < builder->field->n_children; i++) {
        if (is_maskable && takes_parent_nulls(&builder->children[i], &source->children[i])) {
            status = gather_masked_member(builder, source, i, selection, &mask, error);
            continue;
        }
        if (visible.count == 0) {
            status = bow_selection_add_visible(&visible, selection, source, error);
        }
        if (status == BOW_OK) {
            status = bow_gather_child(builder, source, i, &visible, error);
        }
    }
    bow_selection_release(&visible);
    bow_buffer_release(&mask);
    return status;
}

static bow_status scale_selection(bow_selection *selection, int64_t factor, bow_error *error) {
    if (!bow_checked_multiply(&selection->length, selection->length, factor)) {
        return BOW_FAIL(error, BOW_OVERFLOW, "more items than an array can hold");
    }
    if (factor == 0) {
        selection->count = 0;
    }
    for (bow_range *at = selection->pieces; at < selection->pieces + selection->count; at++) {
        at->start *= at->start < 0 ? 1 : factor;
        at->length *= factor;
    }
    return BOW_OK;
}

bow_status bow_gather_fixed_list(bow_builder *builder, const bow_array *source,
                                 const bow_selection *selection, bow_error *error) {
    bow_selection items;
    bow_selection_init(&items, bow_builder_allocator(builder));
    bow_status status = bow_selection_add_visible(&items, selection, source, error);
    if (status == BOW_OK) {
        status = scale_selection(&items, builder->field->type.size, error);
    }
    if (status == BOW_OK) {
        status = bow_gather_child(builder, source, 0, &items, error);
    }
    bow_selection_release(&items);
    return status;
}

/* Writes the sizes, gives every slot the offset 0, and lists those that have items. */
static bow_status list_item_spans(bow_buffer *spans, bow_builder *builder, const bow_array *source,
                                  const bow_selection *selection, bow_error *error) {
    int64_t slot = builder->length;
    for (int64_t i = 0; i < selection->count; i++) {
        bow_range piece = selection->pieces[i];
        for (int64_t j = 0; j < piece.length; j++, slot++) {
            bool is_blank = piece.start < 0 || bow_array_is_null(source, piece.start + j);
            bow_range items =
                is_blank ? (bow_range){0, 0} : bow_array_range(source, piece.start + j);
            bow_int_put(builder->buffers[0].bytes.data, builder->width, slot, 0);
            bow_int_put(builder->buffers[1].bytes.data, builder->width, slot, items.length);
            if (items.length > 0) {
                bow_span span = {(uint64_t)items.start, slot};
                BOW_TRY(bow_buffer_append(spans, &span, sizeof span, error));
            }
        }
    }
    return bow_spans_sort(spans, error);
}

/* Selects each item that any span covers, once and in the child's order, and sets the offsets. */
static bow_status place_item_spans(bow_selection *items, bow_builder *builder,
                                   const bow_buffer *spans, bow_error *error) {
    int64_t base = builder->children->length;
    int64_t covered = 0; /* the end of the items that are selected so far */
    for (size_t i = 0; i < spans->size / sizeof(bow_span); i++) {
        bow_span span = ((const bow_span *)spans->data)[i];
        int64_t start = (int64_t)span.start;
        int64_t end = start + bow_int_at(builder->buffers[1].bytes.data, builder->width, span.slot);
        if (end > covered) {
            int64_t first_new = bow_max(start, covered);
            BOW_TRY(bow_selection_add(items, first_new, end - first_new, error));
            BOW_TRY(bow_check_reach(builder->width, base, items->length, "items", error));
            covered = end;
        }
        bow_int_put(builder->buffers[0].bytes.data, builder->width, span.slot,
                    base + items->length - (covered - start));
    }
    return BOW_OK;
}

bow_status bow_gather_list_views(bow_builder *builder, const bow_array *source,
                                 const bow_selection *selection, bow_error *error) {
    bow_buffer spans = {.allocator = *bow_builder_allocator(builder)};
    bow_selection items;
    bow_selection_init(&items, bow_builder_allocator(builder));
    bow_status status = list_item_spans(&spans, builder, source, selection, error);
    if (status == BOW_OK) {
        status = place_item_spans(&items, builder, &spans, error);
    }
    bow_buffer_release(&spans);
    if (status == BOW_OK) {
        status = bow_gather_child(builder, source, 0, &items, error);
    }
    bow_selection_release(&items);
    return status;
}

/* Runs on their way into a builder. */
typedef struct run_cursor {
    bow_builder *ends;
    bow_selection values;
    int64_t end;   /* of the last run */
    int64_t value; /* of the last run, as the start of a piece */
} run_cursor;

static bow_status add_run(run_cursor *cursor, int64_t value, int64_t length, bow_error *error) {
    bow_builder *ends = cursor->ends;
    if (cursor->values.count == 0 || value != cursor->value) {
        BOW_TRY(bow_builder_make_room(ends, 1, error));
        BOW_TRY(bow_selection_add(&cursor->values, value, 1, error));
        ends->n_claimed = ++ends->length;
        cursor->value = value;
    }
    cursor->end += length;
    bow_int_put(ends->buffers[0].bytes.data, ends->width, ends->length - 1, cursor->end);
    return BOW_OK;
}

static bow_status add_runs_of_piece(run_cursor *cursor, const bow_array *source, bow_range piece,
                                    bow_error *error) {
    int64_t end = piece.start + piece.length;
    for (int64_t run = bow_array_run(source, piece.start), at = piece.start; at < end; run++) {
        int64_t stop =
            bow_min(bow_int_at(source->children->buffers[0], cursor->ends->width, run), end);
        BOW_TRY(add_run(cursor, run, stop - at, error));
        at = stop;
    }
    return BOW_OK;
}

/* Whether hidden slots lie inside a run, which to split would be to copy its value again. */
static bool interrupts_run(const run_cursor *cursor, const bow_array *source,
                           const bow_selection *selection, int64_t index) {
    const bow_range *piece = &selection->pieces[index];
    return piece->start == BOW_PIECE_HIDDEN && index > 0 && index + 1 < selection->count &&
           piece[1].start >= 0 && bow_array_run(source, piece[1].start) == cursor->value;
}

bow_status bow_gather_runs(bow_builder *builder, const bow_array *source,
                           const bow_selection *selection, bow_error *error) {
    run_cursor cursor = {.ends = builder->children, .end = builder->length};
    BOW_TRY(bow_check_reach(cursor.ends->width, cursor.end, selection->length, "slots", error));
    bow_selection_init(&cursor.values, bow_builder_allocator(builder));
    bow_status status = BOW_OK;
    for (int64_t i = 0; status == BOW_OK && i < selection->count; i++) {
        bow_range piece = selection->pieces[i];
        if (piece.start >= 0) {
            status = add_runs_of_piece(&cursor, source, piece, error);
        } else {
            bool is_inside = interrupts_run(&cursor, source, selection, i);
            status = add_run(&cursor, is_inside ? cursor.value : piece.start, piece.length, error);
        }
    }
    if (status == BOW_OK) {
        status = bow_gather_child(builder, source, 1, &cursor.values, error);
    }
    bow_selection_release(&cursor.values);
    return status;
}
