/* Short ways to make and check arrays in tests. */
#ifndef SUPPORT_ARRAYS_H
#define SUPPORT_ARRAYS_H

#include "support/check.h"

const bow_field *parsed_field(const char *type);

bow_builder *builder_of(const char *type);

/* Finishes and releases the builder. */
const bow_array *built(bow_builder *builder);

/* An array of any type that takes text, from words between spaces; "-" is a null. */
const bow_array *array_of_words(const char *type, const char *words);

const bow_array *only_nulls(const char *type, int64_t length);
const bow_array *one_list_of_nulls(const char *type, int64_t length);

/* Wraps buffers that outlive the array, and releases `child`, if there is one. */
const bow_array *wrapped(const char *type, int64_t length, const bow_string *buffers,
                         int64_t n_buffers, const bow_array *child);

/* A reader of the arrays, which it shares. */
bow_reader *reader_of_arrays(const bow_array *const *arrays, int64_t count);

/* Each value as JSON, with a space after it. It owes nothing to the builder or to equality. */
void print_slots(bow_buffer *out, const bow_array *array, int64_t start, int64_t length);

/* The array is valid, and prints as `expected`. */
void assert_slots(const bow_array *array, const char *expected);

#endif
