/* Writing sealed messages: straight into memory, on threads when large, or through a sink. */
#include "ipc/outbox.h"

#include "base/options.h"
#include "io/sink.h"

enum {
    /* Larger than a huge page, so that two threads seldom wait for the same one. */
    DELIVER_TASK_BYTES = 4 << 20,
    DELIVER_BYTES_PER_WORKER = 4 << 20,
    DELIVER_SMALL_BYTES = 64 * 1024 /* below this, a copy costs less than a system call */
};

static const bow_piece *pieces_of_outgoing(const bow_outbox *outbox, const bow_outgoing *message) {
    return BOW_LIST_ITEMS(bow_piece, outbox->pieces) + message->pieces.start;
}

/* Pieces that follow each other both in the list and in the output. */
typedef struct render_task {
    char *to;
    const bow_piece *pieces;
    int64_t count;
} render_task;

static bow_status run_render_task(void *context, int worker, int64_t index, bow_error *error) {
    (void)worker;
    (void)error;
    const render_task *task = (const render_task *)context + index;
    bow_pieces_render(task->to, task->pieces, task->count);
    return BOW_OK;
}

/* The room for the tasks has been made. Gives how many there are. */
static int64_t plan_render_tasks(render_task *tasks, const bow_outbox *outbox, char *to) {
    const bow_outgoing *messages = BOW_LIST_ITEMS(bow_outgoing, outbox->messages);
    int64_t n_tasks = 0;
    for (int64_t i = 0; i < BOW_LIST_COUNT(bow_outgoing, outbox->messages); i++) {
        const bow_piece *piece = pieces_of_outgoing(outbox, &messages[i]);
        for (const bow_piece *end = piece + messages[i].pieces.length; piece < end; piece++) {
            render_task *last = n_tasks > 0 ? &tasks[n_tasks - 1] : NULL;
            if (last && last->pieces + last->count == piece && to - last->to < DELIVER_TASK_BYTES) {
                last->count++;
            } else {
                tasks[n_tasks++] = (render_task){to, piece, 1};
            }
            to += bow_piece_padded_size(piece);
        }
    }
    return n_tasks;
}

/* Nothing may fail once the sink has been extended, which would leave it with unfilled bytes. */
static bow_status deliver_to_memory(bow_outbox *outbox, bow_sink *sink, int64_t size,
                                    bow_error *error) {
    const bow_outgoing *messages = BOW_LIST_ITEMS(bow_outgoing, outbox->messages);
    int64_t count = BOW_LIST_COUNT(bow_outgoing, outbox->messages);
    int workers =
        bow_parallel_workers(outbox->options->common.threads, size, DELIVER_BYTES_PER_WORKER);
    char *to = NULL;
    if (workers == 1) {
        BOW_TRY(bow_sink_extend(&to, sink, size, error));
        for (int64_t i = 0; i < count; i++) {
            to = bow_pieces_render(to, pieces_of_outgoing(outbox, &messages[i]),
                                   messages[i].pieces.length);
        }
        return BOW_OK;
    }
    int64_t most_tasks = count + size / DELIVER_TASK_BYTES;
    outbox->tasks.size = 0;
    BOW_TRY(bow_buffer_reserve(&outbox->tasks, most_tasks * (int64_t)sizeof(render_task), error));
    BOW_TRY(bow_sink_extend(&to, sink, size, error));
    render_task *tasks = BOW_LIST_ITEMS(render_task, outbox->tasks);
    return bow_parallel_for(workers, plan_render_tasks(tasks, outbox, to), run_render_task, tasks,
                            error);
}

static bow_status render_into_sink(bow_sink *sink, const bow_piece *pieces, int64_t count,
                                   int64_t size, bow_error *error) {
    char *to = NULL;
    BOW_TRY(bow_sink_extend(&to, sink, size, error));
    bow_pieces_render(to, pieces, count);
    return BOW_OK;
}

/* Large plain pieces go from where they lie; the others are gathered in the sink's buffer. */
static bow_status deliver_piece_by_piece(bow_sink *sink, const bow_piece *piece, int64_t count,
                                         bow_error *error) {
    for (const bow_piece *end = piece + count; piece < end; piece++) {
        if (piece->kind == BOW_PIECE_PLAIN && piece->size >= DELIVER_SMALL_BYTES) {
            BOW_TRY(bow_sink_write_through(sink, piece->from, piece->size, error));
            BOW_TRY(bow_sink_write(sink, bow_zeros, piece->padding, error));
        } else {
            BOW_TRY(render_into_sink(sink, piece, 1, bow_piece_padded_size(piece), error));
        }
    }
    return BOW_OK;
}

bow_status bow_outbox_deliver(bow_outbox *outbox, bow_sink *sink, int64_t size, bow_error *error) {
    if (bow_sink_is_memory(sink)) {
        BOW_TRY(deliver_to_memory(outbox, sink, size, error));
        return bow_sink_end_message(sink, error);
    }
    const bow_outgoing *messages = BOW_LIST_ITEMS(bow_outgoing, outbox->messages);
    for (int64_t i = 0; i < BOW_LIST_COUNT(bow_outgoing, outbox->messages); i++) {
        const bow_piece *pieces = pieces_of_outgoing(outbox, &messages[i]);
        int64_t count = messages[i].pieces.length;
        int64_t total = messages[i].extent.metadata_size + messages[i].extent.body_size;
        if (i > 0) {
            BOW_TRY(bow_check_cancelled(&outbox->options->common, error));
        }
        BOW_TRY(total < DELIVER_SMALL_BYTES ? render_into_sink(sink, pieces, count, total, error)
                                            : deliver_piece_by_piece(sink, pieces, count, error));
        BOW_TRY(bow_sink_end_message(sink, error));
    }
    return BOW_OK;
}
