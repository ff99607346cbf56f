#include "column.h"

#include "allocator.h"

/* Not Python's memory, since the array may be released on any thread and after Python has gone. */
typedef struct column_memory {
    size_t size;
    char *data;
    size_t data_capacity;
    uint64_t buffers[]; /* the validity bitmap, then the values */
} column_memory;

static void *resize_memory(void *pointer, size_t old_size, size_t new_size) {
    bow_allocator allocator = package_allocator();
    return allocator.resize(allocator.context, pointer, old_size, new_size);
}

static void free_memory(void *context) {
    column_memory *memory = context;
    if (memory) {
        resize_memory(memory->data, memory->data_capacity, 0);
        resize_memory(memory, memory->size, 0);
    }
}

static size_t values_size(const bow_field *field, size_t length) {
    switch (field->layout) {
    case BOW_LAYOUT_BITS: return (length + 7) / 8;
    case BOW_LAYOUT_BINARY:
    case BOW_LAYOUT_LIST: return (length + 1) * field->width;
    case BOW_LAYOUT_SPARSE_UNION:
    case BOW_LAYOUT_DENSE_UNION: return length;
    default: return length * field->width;
    }
}

bool column_init_unset(column *self, const bow_field *field, int64_t length) {
    *self = (column){.field = field, .length = length};
    if (length >= PY_SSIZE_T_MAX / 2 / Py_MAX(field->width, 1)) {
        return out_of_memory();
    }
    size_t validity_size = ((size_t)length + 63) / 64 * 8;
    self->values_size = values_size(field, (size_t)length);
    size_t size = sizeof(column_memory) + validity_size + self->values_size;
    self->memory = resize_memory(NULL, 0, size);
    if (!self->memory) {
        return out_of_memory();
    }
    *self->memory = (column_memory){.size = size};
    self->validity = (uint8_t *)self->memory->buffers;
    self->values = self->validity + validity_size;
    bow_memory_prepare(self->values, self->values_size);
    memset(self->validity, 0xFF, validity_size);
    return true;
}

bool column_init(column *self, const bow_field *field, int64_t length) {
    if (!column_init_unset(self, field, length)) {
        return false;
    }
    memset(self->values, 0, self->values_size);
    return true;
}

void column_discard(column *self) {
    free_memory(self->memory);
    self->memory = NULL;
}

static bool resize_data(column *self, size_t capacity) {
    char *data = resize_memory(self->data, self->data_capacity, Py_MAX(capacity, 1));
    if (data) {
        self->data = self->memory->data = data;
        self->data_capacity = self->memory->data_capacity = Py_MAX(capacity, 1);
    }
    return data != NULL;
}

bool column_grow_data(column *self, size_t more) {
    if (more > (size_t)PY_SSIZE_T_MAX - self->data_size ||
        !resize_data(self, Py_MAX(self->data_size + more, 2 * self->data_size))) {
        return out_of_memory();
    }
    bow_memory_prepare(self->data, self->data_capacity);
    return true;
}

bool column_store_null(job *work, column *self, int64_t index, bool is_absent) {
    if (bow_field_is_nullable(self->field) || self->field->layout == BOW_LAYOUT_NULL) {
        column_put_null(self, index);
    } else if (!is_absent) {
        return refuse(work, "the field is not nullable");
    } else if (self->field->layout == BOW_LAYOUT_BINARY) {
        column_put(self, index + 1, (int64_t)self->data_size);
    }
    return true;
}

/* The buffers that the layout has, as a range of validity, values and data. */
static bow_range buffers_used(bow_layout layout) {
    switch (layout) {
    case BOW_LAYOUT_NULL: return (bow_range){0, 0};
    case BOW_LAYOUT_STRUCT:
    case BOW_LAYOUT_FIXED_LIST: return (bow_range){0, 1};
    case BOW_LAYOUT_BINARY: return (bow_range){0, 3};
    case BOW_LAYOUT_SPARSE_UNION: return (bow_range){1, 1};
    case BOW_LAYOUT_DENSE_UNION: return (bow_range){1, 2};
    default: return (bow_range){0, 2};
    }
}

const bow_array *column_finish(job *work, column *self, const bow_field *field,
                               const bow_array *const *children) {
    if (self->data_capacity - self->data_size > self->data_size / 4) {
        resize_data(self, self->data_size + 1); /* on failure it only stays larger */
    }
    const bow_string buffers[3] = {
        {(const char *)self->validity, self->has_nulls ? ((size_t)self->length + 7) / 8 : 0},
        {self->values, self->values_size},
        {self->data, self->data_size},
    };
    bow_range used = buffers_used(field->layout);
    bow_array_parts parts = {.length = self->length,
                             .buffers = buffers + used.start,
                             .n_buffers = used.length,
                             .children = children,
                             .loan = {free_memory, self->memory}};
    self->memory = NULL;
    bow_options options = {.allocator = package_allocator()};
    const bow_array *array;
    bow_error error;
    if (bow_array_wrap(&array, field, &parts, &options, &error) != BOW_OK) {
        job_fail(work, &error);
    }
    return array;
}
