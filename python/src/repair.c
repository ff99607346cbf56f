/* repair_ipc: saving the intact batches of cut or damaged input. */
#include "gil.h"
#include "module.h"
#include "options.h"
#include "writing.h"

typedef struct loss_report {
    PyTypeObject *type;
    PyObject *losses;
    bool is_incomplete;
} loss_report;

static void report_loss(void *context, const bow_ipc_loss *loss) {
    loss_report *report = context;
    python_entry entry;
    if (python_enter(&entry, NULL) != BOW_OK) {
        report->is_incomplete = true;
        return;
    }
    PyObject *item =
        PyObject_CallFunction((PyObject *)report->type, "((LLLLs))", (long long)loss->bytes.start,
                              (long long)loss->bytes.length, (long long)loss->n_batches,
                              (long long)loss->n_rows, loss->cause ? loss->cause->message : "");
    report->is_incomplete |= !item || PyList_Append(report->losses, item) < 0;
    Py_XDECREF(item);
    python_leave(&entry, NULL);
}

static int salvage(module_state *state, PyObject *source, endpoint *output, loss_report *report,
                   const bow_ipc_write_options *options) {
    endpoint input = {0};
    bow_source *bytes = source_open(&input, state, source, false, &options->common);
    bow_reader *reader = NULL;
    if (bytes) {
        native_call call;
        call_begin(&call);
        call_end(
            &call, state,
            bow_ipc_salvage(&reader, bytes, report_loss, report, &options->common, &call.error));
    }
    int64_t size = reader ? write_to_endpoint(state, output, reader, options) : -1;
    endpoint_clear(&input);
    if (size >= 0 && report->is_incomplete) {
        PyErr_NoMemory();
        return -1;
    }
    return size < 0 ? -1 : 0;
}

static PyObject *repair_ipc(PyObject *module, PyObject *const *args, Py_ssize_t nargs,
                            PyObject *kwnames) {
    static const signature expected = {
        "repair_ipc", 2, 2, {"source", "sink", "limits", WRITE_OPTION_NAMES}};
    enum { SOURCE, SINK, LIMITS, OPTIONS };
    module_state *state = PyModule_GetState(module);
    PyObject *arguments[MAX_PARAMETERS] = {0};
    endpoint output = {0};
    write_options options;
    loss_report report = {.type = state->loss_type};
    if (parse_arguments(arguments, &expected, args, nargs, kwnames) == 0 &&
        sink_prepare(&output, arguments[SINK]) == 0 &&
        parse_write_options(&options, &arguments[OPTIONS], output.path) == 0) {
        if (parse_limits(&options.ipc.common, arguments[LIMITS]) == 0) {
            report.losses = PyList_New(0);
        }
        if (report.losses &&
            salvage(state, arguments[SOURCE], &output, &report, &options.ipc) < 0) {
            Py_CLEAR(report.losses);
        }
        write_options_clear(&options);
    }
    endpoint_clear(&output);
    return report.losses;
}

int repair_init(PyObject *module, module_state *state) {
    static PyMethodDef functions[] = {
        KEYWORD_METHOD("repair_ipc", repair_ipc, 0,
                       "repair_ipc($module, /, source, sink, *, limits=None, " WRITE_OPTION_DEFAULTS
                       ")\n--\n\n"
                       "Writes every intact batch of a cut or damaged stream or file to `sink`.\n\n"
                       "Returns a Loss for each range of bytes that yielded no batch."),
        {0},
    };
    static PyStructSequence_Field members[] = {
        {"offset", "Where the range starts in the input."},
        {"size", "Its length in bytes."},
        {"batches", "The batches known to have been there; there may have been more."},
        {"rows", "The rows in those, where their metadata could be read."},
        {"reason", "What was wrong."},
        {0},
    };
    static PyStructSequence_Desc description = {
        "bowstring.Loss", "Bytes that repair_ipc could get no batch from.", members, 5};
    state->loss_type = PyStructSequence_NewType(&description);
    if (!state->loss_type || PyModule_AddType(module, state->loss_type) < 0) {
        return -1;
    }
    return PyModule_AddFunctions(module, functions);
}
