/* A growing array is a builder that is never finished. */
#include "builder/growing.h"

#include "builder/gather.h"

bow_status bow_growing_create(bow_growing **out, const bow_field *field, bow_tally *old_bitmaps,
                              const bow_allocator *allocator, bow_error *error) {
    BOW_TRY(bow_builder_start(out, field, allocator, error));
    (*out)->tree->old_bitmaps = old_bitmaps;
    return BOW_OK;
}

bow_status bow_growing_append(bow_growing *growing, const bow_array *array, bow_error *error) {
    return bow_gather_range(growing, array, (bow_range){0, array->length}, error);
}

bow_status bow_growing_snapshot(const bow_array **out, bow_growing *growing, bow_error *error) {
    return bow_builder_snapshot(out, growing, error);
}

void bow_growing_release(bow_growing *growing) { bow_builder_release(growing); }
