/* What one conversion carries with it: the Python objects it needs, its pace, and its failure.
 *
 * A function that takes a job fails in one of two ways. Either an exception is set, or the job
 * holds a refusal of some value, to which each caller adds its part of the place before job_end
 * raises it.
 */
#ifndef BOWSTRING_PYTHON_CONVERT_JOB_H
#define BOWSTRING_PYTHON_CONVERT_JOB_H

#include "convert.h"

#include <datetime.h>

/* Objects from other modules, and interned names. */
typedef enum lookup {
    DATETIME_API,
    DECIMAL_CLASS,
    UUID_CLASS,
    SHORT_REPR,
    NANO_DATETIME_CLASS,
    NANO_TIME_CLASS,
    NANO_TIMEDELTA_CLASS,
    ZONE_FROM_NAME,
    ZONE_NAME,
    NUMPY_MODULE,
    NUMPY_ARRAY_CLASS,
    NUMPY_BOOL_CLASS,
    NUMPY_FLOAT_CLASS,
    NUMPY_DATETIME_CLASS,
    NUMPY_TIMEDELTA_CLASS,
    NUMPY_MASKED,
    NUMPY_MASKED_ARRAY_CLASS,
    NUMPY_MASK_OF,
    PANDAS_NA,
    PANDAS_NAT,
    PANDAS_TIMESTAMP_CLASS,
    PANDAS_TIMEDELTA_CLASS,
    NAME_FROMUTC,
    NAME_UTCOFFSET,
    NAME_NANOSECOND,
    NAME_NANOSECOND_SLOT,
    LOOKUP_COUNT
} lookup;

/* Values converted between two looks at pending signals. */
#define JOB_STRIDE 16384

typedef struct job {
    module_state *state;
    int64_t until_signals;
    const PyDateTime_CAPI *datetime; /* NULL until it is needed */
    PyObject *found[LOOKUP_COUNT];   /* borrowed from the module's cache */
    uint64_t not_loaded;             /* a bit for each lookup whose module is not imported */

    PyObject *refusal; /* the class of the exception to raise; borrowed */
    PyObject *reason;
    PyObject *column;
    int64_t row; /* among the values that the failing function was given, or -1 */
} job;

void job_begin(job *work, module_state *state);

/* Raises the refusal, if there is one. */
void job_end(job *work);

/* Counts work done. It runs signal handlers now and then, and so any Python code. */
static inline bool job_tick(job *work, int64_t values) {
    work->until_signals -= values;
    if (work->until_signals > 0) {
        return true;
    }
    work->until_signals = JOB_STRIDE;
    return PyErr_CheckSignals() == 0;
}

/* ---- Other modules. The references are borrowed. ---- */

/* Imports the module if need be. */
PyObject *job_import(job *work, lookup which);

/* NULL, with no exception, unless the program has imported the module: no value can come from a
 * module that it has not. */
PyObject *job_loaded(job *work, lookup which);

/* Whether `value` is an instance of a class that job_loaded finds. */
bool job_is_instance(job *work, PyObject *value, lookup which);

/* Sets `work->datetime`. */
bool job_import_datetime(job *work);

/* ---- Failing. Those that return a bool return false. ---- */

/* Refuses a value with an InvalidError. The format is PyUnicode_FromFormat's. */
bool refuse(job *work, const char *format, ...);

/* Refuses a value with an exception of another class. */
bool refuse_as(job *work, PyObject *exception, const char *format, ...);

/* Refuses a value for its Python type. */
bool refuse_kind(job *work);

/* Completes a refusal with the Python value, the type that it was meant for (NULL if none was
 * inferred), and its position. */
bool blame_value(job *work, PyObject *value, const bow_field *field, int64_t row);

/* Puts `name` in front of the refusal's column path. */
bool blame_column(job *work, bow_string name);

/* Drops the refusal so that something else can be tried. False unless a value was at fault. */
bool job_forgive(job *work);

/* Takes on the library's error. */
bool job_fail(job *work, const bow_error *error);

/* Raises MemoryError. */
static inline bool out_of_memory(void) {
    PyErr_NoMemory();
    return false;
}

/* ---- Shared by both directions ---- */

static inline bow_decimal decimal_from_int(int64_t value) {
    uint64_t sign = -(uint64_t)(value < 0);
    return (bow_decimal){{(uint64_t)value, sign, sign, sign}};
}

/* A field's name as a str. */
PyObject *name_to_object(bow_string name);

#define UUID_EXTENSION "arrow.uuid"

/* Whether the field is the canonical extension for UUIDs. */
bool field_is_uuid(const bow_field *field);

/* Whether the field is the canonical extension for bools of one byte. */
bool field_is_bool8(const bow_field *field);

#endif
