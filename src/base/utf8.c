/* Finding where text stops being UTF-8. */
#include "base/utf8.h"

size_t bow_utf8_valid_length(bow_string text) {
    size_t valid = 0;
    while (valid < text.size) {
        uint32_t code_point = 0;
        int length = bow_utf8_decode(&code_point, text.data + valid, text.size - valid);
        if (length == 0) {
            break;
        }
        valid += (size_t)length;
    }
    return valid;
}
