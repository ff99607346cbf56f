/* JSON strings. Long ones are written in pieces, so that the printer can drain between them. */
#include "text/json_string.h"

#include "base/utf8.h"
#include "text/digits.h"

#include <bowstring/text.h>

enum { JSON_PIECE = 3 * 1024, JSON_LONGEST_ESCAPE = 6 };

static char *put_json_byte(char *to, uint8_t byte) {
    if (byte >= 0x20 && byte != '"' && byte != '\\') {
        *to = (char)byte;
        return to + 1;
    }
    switch (byte) {
    case '"': return bow_put_text(to, "\\\"");
    case '\\': return bow_put_text(to, "\\\\");
    case '\n': return bow_put_text(to, "\\n");
    case '\r': return bow_put_text(to, "\\r");
    case '\t': return bow_put_text(to, "\\t");
    default: return bow_put_hex(bow_put_text(to, "\\u00"), byte);
    }
}

static char *put_json_text(char *to, bow_string text, size_t readable) {
    for (size_t at = 0; at < text.size; at += BOW_JSON_BLOCK) {
        size_t size = (size_t)bow_min((int64_t)(text.size - at), BOW_JSON_BLOCK);
        if (readable - at >= BOW_JSON_BLOCK && bow_json_copy_block(to, text.data + at, size)) {
            to += size;
            continue;
        }
        for (size_t i = at; i < at + size; i++) {
            to = put_json_byte(to, (uint8_t)text.data[i]);
        }
    }
    return to;
}

static void print_json_contents(bow_printer *printer, bow_string text, size_t readable) {
    for (size_t at = 0; at < text.size && bow_printer_goes_on(printer); at += JSON_PIECE) {
        bow_string piece = {text.data + at, (size_t)bow_min((int64_t)(text.size - at), JSON_PIECE)};
        char *to = bow_printer_room(printer, JSON_LONGEST_ESCAPE * piece.size + BOW_JSON_BLOCK);
        if (to) {
            bow_printer_commit(printer, put_json_text(to, piece, readable - at));
        }
    }
}

void bow_print_json_text(bow_printer *printer, bow_string text, size_t readable) {
    bow_print(printer, "\"");
    print_json_contents(printer, text, readable);
    bow_print(printer, "\"");
}

void bow_print_json_string(bow_printer *printer, bow_string string) {
    bow_print(printer, "\"");
    for (size_t at = 0; at < string.size; at++) {
        bow_string rest = {string.data + at, string.size - at};
        size_t valid = bow_utf8_valid_length(rest);
        print_json_contents(printer, (bow_string){rest.data, valid}, rest.size);
        bow_print(printer, valid < rest.size ? "\\ufffd" : "");
        at += valid;
    }
    bow_print(printer, "\"");
}

static char *put_base64(char *to, const uint8_t *bytes, size_t size) {
    static const char letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3, to += 4) {
        size_t left = size - at;
        uint32_t group = (uint32_t)bytes[at] << 16 | (left > 1 ? (uint32_t)bytes[at + 1] << 8 : 0) |
                         (left > 2 ? bytes[at + 2] : 0U);
        to[0] = letters[group >> 18];
        to[1] = letters[group >> 12 & 63];
        to[2] = left > 1 ? letters[group >> 6 & 63] : '=';
        to[3] = left > 2 ? letters[group & 63] : '=';
    }
    return to;
}

void bow_print_json_binary(bow_printer *printer, bow_string bytes) {
    bow_print(printer, "\"");
    for (size_t at = 0; at < bytes.size && bow_printer_goes_on(printer); at += JSON_PIECE) {
        size_t size = (size_t)bow_min((int64_t)(bytes.size - at), JSON_PIECE);
        char *to = bow_printer_room(printer, (size + 2) / 3 * 4);
        if (to) {
            bow_printer_commit(printer, put_base64(to, (const uint8_t *)bytes.data + at, size));
        }
    }
    bow_print(printer, "\"");
}

bow_status bow_string_print_json(bow_buffer *out, bow_string string, bow_error *error) {
    bow_printer printer = bow_printer_start(out, error);
    bow_print_json_string(&printer, string);
    return bow_printer_end(&printer);
}
