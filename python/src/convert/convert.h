/* Between Arrow arrays and Python values. Each call gives a new reference, or NULL with an
 * exception set. */
#ifndef BOWSTRING_PYTHON_CONVERT_H
#define BOWSTRING_PYTHON_CONVERT_H

#include "../errors.h"

#include <bowstring/bowstring.h>

/* Sets up the module's state for the calls below; 0, or -1 with an exception set. */
int convert_init(PyObject *module, module_state *state);

/* A list of a column's values. */
PyObject *values_to_list(module_state *state, const bow_table *column);

/* One value. `row` must lie inside the column. */
PyObject *value_to_object(module_state *state, const bow_table *column, int64_t row);

/* A dict from each column's name to a list of its values. Duplicate names are refused. */
PyObject *frame_to_dict(module_state *state, const bow_table *frame);

/* A list with a dict for each row. Duplicate names are refused. */
PyObject *frame_to_rows(module_state *state, const bow_table *frame);

/* A NumPy array of a column's values, which shares the column's memory where it can. */
PyObject *column_to_numpy(module_state *state, const bow_table *column);

/* An array called `name` from an iterable or a buffer. Its type is inferred if `type` is NULL. */
const bow_array *array_from_values(module_state *state, bow_string name, PyObject *values,
                                   const bow_field *type);

/* A batch from an iterable of dicts. Its schema is inferred if `schema` is NULL. */
const bow_batch *batch_from_rows(module_state *state, PyObject *rows, const bow_schema *schema);

#endif
