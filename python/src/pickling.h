/* Pickles of the module's classes, which hold IPC. */
#ifndef BOWSTRING_PYTHON_PICKLING_H
#define BOWSTRING_PYTHON_PICKLING_H

#include "errors.h"

/* `__reduce__` of a DataType, Field or Schema. */
PyObject *reduce_field_object(PyObject *self, PyObject *unused);

/* `__reduce_ex__` of a Series or DataFrame. */
PyObject *reduce_table_object(PyObject *self, PyObject *protocol);

#endif
