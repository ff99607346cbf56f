/* A row of Python objects that are to become one array. */
#ifndef BOWSTRING_PYTHON_CONVERT_ITEMS_H
#define BOWSTRING_PYTHON_CONVERT_ITEMS_H

#include "job.h"

/* Starts zeroed. A NULL item is a slot that nothing was given for, as under a null parent. */
typedef struct item_list {
    PyObject **data;
    Py_ssize_t count;
    Py_ssize_t capacity; /* not 0 when `data` and its references are ours */
    PyObject *watched;   /* the caller's list, when `data` is its storage */
} item_list;

/* The items of an iterable, which the caller keeps alive. A list is read in place where the GIL
 * makes that safe. */
bool items_open(job *work, item_list *items, PyObject *iterable);

void items_clear(item_list *items);

/* Must come between anything that can run Python code and the next use of `data`. */
static inline bool items_refresh(job *work, item_list *items) {
    if (!items->watched) {
        return true;
    }
    if (PyList_GET_SIZE(items->watched) != items->count) {
        return refuse_as(work, PyExc_RuntimeError, "the list changed size while it was being read");
    }
    items->data = PySequence_Fast_ITEMS(items->watched);
    return true;
}

/* Takes one item, which is kept alive until it returns. */
typedef bool item_visitor(job *work, void *context, Py_ssize_t index, PyObject *item);

/* Visits the item at `index`. A failure is put down to that row. */
static inline Py_ALWAYS_INLINE bool items_visit_one(job *work, item_list *items, Py_ssize_t index,
                                                    item_visitor *visit, void *context) {
    PyObject *item = Py_XNewRef(items->data[index]);
    bool ok = visit(work, context, index, item);
    Py_XDECREF(item);
    if (ok && job_tick(work, 1) && items_refresh(work, items)) {
        return true;
    }
    work->row = index;
    return false;
}

/* Visits every item in order. */
static inline Py_ALWAYS_INLINE bool items_visit(job *work, item_list *items, item_visitor *visit,
                                                void *context) {
    bool ok = items_refresh(work, items);
    for (Py_ssize_t i = 0; ok && i < items->count; i++) {
        ok = items_visit_one(work, items, i, visit, context);
    }
    return ok;
}

/* ---- Adding to items of our own ---- */

bool items_append(item_list *items, PyObject *item);
bool items_append_absent(item_list *items, int64_t count);
bool items_extend(job *work, item_list *items, PyObject *iterable);

#endif
