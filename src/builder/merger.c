/* Merging dictionaries. Values are hashed only when a dictionary is neither the one before, nor
 * the merged one, nor one of those with more at its end. */
#include "builder/merger_state.h"

#include "builder/gather.h"
#include "validate/validate.h"

/* A dictionary may hold a value twice. So where finding an equal one could take time out of all
 * proportion to the input, the search is given up and the value counts as new. */
enum {
    MOST_SIZELESS_VALUES = 1 << 16, /* in a dictionary whose length is not backed by bytes */
    MOST_LONG_COMPARISONS = 1024,   /* of values that were too long to hash whole */
    MOST_COLLISIONS = 16,           /* for one value */
};

bow_status bow_merger_create(bow_merger **out, const bow_field *field,
                             const bow_allocator *allocator, bow_error *error) {
    bow_merger *merger = *out = bow_allocate(allocator, sizeof *merger);
    if (!merger) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    *merger = (bow_merger){
        .field = bow_field_retain(field), .allocator = *allocator, .map.allocator = *allocator};
    return BOW_OK;
}

bow_status bow_builder_need_merger(bow_builder *builder, bow_error *error) {
    if (!builder->merger) {
        BOW_TRY(bow_merger_create(&builder->merger, builder->field, bow_builder_allocator(builder),
                                  error));
        builder->merger->copies = builder->tree->copies_dictionaries;
        builder->merger->old_bitmaps = builder->tree->old_bitmaps;
    }
    return BOW_OK;
}

static void empty_merger(bow_merger *merger) {
    bow_array_release(merger->merged);
    bow_array_release(merger->source);
    bow_builder_release(merger->values);
    bow_hash_table_release(&merger->table, &merger->allocator);
    bow_buffer_release(&merger->map);
    *merger = (bow_merger){.field = merger->field,
                           .allocator = merger->allocator,
                           .copies = merger->copies,
                           .old_bitmaps = merger->old_bitmaps,
                           .map.allocator = merger->allocator};
}

void bow_merger_release(bow_merger *merger) {
    if (merger) {
        empty_merger(merger);
        bow_field_release(merger->field);
        bow_free(&merger->allocator, merger, sizeof *merger);
    }
}

static void replace_array(const bow_array **held, const bow_array *array) {
    const bow_array *old = *held;
    *held = array ? bow_array_retain(array) : NULL;
    bow_array_release(old);
}

const bow_array *bow_merger_peek(bow_merger *merger) {
    return merger->values && !merger->merged ? merger->values->peeked : merger->merged;
}

bow_status bow_merger_dictionary(const bow_array **out, bow_merger *merger, bow_error *error) {
    if (!merger->merged && !merger->values) {
        return bow_array_empty(out, merger->field->dictionary, &merger->allocator, error);
    }
    if (!merger->merged) {
        BOW_TRY(bow_builder_snapshot(&merger->merged, merger->values, error));
    }
    *out = bow_array_retain(merger->merged);
    return BOW_OK;
}

static bow_status start_values(bow_merger *merger, bow_error *error) {
    bow_builder *values = NULL;
    BOW_TRY(bow_builder_start(&values, merger->field->dictionary, &merger->allocator, error));
    values->tree->copies_dictionaries = merger->copies;
    values->tree->old_bitmaps = merger->old_bitmaps;
    values->tree->spare_bits = BOW_SPARE_BITS_OF_DICTIONARY;
    bow_status status =
        bow_gather_range(values, merger->merged, (bow_range){0, merger->length}, error);
    if (status == BOW_OK) {
        merger->values = values;
    } else {
        bow_builder_release(values);
    }
    return status;
}

/* After a failure the merged dictionary is as it was. */
static bow_status add_values(bow_merger *merger, const bow_array *array,
                             const bow_selection *selection, bow_error *error) {
    if (selection->length == 0) {
        return BOW_OK;
    }
    if (!merger->values) {
        BOW_TRY(start_values(merger, error));
    }
    replace_array(&merger->merged, NULL);
    bow_builder_set_mark(merger->values);
    bow_status status = bow_gather(merger->values, array, selection, error);
    if (status != BOW_OK) {
        bow_builder_roll_back(merger->values);
    }
    merger->length = bow_builder_peek(merger->values)->length;
    return status;
}

static bow_status add_tail(bow_merger *merger, const bow_array *array, int64_t start,
                           bow_error *error) {
    bow_selection tail;
    bow_selection_init(&tail, &merger->allocator);
    BOW_TRY(bow_selection_add(&tail, start, array->length - start, error));
    return add_values(merger, array, &tail, error);
}

static bool slots_are_equal(const bow_array *a, int64_t i, const bow_array *b, int64_t j) {
    bow_layout layout = a->field->layout;
    if ((layout == BOW_LAYOUT_BINARY || layout == BOW_LAYOUT_FIXED) && !a->validity &&
        !b->validity) {
        return bow_string_equals(bow_array_bytes(a, i), bow_array_bytes(b, j));
    }
    return bow_array_common_length(a, i, b, j, 1) == 1;
}

/* The index of a value equal to a slot of `array`. With none, the slot is entered as `fresh`, which
 * is then the result. Indices past the merged dictionary stand for the slots in `pending`. */
static bow_status look_up_value(int64_t *index, bow_merger *merger, bow_slot slot, int64_t fresh,
                                const int64_t *pending, bow_error *error) {
    bow_hash_table *table = &merger->table;
    BOW_TRY(bow_hash_table_reserve(table, &merger->allocator, error));
    /* The seed keeps an input from choosing its collisions. No result depends on it. */
    bool is_sampled = false;
    uint64_t hash = bow_hash_slot(&is_sampled, slot, (uintptr_t)merger);
    *index = fresh;
    for (uint64_t place = hash, n_collisions = 0; n_collisions < MOST_COLLISIONS; place++) {
        bow_hash_entry *entry = &table->entries[place & table->mask];
        if (entry->index < 0) {
            *entry = (bow_hash_entry){hash, fresh};
            table->count++;
            break;
        }
        if (entry->hash != hash) {
            continue;
        }
        if (is_sampled && merger->n_long_comparisons++ >= MOST_LONG_COMPARISONS) {
            break;
        }
        bow_slot known = {bow_merger_peek(merger), entry->index};
        if (pending && entry->index >= merger->length) {
            known = (bow_slot){slot.array, pending[entry->index - merger->length]};
        }
        if (slots_are_equal(known.array, known.index, slot.array, slot.index)) {
            *index = entry->index;
            break;
        }
        n_collisions++;
    }
    return BOW_OK;
}

static bool is_too_long_to_hash(const bow_array *array) {
    return array->length > MOST_SIZELESS_VALUES && bow_array_is_sizeless(array, true);
}

static bow_status hash_merged_values(bow_merger *merger, bow_error *error) {
    if (merger->n_hashed < merger->length && is_too_long_to_hash(bow_merger_peek(merger))) {
        merger->n_hashed = merger->length;
    }
    for (int64_t index = 0; merger->n_hashed < merger->length; merger->n_hashed++) {
        bow_slot slot = {bow_merger_peek(merger), merger->n_hashed};
        BOW_TRY(look_up_value(&index, merger, slot, slot.index, NULL, error));
    }
    merger->n_long_comparisons = 0;
    return BOW_OK;
}

static bool is_ordered(const bow_merger *merger) {
    return (merger->field->flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
}

static BOW_COLD bow_status fail_on_order(bow_error *error) {
    return BOW_FAIL(error, BOW_OVERFLOW,
                    "ordered dictionaries cannot be merged, as their orders disagree");
}

static int64_t n_mapped(const bow_merger *merger) {
    return (int64_t)(merger->map.size / sizeof(int64_t));
}

/* Extends the map to the end of `dictionary`, selecting the values that are new. */
static bow_status map_by_hashing(bow_selection *fresh, bow_buffer *pending, bow_merger *merger,
                                 const bow_array *dictionary, bow_error *error) {
    BOW_TRY(hash_merged_values(merger, error));
    int64_t known = n_mapped(merger);
    int64_t previous =
        known > 0 ? ((const int64_t *)merger->map.data)[known - 1] : merger->n_same - 1;
    for (int64_t i = merger->n_same + known; i < dictionary->length; i++) {
        int64_t next = merger->length + fresh->length;
        int64_t index = 0;
        BOW_TRY(look_up_value(&index, merger, (bow_slot){dictionary, i}, next,
                              (const int64_t *)pending->data, error));
        if (index == next) {
            BOW_TRY(bow_selection_add(fresh, i, 1, error));
            BOW_TRY(bow_buffer_append(pending, &i, sizeof i, error));
        }
        if (index < previous && is_ordered(merger)) {
            return fail_on_order(error);
        }
        BOW_TRY(bow_buffer_append(&merger->map, &index, sizeof index, error));
        previous = index;
    }
    return BOW_OK;
}

static bow_status merge_by_hashing(bow_merger *merger, const bow_array *dictionary,
                                   bow_error *error) {
    if (is_too_long_to_hash(dictionary) || merger->length > INT64_MAX / 2) {
        merger->map.size = 0;
        merger->shift = merger->length - merger->n_same;
        return is_ordered(merger) ? fail_on_order(error)
                                  : add_tail(merger, dictionary, merger->n_same, error);
    }
    bow_buffer pending = {.allocator = merger->allocator};
    bow_selection fresh;
    bow_selection_init(&fresh, &merger->allocator);
    bow_status status = map_by_hashing(&fresh, &pending, merger, dictionary, error);
    if (status == BOW_OK) {
        status = add_values(merger, dictionary, &fresh, error);
    }
    merger->n_hashed = merger->length;
    bow_selection_release(&fresh);
    bow_buffer_release(&pending);
    return status;
}

/* Keeps what is known about the values that `dictionary` starts with, as the last source did. */
static void keep_known_values(bow_merger *merger, const bow_array *dictionary) {
    int64_t known = 0;
    if (merger->source) {
        int64_t most = bow_min(merger->n_same + n_mapped(merger), dictionary->length);
        known = bow_array_common_length(merger->source, 0, dictionary, 0, most);
    }
    merger->n_same = bow_min(merger->n_same, known);
    merger->map.size = (size_t)(known - merger->n_same) * sizeof(int64_t);
    merger->shift = 0;
    int64_t comparable = bow_min(merger->length, dictionary->length) - known;
    if (merger->map.size == 0 && comparable > 0) {
        merger->n_same +=
            bow_array_common_length(bow_merger_peek(merger), known, dictionary, known, comparable);
    }
}

static bool is_start_of_source(const bow_merger *merger) {
    return merger->n_same == merger->length && merger->map.size == 0;
}

void bow_merger_carry_over(bow_merger *merger) {
    merger->is_carried_over = true;
    if (merger->has_failed || !is_start_of_source(merger)) {
        empty_merger(merger);
    }
}

static bow_status absorb_dictionary(bow_merger *merger, const bow_array *dictionary,
                                    bow_error *error) {
    if (dictionary == merger->source) {
        return BOW_OK;
    }
    keep_known_values(merger, dictionary);
    if (merger->is_carried_over && !is_start_of_source(merger)) {
        empty_merger(merger);
    }
    bool only_grew = is_start_of_source(merger);
    if (only_grew && !merger->values && !merger->copies) {
        if (!merger->merged || dictionary->length > merger->length) {
            replace_array(&merger->merged, dictionary);
        }
        merger->n_same = merger->length = dictionary->length;
    } else if (only_grew) {
        BOW_TRY(add_tail(merger, dictionary, merger->n_same, error));
        merger->n_same = dictionary->length;
    } else if (merger->n_same + n_mapped(merger) < dictionary->length) {
        BOW_TRY(merge_by_hashing(merger, dictionary, error));
    }
    replace_array(&merger->source, dictionary);
    return BOW_OK;
}

bow_status bow_merger_absorb(bow_merger *merger, const bow_array *dictionary, bow_error *error) {
    bow_status status = absorb_dictionary(merger, dictionary, error);
    /* A first array must be taken, though its new values may not join those carried over. */
    if (status == BOW_OVERFLOW && merger->is_carried_over) {
        empty_merger(merger);
        status = absorb_dictionary(merger, dictionary, error);
    }
    merger->has_failed |= status != BOW_OK;
    merger->is_carried_over = false;
    return status;
}

void bow_merger_forget_source(bow_merger *merger) {
    if (merger->source && bow_owner_is_unique(bow_array_owner(merger->source))) {
        replace_array(&merger->source, NULL);
    }
    if (merger->values) {
        bow_builder_forget_sources(merger->values);
    }
}

bow_status bow_merger_intern(int64_t *index, bow_merger *merger, const bow_array *array,
                             bow_error *error) {
    BOW_TRY(hash_merged_values(merger, error));
    BOW_TRY(look_up_value(index, merger, (bow_slot){array, 0}, merger->length, NULL, error));
    BOW_TRY(bow_merger_check_index(merger, *index, error));
    if (*index == merger->length) {
        BOW_TRY(add_tail(merger, array, 0, error));
        merger->n_hashed = merger->length;
        merger->has_unchecked = true;
    }
    return BOW_OK;
}

bow_status bow_merger_validate(bow_merger *merger, const bow_options *options, bow_error *error) {
    if (!merger->has_unchecked) {
        return BOW_OK;
    }
    const bow_array *dictionary = NULL;
    BOW_TRY(bow_merger_dictionary(&dictionary, merger, error));
    bow_status status = bow_validate_tree(dictionary->internal.block->nodes, options, error);
    if (status != BOW_OK) {
        bow_error_prefix(error, "in the dictionary");
    }
    bow_array_release(dictionary);
    return status;
}
