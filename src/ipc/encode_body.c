/* The walk that turns an array into field nodes and pieces. A tidy node is written from where it
 * lies, and any other from a scrubbed copy. */
#include "ipc/encode_body.h"

#include "array/block.h"
#include "builder/scrub.h"
#include "simd/kernels.h"

static inline bow_piece bits_piece(const void *bits, const uint8_t *mask, int64_t count) {
    return (bow_piece){.kind = BOW_PIECE_BITS,
                       .from = bits,
                       .mask = mask,
                       .size = bits ? bow_bytes_for_bits(count) : 0,
                       .argument = count};
}

static inline bow_piece slots_piece(const bow_array *node, int buffer) {
    return (bow_piece){.kind = node->validity ? BOW_PIECE_MASKED : BOW_PIECE_PLAIN,
                       .from = node->buffers[buffer],
                       .mask = node->validity,
                       .size = node->length * node->field->width,
                       .width = node->field->width};
}

static inline bow_piece offsets_piece(const bow_array *node) {
    int32_t width = node->field->width;
    int64_t first = bow_int_at(node->buffers[0], width, 0);
    return (bow_piece){.kind = first != 0 ? BOW_PIECE_SHIFTED : BOW_PIECE_PLAIN,
                       .from = node->buffers[0],
                       .size = (node->length + 1) * width,
                       .argument = -first,
                       .width = width};
}

BOW_SPECIALIZE bow_status plan_buffer(bow_outbox *outbox, const bow_array *node,
                                      bow_buffer_kind kind, int buffer, bow_error *error) {
    const char *from = node->buffers[buffer];
    switch (kind) {
    case BOW_BUFFER_BITS:
        return bow_outbox_add_buffer(outbox, bits_piece(from, node->validity, node->length), error);
    case BOW_BUFFER_SLOTS: return bow_outbox_add_buffer(outbox, slots_piece(node, buffer), error);
    case BOW_BUFFER_OFFSETS: return bow_outbox_add_buffer(outbox, offsets_piece(node), error);
    case BOW_BUFFER_TYPE_IDS:
        return bow_outbox_add_buffer(outbox, bow_piece_plain(from, node->length), error);
    default: {
        bow_range span = bow_offsets_span(node);
        return bow_outbox_add_buffer(outbox, bow_piece_plain(from + span.start, span.length),
                                     error);
    }
    }
}

/* Sets the bit of each integer that is not `value`. A byte for each comes first, which the compiler
 * can vectorize, and one multiplication then makes eight of those into bits. */
static void mark_other_values(uint8_t *bits, const void *values, int32_t width, int64_t count,
                              int8_t value) {
    uint8_t flags[256] = {0};
    for (int64_t first = 0; first < count; first += sizeof flags) {
        int64_t n = bow_min(count - first, sizeof flags);
        for (int64_t i = 0; width == 1 && i < n; i++) {
            flags[i] = ((const int8_t *)values)[first + i] != value;
        }
        for (int64_t i = 0; width == 4 && i < n; i++) {
            flags[i] = ((const int32_t *)values)[first + i] != value;
        }
        for (int64_t i = 0; width == 8 && i < n; i++) {
            flags[i] = ((const int64_t *)values)[first + i] != value;
        }
        for (int64_t i = 0; i < n; i += 8) {
            *bits++ = (uint8_t)(bow_load_le64(flags + i) * UINT64_C(0x0102040810204080) >> 56);
        }
    }
}

/* ---- Views and list views ---- */

static bow_status plan_scrubbed_views(bow_outbox *outbox, const bow_array *node, bow_error *error) {
    const bow_string *data = node->buffers[1];
    BOW_TRY(bow_outbox_add_buffer(outbox, slots_piece(node, 0), error));
    for (int64_t i = 0; i < node->data_size; i++) {
        BOW_TRY(bow_outbox_add_buffer(outbox, bow_piece_plain(data[i].data, (int64_t)data[i].size),
                                      error));
    }
    return bow_outbox_add_variadic_count(outbox, node->data_size, error);
}

/* The offset of an empty list means nothing, so it is cleared as a null's is. */
static bow_status plan_tidy_list_views(bow_outbox *outbox, const bow_array *node,
                                       bow_error *error) {
    uint8_t *has_items = NULL;
    BOW_TRY(bow_outbox_take(&has_items, outbox, bow_bytes_for_bits(node->length), error));
    mark_other_values(has_items, node->buffers[1], node->field->width, node->length, 0);
    for (int64_t i = 0; node->validity && i < bow_bytes_for_bits(node->length); i++) {
        has_items[i] &= node->validity[i];
    }
    bow_array filled = *node;
    filled.validity = has_items;
    BOW_TRY(bow_outbox_add_buffer(outbox, slots_piece(&filled, 0), error));
    return bow_outbox_add_buffer(outbox, slots_piece(node, 1), error);
}

/* ---- Children ---- */

/* Sets the bit of each slot of child `index` that its parent shows. */
static void mark_shown_slots(uint8_t *bits, const bow_array *parent, int64_t index) {
    int64_t length = parent->length;
    if (parent->field->layout == BOW_LAYOUT_STRUCT) {
        bow_bits_copy(bits, 0, parent->validity, 0, length);
    } else if (parent->field->layout == BOW_LAYOUT_FIXED_LIST) {
        int64_t size = parent->field->type.size;
        for (int64_t start = 0, end = 0; start < length; start = end) {
            bool is_valid = bow_bit_get(parent->validity, start);
            end = bow_bits_find(parent->validity, start, length, !is_valid);
            bow_bits_fill(bits, start * size, (end - start) * size, is_valid);
        }
    } else {
        mark_other_values(bits, parent->buffers[0], 1, length, parent->field->type.type_ids[index]);
        for (int64_t i = 0; i < bow_bytes_for_bits(length); i++) {
            bits[i] = (uint8_t)~bits[i];
        }
    }
}

/* Makes null, in a copy of a child's node, the slots that its parent hides. */
static bow_status null_hidden_slots(bow_array *child, bow_outbox *outbox, const bow_array *parent,
                                    int64_t index, bow_error *error) {
    int64_t size = bow_bytes_for_bits(child->length);
    uint8_t *bits = NULL;
    BOW_TRY(bow_outbox_take(&bits, outbox, size, error));
    mark_shown_slots(bits, parent, index);
    const uint8_t *own = child->validity;
    for (int64_t i = 0; own && i < size; i++) {
        bits[i] &= own[i];
    }
    child->null_count = child->length - bow_kernels()->count_bits(bits, child->length);
    child->validity = child->null_count > 0 ? bits : NULL;
    return BOW_OK;
}

static bool hides_child_slots(const bow_array *node) {
    bow_layout layout = node->field->layout;
    return layout == BOW_LAYOUT_SPARSE_UNION ||
           (node->validity && (layout == BOW_LAYOUT_STRUCT || layout == BOW_LAYOUT_FIXED_LIST));
}

static bow_status plan_node(const bow_body_planner *planner, const bow_array *node,
                            bool is_scrubbed, bow_error *error);

/* A child of a tidy node that is not just written whole. */
static bow_status plan_part_of_child(const bow_body_planner *planner, const bow_array *parent,
                                     int64_t index, bow_range range, bow_error *error) {
    const bow_array *child = &parent->children[index];
    if (range.length != child->length) {
        BOW_TRY(bow_array_slice(&child, child, range.start, range.length, error));
        BOW_TRY(bow_outbox_keep(planner->outbox, child, error));
    }
    bow_array shown = *child;
    if (hides_child_slots(parent) && child->length > 0 && child->field->layout != BOW_LAYOUT_NULL) {
        BOW_TRY(null_hidden_slots(&shown, planner->outbox, parent, index, error));
        child = &shown;
    }
    return plan_node(planner, child, false, error);
}

static bow_status plan_children(const bow_body_planner *planner, const bow_array *node,
                                bool is_scrubbed, bow_error *error) {
    bool all_whole = is_scrubbed || node->field->layout == BOW_LAYOUT_DENSE_UNION;
    bool hides = hides_child_slots(node);
    bow_range range = bow_tidy_child_range(node);
    for (int64_t i = 0; i < node->field->n_children; i++) {
        const bow_array *child = &node->children[i];
        bow_status status = all_whole || (!hides && child->length == range.length)
                                ? plan_node(planner, child, is_scrubbed, error)
                                : plan_part_of_child(planner, node, i, range, error);
        if (BOW_UNLIKELY(status != BOW_OK)) {
            bow_error_in_column(error, child->field->name, i);
            return status;
        }
    }
    return BOW_OK;
}

/* ---- Nodes ---- */

static bow_status plan_own_buffers(bow_outbox *outbox, const bow_array *node, bool is_scrubbed,
                                   bow_error *error) {
    bow_ipc_node counts = {node->length, node->null_count};
    BOW_TRY(bow_buffer_append(&outbox->nodes, &counts, sizeof counts, error));
    const bow_layout_info *layout = bow_layout_of(node->field);
    if (layout->has_validity) {
        BOW_TRY(
            bow_outbox_add_buffer(outbox, bits_piece(node->validity, NULL, node->length), error));
    }
    if (node->field->layout == BOW_LAYOUT_VIEW) {
        return is_scrubbed ? plan_scrubbed_views(outbox, node, error)
                           : bow_plan_packed_views(outbox, node, error);
    }
    if (node->field->layout == BOW_LAYOUT_BINARY && node->validity &&
        !bow_nulls_span_nothing(node)) {
        return bow_plan_packed_binary(outbox, node, error);
    }
    if (node->field->layout == BOW_LAYOUT_LIST_VIEW && !is_scrubbed) {
        return plan_tidy_list_views(outbox, node, error);
    }
    for (int i = 0; i < 2 && layout->buffers[i] != BOW_BUFFER_NONE; i++) {
        BOW_TRY(plan_buffer(outbox, node, layout->buffers[i], i, error));
    }
    return BOW_OK;
}

/* The bytes of a copy that are its own, which its dictionaries are not. */
static int64_t scrubbed_size(const bow_array *node) {
    int64_t size = node->field->dictionary ? node->length * node->field->width : 0;
    if (node->field->internal.n_dictionaries == 0) {
        return bow_array_byte_size(node);
    }
    for (int64_t i = 0; i < node->field->n_children; i++) {
        size += scrubbed_size(&node->children[i]);
    }
    return size;
}

static bow_status plan_node(const bow_body_planner *planner, const bow_array *node,
                            bool is_scrubbed, bow_error *error) {
    bow_outbox *outbox = planner->outbox;
    bool is_tidy = true;
    if (node->field->dictionary) {
        BOW_TRY(planner->on_indices(&node, planner->context, error));
    } else if (!is_scrubbed && node->field->layout == BOW_LAYOUT_VIEW) {
        BOW_TRY(bow_measure_views(&is_tidy, &outbox->tasks, node, error));
    } else if (!is_scrubbed && node->field->n_children > 0) {
        is_tidy = bow_node_is_tidy(node);
    }
    if (!is_tidy) {
        BOW_TRY(bow_array_scrub(&node, node, error));
        BOW_TRY(bow_outbox_keep(outbox, node, error));
        outbox->copied_size += scrubbed_size(node);
        is_scrubbed = true;
    }
    BOW_TRY(plan_own_buffers(outbox, node, is_scrubbed, error));
    return node->field->n_children > 0 ? plan_children(planner, node, is_scrubbed, error) : BOW_OK;
}

/* Planning reads each column's first and last offsets. In a small batch, waiting for those one
 * after the other would take longer than all the rest. Unless it is inlined, GCC drops this
 * function as having no effect. */
BOW_SPECIALIZE void prefetch_offsets(const bow_batch *batch) {
    for (int64_t i = 0; i < batch->field->n_children; i++) {
        const bow_array *column = &batch->children[i];
        const bow_field *field = &batch->field->children[i];
        if (bow_layout_of(field)->buffers[0] == BOW_BUFFER_OFFSETS) {
            __builtin_prefetch(column->buffers[0]);
            __builtin_prefetch((const char *)column->buffers[0] + column->length * field->width);
        }
    }
}

bow_status bow_plan_batch(bow_outgoing *message, const bow_body_planner *planner,
                          const bow_batch *batch, bow_error *error) {
    prefetch_offsets(batch);
    message->length = batch->length;
    BOW_TRY(bow_outbox_begin_body(message, planner->outbox, error));
    BOW_TRY(plan_children(planner, batch, false, error));
    bow_outbox_end_body(message, planner->outbox);
    return BOW_OK;
}

bow_status bow_plan_column(bow_outgoing *message, const bow_body_planner *planner,
                           const bow_array *column, bow_error *error) {
    message->length = column->length;
    BOW_TRY(bow_outbox_begin_body(message, planner->outbox, error));
    BOW_TRY(plan_node(planner, column, false, error));
    bow_outbox_end_body(message, planner->outbox);
    return BOW_OK;
}
