/* IPC messages that say exactly what a test wants, whether or not a writer would. */
#ifndef SUPPORT_HANDMADE_H
#define SUPPORT_HANDMADE_H

#include "flatbuf/build.h"
#include "ipc/format.h"
#include "support/check.h"

#define MADE_LIST(member, type, ...)                                                               \
    .n_##member = sizeof((type[]){__VA_ARGS__}) / sizeof(type), .member = (type[]) { __VA_ARGS__ }
#define MADE_FIELDS(...) MADE_LIST(fields, made_field, __VA_ARGS__)
#define MADE_NODES(...) MADE_LIST(nodes, bow_ipc_node, __VA_ARGS__)
#define MADE_BUFFERS(...) MADE_LIST(buffers, bow_string, __VA_ARGS__)
#define MADE_RANGES(...) MADE_LIST(ranges, bow_range, __VA_ARGS__)
#define MADE_COUNTS(...) MADE_LIST(counts, int64_t, __VA_ARGS__)
#define MADE_INT(bits) .tag = BOW_FB_TYPE_INT, .type = {{4, bits}, {1, true}}
#define MADE_NONE {"", 0}

// NOLINTBEGIN(clang-analyzer-optin.performance.Padding): members are grouped for the reader
typedef struct made_field {
    const char *name;
    int tag;
    bow_fb_cell type[3];
    /* For slot 1 of the type: a time zone, or a union's ids as 32-bit integers. */
    bow_string type_data;
    const struct made_field *fields;
    int n_fields;
    int n_repeats;   /* further children that share the first one's table */
    bool is_encoded; /* with int32 indices, by default */
    int64_t id;
    int dictionary_kind;
} made_field;

typedef struct made_message {
    int header;  /* BOW_FB_HEADER_* */
    int version; /* 5 if it is left at 0 */
    bool is_legacy;
    const char *key; /* of one piece of metadata, unless it is NULL */
    const char *value;
    int n_repeats; /* further pieces that share its table */
    /* A schema. */
    const made_field *fields;
    int n_fields;
    int endianness;
    int feature;
    /* A batch or dictionary. The buffers make the body; ranges, if any, are stated instead. */
    int64_t length;
    const bow_ipc_node *nodes;
    int n_nodes;
    const bow_string *buffers;
    int n_buffers;
    const bow_range *ranges;
    int n_ranges;
    const int64_t *counts;
    int n_counts;
    int codec; /* a bow_codec, or what is none */
    int64_t id;
    bool is_delta;
    int64_t extra_body; /* that is stated but not there */
} made_message;
// NOLINTEND(clang-analyzer-optin.performance.Padding)

#define MADE_SCHEMA(...) ((made_message){.header = BOW_FB_HEADER_SCHEMA, __VA_ARGS__})
#define MADE_BATCH(...) ((made_message){.header = BOW_FB_HEADER_BATCH, __VA_ARGS__})
#define MADE_DICTIONARY(...) ((made_message){.header = BOW_FB_HEADER_DICTIONARY, __VA_ARGS__})
#define MADE_END ((made_message){.header = -1})

bow_buffer made_messages(const made_message *messages, size_t count);
#define MADE_STREAM(...)                                                                           \
    made_messages((made_message[]){__VA_ARGS__},                                                   \
                  sizeof((made_message[]){__VA_ARGS__}) / sizeof(made_message))

/* Where the parts of an input lie. Their lists and metadata are not kept. */
typedef struct part_list {
    bow_ipc_part parts[64];
    int count;
} part_list;

part_list list_parts(bow_buffer bytes);

/* Appends the table's rows to `text` as JSON values, with a space after each. */
void print_rows(bow_buffer *text, const bow_table *table);

#endif
