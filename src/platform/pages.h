/* Pages of memory, as the operating system provides them. */
#ifndef BOW_PLATFORM_PAGES_H
#define BOW_PLATFORM_PAGES_H

#include <stdbool.h>
#include <stddef.h>

enum { BOW_OS_HUGE_PAGE = 2 << 20, BOW_OS_LARGEST_PLAIN_PAGE = 64 << 10 };

void bow_os_advise_huge_pages(void *data, size_t size);

/* Whether part of a mapping can be unmapped. If not, the calls below do nothing. */
bool bow_os_can_split_mappings(void);

/* Maps a whole number of huge pages, or gives NULL. */
void *bow_os_map_pages(size_t size);

/* Unmaps any whole pages of one mapping, or of several that are neighbours. */
void bow_os_unmap_pages(void *data, size_t size);

/* Lets the system take the huge pages in a range when it is short of memory. Until it does, they
 * can be used again at no cost. */
void bow_os_offer_pages(void *data, size_t size);

#endif
