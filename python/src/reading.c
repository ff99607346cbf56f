/* read_ipc, and the opening of IPC input. */
#include "reading.h"

#include "gil.h"
#include "options.h"
#include "table_object.h"
#include "tables.h"

bow_reader *open_reader(endpoint *input, module_state *state, PyObject *source, bool share,
                        const bow_ipc_read_options *options) {
    bow_source *bytes = source_open(input, state, source, share, &options->common);
    bow_reader *reader = NULL;
    if (bytes) {
        native_call call;
        call_begin(&call);
        call_end(&call, state, bow_ipc_reader_open(&reader, bytes, options, &call.error));
    }
    return reader;
}

bow_reader *open_from_arguments(endpoint *input, module_state *state, bool whole_input,
                                PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames) {
    static const signature signatures[] = {
        {"open_ipc", 1, 1, {"source", "mmap", READ_OPTION_NAMES}},
        {"read_ipc", 1, 1, {"source", "mmap", READ_OPTION_NAMES}},
    };
    enum { SOURCE, MMAP, OPTIONS };
    PyObject *arguments[MAX_PARAMETERS] = {0};
    bool share = false;
    read_options options;
    if (parse_arguments(arguments, &signatures[whole_input], args, nargs, kwnames) < 0 ||
        parse_flag(&share, arguments[MMAP]) < 0 ||
        parse_read_options(&options, &arguments[OPTIONS]) < 0) {
        return NULL;
    }
    /* No caller can pick up a path's bytes after the first stream, so stopping would lose them. */
    options.ipc.whole_input = whole_input || is_path(arguments[SOURCE]);
    bow_reader *reader = open_reader(input, state, arguments[SOURCE], share, &options.ipc);
    read_options_clear(&options);
    return reader;
}

const bow_table *read_all(module_state *state, bow_reader *reader) {
    const bow_table *table = NULL;
    if (reader) {
        native_call call;
        call_begin(&call);
        call_end(&call, state, collect_reader(&table, reader, &call.error));
    }
    return table;
}

static PyObject *read_ipc(PyObject *module, PyObject *const *args, Py_ssize_t nargs,
                          PyObject *kwnames) {
    module_state *state = PyModule_GetState(module);
    endpoint input = {0};
    const bow_table *table =
        read_all(state, open_from_arguments(&input, state, true, args, nargs, kwnames));
    endpoint_clear(&input);
    return wrap_table(state->frame_type, table);
}

int reading_init(PyObject *module, module_state *Py_UNUSED(state)) {
    static PyMethodDef functions[] = {
        KEYWORD_METHOD(
            "read_ipc", read_ipc, 0,
            "read_ipc($module, /, source, *, columns=None, mmap=False, validate='safe', "
            "limits=None, threads=None)\n--\n\n"
            "A DataFrame from a path, a bytes-like object, a binary file or a socket.\n\n"
            "Stream or file is told from the content, and the whole input is read. `bytes` are\n"
            "shared; anything that could change is copied, unless mmap=True."),
        {0},
    };
    return PyModule_AddFunctions(module, functions);
}
