/* What is fixed about each type, and the rules for its parameters. */
#ifndef BOW_TYPE_TYPE_H
#define BOW_TYPE_TYPE_H

#include "base/error.h"

#include <bowstring/type.h>

enum { BOW_TYPE_COUNT = BOW_TYPE_DICTIONARY + 1, BOW_TYPE_ID_COUNT = 128 };

typedef struct bow_type_info {
    const char *name;
    const char *format; /* in the C Data interface, up to its parameters */
    bow_layout layout;
    int32_t width; /* unless a parameter decides it */
} bow_type_info;

extern const bow_type_info bow_types[BOW_TYPE_COUNT];

/* Checks the parameters that the type uses, and clears the others. */
bow_status bow_type_normalize(bow_type *type, bow_error *error);

/* Whether two normalized types are the same. */
bool bow_type_equals(const bow_type *a, const bow_type *b);

/* Writes one level of a type for a message, such as "timestamp[us, tz=UTC]", and returns `out`. */
const char *bow_type_describe(char *out, size_t capacity, const bow_type *type);

/* Compares the extension types of two fields, if any, and not their storage. */
bow_status bow_extension_match(const bow_field *expected, const bow_field *actual,
                               bow_error *error);

#endif
