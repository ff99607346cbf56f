/* Crossing between Python and native code, in both directions and on any thread. */
#ifndef BOWSTRING_PYTHON_GIL_H
#define BOWSTRING_PYTHON_GIL_H

#include "errors.h"

#include <stdatomic.h>

/* Arranges for threads that Python did not start to be turned away once it begins to exit. */
int gil_init(void);

/* ---- From Python into the library ---- */

/* A stretch of work without the GIL. */
typedef struct native_call {
    bow_error error;
    PyObject *exception; /* the first that a callback raised */
    PyThreadState *thread;
    struct native_call *outer;
} native_call;

/* Releases the GIL. */
void call_begin(native_call *call);

/* Takes the GIL back. Unless `status` is BOW_OK it raises what a callback raised, or else the
 * call's error, and returns -1. */
int call_end(native_call *call, module_state *state, bow_status status);

/* Runs a release that may block or call back, without the GIL and out of sight of any exception
 * that is set. The caller need not hold the GIL. */
void release_without_gil(void (*release)(void *), void *object);

/* For bow_options.is_cancelled: runs Python's signal handlers, and is true if one raised. */
bool is_interrupted(void *unused);

/* ---- From a callback into Python ---- */

typedef struct python_entry {
    PyGILState_STATE gil;
    bool is_foreign_thread;
    PyObject *pending;
    native_call *call;
} python_entry;

/* Takes the GIL. It fails only when Python is exiting, and `error` may be NULL. */
bow_status python_enter(python_entry *entry, bow_error *error);

/* Gives the GIL back. An exception raised since python_enter makes the result BOW_IO, is described
 * in `error`, and is kept for the native_call that this thread is in, if there is one. */
bow_status python_leave(python_entry *entry, bow_error *error);

/* Drops a reference from any thread. Once Python is exiting it may do nothing. */
void release_object(void *object);

/* ---- One thread at a time ---- */

/* Lets threads take turns with a reader, writer or decoder. */
typedef struct turn_lock {
    PyThread_type_lock lock;
    atomic_ulong owner;
} turn_lock;

/* Returns -1 with an exception set on failure. */
int turn_lock_init(turn_lock *turn);

/* Frees the lock, even if it is only zeroed. */
void turn_lock_clear(turn_lock *turn);

/* Waits, and must be called without the GIL. It fails if this thread has the turn already, or if a
 * signal handler raises. */
bow_status turn_begin(turn_lock *turn, bow_error *error);

/* Ends a turn that began. */
void turn_end(turn_lock *turn);

#endif
