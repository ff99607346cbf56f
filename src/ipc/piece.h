/* A piece of output: where its bytes come from, and what happens to them on the way. */
#ifndef BOW_IPC_PIECE_H
#define BOW_IPC_PIECE_H

#include "base/math.h"

/* Buffers are cut into pieces of about this size, which stay in the cache and spread evenly. */
enum { BOW_PIECE_BYTES = 256 * 1024 };

typedef enum bow_piece_kind {
    BOW_PIECE_PLAIN,
    BOW_PIECE_BITS,    /* `argument` bits, clear where `mask` is and after the last */
    BOW_PIECE_MASKED,  /* values of `width` bytes, zero where `mask` is clear */
    BOW_PIECE_SHIFTED, /* offsets of `width` bytes, plus `argument` */
    BOW_PIECE_VIEWS    /* masked views; stored ones go to buffer 0, their offsets plus `argument` */
} bow_piece_kind;

typedef struct bow_piece {
    const char *from;
    const uint8_t *mask; /* NULL keeps everything, but BOW_PIECE_MASKED needs one */
    int64_t size;
    int64_t argument;
    int32_t width;
    uint8_t kind;
    uint8_t padding;    /* zeros after the `size` bytes */
    uint8_t mask_start; /* for views: the bit of the first byte at which `mask` starts */
} bow_piece;

static inline bow_piece bow_piece_plain(const void *from, int64_t size) {
    return (bow_piece){.from = from, .size = size};
}

static inline int64_t bow_piece_padded_size(const bow_piece *piece) {
    return piece->size + piece->padding;
}

/* Takes about BOW_PIECE_BYTES, or all that there is, off the front of an unpadded piece. */
bow_piece bow_piece_split(bow_piece *rest);

/* Writes pieces one after the other, with their padding, and gives the end. */
char *bow_pieces_render(char *to, const bow_piece *pieces, int64_t count);

#endif
