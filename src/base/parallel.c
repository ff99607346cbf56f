/* Parallel-for: workers claim tasks from a shared counter. */
#include "base/parallel.h"

#include "base/error.h"
#include "base/math.h"

#include <stdatomic.h>

typedef struct parallel_job {
    bow_task *task;
    void *context;
    int64_t count;
    atomic_size_t next;
    atomic_flag failure_lock;
    int64_t failed_index; /* `count` while there is none */
    bow_status status;
    bow_error *error;
} parallel_job;

int bow_parallel_workers(int threads, int64_t cost, int64_t cost_per_worker) {
    int64_t worthwhile = bow_min(cost / cost_per_worker, BOW_MAX_WORKERS);
    if (worthwhile <= 1) {
        return 1;
    }
    return (int)bow_min(worthwhile, threads < 0 ? bow_os_processor_count() : bow_max(threads, 1));
}

static void record_task_failure(parallel_job *job, int64_t index, bow_status status,
                                const bow_error *error) {
    atomic_store(&job->next, (size_t)job->count);
    /* Each worker comes here at most once, for one short copy, so spinning is enough. */
    while (atomic_flag_test_and_set(&job->failure_lock)) {
    }
    if (index < job->failed_index) {
        job->failed_index = index;
        job->status = status;
        bow_error_repeat(job->error, error);
    }
    atomic_flag_clear(&job->failure_lock);
}

static void run_worker(void *context, int worker) {
    parallel_job *job = context;
    bow_error error = {0};
    for (int64_t index; (index = (int64_t)atomic_fetch_add(&job->next, 1)) < job->count;) {
        bow_status status = job->task(job->context, worker, index, &error);
        if (status != BOW_OK) {
            record_task_failure(job, index, status, &error);
            return;
        }
    }
}

bow_status bow_parallel_for(int workers, int64_t count, bow_task *task, void *context,
                            bow_error *error) {
    if (workers <= 1 || count <= 1) {
        for (int64_t index = 0; index < count; index++) {
            BOW_TRY(task(context, 0, index, error));
        }
        return BOW_OK;
    }
    parallel_job job = {
        .task = task,
        .context = context,
        .count = count,
        .failure_lock = ATOMIC_FLAG_INIT,
        .failed_index = count,
        .error = error,
    };
    bow_os_run_threads((int)bow_min(workers, count), run_worker, &job);
    return job.status;
}
