/* From arrays to Python values. A decoder is made once for a field, and then fills lists from any
 * of its arrays. */
#ifndef BOWSTRING_PYTHON_CONVERT_DECODER_H
#define BOWSTRING_PYTHON_CONVERT_DECODER_H

#include "job.h"

typedef struct decoder decoder;

/* Puts the values of `slots` into `out`, which starts as all NULL. After a failure the first NULL
 * in `out` is where it happened. */
typedef bool fill_function(job *work, decoder *self, const bow_array *array, bow_range slots,
                           PyObject **out);

/* The value of a slot that is not null. */
typedef PyObject *make_function(job *work, decoder *self, const bow_array *array, int64_t index);

/* A value that was made before, and is likely to be wanted again. */
typedef struct memo_entry {
    const void *source;
    int64_t key;
    PyObject *value;
} memo_entry;

struct decoder {
    fill_function *fill;
    int64_t rows;    /* in the whole conversion, which bounds the memo */
    bool is_mutable; /* its values hold lists or dicts, which two rows must never share */
    int64_t n_children;
    decoder *children; /* a dictionary's values count as its one child */

    PyObject *names;        /* struct: a tuple */
    PyObject *blank_row;    /* struct: a dict with those keys */
    PyObject *zone;         /* timestamp: a tzinfo, or NULL */
    int32_t offset_seconds; /* timestamp: of a zone that has only one */

    memo_entry *memo;
    int64_t memo_size; /* a power of two, or 0 */
};

/* `self` must be zeroed, and must be cleared afterwards even if this fails. */
bool decoder_prepare(job *work, decoder *self, const bow_field *field, int64_t rows);
void decoder_clear(decoder *self);

/* Runs the decoder's fill_function, in pieces short enough for Ctrl-C to be felt. */
bool decode(job *work, decoder *self, const bow_array *array, bow_range slots, PyObject **out);

/* A list of `length` NULLs. */
PyObject *empty_list(int64_t length);

/* Where a fill_function failed. */
int64_t count_filled(PyObject *const *out, int64_t count);

/* Grows the memo, if need be, for keys that span `wanted`. */
bool memo_reserve(decoder *self, int64_t wanted);

/* The one place where a key can be; its value is NULL unless the key is there. */
static inline memo_entry *memo_find(decoder *self, const void *source, int64_t key) {
    memo_entry *entry = &self->memo[key & (self->memo_size - 1)];
    if (entry->key != key || entry->source != source) {
        Py_CLEAR(entry->value);
        entry->key = key;
        entry->source = source;
    }
    return entry;
}

/* The families of types. Each sets `self->fill`. */
bool plain_decoder_prepare(job *work, decoder *self, const bow_field *field);
bool temporal_decoder_prepare(job *work, decoder *self, const bow_field *field);
bool nested_decoder_prepare(job *work, decoder *self, const bow_field *field);

/* The names of a struct's members, as a tuple. Duplicates are refused. */
PyObject *distinct_names(job *work, const bow_field *field);

/* A loop with `make` compiled into it. */
static inline Py_ALWAYS_INLINE bool fill_each(job *work, decoder *self, const bow_array *array,
                                              bow_range slots, PyObject **out,
                                              make_function *make) {
    const uint8_t *validity = array->validity;
    for (int64_t i = 0; i < slots.length; i++) {
        int64_t index = slots.start + i;
        bool is_null = validity && !bow_bit_get(validity, index);
        out[i] = is_null ? Py_NewRef(Py_None) : make(work, self, array, index);
        if (!out[i]) {
            return false;
        }
    }
    return true;
}

/* Defines fill_<kind> from make_<kind>. */
#define DEFINE_FILL(kind)                                                                          \
    static bool fill_##kind(job *work, decoder *self, const bow_array *array, bow_range slots,     \
                            PyObject **out) {                                                      \
        return fill_each(work, self, array, slots, out, make_##kind);                              \
    }

#endif
