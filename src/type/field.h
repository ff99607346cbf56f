/* Building a field tree in place, for readers of foreign schemas. */
#ifndef BOW_TYPE_FIELD_H
#define BOW_TYPE_FIELD_H

#include "base/arena.h"

#include <bowstring/type.h>

/* A tree under construction. Take its nodes, strings and metadata from `arena` with the calls
 * below, which keep count against the limits, fill them in as descriptions, and seal it. */
typedef struct bow_field_draft {
    bow_arena *arena;
    bow_field *root;
    bow_limits limits;
    int64_t n_fields;
    int64_t n_bytes;
} bow_field_draft;

/* Starts with a zeroed root. `expected_fields` only sizes the first allocation. After a failure of
 * any call here, release `arena`. */
bow_status bow_draft_start(bow_field_draft *draft, const bow_options *options,
                           int64_t expected_fields, bow_error *error);

/* BOW_LIMIT if no field may lie at `depth`. */
bow_status bow_draft_check_depth(const bow_field_draft *draft, int64_t depth, bow_error *error);

/* `count` zeroed fields that lie at `depth`. The root is at depth 0, and a dictionary's values are
 * one level below it. */
bow_status bow_draft_fields(bow_field **out, bow_field_draft *draft, int64_t count, int64_t depth,
                            bow_error *error);

/* Points `string` at a copy of itself. */
bow_status bow_draft_string(bow_field_draft *draft, bow_string *string, bow_error *error);

/* Room for `count` metadata entries. */
bow_status bow_draft_entries(bow_key_value **out, bow_field_draft *draft, int64_t count,
                             bow_error *error);

/* Copies what `type` points to: a time zone, and a union's `size` ids. */
bow_status bow_draft_type(bow_field_draft *draft, bow_type *type, bow_error *error);

/* Checks every rule that a field must meet and works out the layouts. On success the draft's
 * reference becomes the caller's. Map entries, map keys and run ends become non-nullable, and
 * dictionary values nullable; where that changes a map, `strict` refuses instead. */
bow_status bow_draft_seal(const bow_field **out, bow_field_draft *draft, bool strict,
                          bow_error *error);

/* bow_field_create for a description made of created fields, with the widest limits. */
bow_status bow_field_derive(const bow_field **out, const bow_field *description,
                            const bow_allocator *allocator, bow_error *error);

typedef const bow_field *bow_column_getter(const void *context, int64_t index);

/* A schema of `count` columns, with the name, flags and metadata of `like` unless that is NULL. */
bow_status bow_schema_gather(const bow_schema **out, const bow_schema *like, int64_t count,
                             bow_column_getter *column, const void *context, bow_error *error);

/* BOW_MISUSE unless the field is a struct. */
static inline bow_status bow_schema_check(const bow_field *field, bow_error *error) {
    return field->type.id == BOW_TYPE_STRUCT
               ? BOW_OK
               : BOW_FAIL(error, BOW_MISUSE, "columns are needed, as a struct, but this is one %s",
                          bow_type_name(field->type.id));
}

/* BOW_MISUSE unless it is a struct with a child at `index`. */
bow_status bow_schema_check_column(const bow_schema *schema, int64_t index, bow_error *error);

#define BOW_EXTENSION_NAME_KEY "ARROW:extension:name"
#define BOW_EXTENSION_METADATA_KEY "ARROW:extension:metadata"

/* For sealing. Types are compared too often to search a field's metadata each time. */
void bow_field_find_extension(bow_field *field);

/* The parameters of an extension type. Their `data` is NULL when there are none. */
bow_string bow_field_extension_metadata(const bow_field *field);

/* Points `metadata` at a copy of itself. */
bow_status bow_metadata_keep(bow_arena *arena, bow_metadata *metadata, bow_error *error);

static inline const bow_allocator *bow_field_allocator(const bow_field *field) {
    return &field->internal.arena->allocator;
}

#endif
