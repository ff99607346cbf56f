/* Copying an array into one block. Layouts that keep their values in order are copied buffer by
 * buffer, as are views that use all their data. The rest go through the engine, which finds out
 * what is in use. What null views and null text hold is cleared, as some consumers read it. */
#include "builder/gather.h"
#include "builder/scrub.h"
#include "builder/spans.h"
#include "simd/kernels.h"
#include "validate/under_nulls.h"

enum { COPY_ALIGNMENT = 64, SHORT_COPY_ALIGNMENT = 8, SHORT_COPY = 256 };

/* The bytes in a view array's data buffers, or -1 if that is more than `range` stores. */
static int64_t measure_full_data(const bow_array *source, bow_range range) {
    const bow_view *views = (const bow_view *)source->buffers[0] + range.start;
    const bow_string *data = source->buffers[1];
    if (source->data_size > range.length) {
        return -1;
    }
    uint64_t held = 0;
    uint64_t stored = 0;
    for (int64_t i = 0; i < source->data_size; i++) {
        held += data[i].size;
    }
    for (int64_t i = 0; i < range.length && held > 0; i++) {
        int32_t size = views[i].stored.size;
        stored += (uint32_t)(size & -(size > BOW_VIEW_INLINE));
    }
    /* Views under nulls are mostly zero, and worth a second look only if the sum is off. */
    for (int64_t i = 0; source->validity && stored > held && i < range.length; i++) {
        if (!bow_bit_get(source->validity, range.start + i) &&
            views[i].stored.size > BOW_VIEW_INLINE) {
            stored -= (uint32_t)views[i].stored.size;
        }
    }
    bool is_full = stored >= held;
    if (is_full && source->data_size > 1 &&
        bow_buffers_are_apart(&is_full, data, source->data_size, bow_array_allocator(source),
                              NULL) != BOW_OK) {
        return -1; /* the engine will report it, if memory stays short */
    }
    return is_full ? (int64_t)held : -1;
}

/* The bytes in data buffers that can be copied whole, or -1 if the engine has to find them. */
static int64_t measure_variadic_data(const bow_array *source, bow_range range) {
    bow_child_rule rule = bow_layout_of(source->field)->children;
    if (rule == BOW_CHILDREN_SCATTERED || rule == BOW_CHILDREN_RUNS) {
        return -1;
    }
    return source->field->layout == BOW_LAYOUT_VIEW ? measure_full_data(source, range) : 0;
}

static int64_t copy_alignment(int64_t size) {
    return size < SHORT_COPY ? SHORT_COPY_ALIGNMENT : COPY_ALIGNMENT;
}

static int64_t room_for_copy(int64_t size) { return size > 0 ? size + copy_alignment(size) : 0; }

static int64_t measure_copy(const bow_array *source, bow_range range) {
    const bow_field *field = source->field;
    int64_t variadic = measure_variadic_data(source, range);
    if (variadic < 0) {
        return (int64_t)field->internal.n_nodes * BOW_BUILT_NODE_RECORDS;
    }
    bow_range below = bow_range_below(source, range);
    int64_t size =
        room_for_copy(source->validity ? bow_bytes_for_bits(range.length) : 0) +
        room_for_copy(bow_buffer_size(field, bow_layout_of(field)->buffers[0], range.length)) +
        room_for_copy(field->layout == BOW_LAYOUT_BINARY ? below.length : 0);
    if (field->layout == BOW_LAYOUT_VIEW) {
        size += variadic + (source->data_size + 1) * (int64_t)(sizeof(bow_string) + COPY_ALIGNMENT);
    }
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
    if (kind == BOW_BUFFER_SLOTS && field->layout == BOW_LAYOUT_VIEW && node->validity) {
        bow_kernels()->copy_masked(to, from, field->width, node->validity, range.length);
        return to;
    }
    int64_t first = kind == BOW_BUFFER_OFFSETS ? bow_int_at(from, field->width, 0) : 0;
    if (first == 0) {
        return memcpy(to, from, (size_t)size);
    }
    bow_kernels()->shift_offsets(to, from, field->width, range.length + 1, -first);
    return to;
}

static const bow_string *copy_data_buffers(bow_array *node, const bow_array *source) {
    bow_string *data = bow_arena_copy(&node->internal.block->arena, source->buffers[1],
                                      source->data_size * (int64_t)sizeof *data);
    for (int64_t i = 0; data && i < source->data_size; i++) {
        data[i].data =
            copy_buffer(node, BOW_BUFFER_DATA, data[i].data, (bow_range){0, (int64_t)data[i].size});
        if (!data[i].data) {
            return NULL;
        }
    }
    return data;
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
    if (measure_variadic_data(source, range) < 0) {
        return gather_into_node(node, source, range, error);
    }
    bow_range below = bow_range_below(source, range);
    node->length = range.length;
    BOW_TRY(copy_nulls(node, source, range, error));
    node->buffers[0] =
        copy_buffer(node, bow_layout_of(field)->buffers[0], source->buffers[0], range);
    if (field->layout == BOW_LAYOUT_BINARY) {
        node->buffers[1] = copy_buffer(node, BOW_BUFFER_DATA, source->buffers[1], below);
        node->data_size = below.length;
    } else if (field->layout == BOW_LAYOUT_VIEW) {
        node->buffers[1] = copy_data_buffers(node, source);
        node->data_size = source->data_size;
    }
    if (!node->buffers[0] || !node->buffers[1]) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    if (node->validity && field->layout == BOW_LAYOUT_BINARY && bow_type_is_text(field->type.id)) {
        bow_zero_null_text(node);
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
