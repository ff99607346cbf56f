/* JSON Lines. A large batch is printed in rounds: threads fill one set of pieces while the calling
 * thread, which alone may touch the sink, first writes out the set before. */
#include "base/math.h"
#include "base/options.h"
#include "base/parallel.h"
#include "io/sink.h"
#include "text/json.h"

#include <bowstring/text.h>

enum {
    JSONL_PIECE_BYTES = 128 * 1024, /* aimed for; a piece gives up at four times that */
    JSONL_PIECES_PER_WORKER = 8,
    JSONL_MOST_WORKERS = 8, /* more would only wait for the one that writes */
    JSONL_SAMPLE_ROWS = 64
};

typedef struct jsonl_piece {
    bow_buffer text;
    int64_t first_row;
    int64_t stopped_at; /* the rows from here were too long to hold, and are not in `text` */
    int64_t end_row;
} jsonl_piece;

typedef struct jsonl_round {
    jsonl_piece pieces[JSONL_MOST_WORKERS * JSONL_PIECES_PER_WORKER];
    int64_t count;
} jsonl_round;

typedef struct jsonl_writer {
    bow_printer printer;
    const bow_json_node *root;
    const bow_array *batch;
    int64_t row_bytes; /* the mean of the latest rows; 0 before any */
    jsonl_round *filling;
    jsonl_round *filled;
} jsonl_writer;

/* Returns the first row that it did not print. */
static int64_t print_lines(bow_printer *printer, const jsonl_writer *writer, int64_t row,
                           int64_t end_row) {
    for (; row < end_row; row++) {
        size_t line_start = printer->out->size;
        bow_print_json(printer, writer->root, writer->batch, row);
        bow_print(printer, "\n");
        if (!bow_printer_goes_on(printer)) {
            printer->out->size = printer->sink ? 0 : line_start;
            break;
        }
    }
    return row;
}

static int64_t jsonl_position(const jsonl_writer *writer) {
    return writer->printer.sink->position + (int64_t)writer->printer.out->size;
}

static void write_filled_pieces(jsonl_writer *writer) {
    bow_printer *printer = &writer->printer;
    jsonl_round *round = writer->filled;
    int64_t start = jsonl_position(writer);
    for (int64_t i = 0; i < round->count && bow_printer_drain(printer); i++) {
        jsonl_piece *piece = &round->pieces[i];
        bow_printer_send(printer, &piece->text);
        print_lines(printer, writer, piece->stopped_at, piece->end_row);
    }
    if (round->count > 0) {
        int64_t rows = round->pieces[round->count - 1].end_row - round->pieces[0].first_row;
        writer->row_bytes = 1 + (jsonl_position(writer) - start) / rows;
    }
    round->count = 0;
}

static bow_status fill_piece(void *context, int worker, int64_t index, bow_error *error) {
    jsonl_writer *writer = context;
    if (worker == 0) {
        write_filled_pieces(writer);
    }
    /* A copy, so that no two threads keep writing to one cache line. */
    jsonl_piece *piece = &writer->filling->pieces[index];
    bow_buffer text = piece->text;
    text.size = 0;
    bow_printer printer = bow_printer_start(&text, error);
    printer.limit = 4 * JSONL_PIECE_BYTES;
    piece->stopped_at = print_lines(&printer, writer, piece->first_row, piece->end_row);
    piece->text = text;
    return printer.status;
}

/* These two print from `row` on, and return the row that comes next. */
static int64_t print_round(jsonl_writer *writer, int workers, int64_t row, int64_t piece_rows) {
    jsonl_round *round = writer->filling;
    int64_t length = writer->batch->length;
    while (row < length && round->count < workers * JSONL_PIECES_PER_WORKER) {
        jsonl_piece *piece = &round->pieces[round->count++];
        piece->text.allocator = writer->printer.out->allocator;
        piece->first_row = row;
        piece->end_row = row += bow_min(piece_rows, length - row);
    }
    bow_error error;
    bow_status status = bow_parallel_for(workers, round->count, fill_piece, writer, &error);
    write_filled_pieces(writer);
    writer->filling = writer->filled;
    writer->filled = round;
    if (status != BOW_OK && writer->printer.status == BOW_OK) {
        writer->printer.status = bow_error_repeat(writer->printer.error, &error);
    }
    return row;
}

static int64_t print_alone(jsonl_writer *writer, int64_t row, int64_t rows) {
    write_filled_pieces(writer);
    int64_t start = jsonl_position(writer);
    print_lines(&writer->printer, writer, row, row + rows);
    writer->row_bytes = 1 + (jsonl_position(writer) - start) / rows;
    return row + rows;
}

static void print_batch_lines(jsonl_writer *writer) {
    int64_t length = writer->batch->length;
    for (int64_t row = 0; row < length && writer->printer.status == BOW_OK;) {
        int64_t piece_rows = writer->row_bytes > 0 ? JSONL_PIECE_BYTES / writer->row_bytes : 0;
        int64_t pieces = piece_rows > 0 ? (length - row) / piece_rows : 0;
        int workers = bow_parallel_workers(writer->printer.options->threads,
                                           bow_min(pieces, JSONL_MOST_WORKERS), 1);
        if (workers > 1) {
            row = print_round(writer, workers, row, piece_rows);
        } else {
            int64_t rows = bow_max(piece_rows, JSONL_SAMPLE_ROWS);
            row = print_alone(writer, row, bow_min(rows, length - row));
        }
    }
    write_filled_pieces(writer);
}

static void print_reader_lines(jsonl_writer *writer, bow_reader *reader) {
    bow_printer *printer = &writer->printer;
    /* The next batch may be long in coming, so each is sent as soon as it is printed. */
    while (bow_printer_drain(printer)) {
        printer->status = bow_reader_next(&writer->batch, reader, printer->error);
        if (!writer->batch) {
            break;
        }
        print_batch_lines(writer);
        bow_array_release(writer->batch);
    }
}

bow_status bow_reader_write_jsonl(bow_sink *sink, bow_reader *reader, const bow_options *options,
                                  bow_error *error) {
    bow_options resolved = bow_options_resolve(options);
    bow_buffer text = {.allocator = resolved.allocator};
    jsonl_round rounds[2] = {0};
    jsonl_writer writer = {.printer = bow_printer_start_sink(&text, sink, &resolved, error),
                           .filling = &rounds[0],
                           .filled = &rounds[1]};
    bow_json_plan *plan = NULL;
    writer.printer.status =
        bow_json_plan_create(&plan, bow_reader_field(reader), &resolved.allocator, error);
    if (plan) {
        writer.root = &plan->root;
        print_reader_lines(&writer, reader);
        bow_arena_release(&plan->arena);
    }
    for (size_t i = 0; i < BOW_COUNT_OF(rounds[0].pieces); i++) {
        bow_buffer_release(&rounds[0].pieces[i].text);
        bow_buffer_release(&rounds[1].pieces[i].text);
    }
    return bow_printer_finish_sink(&writer.printer);
}
