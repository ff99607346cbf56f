/* The inside of a merger. */
#ifndef BOW_BUILDER_MERGER_STATE_H
#define BOW_BUILDER_MERGER_STATE_H

#include "builder/hash.h"
#include "builder/merger.h"
#include "builder/tally.h"

struct bow_merger {
    const bow_field *field;
    bow_allocator allocator;
    bool copies; /* never shares a source's dictionary */
    bool has_unchecked;
    bool has_failed;        /* to absorb, which leaves only the merged dictionary sound */
    bool is_carried_over;   /* from an array that is finished, so no index refers to it */
    bow_tally *old_bitmaps; /* as in a builder */

    /* The merged dictionary is someone else's array until values have to be added to it. From then
     * on it is in `values`, and `merged` is a snapshot of that or NULL. */
    const bow_array *merged;
    bow_builder *values;
    int64_t length;
    bow_hash_table table;
    int64_t n_hashed;
    int64_t n_long_comparisons; /* for the source, or the value, that is being added */

    /* The first `n_same` values of the source have the same indices in the merged dictionary. Those
     * of the rest are in `map`, or else they are the source's own plus `shift`. */
    const bow_array *source;
    int64_t n_same;
    bow_buffer map;
    int64_t shift;
};

/* BOW_OVERFLOW unless the field's index type holds `index`. */
bow_status bow_merger_check_index(const bow_merger *merger, int64_t index, bow_error *error);

#endif
