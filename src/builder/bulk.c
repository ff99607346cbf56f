/* Appending many slots at once. */
#include "builder/decode.h"
#include "builder/gather.h"

static bow_status check_count(bow_builder *builder, int64_t count) {
    BOW_TRY(bow_builder_status(builder));
    bow_error *error = bow_builder_error(builder);
    return bow_builder_outcome(
        builder, count < 0 ? BOW_FAIL(error, BOW_MISUSE, "cannot append %" PRId64 " slots", count)
                           : bow_builder_settle(builder, error));
}

static bow_status append_range(bow_builder *builder, const bow_array *source, bow_range range) {
    return bow_builder_outcome(
        builder, bow_gather_range(builder, source, range, bow_builder_error(builder)));
}

bow_status bow_builder_append_nulls(bow_builder *builder, int64_t count) {
    BOW_TRY(check_count(builder, count));
    if (builder->layout != BOW_LAYOUT_RUN_END || count == 0) {
        return append_range(builder, NULL, (bow_range){BOW_PIECE_NULL, count});
    }
    /* By way of the stage, so that nulls join a run of nulls. */
    BOW_TRY(bow_builder_append_null(bow_builder_child(builder, 0)));
    return bow_builder_outcome(builder,
                               bow_builder_close_stage(builder, count, bow_builder_error(builder)));
}

static bow_status encode_values(bow_builder *builder, const void *values, const uint8_t *validity,
                                int64_t count) {
    bow_builder *stage = bow_builder_child(builder, 0);
    BOW_TRY(bow_builder_status(builder));
    const bow_field *field = stage->field;
    while (bow_field_is_encoded(field)) {
        field = bow_encoded_field(field);
    }
    for (int64_t i = 0; i < count; i++) {
        if (validity && !bow_bit_get(validity, i)) {
            BOW_TRY(bow_builder_append_null(stage));
        } else if (field->layout == BOW_LAYOUT_BITS) {
            BOW_TRY(bow_builder_append_bool(stage, bow_bit_get(values, i)));
        } else {
            BOW_TRY(
                bow_builder_append_values(stage, (const char *)values + i * field->width, NULL, 1));
        }
        BOW_TRY(bow_builder_close(builder));
    }
    return BOW_OK;
}

bow_status bow_builder_append_values(bow_builder *builder, const void *values,
                                     const uint8_t *validity, int64_t count) {
    BOW_TRY(check_count(builder, count));
    if (bow_field_is_encoded(builder->field)) {
        return encode_values(builder, values, validity, count);
    }
    if (builder->layout != BOW_LAYOUT_FIXED && builder->layout != BOW_LAYOUT_BITS) {
        return bow_builder_stick(builder, BOW_FAIL(bow_builder_error(builder), BOW_MISUSE,
                                                   "cannot append fixed-width values to %s",
                                                   bow_type_name(builder->field->type.id)));
    }
    bow_array source = {.field = builder->field, .validity = validity, .buffers = {values}};
    return append_range(builder, &source, (bow_range){0, count});
}

bow_status bow_builder_append_strings(bow_builder *builder, const bow_string *values,
                                      const uint8_t *validity, int64_t count) {
    BOW_TRY(check_count(builder, count));
    int64_t size = 0;
    size_t shortest = builder->layout == BOW_LAYOUT_VIEW ? BOW_VIEW_INLINE + 1 : 0;
    for (int64_t i = 0; i < count && size < INT64_MAX / 2; i++) {
        if ((!validity || bow_bit_get(validity, i)) && values[i].size >= shortest) {
            size += (int64_t)(values[i].size & INT64_MAX / 2);
        }
    }
    BOW_TRY(bow_builder_reserve(builder, count, size));
    for (int64_t i = 0; i < count; i++) {
        BOW_TRY(!validity || bow_bit_get(validity, i)
                    ? bow_builder_append_bytes(builder, values[i].data, values[i].size)
                    : bow_builder_append_null(builder));
    }
    return BOW_OK;
}

bow_status bow_builder_append_array(bow_builder *builder, const bow_array *array, int64_t start,
                                    int64_t length) {
    BOW_TRY(check_count(builder, length));
    bow_error *error = bow_builder_error(builder);
    if (bow_field_match(builder->field, array->field, BOW_MATCH_TYPE, error) != BOW_OK) {
        error->status = BOW_MISUSE;
        return bow_builder_stick(builder, BOW_MISUSE);
    }
    if (!bow_range_fits(start, length, array->length)) {
        return bow_builder_stick(builder, BOW_FAIL(error, BOW_MISUSE,
                                                   "%" PRId64 " slots from %" PRId64
                                                   " lie outside an array of %" PRId64,
                                                   length, start, array->length));
    }
    return append_range(builder, array, (bow_range){start, length});
}
