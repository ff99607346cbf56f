/* system.h on POSIX systems. */
#ifndef _WIN32

#define _DEFAULT_SOURCE
#define _DARWIN_C_SOURCE
#define _FILE_OFFSET_BITS 64

#include "system.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t deferred_signal;

void system_start(void) {
    /* A closed pipe ends the command quietly; a file size limit is an I/O failure like others. */
    (void)signal(SIGPIPE, SIG_DFL);
    (void)signal(SIGXFSZ, SIG_IGN);
}

static void defer_signal(int number) {
    if (deferred_signal == 0) {
        deferred_signal = number;
    }
}

void system_defer_interrupts(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        /* Without SA_RESTART a blocked read returns. */
        struct sigaction action = {.sa_handler = defer_signal};
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &action, NULL);
        }
    }
}

bool system_is_interrupted(void *unused) {
    (void)unused;
    return deferred_signal != 0;
}

static _Noreturn void die_of_signal(int number) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
    _Exit(128 + number);
}

void system_end(void) {
    if (deferred_signal != 0) {
        die_of_signal(deferred_signal);
    }
}

void system_exit_on_closed_pipe(void) { die_of_signal(SIGPIPE); }

bool system_is_regular_file(int descriptor) {
    struct stat info;
    return fstat(descriptor, &info) == 0 && S_ISREG(info.st_mode);
}

bool system_is_terminal(int descriptor) { return isatty(descriptor); }

bool system_path_is_terminal(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISCHR(info.st_mode)) {
        return false;
    }
    int descriptor = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0) {
        return false;
    }
    bool is_terminal = isatty(descriptor);
    close(descriptor);
    return is_terminal;
}

int system_terminal_width(int descriptor) {
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) {
        return 0;
    }
    return size.ws_col > 0 ? size.ws_col : 80;
}

int64_t system_file_size(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) ? info.st_size : -1;
}

int64_t system_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#endif
