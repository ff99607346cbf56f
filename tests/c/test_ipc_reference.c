/* Other writers' files: Arrow's reference cases, the samples, and the small valid and invalid ones.
 */
#define _POSIX_C_SOURCE 200809L

#include "support/check.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

typedef bow_status source_opener(bow_source **, const char *, const bow_options *, bow_error *);

static void find_files(glob_t *found, const char *variable, const char *pattern) {
    const char *root = getenv(variable);
    if (!root || !*root) {
        print_message("%s is not set\n", variable);
        skip();
    }
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s", root, pattern);
    assert_int_equal(glob(path, 0, NULL, found), 0);
}

static bow_status read_path(const bow_table **out, const char *path, source_opener *open_source,
                            const bow_ipc_read_options *options) {
    bow_source *source = NULL;
    bow_reader *reader = NULL;
    assert_ok(open_source(&source, path, NULL, &test_error));
    bow_status status = bow_ipc_reader_open(&reader, source, options, &test_error);
    if (status == BOW_OK) {
        status = bow_table_collect(out, reader, &test_error);
    }
    bow_reader_release(reader);
    return status;
}

static const bow_table *must_read(const char *path, source_opener *open_source) {
    const bow_table *table = NULL;
    if (read_path(&table, path, open_source, &(bow_ipc_read_options){.whole_input = true})) {
        fail_msg("%s: %s", path, test_error.message);
    }
    return table;
}

static void assert_reads_as(const bow_table *expected, const char *path, source_opener *opener) {
    const bow_table *table = must_read(path, opener);
    if (!bow_table_equals(expected, table)) {
        fail_msg("%s has other values", path);
    }
    bow_table_release(table);
}

TEST(reference_streams_equal_their_files) {
    glob_t found;
    find_files(&found, "ARROW_TEST_DATA", "arrow-ipc-stream/integration/*/*.stream");
    assert_int_equal(found.gl_pathc, 91);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *stream = found.gl_pathv[i];
        char file[4096];
        (void)snprintf(file, sizeof file, "%.*s.arrow_file", (int)strlen(stream) - 7, stream);
        const bow_table *table = must_read(stream, bow_source_map);
        assert_reads_as(table, stream, bow_source_open);
        assert_reads_as(table, file, bow_source_open);
        assert_reads_as(table, file, bow_source_map);
        bow_table_release(table);
    }
    globfree(&found);
}

TEST(big_endian_cases_equal_their_little_endian_twins) {
    glob_t found;
    find_files(&found, "ARROW_TEST_DATA", "arrow-ipc-stream/integration/*-bigendian/*.stream");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *big = found.gl_pathv[i];
        const char *word = strstr(big, "bigendian");
        char little[4096];
        (void)snprintf(little, sizeof little, "%.*slittle%s", (int)(word - big), big, word + 3);
        const bow_table *table = must_read(little, bow_source_map);
        assert_reads_as(table, big, bow_source_map);
        bow_table_release(table);
    }
    globfree(&found);
}

TEST(each_reference_column_can_be_selected_alone) {
    glob_t found;
    find_files(&found, "ARROW_TEST_DATA", "arrow-ipc-stream/integration/*/*.arrow_file");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const bow_table *whole = must_read(found.gl_pathv[i], bow_source_map);
        for (int64_t c = 0; c < whole->field->n_children; c++) {
            const bow_string *name = &whole->field->children[c].name;
            int64_t index = 0;
            if (bow_field_find(&index, whole->field, *name, NULL) != BOW_OK) {
                continue; /* the name is repeated */
            }
            const bow_table *expected = NULL;
            const bow_table *actual = NULL;
            assert_ok(bow_table_select(&expected, whole, &c, 1, &test_error));
            assert_ok(read_path(&actual, found.gl_pathv[i], bow_source_open,
                                &(bow_ipc_read_options){.columns = name, .n_columns = 1}));
            assert_true(bow_table_equals(expected, actual));
            bow_table_release(expected);
            bow_table_release(actual);
        }
        bow_table_release(whole);
    }
    globfree(&found);
}

static void assert_all_read(const char *pattern, size_t count) {
    glob_t found;
    find_files(&found, "BOWSTRING_TEST_DATA", pattern);
    assert_int_equal(found.gl_pathc, count);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const bow_table *table = must_read(found.gl_pathv[i], bow_source_map);
        assert_reads_as(table, found.gl_pathv[i], bow_source_open);
        bow_table_release(table);
    }
    globfree(&found);
}

TEST(samples_and_unusual_streams_are_read) {
    assert_all_read("samples/*.arrow", 4);
    assert_all_read("cases/valid/*.arrows", 9);
}

static void assert_refused(const char *variable, const char *pattern, bow_status status,
                           const char *words) {
    glob_t found;
    find_files(&found, variable, pattern);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const bow_table *table = NULL;
        assert_fails(read_path(&table, found.gl_pathv[i], bow_source_open, NULL), status, words);
        assert_fails(read_path(&table, found.gl_pathv[i], bow_source_map, NULL), status, words);
    }
    globfree(&found);
}

TEST(invalid_streams_are_refused_for_their_fault) {
    static const struct {
        const char *pattern;
        bow_status status;
        const char *words;
    } cases[] = {
        {"cases/invalid/dictionary-index-*", BOW_INVALID, "index"},
        {"cases/invalid/length-10m-*", BOW_INVALID, "too short"},
        {"cases/invalid/length-buffer-*", BOW_INVALID, "outside the body"},
        {"cases/invalid/length-metadata-*", BOW_TRUNCATED, "metadata"},
        {"cases/invalid/length-minus1-*", BOW_INVALID, "negative"},
        {"cases/invalid/list-*", BOW_INVALID, "offset"},
        {"cases/invalid/*-size-claim-1-*", BOW_INVALID, "stated size"},
        {"cases/invalid/*-size-claim-8-*", BOW_INVALID, "too short"},
        {"cases/invalid/nulls-*", BOW_INVALID, "no validity bitmap"},
        {"cases/invalid/string-*", BOW_INVALID, "column"},
        {"cases/invalid/view-*", BOW_INVALID, "row"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_refused("BOWSTRING_TEST_DATA", cases[i].pattern, cases[i].status, cases[i].words);
    }
}

TEST(a_future_version_is_refused) {
    assert_refused("ARROW_TEST_DATA", "forward-compatibility/*.arrow", BOW_UNSUPPORTED, "V6");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reference_streams_equal_their_files),
        cmocka_unit_test(big_endian_cases_equal_their_little_endian_twins),
        cmocka_unit_test(each_reference_column_can_be_selected_alone),
        cmocka_unit_test(samples_and_unusual_streams_are_read),
        cmocka_unit_test(invalid_streams_are_refused_for_their_fault),
        cmocka_unit_test(a_future_version_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
