/* Reading or copying the stored bytes of the pieces, in as few spans as will do. */
#include "ipc/decode_batch.h"

enum {
    /* Reading through a gap of this size is cheaper than starting another read. */
    FETCH_SMALL_GAP = 2 << 10,
    FETCH_SPAN_SIZE = 1 << 20,
    /* The bytes that repay starting a thread. */
    FETCH_PER_WORKER = 1 << 20
};

/* Bytes of the body that are fetched in one go. */
typedef struct fetched_span {
    int64_t offset;
    int64_t size;
    int64_t place;
} fetched_span;

/* Lists a span in parts, so that threads can share a long one. */
static bow_status add_fetched_span(bow_buffer *spans, fetched_span span, bow_error *error) {
    for (int64_t done = 0; done < span.size; done += FETCH_SPAN_SIZE) {
        fetched_span part = {span.offset + done, bow_min(span.size - done, FETCH_SPAN_SIZE),
                             span.place + done};
        BOW_TRY(bow_buffer_append(spans, &part, sizeof part, error));
    }
    return BOW_OK;
}

bow_status bow_ipc_plan_fetch(bow_ipc_batch_job *job, bow_error *error) {
    bow_buffer *spans = &job->workspace->spans;
    spans->size = 0;
    fetched_span span = {0};
    /* Buffers that go back and forth could otherwise have the same gap read without end. */
    int64_t gaps_allowed = job->message->extent.body_size;
    for (bow_range *piece = job->pieces; piece < job->pieces + job->n_pieces; piece++) {
        if (piece->length == 0) {
            continue;
        }
        int64_t inside = piece->start - span.offset;
        int64_t gap = inside - span.size;
        if (span.size == 0 || gap < 0 || gap > bow_min(FETCH_SMALL_GAP, gaps_allowed) ||
            inside % BOW_IPC_ALIGNMENT != 0) {
            BOW_TRY(add_fetched_span(spans, span, error));
            span = (fetched_span){piece->start, 0,
                                  bow_ipc_next_place(span.place + span.size, piece->length)};
            inside = gap = 0;
        }
        gaps_allowed -= gap;
        piece->start = span.place + inside;
        span.size = inside + piece->length;
    }
    job->places_size = span.place + span.size;
    return add_fetched_span(spans, span, error);
}

static bow_status fetch_one_span(const bow_ipc_batch_job *job, int64_t index, bool is_concurrent,
                                 bow_error *error) {
    const fetched_span *span = (const fetched_span *)job->workspace->spans.data + index;
    char *to = job->places + span->place;
    if (job->body->data) {
        memcpy(to, job->body->data + span->offset, (size_t)span->size);
        return BOW_OK;
    }
    int64_t position = bow_ipc_body_start(job->message->extent) + span->offset;
    int64_t count = 0;
    BOW_TRY((is_concurrent ? bow_source_read_concurrently : bow_source_read)(
        &count, job->body->source, position, to, span->size, error));
    return count == span->size
               ? BOW_OK
               : BOW_FAIL(error, BOW_TRUNCATED, "the input became shorter while it was being read");
}

/* Each worker takes one run of the spans, so that none waits for another's page faults. */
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
        BOW_TRY(fetch_one_span(fetch->job, i, fetch->workers > 1, error));
    }
    return BOW_OK;
}

bow_status bow_ipc_fetch_pieces(const bow_ipc_batch_job *job, bow_error *error) {
    span_fetch fetch = {job, (int64_t)(job->workspace->spans.size / sizeof(fetched_span)), 1};
    if (job->body->data || job->body->source->is_concurrent) {
        fetch.workers =
            bow_parallel_workers(job->options->threads, job->places_size, FETCH_PER_WORKER);
    }
    return bow_parallel_for(fetch.workers, fetch.workers, fetch_spans_task, &fetch, error);
}
