/* Encoding the IPC format's metadata: schemas, messages and footers. Nothing here does I/O. */
#ifndef BOW_IPC_ENCODE_H
#define BOW_IPC_ENCODE_H

#include "flatbuf/build.h"
#include "ipc/format.h"

#include <bowstring/ipc_inspect.h>

/* `ids` has one for each dictionary-encoded field, parents first and going into dictionaries'
 * values too. NULL counts from 0. */
bow_status bow_ipc_put_schema(bow_fb_builder *builder, int64_t link, const bow_schema *schema,
                              const int64_t *ids, bow_error *error);

void bow_ipc_put_metadata(bow_fb_builder *builder, int64_t link, bow_metadata metadata);

/* What a record batch or a dictionary batch says of its body. */
typedef struct bow_ipc_body_header {
    int64_t length;
    bow_metadata metadata;
    bow_codec codec;
    bool is_dictionary;
    bool is_delta;
    int64_t dictionary_id;
    int64_t body_size;
    const bow_ipc_node *nodes;
    int64_t n_nodes;
    const int64_t *buffer_sizes; /* each buffer is padded to 8 bytes, and the next follows it */
    int64_t n_buffers;
    const int64_t *variadic_counts;
    int64_t n_variadic_counts;
} bow_ipc_body_header;

/* These two append a message's prefix and padded metadata. */
bow_status bow_ipc_frame_schema(bow_buffer *out, const bow_schema *schema, const int64_t *ids,
                                bow_error *error);
bow_status bow_ipc_frame_body_header(bow_buffer *out, const bow_ipc_body_header *header,
                                     bow_error *error);

bow_status bow_ipc_frame_end_marker(bow_buffer *out, bow_error *error);

typedef struct bow_ipc_file_index {
    const bow_schema *schema;
    const int64_t *ids;
    const bow_buffer *dictionaries; /* of bow_ipc_extent */
    const bow_buffer *batches;      /* the same */
    bow_metadata metadata;
} bow_ipc_file_index;

/* Appends a footer, its size and the magic. */
bow_status bow_ipc_frame_footer(bow_buffer *out, const bow_ipc_file_index *index, bow_error *error);

#endif
