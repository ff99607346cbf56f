/* Import through the C Data interface, from structs that the input describes. */
#include "support/exercise.h"
#include "support/producer.h"

static const bow_array *import_pair(bow_string input, const bow_import_options *options,
                                    int *releases) {
    struct ArrowSchema schema;
    struct ArrowArray array;
    produce_pair(&schema, &array, input, releases);
    const bow_array *imported = NULL;
    bool is_accepted = accepts(bow_array_import(&imported, &schema, &array, options, &fuzz_error));
    require(is_accepted == (imported != NULL));
    require(!schema.release && !array.release);
    return imported;
}

static void exercise_arrays(const bow_array *const arrays[2], bool are_batches, uint8_t choice) {
    const bow_batch *batches[2];
    for (int i = 0; i < 2; i++) {
        if (are_batches) {
            batches[i] = bow_array_retain(arrays[i]);
        } else {
            require_ok(bow_batch_create(&batches[i], &arrays[i], 1, &fuzz_error));
        }
    }
    const bow_table *table = NULL;
    int64_t count = choice & 8 && arrays[0]->length <= INT64_MAX / 2 ? 2 : 1;
    require_ok(bow_table_create(&table, batches[0]->field, batches, count, &fuzz_error));
    exercise_table(table, choice);
    bow_table_release(table);
    bow_array_release(batches[0]);
    bow_array_release(batches[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bow_string input = {(const char *)data, size};
    uint8_t flags = take_byte(&input);
    uint8_t choice = take_byte(&input);
    bow_import_options options = {.share = true, .as_batch = flags & 1};
    options.common.validation = flags % 8 >= 6 ? BOW_VALIDATE_STRICT : BOW_VALIDATE_SAFE;

    int releases = 0;
    const bow_array *shared = import_pair(input, &options, &releases);
    options.share = false;
    const bow_array *copied = import_pair(input, &options, &releases);
    require(!shared == !copied);
    if (shared) {
        require(releases == 3);
        require_same_arrays(shared, copied);
        exercise_arrays((const bow_array *[]){shared, copied}, options.as_batch, choice);
    }
    bow_array_release(shared);
    bow_array_release(copied);
    require(releases == 4);
    return 0;
}
