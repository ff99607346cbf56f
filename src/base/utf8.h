/* Decoding one character. Whole buffers are checked by the kernels. */
#ifndef BOW_BASE_UTF8_H
#define BOW_BASE_UTF8_H

#include <bowstring/base.h>

static inline bool bow_utf8_is_continuation(uint8_t byte) { return (byte & 0xC0) == 0x80; }

/* The length of the character that starts `size` > 0 bytes, or 0 if they start no valid one. */
static inline int bow_utf8_decode(uint32_t *code_point, const void *text, size_t size) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = text;
    uint32_t value = bytes[0];
    int length = 1;
    if (value >= 0x80) {
        length = 2 + (value >= 0xE0) + (value >= 0xF0);
        if (value < 0xC0 || value >= 0xF8 || size < (size_t)length) {
            return 0;
        }
        value &= 0x7FU >> length;
        for (int i = 1; i < length; i++) {
            if (!bow_utf8_is_continuation(bytes[i])) {
                return 0;
            }
            value = value << 6 | (bytes[i] & 0x3FU);
        }
        if (value < smallest[length] || value > 0x10FFFF || (value & ~0x7FFU) == 0xD800) {
            return 0;
        }
    }
    *code_point = value;
    return length;
}

/* The number of bytes before the first that is not part of a valid character. */
size_t bow_utf8_valid_length(bow_string text);

#endif
