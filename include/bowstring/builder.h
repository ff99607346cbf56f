/* Building arrays of any type, by value and in bulk.
 *
 * The first failure sticks: later appends to any part of the builder do nothing and return it too,
 * and bow_builder_finish reports it with its column and row. So one check, at the end, is enough.
 * A value that the type cannot hold exactly is BOW_INVALID, and the wrong call is BOW_MISUSE. */
#ifndef BOWSTRING_BUILDER_H
#define BOWSTRING_BUILDER_H

#include <bowstring/value.h>

BOW_BEGIN_DECLS

typedef struct bow_builder bow_builder;

/* A builder of arrays of `field`, which for a schema are batches. */
BOW_API bow_status bow_builder_create(bow_builder **out, const bow_field *field,
                                      const bow_options *options, bow_error *error);

/* Frees a builder that bow_builder_create made, with its children. */
BOW_API void bow_builder_release(bow_builder *builder);

/* Validates and hands over what was appended, leaving the builder empty and ready for more, even
 * after a failure. Members of a root struct may be filled column by column, with no
 * bow_builder_close: it is as long as they are, and they must agree. */
BOW_API bow_status bow_builder_finish(const bow_array **out, bow_builder *builder,
                                      bow_error *error);

/* The field that is being built. */
BOW_API const bow_field *bow_builder_field(const bow_builder *builder);

/* The number of slots so far. */
BOW_API int64_t bow_builder_length(const bow_builder *builder);

/* Makes room for `slots` more, and for text or binary `bytes` more, to save growing in steps. */
BOW_API bow_status bow_builder_reserve(bow_builder *builder, int64_t slots, int64_t bytes);

/* ---- By value. Dictionary and run-end builders take their values' calls, and encode. ---- */

/* A null of any type. In a union it is a null of the first member. */
BOW_API bow_status bow_builder_append_null(bow_builder *builder);

/* `count` nulls. */
BOW_API bow_status bow_builder_append_nulls(bow_builder *builder, int64_t count);

/* A bool. */
BOW_API bow_status bow_builder_append_bool(bow_builder *builder, bool value);

/* An integer of any width, or a date, time, timestamp or duration in its unit. */
BOW_API bow_status bow_builder_append_int(bow_builder *builder, int64_t value);

/* The same for values up to UINT64_MAX. */
BOW_API bow_status bow_builder_append_uint(bow_builder *builder, uint64_t value);

/* A float. Narrow floats round to the nearest, as C does, but refuse to round to infinity. */
BOW_API bow_status bow_builder_append_float(bow_builder *builder, double value);

/* A decimal's unscaled integer, which must fit the precision. */
BOW_API bow_status bow_builder_append_decimal(bow_builder *builder, bow_decimal value);

/* An interval of any kind. */
BOW_API bow_status bow_builder_append_interval(bow_builder *builder, bow_interval value);

/* Text or binary in any layout. Text is checked by bow_builder_finish. */
BOW_API bow_status bow_builder_append_bytes(bow_builder *builder, const void *data, size_t size);

/* The same from a C string; NULL appends a null. */
BOW_API bow_status bow_builder_append_string(bow_builder *builder, const char *text);

/* ---- Nested values: append to the children, then close the slot. ---- */

/* The builder of a list's items, a map's entries, or member `index` of a struct or union. For a
 * dictionary or run-end builder, child 0 takes the next value. NULL if there is no such child;
 * but after a failure it is always some builder, whose appends return the failure. */
BOW_API bow_builder *bow_builder_child(bow_builder *builder, int64_t index);

/* Makes one slot of what the children were given since the last: any number of items for a list or
 * map, one value each for a struct, and one value in one child for a union, dictionary or run. */
BOW_API bow_status bow_builder_close(bow_builder *builder);

/* ---- In bulk. `validity` is a bitmap of `count` bits, or NULL for no nulls. ---- */

/* Fixed-width values as the type stores them, at any alignment; for bool, a bitmap. */
BOW_API bow_status bow_builder_append_values(bow_builder *builder, const void *values,
                                             const uint8_t *validity, int64_t count);

/* Text or binary values in any layout. Those under nulls are not read. */
BOW_API bow_status bow_builder_append_strings(bow_builder *builder, const bow_string *values,
                                              const uint8_t *validity, int64_t count);

/* Slots of an array of the same type. Dictionaries that differ are merged. */
BOW_API bow_status bow_builder_append_array(bow_builder *builder, const bow_array *array,
                                            int64_t start, int64_t length);

BOW_END_DECLS

#endif
