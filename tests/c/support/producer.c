#include "support/producer.h"

#include <stdio.h>

void refuse_schema_release(struct ArrowSchema *schema) {
    fail_msg("the borrowed or child schema '%s' was released", schema->format);
}

void refuse_array_release(struct ArrowArray *array) {
    fail_msg("a borrowed or child array of length %d was released", (int)array->length);
}

static void count_schema_release(struct ArrowSchema *schema) {
    ++*(int *)schema->private_data;
    schema->release = NULL;
}

static void count_array_release(struct ArrowArray *array) {
    ++*(int *)array->private_data;
    array->release = NULL;
}

struct ArrowSchema counted_schema(const struct ArrowSchema *schema, int *releases) {
    struct ArrowSchema root = *schema;
    root.release = count_schema_release;
    root.private_data = releases;
    return root;
}

struct ArrowArray counted_array(const struct ArrowArray *array, int *releases) {
    struct ArrowArray root = *array;
    root.release = count_array_release;
    root.private_data = releases;
    return root;
}

void check_values(const bow_array *array, const char *json, const char *file, int line) {
    char found[1024] = "[";
    for (int64_t i = 0; i < array->length; i++) {
        bow_buffer value = {0};
        assert_ok(bow_value_print_json(&value, array, i, &test_error));
        size_t used = strlen(found);
        assert_true(snprintf(found + used, sizeof found - used, "%s%s", i ? "," : "", value.data) >
                    0);
        bow_buffer_release(&value);
    }
    size_t used = strlen(found);
    assert_true(snprintf(found + used, sizeof found - used, "]") > 0);
    _assert_string_equal(found, json, file, line);
}
