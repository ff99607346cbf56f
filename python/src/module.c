/* The extension module bowstring._core. */
#include "module.h"
#include "convert/convert.h"

#include "allocator.h"
#include "gil.h"

#define N_STATE_OBJECTS (sizeof(module_state) / sizeof(PyObject *))

int add_class(PyTypeObject **out, PyObject *module, PyType_Spec *spec, vectorcallfunc constructor) {
    *out = (PyTypeObject *)PyType_FromModuleAndSpec(module, spec, NULL);
    if (!*out) {
        return -1;
    }
    (*out)->tp_vectorcall = constructor;
    return PyModule_AddType(module, *out);
}

PyObject *construct_by_vectorcall(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    return PyVectorcall_Call((PyObject *)type, args, kwargs);
}

void free_instance(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    type->tp_free(self);
    Py_DECREF(type);
}

PyObject *enter_self(PyObject *self, PyObject *Py_UNUSED(unused)) { return Py_NewRef(self); }

static int intern(PyObject **out, const char *text) {
    *out = PyUnicode_InternFromString(text);
    return *out ? 0 : -1;
}

static int module_exec(PyObject *module) {
    static int (*const parts[])(PyObject *, module_state *) = {
        errors_init,   data_type_init,       field_init,  schema_init,
        series_init,   series_iterator_init, frame_init,  from_arrow_init,
        pickling_init, reading_init,         reader_init, decoder_init,
        writing_init,  writer_init,          repair_init, convert_init,
    };
    module_state *state = PyModule_GetState(module);
    if (!allocator_init()) {
        PyErr_NoMemory();
        return -1;
    }
    if (gil_init() < 0 || intern(&state->schema_method, "__arrow_c_schema__") < 0 ||
        intern(&state->array_method, "__arrow_c_array__") < 0 ||
        intern(&state->stream_method, "__arrow_c_stream__") < 0) {
        return -1;
    }
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (parts[i](module, state) < 0) {
            return -1;
        }
    }
    return PyModule_AddStringConstant(module, "__version__", bow_version());
}

static int module_traverse(PyObject *module, visitproc visit, void *arg) {
    PyObject **objects = PyModule_GetState(module);
    for (size_t i = 0; i < N_STATE_OBJECTS; i++) {
        Py_VISIT(objects[i]);
    }
    return 0;
}

static int module_clear(PyObject *module) {
    PyObject **objects = PyModule_GetState(module);
    for (size_t i = 0; i < N_STATE_OBJECTS; i++) {
        Py_CLEAR(objects[i]);
    }
    return 0;
}

static void module_free(void *module) { module_clear(module); }

static PyObject *simd_level(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    return PyUnicode_FromString(bow_simd_level());
}

static PyMethodDef module_functions[] = {
    {"simd_level", simd_level, METH_NOARGS,
     "simd_level($module, /)\n--\n\n"
     "The kernels in use: \"scalar\", \"avx2\", \"avx512\" or \"neon\"."},
    {0},
};

static PyModuleDef_Slot module_slots[] = {
    {Py_mod_exec, module_exec},
#ifdef Py_mod_multiple_interpreters
    /* Callbacks on other libraries' threads can find only the main interpreter. */
    {Py_mod_multiple_interpreters, Py_MOD_MULTIPLE_INTERPRETERS_NOT_SUPPORTED},
#endif
#ifdef Py_mod_gil
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0},
};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {
        .m_base = PyModuleDef_HEAD_INIT,
        .m_name = "bowstring._core",
        .m_doc = "The implementation of the bowstring package.",
        .m_size = sizeof(module_state),
        .m_methods = module_functions,
        .m_slots = module_slots,
        .m_traverse = module_traverse,
        .m_clear = module_clear,
        .m_free = module_free,
    };
    return PyModuleDef_Init(&definition);
}
