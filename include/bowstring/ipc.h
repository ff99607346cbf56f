/* The IPC stream and file formats: the one-call forms first, then readers, writers and the push
 * decoder. */
#ifndef BOWSTRING_IPC_H
#define BOWSTRING_IPC_H

#include <bowstring/io.h>
#include <bowstring/table.h>

BOW_BEGIN_DECLS

typedef enum bow_ipc_format { BOW_IPC_STREAM, BOW_IPC_FILE } bow_ipc_format;

typedef enum bow_codec { BOW_CODEC_NONE, BOW_CODEC_LZ4, BOW_CODEC_ZSTD } bow_codec;

typedef struct bow_ipc_read_options {
    bow_options common;
    /* Unless NULL, the columns to give, in this order. The others are not read, decompressed or
     * checked, and may be of types outside the format. */
    const bow_string *columns;
    int64_t n_columns;
    /* Go on past a stream's end marker to the end of the input: further streams with the same
     * schema are read too, zeros are skipped, and anything else is an error. Without this a reader
     * stops at the marker and consumes nothing past it. */
    bool whole_input;
} bow_ipc_read_options;

typedef struct bow_ipc_write_options {
    bow_options common;
    bow_ipc_format format;
    bow_codec codec;
    int level; /* of the codec; 0 is its fast default */
    /* Send a dictionary that only grew as a delta. Otherwise a stream sends it whole again and a
     * file lists one merged dictionary, as every reader accepts. */
    bool deltas;
    bow_metadata footer_metadata; /* for a file */
} bow_ipc_write_options;

/* ---- One call ---- */

/* Reads all of a stream or file, as `whole_input` does. The table shares `data`, which must stay
 * unchanged until it and its arrays are released. */
BOW_API bow_status bow_ipc_decode(const bow_table **out, const void *data, size_t size,
                                  const bow_ipc_read_options *options, bow_error *error);

/* Appends a table of batches to `out`, as a stream or file. A failure leaves its size as it was. */
BOW_API bow_status bow_ipc_encode(bow_buffer *out, const bow_table *table,
                                  const bow_ipc_write_options *options, bow_error *error);

/* The exact number of bytes that writing `table` with these options gives. Without a codec no
 * values are copied; with one they must be compressed to tell. */
BOW_API bow_status bow_ipc_measure(int64_t *size, const bow_table *table,
                                   const bow_ipc_write_options *options, bow_error *error);

/* Reads a schema message alone, with or without its framing. */
BOW_API bow_status bow_ipc_decode_schema(const bow_schema **out, const void *data, size_t size,
                                         const bow_options *options, bow_error *error);

/* Appends a schema message alone to `out`, without framing. */
BOW_API bow_status bow_ipc_encode_schema(bow_buffer *out, const bow_schema *schema,
                                         bow_error *error);

/* ---- Reading ---- */

/* Reads the schema of a stream or file, telling which from the content. A file from a source that
 * cannot seek is first copied to a temporary file, since its index is at the end. */
BOW_API bow_status bow_ipc_reader_open(bow_reader **out, bow_source *source,
                                       const bow_ipc_read_options *options, bow_error *error);

/* What an IPC reader knows so far. */
typedef struct bow_ipc_info {
    bow_ipc_format format;
    int version;                  /* of the metadata: 4 or 5 */
    bool big_endian;              /* as stored; batches are always in the host's order */
    bool ended_with_marker;       /* a stream without one may have been cut between two messages */
    bow_codec codec;              /* of the latest batch */
    int64_t n_batches;            /* of a file; -1 for a stream */
    int64_t position;             /* the end of the latest message read */
    int64_t size;                 /* of the input; -1 when unknown */
    bow_metadata footer_metadata; /* borrowed from the reader */
} bow_ipc_info;

/* Fills `out`, or returns false if `reader` did not come from bow_ipc_reader_open. */
BOW_API bool bow_ipc_reader_info(bow_ipc_info *out, const bow_reader *reader);

/* Reads batch `index` of a file, without moving bow_reader_next. */
BOW_API bow_status bow_ipc_reader_batch(const bow_batch **out, bow_reader *reader, int64_t index,
                                        bow_error *error);

/* The rows in batch `index` of a file, from its metadata alone. */
BOW_API bow_status bow_ipc_reader_batch_length(int64_t *out, bow_reader *reader, int64_t index,
                                               bow_error *error);

/* ---- Writing ----
 *
 * Only the rows that a batch shows reach the output: padding and slots under nulls are zero, and
 * data that no view refers to is dropped. A dictionary is written whole. */

typedef struct bow_ipc_writer bow_ipc_writer;

/* Starts a stream or file. */
BOW_API bow_status bow_ipc_writer_open(bow_ipc_writer **out, bow_sink *sink,
                                       const bow_schema *schema,
                                       const bow_ipc_write_options *options, bow_error *error);

/* Adds to the stream or file at `path` in place, keeping its format, if its schema matches. A path
 * that does not exist is created as `options` say. A second appender is refused while one is at
 * work, and one that does not finish restores the old contents. */
BOW_API bow_status bow_ipc_writer_append(bow_ipc_writer **out, const char *path,
                                         const bow_schema *schema,
                                         const bow_ipc_write_options *options, bow_error *error);

/* Writes a batch of the schema's type. A batch of another type is refused and changes nothing;
 * after any other failure the writer stays failed. On a pipe or socket the batch has been sent when
 * this returns. */
BOW_API bow_status bow_ipc_writer_write(bow_ipc_writer *writer, const bow_batch *batch,
                                        bow_error *error);

/* Writes each batch of a table. This is faster than one at a time, as is bow_ipc_writer_write_all
 * with a reader from bow_table_read. */
BOW_API bow_status bow_ipc_writer_write_table(bow_ipc_writer *writer, const bow_table *table,
                                              bow_error *error);

/* Writes all that is left in `reader`. If the reader fails, so does the writer. */
BOW_API bow_status bow_ipc_writer_write_all(bow_ipc_writer *writer, bow_reader *reader,
                                            bow_error *error);

/* The bytes written so far. */
BOW_API int64_t bow_ipc_writer_position(const bow_ipc_writer *writer);

/* Writes the end marker and any footer, and puts a path's new contents in place. */
BOW_API bow_status bow_ipc_writer_finish(bow_ipc_writer *writer, bow_error *error);

/* Frees the writer. Unless it finished, its output does not look complete: a path keeps its old
 * contents, and any other sink ends with a cut message. */
BOW_API void bow_ipc_writer_release(bow_ipc_writer *writer);

/* ---- The push decoder, for event loops ---- */

typedef struct bow_ipc_decoder bow_ipc_decoder;

/* A decoder of one stream that arrives in pieces of any size. */
BOW_API bow_status bow_ipc_decoder_create(bow_ipc_decoder **out,
                                          const bow_ipc_read_options *options, bow_error *error);

/* Consumes bytes from the front of `input` until a batch is whole, the input runs out or the stream
 * ends. `*out` is that batch, or NULL. Call again while there is input and the stream has not
 * ended. What is needed is copied, so the input can be reused at once. */
BOW_API bow_status bow_ipc_decoder_push(const bow_batch **out, bow_ipc_decoder *decoder,
                                        bow_string *input, bow_error *error);

/* The schema, or NULL until it has arrived. */
BOW_API const bow_schema *bow_ipc_decoder_schema(const bow_ipc_decoder *decoder);

/* Whether the end marker has arrived. */
BOW_API bool bow_ipc_decoder_ended(const bow_ipc_decoder *decoder);

/* Says that no more bytes will come. It is BOW_TRUNCATED unless a stream may end here. */
BOW_API bow_status bow_ipc_decoder_finish(bow_ipc_decoder *decoder, bow_error *error);

/* Frees the decoder. Its batches live on. */
BOW_API void bow_ipc_decoder_release(bow_ipc_decoder *decoder);

BOW_END_DECLS

#endif
