/* Small arrays for the tests of text, from lists of words. */
#ifndef SUPPORT_SAMPLE_H
#define SUPPORT_SAMPLE_H

#include <bowstring/bowstring.h>

/* An array of `type`. `values` are separated by '|'. Each is "~" for null, a number as the type
 * stores it, or text; or it opens a nested value, whose parts follow: "[3" for a list of three
 * items, "{" for a struct, and "@1" for member 1 of a union. */
const bow_array *sample_array(const char *type, const char *values);

/* Takes `array`, and gives a table that holds it `count` times. */
const bow_table *sample_table(const bow_array *array, int count);

/* One large list, or else a batch with one column, of `count` nulls in no bytes. */
const bow_array *sample_nulls(bool in_one_list, int64_t count);

#endif
