/* A schema as FlatBuffers tables. */
#include "ipc/encode.h"

#include "base/math.h"
#include "type/field.h"
#include "type/type.h"

// clang-format off
static const uint8_t encoded_type_tags[BOW_TYPE_COUNT] = {
    [BOW_TYPE_NULL] = BOW_FB_TYPE_NULL,
    [BOW_TYPE_BOOL] = BOW_FB_TYPE_BOOL,
    [BOW_TYPE_INT8] = BOW_FB_TYPE_INT,
    [BOW_TYPE_INT16] = BOW_FB_TYPE_INT,
    [BOW_TYPE_INT32] = BOW_FB_TYPE_INT,
    [BOW_TYPE_INT64] = BOW_FB_TYPE_INT,
    [BOW_TYPE_UINT8] = BOW_FB_TYPE_INT,
    [BOW_TYPE_UINT16] = BOW_FB_TYPE_INT,
    [BOW_TYPE_UINT32] = BOW_FB_TYPE_INT,
    [BOW_TYPE_UINT64] = BOW_FB_TYPE_INT,
    [BOW_TYPE_FLOAT16] = BOW_FB_TYPE_FLOAT,
    [BOW_TYPE_FLOAT32] = BOW_FB_TYPE_FLOAT,
    [BOW_TYPE_FLOAT64] = BOW_FB_TYPE_FLOAT,
    [BOW_TYPE_DECIMAL32] = BOW_FB_TYPE_DECIMAL,
    [BOW_TYPE_DECIMAL64] = BOW_FB_TYPE_DECIMAL,
    [BOW_TYPE_DECIMAL128] = BOW_FB_TYPE_DECIMAL,
    [BOW_TYPE_DECIMAL256] = BOW_FB_TYPE_DECIMAL,
    [BOW_TYPE_DATE32] = BOW_FB_TYPE_DATE,
    [BOW_TYPE_DATE64] = BOW_FB_TYPE_DATE,
    [BOW_TYPE_TIME32] = BOW_FB_TYPE_TIME,
    [BOW_TYPE_TIME64] = BOW_FB_TYPE_TIME,
    [BOW_TYPE_TIMESTAMP] = BOW_FB_TYPE_TIMESTAMP,
    [BOW_TYPE_DURATION] = BOW_FB_TYPE_DURATION,
    [BOW_TYPE_INTERVAL_MONTH] = BOW_FB_TYPE_INTERVAL,
    [BOW_TYPE_INTERVAL_DAY_TIME] = BOW_FB_TYPE_INTERVAL,
    [BOW_TYPE_INTERVAL_MONTH_DAY_NANO] = BOW_FB_TYPE_INTERVAL,
    [BOW_TYPE_STRING] = BOW_FB_TYPE_UTF8,
    [BOW_TYPE_LARGE_STRING] = BOW_FB_TYPE_LARGE_UTF8,
    [BOW_TYPE_STRING_VIEW] = BOW_FB_TYPE_UTF8_VIEW,
    [BOW_TYPE_BINARY] = BOW_FB_TYPE_BINARY,
    [BOW_TYPE_LARGE_BINARY] = BOW_FB_TYPE_LARGE_BINARY,
    [BOW_TYPE_BINARY_VIEW] = BOW_FB_TYPE_BINARY_VIEW,
    [BOW_TYPE_FIXED_BINARY] = BOW_FB_TYPE_FIXED_BINARY,
    [BOW_TYPE_LIST] = BOW_FB_TYPE_LIST,
    [BOW_TYPE_LARGE_LIST] = BOW_FB_TYPE_LARGE_LIST,
    [BOW_TYPE_LIST_VIEW] = BOW_FB_TYPE_LIST_VIEW,
    [BOW_TYPE_LARGE_LIST_VIEW] = BOW_FB_TYPE_LARGE_LIST_VIEW,
    [BOW_TYPE_FIXED_LIST] = BOW_FB_TYPE_FIXED_LIST,
    [BOW_TYPE_MAP] = BOW_FB_TYPE_MAP,
    [BOW_TYPE_STRUCT] = BOW_FB_TYPE_STRUCT,
    [BOW_TYPE_SPARSE_UNION] = BOW_FB_TYPE_UNION,
    [BOW_TYPE_DENSE_UNION] = BOW_FB_TYPE_UNION,
    [BOW_TYPE_RUN_END] = BOW_FB_TYPE_RUN_END,
};
// clang-format on

typedef struct schema_encoder {
    bow_fb_builder *builder;
    const int64_t *ids;
    int64_t n_dictionaries;
} schema_encoder;

static void put_metadata_entry(bow_fb_builder *builder, int64_t link, const bow_key_value *entry) {
    bow_fb_cell cells[] = {[BOW_FB_ENTRY_KEY] = bow_fb_link_cell(true),
                           [BOW_FB_ENTRY_VALUE] = bow_fb_link_cell(true)};
    bow_fb_put_table(builder, link, cells, BOW_COUNT_OF(cells));
    bow_fb_put_string(builder, cells[BOW_FB_ENTRY_KEY].value, entry->key);
    bow_fb_put_string(builder, cells[BOW_FB_ENTRY_VALUE].value, entry->value);
}

/* One vector of the entries of both, or nothing if neither has any. */
static void put_joined_metadata(bow_fb_builder *builder, int64_t link, bow_metadata first,
                                bow_metadata second) {
    int64_t count = first.count + second.count;
    int64_t links = count > 0 ? bow_fb_put_links(builder, link, count) : 0;
    for (int64_t i = 0; i < count; i++) {
        put_metadata_entry(builder, links + i * BOW_FB_LINK_SIZE,
                           i < first.count ? &first.entries[i] : &second.entries[i - first.count]);
    }
}

void bow_ipc_put_metadata(bow_fb_builder *builder, int64_t link, bow_metadata metadata) {
    put_joined_metadata(builder, link, metadata, (bow_metadata){NULL, 0});
}

static void put_integer_type(bow_fb_builder *builder, int64_t link, bow_type_id id) {
    bow_fb_cell cells[] = {[BOW_FB_INT_BIT_WIDTH] = {4, bow_types[id].width * 8},
                           [BOW_FB_INT_IS_SIGNED] = {1, !bow_type_is_unsigned(id)}};
    bow_fb_put_table(builder, link, cells, BOW_COUNT_OF(cells));
}

static void put_timestamp_type(bow_fb_builder *builder, int64_t link, const bow_type *type) {
    bow_fb_cell cells[] = {[BOW_FB_TIMESTAMP_UNIT] = {2, type->unit},
                           [BOW_FB_TIMESTAMP_TIMEZONE] = bow_fb_link_cell(type->timezone != NULL)};
    bow_fb_put_table(builder, link, cells, BOW_COUNT_OF(cells));
    if (type->timezone) {
        bow_fb_put_string(builder, cells[BOW_FB_TIMESTAMP_TIMEZONE].value,
                          bow_string_from(type->timezone));
    }
}

static void put_union_type(bow_fb_builder *builder, int64_t link, const bow_type *type) {
    int mode = type->id == BOW_TYPE_DENSE_UNION ? BOW_FB_UNION_DENSE : BOW_FB_UNION_SPARSE;
    bow_fb_cell cells[] = {[BOW_FB_UNION_MODE] = {2, mode},
                           [BOW_FB_UNION_TYPE_IDS] = bow_fb_link_cell(true)};
    bow_fb_put_table(builder, link, cells, BOW_COUNT_OF(cells));
    char *ids = bow_fb_put_vector(builder, cells[BOW_FB_UNION_TYPE_IDS].value, type->size, 4);
    for (int64_t i = 0; ids && i < type->size; i++) {
        bow_store_le32(ids + 4 * i, (uint32_t)type->type_ids[i]);
    }
}

static void put_type_table(bow_fb_builder *builder, int64_t link, const bow_field *field) {
    const bow_type *type = &field->type;
    bow_fb_cell cells[3] = {{0}};
    switch (encoded_type_tags[type->id]) {
    case BOW_FB_TYPE_INT: put_integer_type(builder, link, type->id); return;
    case BOW_FB_TYPE_TIMESTAMP: put_timestamp_type(builder, link, type); return;
    case BOW_FB_TYPE_UNION: put_union_type(builder, link, type); return;
    case BOW_FB_TYPE_FLOAT:
        cells[BOW_FB_FLOAT_PRECISION] = (bow_fb_cell){2, type->id - BOW_TYPE_FLOAT16};
        break;
    case BOW_FB_TYPE_DECIMAL:
        cells[BOW_FB_DECIMAL_PRECISION] = (bow_fb_cell){4, type->precision};
        cells[BOW_FB_DECIMAL_SCALE] = (bow_fb_cell){4, type->scale};
        cells[BOW_FB_DECIMAL_BIT_WIDTH] = (bow_fb_cell){4, field->width * 8};
        break;
    case BOW_FB_TYPE_DATE:
        cells[BOW_FB_DATE_UNIT] = (bow_fb_cell){2, type->id - BOW_TYPE_DATE32};
        break;
    case BOW_FB_TYPE_TIME:
        cells[BOW_FB_TIME_UNIT] = (bow_fb_cell){2, type->unit};
        cells[BOW_FB_TIME_BIT_WIDTH] = (bow_fb_cell){4, field->width * 8};
        break;
    case BOW_FB_TYPE_DURATION: cells[BOW_FB_DURATION_UNIT] = (bow_fb_cell){2, type->unit}; break;
    case BOW_FB_TYPE_INTERVAL:
        cells[BOW_FB_INTERVAL_UNIT] = (bow_fb_cell){2, type->id - BOW_TYPE_INTERVAL_MONTH};
        break;
    case BOW_FB_TYPE_FIXED_BINARY:
    case BOW_FB_TYPE_FIXED_LIST: cells[BOW_FB_FIXED_SIZE] = (bow_fb_cell){4, type->size}; break;
    case BOW_FB_TYPE_MAP:
        cells[BOW_FB_MAP_KEYS_SORTED] =
            (bow_fb_cell){1, (field->flags & ARROW_FLAG_MAP_KEYS_SORTED) != 0};
        break;
    default: break;
    }
    bow_fb_put_table(builder, link, cells, BOW_COUNT_OF(cells));
}

static void put_dictionary_encoding(schema_encoder *encoder, int64_t link, const bow_field *field) {
    int64_t number = encoder->n_dictionaries++;
    bow_fb_cell cells[] = {
        [BOW_FB_ENCODING_ID] = {8, encoder->ids ? encoder->ids[number] : number},
        [BOW_FB_ENCODING_INDEX_TYPE] = bow_fb_link_cell(true),
        [BOW_FB_ENCODING_IS_ORDERED] = {1, (field->flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0},
    };
    bow_fb_put_table(encoder->builder, link, cells, BOW_COUNT_OF(cells));
    put_integer_type(encoder->builder, cells[BOW_FB_ENCODING_INDEX_TYPE].value, field->type.index);
}

/* IPC has no field for a dictionary's values, so their extension type goes on the field itself. */
static bow_metadata metadata_of_dictionary_values(const bow_field *field) {
    bool moves_up = field->dictionary && bow_field_extension_name(field->dictionary).data &&
                    !bow_field_extension_name(field).data;
    return moves_up ? field->dictionary->metadata : (bow_metadata){NULL, 0};
}

static bow_status put_child_fields(schema_encoder *encoder, int64_t link, const bow_field *parent,
                                   bow_error *error);

static bow_status put_field_table(schema_encoder *encoder, int64_t link, const bow_field *field,
                                  bow_error *error) {
    const bow_field *values = field->dictionary ? field->dictionary : field;
    if (values->dictionary) {
        return BOW_FAIL(error, BOW_UNSUPPORTED,
                        "IPC cannot hold a dictionary whose values are dictionary-encoded too");
    }
    bow_metadata inherited = metadata_of_dictionary_values(field);
    bow_fb_cell cells[] = {
        [BOW_FB_FIELD_NAME] = bow_fb_link_cell(true),
        [BOW_FB_FIELD_NULLABLE] = {1, bow_field_is_nullable(field)},
        [BOW_FB_FIELD_TYPE_TYPE] = {1, encoded_type_tags[values->type.id]},
        [BOW_FB_FIELD_TYPE] = bow_fb_link_cell(true),
        [BOW_FB_FIELD_DICTIONARY] = bow_fb_link_cell(field->dictionary != NULL),
        [BOW_FB_FIELD_CHILDREN] = bow_fb_link_cell(true),
        [BOW_FB_FIELD_METADATA] = bow_fb_link_cell(field->metadata.count + inherited.count > 0),
    };
    bow_fb_builder *builder = encoder->builder;
    bow_fb_put_table(builder, link, cells, BOW_COUNT_OF(cells));
    bow_fb_put_string(builder, cells[BOW_FB_FIELD_NAME].value, field->name);
    put_type_table(builder, cells[BOW_FB_FIELD_TYPE].value, values);
    if (field->dictionary) {
        put_dictionary_encoding(encoder, cells[BOW_FB_FIELD_DICTIONARY].value, field);
    }
    put_joined_metadata(builder, cells[BOW_FB_FIELD_METADATA].value, field->metadata, inherited);
    return put_child_fields(encoder, cells[BOW_FB_FIELD_CHILDREN].value, values, error);
}

static bow_status put_child_fields(schema_encoder *encoder, int64_t link, const bow_field *parent,
                                   bow_error *error) {
    int64_t links = bow_fb_put_links(encoder->builder, link, parent->n_children);
    for (int64_t i = 0; i < parent->n_children; i++) {
        const bow_field *child = &parent->children[i];
        bow_status status = put_field_table(encoder, links + i * BOW_FB_LINK_SIZE, child, error);
        if (status != BOW_OK) {
            bow_error_in_column(error, child->name, i);
            return status;
        }
    }
    return BOW_OK;
}

bow_status bow_ipc_put_schema(bow_fb_builder *builder, int64_t link, const bow_schema *schema,
                              const int64_t *ids, bow_error *error) {
    BOW_TRY(bow_schema_check(schema, error));
    int order = BOW_HOST_IS_BIG_ENDIAN ? BOW_FB_BIG_ENDIAN : BOW_FB_LITTLE_ENDIAN;
    bow_fb_cell cells[] = {
        [BOW_FB_SCHEMA_ENDIANNESS] = {2, order},
        [BOW_FB_SCHEMA_FIELDS] = bow_fb_link_cell(true),
        [BOW_FB_SCHEMA_METADATA] = bow_fb_link_cell(schema->metadata.count > 0),
    };
    bow_fb_put_table(builder, link, cells, BOW_COUNT_OF(cells));
    bow_ipc_put_metadata(builder, cells[BOW_FB_SCHEMA_METADATA].value, schema->metadata);
    schema_encoder encoder = {builder, ids, 0};
    return put_child_fields(&encoder, cells[BOW_FB_SCHEMA_FIELDS].value, schema, error);
}
