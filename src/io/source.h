/* Reading from a source by position, and what each kind of source provides.
 *
 * Where a source cannot seek, no call may ask for a position before that of an earlier call, nor
 * for bytes that bow_source_read has given. Bytes that are passed over are read and dropped. */
#ifndef BOW_IO_SOURCE_H
#define BOW_IO_SOURCE_H

#include "base/math.h"
#include "base/memory.h"
#include "base/owner.h"

#include <bowstring/io.h>

typedef struct bow_source_kind {
    /* Reads some of `capacity` > 0 bytes; none means the end. Unless the source can seek,
     * `position` is where the last call ended. */
    bow_status (*read)(size_t *count, bow_source *source, int64_t position, void *buffer,
                       size_t capacity, bow_error *error);
    /* Optional: leaves the position that the caller can see at `position`. */
    bow_status (*settle)(bow_source *source, int64_t position, bow_error *error);
    void (*release)(bow_source *source);
} bow_source_kind;

/* The first member of each kind's own struct. */
struct bow_source {
    const bow_source_kind *kind;
    bow_options options;
    int64_t struct_size;
    int64_t size;       /* -1 when it cannot seek */
    const char *shared; /* all of the input, if it is memory that `owner` keeps unchanged */
    bow_owner *owner;
    bool is_concurrent; /* `kind->read` may be called from any threads at once */
    /* Whether bytes may be taken before they are asked for, as they may be where it can seek. */
    bool reads_ahead;

    int64_t consumed; /* where the last read ended */
    bow_buffer window;
    int64_t window_start;
    int64_t stride; /* how much to read ahead, which grows while reading is sequential */
};

/* Starts to bring the first lines of some bytes into the cache. GCC drops a call to a function that
 * does only this, so it and any wrapper must be inlined. */
BOW_SPECIALIZE void bow_prefetch(const char *data, int64_t size) {
    for (int64_t i = 0; i < bow_min(size, 2048); i += 64) {
        __builtin_prefetch(data + i);
    }
}

/* A zeroed struct of `struct_size` bytes that begins with a source. NULL on failure. */
void *bow_source_allocate(const bow_source_kind *kind, size_t struct_size,
                          const bow_options *options);

static inline bool bow_source_can_seek(const bow_source *source) { return source->size >= 0; }

bow_status bow_source_fill_window(bow_string *out, bow_source *source, int64_t position,
                                  int64_t size, bow_error *error);

/* Shows what is at hand from `position`: at least `size` bytes, unless the input ends first. They
 * stay as they are until the next call on the source. */
static inline bow_status bow_source_peek(bow_string *out, bow_source *source, int64_t position,
                                         int64_t size, bow_error *error) {
    if (source->owner) {
        position = bow_min(position, source->size);
        *out = (bow_string){source->shared + position, (size_t)(source->size - position)};
        return BOW_OK;
    }
    return bow_source_fill_window(out, source, position, size, error);
}

/* Copies `size` bytes. `*count` is less only where the input ends. */
bow_status bow_source_read(int64_t *count, bow_source *source, int64_t position, void *buffer,
                           int64_t size, bow_error *error);

/* The same, from any thread, if the source `is_concurrent`. */
bow_status bow_source_read_concurrently(int64_t *count, bow_source *source, int64_t position,
                                        void *buffer, int64_t size, bow_error *error);

/* Replaces the contents of `buffer` with up to `size` bytes, growing it only as they arrive. */
bow_status bow_source_collect(bow_buffer *buffer, bow_source *source, int64_t position,
                              int64_t size, bow_error *error);

/* Makes room in `buffer` for some of the `missing` bytes that the input claims are to come: no more
 * than a small multiple of the `seen` bytes that it has shown. */
bow_status bow_buffer_expect(bow_buffer *buffer, int64_t missing, int64_t seen, bow_error *error);

/* Says that reading ended at `position`, giving back what was read ahead where that is possible. */
bow_status bow_source_settle(bow_source *source, int64_t position, bow_error *error);

/* Unless `*source` can seek, replaces it with a temporary file that holds all of it. Nothing but
 * its start may have been peeked at. After a failure it is still to be released. */
bow_status bow_source_make_seekable(bow_source **source, bow_error *error);

#endif
