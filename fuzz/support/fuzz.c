#include "support/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

bow_error fuzz_error;

uint8_t take_byte(bow_string *input) {
    if (input->size == 0) {
        return 0;
    }
    input->size--;
    return (uint8_t)*input->data++;
}

void *allocate_exactly(size_t size) {
    void *memory = malloc(size > 0 ? size : 1);
    require(memory);
    return memory;
}

char *text_of(const uint8_t *data, size_t size) {
    const uint8_t *nul = memchr(data, 0, size);
    size_t length = nul ? (size_t)(nul - data) : size;
    char *text = allocate_exactly(length + 1);
    memcpy(text, data, length);
    text[length] = '\0';
    return text;
}

void report_finding(const char *what, const char *detail, const char *file, int line) {
    (void)fprintf(stderr, "%s:%d: finding: %s: %s\n", file, line, what, detail);
    abort();
}

bool check_outcome(bow_status status, unsigned excuses, const char *call, const char *file,
                   int line) {
    if (status == BOW_OK) {
        return true;
    }
    bool is_explained = fuzz_error.status == status && fuzz_error.reason[0] &&
                        is_printable(bow_string_from(fuzz_error.message), false);
    if (!is_explained || !(excuses >> status & 1)) {
        report_finding(call, fuzz_error.message, file, line);
    }
    return false;
}

/* The next code point, or -1 for bytes that are not UTF-8. */
static int32_t take_code_point(bow_string *text) {
    static const int32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    int32_t point = take_byte(text);
    if (point < 0x80) {
        return point;
    }
    if (point < 0xC0 || point >= 0xF8) {
        return -1;
    }
    int n_following = 1 + (point >= 0xE0) + (point >= 0xF0);
    point &= 0x3F >> n_following;
    for (int i = 0; i < n_following; i++) {
        uint8_t byte = take_byte(text);
        if (byte >> 6 != 2) {
            return -1;
        }
        point = point << 6 | (byte & 0x3F);
    }
    bool is_surrogate = point >= 0xD800 && point <= 0xDFFF;
    return point < smallest[n_following] || point > 0x10FFFF || is_surrogate ? -1 : point;
}

bool is_utf8(bow_string text) {
    while (text.size > 0) {
        if (take_code_point(&text) < 0) {
            return false;
        }
    }
    return true;
}

bool is_printable(bow_string text, bool allows_newlines) {
    while (text.size > 0) {
        int32_t point = take_code_point(&text);
        if ((point < ' ' && !(allows_newlines && point == '\n')) ||
            (point >= 0x7F && point < 0xA0)) {
            return false;
        }
    }
    return true;
}
