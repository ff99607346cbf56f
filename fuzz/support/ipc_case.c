#define _POSIX_C_SOURCE 200809L

#include "support/ipc_case.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* What a pipe takes without a reader, on the systems that libFuzzer runs on. */
enum { PIPE_CAPACITY = 16384 };

ipc_case ipc_case_create(const uint8_t *data, size_t size) {
    bow_string input = {(const char *)data, size};
    uint8_t flags = take_byte(&input);
    ipc_case test = {.kind = (source_kind)(flags & 7), .options.whole_input = flags & 8};
    test.options.common.validation = flags & 16 ? BOW_VALIDATE_STRICT : BOW_VALIDATE_SAFE;
    /* Honest data can shrink 30,000 times, which the default limits allow for. */
    test.options.common.limits.decompressed_bytes = 1 << 18;
    test.options.common.limits.dictionary_bytes = 1 << 20;
    size_t root = take_byte(&input);
    test.piece_size = 1 + root * root / 16;
    test.columns = take_byte(&input);
    test.choice = take_byte(&input);
    test.bytes.data = memcpy(allocate_exactly(input.size), input.data, input.size);
    test.bytes.size = input.size;
    return test;
}

void ipc_case_release(ipc_case *test) { free((void *)test->bytes.data); }

/* ---- Sources ---- */

typedef struct cursor {
    const ipc_case *test;
    size_t position;
} cursor;

static bow_status read_piece(size_t *count, void *context, void *buffer, size_t capacity,
                             bow_error *error) {
    (void)error;
    cursor *self = context;
    size_t left = self->test->bytes.size - self->position;
    *count = (size_t)bow_min(bow_min(left, capacity), self->test->piece_size);
    memcpy(buffer, self->test->bytes.data + self->position, *count);
    self->position += *count;
    return BOW_OK;
}

static bow_status seek_to(void *context, int64_t position, bow_error *error) {
    (void)error;
    cursor *self = context;
    require(bow_range_fits(position, 0, self->test->bytes.size));
    self->position = (size_t)position;
    return BOW_OK;
}

static bow_source *callback_source(const ipc_case *test, bool can_seek) {
    cursor *self = allocate_exactly(sizeof *self);
    *self = (cursor){test, 0};
    bow_source_callbacks callbacks = {read_piece, can_seek ? seek_to : NULL,
                                      can_seek ? (int64_t)test->bytes.size : 0, free, self};
    bow_source *source = NULL;
    require_ok(bow_source_create(&source, callbacks, NULL, &fuzz_error));
    return source;
}

static void write_and_close(int descriptor, bow_string bytes) {
    require(descriptor >= 0);
    require(write(descriptor, bytes.data, bytes.size) == (ssize_t)bytes.size);
    require(close(descriptor) == 0);
}

static bow_source *file_source(bow_string bytes, bool maps) {
    char path[] = "/tmp/bowstring-fuzz-XXXXXX";
    write_and_close(mkstemp(path), bytes);
    bow_source *source = NULL;
    require_ok((maps ? bow_source_map : bow_source_open)(&source, path, NULL, &fuzz_error));
    require(unlink(path) == 0);
    return source;
}

static bow_source *pipe_source(bow_string bytes) {
    int ends[2];
    require(pipe(ends) == 0);
    char path[32];
    (void)snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    bow_source *source = NULL;
    require_ok(bow_source_open(&source, path, NULL, &fuzz_error));
    write_and_close(ends[1], bytes);
    require(close(ends[0]) == 0);
    return source;
}

static bow_source *memory_source(bow_string bytes, size_t shift, bool shares) {
    char *copy = allocate_exactly(shift + bytes.size);
    memcpy(copy + shift, bytes.data, bytes.size);
    bow_source *source = NULL;
    require_ok((shares ? bow_source_share_memory : bow_source_copy_memory)(
        &source, copy + shift, bytes.size, (bow_loan){free, copy}, NULL, &fuzz_error));
    return source;
}

bow_source *ipc_case_source(const ipc_case *test, source_kind kind) {
    bow_string bytes = test->bytes;
    switch (kind) {
    case SOURCE_SHARED: return memory_source(bytes, 0, true);
    case SOURCE_COPIED: return memory_source(bytes, 0, false);
    case SOURCE_MISALIGNED: return memory_source(bytes, 1 + test->piece_size % 7, true);
    case SOURCE_PATH: return file_source(bytes, false);
    case SOURCE_MAPPED: return file_source(bytes, true);
    case SOURCE_SEEKING_CALLBACKS: return callback_source(test, true);
    case SOURCE_CALLBACKS: return callback_source(test, false);
    default: return bytes.size <= PIPE_CAPACITY ? pipe_source(bytes) : callback_source(test, false);
    }
}

/* ---- Reading ---- */

typedef struct forgiving_reader {
    bow_reader *reader;
    bow_status status;
} forgiving_reader;

/* Turns a failure into the end, so that the batches before it can be collected. */
static bow_status next_until_failure(const bow_array **out, void *context, bow_error *error) {
    (void)error;
    forgiving_reader *self = context;
    self->status = bow_reader_next(out, self->reader, &fuzz_error);
    require(accepts(self->status) || !*out);
    return BOW_OK;
}

outcome outcome_of_reader(bow_status opened, bow_reader *reader) {
    if (!accepts(opened)) {
        require(!reader);
        return (outcome){opened, NULL};
    }
    forgiving_reader self = {reader, BOW_OK};
    bow_reader_callbacks callbacks = {.next = next_until_failure, .context = &self};
    bow_reader *forgiving = NULL;
    const bow_table *table = NULL;
    require_ok(
        bow_reader_create(&forgiving, bow_reader_field(reader), callbacks, NULL, &fuzz_error));
    bool is_countable = succeeds(bow_table_collect(&table, forgiving, &fuzz_error), BOW_OVERFLOW);
    bow_reader_release(forgiving);
    bow_reader_release(reader);
    return (outcome){is_countable ? self.status : BOW_OVERFLOW, table};
}

outcome ipc_case_read(const ipc_case *test, source_kind kind, const bow_ipc_read_options *options) {
    bow_reader *reader = NULL;
    bow_status status =
        bow_ipc_reader_open(&reader, ipc_case_source(test, kind), options, &fuzz_error);
    /* A selected column need not exist. */
    return status == BOW_MISUSE && options->columns ? (outcome){status, NULL}
                                                    : outcome_of_reader(status, reader);
}

void require_same_outcomes(outcome a, outcome b) {
    require((a.status == BOW_OK) == (b.status == BOW_OK));
    require(!a.table == !b.table);
    if (a.table) {
        require_ok(bow_field_match(a.table->field, b.table->field, BOW_MATCH_ALL, &fuzz_error));
        require(a.table->n_chunks == b.table->n_chunks);
        require_same_tables(a.table, b.table);
    }
}

static void read_selection(const ipc_case *test, outcome whole) {
    /* The seeds' names, and not in their order. */
    static const bow_string known[] = {BOW_STRING("b"), BOW_STRING("d"), BOW_STRING("a"),
                                       BOW_STRING("c")};
    bow_string names[BOW_COUNT_OF(known)];
    bow_ipc_read_options options = test->options;
    options.columns = names;
    for (size_t i = 0; i < BOW_COUNT_OF(known); i++) {
        if (test->columns >> i & 1) {
            names[options.n_columns++] = known[i];
        }
    }
    outcome part = ipc_case_read(test, test->kind, &options);
    int64_t indices[BOW_COUNT_OF(known)];
    if (whole.status == BOW_OK &&
        bow_field_find_all(indices, whole.table->field, names, options.n_columns, NULL) == BOW_OK) {
        outcome expected = {BOW_OK, NULL};
        require_ok(bow_table_select(&expected.table, whole.table, indices, options.n_columns,
                                    &fuzz_error));
        require_same_outcomes(part, expected);
        bow_table_release(expected.table);
    } else if (part.table) {
        exercise_table(part.table, test->choice);
    }
    bow_table_release(part.table);
}

outcome ipc_case_read_each_way(const ipc_case *test) {
    outcome shared = ipc_case_read(test, SOURCE_SHARED, &test->options);
    if (shared.table) {
        exercise_table(shared.table, test->choice);
    }
    if (test->columns & 16) {
        read_selection(test, shared);
    } else if (test->kind != SOURCE_SHARED) {
        outcome other = ipc_case_read(test, test->kind, &test->options);
        require_same_outcomes(shared, other);
        bow_table_release(other.table);
    }
    return shared;
}
