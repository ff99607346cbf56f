/* The LZ4 frame format. Blocks go through liblz4, but the frame is read here: liblz4's own reader
 * allocates behind the allocator's back, and copies each frame's last block through that memory. */
#include "codec/decompress.h"

#include "base/math.h"

#include <lz4.h>

enum {
    LZ4_FRAME_MAGIC = 0x184D2204,
    LZ4_FRAME_VERSION_MASK = 0xC2, /* with a reserved bit */
    LZ4_FRAME_VERSION = 0x40,
    LZ4_FRAME_INDEPENDENT = 0x20,
    LZ4_FRAME_BLOCK_CHECKSUMS = 0x10,
    LZ4_FRAME_CONTENT_SIZE = 0x08,
    LZ4_FRAME_CONTENT_CHECKSUM = 0x04,
    LZ4_FRAME_DICTIONARY_ID = 0x01,
    LZ4_FRAME_HISTORY = 64 << 10,
    /* A byte of input adds at most this much to the length of a match. */
    LZ4_FRAME_BEST_RATIO = 255
};

static uint32_t xxh_rotate(uint32_t value, int bits) {
    return value << bits | value >> (32 - bits);
}

/* XXH32 with a seed of 0, which is the frame format's checksum. */
static uint32_t lz4_checksum(const char *data, int64_t size) {
    static const uint32_t primes[] = {2654435761U, 2246822519U, 3266489917U, 668265263U,
                                      374761393U};
    const char *end = data + size;
    uint32_t hash = primes[4];
    if (size >= 16) {
        uint32_t a = primes[0] + primes[1];
        uint32_t b = primes[1];
        uint32_t c = 0;
        uint32_t d = -primes[0];
        for (; end - data >= 16; data += 16) {
            a = xxh_rotate(a + bow_load_le32(data) * primes[1], 13) * primes[0];
            b = xxh_rotate(b + bow_load_le32(data + 4) * primes[1], 13) * primes[0];
            c = xxh_rotate(c + bow_load_le32(data + 8) * primes[1], 13) * primes[0];
            d = xxh_rotate(d + bow_load_le32(data + 12) * primes[1], 13) * primes[0];
            /* Keeps the lanes out of a vector, whose multiplication is several times slower. */
            __asm__("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
        }
        hash = xxh_rotate(a, 1) + xxh_rotate(b, 7) + xxh_rotate(c, 12) + xxh_rotate(d, 18);
    }
    hash += (uint32_t)size;
    for (; end - data >= 4; data += 4) {
        hash = xxh_rotate(hash + bow_load_le32(data) * primes[2], 17) * primes[3];
    }
    for (; data < end; data++) {
        hash = xxh_rotate(hash + (uint8_t)*data * primes[4], 11) * primes[0];
    }
    hash = (hash ^ hash >> 15) * primes[1];
    hash = (hash ^ hash >> 13) * primes[2];
    return hash ^ hash >> 16;
}

typedef struct lz4_frame {
    bow_string rest;
    int flags;
    int64_t block_capacity;
    char *out;
    int64_t size;
    int64_t done;
} lz4_frame;

static bow_status lz4_take(const char **out, lz4_frame *frame, size_t size, bow_error *error) {
    if (size > frame->rest.size) {
        return BOW_FAIL(error, BOW_INVALID, "the LZ4 frame is unfinished");
    }
    *out = frame->rest.data;
    frame->rest = (bow_string){*out + size, frame->rest.size - size};
    return BOW_OK;
}

static bow_status lz4_take_checksum(lz4_frame *frame, const char *data, int64_t size,
                                    bow_error *error) {
    const char *stated = NULL;
    BOW_TRY(lz4_take(&stated, frame, 4, error));
    return bow_load_le32(stated) == lz4_checksum(data, size)
               ? BOW_OK
               : BOW_FAIL(error, BOW_INVALID, "an LZ4 checksum does not match");
}

static bow_status lz4_take_header(lz4_frame *frame, bow_error *error) {
    const char *start = NULL;
    BOW_TRY(lz4_take(&start, frame, 6, error));
    frame->flags = (uint8_t)start[4];
    int sizes = (uint8_t)start[5];
    if (bow_load_le32(start) != LZ4_FRAME_MAGIC ||
        (frame->flags & LZ4_FRAME_VERSION_MASK) != LZ4_FRAME_VERSION || (sizes & 0xCF) != 0x40) {
        return BOW_FAIL(error, BOW_INVALID, "it is not an LZ4 frame");
    }
    frame->block_capacity = INT64_C(1) << (8 + 2 * (sizes >> 4));

    int extra = (frame->flags & LZ4_FRAME_CONTENT_SIZE ? 8 : 0) +
                (frame->flags & LZ4_FRAME_DICTIONARY_ID ? 4 : 0);
    const char *options = NULL;
    BOW_TRY(lz4_take(&options, frame, (size_t)extra + 1, error));
    if ((uint8_t)options[extra] != (uint8_t)(lz4_checksum(start + 4, 2 + extra) >> 8)) {
        return BOW_FAIL(error, BOW_INVALID, "the LZ4 frame's header is damaged");
    }
    /* liblz4 takes a size of 0 to mean that it is unknown. */
    int64_t content = frame->flags & LZ4_FRAME_CONTENT_SIZE ? (int64_t)bow_load_le64(options) : 0;
    return content == 0 ? BOW_OK : bow_check_plain_size(content, frame->size, error);
}

static bow_status lz4_take_block(lz4_frame *frame, uint32_t header, bow_error *error) {
    int size = (int)(header & INT32_MAX);
    const char *block = NULL;
    BOW_TRY(lz4_take(&block, frame, (size_t)size, error));
    if (frame->flags & LZ4_FRAME_BLOCK_CHECKSUMS) {
        BOW_TRY(lz4_take_checksum(frame, block, size, error));
    }
    char *to = frame->out + frame->done;
    int room = (int)bow_min(frame->size - frame->done, frame->block_capacity);
    int count = -1;
    if (header <= frame->block_capacity) {
        int history =
            frame->flags & LZ4_FRAME_INDEPENDENT ? 0 : (int)bow_min(frame->done, LZ4_FRAME_HISTORY);
        count = LZ4_decompress_safe_usingDict(block, to, size, room, to - history, history);
    } else if (header > INT32_MAX && size <= room) {
        memcpy(to, block, (size_t)size);
        count = size;
    }
    if (count < 0) {
        return BOW_FAIL(error, BOW_INVALID,
                        "the LZ4 data is damaged, or decompresses to more than the stated size "
                        "of %" PRId64 " bytes",
                        frame->size);
    }
    frame->done += count;
    return BOW_OK;
}

bow_status bow_lz4_decompress(char *out, int64_t size, bow_string input, bow_error *error) {
    lz4_frame frame = {.rest = input, .out = out, .size = size};
    BOW_TRY(lz4_take_header(&frame, error));
    for (;;) {
        const char *header = NULL;
        BOW_TRY(lz4_take(&header, &frame, 4, error));
        if (bow_load_le32(header) == 0) {
            break;
        }
        BOW_TRY(lz4_take_block(&frame, bow_load_le32(header), error));
    }
    BOW_TRY(bow_check_plain_size(frame.done, size, error));
    if (frame.flags & LZ4_FRAME_CONTENT_CHECKSUM) {
        BOW_TRY(lz4_take_checksum(&frame, out, size, error));
    }
    return frame.rest.size == 0 ? BOW_OK
                                : BOW_FAIL(error, BOW_INVALID, "other bytes follow the LZ4 frame");
}

int64_t bow_lz4_most_output(bow_string input) { return (int64_t)input.size * LZ4_FRAME_BEST_RATIO; }
