/* Rewriting indices for the merged dictionary. */
#include "builder/merger_state.h"

#include "builder/tree.h"

bool bow_merger_keeps_indices(const bow_merger *merger) {
    return merger->n_same == merger->source->length;
}

static int64_t highest_index(const bow_field *field) {
    bool has_top_bit = bow_type_is_unsigned(field->type.index) && field->width < 8;
    return has_top_bit ? bow_signed_limit(field->width) * 2 + 1 : bow_signed_limit(field->width);
}

bow_status bow_merger_check_index(const bow_merger *merger, int64_t index, bow_error *error) {
    if (index > highest_index(merger->field)) {
        return BOW_FAIL(error, BOW_OVERFLOW,
                        "the dictionary needs the index %" PRId64 ", which is too high for %s",
                        index, bow_type_name(merger->field->type.index));
    }
    return BOW_OK;
}

/* Returns the highest index that it wrote. */
BOW_SPECIALIZE int64_t translate_indices(void *to, const bow_merger *merger, const bow_array *array,
                                         bow_range range, int32_t width) {
    const int64_t *map = merger->map.size > 0 ? (const int64_t *)merger->map.data : NULL;
    const void *from = array->buffers[0];
    const uint8_t *validity = array->validity;
    int64_t n_same = merger->n_same;
    int64_t highest = 0;
    for (int64_t i = 0; i < range.length; i++) {
        int64_t index = 0;
        if (!validity || bow_bit_get(validity, range.start + i)) {
            index = (int64_t)bow_uint_at(from, width, range.start + i);
            if (index >= n_same) {
                index = map ? map[index - n_same] : index + merger->shift;
            }
        }
        highest = bow_max(highest, index);
        bow_int_put(to, width, i, index);
    }
    return highest;
}

bow_status bow_merger_translate(void *to, const bow_merger *merger, const bow_array *array,
                                bow_range range, bow_error *error) {
    int32_t width = merger->field->width;
    int64_t highest = width == 4   ? translate_indices(to, merger, array, range, 4)
                      : width == 1 ? translate_indices(to, merger, array, range, 1)
                                   : translate_indices(to, merger, array, range, width);
    return bow_merger_check_index(merger, highest, error);
}

static bow_status fill_encoded_node(bow_array *node, bow_merger *merger, const bow_array *array,
                                    bow_error *error) {
    bow_arena *arena = &node->internal.block->arena;
    node->length = array->length;
    node->null_count = array->null_count;
    node->validity = array->validity;
    node->buffers[0] = array->buffers[0];
    BOW_TRY(bow_arena_hold(arena, bow_array_owner(array), error));
    if (!bow_merger_keeps_indices(merger)) {
        void *indices = bow_arena_take_array(arena, array->length, (size_t)node->field->width);
        if (!indices) {
            return BOW_FAIL_NO_MEMORY(error);
        }
        node->buffers[0] = indices;
        BOW_TRY(bow_merger_translate(indices, merger, array, (bow_range){0, array->length}, error));
    }
    const bow_array *dictionary = NULL;
    BOW_TRY(bow_merger_dictionary(&dictionary, merger, error));
    bow_status status = bow_node_set_dictionary(node, dictionary, error);
    bow_array_release(dictionary);
    return status;
}

bow_status bow_merger_encode(const bow_array **out, bow_merger *merger, const bow_array *array,
                             bow_error *error) {
    *out = NULL;
    BOW_TRY(bow_merger_absorb(merger, array->dictionary, error));
    if (array->dictionary == merger->merged) {
        *out = bow_array_retain(array);
        return BOW_OK;
    }
    int64_t capacity = bow_merger_keeps_indices(merger) ? 0 : array->length * array->field->width;
    bow_block *block = bow_block_create(array->field, &merger->allocator, capacity);
    return bow_block_finish(out, block,
                            block ? fill_encoded_node(block->nodes, merger, array, error)
                                  : BOW_FAIL_NO_MEMORY(error));
}
