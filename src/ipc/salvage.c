/* Reading every intact batch of damaged input, and never one with the wrong dictionary.
 *
 * In a stream, whatever was lost may have replaced a dictionary, so after a gap each counts as
 * missing until it is sent whole again. In a file a dictionary only grows, and may lie after its
 * batches, so all are read first; one that may have lost a delta keeps the values it had by then,
 * and a batch that needs more fails its checks. */
#include "ipc/decode.h"

#include "base/options.h"
#include "ipc/scan.h"

#include <stdlib.h>

/* An end marker, and the most padding that a writer puts after it. */
enum { SALVAGE_FOOTER_SLACK = 64 };

typedef enum salvage_mode {
    SALVAGE_NO_SCHEMA,   /* the messages here follow a schema that is lost, or is another */
    SALVAGE_FILE_UNREAD, /* the dictionaries are yet to be read ahead */
    SALVAGE_FILE,
    SALVAGE_STREAM
} salvage_mode;

typedef struct salvager {
    bow_arena arena;
    bow_ipc_read_options options;
    bow_ipc_input input;
    bow_ipc_loss_handler *report;
    void *context;
    bow_ipc_decoding *decoding;
    bow_ipc_scanner scanner;
    salvage_mode mode;
    bool in_file;
    bool trusts_footer;     /* its schema is for the messages at the start, whatever they say */
    int64_t reported_up_to; /* dictionaries before this were judged while reading ahead */
    const int64_t *listed;  /* the offsets of the footer's batches that lie ahead, ascending */
    int64_t n_listed;
} salvager;

/* ---- Losses ---- */

static int64_t take_listed_batches(salvager *self, bow_range bytes) {
    int64_t count = 0;
    for (; self->n_listed > 0 && *self->listed < bytes.start + bytes.length; self->n_listed--) {
        count += *self->listed++ >= bytes.start;
    }
    return count;
}

static void report_loss(salvager *self, const bow_ipc_find *find, bow_error *cause) {
    bow_ipc_loss loss = {.bytes = find->bytes, .cause = cause};
    if (find->kind != BOW_IPC_FOUND_GAP && find->message.kind == BOW_IPC_BATCH) {
        loss.n_batches = 1;
        loss.n_rows = bow_max(find->message.length, 0);
    }
    if (find->kind != BOW_IPC_FOUND_MESSAGE) {
        loss.n_batches = bow_max(loss.n_batches, take_listed_batches(self, find->bytes));
    }
    bow_error_at_byte(cause, find->bytes.start);
    if (self->report) {
        self->report(self->context, &loss);
    }
}

/* Reports a failure that is the data's, and passes on any other. */
static bow_status absorb_failure(salvager *self, const bow_ipc_find *find, bow_status status,
                                 bow_error *error) {
    if (!bow_ipc_blames_data(status)) {
        return status;
    }
    if (find->message.kind != BOW_IPC_DICTIONARY || find->bytes.start >= self->reported_up_to) {
        report_loss(self, find, error);
    }
    return BOW_OK;
}

static void lose_bytes(salvager *self, const bow_ipc_find *find, bow_error *error) {
    bool is_last = find->bytes.start + find->bytes.length == self->input.source->size;
    bow_status status = is_last ? BOW_TRUNCATED : BOW_INVALID;
    if (find->kind == BOW_IPC_FOUND_CUT_MESSAGE) {
        bow_error_set(error, status, "part of a message's body is missing");
    } else {
        bow_error_set(error, status,
                      is_last ? "the input's end is cut off or damaged"
                              : "no message can be read here");
    }
    report_loss(self, find, error);
    if (self->mode == SALVAGE_STREAM) {
        bow_ipc_dictionaries_clear(&self->decoding->dictionaries);
    }
}

/* ---- Dictionaries ---- */

static bow_status apply_found_dictionary(salvager *self, const bow_ipc_find *find,
                                         bow_error *error) {
    bow_ipc_body body;
    BOW_TRY(bow_ipc_input_body(&body, &self->input, &find->message, error));
    return bow_ipc_decoding_dictionary(self->decoding, &find->message, &body, error);
}

static bow_status take_stream_dictionary(salvager *self, const bow_ipc_find *find,
                                         bow_error *error) {
    bow_status status = apply_found_dictionary(self, find, error);
    if (status != BOW_OK) {
        bow_ipc_dictionary_set *set = &self->decoding->dictionaries;
        bow_ipc_held_dictionary *held = bow_ipc_dictionary_find(set, find->message.dictionary_id);
        if (held) {
            bow_ipc_dictionary_clear(set, held);
        } else {
            bow_ipc_dictionaries_clear(set); /* it may be the id that is damaged */
        }
    }
    return absorb_failure(self, find, status, error);
}

/* The reading ahead of a file's dictionaries. */
typedef struct dictionary_sweep {
    int64_t n_gaps;
    /* For each dictionary, `n_gaps` when it was last known to be whole; -1 after a failure. */
    int64_t *whole_at;
    bool has_early_batch; /* that comes before every dictionary */
    bool has_replacement; /* that does not merely add to the values before it */
} dictionary_sweep;

static bool begins_with_values(const bow_array *values, const bow_array *start) {
    return values->length >= start->length &&
           bow_array_common_length(values, 0, start, 0, start->length) == start->length;
}

/* Applies a message to a dictionary that has values, which a failure leaves as they were. */
static bow_status extend_file_dictionary(salvager *self, dictionary_sweep *sweep,
                                         bow_ipc_held_dictionary *held, const bow_ipc_find *find,
                                         bow_error *error) {
    bow_ipc_dictionary_set *set = &self->decoding->dictionaries;
    BOW_TRY(bow_ipc_dictionary_settle(set, held, error));
    const bow_array *before = bow_array_retain(held->values);
    int64_t size = held->size;
    bow_status status = apply_found_dictionary(self, find, error);
    if (status == BOW_OK) {
        status = bow_ipc_dictionary_settle(set, held, error);
    }
    if (status != BOW_OK) {
        bow_ipc_dictionary_restore(set, held, before, size);
    } else if (!find->message.is_delta && !begins_with_values(held->values, before)) {
        sweep->has_replacement = true;
    }
    bow_array_release(before);
    return status;
}

static bow_status take_file_dictionary(salvager *self, dictionary_sweep *sweep,
                                       const bow_ipc_find *find, bow_error *error) {
    bow_ipc_dictionary_set *set = &self->decoding->dictionaries;
    bow_ipc_held_dictionary *held = bow_ipc_dictionary_find(set, find->message.dictionary_id);
    if (!held) {
        sweep->n_gaps++;
        return apply_found_dictionary(self, find, error);
    }
    int64_t *whole_at = &sweep->whole_at[held - set->held];
    if (held->was_sent && find->message.is_delta && *whole_at != sweep->n_gaps) {
        return BOW_FAIL(error, BOW_INVALID,
                        "dictionary %" PRId64 ": a delta before this one may have been lost",
                        held->id);
    }
    bow_status status = held->was_sent ? extend_file_dictionary(self, sweep, held, find, error)
                                       : apply_found_dictionary(self, find, error);
    *whole_at = status == BOW_OK ? sweep->n_gaps : -1;
    return status;
}

static bool starts_another_stream(const bow_ipc_find *find) {
    return find->kind == BOW_IPC_FOUND_FILE_HEAD ||
           (find->kind == BOW_IPC_FOUND_MESSAGE && find->message.kind == BOW_IPC_SCHEMA);
}

static bow_status sweep_file_dictionaries(salvager *self, dictionary_sweep *sweep,
                                          bow_ipc_scanner ahead, bow_error *error) {
    for (bool has_dictionary = false; !sweep->has_replacement;) {
        bow_ipc_find find;
        BOW_TRY(bow_ipc_scan_next(&find, &ahead, error));
        if (find.kind == BOW_IPC_FOUND_NOTHING_MORE || starts_another_stream(&find)) {
            break;
        }
        if (find.kind != BOW_IPC_FOUND_MESSAGE) {
            sweep->n_gaps++;
        } else if (find.message.kind == BOW_IPC_DICTIONARY) {
            BOW_TRY(absorb_failure(self, &find, take_file_dictionary(self, sweep, &find, error),
                                   error));
            self->reported_up_to = ahead.position;
            has_dictionary = true;
        } else {
            sweep->has_early_batch |= !has_dictionary;
        }
    }
    return BOW_OK;
}

/* Reads the dictionaries from `first` on. A file that replaces one is read as a stream instead,
 * unless its dictionaries follow their batches: then nothing says which goes with which. */
static bow_status read_dictionaries_ahead(salvager *self, bow_ipc_scanner first, bow_error *error) {
    bow_ipc_dictionary_set *set = &self->decoding->dictionaries;
    const bow_allocator *allocator = &self->options.common.allocator;
    int64_t size = set->count * (int64_t)sizeof(int64_t);
    dictionary_sweep sweep = {.whole_at = bow_allocate_zeroed(allocator, size)};
    if (!sweep.whole_at) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    bow_status status = sweep_file_dictionaries(self, &sweep, first, error);
    bow_free(allocator, sweep.whole_at, size);
    self->mode = sweep.has_replacement && !sweep.has_early_batch ? SALVAGE_STREAM : SALVAGE_FILE;
    if (sweep.has_replacement) {
        bow_ipc_dictionaries_clear(set);
    }
    return status;
}

/* ---- Messages ---- */

static salvage_mode mode_after_schema(const salvager *self) {
    return self->in_file && self->decoding->dictionaries.count > 0 ? SALVAGE_FILE_UNREAD
                                                                   : SALVAGE_STREAM;
}

static bow_status take_found_schema(salvager *self, const bow_ipc_find *find, bow_error *error) {
    if (self->trusts_footer) {
        return BOW_OK;
    }
    bow_status status =
        bow_ipc_decoding_renew(&self->decoding, &find->message.header, &self->options, error);
    self->mode = status == BOW_OK ? mode_after_schema(self) : SALVAGE_NO_SCHEMA;
    return absorb_failure(self, find, status, error);
}

static bow_status decode_found_batch(const bow_batch **out, salvager *self,
                                     const bow_ipc_find *find, bow_error *error) {
    bow_ipc_body body;
    BOW_TRY(bow_ipc_input_body(&body, &self->input, &find->message, error));
    return bow_ipc_decoding_batch(out, self->decoding, &find->message, &body, error);
}

static bow_status take_found_message(const bow_batch **out, salvager *self,
                                     const bow_ipc_find *find, bow_error *error) {
    if (find->message.kind == BOW_IPC_SCHEMA) {
        return take_found_schema(self, find, error);
    }
    self->trusts_footer = false;
    if (self->mode == SALVAGE_NO_SCHEMA) {
        bow_error_set(error, BOW_INVALID, "the message follows a schema that is lost, or differs");
        report_loss(self, find, error);
        return BOW_OK;
    }
    if (find->message.kind == BOW_IPC_BATCH) {
        return absorb_failure(self, find, decode_found_batch(out, self, find, error), error);
    }
    return self->mode == SALVAGE_STREAM ? take_stream_dictionary(self, find, error) : BOW_OK;
}

static bow_status salvage_next(const bow_array **out, void *context, bow_error *error) {
    salvager *self = context;
    for (*out = NULL; !*out;) {
        bow_ipc_scanner before = self->scanner;
        bow_ipc_find find;
        BOW_TRY(bow_ipc_scan_next(&find, &self->scanner, error));
        if (find.kind == BOW_IPC_FOUND_NOTHING_MORE) {
            break;
        }
        if (find.kind == BOW_IPC_FOUND_FILE_HEAD) {
            self->in_file = true;
            self->mode = self->trusts_footer ? self->mode : SALVAGE_NO_SCHEMA;
        } else if (find.kind == BOW_IPC_FOUND_END_MARKER) {
            self->mode = self->in_file ? self->mode : SALVAGE_NO_SCHEMA;
        } else if (find.kind != BOW_IPC_FOUND_MESSAGE) {
            lose_bytes(self, &find, error);
        } else if (self->mode == SALVAGE_FILE_UNREAD && find.message.kind != BOW_IPC_SCHEMA) {
            self->scanner = before;
            BOW_TRY(read_dictionaries_ahead(self, before, error));
        } else {
            if (find.message.kind == BOW_IPC_SCHEMA && !self->trusts_footer) {
                self->in_file = before.at_file_start;
            }
            BOW_TRY(take_found_message(out, self, &find, error));
        }
    }
    return BOW_OK;
}

/* ---- Finding the schema ---- */

static int compare_listed_offsets(const void *left, const void *right) {
    const int64_t *a = left;
    const int64_t *b = right;
    return (*a > *b) - (*a < *b);
}

static bow_status take_salvaged_footer(salvager *self, const bow_ipc_stored_footer *footer,
                                       bow_error *error) {
    BOW_TRY(bow_ipc_decoding_create(&self->decoding, &footer->schema, &self->options, error));
    int64_t *offsets = bow_arena_take_array(&self->arena, footer->batches.count, sizeof *offsets);
    if (!offsets) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < footer->dictionaries.count + footer->batches.count; i++) {
        bow_ipc_extent block = bow_ipc_stored_block(footer, i);
        if (i >= footer->dictionaries.count) {
            offsets[self->n_listed++] = block.offset;
        }
        /* The footer of the last of several files falls short of itself. */
        uint64_t end = (uint64_t)block.offset + block.metadata_size + (uint64_t)block.body_size;
        self->trusts_footer |= end + SALVAGE_FOOTER_SLACK >= (uint64_t)footer->bytes.start;
    }
    qsort(offsets, (size_t)self->n_listed, sizeof *offsets, compare_listed_offsets);
    self->listed = offsets;
    self->in_file = true;
    self->mode = self->trusts_footer ? mode_after_schema(self) : SALVAGE_NO_SCHEMA;
    return BOW_OK;
}

static bow_status fail_without_schema(salvager *self, bow_error *error) {
    bow_ipc_format format;
    BOW_TRY(bow_ipc_input_recognize(&format, &self->input, error));
    return BOW_FAIL(error, BOW_INVALID, "no schema can be read anywhere in the input");
}

static bow_status search_for_schema(salvager *self, bow_error *error) {
    bow_ipc_scanner ahead = self->scanner;
    for (bool is_good = false; !is_good;) {
        bow_ipc_find find;
        BOW_TRY(bow_ipc_scan_next(&find, &ahead, error));
        if (find.kind == BOW_IPC_FOUND_NOTHING_MORE) {
            return fail_without_schema(self, error);
        }
        if (find.kind == BOW_IPC_FOUND_MESSAGE && find.message.kind == BOW_IPC_SCHEMA) {
            BOW_TRY(bow_ipc_tolerate(&is_good,
                                     bow_ipc_decoding_create(&self->decoding, &find.message.header,
                                                             &self->options, error)));
        }
    }
    return BOW_OK;
}

/* A stream or file that was cut after a batch ends like that batch's last value, which may be a
 * whole Arrow file. Its footer is then only data. */
static bow_status drop_footer_inside_body(salvager *self, bow_range footer, bow_error *error) {
    bow_ipc_scanner ahead = bow_ipc_scan_start(&self->input, self->input.source->size);
    bow_ipc_find find = {.kind = BOW_IPC_FOUND_NOTHING_MORE};
    while (ahead.position < footer.start + footer.length) {
        BOW_TRY(bow_ipc_scan_next(&find, &ahead, error));
    }
    if (find.kind == BOW_IPC_FOUND_MESSAGE) {
        bow_ipc_decoding_release(self->decoding);
        self->decoding = NULL;
        self->n_listed = 0;
        self->in_file = false;
    }
    return BOW_OK;
}

static bow_status start_salvage(salvager *self, bow_error *error) {
    BOW_TRY(bow_source_make_seekable(&self->input.source, error));
    bow_ipc_stored_footer footer;
    bool is_good = false;
    BOW_TRY(bow_ipc_tolerate(&is_good, bow_ipc_input_footer(&footer, &self->input, error)));
    if (is_good) {
        BOW_TRY(bow_ipc_tolerate(&is_good, take_salvaged_footer(self, &footer, error)));
    }
    if (is_good && !self->trusts_footer) {
        BOW_TRY(drop_footer_inside_body(self, footer.bytes, error));
    }
    self->scanner = bow_ipc_scan_start(&self->input, self->decoding ? footer.bytes.start
                                                                    : self->input.source->size);
    return self->decoding ? BOW_OK : search_for_schema(self, error);
}

static void release_salvager(void *context) {
    salvager *self = context;
    bow_ipc_decoding_release(self->decoding);
    bow_ipc_input_release(&self->input);
    bow_arena_release(&self->arena);
}

bow_status bow_ipc_salvage(bow_reader **out, bow_source *source, bow_ipc_loss_handler *report,
                           void *context, const bow_options *options, bow_error *error) {
    *out = NULL;
    bow_options resolved = bow_options_resolve(options);
    salvager *self = bow_arena_create(&resolved.allocator, sizeof *self, 0);
    if (!self) {
        bow_source_release(source);
        return BOW_FAIL_NO_MEMORY(error);
    }
    memset(&self->options, 0, sizeof *self - offsetof(salvager, options));
    self->options.common = resolved;
    self->report = report;
    self->context = context;
    bow_ipc_input_init(&self->input, source, &self->options.common);

    bow_error failure;
    if (start_salvage(self, &failure) != BOW_OK) {
        release_salvager(self);
        return bow_error_repeat(error, &failure);
    }
    bow_reader_callbacks callbacks = {salvage_next, release_salvager, self};
    return bow_reader_create(out, self->decoding->schema, callbacks, &resolved, error);
}
