/* A reader that converts another's arrays, and each value of their dictionaries only once. */
#include "builder/convert.h"

#include "array/block.h"
#include "array/reader.h"
#include "builder/growing.h"

/* A tree in the shape of the field, as far as that has dictionaries. */
struct bow_conversion {
    const bow_field *field;
    bow_conversion *below; /* one for each child, or for a dictionary's values */
    int64_t n_below;
    const bow_array *source; /* the last dictionary, and what it became */
    const bow_array *converted;
    bow_growing *growing; /* once a dictionary has added to the one before */
};

static bow_status start_conversion(bow_conversion *conversion, const bow_field *field,
                                   bow_arena *arena, bow_error *error) {
    *conversion = (bow_conversion){.field = field};
    if (field->internal.n_dictionaries == 0) {
        return BOW_OK;
    }
    const bow_field *fields = field->dictionary ? field->dictionary : field->children;
    int64_t count = field->dictionary ? 1 : field->n_children;
    conversion->below = bow_arena_take_array(arena, count, sizeof *conversion);
    if (!conversion->below) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < count; i++) {
        conversion->n_below++;
        BOW_TRY(start_conversion(&conversion->below[i], &fields[i], arena, error));
    }
    return BOW_OK;
}

static void release_conversion(const bow_conversion *conversion) {
    bow_array_release(conversion->source);
    bow_array_release(conversion->converted);
    bow_growing_release(conversion->growing);
    for (int64_t i = 0; i < conversion->n_below; i++) {
        release_conversion(&conversion->below[i]);
    }
}

bow_conversion *bow_conversion_below(bow_conversion *conversion, int64_t index) {
    return conversion && conversion->below ? &conversion->below[index] : NULL;
}

static bow_status append_converted(bow_conversion *conversion, const bow_array *values,
                                   bow_error *error) {
    int64_t start = conversion->source->length;
    const bow_array *tail = NULL;
    const bow_array *converted = NULL;
    BOW_TRY(bow_array_slice(&tail, values, start, values->length - start, error));
    bow_status status = bow_array_convert(&converted, tail, conversion->below->field, error);
    if (status == BOW_OK) {
        status = bow_growing_append(conversion->growing, converted, error);
    }
    bow_array_release(converted);
    bow_array_release(tail);
    return status;
}

/* Makes `converted` the conversion of `values`. */
static bow_status update_conversion(bow_conversion *conversion, const bow_array *values,
                                    bow_error *error) {
    const bow_field *field = conversion->below->field;
    const bow_array *source = conversion->source;
    /* Values that need no change are cheaper to share than to compare. */
    bool extends = source && values->length >= source->length &&
                   bow_field_match(field, values->field, BOW_MATCH_NULLABILITY, NULL) != BOW_OK &&
                   bow_array_common_length(source, 0, values, 0, source->length) == source->length;
    if (extends && values->length == source->length) {
        return BOW_OK;
    }
    /* Appending would merge inner dictionaries, which their indices may be too narrow for. */
    bool appends = extends && field->internal.n_dictionaries == 0;
    if (appends && !conversion->growing) {
        BOW_TRY(bow_growing_create(&conversion->growing, field, NULL, bow_array_allocator(values),
                                   error));
        BOW_TRY(bow_growing_append(conversion->growing, conversion->converted, error));
    }
    bow_array_release(conversion->converted);
    conversion->converted = NULL;
    if (appends) {
        BOW_TRY(append_converted(conversion, values, error));
        return bow_growing_snapshot(&conversion->converted, conversion->growing, error);
    }
    bow_growing_release(conversion->growing);
    conversion->growing = NULL;
    return bow_convert_next(&conversion->converted, values, field, conversion->below, error);
}

bow_status bow_conversion_dictionary(const bow_array **out, bow_conversion *conversion,
                                     const bow_array *values, bow_error *error) {
    /* `source` is held, so an equal address cannot be another array's. */
    if (values != conversion->source) {
        bow_status status = update_conversion(conversion, values, error);
        bow_array_release(conversion->source);
        conversion->source = status == BOW_OK ? bow_array_retain(values) : NULL;
        BOW_TRY(status);
    }
    *out = bow_array_retain(conversion->converted);
    return BOW_OK;
}

typedef struct converter {
    bow_arena arena;
    bow_reader *source;
    bow_conversion root; /* the converting reader keeps its field alive */
} converter;

static bow_status give_converted(const bow_array **out, void *context, bow_error *error) {
    converter *self = context;
    const bow_array *array = NULL;
    bow_status status = bow_reader_next(&array, self->source, error);
    if (array) {
        status = bow_convert_next(out, array, self->root.field, &self->root, error);
        bow_array_release(array);
    }
    return status;
}

static void release_converter(void *context) {
    converter *self = context;
    release_conversion(&self->root);
    bow_reader_release(self->source);
    bow_arena_release(&self->arena);
}

bow_status bow_reader_convert(bow_reader **out, bow_reader *reader, const bow_field *field,
                              bow_error *error) {
    *out = NULL;
    converter *self = bow_arena_create(&reader->options.allocator, sizeof *self, 0);
    if (!self) {
        bow_reader_release(reader);
        return BOW_FAIL_NO_MEMORY(error);
    }
    self->source = reader;
    bow_status status = start_conversion(&self->root, field, &self->arena, error);
    if (status != BOW_OK) {
        release_converter(self);
        return status;
    }
    bow_reader_callbacks callbacks = {give_converted, release_converter, self};
    return bow_reader_create(out, field, callbacks, &reader->options, error);
}
