/* What DataType, Field and Schema share. */
#include "field_object.h"

#include "arguments.h"
#include "capsules.h"
#include "compat.h"
#include "module.h"
#include "pickling.h"

PyObject *wrap_field(PyTypeObject *type, const bow_field *field) {
    if (!field) {
        return NULL;
    }
    field_object *self = PyObject_New(field_object, type);
    if (!self) {
        bow_field_release(field);
        return NULL;
    }
    self->field = field;
    return (PyObject *)self;
}

/* ---- Fields from arguments ---- */

const bow_field *create_field(module_state *state, const bow_field *description) {
    /* The parts have passed the limits that they were read under. */
    static const bow_options unlimited = {
        .limits = {.depth = BOW_MAX_DEPTH, .fields = INT32_MAX, .metadata_bytes = INT64_MAX}};
    const bow_field *field = NULL;
    bow_error error;
    check_status(state, bow_field_create(&field, description, &unlimited, &error), &error);
    return field;
}

const bow_field *replace_metadata(module_state *state, const bow_field *field, PyObject *mapping) {
    metadata_argument metadata = {0};
    const bow_field *result = NULL;
    if (parse_metadata(&metadata, mapping) == 0) {
        bow_field description = *field;
        description.metadata = metadata.pairs;
        result = create_field(state, &description);
    }
    metadata_argument_clear(&metadata);
    return result;
}

typedef bow_status text_parser(const bow_field **, const char *, const bow_options *, bow_error *);

static const bow_field *field_from_text(module_state *state, PyObject *argument,
                                        text_parser *parse) {
    bow_string text = {0};
    if (parse_text(&text, argument, "a type") < 0) {
        return NULL;
    }
    if (strlen(text.data) != text.size) {
        PyErr_SetString(state->invalid_error, "the text of a type cannot contain NUL");
        return NULL;
    }
    const bow_field *field = NULL;
    bow_error error;
    check_status(state, parse(&field, text.data, NULL, &error), &error);
    return field;
}

/* Returns 1 with a field, 0 if the object has no schema to give, or -1 with an exception set. */
static int field_from_object(const bow_field **out, module_state *state, PyObject *object) {
    if (Py_IS_TYPE(object, state->data_type_type) || Py_IS_TYPE(object, state->field_type) ||
        Py_IS_TYPE(object, state->schema_type)) {
        *out = bow_field_retain(field_of(object));
        return 1;
    }
    PyObject *method = NULL;
    int found = PyObject_GetOptionalAttr(object, state->schema_method, &method);
    if (found <= 0) {
        return found;
    }
    PyObject *capsule = PyObject_CallNoArgs(method);
    Py_DECREF(method);
    *out = capsule ? field_from_capsule(state, capsule) : NULL;
    /* A foreign capsule's destructor may run Python code. */
    PyObject *pending = take_exception();
    Py_XDECREF(capsule);
    restore_exception(pending);
    return *out ? 1 : -1;
}

const bow_field *parse_type(module_state *state, PyObject *argument) {
    if (PyUnicode_Check(argument)) {
        return field_from_text(state, argument, bow_field_parse);
    }
    const bow_field *field = NULL;
    if (field_from_object(&field, state, argument) == 0) {
        refuse_type("a type", "a DataType, its name or an object with __arrow_c_schema__",
                    argument);
    }
    return field;
}

const bow_field *parse_named_type(module_state *state, bow_string name, PyObject *argument) {
    const bow_field *type = parse_type(state, argument);
    if (!type) {
        return NULL;
    }
    bow_field description = *type;
    description.name = name;
    const bow_field *field = create_field(state, &description);
    bow_field_release(type);
    return field;
}

/* A Field, anything that parse_type reads, or a pair of name and type. */
static const bow_field *parse_member(module_state *state, PyObject *item) {
    if (!PyTuple_Check(item) || PyTuple_GET_SIZE(item) != 2) {
        return parse_type(state, item);
    }
    bow_string name = {0};
    if (parse_text(&name, PyTuple_GET_ITEM(item, 0), "a field's name") < 0) {
        return NULL;
    }
    return parse_named_type(state, name, PyTuple_GET_ITEM(item, 1));
}

static const bow_schema *schema_from_members(module_state *state, PyObject *items) {
    Py_ssize_t count = PySequence_Fast_GET_SIZE(items);
    const bow_field **members = (const bow_field **)PyMem_Calloc((size_t)count, sizeof *members);
    bow_field *children = PyMem_Calloc((size_t)count, sizeof *children);
    Py_ssize_t n_parsed = 0;
    if (!members || !children) {
        PyErr_NoMemory();
    }
    for (; members && children && n_parsed < count; n_parsed++) {
        members[n_parsed] = parse_member(state, PySequence_Fast_GET_ITEM(items, n_parsed));
        if (!members[n_parsed]) {
            break;
        }
        children[n_parsed] = *members[n_parsed];
    }
    bow_schema description = {
        .type.id = BOW_TYPE_STRUCT, .n_children = count, .children = children};
    const bow_schema *schema = PyErr_Occurred() ? NULL : create_field(state, &description);
    for (Py_ssize_t i = 0; i < n_parsed; i++) {
        bow_field_release(members[i]);
    }
    PyMem_Free((void *)members);
    PyMem_Free(children);
    return schema;
}

const bow_schema *parse_schema(module_state *state, PyObject *argument) {
    if (PyUnicode_Check(argument)) {
        return field_from_text(state, argument, bow_schema_parse);
    }
    const bow_schema *schema = NULL;
    if (field_from_object(&schema, state, argument) == 0) {
        PyObject *items =
            PyDict_Check(argument) ? PyDict_Items(argument) : parse_items(argument, "a schema");
        schema = items ? schema_from_members(state, items) : NULL;
        Py_XDECREF(items);
    }
    if (schema && schema->type.id != BOW_TYPE_STRUCT) {
        PyErr_Format(PyExc_TypeError, "a schema must be a struct, not %s",
                     bow_type_name(schema->type.id));
        bow_field_release(schema);
        return NULL;
    }
    return schema;
}

/* ---- Parts of fields as Python objects ---- */

PyObject *text_to_object(bow_string text) {
    return PyUnicode_DecodeUTF8(text.data, (Py_ssize_t)text.size, "surrogateescape");
}

static PyObject *string_to_bytes(bow_string string) {
    return PyBytes_FromStringAndSize(string.data, (Py_ssize_t)string.size);
}

PyObject *metadata_to_dict(bow_metadata metadata) {
    PyObject *dict = PyDict_New();
    for (int64_t i = 0; dict && i < metadata.count; i++) {
        PyObject *key = string_to_bytes(metadata.entries[i].key);
        PyObject *value = key ? string_to_bytes(metadata.entries[i].value) : NULL;
        if (!value || !PyDict_SetDefault(dict, key, value)) {
            Py_CLEAR(dict);
        }
        Py_XDECREF(key);
        Py_XDECREF(value);
    }
    return dict;
}

PyObject *child_names(const bow_field *field) {
    PyObject *names = PyList_New((Py_ssize_t)field->n_children);
    for (Py_ssize_t i = 0; names && i < field->n_children; i++) {
        PyObject *name = text_to_object(field->children[i].name);
        PyList_SET_ITEM(names, i, name);
        if (!name) {
            Py_CLEAR(names);
        }
    }
    return names;
}

int has_child_named(const bow_field *field, PyObject *name) {
    bow_string text = {0};
    if (!PyUnicode_Check(name)) {
        return 0;
    }
    if (parse_text(&text, name, "a name") < 0) {
        return -1;
    }
    for (int64_t i = 0; i < field->n_children; i++) {
        if (bow_string_equals(field->children[i].name, text)) {
            return 1;
        }
    }
    return 0;
}

PyObject *printed_text(module_state *state, bow_status status, bow_buffer *text,
                       const bow_error *error) {
    while (text->size > 0 && text->data[text->size - 1] == '\n') {
        text->size--;
    }
    PyObject *result = status == BOW_OK ? text_to_object((bow_string){text->data, text->size})
                                        : raise_error(state, error);
    bow_buffer_release(text);
    return result;
}

/* ---- Slots, methods and getters ---- */

void field_object_dealloc(PyObject *self) {
    bow_field_release(field_of(self));
    free_instance(self);
}

/* Of nothing that any level of matching ignores. */
static Py_uhash_t hash_type(const bow_field *field) {
    Py_uhash_t hash = (Py_uhash_t)field->type.id * 4 + field->type.unit;
    for (int64_t i = 0; i < field->n_children; i++) {
        hash = hash * 1000003 + hash_type(&field->children[i]);
    }
    return field->dictionary ? hash * 1000003 + hash_type(field->dictionary) : hash;
}

Py_hash_t field_object_hash(PyObject *self) {
    const bow_field *field = field_of(self);
    Py_uhash_t hash = hash_type(field);
    for (size_t i = 0; i < field->name.size; i++) {
        hash = hash * 31 + (unsigned char)field->name.data[i];
    }
    return (Py_hash_t)(hash >> 1 ^ (hash & 1) << 16); /* never -1 */
}

PyObject *field_object_compare(PyObject *self, PyObject *other, int operation) {
    if (!Py_IS_TYPE(other, Py_TYPE(self)) || (operation != Py_EQ && operation != Py_NE)) {
        Py_RETURN_NOTIMPLEMENTED;
    }
    const bow_field *a = field_of(self);
    const bow_field *b = field_of(other);
    bool is_equal = bow_string_equals(a->name, b->name) &&
                    bow_field_is_nullable(a) == bow_field_is_nullable(b) &&
                    bow_field_match(a, b, BOW_MATCH_NULLABILITY, NULL) == BOW_OK;
    return PyBool_FromLong(is_equal == (operation == Py_EQ));
}

PyObject *field_object_repr(PyObject *self) {
    PyObject *text = PyObject_Str(self);
    PyObject *name = text ? PyType_GetName(Py_TYPE(self)) : NULL;
    PyObject *result = name ? PyUnicode_FromFormat("%U(%R)", name, text) : NULL;
    Py_XDECREF(name);
    Py_XDECREF(text);
    return result;
}

static PyObject *field_object_export(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return capsule_from_field(state_of(self), field_of(self));
}

PyObject *field_object_metadata(PyObject *self, void *Py_UNUSED(unused)) {
    return metadata_to_dict(field_of(self)->metadata);
}

PyObject *field_object_children(PyObject *self, void *Py_UNUSED(unused)) {
    const bow_field *field = field_of(self);
    PyObject *children = PyList_New((Py_ssize_t)field->n_children);
    for (Py_ssize_t i = 0; children && i < field->n_children; i++) {
        PyObject *child =
            wrap_field(state_of(self)->field_type, bow_field_retain(&field->children[i]));
        PyList_SET_ITEM(children, i, child);
        if (!child) {
            Py_CLEAR(children);
        }
    }
    return children;
}

PyObject *field_object_extension_name(PyObject *self, void *Py_UNUSED(unused)) {
    bow_string name = bow_field_extension_name(field_of(self));
    return name.data ? text_to_object(name) : Py_NewRef(Py_None);
}

PyMethodDef field_object_methods[] = {
    {"__arrow_c_schema__", field_object_export, METH_NOARGS, SCHEMA_METHOD_DOC},
    {"__reduce__", reduce_field_object, METH_NOARGS, "__reduce__($self, /)\n--\n\nFor pickle."},
    {0},
};
