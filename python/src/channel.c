/* A Python file object or socket, as a source or sink of the library's.
 *
 * All goes through the object's methods, never its descriptor, so that its buffer, its timeout and
 * any TLS or compression around it stay in play. */
#include "channel.h"

#include "gil.h"

#include <errno.h>

/* An object that might keep what it is given gets copies, small enough to stay in the cache. The
 * others see our memory, in pieces small enough for Ctrl-C to be heard between them. */
#define COPIED_PIECE ((size_t)256 << 10)
#define LENT_PIECE ((size_t)32 << 20)

static Py_ssize_t piece_size(const channel *self, size_t wanted) {
    return (Py_ssize_t)Py_MIN(wanted, self->is_builtin ? LENT_PIECE : COPIED_PIECE);
}

static Py_ssize_t refuse_to_block(void) {
    PyObject *exception =
        PyObject_CallFunction(PyExc_BlockingIOError, "is", EAGAIN, "the file is not ready");
    if (exception) {
        PyErr_SetObject(PyExc_BlockingIOError, exception);
        Py_DECREF(exception);
    }
    return -1;
}

/* Takes what a read or write of up to `most` bytes returned. -1 means an exception. */
static Py_ssize_t count_of(PyObject *result, Py_ssize_t most) {
    if (!result) {
        return -1;
    }
    Py_ssize_t count = result == Py_None ? refuse_to_block() : PyNumber_AsSsize_t(result, NULL);
    Py_DECREF(result);
    if (!PyErr_Occurred() && (count < 0 || count > most)) {
        PyErr_Format(PyExc_OSError, "the file reported %zd bytes of at most %zd", count, most);
        return -1;
    }
    return count;
}

/* ---- Reading ---- */

static Py_ssize_t read_in_place(const channel *self, char *buffer, Py_ssize_t size) {
    return count_of(PyObject_CallMethod(self->object, self->is_socket ? "recv_into" : "readinto",
                                        "N", PyMemoryView_FromMemory(buffer, size, PyBUF_WRITE)),
                    size);
}

static Py_ssize_t read_and_copy(const channel *self, char *buffer, Py_ssize_t size) {
    PyObject *piece =
        PyObject_CallMethod(self->object, self->is_socket ? "recv" : "read", "n", size);
    Py_buffer view;
    Py_ssize_t count = -1;
    if (piece == Py_None) {
        refuse_to_block();
    } else if (piece && PyObject_GetBuffer(piece, &view, PyBUF_SIMPLE) == 0) {
        if (view.len > size) {
            PyErr_Format(PyExc_OSError, "the file gave %zd bytes of at most %zd", view.len, size);
        } else {
            count = view.len;
            memcpy(buffer, view.buf, (size_t)count);
        }
        PyBuffer_Release(&view);
    }
    Py_XDECREF(piece);
    return count;
}

static bow_status channel_read(size_t *count, void *context, void *buffer, size_t capacity,
                               bow_error *error) {
    const channel *self = context;
    python_entry entry;
    bow_status status = python_enter(&entry, error);
    if (status != BOW_OK) {
        return status;
    }
    Py_ssize_t size = piece_size(self, capacity);
    if (PyErr_CheckSignals() == 0) {
        size = (self->is_builtin ? read_in_place : read_and_copy)(self, buffer, size);
    }
    *count = PyErr_Occurred() ? 0 : (size_t)size;
    return python_leave(&entry, error);
}

static int seek_to(const channel *self, int64_t position, int whence) {
    PyObject *result = PyObject_CallMethod(self->object, "seek", "Li", (long long)position, whence);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static int tell(int64_t *out, const channel *self) {
    PyObject *result = PyObject_CallMethod(self->object, "tell", NULL);
    *out = result ? PyLong_AsLongLong(result) : -1;
    Py_XDECREF(result);
    return PyErr_Occurred() ? -1 : 0;
}

static bow_status channel_seek(void *context, int64_t position, bow_error *error) {
    const channel *self = context;
    python_entry entry;
    bow_status status = python_enter(&entry, error);
    if (status != BOW_OK) {
        return status;
    }
    seek_to(self, (int64_t)((uint64_t)self->origin + (uint64_t)position), SEEK_SET);
    return python_leave(&entry, error);
}

/* Whether the object is exactly an instance of a class that a module, already loaded, defines. */
static bool is_exactly(PyObject *object, const char *module_name, const char *class_name) {
    PyObject *module = PyMapping_GetItemString(PyImport_GetModuleDict(), module_name);
    PyObject *type = module ? PyObject_GetAttrString(module, class_name) : NULL;
    bool is_match = type == (PyObject *)Py_TYPE(object);
    Py_XDECREF(type);
    Py_XDECREF(module);
    PyErr_Clear();
    return is_match;
}

/* These seek by decompressing all that they pass, and gzip offers to even over a pipe. */
static bool is_decompressor(PyObject *object) {
    return is_exactly(object, "gzip", "GzipFile") || is_exactly(object, "bz2", "BZ2File") ||
           is_exactly(object, "lzma", "LZMAFile") ||
           is_exactly(object, "compression.zstd", "ZstdFile");
}

/* 1, 0, or -1 with an exception set. */
static int is_seekable(const channel *self) {
    if (self->is_socket || (!self->is_builtin && is_decompressor(self->object)) ||
        !PyObject_HasAttrString(self->object, "seekable")) {
        return 0;
    }
    PyObject *answer = PyObject_CallMethod(self->object, "seekable", NULL);
    int truth = answer ? PyObject_IsTrue(answer) : -1;
    Py_XDECREF(answer);
    return truth;
}

static int offer_seeking(channel *self, bow_source_callbacks *callbacks) {
    int64_t end = 0;
    if (tell(&self->origin, self) < 0 || seek_to(self, 0, SEEK_END) < 0 || tell(&end, self) < 0 ||
        seek_to(self, self->origin, SEEK_SET) < 0) {
        return -1;
    }
    callbacks->seek = channel_seek;
    callbacks->size = self->origin >= 0 && end > self->origin ? end - self->origin : 0;
    return 1;
}

static int open_channel(channel *out, PyObject *object, const char *file_method,
                        const char *socket_method) {
    const char *class_name = Py_TYPE(object)->tp_name;
    if (strcmp(class_name, "_io.TextIOWrapper") == 0 || strcmp(class_name, "_io.StringIO") == 0) {
        PyErr_SetString(PyExc_TypeError, "the file must be opened in binary mode");
        return -1;
    }
    out->is_socket = !PyObject_HasAttrString(object, file_method);
    if (out->is_socket && !PyObject_HasAttrString(object, socket_method)) {
        return 0;
    }
    out->object = Py_NewRef(object);
    out->is_builtin = out->is_socket ? is_exactly(object, "socket", "socket")
                                     : strncmp(class_name, "_io.", strlen("_io.")) == 0;
    return 1;
}

int channel_open_input(channel *out, bow_source_callbacks *callbacks, PyObject *object) {
    *callbacks = (bow_source_callbacks){.read = channel_read, .context = out};
    int result = open_channel(out, object, "read", "recv");
    int can_seek = result > 0 ? is_seekable(out) : 0;
    if (can_seek > 0) {
        return offer_seeking(out, callbacks);
    }
    return can_seek < 0 ? -1 : result;
}

/* ---- Writing ---- */

/* A raw file's None means that it took nothing. From any other `write` it means no more than that
 * the author returned nothing. */
static int is_raw_file(PyObject *object) {
    PyObject *io = PyImport_ImportModule("io");
    PyObject *base = io ? PyObject_GetAttrString(io, "RawIOBase") : NULL;
    int is_raw = base ? PyObject_IsInstance(object, base) : -1;
    Py_XDECREF(base);
    Py_XDECREF(io);
    return is_raw;
}

static Py_ssize_t write_piece(const channel *self, const char *data, Py_ssize_t size) {
    PyObject *piece = self->is_builtin ? PyMemoryView_FromMemory((char *)data, size, PyBUF_READ)
                                       : PyBytes_FromStringAndSize(data, size);
    PyObject *result =
        PyObject_CallMethod(self->object, self->is_socket ? "send" : "write", "N", piece);
    if (result == Py_None) {
        Py_DECREF(result);
        int is_raw = is_raw_file(self->object);
        if (is_raw > 0) {
            return refuse_to_block();
        }
        return is_raw < 0 ? -1 : size;
    }
    Py_ssize_t count = count_of(result, size);
    if (count == 0) {
        PyErr_SetString(PyExc_OSError, "the file accepts no more bytes");
        return -1;
    }
    return count;
}

static bow_status channel_write(void *context, const void *data, size_t size, bow_error *error) {
    channel *self = context;
    /* The output needs no further mark of its failure, and writing one could block again. */
    if (self->is_cut) {
        return bow_error_set(error, BOW_IO, "an earlier write failed");
    }
    python_entry entry;
    bow_status status = python_enter(&entry, error);
    if (status != BOW_OK) {
        return status;
    }
    size_t done = 0;
    while (done < size && PyErr_CheckSignals() == 0) {
        Py_ssize_t count =
            write_piece(self, (const char *)data + done, piece_size(self, size - done));
        if (count < 0) {
            break;
        }
        done += (size_t)count;
    }
    self->is_cut = done > 0 && done < size;
    return python_leave(&entry, error);
}

int channel_open_output(channel *out, bow_sink_callbacks *callbacks, PyObject *object) {
    *callbacks = (bow_sink_callbacks){.write = channel_write, .context = out};
    return open_channel(out, object, "write", "send");
}

bow_status channel_flush(const channel *self, bow_error *error) {
    if (!self->object || self->is_socket) {
        return BOW_OK;
    }
    python_entry entry;
    bow_status status = python_enter(&entry, error);
    if (status != BOW_OK) {
        return status;
    }
    if (PyObject_HasAttrString(self->object, "flush")) {
        Py_XDECREF(PyObject_CallMethod(self->object, "flush", NULL));
    }
    return python_leave(&entry, error);
}
