/* Threads, as the operating system provides them. */
#ifndef BOW_PLATFORM_THREAD_H
#define BOW_PLATFORM_THREAD_H

#include <stddef.h>

enum { BOW_OS_MAX_THREADS = 32 };

/* The processors that this process may run on. */
int bow_os_processor_count(void);

/* Calls `run` on up to `count` threads, the caller's among them, and waits for them all. Each gets
 * its own number, the caller's being 0. Threads that cannot be started are left out. */
void bow_os_run_threads(int count, void (*run)(void *context, int number), void *context);

/* The system's words for an errno value. */
void bow_os_describe_error(char *out, size_t capacity, int code);

#endif
