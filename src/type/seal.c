/* Checking a drafted field tree, and compiling what depends on it alone. */
#include "type/field.h"

#include "base/utf8.h"
#include "type/type.h"

static bow_status seal_union(bow_field *field, bow_arena *arena, bow_error *error) {
    int8_t *tables = bow_arena_take(arena, BOW_TYPE_ID_COUNT + field->type.size);
    if (!tables) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    int8_t *child_by_type_id = memset(tables, -1, BOW_TYPE_ID_COUNT);
    int8_t *type_ids = tables + BOW_TYPE_ID_COUNT;
    for (int32_t i = 0; i < field->type.size; i++) {
        type_ids[i] = (int8_t)(field->type.type_ids ? field->type.type_ids[i] : i);
        child_by_type_id[type_ids[i]] = (int8_t)i;
    }
    field->type.type_ids = type_ids;
    field->child_by_type_id = child_by_type_id;
    return BOW_OK;
}

static bow_status seal_map(bow_field *entries, bool strict, bow_error *error) {
    if (entries->type.id != BOW_TYPE_STRUCT || entries->n_children != 2) {
        return BOW_FAIL(error, BOW_INVALID,
                        "a map's child must be a struct of key and value, not %s with %" PRId64
                        " children",
                        bow_type_name(entries->type.id), entries->n_children);
    }
    bow_field *key = (bow_field *)&entries->children[0];
    if (strict && (bow_field_is_nullable(entries) || bow_field_is_nullable(key))) {
        return BOW_FAIL(error, BOW_INVALID, "a map's entries and keys must not be nullable");
    }
    entries->flags &= ~ARROW_FLAG_NULLABLE;
    key->flags &= ~ARROW_FLAG_NULLABLE;
    return BOW_OK;
}

static bow_status seal_run_ends(bow_field *run_ends, bow_error *error) {
    if (run_ends->type.id < BOW_TYPE_INT16 || run_ends->type.id > BOW_TYPE_INT64) {
        return BOW_FAIL(error, BOW_INVALID, "run ends must be int16, int32 or int64, not %s",
                        bow_type_name(run_ends->type.id));
    }
    run_ends->flags &= ~ARROW_FLAG_NULLABLE;
    return BOW_OK;
}

static bow_status check_field_shape(bow_field *field, bow_error *error) {
    if (bow_utf8_valid_length(field->name) != field->name.size) {
        return BOW_FAIL(error, BOW_INVALID, "the name is not valid UTF-8");
    }
    if (bow_type_is_union(field->type.id) && !field->type.type_ids) {
        field->type.size = (int32_t)field->n_children;
    }
    BOW_TRY(bow_type_normalize(&field->type, error));

    int64_t needed = bow_type_child_count(&field->type);
    if (needed >= 0 && field->n_children != needed) {
        return BOW_FAIL(error, BOW_INVALID, "%s needs %" PRId64 " children but has %" PRId64,
                        bow_type_name(field->type.id), needed, field->n_children);
    }
    if ((field->type.id == BOW_TYPE_DICTIONARY) != (field->dictionary != NULL)) {
        return BOW_FAIL(error, BOW_INVALID, "%s %s a type for dictionary values",
                        bow_type_name(field->type.id), field->dictionary ? "cannot have" : "needs");
    }
    return BOW_OK;
}

static int32_t width_of_type(const bow_type *type) {
    if (type->id == BOW_TYPE_FIXED_BINARY) {
        return type->size;
    }
    return bow_types[type->id == BOW_TYPE_DICTIONARY ? type->index : type->id].width;
}

static bow_status seal_field(bow_field *field, bow_arena *arena, bool strict, bow_error *error) {
    BOW_TRY(check_field_shape(field, error));
    if (!field->name.data) {
        field->name.data = "";
    }
    field->layout = bow_types[field->type.id].layout;
    field->width = width_of_type(&field->type);
    field->child_by_type_id = NULL;
    field->internal.arena = arena;
    field->internal.n_nodes = 1;
    field->internal.n_dictionaries = field->dictionary != NULL;
    bow_field_find_extension(field);

    bow_field *children = (bow_field *)field->children;
    for (int64_t i = 0; i < field->n_children; i++) {
        bow_status status = seal_field(&children[i], arena, strict, error);
        if (status != BOW_OK) {
            bow_error_in_column(error, children[i].name, i);
            return status;
        }
        field->internal.n_nodes += children[i].internal.n_nodes;
        field->internal.n_dictionaries += children[i].internal.n_dictionaries;
    }
    if (field->dictionary) {
        bow_field *values = (bow_field *)field->dictionary;
        values->flags |= ARROW_FLAG_NULLABLE;
        return seal_field(values, arena, strict, error);
    }
    if (bow_type_is_union(field->type.id)) {
        return seal_union(field, arena, error);
    }
    if (field->n_children > 0 && field->type.id == BOW_TYPE_MAP) {
        return seal_map(children, strict, error);
    }
    if (field->n_children > 0 && field->type.id == BOW_TYPE_RUN_END) {
        return seal_run_ends(children, error);
    }
    return BOW_OK;
}

bow_status bow_draft_seal(const bow_field **out, bow_field_draft *draft, bool strict,
                          bow_error *error) {
    *out = NULL;
    BOW_TRY(seal_field(draft->root, draft->arena, strict, error));
    *out = draft->root;
    return BOW_OK;
}
