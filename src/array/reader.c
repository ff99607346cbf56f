/* The batch-reader interface. */
#include "array/reader.h"

#include "base/options.h"

bow_status bow_reader_create(bow_reader **out, const bow_field *field,
                             bow_reader_callbacks callbacks, const bow_options *options,
                             bow_error *error) {
    bow_options resolved = bow_options_resolve(options);
    bow_reader *reader = *out = bow_allocate(&resolved.allocator, sizeof *reader);
    if (!reader) {
        bow_loan_end((bow_loan){callbacks.release, callbacks.context});
        return BOW_FAIL_NO_MEMORY(error);
    }
    reader->callbacks = callbacks;
    reader->field = bow_field_retain(field);
    reader->options = resolved;
    reader->n_given = 0;
    reader->is_done = false;
    reader->failure.status = BOW_OK;
    return BOW_OK;
}

const bow_field *bow_reader_field(const bow_reader *reader) { return reader->field; }

/* Every array that leaves a reader has the reader's own field, so that no sink need check again. */
static bow_status pull_array(const bow_array **out, bow_reader *reader, bow_error *error) {
    BOW_TRY(bow_check_cancelled(&reader->options, error));
    const bow_array *array = NULL;
    BOW_TRY(reader->callbacks.next(&array, reader->callbacks.context, error));
    if (!array || array->field == reader->field) {
        *out = array;
        return BOW_OK;
    }
    bow_status status = bow_array_relabel(out, array, reader->field, error);
    bow_array_release(array);
    return status;
}

bow_status bow_reader_next(const bow_array **out, bow_reader *reader, bow_error *error) {
    *out = NULL;
    if (!reader->is_done) {
        bow_status status = pull_array(out, reader, &reader->failure);
        if (*out) {
            reader->failure.status = BOW_OK;
            reader->n_given++;
            return BOW_OK;
        }
        reader->is_done = true;
        if (status != BOW_OK && reader->failure.status == BOW_OK) {
            bow_error_set(&reader->failure, status, "the reader failed and gave no message");
        }
        reader->failure.status = status;
        if (status != BOW_OK) {
            bow_error_at_batch(&reader->failure, reader->n_given);
        }
    }
    return reader->failure.status == BOW_OK ? BOW_OK : bow_error_repeat(error, &reader->failure);
}

void bow_reader_release(bow_reader *reader) {
    if (reader) {
        bow_loan_end((bow_loan){reader->callbacks.release, reader->callbacks.context});
        bow_field_release(reader->field);
        bow_free(&reader->options.allocator, reader, sizeof *reader);
    }
}
