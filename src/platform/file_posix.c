/* Files and descriptors on POSIX systems. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define _DARWIN_C_SOURCE
#define _FILE_OFFSET_BITS 64

#include "platform/file.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    POSIX_MAX_TRANSFER = 1 << 30, /* some systems refuse a call for 2 GiB or more */
    POSIX_MAX_PIECES = 256,
    POSIX_MAX_LINKS = 40,
    POSIX_NAME_ATTEMPTS = 100
};

static int posix_result(int64_t returned) { return returned < 0 ? errno : 0; }

static int posix_transferred(size_t *count, ssize_t returned) {
    *count = returned < 0 ? 0 : (size_t)returned;
    return posix_result(returned);
}

static size_t posix_clamp(size_t size, size_t most) { return size < most ? size : most; }

static int posix_open(int *descriptor, const char *path, int flags, mode_t mode) {
    *descriptor = open(path, flags | O_CLOEXEC | O_NOCTTY, mode);
    return posix_result(*descriptor);
}

static int posix_path_result(int length) {
    return length >= 0 && length < BOW_OS_PATH_CAPACITY ? 0 : ENAMETOOLONG;
}

/* Creates a file of a new name in the first `size` bytes of `directory`. Unlike mkstemp it takes a
 * mode, so that the umask applies as it does to any new file. */
static int posix_create_unique(int *descriptor, char *path, const char *directory, size_t size,
                               mode_t mode) {
    int code = EEXIST;
    for (int attempt = 0; code == EEXIST && attempt < POSIX_NAME_ATTEMPTS; attempt++) {
        struct timespec now = {0};
        clock_gettime(CLOCK_REALTIME, &now);
        code = posix_path_result(snprintf(path, BOW_OS_PATH_CAPACITY, "%.*s/.bow-%lx-%lx.tmp",
                                          (int)size, directory, (long)getpid(),
                                          (long)now.tv_nsec + attempt));
        if (code == 0) {
            code = posix_open(descriptor, path, O_RDWR | O_CREAT | O_EXCL, mode);
        }
    }
    return code;
}

int bow_os_open(int *descriptor, const char *path, bow_os_access access) {
    static const int flags[] = {
        [BOW_OS_READ] = O_RDONLY, [BOW_OS_UPDATE] = O_RDWR, [BOW_OS_CREATE] = O_RDWR | O_CREAT};
    return posix_open(descriptor, path, flags[access], 0666);
}

int bow_os_open_temporary(int *descriptor) {
    const char *directory = getenv("TMPDIR");
    if (!directory || !*directory) {
        directory = "/tmp";
    }
    char path[BOW_OS_PATH_CAPACITY];
    int code = posix_create_unique(descriptor, path, directory, strlen(directory), 0600);
    if (code == 0) {
        unlink(path);
    }
    return code;
}

int bow_os_close(int descriptor) {
    int code = posix_result(close(descriptor));
    return code == EINTR ? 0 : code;
}

int bow_os_remove(const char *path) { return posix_result(unlink(path)); }

int bow_os_inspect(bow_os_file_info *out, int descriptor) {
    struct stat info;
    if (fstat(descriptor, &info) != 0) {
        return errno;
    }
    if (S_ISREG(info.st_mode)) {
        *out = (bow_os_file_info){BOW_OS_REGULAR, info.st_size};
    } else {
        *out = (bow_os_file_info){S_ISDIR(info.st_mode) ? BOW_OS_DIRECTORY : BOW_OS_STREAM, -1};
    }
    return 0;
}

bool bow_os_is_at_path(int descriptor, const char *path) {
    struct stat opened;
    struct stat named;
    return fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

int bow_os_read(size_t *count, int descriptor, void *buffer, size_t capacity) {
    return posix_transferred(count,
                             read(descriptor, buffer, posix_clamp(capacity, POSIX_MAX_TRANSFER)));
}

int bow_os_read_at(size_t *count, int descriptor, void *buffer, size_t capacity, int64_t position) {
    return posix_transferred(
        count, pread(descriptor, buffer, posix_clamp(capacity, POSIX_MAX_TRANSFER), position));
}

int bow_os_tell(int64_t *position, int descriptor) {
    *position = lseek(descriptor, 0, SEEK_CUR);
    return posix_result(*position);
}

int bow_os_seek(int descriptor, int64_t position) {
    return posix_result(lseek(descriptor, position, SEEK_SET));
}

int bow_os_map(const void **data, int descriptor, int64_t size) {
    if ((uint64_t)size > PTRDIFF_MAX) {
        return ENOMEM;
    }
    *data = mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, descriptor, 0);
    return *data == MAP_FAILED ? errno : 0;
}

void bow_os_unmap(const void *data, int64_t size) { munmap((void *)data, (size_t)size); }

int bow_os_wait(int descriptor, bool for_writing) {
    struct pollfd request = {.fd = descriptor, .events = for_writing ? POLLOUT : POLLIN};
    return posix_result(poll(&request, 1, -1));
}

static bool posix_pipe_signal_is_pending(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1;
}

/* The handler of SIGPIPE is the program's business, so the signal is blocked on this thread for the
 * call and taken if the call raised it, which a short write can do too. */
static int posix_write_without_signal(size_t *count, int descriptor, const struct iovec *vectors,
                                      int n_vectors, size_t total) {
    sigset_t pipe_signal;
    sigset_t before;
    sigemptyset(&pipe_signal);
    sigaddset(&pipe_signal, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_signal, &before);
    bool was_pending = sigismember(&before, SIGPIPE) == 1 && posix_pipe_signal_is_pending();
    int code = posix_transferred(count, writev(descriptor, vectors, n_vectors));
    if (*count < total && !was_pending && posix_pipe_signal_is_pending()) {
        int taken = 0;
        sigwait(&pipe_signal, &taken);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}

int bow_os_write(size_t *count, int descriptor, bow_os_kind kind, const bow_string *pieces,
                 int64_t n_pieces) {
    struct iovec vectors[POSIX_MAX_PIECES];
    int n = 0;
    size_t total = 0;
    for (; n < n_pieces && n < POSIX_MAX_PIECES && total < POSIX_MAX_TRANSFER; n++) {
        vectors[n].iov_base = (void *)pieces[n].data;
        vectors[n].iov_len = posix_clamp(pieces[n].size, POSIX_MAX_TRANSFER - total);
        total += vectors[n].iov_len;
    }
    if (kind == BOW_OS_STREAM) {
        return posix_write_without_signal(count, descriptor, vectors, n, total);
    }
    return posix_transferred(count, writev(descriptor, vectors, n));
}

int bow_os_truncate(int descriptor, int64_t size) {
    return posix_result(ftruncate(descriptor, size));
}

int bow_os_lock(int descriptor) { return posix_result(flock(descriptor, LOCK_EX | LOCK_NB)); }

/* The descriptor that a path such as /dev/fd/1 stands for, or -1. */
static int descriptor_named_by(const char *path) {
    static const char *const directories[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < sizeof directories / sizeof *directories; i++) {
        size_t size = strlen(directories[i]);
        if (strncmp(path, directories[i], size) == 0) {
            size_t digits = strspn(path + size, "0123456789");
            if (digits > 0 && digits < 10 && path[size + digits] == '\0') {
                return (int)strtol(path + size, NULL, 10);
            }
        }
    }
    return -1;
}

/* The size of an absolute path up to its last slash. */
static size_t posix_directory_size(const char *path) { return (size_t)(strrchr(path, '/') - path); }

/* realpath will not do: the end of the chain need not exist. */
int bow_os_resolve(char target[BOW_OS_PATH_CAPACITY], const char *path) {
    if (path[0] == '\0') {
        return ENOENT;
    }
    char text[BOW_OS_PATH_CAPACITY] = "";
    if (path[0] != '/' && !getcwd(text, sizeof text)) {
        return errno;
    }
    int code = posix_path_result(
        snprintf(target, BOW_OS_PATH_CAPACITY, "%s%s%s", text, text[0] ? "/" : "", path));
    for (int links = 0; code == 0 && descriptor_named_by(target) < 0; links++) {
        ssize_t size = readlink(target, text, sizeof text - 1);
        if (size < 0) {
            break;
        }
        if (links == POSIX_MAX_LINKS) {
            return ELOOP;
        }
        text[size] = '\0';
        size_t kept = text[0] == '/' ? 0 : posix_directory_size(target) + 1;
        code = posix_path_result((int)kept + (int)size);
        if (code == 0) {
            memcpy(target + kept, text, (size_t)size + 1);
        }
    }
    return code;
}

/* `old` is NULL when there is no file to replace. */
static int posix_create_replacement(int *descriptor, bow_os_replacement *replacement,
                                    const struct stat *old) {
    const char *target = replacement->target;
    int code = posix_create_unique(descriptor, replacement->temporary, target,
                                   posix_directory_size(target), old ? 0600 : 0666);
    if (code != 0) {
        replacement->temporary[0] = '\0';
    } else if (old) {
        /* A group that cannot be kept must not hand its rights to ours. A file system that has no
         * modes refuses to set one, and needs none. */
        bool same_group = fchown(*descriptor, old->st_uid, old->st_gid) == 0 ||
                          fchown(*descriptor, (uid_t)-1, old->st_gid) == 0;
        fchmod(*descriptor, old->st_mode & (same_group ? 0777 : 0707));
    }
    return code;
}

int bow_os_replacement_open(int *descriptor, bow_os_replacement *replacement, const char *path) {
    replacement->temporary[0] = '\0';
    int code = bow_os_resolve(replacement->target, path);
    if (code != 0) {
        return code;
    }
    int named = descriptor_named_by(replacement->target);
    if (named >= 0) {
        *descriptor = fcntl(named, F_DUPFD_CLOEXEC, 0);
        return posix_result(*descriptor);
    }
    code = posix_open(descriptor, path, O_WRONLY, 0);
    if (code != 0) {
        return code == ENOENT ? posix_create_replacement(descriptor, replacement, NULL) : code;
    }
    struct stat old;
    code = posix_result(fstat(*descriptor, &old));
    if (code == 0 && !S_ISREG(old.st_mode)) {
        return 0;
    }
    close(*descriptor);
    return code != 0 ? code : posix_create_replacement(descriptor, replacement, &old);
}

int bow_os_replacement_commit(bow_os_replacement *replacement) {
    if (replacement->temporary[0] && rename(replacement->temporary, replacement->target) != 0) {
        return errno;
    }
    replacement->temporary[0] = '\0';
    return 0;
}

void bow_os_replacement_discard(bow_os_replacement *replacement) {
    if (replacement->temporary[0]) {
        unlink(replacement->temporary);
        replacement->temporary[0] = '\0';
    }
}

#endif
