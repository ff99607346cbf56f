/* The loops that touch every byte, in one table that is chosen once for the processor.
 *
 * No kernel reads or writes outside the ranges that it is given. Counts may be 0, bitmaps start at
 * bit 0, and buffers may have any alignment unless a kernel says otherwise. */
#ifndef BOW_SIMD_KERNELS_H
#define BOW_SIMD_KERNELS_H

#include "base/compiler.h"

#include <bowstring/array.h>

#include <stdatomic.h>

/* In this order, so that the greater of two kinds is the kind of both texts together. */
typedef enum bow_text_kind { BOW_TEXT_ASCII, BOW_TEXT_UTF8, BOW_TEXT_INVALID } bow_text_kind;

/* Of some stored views, with each member read as unsigned. An end wraps only if the offset or the
 * size is negative, and then `greatest_part` is above INT32_MAX. */
typedef struct bow_view_bounds {
    uint32_t least_buffer;
    uint32_t greatest_buffer;
    uint32_t least_offset;
    uint32_t greatest_end;
    uint32_t greatest_part; /* offset or size */
} bow_view_bounds;

typedef struct bow_kernel_table {
    const char *name;

    /* The number of set bits. */
    int64_t (*count_bits)(const uint8_t *bits, int64_t n_bits);

    bow_text_kind (*check_utf8)(const void *text, int64_t size);

    /* Copies values of any width, writing zero where the bit in `keep` is clear. `to` may be
     * `from`, and otherwise does not overlap it. */
    void (*copy_masked)(void *to, const void *from, int32_t width, const uint8_t *keep,
                        int64_t count);

    /* Whether every byte under a null is zero, for values of any width. */
    bool (*nulls_are_zero)(const void *values, int32_t width, const uint8_t *validity,
                           int64_t count);

    /* Whether every null spans nothing. There are `count` + 1 offsets, of 4 or 8 bytes. */
    bool (*nulls_are_empty)(const void *offsets, int32_t width, const uint8_t *validity,
                            int64_t count);

    /* Adds `delta` to `count` integers of 4 or 8 bytes, wrapping. `to` may be `from`. */
    void (*shift_offsets)(void *to, const void *from, int32_t width, int64_t count, int64_t delta);

    /* Whether `count` + 1 signed integers of 4 or 8 bytes never decrease. */
    bool (*offsets_ascend)(const void *offsets, int32_t width, int64_t count);

    /* Whether each of `count` + 1 signed integers of 2, 4 or 8 bytes exceeds the one before. */
    bool (*run_ends_ascend)(const void *ends, int32_t width, int64_t count);

    /* Whether no unsigned integer of 1, 2, 4 or 8 bytes is above `most`, which fits that width.
     * Those under nulls do not count; `validity` may be NULL. */
    bool (*all_at_most)(const void *values, int32_t width, const uint8_t *validity, int64_t count,
                        uint64_t most);

    /* Whether every range lies inside [0, limit). Starts and sizes are signed integers of 4 or 8
     * bytes, and `limit` is not negative. */
    bool (*ranges_fit)(const void *starts, const void *sizes, int32_t width, int64_t count,
                       int64_t limit);

    /* Looks at those of 1 to 64 aligned views whose bit is set in `valid`. Returns whether all the
     * inline ones are padded with zeros and, for text, are UTF-8. If so, `stored` has the bits of
     * the others, which include any with a negative size. */
    bool (*check_inline_views)(uint64_t *stored, const bow_view *views, uint64_t valid,
                               int64_t count, bool is_text);

    /* Measures the aligned views whose bit is set in `stored`, which is not 0. */
    void (*measure_views)(bow_view_bounds *bounds, const bow_view *views, uint64_t stored);
} bow_kernel_table;

/* For a loop that is reading `size` bytes: asks for the ones a page later. The processor's own
 * prefetching stops at each page, and while a check is busy with another buffer. This is no read,
 * so it may name any address. */
BOW_SPECIALIZE void bow_prefetch_ahead(const void *reading, int size) {
    for (int at = 0; at < size; at += 64) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not go past its buffer
        __builtin_prefetch((const void *)((uintptr_t)reading + 4096 + at));
    }
}

/* The tables that this processor can run, from scalar at 0 to the best; NULL after the last. */
const bow_kernel_table *bow_kernels_at_level(int level);

/* The table called `name` if this processor can run it, and otherwise the best that it can. */
const bow_kernel_table *bow_kernels_named(const char *name);

/* For bow_kernels alone. */
extern const bow_kernel_table *_Atomic bow_kernels_chosen;
BOW_COLD const bow_kernel_table *bow_kernels_choose(void);

/* The table in use. Tables are constants, so threads that race here need no ordering. */
static inline const bow_kernel_table *bow_kernels(void) {
    const bow_kernel_table *table = atomic_load_explicit(&bow_kernels_chosen, memory_order_relaxed);
    return BOW_LIKELY(table) ? table : bow_kernels_choose();
}

#endif
