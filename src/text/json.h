/* Values as exact JSON, following a plan that is made once for a field. */
#ifndef BOW_TEXT_JSON_H
#define BOW_TEXT_JSON_H

#include "base/arena.h"
#include "text/printer.h"
#include "text/scalar.h"

/* It has the shape of its field's tree, with a dictionary's values as the only child. */
typedef struct bow_json_node {
    /* What comes before the value, such as ,"name": for a member. A whole block can be loaded. */
    bow_string prefix;
    bow_scalar_writer *write_scalar;
    const char *brackets; /* of a struct: a map's entries are pairs, not objects */
    struct bow_json_node *children;
} bow_json_node;

typedef struct bow_json_plan {
    bow_arena arena; /* release this */
    bow_json_node root;
} bow_json_plan;

bow_status bow_json_plan_create(bow_json_plan **out, const bow_field *field,
                                const bow_allocator *allocator, bow_error *error);

/* Prints the node's prefix and one value. It is whole if the printer still goes on afterwards. */
void bow_print_json(bow_printer *printer, const bow_json_node *node, const bow_array *array,
                    int64_t index);

#endif
