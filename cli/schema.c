/* bow schema. */
#include "input.h"
#include "print.h"

static exit_status run_schema(const arguments *args) {
    bow_error error;
    input file;
    bow_buffer text = {0};
    bow_status status = input_open(&file, args->files, 1, &args->read, &error);
    if (status == BOW_OK) {
        status =
            (args->json ? bow_schema_print_json : bow_schema_print)(&text, file.schema, &error);
    }
    print_and_release(&text);
    input_close(&file);
    return status == BOW_OK ? EXIT_FINE : report_error(file.name, &error);
}

const command schema_command = {
    .name = "schema",
    .operands = "FILE",
    .summary = "Show the fields, types and metadata",
    .details = "No batch is read.\n\n"
               "Examples:\n"
               "  bow schema trades.arrow\n"
               "  bow schema trades.arrow --json | jq -r '.fields[].name'\n",
    .options = TAKES(COLUMNS) | TAKES(JSON),
    .n_files = 1,
    .run = run_schema,
};
