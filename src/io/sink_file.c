/* Sinks for a descriptor and for a path. */
#include "io/sink_file.h"

#include "base/options.h"

#include <errno.h>

/* Takes `size` bytes off the front of the pieces, and gives the first that is not empty then. */
static bow_string *drop_written(bow_string *piece, const bow_string *end, size_t size) {
    for (; piece < end && piece->size <= size; piece++) {
        size -= piece->size;
        piece->size = 0;
    }
    if (piece < end) {
        piece->data += size;
        piece->size -= size;
    }
    return piece;
}

bow_status bow_descriptor_write(int descriptor, bow_os_kind kind, bow_string *pieces, int64_t count,
                                const bow_options *options, bow_error *error) {
    const bow_string *end = pieces + count;
    pieces = drop_written(pieces, end, 0);
    while (pieces < end) {
        size_t written = 0;
        int code = bow_os_write(&written, descriptor, kind, pieces, end - pieces);
        if (code == EAGAIN) {
            code = bow_os_wait(descriptor, true);
        }
        if (code != 0 && code != EINTR) {
            return BOW_FAIL_IO(error, code, "cannot write");
        }
        pieces = drop_written(pieces, end, written);
        /* A signal that comes after some bytes have gone shows only as a short write. */
        if (pieces < end) {
            BOW_TRY(bow_check_cancelled(options, error));
        }
    }
    return BOW_OK;
}

typedef struct descriptor_sink {
    bow_sink sink;
    int descriptor;
    bow_os_kind kind;
} descriptor_sink;

static bow_status descriptor_sink_write(bow_sink *sink, bow_string *pieces, int64_t count,
                                        bow_error *error) {
    const descriptor_sink *self = (descriptor_sink *)sink;
    return bow_descriptor_write(self->descriptor, self->kind, pieces, count, &sink->options, error);
}

static bow_status descriptor_sink_inspect(descriptor_sink *self, bow_error *error) {
    bow_os_file_info info;
    int code = bow_os_inspect(&info, self->descriptor);
    if (code != 0) {
        return BOW_FAIL_IO(error, code, "cannot write to descriptor %d", self->descriptor);
    }
    self->kind = info.kind;
    self->sink.gathers = info.kind == BOW_OS_REGULAR;
    return BOW_OK;
}

static bow_status descriptor_sink_hand_over(bow_sink **out, descriptor_sink *self,
                                            bow_status status) {
    *out = status == BOW_OK ? &self->sink : NULL;
    if (status != BOW_OK) {
        bow_sink_release(&self->sink);
    }
    return status;
}

bow_status bow_sink_from_descriptor(bow_sink **out, int descriptor, const bow_options *options,
                                    bow_error *error) {
    static const bow_sink_kind kind = {.write = descriptor_sink_write};
    *out = NULL;
    descriptor_sink *self = bow_sink_allocate(&kind, sizeof *self, options);
    if (!self) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    self->descriptor = descriptor;
    return descriptor_sink_hand_over(out, self, descriptor_sink_inspect(self, error));
}

typedef struct path_sink {
    descriptor_sink file;
    bool is_open;
    bow_os_replacement replacement;
} path_sink;

static int path_sink_close(path_sink *self) {
    bool was_open = self->is_open;
    self->is_open = false;
    return was_open ? bow_os_close(self->file.descriptor) : 0;
}

static bow_status path_sink_finish(bow_sink *sink, bow_error *error) {
    path_sink *self = (path_sink *)sink;
    int code = path_sink_close(self);
    if (code == 0) {
        code = bow_os_replacement_commit(&self->replacement);
    }
    return code == 0 ? BOW_OK
                     : BOW_FAIL_IO(error, code, "cannot write '%s'", self->replacement.target);
}

static void path_sink_release(bow_sink *sink) {
    path_sink *self = (path_sink *)sink;
    path_sink_close(self);
    bow_os_replacement_discard(&self->replacement);
}

static bow_status path_sink_open(path_sink *self, const char *path, bow_error *error) {
    int code = 0;
    /* Opening a named pipe waits for its reader. */
    while ((code = bow_os_replacement_open(&self->file.descriptor, &self->replacement, path)) ==
           EINTR) {
        BOW_TRY(bow_check_cancelled(&self->file.sink.options, error));
    }
    if (code != 0) {
        return BOW_FAIL_IO(error, code, "cannot open '%s' for writing", path);
    }
    self->is_open = true;
    self->file.sink.is_hidden = self->replacement.temporary[0] != '\0';
    self->file.sink.rolls_back = self->file.sink.is_hidden;
    return descriptor_sink_inspect(&self->file, error);
}

bow_status bow_sink_open(bow_sink **out, const char *path, const bow_options *options,
                         bow_error *error) {
    static const bow_sink_kind kind = {
        .write = descriptor_sink_write, .finish = path_sink_finish, .release = path_sink_release};
    *out = NULL;
    path_sink *self = bow_sink_allocate(&kind, sizeof *self, options);
    if (!self) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    return descriptor_sink_hand_over(out, &self->file, path_sink_open(self, path, error));
}
