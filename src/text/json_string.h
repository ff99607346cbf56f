/* JSON strings. */
#ifndef BOW_TEXT_JSON_STRING_H
#define BOW_TEXT_JSON_STRING_H

#include "text/printer.h"

enum { BOW_JSON_BLOCK = 32 };

typedef uint8_t bow_json_lanes __attribute__((vector_size(16)));
typedef uint64_t bow_json_words __attribute__((vector_size(16)));

/* Copies a whole block, and says whether its first `size` bytes need no escape. Text of any length
 * up to a block takes the same steps, which leaves no branch to mispredict. */
static inline bool bow_json_copy_block(char *to, const char *from, size_t size) {
    bow_json_lanes positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    bow_json_words found = {0};
    for (size_t at = 0; at < BOW_JSON_BLOCK; at += sizeof positions, positions += 16) {
        bow_json_lanes bytes;
        memcpy(&bytes, from + at, sizeof bytes);
        memcpy(to + at, &bytes, sizeof bytes);
        found |= (bow_json_words)(((bytes < 0x20) | (bytes == '"') | (bytes == '\\')) &
                                  (positions < (uint8_t)size));
    }
    return (found[0] | found[1]) == 0;
}

/* Valid UTF-8. `readable` >= text.size bytes may be loaded from its start. */
void bow_print_json_text(bow_printer *printer, bow_string text, size_t readable);

/* Any bytes, with U+FFFD for each that is not UTF-8. */
void bow_print_json_string(bow_printer *printer, bow_string string);

/* Any bytes, in base64. */
void bow_print_json_binary(bow_printer *printer, bow_string bytes);

#endif
