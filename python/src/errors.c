/* The exception classes, and the library's errors as instances of them. */
#include "errors.h"

static int add_error(PyObject **out, PyObject *module, const char *name, PyObject *base,
                     PyObject *attributes, const char *doc) {
    *out = PyErr_NewExceptionWithDoc(name, doc, base, attributes);
    return *out ? PyModule_AddType(module, (PyTypeObject *)*out) : -1;
}

int errors_init(PyObject *module, module_state *state) {
    PyObject *unknown_place = Py_BuildValue("{sOsOsOsO}", "batch", Py_None, "column", Py_None,
                                            "row", Py_None, "byte_offset", Py_None);
    if (!unknown_place) {
        return -1;
    }
    int result = add_error(&state->arrow_error, module, "bowstring.ArrowError", PyExc_ValueError,
                           unknown_place,
                           "A fault in Arrow data or in its use.\n\n"
                           "`batch`, `column`, `row` and `byte_offset` say where, or are None.");
    Py_DECREF(unknown_place);
    const struct {
        PyObject **out;
        const char *name;
        const char *doc;
    } kinds[] = {
        {&state->invalid_error, "bowstring.InvalidError",
         "The data breaks the format's rules, or is not Arrow."},
        {&state->truncated_error, "bowstring.TruncatedError", "The input ends early."},
        {&state->unsupported_error, "bowstring.UnsupportedError",
         "The data is well formed, but outside the format that this version knows."},
        {&state->limit_error, "bowstring.LimitError",
         "The data is over a limit, or is more than one array of its type can hold."},
        {&state->producer_error, "bowstring.ProducerError",
         "Another library's stream failed while it was being read."},
    };
    for (size_t i = 0; result == 0 && i < sizeof kinds / sizeof *kinds; i++) {
        result =
            add_error(kinds[i].out, module, kinds[i].name, state->arrow_error, NULL, kinds[i].doc);
    }
    return result;
}

static PyObject *error_class(module_state *state, bow_status status) {
    switch (status) {
    case BOW_INVALID: return state->invalid_error;
    case BOW_TRUNCATED: return state->truncated_error;
    case BOW_UNSUPPORTED: return state->unsupported_error;
    case BOW_LIMIT:
    case BOW_OVERFLOW: return state->limit_error;
    case BOW_PRODUCER: return state->producer_error;
    case BOW_NO_MEMORY: return PyExc_MemoryError;
    case BOW_IO: return PyExc_OSError;
    default: return state->arrow_error;
    }
}

/* Takes `value`, which may be NULL after a failure. */
static int set_attribute(PyObject *exception, const char *name, PyObject *value) {
    int result = value ? PyObject_SetAttrString(exception, name, value) : -1;
    Py_XDECREF(value);
    return result;
}

static int set_position(PyObject *exception, const char *name, int64_t position) {
    return position < 0 ? 0 : set_attribute(exception, name, PyLong_FromLongLong(position));
}

static int set_place(PyObject *exception, const bow_error *error) {
    if (error->column[0] &&
        set_attribute(exception, "column", PyUnicode_FromString(error->column)) < 0) {
        return -1;
    }
    if (set_position(exception, "batch", error->batch) < 0 ||
        set_position(exception, "row", error->row) < 0) {
        return -1;
    }
    return set_position(exception, "byte_offset", error->byte_offset);
}

PyObject *raise_error(module_state *state, const bow_error *error) {
    if (PyErr_Occurred()) {
        return NULL;
    }
    PyObject *kind = error_class(state, error->status);
    /* Given an errno value, OSError picks its own subclass. */
    PyObject *exception =
        error->status == BOW_IO && error->system_code != 0
            ? PyObject_CallFunction(kind, "is", error->system_code, error->message)
            : PyObject_CallFunction(kind, "s", error->message);
    if (exception && set_place(exception, error) == 0) {
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    }
    Py_XDECREF(exception);
    return NULL;
}

#if PY_VERSION_HEX >= 0x030C0000

PyObject *take_exception(void) { return PyErr_GetRaisedException(); }

void restore_exception(PyObject *exception) { PyErr_SetRaisedException(exception); }

#else

PyObject *take_exception(void) {
    PyObject *kind = NULL;
    PyObject *exception = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&kind, &exception, &traceback);
    if (!kind) {
        return NULL;
    }
    PyErr_NormalizeException(&kind, &exception, &traceback);
    if (traceback) {
        PyException_SetTraceback(exception, traceback);
    }
    Py_XDECREF(traceback);
    Py_DECREF(kind);
    return exception;
}

void restore_exception(PyObject *exception) {
    if (exception) {
        PyErr_Restore(Py_NewRef(Py_TYPE(exception)), exception,
                      PyException_GetTraceback(exception));
    } else {
        PyErr_Clear();
    }
}

#endif
