/* The pull reader on streams, and the reader of a schema message alone. */
#include "support/ipc_case.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ipc_case test = ipc_case_create(data, size);
    outcome read = ipc_case_read_each_way(&test);

    const bow_schema *schema = NULL;
    if (accepts(bow_ipc_decode_schema(&schema, test.bytes.data, test.bytes.size,
                                      &test.options.common, &fuzz_error)) &&
        !read.table) {
        exercise_field(schema);
    }
    bow_field_release(schema);
    bow_table_release(read.table);
    ipc_case_release(&test);
    return 0;
}
