/* Each of the validator's rules, at each level, on nodes that are filled in by hand. */
#include "support/check.h"

#include "simd/levels.h"
#include "validate/validate.h"

#include <stdlib.h>

#define HUGE_LENGTH (INT64_C(1) << 62)
#define I8(...) ((const int8_t[]){__VA_ARGS__})
#define I16(...) ((const int16_t[]){__VA_ARGS__})
#define I32(...) ((const int32_t[]){__VA_ARGS__})
#define I64(...) ((const int64_t[]){__VA_ARGS__})

/* The tree under test, which the next one replaces. */
static bow_array *root;

static bow_array *start(const char *type) {
    bow_array_release(root);
    const bow_field *field = NULL;
    assert_ok(bow_field_parse(&field, type, NULL, &test_error));
    const bow_allocator heap = {0};
    assert_ok(bow_array_empty((const bow_array **)&root, field, &heap, &test_error));
    bow_field_release(field);
    return root;
}

static bow_array *child(int64_t index) { return bow_node_child(root, index); }

static bow_array *fill(bow_array *node, int64_t length, const void *first, const void *second) {
    node->length = length;
    node->buffers[0] = first ? first : bow_zeros;
    node->buffers[1] = second ? second : bow_zeros;
    return node;
}

static void fill_text(bow_array *node, int64_t length, const void *offsets, const char *text) {
    fill(node, length, offsets, text)->data_size = (int64_t)strlen(text);
}

/* Sets the bitmap of up to 8 slots. */
static void mask(bow_array *node, uint8_t bits) {
    static uint8_t bitmaps[256];
    bitmaps[bits] = bits;
    node->validity = &bitmaps[bits];
    node->null_count = -1;
}

static bow_status validate_with(bow_validation level, int threads) {
    bow_options options = {.validation = level, .threads = threads};
    return bow_validate_tree(root, &options, &test_error);
}

/* The levels from the laxest, and then none. */
enum { TRUSTED, SAFE, STRICT, NO_LEVEL };

static void check_levels(int first_to_refuse, const char *words, int line) {
    static const bow_validation levels[] = {BOW_VALIDATE_TRUSTED, BOW_VALIDATE_SAFE,
                                            BOW_VALIDATE_STRICT};
    for (int i = TRUSTED; i < NO_LEVEL; i++) {
        bool refused = i >= first_to_refuse;
        check_status(validate_with(levels[i], 1), refused ? BOW_INVALID : BOW_OK,
                     refused ? words : "", __FILE__, line);
    }
}

#define assert_refused_from(level, words) check_levels((level), (words), __LINE__)
#define assert_valid() check_levels(NO_LEVEL, "", __LINE__)

TEST(null_counts_are_settled) {
    mask(fill(start("int8"), 5, NULL, NULL), 0x0D);
    assert_valid();
    assert_int_equal(root->null_count, 2);
    root->null_count = 1;
    assert_refused_from(SAFE, "the null count is 1, but the validity bitmap has 2");
    root->null_count = 6;
    assert_refused_from(TRUSTED, "the null count is 6, but the length is 5");
    root->null_count = -2;
    assert_refused_from(TRUSTED, "the null count is -2");
    root->null_count = 0;
    assert_fails(validate_with(BOW_VALIDATE_SAFE, 1), BOW_INVALID, "the validity bitmap has 2");

    mask(root, 0x1F);
    assert_valid();
    assert_null(root->validity);
    root->null_count = -1;
    assert_valid();
    assert_int_equal(root->null_count, 0);

    fill(start("struct<a: bool>"), 2, NULL, NULL);
    fill(child(0), 2, NULL, NULL)->null_count = 2;
    assert_refused_from(TRUSTED, "column 'a': the null count is 2, but there is no validity");
    start("sparse_union<>")->null_count = 1;
    assert_refused_from(TRUSTED, "no nulls of its own");
    start("null")->length = 7;
    assert_valid();
    assert_int_equal(root->null_count, 7);
}

TEST(offsets_are_checked) {
    fill_text(start("binary"), 2, I32(1, 1, 3), "\xFF\xFF\xFF");
    assert_valid();
    fill(root, 2, I32(-1, 1, 3), "abc");
    assert_refused_from(TRUSTED, "row 0: the first offset, -1, is negative");
    fill(root, 2, I32(0, 1, 4), "abc");
    assert_refused_from(TRUSTED, "row 1: the last offset, 4, is past the 3 bytes of data");
    fill(root, 2, I32(2, 2, 1), "abc");
    assert_refused_from(TRUSTED, "the last offset, 1, is less than the first, 2");
    mask(fill(root, 3, I32(0, 2, 1, 3), "abc"), 0);
    assert_refused_from(SAFE, "row 1: the offsets decrease from 2 to 1");

    fill_text(start("large_string"), 2, I64(0, INT64_MAX, 3), "abc");
    assert_refused_from(SAFE, "row 0: the offset 9223372036854775807 is past the 3 bytes");

    fill(start("list<int8>"), 2, I32(0, 1, 3), NULL);
    child(0)->length = 2;
    assert_refused_from(TRUSTED, "the last offset, 3, is past the 2 items of the child");
    child(0)->length = 3;
    assert_valid();
    fill(root, 3, I32(0, 2, 1, 3), NULL);
    assert_refused_from(SAFE, "row 1: the offsets decrease");

    fill_text(start("string"), 0, I32(9), "");
    assert_valid();
    assert_int_equal(bow_offsets_span(root).start, 0);
}

TEST(a_block_of_text_does_not_trust_later_offsets) {
    enum { LENGTH = 5000 };
    static int32_t offsets[LENGTH + 1];
    for (int32_t i = 0; i < LENGTH; i++) {
        offsets[i] = i * 1000;
    }
    fill_text(start("string"), LENGTH, offsets, "");
    assert_refused_from(SAFE, "row 0: the offset 1000 is past the 0 bytes");
}

TEST(text_is_judged_value_by_value) {
    fill_text(start("string"), 4, I32(1, 3, 6, 6, 6), "\xFFé日\xFF");
    assert_valid();
    fill_text(root, 2, I32(1, 1, 1), "é");
    assert_valid();
    fill_text(root, 2, I32(0, 2, 4), "aéb");
    assert_refused_from(SAFE, "row 0: invalid UTF-8: byte 1 of the value, 0xc3");
    mask(root, 0x02);
    assert_refused_from(SAFE, "row 1: invalid UTF-8: byte 0 of the value, 0xa9");

    fill_text(start("large_string"), 3, I64(0, 1, 2, 4), "a\xFFé");
    assert_refused_from(SAFE, "row 1: invalid UTF-8: byte 0 of the value, 0xff");
    mask(root, 0x05);
    assert_valid();
    fill_text(root, 3, I64(0, 1, 2, 4), "éé");
    assert_refused_from(SAFE, "row 0: invalid UTF-8");
}

TEST(child_lengths_are_checked) {
    start("struct<a: int8, b: struct<c: null>>")->length = 3;
    child(0)->length = 4;
    child(1)->length = 3;
    bow_node_child(child(1), 0)->length = 2;
    assert_refused_from(TRUSTED,
                        "column 'b.c': the length is 2, but the struct that holds it needs 3");
    bow_node_child(child(1), 0)->length = 3;
    assert_valid();

    start("fixed_size_list<null>[3]")->length = 2;
    child(0)->length = 5;
    assert_refused_from(TRUSTED, "the length is 5, but the fixed_size_list that holds it needs 6");
    root->length = HUGE_LENGTH;
    assert_refused_from(TRUSTED, "lists of 3 items overflow");
}

TEST(list_views_are_checked_under_nulls_too) {
    fill(start("list_view<int8>"), 3, I32(2, 0, 4), I32(2, 4, 0));
    child(0)->length = 4;
    assert_valid();
    mask(fill(root, 2, I32(0, 5), I32(1, 0)), 0x01);
    assert_refused_from(SAFE, "row 1: the list view's offset 5 and size 0 are outside the 4 items");
    fill(start("large_list_view<int8>"), 1, I64(INT64_MAX), I64(INT64_MAX));
    assert_refused_from(SAFE, "row 0: the list view's offset");
}

TEST(maps_have_no_null_entries_or_keys) {
    fill(start("map<int8, int8>"), 1, I32(0, 2), NULL);
    bow_array *keys = bow_node_child(child(0), 0);
    bow_array *values = bow_node_child(child(0), 1);
    child(0)->length = keys->length = values->length = 2;
    mask(values, 0);
    assert_valid();
    mask(keys, 0x01);
    assert_refused_from(TRUSTED, "column 'entries.key', row 1: a map's key is null");
    mask(child(0), 0x02);
    assert_refused_from(TRUSTED, "column 'entries', row 0: a map's entry is null");
}

static void set_dictionary_length(int64_t length) {
    ((bow_array *)root->dictionary)->length = length;
}

TEST(indices_are_checked) {
    fill(start("dictionary<values=null, indices=int8>"), 3, I8(0, 127, -1), NULL);
    set_dictionary_length(1000);
    assert_refused_from(SAFE, "row 2: the index -1 is outside the dictionary of 1000 values");
    mask(root, 0x03);
    assert_valid();
    set_dictionary_length(127);
    assert_refused_from(SAFE, "row 1: the index 127 is outside");
    set_dictionary_length(0);
    assert_refused_from(SAFE, "row 0: the index 0 is outside the dictionary of 0 values");
    mask(root, 0);
    assert_valid();

    fill(start("dictionary<values=null, indices=uint8>"), 1, I8(-1), NULL);
    set_dictionary_length(256);
    assert_valid();
    fill(start("dictionary<values=null, indices=uint64>"), 1, I64(-1), NULL);
    set_dictionary_length(INT64_MAX);
    assert_refused_from(SAFE, "the index 18446744073709551615 is outside");
}

TEST(dictionaries_are_checked_only_on_request) {
    start("struct<a: int8, d: dictionary<values=time32[s], indices=int8>>");
    fill((bow_array *)child(1)->dictionary, 2, I32(0, 86400), NULL);
    assert_valid();
    assert_ok(bow_array_validate(root, BOW_VALIDATE_SAFE, &test_error));
    assert_fails(bow_array_validate(root, BOW_VALIDATE_STRICT, &test_error), BOW_INVALID,
                 "column 'd', row 1: in the dictionary: the time 86400 s");
    assert_int_equal(bow_array_validate(root, BOW_VALIDATE_STRICT, NULL), BOW_INVALID);
}

TEST(unions_are_checked) {
    fill(start("sparse_union<a: null=0, b: null=1, c: null=9>"), 3, I8(0, 1, 1), NULL);
    child(0)->length = child(1)->length = 3;
    assert_refused_from(TRUSTED, "column 'c': the length is 0");
    child(2)->length = 3;
    assert_valid();
    fill(root, 3, I8(0, 9, 2), NULL);
    assert_refused_from(SAFE, "row 2: the union declares no type id 2");
    fill(root, 1, I8(-128), NULL);
    assert_refused_from(SAFE, "no type id -128");

    fill(start("dense_union<a: null=5, b: null=127>"), 4, I8(5, 127, 5, 5), I32(0, 0, 1, 1));
    child(0)->length = 2;
    child(1)->length = 1;
    assert_valid();
    fill(root, 2, I8(5, 127), I32(1, 1));
    assert_refused_from(SAFE, "row 1: the union offset 1 is outside the 1 values of 'b'");
    fill(root, 1, I8(5), I32(-1));
    assert_refused_from(SAFE, "the union offset -1 is outside");
    fill(root, 3, I8(5, 127, 5), I32(1, 0, 0));
    assert_refused_from(SAFE, "row 2: the union offsets into 'a' decrease from 1 to 0");
    fill(root, 1, I8(0), I32(0));
    assert_refused_from(SAFE, "no type id 0");
    root->length = 0;
    assert_valid();
}

TEST(runs_are_checked) {
    start("run_end_encoded<int16, null>");
    assert_valid();
    root->length = 5;
    assert_refused_from(TRUSTED, "the runs end at 0, before the length of 5");
    fill(child(0), 3, I16(1, 2, 9), NULL);
    assert_refused_from(TRUSTED, "column 'values': the length is 0");
    child(1)->length = 4;
    assert_valid();
    fill(child(0), 3, I16(0, 2, 9), NULL);
    assert_refused_from(TRUSTED, "column 'run_ends', row 0: the first run end, 0, is not positive");
    fill(child(0), 4, I16(1, 2, 2, 9), NULL);
    assert_refused_from(SAFE, "row 2: the run end 2 is not past the one before, 2");
    mask(child(0), 0x0D);
    assert_refused_from(TRUSTED, "row 1: a run end is null");
}

/* ---- Views ---- */

static bow_view stored_view(const bow_string *data, int32_t buffer, int32_t offset, int32_t size) {
    bow_view view = {.stored = {size, {0}, buffer, offset}};
    memcpy(view.stored.prefix, data[buffer].data + offset, 4);
    return view;
}

TEST(views_are_checked) {
    const bow_string data[] = {BOW_STRING("\xFFg123456789abcdé")};
    bow_view views[3] = {{.inlined = {2, "é"}}, {{0}}, stored_view(data, 0, 1, 13)};
    fill(start("string_view"), 3, views, data)->data_size = 1;
    const bow_view good = stored_view(data, 0, 1, 16);
    const struct {
        bow_view view;
        const char *words;
    } cases[] = {
        {{.inlined = {-1, ""}}, "row 1: the view's length, -1, is negative"},
        {{.inlined = {1, "ab"}}, "row 1: the view of length 1 is padded with 0x62"},
        {{.inlined = {1, "\xC3"}}, "row 1: invalid UTF-8"},
        {{.stored = {13, {0}, 1, 0}}, "the view's buffer index 1 is outside the 1 data buffers"},
        {{.stored = {13, {0}, -1, 0}}, "the view's buffer index -1"},
        {{.stored = {13, {0}, 0, -1}}, "the view's offset -1 and length 13"},
        {{.stored = {INT32_MAX, {0}, 0, INT32_MAX}}, "reach past the 17 bytes of data buffer 0"},
        {stored_view(data, 0, 1, 17), "the view's offset 1 and length 17 reach past"},
        {{.stored = {13, {'x'}, 0, 1}}, "prefix is 78000000, but its value starts 67313233"},
        {stored_view(data, 0, 1, 15), "row 1: invalid UTF-8: byte 14 of the value, 0xc3"},
        {stored_view(data, 0, 0, 13), "row 1: invalid UTF-8: byte 0 of the value, 0xff"},
    };
    for (size_t i = 0; i < BOW_COUNT_OF(cases); i++) {
        views[1] = cases[i].view;
        mask(root, 0x03);
        assert_refused_from(SAFE, cases[i].words);
        mask(root, 0x06);
        assert_refused_from(SAFE, cases[i].words);
        mask(root, 0x05);
        assert_valid();
    }
    mask(root, 0x03);
    views[1] = good;
    assert_valid();

    fill(start("binary_view"), 2, views, data)->data_size = 1;
    views[1] = stored_view(data, 0, 0, 16);
    assert_valid();
    root->length = 3;
    assert_valid();
    for (size_t i = 0; i < BOW_COUNT_OF(cases); i++) {
        views[1] = cases[i].view;
        assert_refused_from(strstr(cases[i].words, "UTF-8") ? NO_LEVEL : SAFE, cases[i].words);
    }
}

/* Characters of three bytes. */
static bow_string make_cjk(size_t size) {
    char *text = malloc(size);
    assert_non_null(text);
    for (size_t at = 0; at < size; at++) {
        text[at] = "日"[at % 3];
    }
    return (bow_string){text, size};
}

TEST(views_in_any_arrangement_agree_with_their_values) {
    enum { LENGTH = 1100, CHARACTERS = 20000 };
    const bow_string data[] = {make_cjk(3 * CHARACTERS), make_cjk(3 * CHARACTERS)};
    static bow_view views[LENGTH];
    fill(start("string_view"), LENGTH, views, data)->data_size = 2;
    uint64_t seed = 5;
    for (int round = 0; round < 240; round++) {
        /* Short arrays use too little of the buffers for those to be checked whole. */
        root->length = round % 4 < 2 ? LENGTH : 70;
        int32_t buffer = 0;
        int32_t next = 0;
        uint64_t jump_rarity = round % 2 ? 2 : 100;
        for (int i = 0; i < LENGTH; i++) {
            int32_t size = 6 + (int32_t)test_random(&seed, round % 3 ? 1000 : 10);
            if (next + size >= CHARACTERS || test_random(&seed, jump_rarity) == 0) {
                buffer = (int32_t)test_random(&seed, 2);
                next = (int32_t)test_random(&seed, CHARACTERS - size);
            }
            views[i] = stored_view(data, buffer, 3 * next, 3 * size);
            next += size;
        }
        assert_ok(validate_with(BOW_VALIDATE_SAFE, 1));

        int64_t victim = (int64_t)test_random(&seed, root->length);
        char *value = (char *)bow_array_bytes(root, victim).data;
        char *middle = value + views[victim].stored.size / 2;
        char kept = *middle;
        bow_view view = views[victim];
        switch (round % 5) {
        case 0: *middle = '\xFF'; break;
        case 1:
            views[victim] = stored_view(data, view.stored.buffer, view.stored.offset + 1, 14);
            break;
        default: views[victim].stored.size--; break;
        }
        assert_fails(validate_with(BOW_VALIDATE_SAFE, 1), BOW_INVALID, "invalid UTF-8");
        assert_true(round % 5 == 0 || test_error.row == victim);
        *middle = kept;
    }
    free((void *)data[0].data);
    free((void *)data[1].data);
}

static int64_t text_bytes_read;

static bow_text_kind counting_check_utf8(const void *text, int64_t size) {
    text_bytes_read += size;
    return bow_scalar_kernels.check_utf8(text, size);
}

static int64_t count_text_bytes_read(void) {
    const bow_kernel_table *usual = bow_kernels();
    bow_kernel_table counting = *usual;
    counting.check_utf8 = counting_check_utf8;
    text_bytes_read = 0;
    bow_kernels_chosen = &counting;
    bow_status status = validate_with(BOW_VALIDATE_SAFE, 1);
    bow_kernels_chosen = usual;
    assert_ok(status);
    return text_bytes_read;
}

TEST(bytes_between_views_may_be_anything) {
    const bow_string data[] = {BOW_STRING("0123456789abc\x80"
                                          "0123456789abc-\xFF"
                                          "0123456789abc")};
    bow_view views[] = {stored_view(data, 0, 14, 13), stored_view(data, 0, 29, 13),
                        stored_view(data, 0, 0, 13)};
    fill(start("string_view"), 2, views, data)->data_size = 1;
    assert_valid();
    root->length = 3;
    assert_valid();
}

TEST(views_cost_what_they_refer_to) {
    enum { LENGTH = 2000, SIZE = 900000 };
    static bow_view views[LENGTH];
    const bow_string data[] = {make_cjk(2 * SIZE)};
    for (int32_t i = 0; i < LENGTH; i++) {
        views[i] = stored_view(data, 0, 3 * (i * 7919 % LENGTH), SIZE);
    }
    fill(start("string_view"), LENGTH, views, data)->data_size = 1;
    assert_true(count_text_bytes_read() <= 3 * SIZE);
    views[0].stored.size = 15;
    root->length = 1;
    assert_int_equal(count_text_bytes_read(), 15);
    free((void *)data[0].data);
}

/* ---- The strict level ---- */

TEST(value_rules_are_strict_only) {
    fill(start("decimal32(2, 1)"), 3, I32(99, -99, -100), NULL);
    assert_refused_from(STRICT,
                        "row 2: the unscaled decimal -100 has more digits than its precision, 2");
    mask(root, 0x03);
    assert_valid();
    fill(start("decimal128(38, 0)"), 1,
         BOW_HOST_IS_BIG_ENDIAN ? I64(INT64_MIN, 0) : I64(0, INT64_MIN), NULL);
    assert_refused_from(STRICT, "-170141183460469231731687303715884105728");

    /* 10^20 - 1, its negation, and -10^20, each as a low and a high word. */
    const uint64_t wide[][2] = {{0x6BC75E2D630FFFFF, 5},
                                {0x9438A1D29CF00001, ~UINT64_C(5)},
                                {0x9438A1D29CF00000, ~UINT64_C(5)}};
    uint64_t words[3][4];
    for (int i = 0; i < 3 * 4; i++) {
        uint64_t word = i % 4 < 2 ? wide[i / 4][i % 4] : -(wide[i / 4][1] >> 63);
        words[i / 4][BOW_HOST_IS_BIG_ENDIAN ? 3 - i % 4 : i % 4] = word;
    }
    fill(start("decimal256(20, 0)"), 3, words, NULL);
    assert_refused_from(STRICT, "row 2: the unscaled decimal -100000000000000000000 has");
    fill(start("decimal64(18, 0)"), 2, I64(999999999999999999, 1000000000000000000), NULL);
    assert_refused_from(STRICT, "row 1: the unscaled decimal 1000000000000000000 has");

    fill(start("time32[ms]"), 3, I32(86399999, -1, 86400000), NULL);
    assert_refused_from(STRICT, "row 1: the time -1 ms is outside a day");
    mask(root, 0x05);
    assert_refused_from(STRICT, "row 2: the time 86400000 ms");
    fill(start("time64[ns]"), 1, I64(86399999999999), NULL);
    assert_valid();

    start("struct<d: date64>")->length = 2;
    fill(child(0), 2, I64(-86400000, 1), NULL);
    assert_refused_from(STRICT, "column 'd', row 1: the date64 1 ms is not a whole day");
    mask(child(0), 0x01);
    assert_valid();
}

/* Puts a null at each slot of `leaf` in turn; those in `reachable` must be refused. */
static void check_reachable_slots(bow_array *leaf, unsigned reachable) {
    for (int slot = 0; slot < leaf->length; slot++) {
        mask(leaf, (uint8_t)~(1 << slot));
        bool refused = reachable >> slot & 1;
        assert_refused_from(refused ? STRICT : NO_LEVEL, "declared non-nullable");
        assert_true(!refused || test_error.row == slot);
    }
}

TEST(only_reachable_nulls_break_nullability) {
    check_reachable_slots(fill(start("a: int8 not null"), 2, NULL, NULL), 0x03);

    mask(fill(start("struct<x: int8, a: int8 not null>"), 4, NULL, NULL), 0x0D);
    child(0)->length = 4;
    check_reachable_slots(fill(child(1), 5, NULL, NULL), 0x0D);

    mask(fill(start("list<int8 not null>"), 4, I32(1, 2, 4, 4, 6), NULL), 0x0D);
    check_reachable_slots(fill(child(0), 7, NULL, NULL), 0x32);

    mask(fill(start("list_view<int8 not null>"), 5, I32(6, 2, 1, 4, 0), I32(1, 1, 3, 1, 0)), 0x17);
    check_reachable_slots(fill(child(0), 8, NULL, NULL), 0x4E);

    mask(fill(start("fixed_size_list<int8 not null>[2]"), 3, NULL, NULL), 0x05);
    check_reachable_slots(fill(child(0), 7, NULL, NULL), 0x33);
    start("fixed_size_list<int8 not null>[0]")->length = 3;
    check_reachable_slots(fill(child(0), 2, NULL, NULL), 0);

    fill(start("sparse_union<a: null, b: int8 not null>"), 3, I8(1, 0, 1), NULL);
    child(0)->length = 3;
    check_reachable_slots(fill(child(1), 3, NULL, NULL), 0x05);

    fill(start("dense_union<a: null, b: int8 not null>"), 3, I8(1, 0, 1), I32(1, 0, 3));
    child(0)->length = 1;
    check_reachable_slots(fill(child(1), 4, NULL, NULL), 0x0A);

    start("struct<r: run_end_encoded<run_ends: int32, values: int8 not null>>");
    mask(fill(root, 6, NULL, NULL), 0x32);
    child(0)->length = 6;
    fill(bow_node_child(child(0), 0), 5, I32(1, 2, 4, 8, 9), NULL);
    check_reachable_slots(fill(bow_node_child(child(0), 1), 5, NULL, NULL), 0x0A);
}

TEST(rows_without_bytes_are_not_visited) {
    start("struct<n: null, e: struct<>, b: fixed_size_binary[0], l: fixed_size_list<null>[1], "
          "r: run_end_encoded<run_ends: int64, values: int8 not null>>")
        ->length = HUGE_LENGTH;
    for (int64_t i = 0; i < 5; i++) {
        child(i)->length = HUGE_LENGTH;
    }
    bow_node_child(child(3), 0)->length = HUGE_LENGTH;
    fill(bow_node_child(child(4), 0), 2, I64(HUGE_LENGTH, INT64_MAX), NULL);
    mask(fill(bow_node_child(child(4), 1), 2, NULL, NULL), 0x01);
    assert_valid();
    assert_ok(validate_with(BOW_VALIDATE_STRICT, 4));

    fill(start("large_list<null not null>"), 1, I64(5, HUGE_LENGTH), NULL);
    child(0)->length = HUGE_LENGTH;
    assert_refused_from(STRICT, "row 5: a null in a field that is declared non-nullable");
}

static bow_status validate_with_scratch_memory(const bow_options *options, void *data) {
    const bow_field *field = NULL;
    const char *type = "list_view<string_view not null>";
    BOW_TRY(bow_field_parse(&field, type, options, &test_error));
    const bow_array *array = NULL;
    bow_status status = bow_array_empty(&array, field, &options->allocator, &test_error);
    bow_field_release(field);
    BOW_TRY(status);
    bow_array *lists = (bow_array *)array;
    bow_view views[] = {stored_view(data, 0, 3, 9000), stored_view(data, 0, 0, 9000), {{0}}};
    mask(fill(lists, 2, I32(0, 2), I32(2, 1)), 0x01);
    mask(fill(bow_node_child(lists, 0), 3, views, data), 0x03);
    bow_node_child(lists, 0)->data_size = 1;
    status = bow_array_validate(array, BOW_VALIDATE_STRICT, &test_error);
    bow_array_release(array);
    return status;
}

TEST(running_out_of_memory_is_an_error) {
    bow_string data = make_cjk(9003);
    fail_each_allocation(validate_with_scratch_memory, &data);
    free((void *)data.data);
}

/* ---- Threads ---- */

TEST(threads_find_the_first_fault) {
    enum { LENGTH = 1300003 };
    bow_string text = make_cjk(3 * LENGTH);
    int32_t *offsets = malloc((LENGTH + 1) * sizeof *offsets);
    assert_non_null(offsets);
    for (int32_t i = 0; i <= LENGTH; i++) {
        offsets[i] = 3 * i;
    }
    const char *types[] = {"struct<a: int8, b: string>",
                           "struct<a: int8, b: string, c: string, d: string, e: string>"};
    for (size_t i = 0; i < BOW_COUNT_OF(types); i++) {
        start(types[i])->length = LENGTH;
        for (int64_t column = 0; column < root->field->n_children; column++) {
            fill(child(column), LENGTH, offsets, text.data)->data_size = (int64_t)text.size;
        }
        assert_ok(validate_with(BOW_VALIDATE_SAFE, 3));
        offsets[LENGTH - 1]++;
        assert_fails(validate_with(BOW_VALIDATE_SAFE, 3), BOW_INVALID, "column 'b', row 1300001");
        offsets[400000]++;
        assert_fails(validate_with(BOW_VALIDATE_SAFE, 3), BOW_INVALID, "column 'b', row 399999");
        offsets[LENGTH - 1]--;
        offsets[400000]--;
    }
    free(offsets);
    free((void *)text.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_counts_are_settled),
        cmocka_unit_test(offsets_are_checked),
        cmocka_unit_test(a_block_of_text_does_not_trust_later_offsets),
        cmocka_unit_test(text_is_judged_value_by_value),
        cmocka_unit_test(child_lengths_are_checked),
        cmocka_unit_test(list_views_are_checked_under_nulls_too),
        cmocka_unit_test(maps_have_no_null_entries_or_keys),
        cmocka_unit_test(indices_are_checked),
        cmocka_unit_test(dictionaries_are_checked_only_on_request),
        cmocka_unit_test(unions_are_checked),
        cmocka_unit_test(runs_are_checked),
        cmocka_unit_test(views_are_checked),
        cmocka_unit_test(views_in_any_arrangement_agree_with_their_values),
        cmocka_unit_test(bytes_between_views_may_be_anything),
        cmocka_unit_test(views_cost_what_they_refer_to),
        cmocka_unit_test(value_rules_are_strict_only),
        cmocka_unit_test(only_reachable_nulls_break_nullability),
        cmocka_unit_test(rows_without_bytes_are_not_visited),
        cmocka_unit_test(running_out_of_memory_is_an_error),
        cmocka_unit_test(threads_find_the_first_fault),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    bow_array_release(root);
    return failures;
}
