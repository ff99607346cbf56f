/* Compressing a buffer into one LZ4 or zstd frame. */
#ifndef BOW_CODEC_COMPRESS_H
#define BOW_CODEC_COMPRESS_H

#include "base/memory.h"

#include <bowstring/ipc.h>

/* For one thread at a time. Its state is made at first use and kept between calls. */
typedef struct bow_compressor {
    bow_codec codec;
    int level;
    const bow_allocator *allocator;
    void *state;
} bow_compressor;

/* BOW_MISUSE unless the codec exists and has this level. */
bow_status bow_compress_check(bow_codec codec, int level, bow_error *error);

/* The most that a frame of `size` plain bytes can take. */
int64_t bow_compress_bound(bow_codec codec, int64_t size);

/* `to` has room for bow_compress_bound. The frame depends only on the level and the bytes. */
bow_status bow_compress(int64_t *frame_size, bow_compressor *compressor, char *to, const char *from,
                        int64_t size, bow_error *error);

void bow_compressor_release(bow_compressor *compressor);

#endif
