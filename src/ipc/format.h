/* The IPC format's constants: framing, and the slots and enums of Arrow's FlatBuffers schemas. */
#ifndef BOW_IPC_FORMAT_H
#define BOW_IPC_FORMAT_H

#include <stdint.h>

/* ---- Framing ---- */

/* A message is this word, a 32-bit metadata size, the metadata and the body. A size of 0 is the end
 * marker. Before Arrow 0.15 the word was left out. */
#define BOW_IPC_CONTINUATION UINT32_C(0xFFFFFFFF)

/* A file is the padded magic, a stream, the footer, its 32-bit size and the magic again. */
#define BOW_IPC_MAGIC "ARROW1"

enum {
    BOW_IPC_ALIGNMENT = 8,
    BOW_IPC_PREFIX_SIZE = 8,
    BOW_IPC_LEGACY_PREFIX_SIZE = 4,
    BOW_IPC_MAGIC_SIZE = 6,
    BOW_IPC_FILE_HEAD_SIZE = 8,
    BOW_IPC_FILE_TAIL_SIZE = 10,
    /* A buffer of a compressed body starts with its plain size, or with BOW_IPC_STORED_RAW. */
    BOW_IPC_PLAIN_SIZE_BYTES = 8,
    BOW_IPC_STORED_RAW = -1
};

/* ---- Structs: their sizes, and the byte offsets of their members ---- */

enum { BOW_FB_NODE_LENGTH = 0, BOW_FB_NODE_NULL_COUNT = 8, BOW_FB_NODE_SIZE = 16 };
enum { BOW_FB_BUFFER_OFFSET = 0, BOW_FB_BUFFER_LENGTH = 8, BOW_FB_BUFFER_SIZE = 16 };
enum {
    BOW_FB_BLOCK_OFFSET = 0,
    BOW_FB_BLOCK_METADATA_LENGTH = 8, /* 32 bits, then padding */
    BOW_FB_BLOCK_BODY_LENGTH = 16,
    BOW_FB_BLOCK_SIZE = 24
};

/* A footer's Block. */
typedef struct bow_ipc_extent {
    int64_t offset;        /* of the message's prefix */
    int64_t metadata_size; /* with the prefix and padding */
    int64_t body_size;
} bow_ipc_extent;

/* ---- Tables: their slots. A default is 0 unless it is given. ---- */

enum {
    BOW_FB_MESSAGE_VERSION,     /* int16 */
    BOW_FB_MESSAGE_HEADER_TYPE, /* uint8 */
    BOW_FB_MESSAGE_HEADER,
    BOW_FB_MESSAGE_BODY_LENGTH, /* int64 */
    BOW_FB_MESSAGE_METADATA
};
enum {
    BOW_FB_BATCH_LENGTH, /* int64 */
    BOW_FB_BATCH_NODES,
    BOW_FB_BATCH_BUFFERS,
    BOW_FB_BATCH_COMPRESSION,
    BOW_FB_BATCH_VARIADIC_COUNTS /* [int64] */
};
enum { BOW_FB_COMPRESSION_CODEC /* int8 */, BOW_FB_COMPRESSION_METHOD /* int8 */ };
enum {
    BOW_FB_DICTIONARY_ID, /* int64 */
    BOW_FB_DICTIONARY_DATA,
    BOW_FB_DICTIONARY_IS_DELTA
};
enum {
    BOW_FB_FOOTER_VERSION, /* int16 */
    BOW_FB_FOOTER_SCHEMA,
    BOW_FB_FOOTER_DICTIONARIES,
    BOW_FB_FOOTER_BATCHES,
    BOW_FB_FOOTER_METADATA
};
enum {
    BOW_FB_SCHEMA_ENDIANNESS, /* int16 */
    BOW_FB_SCHEMA_FIELDS,
    BOW_FB_SCHEMA_METADATA,
    BOW_FB_SCHEMA_FEATURES /* [int64] */
};
enum {
    BOW_FB_FIELD_NAME,
    BOW_FB_FIELD_NULLABLE,
    BOW_FB_FIELD_TYPE_TYPE, /* uint8 */
    BOW_FB_FIELD_TYPE,
    BOW_FB_FIELD_DICTIONARY,
    BOW_FB_FIELD_CHILDREN,
    BOW_FB_FIELD_METADATA
};
enum {
    BOW_FB_ENCODING_ID, /* int64 */
    BOW_FB_ENCODING_INDEX_TYPE,
    BOW_FB_ENCODING_IS_ORDERED,
    BOW_FB_ENCODING_KIND /* int16 */
};
enum { BOW_FB_ENTRY_KEY, BOW_FB_ENTRY_VALUE };

enum { BOW_FB_INT_BIT_WIDTH /* int32 */, BOW_FB_INT_IS_SIGNED };
enum { BOW_FB_FLOAT_PRECISION /* int16 */ };
enum {
    BOW_FB_DECIMAL_PRECISION, /* int32 */
    BOW_FB_DECIMAL_SCALE,     /* int32 */
    BOW_FB_DECIMAL_BIT_WIDTH  /* int32, default 128 */
};
enum { BOW_FB_DATE_UNIT /* int16, default milliseconds */ };
enum {
    BOW_FB_TIME_UNIT,     /* int16, default milliseconds */
    BOW_FB_TIME_BIT_WIDTH /* int32, default 32 */
};
enum { BOW_FB_TIMESTAMP_UNIT /* int16 */, BOW_FB_TIMESTAMP_TIMEZONE };
enum { BOW_FB_DURATION_UNIT /* int16, default milliseconds */ };
enum { BOW_FB_INTERVAL_UNIT /* int16 */ };
enum { BOW_FB_FIXED_SIZE /* int32, of FixedSizeBinary and of FixedSizeList */ };
enum { BOW_FB_MAP_KEYS_SORTED };
enum { BOW_FB_UNION_MODE /* int16 */, BOW_FB_UNION_TYPE_IDS /* [int32] */ };

/* ---- Enums. TimeUnit has the values of bow_time_unit. ---- */

enum { BOW_FB_V4 = 3, BOW_FB_V5 = 4 };

typedef enum bow_fb_header {
    BOW_FB_HEADER_NONE,
    BOW_FB_HEADER_SCHEMA,
    BOW_FB_HEADER_DICTIONARY,
    BOW_FB_HEADER_BATCH,
    BOW_FB_HEADER_TENSOR,
    BOW_FB_HEADER_SPARSE_TENSOR
} bow_fb_header;

typedef enum bow_fb_type {
    BOW_FB_TYPE_NONE,
    BOW_FB_TYPE_NULL,
    BOW_FB_TYPE_INT,
    BOW_FB_TYPE_FLOAT,
    BOW_FB_TYPE_BINARY,
    BOW_FB_TYPE_UTF8,
    BOW_FB_TYPE_BOOL,
    BOW_FB_TYPE_DECIMAL,
    BOW_FB_TYPE_DATE,
    BOW_FB_TYPE_TIME,
    BOW_FB_TYPE_TIMESTAMP,
    BOW_FB_TYPE_INTERVAL,
    BOW_FB_TYPE_LIST,
    BOW_FB_TYPE_STRUCT,
    BOW_FB_TYPE_UNION,
    BOW_FB_TYPE_FIXED_BINARY,
    BOW_FB_TYPE_FIXED_LIST,
    BOW_FB_TYPE_MAP,
    BOW_FB_TYPE_DURATION,
    BOW_FB_TYPE_LARGE_BINARY,
    BOW_FB_TYPE_LARGE_UTF8,
    BOW_FB_TYPE_LARGE_LIST,
    BOW_FB_TYPE_RUN_END,
    BOW_FB_TYPE_BINARY_VIEW,
    BOW_FB_TYPE_UTF8_VIEW,
    BOW_FB_TYPE_LIST_VIEW,
    BOW_FB_TYPE_LARGE_LIST_VIEW
} bow_fb_type;

enum { BOW_FB_LITTLE_ENDIAN, BOW_FB_BIG_ENDIAN };
enum { BOW_FB_FEATURE_UNUSED, BOW_FB_FEATURE_REPLACEMENT, BOW_FB_FEATURE_COMPRESSION };
enum { BOW_FB_CODEC_LZ4, BOW_FB_CODEC_ZSTD };
enum { BOW_FB_METHOD_BUFFER };
enum { BOW_FB_DENSE_ARRAY };
enum { BOW_FB_HALF, BOW_FB_SINGLE, BOW_FB_DOUBLE };
enum { BOW_FB_DATE_DAY, BOW_FB_DATE_MILLISECOND };
enum { BOW_FB_YEAR_MONTH, BOW_FB_DAY_TIME, BOW_FB_MONTH_DAY_NANO };
enum { BOW_FB_UNION_SPARSE, BOW_FB_UNION_DENSE };

#endif
