#include "support/producer.h"

#include "type/layout.h"

#include <stdlib.h>

enum { MAX_BUFFER_SIZE = 1 << 14, MAX_NESTING_NODES = 12, MAX_BLOCKS = 512, FAULT = 250 };

/* The allocations of one tree, which its root frees. */
typedef struct pool {
    void *blocks[MAX_BLOCKS];
    int n_blocks;
    int *releases;
} pool;

typedef struct producer {
    bow_string input;
    pool *schemas;
    pool *arrays;
    int n_nodes;
} producer;

typedef struct node {
    struct ArrowSchema *schema;
    struct ArrowArray *array;
    const bow_field *field; /* of the same layout and width */
    int64_t n_slots;        /* the offset and the length; -1 when they make no sense */
    const void *buffers[8];
    int64_t n_buffers;
} node;

/* ---- Memory ---- */

static pool *pool_create(int *releases) {
    pool *self = allocate_exactly(sizeof *self);
    self->n_blocks = 0;
    self->releases = releases;
    return self;
}

static void *pool_take(pool *self, int64_t size) {
    require(self->n_blocks < MAX_BLOCKS);
    void *block = memset(allocate_exactly((size_t)size), 0, (size_t)size);
    return self->blocks[self->n_blocks++] = block;
}

static void pool_release(pool *self) {
    require(self); /* only roots have one, and only roots may be released */
    for (int i = 0; i < self->n_blocks; i++) {
        free(self->blocks[i]);
    }
    ++*self->releases;
    free(self);
}

static void release_schema(struct ArrowSchema *schema) {
    pool_release(schema->private_data);
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array) {
    pool_release(array->private_data);
    array->release = NULL;
}

/* ---- Choices ---- */

static int draw(producer *self, int bound) { return take_byte(&self->input) % bound; }

static bool draws_fault(producer *self) { return take_byte(&self->input) >= FAULT; }

/* Usually `base` plus less than `spread`; at times just below `base`, or near a power of two. */
static int64_t draw_number(producer *self, int64_t base, int spread) {
    uint8_t byte = take_byte(&self->input);
    if (byte < FAULT) {
        return (int64_t)((uint64_t)base + byte % spread);
    }
    uint64_t from = byte % 2 ? (uint64_t)base : UINT64_C(1) << draw(self, 64);
    return (int64_t)(from + (uint64_t)draw(self, 8) - 4);
}

/* ---- Buffers ---- */

/* The new buffer, zeroed. It is NULL when too large to make, and now and then for no reason. */
static void *add_buffer(producer *self, node *to, int64_t size) {
    bool exists = size >= 0 && size <= MAX_BUFFER_SIZE && !draws_fault(self);
    char *buffer = exists ? pool_take(self->arrays, size) : NULL;
    to->buffers[to->n_buffers++] = buffer && size == 0 ? buffer + 1 : buffer;
    return buffer;
}

static void *add_slots(producer *self, node *to, bow_buffer_kind kind) {
    return add_buffer(self, to,
                      to->n_slots < 0 ? -1 : bow_buffer_size(to->field, kind, to->n_slots));
}

/* A short pattern, repeated, so that long buffers use up little input. */
static void fill_bytes(producer *self, uint8_t *bytes, int64_t size, bool is_text) {
    int64_t period = 1 + draw(self, 32);
    uint8_t mask = is_text && draw(self, 4) < 3 ? 0x7F : 0xFF;
    for (int64_t i = 0; bytes && i < size; i++) {
        bytes[i] = i < period ? take_byte(&self->input) & mask : bytes[i - period];
    }
}

static void add_validity(producer *self, node *to) {
    if (draw(self, 2) == 0) {
        to->buffers[to->n_buffers++] = NULL;
        return;
    }
    uint8_t *bits = add_slots(self, to, BOW_BUFFER_BITS);
    fill_bytes(self, bits, bow_bytes_for_bits(to->n_slots), false);
    for (int64_t i = to->array->offset; bits && i < to->n_slots; i++) {
        to->array->null_count += !bow_bit_get(bits, i);
    }
}

/* Numbers that rise by `least` or a little more. It returns the last. */
static int64_t fill_rising(producer *self, void *values, int32_t width, int64_t count, int least,
                           int spread) {
    int64_t last = 0;
    for (int64_t i = 0; values && i < count; i++) {
        bow_int_put(values, width, i, draw_number(self, (int64_t)((uint64_t)last + least), spread));
        last = bow_int_at(values, width, i);
    }
    return last;
}

static void fill_below(producer *self, void *values, int32_t width, int64_t count, int bound) {
    for (int64_t i = 0; values && i < count; i++) {
        bow_int_put(values, width, i, draw_number(self, 0, bound));
    }
}

static int64_t add_offsets(producer *self, node *to, int spread) {
    void *offsets = add_slots(self, to, BOW_BUFFER_OFFSETS);
    return offsets ? fill_rising(self, offsets, to->field->width, to->n_slots + 1, 0, spread) : 0;
}

static void fill_view(producer *self, bow_view *view, const bow_string *data, int n_data) {
    view->inlined.size = (int32_t)draw_number(self, 0, n_data > 0 ? 32 : BOW_VIEW_INLINE + 1);
    if (view->inlined.size <= BOW_VIEW_INLINE) {
        int64_t size = draws_fault(self) ? BOW_VIEW_INLINE : view->inlined.size;
        fill_bytes(self, (uint8_t *)view->inlined.data, size, true);
        return;
    }
    int32_t buffer = view->stored.buffer = (int32_t)draw_number(self, 0, n_data + !n_data);
    int32_t offset = view->stored.offset = (int32_t)draw_number(self, 0, 64);
    if (bow_range_fits(buffer, 1, n_data) && data[buffer].data &&
        bow_range_fits(offset, 4, data[buffer].size) && !draws_fault(self)) {
        memcpy(view->stored.prefix, data[buffer].data + offset, 4);
    }
}

static void add_views(producer *self, node *to) {
    bow_view *views = add_slots(self, to, BOW_BUFFER_SLOTS);
    bow_string data[3];
    int64_t sizes[BOW_COUNT_OF(data)];
    int n_data = draw(self, BOW_COUNT_OF(data) + 1);
    for (int i = 0; i < n_data; i++) {
        sizes[i] = draw_number(self, 90, 100);
        uint8_t *bytes = add_buffer(self, to, sizes[i]);
        fill_bytes(self, bytes, sizes[i], true);
        data[i] = (bow_string){(const char *)bytes, (size_t)sizes[i]};
    }
    void *stated = add_buffer(self, to, n_data * (int64_t)sizeof *sizes);
    if (stated) {
        memcpy(stated, sizes, n_data * sizeof *sizes);
    }
    for (int64_t i = 0; views && i < to->n_slots; i++) {
        fill_view(self, &views[i], data, n_data);
    }
}

/* Adds the buffers after the validity bitmap, and returns the length that children need. */
static int64_t add_values(producer *self, node *to) {
    int32_t width = to->field->width;
    int64_t n_slots = to->n_slots;
    int64_t needed = n_slots;
    switch (to->field->layout) {
    case BOW_LAYOUT_BITS:
    case BOW_LAYOUT_FIXED: {
        bow_buffer_kind kind = bow_layout_of(to->field)->buffers[0];
        uint8_t *values = add_slots(self, to, kind);
        fill_bytes(self, values, values ? bow_buffer_size(to->field, kind, n_slots) : 0, false);
        break;
    }
    case BOW_LAYOUT_DICTIONARY:
        fill_below(self, add_slots(self, to, BOW_BUFFER_SLOTS), width, n_slots, 4);
        return 4;
    case BOW_LAYOUT_BINARY: {
        int64_t size = add_offsets(self, to, 20);
        fill_bytes(self, add_buffer(self, to, size), size, true);
        break;
    }
    case BOW_LAYOUT_VIEW: add_views(self, to); break;
    case BOW_LAYOUT_LIST: return add_offsets(self, to, 4);
    case BOW_LAYOUT_LIST_VIEW:
        fill_below(self, add_slots(self, to, BOW_BUFFER_SLOTS), width, n_slots, 6);
        fill_below(self, add_slots(self, to, BOW_BUFFER_SLOTS), width, n_slots, 4);
        return 8;
    case BOW_LAYOUT_FIXED_LIST:
        return bow_checked_multiply(&needed, n_slots, to->field->type.size) ? needed : 0;
    case BOW_LAYOUT_SPARSE_UNION:
    case BOW_LAYOUT_DENSE_UNION:
        fill_below(self, add_slots(self, to, BOW_BUFFER_TYPE_IDS), 1, n_slots, 2);
        if (to->field->layout == BOW_LAYOUT_DENSE_UNION) {
            void *offsets = add_slots(self, to, BOW_BUFFER_SLOTS);
            return 1 + fill_rising(self, offsets, 4, n_slots, 0, 2);
        }
        break;
    default: break;
    }
    return needed;
}

/* ---- Nodes ---- */

static const char *const leaf_types[] = {"null",
                                         "bool",
                                         "int8",
                                         "int16",
                                         "int32",
                                         "uint64",
                                         "float16",
                                         "float32",
                                         "float64",
                                         "decimal32(5, 2)",
                                         "decimal64(18, -3)",
                                         "decimal128(20, 30)",
                                         "decimal256(70, 5)",
                                         "date32",
                                         "date64",
                                         "time32[ms]",
                                         "time64[ns]",
                                         "timestamp[s, tz=UTC]",
                                         "duration[us]",
                                         "day_time_interval",
                                         "month_day_nano_interval",
                                         "string",
                                         "large_string",
                                         "string_view",
                                         "binary",
                                         "binary_view",
                                         "fixed_size_binary[0]",
                                         "fixed_size_binary[5]"};

/* The children named here only stand in for those that the input chooses. */
static const char *const nested_types[] = {"list<null>",
                                           "large_list<null>",
                                           "list_view<null>",
                                           "large_list_view<null>",
                                           "fixed_size_list<null>[0]",
                                           "fixed_size_list<null>[3]",
                                           "fixed_size_list<null>[2147483647]",
                                           "map<string, null>",
                                           "struct<>",
                                           "struct<a: null>",
                                           "struct<a: null, b: null, c: null>",
                                           "sparse_union<a: null, b: null>",
                                           "dense_union<a: null=1, b: null=0>",
                                           "run_end_encoded<int16, null>",
                                           "run_end_encoded<int32, null>",
                                           "run_end_encoded<int64, null>",
                                           "dictionary<values=null, indices=int8>",
                                           "dictionary<values=null, indices=uint16>",
                                           "dictionary<values=null, indices=int32>",
                                           "dictionary<values=null, indices=uint64>"};

static const bow_field *draw_type(producer *self) {
    bool nests = self->n_nodes < MAX_NESTING_NODES && draw(self, 2);
    const char *text = nests ? nested_types[draw(self, BOW_COUNT_OF(nested_types))]
                             : leaf_types[draw(self, BOW_COUNT_OF(leaf_types))];
    const bow_field *field = NULL;
    require_ok(bow_field_parse(&field, text, NULL, &fuzz_error));
    return field;
}

static node start_node(producer *self, const bow_field *field, int64_t length) {
    self->n_nodes++;
    node made = {.schema = pool_take(self->schemas, sizeof *made.schema),
                 .array = pool_take(self->arrays, sizeof *made.array),
                 .field = field};
    size_t size = bow_format_print(NULL, 0, &field->type) + 1;
    char *format = pool_take(self->schemas, (int64_t)size);
    bow_format_print(format, size, &field->type);
    *made.schema = (struct ArrowSchema){.format = format, .release = release_schema};
    *made.array = (struct ArrowArray){.length = length, .release = release_array};
    made.array->offset = draw(self, 2) ? draw_number(self, 0, 12) : 0;
    bool is_sane = bow_range_fits(made.array->offset, length, INT64_MAX);
    made.n_slots = is_sane ? made.array->offset + length : -1;
    return made;
}

static void finish_buffers(producer *self, node *made) {
    int64_t count = bow_max(made->n_buffers - draws_fault(self), 0);
    const void **buffers = pool_take(self->arrays, count * (int64_t)sizeof *buffers);
    memcpy((void *)buffers, (const void *)made->buffers, (size_t)count * sizeof *buffers);
    /* A view array's last buffer is taken for the sizes of the others, so it cannot just go. */
    if (made->field->layout == BOW_LAYOUT_VIEW && count < made->n_buffers) {
        buffers[count - 1] = NULL;
    }
    made->array->n_buffers = count;
    made->array->buffers = buffers;
}

/* Ends that rise in small steps, and then leap to `end`. */
static node make_run_ends(producer *self, const bow_field *field, int64_t end) {
    int64_t n_runs = bow_min(1 + draw(self, 8), bow_max(end, 0));
    node made = start_node(self, field, n_runs);
    made.buffers[made.n_buffers++] = NULL;
    char *ends = add_slots(self, &made, BOW_BUFFER_SLOTS);
    if (ends && n_runs > 0) {
        fill_rising(self, ends + made.array->offset * field->width, field->width, n_runs - 1, 1, 2);
        bow_int_put(ends, field->width, made.n_slots - 1, draw_number(self, end, 3));
    }
    finish_buffers(self, &made);
    return made;
}

static node make_node(producer *self, const bow_field *field, int64_t length);

static node make_any_node(producer *self, int64_t length) {
    const bow_field *field = draw_type(self);
    node made = make_node(self, field, draw_number(self, length, 2));
    bow_field_release(field);
    return made;
}

static void add_children(producer *self, const node *parent, int64_t length) {
    static const char *const names[] = {"a", "b", NULL};
    const bow_field *field = parent->field;
    int64_t size = field->n_children * (int64_t)sizeof(void *);
    parent->schema->n_children = parent->array->n_children = field->n_children;
    parent->schema->children = pool_take(self->schemas, size);
    parent->array->children = pool_take(self->arrays, size);
    for (int64_t i = 0; i < field->n_children; i++) {
        node child;
        if (field->layout == BOW_LAYOUT_RUN_END && i == 0) {
            child = make_run_ends(self, field->children, length);
            length = child.array->length;
        } else {
            child = field->type.id == BOW_TYPE_MAP ? make_node(self, field->children, length)
                                                   : make_any_node(self, length);
        }
        child.schema->name = names[i % BOW_COUNT_OF(names)];
        parent->schema->children[i] = child.schema;
        parent->array->children[i] = child.array;
    }
}

static void break_struct(producer *self, const node *made) {
    struct ArrowArray *array = made->array;
    switch (draw(self, 10)) {
    case 0: array->null_count = draw_number(self, array->null_count, 3); break;
    case 1: array->buffers = NULL; break;
    case 2: array->children = NULL; break;
    case 3: array->n_children--; break;
    case 4: array->dictionary = array->dictionary ? NULL : array; break;
    case 5: made->schema->children = NULL; break;
    case 6: made->schema->dictionary = made->schema; break;
    case 7: made->schema->format = NULL; break;
    case 8: made->schema->flags = draw_number(self, 0, 16); break;
    default: made->schema->n_children--; break;
    }
}

static node make_node(producer *self, const bow_field *field, int64_t length) {
    node made = start_node(self, field, length);
    uint8_t habits = take_byte(&self->input);
    made.schema->flags = (habits & 7) ^ ARROW_FLAG_NULLABLE;
    if (bow_layout_of(field)->has_validity) {
        add_validity(self, &made);
    } else if (habits >= 0xE0) {
        made.buffers[made.n_buffers++] = NULL; /* the slot that these layouts once had */
    }
    if (habits & 8) {
        made.array->null_count = -1;
    }
    int64_t needed = add_values(self, &made);
    finish_buffers(self, &made);
    add_children(self, &made, needed);
    if (field->dictionary) {
        node values = make_any_node(self, needed);
        made.schema->dictionary = values.schema;
        made.array->dictionary = values.array;
    }
    if (draws_fault(self)) {
        break_struct(self, &made);
    }
    return made;
}

void produce_pair(struct ArrowSchema *schema, struct ArrowArray *array, bow_string input,
                  int *releases) {
    producer self = {input, pool_create(releases), pool_create(releases), 0};
    int64_t length = draw(&self, 8) < 7 ? draw(&self, 12) : draw(&self, 256);
    node root = make_any_node(&self, length);
    *schema = *root.schema;
    *array = *root.array;
    schema->private_data = self.schemas;
    array->private_data = self.arrays;
}
