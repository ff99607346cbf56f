/* Messages and footers, with their framing. */
#include "ipc/encode.h"

#include "base/math.h"

/* Puts the root table of a message, and gives the link to its header. */
static int64_t put_message_table(bow_fb_builder *builder, bow_fb_header kind, int64_t body_size,
                                 bow_metadata metadata) {
    bow_fb_cell cells[] = {
        [BOW_FB_MESSAGE_VERSION] = {2, BOW_FB_V5},
        [BOW_FB_MESSAGE_HEADER_TYPE] = {1, kind},
        [BOW_FB_MESSAGE_HEADER] = bow_fb_link_cell(true),
        [BOW_FB_MESSAGE_BODY_LENGTH] = {8, body_size},
        [BOW_FB_MESSAGE_METADATA] = bow_fb_link_cell(metadata.count > 0),
    };
    bow_fb_put_table(builder, BOW_FB_ROOT_LINK, cells, BOW_COUNT_OF(cells));
    bow_ipc_put_metadata(builder, cells[BOW_FB_MESSAGE_METADATA].value, metadata);
    return cells[BOW_FB_MESSAGE_HEADER].value;
}

static bow_status append_schema_message(bow_buffer *out, const bow_schema *schema,
                                        const int64_t *ids, bow_error *error) {
    bow_fb_builder builder;
    bow_fb_build_start(&builder, out);
    int64_t link = put_message_table(&builder, BOW_FB_HEADER_SCHEMA, 0, (bow_metadata){NULL, 0});
    bow_status status = bow_ipc_put_schema(&builder, link, schema, ids, error);
    if (status != BOW_OK) {
        out->size = builder.base;
        return status;
    }
    return bow_fb_build_finish(&builder, error);
}

bow_status bow_ipc_encode_schema(bow_buffer *out, const bow_schema *schema, bow_error *error) {
    return append_schema_message(out, schema, NULL, error);
}

/* A prefix starts as the end marker, and gets its size once the metadata has followed it. */
bow_status bow_ipc_frame_end_marker(bow_buffer *out, bow_error *error) {
    char marker[BOW_IPC_PREFIX_SIZE] = {0};
    bow_store_le32(marker, BOW_IPC_CONTINUATION);
    return bow_buffer_append(out, marker, sizeof marker, error);
}

static void set_prefix_size(bow_buffer *out, size_t metadata_start) {
    bow_store_le32(out->data + metadata_start - 4, (uint32_t)(out->size - metadata_start));
}

bow_status bow_ipc_frame_schema(bow_buffer *out, const bow_schema *schema, const int64_t *ids,
                                bow_error *error) {
    BOW_TRY(bow_ipc_frame_end_marker(out, error));
    size_t start = out->size;
    BOW_TRY(append_schema_message(out, schema, ids, error));
    set_prefix_size(out, start);
    return BOW_OK;
}

static void put_field_nodes(bow_fb_builder *builder, int64_t link, const bow_ipc_node *nodes,
                            int64_t count) {
    char *to = bow_fb_put_vector(builder, link, count, BOW_FB_NODE_SIZE);
    for (int64_t i = 0; to && i < count; i++, to += BOW_FB_NODE_SIZE) {
        bow_store_le64(to + BOW_FB_NODE_LENGTH, (uint64_t)nodes[i].length);
        bow_store_le64(to + BOW_FB_NODE_NULL_COUNT, (uint64_t)nodes[i].null_count);
    }
}

static void put_body_buffers(bow_fb_builder *builder, int64_t link, const int64_t *sizes,
                             int64_t count) {
    char *to = bow_fb_put_vector(builder, link, count, BOW_FB_BUFFER_SIZE);
    int64_t offset = 0;
    for (int64_t i = 0; to && i < count; i++, to += BOW_FB_BUFFER_SIZE) {
        bow_store_le64(to + BOW_FB_BUFFER_OFFSET, (uint64_t)offset);
        bow_store_le64(to + BOW_FB_BUFFER_LENGTH, (uint64_t)sizes[i]);
        offset += bow_round_up(sizes[i], BOW_IPC_ALIGNMENT);
    }
}

static void put_variadic_counts(bow_fb_builder *builder, int64_t link, const int64_t *counts,
                                int64_t count) {
    char *to = bow_fb_put_vector(builder, link, count, 8);
    for (int64_t i = 0; to && i < count; i++) {
        bow_store_le64(to + 8 * i, (uint64_t)counts[i]);
    }
}

static void put_batch_table(bow_fb_builder *builder, int64_t link,
                            const bow_ipc_body_header *header) {
    bow_fb_cell cells[] = {
        [BOW_FB_BATCH_LENGTH] = {8, header->length},
        [BOW_FB_BATCH_NODES] = bow_fb_link_cell(true),
        [BOW_FB_BATCH_BUFFERS] = bow_fb_link_cell(true),
        [BOW_FB_BATCH_COMPRESSION] = bow_fb_link_cell(header->codec != BOW_CODEC_NONE),
        [BOW_FB_BATCH_VARIADIC_COUNTS] = bow_fb_link_cell(header->n_variadic_counts > 0),
    };
    bow_fb_put_table(builder, link, cells, BOW_COUNT_OF(cells));
    put_field_nodes(builder, cells[BOW_FB_BATCH_NODES].value, header->nodes, header->n_nodes);
    put_body_buffers(builder, cells[BOW_FB_BATCH_BUFFERS].value, header->buffer_sizes,
                     header->n_buffers);
    if (header->codec != BOW_CODEC_NONE) {
        bow_fb_cell codec = {1,
                             header->codec == BOW_CODEC_LZ4 ? BOW_FB_CODEC_LZ4 : BOW_FB_CODEC_ZSTD};
        bow_fb_put_table(builder, cells[BOW_FB_BATCH_COMPRESSION].value, &codec, 1);
    }
    if (header->n_variadic_counts > 0) {
        put_variadic_counts(builder, cells[BOW_FB_BATCH_VARIADIC_COUNTS].value,
                            header->variadic_counts, header->n_variadic_counts);
    }
}

/* Gives the link to the dictionary's batch. */
static int64_t put_dictionary_table(bow_fb_builder *builder, int64_t link,
                                    const bow_ipc_body_header *header) {
    bow_fb_cell cells[] = {
        [BOW_FB_DICTIONARY_ID] = {8, header->dictionary_id},
        [BOW_FB_DICTIONARY_DATA] = bow_fb_link_cell(true),
        [BOW_FB_DICTIONARY_IS_DELTA] = {1, header->is_delta},
    };
    bow_fb_put_table(builder, link, cells, BOW_COUNT_OF(cells));
    return cells[BOW_FB_DICTIONARY_DATA].value;
}

bow_status bow_ipc_frame_body_header(bow_buffer *out, const bow_ipc_body_header *header,
                                     bow_error *error) {
    BOW_TRY(bow_ipc_frame_end_marker(out, error));
    bow_fb_builder builder;
    bow_fb_build_start(&builder, out);
    bow_fb_header kind = header->is_dictionary ? BOW_FB_HEADER_DICTIONARY : BOW_FB_HEADER_BATCH;
    int64_t link = put_message_table(&builder, kind, header->body_size, header->metadata);
    if (header->is_dictionary) {
        link = put_dictionary_table(&builder, link, header);
    }
    put_batch_table(&builder, link, header);
    BOW_TRY(bow_fb_build_finish(&builder, error));
    set_prefix_size(out, builder.base);
    return BOW_OK;
}

static void put_footer_blocks(bow_fb_builder *builder, int64_t link, const bow_buffer *list) {
    const bow_ipc_extent *extents = (const void *)list->data;
    int64_t count = (int64_t)(list->size / sizeof *extents);
    char *to = bow_fb_put_vector(builder, link, count, BOW_FB_BLOCK_SIZE);
    for (int64_t i = 0; to && i < count; i++, to += BOW_FB_BLOCK_SIZE) {
        bow_store_le64(to + BOW_FB_BLOCK_OFFSET, (uint64_t)extents[i].offset);
        /* It fits in 32 bits, so this clears the padding too. */
        bow_store_le64(to + BOW_FB_BLOCK_METADATA_LENGTH, (uint64_t)extents[i].metadata_size);
        bow_store_le64(to + BOW_FB_BLOCK_BODY_LENGTH, (uint64_t)extents[i].body_size);
    }
}

bow_status bow_ipc_frame_footer(bow_buffer *out, const bow_ipc_file_index *index,
                                bow_error *error) {
    bow_fb_cell cells[] = {
        [BOW_FB_FOOTER_VERSION] = {2, BOW_FB_V5},
        [BOW_FB_FOOTER_SCHEMA] = bow_fb_link_cell(true),
        [BOW_FB_FOOTER_DICTIONARIES] = bow_fb_link_cell(true),
        [BOW_FB_FOOTER_BATCHES] = bow_fb_link_cell(true),
        [BOW_FB_FOOTER_METADATA] = bow_fb_link_cell(index->metadata.count > 0),
    };
    bow_fb_builder builder;
    bow_fb_build_start(&builder, out);
    bow_fb_put_table(&builder, BOW_FB_ROOT_LINK, cells, BOW_COUNT_OF(cells));
    BOW_TRY(bow_ipc_put_schema(&builder, cells[BOW_FB_FOOTER_SCHEMA].value, index->schema,
                               index->ids, error));
    put_footer_blocks(&builder, cells[BOW_FB_FOOTER_DICTIONARIES].value, index->dictionaries);
    put_footer_blocks(&builder, cells[BOW_FB_FOOTER_BATCHES].value, index->batches);
    bow_ipc_put_metadata(&builder, cells[BOW_FB_FOOTER_METADATA].value, index->metadata);
    BOW_TRY(bow_fb_build_finish(&builder, error));

    char tail[] = "size" BOW_IPC_MAGIC;
    bow_store_le32(tail, (uint32_t)(out->size - builder.base));
    return bow_buffer_append(out, tail, BOW_IPC_FILE_TAIL_SIZE, error);
}
