/* A producer of C Data structs that follows a fuzzer's input. Small bytes give valid arrays, and
 * the largest put in faults.
 *
 * It tells every lie but the one that no consumer can detect: each buffer and list is allocated at
 * exactly the size that the structs imply, or else is NULL. */
#ifndef SUPPORT_PRODUCER_H
#define SUPPORT_PRODUCER_H

#include "support/fuzz.h"

/* Fills a pair whose release callbacks each add one to `*releases`. */
void produce_pair(struct ArrowSchema *schema, struct ArrowArray *array, bow_string input,
                  int *releases);

#endif
