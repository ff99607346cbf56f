/* Import and export through the C Data and C Stream interfaces.
 *
 * Imports are validated. The interface carries no buffer sizes, though, so a buffer that is shorter
 * than the producer says cannot be detected. */
#ifndef BOWSTRING_CDATA_H
#define BOWSTRING_CDATA_H

#include <bowstring/abi.h>
#include <bowstring/reader.h>

BOW_BEGIN_DECLS

typedef struct bow_import_options {
    bow_options common;
    /* Use the producer's buffers and hold its release callback, instead of copying. */
    bool share;
    /* Give batches: a struct root becomes the columns, with its offset applied, and must have no
     * null rows; any other root, or an extension type, becomes the only column. */
    bool as_batch;
} bow_import_options;

/* ---- Import. These take the structs: on success and on failure each is left marked released, and
 * its callback is called exactly once, now or when the last shared array goes. ---- */

/* Imports a schema and array pair. */
BOW_API bow_status bow_array_import(const bow_array **out, struct ArrowSchema *schema,
                                    struct ArrowArray *array, const bow_import_options *options,
                                    bow_error *error);

/* Imports an array whose field is known, saving the work on the schema. */
BOW_API bow_status bow_array_import_as(const bow_array **out, const bow_field *field,
                                       struct ArrowArray *array, const bow_import_options *options,
                                       bow_error *error);

/* Imports a stream. The reader keeps none of the producer's arrays between pulls, except that with
 * `share` it keeps one whose dictionary is far larger than its rows, to check that only once. A
 * producer's failure is BOW_PRODUCER, with its code and text. */
BOW_API bow_status bow_reader_import(bow_reader **out, struct ArrowArrayStream *stream,
                                     const bow_import_options *options, bow_error *error);

/* ---- Borrowing import. These copy, and release nothing. ---- */

/* Reads a schema. */
BOW_API bow_status bow_field_import_copy(const bow_field **out, const struct ArrowSchema *schema,
                                         const bow_import_options *options, bow_error *error);

/* Reads a schema and array pair; `share` is ignored. */
BOW_API bow_status bow_array_import_copy(const bow_array **out, const struct ArrowSchema *schema,
                                         const struct ArrowArray *array,
                                         const bow_import_options *options, bow_error *error);

/* ---- Export. The result outlives its source, and its children can be moved out and released on
 * any thread. After a failure it is marked released. ---- */

/* Exports a field or schema. A name that contains NUL is BOW_UNSUPPORTED. */
BOW_API bow_status bow_field_export(struct ArrowSchema *out, const bow_field *field,
                                    bow_error *error);

/* Exports an array or batch, sharing its buffers, with no offset and exact null counts.
 * `out_schema` may be NULL. */
BOW_API bow_status bow_array_export(struct ArrowSchema *out_schema, struct ArrowArray *out,
                                    const bow_array *array, bow_error *error);

/* Exports a reader, which it takes even on failure. */
BOW_API bow_status bow_reader_export(struct ArrowArrayStream *out, bow_reader *reader,
                                     bow_error *error);

/* ---- Releasing the C structs. Each is safe to call twice, and on NULL. ---- */

/* Releases a schema. */
BOW_API void bow_c_schema_release(struct ArrowSchema *schema);

/* Releases an array. */
BOW_API void bow_c_array_release(struct ArrowArray *array);

/* Releases a stream. */
BOW_API void bow_c_stream_release(struct ArrowArrayStream *stream);

/* ---- Format strings ---- */

/* The most members that a union can have. */
#define BOW_MAX_UNION_MEMBERS 128

/* Parses a format string. A time zone points into `format`, and a union's ids into `type_ids`. */
BOW_API bow_status bow_format_parse(bow_type *out, int8_t type_ids[BOW_MAX_UNION_MEMBERS],
                                    const char *format, bow_error *error);

/* Prints a format string as snprintf would, and returns its whole length. A dictionary's format is
 * that of its indices. */
BOW_API size_t bow_format_print(char *out, size_t capacity, const bow_type *type);

BOW_END_DECLS

#endif
