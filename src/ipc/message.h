/* A message's framing and metadata, as the input states them. */
#ifndef BOW_IPC_MESSAGE_H
#define BOW_IPC_MESSAGE_H

#include "base/arena.h"
#include "flatbuf/read.h"
#include "ipc/format.h"

#include <bowstring/ipc_inspect.h>

#define BOW_IPC_END_BYTES "\xFF\xFF\xFF\xFF\0\0\0\0"

/* It borrows the metadata's bytes, and points into itself, so it cannot be moved. */
typedef struct bow_ipc_message {
    bow_ipc_extent extent;
    int prefix_size;
    bow_ipc_part_kind kind;
    int version; /* 4 or 5 */
    bow_flat flat;
    bow_flat_table header;
    bow_flat_vector metadata;
    /* Of a batch or a dictionary. */
    int64_t length;
    bow_flat_vector nodes;
    bow_flat_vector buffers;
    bow_flat_vector variadic_counts;
    bow_codec codec;
    bool has_compression_table; /* otherwise only custom metadata can name a codec */
    int64_t dictionary_id;
    bool is_delta;
} bow_ipc_message;

static inline int64_t bow_ipc_body_start(bow_ipc_extent extent) {
    return extent.offset + extent.metadata_size;
}

static inline int64_t bow_ipc_extent_end(bow_ipc_extent extent) {
    return extent.offset + extent.metadata_size + extent.body_size;
}

/* These two give an element, which must exist, of a message's lists. */
static inline bow_ipc_node bow_ipc_stored_node(const bow_ipc_message *message, int64_t index) {
    return (bow_ipc_node){
        bow_flat_int64_at(&message->nodes, index, BOW_FB_NODE_SIZE, BOW_FB_NODE_LENGTH),
        bow_flat_int64_at(&message->nodes, index, BOW_FB_NODE_SIZE, BOW_FB_NODE_NULL_COUNT)};
}

static inline bow_range bow_ipc_stored_buffer(const bow_flat_vector *buffers, int64_t index) {
    return (bow_range){bow_flat_int64_at(buffers, index, BOW_FB_BUFFER_SIZE, BOW_FB_BUFFER_OFFSET),
                       bow_flat_int64_at(buffers, index, BOW_FB_BUFFER_SIZE, BOW_FB_BUFFER_LENGTH)};
}

/* The size of the prefix whose first four bytes are at `bytes`. */
static inline int bow_ipc_prefix_size(const void *bytes) {
    return bow_load_le32(bytes) == BOW_IPC_CONTINUATION ? BOW_IPC_PREFIX_SIZE
                                                        : BOW_IPC_LEGACY_PREFIX_SIZE;
}

/* Starts a message from its whole prefix, which lies at `offset` in the input. Its kind is then
 * BOW_IPC_END_MARKER, or else is left to bow_ipc_message_parse. */
bow_status bow_ipc_message_start(bow_ipc_message *message, const void *prefix, int64_t offset,
                                 bow_error *error);

/* Reads the metadata that follows the prefix. It takes constant time for a V5 message. */
bow_status bow_ipc_message_parse(bow_ipc_message *message, const void *metadata,
                                 const bow_options *options, bow_error *error);

/* BOW_LIMIT if the `size` of `what` is over `limit`, which is called `limit_name`. */
bow_status bow_ipc_check_limit(const char *what, int64_t size, const char *limit_name,
                               int64_t limit, bow_error *error);

/* BOW_UNSUPPORTED unless the stored version is V4 or V5. */
bow_status bow_ipc_check_version(int stored, bow_error *error);

/* The bytes that may be copied out of a FlatBuffer, whose strings may be shared without end. */
int64_t bow_ipc_copy_budget(const bow_flat *flat, const bow_options *options);

/* Takes `size` from such a budget. */
bow_status bow_ipc_spend(int64_t *budget, int64_t size, bow_error *error);

/* Copies a vector of key-value tables into `arena`. */
bow_status bow_ipc_keep_metadata(bow_metadata *out, const bow_flat_vector *entries,
                                 bow_arena *arena, int64_t *budget, bow_error *error);

/* Tells a stream from a file by the input's first eight bytes, or by all of a shorter input, and
 * names what is neither. */
bow_status bow_ipc_recognize(bow_ipc_format *out, bow_string start, bow_error *error);

/* Whether a failure says something about the data, rather than about the means of reading it. */
static inline bool bow_ipc_blames_data(bow_status status) {
    return status == BOW_INVALID || status == BOW_TRUNCATED || status == BOW_UNSUPPORTED ||
           status == BOW_LIMIT || status == BOW_OVERFLOW;
}

/* Turns a failure that is the data's into `*is_good` being false. */
static inline bow_status bow_ipc_tolerate(bool *is_good, bow_status status) {
    *is_good = status == BOW_OK;
    return bow_ipc_blames_data(status) ? BOW_OK : status;
}

/* Gives `status`, after adding a byte offset to its error. */
static inline bow_status bow_ipc_at_byte(bow_status status, int64_t offset, bow_error *error) {
    if (BOW_UNLIKELY(status != BOW_OK)) {
        bow_error_at_byte(error, offset);
    }
    return status;
}

#endif
