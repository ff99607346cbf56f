/* Exporting a field as an ArrowSchema. */
#include "cdata/export.h"

#include "base/math.h"
#include "cdata/format.h"

/* A struct, its parent's pointer to it, and a typical share of the printed formats. */
enum { BYTES_PER_SCHEMA = sizeof(struct ArrowSchema) + sizeof(void *) + 8 };

BOW_DEFINE_EXPORT_RELEASE(release_exported_schema, ArrowSchema, bow_c_schema_release)

static bow_status export_format(const char **out, bow_arena *arena, const bow_type *type,
                                bow_error *error) {
    *out = bow_format_constant(type);
    if (*out) {
        return BOW_OK;
    }
    size_t capacity = sizeof "d:76,-2147483648,256" + bow_string_from(type->timezone).size +
                      (bow_type_is_union(type->id) ? (size_t)type->size * sizeof "127" : 0);
    char *format = bow_arena_take(arena, (int64_t)capacity);
    if (!format) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    bow_format_print(format, capacity, type);
    *out = format;
    return BOW_OK;
}

static char *put_metadata_int(char *cursor, size_t value) {
    int32_t narrow = (int32_t)value;
    memcpy(cursor, &narrow, sizeof narrow);
    return cursor + sizeof narrow;
}

static char *put_metadata_string(char *cursor, bow_string string) {
    cursor = put_metadata_int(cursor, string.size);
    memcpy(cursor, string.data, string.size);
    return cursor + string.size;
}

static bow_status export_metadata(const char **out, bow_arena *arena, bow_metadata metadata,
                                  bow_error *error) {
    int64_t size = (1 + 2 * metadata.count) * (int64_t)sizeof(int32_t);
    for (int64_t i = 0; i < metadata.count; i++) {
        size += (int64_t)metadata.entries[i].key.size + (int64_t)metadata.entries[i].value.size;
    }
    if (size > INT32_MAX) {
        return BOW_FAIL(error, BOW_OVERFLOW, "metadata of %" PRId64 " bytes is too long to export",
                        size);
    }
    char *cursor = bow_arena_take(arena, size);
    if (!cursor) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    *out = cursor;
    cursor = put_metadata_int(cursor, (size_t)metadata.count);
    for (int64_t i = 0; i < metadata.count; i++) {
        cursor = put_metadata_string(cursor, metadata.entries[i].key);
        cursor = put_metadata_string(cursor, metadata.entries[i].value);
    }
    return BOW_OK;
}

static bow_status export_field(struct ArrowSchema *out, bow_export *export, const bow_field *field,
                               bow_error *error) {
    if (strlen(field->name.data) != field->name.size) {
        return BOW_FAIL(error, BOW_UNSUPPORTED,
                        "the name contains NUL, which the C Data interface cannot carry");
    }
    int64_t n_below = field->n_children + (field->dictionary != NULL);
    struct ArrowSchema *below = bow_arena_take_array(export->arena, n_below, sizeof *below);
    struct ArrowSchema **children =
        bow_arena_take_array(export->arena, field->n_children, sizeof(void *));
    if (!below || !children) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    *out = (struct ArrowSchema){
        .name = field->name.data,
        .flags = field->flags,
        .n_children = field->n_children,
        .children = field->n_children > 0 ? children : NULL,
        .dictionary = field->dictionary ? below : NULL,
        .release = release_exported_schema,
        .private_data = export->arena,
    };
    export->n_structs++;
    BOW_TRY(export_format(&out->format, export->arena, &field->type, error));
    if (field->metadata.count > 0) {
        BOW_TRY(export_metadata(&out->metadata, export->arena, field->metadata, error));
    }
    for (int64_t i = 0; i < field->n_children; i++) {
        children[i] = &below[i];
        bow_status status = export_field(children[i], export, &field->children[i], error);
        if (status != BOW_OK) {
            bow_error_in_column(error, field->children[i].name, i);
            return status;
        }
    }
    return field->dictionary ? export_field(below, export, field->dictionary, error) : BOW_OK;
}

bow_status bow_field_export(struct ArrowSchema *out, const bow_field *field, bow_error *error) {
    int64_t n_structs = (int64_t)field->internal.n_nodes + field->internal.n_dictionaries;
    bow_export export;
    bow_status status =
        bow_export_start(&export, field->internal.arena, n_structs * BYTES_PER_SCHEMA, error);
    if (status == BOW_OK) {
        status = export_field(out, &export, field, error);
    }
    if (status != BOW_OK) {
        *out = (struct ArrowSchema){0};
    }
    return bow_export_finish(&export, status);
}
