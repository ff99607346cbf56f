/* Turning what a builder holds into an array. */
#include "builder/merger.h"
#include "builder/tree.h"
#include "validate/validate.h"

/* bow_store_give or bow_store_share. */
typedef bow_status store_keeper(bow_store *store, bow_arena *arena, bow_error *error);

static const void *bytes_or_zeros(const bow_store *store) {
    return store->bytes.data ? (const void *)store->bytes.data : bow_zeros;
}

static void list_data_buffers(bow_array *node, bow_builder *builder) {
    int32_t count = bow_builder_n_full(builder);
    bow_string *list = count > 0 ? (bow_string *)builder->data_list.data : &builder->only_data;
    for (int32_t i = 0; i < count; i++) {
        const bow_buffer *full = &((const bow_store *)builder->full_data.data)[i].bytes;
        list[i] = (bow_string){full->data, full->size};
    }
    const bow_buffer *last = &builder->buffers[1].bytes;
    list[count] = (bow_string){last->data, last->size};
    node->buffers[1] = list;
    node->data_size = count + (last->size > 0);
}

/* The bitmap is padded with valid slots, so that appending values leaves its last byte alone. */
static void show_buffers(bow_array *node, bow_builder *builder) {
    node->length = builder->length;
    node->null_count = builder->layout == BOW_LAYOUT_NULL ? builder->length : builder->null_count;
    node->validity = NULL;
    if (builder->null_count > 0) {
        uint8_t *bits = (uint8_t *)builder->validity.bytes.data;
        int64_t padded = bow_round_up(builder->length, 8);
        bow_bits_fill(bits, builder->n_marked, padded - builder->n_marked, true);
        builder->n_marked = padded;
        node->validity = bits;
    }
    node->buffers[0] = bytes_or_zeros(&builder->buffers[0]);
    node->buffers[1] = bytes_or_zeros(&builder->buffers[1]);
    node->data_size = (int64_t)builder->buffers[1].bytes.size;
    if (builder->layout == BOW_LAYOUT_VIEW) {
        list_data_buffers(node, builder);
    }
}

const bow_array *bow_builder_peek(bow_builder *builder) {
    show_buffers(builder->peeked, builder);
    for (int64_t i = 0; i < builder->field->n_children; i++) {
        bow_builder_peek(&builder->children[i]);
    }
    if (builder->layout == BOW_LAYOUT_DICTIONARY) {
        builder->peeked->dictionary = builder->merger ? bow_merger_peek(builder->merger) : NULL;
    }
    return builder->peeked;
}

static bow_status keep_buffers(bow_array *node, bow_builder *builder, store_keeper *keep,
                               bow_error *error) {
    bow_arena *arena = &node->internal.block->arena;
    if (builder->layout == BOW_LAYOUT_VIEW) {
        node->buffers[1] =
            bow_arena_copy(arena, node->buffers[1], node->data_size * (int64_t)sizeof(bow_string));
        if (!node->buffers[1]) {
            return BOW_FAIL_NO_MEMORY(error);
        }
        for (int32_t i = 0; i < bow_builder_n_full(builder); i++) {
            BOW_TRY(keep((bow_store *)builder->full_data.data + i, arena, error));
        }
    }
    if (node->validity) {
        BOW_TRY(keep(&builder->validity, arena, error));
    }
    BOW_TRY(keep(&builder->buffers[0], arena, error));
    return keep(&builder->buffers[1], arena, error);
}

static bow_status attach_dictionary(bow_array *node, bow_builder *builder, bow_error *error) {
    const bow_array *values = NULL;
    BOW_TRY(builder->merger ? bow_merger_dictionary(&values, builder->merger, error)
                            : bow_array_empty(&values, builder->field->dictionary,
                                              bow_builder_allocator(builder), error));
    bow_status status = bow_node_set_dictionary(node, values, error);
    bow_array_release(values);
    return status;
}

static void trim_buffers(bow_builder *builder) {
    const bow_layout_info *layout = bow_layout_of(builder->field);
    for (int i = 0; i < 2; i++) {
        bow_store *store = &builder->buffers[i];
        bow_store_trim(store, bow_buffer_size(builder->field, layout->buffers[i], builder->length) +
                                  (int64_t)store->bytes.size);
    }
}

static bow_status fill_built_node(bow_array *node, bow_builder *builder, store_keeper *keep,
                                  bow_error *error) {
    bool is_final = keep == bow_store_give;
    if (is_final) {
        trim_buffers(builder);
    }
    show_buffers(node, builder);
    if (is_final && node->validity) {
        bow_bits_fill((uint8_t *)node->validity, node->length, -node->length & 7, false);
    }
    BOW_TRY(keep_buffers(node, builder, keep, error));
    for (int64_t i = 0; i < node->field->n_children; i++) {
        bow_array *child = bow_node_child(node, i);
        bow_node_init(child, &node->field->children[i], node->internal.block);
        BOW_TRY(fill_built_node(child, &builder->children[i], keep, error));
    }
    return node->field->dictionary ? attach_dictionary(node, builder, error) : BOW_OK;
}

static bow_status make_built_array(const bow_array **out, bow_builder *builder, store_keeper *keep,
                                   bow_error *error) {
    const bow_field *field = builder->field;
    bow_block *block = bow_block_create(field, bow_builder_allocator(builder),
                                        (int64_t)field->internal.n_nodes * BOW_BUILT_NODE_RECORDS);
    return bow_block_finish(out, block,
                            block ? fill_built_node(block->nodes, builder, keep, error)
                                  : BOW_FAIL_NO_MEMORY(error));
}

bow_status bow_builder_snapshot(const bow_array **out, bow_builder *builder, bow_error *error) {
    return make_built_array(out, builder, bow_store_share, error);
}

bow_status bow_builder_hand_over(bow_array *node, bow_builder *builder, bow_error *error) {
    return fill_built_node(node, builder, bow_store_give, error);
}

bow_status bow_builder_take(const bow_array **out, bow_builder *builder, bow_error *error) {
    bow_status status = make_built_array(out, builder, bow_store_give, error);
    bow_builder_reset(builder);
    return status;
}

bow_status bow_builder_take_chunk(const bow_array **out, bow_builder *builder, bow_error *error) {
    bow_status status = make_built_array(out, builder, bow_store_give, error);
    bow_builder_carry_on(builder);
    return status;
}

/* Checks all that bow_validate_tree will not: unclosed values, and those put in dictionaries. */
static bow_status check_loose_ends(bow_builder *builder, bow_error *error) {
    BOW_TRY(bow_builder_settle(builder, error));
    if (builder->merger) {
        BOW_TRY(bow_merger_validate(builder->merger, &builder->tree->options, error));
    }
    if (builder->stage) {
        BOW_TRY(check_loose_ends(builder->stage, error));
    }
    for (int64_t i = 0; i < builder->field->n_children; i++) {
        bow_status status = check_loose_ends(&builder->children[i], error);
        if (status != BOW_OK) {
            bow_error_in_column(error, builder->field->children[i].name, i);
            return status;
        }
    }
    return BOW_OK;
}

bow_status bow_builder_take_checked(const bow_array **out, bow_builder *builder, bow_error *error) {
    *out = NULL;
    const bow_array *array = NULL;
    BOW_TRY(check_loose_ends(builder, error));
    BOW_TRY(bow_builder_take(&array, builder, error));
    bow_block *block = array->internal.block;
    return bow_block_finish(out, block,
                            bow_validate_tree(block->nodes, &builder->tree->options, error));
}

bow_status bow_builder_finish(const bow_array **out, bow_builder *builder, bow_error *error) {
    *out = NULL;
    if (builder->parent) {
        return BOW_FAIL(error, BOW_MISUSE, "a child builder is finished with its root");
    }
    builder->tree->spare_bits = BOW_SPARE_BITS;
    bow_error *failure = bow_builder_error(builder);
    bow_status status = failure->status != BOW_OK ? bow_error_repeat(error, failure)
                                                  : bow_builder_take_checked(out, builder, error);
    if (status != BOW_OK) {
        bow_builder_reset(builder);
        failure->status = BOW_OK;
    }
    return status;
}
