/* from_arrow: a DataFrame from any Arrow object. */
#include "basic.h"
#include "gil.h"
#include "module.h"
#include "options.h"
#include "table_object.h"
#include "tables.h"

/* Takes `reader`. */
static bow_status read_basic(const bow_table **out, bow_reader *reader, bool copy,
                             bow_error *error) {
    const bow_table *table = NULL;
    const bow_batch *batch = NULL;
    bow_status status = make_text_plain(&reader, error);
    if (status == BOW_OK) {
        status = copy ? join_reader(&table, reader, error) : collect_reader(&table, reader, error);
    }
    if (status == BOW_OK) {
        status = table_to_array(&batch, table, error);
        bow_table_release(table);
    }
    return status == BOW_OK ? table_of_array(out, batch, error) : status;
}

static PyObject *from_arrow(PyObject *module, PyObject *const *args, Py_ssize_t nargs,
                            PyObject *kwnames) {
    static const signature expected = {
        "from_arrow", 1, 1, {"obj", "copy", "types", "validate", "limits"}};
    static const char *const type_sets[] = {"all", "basic", NULL};
    enum { OBJECT, COPY, TYPES, VALIDATE, LIMITS };
    module_state *state = PyModule_GetState(module);
    PyObject *arguments[MAX_PARAMETERS] = {0};
    /* Even a copying import shares each chunk for a moment: joining them is the one copy. */
    bow_import_options options = {.common = default_options(), .share = true, .as_batch = true};
    bool copy = true;
    int is_basic = 0;
    if (parse_arguments(arguments, &expected, args, nargs, kwnames) < 0 ||
        parse_flag(&copy, arguments[COPY]) < 0 ||
        parse_choice(&is_basic, arguments[TYPES], "types", type_sets) < 0 ||
        parse_validation(&options.common, arguments[VALIDATE]) < 0 ||
        parse_limits(&options.common, arguments[LIMITS]) < 0) {
        return NULL;
    }
    /* Our own data has been checked once, but not against these. */
    bool asks_for_more =
        is_basic || options.common.validation == BOW_VALIDATE_STRICT || is_given(arguments[LIMITS]);
    bow_reader *reader = asks_for_more ? producer_open(state, arguments[OBJECT], &options,
                                                       is_basic ? &basic_checks : NULL)
                                       : batches_open(state, arguments[OBJECT], &options.common);
    if (!reader) {
        return NULL;
    }
    const bow_table *table = NULL;
    native_call call;
    call_begin(&call);
    bow_status status = BOW_OK;
    if (is_basic) {
        status = read_basic(&table, reader, copy, &call.error);
    } else if (copy) {
        status = join_reader(&table, reader, &call.error);
    } else {
        status = collect_reader(&table, reader, &call.error);
    }
    return call_end(&call, state, status) < 0 ? NULL : wrap_table(state->frame_type, table);
}

int from_arrow_init(PyObject *module, module_state *Py_UNUSED(state)) {
    static PyMethodDef functions[] = {
        KEYWORD_METHOD(
            "from_arrow", from_arrow, 0,
            "from_arrow($module, /, obj, *, copy=True, types='all', validate='safe', limits=None)"
            "\n--\n\n"
            "A DataFrame from any object with __arrow_c_stream__ or __arrow_c_array__.\n\n"
            "Copying joins the chunks into one batch that is independent of the producer;\n"
            "copy=False shares the producer's memory and keeps its chunks. types=\"basic\"\n"
            "raises TypeError for all but the seven basic kinds of column."),
        {0},
    };
    return PyModule_AddFunctions(module, functions);
}
