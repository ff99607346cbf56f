/* Taking data from any object that speaks the Arrow PyCapsule interface. */
#ifndef BOWSTRING_PYTHON_PRODUCER_H
#define BOWSTRING_PYTHON_PRODUCER_H

#include "errors.h"

/* A look at a producer's structs before they are imported, made without the GIL. */
typedef struct producer_checks {
    bow_status (*schema)(const struct ArrowSchema *schema, bow_error *error);
    bow_status (*array)(const bow_field *field, const struct ArrowArray *array, bow_error *error);
} producer_checks;

/* Whether `object` has `__arrow_c_stream__` or `__arrow_c_array__`; -1 with an exception set. */
int is_producer(module_state *state, PyObject *object);

/* A validating reader of `object`, or NULL with an exception set. The reader may be pulled only
 * without the GIL. `checks` may be NULL. */
bow_reader *producer_open(module_state *state, PyObject *object, const bow_import_options *options,
                          const producer_checks *checks);

/* A reader of the batches of `object`, sharing its memory. The module's own frames and readers are
 * taken as they are. */
bow_reader *batches_open(module_state *state, PyObject *object, const bow_options *options);

#endif
