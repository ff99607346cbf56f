/* Sources for a descriptor, a path and a mapping, and spooling to a temporary file. */
#include "io/source.h"

#include "base/options.h"
#include "io/sink_file.h"

#include <errno.h>

enum { SPOOL_STEP = 128 << 10 };

typedef struct descriptor_source {
    bow_source source;
    int descriptor;
    bool is_ours;
    int64_t origin; /* the descriptor's position when reading began */
} descriptor_source;

static bow_status descriptor_source_read(size_t *count, bow_source *source, int64_t position,
                                         void *buffer, size_t capacity, bow_error *error) {
    const descriptor_source *self = (descriptor_source *)source;
    for (;;) {
        int code =
            bow_source_can_seek(source)
                ? bow_os_read_at(count, self->descriptor, buffer, capacity, self->origin + position)
                : bow_os_read(count, self->descriptor, buffer, capacity);
        if (code == 0) {
            return BOW_OK;
        }
        if (code == EAGAIN) {
            code = bow_os_wait(self->descriptor, false);
        }
        if (code != 0 && code != EINTR) {
            return BOW_FAIL_IO(error, code, "cannot read");
        }
        /* Only the calling thread may ask. A file's read ends soon, and may be on another. */
        if (code == EINTR && !source->is_concurrent) {
            BOW_TRY(bow_check_cancelled(&source->options, error));
        }
    }
}

static bow_status descriptor_source_settle(bow_source *source, int64_t position, bow_error *error) {
    const descriptor_source *self = (descriptor_source *)source;
    int code = self->is_ours ? 0 : bow_os_seek(self->descriptor, self->origin + position);
    return code == 0 ? BOW_OK : BOW_FAIL_IO(error, code, "cannot seek");
}

static void descriptor_source_release(bow_source *source) {
    const descriptor_source *self = (descriptor_source *)source;
    if (self->is_ours) {
        bow_os_close(self->descriptor);
    }
}

static descriptor_source *descriptor_source_allocate(const bow_options *options) {
    static const bow_source_kind kind = {descriptor_source_read, descriptor_source_settle,
                                         descriptor_source_release};
    return bow_source_allocate(&kind, sizeof(descriptor_source), options);
}

static void descriptor_source_set_size(descriptor_source *self, int64_t size) {
    self->source.size = size;
    self->source.is_concurrent = self->source.reads_ahead = true;
}

/* Gives 0 or an errno value. */
static int descriptor_source_inspect(descriptor_source *self) {
    bow_os_file_info info;
    int code = bow_os_inspect(&info, self->descriptor);
    if (code != 0 || info.kind == BOW_OS_DIRECTORY) {
        return code != 0 ? code : EISDIR;
    }
    /* Files that the system makes up as they are read claim to be empty. */
    if (info.size > 0) {
        code = bow_os_tell(&self->origin, self->descriptor);
        descriptor_source_set_size(self, bow_max(info.size - self->origin, 0));
    }
    return code;
}

static bow_status descriptor_source_hand_over(bow_source **out, descriptor_source *self,
                                              bow_status status) {
    *out = status == BOW_OK ? &self->source : NULL;
    if (status != BOW_OK) {
        bow_source_release((bow_source *)self);
    }
    return status;
}

static bow_status descriptor_source_borrow(descriptor_source *self, int descriptor,
                                           bow_error *error) {
    self->descriptor = descriptor;
    int code = descriptor_source_inspect(self);
    return code == 0 ? BOW_OK : BOW_FAIL_IO(error, code, "cannot read descriptor %d", descriptor);
}

bow_status bow_source_from_descriptor(bow_source **out, int descriptor, const bow_options *options,
                                      bow_error *error) {
    descriptor_source *self = descriptor_source_allocate(options);
    return descriptor_source_hand_over(out, self,
                                       self ? descriptor_source_borrow(self, descriptor, error)
                                            : BOW_FAIL_NO_MEMORY(error));
}

static bow_status descriptor_source_open(descriptor_source *self, const char *path,
                                         bow_error *error) {
    int code = 0;
    /* Opening a named pipe waits for its writer. */
    while ((code = bow_os_open(&self->descriptor, path, BOW_OS_READ)) == EINTR) {
        BOW_TRY(bow_check_cancelled(&self->source.options, error));
    }
    if (code == 0) {
        self->is_ours = true;
        code = descriptor_source_inspect(self);
    }
    return code == 0 ? BOW_OK : BOW_FAIL_IO(error, code, "cannot open '%s'", path);
}

bow_status bow_source_open(bow_source **out, const char *path, const bow_options *options,
                           bow_error *error) {
    descriptor_source *self = descriptor_source_allocate(options);
    return descriptor_source_hand_over(
        out, self, self ? descriptor_source_open(self, path, error) : BOW_FAIL_NO_MEMORY(error));
}

typedef struct file_mapping {
    bow_owner owner;
    bow_allocator allocator;
    const void *data;
    int64_t size;
} file_mapping;

static void destroy_file_mapping(bow_owner *owner) {
    file_mapping *mapping = (file_mapping *)owner;
    bow_os_unmap(mapping->data, mapping->size);
    bow_free(&mapping->allocator, mapping, sizeof *mapping);
}

static bow_status descriptor_source_map(descriptor_source *self, const char *path,
                                        bow_error *error) {
    BOW_TRY(descriptor_source_open(self, path, error));
    bow_source *source = &self->source;
    if (source->size <= 0) {
        return BOW_OK; /* a pipe or an empty file cannot be mapped, and is read */
    }
    file_mapping *mapping = bow_allocate(&source->options.allocator, sizeof *mapping);
    if (!mapping) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    mapping->allocator = source->options.allocator;
    mapping->size = self->origin + source->size;
    int code = bow_os_map(&mapping->data, self->descriptor, mapping->size);
    if (code != 0) {
        bow_free(&mapping->allocator, mapping, sizeof *mapping);
        return BOW_FAIL_IO(error, code, "cannot map '%s'", path);
    }
    bow_owner_init(&mapping->owner, destroy_file_mapping);
    source->owner = &mapping->owner;
    source->shared = (const char *)mapping->data + self->origin;
    return BOW_OK;
}

bow_status bow_source_map(bow_source **out, const char *path, const bow_options *options,
                          bow_error *error) {
    descriptor_source *self = descriptor_source_allocate(options);
    return descriptor_source_hand_over(
        out, self, self ? descriptor_source_map(self, path, error) : BOW_FAIL_NO_MEMORY(error));
}

static bow_status descriptor_source_spool(descriptor_source *self, bow_source *from,
                                          bow_error *error) {
    int code = bow_os_open_temporary(&self->descriptor);
    if (code != 0) {
        return BOW_FAIL_IO(error, code, "cannot create a temporary file to hold the input");
    }
    self->is_ours = true;
    for (int64_t size = 0;;) {
        bow_string bytes;
        BOW_TRY(bow_check_cancelled(&from->options, error));
        BOW_TRY(bow_source_peek(&bytes, from, size, SPOOL_STEP, error));
        bool is_last = bytes.size < SPOOL_STEP;
        size += (int64_t)bytes.size;
        bow_status status = bow_descriptor_write(self->descriptor, BOW_OS_REGULAR, &bytes, 1,
                                                 &from->options, error);
        if (status != BOW_OK) {
            bow_error_prefix(error, "copying the input to a temporary file");
            return status;
        }
        if (is_last) {
            descriptor_source_set_size(self, size);
            return BOW_OK;
        }
    }
}

bow_status bow_source_make_seekable(bow_source **source, bow_error *error) {
    bow_source *from = *source;
    if (bow_source_can_seek(from)) {
        return BOW_OK;
    }
    bow_source *copy = NULL;
    descriptor_source *self = descriptor_source_allocate(&from->options);
    BOW_TRY(descriptor_source_hand_over(&copy, self,
                                        self ? descriptor_source_spool(self, from, error)
                                             : BOW_FAIL_NO_MEMORY(error)));
    bow_source_release(from);
    *source = copy;
    return BOW_OK;
}
