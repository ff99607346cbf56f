/* One pool for the process. It is never released, since exports can outlive the interpreter. */
#include "allocator.h"

enum { MOST_SPARE_BYTES = 256 << 20 };

static bow_pool *pool;

/* The import lock keeps two threads from being here at once. */
bool allocator_init(void) {
    return pool || bow_pool_create(&pool, MOST_SPARE_BYTES, NULL) == BOW_OK;
}

bow_allocator package_allocator(void) { return bow_pool_allocator(pool); }
