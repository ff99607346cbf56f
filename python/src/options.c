/* The keyword options of reading, writing and importing. */
#include "options.h"

#include "allocator.h"
#include "gil.h"

bow_options default_options(void) {
    return (bow_options){.threads = BOW_ALL_THREADS,
                         .allocator = package_allocator(),
                         .is_cancelled = is_interrupted};
}

int parse_validation(bow_options *options, PyObject *argument) {
    static const char *const levels[] = {[BOW_VALIDATE_SAFE] = "safe",
                                         [BOW_VALIDATE_STRICT] = "strict",
                                         [BOW_VALIDATE_TRUSTED] = "trusted",
                                         NULL};
    int level = BOW_VALIDATE_SAFE;
    if (parse_choice(&level, argument, "validate", levels) < 0) {
        return -1;
    }
    options->validation = (bow_validation)level;
    return 0;
}

static int parse_limit(bow_limits *limits, PyObject *name, PyObject *value) {
    static const char *const names[] = {
        "depth", "fields", "metadata_bytes", "body_bytes", "decompressed_bytes", "dictionary_bytes",
        NULL};
    int64_t *const members[] = {&limits->depth,
                                &limits->fields,
                                &limits->metadata_bytes,
                                &limits->body_bytes,
                                &limits->decompressed_bytes,
                                &limits->dictionary_bytes};
    int which = 0;
    if (parse_choice(&which, name, "a limit's name", names) < 0) {
        return -1;
    }
    return parse_integer(members[which], value, names[which], 1);
}

int parse_limits(bow_options *options, PyObject *argument) {
    if (!is_given(argument)) {
        return 0;
    }
    if (!PyDict_Check(argument)) {
        return refuse_type("limits", "a dict", argument);
    }
    PyObject *items = PyDict_Items(argument);
    int result = items ? 0 : -1;
    for (Py_ssize_t i = 0; result == 0 && i < PyList_GET_SIZE(items); i++) {
        PyObject *item = PyList_GET_ITEM(items, i);
        result =
            parse_limit(&options->limits, PyTuple_GET_ITEM(item, 0), PyTuple_GET_ITEM(item, 1));
    }
    Py_XDECREF(items);
    if (result == 0 && options->limits.depth > BOW_MAX_DEPTH) {
        PyErr_Format(PyExc_ValueError, "depth must be at most %d", BOW_MAX_DEPTH);
        return -1;
    }
    return result;
}

/* For a setting where more than an int holds means no more than INT_MAX does. */
static int parse_small_integer(int *out, PyObject *argument, const char *what, int minimum) {
    int64_t value = *out;
    int result = parse_integer(&value, argument, what, minimum);
    *out = (int)Py_MIN(value, INT_MAX);
    return result;
}

/* ---- Reading ---- */

static int parse_columns(read_options *out, PyObject *argument) {
    if (!is_given(argument)) {
        return 0;
    }
    out->names = parse_items(argument, "columns");
    if (!out->names) {
        return -1;
    }
    Py_ssize_t count = PyTuple_GET_SIZE(out->names);
    bow_string *columns = PyMem_Calloc((size_t)count, sizeof *columns);
    if (!columns) {
        PyErr_NoMemory();
        return -1;
    }
    out->ipc.columns = columns;
    out->ipc.n_columns = count;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (parse_text(&columns[i], PyTuple_GET_ITEM(out->names, i), "a column's name") < 0) {
            return -1;
        }
    }
    return 0;
}

int parse_read_options(read_options *out, PyObject *const *arguments) {
    enum { COLUMNS, VALIDATE, LIMITS, THREADS };
    *out = (read_options){.ipc.common = default_options()};
    bow_options *common = &out->ipc.common;
    if (parse_validation(common, arguments[VALIDATE]) < 0 ||
        parse_limits(common, arguments[LIMITS]) < 0 ||
        parse_small_integer(&common->threads, arguments[THREADS], "threads", 1) < 0 ||
        parse_columns(out, arguments[COLUMNS]) < 0) {
        read_options_clear(out);
        return -1;
    }
    return 0;
}

void read_options_clear(read_options *options) {
    PyMem_Free((void *)options->ipc.columns);
    Py_XDECREF(options->names);
}

/* ---- Writing ---- */

static bool names_a_stream(PyObject *path) {
    static const char suffix[] = ".arrows";
    Py_ssize_t start = PyBytes_GET_SIZE(path) - (Py_ssize_t)strlen(suffix);
    return start >= 0 && strcmp(PyBytes_AS_STRING(path) + start, suffix) == 0;
}

static int parse_format(bow_ipc_format *out, PyObject *argument, PyObject *path) {
    static const char *const formats[] = {
        [BOW_IPC_STREAM] = "stream", [BOW_IPC_FILE] = "file", NULL};
    int format = path && !names_a_stream(path) ? BOW_IPC_FILE : BOW_IPC_STREAM;
    if (is_given(argument) && parse_choice(&format, argument, "format", formats) < 0) {
        return -1;
    }
    *out = (bow_ipc_format)format;
    return 0;
}

static int parse_codec(bow_codec *out, PyObject *argument) {
    static const char *const names[] = {"zstd", "lz4", NULL};
    static const bow_codec codecs[] = {BOW_CODEC_ZSTD, BOW_CODEC_LZ4};
    int which = 0;
    if (!is_given(argument)) {
        return 0;
    }
    if (parse_choice(&which, argument, "compression", names) < 0) {
        return -1;
    }
    *out = codecs[which];
    return 0;
}

/* An option that would do nothing is a mistake worth hearing about. */
static int check_write_options(const bow_ipc_write_options *options) {
    if (options->level != 0 && options->codec == BOW_CODEC_NONE) {
        PyErr_SetString(PyExc_ValueError, "level needs a compression");
        return -1;
    }
    if (options->footer_metadata.count > 0 && options->format != BOW_IPC_FILE) {
        PyErr_SetString(PyExc_ValueError, "footer_metadata needs format='file'");
        return -1;
    }
    return 0;
}

int parse_write_options(write_options *out, PyObject *const *arguments, PyObject *path) {
    enum { FORMAT, COMPRESSION, LEVEL, DELTAS, FOOTER_METADATA, THREADS };
    *out = (write_options){.ipc.common = default_options()};
    bow_ipc_write_options *ipc = &out->ipc;
    bool has_failed =
        parse_format(&ipc->format, arguments[FORMAT], path) < 0 ||
        parse_codec(&ipc->codec, arguments[COMPRESSION]) < 0 ||
        parse_small_integer(&ipc->level, arguments[LEVEL], "level", INT_MIN) < 0 ||
        parse_flag(&ipc->deltas, arguments[DELTAS]) < 0 ||
        parse_small_integer(&ipc->common.threads, arguments[THREADS], "threads", 1) < 0 ||
        parse_metadata(&out->footer, arguments[FOOTER_METADATA]) < 0;
    ipc->footer_metadata = out->footer.pairs;
    if (has_failed || check_write_options(ipc) < 0) {
        write_options_clear(out);
        return -1;
    }
    return 0;
}

void write_options_clear(write_options *options) { metadata_argument_clear(&options->footer); }
