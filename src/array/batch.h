/* Making batches from columns. */
#ifndef BOW_ARRAY_BATCH_H
#define BOW_ARRAY_BATCH_H

#include "array/block.h"

/* Where column `index` of a new batch starts. */
typedef bow_slot bow_column_locator(const void *context, int64_t index);

/* A batch of `schema` that shares `length` slots of each column, which has the right type. */
bow_status bow_batch_gather(const bow_batch **out, const bow_schema *schema, int64_t length,
                            bow_metadata metadata, bow_column_locator *locate, const void *context,
                            bow_error *error);

/* bow_batch_select for a caller that has made the selected schema already. */
bow_status bow_batch_select_as(const bow_batch **out, const bow_schema *schema,
                               const bow_batch *batch, const int64_t *indices, bow_error *error);

/* BOW_MISUSE for anything but a struct without null rows. */
bow_status bow_batch_check(const bow_array *array, bow_error *error);

/* BOW_INVALID unless column `index`, of `length` rows, is as long as the first. */
bow_status bow_check_column_length(const bow_field *column, int64_t index, int64_t length,
                                   int64_t first_length, bow_error *error);

#endif
