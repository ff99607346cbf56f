/* Decompressing the pieces of a body. */
#include "ipc/decode_batch.h"

#include "codec/decompress.h"

/* The bytes that repay starting a thread. */
enum { UNPACK_LZ4_PER_WORKER = 512 << 10, UNPACK_ZSTD_PER_WORKER = 128 << 10 };

/* What follows the plain size. */
typedef struct packed_piece {
    bow_string bytes;
    bool is_compressed;
} packed_piece;

/* Replaces `*size`, that of the `stored` bytes, with the size that they will yield. */
static bow_status read_plain_size(packed_piece *out, int64_t *size, const char *stored,
                                  bow_codec codec, bow_error *error) {
    int64_t n_packed = *size - BOW_IPC_PLAIN_SIZE_BYTES;
    if (n_packed < 0) {
        return BOW_FAIL(error, BOW_INVALID, "%" PRId64 " bytes are too few for a compressed buffer",
                        *size);
    }
    out->bytes = (bow_string){stored + BOW_IPC_PLAIN_SIZE_BYTES, (size_t)n_packed};
    *size = (int64_t)bow_load_le64(stored);
    if (*size == BOW_IPC_STORED_RAW) {
        *size = n_packed;
        return BOW_OK;
    }
    bool is_lz4 = codec == BOW_CODEC_LZ4;
    if (*size < 0 || *size > (is_lz4 ? bow_lz4_most_output : bow_zstd_most_output)(out->bytes)) {
        return BOW_FAIL(error, BOW_INVALID,
                        "its %" PRId64
                        " bytes of %s cannot decompress to the stated size of %" PRId64,
                        n_packed, is_lz4 ? "LZ4" : "zstd", *size);
    }
    out->is_compressed = n_packed > 0;
    return BOW_OK;
}

/* Gives the memory that the pieces lie in, reading them first if need be. */
static bow_status reach_stored_pieces(const char **out, bow_ipc_batch_job *job, bow_error *error) {
    *out = job->body->data;
    if (*out) {
        return BOW_OK;
    }
    BOW_TRY(bow_ipc_plan_fetch(job, error));
    BOW_TRY(bow_buffer_reserve(&job->workspace->stored, job->places_size + 1, error));
    *out = job->places = job->workspace->stored.data;
    return bow_ipc_fetch_pieces(job, error);
}

bow_status bow_ipc_plan_unpack(bow_ipc_batch_job *job, bow_error *error) {
    const char *stored = NULL;
    BOW_TRY(reach_stored_pieces(&stored, job, error));
    bow_buffer *room = &job->workspace->packed;
    BOW_TRY(bow_buffer_reserve(room, job->n_pieces * (int64_t)sizeof(packed_piece), error));
    job->places_size = 0;
    for (int64_t i = 0; i < job->n_pieces; i++) {
        bow_range *piece = &job->pieces[i];
        packed_piece *packed = (packed_piece *)room->data + i;
        *packed = (packed_piece){{"", 0}, false};
        if (piece->length == 0) {
            continue;
        }
        if (read_plain_size(packed, &piece->length, stored + piece->start, job->message->codec,
                            error) != BOW_OK) {
            bow_ipc_blame_piece(job, i, error);
            return BOW_INVALID;
        }
        piece->start = bow_ipc_next_place(job->places_size, piece->length);
        job->places_size = piece->start + piece->length;
        BOW_TRY(bow_ipc_check_limit("a decompressed body", job->places_size, "decompressed_bytes",
                                    job->options->limits.decompressed_bytes, error));
    }
    return BOW_OK;
}

static bow_status unpack_piece_task(void *context, int worker, int64_t index, bow_error *error) {
    const bow_ipc_batch_job *job = context;
    const packed_piece *packed = (const packed_piece *)job->workspace->packed.data + index;
    char *to = job->places + job->pieces[index].start;
    int64_t size = job->pieces[index].length;
    if (!packed->is_compressed) {
        memcpy(to, packed->bytes.data, (size_t)size);
        return BOW_OK;
    }
    bow_status status =
        job->message->codec == BOW_CODEC_LZ4
            ? bow_lz4_decompress(to, size, packed->bytes, error)
            : bow_zstd_decompress(to, size, packed->bytes, &job->workspace->codecs[worker], error);
    if (status == BOW_INVALID) {
        bow_ipc_blame_piece(job, index, error);
    }
    return status;
}

bow_status bow_ipc_unpack_pieces(bow_ipc_batch_job *job, bow_error *error) {
    int workers = bow_parallel_workers(
        job->options->threads, job->places_size,
        job->message->codec == BOW_CODEC_LZ4 ? UNPACK_LZ4_PER_WORKER : UNPACK_ZSTD_PER_WORKER);
    return bow_parallel_for(workers, job->n_pieces, unpack_piece_task, job, error);
}
