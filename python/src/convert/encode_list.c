/* Lists with offsets, lists of a fixed size, and maps. */
#include "encode.h"

typedef struct list_gatherer {
    column lists;
    item_list items;
    int depth;
} list_gatherer;

static bool gather_entries(job *work, item_list *items, PyObject *mapping) {
    PyObject *pairs = PyMapping_Items(mapping);
    bool ok = pairs && items_extend(work, items, pairs);
    Py_XDECREF(pairs);
    return ok;
}

static bool gather_items(job *work, list_gatherer *self, Py_ssize_t index, PyObject *item) {
    const bow_field *field = self->lists.field;
    scalar value;
    if (item && PyList_CheckExact(item)) {
        value.kind = KIND_SEQUENCE;
    } else if (!scalar_read(work, &value, item)) {
        return false;
    }
    if (value.kind == KIND_NULL) {
        return column_store_null(work, &self->lists, index, !item) &&
               items_append_absent(&self->items, field->type.size);
    }
    if (value.kind == KIND_MAPPING && field->type.id == BOW_TYPE_MAP) {
        return gather_entries(work, &self->items, item);
    }
    if (value.kind != KIND_SEQUENCE) {
        return refuse_kind(work);
    }
    return (!self->lists.is_inferred || check_nesting(work, item, self->depth)) &&
           items_extend(work, &self->items, item);
}

static bool gather_list(job *work, void *context, Py_ssize_t index, PyObject *item) {
    list_gatherer *self = context;
    const bow_field *field = self->lists.field;
    Py_ssize_t start = self->items.count;
    bool ok = gather_items(work, self, index, item);
    Py_ssize_t length = self->items.count - start;
    if (ok && field->layout == BOW_LAYOUT_LIST) {
        ok = column_put_end(work, &self->lists, index, self->items.count);
    } else if (ok && length != field->type.size) {
        ok = refuse(work, "its length is %zd, not %d", length, (int)field->type.size);
    }
    return ok || blame_value(work, item, field, index);
}

static int64_t row_of_item(const column *lists, int64_t item) {
    if (item < 0) {
        return item;
    }
    if (lists->field->layout == BOW_LAYOUT_FIXED_LIST) {
        return item / lists->field->type.size;
    }
    int64_t row = 0;
    while (bow_int_at(lists->values, lists->field->width, row + 1) <= item) {
        row++;
    }
    return row;
}

static const bow_array *finish_list(job *work, list_gatherer *self, target goal) {
    target item_goal = {goal.field ? goal.field->children : NULL, BOW_STRING("item"),
                        goal.depth + 1};
    const bow_array *child = encode(work, &self->items, item_goal);
    if (!child) {
        work->row = row_of_item(&self->lists, work->row);
        return NULL;
    }
    bow_field inferred = *self->lists.field;
    inferred.children = child->field;
    const bow_array *array = goal.field ? column_finish(work, &self->lists, goal.field, &child)
                                        : finish_described(work, &self->lists, &inferred, &child);
    bow_array_release(child);
    return array;
}

const bow_array *encode_list(job *work, item_list *items, target goal) {
    bow_field inferred = {.name = goal.name,
                          .type.id = BOW_TYPE_LIST,
                          .flags = ARROW_FLAG_NULLABLE,
                          .n_children = 1,
                          .layout = BOW_LAYOUT_LIST,
                          .width = 4};
    list_gatherer self = {.depth = goal.depth};
    const bow_array *array = NULL;
    if (column_init(&self.lists, goal.field ? goal.field : &inferred, items->count)) {
        self.lists.is_inferred = !goal.field;
        array =
            items_visit(work, items, gather_list, &self) ? finish_list(work, &self, goal) : NULL;
    }
    column_discard(&self.lists);
    items_clear(&self.items);
    return array;
}
