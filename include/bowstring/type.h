/* Types, fields, schemas and their metadata. */
#ifndef BOWSTRING_TYPE_H
#define BOWSTRING_TYPE_H

#include <bowstring/abi.h>
#include <bowstring/base.h>

BOW_BEGIN_DECLS

typedef enum bow_type_id {
    BOW_TYPE_NULL,
    BOW_TYPE_BOOL,
    BOW_TYPE_INT8,
    BOW_TYPE_INT16,
    BOW_TYPE_INT32,
    BOW_TYPE_INT64,
    BOW_TYPE_UINT8,
    BOW_TYPE_UINT16,
    BOW_TYPE_UINT32,
    BOW_TYPE_UINT64,
    BOW_TYPE_FLOAT16,
    BOW_TYPE_FLOAT32,
    BOW_TYPE_FLOAT64,
    BOW_TYPE_DECIMAL32,
    BOW_TYPE_DECIMAL64,
    BOW_TYPE_DECIMAL128,
    BOW_TYPE_DECIMAL256,
    BOW_TYPE_DATE32,
    BOW_TYPE_DATE64,
    BOW_TYPE_TIME32,
    BOW_TYPE_TIME64,
    BOW_TYPE_TIMESTAMP,
    BOW_TYPE_DURATION,
    BOW_TYPE_INTERVAL_MONTH,
    BOW_TYPE_INTERVAL_DAY_TIME,
    BOW_TYPE_INTERVAL_MONTH_DAY_NANO,
    BOW_TYPE_STRING,
    BOW_TYPE_LARGE_STRING,
    BOW_TYPE_STRING_VIEW,
    BOW_TYPE_BINARY,
    BOW_TYPE_LARGE_BINARY,
    BOW_TYPE_BINARY_VIEW,
    BOW_TYPE_FIXED_BINARY,
    BOW_TYPE_LIST,
    BOW_TYPE_LARGE_LIST,
    BOW_TYPE_LIST_VIEW,
    BOW_TYPE_LARGE_LIST_VIEW,
    BOW_TYPE_FIXED_LIST,
    BOW_TYPE_MAP,
    BOW_TYPE_STRUCT,
    BOW_TYPE_SPARSE_UNION,
    BOW_TYPE_DENSE_UNION,
    BOW_TYPE_RUN_END,
    BOW_TYPE_DICTIONARY
} bow_type_id;

typedef enum bow_time_unit {
    BOW_SECOND,
    BOW_MILLISECOND,
    BOW_MICROSECOND,
    BOW_NANOSECOND
} bow_time_unit;

/* One level of a type. Members that `id` does not use are zero in a field that the library made. */
typedef struct bow_type {
    bow_type_id id;
    bow_type_id index;    /* dictionary: the integer type of its indices */
    bow_time_unit unit;   /* time, timestamp, duration */
    int32_t size;         /* fixed binary: bytes; fixed list: items; union: members */
    int32_t precision;    /* decimal */
    int32_t scale;        /* decimal */
    const char *timezone; /* timestamp: NULL when it has none, which is not UTC */
    const int8_t
        *type_ids; /* union: the id of each member; in a description NULL means 0, 1, ... */
} bow_type;

/* How values lie in memory. Many types share each layout; bow_array lists their buffers. */
typedef enum bow_layout {
    BOW_LAYOUT_NULL,
    BOW_LAYOUT_BITS,
    BOW_LAYOUT_FIXED,
    BOW_LAYOUT_DICTIONARY,
    BOW_LAYOUT_BINARY,
    BOW_LAYOUT_VIEW,
    BOW_LAYOUT_LIST,
    BOW_LAYOUT_LIST_VIEW,
    BOW_LAYOUT_FIXED_LIST,
    BOW_LAYOUT_STRUCT,
    BOW_LAYOUT_SPARSE_UNION,
    BOW_LAYOUT_DENSE_UNION,
    BOW_LAYOUT_RUN_END
} bow_layout;

typedef struct bow_key_value {
    bow_string key;
    bow_string value;
} bow_key_value;

/* Ordered pairs of byte strings. Keys may repeat, and nothing need be UTF-8. */
typedef struct bow_metadata {
    const bow_key_value *entries;
    int64_t count;
} bow_metadata;

/* A named type. The members are part of the ABI, and are there to be read.
 *
 * A field that you fill in yourself is a description: pass it to bow_field_create, which is the
 * only call that takes one. In a created field every string also ends with a NUL. */
typedef struct bow_field {
    bow_string name;
    bow_type type;
    int64_t flags; /* ARROW_FLAG_*; unknown bits are carried along */
    bow_metadata metadata;
    /* Lists have one child; a map has one struct of key and value; a run-end type has the run ends
     * and then the values. */
    int64_t n_children;
    const struct bow_field *children;
    const struct bow_field *dictionary; /* BOW_TYPE_DICTIONARY: the type of its values */

    /* Worked out by bow_field_create, and ignored in a description. */
    bow_layout layout;
    int32_t width;                  /* bytes in each value, index, view or offset; else 0 */
    const int8_t *child_by_type_id; /* union: 128 child positions, -1 for an undeclared id */
    struct {
        struct bow_arena *arena;
        int32_t n_nodes;        /* this field and all below it, less dictionaries' values */
        int32_t n_dictionaries; /* how many of those are dictionary-encoded */
        /* The entries of `metadata` that describe an extension type, or NULL. */
        const bow_key_value *extension_name;
        const bow_key_value *extension_metadata;
    } internal;
} bow_field;

/* A schema is a struct field: its children are the columns, and its metadata is the schema's. */
typedef bow_field bow_schema;

/* Checks a description and makes an immutable copy of its whole tree. To vary an existing field,
 * copy the struct, change it, and pass that. bow_field_parse makes a field from text instead. */
BOW_API bow_status bow_field_create(const bow_field **out, const bow_field *description,
                                    const bow_options *options, bow_error *error);

/* Takes another reference and returns `field`. A child may be retained, and keeps its whole tree.
 */
BOW_API const bow_field *bow_field_retain(const bow_field *field);

/* Drops a reference. */
BOW_API void bow_field_release(const bow_field *field);

/* Whether the field is declared to allow nulls. */
static inline bool bow_field_is_nullable(const bow_field *field) {
    return (field->flags & ARROW_FLAG_NULLABLE) != 0;
}

/* Finds the one child called `name`. No such child, or several, is BOW_MISUSE. */
BOW_API bow_status bow_field_find(int64_t *index, const bow_field *field, bow_string name,
                                  bow_error *error);

/* Finds each of `names`, as bow_field_find does, in time that stays near linear for many. */
BOW_API bow_status bow_field_find_all(int64_t *indices, const bow_field *field,
                                      const bow_string *names, int64_t count, bow_error *error);

/* A struct like `schema` with only the children at `indices`, in that order. */
BOW_API bow_status bow_schema_select(const bow_schema **out, const bow_schema *schema,
                                     const int64_t *indices, int64_t count, bow_error *error);

/* Each level includes the ones before it. */
typedef enum bow_match {
    /* Type parameters at every depth (`ordered` and `keys_sorted` too), extension types, and the
     * names of struct and union members. The root's own name, and those that lists and maps give
     * their children, are not compared. */
    BOW_MATCH_TYPE,
    BOW_MATCH_NULLABILITY, /* of every field below the root */
    BOW_MATCH_ALL          /* every name, flag and piece of metadata */
} bow_match;

/* BOW_OK if the two agree; otherwise BOW_INVALID, and `error` describes the first difference. */
BOW_API bow_status bow_field_match(const bow_field *expected, const bow_field *actual,
                                   bow_match level, bow_error *error);

/* The value of the first entry with this key. Its `data` is NULL when there is none. */
BOW_API bow_string bow_metadata_get(bow_metadata metadata, const char *key);

/* The value of ARROW:extension:name. Its `data` is NULL when the field is not an extension type. */
BOW_API bow_string bow_field_extension_name(const bow_field *field);

/* The value of PARQUET:field_id, or -1 when that is absent or not a number from 0 to INT32_MAX. */
BOW_API int32_t bow_field_id(const bow_field *field);

/* The name of a type without its parameters, such as "int32" or "large_list". */
BOW_API const char *bow_type_name(bow_type_id id);

/* "s", "ms", "us" or "ns". */
BOW_API const char *bow_time_unit_name(bow_time_unit unit);

/* 1, 1000, 1000000 or 1000000000. */
BOW_API int64_t bow_time_unit_per_second(bow_time_unit unit);

/* The number of children that a field of this type must have; -1 for a struct, which takes any. */
BOW_API int64_t bow_type_child_count(const bow_type *type);

/* Whether the type is one of the eight integers. */
static inline bool bow_type_is_integer(bow_type_id id) {
    return id >= BOW_TYPE_INT8 && id <= BOW_TYPE_UINT64;
}

/* Whether the type is one of the four unsigned integers. */
static inline bool bow_type_is_unsigned(bow_type_id id) {
    return id >= BOW_TYPE_UINT8 && id <= BOW_TYPE_UINT64;
}

/* Whether the type is one of the three floats. */
static inline bool bow_type_is_float(bow_type_id id) {
    return id >= BOW_TYPE_FLOAT16 && id <= BOW_TYPE_FLOAT64;
}

/* Whether the type is one of the four decimals. */
static inline bool bow_type_is_decimal(bow_type_id id) {
    return id >= BOW_TYPE_DECIMAL32 && id <= BOW_TYPE_DECIMAL256;
}

/* Whether the type is one of the three layouts of UTF-8 text. */
static inline bool bow_type_is_text(bow_type_id id) {
    return id >= BOW_TYPE_STRING && id <= BOW_TYPE_STRING_VIEW;
}

/* Whether the type is a sparse or a dense union. */
static inline bool bow_type_is_union(bow_type_id id) {
    return id == BOW_TYPE_SPARSE_UNION || id == BOW_TYPE_DENSE_UNION;
}

BOW_END_DECLS

#endif
