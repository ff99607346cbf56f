/* Writing to a sink, and what each kind of sink provides. */
#ifndef BOW_IO_SINK_H
#define BOW_IO_SINK_H

#include "base/memory.h"

#include <bowstring/io.h>

/* A kind has either `extend` or `write`. The others may be NULL. */
typedef struct bow_sink_kind {
    bow_status (*extend)(char **out, bow_sink *sink, int64_t size, bow_error *error);
    /* Takes all of the pieces, which it may change, or fails. */
    bow_status (*write)(bow_sink *sink, bow_string *pieces, int64_t count, bow_error *error);
    bow_status (*finish)(bow_sink *sink, bow_error *error);
    void (*release)(bow_sink *sink);
} bow_sink_kind;

/* The first member of each kind's own struct. */
struct bow_sink {
    const bow_sink_kind *kind;
    bow_options options;
    int64_t struct_size;
    int64_t position;    /* the bytes taken so far */
    bow_buffer gathered; /* the last of those, which the kind has not been given yet */
    bool gathers;        /* nobody waits at the other end, so small writes can be saved up */
    bool rolls_back;     /* released unfinished, it leaves no output */
};

/* A zeroed struct of `struct_size` bytes that begins with a sink. NULL on failure. */
void *bow_sink_allocate(const bow_sink_kind *kind, size_t struct_size, const bow_options *options);

/* Whether the output is memory, which bow_sink_extend hands out without a copy. */
static inline bool bow_sink_is_memory(const bow_sink *sink) { return sink->kind->extend != NULL; }

/* Adds `size` > 0 bytes to the output and gives their address, at any alignment. Fill them, then
 * call bow_sink_send. Unless the sink is memory they are held in a buffer, so keep them few. */
bow_status bow_sink_extend(char **out, bow_sink *sink, int64_t size, bow_error *error);

/* Passes on what bow_sink_extend gave, unless the sink gathers and has room for more. */
bow_status bow_sink_send(bow_sink *sink, bow_error *error);

/* On a pipe or socket, or through callbacks, the bytes have been sent when these two return. */
bow_status bow_sink_write(bow_sink *sink, const void *data, int64_t size, bow_error *error);
/* It may change `pieces`. */
bow_status bow_sink_write_pieces(bow_sink *sink, bow_string *pieces, int64_t count,
                                 bow_error *error);

/* Passes on all that was gathered. */
bow_status bow_sink_flush(bow_sink *sink, bow_error *error);

/* Flushes, and puts a path's new contents in place. Only bow_sink_release may follow. */
bow_status bow_sink_finish(bow_sink *sink, bow_error *error);

#endif
