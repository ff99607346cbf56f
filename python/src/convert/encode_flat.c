/* Columns without children. The usual Python type for each has a loop of its own. */
#include "encode.h"

bool store_item(job *work, void *context, Py_ssize_t index, PyObject *item) {
    column *self = context;
    scalar value;
    bool ok = scalar_read(work, &value, item) &&
              (value.kind == KIND_NULL ? column_store_null(work, self, index, !item)
                                       : self->store(work, self, index, &value));
    return ok || blame_value(work, item, self->field, index);
}

static inline bool quick_bool(const job *Py_UNUSED(work), column *self, int64_t index,
                              PyObject *item) {
    column_put_bit(self, index, item == Py_True);
    return PyBool_Check(item);
}

static inline bool read_int64(int64_t *out, PyObject *item) {
    int overflow = 1;
    if (PyLong_CheckExact(item)) {
        *out = PyLong_AsLongLongAndOverflow(item, &overflow);
    }
    return overflow == 0;
}

static inline bool quick_int64(const job *Py_UNUSED(work), column *self, int64_t index,
                               PyObject *item) {
    int64_t value;
    if (!read_int64(&value, item)) {
        return false;
    }
    ((int64_t *)self->values)[index] = value;
    return true;
}

/* A value fits if it reads back the same. */
static inline bool quick_int(const job *Py_UNUSED(work), column *self, int64_t index,
                             PyObject *item) {
    int64_t value;
    if (!read_int64(&value, item)) {
        return false;
    }
    column_put(self, index, value);
    int32_t width = self->field->width;
    return bow_type_is_unsigned(self->field->type.id)
               ? value >= 0 && bow_uint_at(self->values, width, index) == (uint64_t)value
               : bow_int_at(self->values, width, index) == value;
}

static inline bool quick_float64(const job *Py_UNUSED(work), column *self, int64_t index,
                                 PyObject *item) {
    if (!PyFloat_CheckExact(item)) {
        return false;
    }
    ((double *)self->values)[index] = PyFloat_AS_DOUBLE(item);
    return true;
}

static inline bool quick_float32(const job *Py_UNUSED(work), column *self, int64_t index,
                                 PyObject *item) {
    if (!PyFloat_CheckExact(item)) {
        return false;
    }
    float value = (float)PyFloat_AS_DOUBLE(item);
    ((float *)self->values)[index] = value;
    return !isinf(value);
}

/* `work->datetime` is set once scalar_read has met the first date or time. */
static inline bool quick_date32(const job *work, column *self, int64_t index, PyObject *item) {
    if (!work->datetime || !Py_IS_TYPE(item, work->datetime->DateType)) {
        return false;
    }
    ((int32_t *)self->values)[index] = days_of_date(item);
    return true;
}

static inline bool read_timestamp(const job *work, const column *self, moment *out,
                                  PyObject *item) {
    const PyDateTime_CAPI *api = work->datetime;
    if (!api || !Py_IS_TYPE(item, api->DateTimeType)) {
        return false;
    }
    *out = clock_of_datetime(item);
    PyObject *needs_no_offset = self->field->type.timezone ? api->TimeZone_UTC : Py_None;
    return PyDateTime_DATE_GET_TZINFO(item) == needs_no_offset;
}

static inline bool quick_microseconds(const job *work, column *self, int64_t index,
                                      PyObject *item) {
    moment when;
    if (!read_timestamp(work, self, &when, item)) {
        return !self->is_inferred && quick_int64(work, self, index, item);
    }
    ((int64_t *)self->values)[index] = when.seconds * 1000000 + when.nanoseconds / 1000;
    return true;
}

static inline bool quick_nanoseconds(const job *work, column *self, int64_t index, PyObject *item) {
    const int64_t limit = INT64_MAX / NANOS_PER_SECOND;
    moment when;
    if (!read_timestamp(work, self, &when, item) || when.seconds <= -limit ||
        when.seconds >= limit) {
        return !self->is_inferred && quick_int64(work, self, index, item);
    }
    ((int64_t *)self->values)[index] = when.seconds * NANOS_PER_SECOND + when.nanoseconds;
    return true;
}

static bool store_all(job *work, column *self, item_list *items) {
    const bow_type *type = &self->field->type;
    switch (type->id) {
    case BOW_TYPE_BOOL: return store_each(work, self, items, quick_bool);
    case BOW_TYPE_INT64: return store_each(work, self, items, quick_int64);
    case BOW_TYPE_FLOAT32: return store_each(work, self, items, quick_float32);
    case BOW_TYPE_FLOAT64: return store_each(work, self, items, quick_float64);
    case BOW_TYPE_DATE32: return store_each(work, self, items, quick_date32);
    case BOW_TYPE_STRING:
    case BOW_TYPE_LARGE_STRING: return store_each_text(work, self, items);
    case BOW_TYPE_BINARY:
    case BOW_TYPE_LARGE_BINARY: return store_each_binary(work, self, items);
    default: break;
    }
    if (type->id == BOW_TYPE_TIMESTAMP && type->unit == BOW_MICROSECOND) {
        return store_each(work, self, items, quick_microseconds);
    }
    if (type->id == BOW_TYPE_TIMESTAMP && type->unit == BOW_NANOSECOND) {
        return store_each(work, self, items, quick_nanoseconds);
    }
    return natural_kind(self->field) == KIND_INT ? store_each(work, self, items, quick_int)
                                                 : items_visit(work, items, store_item, self);
}

const bow_array *encode_flat(job *work, item_list *items, const bow_field *field,
                             bool is_inferred) {
    column self;
    if (column_init(&self, field, items->count)) {
        self.is_inferred = is_inferred;
        self.store = store_function_for(field);
        if (store_all(work, &self, items)) {
            return column_finish(work, &self, field, NULL);
        }
    }
    column_discard(&self);
    return NULL;
}
