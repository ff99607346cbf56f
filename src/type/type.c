/* The table of types, and their parameters. */
#include "type/type.h"

#include "base/utf8.h"

#include <stdio.h>

const bow_type_info bow_types[BOW_TYPE_COUNT] = {
    [BOW_TYPE_NULL] = {"null", "n", BOW_LAYOUT_NULL, 0},
    [BOW_TYPE_BOOL] = {"bool", "b", BOW_LAYOUT_BITS, 0},
    [BOW_TYPE_INT8] = {"int8", "c", BOW_LAYOUT_FIXED, 1},
    [BOW_TYPE_INT16] = {"int16", "s", BOW_LAYOUT_FIXED, 2},
    [BOW_TYPE_INT32] = {"int32", "i", BOW_LAYOUT_FIXED, 4},
    [BOW_TYPE_INT64] = {"int64", "l", BOW_LAYOUT_FIXED, 8},
    [BOW_TYPE_UINT8] = {"uint8", "C", BOW_LAYOUT_FIXED, 1},
    [BOW_TYPE_UINT16] = {"uint16", "S", BOW_LAYOUT_FIXED, 2},
    [BOW_TYPE_UINT32] = {"uint32", "I", BOW_LAYOUT_FIXED, 4},
    [BOW_TYPE_UINT64] = {"uint64", "L", BOW_LAYOUT_FIXED, 8},
    [BOW_TYPE_FLOAT16] = {"float16", "e", BOW_LAYOUT_FIXED, 2},
    [BOW_TYPE_FLOAT32] = {"float32", "f", BOW_LAYOUT_FIXED, 4},
    [BOW_TYPE_FLOAT64] = {"float64", "g", BOW_LAYOUT_FIXED, 8},
    [BOW_TYPE_DECIMAL32] = {"decimal32", "d:", BOW_LAYOUT_FIXED, 4},
    [BOW_TYPE_DECIMAL64] = {"decimal64", "d:", BOW_LAYOUT_FIXED, 8},
    [BOW_TYPE_DECIMAL128] = {"decimal128", "d:", BOW_LAYOUT_FIXED, 16},
    [BOW_TYPE_DECIMAL256] = {"decimal256", "d:", BOW_LAYOUT_FIXED, 32},
    [BOW_TYPE_DATE32] = {"date32", "tdD", BOW_LAYOUT_FIXED, 4},
    [BOW_TYPE_DATE64] = {"date64", "tdm", BOW_LAYOUT_FIXED, 8},
    [BOW_TYPE_TIME32] = {"time32", "tt", BOW_LAYOUT_FIXED, 4},
    [BOW_TYPE_TIME64] = {"time64", "tt", BOW_LAYOUT_FIXED, 8},
    [BOW_TYPE_TIMESTAMP] = {"timestamp", "ts", BOW_LAYOUT_FIXED, 8},
    [BOW_TYPE_DURATION] = {"duration", "tD", BOW_LAYOUT_FIXED, 8},
    [BOW_TYPE_INTERVAL_MONTH] = {"month_interval", "tiM", BOW_LAYOUT_FIXED, 4},
    [BOW_TYPE_INTERVAL_DAY_TIME] = {"day_time_interval", "tiD", BOW_LAYOUT_FIXED, 8},
    [BOW_TYPE_INTERVAL_MONTH_DAY_NANO] = {"month_day_nano_interval", "tin", BOW_LAYOUT_FIXED, 16},
    [BOW_TYPE_STRING] = {"string", "u", BOW_LAYOUT_BINARY, 4},
    [BOW_TYPE_LARGE_STRING] = {"large_string", "U", BOW_LAYOUT_BINARY, 8},
    [BOW_TYPE_STRING_VIEW] = {"string_view", "vu", BOW_LAYOUT_VIEW, 16},
    [BOW_TYPE_BINARY] = {"binary", "z", BOW_LAYOUT_BINARY, 4},
    [BOW_TYPE_LARGE_BINARY] = {"large_binary", "Z", BOW_LAYOUT_BINARY, 8},
    [BOW_TYPE_BINARY_VIEW] = {"binary_view", "vz", BOW_LAYOUT_VIEW, 16},
    [BOW_TYPE_FIXED_BINARY] = {"fixed_size_binary", "w:", BOW_LAYOUT_FIXED, 0},
    [BOW_TYPE_LIST] = {"list", "+l", BOW_LAYOUT_LIST, 4},
    [BOW_TYPE_LARGE_LIST] = {"large_list", "+L", BOW_LAYOUT_LIST, 8},
    [BOW_TYPE_LIST_VIEW] = {"list_view", "+vl", BOW_LAYOUT_LIST_VIEW, 4},
    [BOW_TYPE_LARGE_LIST_VIEW] = {"large_list_view", "+vL", BOW_LAYOUT_LIST_VIEW, 8},
    [BOW_TYPE_FIXED_LIST] = {"fixed_size_list", "+w:", BOW_LAYOUT_FIXED_LIST, 0},
    [BOW_TYPE_MAP] = {"map", "+m", BOW_LAYOUT_LIST, 4},
    [BOW_TYPE_STRUCT] = {"struct", "+s", BOW_LAYOUT_STRUCT, 0},
    [BOW_TYPE_SPARSE_UNION] = {"sparse_union", "+us:", BOW_LAYOUT_SPARSE_UNION, 0},
    [BOW_TYPE_DENSE_UNION] = {"dense_union", "+ud:", BOW_LAYOUT_DENSE_UNION, 4},
    [BOW_TYPE_RUN_END] = {"run_end_encoded", "+r", BOW_LAYOUT_RUN_END, 0},
    [BOW_TYPE_DICTIONARY] = {"dictionary", "", BOW_LAYOUT_DICTIONARY, 0},
};

const char *bow_type_name(bow_type_id id) {
    return (unsigned)id < BOW_TYPE_COUNT ? bow_types[id].name : "unknown";
}

const char *bow_time_unit_name(bow_time_unit unit) {
    static const char *const names[] = {"s", "ms", "us", "ns"};
    return names[unit];
}

int64_t bow_time_unit_per_second(bow_time_unit unit) {
    static const int64_t counts[] = {1, 1000, 1000000, 1000000000};
    return counts[unit];
}

int64_t bow_type_child_count(const bow_type *type) {
    switch (bow_types[type->id].layout) {
    case BOW_LAYOUT_LIST:
    case BOW_LAYOUT_LIST_VIEW:
    case BOW_LAYOUT_FIXED_LIST: return 1;
    case BOW_LAYOUT_RUN_END: return 2;
    case BOW_LAYOUT_SPARSE_UNION:
    case BOW_LAYOUT_DENSE_UNION: return type->size;
    case BOW_LAYOUT_STRUCT: return -1;
    default: return 0;
    }
}

static bow_status check_precision(const bow_type *type, bow_error *error) {
    static const int32_t most_digits[] = {9, 18, 38, 76};
    int32_t most = most_digits[type->id - BOW_TYPE_DECIMAL32];
    if (type->precision < 1 || type->precision > most) {
        return BOW_FAIL(error, BOW_INVALID, "%s has a precision of 1 to %d, not %d",
                        bow_type_name(type->id), most, type->precision);
    }
    return BOW_OK;
}

static bow_status check_time_unit(const bow_type *type, bow_error *error) {
    if ((unsigned)type->unit > BOW_NANOSECOND) {
        return BOW_FAIL(error, BOW_INVALID, "unknown time unit %d", (int)type->unit);
    }
    bow_type_id misfit = type->unit <= BOW_MILLISECOND ? BOW_TYPE_TIME64 : BOW_TYPE_TIME32;
    if (type->id == misfit) {
        return BOW_FAIL(error, BOW_INVALID, "%s cannot have the unit %s", bow_type_name(type->id),
                        bow_time_unit_name(type->unit));
    }
    return BOW_OK;
}

static bow_status check_timezone(const char *timezone, bow_error *error) {
    bow_string text = bow_string_from(timezone);
    if (bow_utf8_valid_length(text) != text.size) {
        return BOW_FAIL(error, BOW_INVALID, "the time zone '%.*s' is not valid UTF-8",
                        BOW_STRING_ARGS(text));
    }
    return BOW_OK;
}

static bow_status check_union_ids(const bow_type *type, bow_error *error) {
    if (type->size < 0 || type->size > BOW_TYPE_ID_COUNT) {
        return BOW_FAIL(error, BOW_INVALID, "a union has at most %d members, not %d",
                        BOW_TYPE_ID_COUNT, type->size);
    }
    bool seen[BOW_TYPE_ID_COUNT] = {false};
    for (int32_t i = 0; type->type_ids && i < type->size; i++) {
        int8_t id = type->type_ids[i];
        if (id < 0 || seen[id]) {
            return BOW_FAIL(error, BOW_INVALID, "the union type id %d is %s", id,
                            id < 0 ? "negative" : "repeated");
        }
        seen[id] = true;
    }
    return BOW_OK;
}

bow_status bow_type_normalize(bow_type *type, bow_error *error) {
    bow_type given = *type;
    *type = (bow_type){.id = given.id};
    switch (given.id) {
    case BOW_TYPE_DECIMAL32:
    case BOW_TYPE_DECIMAL64:
    case BOW_TYPE_DECIMAL128:
    case BOW_TYPE_DECIMAL256:
        type->precision = given.precision;
        type->scale = given.scale;
        return check_precision(type, error);
    case BOW_TYPE_TIMESTAMP:
        type->unit = given.unit;
        type->timezone = given.timezone && given.timezone[0] ? given.timezone : NULL;
        BOW_TRY(check_timezone(type->timezone, error));
        return check_time_unit(type, error);
    case BOW_TYPE_TIME32:
    case BOW_TYPE_TIME64:
    case BOW_TYPE_DURATION: type->unit = given.unit; return check_time_unit(type, error);
    case BOW_TYPE_FIXED_BINARY:
    case BOW_TYPE_FIXED_LIST:
        type->size = given.size;
        return given.size >= 0 ? BOW_OK
                               : BOW_FAIL(error, BOW_INVALID, "%s has the negative size %d",
                                          bow_type_name(given.id), given.size);
    case BOW_TYPE_SPARSE_UNION:
    case BOW_TYPE_DENSE_UNION:
        type->size = given.size;
        type->type_ids = given.type_ids;
        return check_union_ids(type, error);
    case BOW_TYPE_DICTIONARY:
        type->index = given.index;
        return bow_type_is_integer(given.index)
                   ? BOW_OK
                   : BOW_FAIL(error, BOW_INVALID, "dictionary indices must be integers, not %s",
                              bow_type_name(given.index));
    default:
        return (unsigned)given.id < BOW_TYPE_COUNT
                   ? BOW_OK
                   : BOW_FAIL(error, BOW_INVALID, "unknown type id %d", (int)given.id);
    }
}

bool bow_type_equals(const bow_type *a, const bow_type *b) {
    return a->id == b->id && a->index == b->index && a->unit == b->unit && a->size == b->size &&
           a->precision == b->precision && a->scale == b->scale &&
           bow_string_equals(bow_string_from(a->timezone), bow_string_from(b->timezone)) &&
           (!a->type_ids || memcmp(a->type_ids, b->type_ids, (size_t)a->size) == 0);
}

const char *bow_type_describe(char *out, size_t capacity, const bow_type *type) {
    const char *name = bow_type_name(type->id);
    if (bow_type_is_decimal(type->id)) {
        (void)snprintf(out, capacity, "%s(%d, %d)", name, type->precision, type->scale);
    } else if (type->id >= BOW_TYPE_TIME32 && type->id <= BOW_TYPE_DURATION) {
        (void)snprintf(out, capacity, "%s[%s%s%s]", name, bow_time_unit_name(type->unit),
                       type->timezone ? ", tz=" : "", type->timezone ? type->timezone : "");
    } else if (type->id == BOW_TYPE_FIXED_BINARY || type->id == BOW_TYPE_FIXED_LIST) {
        (void)snprintf(out, capacity, "%s[%d]", name, type->size);
    } else if (type->id == BOW_TYPE_DICTIONARY) {
        (void)snprintf(out, capacity, "%s<indices=%s>", name, bow_type_name(type->index));
    } else {
        (void)snprintf(out, capacity, "%s", name);
    }
    return out;
}
