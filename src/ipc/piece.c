/* Cutting pieces, and turning them into bytes. */
#include "ipc/piece.h"

#include "simd/kernels.h"

#include <bowstring/value.h>

bow_piece bow_piece_split(bow_piece *rest) {
    /* The bytes that one byte of the mask covers, so that the rest's mask starts at a byte. */
    int64_t group = rest->width > 0 ? 8 * (int64_t)rest->width : 1;
    int64_t n_groups = bow_max(BOW_PIECE_BYTES / group, 1);
    bow_piece front = *rest;
    if (rest->kind < BOW_PIECE_PACKED_OFFSETS) {
        front.size = bow_min(rest->size, n_groups * group);
    }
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

/* Nulls come at random, as do short and long values, so the loops below branch on neither. */

BOW_SPECIALIZE void render_packed_offsets(char *to, const bow_piece *piece, int32_t width) {
    const void *offsets = piece->from;
    int64_t offset = piece->argument;
    int64_t n_offsets = piece->size / width;
    for (int64_t first = 0; first < n_offsets; first += 64) {
        int64_t count = bow_min(piece->count - first, 64);
        uint64_t kept = count > 0 ? bow_piece_mask_word(piece, first, count) : 0;
        for (int64_t i = first; i < bow_min(first + 64, n_offsets); i++, kept >>= 1) {
            int32_t narrow = (int32_t)offset;
            memcpy(to + i * width, width == 4 ? (void *)&narrow : (void *)&offset, (size_t)width);
            int64_t next = i + (int64_t)(kept & 1);
            offset += bow_int_at(offsets, width, next) - bow_int_at(offsets, width, i);
        }
    }
}

enum { PIECE_SHORT_VALUE = 32 };

/* A short value is copied with what follows it, which the next one then writes over. While that
 * much is left of the output, as much is left of the input. */
BOW_SPECIALIZE void render_packed_data(char *to, const bow_piece *piece, int32_t width) {
    const void *offsets = piece->from;
    const char *data = piece->data;
    const char *end = to + piece->size;
    for (int64_t first = 0; first < piece->count; first += 64) {
        uint64_t kept = bow_piece_mask_word(piece, first, bow_min(piece->count - first, 64));
        for (; kept; kept &= kept - 1) {
            int64_t slot = first + __builtin_ctzll(kept);
            int64_t start = bow_int_at(offsets, width, slot);
            int64_t size = bow_int_at(offsets, width, slot + 1) - start;
            if (BOW_LIKELY(size <= PIECE_SHORT_VALUE && end - to >= PIECE_SHORT_VALUE)) {
                memcpy(to, data + start, PIECE_SHORT_VALUE);
            } else {
                memcpy(to, data + start, (size_t)size);
            }
            to += size;
        }
    }
}

static void render_views(char *to, const bow_piece *piece) {
    const bow_view *view = (const void *)piece->from;
    uint32_t offset = (uint32_t)piece->argument;
    for (int64_t first = 0; first < piece->count; first += 64) {
        int64_t count = bow_min(piece->count - first, 64);
        uint64_t mask = bow_piece_mask_word(piece, first, count);
        for (const bow_view *stop = view + count; view < stop; view++, mask >>= 1) {
            uint64_t halves[2];
            memcpy(halves, view, sizeof halves);
            uint64_t kept = -(mask & 1);
            uint64_t stored = kept & -(uint64_t)(view->stored.size > BOW_VIEW_INLINE);
            uint64_t place = BOW_HOST_IS_BIG_ENDIAN ? offset : (uint64_t)offset << 32;
            halves[0] &= kept;
            halves[1] = (halves[1] & kept & ~stored) | (place & stored);
            offset += (uint32_t)view->stored.size & (uint32_t)stored;
            memcpy(to, halves, sizeof halves);
            to += sizeof halves;
        }
    }
}

/* A stored value has more than 8 bytes, so four overlapping words cover a short one exactly. */
static void copy_stored_value(char *to, const char *from, int64_t size) {
    if (size > PIECE_SHORT_VALUE) {
        memcpy(to, from, (size_t)size);
        return;
    }
    for (int64_t word = 0; word < PIECE_SHORT_VALUE; word += 8) {
        int64_t at = bow_min(word, size - 8);
        memcpy(to + at, from + at, 8);
    }
}

static void render_view_data(char *to, const bow_piece *piece) {
    const bow_string *buffers = piece->data;
    for (int64_t first = 0; first < piece->count; first += 64) {
        const bow_view *views = (const bow_view *)(const void *)piece->from + first;
        int64_t count = bow_min(piece->count - first, 64);
        uint64_t stored = 0;
        for (int64_t i = 0; i < count; i++) {
            stored |= (uint64_t)(views[i].stored.size > BOW_VIEW_INLINE) << i;
        }
        for (stored &= bow_piece_mask_word(piece, first, count); stored; stored &= stored - 1) {
            const bow_view *view = &views[__builtin_ctzll(stored)];
            copy_stored_value(to, buffers[view->stored.buffer].data + view->stored.offset,
                              view->stored.size);
            to += view->stored.size;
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
        case BOW_PIECE_PACKED_OFFSETS:
            piece->width == 4 ? render_packed_offsets(to, piece, 4)
                              : render_packed_offsets(to, piece, 8);
            break;
        case BOW_PIECE_PACKED_DATA:
            piece->width == 4 ? render_packed_data(to, piece, 4) : render_packed_data(to, piece, 8);
            break;
        case BOW_PIECE_VIEWS: render_views(to, piece); break;
        case BOW_PIECE_VIEW_DATA: render_view_data(to, piece); break;
        }
        to += piece->size;
        if (piece->padding) {
            memset(to, 0, piece->padding);
            to += piece->padding;
        }
    }
    return to;
}
