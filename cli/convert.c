/* bow convert. */
#include "input.h"
#include "output.h"
#include "print.h"

static bow_status convert_files(input *files, const arguments *args, bow_error *error) {
    /* The first file's reader, which lends its footer's metadata, may not last to the end. */
    /* A field is the simplest thing that keeps a copy. */
    bow_field holder = {.metadata = input_info(files).footer_metadata};
    const bow_field *kept = NULL;
    bow_reader *reader = NULL;
    bow_status status = bow_field_create(&kept, &holder, NULL, error);
    if (status == BOW_OK) {
        status = input_as_reader(&reader, files, error);
    }
    if (status == BOW_OK && args->batch_rows > 0) {
        status = bow_reader_rebatch(&reader, reader, args->batch_rows, error);
    }
    if (status == BOW_OK) {
        status = output_batches(reader, kept->metadata, args, error);
    }
    bow_reader_release(reader);
    bow_field_release(kept);
    return status;
}

static exit_status run_convert(const arguments *args) {
    bow_error error;
    if (output_check(args, &error) != BOW_OK) {
        return report_error(output_name(args), &error);
    }
    input files;
    bow_status status = input_open(&files, args->files, args->n_files, &args->read, &error);
    files.match = BOW_MATCH_NULLABILITY;
    files.warns_of_no_marker = true;
    if (status == BOW_OK) {
        status = convert_files(&files, args, &error);
    }
    input_close(&files);
    return status == BOW_OK
               ? EXIT_FINE
               : report_error(files.has_failed ? files.name : output_name(args), &error);
}

const command convert_command = {
    .name = "convert",
    .operands = "IN... -o OUT",
    .summary = "Join files, and change their format, compression or batches",
    .details = "The inputs must have the same schema, but for metadata, which is the first's.\n"
               "OUT is replaced only once all has gone well.\n\n"
               "Examples:\n"
               "  bow convert day*.arrow -o month.arrow --compression zstd\n"
               "  bow convert trades.arrow -o trades.arrow --batch-rows 65536\n"
               "  bow convert trades.arrow --columns sym,qty -o - | consumer\n",
    .options = TAKES(OUTPUT) | TAKES(COLUMNS) | TAKES(IPC_FORMAT) | TAKES(COMPRESSION) |
               TAKES(LEVEL) | TAKES(BATCH_ROWS) | TAKES(THREADS),
    .run = run_convert,
};
