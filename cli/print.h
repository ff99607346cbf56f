/* Text for standard output, and messages for standard error. Nothing that comes from a file or a
 * file's name is printed without being escaped. */
#ifndef CLI_PRINT_H
#define CLI_PRINT_H

#include "command.h"

/* For the small allocations that there is no way on without: each ends the command on failure. */
void *or_exit(void *allocated);
void must(bow_status printing);

/* Returns the cells that it took. */
int print_safe(FILE *to, bow_string text);
void print_json_string(const char *text, size_t size);

/* Prints a buffer and a newline, unless it is empty, and frees it. */
void print_and_release(bow_buffer *text);

typedef struct phrase {
    char text[48];
} phrase;

/* Such as "1 batch" and "2 batches". */
phrase counted(int64_t count, const char *noun);

/* Such as "17 B" and "1.25 MB". */
phrase byte_count(int64_t bytes);

const char *codec_name(bow_codec codec);

bool terminal_takes_escapes(int descriptor);
bool output_takes_color(void);

/* Prints "bow: subject: message". `subject` may be NULL. */
void report(const char *subject, const char *message);

exit_status exit_status_of(bow_status status);

/* Reports a failure, unless the user or a closed pipe caused it. */
exit_status report_error(const char *subject, const bow_error *error);

#endif
