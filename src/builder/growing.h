/* An array that only grows at its end and can be read at any stage: a dictionary with deltas. */
#ifndef BOW_BUILDER_GROWING_H
#define BOW_BUILDER_GROWING_H

#include "builder/tally.h"

#include <bowstring/array.h>

typedef struct bow_builder bow_growing;

/* Appending copies a bitmap whose last byte must change while a snapshot can see it. The old ones
 * count in `old_bitmaps`, which may be NULL. */
bow_status bow_growing_create(bow_growing **out, const bow_field *field, bow_tally *old_bitmaps,
                              const bow_allocator *allocator, bow_error *error);

/* Copies a valid array of the field's type. Dictionaries inside it that differ are merged. After a
 * failure, only bow_growing_release may be called. */
bow_status bow_growing_append(bow_growing *growing, const bow_array *array, bow_error *error);

/* All that was appended so far, sharing its buffers. No byte that the snapshot can see ever
 * changes, and it outlives `growing`. */
bow_status bow_growing_snapshot(const bow_array **out, bow_growing *growing, bow_error *error);

/* `growing` may be NULL. */
void bow_growing_release(bow_growing *growing);

#endif
