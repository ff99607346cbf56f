/* Arrays over a caller's buffers. */
#include "array/slice.h"
#include "base/options.h"
#include "validate/validate.h"

static bow_status check_part_size(const char *what, bow_string part, int64_t needed,
                                  bow_error *error) {
    if (needed < 0) {
        return BOW_FAIL(error, BOW_INVALID, "the size of the %s overflows 64 bits", what);
    }
    if (part.size < (uint64_t)needed) {
        return BOW_FAIL(error, BOW_INVALID, "the %s has %zu bytes, but needs %" PRId64, what,
                        part.size, needed);
    }
    return BOW_OK;
}

static bow_status wrap_view_data(bow_array *node, const bow_string *parts, int64_t count,
                                 bow_error *error) {
    bow_string *data = bow_arena_take_array(&node->internal.block->arena, count, sizeof *data);
    if (!data) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < count; i++) {
        data[i] = parts[i].size > 0 ? parts[i] : (bow_string){(const char *)bow_zeros, 0};
    }
    node->buffers[1] = data;
    node->data_size = count;
    return BOW_OK;
}

static bow_status wrap_buffer(bow_array *node, int index, bow_string part, bow_error *error) {
    bow_buffer_kind kind = bow_layout_of(node->field)->buffers[index];
    int64_t size = node->length > 0 ? bow_buffer_size(node->field, kind, node->length) : 0;
    BOW_TRY(check_part_size(kind == BOW_BUFFER_OFFSETS ? "offsets buffer" : "buffer", part, size,
                            error));
    if (kind == BOW_BUFFER_DATA) {
        size = node->data_size = (int64_t)part.size;
    }
    return bow_node_set_buffer(node, index, part.data, size, error);
}

static bow_status wrap_buffers(bow_array *node, const bow_array_parts *parts, bow_error *error) {
    const bow_layout_info *layout = bow_layout_of(node->field);
    bool is_view = node->field->layout == BOW_LAYOUT_VIEW;
    if (is_view ? parts->n_buffers < layout->n_buffers : parts->n_buffers != layout->n_buffers) {
        return BOW_FAIL(error, BOW_MISUSE, "%s needs %d buffers, but was given %" PRId64,
                        bow_type_name(node->field->type.id), layout->n_buffers, parts->n_buffers);
    }
    if (layout->has_validity && parts->buffers[0].size > 0) {
        BOW_TRY(check_part_size("validity bitmap", parts->buffers[0],
                                bow_bytes_for_bits(node->length), error));
        node->validity = (const uint8_t *)parts->buffers[0].data;
        node->null_count = -1;
    }
    for (int i = layout->has_validity; i < layout->n_buffers; i++) {
        BOW_TRY(wrap_buffer(node, i - layout->has_validity, parts->buffers[i], error));
    }
    return is_view ? wrap_view_data(node, parts->buffers + layout->n_buffers,
                                    parts->n_buffers - layout->n_buffers, error)
                   : BOW_OK;
}

static bow_status check_part_type(const bow_field *field, const bow_array *part, bow_error *error) {
    return part ? bow_field_match(field, part->field, BOW_MATCH_TYPE, error)
                : BOW_FAIL(error, BOW_MISUSE, "a child or dictionary is missing");
}

static bow_status wrap_children(bow_array *node, const bow_array_parts *parts, bow_error *error) {
    const bow_field *field = node->field;
    for (int64_t i = 0; i < field->n_children; i++) {
        const bow_array *child = parts->children ? parts->children[i] : NULL;
        bow_status status = check_part_type(&field->children[i], child, error);
        if (status != BOW_OK) {
            bow_error_in_column(error, field->children[i].name, i);
            return status;
        }
        /* A struct's members are cut to its length, so that it can serve as a batch. */
        int64_t length = field->layout == BOW_LAYOUT_STRUCT ? node->length : child->length;
        bow_range range = {0, bow_min(length, child->length)};
        bow_node_init(bow_node_child(node, i), &field->children[i], node->internal.block);
        BOW_TRY(bow_node_share(bow_node_child(node, i), child, range, error));
    }
    if (field->dictionary) {
        BOW_TRY(check_part_type(field->dictionary, parts->dictionary, error));
        return bow_node_set_dictionary(node, parts->dictionary, error);
    }
    return BOW_OK;
}

static bow_status wrap_root(bow_block *block, const bow_array_parts *parts, bow_owner *loan,
                            const bow_options *options, bow_error *error) {
    if (parts->length < 0) {
        return BOW_FAIL(error, BOW_INVALID, "the length is negative: %" PRId64, parts->length);
    }
    block->nodes->length = parts->length;
    BOW_TRY(bow_arena_hold(&block->arena, loan, error));
    BOW_TRY(wrap_buffers(block->nodes, parts, error));
    BOW_TRY(wrap_children(block->nodes, parts, error));
    return bow_validate_tree(block->nodes, options, error);
}

bow_status bow_array_wrap(const bow_array **out, const bow_field *field,
                          const bow_array_parts *parts, const bow_options *options,
                          bow_error *error) {
    bow_options resolved = bow_options_resolve(options);
    bow_owner *loan = bow_owner_of_loan(parts->loan, &resolved.allocator);
    bow_block *block = loan ? bow_block_create(field, &resolved.allocator, 0) : NULL;
    bow_status status =
        block ? wrap_root(block, parts, loan, &resolved, error) : BOW_FAIL_NO_MEMORY(error);
    bow_owner_release(loan);
    return bow_block_finish(out, block, status);
}
