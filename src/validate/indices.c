/* The layouts that select among other arrays' values: dictionaries, unions and runs. */
#include "validate/checks.h"

#include "type/type.h"

BOW_COLD static bow_status fail_index(const bow_array *node, int64_t row, bow_error *error) {
    int64_t value = bow_int_at(node->buffers[0], node->field->width, row);
    bool is_negative = value < 0 && !bow_type_is_unsigned(node->field->type.index);
    return BOW_FAIL_AT_ROW(
        error, row, "the index %s%" PRIu64 " is outside the dictionary of %" PRId64 " values",
        is_negative ? "-" : "", is_negative ? -(uint64_t)value : bow_array_uint(node, row),
        node->dictionary->length);
}

bow_status bow_check_indices(const bow_array *node, bow_range rows, bow_error *error) {
    int32_t width = node->field->width;
    /* Read as unsigned, a negative index is above the greatest that its type can hold. */
    uint64_t greatest = bow_low_bits(8 * width - !bow_type_is_unsigned(node->field->type.index));
    uint64_t n_values = (uint64_t)node->dictionary->length;
    uint64_t most = n_values - 1 < greatest ? n_values - 1 : greatest;
    const uint8_t *validity = node->validity ? node->validity + rows.start / 8 : NULL;
    if (node->null_count == node->length ||
        (n_values > 0 && bow_kernels()->all_at_most(bow_slots_from(node, 0, rows.start), width,
                                                    validity, rows.length, most))) {
        return BOW_OK;
    }
    for (int64_t row = rows.start; row < bow_range_end(rows); row++) {
        if (!bow_array_is_null(node, row) && (n_values == 0 || bow_array_uint(node, row) > most)) {
            return fail_index(node, row, error);
        }
    }
    return BOW_OK;
}

bow_status bow_check_type_ids(const bow_array *node, bow_range rows, bow_error *error) {
    const int8_t *child_by_type_id = node->field->child_by_type_id;
    const int8_t *type_ids = node->buffers[0];
    /* Ids nearly always count from 0, and then a bound is all that they need. */
    int n_leading = 0;
    while (n_leading < BOW_TYPE_ID_COUNT && child_by_type_id[n_leading] >= 0) {
        n_leading++;
    }
    if (n_leading > 0 &&
        bow_kernels()->all_at_most(type_ids + rows.start, 1, NULL, rows.length, n_leading - 1)) {
        return BOW_OK;
    }
    for (int64_t row = rows.start; row < bow_range_end(rows); row++) {
        if (type_ids[row] < 0 || child_by_type_id[type_ids[row]] < 0) {
            return BOW_FAIL_AT_ROW(error, row, "the union declares no type id %d", type_ids[row]);
        }
    }
    return BOW_OK;
}

BOW_COLD static bow_status fail_union_offset(const bow_array *node, int64_t row, int32_t previous,
                                             bow_error *error) {
    bow_slot slot = bow_array_member(node, row);
    if (slot.index < 0 || slot.index >= slot.array->length) {
        return BOW_FAIL_AT_ROW(
            error, row, "the union offset %" PRId64 " is outside the %" PRId64 " values of '%.*s'",
            slot.index, slot.array->length, BOW_STRING_ARGS(slot.array->field->name));
    }
    return BOW_FAIL_AT_ROW(error, row,
                           "the union offsets into '%.*s' decrease from %" PRId32 " to %" PRId64,
                           BOW_STRING_ARGS(slot.array->field->name), previous, slot.index);
}

bow_status bow_check_dense_union(const bow_array *node, bow_error *error) {
    if (node->length == 0) {
        return BOW_OK;
    }
    BOW_TRY(bow_check_type_ids(node, (bow_range){0, node->length}, error));
    int32_t previous[BOW_TYPE_ID_COUNT] = {0};
    int64_t lengths[BOW_TYPE_ID_COUNT] = {0};
    for (int64_t i = 0; i < node->field->n_children; i++) {
        lengths[node->field->type.type_ids[i]] = node->children[i].length;
    }
    const uint8_t *type_ids = node->buffers[0];
    const int32_t *offsets = node->buffers[1];
    for (int64_t row = 0; row < node->length; row++) {
        uint8_t id = type_ids[row];
        if (offsets[row] < previous[id] || offsets[row] >= lengths[id]) {
            return fail_union_offset(node, row, previous[id], error);
        }
        previous[id] = offsets[row];
    }
    return BOW_OK;
}

bow_status bow_check_run_ends(const bow_array *node, bow_error *error) {
    const bow_array *ends = &node->children[0];
    if (ends->length < 2 ||
        bow_kernels()->run_ends_ascend(ends->buffers[0], ends->field->width, ends->length - 1)) {
        return BOW_OK;
    }
    int64_t run = 1;
    while (run + 1 < ends->length && bow_array_int(ends, run) > bow_array_int(ends, run - 1)) {
        run++;
    }
    bow_status status =
        BOW_FAIL_AT_ROW(error, run, "the run end %" PRId64 " is not past the one before, %" PRId64,
                        bow_array_int(ends, run), bow_array_int(ends, run - 1));
    return bow_blame_child(status, node, 0, error);
}
