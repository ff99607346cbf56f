/* Whatever the library accepts must then work everywhere else in it. */
#ifndef SUPPORT_EXERCISE_H
#define SUPPORT_EXERCISE_H

#include "support/fuzz.h"

/* Prints a field, and sends it through text, the C Data interface and IPC. */
void exercise_field(const bow_field *field);

/* Walks, prints, slices, copies, joins, exports and writes a table of batches, and checks that the
 * values stay the same. `choice` picks the slices and the codec. */
void exercise_table(const bow_table *table, uint8_t choice);

void require_same_arrays(const bow_array *a, const bow_array *b);
void require_same_tables(const bow_table *a, const bow_table *b);

#endif
