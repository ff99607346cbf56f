/* Key-value metadata, and the keys that have a meaning. */
#include "type/field.h"

static const bow_key_value *find_metadata_entry(bow_metadata metadata, const char *key) {
    bow_string wanted = bow_string_from(key);
    for (int64_t i = 0; i < metadata.count; i++) {
        if (bow_string_equals(metadata.entries[i].key, wanted)) {
            return &metadata.entries[i];
        }
    }
    return NULL;
}

static bow_string value_of_entry(const bow_key_value *entry) {
    if (!entry) {
        return (bow_string){NULL, 0};
    }
    return entry->value.data ? entry->value : bow_string_from("");
}

bow_string bow_metadata_get(bow_metadata metadata, const char *key) {
    return value_of_entry(find_metadata_entry(metadata, key));
}

void bow_field_find_extension(bow_field *field) {
    field->internal.extension_name = find_metadata_entry(field->metadata, BOW_EXTENSION_NAME_KEY);
    field->internal.extension_metadata =
        find_metadata_entry(field->metadata, BOW_EXTENSION_METADATA_KEY);
}

bow_string bow_field_extension_name(const bow_field *field) {
    return value_of_entry(field->internal.extension_name);
}

bow_string bow_field_extension_metadata(const bow_field *field) {
    return value_of_entry(field->internal.extension_metadata);
}

int32_t bow_field_id(const bow_field *field) {
    bow_string digits = bow_metadata_get(field->metadata, "PARQUET:field_id");
    int64_t id = digits.size > 0 ? 0 : -1;
    for (size_t i = 0; i < digits.size; i++) {
        int digit = digits.data[i] - '0';
        id = id * 10 + digit;
        if (digit < 0 || digit > 9 || id > INT32_MAX) {
            return -1;
        }
    }
    return (int32_t)id;
}

bow_status bow_metadata_keep(bow_arena *arena, bow_metadata *metadata, bow_error *error) {
    bow_key_value *entries = bow_arena_take_array(arena, metadata->count, sizeof *entries);
    if (!entries) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < metadata->count; i++) {
        entries[i] = metadata->entries[i];
        BOW_TRY(bow_arena_keep_string(arena, &entries[i].key, error));
        BOW_TRY(bow_arena_keep_string(arena, &entries[i].value, error));
    }
    metadata->entries = entries;
    return BOW_OK;
}
