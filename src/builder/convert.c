/* Converting an array to another way of storing the same values. Each node starts out sharing all
 * of its source's buffers, and then replaces those that differ. */
#include "builder/convert.h"

#include "array/slice.h"
#include "builder/decode.h"
#include "builder/gather.h"
#include "builder/scrub.h"
#include "type/type.h"
#include "validate/checks.h"

/* Views reach 2 GiB into a buffer, so longer data is shown as buffers that start this far apart. */
#define VIEW_WINDOW (INT64_C(1) << 31)

static bow_status convert_node(bow_array *node, const bow_array *source, bow_conversion *earlier,
                               bow_error *error);

static bow_arena *arena_of_node(const bow_array *node) { return &node->internal.block->arena; }

/* Gives the node a new buffer of the size that its layout calls for. */
static bow_status replace_buffer(void **out, bow_array *node, int index, bow_error *error) {
    bow_buffer_kind kind = bow_layout_of(node->field)->buffers[index];
    *out = bow_arena_take(arena_of_node(node), bow_buffer_size(node->field, kind, node->length));
    node->buffers[index] = *out;
    return *out ? BOW_OK : BOW_FAIL_NO_MEMORY(error);
}

BOW_SPECIALIZE void widen_integers(void *to, int32_t to_width, const void *from, int32_t width,
                                   bool is_unsigned, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        bow_int_put(to, to_width, i,
                    is_unsigned ? (int64_t)bow_uint_at(from, width, i)
                                : bow_int_at(from, width, i));
    }
}

static bow_status widen_numbers(bow_array *node, const bow_array *source, bow_error *error) {
    const bow_type *type = &source->field->type;
    int32_t from_width = source->field->width;
    int32_t width = node->field->width;
    if (width == from_width) {
        return BOW_OK;
    }
    void *to = NULL;
    BOW_TRY(replace_buffer(&to, node, 0, error));
    bool is_unsigned =
        bow_type_is_unsigned(type->id == BOW_TYPE_DICTIONARY ? type->index : type->id);
    if (bow_type_is_float(type->id)) {
        for (int64_t i = 0; i < node->length; i++) {
            double value = from_width == 4 ? ((const float *)source->buffers[0])[i]
                                           : bow_array_float(source, i);
            if (width == 4) {
                ((float *)to)[i] = (float)value;
            } else {
                ((double *)to)[i] = value;
            }
        }
    } else if (width > 8) {
        for (int64_t i = 0; i < node->length; i++) {
            bow_decimal_put(to, width, i, bow_array_decimal(source, i));
        }
    } else if (from_width == 4 && !is_unsigned) {
        widen_integers(to, 8, source->buffers[0], 4, false, node->length);
    } else {
        widen_integers(to, width, source->buffers[0], from_width, is_unsigned, node->length);
    }
    return BOW_OK;
}

/* Offsets from 0 for a source whose values follow one another; `span` is what they cover. */
static bow_status rewrite_offsets(bow_range *span, bow_array *node, const bow_array *source,
                                  const char *what, bow_error *error) {
    const bow_field *from = source->field;
    bool is_fixed = bow_layout_of(from)->buffers[0] != BOW_BUFFER_OFFSETS;
    int32_t width = node->field->width;
    *span = is_fixed ? (bow_range){0, node->length * from->type.size} : bow_offsets_span(source);
    BOW_TRY(bow_check_reach(width, 0, span->length, what, error));
    void *offsets = NULL;
    BOW_TRY(replace_buffer(&offsets, node, 0, error));
    const void *old = source->buffers[0];
    int32_t old_width = from->width;
    int64_t step = from->type.size;
    int64_t first = span->start;
    for (int64_t i = 0; i <= source->length; i++) {
        bow_int_put(offsets, width, i, is_fixed ? i * step : bow_int_at(old, old_width, i) - first);
    }
    return BOW_OK;
}

/* Where the bytes of text, binary or fixed-size binary start. */
static const char *bytes_of_source(const bow_array *source) {
    return source->buffers[source->field->layout == BOW_LAYOUT_BINARY];
}

static bow_status spell_out_views(bow_array *node, const bow_array *source, bow_error *error) {
    int32_t width = node->field->width;
    const bow_view *views = source->buffers[0];
    int64_t size = 0;
    for (int64_t i = 0; i < node->length && size <= INT64_MAX / 2; i++) {
        size += bow_array_is_null(source, i) ? 0 : views[i].inlined.size;
    }
    BOW_TRY(bow_check_reach(width, 0, size, "bytes", error));
    void *offsets = NULL;
    BOW_TRY(replace_buffer(&offsets, node, 0, error));
    char *data = bow_arena_take(arena_of_node(node), size);
    if (!data) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    int64_t end = 0;
    bow_int_put(offsets, width, 0, 0);
    for (int64_t i = 0; i < node->length; i++) {
        if (!bow_array_is_null(source, i)) {
            bow_string value = bow_array_bytes(source, i);
            bow_copy_short(data + end, value.data, value.size);
            end += (int64_t)value.size;
        }
        bow_int_put(offsets, width, i + 1, end);
    }
    node->buffers[1] = data;
    node->data_size = size;
    return BOW_OK;
}

static bow_status convert_to_binary(bow_array *node, const bow_array *source, bow_error *error) {
    if (source->field->layout == BOW_LAYOUT_VIEW) {
        return spell_out_views(node, source, error);
    }
    bow_range span;
    BOW_TRY(rewrite_offsets(&span, node, source, "bytes", error));
    node->buffers[1] = bytes_of_source(source) + span.start;
    node->data_size = span.length;
    return BOW_OK;
}

static bow_status convert_to_views(bow_array *node, const bow_array *source, bow_error *error) {
    bow_range span = source->field->layout == BOW_LAYOUT_BINARY
                         ? bow_offsets_span(source)
                         : (bow_range){0, source->length * source->field->width};
    const char *data = bytes_of_source(source) + span.start;
    node->data_size = span.length > 0 ? (span.length - 1) / VIEW_WINDOW + 1 : 0;
    bow_string *windows =
        bow_arena_take_array(arena_of_node(node), node->data_size, sizeof *windows);
    void *buffer = NULL;
    if (!windows || replace_buffer(&buffer, node, 0, error) != BOW_OK) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < node->data_size; i++) {
        windows[i] = (bow_string){data + i * VIEW_WINDOW, 0};
    }
    node->buffers[1] = windows;
    bow_view *views = buffer;
    for (int64_t i = 0; i < node->length; i++) {
        bow_string value =
            bow_array_is_null(source, i) ? (bow_string){data, 0} : bow_array_bytes(source, i);
        if (value.size > INT32_MAX) {
            return bow_check_reach(4, 0, (int64_t)value.size, "bytes a value", error);
        }
        int64_t window = (value.data - data) / VIEW_WINDOW;
        int64_t offset = (value.data - data) % VIEW_WINDOW;
        bow_view_set(&views[i], value.data, value.size, (int32_t)window, (int32_t)offset);
        if (value.size > BOW_VIEW_INLINE) {
            windows[window].size = (size_t)offset + value.size;
        }
    }
    return BOW_OK;
}

static bow_status convert_child(bow_array *node, int64_t index, const bow_array *source,
                                bow_range range, bow_conversion *earlier, bow_error *error) {
    bow_array *child = bow_node_child(node, index);
    bow_node_init(child, &node->field->children[index], node->internal.block);
    const bow_array *used = NULL;
    bow_status status = bow_array_share(&used, source->field, source, range, error);
    if (status == BOW_OK) {
        status = convert_node(child, used, bow_conversion_below(earlier, index), error);
    }
    if (status != BOW_OK) {
        bow_error_in_column(error, child->field->name, index);
    }
    bow_array_release(used);
    return status;
}

static bow_status convert_children(bow_array *node, const bow_array *source,
                                   bow_conversion *earlier, bow_error *error) {
    for (int64_t i = 0; i < node->field->n_children; i++) {
        const bow_array *child = &source->children[i];
        BOW_TRY(convert_child(node, i, child, (bow_range){0, child->length}, earlier, error));
    }
    return BOW_OK;
}

static bow_status select_viewed_items(bow_selection *items, bow_array *node,
                                      const bow_array *source, bow_error *error) {
    int32_t width = node->field->width;
    void *offsets = NULL;
    BOW_TRY(replace_buffer(&offsets, node, 0, error));
    bow_int_put(offsets, width, 0, 0);
    for (int64_t i = 0; i < node->length; i++) {
        if (!bow_array_is_null(source, i)) {
            bow_range range = bow_array_range(source, i);
            BOW_TRY(bow_check_reach(width, items->length, range.length, "items", error));
            BOW_TRY(bow_selection_add(items, range.start, range.length, error));
        }
        bow_int_put(offsets, width, i + 1, items->length);
    }
    return BOW_OK;
}

static bow_status convert_gathered_items(bow_array *node, const bow_array *source,
                                         const bow_selection *items, bow_conversion *earlier,
                                         bow_error *error) {
    if (items->count <= 1) {
        return convert_child(node, 0, source, items->count ? *items->pieces : (bow_range){0, 0},
                             earlier, error);
    }
    bow_builder *builder = NULL;
    const bow_array *gathered = NULL;
    BOW_TRY(bow_builder_start(&builder, source->field, bow_array_allocator(node), error));
    bow_status status = bow_gather(builder, source, items, error);
    if (status == BOW_OK) {
        status = bow_builder_take(&gathered, builder, error);
    }
    bow_builder_release(builder);
    if (status == BOW_OK) {
        status = convert_child(node, 0, gathered, (bow_range){0, gathered->length}, earlier, error);
    }
    bow_array_release(gathered);
    return status;
}

static bow_status spell_out_list_views(bow_array *node, const bow_array *source,
                                       bow_conversion *earlier, bow_error *error) {
    bow_selection items;
    bow_selection_init(&items, bow_array_allocator(node));
    bow_status status = select_viewed_items(&items, node, source, error);
    if (status == BOW_OK) {
        status = convert_gathered_items(node, source->children, &items, earlier, error);
    }
    bow_selection_release(&items);
    return status;
}

/* The least range of the child that holds every list that is not null. */
static bow_range span_of_lists(const bow_array *source) {
    int64_t start = source->children->length;
    int64_t end = 0;
    for (int64_t i = 0; i < source->length; i++) {
        bow_range range = bow_array_range(source, i);
        if (range.length > 0 && !bow_array_is_null(source, i)) {
            start = bow_min(start, range.start);
            end = bow_max(end, range.start + range.length);
        }
    }
    return (bow_range){start, bow_max(end - start, 0)};
}

static bow_status convert_to_list_views(bow_array *node, const bow_array *source,
                                        bow_conversion *earlier, bow_error *error) {
    int32_t width = node->field->width;
    void *offsets = NULL;
    void *sizes = NULL;
    BOW_TRY(replace_buffer(&offsets, node, 0, error));
    BOW_TRY(replace_buffer(&sizes, node, 1, error));
    bow_range span = span_of_lists(source);
    BOW_TRY(bow_check_reach(width, 0, span.length, "items", error));
    for (int64_t i = 0; i < node->length; i++) {
        bow_range range = bow_array_range(source, i);
        bool has_items = range.length > 0 && !bow_array_is_null(source, i);
        bow_int_put(offsets, width, i, has_items ? range.start - span.start : 0);
        bow_int_put(sizes, width, i, has_items ? range.length : 0);
    }
    return convert_child(node, 0, source->children, span, earlier, error);
}

static bow_status convert_to_list(bow_array *node, const bow_array *source, bow_conversion *earlier,
                                  bow_error *error) {
    node->buffers[1] = bow_zeros;
    if (source->field->layout == BOW_LAYOUT_LIST_VIEW) {
        return spell_out_list_views(node, source, earlier, error);
    }
    bow_range span;
    BOW_TRY(rewrite_offsets(&span, node, source, "items", error));
    return convert_child(node, 0, source->children, span, earlier, error);
}

static bow_status convert_dictionary(bow_array *node, const bow_array *source,
                                     bow_conversion *earlier, bow_error *error) {
    BOW_TRY(widen_numbers(node, source, error));
    const bow_array *values = NULL;
    BOW_TRY(earlier
                ? bow_conversion_dictionary(&values, earlier, source->dictionary, error)
                : bow_array_convert(&values, source->dictionary, node->field->dictionary, error));
    bow_status status = bow_node_set_dictionary(node, values, error);
    bow_array_release(values);
    return status;
}

static bow_status convert_unchecked(const bow_array **out, const bow_array *array,
                                    const bow_field *field, bow_conversion *earlier,
                                    bow_error *error) {
    bow_block *block = bow_block_create(field, bow_array_allocator(array), 0);
    return bow_block_finish(out, block,
                            block ? convert_node(block->nodes, array, earlier, error)
                                  : BOW_FAIL_NO_MEMORY(error));
}

/* Converting the fewer of rows and values keeps batches that share a large dictionary linear. The
 * values come first in any case if their type is too narrow for the rows. */
static bow_status convert_by_decoding(bow_array *node, const bow_array *source,
                                      bow_conversion *earlier, bow_error *error) {
    const bow_array *values = bow_encoded_values(source);
    const bow_array *converted = NULL;
    const bow_array *decoded = NULL;
    bow_status status = values->length > source->length
                            ? bow_decode_with(&decoded, values->field, source, values, error)
                            : BOW_OVERFLOW;
    if (status == BOW_OVERFLOW) {
        BOW_TRY(convert_unchecked(&converted, values, node->field, earlier, error));
        status = bow_decode_with(&decoded, node->field, source, converted, error);
    }
    if (status == BOW_OK) {
        status = convert_node(node, decoded, earlier, error);
    }
    bow_array_release(decoded);
    bow_array_release(converted);
    return status;
}

/* Each slice of a list view or dense union comes with the whole of its children. */
static bool uses_little_of_children(const bow_array *source) {
    bool is_union = source->field->layout == BOW_LAYOUT_DENSE_UNION;
    int64_t longest = 0;
    for (int64_t i = 0; i < source->field->n_children; i++) {
        longest = bow_max(longest, source->children[i].length);
    }
    int64_t spare = longest / 2;
    for (int64_t row = 0; row < source->length && spare > 0; row++) {
        spare -= is_union ? 1 : bow_array_range(source, row).length;
    }
    return spare > 0;
}

static bow_status convert_scrubbed(bow_array *node, const bow_array *source,
                                   bow_conversion *earlier, bow_error *error) {
    const bow_array *scrubbed = NULL;
    BOW_TRY(bow_array_scrub(&scrubbed, source, error));
    bow_status status = convert_node(node, scrubbed, earlier, error);
    bow_array_release(scrubbed);
    return status;
}

static bow_status convert_node(bow_array *node, const bow_array *source, bow_conversion *earlier,
                               bow_error *error) {
    const bow_field *from = source->field;
    const bow_field *to = node->field;
    if (bow_field_match(to, from, BOW_MATCH_NULLABILITY, NULL) == BOW_OK) {
        return bow_node_share(node, source, (bow_range){0, source->length}, error);
    }
    if (bow_field_is_encoded(from) && from->layout != to->layout) {
        return convert_by_decoding(node, source, earlier, error);
    }
    if (bow_layout_of(to)->children == BOW_CHILDREN_SCATTERED && from->layout == to->layout &&
        uses_little_of_children(source)) {
        return convert_scrubbed(node, source, earlier, error);
    }
    node->length = source->length;
    node->null_count = source->null_count;
    node->validity = source->validity;
    node->buffers[0] = source->buffers[0];
    node->buffers[1] = source->buffers[1];
    BOW_TRY(bow_arena_hold(arena_of_node(node), bow_array_owner(source), error));
    if (from->type.id == to->type.id && to->n_children > 0) {
        return convert_children(node, source, earlier, error);
    }
    switch (to->layout) {
    case BOW_LAYOUT_DICTIONARY: return convert_dictionary(node, source, earlier, error);
    case BOW_LAYOUT_BINARY: return convert_to_binary(node, source, error);
    case BOW_LAYOUT_VIEW: return convert_to_views(node, source, error);
    case BOW_LAYOUT_LIST: return convert_to_list(node, source, earlier, error);
    case BOW_LAYOUT_LIST_VIEW: return convert_to_list_views(node, source, earlier, error);
    default: return widen_numbers(node, source, error);
    }
}

/* Whether any field that allowed nulls no longer does. */
static bool forbids_more_nulls(const bow_field *from, const bow_field *to) {
    bool forbids = bow_field_is_nullable(from) && !bow_field_is_nullable(to);
    if (bow_field_is_encoded(from) && from->layout != to->layout) {
        return forbids || forbids_more_nulls(bow_encoded_field(from), to);
    }
    for (int64_t i = 0; !forbids && i < to->n_children; i++) {
        forbids = forbids_more_nulls(&from->children[i], &to->children[i]);
    }
    return forbids;
}

bow_status bow_convert_next(const bow_array **out, const bow_array *array, const bow_field *field,
                            bow_conversion *earlier, bow_error *error) {
    *out = NULL;
    if (!bow_field_converts(array->field, field)) {
        char from[128];
        char to[128];
        return BOW_FAIL(error, BOW_UNSUPPORTED, "this %s does not convert to that %s without loss",
                        bow_type_describe(from, sizeof from, &array->field->type),
                        bow_type_describe(to, sizeof to, &field->type));
    }
    const bow_array *converted = NULL;
    BOW_TRY(convert_unchecked(&converted, array, field, earlier, error));
    bow_block *block = converted->internal.block;
    block->metadata = bow_batch_metadata(array);
    bow_status status = bow_metadata_keep(&block->arena, &block->metadata, error);
    if (status == BOW_OK && forbids_more_nulls(array->field, field)) {
        status = bow_check_nullability(converted, error);
    }
    return bow_block_finish(out, block, status);
}

bow_status bow_array_convert(const bow_array **out, const bow_array *array, const bow_field *field,
                             bow_error *error) {
    return bow_convert_next(out, array, field, NULL, error);
}
