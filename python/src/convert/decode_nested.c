/* Lists, maps, structs, unions, dictionaries and runs as Python values. What lies under a null is
 * never looked at, since it need not be convertible. */
#include "decoder.h"

/* Rows that a struct makes together, member by member, while they are in the nearest cache. */
enum { ROW_BLOCK = 32 };

static bool decode_one(job *work, decoder *self, const bow_array *array, int64_t index,
                       PyObject **out) {
    return decode(work, self, array, (bow_range){index, 1}, out);
}

static inline PyObject *make_list(job *work, decoder *self, const bow_array *array, int64_t index) {
    bow_range items = bow_array_range(array, index);
    PyObject *list = empty_list(items.length);
    if (list &&
        !decode(work, self->children, array->children, items, PySequence_Fast_ITEMS(list))) {
        Py_CLEAR(list);
    }
    return list;
}

/* A map's entry. */
static PyObject *make_pair(job *work, decoder *self, const bow_array *array, int64_t index) {
    PyObject *pair = PyTuple_New(2);
    for (int i = 0; pair && i < 2; i++) {
        PyObject *member = NULL;
        if (decode_one(work, &self->children[i], &array->children[i], index, &member)) {
            PyTuple_SET_ITEM(pair, i, member);
        } else {
            Py_CLEAR(pair);
        }
    }
    return pair;
}

static PyObject *make_member(job *work, decoder *self, const bow_array *array, int64_t index) {
    bow_slot slot = bow_array_member(array, index);
    PyObject *value = NULL;
    decode_one(work, &self->children[slot.array - array->children], slot.array, slot.index, &value);
    return value;
}

static inline PyObject *make_entry(job *work, decoder *self, const bow_array *array,
                                   int64_t index) {
    int64_t key = (int64_t)bow_array_uint(array, index);
    if (self->is_mutable) {
        PyObject *value = NULL;
        decode_one(work, self->children, array->dictionary, key, &value);
        return value;
    }
    memo_entry *entry = memo_find(self, array->dictionary, key);
    if (!entry->value) {
        decode_one(work, self->children, array->dictionary, key, &entry->value);
    }
    return Py_XNewRef(entry->value);
}

DEFINE_FILL(list)
DEFINE_FILL(pair)
DEFINE_FILL(member)
DEFINE_FILL(entry)

/* A dictionary can be far longer than the rows that use it, or claim to be. */
static bool fill_dictionary(job *work, decoder *self, const bow_array *array, bow_range slots,
                            PyObject **out) {
    int64_t worthwhile = 2 * Py_MAX(self->rows, slots.length);
    return memo_reserve(self, Py_MIN(array->dictionary->length, worthwhile)) &&
           fill_entry(work, self, array, slots, out);
}

static bool fill_runs(job *work, decoder *self, const bow_array *array, bow_range slots,
                      PyObject **out) {
    int64_t run = bow_array_run(array, slots.start);
    int64_t end = bow_array_int(&array->children[0], run);
    for (int64_t i = 0; i < slots.length; i++) {
        bool is_new = slots.start + i == end;
        if (is_new) {
            end = bow_array_int(&array->children[0], ++run);
        }
        if (i > 0 && !is_new && !self->is_mutable) {
            out[i] = Py_NewRef(out[i - 1]);
        } else if (!decode_one(work, &self->children[1], &array->children[1], run, &out[i])) {
            return false;
        }
    }
    return true;
}

/* ---- Structs ---- */

/* Sets one member in each of `rows`. After a failure, the rows from the bad one on are dropped. */
static bool set_member(job *work, decoder *self, const bow_array *array, int64_t member,
                       bow_range slots, PyObject **rows) {
    PyObject *values[ROW_BLOCK] = {0};
    PyObject *name = PyTuple_GET_ITEM(self->names, member);
    bool ok = decode(work, &self->children[member], &array->children[member], slots, values);
    for (int64_t i = 0; i < slots.length; i++) {
        if (!values[i]) {
            Py_CLEAR(rows[i]);
        }
        ok = ok && PyDict_SetItem(rows[i], name, values[i]) == 0;
        Py_XDECREF(values[i]);
    }
    return ok || blame_column(work, array->field->children[member].name);
}

/* Copying a dict that has the keys already spares each row its growing and rehashing. */
static bool fill_rows(job *work, decoder *self, const bow_array *array, bow_range slots,
                      PyObject **out) {
    for (int64_t i = 0; i < slots.length; i++) {
        out[i] = PyDict_Copy(self->blank_row);
        if (!out[i]) {
            return false;
        }
    }
    for (int64_t member = 0; member < self->n_children; member++) {
        if (!set_member(work, self, array, member, slots, out)) {
            return false;
        }
    }
    return true;
}

static bool fill_struct(job *work, decoder *self, const bow_array *array, bow_range slots,
                        PyObject **out) {
    for (int64_t done = 0; done < slots.length;) {
        bow_range valid = {slots.start + done, 0};
        int64_t most = Py_MIN(slots.length - done, ROW_BLOCK);
        while (valid.length < most && !bow_array_is_null(array, valid.start + valid.length)) {
            valid.length++;
        }
        if (valid.length == 0) {
            out[done++] = Py_NewRef(Py_None);
        } else if (fill_rows(work, self, array, valid, out + done)) {
            done += valid.length;
        } else {
            return false;
        }
    }
    return true;
}

/* A dict from each member's name to None. */
static PyObject *blank_row(job *work, const bow_field *field) {
    PyObject *row = PyDict_New();
    for (int64_t i = 0; row && i < field->n_children; i++) {
        PyObject *name = name_to_object(field->children[i].name);
        if (!name || PyDict_SetItem(row, name, Py_None) < 0) {
            Py_CLEAR(row);
        } else if (PyDict_GET_SIZE(row) <= i) {
            refuse(work, "a dict cannot hold the duplicate name %R", name);
            Py_CLEAR(row);
        }
        Py_XDECREF(name);
    }
    return row;
}

PyObject *distinct_names(job *work, const bow_field *field) {
    PyObject *row = blank_row(work, field);
    PyObject *names = row ? PySequence_Tuple(row) : NULL;
    Py_XDECREF(row);
    return names;
}

/* ---- Setting up ---- */

static bool allocate_children(decoder *self, int64_t count) {
    self->children = PyMem_Calloc((size_t)count, sizeof *self->children);
    self->n_children = self->children ? count : 0;
    return self->children || out_of_memory();
}

static bool init_children(job *work, decoder *self, const bow_field *fields, int64_t count) {
    if (!allocate_children(self, count)) {
        return false;
    }
    for (int64_t i = 0; i < count; i++) {
        if (!decoder_prepare(work, &self->children[i], &fields[i], self->rows)) {
            return self->names && blame_column(work, fields[i].name);
        }
        self->is_mutable |= self->children[i].is_mutable;
    }
    return true;
}

static bool init_map(job *work, decoder *self, const bow_field *entries) {
    if (!allocate_children(self, 1)) {
        return false;
    }
    self->children->fill = fill_pair;
    self->children->rows = self->rows;
    return init_children(work, self->children, entries->children, 2);
}

bool nested_decoder_prepare(job *work, decoder *self, const bow_field *field) {
    switch (field->layout) {
    case BOW_LAYOUT_DICTIONARY:
        self->fill = fill_dictionary;
        return init_children(work, self, field->dictionary, 1);
    case BOW_LAYOUT_RUN_END: self->fill = fill_runs; break;
    case BOW_LAYOUT_SPARSE_UNION:
    case BOW_LAYOUT_DENSE_UNION: self->fill = fill_member; break;
    case BOW_LAYOUT_STRUCT:
        self->fill = fill_struct;
        self->is_mutable = true;
        self->blank_row = blank_row(work, field);
        self->names = self->blank_row ? PySequence_Tuple(self->blank_row) : NULL;
        if (!self->names) {
            return false;
        }
        break;
    default:
        self->fill = fill_list;
        self->is_mutable = true;
        if (field->type.id == BOW_TYPE_MAP) {
            return init_map(work, self, field->children);
        }
    }
    return init_children(work, self, field->children, field->n_children);
}
