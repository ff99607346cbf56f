/* A source of the caller's own. */
#include "io/source.h"

typedef struct callback_source {
    bow_source source;
    bow_source_callbacks callbacks;
    int64_t position; /* -1 when a failure has left it unknown */
} callback_source;

/* Callbacks are promised an error to fill, and might fail without filling it. */
static bow_status callback_source_result(bow_status status, bow_error *given, bow_error *error) {
    if (status != BOW_OK) {
        if (given->status == BOW_OK) {
            bow_error_set(given, status, "the source failed and gave no message");
        }
        given->status = status;
        bow_error_repeat(error, given);
    }
    return status;
}

static bow_status callback_source_seek(bow_source *source, int64_t position, bow_error *error) {
    callback_source *self = (callback_source *)source;
    if (position == self->position || !self->callbacks.seek) {
        return BOW_OK;
    }
    bow_error given;
    given.status = BOW_OK;
    bow_status status = self->callbacks.seek(self->callbacks.context, position, &given);
    self->position = status == BOW_OK ? position : -1;
    return callback_source_result(status, &given, error);
}

static bow_status callback_source_read(size_t *count, bow_source *source, int64_t position,
                                       void *buffer, size_t capacity, bow_error *error) {
    callback_source *self = (callback_source *)source;
    BOW_TRY(callback_source_seek(source, position, error));
    bow_error given;
    given.status = BOW_OK;
    bow_status status =
        self->callbacks.read(count, self->callbacks.context, buffer, capacity, &given);
    if (status == BOW_OK && *count > capacity) {
        status = BOW_FAIL(&given, BOW_MISUSE, "the source gave more bytes than were asked for");
    }
    self->position = status == BOW_OK ? position + (int64_t)*count : -1;
    return callback_source_result(status, &given, error);
}

static void callback_source_release(bow_source *source) {
    const callback_source *self = (callback_source *)source;
    bow_loan_end((bow_loan){self->callbacks.release, self->callbacks.context});
}

bow_status bow_source_create(bow_source **out, bow_source_callbacks callbacks,
                             const bow_options *options, bow_error *error) {
    static const bow_source_kind kind = {callback_source_read, callback_source_seek,
                                         callback_source_release};
    *out = NULL;
    bool is_usable = callbacks.read && (!callbacks.seek || callbacks.size >= 0);
    callback_source *self = is_usable ? bow_source_allocate(&kind, sizeof *self, options) : NULL;
    if (!self) {
        bow_loan_end((bow_loan){callbacks.release, callbacks.context});
        return is_usable ? BOW_FAIL_NO_MEMORY(error)
                         : BOW_FAIL(error, BOW_MISUSE,
                                    "a source needs a read callback, and a size if it can seek");
    }
    self->callbacks = callbacks;
    if (callbacks.seek) {
        self->source.size = callbacks.size;
        self->source.reads_ahead = true;
    }
    *out = &self->source;
    return BOW_OK;
}
