/* From Python values to arrays, one level of the type at a time: a list or struct gathers the items
 * of its children, which are then encoded as columns of their own. */
#ifndef BOWSTRING_PYTHON_CONVERT_ENCODE_H
#define BOWSTRING_PYTHON_CONVERT_ENCODE_H

#include "column.h"
#include "items.h"

/* What to make. */
typedef struct target {
    const bow_field *field; /* NULL to infer one */
    bow_string name;        /* for an inferred field */
    int depth;              /* 0 for a column, -1 for the struct of a batch */
} target;

/* Each of these gives a new array, or NULL. */
const bow_array *encode(job *work, item_list *items, target goal);
const bow_array *encode_flat(job *work, item_list *items, const bow_field *field, bool is_inferred);
const bow_array *encode_list(job *work, item_list *items, target goal);
const bow_array *encode_struct(job *work, item_list *items, target goal);
const bow_array *encode_union(job *work, item_list *items, target goal);
const bow_array *encode_inferred(job *work, item_list *items, target goal);

/* Makes `*out` from a NumPy array or another buffer of numbers. It succeeds with NULL for an object
 * that has to be read value by value. */
bool encode_buffer(job *work, const bow_array **out, PyObject *object, target goal);

/* Refuses a container that is nested too deeply to infer a type for, as one that holds itself is.
 */
bool check_nesting(job *work, PyObject *container, int depth);

/* As bow_field_create, for a type that was inferred or has passed the limits already. */
const bow_field *make_field(job *work, const bow_field *description);

/* Finishes a column as an array of the field that `description` describes. */
const bow_array *finish_described(job *work, column *self, const bow_field *description,
                                  const bow_array *const *children);

/* Releases `count` arrays, which may be NULL, and the PyMem block that holds them. */
void release_arrays(const bow_array **arrays, int64_t count);

/* ---- The loop over a flat column ---- */

/* Stores an item of the usual Python type, running no Python code. It declines anything else, bad
 * values included, and sets no exception. */
typedef bool quick_function(const job *work, column *self, int64_t index, PyObject *item);

/* An item_visitor for any item, whose context is the column. */
item_visitor store_item;

/* A loop with `quick` compiled into it. */
static inline Py_ALWAYS_INLINE bool store_each(job *work, column *self, item_list *items,
                                               quick_function *quick) {
    bool is_nullable = bow_field_is_nullable(self->field);
    for (Py_ssize_t start = 0; start < items->count; start += JOB_STRIDE) {
        Py_ssize_t end = Py_MIN(start + JOB_STRIDE, items->count);
        if (!job_tick(work, end - start) || !items_refresh(work, items)) {
            return false;
        }
        for (Py_ssize_t i = start; i < end; i++) {
            PyObject *item = items->data[i];
            if (item == Py_None && is_nullable) {
                column_put_null(self, i);
            } else if (!(item && quick(work, self, i, item)) &&
                       !items_visit_one(work, items, i, store_item, self)) {
                return false;
            }
        }
    }
    return true;
}

/* The loops for text and binary with offsets. */
bool store_each_text(job *work, column *self, item_list *items);
bool store_each_binary(job *work, column *self, item_list *items);

#endif
