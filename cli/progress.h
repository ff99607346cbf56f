/* A line on standard error that shows how far long work has come, if that is a terminal. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdint.h>

/* Call it as often as is handy. `size` is -1 when unknown. */
void progress_update(const char *verb, int64_t bytes, int64_t size, int64_t rows);

/* Takes the line away, so that something else can be printed. */
void progress_clear(void);

#endif
