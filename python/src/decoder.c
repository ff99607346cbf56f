/* The Decoder class, for event loops. */
#include "field_object.h"
#include "gil.h"
#include "options.h"
#include "table_object.h"

typedef struct decoder_object {
    PyObject ob_base;
    _Atomic(const bow_schema *) schema; /* the decoder's */
    _Atomic int64_t position;
    atomic_bool has_ended;
    turn_lock turn; /* for `decoder` */
    bow_ipc_decoder *decoder;
} decoder_object;

static PyObject *decoder_construct(PyObject *type, PyObject *const *args, size_t nargsf,
                                   PyObject *kwnames) {
    static const signature expected = {"Decoder", 0, 0, {READ_OPTION_NAMES}};
    PyObject *arguments[MAX_PARAMETERS] = {0};
    read_options options;
    if (parse_arguments(arguments, &expected, args, PyVectorcall_NARGS(nargsf), kwnames) < 0 ||
        parse_read_options(&options, arguments) < 0) {
        return NULL;
    }
    decoder_object *self = (decoder_object *)PyType_GenericAlloc((PyTypeObject *)type, 0);
    bow_error error;
    if (self &&
        (turn_lock_init(&self->turn) < 0 ||
         check_status(class_state(type),
                      bow_ipc_decoder_create(&self->decoder, &options.ipc, &error), &error) < 0)) {
        Py_CLEAR(self);
    }
    read_options_clear(&options);
    return (PyObject *)self;
}

static void decoder_dealloc(PyObject *object) {
    decoder_object *self = (decoder_object *)object;
    bow_ipc_decoder_release(self->decoder);
    turn_lock_clear(&self->turn);
    free_instance(object);
}

/* One piece of input, and the batches that it completes. */
typedef struct feeding {
    bow_ipc_decoder *decoder;
    bow_string input;
    const bow_batch **batches;
    size_t count;
    size_t capacity;
} feeding;

static bow_status make_room(feeding *feed, bow_error *error) {
    if (feed->count < feed->capacity) {
        return BOW_OK;
    }
    size_t capacity = feed->capacity * 2 + 8;
    void *grown = PyMem_RawRealloc((void *)feed->batches, capacity * sizeof *feed->batches);
    if (!grown) {
        return bow_error_set(error, BOW_NO_MEMORY, "out of memory");
    }
    feed->batches = (const bow_batch **)grown;
    feed->capacity = capacity;
    return BOW_OK;
}

static bow_status push_all(feeding *feed, bow_error *error) {
    bow_status status = BOW_OK;
    while (status == BOW_OK && feed->input.size > 0 && !bow_ipc_decoder_ended(feed->decoder)) {
        const bow_batch *batch = NULL;
        status = make_room(feed, error);
        if (status == BOW_OK) {
            status = bow_ipc_decoder_push(&batch, feed->decoder, &feed->input, error);
        }
        if (batch) {
            feed->batches[feed->count++] = batch;
        }
    }
    return status;
}

static bow_status take_turn_feeding(decoder_object *self, feeding *feed, bow_error *error) {
    bow_status status = turn_begin(&self->turn, error);
    if (status != BOW_OK) {
        return status;
    }
    size_t offered = feed->input.size;
    status = bow_ipc_decoder_ended(self->decoder) && offered > 0
                 ? bow_error_set(error, BOW_MISUSE, "the stream has ended")
                 : push_all(feed, error);
    atomic_fetch_add(&self->position, (int64_t)(offered - feed->input.size));
    atomic_store(&self->schema, bow_ipc_decoder_schema(self->decoder));
    atomic_store(&self->has_ended, bow_ipc_decoder_ended(self->decoder));
    turn_end(&self->turn);
    return status;
}

static PyObject *frames_of(module_state *state, const feeding *feed) {
    PyObject *frames = PyList_New((Py_ssize_t)feed->count);
    for (size_t i = 0; frames && i < feed->count; i++) {
        PyObject *frame = wrap_array(state->frame_type, bow_array_retain(feed->batches[i]));
        PyList_SET_ITEM(frames, (Py_ssize_t)i, frame);
        if (!frame) {
            Py_CLEAR(frames);
        }
    }
    return frames;
}

static PyObject *decoder_feed(PyObject *object, PyObject *data) {
    decoder_object *self = (decoder_object *)object;
    module_state *state = state_of(object);
    Py_buffer view;
    if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE) < 0) {
        return NULL;
    }
    feeding feed = {.decoder = self->decoder, .input = {view.buf, (size_t)view.len}};
    native_call call;
    call_begin(&call);
    bow_status status = take_turn_feeding(self, &feed, &call.error);
    PyObject *frames = call_end(&call, state, status) < 0 ? NULL : frames_of(state, &feed);
    for (size_t i = 0; i < feed.count; i++) {
        bow_array_release(feed.batches[i]);
    }
    PyMem_RawFree((void *)feed.batches);
    PyBuffer_Release(&view);
    return frames;
}

static PyObject *decoder_finish(PyObject *object, PyObject *Py_UNUSED(unused)) {
    decoder_object *self = (decoder_object *)object;
    native_call call;
    call_begin(&call);
    bow_status status = turn_begin(&self->turn, &call.error);
    if (status == BOW_OK) {
        status = bow_ipc_decoder_finish(self->decoder, &call.error);
        turn_end(&self->turn);
    }
    return call_end(&call, state_of(object), status) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *decoder_schema(PyObject *self, void *Py_UNUSED(unused)) {
    const bow_schema *schema = atomic_load(&((decoder_object *)self)->schema);
    return schema ? schema_of(state_of(self), schema) : Py_NewRef(Py_None);
}

static PyObject *decoder_ended(PyObject *self, void *Py_UNUSED(unused)) {
    return PyBool_FromLong(atomic_load(&((decoder_object *)self)->has_ended));
}

static PyObject *decoder_position(PyObject *self, void *Py_UNUSED(unused)) {
    return PyLong_FromLongLong(atomic_load(&((decoder_object *)self)->position));
}

static PyMethodDef decoder_methods[] = {
    {"feed", decoder_feed, METH_O,
     "feed($self, data, /)\n--\n\n"
     "Takes the next bytes, and returns a DataFrame for each batch that they complete.\n\n"
     "Bytes after the end marker are left alone; `position` tells where they start."},
    {"finish", decoder_finish, METH_NOARGS,
     "finish($self, /)\n--\n\n"
     "Says that no more will come. Raises TruncatedError unless a stream may end here."},
    {0},
};

static PyGetSetDef decoder_getters[] = {
    {"schema", decoder_schema, NULL, "The Schema, or None until it has arrived.", NULL},
    {"ended", decoder_ended, NULL, "Whether the end marker has arrived.", NULL},
    {"position", decoder_position, NULL, "The number of bytes consumed.", NULL},
    {0},
};

int decoder_init(PyObject *module, module_state *state) {
    static PyType_Slot slots[] = {
        {Py_tp_doc, "Decoder(*, columns=None, validate='safe', limits=None, threads=None)\n--\n\n"
                    "Decodes one IPC stream that arrives in pieces of any size, doing no I/O."},
        {Py_tp_new, construct_by_vectorcall},
        {Py_tp_dealloc, decoder_dealloc},
        {Py_tp_methods, decoder_methods},
        {Py_tp_getset, decoder_getters},
        {0},
    };
    static PyType_Spec spec = {"bowstring.Decoder", sizeof(decoder_object), 0, CLASS_FLAGS, slots};
    return add_class(&state->decoder_type, module, &spec, decoder_construct);
}
