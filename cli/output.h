/* Where batches go: to standard output as text, or to the output file. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "command.h"

/* Prints all that is left in `reader` as a table or as JSON Lines. */
bow_status output_rows(bow_reader *reader, const arguments *args, bow_error *error);

/* For messages. */
const char *output_name(const arguments *args);

/* BOW_MISUSE if the output is a terminal. */
bow_status output_check(const arguments *args, bow_error *error);

/* Writes all that is left in `reader` as IPC. A failure or a signal leaves a path as it was. */
bow_status output_batches(bow_reader *reader, bow_metadata footer_metadata, const arguments *args,
                          bow_error *error);

#endif
