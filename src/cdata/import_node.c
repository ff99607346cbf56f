/* Pointing one node at the buffers of a producer's ArrowArray. */
#include "cdata/import_node.h"

#include "array/slice.h"

/* The null type and unions once had a validity slot, and some producers still send it. */
static bool has_retired_slot(const struct ArrowArray *array, const bow_field *field) {
    return (field->layout == BOW_LAYOUT_NULL || bow_type_is_union(field->type.id)) &&
           array->n_buffers == bow_layout_of(field)->n_buffers + 1;
}

static bow_status check_buffer_count(const struct ArrowArray *array, const bow_field *field,
                                     bool strict, bow_error *error) {
    bool is_view = field->layout == BOW_LAYOUT_VIEW;
    int64_t needed = bow_layout_of(field)->n_buffers + is_view;
    bool is_right = array->n_buffers == needed ||
                    (is_view && array->n_buffers > needed && array->n_buffers <= INT32_MAX) ||
                    (!strict && has_retired_slot(array, field));
    if (!is_right) {
        return BOW_FAIL(error, BOW_INVALID, "%s needs %s%" PRId64 " buffers but has %" PRId64,
                        bow_type_name(field->type.id), is_view ? "at least " : "", needed,
                        array->n_buffers);
    }
    if (needed > 0 && !array->buffers) {
        return BOW_FAIL(error, BOW_INVALID, "the ArrowArray's list of buffers is NULL");
    }
    return BOW_OK;
}

static bow_status check_stated_nulls(const struct ArrowArray *array, const bow_field *field,
                                     bow_error *error) {
    if (array->null_count < -1 || array->null_count > array->length) {
        return BOW_FAIL(error, BOW_INVALID,
                        "the null count is %" PRId64 " for a length of %" PRId64, array->null_count,
                        array->length);
    }
    if (field->layout == BOW_LAYOUT_NULL || array->null_count == 0) {
        return BOW_OK;
    }
    if (bow_layout_of(field)->has_validity) {
        return array->null_count < 0 || array->buffers[0]
                   ? BOW_OK
                   : BOW_FAIL(error, BOW_INVALID,
                              "the null count is %" PRId64 ", but there is no validity bitmap",
                              array->null_count);
    }
    if (array->null_count > 0 || (has_retired_slot(array, field) && array->buffers[0])) {
        return BOW_FAIL(error, BOW_INVALID, "%s cannot have nulls of its own",
                        bow_type_name(field->type.id));
    }
    return BOW_OK;
}

bow_status bow_import_check_struct(const struct ArrowArray *array, const bow_field *field,
                                   bool strict, bow_error *error) {
    if (!array || !array->release) {
        return BOW_FAIL(error, BOW_INVALID, "the ArrowArray is %s",
                        array ? "already released" : "NULL");
    }
    if (!bow_range_fits(array->offset, array->length, INT64_MAX)) {
        return BOW_FAIL(error, BOW_INVALID,
                        "the offset %" PRId64 " or the length %" PRId64 " is out of range",
                        array->offset, array->length);
    }
    if (array->n_children != field->n_children) {
        return BOW_FAIL(error, BOW_INVALID,
                        "the schema has %" PRId64 " children, but the array has %" PRId64,
                        field->n_children, array->n_children);
    }
    if (array->n_children > 0 && !array->children) {
        return BOW_FAIL(error, BOW_INVALID, "the ArrowArray's list of children is NULL");
    }
    if (!array->dictionary != !field->dictionary) {
        return BOW_FAIL(error, BOW_INVALID, "only the %s has a dictionary",
                        array->dictionary ? "array" : "schema");
    }
    BOW_TRY(check_buffer_count(array, field, strict, error));
    return check_stated_nulls(array, field, error);
}

/* The pointer of an empty buffer may be NULL or dangling, so it is not kept. */
static bow_status accept_buffer(const void **out, const void *buffer, int64_t size,
                                bow_error *error) {
    if ((uint64_t)size > PTRDIFF_MAX) {
        return BOW_FAIL(error, BOW_INVALID, "a buffer's size is negative or too large to address");
    }
    if (size > 0 && !buffer) {
        return BOW_FAIL(error, BOW_INVALID, "a buffer of %" PRId64 " bytes is NULL", size);
    }
    *out = size > 0 ? buffer : bow_zeros;
    return BOW_OK;
}

/* `buffers` are `count` of data, and then their sizes. */
static bow_status import_view_data(bow_array *node, const void *const *buffers, int64_t count,
                                   bow_error *error) {
    const void *sizes = NULL;
    BOW_TRY(accept_buffer(&sizes, buffers[count], count * (int64_t)sizeof(int64_t), error));
    bow_string *data = bow_arena_take_array(&node->internal.block->arena, count, sizeof *data);
    if (!data) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < count; i++) {
        int64_t size = 0;
        memcpy(&size, (const char *)sizes + i * sizeof size, sizeof size);
        const void *bytes = NULL;
        BOW_TRY(accept_buffer(&bytes, buffers[i], size, error));
        data[i] = (bow_string){bytes, (size_t)size};
    }
    node->buffers[1] = data;
    node->data_size = count;
    return BOW_OK;
}

/* Nothing says how long the data is but the producer's last offset. A parent may use only some of
 * the slots, whose offsets must then still lie within that. */
static bow_status import_binary_data(bow_array *node, const struct ArrowArray *array,
                                     bow_error *error) {
    int32_t width = node->field->width;
    union {
        int32_t narrow;
        int64_t wide;
    } last = {0};
    memcpy(&last, (const char *)array->buffers[1] + (array->offset + array->length) * width, width);
    int64_t used = bow_int_at(node->buffers[0], width, node->length);
    node->data_size = bow_max(bow_min(used, bow_int_at(&last, width, 0)), 0);
    return accept_buffer(&node->buffers[1], array->buffers[2], node->data_size, error);
}

bow_status bow_import_buffers(bow_range *children, bow_array *node, const struct ArrowArray *array,
                              bow_range range, bow_error *error) {
    const bow_field *field = node->field;
    const bow_layout_info *layout = bow_layout_of(field);
    if (range.length == 0) {
        return bow_node_narrow(children, node, range, error);
    }
    int first = layout->has_validity || has_retired_slot(array, field);
    node->length = array->offset + array->length;
    node->validity = layout->has_validity ? array->buffers[0] : NULL;
    for (int i = 0; i < layout->n_buffers - layout->has_validity; i++) {
        int64_t size = bow_buffer_size(field, layout->buffers[i], node->length);
        BOW_TRY(accept_buffer(&node->buffers[i], array->buffers[first + i], size, error));
    }
    BOW_TRY(bow_node_narrow(children, node, (bow_range){array->offset + range.start, range.length},
                            error));
    if (node->validity) {
        /* The stated count is for the validator to check, where it applies to these slots. */
        bool applies = range.length == array->length || array->null_count == 0;
        node->null_count = applies ? array->null_count : -1;
    }
    switch (field->layout) {
    case BOW_LAYOUT_BINARY: return import_binary_data(node, array, error);
    case BOW_LAYOUT_VIEW:
        return import_view_data(node, array->buffers + 2, array->n_buffers - 3, error);
    default: return BOW_OK;
    }
}

static bool has_same_buffers(const struct ArrowArray *known, const struct ArrowArray *array,
                             const bow_field *field) {
    if (array->n_buffers != known->n_buffers) {
        return false;
    }
    if (bow_layout_of(field)->n_buffers == 0) {
        return true;
    }
    int64_t count = known->n_buffers - (field->layout == BOW_LAYOUT_VIEW);
    if (!array->buffers || memcmp((const void *)known->buffers, (const void *)array->buffers,
                                  (size_t)count * sizeof(void *)) != 0) {
        return false;
    }
    /* Each export makes its own list of the sizes of view data. */
    int64_t n_sizes = field->layout == BOW_LAYOUT_VIEW && known->length > 0 ? count - 2 : 0;
    return n_sizes == 0 || (known->buffers[count] && array->buffers[count] &&
                            memcmp(known->buffers[count], array->buffers[count],
                                   (size_t)n_sizes * sizeof(int64_t)) == 0);
}

bool bow_import_is_same_memory(const struct ArrowArray *known, const struct ArrowArray *array,
                               const bow_field *field) {
    /* A struct that a producer has filled in again says nothing of what it held before. */
    bool is_same =
        array && array != known && array->release && array->length == known->length &&
        array->offset == known->offset && array->null_count == known->null_count &&
        array->n_children == known->n_children && (array->children || field->n_children == 0) &&
        !array->dictionary == !known->dictionary && has_same_buffers(known, array, field);
    for (int64_t i = 0; is_same && i < field->n_children; i++) {
        is_same =
            bow_import_is_same_memory(known->children[i], array->children[i], &field->children[i]);
    }
    return is_same &&
           (!field->dictionary ||
            bow_import_is_same_memory(known->dictionary, array->dictionary, field->dictionary));
}
