/* Opening IPC input, for read_ipc, open_ipc and unpickling. */
#ifndef BOWSTRING_PYTHON_READING_H
#define BOWSTRING_PYTHON_READING_H

#include "endpoint.h"

/* Opens what the arguments of read_ipc or open_ipc name, or gives NULL with an exception set. */
bow_reader *open_from_arguments(endpoint *input, module_state *state, bool whole_input,
                                PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames);

/* A reader of `source`, or NULL with an exception set. */
bow_reader *open_reader(endpoint *input, module_state *state, PyObject *source, bool share,
                        const bow_ipc_read_options *options);

/* The table of all its batches, or NULL with an exception set. It takes `reader`, which may be NULL
 * after a failure. */
const bow_table *read_all(module_state *state, bow_reader *reader);

#endif
