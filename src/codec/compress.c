/* The two compressors, with their memory from a bow_allocator. */
#include "codec/compress.h"

#include "base/math.h"

#include <lz4.h>
#include <lz4hc.h>
#ifndef ZSTD_STATIC_LINKING_ONLY
#define ZSTD_STATIC_LINKING_ONLY /* for a context with an allocator */
#endif
#include <zstd.h>
#include <zstd_errors.h>

/* ---- LZ4. The frame is written here, since liblz4's own calls for it take no allocator. ---- */

/* Blocks of 256 KiB compress within a percent of linked ones, and faster. */
enum {
    LZ4_OUT_BLOCK_BYTES = 256 * 1024,
    LZ4_OUT_SMALL_BLOCK_BYTES = 64 * 1024,
    LZ4_OUT_HEADER_BYTES = 7,
    LZ4_OUT_WORD = 4
};
#define LZ4_OUT_STORED_BLOCK UINT32_C(0x80000000)

/* The magic; version 1 with independent blocks and no checksums; the block size; their hash. A
 * small frame declares small blocks, since readers allocate by that. */
static const uint8_t lz4_out_headers[2][LZ4_OUT_HEADER_BYTES] = {
    {0x04, 0x22, 0x4D, 0x18, 0x60, 0x40, 0x82}, {0x04, 0x22, 0x4D, 0x18, 0x60, 0x50, 0xFB}};

static int64_t lz4_state_size(int level) {
    return level < LZ4HC_CLEVEL_MIN ? LZ4_sizeofState() : LZ4_sizeofStateHC();
}

/* The size of the block, or 0 if it does not shrink. A negative level trades size for speed. */
static int lz4_compress_block(const bow_compressor *compressor, char *to, const char *from,
                              int size) {
    int level = compressor->level;
    int room = LZ4_compressBound(size); /* with less, LZ4 checks the room as it goes */
    int block = level < LZ4HC_CLEVEL_MIN
                    ? LZ4_compress_fast_extState(compressor->state, from, to, size, room,
                                                 level < 0 ? 1 - level : 1)
                    : LZ4_compress_HC_extStateHC(compressor->state, from, to, size, room, level);
    return block < size ? block : 0;
}

static bow_status lz4_compress_frame(int64_t *frame_size, bow_compressor *compressor, char *frame,
                                     const char *from, int64_t size, bow_error *error) {
    if (!compressor->state) {
        compressor->state = bow_allocate(compressor->allocator, lz4_state_size(compressor->level));
        if (!compressor->state) {
            return BOW_FAIL_NO_MEMORY(error);
        }
    }
    memcpy(frame, lz4_out_headers[size > LZ4_OUT_SMALL_BLOCK_BYTES], LZ4_OUT_HEADER_BYTES);
    char *to = frame + LZ4_OUT_HEADER_BYTES;
    for (int64_t done = 0; done < size; done += LZ4_OUT_BLOCK_BYTES) {
        int plain = (int)bow_min(size - done, LZ4_OUT_BLOCK_BYTES);
        int block = lz4_compress_block(compressor, to + LZ4_OUT_WORD, from + done, plain);
        if (block == 0) {
            memcpy(to + LZ4_OUT_WORD, from + done, (size_t)plain);
        }
        bow_store_le32(to, block > 0 ? (uint32_t)block : (uint32_t)plain | LZ4_OUT_STORED_BLOCK);
        to += LZ4_OUT_WORD + (block > 0 ? block : plain);
    }
    bow_store_le32(to, 0);
    *frame_size = to + LZ4_OUT_WORD - frame;
    return BOW_OK;
}

/* ---- zstd ---- */

/* zstd frees without saying the size, so that is kept in front of each allocation. */
enum { ZSTD_OUT_SIZE_ROOM = 16, ZSTD_OUT_DEFAULT_LEVEL = 1 };

static void *zstd_out_allocate(void *allocator, size_t size) {
    int64_t total = (int64_t)size + ZSTD_OUT_SIZE_ROOM;
    char *memory = bow_allocate(allocator, total);
    return memory ? (char *)memcpy(memory, &total, sizeof total) + ZSTD_OUT_SIZE_ROOM : NULL;
}

static void zstd_out_free(void *allocator, void *pointer) {
    if (pointer) {
        char *memory = (char *)pointer - ZSTD_OUT_SIZE_ROOM;
        int64_t total = 0;
        memcpy(&total, memory, sizeof total);
        bow_free(allocator, memory, total);
    }
}

static bow_status zstd_compress_frame(int64_t *frame_size, bow_compressor *compressor, char *to,
                                      const char *from, int64_t size, bow_error *error) {
    if (!compressor->state) {
        compressor->state = ZSTD_createCCtx_advanced(
            (ZSTD_customMem){zstd_out_allocate, zstd_out_free, (void *)compressor->allocator});
        if (!compressor->state) {
            return BOW_FAIL_NO_MEMORY(error);
        }
    }
    size_t result = ZSTD_compressCCtx(
        compressor->state, to, ZSTD_compressBound((size_t)size), from, (size_t)size,
        compressor->level ? compressor->level : ZSTD_OUT_DEFAULT_LEVEL);
    if (ZSTD_isError(result)) {
        return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation
                   ? BOW_FAIL_NO_MEMORY(error)
                   : BOW_FAIL(error, BOW_UNSUPPORTED, "zstd: %s", ZSTD_getErrorName(result));
    }
    *frame_size = (int64_t)result;
    return BOW_OK;
}

/* ---- Either ---- */

bow_status bow_compress_check(bow_codec codec, int level, bow_error *error) {
    if (codec == BOW_CODEC_NONE) {
        return BOW_OK;
    }
    if (codec != BOW_CODEC_LZ4 && codec != BOW_CODEC_ZSTD) {
        return BOW_FAIL(error, BOW_MISUSE, "there is no codec %d", (int)codec);
    }
    bool is_lz4 = codec == BOW_CODEC_LZ4;
    int least = is_lz4 ? -UINT16_MAX : ZSTD_minCLevel();
    int most = is_lz4 ? LZ4HC_CLEVEL_MAX : ZSTD_maxCLevel();
    if (level < least || level > most) {
        return BOW_FAIL(error, BOW_MISUSE, "the level of %s goes from %d to %d, but this is %d",
                        is_lz4 ? "lz4" : "zstd", least, most, level);
    }
    return BOW_OK;
}

int64_t bow_compress_bound(bow_codec codec, int64_t size) {
    if (codec == BOW_CODEC_ZSTD) {
        return (int64_t)ZSTD_compressBound((size_t)size);
    }
    /* No block is kept larger than it was, but the attempt at the latest one may be. */
    int largest = (int)bow_min(size, LZ4_OUT_BLOCK_BYTES);
    int64_t n_words = size / LZ4_OUT_BLOCK_BYTES + 2;
    return LZ4_OUT_HEADER_BYTES + n_words * LZ4_OUT_WORD + size +
           (LZ4_compressBound(largest) - largest);
}

bow_status bow_compress(int64_t *frame_size, bow_compressor *compressor, char *to, const char *from,
                        int64_t size, bow_error *error) {
    return compressor->codec == BOW_CODEC_LZ4
               ? lz4_compress_frame(frame_size, compressor, to, from, size, error)
               : zstd_compress_frame(frame_size, compressor, to, from, size, error);
}

void bow_compressor_release(bow_compressor *compressor) {
    if (compressor->codec == BOW_CODEC_LZ4) {
        bow_free(compressor->allocator, compressor->state, lz4_state_size(compressor->level));
    } else {
        ZSTD_freeCCtx(compressor->state);
    }
    compressor->state = NULL;
}
