/* Writing to a sink, and what each kind of sink provides. */
#ifndef BOW_IO_SINK_H
#define BOW_IO_SINK_H

#include "base/memory.h"

#include <bowstring/io.h>

/* A kind has either `extend` or `write`. The others may be NULL. */
typedef struct bow_sink_kind {
    bow_status (*extend)(char **out, bow_sink *sink, int64_t size, bow_error *error);
    /* Takes all of the pieces, or fails. It leaves in each what it did not take. */
    bow_status (*write)(bow_sink *sink, bow_string *pieces, int64_t count, bow_error *error);
    bow_status (*finish)(bow_sink *sink, bow_error *error);
    void (*release)(bow_sink *sink);
} bow_sink_kind;

/* The first member of each kind's own struct. */
struct bow_sink {
    const bow_sink_kind *kind;
    bow_options options;
    int64_t struct_size;
    int64_t position;    /* the bytes taken so far, less those that a failure dropped */
    int64_t message_end; /* the position at the latest bow_sink_end_message */
    int64_t reserved;    /* the bytes that must still fit after a write, where room is fixed */
    bow_buffer gathered; /* the last of those, which the kind has not been given yet */
    bool gathers;        /* nobody waits at the other end, so small writes can be saved up */
    bool is_hidden;      /* nobody sees the output before it is finished */
    bool rolls_back;     /* released unfinished, it leaves no output */
};

/* A zeroed struct of `struct_size` bytes that begins with a sink. NULL on failure. */
void *bow_sink_allocate(const bow_sink_kind *kind, size_t struct_size, const bow_options *options);

/* Whether the output is memory, which bow_sink_extend hands out without a copy. */
static inline bool bow_sink_is_memory(const bow_sink *sink) { return sink->kind->extend != NULL; }

/* Adds `size` > 0 bytes to the output and gives their address, at any alignment. Fill them before
 * the next call. Unless the sink is memory they are gathered in a buffer, so keep them few. */
bow_status bow_sink_extend(char **out, bow_sink *sink, int64_t size, bow_error *error);

bow_status bow_sink_write(bow_sink *sink, const void *data, int64_t size, bow_error *error);

/* For a sink that is not memory: passes on what was gathered and then `data`, with no copy. */
bow_status bow_sink_write_through(bow_sink *sink, const void *data, int64_t size, bow_error *error);

/* On a pipe or socket, or through callbacks, all bytes so far have been sent when this returns. */
bow_status bow_sink_end_message(bow_sink *sink, bow_error *error);

/* Passes on all that was gathered. */
bow_status bow_sink_flush(bow_sink *sink, bow_error *error);

/* Flushes, and puts a path's new contents in place. Only bow_sink_release may follow. */
bow_status bow_sink_finish(bow_sink *sink, bow_error *error);

#endif
