/* What DataType, Field and Schema share: each is an immutable bow_field. */
#ifndef BOWSTRING_PYTHON_FIELD_OBJECT_H
#define BOWSTRING_PYTHON_FIELD_OBJECT_H

#include "errors.h"

typedef struct field_object {
    PyObject ob_base;
    const bow_field *field;
} field_object;

static inline const bow_field *field_of(PyObject *self) { return ((field_object *)self)->field; }

/* An instance of one of the three classes. It takes `field`, which may be NULL after a failure. */
PyObject *wrap_field(PyTypeObject *type, const bow_field *field);

/* ---- Each of these gives a field of the caller's own, or NULL with an exception set. ---- */

/* The field that a description describes. */
const bow_field *create_field(module_state *state, const bow_field *description);

/* From text, or any object with `__arrow_c_schema__`. */
const bow_field *parse_type(module_state *state, PyObject *argument);

/* The same for the type of a struct, from a list of Fields or a dict of names to types as well. */
const bow_schema *parse_schema(module_state *state, PyObject *argument);

/* The type that parse_type reads, under `name`. */
const bow_field *parse_named_type(module_state *state, bow_string name, PyObject *argument);

/* `field` with a mapping as its metadata. */
const bow_field *replace_metadata(module_state *state, const bow_field *field, PyObject *mapping);

/* ---- Parts of fields as Python objects ---- */

/* A struct field as a Schema. */
PyObject *schema_of(module_state *state, const bow_schema *schema);

/* The DataType of a field, without its name, its nullability or most of its metadata. */
PyObject *data_type_of(module_state *state, const bow_field *field);

/* A name as a str. */
PyObject *text_to_object(bow_string text);

/* A dict of bytes. Of equal keys the first counts. */
PyObject *metadata_to_dict(bow_metadata metadata);

/* A list of the names of a field's children. */
PyObject *child_names(const bow_field *field);

/* Whether a child has this name, for `in`. */
int has_child_named(const bow_field *field, PyObject *name);

/* Turns the outcome of a printing call into a str, and releases the buffer. */
PyObject *printed_text(module_state *state, bow_status status, bow_buffer *text,
                       const bow_error *error);

/* ---- Slots, methods and getters ---- */

void field_object_dealloc(PyObject *self);
Py_hash_t field_object_hash(PyObject *self);
PyObject *field_object_compare(PyObject *self, PyObject *other, int operation);
PyObject *field_object_repr(PyObject *self);
PyObject *field_object_metadata(PyObject *self, void *unused);
PyObject *field_object_children(PyObject *self, void *unused);
PyObject *field_object_extension_name(PyObject *self, void *unused);

/* `__arrow_c_schema__` and `__reduce__`. */
extern PyMethodDef field_object_methods[];

#endif
