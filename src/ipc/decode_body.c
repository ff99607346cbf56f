/* The pieces of a body: finding them, and choosing how their bytes reach the block. */
#include "ipc/decode_batch.h"

enum {
    /* Buffers may overlap, as long as that does not multiply the work by more than this. */
    BODY_OVERLAP_ALLOWED = 4,
    /* A smaller body is copied, and its buffer kept for the next. */
    BODY_WORTH_ADOPTING = 32 << 10,
    BODY_ALIGNMENT = 64
};

void bow_ipc_workspace_init(bow_ipc_workspace *workspace, const bow_allocator *allocator) {
    bow_buffer empty = {.allocator = *allocator};
    workspace->pieces = workspace->swapped = workspace->spans = empty;
    workspace->stored = workspace->packed = empty;
    for (int i = 0; i < BOW_MAX_WORKERS; i++) {
        workspace->codecs[i] = empty;
    }
}

void bow_ipc_workspace_release(bow_ipc_workspace *workspace) {
    bow_buffer_release(&workspace->pieces);
    bow_buffer_release(&workspace->swapped);
    bow_buffer_release(&workspace->spans);
    bow_buffer_release(&workspace->stored);
    bow_buffer_release(&workspace->packed);
    for (int i = 0; i < BOW_MAX_WORKERS; i++) {
        bow_buffer_release(&workspace->codecs[i]);
    }
}

static void blame_buffer(const bow_ipc_batch_job *job, int64_t index, bow_error *error) {
    const bow_ipc_message *message = job->message;
    bow_error_prefix(error, "buffer %" PRId64, index);
    bow_ipc_plan_blame(job->plan, message, index, error);
    int64_t offset = bow_ipc_stored_buffer(&message->buffers, index).start;
    if (bow_range_fits(offset, 0, message->extent.body_size)) {
        bow_error_at_byte(error, bow_ipc_body_start(message->extent) + offset);
    }
}

void bow_ipc_blame_piece(const bow_ipc_batch_job *job, int64_t piece, bow_error *error) {
    const bow_ipc_plan *plan = job->plan;
    int64_t index = piece;
    for (int64_t i = 0; i < plan->n_picks && plan->picks[i].first_piece <= piece; i++) {
        index = plan->picks[i].first_buffer + piece - plan->picks[i].first_piece;
    }
    blame_buffer(job, index, error);
}

/* What is learned about the pieces while they are found. */
typedef struct piece_census {
    int64_t total;
    int64_t offset_bits; /* of all offsets, or-ed together */
} piece_census;

static bow_status find_piece_run(bow_ipc_batch_job *job, piece_census *census, int64_t first,
                                 int64_t end, bow_error *error) {
    const bow_flat_vector buffers = job->message->buffers;
    const int64_t body_size = job->message->extent.body_size;
    piece_census seen = *census;
    bow_range *next = job->pieces + job->n_pieces;
    for (int64_t i = first; i < end; i++) {
        bow_range piece = bow_ipc_stored_buffer(&buffers, i);
        piece.start = piece.length == 0 ? 0 : piece.start;
        if (BOW_UNLIKELY(!bow_range_fits(piece.start, piece.length, body_size))) {
            bow_error_set(error, BOW_INVALID,
                          "its length of %" PRId64 " bytes at offset %" PRId64
                          " lies outside the body of %" PRId64 " bytes",
                          piece.length, piece.start, body_size);
            blame_buffer(job, i, error);
            return BOW_INVALID;
        }
        seen.offset_bits |= piece.start;
        seen.total += piece.length;
        if (BOW_UNLIKELY(seen.total > BODY_OVERLAP_ALLOWED * body_size)) {
            return BOW_FAIL(error, BOW_LIMIT,
                            "the buffers overlap, and add up to over %d times the body",
                            BODY_OVERLAP_ALLOWED);
        }
        *next++ = piece;
    }
    job->n_pieces += end - first;
    *census = seen;
    return BOW_OK;
}

static bow_status find_picked_pieces(bow_ipc_batch_job *job, piece_census *census,
                                     bow_error *error) {
    const bow_ipc_message *message = job->message;
    int64_t view = 0;
    int64_t n_variadic = 0;
    for (int64_t i = 0; i < job->plan->n_picks; i++) {
        bow_ipc_pick *pick = &job->plan->picks[i];
        for (; view < pick->start.views; view++) {
            n_variadic += bow_ipc_variadic_count(message, view);
        }
        pick->first_buffer = bow_ipc_tally_buffers(pick->start, message) + n_variadic;
        pick->first_piece = job->n_pieces;
        for (; view < pick->end.views; view++) {
            n_variadic += bow_ipc_variadic_count(message, view);
        }
        int64_t end = bow_ipc_tally_buffers(pick->end, message) + n_variadic;
        BOW_TRY(find_piece_run(job, census, pick->first_buffer, end, error));
    }
    return BOW_OK;
}

static bow_status check_pieces_strictly(const bow_ipc_batch_job *job, bow_error *error) {
    int64_t end = 0;
    for (int64_t i = 0; i < job->n_pieces; i++) {
        bow_range piece = job->pieces[i];
        if (piece.length > 0 && (piece.start < end || piece.start % BOW_IPC_ALIGNMENT != 0)) {
            bow_error_set(error, BOW_INVALID, "its offset %" PRId64 " %s", piece.start,
                          piece.start < end ? "is before the end of an earlier buffer"
                                            : "is not a multiple of 8");
            bow_ipc_blame_piece(job, i, error);
            return BOW_INVALID;
        }
        end = bow_max(end, piece.start + piece.length);
    }
    return BOW_OK;
}

static bow_status find_pieces(bow_ipc_batch_job *job, piece_census *census, bow_error *error) {
    bow_ipc_workspace *workspace = job->workspace;
    int64_t n_buffers = job->message->buffers.count;
    /* One more, so that neither list is ever NULL. */
    BOW_TRY(bow_buffer_reserve(&workspace->pieces, (n_buffers + 1) * (int64_t)sizeof(bow_range),
                               error));
    job->pieces = (bow_range *)workspace->pieces.data;
    job->n_pieces = 0;
    BOW_TRY(job->plan->picks ? find_picked_pieces(job, census, error)
                             : find_piece_run(job, census, 0, n_buffers, error));
    if (job->swaps) {
        int64_t size = (job->n_pieces + 1) * (int64_t)sizeof(void *);
        BOW_TRY(bow_buffer_reserve(&workspace->swapped, size, error));
        job->swapped = memset(workspace->swapped.data, 0, (size_t)size);
    }
    return job->options->validation == BOW_VALIDATE_STRICT ? check_pieces_strictly(job, error)
                                                           : BOW_OK;
}

static bool can_share_body(const bow_ipc_batch_job *job, const piece_census *census) {
    const bow_ipc_body *body = job->body;
    /* A buffer that is taken over stays whole, so the batch should need most of it. */
    bool can_adopt = body->buffer && census->total >= BODY_WORTH_ADOPTING &&
                     census->total >= (int64_t)body->buffer->capacity / 2;
    return (body->owner || can_adopt) && !job->swaps && job->message->codec == BOW_CODEC_NONE &&
           bow_is_aligned(body->data, BOW_IPC_ALIGNMENT) &&
           census->offset_bits % BOW_IPC_ALIGNMENT == 0;
}

/* What the block needs besides its nodes and holds, and any metadata. */
static int64_t measure_block_capacity(const bow_ipc_batch_job *job) {
    int64_t n_strings = job->plan->total.views > 0 ? job->n_pieces : 0;
    int64_t size = n_strings * (int64_t)sizeof(bow_string);
    return job->is_shared ? size : size + job->places_size + BODY_ALIGNMENT;
}

bow_status bow_ipc_place_pieces(bow_ipc_batch_job *job, bow_error *error) {
    piece_census census = {0};
    BOW_TRY(find_pieces(job, &census, error));
    job->is_shared = can_share_body(job, &census);
    if (!job->is_shared) {
        BOW_TRY(job->message->codec == BOW_CODEC_NONE ? bow_ipc_plan_fetch(job, error)
                                                      : bow_ipc_plan_unpack(job, error));
    }
    int64_t capacity = measure_block_capacity(job);
    job->block = bow_block_create(job->plan->field, &job->options->allocator, capacity);
    if (!job->block) {
        return BOW_FAIL(error, BOW_NO_MEMORY, "out of memory for %" PRId64 " bytes", capacity);
    }
    bow_arena *arena = &job->block->arena;
    if (!job->is_shared) {
        job->places = bow_arena_take_aligned(arena, job->places_size, BODY_ALIGNMENT);
        return BOW_OK;
    }
    job->places = (char *)job->body->data;
    job->places_size = census.total;
    return job->body->owner ? bow_arena_hold(arena, job->body->owner, error)
                            : bow_arena_adopt(arena, job->body->buffer, error);
}

bow_status bow_ipc_fill_pieces(bow_ipc_batch_job *job, bow_error *error) {
    if (job->is_shared) {
        return BOW_OK;
    }
    BOW_TRY(job->message->codec == BOW_CODEC_NONE ? bow_ipc_fetch_pieces(job, error)
                                                  : bow_ipc_unpack_pieces(job, error));
    for (int64_t i = 0; job->swaps && i < job->n_pieces; i++) {
        if (job->swapped[i]) {
            bow_range piece = job->pieces[i];
            bow_ipc_swap_values(job->places + piece.start, piece.length, job->swapped[i]);
        }
    }
    return BOW_OK;
}
