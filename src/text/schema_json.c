/* A schema as JSON. */
#include "text/json_string.h"
#include "text/type_print.h"

#include <bowstring/text.h>

static void print_metadata_json(bow_printer *printer, bow_metadata metadata) {
    bow_print(printer, ",\"metadata\":{");
    for (int64_t i = 0; i < metadata.count; i++) {
        bow_print(printer, i > 0 ? "," : "");
        bow_print_json_string(printer, metadata.entries[i].key);
        bow_print(printer, ":");
        bow_print_json_string(printer, metadata.entries[i].value);
    }
    bow_print(printer, "}");
}

static void print_type_json(bow_printer *printer, const bow_field *field, bow_buffer *scratch) {
    scratch->size = 0;
    if (printer->status == BOW_OK) {
        printer->status = bow_type_print(scratch, field, printer->error);
    }
    bow_print_json_string(printer, (bow_string){scratch->data, scratch->size});
}

static void print_fields_json(bow_printer *printer, const bow_field *parent, bow_buffer *scratch) {
    bow_print(printer, "\"fields\":[");
    for (int64_t i = 0; i < parent->n_children; i++) {
        const bow_field *field = &parent->children[i];
        bow_print(printer, i > 0 ? ",{\"name\":" : "{\"name\":");
        bow_print_json_string(printer, field->name);
        bow_print(printer, ",\"type\":");
        print_type_json(printer, field, scratch);
        bow_print(printer, ",\"nullable\":");
        bow_print(printer, bow_field_is_nullable(field) ? "true" : "false");
        print_metadata_json(printer, field->metadata);
        while (field->dictionary) {
            field = field->dictionary;
        }
        if (field->n_children > 0) {
            bow_print(printer, ",");
            print_fields_json(printer, field, scratch);
        }
        bow_print(printer, "}");
    }
    bow_print(printer, "]");
}

bow_status bow_schema_print_json(bow_buffer *out, const bow_schema *schema, bow_error *error) {
    bow_printer printer = bow_printer_start(out, error);
    bow_buffer scratch = {.allocator = out->allocator};
    bow_print(&printer, "{");
    print_fields_json(&printer, schema, &scratch);
    print_metadata_json(&printer, schema->metadata);
    bow_print(&printer, "}");
    bow_buffer_release(&scratch);
    return bow_printer_end(&printer);
}
