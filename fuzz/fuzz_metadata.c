/* The metadata of an ArrowSchema. It carries no size, so the input is cut or padded to the size
 * that its own numbers imply. */
#include "support/exercise.h"

#include <stdlib.h>

enum { MAX_METADATA_SIZE = 1 << 14 };

static int32_t number_at(const char *bytes, int64_t position) {
    int32_t number = 0;
    memcpy(&number, bytes + position, sizeof number);
    return number;
}

/* A reader has to stop at a negative number. The result is -1 past MAX_METADATA_SIZE. */
static int64_t implied_size(const char *bytes) {
    int64_t size = 4;
    for (int64_t i = 0; i < 2 * (int64_t)number_at(bytes, 0); i++) {
        if (size + 4 > MAX_METADATA_SIZE) {
            return -1;
        }
        int32_t length = number_at(bytes, size);
        if (length < 0) {
            return size + 4;
        }
        size += 4 + (int64_t)length;
    }
    return size <= MAX_METADATA_SIZE ? size : -1;
}

static void release_nothing(struct ArrowSchema *schema) { schema->release = NULL; }

static void require_same_bytes(const bow_field *field, const char *metadata, size_t size) {
    struct ArrowSchema exported;
    require_ok(bow_field_export(&exported, field, &fuzz_error));
    require(field->metadata.count == 0 || memcmp(exported.metadata, metadata, size) == 0);
    bow_c_schema_release(&exported);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char padded[MAX_METADATA_SIZE];
    memset(padded, 0, sizeof padded);
    memcpy(padded, data, (size_t)bow_min(size, sizeof padded));
    int64_t implied = implied_size(padded);
    if (implied < 0) {
        return 0;
    }
    char *metadata = memcpy(allocate_exactly((size_t)implied), padded, (size_t)implied);
    struct ArrowSchema schema = {.format = "u", .metadata = metadata, .release = release_nothing};
    const bow_field *field = NULL;
    if (accepts(bow_field_import_copy(&field, &schema, NULL, &fuzz_error))) {
        require(field->metadata.count == number_at(metadata, 0));
        require(bow_field_id(field) >= -1);
        require(bow_field_extension_name(field).size < (size_t)implied);
        require_same_bytes(field, metadata, (size_t)implied);
        exercise_field(field);
        bow_field_release(field);
    }
    free(metadata);
    return 0;
}
