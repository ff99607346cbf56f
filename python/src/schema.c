/* The Schema class. */
#include "arguments.h"
#include "field_object.h"
#include "module.h"

PyObject *schema_of(module_state *state, const bow_schema *schema) {
    if (schema->name.size == 0 && schema->flags == 0) {
        return wrap_field(state->schema_type, bow_field_retain(schema));
    }
    /* Producers differ in what they give the root, and that must not make schemas unequal. */
    bow_schema description = *schema;
    description.name = bow_string_from("");
    description.flags = 0;
    return wrap_field(state->schema_type, create_field(state, &description));
}

static PyObject *schema_construct(PyObject *type, PyObject *const *args, size_t nargsf,
                                  PyObject *kwnames) {
    static const signature expected = {"Schema", 1, 1, {"fields", "metadata"}};
    enum { FIELDS, METADATA };
    module_state *state = class_state(type);
    PyObject *arguments[MAX_PARAMETERS] = {0};
    if (parse_arguments(arguments, &expected, args, PyVectorcall_NARGS(nargsf), kwnames) < 0) {
        return NULL;
    }
    const bow_schema *schema = parse_schema(state, arguments[FIELDS]);
    if (schema && is_given(arguments[METADATA])) {
        const bow_schema *bare = schema;
        schema = replace_metadata(state, bare, arguments[METADATA]);
        bow_field_release(bare);
    }
    PyObject *result = schema ? schema_of(state, schema) : NULL;
    bow_field_release(schema);
    return result;
}

static PyObject *schema_str(PyObject *self) {
    bow_buffer text = {0};
    bow_error error;
    bow_status status = bow_schema_print(&text, field_of(self), &error);
    return printed_text(state_of(self), status, &text, &error);
}

static PyObject *schema_repr(PyObject *self) {
    PyObject *fields = field_object_children(self, NULL);
    PyObject *result = fields ? PyUnicode_FromFormat("Schema(%R)", fields) : NULL;
    Py_XDECREF(fields);
    return result;
}

static Py_ssize_t schema_length(PyObject *self) { return (Py_ssize_t)field_of(self)->n_children; }

static int schema_contains(PyObject *self, PyObject *name) {
    return has_child_named(field_of(self), name);
}

static PyObject *schema_subscript(PyObject *self, PyObject *key) {
    const bow_schema *schema = field_of(self);
    int64_t index = 0;
    if (parse_child(&index, schema, key) < 0) {
        return NULL;
    }
    return wrap_field(state_of(self)->field_type, bow_field_retain(&schema->children[index]));
}

static PyObject *schema_iterate(PyObject *self) {
    PyObject *fields = field_object_children(self, NULL);
    PyObject *iterator = fields ? PyObject_GetIter(fields) : NULL;
    Py_XDECREF(fields);
    return iterator;
}

static PyObject *schema_names(PyObject *self, void *Py_UNUSED(unused)) {
    return child_names(field_of(self));
}

static PyObject *schema_types(PyObject *self, void *Py_UNUSED(unused)) {
    const bow_schema *schema = field_of(self);
    PyObject *types = PyList_New((Py_ssize_t)schema->n_children);
    for (Py_ssize_t i = 0; types && i < schema->n_children; i++) {
        PyObject *type = data_type_of(state_of(self), &schema->children[i]);
        PyList_SET_ITEM(types, i, type);
        if (!type) {
            Py_CLEAR(types);
        }
    }
    return types;
}

static PyGetSetDef schema_getters[] = {
    {"fields", field_object_children, NULL, "The Field of each column.", NULL},
    {"names", schema_names, NULL, "The name of each column.", NULL},
    {"types", schema_types, NULL, "The DataType of each column.", NULL},
    {"metadata", field_object_metadata, NULL, "The metadata, as a dict of bytes.", NULL},
    {0},
};

int schema_init(PyObject *module, module_state *state) {
    static PyType_Slot slots[] = {
        {Py_tp_doc,
         "Schema(fields, *, metadata=None)\n--\n\n"
         "The columns of a frame: from a list of Fields, a dict of names to types, text\n"
         "such as \"sym: string, qty: int64\", or any object with __arrow_c_schema__."},
        {Py_tp_new, construct_by_vectorcall},
        {Py_tp_dealloc, field_object_dealloc},
        {Py_tp_str, schema_str},
        {Py_tp_repr, schema_repr},
        {Py_tp_hash, field_object_hash},
        {Py_tp_richcompare, field_object_compare},
        {Py_tp_iter, schema_iterate},
        {Py_mp_length, schema_length},
        {Py_mp_subscript, schema_subscript},
        {Py_sq_contains, schema_contains},
        {Py_tp_methods, field_object_methods},
        {Py_tp_getset, schema_getters},
        {0},
    };
    static PyType_Spec spec = {"bowstring.Schema", sizeof(field_object), 0, CLASS_FLAGS, slots};
    return add_class(&state->schema_type, module, &spec, schema_construct);
}
