/* Files and descriptors on Windows. Descriptors are the C runtime's, but bytes move through their
 * handles, so that one in text mode cannot alter them. */
#include "platform/file.h"

#ifdef _WIN32

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>

enum { WINDOWS_MAX_TRANSFER = 1 << 30, WINDOWS_NAME_ATTEMPTS = 100 };

/* As on POSIX, an open file can still be read, replaced and removed. */
#define WINDOWS_SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

static int windows_last_error(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE: return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_USER_MAPPED_FILE: return EACCES;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return ENOSPC;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA: return EPIPE;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY: return ENOMEM;
    case ERROR_INSUFFICIENT_BUFFER:
    case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_PARAMETER: return EINVAL;
    case ERROR_NO_UNICODE_TRANSLATION: return EILSEQ;
    case ERROR_TOO_MANY_OPEN_FILES: return EMFILE;
    case ERROR_INVALID_HANDLE: return EBADF;
    case ERROR_WRITE_PROTECT: return EROFS;
    case ERROR_LOCK_VIOLATION: return EAGAIN;
    case ERROR_OPERATION_ABORTED: return EINTR;
    default: return EIO;
    }
}

static int windows_result(BOOL succeeded) { return succeeded ? 0 : windows_last_error(); }

static HANDLE windows_handle(int descriptor) {
    return descriptor < 0 ? INVALID_HANDLE_VALUE : (HANDLE)_get_osfhandle(descriptor);
}

static DWORD windows_clamp(size_t size) {
    return size < WINDOWS_MAX_TRANSFER ? (DWORD)size : WINDOWS_MAX_TRANSFER;
}

/* ---- Paths ---- */

typedef wchar_t windows_path[BOW_OS_PATH_CAPACITY];

static int windows_widen(windows_path wide, const char *path) {
    return windows_result(
        MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, BOW_OS_PATH_CAPACITY));
}

/* `length` is what the call that filled `wide` returned. */
static int windows_narrow(char *path, const windows_path wide, DWORD length) {
    if (length == 0 || length >= BOW_OS_PATH_CAPACITY) {
        return length == 0 ? windows_last_error() : ENAMETOOLONG;
    }
    return windows_result(WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, -1, path,
                                              BOW_OS_PATH_CAPACITY, NULL, NULL));
}

static int windows_open_handle(HANDLE *handle, const char *path, DWORD access, DWORD disposition,
                               DWORD flags) {
    windows_path wide;
    int code = windows_widen(wide, path);
    if (code != 0) {
        return code;
    }
    *handle = CreateFileW(wide, access, WINDOWS_SHARE_ALL, NULL, disposition, flags, NULL);
    return windows_result(*handle != INVALID_HANDLE_VALUE);
}

static int windows_open(int *descriptor, const char *path, DWORD access, DWORD disposition,
                        DWORD flags) {
    HANDLE handle = NULL;
    int code = windows_open_handle(&handle, path, access, disposition, flags);
    if (code != 0) {
        return code;
    }
    *descriptor = _open_osfhandle((intptr_t)handle, _O_NOINHERIT);
    if (*descriptor < 0) {
        CloseHandle(handle);
        return EMFILE;
    }
    return 0;
}

/* Creates a file of a new name in the directory of the absolute path `beside`. */
static int windows_create_unique(int *descriptor, char *path, const char *beside, DWORD flags) {
    const char *separator = strrchr(beside, '\\');
    int code = separator ? EEXIST : EINVAL;
    for (int attempt = 0; code == EEXIST && attempt < WINDOWS_NAME_ATTEMPTS; attempt++) {
        LARGE_INTEGER now;
        QueryPerformanceCounter(&now);
        int length = snprintf(path, BOW_OS_PATH_CAPACITY, "%.*s\\.bow-%lx-%lx.tmp",
                              (int)(separator - beside), beside, GetCurrentProcessId(),
                              now.LowPart + attempt);
        code =
            length < 0 || length >= BOW_OS_PATH_CAPACITY
                ? ENAMETOOLONG
                : windows_open(descriptor, path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, flags);
    }
    return code;
}

/* ---- Opening ---- */

int bow_os_open(int *descriptor, const char *path, bow_os_access access) {
    return windows_open(descriptor, path,
                        GENERIC_READ | (access != BOW_OS_READ ? GENERIC_WRITE : 0),
                        access == BOW_OS_CREATE ? OPEN_ALWAYS : OPEN_EXISTING, 0);
}

int bow_os_open_temporary(int *descriptor) {
    windows_path wide;
    char directory[BOW_OS_PATH_CAPACITY];
    char path[BOW_OS_PATH_CAPACITY];
    int code = windows_narrow(directory, wide, GetTempPathW(BOW_OS_PATH_CAPACITY, wide));
    return code != 0 ? code
                     : windows_create_unique(descriptor, path, directory,
                                             FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
}

int bow_os_close(int descriptor) { return _close(descriptor) == 0 ? 0 : errno; }

int bow_os_remove(const char *path) {
    windows_path wide;
    int code = windows_widen(wide, path);
    return code != 0 ? code : windows_result(DeleteFileW(wide));
}

int bow_os_inspect(bow_os_file_info *out, int descriptor) {
    HANDLE handle = windows_handle(descriptor);
    if (handle == INVALID_HANDLE_VALUE) {
        return EBADF;
    }
    *out = (bow_os_file_info){BOW_OS_STREAM, -1};
    if (GetFileType(handle) != FILE_TYPE_DISK) {
        return 0;
    }
    BY_HANDLE_FILE_INFORMATION info;
    if (!GetFileInformationByHandle(handle, &info)) {
        return windows_last_error();
    }
    if (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) {
        out->kind = BOW_OS_DIRECTORY;
    } else {
        *out = (bow_os_file_info){BOW_OS_REGULAR,
                                  (int64_t)info.nFileSizeHigh << 32 | info.nFileSizeLow};
    }
    return 0;
}

bool bow_os_is_at_path(int descriptor, const char *path) {
    HANDLE handle = NULL;
    if (windows_open_handle(&handle, path, 0, OPEN_EXISTING, 0) != 0) {
        return false;
    }
    BY_HANDLE_FILE_INFORMATION opened;
    BY_HANDLE_FILE_INFORMATION named;
    bool is_same = GetFileInformationByHandle(windows_handle(descriptor), &opened) &&
                   GetFileInformationByHandle(handle, &named) &&
                   opened.dwVolumeSerialNumber == named.dwVolumeSerialNumber &&
                   opened.nFileIndexHigh == named.nFileIndexHigh &&
                   opened.nFileIndexLow == named.nFileIndexLow;
    CloseHandle(handle);
    return is_same;
}

/* ---- Reading ---- */

static OVERLAPPED windows_position(int64_t position) {
    OVERLAPPED overlapped = {0};
    overlapped.Offset = (DWORD)position;
    overlapped.OffsetHigh = (DWORD)(position >> 32);
    return overlapped;
}

static int windows_read(size_t *count, int descriptor, void *buffer, size_t capacity,
                        OVERLAPPED *position) {
    DWORD done = 0;
    BOOL succeeded =
        ReadFile(windows_handle(descriptor), buffer, windows_clamp(capacity), &done, position) ||
        GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE;
    *count = done;
    return windows_result(succeeded);
}

int bow_os_read(size_t *count, int descriptor, void *buffer, size_t capacity) {
    return windows_read(count, descriptor, buffer, capacity, NULL);
}

int bow_os_read_at(size_t *count, int descriptor, void *buffer, size_t capacity, int64_t position) {
    OVERLAPPED overlapped = windows_position(position);
    return windows_read(count, descriptor, buffer, capacity, &overlapped);
}

/* Seeking in a pipe does not fail by itself. */
static int windows_seek(int64_t *position, int descriptor, int origin) {
    if (GetFileType(windows_handle(descriptor)) != FILE_TYPE_DISK) {
        return ESPIPE;
    }
    *position = _lseeki64(descriptor, *position, origin);
    return *position < 0 ? errno : 0;
}

int bow_os_tell(int64_t *position, int descriptor) {
    *position = 0;
    return windows_seek(position, descriptor, SEEK_CUR);
}

int bow_os_seek(int descriptor, int64_t position) {
    return windows_seek(&position, descriptor, SEEK_SET);
}

int bow_os_map(const void **data, int descriptor, int64_t size) {
    if ((uint64_t)size > PTRDIFF_MAX) {
        return ENOMEM;
    }
    HANDLE mapping =
        CreateFileMappingW(windows_handle(descriptor), NULL, PAGE_READONLY, 0, 0, NULL);
    if (!mapping) {
        return windows_last_error();
    }
    *data = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, (size_t)size);
    int code = windows_result(*data != NULL);
    CloseHandle(mapping);
    return code;
}

void bow_os_unmap(const void *data, int64_t size) {
    (void)size;
    UnmapViewOfFile(data);
}

/* A pipe that does not block has nothing to wait on. */
int bow_os_wait(int descriptor, bool for_writing) {
    (void)descriptor;
    (void)for_writing;
    Sleep(1);
    return 0;
}

/* ---- Writing ---- */

int bow_os_write(size_t *count, int descriptor, bow_os_kind kind, const bow_string *pieces,
                 int64_t n_pieces) {
    (void)kind;
    *count = 0;
    for (int64_t i = 0; i < n_pieces; i++) {
        DWORD done = 0;
        if (pieces[i].size > 0 && !WriteFile(windows_handle(descriptor), pieces[i].data,
                                             windows_clamp(pieces[i].size), &done, NULL)) {
            return *count > 0 ? 0 : windows_last_error();
        }
        *count += done;
        if (done < pieces[i].size) {
            return *count > 0 ? 0 : EAGAIN;
        }
    }
    return 0;
}

int bow_os_truncate(int descriptor, int64_t size) {
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = size};
    return windows_result(SetFileInformationByHandle(windows_handle(descriptor), FileEndOfFileInfo,
                                                     &end, sizeof end));
}

/* Locks here keep readers out, so this one is on a byte that no file reaches. */
int bow_os_lock(int descriptor) {
    OVERLAPPED position = windows_position(INT64_MAX - 1);
    return windows_result(LockFileEx(windows_handle(descriptor),
                                     LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                                     &position));
}

/* ---- Replacing a path's contents all at once ---- */

int bow_os_resolve(char target[BOW_OS_PATH_CAPACITY], const char *path) {
    windows_path wide;
    windows_path resolved;
    int code = windows_widen(wide, path);
    if (code != 0) {
        return code;
    }
    DWORD length = 0;
    HANDLE handle = CreateFileW(wide, 0, WINDOWS_SHARE_ALL, NULL, OPEN_EXISTING, 0, NULL);
    if (handle != INVALID_HANDLE_VALUE) {
        length = GetFinalPathNameByHandleW(handle, resolved, BOW_OS_PATH_CAPACITY, 0);
        CloseHandle(handle);
    }
    if (length == 0) {
        length = GetFullPathNameW(wide, BOW_OS_PATH_CAPACITY, resolved, NULL);
    }
    return windows_narrow(target, resolved, length);
}

int bow_os_replacement_open(int *descriptor, bow_os_replacement *replacement, const char *path) {
    replacement->temporary[0] = '\0';
    int code = windows_open(descriptor, path, GENERIC_WRITE, OPEN_EXISTING, 0);
    if (code == 0) {
        if (GetFileType(windows_handle(*descriptor)) != FILE_TYPE_DISK) {
            (void)snprintf(replacement->target, BOW_OS_PATH_CAPACITY, "%s", path);
            return 0;
        }
        _close(*descriptor);
    } else if (code != ENOENT) {
        return code;
    }
    code = bow_os_resolve(replacement->target, path);
    if (code == 0) {
        code = windows_create_unique(descriptor, replacement->temporary, replacement->target, 0);
    }
    if (code != 0) {
        replacement->temporary[0] = '\0';
    }
    return code;
}

int bow_os_replacement_commit(bow_os_replacement *replacement) {
    if (replacement->temporary[0] == '\0') {
        return 0;
    }
    windows_path from;
    windows_path to;
    int code = windows_widen(from, replacement->temporary);
    if (code == 0) {
        code = windows_widen(to, replacement->target);
    }
    /* ReplaceFileW keeps the old file's attributes and access list, but needs there to be one. */
    if (code == 0 && !ReplaceFileW(to, from, NULL, REPLACEFILE_IGNORE_MERGE_ERRORS, NULL, NULL)) {
        code = windows_result(MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING));
    }
    if (code == 0) {
        replacement->temporary[0] = '\0';
    }
    return code;
}

void bow_os_replacement_discard(bow_os_replacement *replacement) {
    if (replacement->temporary[0]) {
        (void)bow_os_remove(replacement->temporary);
        replacement->temporary[0] = '\0';
    }
}

#endif
