/* Writing a whole reader as IPC, for write_ipc, repair_ipc and pickling. */
#ifndef BOWSTRING_PYTHON_WRITING_H
#define BOWSTRING_PYTHON_WRITING_H

#include "endpoint.h"

/* The bytes of a table of batches. */
PyObject *table_to_bytes(module_state *state, const bow_table *table,
                         const bow_ipc_write_options *options);

/* Writes to a prepared sink, and gives the number of bytes, or -1 with an exception set. It takes
 * `reader`, even on failure. */
int64_t write_to_endpoint(module_state *state, endpoint *output, bow_reader *reader,
                          const bow_ipc_write_options *options);

#endif
