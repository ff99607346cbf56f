/* bow cat. */
#include "input.h"
#include "output.h"
#include "print.h"
#include "system.h"

static exit_status run_cat(const arguments *args) {
    bow_error error;
    input files;
    bow_reader *reader = NULL;
    bow_status status = input_open(&files, args->files, args->n_files, &args->read, &error);
    /* On a terminal, or through a pager, the rows would run into the progress line. */
    files.shows_progress = system_is_regular_file(STANDARD_OUTPUT);
    files.warns_of_no_marker = true;
    if (status == BOW_OK) {
        status = input_as_reader(&reader, &files, &error);
    }
    if (status == BOW_OK) {
        status = output_rows(reader, args, &error);
    }
    bow_reader_release(reader);
    input_close(&files);
    return status == BOW_OK
               ? EXIT_FINE
               : report_error(files.has_failed ? files.name : output_name(args), &error);
}

const command cat_command = {
    .name = "cat",
    .operands = "FILE...",
    .summary = "Show all the rows, as a table or as JSON Lines",
    .details = "The files must have the same column names and types. JSON Lines are exact;\n"
               "a table cuts values that do not fit.\n\n"
               "Examples:\n"
               "  bow cat trades.arrow | less -S\n"
               "  bow cat day*.arrow --columns sym,qty --format jsonl > trades.jsonl\n",
    .options = TAKES(COLUMNS) | TAKES(TEXT_FORMAT) | TAKES(WIDTH) | TAKES(THREADS),
    .run = run_cat,
};
