/* One value on its way into an array, whether it came from a Python object or out of a buffer. */
#ifndef BOWSTRING_PYTHON_CONVERT_SCALAR_H
#define BOWSTRING_PYTHON_CONVERT_SCALAR_H

#include "calendar.h"

typedef enum value_kind {
    KIND_NULL,
    KIND_BOOL,
    KIND_INT,
    KIND_FLOAT,
    KIND_DECIMAL,
    KIND_TEXT,
    KIND_BYTES,
    KIND_UUID,
    KIND_DATE,
    KIND_TIME,
    KIND_TIMESTAMP,
    KIND_DURATION,
    KIND_SEQUENCE,
    KIND_MAPPING,
    KIND_OTHER
} value_kind;

typedef struct scalar {
    value_kind kind;
    PyObject *object;   /* borrowed; NULL for an element of a buffer */
    uint64_t magnitude; /* bool, int */
    bool is_negative;   /* int */
    bool is_too_large;  /* an int or a time that the members here cannot hold */
    bool is_too_fine;   /* a long double, or a time below a nanosecond */
    double real;        /* float */
    moment when;        /* the temporal kinds; in UTC if there is a zone */
    PyObject *zone;     /* the tzinfo of an aware value, which `object` keeps alive */
} scalar;

/* Reads any object, or NULL. It may run Python code. */
bool scalar_read(job *work, scalar *out, PyObject *object);

/* KIND_SEQUENCE, KIND_MAPPING, or else KIND_OTHER. */
value_kind container_kind(job *work, PyObject *object);

static inline void scalar_set_int(scalar *out, int64_t value) {
    out->kind = KIND_INT;
    out->is_negative = value < 0;
    out->magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* A decimal number: `digits` times ten to the `exponent`. */
typedef struct decimal_parts {
    bool is_negative;
    bool is_finite;
    char digits[BOW_DECIMAL_DIGITS]; /* without zeros at either end; only those that fit */
    int64_t n_digits;
    int64_t exponent;
    int64_t places; /* after the point as it was written, last zeros included */
} decimal_parts;

/* Splits an int or a Decimal. */
bool scalar_to_decimal(job *work, decimal_parts *out, const scalar *value);

/* ---- NumPy's datetime64 and timedelta64 ---- */

typedef struct numpy_clock {
    value_kind kind;    /* KIND_OTHER for spans of months or years, and for no unit at all */
    int64_t multiple;   /* of the tick, in one count */
    int64_t months;     /* in a tick, or 0 */
    int64_t seconds;    /* in a tick, or 1 */
    int64_t per_second; /* ticks, or 1 */
} numpy_clock;

/* Reads a dtype's `str`, such as "<M8[10ms]". */
numpy_clock numpy_clock_parse(const char *dtype);

/* The time that `count` stands for; a null for NaT. */
void scalar_set_numpy_time(scalar *out, const numpy_clock *clock, int64_t count);

/* The `dtype.str` of an array or scalar, such as "<f8". */
typedef struct numpy_dtype {
    char text[32];
} numpy_dtype;

bool numpy_dtype_of(numpy_dtype *out, PyObject *object);

/* Reads a datetime64 or timedelta64 scalar. */
bool scalar_read_numpy_time(scalar *out, PyObject *object);

#endif
