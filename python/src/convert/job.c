#include "job.h"

void job_begin(job *work, module_state *state) {
    *work = (job){.state = state, .until_signals = JOB_STRIDE, .row = -1};
}

static PyObject *compose_message(const job *work) {
    long long row = work->row;
    if (work->column && row >= 0) {
        return PyUnicode_FromFormat("column %R, row %lld: %U", work->column, row, work->reason);
    }
    if (work->column) {
        return PyUnicode_FromFormat("column %R: %U", work->column, work->reason);
    }
    return row >= 0 ? PyUnicode_FromFormat("row %lld: %U", row, work->reason)
                    : Py_NewRef(work->reason);
}

/* The exception has the attributes of an ArrowError, whatever its class. */
static void raise_refusal(const job *work) {
    PyObject *message = compose_message(work);
    PyObject *exception = message ? PyObject_CallOneArg(work->refusal, message) : NULL;
    PyObject *row = work->row < 0 ? Py_NewRef(Py_None) : PyLong_FromLongLong(work->row);
    if (exception && row && PyObject_SetAttrString(exception, "row", row) == 0 &&
        PyObject_SetAttrString(exception, "column", work->column ? work->column : Py_None) == 0) {
        PyErr_SetObject(work->refusal, exception);
    }
    Py_XDECREF(row);
    Py_XDECREF(exception);
    Py_XDECREF(message);
}

void job_end(job *work) {
    if (work->reason && !PyErr_Occurred()) {
        raise_refusal(work);
    }
    Py_CLEAR(work->reason);
    Py_CLEAR(work->column);
}

bool job_forgive(job *work) {
    if (!work->reason || work->refusal == PyExc_RuntimeError || PyErr_Occurred()) {
        return false;
    }
    Py_CLEAR(work->reason);
    Py_CLEAR(work->column);
    work->row = -1;
    return true;
}

static void set_refusal(job *work, PyObject *exception, const char *format, va_list arguments) {
    work->refusal = exception;
    Py_XSETREF(work->reason, PyUnicode_FromFormatV(format, arguments));
}

bool refuse(job *work, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_refusal(work, work->state->invalid_error, format, arguments);
    va_end(arguments);
    return false;
}

bool refuse_as(job *work, PyObject *exception, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_refusal(work, exception, format, arguments);
    va_end(arguments);
    return false;
}

/* blame_value fills in the empty reason, as only it is sure to have a Python object. */
bool refuse_kind(job *work) { return refuse_as(work, PyExc_TypeError, ""); }

/* A repr that is short and cheap, even for a container that is huge or holds itself. */
static PyObject *show_value(job *work, PyObject *value) {
    enum { LONGEST = 160 };
    PyObject *text = NULL;
    if (PyType_HasFeature(Py_TYPE(value), Py_TPFLAGS_SEQUENCE | Py_TPFLAGS_MAPPING)) {
        PyObject *short_repr = job_import(work, SHORT_REPR);
        text = short_repr ? PyObject_CallOneArg(short_repr, value) : NULL;
    } else {
        text = PyObject_Repr(value);
    }
    if (!text && PyErr_ExceptionMatches(PyExc_Exception)) {
        PyErr_Clear();
        return PyUnicode_FromFormat("<%s>", Py_TYPE(value)->tp_name);
    }
    if (text && PyUnicode_GetLength(text) > LONGEST) {
        PyObject *start = PyUnicode_Substring(text, 0, LONGEST);
        Py_SETREF(text, start ? PyUnicode_FromFormat("%U...", start) : NULL);
        Py_XDECREF(start);
    }
    return text;
}

/* A nested type goes by its bare name, since its children may not have been inferred yet. */
static PyObject *show_type(job *work, const bow_field *field) {
    if (!field) {
        return PyUnicode_FromString("an inferred type");
    }
    if (field->layout > BOW_LAYOUT_VIEW) {
        return PyUnicode_FromString(bow_type_name(field->type.id));
    }
    bow_buffer printed = {0};
    bow_error error;
    PyObject *text = bow_type_print(&printed, field, &error) == BOW_OK
                         ? name_to_object((bow_string){printed.data, printed.size})
                         : raise_error(work->state, &error);
    bow_buffer_release(&printed);
    return text;
}

bool blame_value(job *work, PyObject *value, const bow_field *field, int64_t row) {
    if (!work->reason || PyErr_Occurred()) {
        return false;
    }
    work->row = row;
    PyObject *shown = show_value(work, value);
    PyObject *type = shown ? show_type(work, field) : NULL;
    if (type && PyUnicode_GetLength(work->reason) == 0) {
        refuse_as(work, work->refusal, "cannot convert %U to %U: its type is %s", shown, type,
                  Py_TYPE(value)->tp_name);
    } else if (type) {
        refuse_as(work, work->refusal, "cannot convert %U to %U: %U", shown, type, work->reason);
    }
    Py_XDECREF(shown);
    Py_XDECREF(type);
    return false;
}

bool blame_column(job *work, bow_string name) {
    if (!work->reason || PyErr_Occurred()) {
        return false;
    }
    PyObject *path = name_to_object(name);
    if (path && work->column) {
        Py_SETREF(path, PyUnicode_FromFormat("%U.%U", path, work->column));
    }
    Py_XSETREF(work->column, path);
    return false;
}

bool job_fail(job *work, const bow_error *error) {
    if (error->status != BOW_OVERFLOW && error->status != BOW_INVALID) {
        raise_error(work->state, error);
        return false;
    }
    module_state *state = work->state;
    work->row = error->column[0] ? -1 : error->row; /* a child's row is not one of ours */
    return refuse_as(work, error->status == BOW_INVALID ? state->invalid_error : state->limit_error,
                     "%s", error->column[0] ? error->message : error->reason);
}

PyObject *name_to_object(bow_string name) {
    return PyUnicode_DecodeUTF8(name.data, (Py_ssize_t)name.size, "surrogateescape");
}

static bool is_extension(const bow_field *field, const char *name) {
    return bow_string_equals(bow_field_extension_name(field), bow_string_from(name));
}

bool field_is_uuid(const bow_field *field) {
    return field->type.id == BOW_TYPE_FIXED_BINARY && field->type.size == 16 &&
           is_extension(field, UUID_EXTENSION);
}

bool field_is_bool8(const bow_field *field) {
    return field->type.id == BOW_TYPE_INT8 && is_extension(field, "arrow.bool8");
}
