/* The format strings of the C Data interface. */
#include "support/exercise.h"

#include <stdlib.h>

static char *print_format(const bow_type *type) {
    size_t length = bow_format_print(NULL, 0, type);
    char *half = allocate_exactly(length / 2 + 1);
    char *whole = allocate_exactly(length + 1);
    require(bow_format_print(half, length / 2 + 1, type) == length);
    require(bow_format_print(whole, length + 1, type) == length);
    require(strlen(whole) == length && strlen(half) == length / 2);
    free(half);
    return whole;
}

/* Printing gives the one spelling of a type, which therefore survives another round. */
static void reprint_format(const bow_type *type) {
    int8_t type_ids[BOW_MAX_UNION_MEMBERS];
    bow_type parsed;
    char *first = print_format(type);
    require_ok(bow_format_parse(&parsed, type_ids, first, &fuzz_error));
    require(parsed.id == type->id && parsed.unit == type->unit && parsed.size == type->size &&
            parsed.precision == type->precision && parsed.scale == type->scale);
    char *second = print_format(&parsed);
    require(strcmp(first, second) == 0);
    free(first);
    free(second);
}

static void create_field(const bow_type *type) {
    bow_field children[BOW_MAX_UNION_MEMBERS];
    bow_field description = {.type = *type, .children = children};
    description.n_children = bow_max(bow_type_child_count(type), 0);
    for (int64_t i = 0; i < description.n_children; i++) {
        children[i] = (bow_field){.name = BOW_STRING("x"), .type.id = BOW_TYPE_INT32};
    }
    const bow_field *field = NULL;
    if (accepts(bow_field_create(&field, &description, NULL, &fuzz_error))) {
        exercise_field(field);
        bow_field_release(field);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *format = text_of(data, size);
    int8_t type_ids[BOW_MAX_UNION_MEMBERS];
    bow_type type;
    if (accepts(bow_format_parse(&type, type_ids, format, &fuzz_error))) {
        reprint_format(&type);
        create_field(&type);
    }
    free(format);
    return 0;
}
