/* The way in for Python values, and the types that are made by way of a plainer one. */
#include "encode.h"

#include "allocator.h"

const bow_field *make_field(job *work, const bow_field *description) {
    bow_options options = {
        .limits = {.depth = BOW_MAX_DEPTH, .fields = INT32_MAX, .metadata_bytes = INT64_MAX}};
    const bow_field *field;
    bow_error error;
    if (bow_field_create(&field, description, &options, &error) != BOW_OK) {
        job_fail(work, &error);
    }
    return field;
}

const bow_array *finish_described(job *work, column *self, const bow_field *description,
                                  const bow_array *const *children) {
    const bow_field *field = make_field(work, description);
    const bow_array *array = field ? column_finish(work, self, field, children) : NULL;
    bow_field_release(field);
    return array;
}

void release_arrays(const bow_array **arrays, int64_t count) {
    for (int64_t i = 0; arrays && i < count; i++) {
        bow_array_release(arrays[i]);
    }
    PyMem_Free(arrays);
}

static const bow_array *encode_described(job *work, item_list *items, const bow_field *description,
                                         int depth) {
    const bow_field *field = make_field(work, description);
    const bow_array *array =
        field ? encode(work, items, (target){.field = field, .depth = depth}) : NULL;
    bow_field_release(field);
    return array;
}

/* Views are made from the layout with offsets. */
static const bow_array *encode_view(job *work, item_list *items, target goal, bow_type_id plainer) {
    bow_field description = *goal.field;
    description.type.id = plainer;
    const bow_array *plain = encode_described(work, items, &description, goal.depth);
    const bow_array *array = NULL;
    bow_error error;
    if (plain && bow_array_convert(&array, plain, goal.field, &error) != BOW_OK) {
        job_fail(work, &error);
    }
    bow_array_release(plain);
    return array;
}

/* The builder keeps its first failure for bow_builder_finish. */
static bool append_encoded(job *work, bow_builder *builder, const bow_array *plain) {
    bool is_bytes = plain->field->layout == BOW_LAYOUT_BINARY;
    bow_status status = BOW_OK;
    for (int64_t i = 0; status == BOW_OK && i < plain->length; i++) {
        if (!job_tick(work, 1)) {
            return false;
        }
        if (bow_array_is_null(plain, i)) {
            status = bow_builder_append_null(builder);
        } else if (is_bytes) {
            bow_string value = bow_array_bytes(plain, i);
            status = bow_builder_append_bytes(builder, value.data, value.size);
        } else {
            bow_builder_append_array(bow_builder_child(builder, 0), plain, i, 1);
            status = bow_builder_close(builder);
        }
    }
    return true;
}

/* Dictionaries and runs are made from their plain values. */
static const bow_array *encode_repeats(job *work, item_list *items, target goal) {
    const bow_field *field = goal.field;
    bow_field description = field->dictionary ? *field->dictionary : field->children[1];
    if (field->dictionary || !bow_field_is_nullable(field)) {
        description.flags &= ~(int64_t)ARROW_FLAG_NULLABLE;
        description.flags |= field->flags & ARROW_FLAG_NULLABLE;
    }
    const bow_array *plain = encode_described(work, items, &description, goal.depth);
    if (!plain) {
        return NULL;
    }
    const bow_array *array = NULL;
    bow_builder *builder;
    bow_error error;
    if (bow_builder_create(&builder, field, &(bow_options){.allocator = package_allocator()},
                           &error) != BOW_OK ||
        (append_encoded(work, builder, plain) &&
         bow_builder_finish(&array, builder, &error) != BOW_OK)) {
        job_fail(work, &error);
    }
    bow_builder_release(builder);
    bow_array_release(plain);
    return array;
}

const bow_array *encode(job *work, item_list *items, target goal) {
    if (!goal.field) {
        return encode_inferred(work, items, goal);
    }
    switch (goal.field->type.id) {
    case BOW_TYPE_STRING_VIEW: return encode_view(work, items, goal, BOW_TYPE_LARGE_STRING);
    case BOW_TYPE_BINARY_VIEW: return encode_view(work, items, goal, BOW_TYPE_LARGE_BINARY);
    case BOW_TYPE_LIST_VIEW: return encode_view(work, items, goal, BOW_TYPE_LIST);
    case BOW_TYPE_LARGE_LIST_VIEW: return encode_view(work, items, goal, BOW_TYPE_LARGE_LIST);
    case BOW_TYPE_LIST:
    case BOW_TYPE_LARGE_LIST:
    case BOW_TYPE_FIXED_LIST:
    case BOW_TYPE_MAP: return encode_list(work, items, goal);
    case BOW_TYPE_STRUCT: return encode_struct(work, items, goal);
    case BOW_TYPE_SPARSE_UNION:
    case BOW_TYPE_DENSE_UNION: return encode_union(work, items, goal);
    case BOW_TYPE_RUN_END:
    case BOW_TYPE_DICTIONARY: return encode_repeats(work, items, goal);
    default: return encode_flat(work, items, goal.field, false);
    }
}

/* A str or a mapping can be iterated, but nobody means its characters or its keys. */
static bool check_iterable(job *work, PyObject *values, const char *expected) {
    PyTypeObject *type = Py_TYPE(values);
    if (PyUnicode_Check(values) || PyType_HasFeature(type, Py_TPFLAGS_MAPPING) ||
        !(PyType_GetSlot(type, Py_tp_iter) || PySequence_Check(values))) {
        return refuse_as(work, PyExc_TypeError, "expected an iterable of %s, not %s", expected,
                         type->tp_name);
    }
    return true;
}

static const bow_array *encode_column(job *work, PyObject *values, target goal) {
    const bow_array *array = NULL;
    if (!check_iterable(work, values, "values") || !encode_buffer(work, &array, values, goal) ||
        array) {
        return array;
    }
    item_list items = {0};
    array = items_open(work, &items, values) ? encode(work, &items, goal) : NULL;
    items_clear(&items);
    return array;
}

const bow_array *array_from_values(module_state *state, bow_string name, PyObject *values,
                                   const bow_field *type) {
    job work;
    job_begin(&work, state);
    target goal = {.name = name};
    if (type) {
        bow_field description = *type;
        description.name = name;
        goal.field = make_field(&work, &description);
    }
    const bow_array *array = !type || goal.field ? encode_column(&work, values, goal) : NULL;
    if (!array) {
        blame_column(&work, name);
    }
    bow_field_release(goal.field);
    job_end(&work);
    return array;
}

const bow_batch *batch_from_rows(module_state *state, PyObject *rows, const bow_schema *schema) {
    job work;
    job_begin(&work, state);
    item_list items = {0};
    target goal = {schema, BOW_STRING(""), -1};
    const bow_batch *batch = check_iterable(&work, rows, "rows") && items_open(&work, &items, rows)
                                 ? encode_struct(&work, &items, goal)
                                 : NULL;
    items_clear(&items);
    job_end(&work);
    return batch;
}
