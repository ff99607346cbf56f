/* Unions. A value goes to the first member that is made for its kind and holds it, or failing that
 * to the first that holds it at all. */
#include "encode.h"

typedef struct union_gatherer {
    column slots;
    item_list *members;
    int depth;
} union_gatherer;

/* 1, 0, or -1 after a failure. */
static int member_holds(job *work, const bow_field *field, PyObject *item, int depth) {
    item_list one = {.data = &item, .count = 1};
    const bow_array *trial = encode(work, &one, (target){.field = field, .depth = depth});
    bow_array_release(trial);
    return trial ? 1 : job_forgive(work) ? 0 : -1;
}

static int64_t choose_member(job *work, const union_gatherer *self, PyObject *item) {
    const bow_field *field = self->slots.field;
    scalar value;
    if (!scalar_read(work, &value, item)) {
        return -1;
    }
    for (int round = 0; round < 2; round++) {
        for (int64_t i = 0; i < field->n_children; i++) {
            bool is_natural = natural_kind(&field->children[i]) == value.kind;
            int holds = is_natural == (round == 0)
                            ? member_holds(work, &field->children[i], item, self->depth + 1)
                            : 0;
            if (holds != 0) {
                return holds > 0 ? i : -1;
            }
        }
    }
    refuse_as(work, PyExc_TypeError, "none of its members can hold it");
    return -1;
}

static bool gather_choice(job *work, void *context, Py_ssize_t index, PyObject *item) {
    union_gatherer *self = context;
    const bow_field *field = self->slots.field;
    int64_t chosen = choose_member(work, self, item);
    if (chosen < 0) {
        return blame_value(work, item ? item : Py_None, field, index);
    }
    ((int8_t *)self->slots.values)[index] = field->type.type_ids[chosen];
    if (field->layout == BOW_LAYOUT_DENSE_UNION) {
        if (self->members[chosen].count > INT32_MAX) {
            return refuse_as(work, work->state->limit_error, "the union outgrows its offsets");
        }
        ((int32_t *)self->slots.data)[index] = (int32_t)self->members[chosen].count;
        self->slots.data_size += sizeof(int32_t);
        return items_append(&self->members[chosen], item);
    }
    bool ok = true;
    for (int64_t i = 0; ok && i < field->n_children; i++) {
        ok = items_append(&self->members[i], i == chosen ? item : NULL);
    }
    return ok;
}

static const bow_array *finish_union(job *work, union_gatherer *self) {
    const bow_field *field = self->slots.field;
    const bow_array **children = PyMem_Calloc((size_t)field->n_children, sizeof(const bow_array *));
    bool ok = children || out_of_memory();
    for (int64_t i = 0; ok && i < field->n_children; i++) {
        target goal = {.field = &field->children[i], .depth = self->depth + 1};
        children[i] = encode(work, &self->members[i], goal);
        if (!children[i]) {
            work->row = -1; /* each value fits alone, so it is the member as a whole */
            ok = blame_column(work, goal.field->name);
        }
    }
    const bow_array *array = ok ? column_finish(work, &self->slots, field, children) : NULL;
    release_arrays(children, field->n_children);
    return array;
}

const bow_array *encode_union(job *work, item_list *items, target goal) {
    const bow_field *field = goal.field;
    union_gatherer self = {.depth = goal.depth};
    self.members = PyMem_Calloc((size_t)field->n_children, sizeof *self.members);
    bool ok = (self.members || out_of_memory()) && column_init(&self.slots, field, items->count) &&
              (field->layout == BOW_LAYOUT_SPARSE_UNION ||
               column_reserve_data(&self.slots, (size_t)items->count * sizeof(int32_t))) &&
              items_visit(work, items, gather_choice, &self);
    const bow_array *array = ok ? finish_union(work, &self) : NULL;
    for (int64_t i = 0; self.members && i < field->n_children; i++) {
        items_clear(&self.members[i]);
    }
    PyMem_Free(self.members);
    column_discard(&self.slots);
    return array;
}
