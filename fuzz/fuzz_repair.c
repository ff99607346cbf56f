/* The walk and salvage, on streams and files. */
#include "support/ipc_case.h"

static void print_bytes(bow_buffer *text, const void *data, size_t size) {
    require_ok(bow_string_print(text, (bow_string){size > 0 ? data : "", size}, &fuzz_error));
}

/* Reads all that a part points to. */
static bow_status visit_part(void *context, const bow_ipc_part *part, bow_error *error) {
    const ipc_case *test = context;
    require(bow_range_fits(part->offset, part->metadata_size, test->bytes.size));
    bow_buffer text = {0};
    print_bytes(&text, part->nodes, part->n_nodes * sizeof *part->nodes);
    print_bytes(&text, part->buffers, part->n_buffers * sizeof *part->buffers);
    for (int64_t i = 0; i < part->metadata.count; i++) {
        require_ok(bow_string_print(&text, part->metadata.entries[i].key, error));
        require_ok(bow_string_print(&text, part->metadata.entries[i].value, error));
    }
    bow_buffer_release(&text);
    return BOW_OK;
}

static void check_loss(void *context, const bow_ipc_loss *loss) {
    const ipc_case *test = context;
    require(bow_range_fits(loss->bytes.start, loss->bytes.length, test->bytes.size));
    require(loss->n_batches >= 0 && loss->n_rows >= 0);
    require(loss->cause->status != BOW_OK);
    require(is_printable(bow_string_from(loss->cause->message), false));
}

/* The batches of a stream that come before its first fault must be saved. The last of them need not
 * be: with no message after it, its body may be taken for one that has bytes missing. */
static void require_intact_batches(const ipc_case *test, const bow_table *saved) {
    if (test->bytes.size == 0 || test->bytes.data[0] == 'A') {
        return;
    }
    bow_ipc_read_options options = {.common = test->options.common, .whole_input = true};
    outcome read = ipc_case_read(test, SOURCE_SHARED, &options);
    const bow_table *intact = read.table;
    for (int64_t i = 0; intact && i < intact->n_chunks - (read.status != BOW_OK); i++) {
        require(saved && i < saved->n_chunks);
        require_same_arrays(saved->chunks[i], intact->chunks[i]);
    }
    bow_table_release(intact);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ipc_case test = ipc_case_create(data, size);
    const bow_options *options = &test.options.common;
    (void)accepts(
        bow_ipc_walk(ipc_case_source(&test, test.kind), visit_part, &test, options, &fuzz_error));

    bow_reader *reader = NULL;
    bow_status opened = bow_ipc_salvage(&reader, ipc_case_source(&test, test.kind), check_loss,
                                        &test, options, &fuzz_error);
    outcome saved = outcome_of_reader(opened, reader);
    if (saved.table) {
        require_ok(saved.status);
        exercise_table(saved.table, test.choice);
    }
    if (saved.status != BOW_OVERFLOW) {
        require_intact_batches(&test, saved.table);
    }
    bow_table_release(saved.table);
    ipc_case_release(&test);
    return 0;
}
