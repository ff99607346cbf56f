/* What each file adds to the module, and the plumbing that the classes share. */
#ifndef BOWSTRING_PYTHON_MODULE_H
#define BOWSTRING_PYTHON_MODULE_H

#include "errors.h"

/* Each adds its classes or functions, or returns -1 with an exception set. */
int data_type_init(PyObject *module, module_state *state);
int field_init(PyObject *module, module_state *state);
int schema_init(PyObject *module, module_state *state);
int series_init(PyObject *module, module_state *state);
int series_iterator_init(PyObject *module, module_state *state);
int frame_init(PyObject *module, module_state *state);
int from_arrow_init(PyObject *module, module_state *state);
int pickling_init(PyObject *module, module_state *state);
int reading_init(PyObject *module, module_state *state);
int reader_init(PyObject *module, module_state *state);
int decoder_init(PyObject *module, module_state *state);
int writing_init(PyObject *module, module_state *state);
int writer_init(PyObject *module, module_state *state);
int repair_init(PyObject *module, module_state *state);

/* No class can be subclassed, so an object's type leads straight to the module. */
#define CLASS_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE)

/* A method table's entry for a function that takes its arguments as parse_arguments does. */
#define KEYWORD_METHOD(name, function, flags, doc)                                                 \
    {name, (PyCFunction)(void (*)(void))(function), METH_FASTCALL | METH_KEYWORDS | (flags), doc}

/* Creates a class and adds it to the module. With a `constructor`, the spec must have
 * construct_by_vectorcall as its Py_tp_new. */
int add_class(PyTypeObject **out, PyObject *module, PyType_Spec *spec, vectorcallfunc constructor);

/* A Py_tp_new that hands its arguments to the class's constructor. */
PyObject *construct_by_vectorcall(PyTypeObject *type, PyObject *args, PyObject *kwargs);

/* The last step of every Py_tp_dealloc. */
void free_instance(PyObject *self);

/* An `__enter__` that gives the object itself. */
PyObject *enter_self(PyObject *self, PyObject *unused);

/* The module state for an instance of one of the module's classes. */
static inline module_state *state_of(PyObject *self) {
    return PyType_GetModuleState(Py_TYPE(self));
}

/* The same for a class. */
static inline module_state *class_state(PyObject *type) {
    return PyType_GetModuleState((PyTypeObject *)type);
}

#endif
