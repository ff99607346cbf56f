/* NumPy arrays and other buffers of numbers, read without making a Python object for each. They are
 * always copied, since their owner can go on changing them. */
#include "encode.h"

/* What each element of a buffer is. */
typedef struct element {
    value_kind kind; /* KIND_OTHER if it cannot be read here */
    int32_t size;
    bool is_unsigned;
    bool is_swapped;
    bool is_numpy_time;
    numpy_clock clock;
} element;

typedef struct source {
    PyObject *object;
    Py_buffer values;
    Py_buffer mask; /* one byte for each value, in C order; `obj` is NULL if there is none */
    element item;
    int64_t count;
    bool is_contiguous;
} source;

/* ---- Opening ---- */

/* Reads a format of the struct module. */
static element parse_format(const char *format, Py_ssize_t size) {
    element item = {.kind = KIND_OTHER, .size = (int32_t)size};
    format = format ? format : "B";
    if (*format && strchr("@=<>!", *format)) {
        item.is_swapped = strchr(PY_LITTLE_ENDIAN ? ">!" : "<", *format++) != NULL;
    }
    if (!format[0] || format[1] || (size != 1 && size != 2 && size != 4 && size != 8)) {
        return item;
    }
    item.is_unsigned = strchr("BHILQN", *format) != NULL;
    if (item.is_unsigned || strchr("bhilqn", *format)) {
        item.kind = KIND_INT;
    } else if (strchr("efd", *format) && size > 1) {
        item.kind = KIND_FLOAT;
    } else if (*format == '?' && size == 1) {
        item.kind = KIND_BOOL;
    }
    return item;
}

static bool open_view(source *self, PyObject *object) {
    if (PyObject_GetBuffer(object, &self->values, PyBUF_RECORDS_RO) < 0) {
        return false;
    }
    self->item = parse_format(self->values.format, self->values.itemsize);
    self->is_contiguous = PyBuffer_IsContiguous(&self->values, 'C');
    self->count = self->values.itemsize > 0 ? self->values.len / self->values.itemsize : 0;
    return true;
}

/* NumPy gives out times only when they are viewed as integers. */
static bool open_numpy_times(source *self, const numpy_dtype *dtype) {
    const char integers[] = {dtype->text[0], 'i', '8', '\0'};
    PyObject *view = PyObject_CallMethod(self->object, "view", "s", integers);
    bool ok = view && open_view(self, view);
    Py_XDECREF(view);
    self->item.is_numpy_time = true;
    self->item.clock = numpy_clock_parse(dtype->text);
    self->item.kind = self->item.clock.kind;
    return ok;
}

static bool open_mask(job *work, source *self) {
    PyObject *mask_of = job_import(work, NUMPY_MASK_OF);
    PyObject *mask = mask_of ? PyObject_CallOneArg(mask_of, self->object) : NULL;
    PyObject *flat = mask ? PyObject_CallMethod(mask, "ravel", NULL) : NULL;
    bool ok = flat && PyObject_GetBuffer(flat, &self->mask, PyBUF_SIMPLE) == 0;
    Py_XDECREF(flat);
    Py_XDECREF(mask);
    return ok && (self->mask.len == self->count || refuse(work, "the mask has another shape"));
}

static bool open_source(job *work, source *self) {
    if (!job_is_instance(work, self->object, NUMPY_ARRAY_CLASS)) {
        /* An object that cannot give this kind of view may still be iterable. */
        if (!open_view(self, self->object) && PyErr_ExceptionMatches(PyExc_Exception)) {
            PyErr_Clear();
        }
        return !PyErr_Occurred();
    }
    numpy_dtype dtype;
    if (!numpy_dtype_of(&dtype, self->object)) {
        return false;
    }
    char letter = dtype.text[1];
    bool is_time = letter == 'M' || letter == 'm';
    if (!is_time && (!letter || !strchr("biuf", letter) || dtype.text[3])) {
        return true;
    }
    return (is_time ? open_numpy_times(self, &dtype) : open_view(self, self->object)) &&
           (!job_is_instance(work, self->object, NUMPY_MASKED_ARRAY_CLASS) ||
            open_mask(work, self));
}

/* ---- Reading ---- */

static const char *address_of(const source *self, int64_t index) {
    const Py_buffer *view = &self->values;
    if (self->is_contiguous) {
        return (const char *)view->buf + index * view->itemsize;
    }
    Py_ssize_t offset = 0;
    for (int axis = view->ndim - 1; axis > 0; axis--) {
        offset += (Py_ssize_t)(index % view->shape[axis]) * view->strides[axis];
        index /= view->shape[axis];
    }
    return (const char *)view->buf + offset + index * view->strides[0];
}

/* Copies an element into the host's byte order. */
static inline void copy_element(char *out, const char *in, const element *item) {
    if (item->is_swapped) {
        for (int32_t i = 0; i < item->size; i++) {
            out[i] = in[item->size - 1 - i];
        }
    } else if (item->size == 8) {
        memcpy(out, in, 8);
    } else {
        memcpy(out, in, (size_t)item->size);
    }
}

static bool is_masked(const source *self, int64_t index) {
    return self->mask.obj && ((const char *)self->mask.buf)[index];
}

static scalar read_element(const source *self, int64_t index) {
    const element *item = &self->item;
    union {
        char bytes[8];
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        float f32;
        double f64;
    } raw = {{0}};
    copy_element(raw.bytes, address_of(self, index), item);
    uint64_t bits = item->size == 1   ? raw.u8
                    : item->size == 2 ? raw.u16
                    : item->size == 4 ? raw.u32
                                      : raw.u64;
    scalar value = {.kind = item->kind, .magnitude = item->kind == KIND_BOOL ? bits != 0 : bits};
    if (is_masked(self, index)) {
        value.kind = KIND_NULL;
    } else if (item->is_numpy_time) {
        scalar_set_numpy_time(&value, &item->clock, (int64_t)bits);
    } else if (item->kind == KIND_FLOAT) {
        value.real = item->size == 8   ? raw.f64
                     : item->size == 4 ? raw.f32
                                       : PyFloat_Unpack2(raw.bytes, PY_LITTLE_ENDIAN);
    } else if (item->kind == KIND_INT && !item->is_unsigned) {
        uint64_t sign = UINT64_C(1) << (8 * item->size - 1);
        scalar_set_int(&value, (int64_t)((bits ^ sign) - sign));
    }
    return value;
}

/* ---- Types ---- */

static bow_type natural_type(const element *item) {
    int rank = (item->size > 1) + (item->size > 2) + (item->size > 4);
    int64_t per_second = item->clock.per_second;
    bow_time_unit unit = (per_second > 1) + (per_second > 1000) + (per_second > 1000000);
    switch (item->kind) {
    case KIND_BOOL: return (bow_type){.id = BOW_TYPE_BOOL};
    case KIND_INT:
        return (bow_type){.id = (item->is_unsigned ? BOW_TYPE_UINT8 : BOW_TYPE_INT8) + rank};
    case KIND_FLOAT: return (bow_type){.id = BOW_TYPE_FLOAT16 + rank - 1};
    case KIND_DATE: return (bow_type){.id = BOW_TYPE_DATE32};
    case KIND_TIMESTAMP: return (bow_type){.id = BOW_TYPE_TIMESTAMP, .unit = unit};
    default: return (bow_type){.id = BOW_TYPE_DURATION, .unit = unit};
    }
}

/* Whether the elements are already what the field stores, but for byte order. */
static bool stores_as_is(const bow_field *field, const element *item) {
    const numpy_clock *clock = &item->clock;
    bow_type natural = natural_type(item);
    bool is_arrow_unit =
        clock->multiple == 1 && clock->seconds == 1 && clock->per_second <= NANOS_PER_SECOND;
    return field->layout == BOW_LAYOUT_FIXED && field->type.id == natural.id &&
           field->type.unit == natural.unit && !field->type.timezone &&
           natural_kind(field) == item->kind && (!item->is_numpy_time || is_arrow_unit);
}

/* Each axis after the first is a list of a fixed size. */
static const bow_field *natural_field(job *work, const source *self, bow_string name, int axis) {
    bow_field description = {.name = name, .flags = ARROW_FLAG_NULLABLE};
    if (axis == self->values.ndim) {
        description.type = natural_type(&self->item);
        return make_field(work, &description);
    }
    if (self->values.shape[axis] > INT32_MAX) {
        refuse_as(work, work->state->limit_error, "axis %d is too long for a list", axis);
        return NULL;
    }
    description.type.id = BOW_TYPE_FIXED_LIST;
    description.type.size = (int32_t)self->values.shape[axis];
    description.n_children = 1;
    description.children = natural_field(work, self, bow_string_from("item"), axis + 1);
    const bow_field *field = description.children ? make_field(work, &description) : NULL;
    bow_field_release(description.children);
    return field;
}

static bool has_shape_of(const bow_field *field, const Py_buffer *view) {
    for (int axis = 1; axis < view->ndim; axis++, field = field->children) {
        if (field->type.id != BOW_TYPE_FIXED_LIST || field->type.size != view->shape[axis]) {
            return false;
        }
    }
    return field->layout == BOW_LAYOUT_BITS || field->layout == BOW_LAYOUT_FIXED;
}

/* ---- Copying ---- */

static bool blame_element(job *work, const source *self, const column *out, int64_t index) {
    if (PyErr_Occurred()) {
        return false;
    }
    scalar value = read_element(self, index);
    PyObject *shown;
    if (value.kind == KIND_NULL) {
        shown = Py_NewRef(Py_None);
    } else if (self->item.is_numpy_time) {
        PyObject *flat = PyObject_GetAttrString(self->object, "flat");
        shown = flat ? PyObject_CallMethod(flat, "__getitem__", "L", (long long)index) : NULL;
        Py_XDECREF(flat);
    } else if (value.kind == KIND_INT) {
        shown = value.is_negative ? PyLong_FromLongLong((int64_t)-value.magnitude)
                                  : PyLong_FromUnsignedLongLong(value.magnitude);
    } else {
        shown = value.kind == KIND_FLOAT ? PyFloat_FromDouble(value.real)
                                         : PyBool_FromLong(value.magnitude != 0);
    }
    blame_value(work, shown, out->field, index / (self->count / self->values.shape[0]));
    Py_XDECREF(shown);
    return false;
}

static bool convert_range(job *work, const source *self, column *out, int64_t start, int64_t end) {
    for (int64_t i = start; i < end; i++) {
        scalar value = read_element(self, i);
        if (!(value.kind == KIND_NULL ? column_store_null(work, out, i, false)
                                      : out->store(work, out, i, &value))) {
            return blame_element(work, self, out, i);
        }
    }
    return true;
}

static inline void gather_strided(char *out, const char *in, Py_ssize_t stride, int64_t count,
                                  size_t size) {
    for (int64_t i = 0; i < count; i++) {
        memcpy(out + i * size, in + i * stride, size);
    }
}

/* Each case copies a constant size, which takes one instruction. */
static void copy_strided(char *out, const char *in, Py_ssize_t stride, int64_t count,
                         int32_t size) {
    switch (size) {
    case 1: gather_strided(out, in, stride, count, 1); break;
    case 2: gather_strided(out, in, stride, count, 2); break;
    case 4: gather_strided(out, in, stride, count, 4); break;
    default: gather_strided(out, in, stride, count, 8); break;
    }
}

static void copy_values(const source *self, column *out, int64_t start, int64_t end) {
    const element item = self->item;
    char *values = out->values;
    if (item.kind == KIND_BOOL) {
        for (int64_t i = start; i < end; i++) {
            column_put_bit(out, i, *address_of(self, i) != 0);
        }
    } else if (self->is_contiguous && !item.is_swapped) {
        memcpy(values + start * item.size, address_of(self, start),
               (size_t)(end - start) * item.size);
    } else if (self->values.ndim == 1 && !item.is_swapped) {
        copy_strided(values + start * item.size, address_of(self, start), self->values.strides[0],
                     end - start, item.size);
    } else {
        for (int64_t i = start; i < end; i++) {
            copy_element(values + i * item.size, address_of(self, i), &item);
        }
    }
}

static bool copy_range(job *work, const source *self, column *out, int64_t start, int64_t end) {
    copy_values(self, out, start, end);
    bool is_time = self->item.is_numpy_time;
    for (int64_t i = start; (is_time || self->mask.obj) && i < end; i++) {
        bool is_null = is_masked(self, i) || (is_time && ((int64_t *)out->values)[i] == INT64_MIN);
        if (is_null && !column_store_null(work, out, i, false)) {
            return blame_element(work, self, out, i);
        }
    }
    return true;
}

static bool fill_values(job *work, const source *self, column *out) {
    bool is_copy = stores_as_is(out->field, &self->item) ||
                   (out->field->type.id == BOW_TYPE_BOOL && self->item.kind == KIND_BOOL);
    out->store = store_function_for(out->field);
    bool ok = true;
    for (int64_t start = 0; ok && start < self->count; start += JOB_STRIDE) {
        int64_t end = Py_MIN(start + JOB_STRIDE, self->count);
        ok = job_tick(work, end - start) &&
             (is_copy ? copy_range : convert_range)(work, self, out, start, end);
    }
    return ok;
}

/* The `length` slots of `field`, which stands for the axes from `axis` on. */
static const bow_array *encode_axes(job *work, const source *self, const bow_field *field, int axis,
                                    int64_t length) {
    const bow_array *child = NULL;
    column out;
    bool ok = stores_as_is(field, &self->item) ? column_init_unset(&out, field, length)
                                               : column_init(&out, field, length);
    if (ok && axis == self->values.ndim) {
        ok = fill_values(work, self, &out);
    } else if (ok) {
        child = encode_axes(work, self, field->children, axis + 1, length * field->type.size);
        ok = child != NULL;
    }
    const bow_array *array = ok ? column_finish(work, &out, field, &child) : NULL;
    column_discard(&out);
    bow_array_release(child);
    return array;
}

static bool encode_source(job *work, const bow_array **out, const source *self, target goal) {
    if (self->values.obj && self->values.ndim == 0) {
        return refuse_as(work, PyExc_TypeError, "expected an iterable of values, not one %s",
                         Py_TYPE(self->object)->tp_name);
    }
    if (self->item.kind == KIND_OTHER || (goal.field && !has_shape_of(goal.field, &self->values))) {
        return true;
    }
    const bow_field *field =
        goal.field ? bow_field_retain(goal.field) : natural_field(work, self, goal.name, 1);
    *out = field ? encode_axes(work, self, field, 1, self->values.shape[0]) : NULL;
    bow_field_release(field);
    return *out != NULL;
}

bool encode_buffer(job *work, const bow_array **out, PyObject *object, target goal) {
    *out = NULL;
    if (!PyObject_CheckBuffer(object)) {
        return true;
    }
    source self = {.object = object, .item.kind = KIND_OTHER};
    bool ok = open_source(work, &self) && encode_source(work, out, &self, goal);
    PyBuffer_Release(&self.values);
    PyBuffer_Release(&self.mask);
    return ok;
}
