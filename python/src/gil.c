/* Crossing between Python and native code, in both directions and on any thread. */
#include "gil.h"

#include "compat.h"

#include <errno.h>
#include <time.h>

/* Checking for signals takes the GIL, which is nearly free or, while another thread runs Python,
 * costs milliseconds. So each check is followed by a rest in proportion to what it took. */
#define REST_PER_CHECK 200
#define LONGEST_REST_NANOSECONDS 200000000

#define TURN_WAIT_MICROSECONDS 50000
#define EXIT_WAIT_MILLISECONDS 1000

static _Thread_local native_call *current_call;
static _Thread_local int64_t next_signal_check;

/* These belong to the process, since exports outlive the module. */
static atomic_bool is_exiting;
static atomic_int foreign_threads_inside;

/* ---- Exit ---- */

/* Later in the exit, Python ends or hangs any thread that asks for the GIL, and that thread's owner
 * may be waiting for it. So those inside are given time to leave, and no more are let in. */
static PyObject *close_to_foreign_threads(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(args)) {
    atomic_store(&is_exiting, true);
    PyThread_type_lock timer = PyThread_allocate_lock();
    if (!timer) {
        return PyErr_NoMemory();
    }
    PyThreadState *thread = PyEval_SaveThread();
    PyThread_acquire_lock(timer, WAIT_LOCK);
    for (int i = 0; i < EXIT_WAIT_MILLISECONDS && atomic_load(&foreign_threads_inside) > 0; i++) {
        PyThread_acquire_lock_timed(timer, 1000, 0);
    }
    PyThread_release_lock(timer);
    PyThread_free_lock(timer);
    PyEval_RestoreThread(thread);
    Py_RETURN_NONE;
}

int gil_init(void) {
    static PyMethodDef hook = {"close_to_foreign_threads", close_to_foreign_threads, METH_NOARGS,
                               NULL};
    atomic_store(&is_exiting, false);
    PyObject *atexit = PyImport_ImportModule("atexit");
    if (!atexit) {
        return -1;
    }
    PyObject *result = PyObject_CallMethod(atexit, "register", "N", PyCFunction_New(&hook, NULL));
    Py_DECREF(atexit);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

/* ---- From Python into the library ---- */

/* For an exception that has nowhere to go. Ctrl-C is not lost: it is raised at the next chance. */
static void discard_exception(PyObject *exception) {
    if (exception && PyErr_GivenExceptionMatches(exception, PyExc_KeyboardInterrupt)) {
        PyErr_SetInterrupt();
    }
    Py_XDECREF(exception);
}

void call_begin(native_call *call) {
    call->exception = NULL;
    call->outer = current_call;
    current_call = call;
    call->thread = PyEval_SaveThread();
}

int call_end(native_call *call, module_state *state, bow_status status) {
    PyEval_RestoreThread(call->thread);
    current_call = call->outer;
    if (status == BOW_OK) {
        discard_exception(call->exception);
    } else if (call->exception) {
        restore_exception(call->exception);
    }
    return check_status(state, status, &call->error);
}

static bool holds_gil(void) {
    PyThreadState *own = PyGILState_GetThisThreadState();
    return own && own == PyThreadState_GetUnchecked();
}

void release_without_gil(void (*release)(void *), void *object) {
    if (!holds_gil()) {
        release(object);
        return;
    }
    PyObject *pending = take_exception();
    native_call call;
    call_begin(&call);
    release(object);
    call_end(&call, NULL, BOW_OK);
    restore_exception(pending);
}

static int64_t nanoseconds_now(void) {
    struct timespec now = {0};
    (void)timespec_get(&now, TIME_UTC);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

bool is_interrupted(void *Py_UNUSED(unused)) {
    /* A system call that a signal ended is about to be tried again, and may then block for good. */
    bool is_urgent = errno == EINTR;
    int64_t start = nanoseconds_now();
    int64_t rest_left = next_signal_check - start; /* out of range if the clock was set back */
    if (!is_urgent && rest_left > 0 && rest_left <= LONGEST_REST_NANOSECONDS) {
        return false;
    }
    python_entry entry;
    if (!PyGILState_GetThisThreadState() || python_enter(&entry, NULL) != BOW_OK) {
        return false;
    }
    PyErr_CheckSignals();
    bool has_raised = python_leave(&entry, NULL) != BOW_OK;
    int64_t end = nanoseconds_now();
    next_signal_check = end + Py_MIN((end - start) * REST_PER_CHECK, LONGEST_REST_NANOSECONDS);
    errno = 0;
    return has_raised;
}

/* ---- From a callback into Python ---- */

bow_status python_enter(python_entry *entry, bow_error *error) {
    entry->is_foreign_thread = !PyGILState_GetThisThreadState();
    if (entry->is_foreign_thread) {
        atomic_fetch_add(&foreign_threads_inside, 1);
        if (atomic_load(&is_exiting)) {
            atomic_fetch_sub(&foreign_threads_inside, 1);
            bow_error_set(error, BOW_CANCELLED, "Python is exiting");
            return BOW_CANCELLED;
        }
    }
    entry->gil = PyGILState_Ensure();
    entry->pending = take_exception();
    entry->call = current_call;
    current_call = NULL;
    return BOW_OK;
}

static void describe_exception(bow_error *error, PyObject *exception) {
    PyObject *text = PyObject_Str(exception);
    const char *detail = text ? PyUnicode_AsUTF8(text) : NULL;
    bow_error_set(error, BOW_IO, "%s: %s", Py_TYPE(exception)->tp_name, detail ? detail : "");
    Py_XDECREF(text);
    PyErr_Clear();
}

bow_status python_leave(python_entry *entry, bow_error *error) {
    PyObject *exception = take_exception();
    bow_status status = exception ? BOW_IO : BOW_OK;
    if (exception) {
        describe_exception(error, exception);
        if (entry->call && !entry->call->exception) {
            entry->call->exception = exception;
        } else {
            discard_exception(exception);
        }
    }
    current_call = entry->call;
    restore_exception(entry->pending);
    PyGILState_Release(entry->gil);
    if (entry->is_foreign_thread) {
        atomic_fetch_sub(&foreign_threads_inside, 1);
    }
    return status;
}

void release_object(void *object) {
    python_entry entry;
    if (python_enter(&entry, NULL) == BOW_OK) {
        Py_DECREF((PyObject *)object);
        python_leave(&entry, NULL);
    }
}

/* ---- One thread at a time ---- */

int turn_lock_init(turn_lock *turn) {
    atomic_init(&turn->owner, 0);
    turn->lock = PyThread_allocate_lock();
    if (!turn->lock) {
        PyErr_NoMemory();
        return -1;
    }
    return 0;
}

void turn_lock_clear(turn_lock *turn) {
    if (turn->lock) {
        PyThread_free_lock(turn->lock);
    }
}

bow_status turn_begin(turn_lock *turn, bow_error *error) {
    unsigned long self = PyThread_get_thread_ident();
    if (atomic_load_explicit(&turn->owner, memory_order_relaxed) == self) {
        return bow_error_set(error, BOW_MISUSE, "reentrant call: this thread is already using it");
    }
    PY_TIMEOUT_T microseconds = 0;
    while (PyThread_acquire_lock_timed(turn->lock, microseconds, 0) != PY_LOCK_ACQUIRED) {
        if (is_interrupted(NULL)) {
            return bow_error_set(error, BOW_CANCELLED, "interrupted");
        }
        microseconds = TURN_WAIT_MICROSECONDS;
    }
    atomic_store_explicit(&turn->owner, self, memory_order_relaxed);
    return BOW_OK;
}

void turn_end(turn_lock *turn) {
    atomic_store_explicit(&turn->owner, 0, memory_order_relaxed);
    PyThread_release_lock(turn->lock);
}
