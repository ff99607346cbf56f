/* Gathering string and binary views. The views are copied first, and then pointed at copies of
 * their bytes, which lie in the order of first use. Bytes that views share are copied once. */
#include "builder/gather.h"

#include "builder/spans.h"

/* Bytes that overlapping views cover between them. */
typedef struct view_cluster {
    const char *data;
    int64_t size;
    int32_t buffer; /* where the copy is; -1 until there is one */
    int32_t offset;
} view_cluster;

/* All ones for a stored view, and zero for an inline one. The two kinds come in no order that a
 * processor could predict, so the loops below compute with this instead of branching. */
static uint64_t stored_mask(const bow_view *view) {
    return -(uint64_t)(view->stored.size > BOW_VIEW_INLINE);
}

/* The bytes that the views store, or -1 unless each starts after the end of the one before. */
static int64_t measure_ordered_views(const bow_view *views, int64_t count) {
    uint64_t end = 0;
    uint64_t size = 0;
    bool is_ordered = true;
    for (int64_t i = 0; i < count; i++) {
        uint64_t mask = stored_mask(&views[i]);
        uint64_t place = bow_position_of_view(&views[i]);
        uint64_t stop = (place + (uint32_t)views[i].stored.size) & mask;
        is_ordered &= (place | ~mask) >= end;
        end = stop > end ? stop : end;
        size += (uint32_t)views[i].stored.size & mask;
    }
    return is_ordered ? (int64_t)size : -1;
}

static void copy_stretch(char *to, const bow_string *data, uint64_t start, uint64_t end) {
    if (end > start) {
        bow_copy_short(to, data[start >> 32].data + (uint32_t)start, (size_t)(end - start));
    }
}

/* Neighbouring values are copied together, which for most arrays is once a buffer. */
static void move_ordered_views(bow_builder *builder, bow_view *views, int64_t count,
                               const bow_string *data) {
    bow_buffer *bytes = &builder->buffers[1].bytes;
    uint32_t buffer = (uint32_t)bow_builder_n_full(builder);
    uint64_t start = 0; /* of the stretch that waits to be copied to `bytes->size` */
    uint64_t end = 0;
    uint32_t shift = (uint32_t)bytes->size;
    for (bow_view *view = views; view < views + count; view++) {
        uint64_t mask = stored_mask(view);
        uint64_t place = bow_position_of_view(view);
        if (BOW_UNLIKELY((place ^ end) & mask)) {
            copy_stretch(bytes->data + bytes->size, data, start, end);
            bytes->size += (size_t)(end - start);
            start = end = place;
            shift = (uint32_t)bytes->size - (uint32_t)place;
        }
        end += (uint32_t)view->stored.size & mask;
        view->stored.buffer = (int32_t)((buffer & mask) | (place >> 32 & ~mask));
        view->stored.offset = (int32_t)(uint32_t)(place + (shift & mask));
    }
    copy_stretch(bytes->data + bytes->size, data, start, end);
    bytes->size += (size_t)(end - start);
}

static bow_status list_stored_views(bow_buffer *spans, const bow_view *views, int64_t count,
                                    const bow_string *data, bow_error *error) {
    for (int64_t i = 0; i < count; i++) {
        if (views[i].stored.size > BOW_VIEW_INLINE) {
            bow_span span = {
                (uintptr_t)(data[views[i].stored.buffer].data + views[i].stored.offset), i};
            BOW_TRY(bow_buffer_append(spans, &span, sizeof span, error));
        }
    }
    return bow_spans_sort(spans, error);
}

/* Makes each stored view name its cluster instead of a buffer. */
static bow_status find_view_clusters(bow_buffer *clusters, const bow_buffer *spans, bow_view *views,
                                     const bow_string *data, bow_error *error) {
    view_cluster *last = NULL;
    for (size_t i = 0; i < spans->size / sizeof(bow_span); i++) {
        bow_span span = ((const bow_span *)spans->data)[i];
        bow_view *view = &views[span.slot];
        uint64_t offset = last ? span.start - (uintptr_t)last->data : 0;
        if (!last || offset >= (uint64_t)last->size || offset > INT32_MAX) {
            view_cluster next = {data[view->stored.buffer].data + view->stored.offset, 0, -1, 0};
            BOW_TRY(bow_check_reach(4, (int64_t)(clusters->size / sizeof next), 1,
                                    "values out of order", error));
            BOW_TRY(bow_buffer_append(clusters, &next, sizeof next, error));
            last = (view_cluster *)(clusters->data + clusters->size) - 1;
            offset = 0;
        }
        last->size = bow_max(last->size, (int64_t)offset + view->stored.size);
        view->stored.buffer = (int32_t)(last - (view_cluster *)clusters->data);
        view->stored.offset = (int32_t)offset;
    }
    return BOW_OK;
}

static bow_status copy_view_clusters(bow_builder *builder, bow_view *views, int64_t count,
                                     view_cluster *clusters, bow_error *error) {
    bow_buffer *bytes = &builder->buffers[1].bytes;
    for (bow_view *view = views; view < views + count; view++) {
        if (view->stored.size <= BOW_VIEW_INLINE) {
            continue;
        }
        view_cluster *cluster = &clusters[view->stored.buffer];
        if (cluster->buffer < 0) {
            BOW_TRY(bow_builder_make_data_room(builder, cluster->size, error));
            cluster->buffer = bow_builder_n_full(builder);
            cluster->offset = (int32_t)bytes->size;
            bow_copy_short(bytes->data + bytes->size, cluster->data, (size_t)cluster->size);
            bytes->size += (size_t)cluster->size;
        }
        view->stored.buffer = cluster->buffer;
        view->stored.offset += cluster->offset;
    }
    return BOW_OK;
}

static bow_status move_scattered_views(bow_builder *builder, bow_view *views, int64_t count,
                                       const bow_string *data, bow_error *error) {
    bow_buffer spans = {.allocator = *bow_builder_allocator(builder)};
    bow_buffer clusters = spans;
    bow_status status = list_stored_views(&spans, views, count, data, error);
    if (status == BOW_OK) {
        status = find_view_clusters(&clusters, &spans, views, data, error);
    }
    bow_buffer_release(&spans);
    if (status == BOW_OK && clusters.data) {
        status = copy_view_clusters(builder, views, count, (view_cluster *)clusters.data, error);
    }
    bow_buffer_release(&clusters);
    return status;
}

bow_status bow_gather_views(bow_builder *builder, const bow_array *source,
                            const bow_selection *selection, bow_error *error) {
    BOW_TRY(bow_gather_fixed(builder, source, selection, error));
    if (!source || source->data_size == 0) {
        return BOW_OK;
    }
    bow_view *views = bow_builder_slot(builder, 0, builder->length);
    int64_t count = selection->length;
    int64_t size = measure_ordered_views(views, count);
    if (size == 0) {
        return BOW_OK;
    }
    /* Two data buffers can be the same memory, as when an array was joined to itself. */
    bool is_ordered = size > 0 && size <= INT32_MAX && source->data_size <= count;
    if (is_ordered && source->data_size > 1) {
        BOW_TRY(bow_buffers_are_apart(&is_ordered, source->buffers[1], source->data_size,
                                      bow_builder_allocator(builder), error));
    }
    if (!is_ordered) {
        return move_scattered_views(builder, views, count, source->buffers[1], error);
    }
    BOW_TRY(bow_builder_make_data_room(builder, size, error));
    move_ordered_views(builder, views, count, source->buffers[1]);
    return BOW_OK;
}
