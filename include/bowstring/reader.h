/* The one interface between whatever makes batches and whatever takes them. */
#ifndef BOWSTRING_READER_H
#define BOWSTRING_READER_H

#include <bowstring/array.h>

BOW_BEGIN_DECLS

/* A sequence of arrays of one field: batches, when the field is a schema. */
typedef struct bow_reader bow_reader;

/* The field of every array to come. */
BOW_API const bow_field *bow_reader_field(const bow_reader *reader);

/* Gives the next array, or BOW_OK and NULL at the end. Arrays outlive the reader. After the end or
 * a failure, every later call repeats it. */
BOW_API bow_status bow_reader_next(const bow_array **out, bow_reader *reader, bow_error *error);

/* Frees the reader and what it reads from. */
BOW_API void bow_reader_release(bow_reader *reader);

typedef struct bow_reader_callbacks {
    /* As bow_reader_next. `error` is never NULL, and no call follows the end or a failure. */
    bow_status (*next)(const bow_array **out, void *context, bow_error *error);
    void (*release)(void *context); /* may be NULL */
    void *context;
} bow_reader_callbacks;

/* A reader of your own. An array of another type than `field` is a failure of that pull. If this
 * call fails, it calls `release`. */
BOW_API bow_status bow_reader_create(bow_reader **out, const bow_field *field,
                                     bow_reader_callbacks callbacks, const bow_options *options,
                                     bow_error *error);

/* Takes `reader`, even on failure, and gives its rows in arrays of `rows` each. The last may be
 * shorter, as may one that a longer array of the type could not hold. */
BOW_API bow_status bow_reader_rebatch(bow_reader **out, bow_reader *reader, int64_t rows,
                                      bow_error *error);

/* Takes `reader`, even on failure, and gives its arrays as bow_array_convert would. Arrays that
 * share a dictionary share the converted one, which the reader holds until it changes. */
BOW_API bow_status bow_reader_convert(bow_reader **out, bow_reader *reader, const bow_field *field,
                                      bow_error *error);

BOW_END_DECLS

#endif
