/* Numbers, text and bytes as Python values. */
#include "decoder.h"

/* Not every maker needs every argument of a make_function. */
#define MAKER(kind)                                                                                \
    static inline PyObject *make_##kind(job *Py_UNUSED(work), decoder *Py_UNUSED(self),            \
                                        const bow_array *array, int64_t index)

static bool fill_null(job *Py_UNUSED(work), decoder *Py_UNUSED(self),
                      const bow_array *Py_UNUSED(array), bow_range slots, PyObject **out) {
    for (int64_t i = 0; i < slots.length; i++) {
        out[i] = Py_NewRef(Py_None);
    }
    return true;
}

/* A table, since a branch on random bits is mispredicted half the time. */
static inline PyObject *bool_object(bool value) {
    PyObject *const objects[2] = {Py_False, Py_True};
    return Py_NewRef(objects[value]);
}

MAKER(bool) { return bool_object(bow_array_bool(array, index)); }
MAKER(bool8) { return bool_object(((const int8_t *)array->buffers[0])[index] != 0); }
MAKER(int64) { return PyLong_FromLongLong(((const int64_t *)array->buffers[0])[index]); }
MAKER(uint64) { return PyLong_FromUnsignedLongLong(((const uint64_t *)array->buffers[0])[index]); }
MAKER(narrow_int) { return PyLong_FromLongLong(bow_array_int(array, index)); }
MAKER(float64) { return PyFloat_FromDouble(((const double *)array->buffers[0])[index]); }
MAKER(float32) { return PyFloat_FromDouble(((const float *)array->buffers[0])[index]); }
MAKER(float16) { return PyFloat_FromDouble(bow_array_float(array, index)); }

MAKER(interval) {
    bow_interval value = bow_array_interval(array, index);
    return Py_BuildValue("iiL", (int)value.months, (int)value.days, (long long)value.nanoseconds);
}

MAKER(bytes) {
    bow_string value = bow_array_bytes(array, index);
    return PyBytes_FromStringAndSize(value.data, (Py_ssize_t)value.size);
}

/* The constructor is exact whatever the decimal context's precision, which arithmetic is not. */
static PyObject *make_decimal(job *work, decoder *Py_UNUSED(self), const bow_array *array,
                              int64_t index) {
    char text[2 * BOW_DECIMAL_DIGITS];
    size_t size = bow_decimal_print(text, bow_array_decimal(array, index));
    int64_t exponent = -(int64_t)array->field->type.scale;
    text[size++] = 'E';
    size += bow_decimal_print(text + size, decimal_from_int(exponent));
    PyObject *digits = PyUnicode_DecodeASCII(text, (Py_ssize_t)size, NULL);
    PyObject *value = digits ? PyObject_CallOneArg(work->found[DECIMAL_CLASS], digits) : NULL;
    Py_XDECREF(digits);
    return value;
}

static PyObject *make_uuid(job *work, decoder *self, const bow_array *array, int64_t index) {
    PyObject *hex_and_bytes[2] = {Py_None, make_bytes(work, self, array, index)};
    if (!hex_and_bytes[1]) {
        return NULL;
    }
    PyObject *value = PyObject_Vectorcall(work->found[UUID_CLASS], hex_and_bytes, 2, NULL);
    Py_DECREF(hex_and_bytes[1]);
    return value;
}

/* ---- Text. CPython's decoder checks it again and guesses at the width, which costs more than the
 * rest of making a short string. ---- */

enum { SHORT_TEXT = 256 };

static inline uint64_t load_word(const char *data) {
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return word;
}

static inline bool is_ascii(bow_string text) {
    uint64_t seen = 0;
    if (text.size < 8) {
        for (size_t i = 0; i < text.size; i++) {
            seen |= (uint8_t)text.data[i];
        }
    } else {
        for (size_t i = 0; i < text.size - 8; i += 8) {
            seen |= load_word(text.data + i);
        }
        seen |= load_word(text.data + text.size - 8);
    }
    return (seen & UINT64_C(0x8080808080808080)) == 0;
}

/* Takes one step for each byte, with no branch on its value. */
static PyObject *decode_short_text(bow_string text) {
    static const uint8_t payload[16] = {0x7F, 0x7F, 0x7F, 0x7F, 0x7F, 0x7F, 0x7F, 0x7F,
                                        0x3F, 0x3F, 0x3F, 0x3F, 0x1F, 0x1F, 0x0F, 0x07};
    Py_UCS4 characters[1 + SHORT_TEXT];
    Py_UCS4 character = 0;
    Py_ssize_t count = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        uint32_t is_first = (byte & 0xC0) != 0x80;
        character = (character << 6 & (is_first - 1)) | (byte & payload[byte >> 4]);
        count += is_first;
        characters[count] = character;
    }
    return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, characters + 1, count);
}

static inline PyObject *text_object(bow_string text, bool is_known_ascii) {
    /* CPython keeps strings of one character ready-made. */
    if (text.size <= 1 || text.size > SHORT_TEXT) {
        return PyUnicode_DecodeUTF8(text.data, (Py_ssize_t)text.size, NULL);
    }
    if (!is_known_ascii && !is_ascii(text)) {
        return decode_short_text(text);
    }
    PyObject *value = PyUnicode_New((Py_ssize_t)text.size, 127);
    if (value) {
        memcpy(PyUnicode_1BYTE_DATA(value), text.data, text.size);
    }
    return value;
}

MAKER(text) { return text_object(bow_array_bytes(array, index), false); }
MAKER(ascii) { return text_object(bow_array_bytes(array, index), true); }

DEFINE_FILL(bool)
DEFINE_FILL(bool8)
DEFINE_FILL(int64)
DEFINE_FILL(uint64)
DEFINE_FILL(narrow_int)
DEFINE_FILL(float64)
DEFINE_FILL(float32)
DEFINE_FILL(float16)
DEFINE_FILL(interval)
DEFINE_FILL(bytes)
DEFINE_FILL(decimal)
DEFINE_FILL(uuid)
DEFINE_FILL(text)
DEFINE_FILL(ascii)

/* Where short values lie end to end, one look at them all spares a branchy one at each. */
static bool fill_adjacent_text(job *work, decoder *self, const bow_array *array, bow_range slots,
                               PyObject **out) {
    if (slots.length > 1) {
        bow_string all = bow_array_bytes(array, slots.start);
        bow_string last = bow_array_bytes(array, slots.start + slots.length - 1);
        all.size = (size_t)(last.data - all.data) + last.size;
        if (all.size / SHORT_TEXT < (size_t)slots.length && is_ascii(all)) {
            return fill_ascii(work, self, array, slots, out);
        }
    }
    return fill_text(work, self, array, slots, out);
}

static fill_function *choose_fill(const bow_field *field) {
    switch (field->type.id) {
    case BOW_TYPE_NULL: return fill_null;
    case BOW_TYPE_BOOL: return fill_bool;
    case BOW_TYPE_INT64: return fill_int64;
    case BOW_TYPE_UINT64: return fill_uint64;
    case BOW_TYPE_FLOAT16: return fill_float16;
    case BOW_TYPE_FLOAT32: return fill_float32;
    case BOW_TYPE_FLOAT64: return fill_float64;
    case BOW_TYPE_STRING:
    case BOW_TYPE_LARGE_STRING: return fill_adjacent_text;
    case BOW_TYPE_STRING_VIEW: return fill_text;
    case BOW_TYPE_INTERVAL_MONTH:
    case BOW_TYPE_INTERVAL_DAY_TIME:
    case BOW_TYPE_INTERVAL_MONTH_DAY_NANO: return fill_interval;
    default: break;
    }
    if (bow_type_is_integer(field->type.id)) {
        return field_is_bool8(field) ? fill_bool8 : fill_narrow_int;
    }
    return fill_bytes;
}

bool plain_decoder_prepare(job *work, decoder *self, const bow_field *field) {
    if (bow_type_is_decimal(field->type.id)) {
        self->fill = fill_decimal;
        return job_import(work, DECIMAL_CLASS) != NULL;
    }
    if (field_is_uuid(field)) {
        self->fill = fill_uuid;
        return job_import(work, UUID_CLASS) != NULL;
    }
    self->fill = choose_fill(field);
    return true;
}
