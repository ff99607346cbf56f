/* Reading the arguments of calls. Each function returns 0, or -1 with an exception set. An argument
 * that was not given is NULL, and leaves the output as it was. */
#ifndef BOWSTRING_PYTHON_ARGUMENTS_H
#define BOWSTRING_PYTHON_ARGUMENTS_H

#include "errors.h"

#define MAX_PARAMETERS 12

typedef struct signature {
    const char *function;
    int n_required;
    int n_positional; /* the rest are keyword-only */
    const char *names[MAX_PARAMETERS];
} signature;

/* Puts each argument of a vectorcall in its parameter's place in `out`, which starts zeroed. */
int parse_arguments(PyObject **out, const signature *expected, PyObject *const *args,
                    Py_ssize_t nargs, PyObject *kwnames);

/* Whether an optional argument is there and is not None. */
static inline bool is_given(PyObject *argument) { return argument && argument != Py_None; }

/* Raises "`what` must be `expected`, not <the type of `argument`>". */
int refuse_type(const char *what, const char *expected, PyObject *argument);

/* The truth of any object. */
int parse_flag(bool *out, PyObject *argument);

/* An integer of at least `minimum`. None counts as not given. */
int parse_integer(int64_t *out, PyObject *argument, const char *what, int64_t minimum);

/* The position of a str among `choices`, which end with NULL. */
int parse_choice(int *out, PyObject *argument, const char *what, const char *const *choices);

/* A str as UTF-8, which lives as long as the str. */
int parse_text(bow_string *out, PyObject *argument, const char *what);

/* A tuple of the items of any iterable but text, which is nearly always a mistake for a list. */
PyObject *parse_items(PyObject *argument, const char *what);

/* A position among `count` things, where negative ones count from the end. */
int parse_position(int64_t *out, PyObject *argument, int64_t count, const char *what);

/* The position of the child of `field` with this name or position. */
int parse_child(int64_t *out, const bow_field *field, PyObject *key);

/* Pairs that point into the objects of `items`. Start with it zeroed. */
typedef struct metadata_argument {
    bow_metadata pairs;
    PyObject *items;
} metadata_argument;

/* A mapping of str or bytes, or None. Clear `out` afterwards, even on failure. */
int parse_metadata(metadata_argument *out, PyObject *argument);

/* Frees what parse_metadata made. */
void metadata_argument_clear(metadata_argument *metadata);

#endif
