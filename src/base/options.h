/* Turning the zeros in a bow_options into the defaults. */
#ifndef BOW_BASE_OPTIONS_H
#define BOW_BASE_OPTIONS_H

#include "base/error.h"

/* `options` may be NULL. Afterwards every limit is positive and `threads` is at least 1, or
 * BOW_ALL_THREADS, which bow_parallel_workers looks up only when there is work to spread. */
bow_options bow_options_resolve(const bow_options *options);

static inline bow_status bow_check_cancelled(const bow_options *options, bow_error *error) {
    if (options->is_cancelled && options->is_cancelled(options->cancel_context)) {
        return BOW_FAIL(error, BOW_CANCELLED, "cancelled");
    }
    return BOW_OK;
}

#endif
