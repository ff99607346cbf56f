/* The inside of a reader, for the library's own kinds. */
#ifndef BOW_ARRAY_READER_H
#define BOW_ARRAY_READER_H

#include "array/block.h"

#include <bowstring/reader.h>

/* A reader's kind is told by its `callbacks.next`. bow_reader_next asks `options.is_cancelled`
 * before each pull, and puts `n_given` into an error that names no batch. */
struct bow_reader {
    bow_reader_callbacks callbacks;
    const bow_field *field;
    bow_options options; /* resolved */
    int64_t n_given;
    bool is_done;
    bow_error failure; /* its status is BOW_OK until there is one */
};

#endif
