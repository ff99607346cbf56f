/* From a Schema table to a field tree. */
#ifndef BOW_IPC_DECODE_SCHEMA_H
#define BOW_IPC_DECODE_SCHEMA_H

#include "ipc/message.h"
#include "type/field.h"

/* A dictionary-encoded field of the stored schema. */
typedef struct bow_ipc_encoded_field {
    const bow_field *field;
    int64_t id;
    int64_t column;   /* that it lies in */
    int64_t n_inside; /* the encoded fields within its values, which are listed next */
    struct bow_ipc_held_dictionary *dictionary; /* filled in by whoever keeps dictionaries */
} bow_ipc_encoded_field;

typedef struct bow_ipc_stored_schema {
    const bow_schema *schema;
    bool is_big_endian;
    bow_buffer encoded; /* of bow_ipc_encoded_field, parents first */
} bow_ipc_stored_schema;

/* `options->common` is resolved. In a column that is not asked for, a type with parameters outside
 * the format is replaced by one that has as many buffers. Release `out` even after a failure. */
bow_status bow_ipc_stored_schema_decode(bow_ipc_stored_schema *out, const bow_flat_table *table,
                                        const bow_ipc_read_options *options, bow_error *error);

void bow_ipc_stored_schema_release(bow_ipc_stored_schema *stored);

/* Sets the type and flags of `field` from a Type table. Its children are counted already. */
bow_status bow_ipc_decode_type(bow_field *field, int tag, const bow_flat_table *table,
                               bow_field_draft *draft, int64_t *budget, bow_error *error);

/* The type that an Int table describes. */
bow_status bow_ipc_decode_integer(bow_type_id *out, const bow_flat_table *table, bow_error *error);

#endif
