/* Cutting pieces, and turning them into bytes. */
#include "ipc/piece.h"

#include "base/bits.h"
#include "simd/kernels.h"

bow_piece bow_piece_split(bow_piece *rest) {
    /* The bytes that one byte of the mask covers, so that the rest's mask starts at a byte. */
    int64_t group = rest->width > 0 ? 8 * (int64_t)rest->width : 1;
    int64_t n_groups = bow_max(BOW_PIECE_BYTES / group, 1);
    bow_piece front = *rest;
    front.size = bow_min(rest->size, n_groups * group);
    rest->size -= front.size;
    if (rest->size > 0) {
        rest->from += front.size;
        rest->mask = rest->mask ? rest->mask + n_groups : NULL;
        if (rest->kind == BOW_PIECE_BITS) {
            front.argument = 8 * front.size;
            rest->argument -= front.argument;
        }
    }
    return front;
}

static void render_bits(uint8_t *restrict to, const bow_piece *piece) {
    const uint8_t *from = (const uint8_t *)piece->from;
    const uint8_t *mask = piece->mask ? piece->mask : from;
    int64_t size = piece->size;
    for (int64_t i = 0; i < size; i++) {
        to[i] = from[i] & mask[i];
    }
    to[size - 1] &= (uint8_t)bow_low_bits(piece->argument - 8 * (size - 1));
}

/* Short and long values mix at random, so nothing here branches on which a view is. */
static void render_views(char *to, const bow_piece *piece) {
    const bow_view *views = (const void *)piece->from;
    int64_t count = piece->size / (int64_t)sizeof *views;
    uint32_t shift = (uint32_t)piece->argument;
    for (int64_t i = 0; i < count; i++, to += sizeof *views) {
        uint32_t words[4];
        memcpy(words, &views[i], sizeof words);
        uint32_t stored = -(uint32_t)(words[0] > BOW_VIEW_INLINE);
        words[2] &= ~stored;
        words[3] += shift & stored;
        memcpy(to, words, sizeof words);
    }
}

static void clear_masked_views(char *views, const bow_piece *piece) {
    int64_t count = piece->size / (int64_t)sizeof(bow_view);
    for (int64_t first = 0; first < count; first += 64) {
        int64_t n = bow_min(count - first, 64);
        uint64_t nulls = bow_bits_load(piece->mask, piece->mask_start + first, n) ^ bow_low_bits(n);
        for (; nulls; nulls &= nulls - 1) {
            memset(views + (first + __builtin_ctzll(nulls)) * sizeof(bow_view), 0,
                   sizeof(bow_view));
        }
    }
}

char *bow_pieces_render(char *to, const bow_piece *pieces, int64_t count) {
    const bow_kernel_table *kernels = bow_kernels();
    for (const bow_piece *piece = pieces; piece < pieces + count; piece++) {
        switch ((bow_piece_kind)piece->kind) {
        case BOW_PIECE_PLAIN: memcpy(to, piece->from, (size_t)piece->size); break;
        case BOW_PIECE_BITS: render_bits((uint8_t *)to, piece); break;
        case BOW_PIECE_MASKED:
            kernels->copy_masked(to, piece->from, piece->width, piece->mask,
                                 piece->size / piece->width);
            break;
        case BOW_PIECE_SHIFTED:
            kernels->shift_offsets(to, piece->from, piece->width, piece->size / piece->width,
                                   piece->argument);
            break;
        case BOW_PIECE_VIEWS:
            render_views(to, piece);
            if (piece->mask) {
                clear_masked_views(to, piece);
            }
            break;
        }
        to += piece->size;
        if (piece->padding) {
            memset(to, 0, piece->padding);
            to += piece->padding;
        }
    }
    return to;
}
