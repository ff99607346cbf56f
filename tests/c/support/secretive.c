#include "support/secretive.h"

#include "array/block.h"

enum { MOST_MEMBERS = 16, N_VIEW_BUFFERS = 3, DICTIONARY_LENGTH = 5 };

typedef struct maker {
    uint64_t *seed;
    const bow_options *options;
    bow_arena *arena; /* for all the buffers, which the arrays have on loan */
} maker;

/* One array under construction. A slot that is not shown gets the secret for its value. */
typedef struct draft {
    const bow_field *field;
    int64_t length;
    bool *shown;
    bool is_messy;
    bow_string buffers[2 + N_VIEW_BUFFERS];
    int64_t n_buffers;
    const bow_array *children[MOST_MEMBERS];
    const bow_array *dictionary;
} draft;

static const bow_array *make(maker *m, const bow_field *field, const bool *shown, int64_t length);

static int64_t below(maker *m, int64_t bound) { return (int64_t)test_random(m->seed, bound); }

static void *filled(maker *m, int64_t size, int byte) {
    return memset(bow_arena_take(m->arena, size + 1), byte, (size_t)size + 1);
}

static void *add_buffer(maker *m, draft *d, int64_t size, int byte) {
    char *data = filled(m, size, byte);
    d->buffers[d->n_buffers++] = (bow_string){data, (size_t)size};
    return data;
}

static void put_letters(maker *m, char *to, int64_t size) {
    for (int64_t i = 0; i < size; i++) {
        to[i] = (char)('a' + below(m, 26));
    }
}

static void add_validity(maker *m, draft *d) {
    bool has_nulls = bow_field_is_nullable(d->field) && below(m, 3) > 0;
    uint8_t *bits = add_buffer(m, d, bow_bytes_for_bits(d->length), 0xFF);
    for (int64_t i = 0; has_nulls && i < d->length; i++) {
        if (below(m, 4) == 0) {
            bits[i / 8] &= (uint8_t)~(1U << (i % 8));
            d->shown[i] = false;
        }
    }
}

static void add_fixed(maker *m, draft *d) {
    int32_t width = d->field->width;
    char *values = add_buffer(m, d, d->length * width, SECRET_BYTE);
    for (int64_t i = 0; i < d->length; i++) {
        put_letters(m, values + i * width, d->shown[i] ? width : 0);
    }
}

static void add_indices(maker *m, draft *d) {
    static const bool all[DICTIONARY_LENGTH] = {true, true, true, true, true};
    void *indices = add_buffer(m, d, d->length * d->field->width, 0);
    for (int64_t i = 0; i < d->length; i++) {
        bow_int_put(indices, d->field->width, i, below(m, DICTIONARY_LENGTH));
    }
    d->dictionary = make(m, d->field->dictionary, all, DICTIONARY_LENGTH);
}

/* Binary, lists and list views: a slot's items have a gap of at most one before them. */
static void add_ranges(maker *m, draft *d) {
    int32_t width = d->field->width;
    bool is_view = d->field->layout == BOW_LAYOUT_LIST_VIEW;
    void *offsets = add_buffer(m, d, (d->length + !is_view) * width, 0);
    void *sizes = is_view ? add_buffer(m, d, d->length * width, 0) : NULL;
    int64_t most = d->field->layout == BOW_LAYOUT_BINARY ? 40 : 3;
    bool *items = filled(m, (most + 1) * d->length + 4, false);
    int64_t end = below(m, 2);
    for (int64_t i = 0; i < d->length; i++) {
        int64_t size = d->shown[i] || d->is_messy ? below(m, most + 1) : 0;
        end += is_view && d->is_messy ? below(m, 2) : 0;
        bow_int_put(offsets, width, i, end);
        if (sizes) {
            bow_int_put(sizes, width, i, size);
        }
        memset(items + end, d->shown[i], (size_t)size);
        end += size;
    }
    if (!is_view) {
        bow_int_put(offsets, width, d->length, end);
    }
    end += below(m, 2);
    if (d->field->layout != BOW_LAYOUT_BINARY) {
        d->children[0] = make(m, d->field->children, items, end);
        return;
    }
    char *data = add_buffer(m, d, end, SECRET_BYTE);
    for (int64_t i = 0; i < end; i++) {
        put_letters(m, data + i, items[i]);
    }
}

static void add_views(maker *m, draft *d) {
    bow_view *views = add_buffer(m, d, d->length * (int64_t)sizeof *views, 0);
    int32_t used[N_VIEW_BUFFERS] = {0};
    char *data[N_VIEW_BUFFERS];
    for (int i = 0; i < N_VIEW_BUFFERS; i++) {
        data[i] = add_buffer(m, d, 40 * d->length, SECRET_BYTE);
    }
    for (int64_t i = 0; i < d->length; i++) {
        bow_view *view = &views[i];
        if (d->is_messy && i > 0 && d->shown[i - 1] && below(m, 8) == 0) {
            *view = views[i - 1];
            continue;
        }
        int32_t size = view->stored.size = (int32_t)below(m, 41);
        char *to = view->inlined.data;
        if (size > BOW_VIEW_INLINE) {
            int64_t buffer =
                d->is_messy ? below(m, N_VIEW_BUFFERS) : i * N_VIEW_BUFFERS / d->length;
            view->stored.buffer = (int32_t)buffer;
            view->stored.offset = used[buffer];
            to = data[buffer] + used[buffer];
            used[buffer] += size;
        }
        memset(to, SECRET_BYTE, (size_t)size);
        put_letters(m, to, d->shown[i] ? size : 0);
        memmove(view->stored.prefix, to, sizeof view->stored.prefix);
    }
}

/* Structs and fixed-size lists, whose children may be longer than they need. */
static void add_parallel_children(maker *m, draft *d, int64_t scale) {
    bool *items = filled(m, d->length * scale + 1, false);
    for (int64_t i = 0; i < d->length * scale; i++) {
        items[i] = d->shown[i / scale];
    }
    for (int64_t i = 0; i < d->field->n_children; i++) {
        d->children[i] = make(m, &d->field->children[i], items, d->length * scale + below(m, 2));
    }
}

static void add_union(maker *m, draft *d) {
    const bow_field *field = d->field;
    int8_t *ids = add_buffer(m, d, d->length, 0);
    int32_t *offsets =
        field->layout == BOW_LAYOUT_DENSE_UNION ? add_buffer(m, d, 4 * d->length, 0) : NULL;
    for (int64_t i = 0; i < d->length; i++) {
        ids[i] = field->type.type_ids[below(m, field->n_children)];
    }
    for (int64_t member = 0; member < field->n_children; member++) {
        bool *items = filled(m, 2 * d->length, false);
        int64_t end = 0;
        for (int64_t i = 0; i < d->length; i++) {
            bool is_chosen = ids[i] == field->type.type_ids[member];
            if (is_chosen && offsets) {
                end += d->is_messy ? below(m, 2) : 0;
                offsets[i] = (int32_t)end;
            }
            if (is_chosen || !offsets) {
                items[end++] = is_chosen && d->shown[i];
            }
        }
        d->children[member] = make(m, &field->children[member], items, end);
    }
}

static void end_loan_of_arena(void *arena) { bow_arena_release(arena); }

static const bow_array *wrap(maker *m, const draft *d) {
    bow_owner_retain(&m->arena->owner);
    bow_array_parts parts = {d->length,   d->buffers,    d->n_buffers,
                             d->children, d->dictionary, {end_loan_of_arena, m->arena}};
    const bow_array *array = NULL;
    assert_ok(bow_array_wrap(&array, d->field, &parts, m->options, &test_error));
    for (int64_t i = 0; i < d->field->n_children; i++) {
        bow_array_release(d->children[i]);
    }
    bow_array_release(d->dictionary);
    return array;
}

static void add_runs(maker *m, draft *d) {
    draft ends = {.field = d->field->children, .n_buffers = 1};
    void *values = add_buffer(m, &ends, (d->length + 3) * ends.field->width, 0);
    bool *runs = filled(m, d->length + 3, false);
    int64_t stop = d->length + (d->is_messy ? 3 : 0);
    for (int64_t i = 0; i < stop; i++) {
        runs[ends.length] |= i < d->length && d->shown[i];
        if (i + 1 == stop || below(m, 2) == 0) {
            bow_int_put(values, ends.field->width, ends.length++, i + 1);
        }
    }
    d->children[0] = wrap(m, &ends);
    d->children[1] = make(m, &d->field->children[1], runs, ends.length);
}

static const bow_array *make(maker *m, const bow_field *field, const bool *shown, int64_t length) {
    draft d = {.field = field, .length = length, .is_messy = below(m, 2)};
    d.shown = memcpy(filled(m, length, false), shown, (size_t)length);
    if (bow_layout_of(field)->has_validity) {
        add_validity(m, &d);
    }
    switch (field->layout) {
    case BOW_LAYOUT_NULL: break;
    case BOW_LAYOUT_BITS:
        put_letters(m, add_buffer(m, &d, bow_bytes_for_bits(length), 0),
                    bow_bytes_for_bits(length));
        break;
    case BOW_LAYOUT_FIXED: add_fixed(m, &d); break;
    case BOW_LAYOUT_DICTIONARY: add_indices(m, &d); break;
    case BOW_LAYOUT_VIEW: add_views(m, &d); break;
    case BOW_LAYOUT_FIXED_LIST: add_parallel_children(m, &d, field->type.size); break;
    case BOW_LAYOUT_STRUCT: add_parallel_children(m, &d, 1); break;
    case BOW_LAYOUT_SPARSE_UNION:
    case BOW_LAYOUT_DENSE_UNION: add_union(m, &d); break;
    case BOW_LAYOUT_RUN_END: add_runs(m, &d); break;
    default: add_ranges(m, &d); break;
    }
    return wrap(m, &d);
}

const bow_batch *secretive_batch(const bow_schema *schema, int64_t length, uint64_t *seed,
                                 const bow_options *options) {
    maker m = {seed, options, bow_arena_create(&(bow_allocator){0}, sizeof(bow_arena), 0)};
    int64_t margin = below(&m, 2) * below(&m, 12);
    draft d = {.field = schema, .length = length + 2 * margin, .n_buffers = 1};
    bool *shown = filled(&m, d.length, false);
    memset(shown + margin, true, (size_t)length);
    for (int64_t i = 0; i < schema->n_children; i++) {
        d.children[i] = make(&m, &schema->children[i], shown, d.length);
    }
    const bow_batch *whole = wrap(&m, &d);
    const bow_batch *slice = NULL;
    assert_ok(bow_array_slice(&slice, whole, margin, length, &test_error));
    bow_array_release(whole);
    bow_arena_release(m.arena);
    return slice;
}
