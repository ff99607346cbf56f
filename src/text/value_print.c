/* Values for people. */
#include "text/value_print.h"

#include "text/digits.h"
#include "text/escape.h"
#include "text/scalar.h"
#include "text/width.h"

#include <bowstring/text.h>

static void print_inner_value(bow_printer *printer, const bow_array *array, int64_t index);

static void print_hex_value(bow_printer *printer, bow_string bytes) {
    bow_print(printer, "0x");
    for (size_t i = 0; i < bytes.size && bow_printer_goes_on(printer); i++) {
        char digits[2];
        bow_put_hex(digits, (uint8_t)bytes.data[i]);
        bow_print_bytes(printer, digits, sizeof digits);
    }
}

static void print_struct_value(bow_printer *printer, const bow_array *array, int64_t index) {
    bow_print(printer, "{");
    for (int64_t i = 0; i < array->field->n_children && bow_printer_goes_on(printer); i++) {
        bow_print(printer, i > 0 ? ", " : "");
        bow_print_name(printer, array->field->children[i].name);
        bow_print(printer, ": ");
        print_inner_value(printer, &array->children[i], index);
    }
    bow_print(printer, "}");
}

static void print_list_value(bow_printer *printer, const bow_array *array, int64_t index) {
    bool is_map = array->field->type.id == BOW_TYPE_MAP;
    const bow_array *items = &array->children[0];
    bow_range range = bow_array_range(array, index);
    bow_print(printer, is_map ? "{" : "[");
    for (int64_t i = 0; i < range.length && bow_printer_goes_on(printer); i++) {
        bow_print(printer, i > 0 ? ", " : "");
        if (is_map && !bow_array_is_null(items, range.start + i)) {
            print_inner_value(printer, &items->children[0], range.start + i);
            bow_print(printer, ": ");
            print_inner_value(printer, &items->children[1], range.start + i);
        } else {
            print_inner_value(printer, items, range.start + i);
        }
    }
    bow_print(printer, is_map ? "}" : "]");
}

static void print_inner_value(bow_printer *printer, const bow_array *array, int64_t index) {
    bow_slot slot = bow_array_resolve(array, index);
    const bow_field *field = slot.array->field;
    bow_scalar_writer *write_scalar = bow_scalar_writer_for(field);
    if (bow_array_is_null(slot.array, slot.index)) {
        bow_print(printer, "null");
    } else if (write_scalar) {
        char *to = bow_printer_room(printer, BOW_SCALAR_ROOM);
        if (to) {
            bow_printer_commit(printer, write_scalar(to, slot.array, slot.index, false));
        }
    } else if (bow_type_is_text(field->type.id)) {
        bow_print_quoted(printer, bow_array_bytes(slot.array, slot.index));
    } else if (field->type.id == BOW_TYPE_STRUCT) {
        print_struct_value(printer, slot.array, slot.index);
    } else if (field->n_children > 0) {
        print_list_value(printer, slot.array, slot.index);
    } else {
        print_hex_value(printer, bow_array_bytes(slot.array, slot.index));
    }
}

static bool reads_well_bare(bow_string text) {
    return text.size > 0 && text.data[0] != ' ' && text.data[0] != '"' &&
           text.data[text.size - 1] != ' ' && !bow_string_equals(text, bow_string_from("null"));
}

void bow_print_value(bow_printer *printer, const bow_array *array, int64_t index) {
    bow_slot slot = bow_array_resolve(array, index);
    if (bow_type_is_text(slot.array->field->type.id) &&
        !bow_array_is_null(slot.array, slot.index) &&
        reads_well_bare(bow_array_bytes(slot.array, slot.index))) {
        bow_print_safe(printer, bow_array_bytes(slot.array, slot.index));
    } else {
        print_inner_value(printer, slot.array, slot.index);
    }
}

bow_status bow_value_print(bow_buffer *out, const bow_array *array, int64_t index, int max_width,
                           bow_error *error) {
    int64_t width = max_width > 0 ? max_width : INT32_MAX;
    bow_printer printer = bow_printer_start(out, error);
    size_t start = bow_clip_start(&printer, width);
    bow_print_value(&printer, array, index);
    bow_clip_end(&printer, start, width);
    return bow_printer_end(&printer);
}
