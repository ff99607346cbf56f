/* Iteration over a Series. Values are converted a block at a time, which keeps both the speed of
 * to_list and a bound on memory. */
#include "compat.h"
#include "convert/convert.h"
#include "table_object.h"

#define BLOCK_ROWS 4096

typedef struct series_iterator {
    PyObject ob_base;
    const bow_table *column;
    int64_t row;
    PyObject *block; /* a list of the values from `block_start`, or NULL if one of them failed */
    int64_t block_start;
    int64_t block_end;
} series_iterator;

PyObject *series_iterate(PyObject *series) {
    PyTypeObject *type = state_of(series)->series_iterator_type;
    series_iterator *self = (series_iterator *)type->tp_alloc(type, 0);
    if (self) {
        self->column = bow_table_retain(table_of(series));
    }
    return (PyObject *)self;
}

static PyObject *convert_block(module_state *state, const bow_table *column, int64_t start,
                               int64_t end) {
    const bow_table *rows = NULL;
    bow_error error;
    if (bow_table_slice(&rows, column, start, end - start, &error) != BOW_OK) {
        return raise_error(state, &error);
    }
    PyObject *block = values_to_list(state, rows);
    bow_table_release(rows);
    return block;
}

/* Converting may let another thread in, so the members change only together and afterwards. */
static PyObject *take_next_value(series_iterator *self) {
    module_state *state = state_of((PyObject *)self);
    if (self->row == self->column->length) {
        return NULL;
    }
    int64_t row = self->row++;
    if (row < self->block_start || row >= self->block_end) {
        int64_t end = row + Py_MIN(BLOCK_ROWS, self->column->length - row);
        PyObject *block = convert_block(state, self->column, row, end);
        if (!block && !PyErr_ExceptionMatches(PyExc_Exception)) {
            return NULL;
        }
        /* A value that cannot convert raises when its turn comes. */
        PyErr_Clear();
        self->block_start = row;
        self->block_end = end;
        Py_XSETREF(self->block, block);
    }
    if (self->block && row >= self->block_start && row < self->block_end) {
        return Py_NewRef(PyList_GET_ITEM(self->block, row - self->block_start));
    }
    return value_to_object(state, self->column, row);
}

static PyObject *series_iterator_next(PyObject *self) {
    PyObject *value = NULL;
    Py_BEGIN_CRITICAL_SECTION(self);
    value = take_next_value((series_iterator *)self);
    Py_END_CRITICAL_SECTION();
    return value;
}

static int series_iterator_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((series_iterator *)self)->block);
    Py_VISIT(Py_TYPE(self));
    return 0;
}

static void series_iterator_dealloc(PyObject *object) {
    series_iterator *self = (series_iterator *)object;
    PyObject_GC_UnTrack(object);
    Py_XDECREF(self->block);
    bow_table_release(self->column);
    free_instance(object);
}

int series_iterator_init(PyObject *module, module_state *state) {
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, series_iterator_dealloc},
        {Py_tp_traverse, series_iterator_traverse},
        {Py_tp_iter, PyObject_SelfIter},
        {Py_tp_iternext, series_iterator_next},
        {0},
    };
    static PyType_Spec spec = {"bowstring.SeriesIterator", sizeof(series_iterator), 0,
                               CLASS_FLAGS | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                               slots};
    state->series_iterator_type = (PyTypeObject *)PyType_FromModuleAndSpec(module, &spec, NULL);
    return state->series_iterator_type ? 0 : -1;
}
