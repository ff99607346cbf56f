/* Hashing values of any type, and a table that finds them by their hashes. */
#ifndef BOW_BUILDER_HASH_H
#define BOW_BUILDER_HASH_H

#include "array/block.h"

/* Slots that bow_array_common_length finds equal hash alike. Where sharing can make a value far
 * larger than its array, only a sample is hashed, and `is_sampled` says so. */
uint64_t bow_hash_slot(bool *is_sampled, bow_slot slot, uint64_t seed);

typedef struct bow_hash_entry {
    uint64_t hash;
    int64_t index; /* -1 in an empty entry */
} bow_hash_entry;

/* Open addressing: try each entry from `hash & mask` on, up to an empty one. Start it zeroed. */
typedef struct bow_hash_table {
    bow_hash_entry *entries;
    uint64_t mask;
    int64_t count;
} bow_hash_table;

/* Makes sure that an entry can be filled in. */
bow_status bow_hash_table_reserve(bow_hash_table *table, const bow_allocator *allocator,
                                  bow_error *error);

void bow_hash_table_release(bow_hash_table *table, const bow_allocator *allocator);

#endif
