/* Sources and sinks from the objects that users pass: paths, buffers, files and sockets. */
#ifndef BOWSTRING_PYTHON_ENDPOINT_H
#define BOWSTRING_PYTHON_ENDPOINT_H

#include "channel.h"

/* What a source or sink needs to stay alive. Start with it zeroed, do not move it, and clear it
 * after the source or sink has gone, even if opening failed. */
typedef struct endpoint {
    PyObject *path; /* as bytes */
    PyObject *given_path;
    Py_buffer memory; /* of a sink */
    channel channel;
    bow_sink_callbacks callbacks;
} endpoint;

/* Whether the object is a str or an os.PathLike. `bytes` are data, never a path. */
bool is_path(PyObject *object);

/* A source, or NULL with an exception set. `share` maps a path, and shares even a buffer that could
 * change. */
bow_source *source_open(endpoint *self, module_state *state, PyObject *object, bool share,
                        const bow_options *options);

/* Sees what kind of sink `object` is, without changing it. Returns -1 with an exception set. */
int sink_prepare(endpoint *self, PyObject *object);

/* Opens a prepared sink. Call it without the GIL. */
bow_status sink_open(bow_sink **out, endpoint *self, const bow_options *options, bow_error *error);

/* Gives a path that could not be opened to the OSError that is set, as `filename`. */
void name_missing_file(const endpoint *self);

/* Drops what the endpoint holds, and may be called twice. */
void endpoint_clear(endpoint *self);

/* For a Py_tp_traverse. */
int endpoint_traverse(endpoint *self, visitproc visit, void *arg);

#endif
