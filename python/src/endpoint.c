/* Sources and sinks from the objects that users pass: paths, buffers, files and sockets. */
#include "endpoint.h"

#include "arguments.h"
#include "gil.h"

bool is_path(PyObject *object) {
    return PyUnicode_Check(object) ||
           (!PyObject_CheckBuffer(object) && PyObject_HasAttrString(object, "__fspath__"));
}

static int take_path(endpoint *self, PyObject *object) {
    self->given_path = PyOS_FSPath(object);
    return self->given_path && PyUnicode_FSConverter(self->given_path, (void *)&self->path) ? 0
                                                                                            : -1;
}

void name_missing_file(const endpoint *self) {
    if (!self->given_path || !PyErr_ExceptionMatches(PyExc_OSError)) {
        return;
    }
    PyObject *exception = take_exception();
    /* With a filename, the text is made of it and `strerror`, and ours has the path already. */
    PyObject *code = PyObject_GetAttrString(exception, "errno");
    if (code && PyLong_Check(code)) {
        errno = (int)PyLong_AsLong(code);
        Py_DECREF(exception);
        PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, self->given_path);
    } else {
        restore_exception(exception);
    }
    Py_XDECREF(code);
}

/* ---- Sources ---- */

static bow_source *open_path(endpoint *self, module_state *state, bool map,
                             const bow_options *options) {
    const char *path = PyBytes_AS_STRING(self->path);
    bow_source *source = NULL;
    native_call call;
    call_begin(&call);
    bow_status status =
        (map ? bow_source_map : bow_source_open)(&source, path, options, &call.error);
    if (call_end(&call, state, status) < 0 && status == BOW_IO) {
        name_missing_file(self);
    }
    return source;
}

/* A read-only view says nothing about who else can write: only `bytes` never changes. */
static bool is_constant(PyObject *view) {
    PyObject *exporter = view;
    while (exporter && PyMemoryView_Check(exporter)) {
        exporter = PyMemoryView_GET_BASE(exporter);
    }
    return exporter && PyBytes_Check(exporter);
}

static bow_source *open_buffer(module_state *state, PyObject *object, bool share,
                               const bow_options *options) {
    /* The view holds the export, so that the object can be neither resized nor closed. */
    PyObject *view = PyMemoryView_GetContiguous(object, PyBUF_READ, 'C');
    if (!view) {
        return NULL;
    }
    const Py_buffer *memory = PyMemoryView_GET_BUFFER(view);
    bow_loan loan = {release_object, view};
    bow_source *source = NULL;
    bow_error error;
    bow_status status =
        (share || is_constant(view) ? bow_source_share_memory : bow_source_copy_memory)(
            &source, memory->buf, (size_t)memory->len, loan, options, &error);
    check_status(state, status, &error);
    return source;
}

static bow_source *open_input_channel(endpoint *self, module_state *state, PyObject *object,
                                      bool share, const bow_options *options) {
    bow_source_callbacks callbacks;
    int result = channel_open_input(&self->channel, &callbacks, object);
    if (result == 0) {
        refuse_type("source", "a path, a bytes-like object, a binary file or a socket", object);
    } else if (result > 0 && share) {
        PyErr_SetString(PyExc_ValueError, "mmap=True needs a path or a bytes-like object");
    } else if (result > 0) {
        bow_source *source = NULL;
        bow_error error;
        check_status(state, bow_source_create(&source, callbacks, options, &error), &error);
        return source;
    }
    return NULL;
}

bow_source *source_open(endpoint *self, module_state *state, PyObject *object, bool share,
                        const bow_options *options) {
    if (PyObject_CheckBuffer(object)) {
        return open_buffer(state, object, share, options);
    }
    if (is_path(object)) {
        return take_path(self, object) < 0 ? NULL : open_path(self, state, share, options);
    }
    return open_input_channel(self, state, object, share, options);
}

/* ---- Sinks ---- */

int sink_prepare(endpoint *self, PyObject *object) {
    static const char kinds[] = "a path, a writable buffer, a binary file or a socket";
    if (is_path(object)) {
        return take_path(self, object);
    }
    if (PyObject_CheckBuffer(object)) {
        if (PyObject_GetBuffer(object, &self->memory, PyBUF_SIMPLE) < 0) {
            return -1;
        }
        return self->memory.readonly ? refuse_type("sink", kinds, object) : 0;
    }
    int result = channel_open_output(&self->channel, &self->callbacks, object);
    if (result == 0) {
        return refuse_type("sink", kinds, object);
    }
    return result < 0 ? -1 : 0;
}

bow_status sink_open(bow_sink **out, endpoint *self, const bow_options *options, bow_error *error) {
    if (self->path) {
        return bow_sink_open(out, PyBytes_AS_STRING(self->path), options, error);
    }
    if (self->callbacks.context) {
        return bow_sink_create(out, self->callbacks, options, error);
    }
    return bow_sink_to_memory(out, self->memory.buf, (size_t)self->memory.len, options, error);
}

void endpoint_clear(endpoint *self) {
    Py_CLEAR(self->path);
    Py_CLEAR(self->given_path);
    Py_CLEAR(self->channel.object);
    PyBuffer_Release(&self->memory);
}

int endpoint_traverse(endpoint *self, visitproc visit, void *arg) {
    Py_VISIT(self->channel.object);
    return 0;
}
