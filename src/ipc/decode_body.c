/* The pieces of a body: finding them, placing them and filling their places. */
#include "ipc/decode_batch.h"

#include "codec/decompress.h"

enum {
    /* Buffers may overlap, as long as that does not multiply the work by more than this. */
    BODY_OVERLAP_ALLOWED = 4,
    /* Reading through a gap of this size is cheaper than starting another read. */
    BODY_SMALL_GAP = 2 << 10,
    /* A smaller body is copied, and its buffer kept for the next. */
    BODY_WORTH_ADOPTING = 32 << 10,
    BODY_SPAN_SIZE = 1 << 20,
    /* The bytes that repay starting a thread. */
    BODY_READ_PER_WORKER = 1 << 20,
    BODY_LZ4_PER_WORKER = 512 << 10,
    BODY_ZSTD_PER_WORKER = 128 << 10
};

/* Bytes of the body that are fetched in one go. */
typedef struct body_span {
    int64_t offset;
    int64_t size;
    int64_t place;
} body_span;

void bow_ipc_workspace_init(bow_ipc_workspace *workspace, const bow_allocator *allocator) {
    bow_buffer empty = {.allocator = *allocator};
    workspace->pieces = workspace->spans = workspace->packed = empty;
    for (int i = 0; i < BOW_MAX_WORKERS; i++) {
        workspace->codecs[i] = empty;
    }
}

void bow_ipc_workspace_release(bow_ipc_workspace *workspace) {
    bow_buffer_release(&workspace->pieces);
    bow_buffer_release(&workspace->spans);
    bow_buffer_release(&workspace->packed);
    for (int i = 0; i < BOW_MAX_WORKERS; i++) {
        bow_buffer_release(&workspace->codecs[i]);
    }
}

static int64_t body_position(const bow_ipc_batch_job *job) {
    return job->message->extent.offset + job->message->extent.metadata_size;
}

BOW_COLD static bow_status blame_piece(const bow_ipc_batch_job *job,
                                       const bow_ipc_stored_piece *piece, bow_status status,
                                       bow_error *error) {
    bow_error_prefix(error, "buffer %" PRId64, piece->index);
    bow_ipc_plan_blame(job->plan, job->message, piece->index, error);
    if (bow_range_fits(piece->offset, 0, job->message->extent.body_size)) {
        bow_error_at_byte(error, body_position(job) + piece->offset);
    }
    return status;
}

/* ---- Finding ---- */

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
    bow_ipc_stored_piece *piece = job->pieces + job->n_pieces;
    for (int64_t i = first; i < end; i++, piece++) {
        bow_range stated = bow_ipc_stored_buffer(&buffers, i);
        int64_t size = stated.length;
        int64_t offset = size == 0 ? 0 : stated.start;
        piece->index = i;
        piece->offset = piece->place = offset;
        piece->size = size;
        piece->field = NULL;
        if (BOW_UNLIKELY(!bow_range_fits(offset, size, body_size))) {
            bow_error_set(error, BOW_INVALID,
                          "its length of %" PRId64 " bytes at offset %" PRId64
                          " lies outside the body of %" PRId64 " bytes",
                          size, offset, body_size);
            return blame_piece(job, piece, BOW_INVALID, error);
        }
        seen.offset_bits |= offset;
        seen.total += size;
        if (BOW_UNLIKELY(seen.total > BODY_OVERLAP_ALLOWED * body_size)) {
            return BOW_FAIL(error, BOW_LIMIT,
                            "the buffers overlap, and add up to over %d times the body",
                            BODY_OVERLAP_ALLOWED);
        }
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
        int64_t first = bow_ipc_tally_buffers(pick->start, message) + n_variadic;
        for (; view < pick->end.views; view++) {
            n_variadic += bow_ipc_variadic_count(message, view);
        }
        int64_t end = bow_ipc_tally_buffers(pick->end, message) + n_variadic;
        pick->first_piece = job->n_pieces;
        BOW_TRY(find_piece_run(job, census, first, end, error));
    }
    return BOW_OK;
}

static bow_status check_pieces_strictly(const bow_ipc_batch_job *job, bow_error *error) {
    int64_t end = 0;
    for (const bow_ipc_stored_piece *piece = job->pieces; piece < job->pieces + job->n_pieces;
         piece++) {
        if (piece->size > 0 && (piece->offset < end || piece->offset % BOW_IPC_ALIGNMENT != 0)) {
            bow_error_set(error, BOW_INVALID, "its offset %" PRId64 " %s", piece->offset,
                          piece->offset < end ? "is before the end of an earlier buffer"
                                              : "is not a multiple of 8");
            return blame_piece(job, piece, BOW_INVALID, error);
        }
        end = bow_max(end, piece->offset + piece->size);
    }
    return BOW_OK;
}

static bow_status find_pieces(bow_ipc_batch_job *job, piece_census *census, bow_error *error) {
    int64_t n_buffers = job->message->buffers.count;
    bow_buffer *room = &job->workspace->pieces;
    BOW_TRY(bow_buffer_reserve(room, (n_buffers + 1) * (int64_t)sizeof *job->pieces, error));
    job->pieces = (bow_ipc_stored_piece *)room->data;
    job->n_pieces = 0;
    BOW_TRY(job->plan->picks ? find_picked_pieces(job, census, error)
                             : find_piece_run(job, census, 0, n_buffers, error));
    return job->options->validation == BOW_VALIDATE_STRICT ? check_pieces_strictly(job, error)
                                                           : BOW_OK;
}

/* ---- Fetching ---- */

/* Cache lines for what is long enough to gain by them; 16 is what any consumer may want. */
static int64_t next_piece_place(int64_t end, int64_t size) {
    return bow_round_up(end, size < 1024 ? 16 : 64);
}

/* Lists a span in parts, so that threads can share a long one. */
static bow_status add_body_span(bow_buffer *spans, body_span span, bow_error *error) {
    for (int64_t done = 0; done < span.size; done += BODY_SPAN_SIZE) {
        body_span part = {span.offset + done, bow_min(span.size - done, BODY_SPAN_SIZE),
                          span.place + done};
        BOW_TRY(bow_buffer_append(spans, &part, sizeof part, error));
    }
    return BOW_OK;
}

/* Places the stored bytes of the pieces one after another, joining neighbours into spans. Every
 * place is aligned, and no two overlap, whatever the body is like. */
static bow_status plan_body_spans(bow_ipc_batch_job *job, bow_error *error) {
    bow_buffer *spans = &job->workspace->spans;
    spans->size = 0;
    body_span span = {0};
    for (int64_t i = 0; i < job->n_pieces; i++) {
        bow_ipc_stored_piece *piece = &job->pieces[i];
        if (piece->size == 0) {
            continue;
        }
        int64_t inside = piece->offset - span.offset;
        if (span.size == 0 || inside < span.size || inside > span.size + BODY_SMALL_GAP ||
            inside % BOW_IPC_ALIGNMENT != 0) {
            BOW_TRY(add_body_span(spans, span, error));
            span = (body_span){piece->offset, 0,
                               next_piece_place(span.place + span.size, piece->size)};
            inside = 0;
        }
        piece->place = span.place + inside;
        span.size = inside + piece->size;
    }
    job->places_size = span.place + span.size;
    return add_body_span(spans, span, error);
}

static bow_status fetch_body_span(const bow_ipc_batch_job *job, int64_t index, bool is_concurrent,
                                  bow_error *error) {
    const body_span *span = (const body_span *)job->workspace->spans.data + index;
    char *to = job->places + span->place;
    if (job->body->data) {
        memcpy(to, job->body->data + span->offset, (size_t)span->size);
        return BOW_OK;
    }
    int64_t count = 0;
    BOW_TRY((is_concurrent ? bow_source_read_concurrently : bow_source_read)(
        &count, job->body->source, body_position(job) + span->offset, to, span->size, error));
    return count == span->size
               ? BOW_OK
               : BOW_FAIL(error, BOW_TRUNCATED, "the input became shorter while it was being read");
}

/* Workers take spans from parts of the body that lie far apart, so that they do not wait for each
 * other's page faults. */
typedef struct span_fetch {
    const bow_ipc_batch_job *job;
    int64_t n_spans;
    int workers;
} span_fetch;

static bow_status fetch_spans_task(void *context, int worker, int64_t part, bow_error *error) {
    (void)worker;
    const span_fetch *fetch = context;
    int64_t end = fetch->n_spans * (part + 1) / fetch->workers;
    for (int64_t i = fetch->n_spans * part / fetch->workers; i < end; i++) {
        BOW_TRY(fetch_body_span(fetch->job, i, fetch->workers > 1, error));
    }
    return BOW_OK;
}

static bow_status fetch_body_spans(const bow_ipc_batch_job *job, bow_error *error) {
    span_fetch fetch = {job, (int64_t)(job->workspace->spans.size / sizeof(body_span)), 1};
    if (job->body->data || job->body->source->is_concurrent) {
        fetch.workers =
            bow_parallel_workers(job->options->threads, job->places_size, BODY_READ_PER_WORKER);
    }
    return bow_parallel_for(fetch.workers, fetch.workers, fetch_spans_task, &fetch, error);
}

/* ---- Decompressing ---- */

static bow_status read_plain_size(bow_ipc_stored_piece *piece, const char *stored, bow_codec codec,
                                  bow_error *error) {
    if (piece->size < BOW_IPC_PLAIN_SIZE_BYTES) {
        return BOW_FAIL(error, BOW_INVALID, "%" PRId64 " bytes are too few for a compressed buffer",
                        piece->size);
    }
    piece->packed = (bow_string){stored + BOW_IPC_PLAIN_SIZE_BYTES,
                                 (size_t)piece->size - BOW_IPC_PLAIN_SIZE_BYTES};
    int64_t size = (int64_t)bow_load_le64(stored);
    if (size == BOW_IPC_STORED_RAW) {
        piece->size = (int64_t)piece->packed.size;
        return BOW_OK;
    }
    if (size < 0 || size > (codec == BOW_CODEC_LZ4 ? bow_lz4_most_output(piece->packed)
                                                   : bow_zstd_most_output(piece->packed))) {
        return BOW_FAIL(error, BOW_INVALID,
                        "its %" PRId64
                        " bytes of %s cannot decompress to the stated size of %" PRId64,
                        (int64_t)piece->packed.size, codec == BOW_CODEC_LZ4 ? "LZ4" : "zstd", size);
    }
    piece->size = size;
    piece->is_compressed = piece->packed.size > 0;
    return BOW_OK;
}

/* Brings the stored bytes into memory, and places what they claim to yield. */
static bow_status place_packed_pieces(bow_ipc_batch_job *job, bow_error *error) {
    const char *stored = job->body->data;
    if (!stored) {
        BOW_TRY(plan_body_spans(job, error));
        BOW_TRY(bow_buffer_reserve(&job->workspace->packed, job->places_size, error));
        stored = job->places = job->workspace->packed.data;
        BOW_TRY(fetch_body_spans(job, error));
    }
    int64_t end = 0;
    for (int64_t i = 0; i < job->n_pieces; i++) {
        bow_ipc_stored_piece *piece = &job->pieces[i];
        piece->is_compressed = false;
        if (piece->size == 0) {
            continue;
        }
        bow_status status =
            read_plain_size(piece, stored + piece->place, job->message->codec, error);
        if (status != BOW_OK) {
            return blame_piece(job, piece, status, error);
        }
        piece->place = next_piece_place(end, piece->size);
        end = piece->place + piece->size;
        BOW_TRY(bow_ipc_check_limit("a decompressed body", end, "decompressed_bytes",
                                    job->options->limits.decompressed_bytes, error));
    }
    job->places_size = end;
    return BOW_OK;
}

static bow_status unpack_piece_task(void *context, int worker, int64_t index, bow_error *error) {
    const bow_ipc_batch_job *job = context;
    const bow_ipc_stored_piece *piece = &job->pieces[index];
    char *to = job->places + piece->place;
    if (!piece->is_compressed) {
        if (piece->size > 0) {
            memcpy(to, piece->packed.data, (size_t)piece->size);
        }
        return BOW_OK;
    }
    bow_status status = job->message->codec == BOW_CODEC_LZ4
                            ? bow_lz4_decompress(to, piece->size, piece->packed, error)
                            : bow_zstd_decompress(to, piece->size, piece->packed,
                                                  &job->workspace->codecs[worker], error);
    return status == BOW_INVALID ? blame_piece(job, piece, status, error) : status;
}

static bow_status unpack_pieces(bow_ipc_batch_job *job, bow_error *error) {
    int workers = bow_parallel_workers(job->options->threads, job->places_size,
                                       job->message->codec == BOW_CODEC_LZ4 ? BODY_LZ4_PER_WORKER
                                                                            : BODY_ZSTD_PER_WORKER);
    return bow_parallel_for(workers, job->n_pieces, unpack_piece_task, job, error);
}

/* ---- Both together ---- */

static bool can_share_body(const bow_ipc_batch_job *job, const piece_census *census) {
    const bow_ipc_body *body = job->body;
    /* A buffer that is taken over stays whole, so the batch should need most of it. */
    bool can_adopt = body->buffer && census->total >= BODY_WORTH_ADOPTING &&
                     census->total >= (int64_t)body->buffer->capacity / 2;
    return (body->owner || can_adopt) && !job->swaps && job->message->codec == BOW_CODEC_NONE &&
           bow_is_aligned(body->data, BOW_IPC_ALIGNMENT) &&
           census->offset_bits % BOW_IPC_ALIGNMENT == 0;
}

/* What linking and metadata will take from the block, besides the places. */
static int64_t estimate_block_extras(const bow_ipc_batch_job *job) {
    int64_t n_strings = job->plan->total.views > 0 ? job->n_pieces : 0;
    return n_strings * (int64_t)sizeof(bow_string) + (job->body->buffer ? 32 : 0);
}

bow_status bow_ipc_place_pieces(bow_ipc_batch_job *job, bow_error *error) {
    piece_census census = {0};
    BOW_TRY(find_pieces(job, &census, error));
    job->is_shared = can_share_body(job, &census);
    if (!job->is_shared) {
        BOW_TRY(job->message->codec == BOW_CODEC_NONE ? plan_body_spans(job, error)
                                                      : place_packed_pieces(job, error));
    }
    int64_t capacity = estimate_block_extras(job) + (job->is_shared ? 0 : job->places_size + 72);
    job->block = bow_block_create(job->plan->field, &job->options->allocator, capacity);
    if (!job->block) {
        return BOW_FAIL(error, BOW_NO_MEMORY, "out of memory for %" PRId64 " bytes", capacity);
    }
    bow_arena *arena = &job->block->arena;
    if (!job->is_shared) {
        job->places = bow_arena_take_aligned(arena, job->places_size, 64);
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
    BOW_TRY(job->message->codec == BOW_CODEC_NONE ? fetch_body_spans(job, error)
                                                  : unpack_pieces(job, error));
    for (int64_t i = 0; job->swaps && i < job->n_pieces; i++) {
        const bow_ipc_stored_piece *piece = &job->pieces[i];
        if (piece->field) {
            bow_ipc_swap_values(job->places + piece->place, piece->size, piece->field);
        }
    }
    return BOW_OK;
}
