/* What `types="basic"` admits, and how it says no. */
#include "basic.h"

#include "gil.h"
#include "tables.h"

#include <stdarg.h>

/* Raises TypeError for the native_call that this thread is in. */
static bow_status refuse(bow_error *error, const char *format, ...) {
    python_entry entry;
    bow_status status = python_enter(&entry, error);
    if (status != BOW_OK) {
        return status;
    }
    va_list arguments;
    va_start(arguments, format);
    PyErr_FormatV(PyExc_TypeError, format, arguments);
    va_end(arguments);
    return python_leave(&entry, error);
}

/* ---- Types ---- */

static bool holds_text(const bow_field *field) {
    return bow_type_is_text((field->dictionary ? field->dictionary : field)->type.id);
}

/* The extension type on a dictionary or on its values, which plain text would not keep. */
static const char *extension_of_dictionary(const bow_field *field) {
    if (!field->dictionary) {
        return NULL;
    }
    const char *name = bow_field_extension_name(field).data;
    return name ? name : bow_field_extension_name(field->dictionary).data;
}

static bool is_basic(const bow_field *field) {
    const bow_type *type = &field->type;
    switch (type->id) {
    case BOW_TYPE_INT64:
    case BOW_TYPE_FLOAT64:
    case BOW_TYPE_BOOL:
    case BOW_TYPE_DATE32: return true;
    case BOW_TYPE_TIME64:
    case BOW_TYPE_TIMESTAMP: return type->unit == BOW_NANOSECOND && !type->timezone;
    default: return holds_text(field) && !extension_of_dictionary(field);
    }
}

static const char *title_of(bow_type_id id) {
    static const char *const titles[BOW_TYPE_DICTIONARY + 1] = {
        [BOW_TYPE_NULL] = "Null",       [BOW_TYPE_INT8] = "Int8",
        [BOW_TYPE_INT16] = "Int16",     [BOW_TYPE_INT32] = "Int32",
        [BOW_TYPE_UINT8] = "UInt8",     [BOW_TYPE_UINT16] = "UInt16",
        [BOW_TYPE_UINT32] = "UInt32",   [BOW_TYPE_UINT64] = "UInt64",
        [BOW_TYPE_FLOAT16] = "Float16", [BOW_TYPE_FLOAT32] = "Float32",
    };
    return titles[id] ? titles[id] : bow_type_name(id);
}

#define NOT_BASIC ", which types=\"basic\" does not accept"

/* The format is quoted from `given`, since one type can have two spellings. */
static bow_status check_column(const bow_field *column, const struct ArrowSchema *given,
                               bow_error *error) {
    const char *name = column->name.data;
    if (is_basic(column)) {
        return BOW_OK;
    }
    if (column->type.timezone) {
        return refuse(error,
                      "column '%s' is a timezone-aware Arrow timestamp (format '%s')" NOT_BASIC,
                      name, given->format);
    }
    if (column->dictionary) {
        const char *extension = extension_of_dictionary(column);
        return refuse(
            error, "column '%s' is an Arrow dictionary (format '%s') of %s (format '%s')" NOT_BASIC,
            name, given->format, extension ? extension : title_of(column->dictionary->type.id),
            given->dictionary->format);
    }
    return refuse(error, "column '%s' has the Arrow type %s (format '%s')" NOT_BASIC, name,
                  title_of(column->type.id), given->format);
}

static bow_status check_schema(const struct ArrowSchema *schema, bow_error *error) {
    const bow_field *root = NULL;
    bow_error fault;
    bow_status status = bow_field_import_copy(&root, schema, NULL, &fault);
    if (status == BOW_UNSUPPORTED) {
        return refuse(error, "%s: an Arrow type" NOT_BASIC, fault.message);
    }
    if (status != BOW_OK) {
        return BOW_OK; /* the import meets the same fault, and reports it as what it is */
    }
    if (root->type.id == BOW_TYPE_STRUCT && !bow_field_extension_name(root).data) {
        for (int64_t i = 0; status == BOW_OK && i < root->n_children; i++) {
            status = check_column(&root->children[i], schema->children[i], error);
        }
    } else {
        status = check_column(root, schema, error);
    }
    bow_field_release(root);
    return status;
}

/* ---- Batches ---- */

static bool has_null_row(const struct ArrowArray *root) {
    if (root->null_count >= 0) {
        return root->null_count > 0;
    }
    const uint8_t *validity = root->n_buffers == 1 && root->buffers ? root->buffers[0] : NULL;
    for (int64_t row = 0; validity && row < root->length; row++) {
        if (!bow_bit_get(validity, row)) {
            return true;
        }
    }
    return false;
}

/* Nothing has been validated yet. What is malformed is left for the import to report. */
static bow_status check_batch(const bow_field *schema, const struct ArrowArray *root,
                              bow_error *error) {
    /* No basic column has children, so a root without any is a column or an empty struct. */
    bool is_struct =
        root->n_children == schema->n_children && (root->n_children == 0 || root->children != NULL);
    if (!is_struct) {
        return BOW_OK;
    }
    if (root->offset > 0) {
        return refuse(error, "the Arrow struct is sliced (offset %lld)" NOT_BASIC,
                      (long long)root->offset);
    }
    if (root->offset == 0 && has_null_row(root)) {
        return refuse(error, "the Arrow struct has a null row" NOT_BASIC);
    }
    for (int64_t i = 0; i < root->n_children; i++) {
        const struct ArrowArray *child = root->children[i];
        if (child && child->length != root->length) {
            return refuse(error, "column '%s' has length %lld in an Arrow struct of length %lld",
                          schema->children[i].name.data, (long long)child->length,
                          (long long)root->length);
        }
    }
    return BOW_OK;
}

const producer_checks basic_checks = {check_schema, check_batch};

/* ---- Text ---- */

bow_status make_text_plain(bow_reader **reader, bow_error *error) {
    bow_schema description = *bow_reader_field(*reader);
    bow_field *columns = PyMem_RawCalloc((size_t)description.n_children, sizeof *columns);
    for (int64_t i = 0; columns && i < description.n_children; i++) {
        columns[i] = description.children[i];
        if (holds_text(&columns[i])) {
            /* A dictionary's values may be null even where its indices may not. */
            int64_t flags = columns[i].flags | (columns[i].dictionary ? ARROW_FLAG_NULLABLE : 0);
            columns[i].flags = flags & ~ARROW_FLAG_DICTIONARY_ORDERED;
            columns[i].type = (bow_type){.id = BOW_TYPE_STRING};
            columns[i].dictionary = NULL;
        }
    }
    description.children = columns;
    const bow_schema *plain = NULL;
    bow_status status = columns ? bow_field_create(&plain, &description, NULL, error)
                                : bow_error_set(error, BOW_NO_MEMORY, "out of memory");
    PyMem_RawFree(columns);
    if (status != BOW_OK) {
        bow_reader_release(*reader);
        *reader = NULL;
        return status;
    }
    status = bow_reader_convert(reader, *reader, plain, error);
    bow_field_release(plain);
    return status;
}
