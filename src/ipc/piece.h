/* A piece of output: where its bytes come from, and what happens to them on the way. */
#ifndef BOW_IPC_PIECE_H
#define BOW_IPC_PIECE_H

#include "base/bits.h"

/* Buffers are cut into pieces of about this size, which stay in the cache and spread evenly. */
enum { BOW_PIECE_BYTES = 256 * 1024 };

typedef enum bow_piece_kind {
    BOW_PIECE_PLAIN,
    BOW_PIECE_BITS,    /* `argument` bits, clear where `mask` is and after the last */
    BOW_PIECE_MASKED,  /* values of `width` bytes, zero where `mask` is clear */
    BOW_PIECE_SHIFTED, /* offsets of `width` bytes, plus `argument` */
    /* The rest pack the values of `count` slots end to end, leaving out those that `mask` does. */
    BOW_PIECE_PACKED_OFFSETS, /* their offsets from `argument` on, and the last if `size` has it */
    BOW_PIECE_PACKED_DATA,    /* their bytes, from `data` */
    BOW_PIECE_VIEWS,          /* their views, with stored values in buffer 0 from `argument` on */
    BOW_PIECE_VIEW_DATA       /* the stored values, from the bow_string in `data` */
} bow_piece_kind;

typedef struct bow_piece {
    const char *from;
    const uint8_t *mask; /* NULL keeps everything, but BOW_PIECE_MASKED needs one */
    int64_t size;
    union {
        int64_t argument;
        const void *data;
    };
    int32_t width;
    uint16_t count;
    uint8_t kind;
    uint8_t padding; /* zeros after the `size` bytes */
} bow_piece;

/* From 1 to 64 bits of the mask. */
static inline uint64_t bow_piece_mask_word(const bow_piece *piece, int64_t first, int64_t count) {
    return piece->mask ? bow_bits_load(piece->mask, first, count) : bow_low_bits(count);
}

static inline bow_piece bow_piece_plain(const void *from, int64_t size) {
    return (bow_piece){.from = from, .size = size};
}

static inline int64_t bow_piece_padded_size(const bow_piece *piece) {
    return piece->size + piece->padding;
}

/* Takes about BOW_PIECE_BYTES off the front of an unpadded piece; a packing one is taken whole. */
bow_piece bow_piece_split(bow_piece *rest);

/* Writes pieces one after the other, with their padding, and gives the end. */
char *bow_pieces_render(char *to, const bow_piece *pieces, int64_t count);

#endif
