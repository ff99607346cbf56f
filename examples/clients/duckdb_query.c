/* Loads IPC into DuckDB as the table `input`, runs a query, and saves the result as an IPC file.
 *
 *     duckdb_query INPUT QUERY OUTPUT */
#include <bowstring/bowstring.h>
#include <duckdb.h>

#include <stdio.h>
#include <stdlib.h>

static bow_error error;

static _Noreturn void fail(const char *message) {
    fprintf(stderr, "duckdb_query: %s\n", message);
    exit(EXIT_FAILURE);
}

static void check(bow_status status) {
    if (status != BOW_OK) {
        fail(error.message);
    }
}

static duckdb_arrow run(duckdb_connection connection, const char *query) {
    duckdb_arrow result;
    if (duckdb_query_arrow(connection, query, &result) != DuckDBSuccess) {
        fail(duckdb_query_arrow_error(result));
    }
    return result;
}

static void load(duckdb_connection connection, const char *path) {
    bow_source *source;
    bow_reader *reader;
    struct ArrowArrayStream stream;
    check(bow_source_open(&source, path, NULL, &error));
    check(bow_ipc_reader_open(&reader, source, NULL, &error));
    check(bow_reader_export(&stream, reader, &error));

    /* The view borrows the stream, and can be scanned only once. */
    if (duckdb_arrow_scan(connection, "stream", (duckdb_arrow_stream)&stream) != DuckDBSuccess) {
        fail("DuckDB cannot scan this schema");
    }
    duckdb_arrow result = run(connection, "create table input as from stream; drop view stream");
    duckdb_destroy_arrow(&result);
    bow_c_stream_release(&stream);
}

static const bow_schema *schema_of(duckdb_arrow result) {
    struct ArrowSchema exported = {0};
    duckdb_arrow_schema handle = (duckdb_arrow_schema)&exported;
    if (duckdb_query_arrow_schema(result, &handle) != DuckDBSuccess) {
        fail("DuckDB cannot export this schema");
    }
    const bow_schema *schema;
    check(
        bow_field_import_copy(&schema, &exported, &(bow_import_options){.as_batch = true}, &error));
    bow_c_schema_release(&exported);
    return schema;
}

/* Gives NULL at the end. The batch shares DuckDB's memory. */
static const bow_batch *next_batch(duckdb_arrow result, const bow_schema *schema) {
    struct ArrowArray exported = {0};
    duckdb_arrow_array handle = (duckdb_arrow_array)&exported;
    if (duckdb_query_arrow_array(result, &handle) != DuckDBSuccess) {
        fail(duckdb_query_arrow_error(result));
    }
    const bow_batch *batch = NULL;
    if (exported.release) {
        bow_import_options options = {.share = true, .as_batch = true};
        check(bow_array_import_as(&batch, schema, &exported, &options, &error));
    }
    return batch;
}

static void save(duckdb_arrow result, const char *path) {
    const bow_schema *schema = schema_of(result);
    bow_ipc_write_options options = {.format = BOW_IPC_FILE, .codec = BOW_CODEC_ZSTD};
    bow_sink *sink;
    bow_ipc_writer *writer;
    check(bow_sink_open(&sink, path, NULL, &error));
    check(bow_ipc_writer_open(&writer, sink, schema, &options, &error));
    for (const bow_batch *batch; (batch = next_batch(result, schema));) {
        check(bow_ipc_writer_write(writer, batch, &error));
        bow_array_release(batch);
    }
    check(bow_ipc_writer_finish(writer, &error));
    bow_ipc_writer_release(writer);
    bow_field_release(schema);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fail("usage: duckdb_query INPUT QUERY OUTPUT");
    }
    duckdb_database database;
    duckdb_connection connection;
    if (duckdb_open(NULL, &database) || duckdb_connect(database, &connection)) {
        fail("DuckDB did not start");
    }
    load(connection, argv[1]);
    duckdb_arrow result = run(connection, argv[2]);
    save(result, argv[3]);
    duckdb_destroy_arrow(&result);
    duckdb_disconnect(&connection);
    duckdb_close(&database);
    return EXIT_SUCCESS;
}
