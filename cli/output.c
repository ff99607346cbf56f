/* Where batches go. */
#include "output.h"

#include "print.h"
#include "system.h"

bow_status output_rows(bow_reader *reader, const arguments *args, bow_error *error) {
    bow_sink *sink = NULL;
    bow_status status = bow_sink_from_descriptor(&sink, STANDARD_OUTPUT, &args->read.common, error);
    if (status != BOW_OK) {
        return status;
    }
    if (args->json) {
        return bow_reader_write_jsonl(sink, reader, &args->read.common, error);
    }
    bow_print_options options = {.width = args->width >= 0 ? args->width
                                                           : system_terminal_width(STANDARD_OUTPUT),
                                 .color = output_takes_color()};
    return bow_reader_write_table(sink, reader, &options, error);
}

static bool is_standard_output(const arguments *args) {
    return !args->output || strcmp(args->output, "-") == 0;
}

const char *output_name(const arguments *args) {
    return is_standard_output(args) ? "standard output" : args->output;
}

bow_status output_check(const arguments *args, bow_error *error) {
    if (is_standard_output(args) ? system_is_terminal(STANDARD_OUTPUT)
                                 : system_path_is_terminal(args->output)) {
        return bow_error_set(error, BOW_MISUSE,
                             "binary data is not written to a terminal; name a file or use a pipe");
    }
    return BOW_OK;
}

static bow_ipc_format output_format(const arguments *args) {
    if (args->has_format) {
        return args->write.format;
    }
    const char *extension = strrchr(args->output, '.');
    bool is_stream = is_standard_output(args) || (extension && strcmp(extension, ".arrows") == 0);
    return is_stream ? BOW_IPC_STREAM : BOW_IPC_FILE;
}

bow_status output_batches(bow_reader *reader, bow_metadata footer_metadata, const arguments *args,
                          bow_error *error) {
    bow_ipc_write_options options = args->write;
    options.format = output_format(args);
    if (options.format == BOW_IPC_FILE) {
        options.footer_metadata = footer_metadata;
    }
    system_defer_interrupts();
    bow_sink *sink = NULL;
    bow_status status =
        is_standard_output(args)
            ? bow_sink_from_descriptor(&sink, STANDARD_OUTPUT, &options.common, error)
            : bow_sink_open(&sink, args->output, &options.common, error);
    bow_ipc_writer *writer = NULL;
    if (status == BOW_OK) {
        status = bow_ipc_writer_open(&writer, sink, bow_reader_field(reader), &options, error);
    }
    if (status == BOW_OK) {
        status = bow_ipc_writer_write_all(writer, reader, error);
    }
    /* Ctrl-C also stops whatever feeds a pipe, and that looks like the end of its stream. */
    if (status == BOW_OK && system_is_interrupted(NULL)) {
        status = bow_error_set(error, BOW_CANCELLED, "interrupted");
    }
    if (status == BOW_OK) {
        status = bow_ipc_writer_finish(writer, error);
    }
    bow_ipc_writer_release(writer);
    return status;
}
