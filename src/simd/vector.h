/* What the vector levels have in common.
 *
 * The kernels are written once, in the .inc files, with the compiler's vector types. Each level
 * defines what C has no operator for, and then includes vector_kernels.inc:
 *
 *   VEC(name)      the level's own spelling of a name
 *   VEC_NAME       what bow_simd_level calls it
 *   VEC_SIZE       the bytes in a vector
 *   VEC_TARGET     the attribute that lets a function use the level's instructions
 *   VEC_HAS_MASKS  1 if it has mask registers
 *
 *   any(v)                        whether any bit is set
 *   any_high(v)                   whether any byte is 0x80 or more
 *   lookup(table, indices)        the bytes at indices below 16, within each 16 bytes
 *   subtract_to_zero(a, b)        of unsigned bytes, saturating
 *   max_u32(a, b)                 of unsigned 32-bit lanes
 *   look_back(out, v, previous)   the bytes 1, 2 and 3 places before each of `v`
 *   load_part(from, size)         fewer bytes than a vector, and then zeros
 *
 * A level with masks also defines store_part and keep_lanes; vector_lanes.inc has them for the
 * others. All levels are little-endian. */
#ifndef BOW_SIMD_VECTOR_H
#define BOW_SIMD_VECTOR_H

#include "simd/levels.h"

#define VEC_OF(type) type __attribute__((vector_size(VEC_SIZE)))
#define VEC_BYTES VEC_OF(uint8_t)
#define VEC_INLINE BOW_SPECIALIZE VEC_TARGET
#define VEC_KERNEL static VEC_TARGET

/* Applies an operator to lanes of 1, 2, 4 or 8 bytes. `sign` is int or uint. */
#define VEC_AS(type, a, op, b) ((VEC_BYTES)((VEC_OF(type))(a)op(VEC_OF(type))(b)))
#define VEC_BY_WIDTH(width, sign, a, op, b)                                                        \
    ((width) == 1   ? VEC_AS(sign##8_t, a, op, b)                                                  \
     : (width) == 2 ? VEC_AS(sign##16_t, a, op, b)                                                 \
     : (width) == 4 ? VEC_AS(sign##32_t, a, op, b)                                                 \
                    : VEC_AS(sign##64_t, a, op, b))

/* An initializer that repeats 16 bytes to fill the widest vector. */
#define VEC_REPEATED(...) {__VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__}

enum { VEC_WIDEST = 64 };

/* ---- UTF-8, by Keiser and Lemire's method ----
 *
 * Nearly every fault shows in two neighbouring bytes, and in only three of their nibbles. Each
 * rule below has a bit, and the ranges of those nibbles that together break it. A table for each
 * nibble gives the rules that it could break, so three lookups and two ANDs apply them all. */

#define UTF8_IN(n, low, high) ((n) >= (low) && (n) <= (high))

/* Two continuations are a fault unless a lead byte further back asks for them, and then anything
 * else is one. */
#define UTF8_TWO_CONTINUATIONS 0x80

// clang-format off
#define UTF8_RULES(RULE, n) (                                                                      \
    /*   bit   first, high nibble    first, low nibble     second, high nibble */                  \
    RULE(0x01, UTF8_IN(n, 0xC, 0xF), 1,                    !UTF8_IN(n, 0x8, 0xB)) /* cut short */ | \
    RULE(0x02, UTF8_IN(n, 0x0, 0x7), 1,                    UTF8_IN(n, 0x8, 0xB))  /* no lead */   | \
    RULE(0x04, (n) == 0xC,           (n) <= 0x1,           1)                     /* overlong */  | \
    RULE(0x08, (n) == 0xE,           (n) == 0x0,           UTF8_IN(n, 0x8, 0x9))  /* overlong */  | \
    RULE(0x10, (n) == 0xE,           (n) == 0xD,           UTF8_IN(n, 0xA, 0xB))  /* surrogate */ | \
    RULE(0x20, (n) == 0xF,           (n) >= 0x4,           UTF8_IN(n, 0x9, 0xB))  /* too large */ | \
    RULE(0x40, (n) == 0xF,           !UTF8_IN(n, 1, 4),    (n) == 0x8)  /* overlong, too large */ | \
    RULE(UTF8_TWO_CONTINUATIONS, UTF8_IN(n, 0x8, 0xB), 1,  UTF8_IN(n, 0x8, 0xB)))
// clang-format on

#define UTF8_FIRST_HIGH(bit, first_high, first_low, second_high) ((first_high) * (bit))
#define UTF8_FIRST_LOW(bit, first_high, first_low, second_high) ((first_low) * (bit))
#define UTF8_SECOND_HIGH(bit, first_high, first_low, second_high) ((second_high) * (bit))

#define UTF8_FOUR(nibble, n)                                                                       \
    UTF8_RULES(nibble, n), UTF8_RULES(nibble, (n) + 1), UTF8_RULES(nibble, (n) + 2),               \
        UTF8_RULES(nibble, (n) + 3)
#define UTF8_TABLE(nibble)                                                                         \
    VEC_REPEATED(UTF8_FOUR(nibble, 0), UTF8_FOUR(nibble, 4), UTF8_FOUR(nibble, 8),                 \
                 UTF8_FOUR(nibble, 12))

#endif
