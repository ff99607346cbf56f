/* Building a FlatBuffer from front to back: a parent first, then what its links point to.
 *
 * A link is the position of an offset that has yet to be pointed somewhere. The first failure
 * sticks, later calls do nothing, and bow_fb_build_finish reports it. Every gap is zero. */
#ifndef BOW_FLATBUF_BUILD_H
#define BOW_FLATBUF_BUILD_H

#include "base/memory.h"

enum { BOW_FB_ROOT_LINK = 0, BOW_FB_LINK_SIZE = 4, BOW_FB_MAX_CELLS = 8, BOW_FB_MAX_SHAPES = 12 };

/* Tables that share a vtable. Each holds the position of the one before until that is written. */
typedef struct bow_fb_shape {
    uint64_t sizes;   /* of the cells, a byte each */
    uint64_t offsets; /* the same */
    int table_size;
    uint32_t latest_table;
} bow_fb_shape;

typedef struct bow_fb_builder {
    bow_buffer *out;
    size_t base; /* where the FlatBuffer starts in `out`; positions count from here */
    bow_status status;
    int n_shapes;
    bow_fb_shape shapes[BOW_FB_MAX_SHAPES];
} bow_fb_builder;

/* What a table holds in one slot. */
typedef struct bow_fb_cell {
    int size;      /* 1, 2, 4 or 8 bytes; 0 leaves the slot out */
    int64_t value; /* bow_fb_put_table replaces it with its position: for an offset, the link */
} bow_fb_cell;

static inline bow_fb_cell bow_fb_link_cell(bool is_present) {
    return (bow_fb_cell){is_present ? BOW_FB_LINK_SIZE : 0, 0};
}

/* Starts at the end of `out`. Put a table at BOW_FB_ROOT_LINK next. */
void bow_fb_build_start(bow_fb_builder *builder, bow_buffer *out);

/* Pads the FlatBuffer to a multiple of 8 bytes. After a failure `out` has its old size. */
bow_status bow_fb_build_finish(bow_fb_builder *builder, bow_error *error);

/* `cells` are indexed by slot, and there are at most BOW_FB_MAX_CELLS. */
void bow_fb_put_table(bow_fb_builder *builder, int64_t link, bow_fb_cell *cells, int count);

/* A vector of scalars or structs, to be filled before the next call. NULL after a failure. */
char *bow_fb_put_vector(bow_fb_builder *builder, int64_t link, int64_t count, int element_size);

/* A vector of tables. Gives the first one's link; the others follow, BOW_FB_LINK_SIZE apart. */
int64_t bow_fb_put_links(bow_fb_builder *builder, int64_t link, int64_t count);

void bow_fb_put_string(bow_fb_builder *builder, int64_t link, bow_string string);

#endif
