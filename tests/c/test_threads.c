/* Sharing between threads. These check values; ThreadSanitizer is what finds a race in them. */
#include "support/arrays.h"
#include "support/random.h"
#include "support/written.h"

#include "base/error.h"

#include <pthread.h>
#include <stdio.h>

enum { N_THREADS = 4 };

/* cmocka's assertions work only on the main thread, so a user reports through its error. */
typedef struct user {
    pthread_t thread;
    const bow_batch *batch; /* which it releases */
    bow_buffer encoded;
    bow_status status;
    bow_error error;
} user;

static bow_status expect_equal(const bow_array *made, const bow_batch *batch, bow_error *error) {
    bool is_equal = bow_array_equals(made, batch);
    bow_array_release(made);
    return is_equal ? BOW_OK : bow_error_set(error, BOW_INVALID, "the values changed");
}

static bow_status use_every_way(bow_buffer *out, const bow_batch *batch, bow_error *error) {
    const bow_array *made = NULL;
    BOW_TRY(bow_array_validate(batch, BOW_VALIDATE_SAFE, error));
    BOW_TRY(bow_array_slice(&made, batch, 0, batch->length, error));
    BOW_TRY(expect_equal(made, batch, error));
    BOW_TRY(bow_array_copy(&made, batch, error));
    BOW_TRY(expect_equal(made, batch, error));

    struct ArrowSchema schema;
    struct ArrowArray array;
    BOW_TRY(bow_array_export(&schema, &array, batch, error));
    BOW_TRY(bow_array_import(&made, &schema, &array, &(bow_import_options){.share = true}, error));
    BOW_TRY(expect_equal(made, batch, error));

    const bow_table *table = NULL;
    BOW_TRY(bow_table_create(&table, batch->field, &batch, 1, error));
    bow_status status = bow_table_print(out, table, NULL, error);
    out->size = 0;
    status = status == BOW_OK ? bow_ipc_encode(out, table, NULL, error) : status;
    bow_table_release(table);
    return status;
}

static void *run_user(void *context) {
    user *self = context;
    self->status = use_every_way(&self->encoded, self->batch, &self->error);
    bow_array_release(self->batch);
    return NULL;
}

static void start_user(user *self, const bow_batch *batch) {
    *self = (user){.batch = batch};
    assert_int_equal(pthread_create(&self->thread, NULL, run_user, self), 0);
}

static void finish_user(user *self, const bow_batch *expected) {
    assert_int_equal(pthread_join(self->thread, NULL), 0);
    test_error = self->error;
    assert_ok(self->status);
    const bow_table *table = written_table(&expected, 1);
    assert_reads_as(self->encoded.data, self->encoded.size, table);
    bow_table_release(table);
    bow_buffer_release(&self->encoded);
}

TEST(one_batch_serves_many_threads_and_the_last_frees_it) {
    uint64_t seed = 5;
    for (int round = 0; round < 20; round++) {
        const bow_schema *schema = random_schema(&seed, 2);
        uint64_t same_seed = seed;
        const bow_batch *batch = random_batch(&seed, schema, 20);
        user users[N_THREADS];
        for (int i = 0; i < N_THREADS; i++) {
            start_user(&users[i], bow_array_retain(batch));
        }
        bow_array_release(batch);
        const bow_batch *twin = random_batch(&same_seed, schema, 20);
        for (int i = 0; i < N_THREADS; i++) {
            finish_user(&users[i], bow_array_retain(twin));
        }
        bow_array_release(twin);
        bow_field_release(schema);
    }
}

/* Deltas are added in place, behind the values that earlier batches see. */
static void check_growing_dictionary(const char *type, const bow_array *values) {
    enum { N_BATCHES = 24 };
    const bow_batch *batches[N_BATCHES];
    int8_t indices[N_BATCHES];
    for (int i = 0; i < N_BATCHES; i++) {
        const bow_array *known = NULL;
        indices[i] = (int8_t)i;
        assert_ok(bow_array_slice(&known, values, 0, i + 1, &test_error));
        bow_string buffers[] = {{NULL, 0}, {(const char *)indices, (size_t)i + 1}};
        const bow_array *column = wrapped(type, i + 1, buffers, 2, known);
        assert_ok(bow_batch_create(&batches[i], &column, 1, &test_error));
        bow_array_release(column);
    }
    const bow_table *table = written_table(batches, N_BATCHES);
    bow_buffer bytes = written_bytes(table, &(bow_ipc_write_options){.deltas = true});

    bow_source *source = NULL;
    bow_reader *reader = NULL;
    assert_ok(bow_source_copy_memory(&source, bytes.data, bytes.size, (bow_loan){0}, NULL, NULL));
    assert_ok(bow_ipc_reader_open(&reader, source, NULL, &test_error));
    static user users[N_BATCHES];
    for (int i = 0; i < N_BATCHES; i++) {
        const bow_batch *batch = NULL;
        assert_ok(bow_reader_next(&batch, reader, &test_error));
        start_user(&users[i], batch);
    }
    bow_reader_release(reader);
    for (int i = 0; i < N_BATCHES; i++) {
        finish_user(&users[i], bow_array_retain(table->chunks[i]));
    }
    bow_table_release(table);
    bow_buffer_release(&bytes);
}

TEST(batches_can_be_used_while_their_reader_takes_deltas) {
    static const char *const types[] = {"string", "string_view", "bool", "list<bool>",
                                        "run_end_encoded<run_ends: int32, values: int8>"};
    uint64_t seed = 9;
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        char type[200];
        (void)snprintf(type, sizeof type, "dictionary<values=%s, indices=int8>", types[i]);
        const bow_field *field = parsed_field(types[i]);
        const bow_array *values = random_array(&seed, field, 24);
        check_growing_dictionary(type, values);
        bow_array_release(values);
        bow_field_release(field);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_batch_serves_many_threads_and_the_last_frees_it),
        cmocka_unit_test(batches_can_be_used_while_their_reader_takes_deltas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
