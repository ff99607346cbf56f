/* Gathering sparse and dense unions. */
#include "builder/gather.h"

static int64_t member_at(const bow_array *source, int64_t index) {
    return source->field->child_by_type_id[((const int8_t *)source->buffers[0])[index]];
}

/* The member that blanks select. A hidden slot takes one that the source has a value of, because
 * a slot of any other might be larger than the whole source. */
static int64_t member_for_blanks(const bow_array *source, int64_t kind) {
    for (int64_t i = 0; source && kind == BOW_PIECE_HIDDEN && i < source->field->n_children; i++) {
        if (source->children[i].length > 0) {
            return i;
        }
    }
    return 0;
}

static bow_status gather_type_ids(bow_builder *builder, const bow_array *source,
                                  const bow_selection *selection, bow_error *error) {
    if (selection->has_blanks && builder->field->n_children == 0) {
        return BOW_FAIL(error, BOW_INVALID, "a union without members cannot hold a null");
    }
    int64_t position = builder->length;
    for (int64_t i = 0; i < selection->count; i++) {
        bow_range piece = selection->pieces[i];
        char *to = builder->buffers[0].bytes.data + position;
        if (piece.start < 0) {
            memset(to, builder->field->type.type_ids[member_for_blanks(source, piece.start)],
                   (size_t)piece.length);
        } else {
            memcpy(to, (const char *)source->buffers[0] + piece.start, (size_t)piece.length);
        }
        position += piece.length;
    }
    return BOW_OK;
}

static bow_status select_sparse_member(bow_selection *out, const bow_array *source, int64_t member,
                                       const bow_selection *selection, bow_error *error) {
    for (int64_t i = 0; i < selection->count; i++) {
        bow_range piece = selection->pieces[i];
        if (piece.start < 0) {
            BOW_TRY(bow_selection_add(out, member == 0 ? piece.start : BOW_PIECE_HIDDEN,
                                      piece.length, error));
            continue;
        }
        for (int64_t at = piece.start; at < piece.start + piece.length; at++) {
            BOW_TRY(bow_selection_add(out, member_at(source, at) == member ? at : BOW_PIECE_HIDDEN,
                                      1, error));
        }
    }
    return BOW_OK;
}

bow_status bow_gather_sparse_union(bow_builder *builder, const bow_array *source,
                                   const bow_selection *selection, bow_error *error) {
    bow_status status = gather_type_ids(builder, source, selection, error);
    for (int64_t i = 0; status == BOW_OK && i < builder->field->n_children; i++) {
        bow_selection slots;
        bow_selection_init(&slots, bow_builder_allocator(builder));
        status = select_sparse_member(&slots, source, i, selection, error);
        if (status == BOW_OK) {
            status = bow_gather_child(builder, source, i, &slots, error);
        }
        bow_selection_release(&slots);
    }
    return status;
}

/* Whether a member's slot, or a hidden blank, is the last that was selected and so can be shared.
 */
static bool repeats_last_slot(const bow_selection *slots, int64_t slot) {
    if (slots->count == 0 || slot == BOW_PIECE_NULL) {
        return false;
    }
    bow_range last = slots->pieces[slots->count - 1];
    return slot == (last.start < 0 ? last.start : last.start + last.length - 1);
}

static bow_status select_dense_members(bow_selection *members, bow_builder *builder,
                                       const bow_array *source, const bow_selection *selection,
                                       bow_error *error) {
    int64_t position = builder->length;
    for (int64_t i = 0; i < selection->count; i++) {
        bow_range piece = selection->pieces[i];
        int64_t member = piece.start < 0 ? member_for_blanks(source, piece.start) : 0;
        int64_t slot = piece.start;
        for (int64_t j = 0; j < piece.length; j++) {
            if (piece.start >= 0) {
                member = member_at(source, piece.start + j);
                slot = ((const int32_t *)source->buffers[1])[piece.start + j];
            }
            if (!repeats_last_slot(&members[member], slot)) {
                BOW_TRY(bow_selection_add(&members[member], slot, 1, error));
            }
            bow_int_put(builder->buffers[1].bytes.data, 4, position++,
                        (int64_t)((uint64_t)builder->children[member].length +
                                  (uint64_t)members[member].length - 1));
        }
    }
    return BOW_OK;
}

bow_status bow_gather_dense_union(bow_builder *builder, const bow_array *source,
                                  const bow_selection *selection, bow_error *error) {
    BOW_TRY(gather_type_ids(builder, source, selection, error));
    const bow_allocator *allocator = bow_builder_allocator(builder);
    int64_t count = builder->field->n_children;
    bow_selection *members = bow_allocate(allocator, count * (int64_t)sizeof *members);
    if (!members) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < count; i++) {
        bow_selection_init(&members[i], allocator);
    }
    bow_status status = select_dense_members(members, builder, source, selection, error);
    for (int64_t i = 0; i < count; i++) {
        if (status == BOW_OK) {
            status = bow_check_reach(4, builder->children[i].length, members[i].length,
                                     "values of one member", error);
        }
        if (status == BOW_OK) {
            status = bow_gather_child(builder, source, i, &members[i], error);
        }
        bow_selection_release(&members[i]);
    }
    bow_free(allocator, members, count * (int64_t)sizeof *members);
    return status;
}
