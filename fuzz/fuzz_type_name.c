/* Types, fields and schemas as people write them. */
#include "support/exercise.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = text_of(data, size);
    const bow_field *field = NULL;
    if (accepts(bow_field_parse(&field, text, NULL, &fuzz_error)) ||
        accepts(bow_schema_parse(&field, text, NULL, &fuzz_error))) {
        exercise_field(field);
        bow_field_release(field);
    }
    free(text);
    return 0;
}
