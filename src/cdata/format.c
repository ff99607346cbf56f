/* The format strings of the C Data interface. */
#include "cdata/format.h"

#include "type/type.h"

#include <stdio.h>

/* In the order of bow_time_unit. */
static const char unit_letters[] = "smun";

static bool skip_format_char(const char **cursor, char wanted) {
    bool is_there = **cursor == wanted;
    *cursor += is_there;
    return is_there;
}

static bool read_format_number(int32_t *out, const char **cursor) {
    int64_t sign = skip_format_char(cursor, '-') ? -1 : 1;
    const char *first = *cursor;
    int64_t value = 0;
    for (; **cursor >= '0' && **cursor <= '9'; ++*cursor) {
        value = value * 10 + sign * (**cursor - '0');
        if (value < INT32_MIN || value > INT32_MAX) {
            return false;
        }
    }
    *out = (int32_t)value;
    return *cursor > first;
}

static bool read_format_unit(bow_time_unit *out, const char **cursor) {
    for (int unit = BOW_SECOND; unit <= BOW_NANOSECOND; unit++) {
        if (skip_format_char(cursor, unit_letters[unit])) {
            *out = (bow_time_unit)unit;
            return true;
        }
    }
    return false;
}

static bool read_decimal_format(bow_type *type, const char **cursor) {
    int32_t bits = 128;
    if (!read_format_number(&type->precision, cursor) || !skip_format_char(cursor, ',') ||
        !read_format_number(&type->scale, cursor) ||
        (skip_format_char(cursor, ',') && !read_format_number(&bits, cursor))) {
        return false;
    }
    while (type->id < BOW_TYPE_DECIMAL256 && bits != 8 * bow_types[type->id].width) {
        type->id++;
    }
    return bits == 8 * bow_types[type->id].width;
}

static bool read_union_format(bow_type *type, int8_t *type_ids, const char **cursor) {
    type->type_ids = type_ids;
    while (**cursor) {
        int32_t id = 0;
        if (type->size == BOW_MAX_UNION_MEMBERS ||
            (type->size > 0 && !skip_format_char(cursor, ',')) ||
            !read_format_number(&id, cursor) || id < 0 || id > INT8_MAX) {
            return false;
        }
        type_ids[type->size++] = (int8_t)id;
    }
    return true;
}

/* Types that share a prefix come here as the first of them. */
static bool read_format_parameters(bow_type *type, int8_t *type_ids, const char **cursor) {
    switch (type->id) {
    case BOW_TYPE_DECIMAL32: return read_decimal_format(type, cursor);
    case BOW_TYPE_FIXED_BINARY:
    case BOW_TYPE_FIXED_LIST: return read_format_number(&type->size, cursor);
    case BOW_TYPE_SPARSE_UNION:
    case BOW_TYPE_DENSE_UNION: return read_union_format(type, type_ids, cursor);
    case BOW_TYPE_DURATION: return read_format_unit(&type->unit, cursor);
    case BOW_TYPE_TIME32:
        if (!read_format_unit(&type->unit, cursor)) {
            return false;
        }
        type->id = type->unit <= BOW_MILLISECOND ? BOW_TYPE_TIME32 : BOW_TYPE_TIME64;
        return true;
    case BOW_TYPE_TIMESTAMP:
        if (!read_format_unit(&type->unit, cursor) || !skip_format_char(cursor, ':')) {
            return false;
        }
        type->timezone = *cursor;
        *cursor += strlen(*cursor);
        return true;
    default: return true;
    }
}

/* What follows `prefix` in `format`, or NULL. */
static const char *after_format_prefix(const char *format, const char *prefix) {
    for (; *prefix; prefix++, format++) {
        if (*prefix != *format) {
            return NULL;
        }
    }
    return format;
}

static BOW_COLD bow_status fail_on_unknown_format(const char *format, bow_error *error) {
    const char *meaning = strcmp(format, "_pli128") == 0   ? " (polars' Int128)"
                          : strcmp(format, "_plu128") == 0 ? " (polars' UInt128)"
                                                           : "";
    return BOW_FAIL(error, BOW_UNSUPPORTED, "the format string '%.120s'%s is not an Arrow type",
                    format, meaning);
}

bow_status bow_format_parse(bow_type *out, int8_t type_ids[BOW_MAX_UNION_MEMBERS],
                            const char *format, bow_error *error) {
    if (!format || !*format) {
        return BOW_FAIL(error, BOW_INVALID, "the format string is %s", format ? "empty" : "NULL");
    }
    const char *rest = NULL;
    int id = BOW_TYPE_NULL;
    while (id < BOW_TYPE_DICTIONARY &&
           !(rest = after_format_prefix(format, bow_types[id].format))) {
        id++;
    }
    if (!rest) {
        return fail_on_unknown_format(format, error);
    }
    *out = (bow_type){.id = (bow_type_id)id};
    const char *cursor = rest;
    bool is_well_formed = read_format_parameters(out, type_ids, &cursor);
    if (is_well_formed && *cursor && cursor == rest) {
        return fail_on_unknown_format(format, error);
    }
    if (!is_well_formed || *cursor) {
        return BOW_FAIL(error, BOW_INVALID, "the format string '%.120s' is malformed", format);
    }
    bow_status status = bow_type_normalize(out, error);
    if (status != BOW_OK) {
        bow_error_prefix(error, "in the format string '%.120s'", format);
    }
    return status;
}

static int print_union_format(char *out, size_t capacity, const bow_type *type) {
    char ids[BOW_MAX_UNION_MEMBERS * sizeof "-128"] = "";
    size_t used = 0;
    for (int32_t i = 0; i < type->size && i < BOW_MAX_UNION_MEMBERS; i++) {
        used += (size_t)snprintf(ids + used, sizeof ids - used, i > 0 ? ",%d" : "%d",
                                 type->type_ids ? type->type_ids[i] : i);
    }
    return snprintf(out, capacity, "%s%s", bow_types[type->id].format, ids);
}

const char *bow_format_constant(const bow_type *type) {
    bow_type_id id = type->id == BOW_TYPE_DICTIONARY ? type->index : type->id;
    bool has_parameters = bow_type_is_decimal(id) || bow_type_is_union(id) ||
                          (id >= BOW_TYPE_TIME32 && id <= BOW_TYPE_DURATION) ||
                          id == BOW_TYPE_FIXED_BINARY || id == BOW_TYPE_FIXED_LIST;
    return has_parameters ? NULL : bow_types[id].format;
}

static int print_format(char *out, size_t capacity, const bow_type *type) {
    const char *prefix = bow_types[type->id].format;
    switch (type->id) {
    case BOW_TYPE_DECIMAL128:
        return snprintf(out, capacity, "d:%d,%d", type->precision, type->scale);
    case BOW_TYPE_DECIMAL32:
    case BOW_TYPE_DECIMAL64:
    case BOW_TYPE_DECIMAL256:
        return snprintf(out, capacity, "d:%d,%d,%d", type->precision, type->scale,
                        8 * bow_types[type->id].width);
    case BOW_TYPE_FIXED_BINARY:
    case BOW_TYPE_FIXED_LIST: return snprintf(out, capacity, "%s%d", prefix, type->size);
    case BOW_TYPE_SPARSE_UNION:
    case BOW_TYPE_DENSE_UNION: return print_union_format(out, capacity, type);
    case BOW_TYPE_TIME32:
    case BOW_TYPE_TIME64:
    case BOW_TYPE_DURATION:
        return snprintf(out, capacity, "%s%c", prefix, unit_letters[type->unit]);
    case BOW_TYPE_TIMESTAMP:
        return snprintf(out, capacity, "%s%c:%s", prefix, unit_letters[type->unit],
                        type->timezone ? type->timezone : "");
    default: return snprintf(out, capacity, "%s", bow_format_constant(type));
    }
}

size_t bow_format_print(char *out, size_t capacity, const bow_type *type) {
    return (size_t)print_format(out, capacity, type);
}
