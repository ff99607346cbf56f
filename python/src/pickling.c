/* Pickles of the module's classes. A frame is an IPC stream, and a Series a stream of one column;
 * the three kinds of field are the only column of a schema message. */
#include "pickling.h"

#include "arguments.h"
#include "field_object.h"
#include "options.h"
#include "reading.h"
#include "table_object.h"
#include "writing.h"

#define FIRST_PROTOCOL_WITH_BUFFERS 5

/* Whatever could be pickled must load again. */
static bow_options pickle_options(void) {
    bow_options options = default_options();
    options.limits =
        (bow_limits){BOW_MAX_DEPTH, INT32_MAX, INT32_MAX, INT64_MAX, INT64_MAX, INT64_MAX};
    return options;
}

/* Takes `data`, which may be NULL after a failure. */
static PyObject *reduction(PyObject *self, PyObject *data) {
    PyObject *restore =
        data ? PyObject_GetAttrString(PyType_GetModule(Py_TYPE(self)), "_restore") : NULL;
    PyObject *result = restore ? Py_BuildValue("N(OO)", restore, Py_TYPE(self), data) : NULL;
    Py_XDECREF(data);
    return result;
}

PyObject *reduce_field_object(PyObject *self, PyObject *Py_UNUSED(unused)) {
    module_state *state = state_of(self);
    bow_schema description = {
        .type.id = BOW_TYPE_STRUCT, .n_children = 1, .children = field_of(self)};
    const bow_schema *schema = create_field(state, &description);
    if (!schema) {
        return NULL;
    }
    bow_buffer message = {0};
    bow_error error;
    PyObject *data = bow_ipc_encode_schema(&message, schema, &error) == BOW_OK
                         ? PyBytes_FromStringAndSize(message.data, (Py_ssize_t)message.size)
                         : raise_error(state, &error);
    bow_buffer_release(&message);
    bow_field_release(schema);
    return reduction(self, data);
}

PyObject *reduce_table_object(PyObject *self, PyObject *protocol) {
    module_state *state = state_of(self);
    const bow_table *table = table_of(self);
    const bow_table *framed = NULL;
    int64_t version = 0;
    bow_error error;
    if (parse_integer(&version, protocol, "protocol", 0) < 0 ||
        (Py_IS_TYPE(self, state->series_type) &&
         check_status(state, bow_table_from_columns(&framed, &table, 1, &error), &error) < 0)) {
        return NULL;
    }
    bow_ipc_write_options options = {.common = pickle_options(), .deltas = true};
    PyObject *data = table_to_bytes(state, framed ? framed : table, &options);
    bow_table_release(framed);
    if (data && version >= FIRST_PROTOCOL_WITH_BUFFERS) {
        Py_SETREF(data, PyPickleBuffer_FromObject(data));
    }
    return reduction(self, data);
}

static PyObject *refuse_pickle(module_state *state) {
    PyErr_SetString(state->invalid_error, "the pickle does not hold what its class needs");
    return NULL;
}

static PyObject *restore_field_object(module_state *state, PyTypeObject *type, PyObject *data) {
    if (!PyBytes_Check(data)) {
        return refuse_pickle(state);
    }
    bow_options options = pickle_options();
    const bow_schema *schema = NULL;
    bow_error error;
    if (bow_ipc_decode_schema(&schema, PyBytes_AS_STRING(data), (size_t)PyBytes_GET_SIZE(data),
                              &options, &error) != BOW_OK) {
        return raise_error(state, &error);
    }
    bool fits = schema->n_children == 1 &&
                (type != state->schema_type || schema->children[0].type.id == BOW_TYPE_STRUCT);
    PyObject *result =
        fits ? wrap_field(type, bow_field_retain(&schema->children[0])) : refuse_pickle(state);
    bow_field_release(schema);
    return result;
}

static PyObject *restore_table_object(module_state *state, PyTypeObject *type, PyObject *data) {
    if (!PyObject_CheckBuffer(data)) {
        return refuse_pickle(state);
    }
    bow_ipc_read_options options = {.common = pickle_options(), .whole_input = true};
    endpoint input = {0};
    const bow_table *frame = read_all(state, open_reader(&input, state, data, false, &options));
    endpoint_clear(&input);
    if (!frame || type == state->frame_type) {
        return wrap_table(type, frame);
    }
    const bow_table *column = NULL;
    bow_error error;
    if (frame->field->n_children != 1) {
        refuse_pickle(state);
    } else {
        check_status(state, bow_table_column(&column, frame, 0, &error), &error);
    }
    bow_table_release(frame);
    return wrap_table(type, column);
}

static PyObject *restore(PyObject *module, PyObject *args) {
    module_state *state = PyModule_GetState(module);
    PyTypeObject *type = NULL;
    PyObject *data = NULL;
    if (!PyArg_ParseTuple(args, "OO:_restore", &type, &data)) {
        return NULL;
    }
    if (type == state->frame_type || type == state->series_type) {
        return restore_table_object(state, type, data);
    }
    if (type == state->schema_type || type == state->field_type || type == state->data_type_type) {
        return restore_field_object(state, type, data);
    }
    return refuse_pickle(state);
}

int pickling_init(PyObject *module, module_state *Py_UNUSED(state)) {
    static PyMethodDef functions[] = {
        {"_restore", restore, METH_VARARGS,
         "_restore($module, cls, data, /)\n--\n\nRebuilds a pickled object."},
        {0},
    };
    return PyModule_AddFunctions(module, functions);
}
