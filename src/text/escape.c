/* Bytes as text that is safe on a terminal. */
#include "text/escape.h"

#include "base/utf8.h"

#include <bowstring/text.h>

#include <stdio.h>

/* Controls, line and paragraph separators, and the marks that reorder the text around them. */
static bool upsets_terminal(uint32_t code) {
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0x061C || code == 0x200E ||
           code == 0x200F || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void print_escape(bow_printer *printer, uint32_t code, bool is_byte) {
    char escape[16];
    switch (code) {
    case '\n': bow_print(printer, "\\n"); break;
    case '\r': bow_print(printer, "\\r"); break;
    case '\t': bow_print(printer, "\\t"); break;
    case '"': bow_print(printer, "\\\""); break;
    case '\\': bow_print(printer, "\\\\"); break;
    default:
        (void)snprintf(escape, sizeof escape, is_byte ? "\\x%02x" : "\\u%04x", (unsigned)code);
        bow_print(printer, escape);
    }
}

static void print_escaped(bow_printer *printer, bow_string string, bool in_quotes) {
    for (size_t at = 0; at < string.size && bow_printer_goes_on(printer);) {
        uint32_t code = (uint8_t)string.data[at];
        int length = bow_utf8_decode(&code, string.data + at, string.size - at);
        if (length == 0 || upsets_terminal(code) || (in_quotes && (code == '"' || code == '\\'))) {
            print_escape(printer, code, length <= 1);
        } else {
            bow_print_bytes(printer, string.data + at, (size_t)length);
        }
        at += length > 0 ? (size_t)length : 1;
    }
}

void bow_print_safe(bow_printer *printer, bow_string string) {
    print_escaped(printer, string, false);
}

void bow_print_quoted(bow_printer *printer, bow_string string) {
    bow_print(printer, "\"");
    print_escaped(printer, string, true);
    bow_print(printer, "\"");
}

static bool is_one_word(bow_string name) {
    for (size_t at = 0; at < name.size;) {
        uint32_t code = 0;
        int length = bow_utf8_decode(&code, name.data + at, name.size - at);
        if (length == 0 || upsets_terminal(code) ||
            (code < 0x80 && strchr(" \"'\\,:=<>()[]{}", (int)code))) {
            return false;
        }
        at += (size_t)length;
    }
    return name.size > 0;
}

void bow_print_name(bow_printer *printer, bow_string name) {
    if (is_one_word(name)) {
        bow_print_safe(printer, name);
    } else {
        bow_print_quoted(printer, name);
    }
}

bow_status bow_string_print(bow_buffer *out, bow_string string, bow_error *error) {
    bow_printer printer = bow_printer_start(out, error);
    bow_print_safe(&printer, string);
    return bow_printer_end(&printer);
}
