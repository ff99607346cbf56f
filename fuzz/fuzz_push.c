/* The push decoder, which must agree with the pull reader however its input is cut up. */
#include "support/ipc_case.h"

#include <stdlib.h>

typedef struct pusher {
    bow_ipc_decoder *decoder;
    bow_string input;
    size_t piece_size;
    const bow_batch *batch; /* decoded, and not yet handed on */
    bow_status status;
    bool is_done;
} pusher;

/* Each piece is freed at once, so that ASan sees any use of it after the call. */
static void push_piece(pusher *self) {
    if (self->input.size == 0 || bow_ipc_decoder_ended(self->decoder)) {
        self->status = bow_ipc_decoder_finish(self->decoder, &fuzz_error);
        self->is_done = true;
        return;
    }
    size_t size = (size_t)bow_min(self->piece_size, self->input.size);
    char *copy = memcpy(allocate_exactly(size), self->input.data, size);
    bow_string piece = {copy, size};
    self->status = bow_ipc_decoder_push(&self->batch, self->decoder, &piece, &fuzz_error);
    self->is_done = self->status != BOW_OK;
    require(self->is_done || piece.size < size);
    self->input.data += size - piece.size;
    self->input.size -= size - piece.size;
    free(copy);
}

static bow_status next_pushed(const bow_array **out, void *context, bow_error *error) {
    pusher *self = context;
    while (!self->batch && !self->is_done) {
        push_piece(self);
    }
    *out = self->batch;
    self->batch = NULL;
    if (self->status != BOW_OK) {
        *error = fuzz_error;
    }
    return self->status;
}

static outcome push_all(const ipc_case *test) {
    pusher self = {.input = test->bytes, .piece_size = test->piece_size};
    require_ok(bow_ipc_decoder_create(&self.decoder, &test->options, &fuzz_error));
    while (!bow_ipc_decoder_schema(self.decoder) && !self.is_done) {
        push_piece(&self);
    }
    const bow_schema *schema = bow_ipc_decoder_schema(self.decoder);
    bow_reader *reader = NULL;
    if (schema) {
        bow_reader_callbacks callbacks = {.next = next_pushed, .context = &self};
        require_ok(bow_reader_create(&reader, schema, callbacks, NULL, &fuzz_error));
    }
    require(schema || self.status != BOW_OK);
    outcome pushed = outcome_of_reader(schema ? BOW_OK : self.status, reader);
    bow_ipc_decoder_release(self.decoder);
    return pushed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const bow_string selection[] = {BOW_STRING("b"), BOW_STRING("a")};
    ipc_case test = ipc_case_create(data, size);
    test.options.whole_input = false;
    if (test.columns & 16) {
        test.options.columns = selection;
        test.options.n_columns = test.columns % 3;
    }
    outcome pulled = ipc_case_read(&test, SOURCE_SHARED, &test.options);
    if (pulled.status != BOW_MISUSE) {
        outcome pushed = push_all(&test);
        bool is_file = test.bytes.size >= 6 && memcmp(test.bytes.data, "ARROW1", 6) == 0;
        require_same_outcomes(pushed, is_file ? (outcome){BOW_UNSUPPORTED, NULL} : pulled);
        if (pushed.table) {
            exercise_table(pushed.table, test.choice);
        }
        bow_table_release(pushed.table);
    }
    bow_table_release(pulled.table);
    ipc_case_release(&test);
    return 0;
}
