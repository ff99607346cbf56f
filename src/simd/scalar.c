/* The kernels in portable C. */
#include "simd/levels.h"

#define SCALAR_HIGH_BITS UINT64_C(0x8080808080808080)

/* A signed integer of 1, 2, 4 or 8 bytes, at any alignment. */
BOW_SPECIALIZE int64_t scalar_load(const void *values, int32_t width, int64_t index) {
    union {
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
    } value;
    const char *from = (const char *)values + index * width;
    switch (width) {
    case 1: memcpy(&value, from, 1); return value.i8;
    case 2: memcpy(&value, from, 2); return value.i16;
    case 4: memcpy(&value, from, 4); return value.i32;
    default: memcpy(&value, from, 8); return value.i64;
    }
}

/* The nulls among the 64 slots from `start`, of `count` in all. */
static inline uint64_t scalar_nulls(const uint8_t *validity, int64_t start, int64_t count) {
    int64_t n = bow_min(64, count - start);
    return bow_bits_load(validity, start, n) ^ bow_low_bits(n);
}

static int64_t scalar_count_bits(const uint8_t *bits, int64_t n_bits) {
    return bow_count_bits_by_word(bits, n_bits);
}

/* UTF-8 as an automaton without branches. A state is a shift, and a byte's entry holds, at each
 * state's shift, the state that follows. Any move that is not listed leads to UTF8_STATE_REJECT. */
enum {
    UTF8_STATE_REJECT = 0,
    UTF8_STATE_WHOLE = 6,
    UTF8_STATE_NEEDS_1 = 12,
    UTF8_STATE_NEEDS_2 = 18,
    UTF8_STATE_NEEDS_3 = 24,
    UTF8_STATE_AFTER_E0 = 30,
    UTF8_STATE_AFTER_ED = 36,
    UTF8_STATE_AFTER_F0 = 42,
    UTF8_STATE_AFTER_F4 = 48,
};

#define UTF8_STATE_MOVE(from, to) ((uint64_t)UTF8_STATE_##to << UTF8_STATE_##from)
#define UTF8_STATE_CONTINUES                                                                       \
    (UTF8_STATE_MOVE(NEEDS_1, WHOLE) | UTF8_STATE_MOVE(NEEDS_2, NEEDS_1) |                         \
     UTF8_STATE_MOVE(NEEDS_3, NEEDS_2))

static const uint64_t scalar_utf8_moves[256] = {
    [0x00 ... 0x7F] = UTF8_STATE_MOVE(WHOLE, WHOLE),
    [0x80 ... 0x8F] = UTF8_STATE_CONTINUES | UTF8_STATE_MOVE(AFTER_ED, NEEDS_1) |
                      UTF8_STATE_MOVE(AFTER_F4, NEEDS_2),
    [0x90 ... 0x9F] = UTF8_STATE_CONTINUES | UTF8_STATE_MOVE(AFTER_ED, NEEDS_1) |
                      UTF8_STATE_MOVE(AFTER_F0, NEEDS_2),
    [0xA0 ... 0xBF] = UTF8_STATE_CONTINUES | UTF8_STATE_MOVE(AFTER_E0, NEEDS_1) |
                      UTF8_STATE_MOVE(AFTER_F0, NEEDS_2),
    [0xC2 ... 0xDF] = UTF8_STATE_MOVE(WHOLE, NEEDS_1),
    [0xE0] = UTF8_STATE_MOVE(WHOLE, AFTER_E0),
    [0xE1 ... 0xEC] = UTF8_STATE_MOVE(WHOLE, NEEDS_2),
    [0xED] = UTF8_STATE_MOVE(WHOLE, AFTER_ED),
    [0xEE ... 0xEF] = UTF8_STATE_MOVE(WHOLE, NEEDS_2),
    [0xF0] = UTF8_STATE_MOVE(WHOLE, AFTER_F0),
    [0xF1 ... 0xF3] = UTF8_STATE_MOVE(WHOLE, NEEDS_3),
    [0xF4] = UTF8_STATE_MOVE(WHOLE, AFTER_F4),
};

static inline bool scalar_block_is_ascii(const uint8_t *bytes) {
    uint64_t seen = bow_load_le64(bytes) | bow_load_le64(bytes + 8) | bow_load_le64(bytes + 16) |
                    bow_load_le64(bytes + 24);
    return !(seen & SCALAR_HIGH_BITS);
}

static bow_text_kind scalar_check_utf8(const void *text, int64_t size) {
    const uint8_t *bytes = text;
    uint64_t state = UTF8_STATE_WHOLE;
    uint8_t seen = 0;
    for (int64_t start = 0; start < size; start += 32) {
        int64_t end = bow_min(start + 32, size);
        if (end - start == 32 && (state & 63) == UTF8_STATE_WHOLE &&
            scalar_block_is_ascii(bytes + start)) {
            continue;
        }
        for (int64_t at = start; at < end; at++) {
            state = scalar_utf8_moves[bytes[at]] >> (state & 63);
            seen |= bytes[at];
        }
    }
    if ((state & 63) != UTF8_STATE_WHOLE) {
        return BOW_TEXT_INVALID;
    }
    return seen < 0x80 ? BOW_TEXT_ASCII : BOW_TEXT_UTF8;
}

static void scalar_copy_masked(void *to, const void *from, int32_t width, const uint8_t *keep,
                               int64_t count) {
    for (int64_t start = 0; width > 0 && start < count; start += 64) {
        char *group = (char *)to + start * width;
        if (to != from) {
            memcpy(group, (const char *)from + start * width,
                   (size_t)(bow_min(64, count - start) * width));
        }
        for (uint64_t nulls = scalar_nulls(keep, start, count); nulls; nulls &= nulls - 1) {
            memset(group + (int64_t)__builtin_ctzll(nulls) * width, 0, (size_t)width);
        }
    }
}

static bool scalar_nulls_are_zero(const void *values, int32_t width, const uint8_t *validity,
                                  int64_t count) {
    uint8_t seen = 0;
    for (int64_t start = 0; !seen && start < count; start += 64) {
        for (uint64_t nulls = scalar_nulls(validity, start, count); nulls; nulls &= nulls - 1) {
            int64_t first = (start + __builtin_ctzll(nulls)) * width;
            for (int64_t at = first; at < first + width; at++) {
                seen |= ((const uint8_t *)values)[at];
            }
        }
    }
    return !seen;
}

static bool scalar_nulls_are_empty(const void *offsets, int32_t width, const uint8_t *validity,
                                   int64_t count) {
    for (int64_t start = 0; start < count; start += 64) {
        for (uint64_t nulls = scalar_nulls(validity, start, count); nulls; nulls &= nulls - 1) {
            int64_t slot = start + __builtin_ctzll(nulls);
            if (scalar_load(offsets, width, slot) != scalar_load(offsets, width, slot + 1)) {
                return false;
            }
        }
    }
    return true;
}

static void scalar_shift_offsets(void *to, const void *from, int32_t width, int64_t count,
                                 int64_t delta) {
    if (width == 4) {
        for (int64_t i = 0; i < count; i++) {
            uint32_t shifted = (uint32_t)scalar_load(from, 4, i) + (uint32_t)delta;
            memcpy((char *)to + i * 4, &shifted, 4);
        }
    } else {
        for (int64_t i = 0; i < count; i++) {
            uint64_t shifted = (uint64_t)scalar_load(from, 8, i) + (uint64_t)delta;
            memcpy((char *)to + i * 8, &shifted, 8);
        }
    }
}

BOW_SPECIALIZE bool scalar_ascend(const void *values, int32_t width, int64_t count, bool strictly) {
    int faults = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t before = scalar_load(values, width, i);
        int64_t after = scalar_load(values, width, i + 1);
        faults |= strictly ? after <= before : after < before;
    }
    return !faults;
}

static bool scalar_offsets_ascend(const void *offsets, int32_t width, int64_t count) {
    return width == 4 ? scalar_ascend(offsets, 4, count, false)
                      : scalar_ascend(offsets, 8, count, false);
}

static bool scalar_run_ends_ascend(const void *ends, int32_t width, int64_t count) {
    return scalar_ascend(ends, width, count, true);
}

static bool scalar_all_at_most(const void *values, int32_t width, const uint8_t *validity,
                               int64_t count, uint64_t most) {
    uint64_t value_bits = bow_low_bits(8 * width);
    for (int64_t i = 0; i < count; i++) {
        if (((uint64_t)scalar_load(values, width, i) & value_bits) > most &&
            (!validity || bow_bits_load(validity, i, 1))) {
            return false;
        }
    }
    return true;
}

static bool scalar_ranges_fit(const void *starts, const void *sizes, int32_t width, int64_t count,
                              int64_t limit) {
    for (int64_t i = 0; i < count; i++) {
        if (!bow_range_fits(scalar_load(starts, width, i), scalar_load(sizes, width, i), limit)) {
            return false;
        }
    }
    return true;
}

static bool scalar_inline_view_is_sound(const bow_view *view, bool is_text) {
    int size = view->inlined.size;
    uint64_t head = bow_load_le64(view->inlined.data);
    uint64_t tail = bow_load_le32(view->inlined.data + 8);
    uint64_t padding = size < 8 ? head >> (8 * size) | tail : tail >> (8 * (size - 8));
    return padding == 0 && (!is_text || !((head | tail) & SCALAR_HIGH_BITS) ||
                            scalar_check_utf8(view->inlined.data, size) != BOW_TEXT_INVALID);
}

static bool scalar_check_inline_views(uint64_t *stored, const bow_view *views, uint64_t valid,
                                      int64_t count, bool is_text) {
    *stored = 0;
    for (valid &= bow_low_bits(count); valid; valid &= valid - 1) {
        int slot = __builtin_ctzll(valid);
        if ((uint32_t)views[slot].inlined.size > BOW_VIEW_INLINE) {
            *stored |= UINT64_C(1) << slot;
        } else if (!scalar_inline_view_is_sound(&views[slot], is_text)) {
            return false;
        }
    }
    return true;
}

static void scalar_measure_views(bow_view_bounds *bounds, const bow_view *views, uint64_t stored) {
    bow_view_bounds seen = {.least_buffer = UINT32_MAX, .least_offset = UINT32_MAX};
    for (; stored; stored &= stored - 1) {
        const bow_view *view = &views[__builtin_ctzll(stored)];
        uint32_t buffer = (uint32_t)view->stored.buffer;
        uint32_t offset = (uint32_t)view->stored.offset;
        uint32_t size = (uint32_t)view->stored.size;
        seen.least_buffer = (uint32_t)bow_min(seen.least_buffer, buffer);
        seen.greatest_buffer = (uint32_t)bow_max(seen.greatest_buffer, buffer);
        seen.least_offset = (uint32_t)bow_min(seen.least_offset, offset);
        seen.greatest_end = (uint32_t)bow_max(seen.greatest_end, offset + size);
        seen.greatest_part = (uint32_t)bow_max(seen.greatest_part, bow_max(offset, size));
    }
    *bounds = seen;
}

const bow_kernel_table bow_scalar_kernels = {
    .name = "scalar",
    .count_bits = scalar_count_bits,
    .check_utf8 = scalar_check_utf8,
    .copy_masked = scalar_copy_masked,
    .nulls_are_zero = scalar_nulls_are_zero,
    .nulls_are_empty = scalar_nulls_are_empty,
    .shift_offsets = scalar_shift_offsets,
    .offsets_ascend = scalar_offsets_ascend,
    .run_ends_ascend = scalar_run_ends_ascend,
    .all_at_most = scalar_all_at_most,
    .ranges_fit = scalar_ranges_fit,
    .check_inline_views = scalar_check_inline_views,
    .measure_views = scalar_measure_views,
};
