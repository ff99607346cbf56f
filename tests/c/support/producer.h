/* Hand-built C Data structs, whose roots count their releases and whose children refuse them. */
#ifndef SUPPORT_PRODUCER_H
#define SUPPORT_PRODUCER_H

#include "support/check.h"

void refuse_schema_release(struct ArrowSchema *schema);
void refuse_array_release(struct ArrowArray *array);

#define C_SCHEMA(...) (&(struct ArrowSchema){.release = refuse_schema_release, __VA_ARGS__})
#define C_ARRAY(...) (&(struct ArrowArray){.release = refuse_array_release, __VA_ARGS__})

#define C_LIST(count, member, type, ...)                                                           \
    .count = sizeof((type[]){__VA_ARGS__}) / sizeof(void *), .member = (type[]) { __VA_ARGS__ }
#define C_FIELDS(...) C_LIST(n_children, children, struct ArrowSchema *, __VA_ARGS__)
#define C_CHILDREN(...) C_LIST(n_children, children, struct ArrowArray *, __VA_ARGS__)
#define C_BUFFERS(...) C_LIST(n_buffers, buffers, const void *, __VA_ARGS__)
#define VALUES(type, ...) ((const type[]){__VA_ARGS__})

/* A copy of the struct, as a root that adds one to `*releases` when it is released. */
struct ArrowSchema counted_schema(const struct ArrowSchema *schema, int *releases);
struct ArrowArray counted_array(const struct ArrowArray *array, int *releases);

/* The values, as a JSON list. */
#define assert_values(array, json) check_values((array), (json), __FILE__, __LINE__)
void check_values(const bow_array *array, const char *json, const char *file, int line);

#endif
