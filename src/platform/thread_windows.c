/* Threads on Windows. */
#include "platform/thread.h"

#ifdef _WIN32

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>

#include <process.h>
#include <stdio.h>
#include <string.h>

int bow_os_processor_count(void) {
    DWORD_PTR allowed = 0;
    DWORD_PTR present = 0;
    /* The masks are empty for a process that spans processor groups. */
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed != 0) {
        return __builtin_popcountll(allowed);
    }
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return (int)system.dwNumberOfProcessors;
}

typedef struct windows_thread {
    HANDLE handle;
    void (*run)(void *context, int number);
    void *context;
    int number;
} windows_thread;

static unsigned __stdcall windows_thread_main(void *argument) {
    const windows_thread *thread = argument;
    thread->run(thread->context, thread->number);
    return 0;
}

void bow_os_run_threads(int count, void (*run)(void *context, int number), void *context) {
    windows_thread threads[BOW_OS_MAX_THREADS];
    int started = 1;
    for (; started < count && started < BOW_OS_MAX_THREADS; started++) {
        windows_thread *thread = &threads[started];
        *thread = (windows_thread){.run = run, .context = context, .number = started};
        thread->handle = (HANDLE)_beginthreadex(NULL, 0, windows_thread_main, thread, 0, NULL);
        if (!thread->handle) {
            break;
        }
    }
    run(context, 0);
    for (int i = 1; i < started; i++) {
        WaitForSingleObject(threads[i].handle, INFINITE);
        CloseHandle(threads[i].handle);
    }
}

void bow_os_describe_error(char *out, size_t capacity, int code) {
    if (strerror_s(out, capacity, code) != 0) {
        (void)snprintf(out, capacity, "error %d", code);
    }
}

#endif
