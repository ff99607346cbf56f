/* Compressing the buffers of the planned messages, spread over threads. */
#include "ipc/outbox.h"

#include "base/options.h"

#include <stdlib.h>

enum { COMPRESS_BYTES_PER_WORKER = 128 * 1024, FEW_COMPRESS_TASKS = 64 };

/* One buffer that is not empty. */
typedef struct compress_task {
    int64_t first_piece;
    int64_t n_pieces;
    int64_t *size; /* plain at first, and then as stored */
    int64_t room;  /* where it goes in `compressed` */
    bool is_raw;   /* it did not shrink, so only its prefix is there */
} compress_task;

/* Whether the pieces are just one stretch of memory, which can be compressed where it lies. */
static bool pieces_are_one_stretch(const bow_piece *pieces, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (pieces[i].kind != BOW_PIECE_PLAIN ||
            (i > 0 && pieces[i - 1].from + pieces[i - 1].size != pieces[i].from)) {
            return false;
        }
    }
    return true;
}

static bow_status run_compress_task(void *context, int worker, int64_t index, bow_error *error) {
    bow_outbox *outbox = context;
    /* At a high level one outbox takes seconds. Only the calling thread may ask. */
    if (worker == 0 && index > 0) {
        BOW_TRY(bow_check_cancelled(&outbox->options->common, error));
    }
    compress_task *task = &BOW_LIST_ITEMS(compress_task, outbox->tasks)[index];
    const bow_piece *pieces = BOW_LIST_ITEMS(bow_piece, outbox->pieces) + task->first_piece;
    struct bow_outbox_worker *tools = &outbox->workers[worker];
    int64_t plain_size = *task->size;
    const char *plain = pieces->from;
    if (!pieces_are_one_stretch(pieces, task->n_pieces)) {
        BOW_TRY(bow_buffer_reserve(&tools->staging, plain_size + BOW_IPC_ALIGNMENT, error));
        bow_pieces_render(tools->staging.data, pieces, task->n_pieces);
        plain = tools->staging.data;
    }
    char *prefix = outbox->compressed.data + task->room;
    char *frame = prefix + BOW_IPC_PLAIN_SIZE_BYTES;
    int64_t size = 0;
    BOW_TRY(bow_compress(&size, &tools->compressor, frame, plain, plain_size, error));
    task->is_raw = size >= plain_size;
    bow_store_le64(prefix, (uint64_t)(task->is_raw ? BOW_IPC_STORED_RAW : plain_size));
    *task->size = BOW_IPC_PLAIN_SIZE_BYTES + bow_min(size, plain_size);
    return BOW_OK;
}

/* Adds a task for each buffer of `message` that is not empty, and moves `room` past theirs. */
static bow_status plan_compress_tasks(bow_outbox *outbox, const bow_outgoing *message,
                                      int64_t *room, bow_error *error) {
    const bow_piece *pieces = BOW_LIST_ITEMS(bow_piece, outbox->pieces);
    int64_t *sizes = BOW_LIST_ITEMS(int64_t, outbox->buffer_sizes);
    int64_t next = message->pieces.start + 1;
    for (int64_t i = 0; i < message->buffers.length; i++) {
        compress_task task = {next, 0, &sizes[message->buffers.start + i], *room, false};
        for (int64_t left = *task.size; left > 0; task.n_pieces++) {
            left -= pieces[next++].size;
        }
        if (task.n_pieces > 0) {
            *room +=
                BOW_IPC_PLAIN_SIZE_BYTES + bow_compress_bound(outbox->options->codec, *task.size);
            BOW_TRY(bow_buffer_append(&outbox->tasks, &task, sizeof task, error));
        }
    }
    return BOW_OK;
}

/* Gives a message new pieces at the end of the list, and moves `*next` past its tasks. */
static bow_status point_at_compressed(bow_outbox *outbox, bow_outgoing *message,
                                      const compress_task **next, bow_error *error) {
    int64_t n_old = message->pieces.length;
    BOW_TRY(bow_buffer_reserve(&outbox->pieces, 2 * n_old * (int64_t)sizeof(bow_piece), error));
    bow_piece *pieces = BOW_LIST_ITEMS(bow_piece, outbox->pieces);
    int64_t start = BOW_LIST_COUNT(bow_piece, outbox->pieces);
    int64_t end = start + 1;
    for (int64_t replaced = 1; replaced < n_old;) {
        const compress_task *task = (*next)++;
        int64_t size = task->is_raw ? BOW_IPC_PLAIN_SIZE_BYTES : *task->size;
        pieces[end] = bow_piece_plain(outbox->compressed.data + task->room, size);
        pieces[end++].padding = (uint8_t)(bow_round_up(size, BOW_IPC_ALIGNMENT) - size);
        for (int64_t i = 0; task->is_raw && i < task->n_pieces; i++) {
            pieces[end++] = pieces[task->first_piece + i];
        }
        replaced += task->n_pieces;
    }
    message->pieces = (bow_range){start, end - start};
    outbox->pieces.size = (size_t)end * sizeof(bow_piece);
    return BOW_OK;
}

static int compare_largest_first(const void *a, const void *b) {
    int64_t left = *((const compress_task *)a)->size;
    int64_t right = *((const compress_task *)b)->size;
    return (left < right) - (left > right);
}

static int compare_places(const void *a, const void *b) {
    int64_t left = ((const compress_task *)a)->room;
    int64_t right = ((const compress_task *)b)->room;
    return (left > right) - (left < right);
}

/* Where each worker has few tasks, a large one that starts last would leave the others idle. */
static bow_status run_compress_tasks(bow_outbox *outbox, bow_error *error) {
    int workers = bow_parallel_workers(outbox->options->common.threads, outbox->plain_size,
                                       COMPRESS_BYTES_PER_WORKER);
    int64_t count = BOW_LIST_COUNT(compress_task, outbox->tasks);
    bool is_sorted = workers > 1 && count <= workers * FEW_COMPRESS_TASKS;
    if (is_sorted) {
        qsort(outbox->tasks.data, (size_t)count, sizeof(compress_task), compare_largest_first);
    }
    BOW_TRY(bow_parallel_for(workers, count, run_compress_task, outbox, error));
    if (is_sorted) {
        qsort(outbox->tasks.data, (size_t)count, sizeof(compress_task), compare_places);
    }
    return BOW_OK;
}

bow_status bow_outbox_compress(bow_outbox *outbox, bow_error *error) {
    bow_outgoing *messages = BOW_LIST_ITEMS(bow_outgoing, outbox->messages);
    int64_t count = BOW_LIST_COUNT(bow_outgoing, outbox->messages);
    int64_t room = 0;
    outbox->tasks.size = 0;
    for (int64_t i = 0; i < count; i++) {
        BOW_TRY(plan_compress_tasks(outbox, &messages[i], &room, error));
    }
    if ((uint64_t)room > outbox->compressed.capacity) {
        bow_buffer_release(&outbox->compressed); /* growing it would copy what is stale */
        BOW_TRY(bow_buffer_reserve(&outbox->compressed, room + room / 8, error));
    }
    BOW_TRY(run_compress_tasks(outbox, error));
    const compress_task *task = BOW_LIST_ITEMS(compress_task, outbox->tasks);
    for (int64_t i = 0; i < count; i++) {
        BOW_TRY(point_at_compressed(outbox, &messages[i], &task, error));
    }
    return BOW_OK;
}
