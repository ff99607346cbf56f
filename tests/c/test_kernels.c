/* Every level of kernels against plain definitions, on buffers that touch a guard page. */
#define _DEFAULT_SOURCE

#include "support/check.h"

#include "base/bits.h"
#include "simd/kernels.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROUNDS = 1500, MOST_SLOTS = 300, ROOM = 1 << 16, N_ROOMS = 3, MOST_LEVELS = 4 };

static const bow_kernel_table *levels[MOST_LEVELS + 1];
static uint64_t seed = 1;

/* Each lies between two pages that cannot be touched. */
static uint8_t *rooms[N_ROOMS];

#define FOR_EACH_LEVEL(k)                                                                          \
    for (const bow_kernel_table **next_ = levels, *(k) = *next_; (k); (k) = *++next_)

static int set_up(void **state) {
    (void)state;
    for (int level = 0; level < MOST_LEVELS; level++) {
        levels[level] = bow_kernels_at_level(level);
    }
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (int i = 0; i < N_ROOMS; i++) {
        uint8_t *all = mmap(NULL, ROOM + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (all == MAP_FAILED || mprotect(all + page, ROOM, PROT_READ | PROT_WRITE) != 0) {
            return -1;
        }
        rooms[i] = all + page;
    }
    return 0;
}

static int64_t below(int64_t bound) { return (int64_t)test_random(&seed, (uint64_t)bound); }

static uint64_t random_word(void) {
    return (uint64_t)below(INT64_C(1) << 32) << 32 | (uint64_t)below(INT64_C(1) << 32);
}

#define ONE_OF(...)                                                                                \
    ((const int32_t[]){__VA_ARGS__}[below(sizeof((const int32_t[]){__VA_ARGS__}) / 4)])

/* Random bytes against the guard before a room or the one after it. */
static uint8_t *guarded(int room, int64_t size) {
    uint8_t *bytes = rooms[room] + (below(4) ? ROOM - size : 0);
    for (int64_t i = 0; i < size; i += 8) {
        uint64_t word = random_word();
        memcpy(bytes + i, &word, (size_t)bow_min(8, size - i));
    }
    return bytes;
}

static uint8_t *guarded_bitmap(int64_t count) { return guarded(2, bow_bytes_for_bits(count)); }

static int64_t greatest_signed(int32_t width) { return (int64_t)bow_low_bits(8 * width - 1); }

TEST(levels_are_found_by_name) {
    const bow_kernel_table *best = bow_kernels_at_level(0);
    FOR_EACH_LEVEL(k) {
        assert_ptr_equal(bow_kernels_named(k->name), k);
        best = k;
    }
    assert_string_equal(bow_kernels_named("scalar")->name, "scalar");
    assert_ptr_equal(bow_kernels_named("no such level"), best);
    FOR_EACH_LEVEL(k) {
        setenv("BOWSTRING_SIMD", k->name, 1);
        bow_kernels_choose();
        assert_string_equal(bow_simd_level(), k->name);
    }
#if defined(__x86_64__)
    assert_string_equal(best->name, __builtin_cpu_supports("avx512bw") ? "avx512"
                                    : __builtin_cpu_supports("avx2")   ? "avx2"
                                                                       : "scalar");
#elif defined(__AARCH64EL__)
    assert_string_equal(best->name, "neon");
#endif
}

TEST(bits_are_counted) {
    for (int64_t count = 0; count < ROUNDS; count++) {
        const uint8_t *bits = guarded_bitmap(count);
        int64_t expected = 0;
        for (int64_t i = 0; i < count; i++) {
            expected += bow_bit_get(bits, i);
        }
        FOR_EACH_LEVEL(k) { assert_int_equal(k->count_bits(bits, count), expected); }
    }
}

/* ---- Text ---- */

/* Unicode's table of well-formed byte sequences, which shares nothing with the library. */
static bow_text_kind kind_of_text(const uint8_t *text, int64_t size) {
    bow_text_kind kind = BOW_TEXT_ASCII;
    for (int64_t at = 0; at < size;) {
        uint8_t lead = text[at++];
        if (lead < 0x80) {
            continue;
        }
        int more = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
        int low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
        int high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
        if (lead < 0xC2 || lead > 0xF4 || size - at < more) {
            return BOW_TEXT_INVALID;
        }
        for (; more > 0; more--, at++, low = 0x80, high = 0xBF) {
            if (text[at] < low || text[at] > high) {
                return BOW_TEXT_INVALID;
            }
        }
        kind = BOW_TEXT_UTF8;
    }
    return kind;
}

static bow_text_kind check_text_at_each_level(const uint8_t *text, int64_t size) {
    bow_text_kind expected = kind_of_text(text, size);
    FOR_EACH_LEVEL(k) { assert_int_equal(k->check_utf8(text, size), expected); }
    return expected;
}

/* About one character in `rarity` is not ASCII. */
static void fill_with_text(uint8_t *text, int64_t size, int64_t rarity) {
    static const char *const characters[] = {
        "\xC2\x80",     "\xDF\xBF",         "\xE0\xA0\x80",     "\xED\x9F\xBF",     "\xEE\x80\x80",
        "\xEF\xBF\xBF", "\xF0\x90\x80\x80", "\xF3\xBF\xBF\xBF", "\xF4\x8F\xBF\xBF",
    };
    for (int64_t at = 0; at < size;) {
        const char *character = characters[below(BOW_COUNT_OF(characters))];
        int64_t length = (int64_t)strlen(character);
        if (below(rarity) == 0 && length <= size - at) {
            memcpy(text + at, character, (size_t)length);
            at += length;
        } else {
            text[at++] = (uint8_t)below(0x80);
        }
    }
}

TEST(random_text_is_classified) {
    int64_t kinds[3] = {0};
    for (int round = 0; round < 2 * ROUNDS; round++) {
        int64_t size = below(ONE_OF(20, 140, 900));
        uint8_t *text = guarded(0, size);
        fill_with_text(text, size, ONE_OF(1, 10, 400));
        kinds[check_text_at_each_level(text, size)]++;
        if (size > 0) {
            text[below(size)] = (uint8_t)below(256);
            kinds[check_text_at_each_level(text, size)]++;
        }
    }
    assert_true(kinds[0] > 100 && kinds[1] > 100 && kinds[2] > 100);
}

TEST(every_pair_of_bytes_is_judged) {
    for (int pair = 0; pair < 0x10000; pair++) {
        uint8_t text[] = {(uint8_t)(pair >> 8), (uint8_t)pair, 0x80, 0xBF, 0x80};
        for (int64_t size = 2; size <= (pair < 0x8000 ? 2 : 5); size++) {
            check_text_at_each_level(text, size);
        }
    }
}

TEST(characters_are_judged_across_every_boundary) {
    static const char *const pieces[] = {
        "\xC3\xA9", "\xE6\x97\xA5", "\xF0\x9F\x98\x80", "\x80",         "\xC3",
        "\xE6\x97", "\xF0\x9F\x98", "\xED\xA0\x80",     "\xC3\xA9\xA9", "\xF0\x9F\x98\x80\x80",
    };
    for (size_t i = 0; i < BOW_COUNT_OF(pieces); i++) {
        int64_t length = (int64_t)strlen(pieces[i]);
        for (int64_t before = 0; before < 530; before++) {
            for (int64_t after = 0; after <= 300; after += 300) {
                int64_t size = before + length + after;
                uint8_t *text = memset(rooms[0] + ROOM - size, 'a', (size_t)size);
                memcpy(text + before, pieces[i], (size_t)length);
                assert_int_equal(check_text_at_each_level(text, size),
                                 i < 3 ? BOW_TEXT_UTF8 : BOW_TEXT_INVALID);
            }
        }
    }
}

static bool inline_view_is_sound(const bow_view *view, bool is_text) {
    for (int at = view->inlined.size; at < BOW_VIEW_INLINE; at++) {
        if (view->inlined.data[at] != 0) {
            return false;
        }
    }
    return !is_text || kind_of_text((const uint8_t *)view->inlined.data, view->inlined.size) !=
                           BOW_TEXT_INVALID;
}

TEST(inline_views_are_checked) {
    for (int round = 0; round < 3 * ROUNDS; round++) {
        int64_t count = 1 + below(64);
        bow_view *views = (bow_view *)guarded(0, count * 16);
        uint64_t valid = below(2) ? UINT64_MAX : random_word();
        int64_t rarity = ONE_OF(1, 1000);
        uint64_t expected_stored = 0;
        for (int64_t i = 0; i < count; i++) {
            if (below(3) == 0) {
                views[i].stored.size = ONE_OF(13, 256, 0x10000, 0x1000001, -1, INT32_MIN);
                expected_stored |= valid & UINT64_C(1) << i;
            } else if (valid >> i & 1) {
                views[i] = (bow_view){.inlined.size = (int32_t)below(13)};
                fill_with_text((uint8_t *)views[i].inlined.data, views[i].inlined.size, rarity);
            }
        }
        int64_t victim = below(count);
        bool is_text = below(2);
        views[victim].inlined.data[below(12)] = (char)ONE_OF(0, 1, 0x80, 0xC3);
        bool expected = !((valid & ~expected_stored) >> victim & 1) ||
                        inline_view_is_sound(&views[victim], is_text);
        FOR_EACH_LEVEL(k) {
            uint64_t stored = 1;
            assert_int_equal(k->check_inline_views(&stored, views, valid, count, is_text),
                             expected);
            assert_true(!expected || stored == expected_stored);
        }
    }
}

TEST(stored_views_are_measured) {
    for (int round = 0; round < ROUNDS; round++) {
        int64_t count = 1 + below(64);
        const bow_view *views = (const bow_view *)guarded(0, count * 16);
        uint64_t stored =
            UINT64_C(1) << below(count) | (random_word() >> below(64) & bow_low_bits(count));
        bow_view_bounds expected;
        levels[0]->measure_views(&expected, views, stored);
        FOR_EACH_LEVEL(k) {
            bow_view_bounds bounds;
            k->measure_views(&bounds, views, stored);
            assert_int_equal(memcmp(&bounds, &expected, sizeof bounds), 0);
        }
    }
    const bow_view views[] = {
        {.stored = {20, {0}, 3, 7}}, {.stored = {-1, {0}, -1, 0}}, {.stored = {13, {0}, 2, 9}}};
    bow_view_bounds bounds;
    levels[0]->measure_views(&bounds, views, 0x05);
    assert_int_equal(memcmp(&bounds, &(bow_view_bounds){2, 3, 7, 27, 20}, sizeof bounds), 0);
}

/* ---- Values under nulls ---- */

TEST(values_under_nulls_are_cleared_and_found) {
    static uint8_t expected[MOST_SLOTS * 32];
    for (int round = 0; round < ROUNDS; round++) {
        int32_t width = ONE_OF(0, 1, 2, 3, 4, 8, 16, 32);
        int64_t count = below(MOST_SLOTS);
        size_t size = (size_t)(count * width);
        const uint8_t *keep = guarded_bitmap(count);
        uint8_t *from = guarded(0, count * width);
        uint8_t *to = guarded(1, count * width);
        for (int64_t at = 0; at < count * width; at++) {
            expected[at] = bow_bit_get(keep, at / width) ? from[at] : 0;
        }
        FOR_EACH_LEVEL(k) {
            k->copy_masked(memset(to, 0xFF, size), from, width, keep, count);
            assert_int_equal(memcmp(to, expected, size), 0);
            k->copy_masked(to, memcpy(to, from, size), width, keep, count);
            assert_int_equal(memcmp(to, expected, size), 0);
            assert_true(k->nulls_are_zero(to, width, keep, count));
            if (size > 0) {
                int64_t at = below(count * width);
                to[at] = (uint8_t)(1 << below(8));
                assert_int_equal(k->nulls_are_zero(to, width, keep, count),
                                 bow_bit_get(keep, at / width));
            }
        }
    }
}

TEST(nulls_that_span_bytes_are_found) {
    for (int round = 0; round < ROUNDS; round++) {
        int32_t width = ONE_OF(4, 8);
        int64_t count = below(MOST_SLOTS);
        const uint8_t *validity = guarded_bitmap(count);
        uint8_t *offsets = guarded(0, (count + 1) * width);
        int64_t victim = below(count + 1);
        for (int64_t i = 0; i < count; i++) {
            uint64_t step =
                i == victim ? UINT64_C(1) << below(8 * width) : bow_bit_get(validity, i);
            bow_int_put(offsets, width, i + 1, (int64_t)(bow_uint_at(offsets, width, i) + step));
        }
        bool expected = victim == count || bow_bit_get(validity, victim);
        FOR_EACH_LEVEL(k) {
            assert_int_equal(k->nulls_are_empty(offsets, width, validity, count), expected);
        }
    }
}

/* ---- Integers ---- */

TEST(offsets_are_shifted) {
    static int64_t expected[MOST_SLOTS];
    for (int round = 0; round < ROUNDS; round++) {
        int32_t width = ONE_OF(4, 8);
        int64_t count = below(MOST_SLOTS);
        size_t size = (size_t)(count * width);
        uint8_t *from = guarded(0, count * width);
        uint8_t *to = guarded(1, count * width);
        uint64_t delta = random_word();
        for (int64_t i = 0; i < count; i++) {
            bow_int_put(expected, width, i, (int64_t)(bow_uint_at(from, width, i) + delta));
        }
        FOR_EACH_LEVEL(k) {
            k->shift_offsets(memset(to, 0, size), from, width, count, (int64_t)delta);
            assert_int_equal(memcmp(to, expected, size), 0);
            k->shift_offsets(to, memcpy(to, from, size), width, count, (int64_t)delta);
            assert_int_equal(memcmp(to, expected, size), 0);
        }
    }
}

TEST(order_is_checked) {
    for (int round = 0; round < 2 * ROUNDS; round++) {
        int32_t width = ONE_OF(2, 4, 8);
        int64_t count = below(MOST_SLOTS);
        uint8_t *values = guarded(0, (count + 1) * width);
        int64_t step = below(2) ? 1 : greatest_signed(width) / MOST_SLOTS;
        for (int64_t i = 0; i <= count; i++) {
            bow_int_put(values, width, i, (i - count / 2) * step);
        }
        enum { RISE, REPEAT, DIP, PLUNGE };
        int64_t change = count > 0 ? below(4) : RISE;
        if (change != RISE) {
            int64_t at = below(count);
            int64_t before = bow_int_at(values, width, at);
            bow_int_put(values, width, at + 1,
                        change == PLUNGE ? -greatest_signed(width) - 1 : before - (change == DIP));
        }
        FOR_EACH_LEVEL(k) {
            assert_int_equal(k->run_ends_ascend(values, width, count), change == RISE);
            assert_true(width == 2 ||
                        k->offsets_ascend(values, width, count) == (change <= REPEAT));
        }
    }
}

TEST(bounds_are_checked) {
    for (int round = 0; round < 2 * ROUNDS; round++) {
        int32_t width = ONE_OF(1, 2, 4, 8);
        int64_t count = below(MOST_SLOTS);
        const uint8_t *validity = below(2) ? guarded_bitmap(count) : NULL;
        uint8_t *values = guarded(0, count * width);
        uint64_t greatest = bow_low_bits(8 * width);
        uint64_t most = random_word() % greatest >> (below(2) ? 0 : below(8 * width));
        for (int64_t i = 0; i < count; i++) {
            if (!validity || bow_bit_get(validity, i)) {
                bow_int_put(values, width, i, (int64_t)(most >> below(3)));
            }
        }
        bool expected = true;
        if (count > 0 && below(3)) {
            int64_t at = below(count);
            bow_int_put(values, width, at, (int64_t)(below(2) ? most + 1 : greatest));
            expected = validity && !bow_bit_get(validity, at);
        }
        FOR_EACH_LEVEL(k) {
            assert_int_equal(k->all_at_most(values, width, validity, count, most), expected);
        }
    }
}

TEST(ranges_are_checked) {
    for (int round = 0; round < 3 * ROUNDS; round++) {
        int32_t width = ONE_OF(4, 8);
        int64_t count = below(MOST_SLOTS);
        uint8_t *starts = guarded(0, count * width);
        uint8_t *sizes = guarded(1, count * width);
        int64_t greatest = greatest_signed(width);
        int64_t limit = (int64_t)(random_word() >> (1 + below(63)));
        int64_t reach = bow_min(limit, greatest);
        for (int64_t i = 0; i < count; i++) {
            int64_t start = reach >> below(8);
            bow_int_put(starts, width, i, start);
            bow_int_put(sizes, width, i, reach - start);
        }
        bool expected = true;
        if (count > 0) {
            const int64_t edges[] = {0, 1, -1, reach, greatest, -greatest - 1};
            int64_t start = edges[below(BOW_COUNT_OF(edges))];
            int64_t size = edges[below(BOW_COUNT_OF(edges))];
            int64_t at = below(count);
            bow_int_put(starts, width, at, start);
            bow_int_put(sizes, width, at, size);
            expected = start >= 0 && size >= 0 && (uint64_t)start + size <= (uint64_t)limit;
        }
        FOR_EACH_LEVEL(k) {
            assert_int_equal(k->ranges_fit(starts, sizes, width, count, limit), expected);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_are_found_by_name),
        cmocka_unit_test(bits_are_counted),
        cmocka_unit_test(random_text_is_classified),
        cmocka_unit_test(every_pair_of_bytes_is_judged),
        cmocka_unit_test(characters_are_judged_across_every_boundary),
        cmocka_unit_test(inline_views_are_checked),
        cmocka_unit_test(stored_views_are_measured),
        cmocka_unit_test(values_under_nulls_are_cleared_and_found),
        cmocka_unit_test(nulls_that_span_bytes_are_found),
        cmocka_unit_test(offsets_are_shifted),
        cmocka_unit_test(order_is_checked),
        cmocka_unit_test(bounds_are_checked),
        cmocka_unit_test(ranges_are_checked),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
