/* Reading the files that a command is given. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "command.h"

/* One or more files, read one after another as one sequence of batches. */
typedef struct input {
    const bow_ipc_read_options *options;
    char **next_path;
    char **end_path;
    const char *name; /* of the file being read, for messages */
    bow_reader *reader;
    const bow_schema *schema; /* of the first file */
    bow_match match;          /* how closely the others must agree with it */
    bool shows_progress;
    bool warns_of_no_marker;
    bool has_failed;
    int64_t n_batches;
    int64_t n_rows;
} input;

#define NO_MARKER_WARNING "the stream has no end marker, so it may have been cut short"

const char *input_name(const char *path);

/* A path, or - for standard input. */
bow_status input_open_source(bow_source **out, const char *path, const bow_options *options,
                             bow_error *error);

/* Opens the first file. Close the input whether or not that works. */
bow_status input_open(input *self, char **paths, int count, const bow_ipc_read_options *options,
                      bow_error *error);

/* As bow_reader_next. */
bow_status input_next(const bow_batch **out, input *self, bow_error *error);

/* The same batches from a reader, which borrows the input. */
bow_status input_as_reader(bow_reader **out, input *self, bow_error *error);

/* About the file being read. */
bow_ipc_info input_info(const input *self);
bool input_lacks_marker(const input *self);

void input_close(input *self);

#endif
