/* A child process sends batches over a socket. The parent gives the push decoder whatever bytes
 * have arrived, as an event loop would, and handles each batch as soon as it is whole. */
#define _POSIX_C_SOURCE 200809L

#include <bowstring/bowstring.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BATCHES = 5, ROWS = 1000 };

static bow_error error;

static void check(bow_status status) {
    if (status != BOW_OK) {
        fprintf(stderr, "socket_stream: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static void check_system(ssize_t result) {
    if (result < 0) {
        perror("socket_stream");
        exit(EXIT_FAILURE);
    }
}

static void send_readings(int connection) {
    const bow_schema *schema;
    bow_builder *builder;
    bow_sink *sink;
    bow_ipc_writer *writer;
    bow_ipc_write_options options = {.codec = BOW_CODEC_LZ4};
    check(bow_schema_parse(&schema, "reading: int64", NULL, &error));
    check(bow_builder_create(&builder, schema, NULL, &error));
    check(bow_sink_from_descriptor(&sink, connection, NULL, &error));
    check(bow_ipc_writer_open(&writer, sink, schema, &options, &error));

    for (int number = 0; number < BATCHES; number++) {
        for (int64_t row = 0; row < ROWS; row++) {
            bow_builder_append_int(bow_builder_child(builder, 0), row);
        }
        const bow_batch *batch;
        check(bow_builder_finish(&batch, builder, &error));
        check(bow_ipc_writer_write(writer, batch, &error));
        bow_array_release(batch);
    }

    check(bow_ipc_writer_finish(writer, &error));
    bow_ipc_writer_release(writer);
    bow_builder_release(builder);
    bow_field_release(schema);
}

static int64_t sum(const bow_array *column) {
    int64_t total = 0;
    for (int64_t row = 0; row < column->length; row++) {
        total += bow_array_is_null(column, row) ? 0 : bow_array_int(column, row);
    }
    return total;
}

/* Returns the sum of the readings in the batches that `input` completes. */
static int64_t on_bytes(bow_ipc_decoder *decoder, const bow_schema *expected, bow_string input) {
    int64_t total = 0;
    while (input.size > 0 && !bow_ipc_decoder_ended(decoder)) {
        const bow_batch *batch;
        check(bow_ipc_decoder_push(&batch, decoder, &input, &error));
        if (batch) {
            /* The batch is valid Arrow, but the sender chose its types. */
            check(bow_field_match(expected, batch->field, BOW_MATCH_TYPE, &error));
            printf("received %" PRId64 " rows\n", batch->length);
            total += sum(&batch->children[0]);
            bow_array_release(batch);
        }
    }
    return total;
}

static int64_t receive_readings(int connection) {
    const bow_schema *expected;
    bow_ipc_decoder *decoder;
    check(bow_schema_parse(&expected, "reading: int64", NULL, &error));
    check(bow_ipc_decoder_create(&decoder, NULL, &error));

    int64_t total = 0;
    char piece[61]; /* any size will do */
    ssize_t size;
    while ((size = read(connection, piece, sizeof piece)) > 0) {
        total += on_bytes(decoder, expected, (bow_string){piece, (size_t)size});
    }
    check_system(size);

    check(bow_ipc_decoder_finish(decoder, &error));
    bow_ipc_decoder_release(decoder);
    bow_field_release(expected);
    return total;
}

int main(void) {
    int ends[2];
    check_system(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    pid_t child = fork();
    check_system(child);
    if (child == 0) {
        close(ends[0]);
        send_readings(ends[1]);
        return EXIT_SUCCESS;
    }

    close(ends[1]);
    int64_t total = receive_readings(ends[0]);
    printf("total %" PRId64 "\n", total);
    int status;
    check_system(waitpid(child, &status, 0));
    return status == 0 && total == BATCHES * ROWS * (ROWS - 1) / 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
