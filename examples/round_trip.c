/* Builds a batch, writes it as an IPC stream, reads it back, and exports it to another library. */
#include <bowstring/bowstring.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bow_error error;

static void check(bow_status status) {
    if (status != BOW_OK) {
        fprintf(stderr, "round_trip: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static const bow_table *build_trades(void) {
    const bow_schema *schema;
    bow_builder *builder;
    check(bow_schema_parse(&schema, "symbol: string, fills: list<int64>", NULL, &error));
    check(bow_builder_create(&builder, schema, NULL, &error));

    /* A failure sticks to the builder, so the one check when it finishes is enough. */
    bow_builder *symbol = bow_builder_child(builder, 0);
    bow_builder *fills = bow_builder_child(builder, 1);
    const char *symbols[] = {"ARRW", NULL, "BOW"};
    for (int64_t row = 0; row < 3; row++) {
        bow_builder_append_string(symbol, symbols[row]);
        for (int64_t fill = 0; fill <= row; fill++) {
            bow_builder_append_int(bow_builder_child(fills, 0), 100 * (fill + 1));
        }
        bow_builder_close(fills);
    }

    const bow_batch *batch;
    const bow_table *table;
    check(bow_builder_finish(&batch, builder, &error));
    check(bow_table_create(&table, schema, &batch, 1, &error));
    bow_array_release(batch);
    bow_builder_release(builder);
    bow_field_release(schema);
    return table;
}

/* Stands for any library that takes the C Data interface: it knows nothing of bowstring. */
static void consume(struct ArrowSchema *schema, struct ArrowArray *array) {
    printf("exported %" PRId64 " rows:", array->length);
    for (int64_t i = 0; i < schema->n_children; i++) {
        printf(" %s (%s)", schema->children[i]->name, schema->children[i]->format);
    }
    printf("\n");
    array->release(array);
    schema->release(schema);
}

int main(void) {
    const bow_table *written = build_trades();
    bow_buffer stream = BOW_DEFAULTS;
    check(bow_ipc_encode(&stream, written, NULL, &error));
    printf("wrote %zu bytes\n", stream.size);

    /* This validates the stream. The table shares its bytes, so they are released last. */
    const bow_table *table;
    check(bow_ipc_decode(&table, stream.data, stream.size, NULL, &error));
    bow_buffer text = BOW_DEFAULTS;
    check(bow_table_print(&text, table, NULL, &error));
    puts(text.data);

    struct ArrowSchema schema;
    struct ArrowArray array;
    check(bow_array_export(&schema, &array, table->chunks[0], &error));
    consume(&schema, &array);

    bool is_same = bow_table_equals(table, written);
    bow_table_release(table);
    bow_table_release(written);
    bow_buffer_release(&text);
    bow_buffer_release(&stream);
    return is_same ? EXIT_SUCCESS : EXIT_FAILURE;
}
