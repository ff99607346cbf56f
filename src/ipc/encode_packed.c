/* Planning text and binary whose values do not lie end to end. They are packed together on their
 * way out, a group of slots at a time, so that no scrubbed copy is needed. */
#include "ipc/encode_body.h"

#include "array/block.h"
#include "builder/spans.h"

enum { PACKED_GROUP_SLOTS = 8192 };

/* Views are placed by bow_position_of_view, and other values by their offsets. */
typedef struct packed_group {
    int64_t size;   /* of the values that are kept */
    uint64_t start; /* of the first of them */
    uint64_t end;   /* of the last */
} packed_group;

/* The slots of group `index`, for a piece of any packing kind. */
static bow_piece packed_slots(const bow_array *node, int64_t index) {
    int64_t first = index * PACKED_GROUP_SLOTS;
    return (bow_piece){.from = (const char *)node->buffers[0] + first * node->field->width,
                       .mask = node->validity ? node->validity + first / 8 : NULL,
                       .width = node->field->width,
                       .count = (uint16_t)bow_min(node->length - first, PACKED_GROUP_SLOTS)};
}

static int64_t count_packed_groups(const bow_array *node) {
    return (node->length + PACKED_GROUP_SLOTS - 1) / PACKED_GROUP_SLOTS;
}

static bool is_one_stretch(const packed_group *group) {
    return group->end - group->start == (uint64_t)group->size;
}

/* The data buffer, from the groups in the outbox's tasks. */
static bow_status plan_packed_data(bow_outbox *outbox, const bow_array *node, bow_error *error) {
    const packed_group *groups = BOW_LIST_ITEMS(packed_group, outbox->tasks);
    bool has_views = node->field->layout == BOW_LAYOUT_VIEW;
    for (int64_t i = 0; i < count_packed_groups(node); i++) {
        uint64_t start = groups[i].start;
        bow_piece piece = packed_slots(node, i);
        piece.kind = has_views ? BOW_PIECE_VIEW_DATA : BOW_PIECE_PACKED_DATA;
        piece.data = node->buffers[1];
        piece.size = groups[i].size;
        if (piece.size > 0 && is_one_stretch(&groups[i])) {
            const bow_string *buffers = piece.data;
            piece = bow_piece_plain(has_views ? buffers[start >> 32].data + (uint32_t)start
                                              : (const char *)piece.data + start,
                                    piece.size);
        }
        BOW_TRY(bow_outbox_add_piece(outbox, piece, error));
    }
    return bow_outbox_end_buffer(outbox, error);
}

/* ---- Binary with bytes under its nulls ---- */

static packed_group measure_binary_group(const bow_piece *slots) {
    int64_t start = bow_int_at(slots->from, slots->width, 0);
    int64_t end = bow_int_at(slots->from, slots->width, slots->count);
    int64_t size = end - start;
    for (int64_t first = 0; first < slots->count; first += 64) {
        int64_t count = bow_min(slots->count - first, 64);
        uint64_t nulls = bow_bits_load(slots->mask, first, count) ^ bow_low_bits(count);
        for (; nulls; nulls &= nulls - 1) {
            int64_t slot = first + __builtin_ctzll(nulls);
            size -= bow_int_at(slots->from, slots->width, slot + 1) -
                    bow_int_at(slots->from, slots->width, slot);
        }
    }
    return (packed_group){size, (uint64_t)start, (uint64_t)end};
}

bow_status bow_plan_packed_binary(bow_outbox *outbox, const bow_array *node, bow_error *error) {
    int64_t n_groups = count_packed_groups(node);
    outbox->tasks.size = 0;
    for (int64_t i = 0, offset = 0; i < n_groups; i++) {
        bow_piece piece = packed_slots(node, i);
        packed_group group = measure_binary_group(&piece);
        piece.kind = BOW_PIECE_PACKED_OFFSETS;
        piece.argument = offset;
        piece.size = (int64_t)(piece.count + (i + 1 == n_groups)) * piece.width;
        offset += group.size;
        BOW_TRY(bow_buffer_append(&outbox->tasks, &group, sizeof group, error));
        BOW_TRY(bow_outbox_add_piece(outbox, piece, error));
    }
    BOW_TRY(bow_outbox_end_buffer(outbox, error));
    return plan_packed_data(outbox, node, error);
}

/* ---- Views ---- */

/* False unless each stored value starts after the one before, which for the first is `group->end`.
 * Short and long values mix at random, so nothing here branches on which a view is. */
static bool measure_view_group(packed_group *group, const bow_piece *slots) {
    const bow_view *view = (const void *)slots->from;
    uint64_t start = UINT64_MAX;
    uint64_t end = group->end;
    uint64_t total = 0;
    bool is_ordered = true;
    for (int64_t first = 0; first < slots->count; first += 64) {
        int64_t count = bow_min(slots->count - first, 64);
        uint64_t valid = bow_piece_mask_word(slots, first, count);
        for (const bow_view *stop = view + count; view < stop; view++, valid >>= 1) {
            uint64_t stored = -(valid & (view->stored.size > BOW_VIEW_INLINE));
            uint64_t size = (uint32_t)view->stored.size & stored;
            uint64_t place = bow_position_of_view(view) | ~stored;
            is_ordered &= place >= end;
            start = place < start ? place : start;
            uint64_t reach = (place + size) & stored;
            end = reach > end ? reach : end;
            total += size;
        }
    }
    *group = (packed_group){(int64_t)total, start, end};
    return is_ordered;
}

bow_status bow_measure_views(bool *can_pack, bow_buffer *groups, const bow_array *node,
                             bow_error *error) {
    packed_group group = {0};
    uint64_t start = UINT64_MAX;
    int64_t total = 0;
    *can_pack = false;
    groups->size = 0;
    for (int64_t i = 0; i < count_packed_groups(node); i++) {
        bow_piece slots = packed_slots(node, i);
        if (node->data_size > 0 && !measure_view_group(&group, &slots)) {
            return BOW_OK;
        }
        start = group.start < start ? group.start : start;
        total += group.size;
        BOW_TRY(bow_buffer_append(groups, &group, sizeof group, error));
    }
    int64_t n_buffers = total > 0 ? (int64_t)((group.end >> 32) - (start >> 32)) + 1 : 0;
    *can_pack = total <= INT32_MAX && n_buffers <= node->length;
    if (*can_pack && n_buffers > 1) {
        const bow_string *buffers = (const bow_string *)node->buffers[1] + (start >> 32);
        return bow_buffers_are_apart(can_pack, buffers, n_buffers, &groups->allocator, error);
    }
    return BOW_OK;
}

bow_status bow_plan_packed_views(bow_outbox *outbox, const bow_array *node, bow_error *error) {
    const packed_group *groups = BOW_LIST_ITEMS(packed_group, outbox->tasks);
    int64_t offset = 0;
    for (int64_t i = 0; i < count_packed_groups(node); offset += groups[i++].size) {
        bow_piece piece = packed_slots(node, i);
        bool stay = groups[i].size == 0 ||
                    (groups[i].start == (uint64_t)offset && is_one_stretch(&groups[i]));
        piece.kind = !stay ? BOW_PIECE_VIEWS : piece.mask ? BOW_PIECE_MASKED : BOW_PIECE_PLAIN;
        piece.argument = offset;
        piece.size = (int64_t)piece.count * piece.width;
        BOW_TRY(bow_outbox_add_piece(outbox, piece, error));
    }
    BOW_TRY(bow_outbox_end_buffer(outbox, error));
    BOW_TRY(bow_outbox_add_variadic_count(outbox, offset > 0, error));
    return offset > 0 ? plan_packed_data(outbox, node, error) : BOW_OK;
}
