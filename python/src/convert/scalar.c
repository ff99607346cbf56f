/* Telling what a Python object is, and reading the number or time in it. */
#include "scalar.h"

static bool read_int(scalar *out, PyObject *integer) {
    int overflow;
    long long value = PyLong_AsLongLongAndOverflow(integer, &overflow);
    scalar_set_int(out, value);
    if (overflow == 0) {
        return true;
    }
    out->is_negative = overflow < 0;
    out->magnitude = PyLong_AsUnsignedLongLong(integer);
    if (out->magnitude == UINT64_MAX && PyErr_Occurred()) {
        PyErr_Clear();
        out->is_too_large = true;
    }
    return true;
}

static bool read_index(scalar *out, PyObject *object) {
    PyObject *integer = PyNumber_Index(object);
    bool ok = integer && read_int(out, integer);
    Py_XDECREF(integer);
    return ok;
}

/* ---- The datetime module ---- */

/* Adds a subclass's `nanosecond`, if it has one. */
static bool read_nanosecond(job *work, scalar *out, PyTypeObject *standard) {
    if (Py_IS_TYPE(out->object, standard)) {
        return true;
    }
    PyObject *name = job_import(work, NAME_NANOSECOND);
    PyObject *attribute = name ? PyObject_GetAttr(out->object, name) : NULL;
    if (!attribute && PyErr_ExceptionMatches(PyExc_AttributeError)) {
        PyErr_Clear();
        return true;
    }
    long nanosecond = attribute ? PyLong_AsLong(attribute) : -1;
    Py_XDECREF(attribute);
    if (nanosecond < 0 || nanosecond > 999) {
        return !PyErr_Occurred() && refuse(work, "its nanosecond is not from 0 to 999");
    }
    out->when.nanoseconds += (int32_t)nanosecond;
    return true;
}

/* utcoffset heeds `fold`, and a tzinfo that answers None leaves the value naive. */
static bool move_to_utc(job *work, scalar *out) {
    PyObject *zone = PyDateTime_DATE_GET_TZINFO(out->object);
    if (zone == Py_None) {
        return true;
    }
    PyObject *name = job_import(work, NAME_UTCOFFSET);
    PyObject *offset = name ? PyObject_CallMethodOneArg(zone, name, out->object) : NULL;
    if (!offset) {
        return false;
    }
    if (PyObject_TypeCheck(offset, work->datetime->DeltaType)) {
        moment span = span_of_timedelta(offset);
        int32_t borrow = out->when.nanoseconds < span.nanoseconds;
        out->when.seconds -= span.seconds + borrow;
        out->when.nanoseconds += borrow * NANOS_PER_SECOND - span.nanoseconds;
        out->zone = zone;
    }
    bool ok = out->zone || offset == Py_None;
    Py_DECREF(offset);
    return ok || refuse_as(work, PyExc_TypeError, "its zone's offset is not a timedelta");
}

/* pandas' classes reach further than their bases, and then leave wrong numbers in those. */
static bool read_pandas_time(scalar *out) {
    PyObject *exact = PyObject_GetAttrString(out->object, "asm8");
    bool ok = exact && scalar_read_numpy_time(out, exact);
    Py_XDECREF(exact);
    return ok;
}

static bool read_datetime(job *work, scalar *out) {
    PyObject *object = out->object;
    PyTypeObject *standard = work->datetime->DateTimeType;
    if (!Py_IS_TYPE(object, standard)) {
        if (object == job_loaded(work, PANDAS_NAT)) {
            out->kind = KIND_NULL;
            return true;
        }
        if (job_is_instance(work, object, PANDAS_TIMESTAMP_CLASS)) {
            PyObject *zone = PyDateTime_DATE_GET_TZINFO(object);
            out->zone = zone == Py_None ? NULL : zone;
            return read_pandas_time(out);
        }
    }
    out->kind = KIND_TIMESTAMP;
    out->when = clock_of_datetime(object);
    return read_nanosecond(work, out, standard) && move_to_utc(work, out);
}

static bool read_timedelta(job *work, scalar *out) {
    PyTypeObject *standard = work->datetime->DeltaType;
    if (!Py_IS_TYPE(out->object, standard) &&
        job_is_instance(work, out->object, PANDAS_TIMEDELTA_CLASS)) {
        return read_pandas_time(out);
    }
    out->kind = KIND_DURATION;
    out->when = span_of_timedelta(out->object);
    return read_nanosecond(work, out, standard);
}

static bool read_time(job *work, scalar *out) {
    PyObject *zone = PyDateTime_TIME_GET_TZINFO(out->object);
    out->kind = KIND_TIME;
    out->when = clock_of_time(out->object);
    out->zone = zone == Py_None ? NULL : zone;
    return read_nanosecond(work, out, work->datetime->TimeType);
}

/* ---- NumPy ---- */

static bool read_numpy_float(scalar *out) {
    out->kind = KIND_FLOAT;
    PyObject *nearest = PyNumber_Float(out->object);
    if (!nearest) {
        return false;
    }
    out->real = PyFloat_AS_DOUBLE(nearest);
    int is_same = isnan(out->real) ? 1 : PyObject_RichCompareBool(out->object, nearest, Py_EQ);
    Py_DECREF(nearest);
    out->is_too_fine = is_same == 0;
    return is_same >= 0;
}

static bool read_numpy_bool(scalar *out) {
    int truth = PyObject_IsTrue(out->object);
    out->kind = KIND_BOOL;
    out->magnitude = truth > 0;
    return truth >= 0;
}

/* ---- Telling them apart ---- */

static bool has_kind(scalar *out, value_kind kind) {
    out->kind = kind;
    return true;
}

value_kind container_kind(job *work, PyObject *object) {
    if (PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_MAPPING)) {
        return KIND_MAPPING;
    }
    if (PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_SEQUENCE)) {
        return PyMemoryView_Check(object) ? KIND_OTHER : KIND_SEQUENCE;
    }
    if (!job_is_instance(work, object, NUMPY_ARRAY_CLASS)) {
        return KIND_OTHER;
    }
    if (PyObject_Length(object) < 0) {
        PyErr_Clear(); /* it has no axes */
        return KIND_OTHER;
    }
    return KIND_SEQUENCE;
}

static bool read_from_other_module(job *work, scalar *out) {
    PyObject *object = out->object;
    if (job_is_instance(work, object, DECIMAL_CLASS)) {
        return has_kind(out, KIND_DECIMAL);
    }
    if (job_is_instance(work, object, UUID_CLASS)) {
        return has_kind(out, KIND_UUID);
    }
    if (object == job_loaded(work, PANDAS_NA) || object == job_loaded(work, NUMPY_MASKED)) {
        return has_kind(out, KIND_NULL);
    }
    if (job_is_instance(work, object, NUMPY_ARRAY_CLASS)) {
        return has_kind(out, container_kind(work, object));
    }
    if (job_is_instance(work, object, NUMPY_FLOAT_CLASS)) {
        return read_numpy_float(out);
    }
    if (job_is_instance(work, object, NUMPY_BOOL_CLASS)) {
        return read_numpy_bool(out);
    }
    if (job_is_instance(work, object, NUMPY_DATETIME_CLASS) ||
        job_is_instance(work, object, NUMPY_TIMEDELTA_CLASS)) {
        return scalar_read_numpy_time(out, object);
    }
    return PyIndex_Check(object) ? read_index(out, object) : has_kind(out, KIND_OTHER);
}

static bool read_temporal_or_other(job *work, scalar *out) {
    if (!work->datetime && job_loaded(work, DATETIME_API) && !job_import_datetime(work)) {
        return false;
    }
    const PyDateTime_CAPI *api = work->datetime;
    if (api && PyObject_TypeCheck(out->object, api->DateTimeType)) {
        return read_datetime(work, out);
    }
    if (api && PyObject_TypeCheck(out->object, api->DateType)) {
        out->when.seconds = (int64_t)days_of_date(out->object) * SECONDS_PER_DAY;
        return has_kind(out, KIND_DATE);
    }
    if (api && PyObject_TypeCheck(out->object, api->DeltaType)) {
        return read_timedelta(work, out);
    }
    if (api && PyObject_TypeCheck(out->object, api->TimeType)) {
        return read_time(work, out);
    }
    return read_from_other_module(work, out);
}

bool scalar_read(job *work, scalar *out, PyObject *object) {
    *out = (scalar){.object = object};
    if (!object || object == Py_None) {
        return has_kind(out, KIND_NULL);
    }
    if (PyBool_Check(object)) {
        out->magnitude = object == Py_True;
        return has_kind(out, KIND_BOOL);
    }
    if (PyLong_Check(object)) {
        return read_int(out, object);
    }
    if (PyUnicode_Check(object)) {
        return has_kind(out, KIND_TEXT);
    }
    if (PyBytes_Check(object) || PyMemoryView_Check(object)) {
        return has_kind(out, KIND_BYTES);
    }
    if (PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_SEQUENCE | Py_TPFLAGS_MAPPING)) {
        return has_kind(out, container_kind(work, object));
    }
    if (PyFloat_Check(object)) {
        out->real = PyFloat_AS_DOUBLE(object);
        return has_kind(out, KIND_FLOAT);
    }
    if (PyByteArray_Check(object)) {
        return has_kind(out, KIND_BYTES);
    }
    return read_temporal_or_other(work, out);
}
