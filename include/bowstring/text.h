/* Types and values as text, JSON and tables. Each printing call appends UTF-8 to `out`, and keeps a
 * NUL after it that `size` does not count. */
#ifndef BOWSTRING_TEXT_H
#define BOWSTRING_TEXT_H

#include <bowstring/io.h>
#include <bowstring/table.h>

BOW_BEGIN_DECLS

/* ---- Types ---- */

/* Makes a field from a type, such as "list<timestamp[us, tz=UTC]>", or from a name and a type, such
 * as "id: int64 not null". It reads all that bow_type_print and bow_field_print write. */
BOW_API bow_status bow_field_parse(const bow_field **out, const char *text,
                                   const bow_options *options, bow_error *error);

/* Makes a schema from its columns, such as "sym: string, qty: int64". */
BOW_API bow_status bow_schema_parse(const bow_schema **out, const char *text,
                                    const bow_options *options, bow_error *error);

/* Prints a field's type on one line. */
BOW_API bow_status bow_type_print(bow_buffer *out, const bow_field *field, bow_error *error);

/* Prints a field's name, type and nullability on one line. */
BOW_API bow_status bow_field_print(bow_buffer *out, const bow_field *field, bow_error *error);

/* Prints a schema, a column a line, with its metadata. Like a table, it ends with no newline. */
BOW_API bow_status bow_schema_print(bow_buffer *out, const bow_schema *schema, bow_error *error);

/* Prints a schema as a JSON object. */
BOW_API bow_status bow_schema_print_json(bow_buffer *out, const bow_schema *schema,
                                         bow_error *error);

/* ---- Values ---- */

/* Prints any bytes so that they are safe on a terminal, escaping controls and invalid UTF-8. */
BOW_API bow_status bow_string_print(bow_buffer *out, bow_string string, bow_error *error);

/* The terminal cells that printed text takes, whatever the locale. */
BOW_API int64_t bow_string_width(bow_string string);

/* Prints any bytes as a JSON string, with U+FFFD for each that is not UTF-8. */
BOW_API bow_status bow_string_print_json(bow_buffer *out, bow_string string, bow_error *error);

/* Prints one value for people, on one line, cut with an ellipsis past `max_width` terminal cells
 * unless that is 0. */
BOW_API bow_status bow_value_print(bow_buffer *out, const bow_array *array, int64_t index,
                                   int max_width, bow_error *error);

/* Prints one value as exact JSON. */
BOW_API bow_status bow_value_print_json(bow_buffer *out, const bow_array *array, int64_t index,
                                        bow_error *error);

/* Writes all that is left in a reader of batches as JSON Lines, one object a row, and finishes the
 * sink. Its memory does not grow with the number of rows. */
BOW_API bow_status bow_reader_write_jsonl(bow_sink *sink, bow_reader *reader,
                                          const bow_options *options, bow_error *error);

/* ---- Tables ---- */

typedef struct bow_print_options {
    int width;        /* terminal cells to fit, by cutting values and leaving out columns; 0: any */
    int64_t max_rows; /* past this, only the first and last rows are shown; 0: all */
    bool color;       /* with ANSI escapes */
    void *reserved[4];
} bow_print_options;

/* Prints an aligned table under its columns' names and types. A table of any other field than a
 * struct is shown as one column. */
BOW_API bow_status bow_table_print(bow_buffer *out, const bow_table *table,
                                   const bow_print_options *options, bow_error *error);

/* The same as an HTML table, with all text escaped. Of the options it uses only `max_rows`; it
 * shows the first 100 columns, and cuts values at 100 cells. */
BOW_API bow_status bow_table_print_html(bow_buffer *out, const bow_table *table,
                                        const bow_print_options *options, bow_error *error);

/* Writes all that is left in a reader of batches as one aligned table, and finishes the sink.
 * Column widths come from the first rows, so that memory does not grow with the rest, and widen
 * if later rows need it. `max_rows` is not used. */
BOW_API bow_status bow_reader_write_table(bow_sink *sink, bow_reader *reader,
                                          const bow_print_options *options, bow_error *error);

BOW_END_DECLS

#endif
