/* The DataFrame class. */
#include "arguments.h"
#include "convert/convert.h"
#include "field_object.h"
#include "gil.h"
#include "producer.h"
#include "table_object.h"
#include "tables.h"

/* ---- Constructors ---- */

/* From a Series, or from a dict's pair of name and values. */
static const bow_table *column_from_item(module_state *state, PyObject *item, bool is_pair) {
    if (is_pair) {
        bow_string name = {0};
        return parse_text(&name, PyTuple_GET_ITEM(item, 0), "a column's name") < 0
                   ? NULL
                   : column_from_object(state, name, PyTuple_GET_ITEM(item, 1), NULL);
    }
    if (PyDict_Check(item)) {
        PyErr_SetString(
            PyExc_TypeError,
            "DataFrame() takes columns; for a list of dicts, use DataFrame.from_rows()");
        return NULL;
    }
    if (!Py_IS_TYPE(item, state->series_type)) {
        refuse_type("each column in a list", "a Series", item);
        return NULL;
    }
    return bow_table_retain(table_of(item));
}

static const bow_array *array_from_item(module_state *state, PyObject *item, bool is_pair) {
    const bow_table *column = column_from_item(state, item, is_pair);
    const bow_array *array = NULL;
    if (column && column->n_chunks == 1) {
        array = bow_array_retain(column->chunks[0]);
    } else if (column) {
        native_call call;
        call_begin(&call);
        call_end(&call, state, table_to_array(&array, column, &call.error));
    }
    bow_table_release(column);
    return array;
}

static const bow_batch *batch_from_items(module_state *state, PyObject *items, bool are_pairs) {
    Py_ssize_t count = PySequence_Fast_GET_SIZE(items);
    const bow_array **columns = (const bow_array **)PyMem_Calloc((size_t)count, sizeof *columns);
    if (!columns) {
        PyErr_NoMemory();
        return NULL;
    }
    Py_ssize_t n_made = 0;
    for (; n_made < count; n_made++) {
        columns[n_made] =
            array_from_item(state, PySequence_Fast_GET_ITEM(items, n_made), are_pairs);
        if (!columns[n_made]) {
            break;
        }
    }
    const bow_batch *batch = NULL;
    if (n_made == count) {
        bow_error error;
        check_status(state, bow_batch_create(&batch, columns, count, &error), &error);
    }
    for (Py_ssize_t i = 0; i < n_made; i++) {
        bow_array_release(columns[i]);
    }
    PyMem_Free((void *)columns);
    return batch;
}

static PyObject *column_items(module_state *state, PyObject *columns) {
    if (!columns) {
        return PyTuple_New(0);
    }
    if (PyDict_Check(columns)) {
        return PyDict_Items(columns);
    }
    int is_arrow = PyList_CheckExact(columns) ? 0 : is_producer(state, columns);
    if (is_arrow > 0) {
        PyErr_Format(PyExc_TypeError,
                     "DataFrame() takes a list of Series or a dict; for a %.100s, use from_arrow()",
                     Py_TYPE(columns)->tp_name);
    }
    return is_arrow == 0 ? parse_items(columns, "columns") : NULL;
}

/* Takes `batch`. */
static const bow_batch *with_schema_metadata(module_state *state, const bow_batch *batch,
                                             PyObject *mapping) {
    const bow_schema *schema = replace_metadata(state, batch->field, mapping);
    const bow_batch *result = NULL;
    if (schema) {
        bow_error error;
        check_status(state, bow_array_relabel(&result, batch, schema, &error), &error);
        bow_field_release(schema);
    }
    bow_array_release(batch);
    return result;
}

static PyObject *frame_construct(PyObject *type, PyObject *const *args, size_t nargsf,
                                 PyObject *kwnames) {
    static const signature expected = {"DataFrame", 0, 1, {"columns", "metadata"}};
    enum { COLUMNS, METADATA };
    module_state *state = class_state(type);
    PyObject *arguments[MAX_PARAMETERS] = {0};
    if (parse_arguments(arguments, &expected, args, PyVectorcall_NARGS(nargsf), kwnames) < 0) {
        return NULL;
    }
    PyObject *items = column_items(state, arguments[COLUMNS]);
    if (!items) {
        return NULL;
    }
    bool are_pairs = arguments[COLUMNS] && PyDict_Check(arguments[COLUMNS]);
    const bow_batch *batch = batch_from_items(state, items, are_pairs);
    Py_DECREF(items);
    if (batch && is_given(arguments[METADATA])) {
        batch = with_schema_metadata(state, batch, arguments[METADATA]);
    }
    return wrap_array(state->frame_type, batch);
}

static PyObject *frame_from_rows(PyObject *type, PyObject *const *args, Py_ssize_t nargs,
                                 PyObject *kwnames) {
    static const signature expected = {"from_rows", 1, 2, {"dicts", "schema"}};
    enum { DICTS, SCHEMA };
    module_state *state = class_state(type);
    PyObject *arguments[MAX_PARAMETERS] = {0};
    if (parse_arguments(arguments, &expected, args, nargs, kwnames) < 0) {
        return NULL;
    }
    const bow_schema *schema = NULL;
    if (is_given(arguments[SCHEMA])) {
        schema = parse_schema(state, arguments[SCHEMA]);
        if (!schema) {
            return NULL;
        }
    }
    const bow_batch *batch = batch_from_rows(state, arguments[DICTS], schema);
    bow_field_release(schema);
    return wrap_array(state->frame_type, batch);
}

/* ---- Columns and batches ---- */

static PyObject *frame_subscript(PyObject *self, PyObject *key) {
    if (PySlice_Check(key)) {
        return table_object_select_rows(self, key);
    }
    if (PyList_Check(key)) {
        PyErr_SetString(PyExc_TypeError, "df[...] takes one column; for several, use df.select()");
        return NULL;
    }
    int64_t index = 0;
    if (parse_child(&index, table_of(self)->field, key) < 0) {
        return NULL;
    }
    const bow_table *column = NULL;
    bow_error error;
    check_status(state_of(self), bow_table_column(&column, table_of(self), index, &error), &error);
    return wrap_table(state_of(self)->series_type, column);
}

static int frame_contains(PyObject *self, PyObject *name) {
    return has_child_named(table_of(self)->field, name);
}

/* Names alone are looked up together, which stays fast for thousands of them. */
static int find_columns(int64_t *indices, const bow_schema *schema, PyObject *keys) {
    Py_ssize_t count = PyTuple_GET_SIZE(keys);
    bow_string *names = PyMem_Calloc((size_t)count, sizeof *names);
    bool is_found = names != NULL;
    for (Py_ssize_t i = 0; is_found && i < count; i++) {
        is_found = parse_text(&names[i], PyTuple_GET_ITEM(keys, i), "a column's name") == 0;
    }
    is_found = is_found && bow_field_find_all(indices, schema, names, count, NULL) == BOW_OK;
    PyMem_Free(names);
    PyErr_Clear();
    for (Py_ssize_t i = 0; !is_found && i < count; i++) {
        if (parse_child(&indices[i], schema, PyTuple_GET_ITEM(keys, i)) < 0) {
            return -1;
        }
    }
    return 0;
}

static PyObject *frame_select(PyObject *self, PyObject *args) {
    PyObject *first = PyTuple_GET_SIZE(args) == 1 ? PyTuple_GET_ITEM(args, 0) : NULL;
    bool is_list = first && !PyUnicode_Check(first) && !PyLong_Check(first);
    PyObject *keys = is_list ? parse_items(first, "columns") : Py_NewRef(args);
    if (!keys) {
        return NULL;
    }
    Py_ssize_t count = PyTuple_GET_SIZE(keys);
    int64_t *indices = PyMem_Calloc((size_t)count, sizeof *indices);
    const bow_table *selected = NULL;
    if (!indices) {
        PyErr_NoMemory();
    } else if (find_columns(indices, table_of(self)->field, keys) == 0) {
        bow_error error;
        bow_status status = bow_table_select(&selected, table_of(self), indices, count, &error);
        check_status(state_of(self), status, &error);
    }
    PyMem_Free(indices);
    Py_DECREF(keys);
    return wrap_table(Py_TYPE(self), selected);
}

static PyObject *frame_batches(PyObject *self, PyObject *Py_UNUSED(unused)) {
    const bow_table *table = table_of(self);
    PyObject *batches = PyList_New((Py_ssize_t)table->n_chunks);
    for (Py_ssize_t i = 0; batches && i < table->n_chunks; i++) {
        PyObject *batch = wrap_array(Py_TYPE(self), bow_array_retain(table->chunks[i]));
        PyList_SET_ITEM(batches, i, batch);
        if (!batch) {
            Py_CLEAR(batches);
        }
    }
    return batches;
}

static PyObject *frame_as_dict(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return frame_to_dict(state_of(self), table_of(self));
}

static PyObject *frame_as_rows(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return frame_to_rows(state_of(self), table_of(self));
}

/* ---- Attributes ---- */

static PyObject *frame_schema(PyObject *self, void *Py_UNUSED(unused)) {
    return schema_of(state_of(self), table_of(self)->field);
}

static PyObject *frame_columns(PyObject *self, void *Py_UNUSED(unused)) {
    return child_names(table_of(self)->field);
}

static PyObject *frame_num_rows(PyObject *self, void *Py_UNUSED(unused)) {
    return PyLong_FromLongLong(table_of(self)->length);
}

static PyObject *frame_num_batches(PyObject *self, void *Py_UNUSED(unused)) {
    return PyLong_FromLongLong(table_of(self)->n_chunks);
}

static PyObject *frame_batch_metadata(PyObject *self, void *Py_UNUSED(unused)) {
    const bow_table *table = table_of(self);
    return table->n_chunks == 1 ? metadata_to_dict(bow_batch_metadata(table->chunks[0]))
                                : PyDict_New();
}

static PyMethodDef frame_methods[] = {
    KEYWORD_METHOD("from_rows", frame_from_rows, METH_CLASS,
                   "from_rows($type, /, dicts, schema=None)\n--\n\n"
                   "A frame from an iterable of dicts. A missing key is null."),
    {"select", frame_select, METH_VARARGS,
     "select($self, /, *columns)\n--\n\n"
     "The columns with these names or positions, given one by one or as a list."},
    {"batches", frame_batches, METH_NOARGS,
     "batches($self, /)\n--\n\nA list with a DataFrame for each batch, sharing memory."},
    {"to_dict", frame_as_dict, METH_NOARGS,
     "to_dict($self, /)\n--\n\nA dict from each column's name to a list of its values."},
    {"to_rows", frame_as_rows, METH_NOARGS,
     "to_rows($self, /)\n--\n\nA list with a dict for each row."},
    TABLE_OBJECT_METHODS,
    {0},
};

static PyGetSetDef frame_getters[] = {
    {"schema", frame_schema, NULL, "The Schema.", NULL},
    {"columns", frame_columns, NULL, "The name of each column.", NULL},
    {"num_rows", frame_num_rows, NULL, "The number of rows.", NULL},
    {"num_batches", frame_num_batches, NULL, "The number of batches that hold the rows.", NULL},
    {"nbytes", table_object_nbytes, NULL, "The bytes in the buffers that it refers to.", NULL},
    {"batch_metadata", frame_batch_metadata, NULL,
     "For a frame of one batch, the metadata of the IPC message that it came from.", NULL},
    {0},
};

int frame_init(PyObject *module, module_state *state) {
    static PyType_Slot slots[] = {
        {Py_tp_doc, "DataFrame(columns=(), *, metadata=None)\n--\n\n"
                    "An immutable table, from a list of Series or a dict of names to values."},
        {Py_tp_new, construct_by_vectorcall},
        {Py_tp_dealloc, table_object_dealloc},
        {Py_tp_repr, table_object_repr},
        {Py_mp_length, table_object_length},
        {Py_mp_subscript, frame_subscript},
        {Py_sq_contains, frame_contains},
        {Py_tp_methods, frame_methods},
        {Py_tp_getset, frame_getters},
        {0},
    };
    static PyType_Spec spec = {"bowstring.DataFrame", sizeof(table_object), 0, CLASS_FLAGS, slots};
    return add_class(&state->frame_type, module, &spec, frame_construct);
}
