#include "items.h"

#ifdef Py_GIL_DISABLED
enum { LISTS_HOLD_STILL = false };
#else
enum { LISTS_HOLD_STILL = true }; /* for as long as no Python code runs */
#endif

static bool items_reserve(item_list *items, int64_t more) {
    const Py_ssize_t most = PY_SSIZE_T_MAX / (2 * (Py_ssize_t)sizeof(PyObject *));
    if (more <= items->capacity - items->count) {
        return true;
    }
    if (more > most - items->count) {
        return out_of_memory();
    }
    Py_ssize_t capacity = Py_MAX(items->count + (Py_ssize_t)more, 2 * items->count);
    size_t size = (size_t)capacity * sizeof(PyObject *);
    PyObject **data = PyMem_Realloc(items->data, size);
    if (!data) {
        return out_of_memory();
    }
    items->data = data;
    items->capacity = capacity;
    return true;
}

bool items_append(item_list *items, PyObject *item) {
    if (!items_reserve(items, 1)) {
        return false;
    }
    items->data[items->count++] = Py_XNewRef(item);
    return true;
}

bool items_append_absent(item_list *items, int64_t count) {
    if (!items_reserve(items, count)) {
        return false;
    }
    for (int64_t i = 0; i < count; i++) {
        items->data[items->count++] = NULL;
    }
    return true;
}

static bool extend_from_storage(job *work, item_list *items, PyObject *sequence) {
    Py_ssize_t count = PySequence_Fast_GET_SIZE(sequence);
    if (!items_reserve(items, count)) {
        return false;
    }
    PyObject **source = PySequence_Fast_ITEMS(sequence);
    for (Py_ssize_t i = 0; i < count; i++) {
        items->data[items->count + i] = Py_NewRef(source[i]);
    }
    items->count += count;
    return job_tick(work, count);
}

/* PySequence_List would do, but Ctrl-C cannot stop it on an endless iterator written in C. */
static bool extend_from_iterator(job *work, item_list *items, PyObject *iterable) {
    Py_ssize_t expected = PyObject_LengthHint(iterable, 0);
    PyObject *iterator =
        expected >= 0 && items_reserve(items, expected) ? PyObject_GetIter(iterable) : NULL;
    bool ok = iterator != NULL;
    while (ok) {
        PyObject *item = PyIter_Next(iterator);
        if (!item) {
            break;
        }
        ok = items_append(items, item) && job_tick(work, 1);
        Py_DECREF(item);
    }
    Py_XDECREF(iterator);
    return ok && !PyErr_Occurred();
}

bool items_extend(job *work, item_list *items, PyObject *iterable) {
    if (PyTuple_CheckExact(iterable) || (LISTS_HOLD_STILL && PyList_CheckExact(iterable))) {
        return extend_from_storage(work, items, iterable);
    }
    if (!PyList_CheckExact(iterable)) {
        return extend_from_iterator(work, items, iterable);
    }
    PyObject *snapshot = PyList_AsTuple(iterable);
    bool ok = snapshot && extend_from_storage(work, items, snapshot);
    Py_XDECREF(snapshot);
    return ok;
}

bool items_open(job *work, item_list *items, PyObject *iterable) {
    bool can_watch = LISTS_HOLD_STILL && PyList_CheckExact(iterable);
    if (!can_watch && !PyTuple_CheckExact(iterable)) {
        return items_extend(work, items, iterable);
    }
    items->data = PySequence_Fast_ITEMS(iterable);
    items->count = PySequence_Fast_GET_SIZE(iterable);
    items->watched = can_watch ? iterable : NULL;
    return true;
}

void items_clear(item_list *items) {
    if (items->capacity > 0) {
        for (Py_ssize_t i = 0; i < items->count; i++) {
            Py_XDECREF(items->data[i]);
        }
        PyMem_Free(items->data);
    }
    *items = (item_list){0};
}
