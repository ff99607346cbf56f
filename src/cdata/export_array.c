/* Exporting an array as an ArrowArray. */
#include "cdata/export.h"

#include "array/block.h"

BOW_DEFINE_EXPORT_RELEASE(release_exported_array, ArrowArray, bow_c_array_release)

static int64_t count_exported_buffers(const bow_array *array) {
    bool is_view = array->field->layout == BOW_LAYOUT_VIEW;
    return bow_layout_of(array->field)->n_buffers + (is_view ? array->data_size + 1 : 0);
}

/* The structs below a node, then the sizes of its view data, then its pointers. */
static int64_t exported_node_size(const bow_array *array) {
    const bow_field *field = array->field;
    int64_t n_below = field->n_children + (field->dictionary != NULL);
    int64_t n_sizes = field->layout == BOW_LAYOUT_VIEW ? array->data_size : 0;
    int64_t n_pointers = field->n_children + count_exported_buffers(array);
    return bow_round_up(n_below * (int64_t)sizeof(struct ArrowArray) +
                            n_sizes * (int64_t)sizeof(int64_t) +
                            n_pointers * (int64_t)sizeof(void *),
                        8);
}

static int64_t exported_tree_size(const bow_array *array) {
    int64_t size = exported_node_size(array);
    for (int64_t i = 0; i < array->field->n_children; i++) {
        size += exported_tree_size(&array->children[i]);
    }
    return array->field->dictionary ? size + exported_tree_size(array->dictionary) : size;
}

static bow_status export_buffers(const void **buffers, int64_t *sizes, bow_arena *arena,
                                 const bow_array *array, bow_error *error) {
    const bow_field *field = array->field;
    const bow_layout_info *layout = bow_layout_of(field);
    const void *own[] = {array->validity, array->buffers[0], array->buffers[1]};
    if (bow_node_lacks_wide_alignment(array)) {
        own[1] = bow_arena_copy(arena, own[1], array->length * field->width);
        if (!own[1]) {
            return BOW_FAIL_NO_MEMORY(error);
        }
    }
    for (int i = !layout->has_validity, n = 0; i < 3 && n < layout->n_buffers; i++, n++) {
        *buffers++ = own[i];
    }
    if (field->layout == BOW_LAYOUT_VIEW) {
        const bow_string *data = array->buffers[1];
        for (int64_t i = 0; i < array->data_size; i++) {
            *buffers++ = data[i].data;
            sizes[i] = (int64_t)data[i].size;
        }
        *buffers = sizes;
    }
    return BOW_OK;
}

static bow_status export_node(struct ArrowArray *out, bow_export *export, const bow_array *array,
                              bow_error *error) {
    const bow_field *field = array->field;
    struct ArrowArray *below = bow_arena_take(export->arena, exported_node_size(array));
    if (!below) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    int64_t *sizes = (int64_t *)(below + field->n_children + (field->dictionary != NULL));
    struct ArrowArray **children =
        (struct ArrowArray **)(sizes + (field->layout == BOW_LAYOUT_VIEW ? array->data_size : 0));
    *out = (struct ArrowArray){
        .length = array->length,
        .null_count = array->null_count,
        .n_buffers = count_exported_buffers(array),
        .n_children = field->n_children,
        .buffers = (const void **)(children + field->n_children),
        .children = field->n_children > 0 ? children : NULL,
        .dictionary = field->dictionary ? below : NULL,
        .release = release_exported_array,
        .private_data = export->arena,
    };
    export->n_structs++;
    BOW_TRY(export_buffers(out->buffers, sizes, export->arena, array, error));
    for (int64_t i = 0; i < field->n_children; i++) {
        children[i] = &below[i];
        BOW_TRY(export_node(children[i], export, &array->children[i], error));
    }
    return field->dictionary ? export_node(below, export, array->dictionary, error) : BOW_OK;
}

static bow_status export_tree(struct ArrowArray *out, const bow_array *array, bow_error *error) {
    bow_export export;
    bow_status status =
        bow_export_start(&export, &array->internal.block->arena, exported_tree_size(array), error);
    return bow_export_finish(&export,
                             status == BOW_OK ? export_node(out, &export, array, error) : status);
}

bow_status bow_array_export(struct ArrowSchema *out_schema, struct ArrowArray *out,
                            const bow_array *array, bow_error *error) {
    bow_status status = out_schema ? bow_field_export(out_schema, array->field, error) : BOW_OK;
    if (status == BOW_OK) {
        status = export_tree(out, array, error);
    }
    if (status != BOW_OK) {
        bow_c_schema_release(out_schema);
        *out = (struct ArrowArray){0};
    }
    return status;
}
