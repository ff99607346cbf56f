/* Values as exact JSON. */
#include "text/json.h"

#include "text/digits.h"
#include "text/json_string.h"

#include <bowstring/text.h>

/* ---- The plan ---- */

static const char json_no_prefix[BOW_JSON_BLOCK];

static bow_status plan_json_prefix(bow_json_node *member, const bow_string *key, bool is_first,
                                   bow_arena *arena, bow_printer *scratch) {
    scratch->out->size = 0;
    bow_print(scratch, is_first ? "" : ",");
    if (key) {
        bow_print_json_string(scratch, *key);
        bow_print(scratch, ":");
    }
    member->prefix.size = scratch->out->size;
    bow_print_repeated(scratch, 0, BOW_JSON_BLOCK);
    BOW_TRY(scratch->status);
    member->prefix.data = bow_arena_copy(arena, scratch->out->data, (int64_t)scratch->out->size);
    return member->prefix.data ? BOW_OK : BOW_FAIL_NO_MEMORY(scratch->error);
}

static bow_status plan_json_node(bow_json_node *node, const bow_field *field, bool is_pair,
                                 bow_arena *arena, bow_printer *scratch) {
    const bow_field *children = field->dictionary ? field->dictionary : field->children;
    int64_t count = field->dictionary ? 1 : field->n_children;
    *node = (bow_json_node){.prefix = {json_no_prefix, 0},
                            .write_scalar = bow_scalar_writer_for(field),
                            .brackets = is_pair ? "[]" : "{}",
                            .children = bow_arena_take_array(arena, count, sizeof *node)};
    if (!node->children) {
        return BOW_FAIL_NO_MEMORY(scratch->error);
    }
    for (int64_t i = 0; i < count; i++) {
        bow_json_node *child = &node->children[i];
        BOW_TRY(
            plan_json_node(child, &children[i], field->type.id == BOW_TYPE_MAP, arena, scratch));
        if (field->type.id == BOW_TYPE_STRUCT) {
            const bow_string *key = is_pair ? NULL : &children[i].name;
            BOW_TRY(plan_json_prefix(child, key, i == 0, arena, scratch));
        }
    }
    return BOW_OK;
}

bow_status bow_json_plan_create(bow_json_plan **out, const bow_field *field,
                                const bow_allocator *allocator, bow_error *error) {
    int64_t guess = field->internal.n_nodes * (int64_t)(sizeof(bow_json_node) + 2 * BOW_JSON_BLOCK);
    *out = bow_arena_create(allocator, sizeof **out, guess);
    if (!*out) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    bow_buffer text = {.allocator = *allocator};
    bow_printer scratch = bow_printer_start(&text, error);
    bow_status status = plan_json_node(&(*out)->root, field, false, &(*out)->arena, &scratch);
    bow_buffer_release(&text);
    if (status != BOW_OK) {
        bow_arena_release(&(*out)->arena);
        *out = NULL;
    }
    return status;
}

/* ---- Values ---- */

static void print_json_compound(bow_printer *printer, const bow_json_node *node,
                                const bow_array *array, int64_t index);

/* How many bytes of the buffer that holds a text value lie at or after the value's start. */
static inline size_t readable_from(const bow_array *array, int64_t index, bow_string text) {
    if (array->field->layout == BOW_LAYOUT_BINARY) {
        return (size_t)((const char *)array->buffers[1] + array->data_size - text.data);
    }
    const bow_view *views = array->buffers[0];
    if (text.size <= BOW_VIEW_INLINE) {
        return (size_t)((const char *)(views + array->length) - text.data);
    }
    const bow_string *data = (const bow_string *)array->buffers[1] + views[index].stored.buffer;
    return (size_t)(data->data + data->size - text.data);
}

/* Scalars and short text are written here, into the room that the prefix asked for. */
BOW_SPECIALIZE void print_json_value(bow_printer *printer, const bow_json_node *node,
                                     const bow_array *array, int64_t index) {
    char *to = bow_printer_room(printer, node->prefix.size + BOW_SCALAR_ROOM);
    if (!to) {
        return;
    }
    if (BOW_LIKELY(node->prefix.size <= BOW_JSON_BLOCK)) {
        memcpy(to, node->prefix.data, BOW_JSON_BLOCK);
    } else {
        memcpy(to, node->prefix.data, node->prefix.size);
    }
    to += node->prefix.size;

    if (bow_array_is_null(array, index)) {
        bow_printer_commit(printer, bow_put_text(to, "null"));
    } else if (node->write_scalar) {
        bow_printer_commit(printer, node->write_scalar(to, array, index, true));
    } else if (bow_type_is_text(array->field->type.id)) {
        bow_string text = bow_array_bytes(array, index);
        size_t readable = readable_from(array, index, text);
        if (text.size <= BOW_JSON_BLOCK && readable >= BOW_JSON_BLOCK &&
            bow_json_copy_block(to + 1, text.data, text.size)) {
            to[0] = to[text.size + 1] = '"';
            bow_printer_commit(printer, to + text.size + 2);
        } else {
            bow_printer_commit(printer, to);
            bow_print_json_text(printer, text, readable);
        }
    } else {
        bow_printer_commit(printer, to);
        print_json_compound(printer, node, array, index);
    }
}

static void print_json_members(bow_printer *printer, const bow_json_node *node,
                               const bow_array *array, int64_t index) {
    const bow_json_node *member = node->children;
    const bow_json_node *end = member + array->field->n_children;
    bow_print_bytes(printer, &node->brackets[0], 1);
    for (const bow_array *child = array->children; member < end; member++, child++) {
        print_json_value(printer, member, child, index);
    }
    bow_print_bytes(printer, &node->brackets[1], 1);
}

static void print_json_items(bow_printer *printer, const bow_json_node *node,
                             const bow_array *array, int64_t index) {
    bow_range range = bow_array_range(array, index);
    bow_print(printer, "[");
    for (int64_t i = 0; i < range.length && bow_printer_goes_on(printer); i++) {
        bow_print_bytes(printer, ",", i > 0);
        print_json_value(printer, node->children, array->children, range.start + i);
    }
    bow_print(printer, "]");
}

static void print_json_compound(bow_printer *printer, const bow_json_node *node,
                                const bow_array *array, int64_t index) {
    bow_slot member;
    switch (array->field->layout) {
    case BOW_LAYOUT_STRUCT: print_json_members(printer, node, array, index); break;
    case BOW_LAYOUT_LIST:
    case BOW_LAYOUT_LIST_VIEW:
    case BOW_LAYOUT_FIXED_LIST: print_json_items(printer, node, array, index); break;
    case BOW_LAYOUT_DICTIONARY:
        bow_print_json(printer, node->children, array->dictionary,
                       (int64_t)bow_array_uint(array, index));
        break;
    case BOW_LAYOUT_RUN_END:
        bow_print_json(printer, &node->children[1], &array->children[1],
                       bow_array_run(array, index));
        break;
    case BOW_LAYOUT_SPARSE_UNION:
    case BOW_LAYOUT_DENSE_UNION:
        member = bow_array_member(array, index);
        bow_print_json(printer, &node->children[member.array - array->children], member.array,
                       member.index);
        break;
    default: bow_print_json_binary(printer, bow_array_bytes(array, index));
    }
}

void bow_print_json(bow_printer *printer, const bow_json_node *node, const bow_array *array,
                    int64_t index) {
    print_json_value(printer, node, array, index);
}

bow_status bow_value_print_json(bow_buffer *out, const bow_array *array, int64_t index,
                                bow_error *error) {
    bow_json_plan *plan = NULL;
    BOW_TRY(bow_json_plan_create(&plan, array->field, &out->allocator, error));
    bow_printer printer = bow_printer_start(out, error);
    bow_print_json(&printer, &plan->root, array, index);
    bow_arena_release(&plan->arena);
    return bow_printer_end(&printer);
}
