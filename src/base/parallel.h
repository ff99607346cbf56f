/* Spreading independent tasks over threads that last for one call. */
#ifndef BOW_BASE_PARALLEL_H
#define BOW_BASE_PARALLEL_H

#include "platform/thread.h"

#include <bowstring/base.h>

enum { BOW_MAX_WORKERS = BOW_OS_MAX_THREADS };

/* How many workers are worth starting for `cost` units of work, when starting one costs about as
 * much as `cost_per_worker` units: from 1 to the lesser of `threads` and BOW_MAX_WORKERS. */
int bow_parallel_workers(int threads, int64_t cost, int64_t cost_per_worker);

/* `worker` is below the number of workers, and runs one task at a time. The caller is worker 0. */
typedef bow_status bow_task(void *context, int worker, int64_t index, bow_error *error);

/* Runs tasks 0 to `count` - 1, starting them in order. A failure stops later ones from starting,
 * and the one that is reported is the lowest, as it would be on one thread. */
bow_status bow_parallel_for(int workers, int64_t count, bow_task *task, void *context,
                            bow_error *error);

#endif
