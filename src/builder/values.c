/* Appending by value. Each call starts with its common case, which touches only the builder's first
 * members and its buffers; all else, failures included, is out of line. */
#include "builder/decode.h"
#include "builder/gather.h"

#define BUILDER_FAIL(builder, status, ...)                                                         \
    bow_builder_stick((builder), BOW_FAIL(bow_builder_error(builder), (status), __VA_ARGS__))

/* Has a dictionary or run-end builder encode what `call` appends to `stage`. */
#define RETURN_IF_ENCODED(builder, call)                                                           \
    do {                                                                                           \
        if (bow_field_is_encoded((builder)->field)) {                                              \
            bow_builder *stage = bow_builder_child((builder), 0);                                  \
            BOW_TRY(bow_builder_status(builder));                                                  \
            BOW_TRY(call);                                                                         \
            return bow_builder_close(builder);                                                     \
        }                                                                                          \
    } while (0)

#define OUT_OF_LINE static __attribute__((noinline))

static bool has_room(const bow_builder *builder) { return builder->length < builder->room; }

/* Makes room for one value, which is called `what` if it is not the kind that the type takes. */
static bow_status admit_value(bow_builder *builder, bool is_right_kind, const char *what) {
    BOW_TRY(bow_builder_status(builder));
    if (!is_right_kind) {
        return BUILDER_FAIL(builder, BOW_MISUSE, "cannot append %s to %s", what,
                            bow_type_name(builder->field->type.id));
    }
    return bow_builder_outcome(builder,
                               bow_builder_make_room(builder, 1, bow_builder_error(builder)));
}

static void put_bit(void *bits, int64_t position, bool value) {
    uint8_t *byte = (uint8_t *)bits + (position >> 3);
    unsigned bit = 1U << (position & 7);
    *byte = (uint8_t)((*byte & (bit - 1)) | (bit & -(unsigned)value));
}

OUT_OF_LINE bow_status append_bool_slowly(bow_builder *builder, bool value) {
    RETURN_IF_ENCODED(builder, bow_builder_append_bool(stage, value));
    BOW_TRY(admit_value(builder, builder->layout == BOW_LAYOUT_BITS, "a bool"));
    put_bit(builder->buffers[0].bytes.data, builder->length++, value);
    return BOW_OK;
}

bow_status bow_builder_append_bool(bow_builder *builder, bool value) {
    if (BOW_UNLIKELY(!has_room(builder) || builder->layout != BOW_LAYOUT_BITS)) {
        return append_bool_slowly(builder, value);
    }
    put_bit(builder->buffers[0].bytes.data, builder->length++, value);
    return BOW_OK;
}

static void put_int(bow_builder *builder, int64_t value) {
    bow_int_put(builder->buffers[0].bytes.data, builder->width, builder->length++, value);
}

OUT_OF_LINE bow_status append_int_slowly(bow_builder *builder, int64_t value) {
    RETURN_IF_ENCODED(builder, bow_builder_append_int(stage, value));
    BOW_TRY(admit_value(builder, builder->lowest < builder->highest, "an integer"));
    if (value < builder->lowest || value > builder->highest) {
        return BUILDER_FAIL(builder, BOW_INVALID, "%" PRId64 " is out of range for %s", value,
                            bow_type_name(builder->field->type.id));
    }
    put_int(builder, value);
    return BOW_OK;
}

bow_status bow_builder_append_int(bow_builder *builder, int64_t value) {
    if (BOW_UNLIKELY(!has_room(builder) || value < builder->lowest || value > builder->highest)) {
        return append_int_slowly(builder, value);
    }
    put_int(builder, value);
    return BOW_OK;
}

bow_status bow_builder_append_uint(bow_builder *builder, uint64_t value) {
    if (builder->field->type.id == BOW_TYPE_UINT64 && has_room(builder)) {
        put_int(builder, (int64_t)value);
        return BOW_OK;
    }
    if (value <= INT64_MAX) {
        return bow_builder_append_int(builder, (int64_t)value);
    }
    RETURN_IF_ENCODED(builder, bow_builder_append_uint(stage, value));
    BOW_TRY(admit_value(builder, builder->lowest < builder->highest, "an integer"));
    if (builder->field->type.id != BOW_TYPE_UINT64) {
        return BUILDER_FAIL(builder, BOW_INVALID, "%" PRIu64 " is out of range for %s", value,
                            bow_type_name(builder->field->type.id));
    }
    put_int(builder, (int64_t)value);
    return BOW_OK;
}

/* Rounds to the nearest, and a tie to even. A finite value must be in range. */
static uint16_t double_to_half(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    uint64_t sign = bits >> 48 & 0x8000;
    uint64_t fraction = bits & bow_low_bits(52);
    int exponent = (int)(bits >> 52 & 0x7FF) - 1023;
    if (exponent == 1024) {
        return (uint16_t)(sign | 0x7C00 | (fraction ? 0x200 | fraction >> 42 : 0));
    }
    if (exponent < -25) {
        return (uint16_t)sign;
    }
    bool is_subnormal = exponent < -14;
    int dropped = is_subnormal ? 28 - exponent : 42;
    uint64_t significand = fraction | UINT64_C(1) << 52;
    significand += bow_low_bits(dropped - 1) + (significand >> dropped & 1);
    /* The significand's leading bit, and any carry out of it, add to the exponent. */
    uint64_t scale = is_subnormal ? 0 : (uint64_t)(exponent + 14) << 10;
    return (uint16_t)(sign | (scale + (significand >> dropped)));
}

OUT_OF_LINE bow_status append_float_slowly(bow_builder *builder, double value) {
    RETURN_IF_ENCODED(builder, bow_builder_append_float(stage, value));
    BOW_TRY(admit_value(builder, bow_type_is_float(builder->field->type.id), "a float"));
    /* Halfway from the largest finite value to the next power of two. */
    double too_large = builder->width == 2 ? 65520.0 : 0x1.ffffffp127;
    if (builder->width < 8 && (value >= too_large || value <= -too_large) &&
        !__builtin_isinf(value)) {
        return BUILDER_FAIL(builder, BOW_INVALID, "%g is out of range for %s", value,
                            bow_type_name(builder->field->type.id));
    }
    void *slot = bow_builder_slot(builder, 0, builder->length++);
    switch (builder->width) {
    case 2: *(uint16_t *)slot = double_to_half(value); break;
    case 4: *(float *)slot = (float)value; break;
    default: *(double *)slot = value; break;
    }
    return BOW_OK;
}

bow_status bow_builder_append_float(bow_builder *builder, double value) {
    if (BOW_UNLIKELY(!has_room(builder) || builder->field->type.id != BOW_TYPE_FLOAT64)) {
        return append_float_slowly(builder, value);
    }
    ((double *)builder->buffers[0].bytes.data)[builder->length++] = value;
    return BOW_OK;
}

bow_status bow_builder_append_decimal(bow_builder *builder, bow_decimal value) {
    RETURN_IF_ENCODED(builder, bow_builder_append_decimal(stage, value));
    const bow_type *type = &builder->field->type;
    BOW_TRY(admit_value(builder, bow_type_is_decimal(type->id), "a decimal"));
    if (!bow_decimal_fits(value, type->precision)) {
        char digits[BOW_DECIMAL_DIGITS];
        bow_decimal_print(digits, value);
        return BUILDER_FAIL(builder, BOW_INVALID,
                            "the unscaled value %s does not fit a precision of %" PRId32, digits,
                            type->precision);
    }
    bow_decimal_put(builder->buffers[0].bytes.data, builder->width, builder->length++, value);
    return BOW_OK;
}

bow_status bow_builder_append_interval(bow_builder *builder, bow_interval value) {
    RETURN_IF_ENCODED(builder, bow_builder_append_interval(stage, value));
    bow_type_id id = builder->field->type.id;
    BOW_TRY(admit_value(builder,
                        id >= BOW_TYPE_INTERVAL_MONTH && id <= BOW_TYPE_INTERVAL_MONTH_DAY_NANO,
                        "an interval"));
    int64_t milliseconds = value.nanoseconds / 1000000;
    void *slot = bow_builder_slot(builder, 0, builder->length);
    if (id == BOW_TYPE_INTERVAL_MONTH_DAY_NANO) {
        *(bow_interval *)slot = value;
    } else if (id == BOW_TYPE_INTERVAL_MONTH && value.days == 0 && value.nanoseconds == 0) {
        *(int32_t *)slot = value.months;
    } else if (id == BOW_TYPE_INTERVAL_DAY_TIME && value.months == 0 &&
               (int32_t)milliseconds * INT64_C(1000000) == value.nanoseconds) {
        ((int32_t *)slot)[0] = value.days;
        ((int32_t *)slot)[1] = (int32_t)milliseconds;
    } else {
        return BUILDER_FAIL(builder, BOW_INVALID,
                            "%s cannot hold %" PRId32 " months, %" PRId32 " days and %" PRId64
                            " nanoseconds",
                            bow_type_name(id), value.months, value.days, value.nanoseconds);
    }
    builder->length++;
    return BOW_OK;
}

/* These two need room for the slot and for the bytes. */
BOW_SPECIALIZE void put_binary(bow_builder *builder, const char *data, size_t size) {
    bow_buffer *bytes = &builder->buffers[1].bytes;
    char *to = bytes->data + bytes->size;
    bytes->size += size;
    int64_t next = ++builder->length;
    if (builder->width == 4) {
        ((int32_t *)builder->buffers[0].bytes.data)[next] = (int32_t)bytes->size;
    } else {
        ((int64_t *)builder->buffers[0].bytes.data)[next] = (int64_t)bytes->size;
    }
    bow_copy_short(to, data, size);
}

BOW_SPECIALIZE void put_view(bow_builder *builder, const char *data, size_t size) {
    bow_buffer *bytes = &builder->buffers[1].bytes;
    bow_view *view = (bow_view *)builder->buffers[0].bytes.data + builder->length++;
    bow_view_set(view, data, size, bow_builder_n_full(builder), (int32_t)bytes->size);
    if (size > BOW_VIEW_INLINE) {
        char *to = bytes->data + bytes->size;
        bytes->size += size;
        bow_copy_short(to, data, size);
    }
}

static bow_status append_fixed_bytes(bow_builder *builder, const char *data, size_t size) {
    if (size != (size_t)builder->width) {
        return BUILDER_FAIL(builder, BOW_INVALID,
                            "a value has %zu bytes, where the type has %" PRId32, size,
                            builder->width);
    }
    bow_copy_short(bow_builder_slot(builder, 0, builder->length++), data, size);
    return BOW_OK;
}

/* Shows the bytes to a dictionary or run-end builder as an array of one value, with no copy. */
static bow_status encode_bytes(bow_builder *builder, const char *data, size_t size) {
    const bow_field *field = bow_encoded_field(builder->field);
    const int32_t offsets[] = {0, (int32_t)size};
    const int64_t large_offsets[] = {0, (int64_t)size};
    bow_array value = {.field = field,
                       .length = 1,
                       .buffers = {field->width == 4 ? (const void *)offsets : large_offsets,
                                   size > 0 ? data : ""},
                       .data_size = (int64_t)size};
    return bow_builder_outcome(builder,
                               bow_builder_encode(builder, &value, 1, bow_builder_error(builder)));
}

OUT_OF_LINE bow_status append_bytes_slowly(bow_builder *builder, const char *data, size_t size) {
    if (bow_field_is_encoded(builder->field) && (!builder->stage || builder->stage->length == 0) &&
        size <= INT32_MAX && bow_encoded_field(builder->field)->layout == BOW_LAYOUT_BINARY) {
        BOW_TRY(bow_builder_status(builder));
        return encode_bytes(builder, data, size);
    }
    RETURN_IF_ENCODED(builder, bow_builder_append_bytes(stage, data, size));
    bow_type_id id = builder->field->type.id;
    BOW_TRY(admit_value(builder, id >= BOW_TYPE_STRING && id <= BOW_TYPE_FIXED_BINARY, "bytes"));
    if (id == BOW_TYPE_FIXED_BINARY) {
        return append_fixed_bytes(builder, data, size);
    }
    bow_error *error = bow_builder_error(builder);
    int64_t needed = size > PTRDIFF_MAX ? INT64_MAX : (int64_t)size;
    bool is_view = builder->layout == BOW_LAYOUT_VIEW;
    bow_status status = is_view ? bow_check_reach(4, 0, needed, "bytes a value", error) : BOW_OK;
    if (status == BOW_OK) {
        status = bow_builder_make_data_room(builder, needed, error);
    }
    if (status != BOW_OK) {
        return bow_builder_stick(builder, status);
    }
    if (is_view) {
        put_view(builder, data, size);
    } else {
        put_binary(builder, data, size);
    }
    return BOW_OK;
}

bow_status bow_builder_append_bytes(bow_builder *builder, const void *data, size_t size) {
    const bow_buffer *bytes = &builder->buffers[1].bytes;
    if (BOW_LIKELY(has_room(builder) && size < bytes->capacity - bytes->size &&
                   (bytes->size + size <= INT32_MAX || builder->width == 8))) {
        if (builder->layout == BOW_LAYOUT_BINARY) {
            put_binary(builder, data, size);
            return BOW_OK;
        }
        if (builder->layout == BOW_LAYOUT_VIEW) {
            put_view(builder, data, size);
            return BOW_OK;
        }
    }
    return append_bytes_slowly(builder, data, size);
}

bow_status bow_builder_append_string(bow_builder *builder, const char *text) {
    return text ? bow_builder_append_bytes(builder, text, strlen(text))
                : bow_builder_append_null(builder);
}

/* A null in a bitmap that exists, a short way after the last one. */
static bool mark_null_quickly(bow_builder *builder) {
    uint8_t *bits = (uint8_t *)builder->validity.bytes.data;
    int64_t position = builder->length;
    int64_t first = builder->n_marked >> 3;
    int64_t gap = position - first * 8;
    if (!bits || position < builder->n_marked || gap >= 64 ||
        (size_t)first + 8 > builder->validity.bytes.capacity) {
        return false;
    }
    uint64_t marked = (UINT64_C(1) << (builder->n_marked & 7)) - 1;
    uint64_t before = (UINT64_C(1) << gap) - 1;
    bow_store_le64(bits + first, (bits[first] | ~marked) & before);
    builder->n_marked = position + 1;
    builder->null_count++;
    return true;
}

/* Writes what lies under a null, beyond the slots so far, if the layout makes that simple. */
static bool blank_next_slot(bow_builder *builder) {
    void *values = builder->buffers[0].bytes.data;
    int32_t width = builder->width;
    int64_t position = builder->length;
    switch (builder->layout) {
    case BOW_LAYOUT_BITS: put_bit(values, position, false); return true;
    case BOW_LAYOUT_FIXED:
    case BOW_LAYOUT_VIEW:
        if (width == 4 || width == 8) {
            bow_int_put(values, width, position, 0);
        } else {
            memset(bow_builder_slot(builder, 0, position), 0, (size_t)width);
        }
        return true;
    case BOW_LAYOUT_BINARY:
    case BOW_LAYOUT_LIST:
        bow_int_put(values, width, position + 1, bow_int_at(values, width, position));
        return builder->layout == BOW_LAYOUT_BINARY ||
               builder->children->length == builder->children->n_claimed;
    default: return false;
    }
}

bow_status bow_builder_append_null(bow_builder *builder) {
    if (!has_room(builder) || !blank_next_slot(builder) || !mark_null_quickly(builder)) {
        return bow_builder_append_nulls(builder, 1);
    }
    builder->length++;
    return BOW_OK;
}
