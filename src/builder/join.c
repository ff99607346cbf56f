/* Joining arrays as a reader gives them: into one, or into batches of a chosen size. */
#include "array/reader.h"
#include "builder/concat.h"
#include "builder/gather.h"

#include <bowstring/table.h>

/* A reader that gives another's rows in arrays of up to `rows`. */
typedef struct rebatcher {
    bow_reader *source;
    bow_allocator allocator;
    int64_t rows;
    bool copies;          /* gives nothing that shares the source's memory */
    bow_builder *builder; /* made when two arrays first have to be joined */
    bow_slot next;        /* the first row that is not yet given or gathered */
    bool has_given;
} rebatcher;

static int64_t rows_left(const rebatcher *state) {
    return state->next.array ? state->next.array->length - state->next.index : 0;
}

static void drop_source_array(rebatcher *state) {
    bow_array_release(state->next.array);
    state->next = (bow_slot){NULL, 0};
    if (state->builder && state->copies) {
        bow_builder_forget_sources(state->builder);
    }
}

/* Leaves no rows only at the end of the source. */
static bow_status pull_rows(rebatcher *state, bow_error *error) {
    while (rows_left(state) == 0) {
        drop_source_array(state);
        BOW_TRY(bow_reader_next(&state->next.array, state->source, error));
        if (!state->next.array) {
            break;
        }
    }
    return BOW_OK;
}

static bow_status need_builder(rebatcher *state, bow_error *error) {
    if (!state->builder) {
        BOW_TRY(bow_builder_start(&state->builder, state->source->field, &state->allocator, error));
        bow_builder_tree *tree = state->builder->tree;
        tree->copies_dictionaries = state->copies;
        if (state->copies && state->source->field->internal.n_dictionaries > 0) {
            BOW_TRY(bow_tally_create(&tree->old_bitmaps, &tree->arena, error));
        }
    }
    return BOW_OK;
}

/* Fills the builder until it has enough, the source ends, or the type can hold no more. */
static bow_status gather_rows(rebatcher *state, bow_error *error) {
    bow_builder *builder = state->builder;
    while (builder->length < state->rows) {
        BOW_TRY(pull_rows(state, error));
        bow_range range = {state->next.index,
                           bow_min(rows_left(state), state->rows - builder->length)};
        if (range.length == 0) {
            break;
        }
        bow_builder_set_mark(builder);
        bow_status status = bow_gather_range(builder, state->next.array, range, error);
        if (status == BOW_OVERFLOW && builder->length > 0) {
            bow_builder_roll_back(builder);
            break;
        }
        BOW_TRY(status);
        state->next.index += range.length;
    }
    return BOW_OK;
}

static bow_status give_rebatched(const bow_array **out, void *context, bow_error *error) {
    rebatcher *state = context;
    BOW_TRY(pull_rows(state, error));
    if (rows_left(state) == 0) {
        return BOW_OK;
    }
    if (rows_left(state) >= state->rows) {
        state->next.index += state->rows;
        return bow_array_slice(out, state->next.array, state->next.index - state->rows, state->rows,
                               error);
    }
    BOW_TRY(need_builder(state, error));
    BOW_TRY(gather_rows(state, error));
    return bow_builder_take(out, state->builder, error);
}

static void release_rebatcher(void *context) {
    rebatcher *state = context;
    bow_array_release(state->next.array);
    bow_builder_release(state->builder);
    bow_reader_release(state->source);
    bow_free(&state->allocator, state, sizeof *state);
}

bow_status bow_reader_rebatch(bow_reader **out, bow_reader *reader, int64_t rows,
                              bow_error *error) {
    *out = NULL;
    rebatcher *state = rows > 0 ? bow_allocate(&reader->options.allocator, sizeof *state) : NULL;
    if (!state) {
        bow_reader_release(reader);
        return rows > 0 ? BOW_FAIL_NO_MEMORY(error)
                        : BOW_FAIL(error, BOW_MISUSE, "a batch cannot have %" PRId64 " rows", rows);
    }
    *state = (rebatcher){.source = reader, .allocator = reader->options.allocator, .rows = rows};
    bow_reader_callbacks callbacks = {give_rebatched, release_rebatcher, state};
    return bow_reader_create(out, reader->field, callbacks, &reader->options, error);
}

/* The first array is copied whole, which is the fastest way if it turns out to be the only one. */
static bow_status give_first_joined(const bow_array **out, rebatcher *state, bow_error *error) {
    BOW_TRY(bow_reader_next(&state->next.array, state->source, error));
    if (!state->next.array) {
        return bow_array_empty(out, state->source->field, &state->allocator, error);
    }
    const bow_array *first = NULL;
    BOW_TRY(bow_array_copy_on_threads(&first, state->next.array, state->source->options.threads,
                                      error));
    drop_source_array(state);
    bow_status status = pull_rows(state, error);
    if (status == BOW_OK && rows_left(state) == 0) {
        *out = first;
        return BOW_OK;
    }
    if (status == BOW_OK) {
        status = need_builder(state, error);
    }
    if (status == BOW_OK) {
        /* More is coming, and a large buffer leaves room for more only when it is regrown. */
        status = bow_builder_make_room_below(state->builder, 1, error);
    }
    /* An empty array's dictionaries could clash with the next, and leave no rows to give first. */
    if (status == BOW_OK && first->length > 0) {
        status = bow_gather_range(state->builder, first, (bow_range){0, first->length}, error);
    }
    bow_array_release(first);
    return status;
}

/* Chunks share one copy of a dictionary, but each keeps its bitmaps as they then were. */
static bow_status give_chunk(const bow_array **out, bow_builder *builder, bow_error *error) {
    BOW_TRY(bow_builder_take_chunk(out, builder, error));
    bow_tally *old_bitmaps = builder->tree->old_bitmaps;
    bow_status status =
        old_bitmaps ? bow_check_old_bitmaps(old_bitmaps, bow_array_byte_size(*out), error) : BOW_OK;
    return bow_block_finish(out, (*out)->internal.block, status);
}

static bow_status give_joined(const bow_array **out, void *context, bow_error *error) {
    rebatcher *state = context;
    if (!state->has_given) {
        state->has_given = true;
        BOW_TRY(give_first_joined(out, state, error));
    }
    if (!state->builder) {
        return BOW_OK;
    }
    BOW_TRY(gather_rows(state, error));
    return state->builder->length > 0 ? give_chunk(out, state->builder, error) : BOW_OK;
}

bow_status bow_table_join(const bow_table **out, bow_reader *reader, bow_error *error) {
    *out = NULL;
    rebatcher state = {.source = reader,
                       .allocator = reader->options.allocator,
                       .rows = INT64_MAX,
                       .copies = true};
    bow_reader *joined = NULL;
    BOW_TRY(bow_reader_create(&joined, reader->field,
                              (bow_reader_callbacks){give_joined, NULL, &state},
                              &(bow_options){.allocator = state.allocator}, error));
    bow_status status = bow_table_collect(out, joined, error);
    bow_reader_release(joined);
    bow_array_release(state.next.array);
    bow_builder_release(state.builder);
    return status;
}
