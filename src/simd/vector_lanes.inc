/* Loads, stores and arithmetic on lanes. Included once for each level: see vector.h. */

VEC_INLINE VEC_BYTES VEC(load)(const void *from) {
    VEC_BYTES loaded;
    memcpy(&loaded, from, VEC_SIZE);
    return loaded;
}

/* `value` in each lane of `width` bytes. */
VEC_INLINE VEC_BYTES VEC(splat)(uint64_t value, int32_t width) {
    uint64_t lane = bow_low_bits(8 * (int64_t)width);
    return (VEC_BYTES)((VEC_OF(uint64_t)){0} + (value & lane) * (UINT64_MAX / lane));
}

#if !VEC_HAS_MASKS

VEC_INLINE void VEC(store_part)(uint8_t *to, VEC_BYTES v, int64_t size) {
    memcpy(to, &v, (size_t)size);
}

/* Clears the lanes, of 1 to 16 bytes, whose bit in `keep` is clear. */
VEC_INLINE VEC_BYTES VEC(keep_lanes)(VEC_BYTES v, uint64_t keep, int32_t width) {
    if (width == 1) {
        static const uint64_t byte_of_lane[] = {0, 0x0101010101010101, 0x0202020202020202,
                                                0x0303030303030303};
        VEC_BYTES spread = VEC(lookup)((VEC_BYTES)((VEC_OF(uint32_t)){0} + (uint32_t)keep),
                                       VEC(load)(byte_of_lane));
        VEC_BYTES own_bit = VEC(splat)(0x8040201008040201, 8);
        return v & (VEC_BYTES)((spread & own_bit) == own_bit);
    }
    /* For each pair of bytes, the bit of the lane that it is in. */
    static const uint16_t bit_of_pair[][16] = {
        {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768},
        {1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 32, 32, 64, 64, 128, 128},
        {1, 1, 1, 1, 2, 2, 2, 2, 4, 4, 4, 4, 8, 8, 8, 8},
        {1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2},
    };
    VEC_OF(uint16_t) own_bit = (VEC_OF(uint16_t))VEC(load)(bit_of_pair[__builtin_ctz(width) - 1]);
    return v & (VEC_BYTES)((own_bit & (uint16_t)keep) == own_bit);
}

#endif

/* A vector of the values from `index`, with zeros for any from `end` on. */
VEC_INLINE VEC_BYTES VEC(load_lanes)(const void *values, int32_t width, int64_t index,
                                     int64_t end) {
    const uint8_t *from = (const uint8_t *)values + index * width;
    int64_t size = (end - index) * width;
    return size >= VEC_SIZE ? VEC(load)(from) : VEC(load_part)(from, size);
}

VEC_INLINE void VEC(store_lanes)(void *values, int32_t width, int64_t index, int64_t end,
                                 VEC_BYTES v) {
    uint8_t *to = (uint8_t *)values + index * width;
    int64_t size = (end - index) * width;
    if (size >= VEC_SIZE) {
        memcpy(to, &v, VEC_SIZE);
    } else {
        VEC(store_part)(to, v, size);
    }
}

VEC_INLINE VEC_BYTES VEC(add)(VEC_BYTES a, VEC_BYTES b, int32_t width) {
    return VEC_BY_WIDTH(width, uint, a, +, b);
}

/* These two give all ones in the lanes where `a` is the larger: as signed, and as unsigned. */
VEC_INLINE VEC_BYTES VEC(greater)(VEC_BYTES a, VEC_BYTES b, int32_t width) {
    return VEC_BY_WIDTH(width, int, a, >, b);
}

VEC_INLINE VEC_BYTES VEC(above)(VEC_BYTES a, VEC_BYTES b, int32_t width) {
    return VEC_BY_WIDTH(width, uint, a, >, b);
}
