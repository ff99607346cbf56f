/* Taking data from any object that speaks the Arrow PyCapsule interface.
 *
 * A producer is imported through a stream of our own, which makes a lone array look like a stream,
 * and sees that the producer's release callbacks never run under the GIL: they may wait for a
 * thread that needs it, and may be reached from any deallocation. */
#include "producer.h"

#include "capsules.h"
#include "compat.h"
#include "gil.h"
#include "reader.h"
#include "table_object.h"

#include <errno.h>

typedef struct producer {
    struct ArrowArrayStream stream; /* released if the producer gave the next two instead */
    struct ArrowSchema schema;
    struct ArrowArray array;
    const producer_checks *checks;
    const bow_field *field; /* for `checks`; the importing reader keeps it alive */
    bow_error failure;      /* of our own, unless its status is BOW_OK */
} producer;

/* ---- Arrays ---- */

static void release_foreign_array(void *array) { bow_c_array_release(array); }

static void release_guarded_array(struct ArrowArray *array) {
    release_without_gil(release_foreign_array, array->private_data);
    PyMem_RawFree(array->private_data);
    array->release = NULL;
}

static bow_status guard_array(struct ArrowArray *array, bow_error *error) {
    struct ArrowArray *original = PyMem_RawMalloc(sizeof *original);
    if (!original) {
        return bow_error_set(error, BOW_NO_MEMORY, "out of memory");
    }
    *original = *array;
    array->private_data = original;
    array->release = release_guarded_array;
    return BOW_OK;
}

/* ---- The stream ---- */

static int producer_get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    producer *self = stream->private_data;
    int code = 0;
    if (self->stream.release) {
        code = self->stream.get_schema(&self->stream, out);
    } else {
        *out = self->schema;
        self->schema.release = NULL;
    }
    if (code == 0 && out->release && self->checks &&
        self->checks->schema(out, &self->failure) != BOW_OK) {
        bow_c_schema_release(out);
        return EINVAL;
    }
    return code;
}

static int producer_get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    producer *self = stream->private_data;
    int code = 0;
    if (self->stream.release) {
        code = self->stream.get_next(&self->stream, out);
    } else {
        *out = self->array;
        self->array.release = NULL;
    }
    if (code != 0 || !out->release) {
        return code;
    }
    if ((self->checks && self->checks->array(self->field, out, &self->failure) != BOW_OK) ||
        guard_array(out, &self->failure) != BOW_OK) {
        bow_c_array_release(out);
        return self->failure.status == BOW_NO_MEMORY ? ENOMEM : EINVAL;
    }
    return 0;
}

static const char *producer_get_last_error(struct ArrowArrayStream *stream) {
    producer *self = stream->private_data;
    if (self->failure.status != BOW_OK) {
        return self->failure.message;
    }
    return self->stream.get_last_error ? self->stream.get_last_error(&self->stream) : NULL;
}

static void free_producer(void *context) {
    producer *self = context;
    bow_c_stream_release(&self->stream);
    bow_c_array_release(&self->array);
    bow_c_schema_release(&self->schema);
    PyMem_RawFree(self);
}

static void producer_release(struct ArrowArrayStream *stream) {
    release_without_gil(free_producer, stream->private_data);
    stream->release = NULL;
}

/* ---- Calling the object ---- */

static int take_stream(producer *self, module_state *state, PyObject *capsule) {
    if (capsule_take_stream(&self->stream, state, capsule) < 0) {
        return -1;
    }
    if (!self->stream.get_schema || !self->stream.get_next) {
        PyErr_SetString(state->invalid_error, "the stream lacks get_schema or get_next");
        return -1;
    }
    return 0;
}

static int take_pair(producer *self, module_state *state, PyObject *pair) {
    if (!PyTuple_Check(pair) || PyTuple_GET_SIZE(pair) != 2) {
        PyErr_Format(PyExc_TypeError,
                     "__arrow_c_array__ must return a pair of capsules, not %.200R", pair);
        return -1;
    }
    if (capsule_take_schema(&self->schema, state, PyTuple_GET_ITEM(pair, 0)) < 0) {
        return -1;
    }
    return capsule_take_array(&self->array, state, PyTuple_GET_ITEM(pair, 1));
}

/* As PyObject_GetOptionalAttr, for the stream method or else the array method. */
static int find_method(PyObject **out, bool *is_stream, module_state *state, PyObject *object) {
    int found = PyObject_GetOptionalAttr(object, state->stream_method, out);
    *is_stream = found != 0;
    return found != 0 ? found : PyObject_GetOptionalAttr(object, state->array_method, out);
}

int is_producer(module_state *state, PyObject *object) {
    PyObject *method = NULL;
    bool is_stream = false;
    int found = find_method(&method, &is_stream, state, object);
    Py_XDECREF(method);
    return found;
}

static int take_from(producer *self, module_state *state, PyObject *object) {
    PyObject *method = NULL;
    bool is_stream = false;
    if (find_method(&method, &is_stream, state, object) == 0) {
        PyErr_Format(PyExc_TypeError,
                     "expected Arrow data, but %.100s has neither __arrow_c_stream__ nor "
                     "__arrow_c_array__",
                     Py_TYPE(object)->tp_name);
    }
    PyObject *exported = method ? PyObject_CallNoArgs(method) : NULL;
    Py_XDECREF(method);
    if (!exported) {
        return -1;
    }
    int result = is_stream ? take_stream(self, state, exported) : take_pair(self, state, exported);
    /* A foreign capsule's destructor may run Python code. */
    PyObject *pending = take_exception();
    Py_DECREF(exported);
    restore_exception(pending);
    return result;
}

bow_reader *producer_open(module_state *state, PyObject *object, const bow_import_options *options,
                          const producer_checks *checks) {
    producer *self = PyMem_RawCalloc(1, sizeof *self);
    if (!self) {
        PyErr_NoMemory();
        return NULL;
    }
    self->checks = checks;
    struct ArrowArrayStream stream = {producer_get_schema, producer_get_next,
                                      producer_get_last_error, producer_release, self};
    if (take_from(self, state, object) < 0) {
        bow_c_stream_release(&stream);
        return NULL;
    }
    bow_reader *reader = NULL;
    native_call call;
    call_begin(&call);
    bow_status status = bow_reader_import(&reader, &stream, options, &call.error);
    if (call_end(&call, state, status) == 0) {
        self->field = bow_reader_field(reader);
    }
    return reader;
}

bow_reader *batches_open(module_state *state, PyObject *object, const bow_options *options) {
    if (Py_IS_TYPE(object, state->reader_type)) {
        return reader_hand_over(object);
    }
    if (Py_IS_TYPE(object, state->frame_type)) {
        bow_reader *reader = NULL;
        bow_error error;
        check_status(state, bow_table_read(&reader, table_of(object), &error), &error);
        return reader;
    }
    bow_import_options import = {.common = *options, .share = true, .as_batch = true};
    return producer_open(state, object, &import, NULL);
}
