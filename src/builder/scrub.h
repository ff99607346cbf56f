/* The canonical form of an array, in which equal values have equal bytes. */
#ifndef BOW_BUILDER_SCRUB_H
#define BOW_BUILDER_SCRUB_H

#include <bowstring/array.h>

/* A copy with nothing in it but the array's values:
 *
 * - Values, bits, indices and views under nulls are zero, and null strings and lists span nothing.
 * - A child's slot that a null ancestor or a sparse union hides is null if the child is nullable or
 *   a dictionary, and otherwise a valid zero or empty value. Two exceptions keep the copy from
 *   outgrowing the original: hidden slots in the middle of a run stay part of it, and a child whose
 *   slots take no bytes gets no bitmap.
 * - Offsets start at 0, children are exactly as long as needed, and run ends are trimmed.
 * - There is no bitmap without nulls, and the bits past the last slot are clear.
 * - Data that no view, list view or dense union refers to is dropped; what was shared stays shared.
 *
 * Dictionaries are shared as they are. */
bow_status bow_array_scrub(const bow_array **out, const bow_array *array, bow_error *error);

#endif
