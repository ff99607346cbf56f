/* Closing the slots of nested builders. */
#include "builder/decode.h"
#include "builder/gather.h"
#include "builder/merger.h"

static int64_t n_unclaimed(const bow_builder *child) { return child->length - child->n_claimed; }

static BOW_COLD bow_status fail_on_count(const bow_builder *child, int64_t expected,
                                         bow_error *error) {
    return BOW_FAIL(error, BOW_MISUSE,
                    "'%.*s' was given %" PRId64 " values, where %" PRId64 " were expected",
                    BOW_STRING_ARGS(child->field->name), n_unclaimed(child), expected);
}

/* Takes `count` values from each child. */
static bow_status claim_from_children(bow_builder *builder, int64_t count, bow_error *error) {
    for (int64_t i = 0; i < builder->field->n_children; i++) {
        bow_builder *child = &builder->children[i];
        if (BOW_UNLIKELY(n_unclaimed(child) != count)) {
            return fail_on_count(child, count, error);
        }
        child->n_claimed = child->length;
    }
    return BOW_OK;
}

bow_status bow_builder_settle(bow_builder *builder, bow_error *error) {
    int64_t n_children = builder->field->n_children;
    if (!builder->parent && builder->layout == BOW_LAYOUT_STRUCT && n_children > 0) {
        int64_t count = n_unclaimed(builder->children);
        BOW_TRY(claim_from_children(builder, count, error));
        BOW_TRY(bow_builder_make_room(builder, count, error));
        builder->length += count;
        return BOW_OK;
    }
    bool is_settled = !builder->stage || builder->stage->length == 0;
    for (int64_t i = 0; i < n_children; i++) {
        is_settled &= n_unclaimed(&builder->children[i]) == 0;
    }
    return is_settled ? BOW_OK
                      : BOW_FAIL(error, BOW_MISUSE,
                                 "values were appended to a child, but the slot was not closed");
}

static bow_status close_list(bow_builder *builder, bow_error *error) {
    bow_builder *items = builder->children;
    if (BOW_UNLIKELY(items->length > INT32_MAX)) {
        BOW_TRY(
            bow_check_reach(builder->width, items->n_claimed, n_unclaimed(items), "items", error));
    }
    void *offsets = builder->buffers[0].bytes.data;
    if (builder->layout == BOW_LAYOUT_LIST) {
        bow_int_put(offsets, builder->width, builder->length + 1, items->length);
    } else {
        bow_int_put(offsets, builder->width, builder->length, items->n_claimed);
        bow_int_put(builder->buffers[1].bytes.data, builder->width, builder->length,
                    n_unclaimed(items));
    }
    items->n_claimed = items->length;
    return BOW_OK;
}

static bow_status hide_other_members(bow_builder *builder, int64_t member, bow_error *error) {
    bow_selection blank;
    bow_selection_init(&blank, bow_builder_allocator(builder));
    BOW_TRY(bow_selection_add(&blank, BOW_PIECE_HIDDEN, 1, error));
    for (int64_t i = 0; i < builder->field->n_children; i++) {
        if (i != member) {
            BOW_TRY(bow_gather_child(builder, NULL, i, &blank, error));
        }
    }
    return BOW_OK;
}

static bow_status close_union(bow_builder *builder, bow_error *error) {
    int64_t member = 0;
    int64_t n_values = 0;
    for (int64_t i = 0; i < builder->field->n_children; i++) {
        if (n_unclaimed(&builder->children[i]) > 0) {
            member = i;
            n_values += bow_min(n_unclaimed(&builder->children[i]), 2);
        }
    }
    if (n_values != 1) {
        return BOW_FAIL(error, BOW_MISUSE, "a union's slot takes one value in one member");
    }
    int64_t offset = builder->children[member].n_claimed++;
    builder->buffers[0].bytes.data[builder->length] = (char)builder->field->type.type_ids[member];
    if (builder->layout == BOW_LAYOUT_SPARSE_UNION) {
        return hide_other_members(builder, member, error);
    }
    bow_int_put(builder->buffers[1].bytes.data, 4, builder->length, offset);
    return bow_check_reach(4, offset, 1, "values of one member", error);
}

static bow_status encode_as_index(bow_builder *builder, const bow_array *value, bow_error *error) {
    if (value->null_count > 0) {
        return bow_gather_range(builder, NULL, (bow_range){BOW_PIECE_NULL, 1}, error);
    }
    int64_t index = 0;
    BOW_TRY(bow_builder_make_room(builder, 1, error));
    BOW_TRY(bow_builder_need_merger(builder, error));
    BOW_TRY(bow_merger_intern(&index, builder->merger, value, error));
    bow_int_put(builder->buffers[0].bytes.data, builder->width, builder->length++, index);
    return BOW_OK;
}

static bow_status encode_as_run(bow_builder *builder, const bow_array *value, int64_t count,
                                bow_error *error) {
    bow_builder *ends = &builder->children[0];
    bow_builder *values = &builder->children[1];
    BOW_TRY(bow_check_reach(ends->width, builder->length, count, "slots", error));
    if (values->length == 0 ||
        bow_array_common_length(bow_builder_peek(values), values->length - 1, value, 0, 1) == 0) {
        BOW_TRY(bow_builder_make_room(ends, 1, error));
        BOW_TRY(bow_gather_range(values, value, (bow_range){0, 1}, error));
        ends->n_claimed = ++ends->length;
        values->n_claimed = values->length;
    }
    builder->length += count;
    bow_int_put(ends->buffers[0].bytes.data, ends->width, ends->length - 1, builder->length);
    return BOW_OK;
}

bow_status bow_builder_encode(bow_builder *builder, const bow_array *value, int64_t count,
                              bow_error *error) {
    return builder->layout == BOW_LAYOUT_DICTIONARY ? encode_as_index(builder, value, error)
                                                    : encode_as_run(builder, value, count, error);
}

bow_status bow_builder_close_stage(bow_builder *builder, int64_t count, bow_error *error) {
    bow_builder *stage = builder->stage;
    if (!stage || stage->length != 1) {
        return BOW_FAIL(error, BOW_MISUSE, "a slot of %s takes one value in child 0",
                        bow_type_name(builder->field->type.id));
    }
    /* A merger holds on to the dictionaries that it meets, so those have to be real arrays. */
    const bow_array *taken = NULL;
    BOW_TRY(stage->field->internal.n_dictionaries > 0
                ? bow_builder_take_checked(&taken, stage, error)
                : bow_builder_settle(stage, error));
    const bow_array *value = taken ? taken : bow_builder_peek(stage);
    bow_status status = bow_builder_encode(builder, value, count, error);
    bow_array_release(taken);
    bow_builder_roll_back(stage);
    return status;
}

static bow_status close_slot(bow_builder *builder, bow_error *error) {
    if (bow_field_is_encoded(builder->field)) {
        return bow_builder_close_stage(builder, 1, error);
    }
    BOW_TRY(bow_builder_make_room(builder, 1, error));
    switch (builder->layout) {
    case BOW_LAYOUT_LIST:
    case BOW_LAYOUT_LIST_VIEW: BOW_TRY(close_list(builder, error)); break;
    case BOW_LAYOUT_FIXED_LIST:
        BOW_TRY(claim_from_children(builder, builder->field->type.size, error));
        break;
    case BOW_LAYOUT_STRUCT: BOW_TRY(claim_from_children(builder, 1, error)); break;
    case BOW_LAYOUT_SPARSE_UNION:
    case BOW_LAYOUT_DENSE_UNION: BOW_TRY(close_union(builder, error)); break;
    default:
        return BOW_FAIL(error, BOW_MISUSE, "%s has no children to close a slot of",
                        bow_type_name(builder->field->type.id));
    }
    builder->length++;
    return BOW_OK;
}

bow_status bow_builder_close(bow_builder *builder) {
    BOW_TRY(bow_builder_status(builder));
    return bow_builder_outcome(builder, close_slot(builder, bow_builder_error(builder)));
}
