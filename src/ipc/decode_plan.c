/* Counting the nodes and buffers of fields. */
#include "ipc/decode_plan.h"

static void tally_one_field(bow_ipc_tally *tally, const bow_field *field) {
    tally->nodes++;
    tally->buffers += bow_layout_of(field)->n_buffers;
    tally->views += field->layout == BOW_LAYOUT_VIEW;
    tally->old_bitmaps += bow_ipc_has_old_bitmap(field);
}

static void tally_child_fields(bow_ipc_tally *tally, const bow_field *field) {
    for (int64_t i = 0; i < field->n_children; i++) {
        tally_one_field(tally, &field->children[i]);
        tally_child_fields(tally, &field->children[i]);
    }
}

bow_ipc_plan bow_ipc_plan_whole(const bow_field *stored, bool is_batch) {
    bow_ipc_plan plan = {.stored = stored, .field = stored, .is_batch = is_batch};
    if (!is_batch) {
        tally_one_field(&plan.total, stored);
    }
    tally_child_fields(&plan.total, stored);
    return plan;
}

bow_status bow_ipc_plan_select(bow_ipc_plan *plan, const bow_schema *field, const int64_t *indices,
                               bow_arena *arena, bow_error *error) {
    int64_t n_stored = plan->stored->n_children;
    int64_t *pick_of_stored = bow_arena_take_array(arena, n_stored, sizeof(int64_t));
    int64_t *pick_of_column = bow_arena_take_array(arena, field->n_children, sizeof(int64_t));
    bow_ipc_pick *picks = bow_arena_take_array(arena, field->n_children, sizeof *picks);
    if (!pick_of_stored || !pick_of_column || !picks) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    /* Until a stored column has its pick, its entry says whether it needs one. */
    memset(pick_of_stored, 0, (size_t)n_stored * sizeof(int64_t));
    for (int64_t i = 0; i < field->n_children; i++) {
        pick_of_stored[indices[i]] = true;
    }
    bow_ipc_tally tally = {0};
    for (int64_t i = 0; i < n_stored; i++) {
        bow_ipc_tally start = tally;
        tally_one_field(&tally, &plan->stored->children[i]);
        tally_child_fields(&tally, &plan->stored->children[i]);
        if (pick_of_stored[i]) {
            pick_of_stored[i] = plan->n_picks;
            picks[plan->n_picks++] = (bow_ipc_pick){.column = i, .start = start, .end = tally};
        }
    }
    for (int64_t i = 0; i < field->n_children; i++) {
        pick_of_column[i] = pick_of_stored[indices[i]];
    }
    plan->field = field;
    plan->picks = picks;
    plan->pick_of_column = pick_of_column;
    return BOW_OK;
}

static bow_status check_list_count(int64_t stated, int64_t needed, const char *what,
                                   bow_error *error) {
    if (stated != needed) {
        return BOW_FAIL(error, BOW_INVALID,
                        "the message has %" PRId64 " %s, but its schema needs %" PRId64, stated,
                        what, needed);
    }
    return BOW_OK;
}

bow_status bow_ipc_plan_check(const bow_ipc_plan *plan, const bow_ipc_message *message,
                              bow_error *error) {
    if (message->length < 0) {
        return BOW_FAIL(error, BOW_INVALID, "the length is negative: %" PRId64 " rows",
                        message->length);
    }
    BOW_TRY(check_list_count(message->nodes.count, plan->total.nodes, "field nodes", error));
    BOW_TRY(check_list_count(message->variadic_counts.count, plan->total.views,
                             "variadic buffer counts", error));
    int64_t n_buffers = bow_ipc_tally_buffers(plan->total, message);
    for (int64_t i = 0; i < plan->total.views; i++) {
        int64_t count = bow_ipc_variadic_count(message, i);
        if (count < 0 || count > message->buffers.count) {
            return BOW_FAIL(error, BOW_INVALID,
                            "a variadic buffer count is %" PRId64 ", among %" PRId64 " buffers",
                            count, message->buffers.count);
        }
        n_buffers += count;
    }
    return check_list_count(message->buffers.count, n_buffers, "buffers", error);
}

typedef struct buffer_search {
    const bow_ipc_message *message;
    bow_ipc_tally passed;
    int64_t index; /* less the variadic buffers that were passed */
} buffer_search;

static bool blame_field(buffer_search *search, const bow_field *field, bool has_node,
                        bow_error *error) {
    if (has_node) {
        if (field->layout == BOW_LAYOUT_VIEW) {
            search->index -= bow_ipc_variadic_count(search->message, search->passed.views);
        }
        tally_one_field(&search->passed, field);
        if (search->index < bow_ipc_tally_buffers(search->passed, search->message)) {
            return true;
        }
    }
    for (int64_t i = 0; i < field->n_children; i++) {
        if (blame_field(search, &field->children[i], true, error)) {
            bow_error_in_column(error, field->children[i].name, i);
            return true;
        }
    }
    return false;
}

void bow_ipc_plan_blame(const bow_ipc_plan *plan, const bow_ipc_message *message, int64_t index,
                        bow_error *error) {
    buffer_search search = {.message = message, .index = index};
    blame_field(&search, plan->stored, !plan->is_batch, error);
}
