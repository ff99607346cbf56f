/* The kernels for text and views. Included once for each level: see vector.h. */

VEC_INLINE VEC_BYTES VEC(high_nibbles)(VEC_BYTES v) {
    return (VEC_BYTES)((VEC_OF(uint16_t))v >> 4) & 0x0F;
}

/* Not zero where a byte of `v` cannot follow the bytes that are 1, 2 and 3 places back. */
VEC_INLINE VEC_BYTES VEC(utf8_faults)(VEC_BYTES v, const VEC_BYTES back[3]) {
    static const uint8_t first_high[VEC_WIDEST] = UTF8_TABLE(UTF8_FIRST_HIGH);
    static const uint8_t first_low[VEC_WIDEST] = UTF8_TABLE(UTF8_FIRST_LOW);
    static const uint8_t second_high[VEC_WIDEST] = UTF8_TABLE(UTF8_SECOND_HIGH);
    VEC_BYTES broken = VEC(lookup)(VEC(load)(first_high), VEC(high_nibbles)(back[0])) &
                       VEC(lookup)(VEC(load)(first_low), back[0] & 0x0F) &
                       VEC(lookup)(VEC(load)(second_high), VEC(high_nibbles)(v));
    /* The top bit survives the subtraction only in the lead of a character that reaches here. */
    VEC_BYTES is_third_or_fourth = VEC(subtract_to_zero)(back[1], VEC(splat)(0xE0 - 0x80, 1)) |
                                   VEC(subtract_to_zero)(back[2], VEC(splat)(0xF0 - 0x80, 1));
    return broken ^ (is_third_or_fourth & UTF8_TWO_CONTINUATIONS);
}

VEC_INLINE VEC_BYTES VEC(utf8_faults_after)(VEC_BYTES v, VEC_BYTES previous) {
    VEC_BYTES back[3];
    VEC(look_back)(back, v, previous);
    return VEC(utf8_faults)(v, back);
}

/* For a vector that follows another in the text. Loading the bytes before it spares the units that
 * shuffle, but costs more than that if every load straddles two cache lines. */
VEC_INLINE VEC_BYTES VEC(utf8_faults_at)(const uint8_t *at) {
    if (VEC_SIZE == VEC_WIDEST) {
        return VEC(utf8_faults_after)(VEC(load)(at), VEC(load)(at - VEC_SIZE));
    }
    VEC_BYTES back[3] = {VEC(load)(at - 1), VEC(load)(at - 2), VEC(load)(at - 3)};
    return VEC(utf8_faults)(VEC(load)(at), back);
}

/* The end of a text: fewer than four vectors. The zeros after it expose a cut character. */
VEC_INLINE VEC_BYTES VEC(utf8_tail_faults)(const uint8_t *at, const uint8_t *end,
                                           VEC_BYTES previous) {
    VEC_BYTES faults = {0};
    for (; end - at >= VEC_SIZE; at += VEC_SIZE) {
        faults |= VEC(utf8_faults_after)(VEC(load)(at), previous);
        previous = VEC(load)(at);
    }
    return faults | VEC(utf8_faults_after)(VEC(load_part)(at, end - at), previous);
}

/* Checks from `at`, which follows ASCII, where a byte that is not ASCII is known to come. */
VEC_KERNEL __attribute__((noinline)) bow_text_kind VEC(check_beyond_ascii)(const uint8_t *at,
                                                                           const uint8_t *end) {
    VEC_BYTES faults = {0};
    VEC_BYTES previous = {0};
    for (; end - at >= 4 * VEC_SIZE; at += 4 * VEC_SIZE) {
        bow_prefetch_ahead(at, 4 * VEC_SIZE);
        VEC_BYTES a = VEC(load)(at);
        VEC_BYTES b = VEC(load)(at + VEC_SIZE);
        VEC_BYTES c = VEC(load)(at + 2 * VEC_SIZE);
        VEC_BYTES d = VEC(load)(at + 3 * VEC_SIZE);
        if (VEC(any_high)(previous | a | b | c | d)) {
            faults |= VEC(utf8_faults_after)(a, previous);
            /* Unrolled, this runs out of registers. */
#pragma GCC unroll 1
            for (int i = 1; i < 4; i++) {
                faults |= VEC(utf8_faults_at)(at + i * VEC_SIZE);
            }
        }
        previous = d;
    }
    faults |= VEC(utf8_tail_faults)(at, end, previous);
    return VEC(any)(faults) ? BOW_TEXT_INVALID : BOW_TEXT_UTF8;
}

VEC_KERNEL bow_text_kind VEC(check_utf8)(const void *text, int64_t size) {
    const uint8_t *at = text;
    if (size < VEC_SIZE) {
        VEC_BYTES v = VEC(load_part)(at, size);
        if (!VEC(any_high)(v)) {
            return BOW_TEXT_ASCII;
        }
        return VEC(any)(VEC(utf8_faults_after)(v, (VEC_BYTES){0})) ? BOW_TEXT_INVALID
                                                                   : BOW_TEXT_UTF8;
    }
    const uint8_t *end = at + size;
    if (VEC(any_high)(VEC(load)(at))) {
        return VEC(check_beyond_ascii)(at, end);
    }
    /* Loads that straddle cache lines cannot keep up with memory. */
    at += VEC_SIZE - (uintptr_t)at % VEC_SIZE;
    for (; end - at >= 4 * VEC_SIZE; at += 4 * VEC_SIZE) {
        bow_prefetch_ahead(at, 4 * VEC_SIZE);
        if (VEC(any_high)(VEC(load)(at) | VEC(load)(at + VEC_SIZE) | VEC(load)(at + 2 * VEC_SIZE) |
                          VEC(load)(at + 3 * VEC_SIZE))) {
            return VEC(check_beyond_ascii)(at, end);
        }
    }
    VEC_BYTES rest = VEC(load)(end - VEC_SIZE);
    for (const uint8_t *next = at; end - next > VEC_SIZE; next += VEC_SIZE) {
        rest |= VEC(load)(next);
    }
    return VEC(any_high)(rest) ? VEC(check_beyond_ascii)(at, end) : BOW_TEXT_ASCII;
}

/* With the other views cleared, inline ones read as one text: each value stands between ASCII
 * bytes, which are its own length and the next view's. */
VEC_KERNEL bool VEC(check_inline_views)(uint64_t *stored, const bow_view *views, uint64_t valid,
                                        int64_t count, bool is_text) {
    enum { PER_VECTOR = VEC_SIZE / sizeof(bow_view) };
    /* For each byte of a view, the least length that uses it. */
    static const uint8_t used_from[VEC_WIDEST] =
        VEC_REPEATED(0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
    static const uint64_t first_bits[VEC_WIDEST / 8] = {1, 0, 2, 0, 4, 0, 8, 0};
    const VEC_BYTES first_byte = {0};
    VEC_OF(uint64_t) bits = (VEC_OF(uint64_t))VEC(load)(first_bits);
    VEC_OF(uint64_t) stored_bits = {0};
    VEC_BYTES padding = {0};
    VEC_BYTES seen = {0};
    bow_view inlined[64];
    for (int64_t i = 0; i < count; i += PER_VECTOR, bits <<= PER_VECTOR) {
        bow_prefetch_ahead(views + i, VEC_SIZE);
        VEC_BYTES v = VEC(keep_lanes)(VEC(load_lanes)(views, 16, i, count), valid >> i, 16);
        VEC_BYTES is_long = VEC(above)(v, VEC(splat)(BOW_VIEW_INLINE, 4), 4);
        VEC_BYTES is_stored = VEC(lookup)(is_long, first_byte);
        stored_bits |= bits & (VEC_OF(uint64_t))is_stored;
        v &= ~is_stored;
        padding |= v & VEC(greater)(VEC(load)(used_from), VEC(lookup)(v, first_byte), 1);
        seen |= v;
        memcpy(&inlined[i], &v, VEC_SIZE);
    }
    *stored = 0;
    for (int i = 0; i < PER_VECTOR; i++) {
        *stored |= stored_bits[2 * i];
    }
    const uint8_t *text = (const uint8_t *)inlined;
    return !VEC(any)(padding) &&
           (!is_text || !VEC(any_high)(seen) ||
            VEC(check_beyond_ascii)(text, text + count * sizeof(bow_view)) != BOW_TEXT_INVALID);
}

/* The greatest of one 32-bit member, across the views in a vector. */
VEC_INLINE uint32_t VEC(greatest_member)(VEC_BYTES views, int member) {
    int64_t greatest = 0;
    for (int i = member; i < VEC_SIZE / 4; i += 4) {
        greatest = bow_max(greatest, ((VEC_OF(uint32_t))views)[i]);
    }
    return (uint32_t)greatest;
}

VEC_KERNEL void VEC(measure_views)(bow_view_bounds *bounds, const bow_view *views,
                                   uint64_t stored) {
    enum { SIZE, PREFIX, BUFFER, OFFSET };
    const VEC_BYTES size_bytes = VEC(splat)(0x03020100, 4);
    int64_t count = 64 - __builtin_clzll(stored);
    VEC_BYTES greatest = {0};
    VEC_BYTES greatest_plus_size = {0};
    VEC_BYTES greatest_complement = {0};
    for (int64_t i = 0; i < count; i += VEC_SIZE / 16) {
        VEC_BYTES all = VEC(load_lanes)(views, 16, i, count);
        VEC_BYTES v = VEC(keep_lanes)(all, stored >> i, 16);
        greatest = VEC(max_u32)(greatest, v);
        greatest_plus_size =
            VEC(max_u32)(greatest_plus_size, VEC(add)(v, VEC(lookup)(v, size_bytes), 4));
        greatest_complement =
            VEC(max_u32)(greatest_complement, VEC(keep_lanes)(~all, stored >> i, 16));
    }
    *bounds = (bow_view_bounds){
        .least_buffer = ~VEC(greatest_member)(greatest_complement, BUFFER),
        .greatest_buffer = VEC(greatest_member)(greatest, BUFFER),
        .least_offset = ~VEC(greatest_member)(greatest_complement, OFFSET),
        .greatest_end = VEC(greatest_member)(greatest_plus_size, OFFSET),
        .greatest_part = (uint32_t)bow_max(VEC(greatest_member)(greatest, SIZE),
                                           VEC(greatest_member)(greatest, OFFSET)),
    };
}
