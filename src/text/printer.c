/* The printer's paths that need not be inline. */
#include "text/printer.h"

#include "base/options.h"
#include "io/sink.h"
#include "text/digits.h"

enum { PRINTER_DIRECT_WRITE = 32 * 1024 };

bool bow_printer_grow(bow_printer *printer, size_t size) {
    if (printer->status == BOW_OK) {
        printer->status = bow_buffer_grow(printer->out, (int64_t)size, printer->error);
    }
    return printer->status == BOW_OK;
}

static bow_status send_text(const bow_printer *printer, const bow_buffer *text) {
    bow_sink *sink = printer->sink;
    BOW_TRY(bow_check_cancelled(printer->options, printer->error));
    bool saves_a_copy = text->size >= PRINTER_DIRECT_WRITE && !bow_sink_is_memory(sink);
    BOW_TRY((saves_a_copy ? bow_sink_write_through
                          : bow_sink_write)(sink, text->data, (int64_t)text->size, printer->error));
    return bow_sink_end_message(sink, printer->error);
}

bool bow_printer_send(bow_printer *printer, bow_buffer *text) {
    if (!printer->sink || printer->status != BOW_OK) {
        return false;
    }
    printer->status = send_text(printer, text);
    text->size = 0;
    return printer->status == BOW_OK;
}

bow_status bow_printer_finish_sink(bow_printer *printer) {
    if (bow_printer_drain(printer)) {
        printer->status = bow_sink_finish(printer->sink, printer->error);
    } else if (!printer->sink->rolls_back) {
        /* What came before a failure is still worth having. */
        (void)bow_sink_flush(printer->sink, NULL);
    }
    bow_sink_release(printer->sink);
    bow_buffer_release(printer->out);
    return printer->status;
}

bow_status bow_printer_end(bow_printer *printer) {
    bow_buffer *out = printer->out;
    if (!bow_printer_room(printer, 1) || printer->status != BOW_OK) {
        out->size = printer->start;
    }
    if (out->data && out->size < out->capacity) {
        out->data[out->size] = '\0';
    }
    return printer->status;
}

void bow_print_repeated(bow_printer *printer, char byte, int64_t count) {
    char *to = count > 0 ? bow_printer_room(printer, (size_t)count) : NULL;
    if (to) {
        memset(to, byte, (size_t)count);
        printer->out->size += (size_t)count;
    }
}

void bow_print_int(bow_printer *printer, int64_t value) {
    char *to = bow_printer_room(printer, BOW_DIGITS_ROOM);
    if (to) {
        bow_printer_commit(printer, bow_put_int(to, value));
    }
}
