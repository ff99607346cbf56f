/* Taking a field tree's parts from its arena, within the limits. */
#include "type/field.h"

#include "base/math.h"
#include "base/options.h"
#include "type/type.h"

/* Room for a typical name beside each field. */
enum { BYTES_PER_FIELD = sizeof(bow_field) + 24 };

bow_status bow_draft_start(bow_field_draft *draft, const bow_options *options,
                           int64_t expected_fields, bow_error *error) {
    bow_options resolved = bow_options_resolve(options);
    /* The root is not counted, so that a limit of n fields allows n columns. */
    *draft = (bow_field_draft){.limits = resolved.limits, .n_fields = -1};
    int64_t fields = 1 + bow_min(bow_max(expected_fields, 0), BOW_DEFAULT_FIELDS / 8);
    draft->arena =
        bow_arena_create(&resolved.allocator, sizeof(bow_arena), fields * BYTES_PER_FIELD);
    if (!draft->arena) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    return bow_draft_fields(&draft->root, draft, 1, 0, error);
}

bow_status bow_draft_check_depth(const bow_field_draft *draft, int64_t depth, bow_error *error) {
    if (depth > draft->limits.depth) {
        return BOW_FAIL(error, BOW_LIMIT, "nesting is past the depth limit of %" PRId64 " levels",
                        draft->limits.depth);
    }
    return BOW_OK;
}

bow_status bow_draft_fields(bow_field **out, bow_field_draft *draft, int64_t count, int64_t depth,
                            bow_error *error) {
    *out = NULL;
    if (count == 0) {
        return BOW_OK;
    }
    if (count < 0) {
        return BOW_FAIL(error, BOW_INVALID, "the number of children is negative: %" PRId64, count);
    }
    BOW_TRY(bow_draft_check_depth(draft, depth, error));
    if (count > draft->limits.fields - draft->n_fields) {
        return BOW_FAIL(error, BOW_LIMIT, "the schema is over the limit of %" PRId64 " fields",
                        draft->limits.fields);
    }
    draft->n_fields += count;
    bow_field *fields = bow_arena_take_array(draft->arena, count, sizeof *fields);
    if (!fields) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    *out = memset(fields, 0, (size_t)count * sizeof *fields);
    return BOW_OK;
}

static bow_status spend_draft_bytes(bow_field_draft *draft, uint64_t count, uint64_t size,
                                    bow_error *error) {
    if (count > (uint64_t)(draft->limits.metadata_bytes - draft->n_bytes) / size) {
        return BOW_FAIL(error, BOW_LIMIT,
                        "the schema's strings are over the metadata_bytes limit of %" PRId64,
                        draft->limits.metadata_bytes);
    }
    draft->n_bytes += (int64_t)(count * size);
    return BOW_OK;
}

bow_status bow_draft_string(bow_field_draft *draft, bow_string *string, bow_error *error) {
    BOW_TRY(spend_draft_bytes(draft, string->size, 1, error));
    return bow_arena_keep_string(draft->arena, string, error);
}

bow_status bow_draft_entries(bow_key_value **out, bow_field_draft *draft, int64_t count,
                             bow_error *error) {
    *out = NULL;
    if (count < 0) {
        return BOW_FAIL(error, BOW_INVALID, "the metadata count is negative: %" PRId64, count);
    }
    BOW_TRY(spend_draft_bytes(draft, (uint64_t)count, sizeof **out, error));
    *out = bow_arena_take_array(draft->arena, count, sizeof **out);
    return *out ? BOW_OK : BOW_FAIL_NO_MEMORY(error);
}

bow_status bow_draft_type(bow_field_draft *draft, bow_type *type, bow_error *error) {
    if (type->id == BOW_TYPE_TIMESTAMP && type->timezone) {
        bow_string timezone = bow_string_from(type->timezone);
        BOW_TRY(bow_draft_string(draft, &timezone, error));
        type->timezone = timezone.data;
    } else if (bow_type_is_union(type->id) && type->type_ids) {
        BOW_TRY(bow_type_normalize(type, error));
        type->type_ids = bow_arena_copy(draft->arena, type->type_ids, type->size);
        if (!type->type_ids) {
            return BOW_FAIL_NO_MEMORY(error);
        }
    }
    return BOW_OK;
}
