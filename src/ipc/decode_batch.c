/* Linking a block's nodes to the places of their buffers. */
#include "ipc/decode_batch.h"

/* A compressed buffer may be longer than its rows need, as when a writer does not trim a slice. A
 * surplus past these two is a decompression bomb. */
enum { LINK_SURPLUS_BYTES = 16 << 20, LINK_SURPLUS_RATIO = 256 };

/* The next entry of each of the message's lists. Their counts have been checked. */
typedef struct node_linker {
    const bow_ipc_batch_job *job;
    const char *places;
    const bow_range *piece;
    int64_t node;
    int64_t view;
    int64_t surplus;
} node_linker;

BOW_COLD static bow_status fail_short_buffer(const bow_array *node, const char *what, int64_t size,
                                             bow_error *error) {
    return BOW_FAIL(error, BOW_INVALID,
                    "the %s buffer of %" PRId64 " bytes is too short for a length of %" PRId64
                    " rows",
                    what, size, node->length);
}

/* In a small batch most of validation is waiting for memory, one short buffer after another. Asking
 * now for those that it will read lets the waits overlap. */
BOW_SPECIALIZE void prefetch_piece(const node_linker *linker, const bow_range *piece) {
    if (linker->job->is_shared) {
        bow_prefetch(linker->places + piece->start, piece->length);
    }
}

static inline bow_status link_validity(node_linker *linker, bow_array *node, bow_error *error) {
    const bow_range *piece = linker->piece++;
    int64_t needed = bow_bytes_for_bits(node->length);
    if (piece->length == 0 && node->null_count <= 0) {
        node->null_count = 0;
    } else if (BOW_LIKELY(piece->length >= needed)) {
        node->validity = (const uint8_t *)linker->places + piece->start;
        prefetch_piece(linker, piece);
        linker->surplus += piece->length - needed;
    } else if (piece->length == 0) {
        return BOW_FAIL(error, BOW_INVALID,
                        "the null count is %" PRId64 ", but there is no validity bitmap",
                        node->null_count);
    } else if (node->null_count != 0) {
        return fail_short_buffer(node, "validity", piece->length, error);
    }
    return BOW_OK;
}

static bow_status skip_old_bitmap(node_linker *linker, bow_array *node, bow_error *error) {
    bool is_old = linker->job->message->version == 4;
    int64_t size = is_old ? linker->piece++->length : 0;
    linker->surplus += size;
    if (node->null_count > 0 || (node->null_count < 0 && size > 0)) {
        return BOW_FAIL(error, is_old ? BOW_UNSUPPORTED : BOW_INVALID,
                        "the null count is %" PRId64
                        ", but a %s array cannot have nulls of its own",
                        node->null_count, bow_type_name(node->field->type.id));
    }
    node->null_count = 0;
    return BOW_OK;
}

/* Some writers give the null type a null count of 0. */
static bow_status count_all_as_null(const node_linker *linker, bow_array *node, bow_error *error) {
    if (node->null_count != node->length &&
        linker->job->options->validation == BOW_VALIDATE_STRICT) {
        return BOW_FAIL(error, BOW_INVALID,
                        "the null count is %" PRId64 ", but all %" PRId64 " rows are null",
                        node->null_count, node->length);
    }
    node->null_count = node->length;
    return BOW_OK;
}

/* For a buffer whose size the length decides. */
static inline bow_status link_sized_buffer(node_linker *linker, bow_array *node, int which,
                                           bow_buffer_kind kind, bow_error *error) {
    const bow_range *piece = linker->piece++;
    if (piece->length == 0 && node->length == 0) {
        return BOW_OK; /* even its one offset may be left out */
    }
    int64_t needed = bow_buffer_size(node->field, kind, node->length);
    if (BOW_UNLIKELY((uint64_t)needed > (uint64_t)piece->length)) {
        return fail_short_buffer(node, kind == BOW_BUFFER_OFFSETS ? "offsets" : "values",
                                 piece->length, error);
    }
    node->buffers[which] = linker->places + piece->start;
    if (kind == BOW_BUFFER_OFFSETS) {
        prefetch_piece(linker, piece);
    }
    if (BOW_UNLIKELY(linker->job->swaps) &&
        (kind == BOW_BUFFER_SLOTS || kind == BOW_BUFFER_OFFSETS)) {
        linker->job->swapped[piece - linker->job->pieces] = node->field;
    }
    linker->surplus += piece->length - needed;
    return BOW_OK;
}

static bow_status link_view_data(node_linker *linker, bow_array *node, bow_error *error) {
    int64_t count = bow_ipc_variadic_count(linker->job->message, linker->view++);
    bow_string *data = bow_arena_take_array(&linker->job->block->arena, count, sizeof *data);
    if (!data) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < count; i++, linker->piece++) {
        data[i] =
            (bow_string){linker->places + linker->piece->start, (size_t)linker->piece->length};
    }
    node->buffers[1] = data;
    node->data_size = count;
    return BOW_OK;
}

static inline bow_status link_buffers(node_linker *linker, bow_array *node, bow_error *error) {
    const bow_layout_info *layout = bow_layout_of(node->field);
    if (BOW_LIKELY(layout->has_validity)) {
        BOW_TRY(link_validity(linker, node, error));
    } else if (bow_ipc_has_old_bitmap(node->field)) {
        BOW_TRY(skip_old_bitmap(linker, node, error));
    } else {
        BOW_TRY(count_all_as_null(linker, node, error));
    }
    if (layout->buffers[0] != BOW_BUFFER_NONE) {
        BOW_TRY(link_sized_buffer(linker, node, 0, layout->buffers[0], error));
    }
    switch (layout->buffers[1]) {
    case BOW_BUFFER_NONE: return BOW_OK;
    case BOW_BUFFER_DATA:
        if (bow_type_is_text(node->field->type.id)) {
            prefetch_piece(linker, linker->piece);
        }
        node->buffers[1] = linker->places + linker->piece->start;
        node->data_size = linker->piece++->length;
        return BOW_OK;
    case BOW_BUFFER_VARIADIC_DATA: return link_view_data(linker, node, error);
    default: return link_sized_buffer(linker, node, 1, layout->buffers[1], error);
    }
}

static inline bow_status link_node_counts(node_linker *linker, bow_array *node, bow_error *error) {
    bow_ipc_node stated = bow_ipc_stored_node(linker->job->message, linker->node++);
    node->length = stated.length;
    node->null_count = stated.null_count;
    if (BOW_LIKELY(node->null_count >= 0 && node->null_count <= node->length)) {
        return BOW_OK;
    }
    if (node->length < 0) {
        return BOW_FAIL(error, BOW_INVALID, "the length is negative: %" PRId64, node->length);
    }
    /* Arrow C++ takes -1 for a count that is unknown. */
    if (node->null_count == -1 && linker->job->options->validation != BOW_VALIDATE_STRICT) {
        return BOW_OK;
    }
    return BOW_FAIL(error, BOW_INVALID, "the null count is %" PRId64 " for a length of %" PRId64,
                    node->null_count, node->length);
}

static bow_status link_children(node_linker *linker, bow_array *parent, bool are_columns,
                                bow_error *error);

/* A column, or a dictionary's values, must have the message's length. */
static inline bow_status link_node(node_linker *linker, bow_array *node, bool is_column,
                                   bow_error *error) {
    BOW_TRY(link_node_counts(linker, node, error));
    if (BOW_UNLIKELY(is_column && node->length != linker->job->message->length)) {
        return BOW_FAIL(error, BOW_INVALID,
                        "its length is %" PRId64 ", but the message has %" PRId64 " rows",
                        node->length, linker->job->message->length);
    }
    BOW_TRY(link_buffers(linker, node, error));
    return node->field->n_children > 0 ? link_children(linker, node, false, error) : BOW_OK;
}

static bow_status link_children(node_linker *linker, bow_array *parent, bool are_columns,
                                bow_error *error) {
    const bow_ipc_batch_job *job = linker->job;
    const bow_field *field = parent->field;
    const bow_ipc_pick *picks = are_columns ? job->plan->picks : NULL;
    for (int64_t i = 0; i < field->n_children; i++) {
        if (picks) {
            const bow_ipc_pick *pick = &picks[job->plan->pick_of_column[i]];
            linker->piece = job->pieces + pick->first_piece;
            linker->node = pick->start.nodes;
            linker->view = pick->start.views;
        }
        bow_array *child = bow_node_child(parent, i);
        bow_node_init(child, &field->children[i], job->block);
        bow_status status = link_node(linker, child, are_columns, error);
        if (BOW_UNLIKELY(status != BOW_OK)) {
            bow_error_in_column(error, field->children[i].name, i);
            return status;
        }
    }
    return BOW_OK;
}

static bow_status link_block(bow_ipc_batch_job *job, bow_error *error) {
    node_linker linker = {.job = job, .places = job->places, .piece = job->pieces};
    bow_array *root = job->block->nodes;
    root->length = job->message->length;
    BOW_TRY(job->plan->is_batch ? link_children(&linker, root, true, error)
                                : link_node(&linker, root, true, error));
    if (linker.surplus - LINK_SURPLUS_BYTES > LINK_SURPLUS_RATIO * job->message->extent.body_size) {
        return BOW_FAIL(error, BOW_LIMIT,
                        "the buffers would decompress to %" PRId64
                        " bytes more than their rows need",
                        linker.surplus);
    }
    return BOW_OK;
}

/* The one offset of an empty array means nothing, and the validator would quietly replace it. */
static bow_status check_empty_offsets(const bow_array *node, bow_error *error) {
    const bow_field *field = node->field;
    if (node->length == 0 && bow_layout_of(field)->buffers[0] == BOW_BUFFER_OFFSETS &&
        bow_int_at(node->buffers[0], field->width, 0) < 0) {
        return BOW_FAIL(error, BOW_INVALID, "the one offset of an empty array is negative");
    }
    for (int64_t i = 0; i < field->n_children; i++) {
        bow_status status = check_empty_offsets(&node->children[i], error);
        if (status != BOW_OK) {
            bow_error_in_column(error, field->children[i].name, i);
            return status;
        }
    }
    return BOW_OK;
}

bow_status bow_ipc_decode_batch(bow_ipc_batch_job *job, bow_error *error) {
    const bow_ipc_message *message = job->message;
    BOW_TRY(bow_ipc_plan_check(job->plan, message, error));
    BOW_TRY(bow_ipc_place_pieces(job, error));
    BOW_TRY(link_block(job, error));
    if (message->metadata.count > 0 && job->plan->is_batch) {
        int64_t budget = bow_ipc_copy_budget(&message->flat, job->options);
        BOW_TRY(bow_ipc_keep_metadata(&job->block->metadata, &message->metadata, &job->block->arena,
                                      &budget, error));
    }
    BOW_TRY(bow_ipc_fill_pieces(job, error));
    return job->options->validation == BOW_VALIDATE_STRICT
               ? check_empty_offsets(job->block->nodes, error)
               : BOW_OK;
}
