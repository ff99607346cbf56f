/* NumPy's datetime64 and timedelta64, in all of their units. */
#include "scalar.h"

static const struct {
    const char *name;
    int64_t months;
    int64_t seconds;
    int64_t per_second;
} ticks[] = {
    {"Y]", 12, SECONDS_PER_DAY, 1},
    {"M]", 1, SECONDS_PER_DAY, 1},
    {"W]", 0, 7 * SECONDS_PER_DAY, 1},
    {"D]", 0, SECONDS_PER_DAY, 1},
    {"h]", 0, 3600, 1},
    {"m]", 0, 60, 1},
    {"s]", 0, 1, 1},
    {"ms]", 0, 1, 1000},
    {"us]", 0, 1, 1000000},
    {"ns]", 0, 1, 1000000000},
    {"ps]", 0, 1, 1000000000000},
    {"fs]", 0, 1, 1000000000000000},
    {"as]", 0, 1, 1000000000000000000},
};

numpy_clock numpy_clock_parse(const char *dtype) {
    numpy_clock clock = {KIND_OTHER, 1, 0, 1, 1};
    const char *bracket = strchr(dtype, '[');
    if (!bracket) {
        return clock;
    }
    char *name;
    long long multiple = strtoll(bracket + 1, &name, 10);
    for (size_t i = 0; i < Py_ARRAY_LENGTH(ticks); i++) {
        if (strcmp(name, ticks[i].name) == 0) {
            value_kind span = ticks[i].months ? KIND_OTHER : KIND_DURATION;
            value_kind point = ticks[i].seconds >= SECONDS_PER_DAY ? KIND_DATE : KIND_TIMESTAMP;
            clock = (numpy_clock){dtype[1] == 'm' ? span : point, Py_MAX(multiple, 1),
                                  ticks[i].months, ticks[i].seconds, ticks[i].per_second};
        }
    }
    return clock;
}

/* Multiplies by a positive number. */
static bool scale_up(int64_t *value, int64_t factor) {
    if (factor != 1 && (*value > INT64_MAX / factor || *value < INT64_MIN / factor)) {
        return false;
    }
    *value *= factor;
    return true;
}

/* From months since 1970 to days since then. */
static bool months_to_days(int64_t *count) {
    int64_t month;
    int64_t eras = floor_divide(*count, 400 * 12, &month);
    if (!scale_up(&eras, 2 * DAYS_PER_400_YEARS)) { /* doubled, to leave room for the sum */
        return false;
    }
    *count = eras / 2 +
             days_from_civil((civil_date){1970 + (int)(month / 12), 1 + (int)(month % 12), 1});
    return true;
}

void scalar_set_numpy_time(scalar *out, const numpy_clock *clock, int64_t count) {
    out->kind = count == INT64_MIN ? KIND_NULL : clock->kind;
    if (out->kind == KIND_NULL) {
        return;
    }
    out->is_too_large =
        !scale_up(&count, clock->multiple) ||
        (clock->months && !(scale_up(&count, clock->months) && months_to_days(&count))) ||
        !scale_up(&count, clock->seconds);
    int64_t per_second = clock->per_second;
    if (per_second > NANOS_PER_SECOND) {
        int64_t rest;
        count = floor_divide(count, per_second / NANOS_PER_SECOND, &rest);
        out->is_too_fine = rest != 0;
        per_second = NANOS_PER_SECOND;
    }
    out->when = moment_from_ticks(count, per_second);
}

bool numpy_dtype_of(numpy_dtype *out, PyObject *object) {
    PyObject *dtype = PyObject_GetAttrString(object, "dtype");
    PyObject *name = dtype ? PyObject_GetAttrString(dtype, "str") : NULL;
    const char *text = name ? PyUnicode_AsUTF8(name) : NULL;
    if (text) {
        *out = (numpy_dtype){{0}};
        memcpy(out->text, text, Py_MIN(strlen(text), sizeof out->text - 1));
    }
    Py_XDECREF(name);
    Py_XDECREF(dtype);
    return text != NULL;
}

bool scalar_read_numpy_time(scalar *out, PyObject *object) {
    numpy_dtype dtype;
    Py_buffer view;
    if (!numpy_dtype_of(&dtype, object) || PyObject_GetBuffer(object, &view, PyBUF_SIMPLE) < 0) {
        return false;
    }
    int64_t count = 0;
    memcpy(&count, view.buf, Py_MIN((size_t)view.len, sizeof count));
    PyBuffer_Release(&view);
    numpy_clock clock = numpy_clock_parse(dtype.text);
    scalar_set_numpy_time(out, &clock, count);
    return true;
}
