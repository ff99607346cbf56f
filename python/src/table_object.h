/* What Series and DataFrame share: each is an immutable bow_table. */
#ifndef BOWSTRING_PYTHON_TABLE_OBJECT_H
#define BOWSTRING_PYTHON_TABLE_OBJECT_H

#include "capsules.h"
#include "module.h"
#include "pickling.h"

typedef struct table_object {
    PyObject ob_base;
    const bow_table *table;
} table_object;

static inline const bow_table *table_of(PyObject *self) { return ((table_object *)self)->table; }

/* An instance of either class. It takes `table`, which may be NULL after a failure. */
PyObject *wrap_table(PyTypeObject *type, const bow_table *table);

/* The same for a table of one array. */
PyObject *wrap_array(PyTypeObject *type, const bow_array *array);

/* A column called `name` from what Series accepts as values, or NULL with an exception set. `type`
 * may be NULL. */
const bow_table *column_from_object(module_state *state, bow_string name, PyObject *values,
                                    const bow_field *type);

/* An iterator of a Series' values. */
PyObject *series_iterate(PyObject *series);

/* The table as a capsule method's arguments ask for it, or NULL with an exception set. */
const bow_table *table_as_requested(PyObject *self, PyObject *const *args, Py_ssize_t nargs,
                                    PyObject *kwnames);

/* The rows that a slice object selects. */
PyObject *table_object_select_rows(PyObject *self, PyObject *slice);

/* ---- Slots and methods ---- */

void table_object_dealloc(PyObject *self);
Py_ssize_t table_object_length(PyObject *self);
PyObject *table_object_repr(PyObject *self);
PyObject *table_object_html(PyObject *self, PyObject *unused);
PyObject *table_object_nbytes(PyObject *self, void *unused);
PyObject *table_object_equals(PyObject *self, PyObject *other);
PyObject *table_object_slice(PyObject *self, PyObject *const *args, Py_ssize_t nargs,
                             PyObject *kwnames);
PyObject *table_object_rechunk(PyObject *self, PyObject *const *args, Py_ssize_t nargs,
                               PyObject *kwnames);
PyObject *table_object_export_schema(PyObject *self, PyObject *unused);
PyObject *table_object_export_stream(PyObject *self, PyObject *const *args, Py_ssize_t nargs,
                                     PyObject *kwnames);

/* clang-format off */
#define TABLE_OBJECT_METHODS                                                                       \
    KEYWORD_METHOD("slice", table_object_slice, 0,                                                 \
        "slice($self, /, offset, length=None)\n--\n\n"                                             \
        "Up to `length` rows from `offset`, sharing memory. A negative offset counts from the\n"   \
        "end."),                                                                                   \
    KEYWORD_METHOD("rechunk", table_object_rechunk, 0,                                             \
        "rechunk($self, /, rows=None)\n--\n\n"                                                     \
        "The same values in one chunk, or in chunks of `rows` each."),                             \
    {"equals", table_object_equals, METH_O,                                                        \
        "equals($self, other, /)\n--\n\n"                                                          \
        "Whether types and values are the same, however they are chunked."},                       \
    {"__arrow_c_schema__", table_object_export_schema, METH_NOARGS, SCHEMA_METHOD_DOC},            \
    KEYWORD_METHOD("__arrow_c_stream__", table_object_export_stream, 0,                            \
        "__arrow_c_stream__($self, /, requested_schema=None)\n--\n\n"                              \
        "Exports the chunks as an \"arrow_array_stream\" capsule, sharing memory."),               \
    {"__reduce_ex__", reduce_table_object, METH_O,                                                 \
        "__reduce_ex__($self, protocol, /)\n--\n\nFor pickle."},                                   \
    {"_repr_html_", table_object_html, METH_NOARGS,                                                \
        "_repr_html_($self, /)\n--\n\nThe first and last rows as an HTML table."}
/* clang-format on */

#endif
