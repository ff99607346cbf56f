#include "support/handmade.h"

#include "base/math.h"

static void append_made(bow_buffer *out, const void *data, size_t size) {
    assert_ok(bow_buffer_append(out, data, (int64_t)size, &test_error));
}

/* Points the links after `first` at its target. */
static void repeat_link(bow_fb_builder *builder, int64_t first, int count) {
    char *link = builder->out->data + builder->base + first;
    for (int i = 1; i <= count; i++) {
        bow_store_le32(link + 4 * i, bow_load_le32(link) - 4 * i);
    }
}

static void put_made_type(bow_fb_builder *builder, int64_t link, const made_field *field) {
    bow_fb_cell cells[] = {field->type[0], field->type[1], field->type[2]};
    bow_string data = field->type_data;
    cells[1] = data.data ? bow_fb_link_cell(true) : cells[1];
    bow_fb_put_table(builder, link, cells, 3);
    if (data.data && field->tag == BOW_FB_TYPE_UNION) {
        memcpy(bow_fb_put_vector(builder, cells[1].value, (int64_t)data.size / 4, 4), data.data,
               data.size);
    } else if (data.data) {
        bow_fb_put_string(builder, cells[1].value, data);
    }
}

static void put_made_fields(bow_fb_builder *builder, int64_t link, const made_field *fields,
                            int count, int n_repeats) {
    int64_t first = bow_fb_put_links(builder, link, count + n_repeats);
    for (int i = 0; i < count; i++) {
        const made_field *field = &fields[i];
        bow_fb_cell cells[] = {bow_fb_link_cell(field->name),
                               {1, true},
                               {1, field->tag},
                               bow_fb_link_cell(true),
                               bow_fb_link_cell(field->is_encoded),
                               bow_fb_link_cell(true)};
        bow_fb_put_table(builder, first + 4 * i, cells, 6);
        if (field->name) {
            bow_fb_put_string(builder, cells[BOW_FB_FIELD_NAME].value,
                              bow_string_from(field->name));
        }
        put_made_type(builder, cells[BOW_FB_FIELD_TYPE].value, field);
        if (field->is_encoded) {
            bow_fb_cell encoding[] = {{8, field->id}, {0, 0}, {0, 0}, {2, field->dictionary_kind}};
            bow_fb_put_table(builder, cells[BOW_FB_FIELD_DICTIONARY].value, encoding, 4);
        }
        put_made_fields(builder, cells[BOW_FB_FIELD_CHILDREN].value, field->fields, field->n_fields,
                        field->n_repeats);
    }
    repeat_link(builder, first, n_repeats);
}

static void put_made_schema(bow_fb_builder *builder, int64_t link, const made_message *message) {
    bow_fb_cell cells[] = {
        {2, message->endianness}, bow_fb_link_cell(true), {0, 0}, bow_fb_link_cell(true)};
    bow_fb_put_table(builder, link, cells, 4);
    put_made_fields(builder, cells[BOW_FB_SCHEMA_FIELDS].value, message->fields, message->n_fields,
                    0);
    bow_store_le64(bow_fb_put_vector(builder, cells[BOW_FB_SCHEMA_FEATURES].value, 1, 8),
                   message->feature);
}

static void store_pair(char *vector, int index, int64_t first, int64_t second) {
    bow_store_le64(vector + 16 * index, first);
    bow_store_le64(vector + 16 * index + 8, second);
}

static void put_made_buffers(bow_fb_builder *builder, int64_t link, const made_message *message) {
    int count = message->ranges ? message->n_ranges : message->n_buffers;
    char *vector = bow_fb_put_vector(builder, link, count, BOW_FB_BUFFER_SIZE);
    int64_t end = 0;
    for (int i = 0; i < count; i++) {
        bow_range range = message->ranges ? message->ranges[i]
                                          : (bow_range){end, (int64_t)message->buffers[i].size};
        store_pair(vector, i, range.start, range.length);
        end += message->ranges ? 0 : bow_round_up(range.length, 8);
    }
}

static void put_made_batch(bow_fb_builder *builder, int64_t link, const made_message *message) {
    if (message->header == BOW_FB_HEADER_DICTIONARY) {
        bow_fb_cell cells[] = {{8, message->id}, bow_fb_link_cell(true), {1, message->is_delta}};
        bow_fb_put_table(builder, link, cells, 3);
        link = cells[BOW_FB_DICTIONARY_DATA].value;
    }
    bow_fb_cell cells[] = {{8, message->length},
                           bow_fb_link_cell(true),
                           bow_fb_link_cell(true),
                           bow_fb_link_cell(message->codec),
                           bow_fb_link_cell(true)};
    bow_fb_put_table(builder, link, cells, 5);
    char *vector =
        bow_fb_put_vector(builder, cells[BOW_FB_BATCH_NODES].value, message->n_nodes, 16);
    for (int i = 0; i < message->n_nodes; i++) {
        store_pair(vector, i, message->nodes[i].length, message->nodes[i].null_count);
    }
    put_made_buffers(builder, cells[BOW_FB_BATCH_BUFFERS].value, message);
    if (message->codec) {
        bow_fb_put_table(builder, cells[BOW_FB_BATCH_COMPRESSION].value,
                         (bow_fb_cell[]){{1, message->codec - 1}}, 1);
    }
    vector =
        bow_fb_put_vector(builder, cells[BOW_FB_BATCH_VARIADIC_COUNTS].value, message->n_counts, 8);
    for (int i = 0; i < message->n_counts; i++) {
        bow_store_le64(vector + 8 * i, message->counts[i]);
    }
}

static void put_made_metadata(bow_fb_builder *builder, int64_t link, const made_message *message) {
    int64_t first = bow_fb_put_links(builder, link, 1 + message->n_repeats);
    bow_fb_cell cells[] = {bow_fb_link_cell(true), bow_fb_link_cell(true)};
    bow_fb_put_table(builder, first, cells, 2);
    bow_fb_put_string(builder, cells[BOW_FB_ENTRY_KEY].value, bow_string_from(message->key));
    bow_fb_put_string(builder, cells[BOW_FB_ENTRY_VALUE].value, bow_string_from(message->value));
    repeat_link(builder, first, message->n_repeats);
}

static void put_made_message(bow_buffer *out, const made_message *message) {
    int64_t body_size = message->extra_body;
    for (int i = 0; i < message->n_buffers; i++) {
        body_size += bow_round_up((int64_t)message->buffers[i].size, 8);
    }
    bow_fb_builder builder;
    bow_fb_build_start(&builder, out);
    bow_fb_cell cells[] = {{2, message->version ? message->version - 1 : BOW_FB_V5},
                           {1, message->header},
                           bow_fb_link_cell(true),
                           {8, body_size},
                           bow_fb_link_cell(message->key)};
    bow_fb_put_table(&builder, BOW_FB_ROOT_LINK, cells, 5);
    (message->header == BOW_FB_HEADER_SCHEMA ? put_made_schema : put_made_batch)(
        &builder, cells[BOW_FB_MESSAGE_HEADER].value, message);
    if (message->key) {
        put_made_metadata(&builder, cells[BOW_FB_MESSAGE_METADATA].value, message);
    }
    assert_ok(bow_fb_build_finish(&builder, &test_error));
    append_made(out, bow_zeros, message->is_legacy ? 4 : 0);
}

bow_buffer made_messages(const made_message *messages, size_t count) {
    bow_buffer out = {0};
    for (const made_message *message = messages; message < messages + count; message++) {
        append_made(&out, "\xFF\xFF\xFF\xFF", message->is_legacy ? 0 : 4);
        append_made(&out, bow_zeros, 4);
        size_t start = out.size;
        if (message->header >= 0) {
            put_made_message(&out, message);
        }
        bow_store_le32(out.data + start - 4, (uint32_t)(out.size - start));
        for (int i = 0; i < message->n_buffers; i++) {
            append_made(&out, message->buffers[i].data, message->buffers[i].size);
            append_made(&out, bow_zeros, -message->buffers[i].size % 8);
        }
    }
    return out;
}

static bow_status note_part(void *context, const bow_ipc_part *part, bow_error *error) {
    part_list *list = context;
    if (list->count >= (int)BOW_COUNT_OF(list->parts)) {
        return bow_error_set(error, BOW_LIMIT, "too many parts for a test");
    }
    list->parts[list->count++] = *part;
    return BOW_OK;
}

part_list list_parts(bow_buffer bytes) {
    part_list list = {0};
    bow_source *source = NULL;
    assert_ok(
        bow_source_share_memory(&source, bytes.data, bytes.size, (bow_loan){0}, NULL, &test_error));
    assert_ok(bow_ipc_walk(source, note_part, &list, NULL, &test_error));
    return list;
}

void print_rows(bow_buffer *text, const bow_table *table) {
    for (int64_t row = 0; row < table->length; row++) {
        bow_slot slot = bow_table_locate(table, row);
        for (int64_t i = 0; i < table->field->n_children; i++) {
            append_made(text, ",", i > 0);
            assert_ok(
                bow_value_print_json(text, &slot.array->children[i], slot.index, &test_error));
        }
        append_made(text, " ", 1);
    }
    append_made(text, "", 1);
    text->size--;
}
