/* A hash of values, read one by one through value.h. It owes nothing to the validator or to
 * bow_array_equals, and so can judge both. */
#ifndef SUPPORT_DIGEST_H
#define SUPPORT_DIGEST_H

#include "support/fuzz.h"

typedef struct digest {
    uint64_t hash;
    /* A few bytes can stand for 2^62 values, so the walk gives up after a fixed amount of work. */
    int64_t work_left;
} digest;

digest digest_range(const bow_array *array, int64_t start, int64_t length);
digest digest_array(const bow_array *array);
digest digest_table(const bow_table *table);

static inline bool digest_is_whole(digest sum) { return sum.work_left > 0; }

#endif
