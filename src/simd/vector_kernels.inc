/* The kernels for integers, and a level's table. Included once for each level: see vector.h. */

#include "simd/vector_lanes.inc"

#include "simd/vector_text.inc"

/* ---- One loop for all the kernels that go lane by lane ---- */

/* What a step works on. After inlining, only the members that it uses are left. */
typedef struct VEC(job) {
    const void *values;
    const void *others;
    void *to;
    const uint8_t *bitmap;
    uint64_t number;
    int32_t width;
} VEC(job);

/* Handles the slots from `index`, as far as a vector or `end`, and gives any faults among them.
 * `bits` is the job's bitmap from `index` on. */
typedef VEC_BYTES VEC(step)(VEC(job) job, int64_t index, int64_t end, uint64_t bits);

VEC_INLINE bool VEC(run)(VEC(step) * step, VEC(job) job, int64_t count) {
    const int64_t lanes = VEC_SIZE / job.width;
    VEC_BYTES faults = {0};
    int64_t start = 0;
    for (; count - start >= 64; start += 64) {
        bow_prefetch_ahead((const char *)job.values + start * job.width, 64 * job.width);
        uint64_t bits = job.bitmap ? bow_load_le64(job.bitmap + start / 8) : UINT64_MAX;
#pragma GCC unroll 8
        for (int64_t i = 0; i < 64; i += lanes) {
            faults |= step(job, start + i, start + i + lanes, bits >> i);
        }
    }
    if (start < count) {
        uint64_t bits = job.bitmap ? bow_bits_load(job.bitmap, start, count - start) : UINT64_MAX;
        for (int64_t i = 0; start + i < count; i += lanes) {
            faults |= step(job, start + i, count, bits >> i);
        }
    }
    return !VEC(any)(faults);
}

/* Runs a step that is compiled for one width. */
#define VEC_RUN(step, lane_width, ...)                                                             \
    VEC(run)(VEC(step), (VEC(job)){.width = (lane_width), __VA_ARGS__}, count)
#define VEC_RUN_4_OR_8(step, ...)                                                                  \
    (width == 4 ? VEC_RUN(step, 4, __VA_ARGS__) : VEC_RUN(step, 8, __VA_ARGS__))
#define VEC_RUN_2_TO_8(step, ...)                                                                  \
    (width == 2 ? VEC_RUN(step, 2, __VA_ARGS__) : VEC_RUN_4_OR_8(step, __VA_ARGS__))
#define VEC_RUN_1_TO_8(step, ...)                                                                  \
    (width == 1 ? VEC_RUN(step, 1, __VA_ARGS__) : VEC_RUN_2_TO_8(step, __VA_ARGS__))
#define VEC_RUN_1_TO_16(step, ...)                                                                 \
    (width == 16 ? VEC_RUN(step, 16, __VA_ARGS__) : VEC_RUN_1_TO_8(step, __VA_ARGS__))

VEC_INLINE bool VEC(is_lane_width)(int32_t width) {
    return width >= 1 && width <= 16 && (width & (width - 1)) == 0;
}

VEC_INLINE VEC_BYTES VEC(values_at)(VEC(job) job, int64_t index, int64_t end) {
    return VEC(load_lanes)(job.values, job.width, index, end);
}

/* ---- The kernels ---- */

VEC_KERNEL int64_t VEC(count_bits)(const uint8_t *bits, int64_t n_bits) {
    return bow_count_bits_by_word(bits, n_bits);
}

VEC_INLINE VEC_BYTES VEC(copy_kept)(VEC(job) job, int64_t index, int64_t end, uint64_t keep) {
    VEC_BYTES kept = VEC(keep_lanes)(VEC(values_at)(job, index, end), keep, job.width);
    VEC(store_lanes)(job.to, job.width, index, end, kept);
    return (VEC_BYTES){0};
}

VEC_KERNEL void VEC(copy_masked)(void *to, const void *from, int32_t width, const uint8_t *keep,
                                 int64_t count) {
    if (VEC(is_lane_width)(width)) {
        (void)VEC_RUN_1_TO_16(copy_kept, .to = to, .values = from, .bitmap = keep);
    } else {
        bow_scalar_kernels.copy_masked(to, from, width, keep, count);
    }
}

VEC_INLINE VEC_BYTES VEC(under_nulls)(VEC(job) job, int64_t index, int64_t end, uint64_t valid) {
    return VEC(keep_lanes)(VEC(values_at)(job, index, end), ~valid, job.width);
}

VEC_KERNEL bool VEC(nulls_are_zero)(const void *values, int32_t width, const uint8_t *validity,
                                    int64_t count) {
    return VEC(is_lane_width)(width)
               ? VEC_RUN_1_TO_16(under_nulls, .values = values, .bitmap = validity)
               : bow_scalar_kernels.nulls_are_zero(values, width, validity, count);
}

VEC_INLINE VEC_BYTES VEC(null_spans)(VEC(job) job, int64_t index, int64_t end, uint64_t valid) {
    VEC_BYTES changes = VEC(values_at)(job, index, end) ^ VEC(values_at)(job, index + 1, end + 1);
    return VEC(keep_lanes)(changes, ~valid, job.width);
}

VEC_KERNEL bool VEC(nulls_are_empty)(const void *offsets, int32_t width, const uint8_t *validity,
                                     int64_t count) {
    return VEC_RUN_4_OR_8(null_spans, .values = offsets, .bitmap = validity);
}

VEC_INLINE VEC_BYTES VEC(copy_shifted)(VEC(job) job, int64_t index, int64_t end, uint64_t bits) {
    (void)bits;
    VEC_BYTES delta = VEC(splat)(job.number, job.width);
    VEC_BYTES shifted = VEC(add)(VEC(values_at)(job, index, end), delta, job.width);
    VEC(store_lanes)(job.to, job.width, index, end, shifted);
    return (VEC_BYTES){0};
}

VEC_KERNEL void VEC(shift_offsets)(void *to, const void *from, int32_t width, int64_t count,
                                   int64_t delta) {
    (void)VEC_RUN_4_OR_8(copy_shifted, .to = to, .values = from, .number = (uint64_t)delta);
}

VEC_INLINE VEC_BYTES VEC(descents)(VEC(job) job, int64_t index, int64_t end, uint64_t bits) {
    (void)bits;
    return VEC(greater)(VEC(values_at)(job, index, end), VEC(values_at)(job, index + 1, end + 1),
                        job.width);
}

VEC_KERNEL bool VEC(offsets_ascend)(const void *offsets, int32_t width, int64_t count) {
    return VEC_RUN_4_OR_8(descents, .values = offsets);
}

VEC_INLINE VEC_BYTES VEC(empty_runs)(VEC(job) job, int64_t index, int64_t end, uint64_t bits) {
    (void)bits;
    VEC_BYTES rises = VEC(greater)(VEC(values_at)(job, index + 1, end + 1),
                                   VEC(values_at)(job, index, end), job.width);
    return VEC(keep_lanes)(~rises, bow_low_bits(end - index), job.width);
}

VEC_KERNEL bool VEC(run_ends_ascend)(const void *ends, int32_t width, int64_t count) {
    return VEC_RUN_2_TO_8(empty_runs, .values = ends);
}

VEC_INLINE VEC_BYTES VEC(excesses)(VEC(job) job, int64_t index, int64_t end, uint64_t valid) {
    VEC_BYTES values = VEC(values_at)(job, index, end);
    if (job.bitmap) {
        values = VEC(keep_lanes)(values, valid, job.width);
    }
    return VEC(above)(values, VEC(splat)(job.number, job.width), job.width);
}

VEC_KERNEL bool VEC(all_at_most)(const void *values, int32_t width, const uint8_t *validity,
                                 int64_t count, uint64_t most) {
    return validity ? VEC_RUN_1_TO_8(excesses, .values = values, .number = most, .bitmap = validity)
                    : VEC_RUN_1_TO_8(excesses, .values = values, .number = most);
}

VEC_INLINE VEC_BYTES VEC(stray_ranges)(VEC(job) job, int64_t index, int64_t end, uint64_t bits) {
    (void)bits;
    VEC_BYTES starts = VEC(values_at)(job, index, end);
    VEC_BYTES sizes = VEC(load_lanes)(job.others, job.width, index, end);
    /* Two that are not negative have a sum that fits as unsigned. */
    VEC_BYTES ends = VEC(add)(starts, sizes, job.width);
    return VEC(greater)((VEC_BYTES){0}, starts | sizes, job.width) |
           VEC(above)(ends, VEC(splat)(job.number, job.width), job.width);
}

VEC_KERNEL bool VEC(ranges_fit)(const void *starts, const void *sizes, int32_t width, int64_t count,
                                int64_t limit) {
    uint64_t most = (uint64_t)(width == 4 ? bow_min(limit, UINT32_MAX) : limit);
    return VEC_RUN_4_OR_8(stray_ranges, .values = starts, .others = sizes, .number = most);
}

const bow_kernel_table VEC(kernels) = {
    .name = VEC_NAME,
    .count_bits = VEC(count_bits),
    .check_utf8 = VEC(check_utf8),
    .copy_masked = VEC(copy_masked),
    .nulls_are_zero = VEC(nulls_are_zero),
    .nulls_are_empty = VEC(nulls_are_empty),
    .shift_offsets = VEC(shift_offsets),
    .offsets_ascend = VEC(offsets_ascend),
    .run_ends_ascend = VEC(run_ends_ascend),
    .all_at_most = VEC(all_at_most),
    .ranges_fit = VEC(ranges_fit),
    .check_inline_views = VEC(check_inline_views),
    .measure_views = VEC(measure_views),
};

/* The next level may follow in the same translation unit. */
#undef VEC
#undef VEC_NAME
#undef VEC_SIZE
#undef VEC_TARGET
#undef VEC_HAS_MASKS
