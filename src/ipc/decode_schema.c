/* From a Schema table to a field tree. */
#include "ipc/decode_schema.h"

#include "base/options.h"

typedef struct schema_decoder {
    bow_field_draft draft;
    const bow_ipc_read_options *options;
    bow_buffer *encoded;
    int64_t byte_budget;
    int64_t field_budget;
    int64_t column;
} schema_decoder;

static bool is_column_skipped(const schema_decoder *decoder) {
    const bow_ipc_read_options *options = decoder->options;
    bow_string name = decoder->draft.root->children[decoder->column].name;
    for (int64_t i = 0; options->columns && i < options->n_columns; i++) {
        if (bow_string_equals(options->columns[i], name)) {
            return false;
        }
    }
    return options->columns != NULL;
}

static bow_status decode_field(schema_decoder *decoder, bow_field *field,
                               const bow_flat_table *table, int64_t depth, bow_error *error);

static bow_status decode_child_fields(schema_decoder *decoder, bow_field *parent,
                                      const bow_flat_vector *tables, int64_t depth,
                                      bow_error *error) {
    decoder->field_budget -= tables->count;
    if (decoder->field_budget < 0) {
        return BOW_FAIL(error, BOW_LIMIT,
                        "the schema's shared tables expand to more fields than its size allows");
    }
    bow_field *children = NULL;
    BOW_TRY(bow_draft_fields(&children, &decoder->draft, tables->count, depth, error));
    parent->children = children;
    parent->n_children = tables->count;
    for (int64_t i = 0; i < tables->count; i++) {
        if (depth == 1) {
            decoder->column = i;
        }
        bow_flat_table table = bow_flat_table_at(tables, i);
        bow_status status = decode_field(decoder, &children[i], &table, depth, error);
        if (status != BOW_OK) {
            bow_error_in_column(error, children[i].name, i);
            return status;
        }
    }
    return BOW_OK;
}

/* The type and children of a Field table, which for an encoded field are those of its values. */
static bow_status decode_field_type(schema_decoder *decoder, bow_field *field,
                                    const bow_flat_table *table, int64_t depth, bow_error *error) {
    bow_flat_vector children = bow_flat_get_vector(table, BOW_FB_FIELD_CHILDREN, 4);
    if (children.count > 0) {
        BOW_TRY(decode_child_fields(decoder, field, &children, depth + 1, error));
    }
    int tag = bow_flat_get_byte(table, BOW_FB_FIELD_TYPE_TYPE);
    bow_flat_table type = bow_flat_get_table(table, BOW_FB_FIELD_TYPE);
    bow_status status =
        bow_ipc_decode_type(field, tag, &type, &decoder->draft, &decoder->byte_budget, error);
    /* With any other known tag, only a type of fixed width can be unsupported. */
    if (status == BOW_UNSUPPORTED && tag <= BOW_FB_TYPE_LARGE_LIST_VIEW &&
        tag != BOW_FB_TYPE_UNION && is_column_skipped(decoder)) {
        field->type = (bow_type){.id = BOW_TYPE_FIXED_BINARY};
        return BOW_OK;
    }
    return status;
}

static bow_status decode_index_type(bow_field *field, const bow_flat_table *encoding,
                                    bow_error *error) {
    field->type = (bow_type){.id = BOW_TYPE_DICTIONARY, .index = BOW_TYPE_INT32};
    if (bow_flat_get_byte(encoding, BOW_FB_ENCODING_IS_ORDERED)) {
        field->flags |= ARROW_FLAG_DICTIONARY_ORDERED;
    }
    int kind = bow_flat_get_int16(encoding, BOW_FB_ENCODING_KIND, BOW_FB_DENSE_ARRAY);
    if (kind != BOW_FB_DENSE_ARRAY) {
        return BOW_FAIL(error, BOW_UNSUPPORTED, "unknown dictionary kind %d", kind);
    }
    bow_flat_table index = bow_flat_get_table(encoding, BOW_FB_ENCODING_INDEX_TYPE);
    return index.position ? bow_ipc_decode_integer(&field->type.index, &index, error) : BOW_OK;
}

static bow_status decode_encoded_field(schema_decoder *decoder, bow_field *field,
                                       const bow_flat_table *table, const bow_flat_table *encoding,
                                       int64_t depth, bow_error *error) {
    BOW_TRY(decode_index_type(field, encoding, error));
    bow_ipc_encoded_field encoded = {.field = field,
                                     .id = bow_flat_get_int64(encoding, BOW_FB_ENCODING_ID),
                                     .column = decoder->column};
    size_t position = decoder->encoded->size / sizeof encoded;
    BOW_TRY(bow_buffer_append(decoder->encoded, &encoded, sizeof encoded, error));

    bow_field *values = NULL;
    BOW_TRY(bow_draft_fields(&values, &decoder->draft, 1, depth + 1, error));
    field->dictionary = values;
    BOW_TRY(decode_field_type(decoder, values, table, depth + 1, error));
    ((bow_ipc_encoded_field *)decoder->encoded->data)[position].n_inside =
        (int64_t)(decoder->encoded->size / sizeof encoded - position - 1);
    return BOW_OK;
}

static bow_status decode_field_metadata(schema_decoder *decoder, bow_field *field,
                                        const bow_flat_table *table, int slot, bow_error *error) {
    bow_flat_vector entries = bow_flat_get_vector(table, slot, 4);
    return entries.count == 0
               ? BOW_OK
               : bow_ipc_keep_metadata(&field->metadata, &entries, decoder->draft.arena,
                                       &decoder->byte_budget, error);
}

static bow_status decode_field(schema_decoder *decoder, bow_field *field,
                               const bow_flat_table *table, int64_t depth, bow_error *error) {
    field->name = bow_flat_get_string(table, BOW_FB_FIELD_NAME);
    BOW_TRY(bow_ipc_spend(&decoder->byte_budget, (int64_t)field->name.size, error));
    BOW_TRY(bow_arena_keep_string(decoder->draft.arena, &field->name, error));
    field->flags = bow_flat_get_byte(table, BOW_FB_FIELD_NULLABLE) ? ARROW_FLAG_NULLABLE : 0;
    BOW_TRY(decode_field_metadata(decoder, field, table, BOW_FB_FIELD_METADATA, error));

    bow_flat_table encoding = bow_flat_get_table(table, BOW_FB_FIELD_DICTIONARY);
    return encoding.position ? decode_encoded_field(decoder, field, table, &encoding, depth, error)
                             : decode_field_type(decoder, field, table, depth, error);
}

static bow_status decode_schema_traits(bow_ipc_stored_schema *out, const bow_flat_table *table,
                                       bow_error *error) {
    int order = bow_flat_get_int16(table, BOW_FB_SCHEMA_ENDIANNESS, BOW_FB_LITTLE_ENDIAN);
    if (order != BOW_FB_LITTLE_ENDIAN && order != BOW_FB_BIG_ENDIAN) {
        return BOW_FAIL(error, BOW_UNSUPPORTED, "unknown byte order %d", order);
    }
    out->is_big_endian = order == BOW_FB_BIG_ENDIAN;
    bow_flat_vector features = bow_flat_get_vector(table, BOW_FB_SCHEMA_FEATURES, 8);
    for (int64_t i = 0; i < features.count; i++) {
        int64_t feature = bow_flat_int64_at(&features, i, 8, 0);
        if (feature < BOW_FB_FEATURE_UNUSED || feature > BOW_FB_FEATURE_COMPRESSION) {
            return BOW_FAIL(error, BOW_UNSUPPORTED, "the schema needs the unknown feature %" PRId64,
                            feature);
        }
    }
    return BOW_OK;
}

static bow_status draft_stored_schema(bow_ipc_stored_schema *out, schema_decoder *decoder,
                                      const bow_flat_table *table, bow_error *error) {
    BOW_TRY(decode_schema_traits(out, table, error));
    bow_flat_vector columns = bow_flat_get_vector(table, BOW_FB_SCHEMA_FIELDS, 4);
    BOW_TRY(bow_draft_start(&decoder->draft, &decoder->options->common, columns.count, error));
    bow_field *root = decoder->draft.root;
    root->type.id = BOW_TYPE_STRUCT;
    BOW_TRY(decode_field_metadata(decoder, root, table, BOW_FB_SCHEMA_METADATA, error));
    return decode_child_fields(decoder, root, &columns, 1, error);
}

bow_status bow_ipc_stored_schema_decode(bow_ipc_stored_schema *out, const bow_flat_table *table,
                                        const bow_ipc_read_options *options, bow_error *error) {
    *out = (bow_ipc_stored_schema){.encoded = {.allocator = options->common.allocator}};
    schema_decoder decoder = {
        .options = options,
        .encoded = &out->encoded,
        .byte_budget = bow_ipc_copy_budget(table->flat, &options->common),
        /* A field that is listed only once takes an offset in that list, at the least. */
        .field_budget = table->flat->size / 4,
    };
    /* A skipped column's fault is forgiven, and must then leave no trace in `error`. */
    bow_error failure;
    bow_status status = draft_stored_schema(out, &decoder, table, &failure);
    status = bow_flat_check(table->flat,
                            status == BOW_OK ? BOW_OK : bow_error_repeat(error, &failure), error);
    if (status == BOW_OK) {
        status = bow_draft_seal(&out->schema, &decoder.draft,
                                options->common.validation == BOW_VALIDATE_STRICT, error);
    }
    if (status != BOW_OK) {
        bow_arena_release(decoder.draft.arena);
    }
    return status;
}

void bow_ipc_stored_schema_release(bow_ipc_stored_schema *stored) {
    bow_field_release(stored->schema);
    stored->schema = NULL;
    bow_buffer_release(&stored->encoded);
}

static bow_status parse_lone_message(bow_ipc_message *message, const char *data, int64_t size,
                                     const bow_options *options, bow_error *error) {
    if (size < BOW_IPC_PREFIX_SIZE) {
        return BOW_FAIL(error, BOW_TRUNCATED, "%" PRId64 " bytes are too few for a schema", size);
    }
    BOW_TRY(bow_ipc_message_start(message, data, 0, error));
    if (message->extent.metadata_size <= size) {
        bow_status status =
            bow_ipc_message_parse(message, data + message->prefix_size, options, error);
        if (status == BOW_OK || message->prefix_size == BOW_IPC_PREFIX_SIZE) {
            return status;
        }
    } else if (message->prefix_size == BOW_IPC_PREFIX_SIZE) {
        return BOW_FAIL(error, BOW_TRUNCATED, "the input ends inside the schema message");
    }
    /* What looked like the old framing's size is the start of a bare FlatBuffer. */
    message->prefix_size = 0;
    message->extent = (bow_ipc_extent){0, size, 0};
    return bow_ipc_message_parse(message, data, options, error);
}

bow_status bow_ipc_decode_schema(const bow_schema **out, const void *data, size_t size,
                                 const bow_options *options, bow_error *error) {
    *out = NULL;
    bow_ipc_read_options resolved = {.common = bow_options_resolve(options)};
    bow_ipc_message message;
    BOW_TRY(parse_lone_message(&message, data, (int64_t)size, &resolved.common, error));
    if (message.kind != BOW_IPC_SCHEMA) {
        return BOW_FAIL(error, BOW_INVALID, "the message is not a schema");
    }
    bow_ipc_stored_schema stored;
    bow_status status = bow_ipc_stored_schema_decode(&stored, &message.header, &resolved, error);
    *out = status == BOW_OK ? bow_field_retain(stored.schema) : NULL;
    bow_ipc_stored_schema_release(&stored);
    return status;
}
