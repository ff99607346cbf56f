/* The Series class. */
#include "arguments.h"
#include "convert/convert.h"
#include "field_object.h"
#include "gil.h"
#include "table_object.h"
#include "tables.h"

/* ---- Constructors ---- */

static PyObject *series_construct(PyObject *type, PyObject *const *args, size_t nargsf,
                                  PyObject *kwnames) {
    static const signature expected = {"Series", 2, 3, {"name", "values", "type"}};
    enum { NAME, VALUES, TYPE };
    module_state *state = class_state(type);
    PyObject *arguments[MAX_PARAMETERS] = {0};
    bow_string name = {0};
    if (parse_arguments(arguments, &expected, args, PyVectorcall_NARGS(nargsf), kwnames) < 0 ||
        parse_text(&name, arguments[NAME], "name") < 0) {
        return NULL;
    }
    const bow_field *field = NULL;
    if (is_given(arguments[TYPE])) {
        field = parse_type(state, arguments[TYPE]);
        if (!field) {
            return NULL;
        }
    }
    const bow_table *column = column_from_object(state, name, arguments[VALUES], field);
    bow_field_release(field);
    return wrap_table(state->series_type, column);
}

static PyObject *construct_basic(module_state *state, const signature *expected, bow_type type,
                                 PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames) {
    enum { NAME, VALUES };
    PyObject *arguments[MAX_PARAMETERS] = {0};
    bow_field description = {.type = type, .flags = ARROW_FLAG_NULLABLE};
    if (parse_arguments(arguments, expected, args, nargs, kwnames) < 0 ||
        parse_text(&description.name, arguments[NAME], "name") < 0) {
        return NULL;
    }
    const bow_field *field = create_field(state, &description);
    const bow_table *column =
        field ? column_from_object(state, field->name, arguments[VALUES], field) : NULL;
    bow_field_release(field);
    return wrap_table(state->series_type, column);
}

#define BASIC_CONSTRUCTOR(function, name, ...)                                                     \
    static PyObject *function(PyObject *type, PyObject *const *args, Py_ssize_t nargs,             \
                              PyObject *kwnames) {                                                 \
        static const signature expected = {name, 2, 2, {"name", "values"}};                        \
        return construct_basic(class_state(type), &expected, (bow_type){__VA_ARGS__}, args, nargs, \
                               kwnames);                                                           \
    }

BASIC_CONSTRUCTOR(series_int, "int", .id = BOW_TYPE_INT64)
BASIC_CONSTRUCTOR(series_float, "float", .id = BOW_TYPE_FLOAT64)
BASIC_CONSTRUCTOR(series_bool, "bool", .id = BOW_TYPE_BOOL)
BASIC_CONSTRUCTOR(series_string, "string", .id = BOW_TYPE_STRING)
BASIC_CONSTRUCTOR(series_date, "date", .id = BOW_TYPE_DATE32)
BASIC_CONSTRUCTOR(series_timestamp, "timestamp", .id = BOW_TYPE_TIMESTAMP, .unit = BOW_NANOSECOND)
BASIC_CONSTRUCTOR(series_time, "time", .id = BOW_TYPE_TIME64, .unit = BOW_NANOSECOND)

/* ---- Values ---- */

static PyObject *series_subscript(PyObject *self, PyObject *key) {
    if (PySlice_Check(key)) {
        return table_object_select_rows(self, key);
    }
    int64_t row = 0;
    if (parse_position(&row, key, table_of(self)->length, "row") < 0) {
        return NULL;
    }
    return value_to_object(state_of(self), table_of(self), row);
}

/* For reversed() and whatever else takes only sequences. */
static PyObject *series_item(PyObject *self, Py_ssize_t row) {
    if (row < 0 || row >= table_of(self)->length) {
        PyErr_SetString(PyExc_IndexError, "row out of range");
        return NULL;
    }
    return value_to_object(state_of(self), table_of(self), row);
}

static PyObject *series_to_list(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return values_to_list(state_of(self), table_of(self));
}

static PyObject *series_to_numpy(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return column_to_numpy(state_of(self), table_of(self));
}

static PyObject *series_as_array(PyObject *self, PyObject *const *args, Py_ssize_t nargs,
                                 PyObject *kwnames) {
    static const signature expected = {"__array__", 0, 2, {"dtype", "copy"}};
    PyObject *given[2] = {0};
    if (parse_arguments(given, &expected, args, nargs, kwnames) < 0) {
        return NULL;
    }
    PyObject *module = PyImport_ImportModule("bowstring._numpy");
    if (!module) {
        return NULL;
    }
    PyObject *array =
        PyObject_CallMethod(module, "as_array", "OOO", self, given[0] ? given[0] : Py_None,
                            given[1] ? given[1] : Py_None);
    Py_DECREF(module);
    return array;
}

static PyObject *series_export_array(PyObject *self, PyObject *const *args, Py_ssize_t nargs,
                                     PyObject *kwnames) {
    const bow_table *table = table_as_requested(self, args, nargs, kwnames);
    if (!table) {
        return NULL;
    }
    const bow_array *array = NULL;
    native_call call;
    call_begin(&call);
    bow_status status = table_to_array(&array, table, &call.error);
    bow_table_release(table);
    if (call_end(&call, state_of(self), status) < 0) {
        return NULL;
    }
    PyObject *capsules = capsules_from_array(state_of(self), array);
    bow_array_release(array);
    return capsules;
}

/* ---- Attributes ---- */

static PyObject *series_name(PyObject *self, void *Py_UNUSED(unused)) {
    return text_to_object(table_of(self)->field->name);
}

static PyObject *series_data_type(PyObject *self, void *Py_UNUSED(unused)) {
    return data_type_of(state_of(self), table_of(self)->field);
}

static PyObject *series_field(PyObject *self, void *Py_UNUSED(unused)) {
    return wrap_field(state_of(self)->field_type, bow_field_retain(table_of(self)->field));
}

static PyObject *series_null_count(PyObject *self, void *Py_UNUSED(unused)) {
    const bow_table *column = table_of(self);
    int64_t count = 0;
    for (int64_t i = 0; i < column->n_chunks; i++) {
        count += column->chunks[i]->null_count;
    }
    return PyLong_FromLongLong(count);
}

#define BASIC_METHOD(name, function, doc)                                                          \
    KEYWORD_METHOD(name, function, METH_CLASS, name "($type, /, name, values)\n--\n\n" doc)

static PyMethodDef series_methods[] = {
    BASIC_METHOD("int", series_int, "A column of 64-bit integers."),
    BASIC_METHOD("float", series_float, "A column of 64-bit floats."),
    BASIC_METHOD("bool", series_bool, "A column of bools."),
    BASIC_METHOD("string", series_string, "A column of text."),
    BASIC_METHOD("date", series_date, "A column of dates, or of days since 1970."),
    BASIC_METHOD("timestamp", series_timestamp,
                 "A column of naive datetimes, or of nanoseconds since 1970."),
    BASIC_METHOD("time", series_time, "A column of times, or of nanoseconds since midnight."),
    {"to_list", series_to_list, METH_NOARGS,
     "to_list($self, /)\n--\n\nThe values as Python objects, with None for nulls."},
    {"to_numpy", series_to_numpy, METH_NOARGS,
     "to_numpy($self, /)\n--\n\nThe values as a NumPy array, sharing memory where it can."},
    KEYWORD_METHOD("__array__", series_as_array, 0,
                   "__array__($self, /, dtype=None, copy=None)\n--\n\n"
                   "As to_numpy, but with None in an array of objects where that has a mask."),
    KEYWORD_METHOD("__arrow_c_array__", series_export_array, 0,
                   "__arrow_c_array__($self, /, requested_schema=None)\n--\n\n"
                   "Exports one array as an \"arrow_schema\" and an \"arrow_array\" capsule."),
    TABLE_OBJECT_METHODS,
    {0},
};

static PyGetSetDef series_getters[] = {
    {"name", series_name, NULL, "The column's name.", NULL},
    {"type", series_data_type, NULL, "The DataType.", NULL},
    {"field", series_field, NULL, "The Field, with nullability and metadata.", NULL},
    {"null_count", series_null_count, NULL, "The number of null slots.", NULL},
    {"nbytes", table_object_nbytes, NULL, "The bytes in the buffers that it refers to.", NULL},
    {0},
};

int series_init(PyObject *module, module_state *state) {
    static PyType_Slot slots[] = {
        {Py_tp_doc,
         "Series(name, values, type=None)\n--\n\n"
         "An immutable, named column.\n\n"
         "`values` is an iterable, a buffer such as a NumPy array, or an Arrow object; None is\n"
         "null. `type` is a DataType, its printed name or any object with __arrow_c_schema__,\n"
         "and is inferred when absent. Values convert exactly or raise."},
        {Py_tp_new, construct_by_vectorcall},
        {Py_tp_dealloc, table_object_dealloc},
        {Py_tp_repr, table_object_repr},
        {Py_tp_iter, series_iterate},
        {Py_sq_length, table_object_length},
        {Py_sq_item, series_item},
        {Py_mp_subscript, series_subscript},
        {Py_tp_methods, series_methods},
        {Py_tp_getset, series_getters},
        {0},
    };
    static PyType_Spec spec = {"bowstring.Series", sizeof(table_object), 0, CLASS_FLAGS, slots};
    return add_class(&state->series_type, module, &spec, series_construct);
}
