/* The reader of files: in order, and then by index from the last batch to the first. */
#include "support/ipc_case.h"

static void read_by_index(bow_reader *reader, int64_t index, const bow_table *in_order) {
    int64_t length = -1;
    const bow_batch *batch = NULL;
    (void)accepts(bow_ipc_reader_batch_length(&length, reader, index, &fuzz_error));
    if (accepts(bow_ipc_reader_batch(&batch, reader, index, &fuzz_error))) {
        require(batch->length == length);
        require_ok(bow_array_validate(batch, BOW_VALIDATE_SAFE, &fuzz_error));
    }
    if (index < in_order->n_chunks) {
        require(batch);
        require_same_arrays(batch, in_order->chunks[index]);
    }
    bow_array_release(batch);
}

static void read_backwards(const ipc_case *test, const bow_table *in_order) {
    bow_reader *reader = NULL;
    bow_ipc_info info;
    require_ok(bow_ipc_reader_open(&reader, ipc_case_source(test, test->kind), &test->options,
                                   &fuzz_error));
    require(bow_ipc_reader_info(&info, reader));
    for (int64_t i = info.n_batches - 1; i >= 0; i--) {
        read_by_index(reader, i, in_order);
    }
    bow_reader_release(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size <= IPC_SETTINGS_SIZE || data[IPC_SETTINGS_SIZE] != 'A') {
        return 0; /* not a file, and so another target's work */
    }
    ipc_case test = ipc_case_create(data, size);
    outcome read = ipc_case_read_each_way(&test);
    if (read.table) {
        read_backwards(&test, read.table);
    }
    bow_table_release(read.table);
    ipc_case_release(&test);
    return 0;
}
