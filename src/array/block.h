/* The block: one allocation for an array's nodes and, where it owns them, its buffers. */
#ifndef BOW_ARRAY_BLOCK_H
#define BOW_ARRAY_BLOCK_H

#include "type/field.h"
#include "type/layout.h"

#include <bowstring/value.h>

/* Buffers are taken from the arena, adopted by it, or belong to an owner that it holds. A
 * dictionary is the root of a block of its own, which this one holds. */
typedef struct bow_block {
    bow_arena arena;
    bow_metadata metadata;     /* of a batch */
    _Atomic int64_t byte_size; /* of the root; -1 until it is asked for */
    bow_array *unused_nodes;
    bow_array nodes[]; /* the root first */
} bow_block;

/* A block that holds `field`, with a node for it and for each field below it, and `capacity` bytes
 * in its arena besides room for a hold on a body and on each dictionary. The root is initialized,
 * as by bow_node_init. NULL on failure. */
bow_block *bow_block_create(const bow_field *field, const bow_allocator *allocator,
                            int64_t capacity);

static inline void bow_block_release(bow_block *block) { bow_arena_release((bow_arena *)block); }

/* Makes `node` an empty array of `field`, and reserves its children, uninitialized. */
static inline void bow_node_init(bow_array *node, const bow_field *field, bow_block *block) {
    *node = (bow_array){
        .field = field,
        .buffers = {bow_zeros, bow_zeros},
        .children = field->n_children > 0 ? block->unused_nodes : NULL,
        .internal = {block, block},
    };
    block->unused_nodes += field->n_children;
}

/* A child of a node that is still being filled in. */
static inline bow_array *bow_node_child(bow_array *node, int64_t index) {
    return (bow_array *)&node->children[index];
}

static inline bow_owner *bow_array_owner(const bow_array *array) {
    return &array->internal.block->arena.owner;
}

static inline const bow_allocator *bow_array_allocator(const bow_array *array) {
    return &array->internal.block->arena.allocator;
}

static inline bow_status bow_node_set_dictionary(bow_array *node, const bow_array *dictionary,
                                                 bow_error *error) {
    node->dictionary = dictionary;
    return bow_arena_hold(&node->internal.block->arena, bow_array_owner(dictionary), error);
}

/* Points `buffers[index]` at `size` bytes that outlive the block, or at a copy if they are not
 * aligned. An empty buffer's pointer is never looked at. */
static inline bow_status bow_node_set_buffer(bow_array *node, int index, const void *data,
                                             int64_t size, bow_error *error) {
    bow_buffer_kind kind = bow_layout_of(node->field)->buffers[index];
    if (size == 0) {
        data = bow_zeros;
    } else if (!bow_is_aligned(data, bow_buffer_alignment(node->field, kind))) {
        data = bow_arena_copy(&node->internal.block->arena, data, size);
    }
    node->buffers[index] = data;
    return data ? BOW_OK : BOW_FAIL_NO_MEMORY(error);
}

/* IPC aligns to 8 only, but consumers may load decimals and views as 128-bit integers. */
static inline bool bow_node_lacks_wide_alignment(const bow_array *node) {
    const bow_field *field = node->field;
    return field->width >= 16 && !bow_is_aligned(node->buffers[0], 16) &&
           (bow_type_is_decimal(field->type.id) || field->layout == BOW_LAYOUT_VIEW);
}

/* What lies between the first and last offsets of a binary or list array. */
static inline bow_range bow_offsets_span(const bow_array *array) {
    int64_t first = bow_int_at(array->buffers[0], array->field->width, 0);
    return (bow_range){first,
                       bow_int_at(array->buffers[0], array->field->width, array->length) - first};
}

/* The buffer's index above a 32-bit offset, so that one number orders all of an array's bytes. An
 * offset and a size are each below 2^31, so an end never carries into the index. */
typedef uint64_t bow_view_position;

static inline bow_view_position bow_position_of_view(const bow_view *view) {
    return (uint64_t)(uint32_t)view->stored.buffer << 32 | (uint32_t)view->stored.offset;
}

/* Ends the making of a block: gives its root if `status` is BOW_OK, and releases it otherwise. */
static inline bow_status bow_block_finish(const bow_array **out, bow_block *block,
                                          bow_status status) {
    if (status == BOW_OK) {
        *out = block->nodes;
    } else {
        *out = NULL;
        bow_block_release(block);
    }
    return status;
}

/* An array with no slots, whose dictionaries have none either. */
bow_status bow_array_empty(const bow_array **out, const bow_field *field,
                           const bow_allocator *allocator, bow_error *error);

#endif
