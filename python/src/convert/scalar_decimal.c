/* The digits of an int or a Decimal. */
#include "scalar.h"

#include <inttypes.h>

/* Reads what str() gives for either, such as "-12.50" or "1.2E+7". */
static void split_number(decimal_parts *out, const char *text) {
    out->is_negative = *text == '-';
    text += out->is_negative;
    out->is_finite = Py_ISDIGIT(*text);
    int64_t written = 0;
    bool is_after_point = false;
    for (; Py_ISDIGIT(*text) || *text == '.'; text++) {
        if (*text == '.') {
            is_after_point = true;
            continue;
        }
        out->places += is_after_point;
        if (written == 0 && *text == '0') {
            continue;
        }
        if (written < BOW_DECIMAL_DIGITS) {
            out->digits[written] = *text;
        }
        written++;
        out->n_digits = *text == '0' ? out->n_digits : written;
    }
    if (Py_TOLOWER(*text) == 'e') {
        out->places -= strtoll(text + 1, NULL, 10); /* Decimal keeps it far below 2^63 */
    }
    out->exponent = written - out->n_digits - out->places;
}

bool scalar_to_decimal(job *work, decimal_parts *out, const scalar *value) {
    *out = (decimal_parts){0};
    if (value->kind == KIND_INT && !value->is_too_large) {
        char text[24];
        (void)snprintf(text, sizeof text, "%s%" PRIu64, value->is_negative ? "-" : "",
                       value->magnitude);
        split_number(out, text);
        return true;
    }
    /* A subclass can print itself in any way. */
    PyObject *text = value->kind == KIND_INT
                         ? PyNumber_ToBase(value->object, 10)
                         : ((PyTypeObject *)work->found[DECIMAL_CLASS])->tp_str(value->object);
    if (!text && PyErr_ExceptionMatches(PyExc_ValueError)) {
        PyErr_Clear();
        return refuse(work, "it has too many digits");
    }
    const char *characters = text ? PyUnicode_AsUTF8(text) : NULL;
    if (characters) {
        split_number(out, characters);
    }
    Py_XDECREF(text);
    return characters != NULL;
}
