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

static void fb_put_vtable(bow_fb_builder *builder, const bow_fb_shape *shape) {
    int count = shape->sizes ? 8 - __builtin_clzll(shape->sizes) / 8 : 0;
    int size = 4 + 2 * count;
    int64_t position = fb_claim(builder, size, 0, 2);
    if (position < 0) {
        return;
    }
    char *vtable = fb_built_at(builder, position);
    bow_store_le16(vtable, (uint16_t)size);
    bow_store_le16(vtable + 2, (uint16_t)shape->table_size);
    for (int i = 0; i < count; i++) {
        bow_store_le16(vtable + 4 + 2 * i, (uint8_t)(shape->offsets >> (8 * i)));
    }
    for (uint32_t table = shape->latest_table, earlier = 0; table != 0; table = earlier) {
        earlier = bow_load_le32(fb_built_at(builder, table));
        bow_store_le32(fb_built_at(builder, table), (uint32_t)(table - position));
    }
}

/* Vtables follow the tables that share them, as polars cannot look back past a table's parent. */
static void fb_put_vtables(bow_fb_builder *builder) {
    for (int i = 0; i < builder->n_shapes; i++) {
        fb_put_vtable(builder, &builder->shapes[i]);
    }
    builder->n_shapes = 0;
}

bow_status bow_fb_build_finish(bow_fb_builder *builder, bow_error *error) {
    fb_put_vtables(builder);
    if (fb_claim(builder, 0, 0, 8) >= 0) {
        return BOW_OK;
    }
    builder->out->size = builder->base;
    return builder->status == BOW_OVERFLOW
               ? BOW_FAIL(error, BOW_OVERFLOW, "the metadata would take more than 2 GiB")
               : BOW_FAIL_NO_MEMORY(error);
}

/* Cells lie in slot order after the offset to the vtable, each aligned to its size. */
static bow_fb_shape fb_work_out_shape(const bow_fb_cell *cells, int count) {
    bow_fb_shape shape = {.table_size = 4};
    for (int i = 0; i < count; i++) {
        if (cells[i].size > 0) {
            int offset = (int)bow_round_up(shape.table_size, cells[i].size);
            shape.sizes |= (uint64_t)cells[i].size << (8 * i);
            shape.offsets |= (uint64_t)offset << (8 * i);
            shape.table_size = offset + cells[i].size;
        }
    }
    return shape;
}

static bow_fb_shape *fb_find_shape(bow_fb_builder *builder, bow_fb_shape shape) {
    for (int i = 0; i < builder->n_shapes; i++) {
        if (builder->shapes[i].sizes == shape.sizes) {
            return &builder->shapes[i];
        }
    }
    if (builder->n_shapes == BOW_FB_MAX_SHAPES) {
        fb_put_vtables(builder);
    }
    builder->shapes[builder->n_shapes] = shape;
    return &builder->shapes[builder->n_shapes++];
}

void bow_fb_put_table(bow_fb_builder *builder, int64_t link, bow_fb_cell *cells, int count) {
    bow_fb_shape *shape = fb_find_shape(builder, fb_work_out_shape(cells, count));
    bool has_wide_cell = (shape->sizes & UINT64_C(0x0808080808080808)) != 0;
    int64_t position = fb_claim(builder, shape->table_size, 0, has_wide_cell ? 8 : 4);
    if (position < 0) {
        return;
    }
    char *table = memset(fb_built_at(builder, position), 0, (size_t)shape->table_size);
    bow_store_le32(table, shape->latest_table);
    shape->latest_table = (uint32_t)position;
    for (int i = 0; i < count; i++) {
        uint8_t offset = (uint8_t)(shape->offsets >> (8 * i));
        switch (cells[i].size) {
        case 1: table[offset] = (char)cells[i].value; break;
        case 2: bow_store_le16(table + offset, (uint16_t)cells[i].value); break;
        case 4: bow_store_le32(table + offset, (uint32_t)cells[i].value); break;
        case 8: bow_store_le64(table + offset, (uint64_t)cells[i].value); break;
        default: break;
        }
        cells[i].value = position + offset;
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
