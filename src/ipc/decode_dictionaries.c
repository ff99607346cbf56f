/* Dictionaries by id: replacement, deltas, and dictionaries inside dictionaries. */
#include "ipc/decode_dictionaries.h"

#include "validate/under_nulls.h"

#include <stdlib.h>

static int compare_held_ids(const void *left, const void *right) {
    const bow_ipc_held_dictionary *a = left;
    const bow_ipc_held_dictionary *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static int compare_held_dictionaries(const void *left, const void *right) {
    const bow_ipc_held_dictionary *a = left;
    const bow_ipc_held_dictionary *b = right;
    return a->id != b->id ? compare_held_ids(a, b) : (a->first > b->first) - (a->first < b->first);
}

bow_ipc_held_dictionary *bow_ipc_dictionary_find(const bow_ipc_dictionary_set *set, int64_t id) {
    bow_ipc_held_dictionary key = {.id = id};
    return set->count == 0
               ? NULL
               : bsearch(&key, set->held, (size_t)set->count, sizeof key, compare_held_ids);
}

/* No type holds itself, so this also refuses an id that occurs within its own values. */
static bow_status check_shared_id(const bow_ipc_held_dictionary *held, const bow_field *field,
                                  bow_error *error) {
    bow_status status =
        bow_field_match(held->plan.stored, field->dictionary, BOW_MATCH_TYPE, error);
    if (status != BOW_OK) {
        bow_error_prefix(error, "the fields that share dictionary %" PRId64 " differ in type",
                         held->id);
    }
    return status;
}

/* Leaves one entry for each id, and points the encoded fields at theirs. */
static bow_status group_encoded_fields(bow_ipc_dictionary_set *set, bow_ipc_encoded_field *encoded,
                                       bow_error *error) {
    for (int64_t i = 0; i < set->n_encoded; i++) {
        set->held[i] = (bow_ipc_held_dictionary){.id = encoded[i].id, .first = &encoded[i]};
    }
    qsort(set->held, (size_t)set->n_encoded, sizeof *set->held, compare_held_dictionaries);
    bow_ipc_held_dictionary *held = NULL;
    for (int64_t i = 0; i < set->n_encoded; i++) {
        bow_ipc_encoded_field *user = &encoded[set->held[i].first - encoded];
        if (held && held->id == user->id) {
            BOW_TRY(check_shared_id(held, user->field, error));
        } else {
            held = &set->held[set->count++];
            *held = (bow_ipc_held_dictionary){
                .id = user->id,
                .first = user,
                .plan = bow_ipc_plan_whole(user->field->dictionary, false),
                .waiting = {.allocator = set->options->allocator},
            };
        }
        user->dictionary = held;
    }
    return BOW_OK;
}

static void mark_needed_dictionaries(const bow_ipc_encoded_field *encoded, int64_t count) {
    for (int64_t i = 0; i < count; i += 1 + encoded[i].n_inside) {
        bow_ipc_held_dictionary *held = encoded[i].dictionary;
        if (!held->is_needed) {
            held->is_needed = true;
            mark_needed_dictionaries(held->first + 1, held->first->n_inside);
        }
    }
}

bow_status bow_ipc_dictionaries_init(bow_ipc_dictionary_set *set, bow_ipc_stored_schema *stored,
                                     const bow_ipc_plan *batch_plan, const bow_options *options,
                                     bow_arena *arena, bow_error *error) {
    bow_ipc_encoded_field *encoded = (bow_ipc_encoded_field *)stored->encoded.data;
    set->options = options;
    set->batch_plan = batch_plan;
    set->encoded = encoded;
    set->n_encoded = (int64_t)(stored->encoded.size / sizeof *encoded);
    if (set->n_encoded == 0) {
        return BOW_OK;
    }
    int64_t n_columns = stored->schema->n_children;
    int64_t *first = bow_arena_take_array(arena, n_columns + 1, sizeof *first);
    set->held = bow_arena_take_array(arena, set->n_encoded, sizeof *set->held);
    if (!first || !set->held) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t column = 0, i = 0; column <= n_columns; column++) {
        while (i < set->n_encoded && encoded[i].column < column) {
            i++;
        }
        first[column] = i;
    }
    set->first_encoded = first;
    BOW_TRY(bow_tally_create(&set->old_bitmaps, arena, error));
    BOW_TRY(group_encoded_fields(set, encoded, error));

    if (!batch_plan->picks) {
        mark_needed_dictionaries(encoded, set->n_encoded);
        return BOW_OK;
    }
    for (int64_t i = 0; i < batch_plan->n_picks; i++) {
        int64_t column = batch_plan->picks[i].column;
        mark_needed_dictionaries(encoded + first[column], first[column + 1] - first[column]);
    }
    return BOW_OK;
}

typedef struct waiting_values {
    bow_block *block;
    bool is_delta;
} waiting_values;

static void drop_waiting_values(bow_ipc_held_dictionary *held) {
    const waiting_values *waiting = (const waiting_values *)held->waiting.data;
    for (size_t i = 0; i < held->waiting.size / sizeof *waiting; i++) {
        bow_block_release(waiting[i].block);
    }
    bow_buffer_release(&held->waiting);
}

void bow_ipc_dictionary_clear(bow_ipc_dictionary_set *set, bow_ipc_held_dictionary *held) {
    drop_waiting_values(held);
    bow_growing_release(held->growing);
    bow_array_release(held->values);
    set->size -= held->size;
    held->growing = NULL;
    held->values = NULL;
    held->size = held->n_slots = 0;
    held->has_bitmap = false;
    held->was_sent = false;
}

void bow_ipc_dictionaries_clear(bow_ipc_dictionary_set *set) {
    for (; set->listed; set->listed = set->listed->next_listed) {
        bow_ipc_dictionary_clear(set, set->listed);
        set->listed->is_listed = false;
    }
}

static void list_held_dictionary(bow_ipc_dictionary_set *set, bow_ipc_held_dictionary *held) {
    if (!held->is_listed) {
        held->is_listed = true;
        held->next_listed = set->listed;
        set->listed = held;
    }
}

void bow_ipc_dictionary_restore(bow_ipc_dictionary_set *set, bow_ipc_held_dictionary *held,
                                const bow_array *values, int64_t size) {
    bow_ipc_dictionary_clear(set, held);
    held->size = size;
    set->size += size;
    held->values = bow_array_retain(values);
    held->was_sent = true;
}

/* `*next` is the next encoded field that the walk will meet. */
static bow_status bind_node(bow_ipc_dictionary_set *set, bow_array *node,
                            const bow_ipc_encoded_field **next, bow_error *error) {
    const bow_field *field = node->field;
    if (field->dictionary) {
        bow_ipc_held_dictionary *held = (*next)->dictionary;
        *next += 1 + (*next)->n_inside;
        if (!held->was_sent && node->null_count >= 0 && node->null_count < node->length) {
            return BOW_FAIL(error, BOW_INVALID, "its dictionary, id %" PRId64 ", is missing",
                            held->id);
        }
        BOW_TRY(bow_ipc_dictionary_settle(set, held, error));
        return bow_node_set_dictionary(node, held->values, error);
    }
    const bow_ipc_plan *plan = set->batch_plan;
    for (int64_t i = 0; i < field->n_children; i++) {
        if (field->children[i].internal.n_dictionaries == 0) {
            continue;
        }
        if (field == plan->field && plan->picks) {
            *next = set->encoded + set->first_encoded[plan->picks[plan->pick_of_column[i]].column];
        }
        bow_status status = bind_node(set, bow_node_child(node, i), next, error);
        if (status != BOW_OK) {
            bow_error_in_column(error, field->children[i].name, i);
            return status;
        }
    }
    return BOW_OK;
}

bow_status bow_ipc_dictionaries_bind(bow_ipc_dictionary_set *set, bow_array *batch,
                                     bow_error *error) {
    const bow_ipc_encoded_field *next = set->encoded;
    return bind_node(set, batch, &next, error);
}

/* Gives the length of the longest node that could have a bitmap. */
static int64_t note_bitmaps(bow_ipc_held_dictionary *held, const bow_array *node) {
    int64_t longest = bow_layout_of(node->field)->has_validity ? node->length : 0;
    held->has_bitmap |= node->validity != NULL;
    for (int64_t i = 0; i < node->field->n_children; i++) {
        longest = bow_max(longest, note_bitmaps(held, &node->children[i]));
    }
    return longest;
}

static bow_status check_joined_bitmaps(bow_ipc_held_dictionary *held, waiting_values update,
                                       bow_error *error) {
    enum { UNBACKED_BITMAP_BYTES = 64 << 10 };
    held->n_slots = bow_saturating_add(held->n_slots, note_bitmaps(held, update.block->nodes));
    if (update.is_delta && held->has_bitmap &&
        held->n_slots / 8 - UNBACKED_BITMAP_BYTES > held->size) {
        return BOW_FAIL(error, BOW_LIMIT,
                        "with its deltas it would need a bitmap for %" PRId64
                        " slots, which take no bytes in the input",
                        held->n_slots);
    }
    return BOW_OK;
}

/* Otherwise the export of each batch would make its own copy of the dictionary. */
static bow_status align_for_export(bow_array *node, bow_error *error) {
    if (bow_node_lacks_wide_alignment(node)) {
        node->buffers[0] = bow_arena_copy(&node->internal.block->arena, node->buffers[0],
                                          node->length * node->field->width);
        if (!node->buffers[0]) {
            return BOW_FAIL_NO_MEMORY(error);
        }
    }
    for (int64_t i = 0; i < node->field->n_children; i++) {
        BOW_TRY(align_for_export(bow_node_child(node, i), error));
    }
    return BOW_OK;
}

static bow_status apply_dictionary_values(bow_ipc_dictionary_set *set,
                                          bow_ipc_held_dictionary *held, waiting_values update,
                                          bow_error *error) {
    bow_array *values = update.block->nodes;
    if (held->first->n_inside > 0) {
        const bow_ipc_encoded_field *next = held->first + 1;
        BOW_TRY(bind_node(set, values, &next, error));
    }
    BOW_TRY(bow_validate_and_clear_junk(values, set->options, error));
    BOW_TRY(check_joined_bitmaps(held, update, error));
    if (!update.is_delta) {
        BOW_TRY(align_for_export(values, error));
        held->values = bow_array_retain(values);
        return BOW_OK;
    }
    if (values->length == 0) {
        return BOW_OK;
    }
    if (!held->growing) {
        BOW_TRY(bow_growing_create(&held->growing, values->field, set->old_bitmaps,
                                   &set->options->allocator, error));
        BOW_TRY(bow_growing_append(held->growing, held->values, error));
    }
    bow_array_release(held->values);
    held->values = NULL;
    BOW_TRY(bow_growing_append(held->growing, values, error));
    return bow_check_old_bitmaps(set->old_bitmaps, set->size, error);
}

/* After a failure nothing is known of the values, so the dictionary counts as missing. */
static bow_status apply_waiting_values(bow_ipc_dictionary_set *set, bow_ipc_held_dictionary *held,
                                       bow_error *error) {
    const waiting_values *waiting = (const waiting_values *)held->waiting.data;
    for (size_t i = 0; i < held->waiting.size / sizeof *waiting; i++) {
        bow_status status = apply_dictionary_values(set, held, waiting[i], error);
        if (status != BOW_OK) {
            bow_ipc_dictionary_clear(set, held);
            return status;
        }
    }
    drop_waiting_values(held);
    return BOW_OK;
}

bow_status bow_ipc_dictionary_settle(bow_ipc_dictionary_set *set, bow_ipc_held_dictionary *held,
                                     bow_error *error) {
    if (held->waiting.size > 0) {
        bow_status status = apply_waiting_values(set, held, error);
        if (status != BOW_OK) {
            bow_error_prefix(error, "dictionary %" PRId64, held->id);
            return status;
        }
    }
    if (held->values) {
        return BOW_OK;
    }
    list_held_dictionary(set, held);
    return held->growing
               ? bow_growing_snapshot(&held->values, held->growing, error)
               : bow_array_empty(&held->values, held->plan.field, &set->options->allocator, error);
}

static bow_status admit_dictionary_values(bow_ipc_dictionary_set *set,
                                          bow_ipc_held_dictionary *held, waiting_values update,
                                          int64_t size, bow_error *error) {
    if (!update.is_delta) {
        bow_ipc_dictionary_clear(set, held);
    } else if (!held->was_sent) {
        return BOW_FAIL(error, BOW_INVALID, "a delta has no earlier values to add to");
    }
    BOW_TRY(bow_ipc_check_limit("the dictionaries' size", set->size + size, "dictionary_bytes",
                                set->options->limits.dictionary_bytes, error));
    BOW_TRY(bow_buffer_append(&held->waiting, &update, sizeof update, error));
    list_held_dictionary(set, held);
    held->was_sent = true;
    held->size += size;
    set->size += size;
    return BOW_OK;
}

bow_status bow_ipc_dictionary_update(bow_ipc_dictionary_set *set, bow_ipc_held_dictionary *held,
                                     bow_block *block, int64_t size, bool is_delta,
                                     bow_error *error) {
    bow_status status =
        admit_dictionary_values(set, held, (waiting_values){block, is_delta}, size, error);
    if (status != BOW_OK) {
        bow_block_release(block);
        return status;
    }
    return held->first->n_inside > 0 ? BOW_OK : apply_waiting_values(set, held, error);
}
