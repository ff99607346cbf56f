/* Steps on readers and tables that several classes need. */
#include "tables.h"

#include <stdlib.h>

bow_status table_of_array(const bow_table **out, const bow_array *array, bow_error *error) {
    bow_status status = bow_table_create(out, array->field, &array, 1, error);
    bow_array_release(array);
    return status;
}

typedef struct conversion {
    bow_reader *source;
    const bow_field *field; /* the converting reader keeps it alive */
} conversion;

static bow_status conversion_next(const bow_array **out, void *context, bow_error *error) {
    conversion *self = context;
    const bow_array *array = NULL;
    bow_status status = bow_reader_next(&array, self->source, error);
    if (array) {
        status = bow_array_convert(out, array, self->field, error);
        bow_array_release(array);
    }
    return status;
}

static void conversion_release(void *context) {
    bow_reader_release(((conversion *)context)->source);
    free(context);
}

bow_status convert_reader(bow_reader **reader, const bow_field *field, bow_error *error) {
    conversion *self = malloc(sizeof *self);
    if (!self) {
        bow_reader_release(*reader);
        *reader = NULL;
        return bow_error_set(error, BOW_NO_MEMORY, "out of memory");
    }
    *self = (conversion){*reader, field};
    bow_reader_callbacks callbacks = {conversion_next, conversion_release, self};
    return bow_reader_create(reader, field, callbacks, NULL, error);
}

bow_status collect_reader(const bow_table **out, bow_reader *reader, bow_error *error) {
    bow_status status = bow_table_collect(out, reader, error);
    bow_reader_release(reader);
    return status;
}

bow_status join_reader(const bow_table **out, bow_reader *reader, bow_error *error) {
    bow_status status = bow_table_join(out, reader, error);
    bow_reader_release(reader);
    return status;
}

bow_status convert_table(const bow_table **out, const bow_table *table, const bow_field *field,
                         bow_error *error) {
    bow_reader *reader = NULL;
    bow_status status = bow_table_read(&reader, table, error);
    if (status == BOW_OK) {
        status = convert_reader(&reader, field, error);
    }
    return status == BOW_OK ? collect_reader(out, reader, error) : status;
}

static bow_status join_in_steps(const bow_table **out, const bow_table *table, bow_error *error) {
    bow_reader *reader = NULL;
    bow_status status = bow_table_read(&reader, table, error);
    return status == BOW_OK ? join_reader(out, reader, error) : status;
}

bow_status table_to_array(const bow_array **out, const bow_table *table, bow_error *error) {
    return bow_table_to_array(out, table, &(bow_options){.threads = BOW_ALL_THREADS}, error);
}

bow_status join_table(const bow_table **out, const bow_table *table, bow_error *error) {
    /* All at once is faster, since the sizes are known beforehand. */
    const bow_array *array = NULL;
    bow_status status = table_to_array(&array, table, error);
    if (status == BOW_OVERFLOW) {
        return join_in_steps(out, table, error);
    }
    return status == BOW_OK ? table_of_array(out, array, error) : status;
}
