/* The Field class. */
#include "arguments.h"
#include "field_object.h"
#include "module.h"

static bool has_key(bow_metadata metadata, bow_string key) {
    for (int64_t i = 0; i < metadata.count; i++) {
        if (bow_string_equals(metadata.entries[i].key, key)) {
            return true;
        }
    }
    return false;
}

/* The description's own entries stay unless replaced, since they may make it an extension type. */
static const bow_field *create_with_metadata(module_state *state, bow_field description,
                                             bow_metadata added) {
    bow_metadata own = description.metadata;
    bow_key_value *entries = PyMem_Calloc((size_t)(own.count + added.count), sizeof *entries);
    if (!entries) {
        PyErr_NoMemory();
        return NULL;
    }
    int64_t count = 0;
    for (int64_t i = 0; i < own.count; i++) {
        if (!has_key(added, own.entries[i].key)) {
            entries[count++] = own.entries[i];
        }
    }
    for (int64_t i = 0; i < added.count; i++) {
        entries[count++] = added.entries[i];
    }
    description.metadata = (bow_metadata){entries, count};
    const bow_field *field = create_field(state, &description);
    PyMem_Free(entries);
    return field;
}

static PyObject *field_construct(PyObject *type, PyObject *const *args, size_t nargsf,
                                 PyObject *kwnames) {
    static const signature expected = {"Field", 1, 2, {"name", "type", "nullable", "metadata"}};
    enum { NAME, TYPE, NULLABLE, METADATA };
    module_state *state = class_state(type);
    PyObject *arguments[MAX_PARAMETERS] = {0};
    if (parse_arguments(arguments, &expected, args, PyVectorcall_NARGS(nargsf), kwnames) < 0) {
        return NULL;
    }
    bool has_type = is_given(arguments[TYPE]);
    const bow_field *base = parse_type(state, arguments[has_type ? TYPE : NAME]);
    if (!base) {
        return NULL;
    }
    bow_field description = *base;
    bool nullable = bow_field_is_nullable(base);
    metadata_argument metadata = {0};
    const bow_field *field = NULL;
    if ((!has_type || parse_text(&description.name, arguments[NAME], "name") == 0) &&
        (!is_given(arguments[NULLABLE]) || parse_flag(&nullable, arguments[NULLABLE]) == 0) &&
        parse_metadata(&metadata, arguments[METADATA]) == 0) {
        description.flags &= ~ARROW_FLAG_NULLABLE;
        description.flags |= nullable ? ARROW_FLAG_NULLABLE : 0;
        field = create_with_metadata(state, description, metadata.pairs);
    }
    metadata_argument_clear(&metadata);
    bow_field_release(base);
    return wrap_field(state->field_type, field);
}

static PyObject *field_str(PyObject *self) {
    bow_buffer text = {0};
    bow_error error;
    bow_status status = bow_field_print(&text, field_of(self), &error);
    return printed_text(state_of(self), status, &text, &error);
}

static PyObject *field_name(PyObject *self, void *Py_UNUSED(unused)) {
    return text_to_object(field_of(self)->name);
}

static PyObject *field_data_type(PyObject *self, void *Py_UNUSED(unused)) {
    return data_type_of(state_of(self), field_of(self));
}

static PyObject *field_nullable(PyObject *self, void *Py_UNUSED(unused)) {
    return PyBool_FromLong(bow_field_is_nullable(field_of(self)));
}

static PyObject *field_id(PyObject *self, void *Py_UNUSED(unused)) {
    int32_t id = bow_field_id(field_of(self));
    return id >= 0 ? PyLong_FromLong(id) : Py_NewRef(Py_None);
}

static PyGetSetDef field_getters[] = {
    {"name", field_name, NULL, "The name.", NULL},
    {"type", field_data_type, NULL, "The DataType.", NULL},
    {"nullable", field_nullable, NULL, "Whether the field is declared to allow nulls.", NULL},
    {"metadata", field_object_metadata, NULL, "The metadata, as a dict of bytes.", NULL},
    {"extension_name", field_object_extension_name, NULL, "ARROW:extension:name, or None.", NULL},
    {"field_id", field_id, NULL, "PARQUET:field_id as a number, or None.", NULL},
    {0},
};

int field_init(PyObject *module, module_state *state) {
    static PyType_Slot slots[] = {
        {Py_tp_doc, "Field(name, type=None, *, nullable=None, metadata=None)\n--\n\n"
                    "A named type. Without `type`, the first argument is a whole field: text such\n"
                    "as \"id: int64 not null\", or any object with __arrow_c_schema__."},
        {Py_tp_new, construct_by_vectorcall},
        {Py_tp_dealloc, field_object_dealloc},
        {Py_tp_str, field_str},
        {Py_tp_repr, field_object_repr},
        {Py_tp_hash, field_object_hash},
        {Py_tp_richcompare, field_object_compare},
        {Py_tp_methods, field_object_methods},
        {Py_tp_getset, field_getters},
        {0},
    };
    static PyType_Spec spec = {"bowstring.Field", sizeof(field_object), 0, CLASS_FLAGS, slots};
    return add_class(&state->field_type, module, &spec, field_construct);
}
