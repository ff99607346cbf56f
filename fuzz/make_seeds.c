/* Writes the first inputs of each fuzz target into an existing folder of that target's name. They
 * are what the library itself writes for random types and arrays, the same on every run. */
#include "support/ipc_case.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>

static const char *corpus;

static void save_seed(const char *target, const void *settings, size_t n_settings,
                      bow_string bytes) {
    static int count;
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s/seed-%d", corpus, target, count++);
    FILE *file = fopen(path, "wb");
    require(file);
    require(fwrite(settings, 1, n_settings, file) == n_settings);
    require(fwrite(bytes.data, 1, bytes.size, file) == bytes.size);
    require(fclose(file) == 0);
}

static const bow_key_value entries[] = {
    {BOW_STRING("ARROW:extension:name"), BOW_STRING("arrow.json")},
    {BOW_STRING("ARROW:extension:metadata"), BOW_STRING("{}")},
    {BOW_STRING("PARQUET:field_id"), BOW_STRING("12")},
    {BOW_STRING("\xFF"), BOW_STRING("")}};

/* Takes `field`. */
static const bow_field *with_metadata(const bow_field *field, bow_metadata metadata) {
    bow_field description = *field;
    description.metadata = metadata;
    const bow_field *result = NULL;
    require_ok(bow_field_create(&result, &description, NULL, &fuzz_error));
    bow_field_release(field);
    return result;
}

static const bow_table *random_table(uint64_t *seed, int number, bow_metadata metadata) {
    static const int64_t lengths[] = {3, 1, 9, 0, 5, 2, 40};
    const bow_schema *schema = with_metadata(random_schema(seed, number % 4 % 3), metadata);
    const bow_batch *batches[3];
    int count = 1 + number % 5 % 3;
    for (int i = 0; i < count; i++) {
        const bow_batch *batch =
            random_batch(seed, schema, lengths[(number + i) % BOW_COUNT_OF(lengths)]);
        require_ok(bow_batch_with_metadata(&batches[i], batch, metadata, &fuzz_error));
        bow_array_release(batch);
    }
    /* Joined, the batches have a dictionary that begins with the first one's, and so is a delta. */
    if (count == 3) {
        bow_array_release(batches[2]);
        require_ok(bow_array_concat(&batches[2], batches, 2, &fuzz_error));
    }
    const bow_table *table = NULL;
    require_ok(bow_table_create(&table, schema, batches, count, &fuzz_error));
    for (int i = 0; i < count; i++) {
        bow_array_release(batches[i]);
    }
    bow_field_release(schema);
    return table;
}

static void save_ipc_seeds(uint64_t *seed, int number) {
    static const bow_codec codecs[11] = {[3] = BOW_CODEC_LZ4, [7] = BOW_CODEC_ZSTD};
    bow_metadata metadata = {entries + 2, number % 9 == 0 ? 2 : 0};
    const bow_table *table = random_table(seed, number, metadata);
    bow_ipc_write_options options = {.codec = codecs[number % 11], .deltas = number % 3 > 0};
    const void *settings = (const char *)seed + sizeof *seed - IPC_SETTINGS_SIZE;
    bow_buffer bytes = {0};
    for (int i = 0; i < 1 + (number % 13 == 0); i++) { /* at times, two streams back to back */
        require_ok(bow_ipc_encode(&bytes, table, &options, &fuzz_error));
    }
    save_seed("stream", settings, IPC_SETTINGS_SIZE, (bow_string){bytes.data, bytes.size});
    save_seed("push", settings, IPC_SETTINGS_SIZE, (bow_string){bytes.data, bytes.size});
    save_seed("repair", settings, IPC_SETTINGS_SIZE, (bow_string){bytes.data, bytes.size});

    bytes.size = 0;
    options.format = BOW_IPC_FILE;
    options.footer_metadata = metadata;
    require_ok(bow_ipc_encode(&bytes, table, &options, &fuzz_error));
    save_seed("file", settings, IPC_SETTINGS_SIZE, (bow_string){bytes.data, bytes.size});
    save_seed("repair", settings, IPC_SETTINGS_SIZE, (bow_string){bytes.data, bytes.size});
    bow_buffer_release(&bytes);
    bow_table_release(table);
}

static void save_type_seeds(uint64_t *seed, int number) {
    bow_metadata metadata = {entries, number < 16 ? number % 5 : 0};
    const bow_field *field = with_metadata(random_field(seed, number % 3), metadata);
    bow_buffer text = {0};
    require_ok(bow_field_print(&text, field, &fuzz_error));
    save_seed("type_name", "", 0, bow_string_from(text.data));
    bow_buffer_release(&text);

    struct ArrowSchema exported;
    require_ok(bow_field_export(&exported, field, &fuzz_error));
    save_seed("format", "", 0, bow_string_from(exported.format));
    size_t size = sizeof(int32_t);
    for (int64_t i = 0; i < metadata.count; i++) {
        size += 2 * sizeof(int32_t) + entries[i].key.size + entries[i].value.size;
    }
    if (exported.metadata) {
        save_seed("metadata", "", 0, (bow_string){exported.metadata, size});
    }
    bow_c_schema_release(&exported);
    bow_field_release(field);
}

/* That target's input is a list of choices, in which only the largest bytes are faults. */
static void save_import_seed(uint64_t *seed) {
    char choices[300];
    for (size_t i = 0; i < sizeof choices; i++) {
        *seed = *seed * UINT64_C(6364136223846793005) + 1;
        choices[i] = (char)(*seed >> 57);
    }
    save_seed("import", "", 0, (bow_string){choices, sizeof choices});
}

int main(int argc, char **argv) {
    if (argc != 2) {
        (void)fputs("usage: make_seeds CORPUS\n", stderr);
        return EXIT_FAILURE;
    }
    corpus = argv[1];
    uint64_t seed = 1;
    for (int i = 0; i < 200; i++) {
        save_ipc_seeds(&seed, i);
        save_type_seeds(&seed, i);
        save_import_seed(&seed);
    }
    return EXIT_SUCCESS;
}
