/* Decompressing whole buffers whose plain size is stated, and not trusted. */
#ifndef BOW_CODEC_DECOMPRESS_H
#define BOW_CODEC_DECOMPRESS_H

#include "base/memory.h"

/* The most that `input` could yield, from its framing alone. */
int64_t bow_lz4_most_output(bow_string input);
int64_t bow_zstd_most_output(bow_string input);

/* Each fails unless the input, all of it, yields exactly `size` bytes. */

/* One LZ4 frame. */
bow_status bow_lz4_decompress(char *out, int64_t size, bow_string input, bow_error *error);

/* Any number of zstd frames. `workspace` starts empty, and is for one thread at a time. */
bow_status bow_zstd_decompress(char *out, int64_t size, bow_string input, bow_buffer *workspace,
                               bow_error *error);

static inline bow_status bow_check_plain_size(int64_t actual, int64_t stated, bow_error *error) {
    return actual == stated
               ? BOW_OK
               : BOW_FAIL(error, BOW_INVALID,
                          "it decompresses to %" PRId64 " bytes, not the stated size of %" PRId64,
                          actual, stated);
}

#endif
