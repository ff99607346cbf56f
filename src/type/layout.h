/* The layout table: the buffers and children of each layout, for all generic code to follow. */
#ifndef BOW_TYPE_LAYOUT_H
#define BOW_TYPE_LAYOUT_H

#include "base/bits.h"

#include <bowstring/type.h>

/* What a buffer after the validity bitmap holds, which decides its size. */
typedef enum bow_buffer_kind {
    BOW_BUFFER_NONE,
    BOW_BUFFER_BITS,          /* a bit a slot */
    BOW_BUFFER_SLOTS,         /* `field->width` bytes a slot */
    BOW_BUFFER_OFFSETS,       /* the same, and one more */
    BOW_BUFFER_TYPE_IDS,      /* a byte a slot */
    BOW_BUFFER_DATA,          /* bytes that offsets point into */
    BOW_BUFFER_VARIADIC_DATA, /* any number of buffers that views point into */
} bow_buffer_kind;

/* Which slots of its children a run of an array's slots uses. */
typedef enum bow_child_rule {
    BOW_CHILDREN_NONE,
    BOW_CHILDREN_PARALLEL,  /* the same slots */
    BOW_CHILDREN_SCALED,    /* the same, times the list size */
    BOW_CHILDREN_OFFSETS,   /* those between its first and last offset */
    BOW_CHILDREN_SCATTERED, /* any */
    BOW_CHILDREN_RUNS,      /* the runs that it touches */
} bow_child_rule;

typedef struct bow_layout_info {
    bool has_validity;
    uint8_t n_buffers; /* in IPC, with the validity bitmap and without variadic data */
    bow_buffer_kind buffers[2];
    bow_child_rule children;
} bow_layout_info;

extern const bow_layout_info bow_layouts[BOW_LAYOUT_RUN_END + 1];

static inline const bow_layout_info *bow_layout_of(const bow_field *field) {
    return &bow_layouts[field->layout];
}

/* The bytes that `length` >= 0 slots take in a buffer: 0 for data, whose size the length does not
 * decide, and -1 on overflow. */
static inline int64_t bow_buffer_size(const bow_field *field, bow_buffer_kind kind,
                                      int64_t length) {
    int64_t size = 0;
    switch (kind) {
    case BOW_BUFFER_BITS: return bow_bytes_for_bits(length);
    case BOW_BUFFER_TYPE_IDS: return length;
    case BOW_BUFFER_SLOTS: return bow_checked_multiply(&size, length, field->width) ? size : -1;
    case BOW_BUFFER_OFFSETS: return length < INT64_MAX / 8 - 1 ? (length + 1) * field->width : -1;
    default: return 0;
    }
}

/* The alignment that bow_array promises for a buffer. */
static inline int64_t bow_buffer_alignment(const bow_field *field, bow_buffer_kind kind) {
    bool has_numbers = (kind == BOW_BUFFER_SLOTS || kind == BOW_BUFFER_OFFSETS) &&
                       field->type.id != BOW_TYPE_FIXED_BINARY;
    return has_numbers ? bow_min(field->width, 8) : 1;
}

#endif
