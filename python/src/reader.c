/* open_ipc and the Reader class. */
#include "reader.h"

#include "arguments.h"
#include "field_object.h"
#include "gil.h"
#include "reading.h"
#include "table_object.h"
#include "tables.h"

typedef struct reader_object {
    PyObject ob_base;
    const bow_schema *schema;
    bow_ipc_format format;
    int64_t n_batches;
    PyObject *footer_metadata;
    endpoint input;
    _Atomic int64_t position;
    atomic_bool is_closed;
    atomic_bool is_handed_over;
    /* The object until it is closed, and the stream it was handed to. The last frees `reader`. */
    atomic_int n_users;
    turn_lock turn; /* for `reader` */
    bow_reader *reader;
} reader_object;

/* ---- Steps without the GIL ---- */

#define NEXT_BATCH (-1)

static bow_status read_batch(const bow_batch **out, reader_object *self, int64_t index,
                             bow_error *error) {
    bow_status status = turn_begin(&self->turn, error);
    if (status != BOW_OK) {
        return status;
    }
    if (!self->reader) {
        status = bow_error_set(error, BOW_MISUSE, "the reader is closed");
    } else {
        status = index == NEXT_BATCH ? bow_reader_next(out, self->reader, error)
                                     : bow_ipc_reader_batch(out, self->reader, index, error);
        bow_ipc_info info;
        bow_ipc_reader_info(&info, self->reader);
        atomic_store_explicit(&self->position, info.position, memory_order_relaxed);
    }
    turn_end(&self->turn);
    return status;
}

/* If it fails, the input stays open until the object is freed. */
static bow_status drop_user(reader_object *self, bow_error *error) {
    if (atomic_fetch_sub(&self->n_users, 1) > 1) {
        return BOW_OK;
    }
    bow_status status = turn_begin(&self->turn, error);
    if (status == BOW_OK) {
        bow_reader *reader = self->reader;
        self->reader = NULL;
        turn_end(&self->turn);
        bow_reader_release(reader);
    }
    return status;
}

/* ---- Handing the batches to a consumer ---- */

static int check_open(reader_object *self) {
    if (atomic_load(&self->is_closed)) {
        PyErr_SetString(state_of((PyObject *)self)->arrow_error, "the reader is closed");
        return -1;
    }
    return 0;
}

static PyObject *refuse_handed_over(PyObject *self) {
    PyErr_SetString(state_of(self)->arrow_error,
                    "the reader's batches have been consumed already, and can be read only once");
    return NULL;
}

static bow_status stream_next(const bow_array **out, void *context, bow_error *error) {
    return read_batch(out, context, NEXT_BATCH, error);
}

static void drop_stream(void *context) { drop_user(context, NULL); }

static void stream_release(void *context) {
    release_without_gil(drop_stream, context);
    release_object(context);
}

bow_reader *reader_hand_over(PyObject *reader) {
    reader_object *self = (reader_object *)reader;
    if (check_open(self) < 0) {
        return NULL;
    }
    if (atomic_exchange(&self->is_handed_over, true)) {
        refuse_handed_over(reader);
        return NULL;
    }
    atomic_fetch_add(&self->n_users, 1);
    bow_reader_callbacks callbacks = {stream_next, stream_release, Py_NewRef(reader)};
    bow_reader *stream = NULL;
    bow_error error;
    bow_status status = bow_reader_create(&stream, self->schema, callbacks, NULL, &error);
    check_status(state_of(reader), status, &error);
    return stream;
}

static PyObject *reader_export_schema(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return capsule_from_field(state_of(self), ((reader_object *)self)->schema);
}

static PyObject *reader_export_stream(PyObject *self, PyObject *const *args, Py_ssize_t nargs,
                                      PyObject *kwnames) {
    module_state *state = state_of(self);
    const bow_schema *own = ((reader_object *)self)->schema;
    const bow_schema *requested = NULL;
    if (parse_requested_schema(&requested, state, own, args, nargs, kwnames) < 0) {
        return NULL;
    }
    bow_reader *stream = reader_hand_over(self);
    if (stream && requested) {
        bow_error error;
        check_status(state, bow_reader_convert(&stream, stream, requested, &error), &error);
    }
    bow_field_release(requested);
    return stream ? capsule_from_reader(state, stream) : NULL;
}

/* ---- Methods ---- */

/* NULL with no exception set at the end. */
static PyObject *read_frame(PyObject *self, int64_t index) {
    module_state *state = state_of(self);
    const bow_batch *batch = NULL;
    native_call call;
    call_begin(&call);
    call_end(&call, state, read_batch(&batch, (reader_object *)self, index, &call.error));
    return wrap_array(state->frame_type, batch);
}

static PyObject *reader_next(PyObject *object) {
    reader_object *self = (reader_object *)object;
    if (check_open(self) < 0) {
        return NULL;
    }
    return atomic_load(&self->is_handed_over) ? refuse_handed_over(object)
                                              : read_frame(object, NEXT_BATCH);
}

static PyObject *reader_batch(PyObject *object, PyObject *argument) {
    reader_object *self = (reader_object *)object;
    if (self->format != BOW_IPC_FILE) {
        PyErr_SetString(state_of(object)->arrow_error,
                        "a stream has no index of its batches: iterate over the reader instead");
        return NULL;
    }
    int64_t index = 0;
    if (check_open(self) < 0 || parse_position(&index, argument, self->n_batches, "batch") < 0) {
        return NULL;
    }
    return read_frame(object, index);
}

static PyObject *reader_close(PyObject *object, PyObject *Py_UNUSED(unused)) {
    reader_object *self = (reader_object *)object;
    if (atomic_exchange(&self->is_closed, true)) {
        Py_RETURN_NONE;
    }
    native_call call;
    call_begin(&call);
    bow_status status = drop_user(self, &call.error);
    return call_end(&call, state_of(object), status) < 0 ? NULL : Py_NewRef(Py_None);
}

/* ---- Attributes ---- */

static PyObject *reader_schema(PyObject *self, void *Py_UNUSED(unused)) {
    return schema_of(state_of(self), ((reader_object *)self)->schema);
}

static PyObject *reader_format(PyObject *self, void *Py_UNUSED(unused)) {
    return PyUnicode_FromString(((reader_object *)self)->format == BOW_IPC_FILE ? "file"
                                                                                : "stream");
}

static PyObject *reader_num_batches(PyObject *self, void *Py_UNUSED(unused)) {
    int64_t count = ((reader_object *)self)->n_batches;
    return count >= 0 ? PyLong_FromLongLong(count) : Py_NewRef(Py_None);
}

static PyObject *reader_footer_metadata(PyObject *self, void *Py_UNUSED(unused)) {
    return PyDict_Copy(((reader_object *)self)->footer_metadata);
}

static PyObject *reader_position(PyObject *self, void *Py_UNUSED(unused)) {
    return PyLong_FromLongLong(atomic_load(&((reader_object *)self)->position));
}

static PyObject *reader_closed(PyObject *self, void *Py_UNUSED(unused)) {
    return PyBool_FromLong(atomic_load(&((reader_object *)self)->is_closed));
}

/* ---- Life cycle ---- */

static int start_reading(reader_object *self, PyObject *const *args, Py_ssize_t nargs,
                         PyObject *kwnames) {
    if (turn_lock_init(&self->turn) < 0) {
        return -1;
    }
    module_state *state = state_of((PyObject *)self);
    self->reader = open_from_arguments(&self->input, state, false, args, nargs, kwnames);
    if (!self->reader) {
        return -1;
    }
    bow_ipc_info info;
    bow_ipc_reader_info(&info, self->reader);
    self->schema = bow_field_retain(bow_reader_field(self->reader));
    self->format = info.format;
    self->n_batches = info.n_batches;
    atomic_init(&self->position, info.position);
    atomic_init(&self->n_users, 1);
    self->footer_metadata = metadata_to_dict(info.footer_metadata);
    return self->footer_metadata ? 0 : -1;
}

static PyObject *open_ipc(PyObject *module, PyObject *const *args, Py_ssize_t nargs,
                          PyObject *kwnames) {
    PyTypeObject *type = ((module_state *)PyModule_GetState(module))->reader_type;
    PyObject *self = type->tp_alloc(type, 0);
    if (self && start_reading((reader_object *)self, args, nargs, kwnames) < 0) {
        Py_CLEAR(self);
    }
    return self;
}

static int reader_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    return endpoint_traverse(&((reader_object *)self)->input, visit, arg);
}

static void reader_dealloc(PyObject *object) {
    reader_object *self = (reader_object *)object;
    PyObject_GC_UnTrack(object);
    bow_reader_release(self->reader);
    bow_field_release(self->schema);
    Py_XDECREF(self->footer_metadata);
    endpoint_clear(&self->input);
    turn_lock_clear(&self->turn);
    free_instance(object);
}

static PyMethodDef reader_methods[] = {
    {"batch", reader_batch, METH_O,
     "batch($self, index, /)\n--\n\nOne batch of a file, without moving the iteration."},
    {"close", reader_close, METH_NOARGS,
     "close($self, /)\n--\n\n"
     "Lets go of the input. A file object or socket stays open, and an export keeps working."},
    {"__enter__", enter_self, METH_NOARGS, "__enter__($self, /)\n--\n\nGives the reader."},
    {"__exit__", reader_close, METH_VARARGS, "__exit__($self, /, *args)\n--\n\nCloses the reader."},
    {"__arrow_c_schema__", reader_export_schema, METH_NOARGS, SCHEMA_METHOD_DOC},
    KEYWORD_METHOD("__arrow_c_stream__", reader_export_stream, 0,
                   "__arrow_c_stream__($self, /, requested_schema=None)\n--\n\n"
                   "Exports the remaining batches, lazily. It can be called once."),
    {0},
};

static PyGetSetDef reader_getters[] = {
    {"schema", reader_schema, NULL, "The Schema of every batch.", NULL},
    {"format", reader_format, NULL, "\"file\" or \"stream\".", NULL},
    {"num_batches", reader_num_batches, NULL, "The batches in a file; None for a stream.", NULL},
    {"footer_metadata", reader_footer_metadata, NULL, "The metadata in a file's footer.", NULL},
    {"position", reader_position, NULL, "The offset of the end of the latest message read.", NULL},
    {"closed", reader_closed, NULL, "Whether close() has been called.", NULL},
    {0},
};

int reader_init(PyObject *module, module_state *state) {
    static PyMethodDef functions[] = {
        KEYWORD_METHOD(
            "open_ipc", open_ipc, 0,
            "open_ipc($module, /, source, *, columns=None, mmap=False, validate='safe', "
            "limits=None, threads=None)\n--\n\n"
            "A lazy Reader of what read_ipc reads.\n\n"
            "On a socket, a file object or a buffer it stops at a stream's end marker, and\n"
            "consumes nothing past it."),
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_doc, "An iterator of a DataFrame for each batch of IPC input, from open_ipc()."},
        {Py_tp_dealloc, reader_dealloc},
        {Py_tp_traverse, reader_traverse},
        {Py_tp_iter, PyObject_SelfIter},
        {Py_tp_iternext, reader_next},
        {Py_tp_methods, reader_methods},
        {Py_tp_getset, reader_getters},
        {0},
    };
    static PyType_Spec spec = {"bowstring.Reader", sizeof(reader_object), 0,
                               CLASS_FLAGS | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                               slots};
    if (add_class(&state->reader_type, module, &spec, NULL) < 0) {
        return -1;
    }
    return PyModule_AddFunctions(module, functions);
}
