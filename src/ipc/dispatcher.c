/* Deciding which dictionaries go before a batch: none, deltas or whole ones.
 *
 * A file cannot replace a dictionary, so there each is merged with those before it. What is new
 * goes out at once as a delta, which lets a file that never got its footer be repaired. Since not
 * every reader takes deltas, the merged dictionary follows the last batch, and the footer lists
 * that alone. */
#include "ipc/dispatcher.h"

#include "array/block.h"
#include "ipc/encode_body.h"

#include <stdlib.h>

/* ---- Setting up ---- */

static int64_t count_dictionary_fields(const bow_field *field) {
    if (field->dictionary) {
        return 1 + count_dictionary_fields(field->dictionary);
    }
    int64_t count = 0;
    for (int64_t i = 0; i < field->n_children && field->internal.n_dictionaries > 0; i++) {
        count += count_dictionary_fields(&field->children[i]);
    }
    return count;
}

static void number_dictionary_fields(bow_dispatcher *dispatcher, int64_t *n_ordered,
                                     const bow_field *field) {
    for (int64_t i = 0; i < field->n_children; i++) {
        number_dictionary_fields(dispatcher, n_ordered, &field->children[i]);
    }
    if (field->dictionary) {
        int64_t number = dispatcher->count++;
        number_dictionary_fields(dispatcher, n_ordered, field->dictionary);
        dispatcher->dictionaries[number] = (bow_sent_dictionary){
            .field = field, .n_inner = dispatcher->count - number - 1, .leader = number};
        dispatcher->ids[number] = number;
        dispatcher->inner_first[(*n_ordered)++] = number;
    }
}

static bow_status start_merging(bow_dispatcher *dispatcher, bow_sent_dictionary *dictionary,
                                bow_error *error) {
    const bow_allocator *allocator = &dispatcher->outbox->options->common.allocator;
    if (dictionary->merger) {
        return BOW_OK;
    }
    BOW_TRY(bow_merger_create(&dictionary->merger, dictionary->field, allocator, error));
    if (!dictionary->sent) {
        return BOW_OK;
    }
    /* An array with no slots shows the merger what is there already. */
    bow_block *block = bow_block_create(dictionary->field, allocator, 0);
    if (!block) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    const bow_array *encoded = NULL;
    bow_status status = bow_node_set_dictionary(block->nodes, dictionary->sent, error);
    if (status == BOW_OK) {
        status = bow_merger_encode(&encoded, dictionary->merger, block->nodes, error);
    }
    bow_array_release(encoded);
    bow_block_release(block);
    return status;
}

typedef struct numbered_id {
    int64_t id;
    int64_t number;
} numbered_id;

static int compare_numbered_ids(const void *left, const void *right) {
    const numbered_id *a = left;
    const numbered_id *b = right;
    return a->id != b->id ? (a->id > b->id) - (a->id < b->id)
                          : (a->number > b->number) - (a->number < b->number);
}

/* Fields with one id must agree on a dictionary for each batch, which takes merging. */
static bow_status join_shared_ids(bow_dispatcher *dispatcher, bow_arena *arena, bow_error *error) {
    numbered_id *sorted = bow_arena_take_array(arena, dispatcher->count, sizeof *sorted);
    if (!sorted) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < dispatcher->count; i++) {
        sorted[i] = (numbered_id){dispatcher->ids[i], i};
    }
    qsort(sorted, (size_t)dispatcher->count, sizeof *sorted, compare_numbered_ids);
    for (int64_t i = 1; i < dispatcher->count; i++) {
        if (sorted[i].id != sorted[i - 1].id) {
            continue;
        }
        bow_sent_dictionary *follower = &dispatcher->dictionaries[sorted[i].number];
        follower->leader = dispatcher->dictionaries[sorted[i - 1].number].leader;
        bow_sent_dictionary *leader = &dispatcher->dictionaries[follower->leader];
        if (leader->field->type.index != follower->field->type.index) {
            return BOW_FAIL(error, BOW_UNSUPPORTED,
                            "fields with different index types share dictionary %" PRId64,
                            sorted[i].id);
        }
        BOW_TRY(start_merging(dispatcher, leader, error));
    }
    return BOW_OK;
}

static void take_over_dictionaries(bow_dispatcher *dispatcher, const bow_ipc_survey *survey) {
    for (int64_t i = 0; i < dispatcher->count; i++) {
        const bow_array *values = survey->dictionaries[i].values;
        dispatcher->ids[i] = survey->dictionaries[i].id;
        dispatcher->dictionaries[i].sent = values ? bow_array_retain(values) : NULL;
        dispatcher->dictionaries[i].is_spread = values != NULL;
    }
}

bow_status bow_dispatcher_init(bow_dispatcher *dispatcher, bow_outbox *outbox, bow_arena *arena,
                               const bow_schema *schema, const bow_ipc_survey *survey,
                               bow_error *error) {
    *dispatcher = (bow_dispatcher){.outbox = outbox};
    int64_t count = count_dictionary_fields(schema);
    if (count == 0) {
        return BOW_OK;
    }
    dispatcher->dictionaries = bow_arena_take_array(arena, count, sizeof(bow_sent_dictionary));
    dispatcher->ids = bow_arena_take_array(arena, count, sizeof(int64_t));
    dispatcher->inner_first = bow_arena_take_array(arena, count, sizeof(int64_t));
    if (!dispatcher->dictionaries || !dispatcher->ids || !dispatcher->inner_first) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    int64_t n_ordered = 0;
    number_dictionary_fields(dispatcher, &n_ordered, schema);
    if (survey) {
        take_over_dictionaries(dispatcher, survey);
        BOW_TRY(join_shared_ids(dispatcher, arena, error));
    }
    for (int64_t i = 0; i < count && outbox->options->format == BOW_IPC_FILE; i++) {
        if (dispatcher->dictionaries[i].leader == i) {
            BOW_TRY(start_merging(dispatcher, &dispatcher->dictionaries[i], error));
        }
    }
    return BOW_OK;
}

void bow_dispatcher_release(bow_dispatcher *dispatcher) {
    for (int64_t i = 0; i < dispatcher->count; i++) {
        bow_merger_release(dispatcher->dictionaries[i].merger);
        bow_array_release(dispatcher->dictionaries[i].sent);
    }
}

/* ---- Posting ---- */

/* The dictionary-encoded fields of one body, as the planner comes to them. */
typedef struct dictionary_cursor {
    bow_dispatcher *dispatcher;
    int64_t next;
} dictionary_cursor;

/* Gives the number of the next field's leader. */
static int64_t dictionary_cursor_advance(dictionary_cursor *cursor) {
    const bow_sent_dictionary *dictionary = &cursor->dispatcher->dictionaries[cursor->next];
    cursor->next += 1 + dictionary->n_inner;
    return dictionary->leader;
}

static bow_status note_wanted_dictionary(const bow_array **node, void *context, bow_error *error) {
    dictionary_cursor *cursor = context;
    bow_dispatcher *dispatcher = cursor->dispatcher;
    bow_sent_dictionary *dictionary = &dispatcher->dictionaries[dictionary_cursor_advance(cursor)];
    if (dictionary->merger && (*node)->dictionary != dictionary->sent) {
        const bow_array *original = *node;
        BOW_TRY(bow_merger_encode(node, dictionary->merger, original, error));
        BOW_TRY(bow_outbox_keep(dispatcher->outbox, *node, error));
        if ((*node)->buffers[0] != original->buffers[0]) {
            dispatcher->outbox->copied_size += original->length * original->field->width;
        }
    } else if (dictionary->wanted) {
        return BOW_OK; /* a field with the same id already wants more */
    }
    dictionary->wanted = (*node)->dictionary;
    return BOW_OK;
}

static bow_status post_wanted_dictionaries(bow_dispatcher *dispatcher, int64_t first, int64_t end,
                                           bow_error *error);

/* `values` must last until the outbox is cleared. */
static bow_status post_dictionary(bow_dispatcher *dispatcher, int64_t number,
                                  const bow_array *values, bool is_delta, bow_error *error) {
    bow_outgoing message = {
        .dictionary = number, .dictionary_id = dispatcher->ids[number], .is_delta = is_delta};
    dictionary_cursor cursor = {dispatcher, number + 1};
    bow_body_planner planner = {dispatcher->outbox, note_wanted_dictionary, &cursor};
    BOW_TRY(bow_plan_column(&message, &planner, values, error));
    BOW_TRY(post_wanted_dictionaries(dispatcher, number + 1, cursor.next, error));
    dispatcher->dictionaries[number].is_spread = is_delta;
    return bow_outbox_post(dispatcher->outbox, &message, error);
}

/* Whether what is wanted begins with all that was sent. */
static bool wanted_extends_sent(const bow_sent_dictionary *dictionary) {
    int64_t length = dictionary->sent->length;
    return dictionary->merger ||
           (dictionary->wanted->length >= length &&
            bow_array_common_length(dictionary->sent, 0, dictionary->wanted, 0, length) == length);
}

static bow_status post_dictionary_change(bow_dispatcher *dispatcher, int64_t number,
                                         bow_error *error) {
    const bow_sent_dictionary *dictionary = &dispatcher->dictionaries[number];
    const bow_array *wanted = dictionary->wanted;
    const bow_ipc_write_options *options = dispatcher->outbox->options;
    /* Arrow C++ cannot apply a delta to values that are dictionary-encoded inside. */
    bool readers_take_delta = options->deltas && dictionary->n_inner == 0;
    bool may_be_delta = readers_take_delta || options->format == BOW_IPC_FILE;
    int64_t n_new = dictionary->sent ? wanted->length - dictionary->sent->length : -1;
    if (n_new < 0 || (n_new > 0 && !may_be_delta) || !wanted_extends_sent(dictionary)) {
        return post_dictionary(dispatcher, number, wanted, false, error);
    }
    if (n_new == 0) {
        return BOW_OK;
    }
    dispatcher->needs_merged |= !readers_take_delta;
    const bow_array *delta = NULL;
    BOW_TRY(bow_array_slice(&delta, wanted, dictionary->sent->length, n_new, error));
    BOW_TRY(bow_outbox_keep(dispatcher->outbox, delta, error));
    return post_dictionary(dispatcher, number, delta, true, error);
}

static bow_status post_wanted_dictionaries(bow_dispatcher *dispatcher, int64_t first, int64_t end,
                                           bow_error *error) {
    for (dictionary_cursor cursor = {dispatcher, first}; cursor.next < end;) {
        int64_t number = dictionary_cursor_advance(&cursor);
        bow_sent_dictionary *dictionary = &dispatcher->dictionaries[number];
        /* `sent` is held, so an equal address cannot be another array's. */
        if (dictionary->wanted && dictionary->wanted != dictionary->sent) {
            BOW_TRY(post_dictionary_change(dispatcher, number, error));
            const bow_array *before = dictionary->sent;
            dictionary->sent = bow_array_retain(dictionary->wanted);
            /* Messages that are still in the outbox may point into it. */
            if (before) {
                BOW_TRY(bow_outbox_keep(dispatcher->outbox, before, error));
            }
        }
        dictionary->wanted = NULL;
    }
    return BOW_OK;
}

bow_status bow_dispatcher_post_batch(bow_dispatcher *dispatcher, const bow_batch *batch,
                                     bow_metadata metadata, bow_error *error) {
    bow_outgoing message = {.dictionary = -1, .metadata = metadata};
    dictionary_cursor cursor = {dispatcher, 0};
    bow_body_planner planner = {dispatcher->outbox, note_wanted_dictionary, &cursor};
    BOW_TRY(bow_plan_batch(&message, &planner, batch, error));
    BOW_TRY(post_wanted_dictionaries(dispatcher, 0, dispatcher->count, error));
    return bow_outbox_post(dispatcher->outbox, &message, error);
}

bow_status bow_dispatcher_post_merged(bow_dispatcher *dispatcher, bow_error *error) {
    for (int64_t i = 0; i < dispatcher->count; i++) {
        int64_t number = dispatcher->inner_first[i];
        const bow_sent_dictionary *dictionary = &dispatcher->dictionaries[number];
        if (dictionary->leader == number && dictionary->is_spread) {
            BOW_TRY(post_dictionary(dispatcher, number, dictionary->sent, false, error));
        }
    }
    return BOW_OK;
}

bow_status bow_dispatcher_list_latest(bow_buffer *list, const bow_dispatcher *dispatcher,
                                      bow_error *error) {
    list->size = 0;
    for (int64_t i = 0; i < dispatcher->count; i++) {
        int64_t number = dispatcher->inner_first[i];
        const bow_sent_dictionary *dictionary = &dispatcher->dictionaries[number];
        if (dictionary->leader == number && dictionary->sent) {
            BOW_TRY(bow_buffer_append(list, &dictionary->latest, sizeof(bow_ipc_extent), error));
        }
    }
    return BOW_OK;
}
