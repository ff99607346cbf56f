#include "decoder.h"

bool decoder_prepare(job *work, decoder *self, const bow_field *field, int64_t rows) {
    self->rows = rows;
    bow_type_id id = field->type.id;
    if (id >= BOW_TYPE_LIST) {
        return nested_decoder_prepare(work, self, field);
    }
    if (id >= BOW_TYPE_DATE32 && id <= BOW_TYPE_DURATION) {
        return temporal_decoder_prepare(work, self, field);
    }
    return plain_decoder_prepare(work, self, field);
}

static void memo_clear(decoder *self) {
    for (int64_t i = 0; i < self->memo_size; i++) {
        Py_XDECREF(self->memo[i].value);
    }
    PyMem_Free(self->memo);
    self->memo = NULL;
    self->memo_size = 0;
}

void decoder_clear(decoder *self) {
    for (int64_t i = 0; i < self->n_children; i++) {
        decoder_clear(&self->children[i]);
    }
    PyMem_Free(self->children);
    Py_XDECREF(self->names);
    Py_XDECREF(self->blank_row);
    Py_XDECREF(self->zone);
    memo_clear(self);
}

bool memo_reserve(decoder *self, int64_t wanted) {
    if (self->memo_size >= Py_MAX(wanted, 1)) {
        return true;
    }
    int64_t size = 1;
    while (size < wanted && size < PY_SSIZE_T_MAX / 2) {
        size *= 2;
    }
    memo_clear(self);
    self->memo = PyMem_Calloc((size_t)size, sizeof *self->memo);
    self->memo_size = self->memo ? size : 0;
    return self->memo || out_of_memory();
}

bool decode(job *work, decoder *self, const bow_array *array, bow_range slots, PyObject **out) {
    for (int64_t done = 0; done < slots.length; done += JOB_STRIDE) {
        bow_range piece = {slots.start + done, Py_MIN(slots.length - done, JOB_STRIDE)};
        if (!job_tick(work, piece.length) || !self->fill(work, self, array, piece, out + done)) {
            return false;
        }
    }
    return true;
}

PyObject *empty_list(int64_t length) {
    if (length > PY_SSIZE_T_MAX / (Py_ssize_t)sizeof(PyObject *)) {
        return PyErr_Format(PyExc_MemoryError, "a list cannot hold %lld values", (long long)length);
    }
    PyObject *list = PyList_New((Py_ssize_t)length);
    if (list && length > JOB_STRIDE) {
        bow_memory_prepare(PySequence_Fast_ITEMS(list), (size_t)length * sizeof(PyObject *));
    }
    return list;
}

int64_t count_filled(PyObject *const *out, int64_t count) {
    int64_t filled = 0;
    while (filled < count && out[filled]) {
        filled++;
    }
    return filled;
}
