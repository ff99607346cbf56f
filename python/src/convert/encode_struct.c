/* Structs and the rows of a batch, from mappings by name or from sequences by position. */
#include "encode.h"

typedef struct member {
    PyObject *name;
    item_list items; /* as many as there are rows */
} member;

typedef struct struct_gatherer {
    column rows;
    int depth;
    member *members;
    Py_ssize_t count;
    Py_ssize_t capacity;
    PyObject *positions; /* a dict from name to position; smaller than `count` if names repeat */
    bool has_required;
} struct_gatherer;

static bool grow_members(struct_gatherer *self) {
    Py_ssize_t capacity = 2 * self->capacity + 16;
    member *members = PyMem_Realloc(self->members, (size_t)capacity * sizeof *members);
    if (!members) {
        return out_of_memory();
    }
    self->members = members;
    self->capacity = capacity;
    return true;
}

static bool add_member(job *work, struct_gatherer *self, PyObject *name) {
    if (self->count == self->capacity && !grow_members(self)) {
        return false;
    }
    PyObject *position = PyLong_FromSsize_t(self->count);
    member *added = &self->members[self->count++];
    *added = (member){.name = Py_NewRef(name)};
    bool ok = position && PyDict_SetItem(self->positions, name, position) == 0 &&
              items_append_absent(&added->items, self->rows.length);
    Py_XDECREF(position);
    work->until_signals -= self->rows.length;
    return ok;
}

static bool add_declared_members(job *work, struct_gatherer *self, const bow_field *field) {
    bool ok = true;
    for (int64_t i = 0; ok && i < field->n_children; i++) {
        PyObject *name = name_to_object(field->children[i].name);
        ok = name && add_member(work, self, name);
        Py_XDECREF(name);
        self->has_required |= !bow_field_is_nullable(&field->children[i]);
    }
    return ok;
}

/* Runs no Python code unless it fails. */
static Py_ssize_t find_member(job *work, struct_gatherer *self, PyObject *key) {
    if (!PyUnicode_Check(key)) {
        refuse_as(work, PyExc_TypeError, "it has a key of type %s, which takes a map type",
                  Py_TYPE(key)->tp_name);
        return -1;
    }
    PyObject *name = PyUnicode_FromObject(key);
    PyObject *known = name ? PyDict_GetItemWithError(self->positions, name) : NULL;
    Py_ssize_t position = -1;
    if (known) {
        position = PyLong_AsSsize_t(known);
        /* Later rows are likely to have this very object as their key. */
        Py_SETREF(self->members[position].name, Py_NewRef(name));
    } else if (name && !self->rows.is_inferred) {
        refuse(work, "its key %R is not one of the fields", name);
    } else if (name && add_member(work, self, name)) {
        position = self->count - 1;
    }
    Py_XDECREF(name);
    return position;
}

static bool gather_dict(job *work, struct_gatherer *self, Py_ssize_t index, PyObject *dict) {
    Py_ssize_t cursor = 0;
    Py_ssize_t position = 0;
    for (PyObject *key, *value; PyDict_Next(dict, &cursor, &key, &value); position++) {
        if (position == self->count || self->members[position].name != key) {
            position = find_member(work, self, key);
        }
        if (position < 0) {
            return false;
        }
        PyObject **slot = &self->members[position].items.data[index];
        if (*slot) { /* only a subclass of str can repeat a key */
            return refuse(work, "it has the key %R twice", self->members[position].name);
        }
        *slot = Py_NewRef(value);
    }
    return true;
}

/* A dict that holds still: another mapping has to be asked, and without the GIL any dict can
 * change. */
static PyObject *steady_dict(PyObject *mapping) {
    if (PyDict_CheckExact(mapping)) {
#ifdef Py_GIL_DISABLED
        return PyDict_Copy(mapping);
#else
        return Py_NewRef(mapping);
#endif
    }
    return PyObject_CallOneArg((PyObject *)&PyDict_Type, mapping);
}

static bool gather_by_name(job *work, struct_gatherer *self, Py_ssize_t index, PyObject *mapping) {
    if (PyDict_GET_SIZE(self->positions) != self->count) {
        return refuse(work, "the fields have duplicate names, so it must be a tuple");
    }
    PyObject *dict = steady_dict(mapping);
    bool ok = dict && gather_dict(work, self, index, dict);
    Py_XDECREF(dict);
    /* A key that is left out stands for None, which a required member must get to refuse. */
    for (Py_ssize_t i = 0; ok && self->has_required && i < self->count; i++) {
        PyObject **slot = &self->members[i].items.data[index];
        *slot = *slot ? *slot : Py_NewRef(Py_None);
    }
    return ok;
}

static bool gather_by_position(job *work, struct_gatherer *self, Py_ssize_t index,
                               PyObject *sequence) {
    PyObject *tuple = PySequence_Tuple(sequence);
    if (!tuple) {
        return false;
    }
    Py_ssize_t length = PyTuple_GET_SIZE(tuple);
    for (Py_ssize_t i = 0; length == self->count && i < length; i++) {
        self->members[i].items.data[index] = Py_NewRef(PyTuple_GET_ITEM(tuple, i));
    }
    Py_DECREF(tuple);
    return length == self->count || refuse(work, "its length is %zd, not %zd", length, self->count);
}

static bool gather_members(job *work, struct_gatherer *self, Py_ssize_t index, PyObject *item) {
    scalar value;
    if (!scalar_read(work, &value, item)) {
        return false;
    }
    bool is_inferred = self->rows.is_inferred;
    if (value.kind == KIND_MAPPING) {
        return (!is_inferred || check_nesting(work, item, self->depth)) &&
               gather_by_name(work, self, index, item);
    }
    if (value.kind == KIND_SEQUENCE && !is_inferred) {
        return gather_by_position(work, self, index, item);
    }
    return value.kind == KIND_NULL && self->depth >= 0
               ? column_store_null(work, &self->rows, index, !item)
               : refuse_kind(work);
}

static bool gather_row(job *work, void *context, Py_ssize_t index, PyObject *item) {
    struct_gatherer *self = context;
    work->until_signals -= self->count;
    return gather_members(work, self, index, item) ||
           blame_value(work, item, self->rows.field, index);
}

static const bow_array *encode_member(job *work, struct_gatherer *self, Py_ssize_t i) {
    member *source = &self->members[i];
    target goal = {.depth = self->depth + 1};
    if (self->rows.is_inferred) {
        Py_ssize_t size;
        goal.name.data = PyUnicode_AsUTF8AndSize(source->name, &size);
        if (!goal.name.data && PyErr_ExceptionMatches(PyExc_UnicodeEncodeError)) {
            PyErr_Clear();
            work->row = 0;
            while (!source->items.data[work->row]) {
                work->row++;
            }
            refuse(work, "the key %R has a lone surrogate", source->name);
        }
        if (!goal.name.data) {
            return NULL;
        }
        goal.name.size = (size_t)size;
    } else {
        goal.field = &self->rows.field->children[i];
        goal.name = goal.field->name;
    }
    const bow_array *array = encode(work, &source->items, goal);
    if (!array) {
        blame_column(work, goal.name);
    }
    items_clear(&source->items); /* now, while the objects are still in the cache */
    return array;
}

static const bow_array *finish_inferred(job *work, struct_gatherer *self,
                                        const bow_array *const *children) {
    bow_field *fields = PyMem_Calloc((size_t)self->count, sizeof *fields);
    if (!fields) {
        out_of_memory();
        return NULL;
    }
    for (Py_ssize_t i = 0; i < self->count; i++) {
        fields[i] = *children[i]->field;
    }
    bow_field description = *self->rows.field;
    description.n_children = self->count;
    description.children = fields;
    const bow_array *array = finish_described(work, &self->rows, &description, children);
    PyMem_Free(fields);
    return array;
}

static const bow_array *finish_struct(job *work, struct_gatherer *self) {
    const bow_array **children = PyMem_Calloc((size_t)self->count, sizeof(const bow_array *));
    bool ok = children || out_of_memory();
    for (Py_ssize_t i = 0; ok && i < self->count; i++) {
        children[i] = encode_member(work, self, i);
        ok = children[i] != NULL;
    }
    const bow_array *array = NULL;
    if (ok) {
        array = self->rows.is_inferred
                    ? finish_inferred(work, self, children)
                    : column_finish(work, &self->rows, self->rows.field, children);
    }
    release_arrays(children, self->count);
    return array;
}

static void gatherer_clear(struct_gatherer *self) {
    for (Py_ssize_t i = 0; i < self->count; i++) {
        Py_DECREF(self->members[i].name);
        items_clear(&self->members[i].items);
    }
    PyMem_Free(self->members);
    Py_XDECREF(self->positions);
    column_discard(&self->rows);
}

const bow_array *encode_struct(job *work, item_list *items, target goal) {
    bow_field inferred = {.name = goal.name,
                          .type.id = BOW_TYPE_STRUCT,
                          .flags = goal.depth < 0 ? 0 : ARROW_FLAG_NULLABLE,
                          .layout = BOW_LAYOUT_STRUCT};
    const bow_field *field = goal.field ? goal.field : &inferred;
    struct_gatherer self = {.depth = goal.depth, .positions = PyDict_New()};
    bool ok = self.positions && column_init(&self.rows, field, items->count);
    self.rows.is_inferred = !goal.field;
    ok = ok && add_declared_members(work, &self, field) &&
         items_visit(work, items, gather_row, &self);
    const bow_array *array = ok ? finish_struct(work, &self) : NULL;
    gatherer_clear(&self);
    return array;
}
