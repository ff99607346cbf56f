/* The kernel tables that this build has, and the plain loops that all of them share. */
#ifndef BOW_SIMD_LEVELS_H
#define BOW_SIMD_LEVELS_H

#include "base/bits.h"
#include "simd/kernels.h"

#if defined(__x86_64__)
#define BOW_HAS_X86_KERNELS
#elif defined(__aarch64__) && defined(__ARM_NEON) && !BOW_HOST_IS_BIG_ENDIAN
#define BOW_HAS_NEON_KERNELS
#endif

/* Only those of this build's processor are defined. */
extern const bow_kernel_table bow_scalar_kernels;
extern const bow_kernel_table bow_avx2_kernels;
extern const bow_kernel_table bow_avx512_kernels;
extern const bow_kernel_table bow_neon_kernels;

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

/* Fewer than 16 bytes as two little-endian words, for levels that have no masked load. Where two
 * loads overlap, they agree. */
static inline void bow_load_short(uint64_t words[2], const uint8_t *from, int64_t size) {
    words[0] = words[1] = 0;
    if (size >= 8) {
        words[0] = bow_load_le64(from);
        words[1] = bow_load_le64(from + size - 8) >> 8 >> (8 * (15 - size));
    } else if (size >= 4) {
        words[0] = bow_load_le32(from) | (uint64_t)bow_load_le32(from + size - 4)
                                             << (8 * (size - 4));
    } else if (size > 0) {
        words[0] = from[0] | (uint64_t)from[size / 2] << (8 * (size / 2)) |
                   (uint64_t)from[size - 1] << (8 * (size - 1));
    }
}

#endif
