/* Pages on POSIX systems. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "platform/pages.h"

#ifndef _WIN32

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

void bow_os_advise_huge_pages(void *data, size_t size) {
#ifdef MADV_HUGEPAGE
    /* Whole pages outwards: a mapping that advice has split in two can no longer be remapped. */
    size_t lead = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise((char *)data - lead, lead + size, MADV_HUGEPAGE);
#else
    (void)data;
    (void)size;
#endif
}

bool bow_os_can_split_mappings(void) { return true; }

void *bow_os_map_pages(size_t size) {
    /* One huge page more is mapped, and what lies outside the aligned part is given back. */
    char *mapped = mmap(NULL, size + BOW_OS_HUGE_PAGE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        return NULL;
    }
    size_t tail = (uintptr_t)mapped % BOW_OS_HUGE_PAGE;
    char *aligned = mapped + BOW_OS_HUGE_PAGE - tail;
    bow_os_unmap_pages(mapped, BOW_OS_HUGE_PAGE - tail);
    bow_os_unmap_pages(aligned + size, tail);
    bow_os_advise_huge_pages(aligned, size);
    return aligned;
}

void bow_os_unmap_pages(void *data, size_t size) {
    if (size > 0) {
        (void)munmap(data, size);
    }
}

void bow_os_offer_pages(void *data, size_t size) {
    /* Offering part of a huge page would split it. */
    size_t lead = -(uintptr_t)data % BOW_OS_HUGE_PAGE;
    if (size >= lead + BOW_OS_HUGE_PAGE) {
        size -= lead;
        (void)madvise((char *)data + lead, size - size % BOW_OS_HUGE_PAGE, MADV_FREE);
    }
}

#endif
