/* Reading a message's prefix and metadata. */
#include "ipc/message.h"

/* How many times over the strings of a FlatBuffer may be used, on average. */
enum { IPC_SHARING_ALLOWED = 64 };

bow_status bow_ipc_check_limit(const char *what, int64_t size, const char *limit_name,
                               int64_t limit, bow_error *error) {
    if (size > limit) {
        return BOW_FAIL(error, BOW_LIMIT,
                        "%s of %" PRId64 " bytes is over the %s limit of %" PRId64, what, size,
                        limit_name, limit);
    }
    return BOW_OK;
}

bow_status bow_ipc_check_version(int stored, bow_error *error) {
    if (stored != BOW_FB_V4 && stored != BOW_FB_V5) {
        return BOW_FAIL(error, BOW_UNSUPPORTED,
                        "metadata version V%d is not supported; V4 and V5 are", stored + 1);
    }
    return BOW_OK;
}

int64_t bow_ipc_copy_budget(const bow_flat *flat, const bow_options *options) {
    return bow_min(flat->size * IPC_SHARING_ALLOWED, options->limits.metadata_bytes);
}

bow_status bow_ipc_spend(int64_t *budget, int64_t size, bow_error *error) {
    if (size > *budget) {
        return BOW_FAIL(error, BOW_LIMIT,
                        "names and metadata expand past the metadata_bytes limit, or past %d times "
                        "their stored size",
                        IPC_SHARING_ALLOWED);
    }
    *budget -= size;
    return BOW_OK;
}

bow_status bow_ipc_keep_metadata(bow_metadata *out, const bow_flat_vector *entries,
                                 bow_arena *arena, int64_t *budget, bow_error *error) {
    *out = (bow_metadata){NULL, 0};
    if (entries->count == 0) {
        return BOW_OK;
    }
    BOW_TRY(bow_ipc_spend(budget, entries->count * (int64_t)sizeof(bow_key_value), error));
    bow_key_value *kept = bow_arena_take_array(arena, entries->count, sizeof *kept);
    if (!kept) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < entries->count; i++) {
        bow_flat_table entry = bow_flat_table_at(entries, i);
        kept[i].key = bow_flat_get_string(&entry, BOW_FB_ENTRY_KEY);
        kept[i].value = bow_flat_get_string(&entry, BOW_FB_ENTRY_VALUE);
        BOW_TRY(bow_ipc_spend(budget, (int64_t)(kept[i].key.size + kept[i].value.size), error));
        BOW_TRY(bow_arena_keep_string(arena, &kept[i].key, error));
        BOW_TRY(bow_arena_keep_string(arena, &kept[i].value, error));
    }
    *out = (bow_metadata){kept, entries->count};
    return bow_flat_check(entries->flat, BOW_OK, error);
}

bow_status bow_ipc_message_start(bow_ipc_message *message, const void *prefix, int64_t offset,
                                 bow_error *error) {
    message->prefix_size = bow_ipc_prefix_size(prefix);
    int32_t size = (int32_t)bow_load_le32((const char *)prefix + message->prefix_size - 4);
    message->extent = (bow_ipc_extent){offset, (int64_t)message->prefix_size + size, 0};
    message->kind = size == 0 ? BOW_IPC_END_MARKER : BOW_IPC_SCHEMA;
    if (size < 0) {
        return BOW_FAIL(error, BOW_INVALID, "a message's metadata size is negative: %d", (int)size);
    }
    return BOW_OK;
}

/* Arrow 0.17 named the codec in the message's metadata. */
static bow_status parse_experimental_codec(bow_ipc_message *message, bow_error *error) {
    static const bow_string key = BOW_STRING("ARROW:experimental_compression");
    static const struct {
        bow_string name;
        bow_codec codec;
    } names[] = {
        {BOW_STRING("lz4"), BOW_CODEC_LZ4},       {BOW_STRING("LZ4"), BOW_CODEC_LZ4},
        {BOW_STRING("zstd"), BOW_CODEC_ZSTD},     {BOW_STRING("ZSTD"), BOW_CODEC_ZSTD},
        {BOW_STRING("LZ4_FRAME"), BOW_CODEC_LZ4},
    };
    for (int64_t i = 0; i < message->metadata.count; i++) {
        bow_flat_table entry = bow_flat_table_at(&message->metadata, i);
        if (!bow_string_equals(bow_flat_get_string(&entry, BOW_FB_ENTRY_KEY), key)) {
            continue;
        }
        bow_string name = bow_flat_get_string(&entry, BOW_FB_ENTRY_VALUE);
        for (size_t j = 0; j < BOW_COUNT_OF(names); j++) {
            if (bow_string_equals(name, names[j].name)) {
                message->codec = names[j].codec;
                return BOW_OK;
            }
        }
        return BOW_FAIL(error, BOW_UNSUPPORTED, "unknown compression codec '%.*s'",
                        BOW_STRING_ARGS(name));
    }
    return BOW_OK;
}

static bow_status parse_batch_header(bow_ipc_message *message, const bow_flat_table *batch,
                                     bow_error *error) {
    message->length = bow_flat_get_int64(batch, BOW_FB_BATCH_LENGTH);
    message->nodes = bow_flat_get_vector(batch, BOW_FB_BATCH_NODES, BOW_FB_NODE_SIZE);
    message->buffers = bow_flat_get_vector(batch, BOW_FB_BATCH_BUFFERS, BOW_FB_BUFFER_SIZE);
    message->variadic_counts = bow_flat_get_vector(batch, BOW_FB_BATCH_VARIADIC_COUNTS, 8);

    bow_flat_table compression = bow_flat_get_table(batch, BOW_FB_BATCH_COMPRESSION);
    message->has_compression_table = compression.position != 0;
    if (!message->has_compression_table) {
        return message->version == 4 ? parse_experimental_codec(message, error) : BOW_OK;
    }
    int codec = bow_flat_get_byte(&compression, BOW_FB_COMPRESSION_CODEC);
    int method = bow_flat_get_byte(&compression, BOW_FB_COMPRESSION_METHOD);
    if (codec > BOW_FB_CODEC_ZSTD || method != BOW_FB_METHOD_BUFFER) {
        return BOW_FAIL(error, BOW_UNSUPPORTED, "unknown compression codec %d or method %d", codec,
                        method);
    }
    message->codec = codec == BOW_FB_CODEC_LZ4 ? BOW_CODEC_LZ4 : BOW_CODEC_ZSTD;
    return BOW_OK;
}

static bow_status parse_dictionary_header(bow_ipc_message *message, bow_error *error) {
    message->dictionary_id = bow_flat_get_int64(&message->header, BOW_FB_DICTIONARY_ID);
    message->is_delta = bow_flat_get_byte(&message->header, BOW_FB_DICTIONARY_IS_DELTA) != 0;
    bow_flat_table data = bow_flat_get_table(&message->header, BOW_FB_DICTIONARY_DATA);
    return data.position ? parse_batch_header(message, &data, error)
                         : BOW_FAIL(error, BOW_INVALID, "a dictionary message has no data");
}

static bow_status parse_message_header(bow_ipc_message *message, int type, bow_error *error) {
    if (type == BOW_FB_HEADER_NONE || !message->header.position) {
        return BOW_FAIL(error, BOW_INVALID, "a message has no header");
    }
    switch (type) {
    case BOW_FB_HEADER_SCHEMA:
        message->kind = BOW_IPC_SCHEMA;
        return message->extent.body_size == 0
                   ? BOW_OK
                   : BOW_FAIL(error, BOW_INVALID, "a schema message has a body");
    case BOW_FB_HEADER_DICTIONARY:
        message->kind = BOW_IPC_DICTIONARY;
        return parse_dictionary_header(message, error);
    case BOW_FB_HEADER_BATCH:
        message->kind = BOW_IPC_BATCH;
        return parse_batch_header(message, &message->header, error);
    case BOW_FB_HEADER_TENSOR:
    case BOW_FB_HEADER_SPARSE_TENSOR:
        return BOW_FAIL(error, BOW_UNSUPPORTED, "tensor messages are not supported");
    default: return BOW_FAIL(error, BOW_UNSUPPORTED, "unknown message type %d", type);
    }
}

static bow_status parse_message_table(bow_ipc_message *message, bow_error *error) {
    bow_flat_table root = bow_flat_root(&message->flat);
    int version = bow_flat_get_int16(&root, BOW_FB_MESSAGE_VERSION, 0);
    BOW_TRY(bow_ipc_check_version(version, error));
    message->version = version + 1;
    message->header = bow_flat_get_table(&root, BOW_FB_MESSAGE_HEADER);
    message->metadata = bow_flat_get_vector(&root, BOW_FB_MESSAGE_METADATA, 4);

    int64_t body_size = bow_flat_get_int64(&root, BOW_FB_MESSAGE_BODY_LENGTH);
    /* The upper bound keeps sums of sizes far from overflow. */
    if (body_size < 0 || body_size > INT64_MAX / 1024) {
        return BOW_FAIL(error, BOW_INVALID, "a message's body size is %" PRId64, body_size);
    }
    message->extent.body_size = body_size;
    return parse_message_header(message, bow_flat_get_byte(&root, BOW_FB_MESSAGE_HEADER_TYPE),
                                error);
}

static bow_status check_message_strictly(const bow_ipc_message *message, bow_error *error) {
    const bow_ipc_extent *extent = &message->extent;
    if (message->prefix_size > 0 &&
        (extent->metadata_size | extent->body_size) % BOW_IPC_ALIGNMENT != 0) {
        return BOW_FAIL(error, BOW_INVALID, "a message is not padded to a multiple of 8 bytes");
    }
    /* Arrow C++ takes the body of such a message for plain values. */
    if (message->version == 4 && message->has_compression_table) {
        return BOW_FAIL(error, BOW_INVALID, "a V4 message has the compression that came with V5");
    }
    return BOW_OK;
}

bow_status bow_ipc_message_parse(bow_ipc_message *message, const void *metadata,
                                 const bow_options *options, bow_error *error) {
    const bow_ipc_extent *extent = &message->extent;
    message->flat = bow_flat_over(metadata, extent->metadata_size - message->prefix_size,
                                  extent->offset + message->prefix_size);
    message->length = message->dictionary_id = 0;
    message->nodes = message->buffers = message->variadic_counts = (bow_flat_vector){0};
    message->codec = BOW_CODEC_NONE;
    message->is_delta = message->has_compression_table = false;
    bool is_strict = options->validation == BOW_VALIDATE_STRICT;
    bow_flat_require_alignment(&message->flat, is_strict);
    BOW_TRY(bow_flat_check(&message->flat, parse_message_table(message, error), error));
    return is_strict ? check_message_strictly(message, error) : BOW_OK;
}
