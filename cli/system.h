/* Terminals, signals and the clock: all that the command asks of the operating system itself. */
#ifndef CLI_SYSTEM_H
#define CLI_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

enum { STANDARD_INPUT, STANDARD_OUTPUT, STANDARD_ERROR };

void system_start(void);

/* From here on, Ctrl-C and its like only make system_is_interrupted true, so that a temporary file
 * can be removed. system_end then dies of the signal. */
void system_defer_interrupts(void);
bool system_is_interrupted(void *unused);
void system_end(void);

/* Ends as any filter does when nothing reads its output any more. */
_Noreturn void system_exit_on_closed_pipe(void);

bool system_is_regular_file(int descriptor);
bool system_is_terminal(int descriptor);
bool system_path_is_terminal(const char *path);

/* In cells; 0 if it is no terminal. */
int system_terminal_width(int descriptor);

/* -1 unless the path names a regular file. */
int64_t system_file_size(const char *path);

int64_t system_milliseconds(void);

#endif
