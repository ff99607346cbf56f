#include "support/random.h"

#include "base/math.h"

#include <stdio.h>
#include <stdlib.h>

static int64_t draw(uint64_t *seed, int64_t bound) {
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return (int64_t)((*seed >> 20) % (uint64_t)bound);
}

#define PICK(seed, choices) ((choices)[draw((seed), BOW_COUNT_OF(choices))])

static void require(bow_status status, const bow_error *error) {
    if (status != BOW_OK) {
        (void)fprintf(stderr, "cannot make random data: %s\n", error->message);
        abort();
    }
}

/* ---- Types ---- */

typedef struct type_text {
    char data[16384];
    size_t size;
} type_text;

static void write_text(type_text *text, const char *words) {
    size_t size = strlen(words);
    if (text->size + size >= sizeof text->data) {
        abort();
    }
    memcpy(text->data + text->size, words, size + 1);
    text->size += size;
}

static void write_type(type_text *text, uint64_t *seed, int depth, bool may_be_dictionary);

static void write_child(type_text *text, uint64_t *seed, int depth, const char *prefix) {
    write_text(text, prefix);
    write_type(text, seed, depth, true);
    write_text(text, draw(seed, 4) == 0 ? " not null" : "");
}

static void write_members(type_text *text, uint64_t *seed, int depth, int64_t count, bool has_ids) {
    static const char *const names[] = {"a: ", ", b: ", ", c: ", ", d: "};
    static const char *const ids[] = {"=3", "=0", "=127", "=1"};
    for (int64_t i = 0; i < count; i++) {
        write_child(text, seed, depth, names[i]);
        write_text(text, has_ids ? ids[i] : "");
    }
}

static void write_type(type_text *text, uint64_t *seed, int depth, bool may_be_dictionary) {
    // clang-format off
    static const char *const leaves[] = {
        "null", "bool", "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32",
        "uint64", "float16", "float32", "float64", "decimal32(9, 2)", "decimal64(18, 0)",
        "decimal128(38, 4)", "decimal256(76, -1)", "date32", "date64", "time32[s]", "time64[ns]",
        "timestamp[us]", "timestamp[ms, tz=UTC]", "duration[ns]", "month_interval",
        "day_time_interval", "month_day_nano_interval", "string", "string", "string",
        "large_string", "string_view", "string_view", "string_view", "binary", "large_binary",
        "binary_view", "fixed_size_binary[0]", "fixed_size_binary[3]", "fixed_size_binary[40]"};
    static const char *const indices[] = {
        "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"};
    // clang-format on
    static const char *const lists[] = {"list<", "large_list<", "list_view<", "large_list_view<"};
    static const char *const sizes[] = {">[0]", ">[1]", ">[2]", ">[3]"};
    static const char *const runs[] = {"int16, ", "int32, ", "int64, "};
    static const char *const maps[] = {"map<string, ", "map<int32, ", "map<binary_view, "};
    switch (depth > 0 ? draw(seed, 10 + may_be_dictionary) : 0) {
    case 0:
    case 1: write_text(text, PICK(seed, leaves)); return;
    case 2:
    case 3: write_child(text, seed, depth - 1, PICK(seed, lists)); break;
    case 4:
        write_child(text, seed, depth - 1, "fixed_size_list<");
        write_text(text, PICK(seed, sizes));
        return;
    case 5: write_child(text, seed, depth - 1, PICK(seed, maps)); break;
    case 6:
        write_text(text, "struct<");
        write_members(text, seed, depth - 1, draw(seed, 4), false);
        break;
    case 7:
    case 8:
        write_text(text, draw(seed, 2) ? "sparse_union<" : "dense_union<");
        write_members(text, seed, depth - 1, 1 + draw(seed, 3), true);
        break;
    case 9:
        write_text(text, "run_end_encoded<");
        write_text(text, PICK(seed, runs));
        write_type(text, seed, depth - 1, true);
        break;
    default:
        write_text(text, "dictionary<values=");
        write_type(text, seed, depth - 1, false);
        write_text(text, ", indices=");
        write_text(text, PICK(seed, indices));
        break;
    }
    write_text(text, ">");
}

const bow_field *random_field(uint64_t *seed, int depth) {
    type_text text = {.size = 0};
    const bow_field *field = NULL;
    bow_error error;
    write_type(&text, seed, depth, true);
    require(bow_field_parse(&field, text.data, NULL, &error), &error);
    return field;
}

const bow_schema *random_schema(uint64_t *seed, int depth) {
    type_text text = {.size = 0};
    const bow_schema *schema = NULL;
    bow_error error;
    write_members(&text, seed, depth, 1 + draw(seed, 4), false);
    require(bow_schema_parse(&schema, text.data, NULL, &error), &error);
    return schema;
}

/* ---- Arrays ---- */

/* Each buffer is an allocation of its exact size, so that a sanitizer sees any overrun. */
typedef struct random_parts {
    uint64_t *seed;
    const bow_field *field;
    int64_t length;
    uint8_t *validity;
    bow_string buffers[5];
    int64_t n_buffers;
    const bow_array **children;
    const bow_array *dictionary;
} random_parts;

static void *allocate_or_abort(size_t size) {
    void *memory = calloc(size > 0 ? size : 1, 1);
    if (!memory) {
        abort();
    }
    return memory;
}

static void free_parts(void *context) {
    random_parts *parts = context;
    for (int64_t i = 0; i < parts->n_buffers; i++) {
        free((void *)parts->buffers[i].data);
    }
    free(parts);
}

/* A buffer full of noise. */
static void *add_buffer(random_parts *parts, int64_t size) {
    char *data = allocate_or_abort((size_t)size);
    for (int64_t i = 0; i < size; i++) {
        data[i] = (char)draw(parts->seed, 256);
    }
    parts->buffers[parts->n_buffers++] = (bow_string){data, (size_t)size};
    return data;
}

static bool is_valid(const random_parts *parts, int64_t index) {
    return !parts->validity || bow_bit_get(parts->validity, index);
}

static void add_validity(random_parts *parts, bool may_have_nulls) {
    static const int64_t percentages[] = {0, 0, 10, 10, 50, 90, 100};
    int64_t percentage = may_have_nulls ? PICK(parts->seed, percentages) : 0;
    uint8_t *bits = add_buffer(parts, percentage > 0 ? (parts->length + 7) / 8 : 0);
    for (int64_t i = 0; percentage > 0 && i < parts->length; i++) {
        bits[i / 8] &= (uint8_t)~(1U << i % 8);
        bits[i / 8] |= (uint8_t)((draw(parts->seed, 100) >= percentage) << i % 8);
    }
    parts->validity = percentage > 0 ? bits : NULL;
}

static void add_child(random_parts *parts, int64_t index, int64_t length) {
    parts->children[index] = random_array(parts->seed, &parts->field->children[index], length);
}

static void write_letters(uint64_t *seed, char *to, int64_t size, bool may_be_wide) {
    int64_t first = draw(seed, 3);
    for (int64_t i = 0; i < size; i++) {
        to[i] = (char)('a' + (first + i) % 23);
    }
    if (may_be_wide && size >= 2 && first == 0) {
        to[size - 2] = (char)0xC3;
        to[size - 1] = (char)0xA9;
    }
}

static void add_fixed(random_parts *parts) {
    int64_t width = parts->field->width;
    char *values = add_buffer(parts, parts->length * width);
    for (int64_t i = 0; i < parts->length; i++) {
        if (is_valid(parts, i) && draw(parts->seed, 2) == 0) {
            memset(values + i * width, (int)draw(parts->seed, 3) - 1, (size_t)width);
        }
    }
}

static void add_offsets(random_parts *parts) {
    static const int64_t text_sizes[] = {0, 1, 2, 3, 5, 9, 13, 17, 40};
    uint64_t *seed = parts->seed;
    int32_t width = parts->field->width;
    bool is_list = parts->field->n_children > 0;
    bool nulls_span = draw(seed, 2);
    void *offsets = add_buffer(parts, (parts->length + 1) * width);
    int64_t end = draw(seed, 3);
    bow_int_put(offsets, width, 0, end);
    for (int64_t i = 0; i < parts->length; i++) {
        if (nulls_span || is_valid(parts, i)) {
            end += is_list ? draw(seed, 4) : PICK(seed, text_sizes);
        }
        bow_int_put(offsets, width, i + 1, end);
    }
    if (is_list) {
        add_child(parts, 0, end + draw(seed, 3));
        return;
    }
    char *data = add_buffer(parts, end + draw(seed, 3));
    for (int64_t i = 0; i < parts->length; i++) {
        int64_t start = bow_int_at(offsets, width, i);
        if (is_valid(parts, i)) {
            write_letters(seed, data + start, bow_int_at(offsets, width, i + 1) - start, true);
        }
    }
}

static void add_views(random_parts *parts) {
    uint64_t *seed = parts->seed;
    bow_view *views = add_buffer(parts, parts->length * (int64_t)sizeof *views);
    bool is_ordered = draw(seed, 2);
    int64_t size = is_ordered ? 24 * parts->length : 40 + draw(seed, 300);
    int64_t n_data = 1 + draw(seed, 3);
    for (int64_t i = 0; i < n_data; i++) {
        write_letters(seed, add_buffer(parts, size), size, false);
    }
    int64_t end = 0;
    for (int64_t i = 0; i < parts->length; i++) {
        if (!is_valid(parts, i)) {
            continue;
        }
        bow_view *view = &views[i];
        *view = (bow_view){.inlined.size = (int32_t)draw(seed, 24)};
        if (view->inlined.size <= BOW_VIEW_INLINE) {
            write_letters(seed, view->inlined.data, view->inlined.size, true);
            continue;
        }
        int64_t offset = is_ordered ? end + (draw(seed, 8) == 0) : draw(seed, size - 23);
        end = offset + view->stored.size;
        view->stored.buffer =
            (int32_t)(is_ordered ? i * n_data / parts->length : draw(seed, n_data));
        view->stored.offset = (int32_t)offset;
        memcpy(view->stored.prefix, parts->buffers[2 + view->stored.buffer].data + offset, 4);
    }
}

static void add_list_views(random_parts *parts) {
    int32_t width = parts->field->width;
    int64_t n_items = draw(parts->seed, 2 * parts->length + 3);
    void *offsets = add_buffer(parts, parts->length * width);
    void *sizes = add_buffer(parts, parts->length * width);
    for (int64_t i = 0; i < parts->length; i++) {
        int64_t offset = draw(parts->seed, n_items + 1);
        bow_int_put(offsets, width, i, offset);
        bow_int_put(sizes, width, i, bow_min(draw(parts->seed, 4), n_items - offset));
    }
    add_child(parts, 0, n_items);
}

static void add_union(random_parts *parts) {
    const bow_field *field = parts->field;
    bool is_dense = field->layout == BOW_LAYOUT_DENSE_UNION;
    int8_t *ids = add_buffer(parts, parts->length);
    int32_t *offsets = is_dense ? add_buffer(parts, parts->length * 4) : NULL;
    int32_t last[128] = {0};
    for (int64_t i = 0; i < parts->length; i++) {
        int64_t member = draw(parts->seed, field->n_children);
        ids[i] = field->type.type_ids[member];
        if (offsets) {
            offsets[i] = last[member] += (int32_t)draw(parts->seed, 3);
        }
    }
    for (int64_t i = 0; i < field->n_children; i++) {
        add_child(parts, i, (is_dense ? last[i] + 1 : parts->length) + draw(parts->seed, 2));
    }
}

static const bow_array *wrap_parts(random_parts *parts) {
    const bow_array **children = parts->children;
    const bow_array *dictionary = parts->dictionary;
    const bow_field *field = parts->field;
    bow_array_parts given = {parts->length, parts->buffers, parts->n_buffers,
                             children,      dictionary,     {free_parts, parts}};
    const bow_array *array = NULL;
    bow_error error;
    require(bow_array_wrap(&array, field, &given, NULL, &error), &error);
    for (int64_t i = 0; i < field->n_children; i++) {
        bow_array_release(children[i]);
    }
    bow_array_release(dictionary);
    free((void *)children);
    return array;
}

static random_parts *start_parts(uint64_t *seed, const bow_field *field, int64_t length) {
    random_parts *parts = allocate_or_abort(sizeof *parts);
    *parts = (random_parts){.seed = seed, .field = field, .length = length};
    parts->children = allocate_or_abort((size_t)field->n_children * sizeof(void *));
    return parts;
}

static void add_runs(random_parts *parts) {
    int64_t n_runs = parts->length > 0 ? 1 + draw(parts->seed, parts->length) : 0;
    random_parts *ends = start_parts(parts->seed, parts->field->children, n_runs);
    add_validity(ends, false);
    void *values = add_buffer(ends, n_runs * ends->field->width);
    for (int64_t i = 1; i <= n_runs; i++) {
        int64_t excess = i == n_runs ? draw(parts->seed, 2) : 0;
        bow_int_put(values, ends->field->width, i - 1, i * parts->length / n_runs + excess);
    }
    parts->children[0] = wrap_parts(ends);
    add_child(parts, 1, n_runs);
}

static void add_indices(random_parts *parts) {
    int64_t n_values = 1 + draw(parts->seed, 8);
    void *indices = add_buffer(parts, parts->length * parts->field->width);
    for (int64_t i = 0; i < parts->length; i++) {
        if (is_valid(parts, i)) {
            bow_int_put(indices, parts->field->width, i, draw(parts->seed, n_values));
        }
    }
    parts->dictionary = random_array(parts->seed, parts->field->dictionary, n_values);
}

static const bow_array *make_random_array(uint64_t *seed, const bow_field *field, int64_t length,
                                          bool is_batch) {
    random_parts *parts = start_parts(seed, field, length);
    bow_layout layout = field->layout;
    if (layout != BOW_LAYOUT_NULL && layout < BOW_LAYOUT_SPARSE_UNION) {
        add_validity(parts, !is_batch && bow_field_is_nullable(field));
    }
    switch (layout) {
    case BOW_LAYOUT_NULL: break;
    case BOW_LAYOUT_BITS: add_buffer(parts, (length + 7) / 8); break;
    case BOW_LAYOUT_FIXED: add_fixed(parts); break;
    case BOW_LAYOUT_DICTIONARY: add_indices(parts); break;
    case BOW_LAYOUT_BINARY:
    case BOW_LAYOUT_LIST: add_offsets(parts); break;
    case BOW_LAYOUT_VIEW: add_views(parts); break;
    case BOW_LAYOUT_LIST_VIEW: add_list_views(parts); break;
    case BOW_LAYOUT_FIXED_LIST:
        add_child(parts, 0, length * field->type.size + draw(seed, 2));
        break;
    case BOW_LAYOUT_STRUCT:
        for (int64_t i = 0; i < field->n_children; i++) {
            add_child(parts, i, length + (is_batch ? 0 : draw(seed, 2)));
        }
        break;
    case BOW_LAYOUT_SPARSE_UNION:
    case BOW_LAYOUT_DENSE_UNION: add_union(parts); break;
    case BOW_LAYOUT_RUN_END: add_runs(parts); break;
    }
    return wrap_parts(parts);
}

const bow_array *random_array(uint64_t *seed, const bow_field *field, int64_t length) {
    return make_random_array(seed, field, length, false);
}

const bow_batch *random_batch(uint64_t *seed, const bow_schema *schema, int64_t length) {
    return make_random_array(seed, schema, length, true);
}
