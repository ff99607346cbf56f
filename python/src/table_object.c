/* What Series and DataFrame share. */
#include "table_object.h"

#include "arguments.h"
#include "field_object.h"
#include "gil.h"
#include "tables.h"

#define REPR_WIDTH 100
#define REPR_ROWS 10
#define HTML_ROWS 20

PyObject *wrap_table(PyTypeObject *type, const bow_table *table) {
    if (!table) {
        return NULL;
    }
    table_object *self = PyObject_New(table_object, type);
    if (!self) {
        bow_table_release(table);
        return NULL;
    }
    self->table = table;
    return (PyObject *)self;
}

PyObject *wrap_array(PyTypeObject *type, const bow_array *array) {
    const bow_table *table = NULL;
    bow_error error;
    if (array && table_of_array(&table, array, &error) != BOW_OK) {
        return raise_error(PyType_GetModuleState(type), &error);
    }
    return wrap_table(type, table);
}

void table_object_dealloc(PyObject *self) {
    bow_table_release(table_of(self));
    free_instance(self);
}

Py_ssize_t table_object_length(PyObject *self) {
    int64_t length = table_of(self)->length;
    if ((uint64_t)length > PY_SSIZE_T_MAX) {
        PyErr_SetString(PyExc_OverflowError, "there are too many rows for len()");
        return -1;
    }
    return (Py_ssize_t)length;
}

PyObject *table_object_nbytes(PyObject *self, void *Py_UNUSED(unused)) {
    const bow_table *table = table_of(self);
    uint64_t size = 0;
    for (int64_t i = 0; i < table->n_chunks; i++) {
        size += (uint64_t)bow_array_byte_size(table->chunks[i]);
    }
    return PyLong_FromUnsignedLongLong(size);
}

PyObject *table_object_equals(PyObject *self, PyObject *other) {
    if (!Py_IS_TYPE(other, Py_TYPE(self))) {
        refuse_type("other", Py_TYPE(self)->tp_name, other);
        return NULL;
    }
    PyThreadState *thread = PyEval_SaveThread();
    bool is_equal = bow_table_equals(table_of(self), table_of(other));
    PyEval_RestoreThread(thread);
    return PyBool_FromLong(is_equal);
}

/* ---- Printing ---- */

typedef bow_status table_printer(bow_buffer *, const bow_table *, const bow_print_options *,
                                 bow_error *);

static PyObject *print_table(PyObject *self, table_printer *print, bow_print_options options) {
    module_state *state = state_of(self);
    const bow_table *table = table_of(self);
    const bow_table *framed = NULL;
    bow_buffer text = {0};
    bow_error error;
    bow_status status = BOW_OK;
    /* Otherwise a Series of structs would pass for a frame. */
    if (Py_IS_TYPE(self, state->series_type)) {
        status = bow_table_from_columns(&framed, &table, 1, &error);
    }
    if (status == BOW_OK) {
        status = print(&text, framed ? framed : table, &options, &error);
    }
    bow_table_release(framed);
    return printed_text(state, status, &text, &error);
}

PyObject *table_object_repr(PyObject *self) {
    return print_table(self, bow_table_print,
                       (bow_print_options){.width = REPR_WIDTH, .max_rows = REPR_ROWS});
}

PyObject *table_object_html(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return print_table(self, bow_table_print_html, (bow_print_options){.max_rows = HTML_ROWS});
}

/* ---- Rows ---- */

static PyObject *share_rows(PyObject *self, int64_t start, int64_t length) {
    const bow_table *rows = NULL;
    bow_error error;
    if (bow_table_slice(&rows, table_of(self), start, length, &error) != BOW_OK) {
        return raise_error(state_of(self), &error);
    }
    return wrap_table(Py_TYPE(self), rows);
}

static bow_status gather_rows(const bow_array **out, const bow_table *table, int64_t start,
                              int64_t step, int64_t count, bow_error *error) {
    bow_builder *builder = NULL;
    bow_status status = bow_builder_create(&builder, table->field, NULL, error);
    if (status != BOW_OK) {
        return status;
    }
    status = bow_builder_reserve(builder, count, 0);
    for (int64_t i = 0; status == BOW_OK && i < count; i++) {
        bow_slot slot = bow_table_locate(table, start + i * step);
        status = bow_builder_append_array(builder, slot.array, slot.index, 1);
    }
    status = bow_builder_finish(out, builder, error);
    bow_builder_release(builder);
    return status;
}

PyObject *table_object_select_rows(PyObject *self, PyObject *slice) {
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    Py_ssize_t length = table_object_length(self);
    if (length < 0 || PySlice_Unpack(slice, &start, &stop, &step) < 0) {
        return NULL;
    }
    Py_ssize_t count = PySlice_AdjustIndices(length, &start, &stop, step);
    if (step == 1) {
        return share_rows(self, start, count);
    }
    const bow_array *rows = NULL;
    native_call call;
    call_begin(&call);
    bow_status status = gather_rows(&rows, table_of(self), start, step, count, &call.error);
    return call_end(&call, state_of(self), status) < 0 ? NULL : wrap_array(Py_TYPE(self), rows);
}

PyObject *table_object_slice(PyObject *self, PyObject *const *args, Py_ssize_t nargs,
                             PyObject *kwnames) {
    static const signature expected = {"slice", 1, 2, {"offset", "length"}};
    PyObject *arguments[2] = {0};
    int64_t rows = table_of(self)->length;
    int64_t offset = 0;
    int64_t length = rows;
    if (parse_arguments(arguments, &expected, args, nargs, kwnames) < 0 ||
        parse_integer(&offset, arguments[0], "offset", INT64_MIN) < 0 ||
        parse_integer(&length, arguments[1], "length", 0) < 0) {
        return NULL;
    }
    int64_t start = offset < 0 ? Py_MAX(offset + rows, 0) : Py_MIN(offset, rows);
    return share_rows(self, start, Py_MIN(length, rows - start));
}

static bow_status rebatch_table(const bow_table **out, const bow_table *table, int64_t rows,
                                bow_error *error) {
    bow_reader *whole = NULL;
    bow_reader *pieces = NULL;
    bow_status status = bow_table_read(&whole, table, error);
    if (status == BOW_OK) {
        status = bow_reader_rebatch(&pieces, whole, rows, error);
    }
    return status == BOW_OK ? collect_reader(out, pieces, error) : status;
}

PyObject *table_object_rechunk(PyObject *self, PyObject *const *args, Py_ssize_t nargs,
                               PyObject *kwnames) {
    static const signature expected = {"rechunk", 0, 1, {"rows"}};
    PyObject *argument = NULL;
    int64_t rows = 0;
    if (parse_arguments(&argument, &expected, args, nargs, kwnames) < 0 ||
        parse_integer(&rows, argument, "rows", 1) < 0) {
        return NULL;
    }
    const bow_table *table = NULL;
    native_call call;
    call_begin(&call);
    bow_status status = rows > 0 ? rebatch_table(&table, table_of(self), rows, &call.error)
                                 : join_table(&table, table_of(self), &call.error);
    return call_end(&call, state_of(self), status) < 0 ? NULL : wrap_table(Py_TYPE(self), table);
}

/* ---- Export ---- */

const bow_table *table_as_requested(PyObject *self, PyObject *const *args, Py_ssize_t nargs,
                                    PyObject *kwnames) {
    module_state *state = state_of(self);
    const bow_table *own = table_of(self);
    const bow_field *requested = NULL;
    if (parse_requested_schema(&requested, state, own->field, args, nargs, kwnames) < 0) {
        return NULL;
    }
    if (!requested) {
        return bow_table_retain(own);
    }
    const bow_table *table = NULL;
    native_call call;
    call_begin(&call);
    bow_status status = convert_table(&table, own, requested, &call.error);
    bow_field_release(requested);
    /* The types allow it, but these values do not. */
    if (status == BOW_OVERFLOW || status == BOW_INVALID) {
        table = bow_table_retain(own);
        status = BOW_OK;
    }
    call_end(&call, state, status);
    return table;
}

PyObject *table_object_export_schema(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return capsule_from_field(state_of(self), table_of(self)->field);
}

PyObject *table_object_export_stream(PyObject *self, PyObject *const *args, Py_ssize_t nargs,
                                     PyObject *kwnames) {
    const bow_table *table = table_as_requested(self, args, nargs, kwnames);
    if (!table) {
        return NULL;
    }
    bow_reader *reader = NULL;
    bow_error error;
    bow_status status = bow_table_read(&reader, table, &error);
    bow_table_release(table);
    return status == BOW_OK ? capsule_from_reader(state_of(self), reader)
                            : raise_error(state_of(self), &error);
}
