/* Errors, memory, bitmaps, threads and decimals. */
#include "support/check.h"

#include "base/arena.h"
#include "base/bits.h"
#include "base/parallel.h"
#include "base/utf8.h"

#include <errno.h>

TEST(a_message_says_where_and_what) {
    bow_error *error = &test_error;
    assert_int_equal(BOW_FAIL_AT_ROW(error, 3, "bad %d", 7), BOW_INVALID);
    bow_error_at_row(error, 9);
    bow_error_in_column(error, bow_string_from(""), 2);
    bow_error_in_column(error, bow_string_from("outer"), 0);
    bow_error_prefix(error, "in %s", "it");
    bow_error_at_byte(error, 64);
    bow_error_at_batch(error, 1);
    assert_string_equal(error->message, "batch 1, column 'outer.#2', row 3, byte 64: in it: bad 7");
    assert_int_equal(BOW_FAIL_IO(error, ENOENT, "cannot open"), BOW_IO);
    assert_string_equal(error->message, "cannot open: No such file or directory");
    assert_string_equal(bow_status_name(BOW_TRUNCATED), "truncated");
    assert_string_equal(bow_version(), BOW_VERSION);
}

TEST(a_message_is_safe_text_however_long_its_parts) {
    bow_error_set(&test_error, BOW_INVALID, "%s", "\x1B[2J \xC2\x9B \xE2\x80\xAE \xC3 é");
    assert_string_equal(test_error.message, "\\x1b[2J \\xc2\\x9b \\xe2\\x80\\xae \\xc3 é");

    char text[3001] = "";
    for (size_t i = 0; i + 3 < sizeof text; i += 3) {
        memcpy(text + i, "名", 4);
    }
    bow_error_set(&test_error, BOW_INVALID, "%s", text);
    for (int i = 0; i < 3; i++) {
        bow_error_in_column(&test_error, bow_string_from(text), 0);
        bow_error_prefix(&test_error, "%s", text + 3);
    }
    bow_error_at_batch(&test_error, INT64_MAX);
    bow_error_at_row(&test_error, INT64_MAX);
    bow_error_at_byte(&test_error, INT64_MAX);
    bow_string message = bow_string_from(test_error.message);
    assert_int_equal(bow_utf8_valid_length(message), message.size);
    assert_null(strchr(message.data, '\\'));
}

static bow_status fill_arena(const bow_options *options, void *context) {
    (void)context;
    bow_arena *arena = bow_arena_create(&options->allocator, sizeof *arena, 8);
    bow_buffer buffer = {.allocator = options->allocator};
    bow_status status = arena ? bow_buffer_append(&buffer, "kept", 5, &test_error)
                              : BOW_FAIL_NO_MEMORY(&test_error);
    const char *kept = buffer.data;
    if (status == BOW_OK) {
        status = bow_arena_adopt(arena, &buffer, &test_error);
    }
    for (int64_t size = 1; size < 100000 && status == BOW_OK; size *= 3) {
        char *taken = bow_arena_take_aligned(arena, size, 64);
        if (taken) {
            memset(taken, 0xAA, (size_t)size);
            assert_true(bow_is_aligned(taken, 64) && bow_arena_contains(arena, taken));
            assert_string_equal(kept, "kept");
            assert_false(bow_arena_contains(arena, &size));
        } else {
            status = BOW_FAIL_NO_MEMORY(&test_error);
        }
    }
    bow_buffer_release(&buffer);
    bow_arena_release(arena);
    return status;
}

TEST(an_arena_frees_all_that_it_took) { fail_each_allocation(fill_arena, NULL); }

TEST(impossible_sizes_are_refused) {
    bow_allocator heap = {0};
    bow_arena *arena = bow_arena_create(&heap, sizeof *arena, 0);
    assert_null(bow_arena_create(&heap, sizeof *arena, INT64_MAX));
    assert_null(bow_arena_take(arena, -1));
    assert_null(bow_arena_take(arena, INT64_MAX));
    assert_null(bow_arena_take_array(arena, INT64_MAX / 2, 4));
    bow_arena_release(arena);
    assert_fails(bow_buffer_reserve(&(bow_buffer){0}, -1, &test_error), BOW_NO_MEMORY, "memory");
}

TEST(bitmaps_are_copied_filled_and_searched_at_any_position) {
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        uint8_t from[40];
        uint8_t before[40];
        for (size_t i = 0; i < sizeof from; i++) {
            from[i] = (uint8_t)(round % 3 ? test_random(&seed, 256) : 0);
            before[i] = (uint8_t)test_random(&seed, 256);
        }
        int64_t start = (int64_t)test_random(&seed, 20);
        int64_t from_start = (int64_t)test_random(&seed, 20);
        int64_t count = (int64_t)test_random(&seed, 300);
        uint8_t copied[40];
        uint8_t filled[40];
        bow_bits_copy(memcpy(copied, before, sizeof before), start, from, from_start, count);
        bow_bits_fill(memcpy(filled, before, sizeof before), start, count, round % 2);
        int64_t first_set = from_start + count;
        for (int64_t i = start + count - 1; i >= 0; i--) {
            bool bit =
                i < start ? bow_bit_get(before, i) : bow_bit_get(from, from_start + i - start);
            assert_int_equal(bow_bit_get(copied, i), bit);
            assert_int_equal(bow_bit_get(filled, i), i < start ? bit : round % 2);
            first_set = i >= start && bit ? from_start + i - start : first_set;
        }
        assert_int_equal(bow_bits_find(from, from_start, from_start + count, true), first_set);
    }
}

static bow_status mark_or_fail(void *context, int worker, int64_t index, bow_error *error) {
    int *marks = context;
    (void)worker;
    return marks[index]++ < 0 ? BOW_FAIL(error, BOW_LIMIT, "task %d", (int)index) : BOW_OK;
}

TEST(each_task_runs_once_and_the_lowest_failure_wins) {
    for (int workers = 1; workers <= 4; workers++) {
        int marks[500] = {0};
        assert_ok(bow_parallel_for(workers, 500, mark_or_fail, marks, &test_error));
        for (int i = 0; i < 500; i++) {
            assert_int_equal(marks[i], 1);
        }
        marks[200] = marks[201] = marks[499] = -1;
        assert_fails(bow_parallel_for(workers, 500, mark_or_fail, marks, &test_error), BOW_LIMIT,
                     "task 200");
    }
    assert_int_equal(bow_parallel_workers(8, 19, 10), 1);
    assert_int_equal(bow_parallel_workers(8, 30, 10), 3);
    assert_int_equal(bow_parallel_workers(2, 90, 10), 2);
    assert_in_range(bow_parallel_workers(BOW_ALL_THREADS, INT64_MAX, 1), 1, BOW_MAX_WORKERS);
}

#define TWO_TO_THE_255_LESS(last)                                                                  \
    "5789604461865809771178549250434395392663499233282028201972879200395656481996" last

TEST(decimals_go_to_base_ten_and_back) {
    static const char *const numbers[] = {"0",
                                          "-1",
                                          "1000000000",
                                          "18446744073709551616",
                                          TWO_TO_THE_255_LESS("7"),
                                          "-" TWO_TO_THE_255_LESS("8")};
    static const char *const refused[] = {"",
                                          "-",
                                          "1.5",
                                          "+1",
                                          TWO_TO_THE_255_LESS("8"),
                                          "-" TWO_TO_THE_255_LESS("9"),
                                          TWO_TO_THE_255_LESS("70")};
    bow_decimal value;
    char digits[BOW_DECIMAL_DIGITS];
    for (size_t i = 0; i < BOW_COUNT_OF(numbers); i++) {
        assert_true(bow_decimal_parse(&value, bow_string_from(numbers[i])));
        bow_decimal_print(digits, value);
        assert_string_equal(digits, numbers[i]);
    }
    for (size_t i = 0; i < BOW_COUNT_OF(refused); i++) {
        assert_false(bow_decimal_parse(&value, bow_string_from(refused[i])));
    }
    assert_true(bow_decimal_parse(&value, bow_string_from("18446744073709551617")));
    assert_true(value.words[0] == 1 && value.words[1] == 1 && value.words[2] == 0);
}

TEST(a_precision_holds_all_nines_and_no_more) {
    for (int precision = 1; precision <= 76; precision++) {
        char text[BOW_DECIMAL_DIGITS] = "-1";
        bow_decimal value;
        memset(text + 2, '0', (size_t)precision);
        assert_true(bow_decimal_parse(&value, bow_string_from(text)));
        assert_false(bow_decimal_fits(value, precision));
        memset(text, '9', (size_t)precision);
        assert_true(bow_decimal_parse(&value, (bow_string){text, (size_t)precision}));
        assert_true(bow_decimal_fits(value, precision));
        assert_true(bow_decimal_fits((bow_decimal){{9}}, precision));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_says_where_and_what),
        cmocka_unit_test(a_message_is_safe_text_however_long_its_parts),
        cmocka_unit_test(an_arena_frees_all_that_it_took),
        cmocka_unit_test(impossible_sizes_are_refused),
        cmocka_unit_test(bitmaps_are_copied_filled_and_searched_at_any_position),
        cmocka_unit_test(each_task_runs_once_and_the_lowest_failure_wins),
        cmocka_unit_test(decimals_go_to_base_ten_and_back),
        cmocka_unit_test(a_precision_holds_all_nines_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
