/* A column from whatever Series accepts as values. */
#include "convert/convert.h"
#include "field_object.h"
#include "gil.h"
#include "options.h"
#include "producer.h"
#include "table_object.h"
#include "tables.h"

static const bow_table *column_from_values(module_state *state, bow_string name, PyObject *values,
                                           const bow_field *type) {
    const bow_array *array = array_from_values(state, name, values, type);
    const bow_table *column = NULL;
    bow_error error;
    if (array) {
        check_status(state, table_of_array(&column, array, &error), &error);
    }
    return column;
}

static const bow_table *copy_from_producer(module_state *state, PyObject *object) {
    bow_import_options options = {.common = default_options(), .share = true};
    bow_reader *reader = producer_open(state, object, &options, NULL);
    const bow_table *column = NULL;
    if (reader) {
        native_call call;
        call_begin(&call);
        call_end(&call, state, join_reader(&column, reader, &call.error));
    }
    return column;
}

static const bow_table *convert_column(module_state *state, bow_string name,
                                       const bow_table *column, const bow_field *type) {
    bow_field description = *type;
    description.name = name;
    const bow_field *field = create_field(state, &description);
    const bow_table *converted = NULL;
    if (field) {
        native_call call;
        call_begin(&call);
        call_end(&call, state, convert_table(&converted, column, field, &call.error));
        bow_field_release(field);
    }
    return converted;
}

static const bow_table *retype_column(module_state *state, bow_string name, const bow_table *column,
                                      const bow_field *type) {
    if (!type && bow_string_equals(name, column->field->name)) {
        return bow_table_retain(column);
    }
    if (!type || bow_field_converts(column->field, type)) {
        return convert_column(state, name, column, type ? type : column->field);
    }
    /* Whether this loses anything depends on the values, so they go by the route that checks. */
    PyObject *values = values_to_list(state, column);
    const bow_table *rebuilt = values ? column_from_values(state, name, values, type) : NULL;
    Py_XDECREF(values);
    return rebuilt;
}

const bow_table *column_from_object(module_state *state, bow_string name, PyObject *values,
                                    const bow_field *type) {
    if (Py_IS_TYPE(values, state->series_type)) {
        return retype_column(state, name, table_of(values), type);
    }
    int is_arrow = PyList_CheckExact(values) ? 0 : is_producer(state, values);
    if (is_arrow == 0) {
        return column_from_values(state, name, values, type);
    }
    const bow_table *copy = is_arrow > 0 ? copy_from_producer(state, values) : NULL;
    const bow_table *column = copy ? retype_column(state, name, copy, type) : NULL;
    bow_table_release(copy);
    return column;
}
