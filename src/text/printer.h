/* Appending text to a buffer. A failure is remembered, so that only the last step checks. */
#ifndef BOW_TEXT_PRINTER_H
#define BOW_TEXT_PRINTER_H

#include "base/memory.h"

#include <bowstring/io.h>

typedef struct bow_printer {
    bow_buffer *out;
    size_t start; /* the size that `out` had, and gets back after a failure */
    /* One value can be far longer than its array, so every loop over a value's parts asks
     * bow_printer_goes_on. Past `limit` bytes that empties `out` into `sink`, or else says no. */
    size_t limit;
    bow_sink *sink;
    const bow_options *options; /* with a sink: asked whether to cancel */
    bow_status status;
    bow_error *error;
} bow_printer;

static inline bow_printer bow_printer_start(bow_buffer *out, bow_error *error) {
    return (bow_printer){.out = out, .start = out->size, .limit = SIZE_MAX, .error = error};
}

/* Takes the sink, and the empty buffer `out`. */
static inline bow_printer bow_printer_start_sink(bow_buffer *out, bow_sink *sink,
                                                 const bow_options *options, bow_error *error) {
    return (bow_printer){
        .out = out, .limit = 128 * 1024, .sink = sink, .options = options, .error = error};
}

/* Writes what is left and finishes the sink, unless something failed. Frees both. */
bow_status bow_printer_finish_sink(bow_printer *printer);

/* Adds the NUL, or after a failure takes back all that was printed. */
bow_status bow_printer_end(bow_printer *printer);

/* Empties `text` into the sink. False without one, or after a failure. */
bool bow_printer_send(bow_printer *printer, bow_buffer *text);

static inline bool bow_printer_drain(bow_printer *printer) {
    return bow_printer_send(printer, printer->out);
}

static inline bool bow_printer_goes_on(bow_printer *printer) {
    return printer->status == BOW_OK &&
           (printer->out->size <= printer->limit || bow_printer_drain(printer));
}

bool bow_printer_grow(bow_printer *printer, size_t size);

/* Room for `size` > 0 bytes, or NULL. Say how much of it was used with bow_printer_commit. */
static inline char *bow_printer_room(bow_printer *printer, size_t size) {
    bow_buffer *out = printer->out;
    bool has_room =
        BOW_LIKELY(size <= out->capacity - out->size) || bow_printer_grow(printer, size);
    return has_room && out->data ? out->data + out->size : NULL;
}

static inline void bow_printer_commit(bow_printer *printer, const char *end) {
    printer->out->size = (size_t)(end - printer->out->data);
}

static inline void bow_print_bytes(bow_printer *printer, const char *data, size_t size) {
    char *to = size > 0 ? bow_printer_room(printer, size) : NULL;
    if (to) {
        memcpy(to, data, size);
        printer->out->size += size;
    }
}

void bow_print_repeated(bow_printer *printer, char byte, int64_t count);
void bow_print_int(bow_printer *printer, int64_t value);

static inline void bow_print(bow_printer *printer, const char *text) {
    bow_print_bytes(printer, text, strlen(text));
}

#endif
