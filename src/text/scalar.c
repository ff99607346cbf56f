/* A writer for each type whose text has a bounded length. */
#include "text/scalar.h"

#include "text/digits.h"

static char *put_truth(char *to, bool value) {
    static const char words[2][8] = {"false", "true"};
    memcpy(to, words[value], sizeof words[0]);
    return to + 5 - value;
}

/* Defines a writer from an expression in `value`, the slot's contents as a `ctype`. */
#define DEFINE_SCALAR_WRITER(name, ctype, expression)                                              \
    static char *name(char *to, const bow_array *array, int64_t index, bool as_json) {             \
        ctype value = ((const ctype *)array->buffers[0])[index];                                   \
        (void)as_json;                                                                             \
        return expression;                                                                         \
    }

DEFINE_SCALAR_WRITER(write_bool8, int8_t, put_truth(to, value != 0))
DEFINE_SCALAR_WRITER(write_int8, int8_t, bow_put_int(to, value))
DEFINE_SCALAR_WRITER(write_int16, int16_t, bow_put_int(to, value))
DEFINE_SCALAR_WRITER(write_int32, int32_t, bow_put_int(to, value))
DEFINE_SCALAR_WRITER(write_int64, int64_t, bow_put_int(to, value))
DEFINE_SCALAR_WRITER(write_uint8, uint8_t, bow_put_uint(to, value))
DEFINE_SCALAR_WRITER(write_uint16, uint16_t, bow_put_uint(to, value))
DEFINE_SCALAR_WRITER(write_uint32, uint32_t, bow_put_uint(to, value))
DEFINE_SCALAR_WRITER(write_uint64, uint64_t, bow_put_uint(to, value))
DEFINE_SCALAR_WRITER(write_float16, uint16_t, bow_put_float16(to, value, as_json))
DEFINE_SCALAR_WRITER(write_float32, uint32_t, bow_put_float32(to, value, as_json))
DEFINE_SCALAR_WRITER(write_float64, uint64_t, bow_put_float64(to, value, as_json))

static char *write_bool(char *to, const bow_array *array, int64_t index, bool as_json) {
    (void)as_json;
    return put_truth(to, bow_array_bool(array, index));
}

/* Nearly all decimals fit one word, which is far quicker to divide. */
static int64_t put_unscaled(char out[BOW_DECIMAL_DIGITS], bow_decimal value) {
    uint64_t sign = -(value.words[0] >> 63);
    if (value.words[1] == sign && value.words[2] == sign && value.words[3] == sign) {
        return bow_put_int(out, (int64_t)value.words[0]) - out;
    }
    return (int64_t)bow_decimal_print(out, value);
}

/* A scale can be any 32-bit number, so an unusual one is written as an exponent. */
static char *write_decimal(char *to, const bow_array *array, int64_t index, bool as_json) {
    (void)as_json;
    int64_t scale = array->field->type.scale;
    char *end = to + put_unscaled(to, bow_array_decimal(array, index));
    if (scale == 0) {
        return end;
    }
    if (scale < 0 || scale >= BOW_DECIMAL_DIGITS) {
        return bow_put_int(bow_put_text(end, "e"), -scale);
    }
    char *digits = to + (*to == '-');
    int64_t zeros = scale + 1 - (end - digits);
    if (zeros > 0) {
        memmove(digits + zeros, digits, (size_t)(end - digits));
        memset(digits, '0', (size_t)zeros);
        end += zeros;
    }
    memmove(end - scale + 1, end - scale, (size_t)scale);
    end[-scale] = '.';
    return end + 1;
}

static char *write_interval(char *to, const bow_array *array, int64_t index, bool as_json) {
    bow_interval value = bow_array_interval(array, index);
    to = bow_put_int(bow_put_text(to, as_json ? "{\"months\":" : ""), value.months);
    to = bow_put_int(bow_put_text(to, as_json ? ",\"days\":" : "mo "), value.days);
    to = bow_put_int(bow_put_text(to, as_json ? ",\"nanoseconds\":" : "d "), value.nanoseconds);
    return bow_put_text(to, as_json ? "}" : "ns");
}

static char *write_uuid(char *to, const bow_array *array, int64_t index, bool as_json) {
    const uint8_t *bytes = (const uint8_t *)array->buffers[0] + 16 * index;
    to = bow_put_text(to, as_json ? "\"" : "");
    for (int i = 0; i < 16; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0) {
            *to++ = '-';
        }
        to = bow_put_hex(to, bytes[i]);
    }
    return bow_put_text(to, as_json ? "\"" : "");
}

static bool is_extension_named(const bow_field *field, const char *name) {
    return field->metadata.count > 0 &&
           bow_string_equals(bow_field_extension_name(field), bow_string_from(name));
}

bow_scalar_writer *bow_scalar_writer_for(const bow_field *field) {
    switch (field->type.id) {
    case BOW_TYPE_BOOL: return write_bool;
    case BOW_TYPE_INT8: return is_extension_named(field, "arrow.bool8") ? write_bool8 : write_int8;
    case BOW_TYPE_INT16: return write_int16;
    case BOW_TYPE_INT32: return write_int32;
    case BOW_TYPE_INT64: return write_int64;
    case BOW_TYPE_UINT8: return write_uint8;
    case BOW_TYPE_UINT16: return write_uint16;
    case BOW_TYPE_UINT32: return write_uint32;
    case BOW_TYPE_UINT64: return write_uint64;
    case BOW_TYPE_FLOAT16: return write_float16;
    case BOW_TYPE_FLOAT32: return write_float32;
    case BOW_TYPE_FLOAT64: return write_float64;
    case BOW_TYPE_DECIMAL32:
    case BOW_TYPE_DECIMAL64:
    case BOW_TYPE_DECIMAL128:
    case BOW_TYPE_DECIMAL256: return write_decimal;
    case BOW_TYPE_DATE32:
    case BOW_TYPE_DATE64: return bow_put_date;
    case BOW_TYPE_TIME32:
    case BOW_TYPE_TIME64: return bow_put_time;
    case BOW_TYPE_TIMESTAMP: return bow_put_timestamp;
    case BOW_TYPE_DURATION: return bow_put_duration;
    case BOW_TYPE_INTERVAL_MONTH:
    case BOW_TYPE_INTERVAL_DAY_TIME:
    case BOW_TYPE_INTERVAL_MONTH_DAY_NANO: return write_interval;
    case BOW_TYPE_FIXED_BINARY:
        return field->width == 16 && is_extension_named(field, "arrow.uuid") ? write_uuid : NULL;
    default: return NULL;
    }
}
