/* Importing a hand-built ArrowArrayStream, and exporting it again. */
#include "support/arrays.h"
#include "support/producer.h"

#include <errno.h>
#include <stdio.h>

typedef struct scan {
    int n_batches;  /* of 0, 1, 2, ... rows */
    int final_code; /* of the pull after those */
    int schema_code;
    const char *last_error;
    int64_t bad_length; /* if not 0, stated by the last batch */
    int pulls, stream_releases, schema_releases, array_releases;
} scan;

static int get_scan_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    scan *self = stream->private_data;
    if (self->schema_code == 0) {
        *out = counted_schema(C_SCHEMA(.format = "i", .name = "n"), &self->schema_releases);
    }
    return self->schema_code;
}

static int get_scan_array(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    static const int32_t values[] = {1, 2, 3, 4};
    static const void *buffers[] = {NULL, values};
    scan *self = stream->private_data;
    assert_int_equal(self->array_releases, self->pulls);
    assert_true(self->pulls <= self->n_batches);
    if (self->pulls++ == self->n_batches) {
        out->release = self->final_code ? refuse_array_release : NULL;
        return self->final_code;
    }
    int64_t length =
        self->pulls == self->n_batches && self->bad_length ? self->bad_length : self->pulls - 1;
    *out = counted_array(C_ARRAY(.length = length, .n_buffers = 2, .buffers = buffers),
                         &self->array_releases);
    return 0;
}

static const char *get_scan_error(struct ArrowArrayStream *stream) {
    return ((scan *)stream->private_data)->last_error;
}

static void release_scan(struct ArrowArrayStream *stream) {
    ((scan *)stream->private_data)->stream_releases++;
    stream->release = NULL;
}

static struct ArrowArrayStream stream_of(scan *self) {
    return (struct ArrowArrayStream){get_scan_schema, get_scan_array, get_scan_error, release_scan,
                                     self};
}

static bow_status collect(const bow_table **out, scan *self, const bow_options *options) {
    struct ArrowArrayStream stream = stream_of(self);
    bow_import_options import = {options ? *options : (bow_options){0}, .as_batch = true};
    bow_reader *reader = NULL;
    *out = NULL;
    bow_status status = bow_reader_import(&reader, &stream, &import, &test_error);
    assert_null(stream.release);
    if (status == BOW_OK) {
        status = bow_table_collect(out, reader, &test_error);
    }
    bow_reader_release(reader);
    assert_int_equal(self->stream_releases, 1);
    return status;
}

static bow_status collect_three(const bow_options *options, void *context) {
    (void)context;
    scan self = {.n_batches = 3};
    const bow_table *table = NULL;
    bow_status status = collect(&table, &self, options);
    if (table) {
        assert_int_equal(table->n_chunks, 3);
        assert_values(table->chunks[2], "[{\"n\":1},{\"n\":2}]");
        assert_int_equal(self.schema_releases, 1);
    }
    bow_table_release(table);
    assert_int_equal(self.array_releases, self.pulls < 3 ? self.pulls : 3);
    return status;
}

TEST(batches_are_held_one_at_a_time_and_an_empty_one_is_not_the_end) {
    fail_each_allocation(collect_three, NULL);
}

TEST(a_failed_scan_is_not_a_short_one) {
    const bow_table *table = NULL;
    scan failing = {.n_batches = 2, .final_code = EIO, .last_error = "the disk\nfell \xFF"};
    assert_fails(collect(&table, &failing, NULL), BOW_PRODUCER, "the disk\\nfell \\xff");
    assert_int_equal(test_error.system_code, EIO);
    assert_int_equal(test_error.batch, 2);
    assert_fails(collect(&table, &(scan){.final_code = -1}, NULL), BOW_PRODUCER, "no message");
    assert_fails(
        collect(&table, &(scan){.schema_code = EINVAL, .last_error = "no such table"}, NULL),
        BOW_PRODUCER, "no such table");

    scan invalid = {.n_batches = 2, .bad_length = -3};
    assert_fails(collect(&table, &invalid, NULL), BOW_INVALID, "batch 1, column 'n'");
    assert_int_equal(invalid.array_releases, 2);
}

TEST(a_broken_stream_struct_is_refused) {
    scan self = {0};
    struct ArrowArrayStream stream = stream_of(&self);
    stream.get_next = NULL;
    bow_reader *reader = NULL;
    assert_fails(bow_reader_import(&reader, &stream, NULL, &test_error), BOW_INVALID, "callback");
    assert_fails(bow_reader_import(&reader, &stream, NULL, &test_error), BOW_INVALID, "released");
    assert_fails(bow_reader_import(&reader, NULL, NULL, &test_error), BOW_INVALID, "NULL");
    bow_c_stream_release(&stream);
    assert_int_equal(self.stream_releases, 1);
}

static bow_status export_scan(struct ArrowArrayStream *out, scan *self,
                              const bow_options *options) {
    struct ArrowArrayStream stream = stream_of(self);
    bow_reader *reader = NULL;
    bow_status status =
        bow_reader_import(&reader, &stream, &(bow_import_options){.common = *options}, &test_error);
    return status == BOW_OK ? bow_reader_export(out, reader, &test_error) : status;
}

TEST(an_exported_stream_repeats_its_end_and_its_failure) {
    for (int code = 0; code <= EPIPE; code += EPIPE) {
        scan self = {.n_batches = 1, .final_code = code, .last_error = "lost"};
        struct ArrowArrayStream stream = {0};
        assert_ok(export_scan(&stream, &self, &(bow_options){0}));
        struct ArrowArray first;
        assert_int_equal(stream.get_next(&stream, &first), 0);
        assert_null(stream.get_last_error(&stream));
        for (int i = 0; i < 2; i++) {
            struct ArrowArray array = {.release = refuse_array_release};
            assert_int_equal(stream.get_next(&stream, &array), code);
            assert_null(array.release);
            assert_true(code == 0 || strstr(stream.get_last_error(&stream), "lost"));
            struct ArrowSchema schema;
            assert_int_equal(stream.get_schema(&stream, &schema), 0);
            assert_string_equal(schema.name, "n");
            bow_c_schema_release(&schema);
        }
        bow_c_stream_release(&stream);
        assert_int_equal(self.stream_releases, 1);
        assert_non_null(first.release);
        bow_c_array_release(&first);
    }
}

static bow_status drain_export(const bow_options *options, void *context) {
    (void)context;
    scan self = {.n_batches = 3};
    struct ArrowArrayStream stream = {0};
    bow_status status = export_scan(&stream, &self, options);
    int n_batches = 0;
    for (struct ArrowArray array; status == BOW_OK; n_batches++) {
        int code = stream.get_next(&stream, &array);
        if (code != 0) {
            assert_int_equal(code, ENOMEM);
            assert_int_equal(stream.get_next(&stream, &array), ENOMEM);
            status =
                bow_error_set(&test_error, BOW_NO_MEMORY, "%s", stream.get_last_error(&stream));
        } else if (!array.release) {
            assert_int_equal(n_batches, 3);
            break;
        }
        bow_c_array_release(&array);
    }
    bow_c_stream_release(&stream);
    assert_int_equal(self.stream_releases, 1);
    return status;
}

TEST(a_batch_that_cannot_be_exported_is_not_skipped) { fail_each_allocation(drain_export, NULL); }

static bow_status fail_as_told(const bow_array **out, void *status, bow_error *error) {
    *out = NULL;
    return bow_error_set(error, *(const bow_status *)status, "as told");
}

TEST(each_failure_has_an_errno_value) {
    static const int cases[][2] = {{BOW_INVALID, EINVAL},
                                   {BOW_TRUNCATED, EINVAL},
                                   {BOW_UNSUPPORTED, ENOSYS},
                                   {BOW_IO, EIO},
                                   {BOW_CANCELLED, ECANCELED}};
    const bow_field *field = NULL;
    assert_ok(bow_field_parse(&field, "int8", NULL, &test_error));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        bow_status status = (bow_status)cases[i][0];
        bow_reader *reader = NULL;
        struct ArrowArrayStream stream;
        struct ArrowArray array;
        assert_ok(bow_reader_create(&reader, field,
                                    (bow_reader_callbacks){fail_as_told, NULL, &status}, NULL,
                                    &test_error));
        assert_ok(bow_reader_export(&stream, reader, &test_error));
        assert_int_equal(stream.get_next(&stream, &array), cases[i][1]);
        assert_string_equal(stream.get_last_error(&stream), "batch 0: as told");
        bow_c_stream_release(&stream);
    }
    bow_field_release(field);
}

/* Reads an array's first rows as three batches that have crossed the C Stream interface. */
static bow_status import_small_slices(const bow_options *options, void *array) {
    const bow_array *slices[3];
    for (int i = 0; i < 3; i++) {
        assert_ok(bow_array_slice(&slices[i], array, 1 + 2 * i, 2, &test_error));
    }
    struct ArrowArrayStream stream;
    assert_ok(bow_reader_export(&stream, reader_of_arrays(slices, 3), &test_error));
    bow_reader *reader = NULL;
    const bow_table *table = NULL;
    bow_import_options import = {*options, .share = true};
    bow_status status = bow_reader_import(&reader, &stream, &import, &test_error);
    if (status == BOW_OK) {
        status = bow_table_collect(&table, reader, &test_error);
    }
    bow_reader_release(reader);
    for (int i = 0; i < 3; i++) {
        const bow_array *chunk = table ? table->chunks[i] : NULL;
        if (chunk) {
            assert_true(bow_array_equals(chunk, slices[i]));
            assert_true(chunk->field->dictionary ? chunk->dictionary == table->chunks[0]->dictionary
                                                 : chunk->children[0].length == 2);
        }
        bow_array_release(slices[i]);
    }
    bow_table_release(table);
    return status;
}

TEST(what_slices_share_is_not_checked_for_each) {
    static const char *const types[] = {"dictionary<values=string_view, indices=int32>",
                                        "list_view<string>", "dense_union<word: string>"};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        bow_builder *builder = builder_of(types[i]);
        for (int row = 0; row < 4000; row++) {
            char word[32];
            (void)snprintf(word, sizeof word, "a rather long word %d", row);
            assert_ok(bow_builder_append_string(bow_builder_child(builder, 0), word));
            assert_ok(bow_builder_close(builder));
        }
        const bow_array *array = built(builder);
        fail_each_allocation(import_small_slices, (void *)array);
        bow_array_release(array);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_are_held_one_at_a_time_and_an_empty_one_is_not_the_end),
        cmocka_unit_test(a_failed_scan_is_not_a_short_one),
        cmocka_unit_test(a_broken_stream_struct_is_refused),
        cmocka_unit_test(an_exported_stream_repeats_its_end_and_its_failure),
        cmocka_unit_test(a_batch_that_cannot_be_exported_is_not_skipped),
        cmocka_unit_test(each_failure_has_an_errno_value),
        cmocka_unit_test(what_slices_share_is_not_checked_for_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
