/* The DataType class. */
#include "arguments.h"
#include "field_object.h"
#include "module.h"

PyObject *data_type_of(module_state *state, const bow_field *field) {
    static const char *const extension_keys[] = {"ARROW:extension:name",
                                                 "ARROW:extension:metadata"};
    bow_key_value kept[2];
    bow_field description = *field;
    description.name = bow_string_from("");
    description.flags |= ARROW_FLAG_NULLABLE;
    description.metadata = (bow_metadata){kept, 0};
    for (int i = 0; i < 2; i++) {
        bow_string value = bow_metadata_get(field->metadata, extension_keys[i]);
        if (value.data) {
            kept[description.metadata.count++] =
                (bow_key_value){bow_string_from(extension_keys[i]), value};
        }
    }
    return wrap_field(state->data_type_type, create_field(state, &description));
}

static PyObject *data_type_construct(PyObject *type, PyObject *const *args, size_t nargsf,
                                     PyObject *kwnames) {
    static const signature expected = {"DataType", 1, 1, {"type"}};
    PyObject *argument = NULL;
    if (parse_arguments(&argument, &expected, args, PyVectorcall_NARGS(nargsf), kwnames) < 0) {
        return NULL;
    }
    const bow_field *field = parse_type(class_state(type), argument);
    PyObject *result = field ? data_type_of(class_state(type), field) : NULL;
    bow_field_release(field);
    return result;
}

static PyObject *data_type_str(PyObject *self) {
    bow_buffer text = {0};
    bow_error error;
    bow_status status = bow_type_print(&text, field_of(self), &error);
    return printed_text(state_of(self), status, &text, &error);
}

static PyObject *data_type_name(PyObject *self, void *Py_UNUSED(unused)) {
    return PyUnicode_FromString(bow_type_name(field_of(self)->type.id));
}

static PyObject *data_type_format(PyObject *self, void *Py_UNUSED(unused)) {
    const bow_type *type = &field_of(self)->type;
    size_t size = bow_format_print(NULL, 0, type);
    char *format = PyMem_Malloc(size + 1);
    if (!format) {
        return PyErr_NoMemory();
    }
    bow_format_print(format, size + 1, type);
    PyObject *result = text_to_object((bow_string){format, size});
    PyMem_Free(format);
    return result;
}

static PyObject *data_type_unit(PyObject *self, void *Py_UNUSED(unused)) {
    const bow_type *type = &field_of(self)->type;
    bool has_unit = type->id >= BOW_TYPE_TIME32 && type->id <= BOW_TYPE_DURATION;
    return Py_BuildValue("z", has_unit ? bow_time_unit_name(type->unit) : NULL);
}

static PyObject *data_type_timezone(PyObject *self, void *Py_UNUSED(unused)) {
    const char *zone = field_of(self)->type.timezone;
    return zone ? text_to_object(bow_string_from(zone)) : Py_NewRef(Py_None);
}

static PyObject *optional_integer(bool is_present, int32_t value) {
    return is_present ? PyLong_FromLong(value) : Py_NewRef(Py_None);
}

static PyObject *data_type_precision(PyObject *self, void *Py_UNUSED(unused)) {
    const bow_type *type = &field_of(self)->type;
    return optional_integer(bow_type_is_decimal(type->id), type->precision);
}

static PyObject *data_type_scale(PyObject *self, void *Py_UNUSED(unused)) {
    const bow_type *type = &field_of(self)->type;
    return optional_integer(bow_type_is_decimal(type->id), type->scale);
}

static PyObject *data_type_size(PyObject *self, void *Py_UNUSED(unused)) {
    const bow_type *type = &field_of(self)->type;
    return optional_integer(type->id == BOW_TYPE_FIXED_BINARY || type->id == BOW_TYPE_FIXED_LIST,
                            type->size);
}

static PyObject *data_type_index_type(PyObject *self, void *Py_UNUSED(unused)) {
    const bow_field *field = field_of(self);
    bow_field indices = {.type.id = field->type.index};
    return field->dictionary ? data_type_of(state_of(self), &indices) : Py_NewRef(Py_None);
}

static PyObject *data_type_value_type(PyObject *self, void *Py_UNUSED(unused)) {
    const bow_field *field = field_of(self);
    switch (field->layout) {
    case BOW_LAYOUT_DICTIONARY: return data_type_of(state_of(self), field->dictionary);
    case BOW_LAYOUT_LIST:
    case BOW_LAYOUT_LIST_VIEW:
    case BOW_LAYOUT_FIXED_LIST:
    case BOW_LAYOUT_RUN_END:
        return data_type_of(state_of(self), &field->children[field->n_children - 1]);
    default: Py_RETURN_NONE;
    }
}

static PyGetSetDef data_type_getters[] = {
    {"name", data_type_name, NULL, "The name without parameters, such as \"timestamp\".", NULL},
    {"format", data_type_format, NULL, "The format string of the C Data interface.", NULL},
    {"fields", field_object_children, NULL, "The children of a nested type.", NULL},
    {"unit", data_type_unit, NULL, "The unit of a time, timestamp or duration, or None.", NULL},
    {"timezone", data_type_timezone, NULL, "The zone of a timestamp, or None.", NULL},
    {"precision", data_type_precision, NULL, "The digits of a decimal, or None.", NULL},
    {"scale", data_type_scale, NULL, "The digits after a decimal's point, or None.", NULL},
    {"size", data_type_size, NULL, "The bytes or items of a fixed-size type, or None.", NULL},
    {"index_type", data_type_index_type, NULL, "The type of a dictionary's indices, or None.",
     NULL},
    {"value_type", data_type_value_type, NULL,
     "The type of the values in a list, dictionary or run-end type, or None.", NULL},
    {"extension_name", field_object_extension_name, NULL, "The name of an extension type, or None.",
     NULL},
    {"metadata", field_object_metadata, NULL, "The entries that describe an extension type.", NULL},
    {0},
};

int data_type_init(PyObject *module, module_state *state) {
    static PyType_Slot slots[] = {
        {Py_tp_doc, "DataType(type)\n--\n\n"
                    "An Arrow type, from its printed name, such as \"list<int32>\", or from any\n"
                    "object with __arrow_c_schema__."},
        {Py_tp_new, construct_by_vectorcall},
        {Py_tp_dealloc, field_object_dealloc},
        {Py_tp_str, data_type_str},
        {Py_tp_repr, field_object_repr},
        {Py_tp_hash, field_object_hash},
        {Py_tp_richcompare, field_object_compare},
        {Py_tp_methods, field_object_methods},
        {Py_tp_getset, data_type_getters},
        {0},
    };
    static PyType_Spec spec = {"bowstring.DataType", sizeof(field_object), 0, CLASS_FLAGS, slots};
    return add_class(&state->data_type_type, module, &spec, data_type_construct);
}
