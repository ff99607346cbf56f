/* The keyword options of reading, writing and importing. Each function that returns an int gives 0,
 * or -1 with an exception set. */
#ifndef BOWSTRING_PYTHON_OPTIONS_H
#define BOWSTRING_PYTHON_OPTIONS_H

#include "arguments.h"

/* All the cores, and an ear for Ctrl-C. */
bow_options default_options(void);

/* The `validate` argument. */
int parse_validation(bow_options *options, PyObject *argument);

/* The `limits` argument. */
int parse_limits(bow_options *options, PyObject *argument);

/* The parameters that parse_read_options takes, in order. */
#define READ_OPTION_NAMES "columns", "validate", "limits", "threads"

typedef struct read_options {
    bow_ipc_read_options ipc;
    PyObject *names; /* what `ipc.columns` points into */
} read_options;

/* Fills `out`, which must be cleared afterwards unless this fails. */
int parse_read_options(read_options *out, PyObject *const *arguments);

/* Frees what parse_read_options made. */
void read_options_clear(read_options *options);

/* The parameters that parse_write_options takes, in order. */
#define WRITE_OPTION_NAMES "format", "compression", "level", "deltas", "footer_metadata", "threads"

/* The same for the signature in a docstring. */
#define WRITE_OPTION_DEFAULTS                                                                      \
    "format=None, compression=None, level=None, deltas=False, footer_metadata=None, threads=None"

typedef struct write_options {
    bow_ipc_write_options ipc;
    metadata_argument footer; /* what `ipc.footer_metadata` points into */
} write_options;

/* Fills `out`, which must be cleared afterwards unless this fails. `path` is the sink's, as bytes,
 * or NULL; it decides the default format. */
int parse_write_options(write_options *out, PyObject *const *arguments, PyObject *path);

/* Frees what parse_write_options made. */
void write_options_clear(write_options *options);

#endif
