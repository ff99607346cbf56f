/* Creating blocks, and counting references to the arrays in them. */
#include "array/block.h"

bow_block *bow_block_create(const bow_field *field, const bow_allocator *allocator,
                            int64_t capacity) {
    /* One hold each for the field, a body and the dictionaries, and one for alignment. */
    int64_t holds = (3 + (int64_t)field->internal.n_dictionaries) * BOW_ARENA_HOLD_SIZE;
    if (capacity < 0 || !bow_checked_add(&capacity, capacity, holds)) {
        return NULL;
    }
    size_t header_size = sizeof(bow_block) + (size_t)field->internal.n_nodes * sizeof(bow_array);
    bow_block *block = bow_arena_create(allocator, header_size, capacity);
    if (block) {
        block->metadata = (bow_metadata){NULL, 0};
        atomic_init(&block->byte_size, -1);
        block->unused_nodes = block->nodes + 1;
        bow_node_init(block->nodes, field, block);
        /* This cannot fail, as the room was just made. */
        (void)bow_arena_hold(&block->arena, &field->internal.arena->owner, NULL);
    }
    return block;
}

const bow_array *bow_array_retain(const bow_array *array) {
    bow_owner_retain(bow_array_owner(array));
    return array;
}

void bow_array_release(const bow_array *array) {
    if (array) {
        bow_owner_release(bow_array_owner(array));
    }
}

static bow_status fill_empty_node(bow_array *node, bow_error *error) {
    const bow_field *field = node->field;
    for (int64_t i = 0; i < field->n_children; i++) {
        bow_node_init(bow_node_child(node, i), &field->children[i], node->internal.block);
        BOW_TRY(fill_empty_node(bow_node_child(node, i), error));
    }
    if (!field->dictionary) {
        return BOW_OK;
    }
    const bow_array *values = NULL;
    BOW_TRY(bow_array_empty(&values, field->dictionary, bow_array_allocator(node), error));
    bow_status status = bow_node_set_dictionary(node, values, error);
    bow_array_release(values);
    return status;
}

bow_status bow_array_empty(const bow_array **out, const bow_field *field,
                           const bow_allocator *allocator, bow_error *error) {
    bow_block *block = bow_block_create(field, allocator, 0);
    return bow_block_finish(
        out, block, block ? fill_empty_node(block->nodes, error) : BOW_FAIL_NO_MEMORY(error));
}

static int64_t node_byte_size(const bow_array *node) {
    const bow_field *field = node->field;
    const bow_layout_info *layout = bow_layout_of(field);
    int64_t size = (node->validity ? bow_bytes_for_bits(node->length) : 0) +
                   bow_buffer_size(field, layout->buffers[0], node->length) +
                   bow_buffer_size(field, layout->buffers[1], node->length);
    if (field->layout == BOW_LAYOUT_BINARY) {
        size += bow_offsets_span(node).length;
    } else if (field->layout == BOW_LAYOUT_VIEW) {
        const bow_string *data = node->buffers[1];
        for (int64_t i = 0; i < node->data_size; i++) {
            size += (int64_t)data[i].size;
        }
    }
    return size;
}

static int64_t tree_byte_size(const bow_array *array) {
    int64_t size = node_byte_size(array);
    for (int64_t i = 0; i < array->field->n_children; i++) {
        size += tree_byte_size(&array->children[i]);
    }
    return array->field->dictionary ? size + bow_array_byte_size(array->dictionary) : size;
}

/* A root's size is remembered, or each batch would walk the dictionaries that it shares. */
int64_t bow_array_byte_size(const bow_array *array) {
    bow_block *block = array->internal.block;
    if (array != block->nodes) {
        return tree_byte_size(array);
    }
    int64_t size = atomic_load_explicit(&block->byte_size, memory_order_relaxed);
    if (size < 0) {
        size = tree_byte_size(array);
        atomic_store_explicit(&block->byte_size, size, memory_order_relaxed);
    }
    return size;
}

bow_metadata bow_batch_metadata(const bow_batch *batch) {
    const bow_block *block = batch->internal.block;
    return batch == block->nodes ? block->metadata : (bow_metadata){NULL, 0};
}
