/* Comparing two fields, and describing their first difference. */
#include "type/field.h"
#include "type/type.h"

static BOW_COLD bow_status fail_on_types(const bow_type *expected, const bow_type *actual,
                                         bow_error *error) {
    if (expected->id == actual->id && bow_type_is_union(expected->id)) {
        return BOW_FAIL(error, BOW_INVALID, "the union has other type ids than expected");
    }
    char wanted[128];
    char found[128];
    return BOW_FAIL(error, BOW_INVALID, "expected %s, found %s",
                    bow_type_describe(wanted, sizeof wanted, expected),
                    bow_type_describe(found, sizeof found, actual));
}

static bow_status match_text(const char *what, bow_string expected, bow_string actual,
                             bow_error *error) {
    if (bow_string_equals(expected, actual)) {
        return BOW_OK;
    }
    expected.data = expected.data ? expected.data : "";
    actual.data = actual.data ? actual.data : "";
    return BOW_FAIL(error, BOW_INVALID, "expected the %s '%.*s', found '%.*s'", what,
                    BOW_STRING_ARGS(expected), BOW_STRING_ARGS(actual));
}

static bow_status match_count(const char *what, int64_t expected, int64_t actual,
                              bow_error *error) {
    return expected == actual
               ? BOW_OK
               : BOW_FAIL(error, BOW_INVALID, "expected %" PRId64 " %s, found %" PRId64, expected,
                          what, actual);
}

bow_status bow_extension_match(const bow_field *expected, const bow_field *actual,
                               bow_error *error) {
    bow_string name = bow_field_extension_name(expected);
    BOW_TRY(match_text("extension type", name, bow_field_extension_name(actual), error));
    if (!name.data) {
        return BOW_OK;
    }
    return match_text("extension metadata", bow_field_extension_metadata(expected),
                      bow_field_extension_metadata(actual), error);
}

static bow_status match_annotations(const bow_field *expected, const bow_field *actual,
                                    bow_error *error) {
    BOW_TRY(match_text("name", expected->name, actual->name, error));
    BOW_TRY(match_count("as flags", expected->flags, actual->flags, error));
    BOW_TRY(
        match_count("metadata entries", expected->metadata.count, actual->metadata.count, error));
    for (int64_t i = 0; i < expected->metadata.count; i++) {
        const bow_key_value *wanted = &expected->metadata.entries[i];
        const bow_key_value *found = &actual->metadata.entries[i];
        BOW_TRY(match_text("metadata key", wanted->key, found->key, error));
        BOW_TRY(match_text("metadata value", wanted->value, found->value, error));
    }
    return BOW_OK;
}

/* Two parameters of types are kept among a field's flags. */
static bow_status match_order(const bow_field *expected, const bow_field *actual,
                              bow_error *error) {
    bool is_map = expected->type.id == BOW_TYPE_MAP;
    int64_t flag = is_map                 ? ARROW_FLAG_MAP_KEYS_SORTED
                   : expected->dictionary ? ARROW_FLAG_DICTIONARY_ORDERED
                                          : 0;
    if (((expected->flags ^ actual->flags) & flag) == 0) {
        return BOW_OK;
    }
    return BOW_FAIL(error, BOW_INVALID, "expected a %s %s%s",
                    is_map ? "map whose keys are" : "dictionary that is",
                    expected->flags & flag ? "" : "not ", is_map ? "sorted" : "ordered");
}

/* Writers differ in what they call a map's key and value, so those names are no part of a type. */
static bow_status match_tree(const bow_field *expected, const bow_field *actual, bow_match level,
                             bool is_map_entry, bow_error *error) {
    if (!bow_type_equals(&expected->type, &actual->type)) {
        return fail_on_types(&expected->type, &actual->type, error);
    }
    BOW_TRY(match_order(expected, actual, error));
    if (expected->metadata.count > 0 || actual->metadata.count > 0) {
        BOW_TRY(bow_extension_match(expected, actual, error));
    }
    if (level >= BOW_MATCH_ALL) {
        BOW_TRY(match_annotations(expected, actual, error));
    }
    if (expected->dictionary) {
        return match_tree(expected->dictionary, actual->dictionary, level, false, error);
    }

    BOW_TRY(match_count("fields", expected->n_children, actual->n_children, error));
    bow_type_id id = expected->type.id;
    bool has_named_members = (id == BOW_TYPE_STRUCT && !is_map_entry) || bow_type_is_union(id);
    for (int64_t i = 0; i < expected->n_children; i++) {
        const bow_field *wanted = &expected->children[i];
        const bow_field *found = &actual->children[i];
        bow_status status =
            has_named_members ? match_text("name", wanted->name, found->name, error) : BOW_OK;
        if (status == BOW_OK && level >= BOW_MATCH_NULLABILITY &&
            bow_field_is_nullable(wanted) != bow_field_is_nullable(found)) {
            status = BOW_FAIL(error, BOW_INVALID, "expected a field that is %snullable",
                              bow_field_is_nullable(wanted) ? "" : "not ");
        }
        if (status == BOW_OK) {
            status = match_tree(wanted, found, level, id == BOW_TYPE_MAP, error);
        }
        if (status != BOW_OK) {
            bow_error_in_column(error, wanted->name, i);
            return status;
        }
    }
    return BOW_OK;
}

bow_status bow_field_match(const bow_field *expected, const bow_field *actual, bow_match level,
                           bow_error *error) {
    return expected == actual ? BOW_OK : match_tree(expected, actual, level, false, error);
}
