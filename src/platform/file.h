/* Files and descriptors, as the operating system provides them.
 *
 * A call that returns int gives 0 or an errno value. None retries: EINTR and EAGAIN come back to
 * the caller, who knows whether to go on. Descriptors are opened close-on-exec. */
#ifndef BOW_PLATFORM_FILE_H
#define BOW_PLATFORM_FILE_H

#include <bowstring/base.h>

/* ---- Opening ---- */

typedef enum bow_os_access {
    BOW_OS_READ,
    BOW_OS_UPDATE, /* reading and writing a file that exists */
    BOW_OS_CREATE  /* the same, creating it empty if it does not */
} bow_os_access;

int bow_os_open(int *descriptor, const char *path, bow_os_access access);

/* A file with no name, in TMPDIR, for reading and writing. It is gone once closed. */
int bow_os_open_temporary(int *descriptor);

/* The descriptor is gone whatever the result. */
int bow_os_close(int descriptor);

int bow_os_remove(const char *path);

typedef enum bow_os_kind {
    BOW_OS_REGULAR,
    BOW_OS_DIRECTORY,
    BOW_OS_STREAM /* a pipe, socket, terminal or device */
} bow_os_kind;

typedef struct bow_os_file_info {
    bow_os_kind kind;
    int64_t size; /* of a regular file; else -1 */
} bow_os_file_info;

int bow_os_inspect(bow_os_file_info *out, int descriptor);

/* Whether `path` still leads to the file that is open. */
bool bow_os_is_at_path(int descriptor, const char *path);

/* ---- Reading. `*count` may be short; 0 means the end. ---- */

int bow_os_read(size_t *count, int descriptor, void *buffer, size_t capacity);

/* Reads at `position`, from any thread. On Windows it moves the descriptor's own position. */
int bow_os_read_at(size_t *count, int descriptor, void *buffer, size_t capacity, int64_t position);

int bow_os_tell(int64_t *position, int descriptor);
int bow_os_seek(int descriptor, int64_t position);

/* Maps the first `size` > 0 bytes for reading. The mapping outlives the descriptor. */
int bow_os_map(const void **data, int descriptor, int64_t size);
void bow_os_unmap(const void *data, int64_t size);

/* After EAGAIN: waits until the descriptor can be read, or written. */
int bow_os_wait(int descriptor, bool for_writing);

/* ---- Writing ---- */

/* Writes from the front of `n_pieces` > 0 pieces; `*count` may be short. For a BOW_OS_STREAM, a
 * reader that has gone is EPIPE and raises no signal. */
int bow_os_write(size_t *count, int descriptor, bow_os_kind kind, const bow_string *pieces,
                 int64_t n_pieces);

int bow_os_truncate(int descriptor, int64_t size);

/* Takes the file's advisory lock until the descriptor is closed. EAGAIN if another holds it. */
int bow_os_lock(int descriptor);

/* ---- Replacing a path's contents all at once ---- */

enum { BOW_OS_PATH_CAPACITY = 4096 };

/* The absolute path that `path` leads to through symbolic links, whether or not a file is there. */
int bow_os_resolve(char target[BOW_OS_PATH_CAPACITY], const char *path);

typedef struct bow_os_replacement {
    char target[BOW_OS_PATH_CAPACITY];    /* absolute, with symbolic links followed */
    char temporary[BOW_OS_PATH_CAPACITY]; /* empty when the target is written directly */
} bow_os_replacement;

/* Opens a new file beside the one that `path` leads to, with its mode, if that one could be opened
 * for writing. What is not a regular file, or names a descriptor as /dev/stdout does, is opened
 * directly. Close the descriptor, then commit or discard. */
int bow_os_replacement_open(int *descriptor, bow_os_replacement *replacement, const char *path);

/* Puts the new file in place. After a failure, discard it. */
int bow_os_replacement_commit(bow_os_replacement *replacement);

/* Removes the new file, unless it was committed. */
void bow_os_replacement_discard(bow_os_replacement *replacement);

#endif
