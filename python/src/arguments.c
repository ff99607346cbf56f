/* Reading the arguments of calls. */
#include "arguments.h"

static int find_name(PyObject *text, const char *const *names) {
    for (int i = 0; names[i]; i++) {
        if (PyUnicode_CompareWithASCIIString(text, names[i]) == 0) {
            return i;
        }
    }
    return -1;
}

int parse_arguments(PyObject **out, const signature *expected, PyObject *const *args,
                    Py_ssize_t nargs, PyObject *kwnames) {
    if (nargs > expected->n_positional) {
        PyErr_Format(PyExc_TypeError, "%s() takes at most %d positional argument%s (%zd given)",
                     expected->function, expected->n_positional,
                     expected->n_positional == 1 ? "" : "s", nargs);
        return -1;
    }
    for (Py_ssize_t i = 0; i < nargs; i++) {
        out[i] = args[i];
    }
    for (Py_ssize_t i = 0; kwnames && i < PyTuple_GET_SIZE(kwnames); i++) {
        PyObject *name = PyTuple_GET_ITEM(kwnames, i);
        int place = find_name(name, expected->names);
        if (place < 0 || out[place]) {
            PyErr_Format(PyExc_TypeError, "%s() got %s argument %R", expected->function,
                         place < 0 ? "an unexpected keyword" : "multiple values for", name);
            return -1;
        }
        out[place] = args[nargs + i];
    }
    for (int i = 0; i < expected->n_required; i++) {
        if (!out[i]) {
            PyErr_Format(PyExc_TypeError, "%s() missing required argument '%s'", expected->function,
                         expected->names[i]);
            return -1;
        }
    }
    return 0;
}

int refuse_type(const char *what, const char *expected, PyObject *argument) {
    PyErr_Format(PyExc_TypeError, "%s must be %s, not %.100s", what, expected,
                 Py_TYPE(argument)->tp_name);
    return -1;
}

int parse_flag(bool *out, PyObject *argument) {
    int truth = argument ? PyObject_IsTrue(argument) : *out;
    *out = truth > 0;
    return truth < 0 ? -1 : 0;
}

int parse_integer(int64_t *out, PyObject *argument, const char *what, int64_t minimum) {
    if (!is_given(argument)) {
        return 0;
    }
    if (!PyIndex_Check(argument)) {
        return refuse_type(what, "an integer", argument);
    }
    long long value = PyLong_AsLongLong(argument);
    if (value == -1 && PyErr_Occurred()) {
        return -1;
    }
    if (value < minimum) {
        PyErr_Format(PyExc_ValueError, "%s must be at least %lld, not %lld", what,
                     (long long)minimum, value);
        return -1;
    }
    *out = value;
    return 0;
}

int parse_choice(int *out, PyObject *argument, const char *what, const char *const *choices) {
    if (!argument) {
        return 0;
    }
    if (!PyUnicode_Check(argument)) {
        return refuse_type(what, "a str", argument);
    }
    *out = find_name(argument, choices);
    if (*out >= 0) {
        return 0;
    }
    PyObject *listed = PyUnicode_FromFormat("'%s'", choices[0]);
    for (int i = 1; listed && choices[i]; i++) {
        Py_SETREF(listed, PyUnicode_FromFormat("%U%s'%s'", listed, choices[i + 1] ? ", " : " or ",
                                               choices[i]));
    }
    if (listed) {
        PyErr_Format(PyExc_ValueError, "%s must be %U, not %R", what, listed, argument);
        Py_DECREF(listed);
    }
    return -1;
}

int parse_text(bow_string *out, PyObject *argument, const char *what) {
    if (!PyUnicode_Check(argument)) {
        return refuse_type(what, "a str", argument);
    }
    Py_ssize_t size = 0;
    out->data = PyUnicode_AsUTF8AndSize(argument, &size);
    out->size = (size_t)size;
    return out->data ? 0 : -1;
}

PyObject *parse_items(PyObject *argument, const char *what) {
    bool is_iterable = Py_TYPE(argument)->tp_iter || PySequence_Check(argument);
    if (!is_iterable || PyUnicode_Check(argument) || PyBytes_Check(argument)) {
        refuse_type(what, "a list", argument);
        return NULL;
    }
    return PySequence_Tuple(argument);
}

int parse_position(int64_t *out, PyObject *argument, int64_t count, const char *what) {
    int overflow = 0;
    long long position = PyLong_AsLongLongAndOverflow(argument, &overflow);
    if (position == -1 && PyErr_Occurred()) {
        return -1;
    }
    if (overflow || position < -count || position >= count) {
        PyErr_Format(PyExc_IndexError, "%s %S is out of range: there are %lld", what, argument,
                     (long long)count);
        return -1;
    }
    *out = position < 0 ? position + count : position;
    return 0;
}

int parse_child(int64_t *out, const bow_field *field, PyObject *key) {
    if (PyIndex_Check(key)) {
        return parse_position(out, key, field->n_children, "column");
    }
    bow_string name = {0};
    if (parse_text(&name, key, "a column's name") < 0) {
        return -1;
    }
    bow_error error;
    if (bow_field_find(out, field, name, &error) != BOW_OK) {
        PyErr_SetString(PyExc_KeyError, error.message);
        return -1;
    }
    return 0;
}

static int parse_metadata_string(bow_string *out, PyObject *argument) {
    static const char what[] = "a metadata key or value";
    if (PyBytes_Check(argument)) {
        *out = (bow_string){PyBytes_AS_STRING(argument), (size_t)PyBytes_GET_SIZE(argument)};
        return 0;
    }
    return PyUnicode_Check(argument) ? parse_text(out, argument, what)
                                     : refuse_type(what, "str or bytes", argument);
}

int parse_metadata(metadata_argument *out, PyObject *argument) {
    if (!is_given(argument)) {
        return 0;
    }
    if (!PyObject_HasAttrString(argument, "keys")) {
        return refuse_type("metadata", "a mapping", argument);
    }
    /* A dict of our own, which no other thread can change. */
    out->items = PyObject_CallOneArg((PyObject *)&PyDict_Type, argument);
    if (!out->items) {
        return -1;
    }
    bow_key_value *entries = PyMem_Calloc((size_t)PyDict_Size(out->items), sizeof *entries);
    if (!entries) {
        PyErr_NoMemory();
        return -1;
    }
    out->pairs.entries = entries;
    PyObject *key = NULL;
    PyObject *value = NULL;
    for (Py_ssize_t cursor = 0; PyDict_Next(out->items, &cursor, &key, &value);) {
        bow_key_value *entry = &entries[out->pairs.count++];
        if (parse_metadata_string(&entry->key, key) < 0 ||
            parse_metadata_string(&entry->value, value) < 0) {
            return -1;
        }
    }
    return 0;
}

void metadata_argument_clear(metadata_argument *metadata) {
    PyMem_Free((void *)metadata->pairs.entries);
    Py_XDECREF(metadata->items);
}
