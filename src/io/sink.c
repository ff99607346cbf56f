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

bow_status bow_sink_write_through(bow_sink *sink, const void *data, int64_t size,
                                  bow_error *error) {
    bow_string pieces[] = {{sink->gathered.data, sink->gathered.size}, {data, (size_t)size}};
    sink->gathered.size = 0;
    bow_status status = sink->kind->write(sink, pieces, BOW_COUNT_OF(pieces), error);
    sink->position += size - (int64_t)(pieces[0].size + pieces[1].size);
    return status;
}

bow_status bow_sink_flush(bow_sink *sink, bow_error *error) {
    return sink->gathered.size > 0 ? bow_sink_write_through(sink, NULL, 0, error) : BOW_OK;
}

bow_status bow_sink_extend(char **out, bow_sink *sink, int64_t size, bow_error *error) {
    if (bow_sink_is_memory(sink)) {
        BOW_TRY(sink->kind->extend(out, sink, size, error));
    } else {
        if (sink->gathered.size >= SINK_GATHER_BYTES) {
            BOW_TRY(bow_sink_flush(sink, error));
        }
        BOW_TRY(bow_buffer_reserve(&sink->gathered, size, error));
        *out = sink->gathered.data + sink->gathered.size;
        sink->gathered.size += (size_t)size;
    }
    sink->position += size;
    return BOW_OK;
}

bow_status bow_sink_write(bow_sink *sink, const void *data, int64_t size, bow_error *error) {
    if (size >= SINK_GATHER_BYTES && !bow_sink_is_memory(sink)) {
        return bow_sink_write_through(sink, data, size, error);
    }
    if (size > 0) {
        char *to = NULL;
        BOW_TRY(bow_sink_extend(&to, sink, size, error));
        memcpy(to, data, (size_t)size);
    }
    return BOW_OK;
}

bow_status bow_sink_end_message(bow_sink *sink, bow_error *error) {
    if (!sink->gathers) {
        BOW_TRY(bow_sink_flush(sink, error));
    }
    sink->message_end = sink->position;
    return BOW_OK;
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
