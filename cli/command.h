/* What a command is, and what it is given. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <bowstring/bowstring.h>

#include <inttypes.h>
#include <stdio.h>

/* In order of seriousness. */
typedef enum exit_status { EXIT_FINE, EXIT_BAD_DATA, EXIT_TROUBLE } exit_status;

typedef enum option_id {
    OPTION_OUTPUT,
    OPTION_ROWS,
    OPTION_DIFFERENCES,
    OPTION_COLUMNS,
    OPTION_TEXT_FORMAT,
    OPTION_IPC_FORMAT,
    OPTION_COMPRESSION,
    OPTION_LEVEL,
    OPTION_BATCH_ROWS,
    OPTION_WIDTH,
    OPTION_STRICT,
    OPTION_METADATA,
    OPTION_JSON,
    OPTION_THREADS,
    OPTION_LIMIT,
    OPTION_HELP,
    OPTION_COUNT
} option_id;

#define TAKES(option) (1U << OPTION_##option)

typedef struct arguments {
    char **files;
    int n_files;
    const char *output;
    int64_t count; /* of rows or differences to show */
    int64_t batch_rows;
    int width; /* -1 for the terminal's */
    bool json;
    bool metadata;
    bool has_format;
    bow_ipc_read_options read;
    bow_ipc_write_options write;
} arguments;

typedef struct command {
    const char *name;
    const char *operands;
    const char *summary;
    const char *details; /* ends with examples */
    unsigned options;    /* made with TAKES */
    int n_files;         /* 0 for one or more */
    exit_status (*run)(const arguments *args);
} command;

extern const command schema_command, info_command, head_command, cat_command, validate_command,
    dump_command, convert_command, diff_command, repair_command;

/* Runs a command with the words that follow `bow`, the first of which is its name. */
exit_status command_run(const command *self, int argc, char **argv);

void command_print_help(const command *self);

#endif
