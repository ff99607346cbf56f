/* Copying an array into one block. Layouts that keep their values in order are copied buffer by
 * buffer; those that scatter them go through the engine, which finds out what is in use. */
#include "builder/gather.h"
#include "builder/scrub.h"
#include "simd/kernels.h"

enum { COPY_ALIGNMENT = 64, SHORT_COPY_ALIGNMENT = 8, SHORT_COPY = 256 };

static bool is_scattered(const bow_field *field) {
    bow_child_rule rule = bow_layout_of(field)->children;
    return field->layout == BOW_LAYOUT_VIEW || rule == BOW_CHILDREN_SCATTERED ||
           rule == BOW_CHILDREN_RUNS;
}

/* The bytes or child slots that `range` of an array that is not scattered uses. */
static bow_range range_below(const bow_array *source, bow_range range) {
    const bow_field *field = source->field;
    if (field->layout == BOW_LAYOUT_FIXED_LIST) {
        return (bow_range){range.start * field->type.size, range.length * field->type.size};
    }
    if (bow_layout_of(field)->buffers[0] != BOW_BUFFER_OFFSETS) {
        return range;
    }
    int64_t start = bow_int_at(source->buffers[0], field->width, range.start);
    return (bow_range){
        start, bow_int_at(source->buffers[0], field->width, range.start + range.length) - start};
}

static int64_t copy_alignment(int64_t size) {
    return size < SHORT_COPY ? SHORT_COPY_ALIGNMENT : COPY_ALIGNMENT;
}

static int64_t room_for_copy(int64_t size) { return size > 0 ? size + copy_alignment(size) : 0; }

static int64_t measure_copy(const bow_array *source, bow_range range) {
    const bow_field *field = source->field;
    if (is_scattered(field)) {
        return (int64_t)field->internal.n_nodes * BOW_BUILT_NODE_RECORDS;
    }
    bow_range below = range_below(source, range);
    int64_t size =
        room_for_copy(source->validity ? bow_bytes_for_bits(range.length) : 0) +
        room_for_copy(bow_buffer_size(field, bow_layout_of(field)->buffers[0], range.length)) +
        room_for_copy(field->layout == BOW_LAYOUT_BINARY ? below.length : 0);
    for (int64_t i = 0; i < field->n_children; i++) {
        size += measure_copy(&source->children[i], below);
    }
    return size;
}

/* Copies what `range` takes of a buffer of this kind. NULL when out of memory. */
static const void *copy_buffer(bow_array *node, bow_buffer_kind kind, const char *from,
                               bow_range range) {
    const bow_field *field = node->field;
    int64_t size =
        kind == BOW_BUFFER_DATA ? range.length : bow_buffer_size(field, kind, range.length);
    if (size == 0) {
        return bow_zeros;
    }
    void *to = bow_arena_take_aligned(&node->internal.block->arena, size, copy_alignment(size));
    if (!to) {
        return NULL;
    }
    if (kind == BOW_BUFFER_BITS) {
        bow_bits_copy(to, 0, (const uint8_t *)from, range.start, range.length);
        return to;
    }
    bool has_width = kind == BOW_BUFFER_SLOTS || kind == BOW_BUFFER_OFFSETS;
    from += range.start * (has_width ? field->width : 1);
    int64_t first = kind == BOW_BUFFER_OFFSETS ? bow_int_at(from, field->width, 0) : 0;
    if (first == 0) {
        return memcpy(to, from, (size_t)size);
    }
    bow_kernels()->shift_offsets(to, from, field->width, range.length + 1, -first);
    return to;
}

static bow_status copy_nulls(bow_array *node, const bow_array *source, bow_range range,
                             bow_error *error) {
    if (!source->validity) {
        node->null_count = source->null_count > 0 ? range.length : 0;
        return BOW_OK;
    }
    const uint8_t *bits = copy_buffer(node, BOW_BUFFER_BITS, (const char *)source->validity, range);
    if (!bits) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    node->null_count = range.length == source->length
                           ? source->null_count
                           : range.length - bow_kernels()->count_bits(bits, range.length);
    node->validity = node->null_count > 0 ? bits : NULL;
    return BOW_OK;
}

static bow_status gather_into_node(bow_array *node, const bow_array *source, bow_range range,
                                   bow_error *error) {
    bow_builder *builder = NULL;
    BOW_TRY(bow_builder_start(&builder, node->field, bow_array_allocator(node), error));
    builder->tree->copies_dictionaries = true;
    bow_status status = bow_gather_range(builder, source, range, error);
    if (status == BOW_OK) {
        status = bow_builder_hand_over(node, builder, error);
    }
    bow_builder_release(builder);
    return status;
}

static bow_status copy_dictionary(bow_array *node, const bow_array *source, bow_error *error) {
    const bow_array *dictionary = NULL;
    BOW_TRY(bow_array_copy(&dictionary, source->dictionary, error));
    bow_status status = bow_node_set_dictionary(node, dictionary, error);
    bow_array_release(dictionary);
    return status;
}

static bow_status copy_node(bow_array *node, const bow_array *source, bow_range range,
                            bow_error *error) {
    const bow_field *field = node->field;
    if (is_scattered(field)) {
        return gather_into_node(node, source, range, error);
    }
    bow_range below = range_below(source, range);
    node->length = range.length;
    BOW_TRY(copy_nulls(node, source, range, error));
    node->buffers[0] =
        copy_buffer(node, bow_layout_of(field)->buffers[0], source->buffers[0], range);
    if (field->layout == BOW_LAYOUT_BINARY) {
        node->buffers[1] = copy_buffer(node, BOW_BUFFER_DATA, source->buffers[1], below);
        node->data_size = below.length;
    }
    if (!node->buffers[0] || !node->buffers[1]) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < field->n_children; i++) {
        bow_array *child = bow_node_child(node, i);
        bow_node_init(child, &field->children[i], node->internal.block);
        BOW_TRY(copy_node(child, &source->children[i], below, error));
    }
    return field->dictionary ? copy_dictionary(node, source, error) : BOW_OK;
}

bow_status bow_array_copy(const bow_array **out, const bow_array *array, bow_error *error) {
    bow_range all = {0, array->length};
    bow_block *block =
        bow_block_create(array->field, bow_array_allocator(array), measure_copy(array, all));
    bow_status status =
        block ? copy_node(block->nodes, array, all, error) : BOW_FAIL_NO_MEMORY(error);
    if (status == BOW_OK) {
        block->metadata = bow_batch_metadata(array);
        status = bow_metadata_keep(&block->arena, &block->metadata, error);
    }
    return bow_block_finish(out, block, status);
}

bow_status bow_array_scrub(const bow_array **out, const bow_array *array, bow_error *error) {
    return bow_array_concat(out, &array, 1, error);
}
