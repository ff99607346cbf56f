/* The Arrow PyCapsule interface: making capsules, and opening other libraries'. */
#ifndef BOWSTRING_PYTHON_CAPSULES_H
#define BOWSTRING_PYTHON_CAPSULES_H

#include "errors.h"

/* An "arrow_schema" capsule. */
PyObject *capsule_from_field(module_state *state, const bow_field *field);

/* The pair of an "arrow_schema" and an "arrow_array" capsule. */
PyObject *capsules_from_array(module_state *state, const bow_array *array);

/* An "arrow_array_stream" capsule. It takes `reader`, even on failure. */
PyObject *capsule_from_reader(module_state *state, bow_reader *reader);

/* These move a capsule's struct to `out`, or return -1 with an exception set. */
int capsule_take_schema(struct ArrowSchema *out, module_state *state, PyObject *capsule);
int capsule_take_array(struct ArrowArray *out, module_state *state, PyObject *capsule);
int capsule_take_stream(struct ArrowArrayStream *out, module_state *state, PyObject *capsule);

/* A copy of the field in an "arrow_schema" capsule, which is left as it is. */
const bow_field *field_from_capsule(module_state *state, PyObject *capsule);

/* Reads the arguments of a capsule method that takes `requested_schema`. `*out` is a field to
 * convert `own` to, or NULL if none was asked for or the request cannot be met without loss. */
int parse_requested_schema(const bow_field **out, module_state *state, const bow_field *own,
                           PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames);

#define SCHEMA_METHOD_DOC                                                                          \
    "__arrow_c_schema__($self, /)\n--\n\nExports the type as an \"arrow_schema\" capsule."

#endif
