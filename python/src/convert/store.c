/* The rules for putting numbers and times in a slot: exactly, or not at all. */
#include "column.h"

static bool refuse_range(job *work) { return refuse(work, "it is out of range"); }

static bool store_nothing(job *work, column *Py_UNUSED(self), int64_t Py_UNUSED(index),
                          const scalar *Py_UNUSED(value)) {
    return refuse_kind(work);
}

static bool store_bool(job *work, column *self, int64_t index, const scalar *value) {
    if (value->kind != KIND_BOOL) {
        return refuse_kind(work);
    }
    if (self->field->layout == BOW_LAYOUT_BITS) {
        column_put_bit(self, index, value->magnitude);
    } else {
        column_put(self, index, (int64_t)value->magnitude);
    }
    return true;
}

/* ---- Integers ---- */

static bool int_fits(const scalar *value, int32_t width, bool is_unsigned) {
    uint64_t most = UINT64_MAX >> (64 - 8 * width + !is_unsigned);
    if (value->is_too_large || (value->is_negative && is_unsigned)) {
        return false;
    }
    return value->magnitude - value->is_negative <= most;
}

static int64_t int_bits(const scalar *value) {
    return (int64_t)(value->is_negative ? -value->magnitude : value->magnitude);
}

static bool store_int(job *work, column *self, int64_t index, const scalar *value) {
    scalar whole;
    if (value->kind == KIND_FLOAT && !self->is_inferred) {
        double magnitude = fabs(value->real);
        if (value->is_too_fine || magnitude != floor(magnitude)) {
            return refuse(work, "it is not a whole number");
        }
        whole = (scalar){.is_negative = value->real < 0, .is_too_large = magnitude >= 0x1p64};
        whole.magnitude = whole.is_too_large ? 0 : (uint64_t)magnitude;
        value = &whole;
    } else if (value->kind != KIND_INT) {
        return refuse_kind(work);
    }
    if (!int_fits(value, self->field->width, bow_type_is_unsigned(self->field->type.id))) {
        return refuse_range(work);
    }
    column_put(self, index, int_bits(value));
    return true;
}

/* ---- Floats ---- */

/* The nearest double, and whether it is the same number: 1, 0, or -1 with an exception. */
static int int_to_double(const scalar *value, double *out) {
    if (!value->is_too_large) {
        double magnitude = (double)value->magnitude;
        *out = value->is_negative ? -magnitude : magnitude;
        return magnitude < 0x1p64 && (uint64_t)magnitude == value->magnitude;
    }
    PyObject *integer = PyNumber_Index(value->object);
    PyObject *nearest = integer ? PyNumber_Float(integer) : NULL;
    int is_same = nearest ? PyObject_RichCompareBool(integer, nearest, Py_EQ) : -1;
    *out = nearest ? PyFloat_AS_DOUBLE(nearest) : 0;
    Py_XDECREF(integer);
    Py_XDECREF(nearest);
    if (is_same < 0 && PyErr_ExceptionMatches(PyExc_OverflowError)) {
        PyErr_Clear();
        return 0;
    }
    return is_same;
}

/* Stores the nearest number that the type has and gives it back, unless that is an infinity. */
static bool put_float(column *self, int64_t index, double *real) {
    if (self->field->width == 8) {
        ((double *)self->values)[index] = *real;
    } else if (self->field->width == 4) {
        float narrow = (float)*real;
        if (isinf(narrow) && !isinf(*real)) {
            return false;
        }
        *real = ((float *)self->values)[index] = narrow;
    } else {
        char *slot = (char *)self->values + 2 * index;
        if (PyFloat_Pack2(*real, slot, PY_LITTLE_ENDIAN) < 0) {
            PyErr_Clear();
            return false;
        }
        *real = PyFloat_Unpack2(slot, PY_LITTLE_ENDIAN);
    }
    return true;
}

static bool store_float(job *work, column *self, int64_t index, const scalar *value) {
    static const char inexact[] = "it would be rounded";
    double real = value->real;
    if (value->kind == KIND_FLOAT) {
        if (value->is_too_fine && (self->field->width == 8 || isinf(real))) {
            return refuse(work, inexact);
        }
        return put_float(self, index, &real) || refuse_range(work);
    }
    if (value->kind != KIND_INT) {
        return refuse_kind(work);
    }
    int is_exact = int_to_double(value, &real);
    if (is_exact <= 0) {
        return is_exact == 0 && refuse(work, inexact);
    }
    double stored = real;
    if (!put_float(self, index, &stored)) {
        return refuse_range(work);
    }
    return stored == real || refuse(work, inexact);
}

/* ---- Decimals ---- */

static void put_decimal(column *self, int64_t index, bow_decimal value) {
    int n_words = self->field->width / 8;
    if (n_words <= 1) {
        column_put(self, index, (int64_t)value.words[0]);
        return;
    }
    uint64_t *words = (uint64_t *)self->values + index * n_words;
    for (int i = 0; i < n_words; i++) {
        words[PY_LITTLE_ENDIAN ? i : n_words - 1 - i] = value.words[i];
    }
}

/* The digits, with `zeros` more after them: 76 at most in all. */
static bow_decimal unscaled_integer(const decimal_parts *parts, int64_t zeros) {
    enum { INT64_DIGITS = 18 };
    int64_t length = parts->n_digits + zeros;
    if (length <= INT64_DIGITS) {
        int64_t number = 0;
        for (int64_t i = 0; i < length; i++) {
            number = 10 * number + (i < parts->n_digits ? parts->digits[i] - '0' : 0);
        }
        return decimal_from_int(parts->is_negative ? -number : number);
    }
    char text[BOW_DECIMAL_DIGITS] = "-";
    char *digits = text + parts->is_negative;
    memcpy(digits, parts->digits, (size_t)parts->n_digits);
    memset(digits + parts->n_digits, '0', (size_t)zeros);
    bow_decimal unscaled;
    bow_decimal_parse(&unscaled, bow_string_from(text));
    return unscaled;
}

static bool store_decimal(job *work, column *self, int64_t index, const scalar *value) {
    if (value->kind != KIND_DECIMAL && value->kind != KIND_INT) {
        return refuse_kind(work);
    }
    decimal_parts parts;
    if (!scalar_to_decimal(work, &parts, value)) {
        return false;
    }
    if (!parts.is_finite) {
        return refuse(work, "it is not finite");
    }
    if (self->is_inferred && parts.places > self->field->type.scale) {
        return refuse(work, "it has too many decimal places");
    }
    if (parts.n_digits == 0) {
        return true;
    }
    int64_t zeros = parts.exponent + self->field->type.scale;
    if (zeros < 0) {
        return refuse(work, "it would be rounded");
    }
    if (parts.n_digits + zeros > self->field->type.precision) {
        return refuse(work, "it has too many digits");
    }
    put_decimal(self, index, unscaled_integer(&parts, zeros));
    return true;
}

/* ---- Times ---- */

static bool moment_to_ticks(job *work, int64_t *out, moment when, int64_t per_second) {
    int32_t tick = (int32_t)(NANOS_PER_SECOND / per_second);
    if (when.nanoseconds % tick != 0) {
        return refuse(work, "it has digits below the unit");
    }
    moment least = moment_from_ticks(INT64_MIN, per_second);
    moment most = moment_from_ticks(INT64_MAX, per_second);
    if (when.seconds < least.seconds || when.seconds > most.seconds ||
        (when.seconds == least.seconds && when.nanoseconds < least.nanoseconds) ||
        (when.seconds == most.seconds && when.nanoseconds > most.nanoseconds)) {
        return refuse_range(work);
    }
    *out = (int64_t)((uint64_t)when.seconds * per_second + when.nanoseconds / tick);
    return true;
}

static bool check_zone(job *work, const bow_type *type, const scalar *value) {
    if (value->zone && !type->timezone) {
        return refuse(work, "it is aware, and the column is naive");
    }
    return value->zone || !type->timezone || refuse(work, "it is naive, and the column is aware");
}

static bool time_to_ticks(job *work, int64_t *out, const bow_field *field, const scalar *value) {
    if (value->kind != natural_kind(field)) {
        return refuse_kind(work);
    }
    if (value->is_too_large) {
        return refuse_range(work);
    }
    if (value->is_too_fine) {
        return refuse(work, "it has digits below the unit");
    }
    if (field->type.id == BOW_TYPE_DATE32) {
        *out = value->when.seconds / SECONDS_PER_DAY;
        return true;
    }
    bow_time_unit unit = field->type.id == BOW_TYPE_DATE64 ? BOW_MILLISECOND : field->type.unit;
    return check_zone(work, &field->type, value) &&
           moment_to_ticks(work, out, value->when, bow_time_unit_per_second(unit));
}

static bool check_ticks(job *work, const bow_type *type, int64_t ticks) {
    switch (type->id) {
    case BOW_TYPE_DATE32: return (ticks >= INT32_MIN && ticks <= INT32_MAX) || refuse_range(work);
    case BOW_TYPE_DATE64:
        return ticks % (SECONDS_PER_DAY * 1000) == 0 || refuse(work, "it is not a whole day");
    case BOW_TYPE_TIME32:
    case BOW_TYPE_TIME64:
        return (ticks >= 0 && ticks < SECONDS_PER_DAY * bow_time_unit_per_second(type->unit)) ||
               refuse(work, "it is not within a day");
    default: return true;
    }
}

static bool store_temporal(job *work, column *self, int64_t index, const scalar *value) {
    int64_t ticks = int_bits(value);
    bool ok = value->kind == KIND_INT && !self->is_inferred
                  ? int_fits(value, 8, false) || refuse_range(work)
                  : time_to_ticks(work, &ticks, self->field, value);
    if (!ok || !check_ticks(work, &self->field->type, ticks)) {
        return false;
    }
    column_put(self, index, ticks);
    return true;
}

/* ---- Intervals ---- */

static bool read_interval(job *work, bow_interval *out, PyObject *tuple) {
    int64_t parts[3];
    for (int i = 0; i < 3; i++) {
        scalar part;
        if (!scalar_read(work, &part, PyTuple_GET_ITEM(tuple, i))) {
            return false;
        }
        if (part.kind != KIND_INT) {
            return refuse_as(work, PyExc_TypeError, "its parts are not all integers");
        }
        if (!int_fits(&part, i < 2 ? 4 : 8, false)) {
            return refuse_range(work);
        }
        parts[i] = int_bits(&part);
    }
    *out = (bow_interval){(int32_t)parts[0], (int32_t)parts[1], parts[2]};
    return true;
}

static bool store_interval(job *work, column *self, int64_t index, const scalar *value) {
    if (!value->object || !PyTuple_Check(value->object) || PyTuple_GET_SIZE(value->object) != 3) {
        return refuse_as(work, PyExc_TypeError,
                         "it is not a tuple of months, days and nanoseconds");
    }
    bow_interval span = {0};
    if (!read_interval(work, &span, value->object)) {
        return false;
    }
    int32_t *halves = self->values;
    int64_t milliseconds = span.nanoseconds / 1000000;
    switch (self->field->type.id) {
    case BOW_TYPE_INTERVAL_MONTH:
        halves[index] = span.months;
        return (!span.days && !span.nanoseconds) || refuse(work, "it is not months alone");
    case BOW_TYPE_INTERVAL_DAY_TIME:
        if (milliseconds < INT32_MIN || milliseconds > INT32_MAX) {
            return refuse_range(work);
        }
        halves[2 * index] = span.days;
        halves[2 * index + 1] = (int32_t)milliseconds;
        return (!span.months && span.nanoseconds % 1000000 == 0) ||
               refuse(work, "it is not days and milliseconds alone");
    default: ((bow_interval *)self->values)[index] = span; return true;
    }
}

/* ---- Choosing ---- */

value_kind natural_kind(const bow_field *field) {
    bow_type_id id = field->type.id;
    switch (id) {
    case BOW_TYPE_NULL: return KIND_NULL;
    case BOW_TYPE_BOOL: return KIND_BOOL;
    case BOW_TYPE_DATE32:
    case BOW_TYPE_DATE64: return KIND_DATE;
    case BOW_TYPE_TIME32:
    case BOW_TYPE_TIME64: return KIND_TIME;
    case BOW_TYPE_TIMESTAMP: return KIND_TIMESTAMP;
    case BOW_TYPE_DURATION: return KIND_DURATION;
    case BOW_TYPE_BINARY:
    case BOW_TYPE_LARGE_BINARY:
    case BOW_TYPE_BINARY_VIEW: return KIND_BYTES;
    case BOW_TYPE_FIXED_BINARY: return field_is_uuid(field) ? KIND_UUID : KIND_BYTES;
    case BOW_TYPE_MAP:
    case BOW_TYPE_STRUCT: return KIND_MAPPING;
    case BOW_TYPE_SPARSE_UNION:
    case BOW_TYPE_DENSE_UNION: return KIND_OTHER;
    case BOW_TYPE_RUN_END: return natural_kind(&field->children[1]);
    case BOW_TYPE_DICTIONARY: return natural_kind(field->dictionary);
    default: break;
    }
    if (bow_type_is_integer(id)) {
        return field_is_bool8(field) ? KIND_BOOL : KIND_INT;
    }
    return bow_type_is_float(id)     ? KIND_FLOAT
           : bow_type_is_decimal(id) ? KIND_DECIMAL
           : bow_type_is_text(id)    ? KIND_TEXT
                                     : KIND_SEQUENCE; /* lists and intervals */
}

store_function *store_function_for(const bow_field *field) {
    switch (natural_kind(field)) {
    case KIND_NULL: return store_nothing;
    case KIND_BOOL: return store_bool;
    case KIND_INT: return store_int;
    case KIND_FLOAT: return store_float;
    case KIND_DECIMAL: return store_decimal;
    case KIND_TEXT: return store_text;
    case KIND_BYTES: return field->layout == BOW_LAYOUT_FIXED ? store_fixed_binary : store_binary;
    case KIND_UUID: return store_uuid;
    case KIND_SEQUENCE: return store_interval;
    default: return store_temporal;
    }
}
