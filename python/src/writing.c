/* write_ipc and ipc_size. */
#include "writing.h"

#include "gil.h"
#include "options.h"
#include "producer.h"
#include "reading.h"
#include "table_object.h"

static void release_writer(void *writer) { bow_ipc_writer_release(writer); }

static void release_reader(void *reader) { bow_reader_release(reader); }

int64_t write_to_endpoint(module_state *state, endpoint *output, bow_reader *reader,
                          const bow_ipc_write_options *options) {
    bow_sink *sink = NULL;
    bow_ipc_writer *writer = NULL;
    native_call call;
    call_begin(&call);
    bow_status opening = sink_open(&sink, output, &options->common, &call.error);
    bow_status status = opening;
    if (status == BOW_OK) {
        status = bow_ipc_writer_open(&writer, sink, bow_reader_field(reader), options, &call.error);
    }
    if (status == BOW_OK) {
        status = bow_ipc_writer_write_all(writer, reader, &call.error);
    }
    if (status == BOW_OK) {
        status = bow_ipc_writer_finish(writer, &call.error);
    }
    if (status == BOW_OK) {
        status = channel_flush(&output->channel, &call.error);
    }
    int64_t size = call_end(&call, state, status) < 0 ? -1 : bow_ipc_writer_position(writer);
    if (opening == BOW_IO) {
        name_missing_file(output);
    }
    /* Apart from the call, so that a failure to mark the output as cut cannot hide its cause. */
    release_without_gil(release_writer, writer);
    release_without_gil(release_reader, reader);
    return size;
}

/* ---- Writing straight into a bytes object ---- */

#define FIRST_CAPACITY 4096

typedef struct bytes_output {
    PyObject *bytes;
    size_t size;
    size_t capacity;
} bytes_output;

/* A large block is moved by the page tables, not copied. On failure `bytes` is NULL. */
static int resize_output(bytes_output *self, size_t capacity) {
    if (!self->bytes) {
        self->bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)capacity);
    } else {
        _PyBytes_Resize(&self->bytes, (Py_ssize_t)capacity);
    }
    self->capacity = self->bytes ? capacity : 0;
    self->size = Py_MIN(self->size, self->capacity);
    return self->bytes ? 0 : -1;
}

/* With its header, since a block that got advice only in part can no longer be moved. */
static void prepare_output(const bytes_output *self) {
    bow_memory_prepare(self->bytes, sizeof(PyBytesObject) + self->capacity);
}

static bow_status extend_output(void **out, void *context, size_t size, bow_error *error) {
    bytes_output *self = context;
    if (size > self->capacity - self->size) {
        python_entry entry;
        bow_status status = python_enter(&entry, error);
        if (status != BOW_OK) {
            return status;
        }
        /* A table comes in few steps, and the spare room saves another for its end marker. */
        size_t capacity = Py_MAX(self->size + size + size / 16, self->capacity * 2);
        resize_output(self, Py_MIN(capacity, (size_t)PY_SSIZE_T_MAX));
        status = python_leave(&entry, error);
        if (status != BOW_OK) {
            return status;
        }
        prepare_output(self);
    }
    *out = PyBytes_AS_STRING(self->bytes) + self->size;
    self->size += size;
    return BOW_OK;
}

/* Takes `reader`. */
static PyObject *reader_to_bytes(module_state *state, bow_reader *reader,
                                 const bow_ipc_write_options *options) {
    bytes_output output = {0};
    if (resize_output(&output, FIRST_CAPACITY) < 0) {
        bow_reader_release(reader);
        return NULL;
    }
    endpoint sink = {.callbacks = {.extend = extend_output, .context = &output}};
    if (write_to_endpoint(state, &sink, reader, options) < 0 ||
        resize_output(&output, output.size) < 0) {
        Py_CLEAR(output.bytes);
    }
    return output.bytes;
}

/* -1 with an exception set on failure. */
static int64_t measure(module_state *state, const bow_table *table,
                       const bow_ipc_write_options *options) {
    int64_t size = 0;
    native_call call;
    call_begin(&call);
    return call_end(&call, state, bow_ipc_measure(&size, table, options, &call.error)) < 0 ? -1
                                                                                           : size;
}

PyObject *table_to_bytes(module_state *state, const bow_table *table,
                         const bow_ipc_write_options *options) {
    bow_reader *reader = NULL;
    bow_error error;
    if (check_status(state, bow_table_read(&reader, table, &error), &error) < 0) {
        return NULL;
    }
    return reader_to_bytes(state, reader, options);
}

/* ---- The functions ---- */

static const bow_table *table_from_object(module_state *state, PyObject *data,
                                          const bow_options *options) {
    return Py_IS_TYPE(data, state->frame_type)
               ? bow_table_retain(table_of(data))
               : read_all(state, batches_open(state, data, options));
}

/* What has a length is in memory already, so holding all its batches at once is free. */
static bool has_length(PyObject *data) {
    PyTypeObject *type = Py_TYPE(data);
    return (type->tp_as_mapping && type->tp_as_mapping->mp_length) ||
           (type->tp_as_sequence && type->tp_as_sequence->sq_length);
}

static PyObject *object_to_bytes(module_state *state, PyObject *data,
                                 const bow_ipc_write_options *options) {
    if (!has_length(data)) {
        bow_reader *reader = batches_open(state, data, &options->common);
        return reader ? reader_to_bytes(state, reader, options) : NULL;
    }
    const bow_table *table = table_from_object(state, data, &options->common);
    PyObject *bytes = table ? table_to_bytes(state, table, options) : NULL;
    bow_table_release(table);
    return bytes;
}

static PyObject *object_to_sink(module_state *state, PyObject *data, endpoint *output,
                                const bow_ipc_write_options *options) {
    bow_reader *reader = batches_open(state, data, &options->common);
    int64_t size = reader ? write_to_endpoint(state, output, reader, options) : -1;
    return size < 0 ? NULL : PyLong_FromLongLong(size);
}

static PyObject *write_ipc(PyObject *module, PyObject *const *args, Py_ssize_t nargs,
                           PyObject *kwnames) {
    static const signature expected = {"write_ipc", 1, 2, {"data", "sink", WRITE_OPTION_NAMES}};
    enum { DATA, SINK, OPTIONS };
    module_state *state = PyModule_GetState(module);
    PyObject *arguments[MAX_PARAMETERS] = {0};
    if (parse_arguments(arguments, &expected, args, nargs, kwnames) < 0) {
        return NULL;
    }
    bool has_sink = is_given(arguments[SINK]);
    endpoint output = {0};
    write_options options;
    PyObject *result = NULL;
    if ((!has_sink || sink_prepare(&output, arguments[SINK]) == 0) &&
        parse_write_options(&options, &arguments[OPTIONS], output.path) == 0) {
        result = has_sink ? object_to_sink(state, arguments[DATA], &output, &options.ipc)
                          : object_to_bytes(state, arguments[DATA], &options.ipc);
        write_options_clear(&options);
    }
    endpoint_clear(&output);
    return result;
}

static PyObject *ipc_size(PyObject *module, PyObject *const *args, Py_ssize_t nargs,
                          PyObject *kwnames) {
    static const signature expected = {"ipc_size", 1, 1, {"data", WRITE_OPTION_NAMES}};
    enum { DATA, OPTIONS };
    module_state *state = PyModule_GetState(module);
    PyObject *arguments[MAX_PARAMETERS] = {0};
    write_options options;
    if (parse_arguments(arguments, &expected, args, nargs, kwnames) < 0 ||
        parse_write_options(&options, &arguments[OPTIONS], NULL) < 0) {
        return NULL;
    }
    const bow_table *table = table_from_object(state, arguments[DATA], &options.ipc.common);
    int64_t size = table ? measure(state, table, &options.ipc) : -1;
    bow_table_release(table);
    write_options_clear(&options);
    return size < 0 ? NULL : PyLong_FromLongLong(size);
}

int writing_init(PyObject *module, module_state *Py_UNUSED(state)) {
    static PyMethodDef functions[] = {
        KEYWORD_METHOD(
            "write_ipc", write_ipc, 0,
            "write_ipc($module, /, data, sink=None, *, " WRITE_OPTION_DEFAULTS ")\n--\n\n"
            "Writes any Arrow object as IPC, batch by batch.\n\n"
            "`sink` is a path, a writable buffer, a binary file or a socket, and the result is\n"
            "the number of bytes written; without one, the result is the bytes. `format` is\n"
            "\"file\" or \"stream\": by default a file for a path that does not end in .arrows.\n"
            "`compression` is \"zstd\" or \"lz4\". A path is replaced only on success."),
        KEYWORD_METHOD("ipc_size", ipc_size, 0,
                       "ipc_size($module, /, data, *, " WRITE_OPTION_DEFAULTS ")\n--\n\n"
                       "The exact number of bytes that write_ipc gives with the same options."),
        {0},
    };
    return PyModule_AddFunctions(module, functions);
}
