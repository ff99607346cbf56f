/* Arrays and batches: immutable values, and the operations that make one from another. */
#ifndef BOWSTRING_ARRAY_H
#define BOWSTRING_ARRAY_H

#include <bowstring/type.h>

BOW_BEGIN_DECLS

/* The longest value that a view holds inline. */
#define BOW_VIEW_INLINE 12

/* One slot of a string or binary view array. */
typedef union bow_view {
    struct {
        int32_t size;
        char data[BOW_VIEW_INLINE];
    } inlined;
    struct {
        int32_t size;
        char prefix[4];
        int32_t buffer;
        int32_t offset;
    } stored;
} bow_view;

/* A column of values. The members are part of the ABI, and are there to be read; value.h has
 * accessors for single values.
 *
 * There is no offset: slot 0 is at the start of each buffer and bit 0 of each bitmap, whatever
 * slice the array came from. Buffers are aligned for their elements, up to 8 bytes, and are not
 * NULL where the layout has them. Bits past the last slot, and slots under nulls, hold anything.
 *
 *   layout        buffers[0]           buffers[1]             children
 *   BITS          one bit a slot
 *   FIXED         values
 *   DICTIONARY    indices
 *   BINARY        length + 1 offsets   `data_size` bytes
 *   VIEW          bow_view             `data_size` bow_string
 *   LIST          length + 1 offsets                          items
 *   LIST_VIEW     offsets              sizes                  items
 *   FIXED_LIST                                                at least length * size items
 *   STRUCT                                                    members, at least `length` long
 *   SPARSE_UNION  int8 type ids                               members, at least `length` long
 *   DENSE_UNION   int8 type ids        int32 offsets          members
 *   RUN_END                                                   run ends, values
 *
 * Values, indices, offsets and sizes are `field->width` bytes each. The first offset of a binary
 * or list array need not be 0. */
typedef struct bow_array {
    const bow_field *field;
    int64_t length;
    int64_t null_count; /* exact; `length` for the null type, 0 for unions and run-end arrays */
    const uint8_t *validity; /* a set bit is a value; NULL when no bit would be clear */
    const void *buffers[2];
    int64_t data_size;
    union {
        const struct bow_array *children;   /* `field->n_children` of them */
        const struct bow_array *dictionary; /* BOW_TYPE_DICTIONARY: its values */
    };
    struct {
        struct bow_block *block; /* holds this struct */
        struct bow_block *store; /* holds the buffers; its use is private */
    } internal;
} bow_array;

/* A batch is an array of a schema. It has no null rows, and its children, the columns, all have its
 * length. Every call that takes an array takes a batch. */
typedef bow_array bow_batch;

/* Takes another reference and returns `array`. A child may be retained, and keeps its whole batch.
 */
BOW_API const bow_array *bow_array_retain(const bow_array *array);

/* Drops a reference. */
BOW_API void bow_array_release(const bow_array *array);

/* The bytes in the buffers that the array refers to, its children and dictionaries included. */
BOW_API int64_t bow_array_byte_size(const bow_array *array);

/* Checks an array and its dictionaries. Each way in has done so already, at the level it was given,
 * so this is for raising the level afterwards. */
BOW_API bow_status bow_array_validate(const bow_array *array, bow_validation level,
                                      bow_error *error);

/* ---- Making arrays from parts ---- */

/* What bow_array_wrap makes an array from. */
typedef struct bow_array_parts {
    int64_t length;
    /* In the order of the C Data interface, without a view array's buffer of sizes. The validity
     * bitmap may be empty. */
    const bow_string *buffers;
    int64_t n_buffers;
    const bow_array *const *children; /* `field->n_children` of them; they are shared */
    const bow_array *dictionary;
    bow_loan loan; /* of the buffers, which must not change until it ends */
} bow_array_parts;

/* Makes a validated array over the caller's buffers. Only a misaligned buffer is copied. */
BOW_API bow_status bow_array_wrap(const bow_array **out, const bow_field *field,
                                  const bow_array_parts *parts, const bow_options *options,
                                  bow_error *error);

/* Makes a batch that shares `count` columns of one length, each under its own field's name. */
BOW_API bow_status bow_batch_create(const bow_batch **out, const bow_array *const *columns,
                                    int64_t count, bow_error *error);

/* The metadata of the IPC message that a batch came from, or of bow_batch_with_metadata. */
BOW_API bow_metadata bow_batch_metadata(const bow_batch *batch);

/* The same rows with a copy of `metadata`, which an IPC writer puts in the batch's message. */
BOW_API bow_status bow_batch_with_metadata(const bow_batch **out, const bow_batch *batch,
                                           bow_metadata metadata, bow_error *error);

/* ---- Sharing values ---- */

/* `length` slots from `start`, which must lie inside the array. Values are shared; only bitmaps,
 * list offsets and run ends are rewritten, and only where they would not start at slot 0. */
BOW_API bow_status bow_array_slice(const bow_array **out, const bow_array *array, int64_t start,
                                   int64_t length, bow_error *error);

/* The same values under `field`, which may differ in names, flags and metadata but not in type. */
BOW_API bow_status bow_array_relabel(const bow_array **out, const bow_array *array,
                                     const bow_field *field, bow_error *error);

/* The columns at `indices`, in that order. */
BOW_API bow_status bow_batch_select(const bow_batch **out, const bow_batch *batch,
                                    const int64_t *indices, int64_t count, bow_error *error);

/* ---- Copying values ---- */

/* A copy that holds nothing of the original's memory, its dictionaries included. Null views, and
 * any bytes that null text spans, are zero in it. */
BOW_API bow_status bow_array_copy(const bow_array **out, const bow_array *array, bow_error *error);

/* Joins one or more arrays of one type, merging dictionaries that differ. It is BOW_OVERFLOW when
 * offsets, indices or run ends would outgrow the type, ordered dictionaries disagree, or a null
 * would call for a bitmap of over 2^27 slots that take no bytes. */
BOW_API bow_status bow_array_concat(const bow_array **out, const bow_array *const *arrays,
                                    int64_t count, bow_error *error);

/* Replaces a dictionary-encoded or run-end encoded array with its plain values. */
BOW_API bow_status bow_array_decode(const bow_array **out, const bow_array *array,
                                    bow_error *error);

/* Whether bow_array_convert goes from one type to the other. It changes how values are stored,
 * never the values: among the layouts of text, of binary and of lists, from dictionaries and runs
 * to their values, and to wider integers, floats and decimals, at any depth. Both must have the
 * same extension types. */
BOW_API bool bow_field_converts(const bow_field *from, const bow_field *to);

/* The same values as `field` stores them, sharing what need not change. It is BOW_UNSUPPORTED
 * unless bow_field_converts, BOW_OVERFLOW when 32-bit offsets are too short, and BOW_INVALID for
 * nulls in a field that becomes non-nullable. */
BOW_API bow_status bow_array_convert(const bow_array **out, const bow_array *array,
                                     const bow_field *field, bow_error *error);

/* ---- Comparing ---- */

/* Whether two arrays have the same type (BOW_MATCH_TYPE) and values. Floats are compared by their
 * bits, dictionaries and runs by the values they stand for, and nothing under a null counts. */
BOW_API bool bow_array_equals(const bow_array *a, const bow_array *b);

/* How many slots are equal before the first difference, among `length` from each start. The arrays
 * must have the same type, and the ranges must lie inside them. */
BOW_API int64_t bow_array_common_length(const bow_array *a, int64_t a_start, const bow_array *b,
                                        int64_t b_start, int64_t length);

BOW_END_DECLS

#endif
