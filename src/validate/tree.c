/* The walk over a tree of nodes: null counts, the order of the checks, and threads. */
#include "validate/validate.h"

#include "base/parallel.h"
#include "validate/checks.h"

enum {
    /* Checking this many bytes takes several times as long as starting a thread. */
    CHECKED_BYTES_PER_WORKER = 4 << 20,
    /* A batch with fewer values is not even weighed. */
    FEWEST_VALUES_FOR_THREADS = 1 << 14,
};

typedef struct tree_checker {
    bool is_trusted;
    int threads;
} tree_checker;

/* ---- Null counts ---- */

static bow_status settle_nulls_without_bitmap(bow_array *node, bow_error *error) {
    const bow_field *field = node->field;
    if (field->layout != BOW_LAYOUT_NULL && node->null_count != 0 && node->null_count != -1) {
        return BOW_FAIL(error, BOW_INVALID, "the null count is %" PRId64 ", but %s",
                        node->null_count,
                        bow_layout_of(field)->has_validity ? "there is no validity bitmap"
                                                           : "the type has no nulls of its own");
    }
    int64_t exact = field->layout == BOW_LAYOUT_NULL ? node->length : 0;
    if (node->null_count != exact) {
        node->null_count = exact;
    }
    return BOW_OK;
}

/* Writes nothing to a node that has been here before, which other threads may be reading. */
static bow_status settle_nulls(bow_array *node, bool is_trusted, bow_error *error) {
    if (!node->validity) {
        return settle_nulls_without_bitmap(node, error);
    }
    if (node->null_count < -1 || node->null_count > node->length) {
        return BOW_FAIL(error, BOW_INVALID,
                        "the null count is %" PRId64 ", but the length is %" PRId64,
                        node->null_count, node->length);
    }
    if (!is_trusted || node->null_count == -1) {
        int64_t counted = node->length - bow_kernels()->count_bits(node->validity, node->length);
        if (node->null_count == -1) {
            node->null_count = counted;
        } else if (node->null_count != counted) {
            return BOW_FAIL(error, BOW_INVALID,
                            "the null count is %" PRId64 ", but the validity bitmap has %" PRId64,
                            node->null_count, counted);
        }
    }
    if (node->null_count == 0) {
        node->validity = NULL;
    }
    return BOW_OK;
}

/* ---- Weighing the work ---- */

/* Roughly the bytes that checking one node reads. It is safe for a node that is not yet checked. */
static int64_t weigh_node(const bow_array *node) {
    const bow_field *field = node->field;
    int64_t bytes = node->validity ? node->length / 8 : 0;
    if (field->layout != BOW_LAYOUT_FIXED) {
        bytes += bow_buffer_size(field, bow_layout_of(field)->buffers[0], node->length);
    }
    if (field->type.id == BOW_TYPE_STRING || field->type.id == BOW_TYPE_LARGE_STRING) {
        uint64_t span = bow_uint_at(node->buffers[0], field->width, node->length) -
                        bow_uint_at(node->buffers[0], field->width, 0);
        bytes += span <= (uint64_t)node->data_size ? (int64_t)span : 0;
    }
    return bytes;
}

static int64_t weigh_tree(const bow_array *node) {
    int64_t bytes = weigh_node(node);
    for (int64_t i = 0; i < node->field->n_children; i++) {
        bytes += weigh_tree(&node->children[i]);
    }
    return bytes;
}

/* ---- One node's rows ---- */

typedef struct rows_job {
    bow_rows_check *check;
    const bow_array *node;
    int64_t part_length;
} rows_job;

static bow_status check_part_of_rows(void *context, int worker, int64_t part, bow_error *error) {
    (void)worker;
    const rows_job *job = context;
    int64_t start = part * job->part_length;
    bow_range rows = {start, bow_min(job->part_length, job->node->length - start)};
    return job->check(job->node, rows, error);
}

static bow_status check_rows(bow_rows_check *check, const bow_array *node, int threads,
                             bow_error *error) {
    if (node->length == 0) {
        return BOW_OK;
    }
    if (threads == 1 || node->length <= 64) {
        return check(node, (bow_range){0, node->length}, error);
    }
    int workers = bow_parallel_workers(threads, weigh_node(node), CHECKED_BYTES_PER_WORKER);
    rows_job job = {check, node, bow_round_up((node->length - 1) / workers + 1, 64)};
    int64_t n_parts = (node->length - 1) / job.part_length + 1;
    return bow_parallel_for(workers, n_parts, check_part_of_rows, &job, error);
}

static bow_status check_contents(const bow_array *node, int threads, bow_error *error) {
    switch (node->field->layout) {
    case BOW_LAYOUT_BINARY:
    case BOW_LAYOUT_LIST:
        return check_rows(bow_type_is_text(node->field->type.id) ? bow_check_text
                                                                 : bow_check_offsets,
                          node, threads, error);
    case BOW_LAYOUT_VIEW: return check_rows(bow_check_views, node, threads, error);
    case BOW_LAYOUT_LIST_VIEW: return check_rows(bow_check_list_views, node, threads, error);
    case BOW_LAYOUT_DICTIONARY: return check_rows(bow_check_indices, node, threads, error);
    case BOW_LAYOUT_SPARSE_UNION: return check_rows(bow_check_type_ids, node, threads, error);
    case BOW_LAYOUT_DENSE_UNION: return bow_check_dense_union(node, error);
    case BOW_LAYOUT_RUN_END: return bow_check_run_ends(node, error);
    default: return BOW_OK;
    }
}

/* ---- The walk ---- */

static bow_status validate_node(bow_array *node, tree_checker checker, bow_error *error);

/* Any bits at all are valid booleans or numbers. */
static inline bool holds_plain_values(const bow_array *node) {
    return node->field->layout == BOW_LAYOUT_FIXED || node->field->layout == BOW_LAYOUT_BITS;
}

static inline bow_status validate_child(bow_array *node, int64_t index, tree_checker checker,
                                        bow_error *error) {
    bow_array *child = bow_node_child(node, index);
    if (holds_plain_values(child) && !child->validity && child->null_count == 0) {
        return BOW_OK;
    }
    return bow_blame_child(validate_node(child, checker, error), node, index, error);
}

static bow_status validate_child_task(void *node, int worker, int64_t index, bow_error *error) {
    (void)worker;
    return validate_child(node, index, (tree_checker){.threads = 1}, error);
}

/* Threads take whole children, unless one child is most of the work and had better be split. */
static int workers_for_children(const bow_array *node, tree_checker checker) {
    int64_t n_children = node->field->n_children;
    if (checker.threads == 1 || n_children < 2 ||
        node->length < FEWEST_VALUES_FOR_THREADS / node->field->internal.n_nodes) {
        return 1;
    }
    int64_t total = 0;
    int64_t heaviest = 0;
    for (int64_t i = 0; i < n_children; i++) {
        int64_t bytes = weigh_tree(&node->children[i]);
        total += bytes;
        heaviest = bow_max(heaviest, bytes);
    }
    int workers = bow_parallel_workers(checker.threads, total, CHECKED_BYTES_PER_WORKER);
    return heaviest / 3 * 2 <= total / workers ? workers : 1;
}

static bow_status validate_children(bow_array *node, tree_checker checker, bow_error *error) {
    int64_t n_children = node->field->n_children;
    int workers = workers_for_children(node, checker);
    if (workers > 1) {
        return bow_parallel_for(workers, n_children, validate_child_task, node, error);
    }
    for (int64_t i = 0; i < n_children; i++) {
        BOW_TRY(validate_child(node, i, checker, error));
    }
    return BOW_OK;
}

static bow_status validate_node(bow_array *node, tree_checker checker, bow_error *error) {
    BOW_TRY(settle_nulls(node, checker.is_trusted, error));
    if (holds_plain_values(node)) {
        return BOW_OK;
    }
    if (node->field->n_children > 0) {
        BOW_TRY(validate_children(node, checker, error));
    }
    BOW_TRY(bow_check_shape(node, error));
    if (checker.is_trusted) {
        return BOW_OK;
    }
    return check_contents(node, checker.threads, error);
}

bow_status bow_validate_tree(bow_array *root, const bow_options *options, bow_error *error) {
    bool is_trusted = options->validation == BOW_VALIDATE_TRUSTED;
    tree_checker checker = {is_trusted, is_trusted ? 1 : options->threads};
    BOW_TRY(validate_node(root, checker, error));
    if (options->validation == BOW_VALIDATE_STRICT) {
        BOW_TRY(bow_check_value_rules(root, error));
        BOW_TRY(bow_check_nullability(root, error));
    }
    return BOW_OK;
}

static bow_status validate_dictionaries(const bow_array *node, bow_validation level,
                                        bow_error *error) {
    if (node->field->dictionary) {
        bow_status status = bow_array_validate(node->dictionary, level, error);
        if (status != BOW_OK) {
            bow_error_prefix(error, "in the dictionary");
        }
        return status;
    }
    for (int64_t i = 0; node->field->internal.n_dictionaries > 0 && i < node->field->n_children;
         i++) {
        BOW_TRY(bow_blame_child(validate_dictionaries(&node->children[i], level, error), node, i,
                                error));
    }
    return BOW_OK;
}

bow_status bow_array_validate(const bow_array *array, bow_validation level, bow_error *error) {
    bow_options options = {.validation = level, .threads = 1};
    BOW_TRY(bow_validate_tree((bow_array *)array, &options, error));
    return validate_dictionaries(array, level, error);
}
