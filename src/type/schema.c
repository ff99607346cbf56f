/* Finding a schema's columns by name, and making schemas from columns. */
#include "type/field.h"

#include <stdlib.h>

/* Up to this many names, scanning for each beats sorting the columns. */
enum { FEW_NAMES = 8 };

static bow_status check_name_count(int64_t matches, bow_string name, bow_error *error) {
    if (matches == 1) {
        return BOW_OK;
    }
    return BOW_FAIL(error, BOW_MISUSE, "%s column is named '%.*s'",
                    matches == 0 ? "no" : "more than one", BOW_STRING_ARGS(name));
}

bow_status bow_field_find(int64_t *index, const bow_field *field, bow_string name,
                          bow_error *error) {
    int64_t matches = 0;
    *index = -1;
    for (int64_t i = 0; i < field->n_children; i++) {
        if (bow_string_equals(field->children[i].name, name)) {
            *index = i;
            matches++;
        }
    }
    return check_name_count(matches, name, error);
}

typedef struct named_column {
    bow_string name;
    int64_t index;
} named_column;

static int compare_named_columns(const void *left, const void *right) {
    bow_string a = ((const named_column *)left)->name;
    bow_string b = ((const named_column *)right)->name;
    if (a.size != b.size) {
        return a.size < b.size ? -1 : 1;
    }
    return a.size == 0 ? 0 : memcmp(a.data, b.data, a.size);
}

static bow_status find_sorted_column(int64_t *index, const named_column *columns, int64_t count,
                                     bow_string name, bow_error *error) {
    named_column key = {name, 0};
    const named_column *found =
        bsearch(&key, columns, (size_t)count, sizeof key, compare_named_columns);
    if (!found) {
        return check_name_count(0, name, error);
    }
    bool repeats = (found > columns && bow_string_equals(found[-1].name, name)) ||
                   (found + 1 < columns + count && bow_string_equals(found[1].name, name));
    *index = found->index;
    return check_name_count(1 + repeats, name, error);
}

bow_status bow_field_find_all(int64_t *indices, const bow_field *field, const bow_string *names,
                              int64_t count, bow_error *error) {
    if (count <= FEW_NAMES) {
        for (int64_t i = 0; i < count; i++) {
            BOW_TRY(bow_field_find(&indices[i], field, names[i], error));
        }
        return BOW_OK;
    }
    int64_t size = field->n_children * (int64_t)sizeof(named_column);
    named_column *columns = bow_allocate(bow_field_allocator(field), size);
    if (!columns) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < field->n_children; i++) {
        columns[i] = (named_column){field->children[i].name, i};
    }
    qsort(columns, (size_t)field->n_children, sizeof *columns, compare_named_columns);
    bow_status status = BOW_OK;
    for (int64_t i = 0; i < count && status == BOW_OK; i++) {
        status = find_sorted_column(&indices[i], columns, field->n_children, names[i], error);
    }
    bow_free(bow_field_allocator(field), columns, size);
    return status;
}

bow_status bow_schema_gather(const bow_schema **out, const bow_schema *like, int64_t count,
                             bow_column_getter *column, const void *context, bow_error *error) {
    *out = NULL;
    bow_allocator allocator = {0};
    if (like || count > 0) {
        allocator = *bow_field_allocator(like ? like : column(context, 0));
    }
    if (count < 0 || count > INT32_MAX) {
        return BOW_FAIL(error, BOW_MISUSE, "a schema cannot have %" PRId64 " columns", count);
    }
    int64_t size = count * (int64_t)sizeof(bow_field);
    bow_field *columns = bow_allocate(&allocator, size);
    if (!columns) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < count; i++) {
        columns[i] = *column(context, i);
    }
    bow_field description = like ? *like : (bow_field){.type = {.id = BOW_TYPE_STRUCT}};
    description.n_children = count;
    description.children = columns;
    bow_status status = bow_field_derive(out, &description, &allocator, error);
    bow_free(&allocator, columns, size);
    return status;
}

bow_status bow_schema_check_column(const bow_schema *schema, int64_t index, bow_error *error) {
    BOW_TRY(bow_schema_check(schema, error));
    if (index < 0 || index >= schema->n_children) {
        return BOW_FAIL(error, BOW_MISUSE, "there is no column %" PRId64 " among %" PRId64, index,
                        schema->n_children);
    }
    return BOW_OK;
}

typedef struct chosen_fields {
    const bow_field *columns;
    const int64_t *indices;
} chosen_fields;

static const bow_field *get_chosen_field(const void *context, int64_t index) {
    const chosen_fields *chosen = context;
    return &chosen->columns[chosen->indices[index]];
}

bow_status bow_schema_select(const bow_schema **out, const bow_schema *schema,
                             const int64_t *indices, int64_t count, bow_error *error) {
    *out = NULL;
    BOW_TRY(bow_schema_check(schema, error));
    for (int64_t i = 0; i < count; i++) {
        BOW_TRY(bow_schema_check_column(schema, indices[i], error));
    }
    chosen_fields chosen = {schema->children, indices};
    return bow_schema_gather(out, schema, count, get_chosen_field, &chosen, error);
}
