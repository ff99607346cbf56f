/* Columns as NumPy arrays, by way of the buffer protocol, so that NumPy is not needed to build. */
#include "job.h"

/* ---- A read-only buffer that keeps an array alive ---- */

typedef struct shared_values {
    PyObject base;
    const bow_array *array;
    Py_ssize_t size;
} shared_values;

static int shared_get_buffer(PyObject *object, Py_buffer *view, int flags) {
    shared_values *self = (shared_values *)object;
    return PyBuffer_FillInfo(view, object, (void *)self->array->buffers[0], self->size, 1, flags);
}

static void shared_dealloc(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    bow_array_release(((shared_values *)object)->array);
    PyObject_Free(object);
    Py_DECREF(type);
}

static PyType_Slot shared_slots[] = {
    {Py_bf_getbuffer, shared_get_buffer},
    {Py_tp_dealloc, shared_dealloc},
    {0, NULL},
};

static PyType_Spec shared_spec = {
    .name = "bowstring._SharedValues",
    .basicsize = sizeof(shared_values),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = shared_slots,
};

static PyObject *share_values(job *work, const bow_array *array, int64_t count) {
    PyObject *cache = work->state->convert_cache;
    PyObject *type = PyDict_GetItemWithError(cache, Py_None);
    if (!type) {
        PyObject *made = PyType_FromSpec(&shared_spec);
        type = made ? PyDict_SetDefault(cache, Py_None, made) : NULL;
        Py_XDECREF(made);
    }
    shared_values *self = type ? PyObject_New(shared_values, (PyTypeObject *)type) : NULL;
    if (self) {
        self->array = bow_array_retain(array);
        self->size = (Py_ssize_t)(count * array->field->width);
    }
    return (PyObject *)self;
}

/* ---- What the result looks like ---- */

/* NumPy 1 allows 32 axes. */
enum { MOST_AXES = 32 };

typedef struct numpy_form {
    const bow_field *field; /* of the values, under any lists of a fixed size */
    char dtype[8];
    int32_t item_size;
    bool is_time; /* so nulls are NaT, and need no mask */
    int n_axes;
    int64_t shape[MOST_AXES];
    int64_t row_size; /* values in each row */
    bool has_nulls;
} numpy_form;

static bool choose_dtype(numpy_form *form) {
    const bow_type *type = &form->field->type;
    form->item_size = form->field->width;
    if (type->id == BOW_TYPE_BOOL || field_is_bool8(form->field)) {
        form->item_size = 1;
        memcpy(form->dtype, "?", 2);
    } else if (bow_type_is_integer(type->id) || bow_type_is_float(type->id)) {
        form->dtype[0] = bow_type_is_float(type->id)      ? 'f'
                         : bow_type_is_unsigned(type->id) ? 'u'
                                                          : 'i';
        form->dtype[1] = (char)('0' + form->item_size);
    } else if (type->id == BOW_TYPE_TIMESTAMP || type->id == BOW_TYPE_DURATION ||
               type->id == BOW_TYPE_DATE32 || type->id == BOW_TYPE_DATE64) {
        const char *unit = type->id == BOW_TYPE_DATE32   ? "D"
                           : type->id == BOW_TYPE_DATE64 ? "ms"
                                                         : bow_time_unit_name(type->unit);
        (void)snprintf(form->dtype, sizeof form->dtype, "%c8[%s]",
                       type->id == BOW_TYPE_DURATION ? 'm' : 'M', unit);
        form->item_size = 8;
        form->is_time = true;
    }
    return form->dtype[0] != '\0';
}

/* NULL if a list above the values has a null, which an axis cannot show. */
static const bow_array *values_under_lists(const bow_array *array) {
    while (array && array->field->type.id == BOW_TYPE_FIXED_LIST) {
        array = array->null_count == 0 ? array->children : NULL;
    }
    return array;
}

/* False if the values have to be Python objects. */
static bool choose_form(numpy_form *form, const bow_table *column) {
    *form = (numpy_form){.field = column->field, .n_axes = 1, .row_size = 1};
    form->shape[0] = column->length;
    for (; form->field->type.id == BOW_TYPE_FIXED_LIST; form->field = form->field->children) {
        if (form->n_axes == MOST_AXES || form->row_size > INT32_MAX) {
            return false;
        }
        form->shape[form->n_axes++] = form->field->type.size;
        form->row_size *= form->field->type.size;
    }
    for (int64_t i = 0; i < column->n_chunks; i++) {
        const bow_array *values = values_under_lists(column->chunks[i]);
        if (!values) {
            return false;
        }
        form->has_nulls |= values->null_count > 0;
    }
    return choose_dtype(form);
}

static bool is_stored_as(const numpy_form *form) {
    return form->field->width == form->item_size && form->dtype[0] != '?' &&
           !(form->is_time && form->has_nulls);
}

/* ---- Filling ---- */

typedef void copier(char *out, const numpy_form *form, const bow_array *values, int64_t count);

static void copy_mask(char *out, const numpy_form *Py_UNUSED(form), const bow_array *values,
                      int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        out[i] = bow_array_is_null(values, i);
    }
}

static void copy_values(char *out, const numpy_form *form, const bow_array *values, int64_t count) {
    if (is_stored_as(form)) {
        memcpy(out, values->buffers[0], (size_t)(count * form->item_size));
    } else if (form->is_time) {
        for (int64_t i = 0; i < count; i++) {
            ((int64_t *)out)[i] =
                bow_array_is_null(values, i) ? INT64_MIN : bow_array_int(values, i);
        }
    } else {
        bool is_bits = values->field->layout == BOW_LAYOUT_BITS;
        for (int64_t i = 0; i < count; i++) {
            out[i] = is_bits ? bow_array_bool(values, i) : bow_array_int(values, i) != 0;
        }
    }
}

static PyObject *copy_chunks(job *work, const bow_table *column, const numpy_form *form,
                             int32_t item_size, copier *copy) {
    if (form->row_size > 0 && column->length > PY_SSIZE_T_MAX / item_size / form->row_size) {
        return PyErr_NoMemory();
    }
    Py_ssize_t size = (Py_ssize_t)(column->length * form->row_size * item_size);
    PyObject *bytes = PyByteArray_FromStringAndSize(NULL, size);
    if (!bytes) {
        return NULL;
    }
    char *out = PyByteArray_AS_STRING(bytes);
    bow_memory_prepare(out, (size_t)size);
    for (int64_t i = 0; bytes && i < column->n_chunks; i++) {
        int64_t count = column->chunks[i]->length * form->row_size;
        copy(out, form, values_under_lists(column->chunks[i]), count);
        out += count * item_size;
        if (!job_tick(work, count)) {
            Py_CLEAR(bytes);
        }
    }
    return bytes;
}

/* NumPy takes the least int64 for NaT, which would turn a value into a null. */
static bool check_no_nat(job *work, const bow_table *column, const numpy_form *form) {
    for (int64_t i = 0, row = 0; i < column->n_chunks; row += column->chunks[i++]->length) {
        const bow_array *values = values_under_lists(column->chunks[i]);
        int64_t count = column->chunks[i]->length * form->row_size;
        for (int64_t k = 0; k < count; k++) {
            if (((const int64_t *)values->buffers[0])[k] == INT64_MIN &&
                !bow_array_is_null(values, k)) {
                work->row = row + k / form->row_size;
                refuse(work, "cannot convert %lld to NumPy, where it means NaT",
                       (long long)INT64_MIN);
                return blame_column(work, column->field->name);
            }
        }
    }
    return true;
}

/* ---- Making the arrays ---- */

static PyObject *shape_of(const numpy_form *form) {
    PyObject *shape = PyTuple_New(form->n_axes);
    for (int i = 0; shape && i < form->n_axes; i++) {
        PyObject *length = PyLong_FromLongLong(form->shape[i]);
        if (length) {
            PyTuple_SET_ITEM(shape, i, length);
        } else {
            Py_CLEAR(shape);
        }
    }
    return shape;
}

/* Takes over `buffer`, which is NULL after a failure. */
static PyObject *array_over(PyObject *numpy, PyObject *buffer, const char *dtype,
                            const numpy_form *form) {
    PyObject *array = buffer ? PyObject_CallMethod(numpy, "frombuffer", "Os", buffer, dtype) : NULL;
    Py_XDECREF(buffer);
    if (array && form->n_axes > 1) {
        Py_SETREF(array, PyObject_CallMethod(array, "reshape", "(N)", shape_of(form)));
    }
    return array;
}

static PyObject *typed_array(job *work, PyObject *numpy, const bow_table *column,
                             const numpy_form *form) {
    if (form->is_time && form->field->width == 8 && !check_no_nat(work, column, form)) {
        return NULL;
    }
    PyObject *buffer = column->n_chunks == 1 && is_stored_as(form)
                           ? share_values(work, values_under_lists(column->chunks[0]),
                                          column->length * form->row_size)
                           : copy_chunks(work, column, form, form->item_size, copy_values);
    PyObject *array = array_over(numpy, buffer, form->dtype, form);
    if (array && form->has_nulls && !form->is_time) {
        PyObject *masked = job_import(work, NUMPY_MASKED_ARRAY_CLASS);
        PyObject *mask =
            masked ? array_over(numpy, copy_chunks(work, column, form, 1, copy_mask), "?", form)
                   : NULL;
        Py_SETREF(array, mask ? PyObject_CallFunctionObjArgs(masked, array, mask, NULL) : NULL);
        Py_XDECREF(mask);
    }
    return array;
}

/* Unlike numpy.array, fromiter never takes the lists in a column for more axes. */
static PyObject *object_array(module_state *state, PyObject *numpy, const bow_table *column) {
    PyObject *list = values_to_list(state, column);
    PyObject *array =
        list ? PyObject_CallMethod(numpy, "fromiter", "Osn", list, "O", PyList_GET_SIZE(list))
             : NULL;
    Py_XDECREF(list);
    return array;
}

PyObject *column_to_numpy(module_state *state, const bow_table *column) {
    job work;
    job_begin(&work, state);
    PyObject *numpy = job_import(&work, NUMPY_MODULE);
    PyObject *array = NULL;
    if (numpy) {
        numpy_form form;
        array = choose_form(&form, column) ? typed_array(&work, numpy, column, &form)
                                           : object_array(state, numpy, column);
    }
    job_end(&work);
    return array;
}
