/* Creating fields from descriptions, and counting references to them. */
#include "type/field.h"

static bow_status copy_draft_metadata(bow_field_draft *draft, bow_metadata *metadata,
                                      bow_error *error) {
    bow_key_value *entries = NULL;
    BOW_TRY(bow_draft_entries(&entries, draft, metadata->count, error));
    for (int64_t i = 0; i < metadata->count; i++) {
        entries[i] = metadata->entries[i];
        BOW_TRY(bow_draft_string(draft, &entries[i].key, error));
        BOW_TRY(bow_draft_string(draft, &entries[i].value, error));
    }
    metadata->entries = entries;
    return BOW_OK;
}

static bow_status copy_description(bow_field_draft *draft, bow_field *field,
                                   const bow_field *description, int64_t depth, bow_error *error) {
    *field = *description;
    if ((field->n_children > 0 && !field->children) ||
        (field->metadata.count > 0 && !field->metadata.entries)) {
        return BOW_FAIL(error, BOW_MISUSE, "a field counts children or metadata that are NULL");
    }
    BOW_TRY(bow_draft_string(draft, &field->name, error));
    BOW_TRY(bow_draft_type(draft, &field->type, error));
    BOW_TRY(copy_draft_metadata(draft, &field->metadata, error));

    bow_field *children = NULL;
    BOW_TRY(bow_draft_fields(&children, draft, description->n_children, depth + 1, error));
    field->children = children;
    for (int64_t i = 0; i < description->n_children; i++) {
        BOW_TRY(copy_description(draft, &children[i], &description->children[i], depth + 1, error));
    }
    if (description->dictionary) {
        bow_field *values = NULL;
        BOW_TRY(bow_draft_fields(&values, draft, 1, depth + 1, error));
        field->dictionary = values;
        BOW_TRY(copy_description(draft, values, description->dictionary, depth + 1, error));
    }
    return BOW_OK;
}

bow_status bow_field_create(const bow_field **out, const bow_field *description,
                            const bow_options *options, bow_error *error) {
    *out = NULL;
    bow_field_draft draft;
    bow_status status = bow_draft_start(&draft, options, description->n_children, error);
    if (status == BOW_OK) {
        status = copy_description(&draft, draft.root, description, 0, error);
    }
    if (status == BOW_OK) {
        status = bow_draft_seal(out, &draft, false, error);
    }
    if (status != BOW_OK) {
        bow_arena_release(draft.arena);
    }
    return status;
}

bow_status bow_field_derive(const bow_field **out, const bow_field *description,
                            const bow_allocator *allocator, bow_error *error) {
    bow_options options = {
        .limits = {.depth = BOW_MAX_DEPTH, .fields = INT64_MAX, .metadata_bytes = INT64_MAX},
        .allocator = *allocator,
    };
    return bow_field_create(out, description, &options, error);
}

const bow_field *bow_field_retain(const bow_field *field) {
    bow_owner_retain(&field->internal.arena->owner);
    return field;
}

void bow_field_release(const bow_field *field) {
    if (field) {
        bow_arena_release(field->internal.arena);
    }
}
