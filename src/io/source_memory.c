/* Sources in memory. */
#include "io/source.h"

typedef struct memory_source {
    bow_source source;
    const char *data;
    bow_loan loan;
} memory_source;

static bow_status memory_source_read(size_t *count, bow_source *source, int64_t position,
                                     void *buffer, size_t capacity, bow_error *error) {
    (void)error;
    memcpy(buffer, ((memory_source *)source)->data + position, capacity);
    *count = capacity;
    return BOW_OK;
}

static void memory_source_release(bow_source *source) {
    bow_loan_end(((memory_source *)source)->loan);
}

bow_status bow_source_copy_memory(bow_source **out, const void *data, size_t size, bow_loan loan,
                                  const bow_options *options, bow_error *error) {
    static const bow_source_kind kind = {.read = memory_source_read,
                                         .release = memory_source_release};
    *out = NULL;
    memory_source *self = bow_source_allocate(&kind, sizeof *self, options);
    if (!self) {
        bow_loan_end(loan);
        return BOW_FAIL_NO_MEMORY(error);
    }
    self->data = size > 0 ? data : "";
    self->loan = loan;
    self->source.size = (int64_t)size;
    self->source.is_concurrent = true;
    *out = &self->source;
    return BOW_OK;
}

bow_status bow_source_share_memory(bow_source **out, const void *data, size_t size, bow_loan loan,
                                   const bow_options *options, bow_error *error) {
    BOW_TRY(bow_source_copy_memory(out, data, size, loan, options, error));
    memory_source *self = (memory_source *)*out;
    self->loan = (bow_loan){NULL, NULL};
    self->source.shared = self->data;
    self->source.owner = bow_owner_of_loan(loan, &self->source.options.allocator);
    if (!self->source.owner) {
        bow_source_release(*out);
        *out = NULL;
        return BOW_FAIL_NO_MEMORY(error);
    }
    return BOW_OK;
}
