/* zstd frames, through a context that lives in the allocator's memory. */
#include "codec/decompress.h"

#include "base/math.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#include <zstd_errors.h>

enum { ZSTD_BLOCK_HEADER_BYTES = 3, ZSTD_BLOCK_REPEATS = 1, ZSTD_BLOCK_IS_PACKED = 2 };

/* Adds up the blocks of a frame that is known to be whole. ZSTD_decompressBound will not do, as it
 * believes the size that a frame states. */
static int64_t zstd_frame_most_output(const uint8_t *frame, size_t size) {
    if (size < 4 || bow_load_le32(frame) != ZSTD_MAGICNUMBER) {
        return 0;
    }
    int64_t most = 0;
    size_t position = ZSTD_frameHeaderSize(frame, size);
    for (bool is_last = false; !is_last && position <= size - ZSTD_BLOCK_HEADER_BYTES;) {
        uint32_t header = bow_load_le16(frame + position) | (uint32_t)frame[position + 2] << 16;
        uint32_t kind = header >> 1 & 3;
        uint32_t length = header >> 3;
        most += kind == ZSTD_BLOCK_IS_PACKED ? ZSTD_BLOCKSIZE_MAX : length;
        position += ZSTD_BLOCK_HEADER_BYTES + (kind == ZSTD_BLOCK_REPEATS ? 1 : length);
        is_last = header & 1;
    }
    return most;
}

int64_t bow_zstd_most_output(bow_string input) {
    int64_t most = 0;
    while (input.size > 0) {
        size_t size = ZSTD_findFrameCompressedSize(input.data, input.size);
        if (ZSTD_isError(size)) {
            break;
        }
        most += zstd_frame_most_output((const uint8_t *)input.data, size);
        input = (bow_string){input.data + size, input.size - size};
    }
    return most;
}

bow_status bow_zstd_decompress(char *out, int64_t size, bow_string input, bow_buffer *workspace,
                               bow_error *error) {
    if (!workspace->data) {
        BOW_TRY(bow_buffer_reserve(workspace, (int64_t)ZSTD_estimateDCtxSize(), error));
        ZSTD_initStaticDCtx(workspace->data, workspace->capacity);
    }
    /* A static context lies at the start of its workspace. */
    size_t count = ZSTD_decompressDCtx((ZSTD_DCtx *)workspace->data, out, (size_t)size, input.data,
                                       input.size);
    if (ZSTD_getErrorCode(count) == ZSTD_error_dstSize_tooSmall) {
        return BOW_FAIL(error, BOW_INVALID,
                        "it decompresses to more than the stated size of %" PRId64 " bytes", size);
    }
    if (ZSTD_isError(count)) {
        return BOW_FAIL(error, BOW_INVALID, "the zstd data is damaged: %s",
                        ZSTD_getErrorName(count));
    }
    return bow_check_plain_size((int64_t)count, size, error);
}
