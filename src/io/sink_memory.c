/* Sinks that need no system calls: a growing buffer, fixed memory, and the caller's callbacks. */
#include "io/sink.h"

#include "base/owner.h"

#include <errno.h>

typedef struct buffer_sink {
    bow_sink sink;
    bow_buffer *buffer;
} buffer_sink;

static bow_status buffer_sink_extend(char **out, bow_sink *sink, int64_t size, bow_error *error) {
    bow_buffer *buffer = ((buffer_sink *)sink)->buffer;
    BOW_TRY(bow_buffer_reserve(buffer, size, error));
    *out = buffer->data + buffer->size;
    buffer->size += (size_t)size;
    return BOW_OK;
}

bow_status bow_sink_to_buffer(bow_sink **out, bow_buffer *buffer, const bow_options *options,
                              bow_error *error) {
    static const bow_sink_kind kind = {.extend = buffer_sink_extend};
    buffer_sink *self = bow_sink_allocate(&kind, sizeof *self, options);
    *out = (bow_sink *)self;
    if (!self) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    self->buffer = buffer;
    return BOW_OK;
}

typedef struct memory_sink {
    bow_sink sink;
    char *data;
    size_t capacity;
} memory_sink;

static bow_status memory_sink_extend(char **out, bow_sink *sink, int64_t size, bow_error *error) {
    memory_sink *self = (memory_sink *)sink;
    if ((uint64_t)size + (uint64_t)sink->reserved > self->capacity - (size_t)sink->position) {
        return BOW_FAIL_IO(error, ENOSPC, "the output does not fit in %" PRIu64 " bytes",
                           (uint64_t)self->capacity);
    }
    *out = self->data + sink->position;
    return BOW_OK;
}

bow_status bow_sink_to_memory(bow_sink **out, void *data, size_t capacity,
                              const bow_options *options, bow_error *error) {
    static const bow_sink_kind kind = {.extend = memory_sink_extend};
    memory_sink *self = bow_sink_allocate(&kind, sizeof *self, options);
    *out = (bow_sink *)self;
    if (!self) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    self->data = data;
    self->capacity = capacity;
    return BOW_OK;
}

typedef struct callback_sink {
    bow_sink sink;
    bow_sink_callbacks callbacks;
    bow_error failure;
} callback_sink;

/* The error to give a callback, marked so that one which says nothing can be told. */
static bow_error *callback_sink_error(callback_sink *self) {
    self->failure.status = BOW_OK;
    return &self->failure;
}

static bow_status callback_sink_result(callback_sink *self, bow_status status, bow_error *error) {
    if (status == BOW_OK) {
        return BOW_OK;
    }
    if (self->failure.status != status) {
        bow_error_set(&self->failure, status, "the sink's callback failed");
    }
    return bow_error_repeat(error, &self->failure);
}

static bow_status callback_sink_extend(char **out, bow_sink *sink, int64_t size, bow_error *error) {
    callback_sink *self = (callback_sink *)sink;
    if ((uint64_t)size > PTRDIFF_MAX) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    void *room = NULL;
    bow_status status = self->callbacks.extend(&room, self->callbacks.context, (size_t)size,
                                               callback_sink_error(self));
    *out = room;
    return callback_sink_result(self, status, error);
}

static bow_status callback_sink_write(bow_sink *sink, bow_string *pieces, int64_t count,
                                      bow_error *error) {
    callback_sink *self = (callback_sink *)sink;
    bow_status status = BOW_OK;
    for (int64_t i = 0; status == BOW_OK && i < count; i++) {
        if (pieces[i].size > 0) {
            status = self->callbacks.write(self->callbacks.context, pieces[i].data, pieces[i].size,
                                           callback_sink_error(self));
        }
        if (status == BOW_OK) {
            pieces[i].size = 0;
        }
    }
    return callback_sink_result(self, status, error);
}

static void callback_sink_release(bow_sink *sink) {
    const bow_sink_callbacks *callbacks = &((callback_sink *)sink)->callbacks;
    bow_loan_end((bow_loan){callbacks->release, callbacks->context});
}

bow_status bow_sink_create(bow_sink **out, bow_sink_callbacks callbacks, const bow_options *options,
                           bow_error *error) {
    static const bow_sink_kind writing = {.write = callback_sink_write,
                                          .release = callback_sink_release};
    static const bow_sink_kind extending = {.extend = callback_sink_extend,
                                            .release = callback_sink_release};
    bool is_usable = (callbacks.write != NULL) != (callbacks.extend != NULL);
    const bow_sink_kind *kind = callbacks.write ? &writing : &extending;
    callback_sink *self = is_usable ? bow_sink_allocate(kind, sizeof *self, options) : NULL;
    *out = (bow_sink *)self;
    if (!self) {
        bow_loan_end((bow_loan){callbacks.release, callbacks.context});
        return is_usable ? BOW_FAIL_NO_MEMORY(error)
                         : BOW_FAIL(error, BOW_MISUSE, "a sink needs one of `write` and `extend`");
    }
    self->callbacks = callbacks;
    return BOW_OK;
}
