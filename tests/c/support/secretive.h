/* Random arrays with a secret in every byte that their values do not need. */
#ifndef SUPPORT_SECRETIVE_H
#define SUPPORT_SECRETIVE_H

#include "support/check.h"

enum { SECRET_BYTE = 'Z' };

/* A slice of a longer batch, laid out in one of the many ways that the format allows. */
const bow_batch *secretive_batch(const bow_schema *schema, int64_t length, uint64_t *seed,
                                 const bow_options *options);

#endif
