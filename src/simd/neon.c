/* The kernels for NEON. vector.h says what each function here does. */
#include "simd/vector.h"

#if defined(BOW_HAS_NEON_KERNELS)

#include <arm_neon.h>

#define VEC(name) bow_neon_##name
#define VEC_NAME "neon"
#define VEC_SIZE 16
#define VEC_TARGET
#define VEC_HAS_MASKS 0

VEC_INLINE bool VEC(any)(VEC_BYTES v) { return vmaxvq_u32((uint32x4_t)v) != 0; }

VEC_INLINE bool VEC(any_high)(VEC_BYTES v) { return VEC(any)(v & 0x80); }

VEC_INLINE VEC_BYTES VEC(lookup)(VEC_BYTES table, VEC_BYTES indices) {
    return (VEC_BYTES)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)indices);
}

VEC_INLINE VEC_BYTES VEC(subtract_to_zero)(VEC_BYTES a, VEC_BYTES b) {
    return (VEC_BYTES)vqsubq_u8((uint8x16_t)a, (uint8x16_t)b);
}

VEC_INLINE VEC_BYTES VEC(max_u32)(VEC_BYTES a, VEC_BYTES b) {
    return (VEC_BYTES)vmaxq_u32((uint32x4_t)a, (uint32x4_t)b);
}

VEC_INLINE void VEC(look_back)(VEC_BYTES out[3], VEC_BYTES v, VEC_BYTES previous) {
    out[0] = (VEC_BYTES)vextq_u8((uint8x16_t)previous, (uint8x16_t)v, 15);
    out[1] = (VEC_BYTES)vextq_u8((uint8x16_t)previous, (uint8x16_t)v, 14);
    out[2] = (VEC_BYTES)vextq_u8((uint8x16_t)previous, (uint8x16_t)v, 13);
}

VEC_INLINE VEC_BYTES VEC(load_part)(const uint8_t *from, int64_t size) {
    uint64_t words[2];
    bow_load_short(words, from, size);
    return (VEC_BYTES)(VEC_OF(uint64_t)){words[0], words[1]};
}

#include "simd/vector_kernels.inc"

#endif
