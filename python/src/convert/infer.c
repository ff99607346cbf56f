/* Inferring a type. The first value nearly always tells, so the rest are surveyed only when one of
 * them does not fit the guess. */
#include "encode.h"

/* With a schema above them and values below, this many containers make the default limit. */
enum { MOST_CONTAINERS = BOW_DEFAULT_DEPTH - 2 };
enum { DECIMAL128_DIGITS = 38, DECIMAL256_DIGITS = 76 };

static bool refuse_depth(job *work) {
    return refuse_as(work, work->state->limit_error,
                     "it holds itself, or is nested more than %d deep", MOST_CONTAINERS);
}

static bool descend(job *work, PyObject *item, int depth) {
    value_kind kind = container_kind(work, item);
    if (kind == KIND_OTHER) {
        return true;
    }
    if (depth >= MOST_CONTAINERS) {
        return refuse_depth(work);
    }
    item_list inside = {0};
    PyObject *values = kind == KIND_MAPPING ? PyMapping_Values(item) : Py_NewRef(item);
    bool ok = values && items_extend(work, &inside, values);
    for (Py_ssize_t i = 0; ok && i < inside.count; i++) {
        ok = descend(work, inside.data[i], depth + 1);
    }
    Py_XDECREF(values);
    items_clear(&inside);
    return ok;
}

/* Gathering goes level by level, so a list that holds itself twice would double the items at each,
 * and use up memory long before the limit. Going depth first meets the limit at once. */
bool check_nesting(job *work, PyObject *container, int depth) {
    /* Its parent's reference, its level's and its visitor's: with no other, it is in no cycle. */
    enum { UNSHARED = 3 };
    if (depth >= MOST_CONTAINERS) {
        return refuse_depth(work);
    }
    return depth < 1 || Py_REFCNT(container) <= UNSHARED || descend(work, container, depth);
}

/* What has been seen of a column's values. */
typedef struct survey {
    value_kind kind;
    PyObject *zone; /* of the first value, or NULL; a strong reference */
    bool has_nanoseconds;
    int64_t whole_digits;
    int64_t places;
} survey;

static bool survey_digits(job *work, survey *seen, const scalar *value) {
    decimal_parts parts;
    if (!scalar_to_decimal(work, &parts, value)) {
        return job_forgive(work);
    }
    if (parts.n_digits > 0) {
        seen->whole_digits = Py_MAX(seen->whole_digits, parts.n_digits + parts.exponent);
    }
    seen->places = Py_MAX(seen->places, parts.places);
    return true;
}

/* Values that can never fit are left for the encoder to refuse, with their row. */
static bool survey_item(job *work, void *context, Py_ssize_t index, PyObject *item) {
    survey *seen = context;
    scalar value;
    if (!scalar_read(work, &value, item) && !job_forgive(work)) {
        return false;
    }
    if (seen->kind == KIND_NULL && value.kind == KIND_OTHER) {
        refuse_kind(work);
        return blame_value(work, item, NULL, index);
    }
    if (seen->kind == KIND_NULL) {
        seen->kind = value.kind;
        seen->zone = value.kind == KIND_TIMESTAMP ? Py_XNewRef(value.zone) : NULL;
    } else if (seen->kind == KIND_INT && (value.kind == KIND_FLOAT || value.kind == KIND_DECIMAL)) {
        seen->kind = value.kind;
    }
    seen->has_nanoseconds |= value.when.nanoseconds % 1000 != 0;
    bool has_digits = value.kind == KIND_INT || value.kind == KIND_DECIMAL;
    return seen->kind != KIND_DECIMAL || !has_digits || survey_digits(work, seen, &value);
}

static bow_type decimal_type(const survey *seen) {
    bool is_wide = seen->whole_digits + seen->places > DECIMAL128_DIGITS;

    return (bow_type){.id = is_wide ? BOW_TYPE_DECIMAL256 : BOW_TYPE_DECIMAL128,
                      .precision = is_wide ? DECIMAL256_DIGITS : DECIMAL128_DIGITS,
                      .scale = (int32_t)Py_MIN(seen->places, DECIMAL256_DIGITS)};
}

static bow_type flat_type(const survey *seen) {
    bow_time_unit unit = seen->has_nanoseconds ? BOW_NANOSECOND : BOW_MICROSECOND;
    switch (seen->kind) {
    case KIND_BOOL: return (bow_type){.id = BOW_TYPE_BOOL};
    case KIND_INT: return (bow_type){.id = BOW_TYPE_INT64};
    case KIND_FLOAT: return (bow_type){.id = BOW_TYPE_FLOAT64};
    case KIND_DECIMAL: return decimal_type(seen);
    case KIND_TEXT: return (bow_type){.id = BOW_TYPE_STRING};
    case KIND_BYTES: return (bow_type){.id = BOW_TYPE_BINARY};
    case KIND_UUID: return (bow_type){.id = BOW_TYPE_FIXED_BINARY, .size = 16};
    case KIND_DATE: return (bow_type){.id = BOW_TYPE_DATE32};
    case KIND_TIME: return (bow_type){.id = BOW_TYPE_TIME64, .unit = unit};
    case KIND_TIMESTAMP: return (bow_type){.id = BOW_TYPE_TIMESTAMP, .unit = unit};
    case KIND_DURATION: return (bow_type){.id = BOW_TYPE_DURATION, .unit = unit};
    default: return (bow_type){.id = BOW_TYPE_NULL};
    }
}

static const bow_field *flat_field(job *work, const survey *seen, bow_string name) {
    static const bow_key_value uuid_metadata[] = {
        {BOW_STRING("ARROW:extension:name"), BOW_STRING(UUID_EXTENSION)},
        {BOW_STRING("ARROW:extension:metadata"), BOW_STRING("")},
    };
    bow_field description = {.name = name, .type = flat_type(seen), .flags = ARROW_FLAG_NULLABLE};
    if (seen->kind == KIND_UUID) {
        description.metadata = (bow_metadata){uuid_metadata, 2};
    }
    if (!seen->zone) {
        return make_field(work, &description);
    }
    PyObject *namer = job_import(work, ZONE_NAME);
    PyObject *zone = namer ? PyObject_CallOneArg(namer, seen->zone) : NULL;
    description.type.timezone = zone ? PyUnicode_AsUTF8(zone) : NULL;
    const bow_field *field = description.type.timezone ? make_field(work, &description) : NULL;
    Py_XDECREF(zone);
    return field;
}

static const bow_array *encode_as_seen(job *work, item_list *items, const survey *seen,
                                       bow_string name) {

    const bow_field *field = flat_field(work, seen, name);
    const bow_array *array = field ? encode_flat(work, items, field, true) : NULL;
    bow_field_release(field);
    return array;
}

/* Whether values after the first can call for another type. */
static bool can_widen(const survey *seen) {
    bool has_unit = seen->kind >= KIND_TIME && seen->kind <= KIND_DURATION;
    return seen->kind == KIND_INT || seen->kind == KIND_DECIMAL ||
           (has_unit && !seen->has_nanoseconds);
}

static bool survey_all(job *work, item_list *items, survey *seen) {
    value_kind guess = seen->kind;
    if (!items_visit(work, items, survey_item, seen)) {
        return false;
    }
    /* The digits of integers before the first Decimal have not been counted. */
    return seen->kind != KIND_DECIMAL || guess == KIND_DECIMAL ||
           items_visit(work, items, survey_item, seen);
}

static const bow_array *encode_guessing(job *work, item_list *items, survey *seen, target goal) {
    if (seen->kind == KIND_SEQUENCE) {
        return encode_list(work, items, goal);
    }
    if (seen->kind == KIND_MAPPING) {
        return encode_struct(work, items, goal);
    }
    const bow_array *array = encode_as_seen(work, items, seen, goal.name);
    if (!array && can_widen(seen) && job_forgive(work) && survey_all(work, items, seen)) {
        array = encode_as_seen(work, items, seen, goal.name);
    }
    return array;
}

const bow_array *encode_inferred(job *work, item_list *items, target goal) {
    survey seen = {0};
    bool ok = items_refresh(work, items);
    for (Py_ssize_t i = 0; ok && seen.kind == KIND_NULL && i < items->count; i++) {
        ok = items_visit_one(work, items, i, survey_item, &seen);
    }
    const bow_array *array = ok ? encode_guessing(work, items, &seen, goal) : NULL;
    Py_XDECREF(seen.zone);
    return array;
}
