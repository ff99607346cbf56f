/* The FlatBuffers builder. */
#include "flatbuf/build.h"

#include "base/math.h"

/* Offsets are signed 32-bit numbers, and this leaves room for padding and framing. */
#define FB_BUILD_MAX_SIZE (INT32_MAX - 32)

static int64_t fb_built_size(const bow_fb_builder *builder) {
    return (int64_t)(builder->out->size - builder->base);
}

static char *fb_built_at(const bow_fb_builder *builder, int64_t position) {
    return builder->out->data + builder->base + position;
}

/* Adds `size` bytes, of which the one at `lead` is aligned. Gives their position, or -1. */
static int64_t fb_claim(bow_fb_builder *builder, int64_t size, int64_t lead, int64_t alignment) {
    if (builder->status != BOW_OK) {
        return -1;
    }
    int64_t end = fb_built_size(builder);
    int64_t position = bow_round_up(end + lead, alignment) - lead;
    builder->status = bow_range_fits(position, size, FB_BUILD_MAX_SIZE)
                          ? bow_buffer_reserve(builder->out, 8 + size, NULL)
                          : BOW_OVERFLOW;
    if (builder->status != BOW_OK) {
        return -1;
    }
    memset(fb_built_at(builder, end), 0, 8);
    builder->out->size = builder->base + (size_t)(position + size);
    return position;
}

static void fb_point(bow_fb_builder *builder, int64_t link, int64_t target) {
    bow_store_le32(fb_built_at(builder, link), (uint32_t)(target - link));
}

void bow_fb_build_start(bow_fb_builder *builder, bow_buffer *out) {
    builder->out = out;
    builder->base = out->size;
    builder->status = BOW_OK;
    builder->n_shapes = 0;
    fb_claim(builder, BOW_FB_LINK_SIZE, 0, 1);
}

bow_status bow_fb_build_finish(bow_fb_builder *builder, bow_error *error) {
    if (fb_claim(builder, 0, 0, 8) >= 0) {
        return BOW_OK;
    }
    builder->out->size = builder->base;
    return builder->status == BOW_OVERFLOW
               ? BOW_FAIL(error, BOW_OVERFLOW, "the metadata would take more than 2 GiB")
               : BOW_FAIL_NO_MEMORY(error);
}

/* Cells lie in slot order after the offset to the vtable, each aligned to its size. */
typedef struct fb_shape {
    uint64_t key; /* the sizes of the cells, a byte each */
    int size;
    int alignment;
    int offsets[BOW_FB_MAX_CELLS];
} fb_shape;

static void fb_work_out_shape(fb_shape *shape, const bow_fb_cell *cells, int count) {
    shape->key = 0;
    shape->size = 4;
    shape->alignment = 4;
    for (int i = 0; i < count; i++) {
        int size = cells[i].size;
        shape->offsets[i] = 0;
        if (size > 0) {
            shape->key |= (uint64_t)size << (8 * i);
            shape->offsets[i] = (int)bow_round_up(shape->size, size);
            shape->size = shape->offsets[i] + size;
            shape->alignment = (int)bow_max(shape->alignment, size);
        }
    }
}

/* The position of a vtable for `shape`, or -1. */
static int64_t fb_put_vtable(bow_fb_builder *builder, const fb_shape *shape, int count) {
    for (int i = 0; i < builder->n_shapes; i++) {
        if (builder->shapes[i].key == shape->key) {
            return builder->shapes[i].position;
        }
    }
    int size = 4 + 2 * count;
    int64_t position = fb_claim(builder, size, 0, 2);
    if (position < 0) {
        return -1;
    }
    char *vtable = fb_built_at(builder, position);
    bow_store_le16(vtable, (uint16_t)size);
    bow_store_le16(vtable + 2, (uint16_t)shape->size);
    for (int i = 0; i < count; i++) {
        bow_store_le16(vtable + 4 + 2 * i, (uint16_t)shape->offsets[i]);
    }
    if (builder->n_shapes < BOW_FB_MAX_SHAPES) {
        builder->shapes[builder->n_shapes].key = shape->key;
        builder->shapes[builder->n_shapes++].position = position;
    }
    return position;
}

void bow_fb_put_table(bow_fb_builder *builder, int64_t link, bow_fb_cell *cells, int count) {
    fb_shape shape;
    fb_work_out_shape(&shape, cells, count);
    int64_t vtable = fb_put_vtable(builder, &shape, count);
    int64_t position = fb_claim(builder, shape.size, 0, shape.alignment);
    if (position < 0) {
        return;
    }
    char *table = memset(fb_built_at(builder, position), 0, (size_t)shape.size);
    bow_store_le32(table, (uint32_t)(position - vtable));
    for (int i = 0; i < count; i++) {
        char *to = table + shape.offsets[i];
        switch (cells[i].size) {
        case 1: *to = (char)cells[i].value; break;
        case 2: bow_store_le16(to, (uint16_t)cells[i].value); break;
        case 4: bow_store_le32(to, (uint32_t)cells[i].value); break;
        case 8: bow_store_le64(to, (uint64_t)cells[i].value); break;
        default: break;
        }
        cells[i].value = position + shape.offsets[i];
    }
    fb_point(builder, link, position);
}

/* A count, then `size` bytes. Gives the position of those, or -1. */
static int64_t fb_put_counted(bow_fb_builder *builder, int64_t link, int64_t count, int64_t size,
                              int64_t alignment) {
    int64_t position = fb_claim(builder, 4 + size, 4, alignment);
    if (position < 0) {
        return -1;
    }
    bow_store_le32(fb_built_at(builder, position), (uint32_t)count);
    fb_point(builder, link, position);
    return position + 4;
}

char *bow_fb_put_vector(bow_fb_builder *builder, int64_t link, int64_t count, int element_size) {
    int64_t position =
        fb_put_counted(builder, link, count, count * element_size, element_size >= 8 ? 8 : 4);
    return position < 0 ? NULL : fb_built_at(builder, position);
}

int64_t bow_fb_put_links(bow_fb_builder *builder, int64_t link, int64_t count) {
    return fb_put_counted(builder, link, count, count * BOW_FB_LINK_SIZE, 4);
}

void bow_fb_put_string(bow_fb_builder *builder, int64_t link, bow_string string) {
    int64_t size = (int64_t)string.size;
    int64_t position = fb_put_counted(builder, link, size, size + 1, 4);
    if (position >= 0) {
        char *to = fb_built_at(builder, position);
        if (size > 0) {
            memcpy(to, string.data, string.size);
        }
        to[size] = '\0';
    }
}
