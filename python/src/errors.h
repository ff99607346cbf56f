/* The module's state, and the library's errors as Python exceptions. */
#ifndef BOWSTRING_PYTHON_ERRORS_H
#define BOWSTRING_PYTHON_ERRORS_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <bowstring/bowstring.h>

/* Every member is an object, or NULL, that the module traverses and clears. */
typedef struct module_state {
    PyObject *arrow_error; /* a ValueError, and the base of the next five */
    PyObject *invalid_error;
    PyObject *truncated_error;
    PyObject *unsupported_error;
    PyObject *limit_error;
    PyObject *producer_error;

    PyTypeObject *data_type_type;
    PyTypeObject *field_type;
    PyTypeObject *schema_type;
    PyTypeObject *series_type;
    PyTypeObject *series_iterator_type;
    PyTypeObject *frame_type;
    PyTypeObject *reader_type;
    PyTypeObject *writer_type;
    PyTypeObject *decoder_type;
    PyTypeObject *loss_type;

    PyObject *schema_method; /* the names of the three capsule methods */
    PyObject *array_method;
    PyObject *stream_method;

    PyObject *convert_cache; /* for convert/ to fill on first use */
} module_state;

/* Creates the exception classes and adds them to `module`. */
int errors_init(PyObject *module, module_state *state);

/* Raises the exception that stands for `error`, and returns NULL. An exception that is already set
 * is the cause of the failure, and is left as it is. */
PyObject *raise_error(module_state *state, const bow_error *error);

/* 0 for BOW_OK; otherwise raises, and returns -1. */
static inline int check_status(module_state *state, bow_status status, const bow_error *error) {
    if (status == BOW_OK) {
        return 0;
    }
    raise_error(state, error);
    return -1;
}

/* Removes and returns the exception that is set, or NULL. */
PyObject *take_exception(void);

/* Sets an exception that take_exception gave, and takes the reference. NULL clears. */
void restore_exception(PyObject *exception);

#endif
