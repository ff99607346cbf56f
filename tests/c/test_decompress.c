/* Frames as the codecs' own libraries write them, whole and damaged. */
#include "support/check.h"

#include "codec/decompress.h"

#include <lz4frame.h>
#include <stdlib.h>
#include <zstd.h>

enum { PLAIN_SIZE = 200001, PACKED_CAPACITY = 2 * PLAIN_SIZE };

static char plain[PLAIN_SIZE];
static char packed[PACKED_CAPACITY];

/* Repeats that cross blocks, around a block's worth of noise that is stored as it is. */
static int fill_plain(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < PLAIN_SIZE; i++) {
        bool is_noise = i < 100 || (i >= 60000 && i < 140000);
        plain[i] = is_noise ? (char)test_random(&seed, 256) : plain[i - 100];
    }
    return 0;
}

static bow_string pack_lz4(size_t size, int variant) {
    LZ4F_preferences_t preferences = {
        .frameInfo = {.blockMode = variant & 1,
                      .contentChecksumFlag = variant >> 1 & 1,
                      .blockChecksumFlag = variant >> 2 & 1,
                      .contentSize = variant & 8 ? size : 0,
                      .dictID = variant & 16,
                      .blockSizeID = variant & 32 ? LZ4F_max4MB : LZ4F_max64KB}};
    size_t length = LZ4F_compressFrame(packed, sizeof packed, plain, size, &preferences);
    assert_false(LZ4F_isError(length));
    return (bow_string){packed, length};
}

/* Both ends are allocated exactly, so that the sanitizer sees any overrun. */
static bow_status unpack(bow_codec codec, bow_string input, size_t size) {
    char *from = memcpy(malloc(input.size + !input.size), input.data, input.size);
    char *to = malloc(size + !size);
    bow_buffer workspace = {0};
    input.data = from;
    int64_t most =
        codec == BOW_CODEC_LZ4 ? bow_lz4_most_output(input) : bow_zstd_most_output(input);
    bow_status status =
        codec == BOW_CODEC_LZ4
            ? bow_lz4_decompress(to, (int64_t)size, input, &test_error)
            : bow_zstd_decompress(to, (int64_t)size, input, &workspace, &test_error);
    if (status == BOW_OK) {
        assert_true(most >= (int64_t)size);
        assert_int_equal(memcmp(to, plain, size), 0);
    }
    bow_buffer_release(&workspace);
    free(from);
    free(to);
    return status;
}

TEST(every_kind_of_lz4_frame_is_read) {
    static const size_t sizes[] = {0, 3, 15, 16, 37, 65536, PLAIN_SIZE};
    for (int variant = 0; variant < 64; variant++) {
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
            assert_ok(unpack(BOW_CODEC_LZ4, pack_lz4(sizes[i], variant), sizes[i]));
        }
    }
}

TEST(an_lz4_frame_must_yield_exactly_its_size) {
    for (int variant = 0; variant <= 8; variant += 8) {
        for (size_t size = 50; size < 1000; size += 900) {
            bow_string frame = pack_lz4(size, variant);
            assert_fails(unpack(BOW_CODEC_LZ4, frame, size - 1), BOW_INVALID, "stated size");
            assert_fails(unpack(BOW_CODEC_LZ4, frame, size + 1), BOW_INVALID, "stated size");
            frame.size++;
            assert_fails(unpack(BOW_CODEC_LZ4, frame, size), BOW_INVALID, "other bytes follow");
        }
    }
}

TEST(lz4_checksums_catch_any_changed_byte) {
    for (int variant = 2; variant <= 4; variant += 2) {
        bow_string frame = pack_lz4(500, variant);
        for (size_t i = 0; i < frame.size; i++) {
            assert_fails(unpack(BOW_CODEC_LZ4, (bow_string){packed, i}, 500), BOW_INVALID, "");
            packed[i] ^= 0x10;
            assert_fails(unpack(BOW_CODEC_LZ4, frame, 500), BOW_INVALID, "");
            packed[i] ^= 0x10;
        }
    }
}

static size_t pack_zstd(char *out, size_t start, size_t size, bool states_size) {
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, states_size);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t length = ZSTD_compress2(context, out, PLAIN_SIZE, plain + start, size);
    ZSTD_freeCCtx(context);
    assert_false(ZSTD_isError(length));
    return length;
}

TEST(zstd_frames_may_be_several_and_need_no_size) {
    static const char skippable[] = "\x50\x2A\x4D\x18\1\0\0\0?";
    size_t size = pack_zstd(packed, 0, 50, true);
    memcpy(packed + size, skippable, sizeof skippable);
    size += sizeof skippable - 1;
    size += pack_zstd(packed + size, 50, PLAIN_SIZE - 50, false);
    assert_ok(unpack(BOW_CODEC_ZSTD, (bow_string){packed, size}, PLAIN_SIZE));
    assert_fails(unpack(BOW_CODEC_ZSTD, (bow_string){packed, size + 1}, PLAIN_SIZE), BOW_INVALID,
                 "damaged");
}

TEST(a_cut_zstd_frame_is_refused) {
    size_t size = pack_zstd(packed, 0, 500, false);
    for (size_t i = 0; i < size; i++) {
        assert_int_equal(bow_zstd_most_output((bow_string){packed, i}), 0);
        assert_fails(unpack(BOW_CODEC_ZSTD, (bow_string){packed, i}, 500), BOW_INVALID, "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_lz4_frame_is_read),
        cmocka_unit_test(an_lz4_frame_must_yield_exactly_its_size),
        cmocka_unit_test(lz4_checksums_catch_any_changed_byte),
        cmocka_unit_test(zstd_frames_may_be_several_and_need_no_size),
        cmocka_unit_test(a_cut_zstd_frame_is_refused),
    };
    return cmocka_run_group_tests(tests, fill_plain, NULL);
}
