/* Importing a producer's tree of ArrowArrays. A copying import shares, validates, and then copies
 * the slots in use. */
#include "cdata/import.h"

#include "builder/concat.h"
#include "cdata/import_node.h"
#include "validate/validate.h"

/* Checking a smaller dictionary again costs too little to keep a producer's batch for. */
enum { KNOWN_DICTIONARY_BYTES = 64 << 10, KNOWN_DICTIONARY_BYTES_PER_ROW = 16 };

static const bow_range all_slots = {0, -1};

typedef struct array_import {
    const bow_options *options;
    bow_owner *producer;               /* NULL while the buffers are only borrowed */
    bow_known_dictionary **next_known; /* NULL if none are kept */
} array_import;

static bow_status import_tree(const bow_array **out, const array_import *import,
                              const bow_field *field, bool adds_root,
                              const struct ArrowArray *array, bow_error *error);
static bow_status import_node(bow_array *node, const array_import *import,
                              const struct ArrowArray *array, bow_range range, bow_error *error);

static bow_status import_child(bow_array *parent, int64_t index, const array_import *import,
                               const struct ArrowArray *array, bow_range range, bow_error *error) {
    const bow_field *field = &parent->field->children[index];
    bow_node_init(bow_node_child(parent, index), field, parent->internal.block);
    bow_status status = import_node(bow_node_child(parent, index), import, array, range, error);
    if (status != BOW_OK) {
        bow_error_in_column(error, field->name, index);
    }
    return status;
}

static void remember_dictionary(bow_known_dictionary *known, const bow_array *node,
                                const struct ArrowArray *array) {
    int64_t size = bow_array_byte_size(node->dictionary);
    bow_array_release(known->values);
    *known = (bow_known_dictionary){NULL, NULL};
    if (size >= KNOWN_DICTIONARY_BYTES && size / KNOWN_DICTIONARY_BYTES_PER_ROW > node->length) {
        *known = (bow_known_dictionary){bow_array_retain(node->dictionary), array};
    }
}

/* Many small batches often bring one large dictionary, which is then checked once. */
static bow_status import_dictionary(bow_array *node, const array_import *import,
                                    const struct ArrowArray *array, bow_error *error) {
    const bow_field *field = node->field->dictionary;
    bow_known_dictionary *known = import->next_known ? (*import->next_known)++ : NULL;
    if (known && known->values && bow_import_is_same_memory(known->source, array, field)) {
        return bow_node_set_dictionary(node, known->values, error);
    }
    const bow_array *values = NULL;
    array_import inner = {import->options, import->producer, NULL};
    bow_status status = import_tree(&values, &inner, field, false, array, error);
    if (status != BOW_OK) {
        bow_error_prefix(error, "in the dictionary");
        return status;
    }
    status = bow_node_set_dictionary(node, values, error);
    if (status == BOW_OK && known) {
        remember_dictionary(known, node, array);
    }
    bow_array_release(values);
    return status;
}

/* The field decides the shape of the walk, so a cycle among the producer's structs cannot. */
static bow_status import_node(bow_array *node, const array_import *import,
                              const struct ArrowArray *array, bow_range range, bow_error *error) {
    const bow_field *field = node->field;
    bool strict = import->options->validation == BOW_VALIDATE_STRICT;
    BOW_TRY(bow_import_check_struct(array, field, strict, error));
    if (range.length < 0) {
        range.length = array->length;
    } else if (!bow_range_fits(range.start, range.length, array->length)) {
        return BOW_FAIL(error, BOW_INVALID,
                        "its length is %" PRId64 ", but its parent needs %" PRIu64 " slots",
                        array->length, (uint64_t)range.start + (uint64_t)range.length);
    }
    bool has_run_ends = field->layout == BOW_LAYOUT_RUN_END;
    if (has_run_ends) {
        BOW_TRY(import_child(node, 0, import, array->children[0], all_slots, error));
    }
    bow_range used;
    BOW_TRY(bow_import_buffers(&used, node, array, range, error));
    const bow_range *spans = NULL;
    if (used.length < 0 && import->options->validation != BOW_VALIDATE_TRUSTED) {
        BOW_TRY(bow_import_trim_scattered(&spans, node, array, error));
    }
    for (int64_t i = has_run_ends; i < field->n_children; i++) {
        BOW_TRY(import_child(node, i, import, array->children[i], spans ? spans[i] : used, error));
    }
    return field->dictionary ? import_dictionary(node, import, array->dictionary, error) : BOW_OK;
}

static bow_status import_root(bow_array *root, const array_import *import, bool adds_root,
                              const struct ArrowArray *array, bow_error *error) {
    BOW_TRY(bow_arena_hold(&root->internal.block->arena, import->producer, error));
    if (adds_root) {
        BOW_TRY(import_child(root, 0, import, array, all_slots, error));
        root->length = root->children[0].length;
    } else {
        BOW_TRY(import_node(root, import, array, all_slots, error));
    }
    return bow_validate_tree(root, import->options, error);
}

static bow_status import_tree(const bow_array **out, const array_import *import,
                              const bow_field *field, bool adds_root,
                              const struct ArrowArray *array, bow_error *error) {
    bow_block *block = bow_block_create(field, &import->options->allocator, 0);
    return bow_block_finish(out, block,
                            block ? import_root(block->nodes, import, adds_root, array, error)
                                  : BOW_FAIL_NO_MEMORY(error));
}

static bow_status import_shared(const bow_array **out, const bow_import_plan *plan,
                                const struct ArrowArray *array, bow_owner *producer,
                                bow_error *error) {
    bow_known_dictionary *next_known = plan->known;
    array_import import = {&plan->options.common, producer, next_known ? &next_known : NULL};
    BOW_TRY(import_tree(out, &import, plan->field, plan->adds_root, array, error));
    if (plan->options.as_batch && (*out)->null_count > 0) {
        int64_t row = bow_bits_find((*out)->validity, 0, (*out)->length, false);
        return bow_block_finish(
            out, (*out)->internal.block,
            BOW_FAIL_AT_ROW(error, row, "the root struct has a null row, so it is not a batch"));
    }
    return BOW_OK;
}

static bow_status import_copied(const bow_array **out, const bow_import_plan *plan,
                                const struct ArrowArray *array, bow_error *error) {
    const bow_array *borrowed = NULL;
    BOW_TRY(import_shared(&borrowed, plan, array, NULL, error));
    bow_status status =
        bow_array_copy_on_threads(out, borrowed, plan->options.common.threads, error);
    bow_array_release(borrowed);
    return status;
}

typedef struct foreign_array {
    bow_owner owner;
    bow_allocator allocator;
    struct ArrowArray array;
} foreign_array;

static void destroy_foreign_array(bow_owner *owner) {
    foreign_array *foreign = (foreign_array *)owner;
    bow_c_array_release(&foreign->array);
    bow_free(&foreign->allocator, foreign, sizeof *foreign);
}

static bow_status import_moved(const bow_array **out, const bow_import_plan *plan,
                               struct ArrowArray *array, bow_error *error) {
    const bow_allocator *allocator = &plan->options.common.allocator;
    foreign_array *foreign = bow_allocate(allocator, sizeof *foreign);
    if (!foreign) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    bow_owner_init(&foreign->owner, destroy_foreign_array);
    foreign->allocator = *allocator;
    foreign->array = *array;
    array->release = NULL;
    bow_status status = import_shared(out, plan, &foreign->array, &foreign->owner, error);
    bow_owner_release(&foreign->owner);
    return status;
}

bow_status bow_import_planned(const bow_array **out, const bow_import_plan *plan,
                              struct ArrowArray *array, bow_error *error) {
    *out = NULL;
    bow_status status = plan->options.share && array ? import_moved(out, plan, array, error)
                                                     : import_copied(out, plan, array, error);
    bow_c_array_release(array);
    return status;
}

/* Ends an owning import, given how its plan went. */
static bow_status run_import_plan(const bow_array **out, const bow_import_plan *plan,
                                  bow_status planned, struct ArrowArray *array, bow_error *error) {
    *out = NULL;
    bow_status status = planned == BOW_OK ? bow_import_planned(out, plan, array, error) : planned;
    bow_c_array_release(array);
    bow_field_release(plan->field);
    return status;
}

bow_status bow_array_import(const bow_array **out, struct ArrowSchema *schema,
                            struct ArrowArray *array, const bow_import_options *options,
                            bow_error *error) {
    bow_import_plan plan = bow_import_plan_start(options);
    bow_status planned = bow_import_plan_schema(&plan, schema, error);
    bow_c_schema_release(schema);
    return run_import_plan(out, &plan, planned, array, error);
}

bow_status bow_array_import_as(const bow_array **out, const bow_field *field,
                               struct ArrowArray *array, const bow_import_options *options,
                               bow_error *error) {
    bow_import_plan plan = bow_import_plan_start(options);
    plan.adds_root = plan.options.as_batch && !bow_import_root_has_columns(field);
    bow_status planned = BOW_OK;
    if (plan.adds_root) {
        bow_schema schema = {.type = {.id = BOW_TYPE_STRUCT}, .n_children = 1, .children = field};
        planned = bow_field_derive(&plan.field, &schema, &plan.options.common.allocator, error);
    } else {
        plan.field = bow_field_retain(field);
    }
    return run_import_plan(out, &plan, planned, array, error);
}

bow_status bow_array_import_copy(const bow_array **out, const struct ArrowSchema *schema,
                                 const struct ArrowArray *array, const bow_import_options *options,
                                 bow_error *error) {
    *out = NULL;
    bow_import_plan plan = bow_import_plan_start(options);
    BOW_TRY(bow_import_plan_schema(&plan, schema, error));
    bow_status status = import_copied(out, &plan, array, error);
    bow_field_release(plan.field);
    return status;
}
