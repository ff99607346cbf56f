/* What the imports of schemas, arrays and streams share. */
#ifndef BOW_CDATA_IMPORT_H
#define BOW_CDATA_IMPORT_H

#include "base/options.h"

#include <bowstring/cdata.h>

/* A dictionary that was imported and is held, which keeps its struct and its buffers as they are.
 */
typedef struct bow_known_dictionary {
    const bow_array *values; /* NULL if there is none */
    const struct ArrowArray *source;
} bow_known_dictionary;

/* How each array of one producer is imported. */
typedef struct bow_import_plan {
    bow_import_options options; /* resolved */
    const bow_field *field;     /* of the result */
    bool adds_root;             /* the producer's root becomes the only column */
    /* For a stream that shares: one for each dictionary that is not inside another. Else NULL. */
    bow_known_dictionary *known;
} bow_import_plan;

/* A plan without its field. `options` may be NULL. */
static inline bow_import_plan bow_import_plan_start(const bow_import_options *options) {
    bow_import_plan plan = {0};
    if (options) {
        plan.options = *options;
    }
    plan.options.common = bow_options_resolve(&plan.options.common);
    return plan;
}

/* Whether a root's children can be a batch's columns. An extension type would be lost that way. */
static inline bool bow_import_root_has_columns(const bow_field *root) {
    return root->type.id == BOW_TYPE_STRUCT && !bow_field_extension_name(root).data;
}

/* Reads a borrowed schema into a plan, whose field is then the caller's to release. */
bow_status bow_import_plan_schema(bow_import_plan *plan, const struct ArrowSchema *schema,
                                  bow_error *error);

/* Takes `array`, even on failure. */
bow_status bow_import_planned(const bow_array **out, const bow_import_plan *plan,
                              struct ArrowArray *array, bow_error *error);

#endif
