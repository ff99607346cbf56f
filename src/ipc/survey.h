/* What a writer must know of an existing stream or file to add to it. */
#ifndef BOW_IPC_SURVEY_H
#define BOW_IPC_SURVEY_H

#include "ipc/format.h"

#include <bowstring/ipc.h>

/* A dictionary-encoded field. */
typedef struct bow_ipc_surveyed_dictionary {
    int64_t id;              /* which other fields may share */
    const bow_array *values; /* as a batch added now would see them; NULL if none were sent */
} bow_ipc_surveyed_dictionary;

/* Everything here is borrowed from `reader`. */
typedef struct bow_ipc_survey {
    bow_reader *reader;
    const bow_schema *schema;
    bow_ipc_info info; /* the format, version, byte order, size and footer metadata */
    /* Where the end marker starts, or would: after the last message. Of streams back to back, this
     * and the dictionaries are the last one's. */
    int64_t end;
    bool legacy_framing; /* of the last message */
    /* Parents first, and going into dictionaries' values too. */
    const bow_ipc_surveyed_dictionary *dictionaries;
    int64_t n_dictionaries;
    /* A file's footer. */
    const bow_ipc_extent *dictionary_blocks;
    int64_t n_dictionary_blocks;
    const bow_ipc_extent *batch_blocks;
    int64_t n_batch_blocks;
} bow_ipc_survey;

/* Reads the metadata and dictionaries of a whole input, but no batch's body. It takes `source`. On
 * success, end with bow_reader_release(out->reader). */
bow_status bow_ipc_survey_input(bow_ipc_survey *out, bow_source *source, const bow_options *options,
                                bow_error *error);

#endif
