/* What all sinks share: counting, and gathering small writes. */
#include "io/sink.h"

#include "base/options.h"

enum { SINK_GATHER_BYTES = 128 * 1024 };

void *bow_sink_allocate(const bow_sink_kind *kind, size_t struct_size, const bow_options *options) {
    bow_options resolved = bow_options_resolve(options);
    bow_sink *sink = bow_allocate_zeroed(&resolved.allocator, (int64_t)struct_size);
    if (sink) {
        sink->kind = kind;
        sink->options = resolved;
        sink->struct_size = (int64_t)struct_size;
        sink->gathered.allocator = resolved.allocator;
    }
    return sink;
}

bow_status bow_sink_extend(char **out, bow_sink *sink, int64_t size, bow_error *error) {
    if (bow_sink_is_memory(sink)) {
        BOW_TRY(sink->kind->extend(out, sink, size, error));
    } else {
        BOW_TRY(bow_buffer_reserve(&sink->gathered, size, error));
        *out = sink->gathered.data + sink->gathered.size;
        sink->gathered.size += (size_t)size;
    }
    sink->position += size;
    return BOW_OK;
}

bow_status bow_sink_flush(bow_sink *sink, bow_error *error) {
    bow_string piece = {sink->gathered.data, sink->gathered.size};
    sink->gathered.size = 0;
    return piece.size > 0 ? sink->kind->write(sink, &piece, 1, error) : BOW_OK;
}

bow_status bow_sink_send(bow_sink *sink, bow_error *error) {
    bool can_wait = sink->gathers && sink->gathered.size < SINK_GATHER_BYTES;
    return can_wait ? BOW_OK : bow_sink_flush(sink, error);
}

bow_status bow_sink_write_pieces(bow_sink *sink, bow_string *pieces, int64_t count,
                                 bow_error *error) {
    int64_t size = 0;
    for (int64_t i = 0; i < count; i++) {
        size += (int64_t)pieces[i].size;
    }
    if (size == 0) {
        return BOW_OK;
    }
    if (!bow_sink_is_memory(sink) && !(sink->gathers && size < SINK_GATHER_BYTES / 2)) {
        BOW_TRY(bow_sink_flush(sink, error));
        BOW_TRY(sink->kind->write(sink, pieces, count, error));
        sink->position += size;
        return BOW_OK;
    }
    char *to = NULL;
    BOW_TRY(bow_sink_extend(&to, sink, size, error));
    for (int64_t i = 0; i < count; i++) {
        if (pieces[i].size > 0) {
            memcpy(to, pieces[i].data, pieces[i].size);
            to += pieces[i].size;
        }
    }
    return bow_sink_send(sink, error);
}

bow_status bow_sink_write(bow_sink *sink, const void *data, int64_t size, bow_error *error) {
    bow_string piece = {data, (size_t)size};
    return bow_sink_write_pieces(sink, &piece, 1, error);
}

bow_status bow_sink_finish(bow_sink *sink, bow_error *error) {
    BOW_TRY(bow_sink_flush(sink, error));
    return sink->kind->finish ? sink->kind->finish(sink, error) : BOW_OK;
}

void bow_sink_release(bow_sink *sink) {
    if (!sink) {
        return;
    }
    if (sink->kind->release) {
        sink->kind->release(sink);
    }
    bow_buffer_release(&sink->gathered);
    bow_free(&sink->options.allocator, sink, sink->struct_size);
}
