/* What a writer must know of an existing stream or file to add to it. */
#include "ipc/survey.h"

#include "ipc/reader.h"

static bow_status survey_file(bow_ipc_survey *out, bow_ipc_reading *self, bow_error *error) {
    BOW_TRY(bow_ipc_file_load_dictionaries(self, error));
    int64_t length = 0;
    if (self->info.n_batches > 0) {
        /* The last batch's own message tells the version and the framing. */
        BOW_TRY(bow_ipc_reader_batch_length(&length, out->reader, self->info.n_batches - 1, error));
    }
    /* Messages that the footer does not list, such as the schema, may lie after those it does. */
    out->end = self->footer_start;
    if (self->info.ended_with_marker) {
        bow_string marker;
        BOW_TRY(bow_source_peek(&marker, self->input.source, out->end - BOW_IPC_PREFIX_SIZE,
                                BOW_IPC_PREFIX_SIZE, error));
        bool is_whole = marker.size >= BOW_IPC_PREFIX_SIZE &&
                        bow_ipc_prefix_size(marker.data) == BOW_IPC_PREFIX_SIZE &&
                        out->end - BOW_IPC_PREFIX_SIZE >= self->messages_end;
        out->end -= is_whole ? BOW_IPC_PREFIX_SIZE : BOW_IPC_LEGACY_PREFIX_SIZE;
    }
    out->dictionary_blocks = self->dictionary_blocks;
    out->n_dictionary_blocks = self->n_dictionary_blocks;
    out->batch_blocks = self->batch_blocks;
    out->n_batch_blocks = self->info.n_batches;
    return BOW_OK;
}

static bow_status survey_dictionaries(bow_ipc_survey *out, bow_ipc_reading *self,
                                      bow_error *error) {
    bow_ipc_dictionary_set *set = &self->decoding->dictionaries;
    bow_ipc_surveyed_dictionary *found =
        bow_arena_take_array(&self->arena, set->n_encoded, sizeof *found);
    if (!found) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < set->n_encoded; i++) {
        bow_ipc_held_dictionary *held = set->encoded[i].dictionary;
        BOW_TRY(bow_ipc_dictionary_settle(set, held, error));
        found[i] = (bow_ipc_surveyed_dictionary){held->id, held->was_sent ? held->values : NULL};
    }
    out->dictionaries = found;
    out->n_dictionaries = set->n_encoded;
    return BOW_OK;
}

static bow_status survey_reader(bow_ipc_survey *out, bow_error *error) {
    bow_ipc_reading *self = bow_ipc_reading_of(out->reader);
    if (self->info.format == BOW_IPC_FILE) {
        BOW_TRY(survey_file(out, self, error));
    } else {
        BOW_TRY(bow_ipc_stream_next(NULL, self, error));
        out->end = self->messages_end;
    }
    out->schema = self->decoding->schema;
    out->legacy_framing = self->legacy_framing;
    bow_ipc_reader_info(&out->info, out->reader);
    return survey_dictionaries(out, self, error);
}

bow_status bow_ipc_survey_input(bow_ipc_survey *out, bow_source *source, const bow_options *options,
                                bow_error *error) {
    *out = (bow_ipc_survey){0};
    bow_ipc_read_options whole = {.common = options ? *options : (bow_options){0},
                                  .whole_input = true};
    BOW_TRY(bow_ipc_reader_open(&out->reader, source, &whole, error));
    bow_status status = survey_reader(out, error);
    if (status != BOW_OK) {
        bow_reader_release(out->reader);
        *out = (bow_ipc_survey){0};
    }
    return status;
}
