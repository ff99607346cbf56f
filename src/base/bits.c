/* Copying, filling and searching bitmaps, a word at a time. */
#include "base/bits.h"

/* Writes `count` bits, which do not pass the end of the byte that `start` is in. */
static void put_within_byte(uint8_t *to, int64_t start, uint64_t bits, int64_t count) {
    int shift = (int)(start & 7);
    uint64_t before = shift > 0 ? to[start >> 3] & bow_low_bits(shift) : 0;
    to[start >> 3] = (uint8_t)(before | (bits & bow_low_bits(count)) << shift);
}

void bow_bits_copy(uint8_t *to, int64_t start, const uint8_t *from, int64_t from_start,
                   int64_t count) {
    if (count <= 0) {
        return;
    }
    int64_t done = bow_min(-start & 7, count);
    if (done > 0) {
        put_within_byte(to, start, bow_bits_load(from, from_start, done), done);
    }

    uint8_t *out = to + ((start + done) >> 3);
    const uint8_t *in = from + ((from_start + done) >> 3);
    int shift = (int)((from_start + done) & 7);
    int64_t bytes = (count - done) >> 3;
    if (shift == 0) {
        memcpy(out, in, (size_t)bytes);
    } else {
        int64_t i = 0;
        for (; i + 8 <= bytes; i += 8) {
            /* The two loads overlap in all but a byte, where they agree. */
            bow_store_le64(out + i, bow_load_le64(in + i) >> shift | bow_load_le64(in + i + 1)
                                                                         << (8 - shift));
        }
        for (; i < bytes; i++) {
            out[i] = (uint8_t)(in[i] >> shift | in[i + 1] << (8 - shift));
        }
    }

    done += bytes * 8;
    if (done < count) {
        out[bytes] = (uint8_t)bow_bits_load(from, from_start + done, count - done);
    }
}

void bow_bits_fill(uint8_t *to, int64_t start, int64_t count, bool value) {
    if (count <= 0) {
        return;
    }
    uint8_t pattern = value ? 0xFF : 0;
    int64_t done = bow_min(-start & 7, count);
    if (done > 0) {
        put_within_byte(to, start, pattern, done);
    }
    int64_t bytes = (count - done) >> 3;
    memset(to + ((start + done) >> 3), pattern, (size_t)bytes);
    done += bytes * 8;
    if (done < count) {
        put_within_byte(to, start + done, pattern, count - done);
    }
}

int64_t bow_bits_find(const uint8_t *bits, int64_t start, int64_t end, bool value) {
    for (; start < end; start += 64) {
        int64_t count = bow_min(end - start, 64);
        uint64_t word = bow_bits_load(bits, start, count);
        uint64_t matches = value ? word : ~word & bow_low_bits(count);
        if (matches != 0) {
            return start + __builtin_ctzll(matches);
        }
    }
    return end;
}
