/* Comparing values. Every function here gives the number of slots before the first difference. */
#include "array/block.h"

#include <bowstring/table.h>

/* Views, list views, dictionaries, unions and runs can reach one value any number of times. So
 * ranges that took much work to find equal are remembered, which for most data is none. */
enum {
    N_REMEMBERED = 64,
    WORK_WORTH_REMEMBERING = 256,
    BYTES_PER_WORK = 16,
    COMPARED_BLOCK = 4096
};

/* Slots, or with no arrays addresses, from `start` to `end` equal those that lie `shift` further.
 */
typedef struct equal_range {
    const bow_array *a;
    const bow_array *b; /* columns can share a dictionary on one side only */
    uint64_t shift;
    uint64_t start;
    uint64_t end;
} equal_range;

typedef struct comparison {
    uint64_t work;
    uint64_t n_remembered;
    equal_range remembered[N_REMEMBERED];
} comparison;

static int64_t compare_slots(comparison *state, bow_slot a, bow_slot b, int64_t length);

static bow_slot slot_after(bow_slot slot, int64_t count) {
    return (bow_slot){slot.array, slot.index + count};
}

/* A remembered range on the same diagonal that overlaps this one. */
static equal_range *recall_range(comparison *state, const equal_range *range) {
    for (uint64_t i = 0; i < state->n_remembered && i < N_REMEMBERED; i++) {
        equal_range *known = &state->remembered[i];
        if (known->a == range->a && known->b == range->b && known->shift == range->shift &&
            known->start <= range->end && range->start <= known->end) {
            return known;
        }
    }
    return NULL;
}

/* The parts of `range`, before and after what is remembered, that are still to be compared. */
static void find_unknown_parts(bow_range parts[2], comparison *state, const equal_range *range) {
    int64_t length = (int64_t)(range->end - range->start);
    const equal_range *known = recall_range(state, range);
    parts[0] = (bow_range){0, length};
    parts[1] = (bow_range){length, 0};
    if (known) {
        parts[0].length = known->start > range->start ? (int64_t)(known->start - range->start) : 0;
        parts[1].length = range->end > known->end ? (int64_t)(range->end - known->end) : 0;
        parts[1].start -= parts[1].length;
    }
}

static void remember_range(comparison *state, const equal_range *range, uint64_t work_before) {
    equal_range *known = recall_range(state, range);
    if (known) {
        known->start = range->start < known->start ? range->start : known->start;
        known->end = range->end > known->end ? range->end : known->end;
    } else if (state->work - work_before >= WORK_WORTH_REMEMBERING) {
        state->remembered[state->n_remembered++ % N_REMEMBERED] = *range;
    }
}

static int64_t compare_bytes(comparison *state, const char *a, const char *b, int64_t size) {
    if (a == b) {
        return size;
    }
    state->work += (uint64_t)size / BYTES_PER_WORK;
    for (int64_t done = 0; done < size; done += COMPARED_BLOCK) {
        if (memcmp(a + done, b + done, (size_t)bow_min(size - done, COMPARED_BLOCK)) != 0) {
            while (a[done] == b[done]) {
                done++;
            }
            return done;
        }
    }
    return size;
}

static bool shared_bytes_are_equal(comparison *state, bow_string a, bow_string b) {
    if (a.size != b.size || a.size < WORK_WORTH_REMEMBERING) {
        return bow_string_equals(a, b);
    }
    uint64_t start = (uintptr_t)a.data;
    equal_range range = {NULL, NULL, (uintptr_t)b.data - start, start, start + a.size};
    uint64_t work_before = state->work;
    bow_range parts[2];
    find_unknown_parts(parts, state, &range);
    for (const bow_range *part = parts; part < parts + 2; part++) {
        if (compare_bytes(state, a.data + part->start, b.data + part->start, part->length) <
            part->length) {
            return false;
        }
    }
    remember_range(state, &range, work_before);
    return true;
}

/* For slots that other slots may lead to as well. */
static bool shared_slots_are_equal(comparison *state, bow_slot a, bow_slot b, int64_t length) {
    equal_range range = {a.array, b.array, (uint64_t)(b.index - a.index), (uint64_t)a.index,
                         (uint64_t)(a.index + length)};
    uint64_t work_before = state->work;
    bow_range parts[2];
    find_unknown_parts(parts, state, &range);
    for (const bow_range *part = parts; part < parts + 2; part++) {
        if (compare_slots(state, slot_after(a, part->start), slot_after(b, part->start),
                          part->length) < part->length) {
            return false;
        }
    }
    remember_range(state, &range, work_before);
    return true;
}

/* Bits under nulls in `a` do not count, if `validity` is given. */
static int64_t compare_bits(const uint8_t *a, int64_t a_start, const uint8_t *b, int64_t b_start,
                            const uint8_t *validity, int64_t length) {
    /* A growing dictionary's bitmap is compared with a copy of itself after each delta. */
    bool starts_alike = a != b && (a_start | b_start) % 8 == 0 &&
                        memcmp(a + a_start / 8, b + b_start / 8, (size_t)(length / 8)) == 0;
    for (int64_t done = starts_alike ? length / 8 * 8 : 0;
         done < length && (a != b || a_start != b_start); done += 64) {
        int64_t count = bow_min(length - done, 64);
        uint64_t different =
            bow_bits_load(a, a_start + done, count) ^ bow_bits_load(b, b_start + done, count);
        different &= validity ? bow_bits_load(validity, a_start + done, count) : UINT64_MAX;
        if (different != 0) {
            return done + __builtin_ctzll(different);
        }
    }
    return length;
}

static int64_t compare_validity(bow_slot a, bow_slot b, int64_t length) {
    if (a.array->validity && b.array->validity) {
        return compare_bits(a.array->validity, a.index, b.array->validity, b.index, NULL, length);
    }
    bow_slot one = a.array->validity ? a : b;
    return one.array->validity
               ? bow_bits_find(one.array->validity, one.index, one.index + length, false) -
                     one.index
               : length;
}

/* The bytes of the first buffer, `width` to a slot. */
static int64_t compare_fixed(comparison *state, bow_slot a, bow_slot b, int64_t length) {
    int64_t width = a.array->field->width;
    if (width == 0) {
        return length;
    }
    return compare_bytes(state, (const char *)a.array->buffers[0] + a.index * width,
                         (const char *)b.array->buffers[0] + b.index * width, length * width) /
           width;
}

static int64_t offset_of_slot(bow_slot slot, int64_t count) {
    return bow_int_at(slot.array->buffers[0], slot.array->field->width, slot.index + count);
}

/* The sizes first, and then all the contents at once. */
static int64_t compare_by_offsets(comparison *state, bow_slot a, bow_slot b, int64_t length) {
    int64_t a_first = offset_of_slot(a, 0);
    int64_t b_first = offset_of_slot(b, 0);
    int64_t count = 0;
    if (a_first == b_first) {
        count = compare_fixed(state, slot_after(a, 1), slot_after(b, 1), length);
    } else {
        while (count < length &&
               offset_of_slot(a, count + 1) - a_first == offset_of_slot(b, count + 1) - b_first) {
            count++;
        }
        state->work += (uint64_t)count;
    }
    int64_t size = offset_of_slot(a, count) - a_first;
    int64_t same = a.array->field->layout == BOW_LAYOUT_BINARY
                       ? compare_bytes(state, (const char *)a.array->buffers[1] + a_first,
                                       (const char *)b.array->buffers[1] + b_first, size)
                       : compare_slots(state, (bow_slot){a.array->children, a_first},
                                       (bow_slot){b.array->children, b_first}, size);
    while (offset_of_slot(a, count) - a_first > same) {
        count--;
    }
    return count;
}

static bow_slot child_slot(bow_slot slot, int64_t child, int64_t index) {
    return (bow_slot){&slot.array->children[child], index};
}

static bool stands_for_null(bow_slot slot) {
    slot = bow_array_resolve(slot.array, slot.index);
    return bow_array_is_null(slot.array, slot.index);
}

/* One slot of a layout that leads elsewhere. Only a dictionary's may be null. */
static bool targets_are_equal(comparison *state, bow_slot a, bow_slot b) {
    switch (a.array->field->layout) {

    case BOW_LAYOUT_LIST_VIEW: {
        bow_range in_a = bow_array_range(a.array, a.index);
        bow_range in_b = bow_array_range(b.array, b.index);
        return in_a.length == in_b.length &&
               shared_slots_are_equal(state, child_slot(a, 0, in_a.start),
                                      child_slot(b, 0, in_b.start), in_a.length);
    }
    case BOW_LAYOUT_DICTIONARY:
        if (bow_array_is_null(a.array, a.index) || bow_array_is_null(b.array, b.index)) {
            return stands_for_null(a) && stands_for_null(b);
        }
        return shared_slots_are_equal(
            state, (bow_slot){a.array->dictionary, (int64_t)bow_array_uint(a.array, a.index)},
            (bow_slot){b.array->dictionary, (int64_t)bow_array_uint(b.array, b.index)}, 1);
    default: {
        bow_slot in_a = bow_array_member(a.array, a.index);
        bow_slot in_b = bow_array_member(b.array, b.index);
        return in_a.array - a.array->children == in_b.array - b.array->children &&
               shared_slots_are_equal(state, in_a, in_b, 1);
    }
    }
}

static int64_t compare_one_by_one(comparison *state, bow_slot a, bow_slot b, int64_t length) {
    int64_t count = 0;
    while (count < length && targets_are_equal(state, slot_after(a, count), slot_after(b, count))) {
        count++;
    }
    state->work += (uint64_t)count;
    return count;
}

static int64_t compare_views(comparison *state, bow_slot a, bow_slot b, int64_t length) {
    const bow_view *in_a = (const bow_view *)a.array->buffers[0] + a.index;
    const bow_view *in_b = (const bow_view *)b.array->buffers[0] + b.index;
    state->work += (uint64_t)length;
    for (int64_t i = 0; i < length; i++) {
        bool is_equal = in_a[i].inlined.size <= BOW_VIEW_INLINE
                            ? memcmp(&in_a[i].inlined, &in_b[i].inlined, sizeof *in_a) == 0
                            : shared_bytes_are_equal(state, bow_array_bytes(a.array, a.index + i),
                                                     bow_array_bytes(b.array, b.index + i));
        if (!is_equal) {
            return i;
        }
    }
    return length;
}

static int64_t compare_runs(comparison *state, bow_slot a, bow_slot b, int64_t length) {
    int64_t a_run = bow_array_run(a.array, a.index);
    int64_t b_run = bow_array_run(b.array, b.index);
    int64_t count = 0;
    while (count < length &&
           shared_slots_are_equal(state, child_slot(a, 1, a_run), child_slot(b, 1, b_run), 1)) {
        int64_t a_end = bow_array_int(a.array->children, a_run) - a.index;
        int64_t b_end = bow_array_int(b.array->children, b_run) - b.index;
        count = bow_min(a_end, b_end);
        a_run += a_end == count;
        b_run += b_end == count;
    }
    return bow_min(count, length);
}

/* Compares as if no slot were null. */
static int64_t compare_values(comparison *state, bow_slot a, bow_slot b, int64_t length) {
    const bow_field *field = a.array->field;
    switch (field->layout) {
    case BOW_LAYOUT_NULL: return length;
    case BOW_LAYOUT_FIXED: return compare_fixed(state, a, b, length);
    case BOW_LAYOUT_BINARY:
    case BOW_LAYOUT_LIST: return compare_by_offsets(state, a, b, length);
    case BOW_LAYOUT_FIXED_LIST: {
        int64_t size = field->type.size;
        return size == 0 ? length
                         : compare_slots(state, child_slot(a, 0, a.index * size),
                                         child_slot(b, 0, b.index * size), length * size) /
                               size;
    }
    case BOW_LAYOUT_STRUCT:
        for (int64_t i = 0; i < field->n_children; i++) {
            length =
                compare_slots(state, child_slot(a, i, a.index), child_slot(b, i, b.index), length);
        }
        return length;
    case BOW_LAYOUT_VIEW: return compare_views(state, a, b, length);
    case BOW_LAYOUT_RUN_END: return compare_runs(state, a, b, length);
    default: return compare_one_by_one(state, a, b, length);
    }
}

/* The two have the same nulls. */
static int64_t compare_around_nulls(comparison *state, bow_slot a, bow_slot b, int64_t length) {
    const uint8_t *validity = a.array->validity;
    int64_t end = a.index + length;
    int64_t count = 0;
    /* What lies under nulls is mostly the same too, and flat values are quick to try whole. */
    bow_layout layout = a.array->field->layout;
    if (layout == BOW_LAYOUT_FIXED || layout == BOW_LAYOUT_BINARY) {
        count = compare_values(state, a, b, length);
    }
    while (count < length) {
        int64_t start = bow_bits_find(validity, a.index + count, end, true) - a.index;
        int64_t stop = bow_bits_find(validity, a.index + start, end, false) - a.index;
        count = start;
        if (start < stop) {
            count +=
                compare_values(state, slot_after(a, start), slot_after(b, start), stop - start);
        }
        if (count < stop) {
            break;
        }
    }
    return count;
}

/* Whether the arrays are the same memory, and so agree for as long as both last. */
static bool share_all_buffers(const bow_array *a, const bow_array *b) {
    if (a == b) {
        return true;
    }
    if (!a || !b || a->validity != b->validity || a->buffers[0] != b->buffers[0]) {
        return false;
    }
    const bow_field *field = a->field;
    if (field->layout == BOW_LAYOUT_VIEW) {
        const bow_string *in_a = a->buffers[1];
        const bow_string *in_b = b->buffers[1];
        for (int64_t i = 0; in_a != in_b && i < bow_min(a->data_size, b->data_size); i++) {
            if (in_a[i].data != in_b[i].data) {
                return false;
            }
        }
        return true;
    }
    bool are_same = a->buffers[1] == b->buffers[1];
    for (int64_t i = 0; are_same && i < field->n_children; i++) {
        are_same = share_all_buffers(&a->children[i], &b->children[i]);
    }
    return are_same && (!field->dictionary || share_all_buffers(a->dictionary, b->dictionary));
}

/* Where the dictionaries agree, equal indices are enough. They are not needed, though. */
static int64_t compare_encoded(comparison *state, bow_slot a, bow_slot b, int64_t length) {
    const bow_array *in_a = a.array->dictionary;
    const bow_array *in_b = b.array->dictionary;
    int64_t n_values = in_a && in_b ? bow_min(in_a->length, in_b->length) : 0;
    /* A difference is met a second time below, which would double the work at each level. */
    bool is_innermost = a.array->field->dictionary->internal.n_dictionaries == 0;
    int64_t count = 0;
    if (n_values > 0 &&
        (share_all_buffers(in_a, in_b) ||
         (n_values <= length && is_innermost &&
          shared_slots_are_equal(state, (bow_slot){in_a, 0}, (bow_slot){in_b, 0}, n_values)))) {
        count = compare_fixed(state, a, b, compare_validity(a, b, length));
    }
    return count +
           compare_one_by_one(state, slot_after(a, count), slot_after(b, count), length - count);
}

static int64_t compare_slots(comparison *state, bow_slot a, bow_slot b, int64_t length) {
    if (length == 0 || (a.index == b.index && share_all_buffers(a.array, b.array))) {
        return length;
    }
    bow_layout layout = a.array->field->layout;
    state->work += 1 + (a.array->validity || layout == BOW_LAYOUT_BITS ? (uint64_t)length / 64 : 0);
    if (layout == BOW_LAYOUT_DICTIONARY) {
        return compare_encoded(state, a, b, length);
    }
    length = compare_validity(a, b, length);
    if (layout == BOW_LAYOUT_BITS) {
        return compare_bits(a.array->buffers[0], a.index, b.array->buffers[0], b.index,
                            a.array->validity, length);
    }
    return a.array->validity && b.array->validity ? compare_around_nulls(state, a, b, length)
                                                  : compare_values(state, a, b, length);
}

int64_t bow_array_common_length(const bow_array *a, int64_t a_start, const bow_array *b,
                                int64_t b_start, int64_t length) {
    comparison state;
    state.work = state.n_remembered = 0;
    return compare_slots(&state, (bow_slot){a, a_start}, (bow_slot){b, b_start}, length);
}

bool bow_array_equals(const bow_array *a, const bow_array *b) {
    return a->length == b->length &&
           bow_field_match(a->field, b->field, BOW_MATCH_TYPE, NULL) == BOW_OK &&
           bow_array_common_length(a, 0, b, 0, a->length) == a->length;
}

bool bow_table_equals(const bow_table *a, const bow_table *b) {
    if (a->length != b->length ||
        bow_field_match(a->field, b->field, BOW_MATCH_TYPE, NULL) != BOW_OK) {
        return false;
    }
    for (int64_t row = 0; row < a->length;) {
        bow_slot in_a = bow_table_locate(a, row);
        bow_slot in_b = bow_table_locate(b, row);
        int64_t length = bow_min(in_a.array->length - in_a.index, in_b.array->length - in_b.index);
        if (bow_array_common_length(in_a.array, in_a.index, in_b.array, in_b.index, length) <
            length) {
            return false;
        }
        row += length;
    }
    return true;
}
