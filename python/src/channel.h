/* A Python file object or socket, as a source or sink of the library's. */
#ifndef BOWSTRING_PYTHON_CHANNEL_H
#define BOWSTRING_PYTHON_CHANNEL_H

#include "errors.h"

/* A source or sink only borrows its channel, so that the owner can show `object` to the garbage
 * collector. */
typedef struct channel {
    PyObject *object;
    bool is_socket;
    bool is_builtin; /* known not to keep the memory that it is shown */
    bool is_cut;     /* a write failed part of the way through */
    int64_t origin;  /* where reading began */
} channel;

/* Each fills a zeroed channel and returns 1, returns 0 if `object` lacks the methods, or returns -1
 * with an exception set. Drop `out->object` afterwards in every case. */
int channel_open_input(channel *out, bow_source_callbacks *callbacks, PyObject *object);
int channel_open_output(channel *out, bow_sink_callbacks *callbacks, PyObject *object);

/* Flushes an output's object, if it has one and that has a buffer. Call it without the GIL. */
bow_status channel_flush(const channel *self, bow_error *error);

#endif
