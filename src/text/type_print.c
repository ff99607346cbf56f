/* Printing types, fields and schemas. */
#include "text/type_print.h"

#include "text/escape.h"
#include "type/field.h"
#include "type/type.h"

#include <bowstring/text.h>

static void print_item_type(bow_printer *printer, const bow_field *field) {
    bow_print_type(printer, field);
    bow_print(printer, bow_field_is_nullable(field) ? "" : " not null");
}

void bow_print_field(bow_printer *printer, const bow_field *field) {
    bow_print_name(printer, field->name);
    bow_print(printer, ": ");
    print_item_type(printer, field);
}

static void print_member_types(bow_printer *printer, const bow_field *field) {
    for (int64_t i = 0; i < field->n_children && bow_printer_goes_on(printer); i++) {
        bow_print(printer, i > 0 ? ", " : "");
        bow_print_field(printer, &field->children[i]);
        if (field->type.type_ids) {
            bow_print(printer, "=");
            bow_print_int(printer, field->type.type_ids[i]);
        }
    }
}

/* What stands between the angle brackets of a nested type. */
static void print_child_types(bow_printer *printer, const bow_field *field) {
    switch (field->type.id) {
    case BOW_TYPE_STRUCT:
    case BOW_TYPE_SPARSE_UNION:
    case BOW_TYPE_DENSE_UNION: print_member_types(printer, field); break;
    case BOW_TYPE_MAP:
        bow_print_type(printer, &field->children[0].children[0]);
        bow_print(printer, ", ");
        print_item_type(printer, &field->children[0].children[1]);
        bow_print(printer, field->flags & ARROW_FLAG_MAP_KEYS_SORTED ? ", keys_sorted" : "");
        break;
    case BOW_TYPE_RUN_END:
        bow_print(printer, "run_ends: ");
        bow_print_type(printer, &field->children[0]);
        bow_print(printer, ", values: ");
        print_item_type(printer, &field->children[1]);
        break;
    case BOW_TYPE_DICTIONARY:
        bow_print(printer, "values=");
        bow_print_type(printer, field->dictionary);
        bow_print(printer, ", indices=");
        bow_print(printer, bow_type_name(field->type.index));
        bow_print(printer, field->flags & ARROW_FLAG_DICTIONARY_ORDERED ? ", ordered" : "");
        break;
    default: print_item_type(printer, &field->children[0]);
    }
}

/* A zone can be any text of any length, which bow_type_describe would neither quote nor hold. */
static void print_zoned_type(bow_printer *printer, const bow_type *type) {
    bow_string zone = bow_string_from(type->timezone);
    bow_print(printer, "timestamp[");
    bow_print(printer, bow_time_unit_name(type->unit));
    bow_print(printer, ", tz=");
    if (strspn(zone.data, "+-0123456789:") == zone.size) {
        bow_print(printer, zone.data);
    } else {
        bow_print_name(printer, zone);
    }
    bow_print(printer, "]");
}

static void print_storage_type(bow_printer *printer, const bow_field *field) {
    const bow_type *type = &field->type;
    if (type->timezone) {
        print_zoned_type(printer, type);
    } else if (type->id < BOW_TYPE_LIST) {
        char text[64];
        bow_print(printer, bow_type_describe(text, sizeof text, type));
    } else {
        bow_print(printer, bow_type_name(type->id));
        bow_print(printer, "<");
        print_child_types(printer, field);
        bow_print(printer, ">");
    }
    if (type->id == BOW_TYPE_FIXED_LIST) {
        bow_print(printer, "[");
        bow_print_int(printer, type->size);
        bow_print(printer, "]");
    }
}

void bow_print_type(bow_printer *printer, const bow_field *field) {
    bow_string extension = bow_field_extension_name(field);
    if (!extension.data) {
        print_storage_type(printer, field);
        return;
    }
    bow_print(printer, "extension<");
    bow_print_name(printer, extension);
    bow_print(printer, ", ");
    print_storage_type(printer, field);
    bow_string metadata = bow_field_extension_metadata(field);
    if (metadata.size > 0) {
        bow_print(printer, ", metadata=");
        bow_print_quoted(printer, metadata);
    }
    bow_print(printer, ">");
}

bow_status bow_type_print(bow_buffer *out, const bow_field *field, bow_error *error) {
    bow_printer printer = bow_printer_start(out, error);
    bow_print_type(&printer, field);
    return bow_printer_end(&printer);
}

bow_status bow_field_print(bow_buffer *out, const bow_field *field, bow_error *error) {
    bow_printer printer = bow_printer_start(out, error);
    bow_print_field(&printer, field);
    return bow_printer_end(&printer);
}
