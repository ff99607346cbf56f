/* Finding and clearing junk under nulls. */
#include "validate/under_nulls.h"

#include "validate/checks.h"
#include "validate/validate.h"

static bool null_text_is_empty(const bow_array *node) {
    return bow_kernels()->nulls_are_empty(node->buffers[0], node->field->width, node->validity,
                                          node->length);
}

void bow_zero_null_text(const bow_array *node) {
    if (null_text_is_empty(node)) {
        return;
    }
    const void *offsets = node->buffers[0];
    int32_t width = node->field->width;
    for (int64_t row = 0; row < node->length;) {
        int64_t first_null = bow_bits_find(node->validity, row, node->length, false);
        row = bow_bits_find(node->validity, first_null, node->length, true);
        /* Offsets that were only trusted must not lead a write astray. */
        int64_t start = bow_max(bow_int_at(offsets, width, first_null), 0);
        int64_t end = bow_min(bow_int_at(offsets, width, row), node->data_size);
        if (start < end) {
            memset((char *)node->buffers[1] + start, 0, (size_t)(end - start));
        }
    }
}

/* Writers often leave old values under nulls. Those do no harm, and are not worth a copy. */
static bool passes_without_bitmap(bow_rows_check *check, const bow_array *node) {
    bow_array unmasked = *node;
    unmasked.validity = NULL;
    unmasked.null_count = 0;
    return check(&unmasked, (bow_range){0, node->length}, NULL) == BOW_OK;
}

static bow_status take_own_copy(bow_array *node, int buffer, int64_t size, bow_error *error) {
    const void *copy = bow_arena_copy(&node->internal.block->arena, node->buffers[buffer], size);
    if (!copy) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    node->buffers[buffer] = copy;
    return BOW_OK;
}

static bow_status clear_own_junk(bow_array *node, bow_error *error) {
    const bow_kernel_table *kernels = bow_kernels();
    int32_t width = node->field->width;
    if (node->field->layout == BOW_LAYOUT_VIEW) {
        if (!kernels->nulls_are_zero(node->buffers[0], width, node->validity, node->length) &&
            !passes_without_bitmap(bow_check_views, node)) {
            BOW_TRY(take_own_copy(node, 0, node->length * width, error));
            kernels->copy_masked((void *)node->buffers[0], node->buffers[0], width, node->validity,
                                 node->length);
        }
    } else if (bow_type_is_text(node->field->type.id) && !null_text_is_empty(node) &&
               !passes_without_bitmap(bow_check_text, node)) {
        bow_range span = bow_offsets_span(node);
        node->data_size = span.start + span.length;
        BOW_TRY(take_own_copy(node, 1, node->data_size, error));
        bow_zero_null_text(node);
    }
    return BOW_OK;
}

static bow_status clear_junk_in_tree(bow_array *node, bow_error *error) {
    if (node->validity) {
        BOW_TRY(clear_own_junk(node, error));
    }
    for (int64_t i = 0; i < node->field->n_children; i++) {
        if (node->children[i].validity || node->field->children[i].n_children > 0) {
            BOW_TRY(clear_junk_in_tree(bow_node_child(node, i), error));
        }
    }
    return BOW_OK;
}

bow_status bow_validate_and_clear_junk(bow_array *root, const bow_options *options,
                                       bow_error *error) {
    BOW_TRY(bow_validate_tree(root, options, error));
    return options->validation == BOW_VALIDATE_TRUSTED ? BOW_OK : clear_junk_in_tree(root, error);
}
