/* The Writer class. */
#include "endpoint.h"
#include "field_object.h"
#include "gil.h"
#include "module.h"
#include "options.h"
#include "producer.h"

typedef struct writer_object {
    PyObject ob_base;
    const bow_schema *schema;
    bow_options options; /* for importing what is written */
    _Atomic int64_t position;
    atomic_bool is_closed;
    turn_lock turn; /* for the rest */
    bow_ipc_writer *writer;
    endpoint output;
} writer_object;

/* ---- Writing ---- */

typedef struct labelling {
    bow_reader *source;
    bow_metadata metadata;
} labelling;

static bow_status labelling_next(const bow_array **out, void *context, bow_error *error) {
    const labelling *self = context;
    const bow_batch *batch = NULL;
    bow_status status = bow_reader_next(&batch, self->source, error);
    if (batch) {
        status = bow_batch_with_metadata(out, batch, self->metadata, error);
        bow_array_release(batch);
    }
    return status;
}

static bow_status write_labelled(bow_ipc_writer *writer, bow_reader *batches, bow_metadata metadata,
                                 bow_error *error) {
    labelling context = {batches, metadata};
    bow_reader_callbacks callbacks = {.next = labelling_next, .context = &context};
    bow_reader *labelled = NULL;
    bow_status status =
        bow_reader_create(&labelled, bow_reader_field(batches), callbacks, NULL, error);
    if (status == BOW_OK) {
        status = bow_ipc_writer_write_all(writer, labelled, error);
        bow_reader_release(labelled);
    }
    return status;
}

static bow_status write_batches(writer_object *self, bow_reader *batches,
                                const metadata_argument *metadata, bow_error *error) {
    if (!self->writer) {
        return bow_error_set(error, BOW_MISUSE, "the writer is closed");
    }
    bow_status status = metadata->items
                            ? write_labelled(self->writer, batches, metadata->pairs, error)
                            : bow_ipc_writer_write_all(self->writer, batches, error);
    atomic_store(&self->position, bow_ipc_writer_position(self->writer));
    return status == BOW_OK ? channel_flush(&self->output.channel, error) : status;
}

static PyObject *writer_write(PyObject *object, PyObject *const *args, Py_ssize_t nargs,
                              PyObject *kwnames) {
    static const signature expected = {"write", 1, 1, {"data", "metadata"}};
    enum { DATA, METADATA };
    writer_object *self = (writer_object *)object;
    module_state *state = state_of(object);
    PyObject *arguments[MAX_PARAMETERS] = {0};
    metadata_argument metadata = {0};
    bow_reader *batches = NULL;
    if (parse_arguments(arguments, &expected, args, nargs, kwnames) == 0 &&
        parse_metadata(&metadata, arguments[METADATA]) == 0) {
        batches = batches_open(state, arguments[DATA], &self->options);
    }
    int result = -1;
    if (batches) {
        native_call call;
        call_begin(&call);
        bow_status status = turn_begin(&self->turn, &call.error);
        if (status == BOW_OK) {
            status = write_batches(self, batches, &metadata, &call.error);
            turn_end(&self->turn);
        }
        bow_reader_release(batches);
        result = call_end(&call, state, status);
    }
    metadata_argument_clear(&metadata);
    return result < 0 ? NULL : Py_NewRef(Py_None);
}

/* ---- Ending ---- */

static bow_status finish_output(writer_object *self, bow_error *error) {
    bow_status status = bow_ipc_writer_finish(self->writer, error);
    atomic_store(&self->position, bow_ipc_writer_position(self->writer));
    return status == BOW_OK ? channel_flush(&self->output.channel, error) : status;
}

static void release_writer(void *writer) { bow_ipc_writer_release(writer); }

/* For the one thread that took `writer` from the object. A buffer is free to be resized after. */
static void release_output(writer_object *self, bow_ipc_writer *writer) {
    release_without_gil(release_writer, writer);
    endpoint_clear(&self->output);
}

static PyObject *end_writing(PyObject *object, bool should_finish) {
    writer_object *self = (writer_object *)object;
    bow_ipc_writer *writer = NULL;
    native_call call;
    call_begin(&call);
    bow_status status = turn_begin(&self->turn, &call.error);
    if (status == BOW_OK) {
        writer = self->writer;
        if (writer && should_finish) {
            status = finish_output(self, &call.error);
        }
        self->writer = NULL;
        atomic_store(&self->is_closed, true);
        turn_end(&self->turn);
    }
    int result = call_end(&call, state_of(object), status);
    if (writer) {
        release_output(self, writer);
    }
    return result < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *writer_close(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return end_writing(self, true);
}

static PyObject *writer_abort(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return end_writing(self, false);
}

static PyObject *writer_exit(PyObject *self, PyObject *args) {
    return end_writing(self, PyTuple_GET_SIZE(args) == 0 || PyTuple_GET_ITEM(args, 0) == Py_None);
}

/* ---- Life cycle ---- */

static int open_output(writer_object *self, bool append, const bow_ipc_write_options *options) {
    if (append && !self->output.path) {
        PyErr_SetString(PyExc_ValueError, "append=True needs a path");
        return -1;
    }
    bow_sink *sink = NULL;
    bow_status status = BOW_OK;
    native_call call;
    call_begin(&call);
    if (append) {
        status = bow_ipc_writer_append(&self->writer, PyBytes_AS_STRING(self->output.path),
                                       self->schema, options, &call.error);
    } else {
        status = sink_open(&sink, &self->output, &options->common, &call.error);
    }
    bool is_missing = !append && status == BOW_IO;
    if (sink) {
        status = bow_ipc_writer_open(&self->writer, sink, self->schema, options, &call.error);
    }
    if (call_end(&call, state_of((PyObject *)self), status) < 0) {
        if (is_missing) {
            name_missing_file(&self->output);
        }
        return -1;
    }
    self->options = options->common;
    atomic_init(&self->position, bow_ipc_writer_position(self->writer));
    return 0;
}

static int start_writing(writer_object *self, PyObject *const *args, Py_ssize_t nargs,
                         PyObject *kwnames) {
    static const signature expected = {
        "Writer", 2, 2, {"sink", "schema", "append", WRITE_OPTION_NAMES}};
    enum { SINK, SCHEMA, APPEND, OPTIONS };
    PyObject *arguments[MAX_PARAMETERS] = {0};
    bool append = false;
    if (parse_arguments(arguments, &expected, args, nargs, kwnames) < 0 ||
        parse_flag(&append, arguments[APPEND]) < 0 || turn_lock_init(&self->turn) < 0 ||
        sink_prepare(&self->output, arguments[SINK]) < 0) {
        return -1;
    }
    self->schema = parse_schema(state_of((PyObject *)self), arguments[SCHEMA]);
    write_options options;
    if (!self->schema ||
        parse_write_options(&options, &arguments[OPTIONS], self->output.path) < 0) {
        return -1;
    }
    int result = open_output(self, append, &options.ipc);
    write_options_clear(&options);
    return result;
}

static PyObject *writer_construct(PyObject *type, PyObject *const *args, size_t nargsf,
                                  PyObject *kwnames) {
    PyObject *self = PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (self &&
        start_writing((writer_object *)self, args, PyVectorcall_NARGS(nargsf), kwnames) < 0) {
        Py_CLEAR(self);
    }
    return self;
}

static void writer_finalize(PyObject *object) {
    writer_object *self = (writer_object *)object;
    bow_ipc_writer *writer = self->writer;
    if (!writer) {
        return;
    }
    self->writer = NULL;
    atomic_store(&self->is_closed, true);
    PyObject *pending = take_exception();
    release_output(self, writer);
    if (PyErr_WarnEx(PyExc_ResourceWarning,
                     "a bowstring.Writer was never closed, so its output was abandoned", 1) < 0) {
        PyErr_WriteUnraisable(NULL);
    }
    restore_exception(pending);
}

static int writer_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    return endpoint_traverse(&((writer_object *)self)->output, visit, arg);
}

static void writer_dealloc(PyObject *object) {
    writer_object *self = (writer_object *)object;
    if (PyObject_CallFinalizerFromDealloc(object) < 0) {
        return;
    }
    PyObject_GC_UnTrack(object);
    endpoint_clear(&self->output);
    bow_field_release(self->schema);
    turn_lock_clear(&self->turn);
    free_instance(object);
}

/* ---- Attributes ---- */

static PyObject *writer_schema(PyObject *self, void *Py_UNUSED(unused)) {
    return schema_of(state_of(self), ((writer_object *)self)->schema);
}

static PyObject *writer_position(PyObject *self, void *Py_UNUSED(unused)) {
    return PyLong_FromLongLong(atomic_load(&((writer_object *)self)->position));
}

static PyObject *writer_closed(PyObject *self, void *Py_UNUSED(unused)) {
    return PyBool_FromLong(atomic_load(&((writer_object *)self)->is_closed));
}

static PyMethodDef writer_methods[] = {
    KEYWORD_METHOD(
        "write", writer_write, 0,
        "write($self, /, data, *, metadata=None)\n--\n\n"
        "Writes the batches of any Arrow object, each with `metadata` in its message.\n\n"
        "Data of another type than the schema's is refused, and changes nothing."),
    {"close", writer_close, METH_NOARGS,
     "close($self, /)\n--\n\nFinishes the output. A file object or socket stays open."},
    {"abort", writer_abort, METH_NOARGS,
     "abort($self, /)\n--\n\n"
     "Gives up: a path keeps its old contents, and any other sink ends with a cut message."},
    {"__enter__", enter_self, METH_NOARGS, "__enter__($self, /)\n--\n\nGives the writer."},
    {"__exit__", writer_exit, METH_VARARGS,
     "__exit__($self, /, *args)\n--\n\nCloses the writer, or after an exception aborts it."},
    {0},
};

static PyGetSetDef writer_getters[] = {
    {"schema", writer_schema, NULL, "The Schema of every batch.", NULL},
    {"position", writer_position, NULL, "The number of bytes written so far.", NULL},
    {"closed", writer_closed, NULL, "Whether the writer has been closed or aborted.", NULL},
    {0},
};

int writer_init(PyObject *module, module_state *state) {
    static PyType_Slot slots[] = {
        {Py_tp_doc, "Writer(sink, schema, *, append=False, " WRITE_OPTION_DEFAULTS ")\n--\n\n"
                    "Writes IPC a piece at a time, with the sinks and options of write_ipc.\n\n"
                    "append=True adds to the stream or file at a path, in place. Output that is\n"
                    "not closed never looks complete."},
        {Py_tp_new, construct_by_vectorcall},
        {Py_tp_dealloc, writer_dealloc},
        {Py_tp_finalize, writer_finalize},
        {Py_tp_traverse, writer_traverse},
        {Py_tp_methods, writer_methods},
        {Py_tp_getset, writer_getters},
        {0},
    };
    static PyType_Spec spec = {"bowstring.Writer", sizeof(writer_object), 0,
                               CLASS_FLAGS | Py_TPFLAGS_HAVE_GC, slots};
    return add_class(&state->writer_type, module, &spec, writer_construct);
}
