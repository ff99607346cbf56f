/* Aligned tables and HTML. */
#include "support/check.h"
#include "support/sample.h"

static const bow_table *people(int copies) {
    return sample_table(sample_array("struct<name: string, \"a\\n\": int16, tags: list<string>>",
                                     "{|山田|7|[0|"
                                     "{|Zoe\xcc\x88 of the very long name|~|[2|<b>|&'|"
                                     "{|\x1b[2J|-12345|~"),
                        copies);
}

/* Takes the table. */
static void check_table(const bow_table *table, bow_print_options options, const char *expected) {
    bow_buffer out = {0};
    assert_ok(bow_table_print(&out, table, &options, &test_error));
    assert_string_equal(out.data, expected);
    bow_buffer_release(&out);
    bow_table_release(table);
}

TEST(columns_line_up_by_cells) {
    check_table(people(1), (bow_print_options){0},
                "name                          a\\n  tags\n"
                "string                      int16  list<string>\n"
                "─────────────────────────  ──────  ─────────────\n"
                "山田                            7  []\n"
                "Zoe\xcc\x88 of the very long name    null  [\"<b>\", \"&'\"]\n"
                "\\x1b[2J                    -12345  null");
}

TEST(text_is_cut_and_then_columns_are_left_out) {
    check_table(people(2), (bow_print_options){.width = 30, .max_rows = 3},
                "name                    a\\n  …\n"
                "string                int16  …\n"
                "───────────────────  ──────\n"
                "山田                      7  …\n"
                "Zoe\xcc\x88 of the very lo…    null  …\n"
                "…                         …  …\n"
                "\\x1b[2J              -12345  …\n"
                "6 rows, 3 columns (2 shown)");
}

TEST(no_line_is_wider_than_asked) {
    const bow_table *table = people(1);
    bow_buffer out = {0};
    for (int width = 1; width < 60; width++) {
        out.size = 0;
        assert_ok(bow_table_print(&out, table, &(bow_print_options){.width = width}, &test_error));
        for (const char *line = out.data; line < out.data + out.size;) {
            bow_string text = {line, strcspn(line, "\n")};
            assert_in_range(bow_string_width(text), 1, width);
            line += text.size + 1;
        }
    }
    bow_buffer_release(&out);
    bow_table_release(table);
}

TEST(odd_shapes_print) {
    bow_print_options few = {.max_rows = 2};
    check_table(sample_table(sample_array("x: run_end_encoded<int16, int8>", "1"), 0), few,
                "                               x\n"
                "run_end_encoded<run_ends: int16…\n"
                "────────────────────────────────");
    check_table(sample_table(sample_array("struct<>", "{"), 1), few, "1 row, 0 columns");
    check_table(sample_table(sample_array("struct<a: bool>", "~"), 1), few, "a\nbool\n────\nnull");
    check_table(sample_table(sample_nulls(false, INT64_C(1) << 62), 1), few,
                "n\nnull\n────\nnull\n…\nnull\n4611686018427387904 rows, 1 column");
    check_table(
        sample_table(sample_array("b: bool", "1|~"), 1), (bow_print_options){.color = true},
        "\x1b[1mb\x1b[0m\n\x1b[2mbool\x1b[0m\n\x1b[2m────\x1b[0m\ntrue\n\x1b[2mnull\x1b[0m");
}

TEST(html_is_escaped) {
    const bow_table *table = people(2);
    bow_buffer out = {0};
    assert_ok(bow_table_print_html(&out, table, NULL, &test_error));
    assert_non_null(strstr(out.data, ">[&quot;&lt;b&gt;&quot;, &quot;&amp;&#39;&quot;]</td>"));
    assert_non_null(strstr(out.data, "right\">-12345</td>"));
    assert_null(strstr(out.data, "<caption"));
    out.size = 0;
    bow_print_options small = {.max_rows = 1};
    assert_ok(bow_table_print_html(&out, table, &small, &test_error));
    assert_non_null(strstr(out.data, ">6 rows, 3 columns</caption>"));
    bow_buffer_release(&out);
    bow_table_release(table);
}

TEST(html_shows_a_hundred_columns) {
    const bow_array *columns[101] = {sample_array("int8", "1")};
    for (int i = 1; i < 101; i++) {
        columns[i] = columns[0];
    }
    const bow_batch *batch = NULL;
    assert_ok(bow_batch_create(&batch, columns, 101, &test_error));
    const bow_table *table = sample_table(batch, 1);
    bow_buffer out = {0};
    assert_ok(bow_table_print_html(&out, table, NULL, &test_error));
    assert_non_null(strstr(out.data, ">1 row, 101 columns (100 shown)</caption>"));
    assert_non_null(strstr(out.data, ">1</td><td>…</td></tr>"));
    bow_buffer_release(&out);
    bow_table_release(table);
    bow_array_release(columns[0]);
}

static bow_status stream_table(bow_buffer *out, bow_reader *reader, const bow_options *options) {
    bow_sink *sink = NULL;
    bow_status status = bow_sink_to_buffer(&sink, out, options, &test_error);
    if (status == BOW_OK) {
        status = bow_reader_write_table(sink, reader, NULL, &test_error);
    }
    bow_reader_release(reader);
    return status;
}

TEST(a_streamed_table_is_the_same_across_pages) {
    const bow_table *table = people(900);
    bow_buffer whole = {0};
    bow_buffer streamed = {0};
    bow_reader *reader = NULL;
    assert_ok(bow_table_print(&whole, table, NULL, &test_error));
    assert_ok(bow_table_read(&reader, table, &test_error));
    assert_ok(stream_table(&streamed, reader, NULL));
    assert_int_equal(streamed.size, whole.size + 1);
    assert_memory_equal(streamed.data, whole.data, whole.size);
    bow_buffer_release(&whole);
    bow_buffer_release(&streamed);
    bow_table_release(table);
}

/* A page of narrow numbers, a wide one, and then a failure. */
static bow_status give_then_fail(const bow_array **out, void *context, bow_error *error) {
    int pulls = ++*(int *)context;
    *out = pulls <= 1001 ? sample_array("n: int64", pulls <= 1000 ? "1" : "123456789") : NULL;
    return *out ? BOW_OK : bow_error_set(error, BOW_TRUNCATED, "cut short");
}

TEST(later_numbers_are_not_cut_and_rows_before_a_failure_are_kept) {
    const bow_array *like = sample_array("n: int64", "");
    int pulls = 0;
    bow_reader_callbacks callbacks = {.next = give_then_fail, .context = &pulls};
    bow_reader *reader = NULL;
    bow_buffer out = {0};
    assert_ok(bow_reader_create(&reader, like->field, callbacks, NULL, &test_error));
    assert_fails(stream_table(&out, reader, NULL), BOW_TRUNCATED, "cut short");
    assert_memory_equal(out.data + out.size - 17, "\n    1\n123456789\n", 17);
    bow_buffer_release(&out);
    bow_array_release(like);
}

static bow_status print_each_kind(const bow_options *options, void *table) {
    bow_buffer out = {.allocator = options->allocator};
    bow_print_options narrow = {.width = 30, .max_rows = 4};
    bow_status status = bow_table_print(&out, table, &narrow, &test_error);
    if (status == BOW_OK) {
        status = bow_table_print_html(&out, table, &narrow, &test_error);
    }
    if (status == BOW_OK) {
        bow_reader *reader = NULL;
        assert_ok(bow_table_read(&reader, table, &test_error));
        status = stream_table(&out, reader, options);
    }
    bow_buffer_release(&out);
    return status;
}

TEST(allocation_failures_are_clean) {
    const bow_table *table = people(400);
    fail_each_allocation(print_each_kind, (void *)table);
    bow_table_release(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_line_up_by_cells),
        cmocka_unit_test(text_is_cut_and_then_columns_are_left_out),
        cmocka_unit_test(no_line_is_wider_than_asked),
        cmocka_unit_test(odd_shapes_print),
        cmocka_unit_test(html_is_escaped),
        cmocka_unit_test(html_shows_a_hundred_columns),
        cmocka_unit_test(a_streamed_table_is_the_same_across_pages),
        cmocka_unit_test(later_numbers_are_not_cut_and_rows_before_a_failure_are_kept),
        cmocka_unit_test(allocation_failures_are_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
