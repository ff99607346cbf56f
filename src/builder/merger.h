/* Giving dictionary-encoded arrays one dictionary, which only ever grows at its end. */
#ifndef BOW_BUILDER_MERGER_H
#define BOW_BUILDER_MERGER_H

#include <bowstring/array.h>

typedef struct bow_merger bow_merger;

/* `field` is dictionary-encoded. */
bow_status bow_merger_create(bow_merger **out, const bow_field *field,
                             const bow_allocator *allocator, bow_error *error);

/* The values of `array`, encoded with the merged dictionary so far. That starts as the first one
 * seen, as it is, and is the same pointer until it grows. It is BOW_OVERFLOW when an index would
 * outgrow its type or ordered dictionaries conflict. After a failure, only bow_merger_release may
 * be called. */
bow_status bow_merger_encode(const bow_array **out, bow_merger *merger, const bow_array *array,
                             bow_error *error);

/* `merger` may be NULL. */
void bow_merger_release(bow_merger *merger);

#endif
