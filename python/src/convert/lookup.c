/* Finding objects in other modules, at the first moment that they are needed. */
#include "job.h"

/* With no module it is an interned name; with no attribute, the module itself. */
static const struct {
    const char *module;
    const char *attribute;
} sources[LOOKUP_COUNT] = {
    [DATETIME_API] = {"datetime", "datetime_CAPI"},
    [DECIMAL_CLASS] = {"decimal", "Decimal"},
    [UUID_CLASS] = {"uuid", "UUID"},
    [SHORT_REPR] = {"bowstring._brief", "brief"},
    [NANO_DATETIME_CLASS] = {"bowstring.temporal", "NanoDatetime"},
    [NANO_TIME_CLASS] = {"bowstring.temporal", "NanoTime"},
    [NANO_TIMEDELTA_CLASS] = {"bowstring.temporal", "NanoTimedelta"},
    [ZONE_FROM_NAME] = {"bowstring._zones", "zone_from_name"},
    [ZONE_NAME] = {"bowstring._zones", "zone_name"},
    [NUMPY_MODULE] = {"numpy", NULL},
    [NUMPY_ARRAY_CLASS] = {"numpy", "ndarray"},
    [NUMPY_BOOL_CLASS] = {"numpy", "bool_"},
    [NUMPY_FLOAT_CLASS] = {"numpy", "floating"},
    [NUMPY_DATETIME_CLASS] = {"numpy", "datetime64"},
    [NUMPY_TIMEDELTA_CLASS] = {"numpy", "timedelta64"},
    [NUMPY_MASKED] = {"numpy.ma", "masked"},
    [NUMPY_MASKED_ARRAY_CLASS] = {"numpy.ma", "MaskedArray"},
    [NUMPY_MASK_OF] = {"numpy.ma", "getmaskarray"},
    [PANDAS_NA] = {"pandas", "NA"},
    [PANDAS_NAT] = {"pandas", "NaT"},
    [PANDAS_TIMESTAMP_CLASS] = {"pandas", "Timestamp"},
    [PANDAS_TIMEDELTA_CLASS] = {"pandas", "Timedelta"},
    [NAME_FROMUTC] = {NULL, "fromutc"},
    [NAME_UTCOFFSET] = {NULL, "utcoffset"},
    [NAME_NANOSECOND] = {NULL, "nanosecond"},
    [NAME_NANOSECOND_SLOT] = {NULL, "_nanosecond"},
};

int convert_init(PyObject *Py_UNUSED(module), module_state *state) {
    state->convert_cache = PyDict_New();
    return state->convert_cache ? 0 : -1;
}

static PyObject *module_if_loaded(const char *name) {
    PyObject *key = PyUnicode_FromString(name);
    PyObject *module = key ? PyImport_GetModule(key) : NULL;
    Py_XDECREF(key);
    return module;
}

static PyObject *fetch(lookup which, bool may_import) {
    const char *name = sources[which].module;
    const char *attribute = sources[which].attribute;
    if (!name) {
        return PyUnicode_InternFromString(attribute);
    }
    PyObject *found = may_import ? PyImport_ImportModule(name) : module_if_loaded(name);
    if (found && attribute) {
        Py_SETREF(found, PyObject_GetAttrString(found, attribute));
    }
    return found;
}

/* Entries of the cache are never replaced or removed, so any thread may borrow them. */
static PyObject *find(job *work, lookup which, bool may_import) {
    PyObject *key = PyLong_FromLong(which);
    if (!key) {
        return NULL;
    }
    PyObject *found = PyDict_GetItemWithError(work->state->convert_cache, key);
    if (!found && !PyErr_Occurred()) {
        PyObject *fetched = fetch(which, may_import);
        found = fetched ? PyDict_SetDefault(work->state->convert_cache, key, fetched) : NULL;
        Py_XDECREF(fetched);
    }
    Py_DECREF(key);
    return work->found[which] = found;
}

PyObject *job_import(job *work, lookup which) {
    return work->found[which] ? work->found[which] : find(work, which, true);
}

PyObject *job_loaded(job *work, lookup which) {
    uint64_t bit = UINT64_C(1) << which;
    if (!work->found[which] && !(work->not_loaded & bit) && !find(work, which, false)) {
        PyErr_Clear(); /* a module that is blocked, or only partly imported */
        work->not_loaded |= bit;
    }
    return work->found[which];
}

bool job_is_instance(job *work, PyObject *value, lookup which) {
    PyObject *type = job_loaded(work, which);
    return type && PyType_Check(type) && PyObject_TypeCheck(value, (PyTypeObject *)type);
}

bool job_import_datetime(job *work) {
    if (!work->datetime) {
        PyObject *capsule = job_import(work, DATETIME_API);
        work->datetime = capsule ? PyCapsule_GetPointer(capsule, PyDateTime_CAPSULE_NAME) : NULL;
    }
    return work->datetime != NULL;
}
