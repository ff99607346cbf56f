/* What all sources share: a window for small reads, and direct reads for large ones. */
#include "io/source.h"

#include "base/options.h"

enum {
    SOURCE_SHORTEST_STRIDE = 4 << 10,
    SOURCE_LONGEST_STRIDE = 128 << 10,
    SOURCE_DIRECT_READ = 32 << 10,
    SOURCE_TRUSTED_CLAIM = 256 << 10
};

void *bow_source_allocate(const bow_source_kind *kind, size_t struct_size,
                          const bow_options *options) {
    bow_options resolved = bow_options_resolve(options);
    bow_source *source = bow_allocate_zeroed(&resolved.allocator, (int64_t)struct_size);
    if (source) {
        source->kind = kind;
        source->options = resolved;
        source->struct_size = (int64_t)struct_size;
        source->size = -1;
        source->window.allocator = resolved.allocator;
    }
    return source;
}

void bow_source_release(bow_source *source) {
    if (source) {
        if (source->kind->release) {
            source->kind->release(source);
        }
        bow_owner_release(source->owner);
        bow_buffer_release(&source->window);
        bow_free(&source->options.allocator, source, source->struct_size);
    }
}

/* Reads until it has `least` bytes or the input ends, taking up to `most`. */
static bow_status source_transfer(int64_t *count, bow_source *source, int64_t position,
                                  char *buffer, int64_t least, int64_t most, bow_error *error) {
    if (bow_source_can_seek(source)) {
        most = bow_min(most, source->size - position);
    }
    for (*count = 0; *count < bow_min(least, most);) {
        size_t taken = 0;
        BOW_TRY(source->kind->read(&taken, source, position + *count, buffer + *count,
                                   (size_t)(most - *count), error));
        if (taken == 0) {
            break;
        }
        *count += (int64_t)taken;
    }
    return BOW_OK;
}

/* Empties the window, and brings a source that cannot seek up to `position` or its end. */
static bow_status source_skip_to(bow_source *source, int64_t position, bow_error *error) {
    source->window.size = 0;
    source->window_start = position;
    while (!bow_source_can_seek(source) && source->consumed < position) {
        int64_t step = bow_min(position - source->consumed, SOURCE_LONGEST_STRIDE);
        int64_t count = 0;
        BOW_TRY(bow_buffer_reserve(&source->window, step, error));
        BOW_TRY(source_transfer(&count, source, source->consumed, source->window.data, step, step,
                                error));
        source->consumed += count;
        if (count < step) {
            break;
        }
    }
    return BOW_OK;
}

/* Whether the next read may start at `position`; if not, the input ended before it. */
static bool source_reaches(const bow_source *source, int64_t position) {
    return bow_source_can_seek(source) || source->consumed == position;
}

/* What the window holds from `position` on. */
static bow_string source_window_from(const bow_source *source, int64_t position) {
    int64_t skipped = position - source->window_start;
    if (skipped < 0 || skipped >= (int64_t)source->window.size) {
        return (bow_string){"", 0};
    }
    return (bow_string){source->window.data + skipped, source->window.size - (size_t)skipped};
}

static int64_t source_next_stride(bow_source *source, int64_t position) {
    if (!source->reads_ahead) {
        return 0;
    }
    bool is_near =
        position >= source->window_start && position - source->consumed <= SOURCE_SHORTEST_STRIDE;
    source->stride = bow_min(bow_max(is_near ? 2 * source->stride : 0, SOURCE_SHORTEST_STRIDE),
                             SOURCE_LONGEST_STRIDE);
    return source->stride;
}

bow_status bow_source_fill_window(bow_string *out, bow_source *source, int64_t position,
                                  int64_t size, bow_error *error) {
    bow_buffer *window = &source->window;
    *out = source_window_from(source, position);
    int64_t kept = (int64_t)out->size;
    if (kept >= size) {
        return BOW_OK;
    }
    int64_t most = bow_max(size - kept, source_next_stride(source, position));
    if (kept > 0) {
        memmove(window->data, out->data, out->size);
        window->size = out->size;
        source->window_start = position;
    } else {
        BOW_TRY(source_skip_to(source, position, error));
    }
    if (source_reaches(source, position + kept)) {
        int64_t count = 0;
        BOW_TRY(bow_buffer_reserve(window, most, error));
        BOW_TRY(source_transfer(&count, source, position + kept, window->data + kept, size - kept,
                                most, error));
        window->size += (size_t)count;
        source->consumed = position + kept + count;
    }
    *out = source_window_from(source, position);
    return BOW_OK;
}

bow_status bow_source_read(int64_t *count, bow_source *source, int64_t position, void *buffer,
                           int64_t size, bow_error *error) {
    bow_string at_hand = source_window_from(source, position);
    if (source->owner || (source->reads_ahead && size < SOURCE_DIRECT_READ)) {
        BOW_TRY(bow_source_peek(&at_hand, source, position, size, error));
    }
    *count = bow_min((int64_t)at_hand.size, size);
    if (*count > 0) {
        memcpy(buffer, at_hand.data, (size_t)*count);
    }
    if (*count == size || source->owner) {
        return BOW_OK;
    }
    position += *count;
    BOW_TRY(source_skip_to(source, position, error));
    if (source_reaches(source, position)) {
        int64_t rest = size - *count;
        BOW_TRY(
            source_transfer(&rest, source, position, (char *)buffer + *count, rest, rest, error));
        source->consumed = position + rest;
        source->stride = 0;
        *count += rest;
    }
    return BOW_OK;
}

bow_status bow_source_read_concurrently(int64_t *count, bow_source *source, int64_t position,
                                        void *buffer, int64_t size, bow_error *error) {
    return source_transfer(count, source, position, buffer, size, size, error);
}

bow_status bow_buffer_expect(bow_buffer *buffer, int64_t missing, int64_t seen, bow_error *error) {
    int64_t size = (int64_t)buffer->size;
    int64_t capacity = size + bow_min(missing, bow_max(3 * seen, SOURCE_TRUSTED_CLAIM));
    bool has_room = (int64_t)buffer->capacity - size >= bow_min(missing, SOURCE_TRUSTED_CLAIM);
    if (!has_room) {
        char *data =
            bow_reallocate(&buffer->allocator, buffer->data, (int64_t)buffer->capacity, capacity);
        if (!data) {
            return BOW_FAIL(error, BOW_NO_MEMORY, "out of memory for %" PRId64 " bytes", capacity);
        }
        buffer->data = data;
        buffer->capacity = (size_t)capacity;
    }
    return BOW_OK;
}

bow_status bow_source_collect(bow_buffer *buffer, bow_source *source, int64_t position,
                              int64_t size, bow_error *error) {
    buffer->size = 0;
    for (int64_t done = 0; done < size; done = (int64_t)buffer->size) {
        BOW_TRY(
            bow_buffer_expect(buffer, size - done, bow_max(source->size, source->consumed), error));
        int64_t step = bow_min(size, (int64_t)buffer->capacity) - done;
        int64_t count = 0;
        BOW_TRY(bow_source_read(&count, source, position + done, buffer->data + done, step, error));
        buffer->size += (size_t)count;
        if (count < step) {
            break;
        }
    }
    return BOW_OK;
}

bow_status bow_source_settle(bow_source *source, int64_t position, bow_error *error) {
    if (source->kind->settle && bow_source_can_seek(source)) {
        return source->kind->settle(source, position, error);
    }
    return BOW_OK;
}
