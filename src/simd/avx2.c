/* The kernels for AVX2. vector.h says what each function here does. */
#include "simd/vector.h"

#if defined(BOW_HAS_X86_KERNELS)

#include <immintrin.h>

#define VEC(name) bow_avx2_##name
#define VEC_NAME "avx2"
#define VEC_SIZE 32
#define VEC_TARGET __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define VEC_HAS_MASKS 0

VEC_INLINE bool VEC(any)(VEC_BYTES v) { return !_mm256_testz_si256((__m256i)v, (__m256i)v); }

VEC_INLINE bool VEC(any_high)(VEC_BYTES v) { return _mm256_movemask_epi8((__m256i)v) != 0; }

VEC_INLINE VEC_BYTES VEC(lookup)(VEC_BYTES table, VEC_BYTES indices) {
    return (VEC_BYTES)_mm256_shuffle_epi8((__m256i)table, (__m256i)indices);
}

VEC_INLINE VEC_BYTES VEC(subtract_to_zero)(VEC_BYTES a, VEC_BYTES b) {
    return (VEC_BYTES)_mm256_subs_epu8((__m256i)a, (__m256i)b);
}

VEC_INLINE VEC_BYTES VEC(max_u32)(VEC_BYTES a, VEC_BYTES b) {
    return (VEC_BYTES)_mm256_max_epu32((__m256i)a, (__m256i)b);
}

VEC_INLINE void VEC(look_back)(VEC_BYTES out[3], VEC_BYTES v, VEC_BYTES previous) {
    __m256i back_16 = _mm256_permute2x128_si256((__m256i)previous, (__m256i)v, 0x21);
    out[0] = (VEC_BYTES)_mm256_alignr_epi8((__m256i)v, back_16, 15);
    out[1] = (VEC_BYTES)_mm256_alignr_epi8((__m256i)v, back_16, 14);
    out[2] = (VEC_BYTES)_mm256_alignr_epi8((__m256i)v, back_16, 13);
}

VEC_INLINE VEC_BYTES VEC(load_part)(const uint8_t *from, int64_t size) {
    uint64_t words[2];
    bow_load_short(words, size >= 16 ? from + 16 : from, size & 15);
    __m128i part = _mm_set_epi64x((int64_t)words[1], (int64_t)words[0]);
    return (VEC_BYTES)(size >= 16 ? _mm256_set_m128i(part, _mm_loadu_si128((const void *)from))
                                  : _mm256_zextsi128_si256(part));
}

#include "simd/vector_kernels.inc"

#endif
