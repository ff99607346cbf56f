/* Changing the byte order of a buffer, in place. */
#include "ipc/decode_batch.h"

BOW_SPECIALIZE void swap_one_number(char *number, int width) {
    if (width == 2) {
        uint16_t *value = (uint16_t *)number;
        *value = __builtin_bswap16(*value);
    } else if (width == 4) {
        uint32_t *value = (uint32_t *)number;
        *value = __builtin_bswap32(*value);
    } else {
        /* A decimal is one integer, so its words change places too. */
        uint64_t *words = (uint64_t *)number;
        for (int low = 0, high = width / 8 - 1; low <= high; low++, high--) {
            uint64_t first = words[low];
            words[low] = __builtin_bswap64(words[high]);
            words[high] = __builtin_bswap64(first);
        }
    }
}

BOW_SPECIALIZE void swap_numbers(char *data, int64_t size, int width) {
    for (int64_t i = 0; i < size / width; i++) {
        swap_one_number(data + i * width, width);
    }
}

static void swap_views(char *data, int64_t size) {
    for (char *view = data; data + size - view >= 16; view += 16) {
        swap_one_number(view, 4);
        if (((bow_view *)view)->inlined.size > BOW_VIEW_INLINE) {
            swap_numbers(view + 8, 8, 4);
        }
    }
}

static void swap_month_day_nanos(char *data, int64_t size) {
    for (char *value = data; data + size - value >= 16; value += 16) {
        swap_numbers(value, 8, 4);
        swap_one_number(value + 8, 8);
    }
}

void bow_ipc_swap_values(char *data, int64_t size, const bow_field *field) {
    if (field->layout == BOW_LAYOUT_VIEW) {
        swap_views(data, size);
    } else if (field->type.id == BOW_TYPE_INTERVAL_MONTH_DAY_NANO) {
        swap_month_day_nanos(data, size);
    } else if (field->type.id != BOW_TYPE_FIXED_BINARY) {
        switch (field->type.id == BOW_TYPE_INTERVAL_DAY_TIME ? 4 : field->width) {
        case 2: swap_numbers(data, size, 2); break;
        case 4: swap_numbers(data, size, 4); break;
        case 8: swap_numbers(data, size, 8); break;
        case 16: swap_numbers(data, size, 16); break;
        case 32: swap_numbers(data, size, 32); break;
        default: break;
        }
    }
}
