/* Printing a whole schema with its metadata. */
#include "text/escape.h"
#include "text/type_print.h"
#include "type/field.h"

#include <bowstring/text.h>

/* The names from a column down to one of the fields inside it. */
typedef struct field_path {
    const struct field_path *parent;
    bow_string name;
} field_path;

static void print_field_path(bow_printer *printer, const field_path *path) {
    if (path) {
        print_field_path(printer, path->parent);
        bow_print(printer, path->parent ? "." : "");
        bow_print_name(printer, path->name);
    }
}

static void print_entry_line(bow_printer *printer, const field_path *path, bow_key_value entry) {
    bow_print(printer, "\n  ");
    if (path) {
        bow_print(printer, "(");
        print_field_path(printer, path);
        bow_print(printer, ") ");
    }
    bow_print_safe(printer, entry.key);
    bow_print(printer, " = ");
    bow_print_safe(printer, entry.value);
}

/* All at or below `field`, but for what its printed type already says. */
static void print_field_metadata(bow_printer *printer, const field_path *path,
                                 const bow_field *field) {
    bow_string in_type[] = {bow_field_extension_name(field), bow_field_extension_metadata(field)};
    for (int64_t i = 0; i < field->metadata.count; i++) {
        bow_key_value entry = field->metadata.entries[i];
        if (!in_type[0].data ||
            (entry.value.data != in_type[0].data && entry.value.data != in_type[1].data)) {
            print_entry_line(printer, path, entry);
        }
    }
    for (int64_t i = 0; i < field->n_children; i++) {
        const bow_field *child = &field->children[i];
        print_field_metadata(printer, &(field_path){path, child->name}, child);
    }
    if (field->dictionary) {
        print_field_metadata(printer, path, field->dictionary);
    }
}

bow_status bow_schema_print(bow_buffer *out, const bow_schema *schema, bow_error *error) {
    bow_printer printer = bow_printer_start(out, error);
    for (int64_t i = 0; i < schema->n_children; i++) {
        bow_print(&printer, i > 0 ? "\n" : "");
        bow_print_field(&printer, &schema->children[i]);
        print_field_metadata(&printer, NULL, &schema->children[i]);
    }
    if (schema->metadata.count > 0) {
        bow_print(&printer, schema->n_children > 0 ? "\n-- metadata --" : "-- metadata --");
    }
    for (int64_t i = 0; i < schema->metadata.count; i++) {
        print_entry_line(&printer, NULL, schema->metadata.entries[i]);
    }
    return bow_printer_end(&printer);
}
