/* A sink that changes the end of a locked file, and puts the old end back unless it finishes. */
#include "io/sink_file.h"

#include "base/options.h"

#include <errno.h>

typedef struct in_place_sink {
    bow_sink sink;
    int descriptor;
    bool is_open;
    bool is_new; /* the file was created for this sink */
    bool has_changed;
    int64_t start;       /* where the output begins */
    bow_buffer old_tail; /* what lay from there to the end */
    char path[BOW_OS_PATH_CAPACITY];
} in_place_sink;

/* The old tail is cut off rather than written over. Were the process killed, what remained of it
 * could otherwise pass for the rest of a message. */
static int in_place_rewind(const in_place_sink *self) {
    int code = 0;
    while ((code = bow_os_truncate(self->descriptor, self->start)) == EINTR) {
    }
    return code != 0 ? code : bow_os_seek(self->descriptor, self->start);
}

static bow_status in_place_write(bow_sink *sink, bow_string *pieces, int64_t count,
                                 bow_error *error) {
    in_place_sink *self = (in_place_sink *)sink;
    if (!self->has_changed) {
        self->has_changed = true;
        int code = in_place_rewind(self);
        if (code != 0) {
            return BOW_FAIL_IO(error, code, "cannot write '%s'", self->path);
        }
    }
    return bow_descriptor_write(self->descriptor, BOW_OS_REGULAR, pieces, count, &sink->options,
                                error);
}

static bow_status in_place_finish(bow_sink *sink, bow_error *error) {
    in_place_sink *self = (in_place_sink *)sink;
    self->is_open = false;
    int code = bow_os_close(self->descriptor);
    return code == 0 ? BOW_OK : BOW_FAIL_IO(error, code, "cannot write '%s'", self->path);
}

/* If this fails too, the file is as a killed writer would leave it, and can be repaired. */
static void in_place_restore(const in_place_sink *self) {
    static const bow_options never_cancelled = {0};
    bow_string tail = {self->old_tail.data, self->old_tail.size};
    if (self->has_changed && in_place_rewind(self) == 0) {
        (void)bow_descriptor_write(self->descriptor, BOW_OS_REGULAR, &tail, 1, &never_cancelled,
                                   NULL);
    }
    if (self->is_new && bow_os_is_at_path(self->descriptor, self->path)) {
        (void)bow_os_remove(self->path);
    }
}

static void in_place_release(bow_sink *sink) {
    in_place_sink *self = (in_place_sink *)sink;
    if (self->is_open) {
        in_place_restore(self);
        (void)bow_os_close(self->descriptor);
    }
    bow_buffer_release(&self->old_tail);
}

/* EAGAIN if another holds the lock, or has replaced or removed the file since it was opened. */
static int in_place_open_locked(in_place_sink *self, bow_os_file_info *info, const char *path) {
    int code = bow_os_resolve(self->path, path);
    if (code != 0) {
        return code;
    }
    code = bow_os_open(&self->descriptor, self->path, BOW_OS_UPDATE);
    bool was_missing = code == ENOENT;
    if (was_missing) {
        code = bow_os_open(&self->descriptor, self->path, BOW_OS_CREATE);
    }
    if (code != 0) {
        return code;
    }
    self->is_open = true;
    code = bow_os_lock(self->descriptor);
    if (code == 0) {
        code = bow_os_is_at_path(self->descriptor, self->path)
                   ? bow_os_inspect(info, self->descriptor)
                   : EAGAIN;
    }
    self->is_new = code == 0 && was_missing && info->size == 0;
    return code;
}

static bow_status in_place_open(in_place_sink *self, int64_t *size, const char *path,
                                bow_error *error) {
    bow_os_file_info info = {0};
    int code = in_place_open_locked(self, &info, path);
    if (code == EAGAIN) {
        return BOW_FAIL_IO(error, code, "another writer is appending to '%s'", path);
    }
    if (code != 0) {
        return BOW_FAIL_IO(error, code, "cannot open '%s' for appending", path);
    }
    if (info.kind != BOW_OS_REGULAR) {
        return BOW_FAIL_IO(error, ESPIPE, "cannot append to '%s', as it is not a regular file",
                           path);
    }
    *size = info.size;
    return BOW_OK;
}

bow_status bow_sink_open_in_place(bow_locked_file *out, const char *path,
                                  const bow_options *options, bow_error *error) {
    static const bow_sink_kind kind = {
        .write = in_place_write, .finish = in_place_finish, .release = in_place_release};
    *out = (bow_locked_file){0};
    in_place_sink *self = bow_sink_allocate(&kind, sizeof *self, options);
    if (!self) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    self->sink.gathers = true;
    self->sink.rolls_back = true;
    self->old_tail.allocator = self->sink.options.allocator;
    bow_status status = in_place_open(self, &out->size, path, error);
    if (status != BOW_OK) {
        bow_sink_release(&self->sink);
        return status;
    }
    out->sink = &self->sink;
    out->descriptor = self->descriptor;
    return BOW_OK;
}

bow_status bow_sink_resume_at(const bow_locked_file *file, int64_t position, bow_error *error) {
    in_place_sink *self = (in_place_sink *)file->sink;
    bow_buffer *tail = &self->old_tail;
    int64_t size = file->size - position;
    BOW_TRY(bow_buffer_reserve(tail, size, error));
    while ((int64_t)tail->size < size) {
        size_t count = 0;
        int code = bow_os_read_at(&count, self->descriptor, tail->data + tail->size,
                                  (size_t)size - tail->size, position + (int64_t)tail->size);
        if (code != EINTR && count == 0) {
            return BOW_FAIL_IO(error, code != 0 ? code : EIO, "cannot read '%s'", self->path);
        }
        tail->size += count;
    }
    self->start = position;
    return BOW_OK;
}
