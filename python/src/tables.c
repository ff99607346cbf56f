/* Steps on readers and tables that several classes need. */
#include "tables.h"

bow_status table_of_array(const bow_table **out, const bow_array *array, bow_error *error) {
    bow_status status = bow_table_create(out, array->field, &array, 1, error);
    bow_array_release(array);
    return status;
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
        status = bow_reader_convert(&reader, reader, field, error);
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
