/* Reading a producer's ArrowSchema. */
#include "cdata/import.h"

#include "base/math.h"
#include "type/field.h"

static int32_t read_metadata_int(const char **cursor) {
    int32_t value = 0;
    memcpy(&value, *cursor, sizeof value);
    *cursor += sizeof value;
    return value;
}

/* Comes before anything is allocated on the word of `count`. It stops at the limit, which the draft
 * then reports. */
static bow_status check_metadata_lengths(const char *cursor, int32_t count, int64_t limit,
                                         bow_error *error) {
    int64_t left = limit - bow_max(count, 0) * (int64_t)sizeof(bow_key_value);
    for (int64_t i = 0; i < 2 * (int64_t)count && left >= 0; i++) {
        int32_t size = read_metadata_int(&cursor);
        if (size < 0) {
            return BOW_FAIL(error, BOW_INVALID,
                            "a metadata key or value has the negative length %d", size);
        }
        left -= size;
        cursor += left >= 0 ? size : 0;
    }
    return BOW_OK;
}

static bow_status import_metadata_string(bow_string *out, bow_field_draft *draft,
                                         const char **cursor, bow_error *error) {
    int32_t size = read_metadata_int(cursor);
    *out = (bow_string){*cursor, (size_t)size};
    BOW_TRY(bow_draft_string(draft, out, error));
    *cursor += size;
    return BOW_OK;
}

static bow_status import_metadata(bow_metadata *out, bow_field_draft *draft, const char *cursor,
                                  bow_error *error) {
    int32_t count = read_metadata_int(&cursor);
    BOW_TRY(check_metadata_lengths(cursor, count, draft->limits.metadata_bytes, error));
    bow_key_value *entries = NULL;
    BOW_TRY(bow_draft_entries(&entries, draft, count, error));
    for (int32_t i = 0; i < count; i++) {
        BOW_TRY(import_metadata_string(&entries[i].key, draft, &cursor, error));
        BOW_TRY(import_metadata_string(&entries[i].value, draft, &cursor, error));
    }
    *out = (bow_metadata){entries, count};
    return BOW_OK;
}

static bow_status check_schema_is_live(const struct ArrowSchema *schema, bow_error *error) {
    if (!schema || !schema->release) {
        return BOW_FAIL(error, BOW_INVALID, "the ArrowSchema is %s",
                        schema ? "already released" : "NULL");
    }
    return BOW_OK;
}

static bow_status import_own_members(bow_field *field, bow_field_draft *draft,
                                     const struct ArrowSchema *schema, bow_error *error) {
    BOW_TRY(check_schema_is_live(schema, error));
    bow_string name = bow_string_from(schema->name);
    BOW_TRY(bow_draft_string(draft, &name, error));
    field->name = name;
    field->flags = schema->flags;

    int8_t type_ids[BOW_MAX_UNION_MEMBERS];
    bow_type type;
    BOW_TRY(bow_format_parse(&type, type_ids, schema->format, error));
    BOW_TRY(bow_draft_type(draft, &type, error));
    field->type =
        schema->dictionary ? (bow_type){.id = BOW_TYPE_DICTIONARY, .index = type.id} : type;

    /* A wrong count is caught here, before any child that may not exist is read. */
    int64_t needed = bow_type_child_count(&type);
    if (needed >= 0 && schema->n_children != needed) {
        return BOW_FAIL(error, BOW_INVALID,
                        "the format '%.120s' needs %" PRId64 " children but has %" PRId64,
                        schema->format, needed, schema->n_children);
    }
    if (schema->n_children > 0 && !schema->children) {
        return BOW_FAIL(error, BOW_INVALID, "the ArrowSchema's %" PRId64 " children are NULL",
                        schema->n_children);
    }
    return schema->metadata ? import_metadata(&field->metadata, draft, schema->metadata, error)
                            : BOW_OK;
}

/* The draft's limits on depth and fields end a cycle, or a tree that shares its branches. */
static bow_status import_field(bow_field *field, bow_field_draft *draft,
                               const struct ArrowSchema *schema, int64_t depth, bow_error *error) {
    BOW_TRY(import_own_members(field, draft, schema, error));
    bow_field *children = NULL;
    BOW_TRY(bow_draft_fields(&children, draft, schema->n_children, depth + 1, error));
    field->children = children;
    field->n_children = schema->n_children;
    for (int64_t i = 0; i < field->n_children; i++) {
        bow_status status =
            import_field(&children[i], draft, schema->children[i], depth + 1, error);
        if (status != BOW_OK) {
            bow_error_in_column(error, children[i].name, i);
            return status;
        }
    }
    if (!schema->dictionary) {
        return BOW_OK;
    }
    bow_field *values = NULL;
    BOW_TRY(bow_draft_fields(&values, draft, 1, depth + 1, error));
    field->dictionary = values;
    return import_field(values, draft, schema->dictionary, depth + 1, error);
}

static bow_status import_root_field(bow_field_draft *draft, const bow_import_plan *plan,
                                    const struct ArrowSchema *schema, bow_error *error) {
    bow_field *root = draft->root;
    if (plan->adds_root) {
        bow_field *column = NULL;
        BOW_TRY(bow_draft_fields(&column, draft, 1, 1, error));
        *root = (bow_field){.type = {.id = BOW_TYPE_STRUCT}, .n_children = 1, .children = column};
        bow_status status = import_field(column, draft, schema, 1, error);
        if (status != BOW_OK) {
            bow_error_in_column(error, column->name, 0);
        }
        return status;
    }
    BOW_TRY(import_field(root, draft, schema, 0, error));
    if (plan->options.as_batch) {
        /* Producers differ in these, and a schema has neither. */
        root->name = bow_string_from("");
        root->flags = 0;
    }
    return BOW_OK;
}

static bow_status import_planned_field(bow_import_plan *plan, const struct ArrowSchema *schema,
                                       bow_error *error) {
    const bow_options *options = &plan->options.common;
    bow_field_draft draft;
    bow_status status = bow_draft_start(&draft, options, schema->n_children, error);
    if (status == BOW_OK) {
        status = import_root_field(&draft, plan, schema, error);
    }
    if (status == BOW_OK) {
        status =
            bow_draft_seal(&plan->field, &draft, options->validation == BOW_VALIDATE_STRICT, error);
    }
    if (status != BOW_OK) {
        bow_arena_release(draft.arena);
    }
    return status;
}

bow_status bow_import_plan_schema(bow_import_plan *plan, const struct ArrowSchema *schema,
                                  bow_error *error) {
    BOW_TRY(check_schema_is_live(schema, error));
    plan->adds_root = plan->options.as_batch && schema->format && strcmp(schema->format, "+s") != 0;
    BOW_TRY(import_planned_field(plan, schema, error));
    if (!plan->options.as_batch || bow_import_root_has_columns(plan->field)) {
        return BOW_OK;
    }
    /* Only its metadata, which has now been read, tells that a struct is an extension type. */
    bow_field_release(plan->field);
    plan->field = NULL;
    plan->adds_root = true;
    return import_planned_field(plan, schema, error);
}

bow_status bow_field_import_copy(const bow_field **out, const struct ArrowSchema *schema,
                                 const bow_import_options *options, bow_error *error) {
    bow_import_plan plan = bow_import_plan_start(options);
    bow_status status = bow_import_plan_schema(&plan, schema, error);
    *out = plan.field;
    return status;
}
