/* The memory behind every array that the package makes. */
#ifndef BOWSTRING_PYTHON_ALLOCATOR_H
#define BOWSTRING_PYTHON_ALLOCATOR_H

#include <bowstring/base.h>

/* False when out of memory. */
bool allocator_init(void);

bow_allocator package_allocator(void);

#endif
