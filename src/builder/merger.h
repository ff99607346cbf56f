/* Giving dictionary-encoded arrays one dictionary, which only ever grows at its end. */
#ifndef BOW_BUILDER_MERGER_H
#define BOW_BUILDER_MERGER_H

#include <bowstring/builder.h>

typedef struct bow_merger bow_merger;

/* `field` is dictionary-encoded. */
bow_status bow_merger_create(bow_merger **out, const bow_field *field,
                             const bow_allocator *allocator, bow_error *error);

/* The values of `array`, encoded with the merged dictionary so far. That starts as the first one
 * seen, as it is, and is the same pointer until it grows. It is BOW_OVERFLOW when an index would
 * outgrow its type or ordered dictionaries conflict. After a failure, only bow_merger_release may
 * be called. Values that are too costly to compare may be added a second time. */
bow_status bow_merger_encode(const bow_array **out, bow_merger *merger, const bow_array *array,
                             bow_error *error);

/* `merger` may be NULL. */
void bow_merger_release(bow_merger *merger);

/* ---- For builders ---- */

/* Gives a dictionary builder its merger, unless it has one. */
bow_status bow_builder_need_merger(bow_builder *builder, bow_error *error);

/* Adds the values of `dictionary` that are new, and makes it the source of the next two calls. */
bow_status bow_merger_absorb(bow_merger *merger, const bow_array *dictionary, bow_error *error);

/* Whether indices into the source are right for the merged dictionary as they are. */
bool bow_merger_keeps_indices(const bow_merger *merger);

/* Writes `range` of the indices of `array`, whose dictionary is the source, for the merged one. */
bow_status bow_merger_translate(void *to, const bow_merger *merger, const bow_array *array,
                                bow_range range, bow_error *error);

/* Keeps the merged dictionary for the builder's next array, if that goes on with it. */
void bow_merger_carry_over(bow_merger *merger);

/* Lets go of the source if nothing else holds it, since it can then never come again. */
void bow_merger_forget_source(bow_merger *merger);

/* The index of the first value of `array`, which is added if it is new. It need not be valid. */
bow_status bow_merger_intern(int64_t *index, bow_merger *merger, const bow_array *array,
                             bow_error *error);

/* Checks the values that bow_merger_intern added. `options` are resolved. */
bow_status bow_merger_validate(bow_merger *merger, const bow_options *options, bow_error *error);

/* The merged dictionary, as by bow_builder_peek, and as an array to keep. */
const bow_array *bow_merger_peek(bow_merger *merger);
bow_status bow_merger_dictionary(const bow_array **out, bow_merger *merger, bow_error *error);

#endif
