/* Threads on POSIX systems. */
#ifndef _WIN32

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "platform/thread.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int bow_os_processor_count(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return CPU_COUNT(&allowed);
    }
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (int)online : 1;
}

typedef struct posix_thread {
    pthread_t handle;
    void (*run)(void *context, int number);
    void *context;
    int number;
} posix_thread;

static void *posix_thread_main(void *argument) {
    const posix_thread *thread = argument;
    thread->run(thread->context, thread->number);
    return NULL;
}

void bow_os_run_threads(int count, void (*run)(void *context, int number), void *context) {
    /* A new thread inherits the mask, which leaves the program's signals to its own threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    posix_thread threads[BOW_OS_MAX_THREADS];
    int started = 1;
    for (; started < count && started < BOW_OS_MAX_THREADS; started++) {
        posix_thread *thread = &threads[started];
        *thread = (posix_thread){.run = run, .context = context, .number = started};
        if (pthread_create(&thread->handle, NULL, posix_thread_main, thread) != 0) {
            break;
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    run(context, 0);
    for (int i = 1; i < started; i++) {
        pthread_join(threads[i].handle, NULL);
    }
}

void bow_os_describe_error(char *out, size_t capacity, int code) {
#ifdef __GLIBC__
    char scratch[128];
    (void)snprintf(out, capacity, "%s", strerror_r(code, scratch, sizeof scratch));
#else
    if (strerror_r(code, out, capacity) != 0) {
        (void)snprintf(out, capacity, "error %d", code);
    }
#endif
}

#endif
