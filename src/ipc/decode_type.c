/* From a Type table to one level of a type. Sealing the field checks what is not checked here. */
#include "ipc/decode_schema.h"

#include "type/type.h"

/* Reads an enum whose values run from 0 to `last`. */
static bow_status decode_type_enum(int *out, const bow_flat_table *table, int slot, int absent,
                                   int last, const char *what, bow_error *error) {
    *out = bow_flat_get_int16(table, slot, absent);
    if (*out < 0 || *out > last) {
        return BOW_FAIL(error, BOW_UNSUPPORTED, "unknown %s %d", what, *out);
    }
    return BOW_OK;
}

/* For an enum that chooses among consecutive type ids. */
static bow_status decode_type_choice(bow_type *type, const bow_flat_table *table, int absent,
                                     bow_type_id first, bow_type_id last, const char *what,
                                     bow_error *error) {
    int choice = 0;
    BOW_TRY(decode_type_enum(&choice, table, 0, absent, (int)(last - first), what, error));
    type->id = first + choice;
    return BOW_OK;
}

/* For a bit width that chooses among consecutive type ids. */
static bow_status decode_type_width(bow_type_id *out, int32_t bits, bow_type_id first,
                                    bow_type_id last, const char *name, bow_error *error) {
    for (bow_type_id id = first; id <= last; id++) {
        if (bits == 8 * bow_types[id].width) {
            *out = id;
            return BOW_OK;
        }
    }
    return BOW_FAIL(error, BOW_UNSUPPORTED, "the type %s%d is outside the Arrow format", name,
                    (int)bits);
}

bow_status bow_ipc_decode_integer(bow_type_id *out, const bow_flat_table *table, bow_error *error) {
    int32_t bits = bow_flat_get_int32(table, BOW_FB_INT_BIT_WIDTH, 0);
    return bow_flat_get_byte(table, BOW_FB_INT_IS_SIGNED)
               ? decode_type_width(out, bits, BOW_TYPE_INT8, BOW_TYPE_INT64, "int", error)
               : decode_type_width(out, bits, BOW_TYPE_UINT8, BOW_TYPE_UINT64, "uint", error);
}

static bow_status decode_decimal_type(bow_type *type, const bow_flat_table *table,
                                      bow_error *error) {
    type->precision = bow_flat_get_int32(table, BOW_FB_DECIMAL_PRECISION, 0);
    type->scale = bow_flat_get_int32(table, BOW_FB_DECIMAL_SCALE, 0);
    return decode_type_width(&type->id, bow_flat_get_int32(table, BOW_FB_DECIMAL_BIT_WIDTH, 128),
                             BOW_TYPE_DECIMAL32, BOW_TYPE_DECIMAL256, "decimal", error);
}

static bow_status decode_type_unit(bow_type *type, const bow_flat_table *table, int slot,
                                   bow_time_unit absent, bow_error *error) {
    int unit = 0;
    BOW_TRY(decode_type_enum(&unit, table, slot, (int)absent, BOW_NANOSECOND, "time unit", error));
    type->unit = (bow_time_unit)unit;
    return BOW_OK;
}

static bow_status decode_time_type(bow_type *type, const bow_flat_table *table, bow_error *error) {
    BOW_TRY(decode_type_unit(type, table, BOW_FB_TIME_UNIT, BOW_MILLISECOND, error));
    return decode_type_width(&type->id, bow_flat_get_int32(table, BOW_FB_TIME_BIT_WIDTH, 32),
                             BOW_TYPE_TIME32, BOW_TYPE_TIME64, "time", error);
}

static bow_status decode_timestamp_type(bow_type *type, const bow_flat_table *table,
                                        bow_field_draft *draft, int64_t *budget, bow_error *error) {
    bow_string zone = bow_flat_get_string(table, BOW_FB_TIMESTAMP_TIMEZONE);
    BOW_TRY(bow_ipc_spend(budget, (int64_t)zone.size, error));
    BOW_TRY(bow_draft_string(draft, &zone, error));
    if (strlen(zone.data) != zone.size) {
        return BOW_FAIL(error, BOW_INVALID, "the time zone contains a NUL");
    }
    type->timezone = zone.data;
    return decode_type_unit(type, table, BOW_FB_TIMESTAMP_UNIT, BOW_SECOND, error);
}

static bow_status decode_union_type(bow_field *field, const bow_flat_table *table,
                                    bow_field_draft *draft, bow_error *error) {
    bow_type *type = &field->type;
    BOW_TRY(decode_type_choice(type, table, BOW_FB_UNION_SPARSE, BOW_TYPE_SPARSE_UNION,
                               BOW_TYPE_DENSE_UNION, "union mode", error));
    bow_flat_vector stored = bow_flat_get_vector(table, BOW_FB_UNION_TYPE_IDS, 4);
    if (!stored.data) {
        return BOW_OK;
    }
    if (stored.count != field->n_children) {
        return BOW_FAIL(error, BOW_INVALID,
                        "a union has %" PRId64 " type ids for %" PRId64 " members", stored.count,
                        field->n_children);
    }
    int8_t *ids = bow_arena_take(draft->arena, stored.count);
    if (!ids) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < stored.count; i++) {
        uint32_t id = bow_load_le32(stored.data + 4 * i);
        if (id >= BOW_TYPE_ID_COUNT) {
            return BOW_FAIL(error, BOW_INVALID, "the union type id %d is not from 0 to 127",
                            (int)id);
        }
        ids[i] = (int8_t)id;
    }
    type->size = (int32_t)stored.count;
    type->type_ids = ids;
    return BOW_OK;
}

bow_status bow_ipc_decode_type(bow_field *field, int tag, const bow_flat_table *table,
                               bow_field_draft *draft, int64_t *budget, bow_error *error) {
    /* The tags that are missing here need their table to tell. */
    static const uint8_t ids[BOW_FB_TYPE_LARGE_LIST_VIEW + 1] = {
        [BOW_FB_TYPE_NULL] = BOW_TYPE_NULL,
        [BOW_FB_TYPE_BINARY] = BOW_TYPE_BINARY,
        [BOW_FB_TYPE_UTF8] = BOW_TYPE_STRING,
        [BOW_FB_TYPE_BOOL] = BOW_TYPE_BOOL,
        [BOW_FB_TYPE_TIMESTAMP] = BOW_TYPE_TIMESTAMP,
        [BOW_FB_TYPE_LIST] = BOW_TYPE_LIST,
        [BOW_FB_TYPE_STRUCT] = BOW_TYPE_STRUCT,
        [BOW_FB_TYPE_FIXED_BINARY] = BOW_TYPE_FIXED_BINARY,
        [BOW_FB_TYPE_FIXED_LIST] = BOW_TYPE_FIXED_LIST,
        [BOW_FB_TYPE_MAP] = BOW_TYPE_MAP,
        [BOW_FB_TYPE_DURATION] = BOW_TYPE_DURATION,
        [BOW_FB_TYPE_LARGE_BINARY] = BOW_TYPE_LARGE_BINARY,
        [BOW_FB_TYPE_LARGE_UTF8] = BOW_TYPE_LARGE_STRING,
        [BOW_FB_TYPE_LARGE_LIST] = BOW_TYPE_LARGE_LIST,
        [BOW_FB_TYPE_RUN_END] = BOW_TYPE_RUN_END,
        [BOW_FB_TYPE_BINARY_VIEW] = BOW_TYPE_BINARY_VIEW,
        [BOW_FB_TYPE_UTF8_VIEW] = BOW_TYPE_STRING_VIEW,
        [BOW_FB_TYPE_LIST_VIEW] = BOW_TYPE_LIST_VIEW,
        [BOW_FB_TYPE_LARGE_LIST_VIEW] = BOW_TYPE_LARGE_LIST_VIEW,
    };
    if (tag == BOW_FB_TYPE_NONE || !table->position) {
        return BOW_FAIL(error, BOW_INVALID, "the field has no type");
    }
    if (tag > BOW_FB_TYPE_LARGE_LIST_VIEW) {
        return BOW_FAIL(error, BOW_UNSUPPORTED, "unknown type %d", tag);
    }
    bow_type *type = &field->type;
    type->id = (bow_type_id)ids[tag];
    switch (tag) {
    case BOW_FB_TYPE_INT: return bow_ipc_decode_integer(&type->id, table, error);
    case BOW_FB_TYPE_FLOAT:
        return decode_type_choice(type, table, BOW_FB_HALF, BOW_TYPE_FLOAT16, BOW_TYPE_FLOAT64,
                                  "floating-point precision", error);
    case BOW_FB_TYPE_DECIMAL: return decode_decimal_type(type, table, error);
    case BOW_FB_TYPE_DATE:
        return decode_type_choice(type, table, BOW_FB_DATE_MILLISECOND, BOW_TYPE_DATE32,
                                  BOW_TYPE_DATE64, "date unit", error);
    case BOW_FB_TYPE_TIME: return decode_time_type(type, table, error);
    case BOW_FB_TYPE_TIMESTAMP: return decode_timestamp_type(type, table, draft, budget, error);
    case BOW_FB_TYPE_DURATION:
        return decode_type_unit(type, table, BOW_FB_DURATION_UNIT, BOW_MILLISECOND, error);
    case BOW_FB_TYPE_INTERVAL:
        return decode_type_choice(type, table, BOW_FB_YEAR_MONTH, BOW_TYPE_INTERVAL_MONTH,
                                  BOW_TYPE_INTERVAL_MONTH_DAY_NANO, "interval unit", error);
    case BOW_FB_TYPE_UNION: return decode_union_type(field, table, draft, error);
    case BOW_FB_TYPE_FIXED_BINARY:
    case BOW_FB_TYPE_FIXED_LIST:
        type->size = bow_flat_get_int32(table, BOW_FB_FIXED_SIZE, 0);
        return BOW_OK;
    case BOW_FB_TYPE_MAP:
        if (bow_flat_get_byte(table, BOW_FB_MAP_KEYS_SORTED)) {
            field->flags |= ARROW_FLAG_MAP_KEYS_SORTED;
        }
        return BOW_OK;
    default: return BOW_OK;
    }
}
