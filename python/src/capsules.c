/* The Arrow PyCapsule interface: making capsules, and opening other libraries'. */
#include "capsules.h"

#include "arguments.h"
#include "compat.h"

static const char schema_name[] = "arrow_schema";
static const char array_name[] = "arrow_array";
static const char stream_name[] = "arrow_array_stream";

/* ---- Making ---- */

static void destroy_schema(PyObject *capsule) {
    struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
    bow_c_schema_release(schema);
    PyMem_RawFree(schema);
}

static void destroy_array(PyObject *capsule) {
    struct ArrowArray *array = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
    bow_c_array_release(array);
    PyMem_RawFree(array);
}

static void destroy_stream(PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
    bow_c_stream_release(stream);
    PyMem_RawFree(stream);
}

/* A capsule around a zeroed struct, which counts as released until it is filled. */
static PyObject *new_capsule(const char *name, size_t size, PyCapsule_Destructor destroy) {
    void *contents = PyMem_RawCalloc(1, size);
    PyObject *capsule = contents ? PyCapsule_New(contents, name, destroy) : PyErr_NoMemory();
    if (!capsule) {
        PyMem_RawFree(contents);
    }
    return capsule;
}

PyObject *capsule_from_field(module_state *state, const bow_field *field) {
    PyObject *capsule = new_capsule(schema_name, sizeof(struct ArrowSchema), destroy_schema);
    bow_error error;
    if (capsule &&
        bow_field_export(PyCapsule_GetPointer(capsule, schema_name), field, &error) != BOW_OK) {
        Py_DECREF(capsule);
        return raise_error(state, &error);
    }
    return capsule;
}

static PyObject *capsule_from_array(module_state *state, const bow_array *array) {
    PyObject *capsule = new_capsule(array_name, sizeof(struct ArrowArray), destroy_array);
    bow_error error;
    if (capsule && bow_array_export(NULL, PyCapsule_GetPointer(capsule, array_name), array,
                                    &error) != BOW_OK) {
        Py_DECREF(capsule);
        return raise_error(state, &error);
    }
    return capsule;
}

PyObject *capsules_from_array(module_state *state, const bow_array *array) {
    PyObject *schema = capsule_from_field(state, array->field);
    return schema ? Py_BuildValue("NN", schema, capsule_from_array(state, array)) : NULL;
}

PyObject *capsule_from_reader(module_state *state, bow_reader *reader) {
    PyObject *capsule = new_capsule(stream_name, sizeof(struct ArrowArrayStream), destroy_stream);
    if (!capsule) {
        bow_reader_release(reader);
        return NULL;
    }
    bow_error error;
    if (bow_reader_export(PyCapsule_GetPointer(capsule, stream_name), reader, &error) != BOW_OK) {
        Py_DECREF(capsule);
        return raise_error(state, &error);
    }
    return capsule;
}

/* ---- Opening ---- */

static void *capsule_contents(PyObject *capsule, const char *name) {
    if (!PyCapsule_IsValid(capsule, name)) {
        PyErr_Format(PyExc_TypeError, "expected a capsule named \"%s\", not %.200R", name, capsule);
        return NULL;
    }
    return PyCapsule_GetPointer(capsule, name);
}

static int refuse_consumed(module_state *state, const char *name) {
    PyErr_Format(state->arrow_error, "the \"%s\" capsule has been consumed already", name);
    return -1;
}

/* The copy and the marking are one step, so that of two threads only one gets the struct. */
static int take_struct(void *out, size_t size, size_t release_offset, module_state *state,
                       PyObject *capsule, const char *name) {
    static void (*const released)(void *) = NULL;
    char *contents = capsule_contents(capsule, name);
    if (!contents) {
        return -1;
    }
    Py_BEGIN_CRITICAL_SECTION(capsule);
    memcpy(out, contents, size);
    memcpy(contents + release_offset, (const void *)&released, sizeof released);
    Py_END_CRITICAL_SECTION();
    bool was_released =
        memcmp((char *)out + release_offset, (const void *)&released, sizeof released) == 0;
    return was_released ? refuse_consumed(state, name) : 0;
}

int capsule_take_schema(struct ArrowSchema *out, module_state *state, PyObject *capsule) {
    return take_struct(out, sizeof *out, offsetof(struct ArrowSchema, release), state, capsule,
                       schema_name);
}

int capsule_take_array(struct ArrowArray *out, module_state *state, PyObject *capsule) {
    return take_struct(out, sizeof *out, offsetof(struct ArrowArray, release), state, capsule,
                       array_name);
}

int capsule_take_stream(struct ArrowArrayStream *out, module_state *state, PyObject *capsule) {
    return take_struct(out, sizeof *out, offsetof(struct ArrowArrayStream, release), state, capsule,
                       stream_name);
}

const bow_field *field_from_capsule(module_state *state, PyObject *capsule) {
    const struct ArrowSchema *schema = capsule_contents(capsule, schema_name);
    const bow_field *field = NULL;
    if (schema) {
        bow_error error;
        bow_status status = BOW_OK;
        Py_BEGIN_CRITICAL_SECTION(capsule);
        status = bow_field_import_copy(&field, schema, NULL, &error);
        Py_END_CRITICAL_SECTION();
        check_status(state, status, &error);
    }
    return field;
}

static int check_same_shape(module_state *state, const bow_field *own, const bow_field *requested) {
    if (own->type.id == BOW_TYPE_STRUCT && requested->type.id == BOW_TYPE_STRUCT &&
        own->n_children != requested->n_children) {
        PyErr_Format(state->arrow_error, "the requested schema has %lld fields, and the data %lld",
                     (long long)requested->n_children, (long long)own->n_children);
        return -1;
    }
    return 0;
}

int parse_requested_schema(const bow_field **out, module_state *state, const bow_field *own,
                           PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames) {
    static const signature expected = {"the capsule method", 0, 1, {"requested_schema"}};
    PyObject *capsule = NULL;
    *out = NULL;
    if (parse_arguments(&capsule, &expected, args, nargs, kwnames) < 0) {
        return -1;
    }
    if (!is_given(capsule)) {
        return 0;
    }
    const bow_field *requested = field_from_capsule(state, capsule);
    if (!requested) {
        /* A type that is unknown here is one more request that cannot be met. */
        if (!PyErr_ExceptionMatches(state->unsupported_error)) {
            return -1;
        }
        PyErr_Clear();
        return 0;
    }
    int result = check_same_shape(state, own, requested);
    if (result == 0 && bow_field_converts(own, requested)) {
        *out = bow_field_retain(requested);
    }
    bow_field_release(requested);
    return result;
}
