/* Whole columns and frames as Python values. */
#include "decoder.h"

/* Making a million lists sets off the cycle collector again and again, over all that was made so
 * far, and none of it is garbage. Without the GIL the pause would reach other threads. */
static bool pause_collector(const decoder *root) {
#ifdef Py_GIL_DISABLED
    (void)root;
    return false;
#else
    return root->is_mutable && PyGC_Disable();
#endif
}

/* `member` picks a column of a table of batches, or is -1 for the table's own values. */
static bool fill_from_chunks(job *work, decoder *root, const bow_table *table, int64_t member,
                             PyObject **out) {
    bool was_collecting = pause_collector(root);
    bool ok = true;
    for (int64_t i = 0, row = 0; ok && i < table->n_chunks; i++) {
        const bow_array *chunk = table->chunks[i];
        const bow_array *array = member < 0 ? chunk : &chunk->children[member];
        ok = chunk->length == 0 ||
             decode(work, root, array, (bow_range){0, chunk->length}, out + row);
        row += chunk->length;
    }
    if (was_collecting) {
        PyGC_Enable();
    }
    return ok;
}

static PyObject *table_to_list(job *work, const bow_table *table, int64_t member) {
    const bow_field *field = member < 0 ? table->field : &table->field->children[member];
    decoder root = {0};
    PyObject *list = empty_list(table->length);
    if (list && !decoder_prepare(work, &root, field, table->length)) {
        Py_CLEAR(list);
    }
    if (list && !fill_from_chunks(work, &root, table, member, PySequence_Fast_ITEMS(list))) {
        work->row = count_filled(PySequence_Fast_ITEMS(list), table->length);
        Py_CLEAR(list);
    }
    decoder_clear(&root);
    return list;
}

PyObject *values_to_list(module_state *state, const bow_table *column) {
    job work;
    job_begin(&work, state);
    PyObject *list = table_to_list(&work, column, -1);
    if (!list) {
        blame_column(&work, column->field->name);
    }
    job_end(&work);
    return list;
}

PyObject *value_to_object(module_state *state, const bow_table *column, int64_t row) {
    job work;
    job_begin(&work, state);
    bow_slot slot = bow_table_locate(column, row);
    decoder root = {0};
    PyObject *value = NULL;
    if (!decoder_prepare(&work, &root, column->field, 1) ||
        !decode(&work, &root, slot.array, (bow_range){slot.index, 1}, &value)) {
        Py_CLEAR(value);
        work.row = row;
        blame_column(&work, column->field->name);
    }
    decoder_clear(&root);
    job_end(&work);
    return value;
}

PyObject *frame_to_dict(module_state *state, const bow_table *frame) {
    job work;
    job_begin(&work, state);
    PyObject *names = distinct_names(&work, frame->field);
    PyObject *columns = names ? PyDict_New() : NULL;
    for (int64_t i = 0; columns && i < frame->field->n_children; i++) {
        PyObject *list = table_to_list(&work, frame, i);
        if (!list || PyDict_SetItem(columns, PyTuple_GET_ITEM(names, i), list) < 0) {
            blame_column(&work, frame->field->children[i].name);
            Py_CLEAR(columns);
        }
        Py_XDECREF(list);
    }
    Py_XDECREF(names);
    job_end(&work);
    return columns;
}

PyObject *frame_to_rows(module_state *state, const bow_table *frame) {
    job work;
    job_begin(&work, state);
    PyObject *rows = table_to_list(&work, frame, -1);
    job_end(&work);
    return rows;
}
