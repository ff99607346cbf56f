/* Text and bytes. Text is encoded here, straight into the column: PyUnicode_AsUTF8 would leave a
 * copy attached to each of the caller's strings for as long as it lives. */
#include "encode.h"

/* The encoder writes four bytes for every character, and then steps over those that count. */
enum { MOST_PER_CHARACTER = 4, SAMPLE_SIZE = 256 };

/* Below U+10000, each block of 64 characters shares all but the last six bits of its encoding. So
 * the bytes, the first one lowest, are `base + character * factor`. A table spares the branches on
 * length, which mixed text mispredicts. */
typedef struct text_block {
    uint32_t base;
    uint32_t factor;
    uint32_t length;
    uint32_t is_surrogate;
} text_block;

#define BLOCK_OF(b, shared, length)                                                                \
    {(shared) - ((b) << (8 * (length) - 2)), 1U << (8 * (length) - 8), length, (b) >> 5 == 0x1B}
#define BLOCK_LENGTH(b) (1U + ((b) >= 2) + ((b) >= 32))
#define BLOCK_SHARED(b)                                                                            \
    ((b) < 2 ? (b) << 6 : (b) < 32 ? 0x80C0 | (b) : 0x8080E0 | (b) >> 6 | ((b) & 0x3F) << 8)
#define BLOCK(b) BLOCK_OF(b, BLOCK_SHARED(b), BLOCK_LENGTH(b))
#define BLOCKS_4(b) BLOCK(b), BLOCK((b) + 1), BLOCK((b) + 2), BLOCK((b) + 3)
#define BLOCKS_16(b) BLOCKS_4(b), BLOCKS_4((b) + 4), BLOCKS_4((b) + 8), BLOCKS_4((b) + 12)
#define BLOCKS_64(b) BLOCKS_16(b), BLOCKS_16((b) + 16), BLOCKS_16((b) + 32), BLOCKS_16((b) + 48)
#define BLOCKS_256(b) BLOCKS_64(b), BLOCKS_64((b) + 64), BLOCKS_64((b) + 128), BLOCKS_64((b) + 192)

static const text_block blocks[1024] = {BLOCKS_256(0U), BLOCKS_256(256U), BLOCKS_256(512U),
                                        BLOCKS_256(768U)};

static inline void put_lowest_first(char *out, uint32_t bytes) {
    if (!PY_LITTLE_ENDIAN) {
        bytes = bytes << 24 | (bytes & 0xFF00) << 8 | (bytes >> 8 & 0xFF00) | bytes >> 24;
    }
    memcpy(out, &bytes, sizeof bytes);
}

/* NULL for a surrogate. */
static inline Py_ALWAYS_INLINE char *encode_utf8(char *out, int kind, const void *data,
                                                 Py_ssize_t length) {
    uint32_t has_surrogate = 0;
    for (Py_ssize_t i = 0; i < length; i++) {
        uint32_t c = PyUnicode_READ(kind, data, i);
        if (c < 0x10000) {
            const text_block *block = &blocks[c >> 6];
            put_lowest_first(out, block->base + c * block->factor);
            out += block->length;
            has_surrogate |= block->is_surrogate;
        } else {
            put_lowest_first(out, 0x808080F0 | c >> 18 | (c >> 4 & 0x3F00) | (c << 10 & 0x3F0000) |
                                      (c & 0x3F) << 24);
            out += 4;
        }
    }
    return has_surrogate ? NULL : out;
}

static char *encode_text(char *out, PyObject *text) {
    const void *data = PyUnicode_DATA(text);
    Py_ssize_t length = PyUnicode_GET_LENGTH(text);
    switch (PyUnicode_KIND(text)) {
    case PyUnicode_1BYTE_KIND: return encode_utf8(out, PyUnicode_1BYTE_KIND, data, length);
    case PyUnicode_2BYTE_KIND: return encode_utf8(out, PyUnicode_2BYTE_KIND, data, length);
    default: return encode_utf8(out, PyUnicode_4BYTE_KIND, data, length);
    }
}

/* The room that append_text needs. */
static inline size_t room_for(PyObject *text) {
    size_t length = (size_t)PyUnicode_GET_LENGTH(text);
    if (PyUnicode_IS_ASCII(text)) {
        return length;
    }
    return length < SIZE_MAX / MOST_PER_CHARACTER ? length * MOST_PER_CHARACTER : SIZE_MAX;
}

static inline void append_bytes(column *self, const void *data, size_t size) {
    memcpy(self->data + self->data_size, data, size);
    self->data_size += size;
}

/* False for a surrogate. */
static inline bool append_text(column *self, PyObject *text) {
    if (PyUnicode_IS_ASCII(text)) {
        append_bytes(self, PyUnicode_DATA(text), (size_t)PyUnicode_GET_LENGTH(text));
        return true;
    }
    char *end = encode_text(self->data + self->data_size, text);
    self->data_size = end ? (size_t)(end - self->data) : self->data_size;
    return end != NULL;
}

/* ---- Any value ---- */

bool store_text(job *work, column *self, int64_t index, const scalar *value) {
    if (value->kind != KIND_TEXT) {
        return refuse_kind(work);
    }
    /* Asking its length also readies a string that Python 3.11's old C API made. */
    if (PyUnicode_GetLength(value->object) < 0 ||
        !column_reserve_data(self, room_for(value->object))) {
        return false;
    }
    if (!append_text(self, value->object)) {
        return refuse(work, "it has a lone surrogate, which UTF-8 cannot encode");
    }
    return column_put_end(work, self, index, (int64_t)self->data_size);
}

bool store_binary(job *work, column *self, int64_t index, const scalar *value) {
    if (value->kind != KIND_BYTES) {
        return refuse_kind(work);
    }
    PyObject *bytes = PyBytes_FromObject(value->object);
    bool ok = bytes && column_reserve_data(self, (size_t)PyBytes_GET_SIZE(bytes));
    if (ok) {
        append_bytes(self, PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes));
    }
    Py_XDECREF(bytes);
    return ok && column_put_end(work, self, index, (int64_t)self->data_size);
}

static bool put_fixed(job *work, column *self, int64_t index, PyObject *object) {
    PyObject *bytes = PyBytes_FromObject(object);
    if (!bytes) {
        return false;
    }
    Py_ssize_t size = PyBytes_GET_SIZE(bytes);
    if (size == self->field->width) {
        memcpy((char *)self->values + index * size, PyBytes_AS_STRING(bytes), (size_t)size);
    }
    Py_DECREF(bytes);
    return size == self->field->width || refuse(work, "its length is %zd", size);
}

bool store_fixed_binary(job *work, column *self, int64_t index, const scalar *value) {
    return value->kind == KIND_BYTES ? put_fixed(work, self, index, value->object)
                                     : refuse_kind(work);
}

bool store_uuid(job *work, column *self, int64_t index, const scalar *value) {
    if (value->kind != KIND_UUID) {
        return self->is_inferred ? refuse_kind(work) : store_fixed_binary(work, self, index, value);
    }
    PyObject *bytes = PyObject_GetAttrString(value->object, "bytes");
    bool ok = bytes && put_fixed(work, self, index, bytes);
    Py_XDECREF(bytes);
    return ok;
}

/* ---- The usual values ---- */

/* Whether there is room already, and the offset after it is small enough for any width. */
static inline bool has_room(const column *self, size_t size) {
    return size <= self->data_capacity - self->data_size &&
           (self->data_size + size <= INT32_MAX || self->field->width == 8);
}

static inline bool is_plain_text(PyObject *item) {
    return PyUnicode_CheckExact(item) && PyUnicode_IS_COMPACT(item);
}

static inline bool quick_text(const job *Py_UNUSED(work), column *self, int64_t index,
                              PyObject *item) {
    if (!is_plain_text(item) || !has_room(self, room_for(item)) || !append_text(self, item)) {
        return false;
    }
    column_put(self, index + 1, (int64_t)self->data_size);
    return true;
}

static inline bool quick_binary(const job *Py_UNUSED(work), column *self, int64_t index,
                                PyObject *item) {
    if (!PyBytes_CheckExact(item) || !has_room(self, (size_t)PyBytes_GET_SIZE(item))) {
        return false;
    }
    append_bytes(self, PyBytes_AS_STRING(item), (size_t)PyBytes_GET_SIZE(item));
    column_put(self, index + 1, (int64_t)self->data_size);
    return true;
}

/* Of the first `length` characters. */
static uint64_t encoded_size(PyObject *text, Py_ssize_t length) {
    uint64_t size = (uint64_t)length;
    for (Py_ssize_t i = 0; !PyUnicode_IS_ASCII(text) && i < length; i++) {
        Py_UCS4 c = PyUnicode_READ_CHAR(text, i);
        size += (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    }
    return size;
}

/* Sizes the data from a sample, so that it seldom has to move. One long value must not be taken
 * for the rule, so each counts for no more than a short one. */
static bool reserve_estimate(job *work, column *self, item_list *items) {
    enum { SHORT_VALUE = 256 };
    if (!items_refresh(work, items)) {
        return false;
    }
    Py_ssize_t step = items->count / SAMPLE_SIZE + 1;
    uint64_t total = 0;
    for (Py_ssize_t i = 0; i < items->count; i += step) {
        PyObject *item = items->data[i];
        if (item && is_plain_text(item)) {
            total += encoded_size(item, Py_MIN(PyUnicode_GET_LENGTH(item), SHORT_VALUE));
        } else if (item && PyBytes_CheckExact(item)) {
            total += (uint64_t)Py_MIN(PyBytes_GET_SIZE(item), SHORT_VALUE);
        }
    }
    uint64_t estimate = total * (uint64_t)step;
    return column_grow_data(self,
                            (size_t)Py_MIN(estimate + estimate / 8 + SHORT_VALUE, INT32_MAX / 2));
}

bool store_each_text(job *work, column *self, item_list *items) {
    return reserve_estimate(work, self, items) && store_each(work, self, items, quick_text);
}

bool store_each_binary(job *work, column *self, item_list *items) {
    return reserve_estimate(work, self, items) && store_each(work, self, items, quick_binary);
}
