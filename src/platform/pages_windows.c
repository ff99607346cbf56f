/* Pages on Windows, where large pages take a privilege and an allocation is freed only whole. */
#include "platform/pages.h"

#ifdef _WIN32

bool bow_os_can_split_mappings(void) { return false; }

void *bow_os_map_pages(size_t size) { return (void)size, NULL; }

void bow_os_unmap_pages(void *data, size_t size) { (void)data, (void)size; }

void bow_os_offer_pages(void *data, size_t size) { (void)data, (void)size; }

void bow_os_advise_huge_pages(void *data, size_t size) { (void)data, (void)size; }

#endif
