/* The buffers of one level of an array, filled slot by slot and then handed to bow_array_wrap. */
#ifndef BOWSTRING_PYTHON_CONVERT_COLUMN_H
#define BOWSTRING_PYTHON_CONVERT_COLUMN_H

#include "scalar.h"

typedef struct column column;

/* Puts a value that is not null in a slot, if the type can hold it exactly. */
typedef bool store_function(job *work, column *self, int64_t index, const scalar *value);

/* Every slot starts as a valid zero. Text, binary and lists must be filled in order. */
struct column {
    const bow_field *field;
    int64_t length;
    bool is_inferred; /* the type is a guess, which a value of another kind proves wrong */
    bool has_nulls;
    store_function *store;
    struct column_memory *memory;
    uint8_t *validity;
    void *values; /* or offsets, or a union's type ids */
    size_t values_size;
    char *data; /* the bytes of text and binary, or a dense union's offsets */
    size_t data_size;
    size_t data_capacity;
};

/* Only the type, flags, layout and width of `field` are read. Even if this fails, column_finish or
 * column_discard must follow. */
bool column_init(column *self, const bow_field *field, int64_t length);

/* The same without the zeros, for a caller that will write every value. */
bool column_init_unset(column *self, const bow_field *field, int64_t length);

void column_discard(column *self);

/* Makes an array of `field` that takes over the buffers. */
const bow_array *column_finish(job *work, column *self, const bow_field *field,
                               const bow_array *const *children);

bool column_grow_data(column *self, size_t more);

/* Makes room for `more` bytes of data. */
static inline bool column_reserve_data(column *self, size_t more) {
    return more <= self->data_capacity - self->data_size || column_grow_data(self, more);
}

/* Sets an integer, offset or index to the low bytes of `value`. */
static inline void column_put(column *self, int64_t index, int64_t value) {
    switch (self->field->width) {
    case 1: ((int8_t *)self->values)[index] = (int8_t)value; break;
    case 2: ((int16_t *)self->values)[index] = (int16_t)value; break;
    case 4: ((int32_t *)self->values)[index] = (int32_t)value; break;
    default: ((int64_t *)self->values)[index] = value; break;
    }
}

static inline void column_put_bit(column *self, int64_t index, bool value) {
    ((uint8_t *)self->values)[index >> 3] |= (uint8_t)(value << (index & 7));
}

/* Sets the offset at which a slot ends. */
static inline bool column_put_end(job *work, column *self, int64_t index, int64_t end) {
    if (end > INT32_MAX && self->field->width == 4) {
        return refuse_as(work, work->state->limit_error,
                         "the column outgrows its 32-bit offsets (2 GiB); use large_string, "
                         "large_binary or large_list");
    }
    column_put(self, index + 1, end);
    return true;
}

/* Makes a slot null, in a field that is nullable. */
static inline void column_put_null(column *self, int64_t index) {
    self->validity[index >> 3] &= (uint8_t)~(1U << (index & 7));
    self->has_nulls = true;
    if (self->field->layout == BOW_LAYOUT_BINARY) {
        column_put(self, index + 1, (int64_t)self->data_size);
    }
}

/* Makes a slot null if the field allows. If not, a slot that is only absent stays a zero. */
bool column_store_null(job *work, column *self, int64_t index, bool is_absent);

/* The store_function for a type without children. */
store_function *store_function_for(const bow_field *field);

/* Those that live in encode_text.c. */
store_function store_text, store_binary, store_fixed_binary, store_uuid;

/* The kind of Python value that a type is made for. */
value_kind natural_kind(const bow_field *field);

#endif
