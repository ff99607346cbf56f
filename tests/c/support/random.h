/* Seeded random types and arrays. Each call advances `seed`, and aborts if it fails. They do not
 * need cmocka, so fuzzers can use them too. */
#ifndef SUPPORT_RANDOM_H
#define SUPPORT_RANDOM_H

#include <bowstring/bowstring.h>

/* Any type, nested up to `depth` levels. A dictionary's values are never directly a dictionary, so
 * IPC can carry it. Dictionaries are not ordered, and so can be merged. */
const bow_field *random_field(uint64_t *seed, int depth);

/* A schema of one to four such columns. */
const bow_schema *random_schema(uint64_t *seed, int depth);

/* An array that is valid at the safe level and as untidy as the format allows: noise under nulls,
 * offsets that start late, children that are too long, views that overlap, unused dictionary
 * entries. It is made from raw buffers, with no builder. Values repeat often. */
const bow_array *random_array(uint64_t *seed, const bow_field *field, int64_t length);

/* The same with no null rows. */
const bow_batch *random_batch(uint64_t *seed, const bow_schema *schema, int64_t length);

#endif
