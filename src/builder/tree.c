/* The life of a builder's tree: making, emptying, rolling back and failing. */
#include "builder/tree.h"

#include "base/options.h"
#include "builder/decode.h"
#include "builder/merger.h"

static void set_integer_range(bow_builder *builder) {
    bow_type_id id = builder->field->type.id;
    builder->lowest = 1;
    builder->highest = 0;
    if (bow_type_is_unsigned(id)) {
        builder->lowest = 0;
        builder->highest = builder->width == 8 ? INT64_MAX : (INT64_C(1) << 8 * builder->width) - 1;
    } else if (bow_type_is_integer(id) || (id >= BOW_TYPE_DATE32 && id <= BOW_TYPE_DURATION)) {
        builder->highest = bow_signed_limit(builder->width);
        builder->lowest = -builder->highest - 1;
    }
}

/* Nothing but the arena needs freeing after a failure. */
static bool init_builder(bow_builder *builder, bow_array *peeked, const bow_field *field,
                         bow_builder *parent, bow_builder_tree *tree) {
    const bow_buffer empty = {.allocator = tree->arena.allocator};
    *builder = (bow_builder){
        .width = field->width,
        .layout = field->layout,
        .buffers = {{.bytes = empty}, {.bytes = empty}},
        .validity.bytes = empty,
        .full_data = empty,
        .data_list = empty,
        .field = field,
        .tree = tree,
        .parent = parent,
        .peeked = peeked,
    };
    set_integer_range(builder);

    bow_array *nodes = bow_arena_take_array(&tree->arena, field->n_children, sizeof *nodes);
    builder->children = bow_arena_take_array(&tree->arena, field->n_children, sizeof *builder);
    *peeked = (bow_array){.field = field, .children = nodes};
    bool is_made = nodes && builder->children;
    for (int64_t i = 0; is_made && i < field->n_children; i++) {
        is_made =
            init_builder(&builder->children[i], &nodes[i], &field->children[i], builder, tree);
    }
    return is_made;
}

bow_status bow_builder_create(bow_builder **out, const bow_field *field, const bow_options *options,
                              bow_error *error) {
    *out = NULL;
    bow_options resolved = bow_options_resolve(options);
    int64_t node_size = sizeof(bow_builder) + sizeof(bow_array);
    bow_builder_tree *tree =
        bow_arena_create(&resolved.allocator, sizeof *tree,
                         (field->internal.n_nodes - 1) * node_size + BOW_ARENA_HOLD_SIZE);
    if (!tree || bow_arena_hold(&tree->arena, &field->internal.arena->owner, error) != BOW_OK ||
        !init_builder(&tree->root, &tree->peeked, field, NULL, tree)) {
        bow_arena_release((bow_arena *)tree);
        return BOW_FAIL_NO_MEMORY(error);
    }
    tree->options = resolved;
    tree->copies_dictionaries = false;
    tree->old_bitmaps = NULL;
    tree->spare_bits = BOW_SPARE_BITS;
    tree->failure.status = BOW_OK;
    *out = &tree->root;
    return BOW_OK;
}

bow_status bow_builder_start(bow_builder **out, const bow_field *field,
                             const bow_allocator *allocator, bow_error *error) {
    return bow_builder_create(out, field, &(bow_options){.allocator = *allocator}, error);
}

/* Stages are made on demand, since runs within runs would double the tree at each level. */
static bow_builder *make_stage(bow_builder *builder, const bow_field *field) {
    bow_arena *arena = &builder->tree->arena;
    bow_builder *stage = bow_arena_take(arena, sizeof *stage);
    bow_array *peeked = bow_arena_take(arena, sizeof *peeked);
    if (!stage || !peeked || !init_builder(stage, peeked, field, builder, builder->tree)) {
        if (bow_builder_status(builder) == BOW_OK) {
            bow_builder_stick(builder, BOW_FAIL_NO_MEMORY(bow_builder_error(builder)));
        }
        return builder; /* so that the caller's appends find the failure */
    }
    builder->stage = stage;
    return stage;
}

bow_builder *bow_builder_child(bow_builder *builder, int64_t index) {
    const bow_field *field = builder->field;
    if (!bow_field_is_encoded(field) && index >= 0 && index < field->n_children) {
        return &builder->children[index];
    }
    if (bow_field_is_encoded(field) && index == 0) {
        return builder->stage ? builder->stage : make_stage(builder, bow_encoded_field(field));
    }
    /* After a failure the builder may be standing in for a stage that has such a child. */
    return bow_builder_status(builder) == BOW_OK ? NULL : builder;
}

static void visit_builders(bow_builder *builder, void (*visit)(bow_builder *)) {
    visit(builder);
    for (int64_t i = 0; i < builder->field->n_children; i++) {
        visit_builders(&builder->children[i], visit);
    }
    if (builder->stage) {
        visit_builders(builder->stage, visit);
    }
}

static void drop_slots(bow_builder *builder) {
    bow_store_release(&builder->buffers[0]);
    bow_store_release(&builder->buffers[1]);
    bow_store_release(&builder->validity);
    if (builder->layout == BOW_LAYOUT_VIEW) {
        for (int32_t i = 0; i < bow_builder_n_full(builder); i++) {
            bow_store_release((bow_store *)builder->full_data.data + i);
        }
        bow_buffer_release(&builder->full_data);
        bow_buffer_release(&builder->data_list);
    }
    builder->length = builder->room = builder->n_claimed = 0;
    builder->null_count = builder->n_marked = builder->n_sizeless = 0;
    builder->mark = (bow_builder_mark){0};
}

static void reset_one(bow_builder *builder) {
    drop_slots(builder);
    bow_merger_release(builder->merger);
    builder->merger = NULL;
}

void bow_builder_reset(bow_builder *builder) { visit_builders(builder, reset_one); }

static void carry_on_one(bow_builder *builder) {
    drop_slots(builder);
    if (builder->merger) {
        bow_merger_carry_over(builder->merger);
    }
}

void bow_builder_carry_on(bow_builder *builder) { visit_builders(builder, carry_on_one); }

void bow_builder_release(bow_builder *builder) {
    if (builder && !builder->parent) {
        bow_builder_reset(builder);
        bow_arena_release(&builder->tree->arena);
    }
}

static void mark_one(bow_builder *builder) {
    builder->mark = (bow_builder_mark){builder->length, builder->null_count,
                                       builder->buffers[1].bytes.size, bow_builder_n_full(builder)};
}

void bow_builder_set_mark(bow_builder *builder) { visit_builders(builder, mark_one); }

/* What dictionaries gained, and data buffers that filled up, stay behind unused. */
static void roll_back_one(bow_builder *builder) {
    const bow_builder_mark *mark = &builder->mark;
    builder->length = builder->n_claimed = mark->length;
    builder->null_count = mark->null_count;
    builder->n_marked = bow_min(builder->n_marked, mark->length);
    builder->buffers[1].bytes.size =
        bow_builder_n_full(builder) == mark->n_full ? mark->data_size : 0;
}

void bow_builder_roll_back(bow_builder *builder) { visit_builders(builder, roll_back_one); }

static void forget_one(bow_builder *builder) {
    if (builder->merger) {
        bow_merger_forget_source(builder->merger);
    }
}

void bow_builder_forget_sources(bow_builder *builder) { visit_builders(builder, forget_one); }

static void take_room_away(bow_builder *builder) { builder->room = 0; }

bow_status bow_builder_stick(bow_builder *builder, bow_status status) {
    bow_error *error = bow_builder_error(builder);
    const bow_builder *counted = builder;
    while (counted->parent && counted->parent->stage == counted) {
        counted = counted->parent;
    }
    bow_error_at_row(error, counted->length);
    for (const bow_builder *at = builder; at->parent; at = at->parent) {
        if (at->parent->stage != at) {
            bow_error_in_column(error, at->field->name, at - at->parent->children);
        }
    }
    visit_builders(&builder->tree->root, take_room_away);
    return status;
}

const bow_field *bow_builder_field(const bow_builder *builder) { return builder->field; }

int64_t bow_builder_length(const bow_builder *builder) { return builder->length; }
