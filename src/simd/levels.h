/* The kernel tables that this build has, and the plain loops that all of them share. */
#ifndef BOW_SIMD_LEVELS_H
#define BOW_SIMD_LEVELS_H

#include "base/bits.h"
#include "simd/kernels.h"

extern const bow_kernel_table bow_scalar_kernels;

/* Becomes the processor's own instruction in a function whose target has one. */
BOW_SPECIALIZE int64_t bow_count_bits_by_word(const uint8_t *bits, int64_t n_bits) {
    int64_t whole = n_bits & ~INT64_C(63);
    int64_t count = 0;
    for (int64_t at = 0; at < whole / 8; at += 8) {
        count += __builtin_popcountll(bow_load_le64(bits + at));
    }
    if (whole < n_bits) {
        count += __builtin_popcountll(bow_bits_load(bits, whole, n_bits - whole));
    }
    return count;
}

#endif
