/* The kernels for AVX-512. vector.h says what each function here does. */
#include "simd/vector.h"

#if defined(BOW_HAS_X86_KERNELS)

#include <immintrin.h>

#define VEC(name) bow_avx512_##name
#define VEC_NAME "avx512"
#define VEC_SIZE 64
#define VEC_TARGET __attribute__((target("avx512f,avx512bw,bmi,bmi2,popcnt")))
#define VEC_HAS_MASKS 1

VEC_INLINE bool VEC(any)(VEC_BYTES v) {
    return _mm512_test_epi64_mask((__m512i)v, (__m512i)v) != 0;
}

VEC_INLINE bool VEC(any_high)(VEC_BYTES v) { return _mm512_movepi8_mask((__m512i)v) != 0; }

VEC_INLINE VEC_BYTES VEC(lookup)(VEC_BYTES table, VEC_BYTES indices) {
    return (VEC_BYTES)_mm512_shuffle_epi8((__m512i)table, (__m512i)indices);
}

VEC_INLINE VEC_BYTES VEC(subtract_to_zero)(VEC_BYTES a, VEC_BYTES b) {
    return (VEC_BYTES)_mm512_subs_epu8((__m512i)a, (__m512i)b);
}

VEC_INLINE VEC_BYTES VEC(max_u32)(VEC_BYTES a, VEC_BYTES b) {
    return (VEC_BYTES)_mm512_max_epu32((__m512i)a, (__m512i)b);
}

VEC_INLINE void VEC(look_back)(VEC_BYTES out[3], VEC_BYTES v, VEC_BYTES previous) {
    __m512i back_16 = _mm512_alignr_epi64((__m512i)v, (__m512i)previous, 6);
    out[0] = (VEC_BYTES)_mm512_alignr_epi8((__m512i)v, back_16, 15);
    out[1] = (VEC_BYTES)_mm512_alignr_epi8((__m512i)v, back_16, 14);
    out[2] = (VEC_BYTES)_mm512_alignr_epi8((__m512i)v, back_16, 13);
}

VEC_INLINE VEC_BYTES VEC(load_part)(const uint8_t *from, int64_t size) {
    return (VEC_BYTES)_mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)size), from);
}

VEC_INLINE void VEC(store_part)(uint8_t *to, VEC_BYTES v, int64_t size) {
    _mm512_mask_storeu_epi8(to, _bzhi_u64(UINT64_MAX, (unsigned)size), (__m512i)v);
}

VEC_INLINE VEC_BYTES VEC(keep_lanes)(VEC_BYTES v, uint64_t keep, int32_t width) {
    switch (width) {
    case 1: return (VEC_BYTES)_mm512_maskz_mov_epi8(keep, (__m512i)v);
    case 2: return (VEC_BYTES)_mm512_maskz_mov_epi16((__mmask32)keep, (__m512i)v);
    case 4: return (VEC_BYTES)_mm512_maskz_mov_epi32((__mmask16)keep, (__m512i)v);
    case 8: return (VEC_BYTES)_mm512_maskz_mov_epi64((__mmask8)keep, (__m512i)v);
    default: /* Each bit is doubled, for two lanes of 8. */
        return (VEC_BYTES)_mm512_maskz_mov_epi64((__mmask8)(_pdep_u64(keep, 0x55) * 3), (__m512i)v);
    }
}

#include "simd/vector_kernels.inc"

#endif
