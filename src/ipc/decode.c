/* One schema's state, and the order of a stream's messages. */
#include "ipc/decode.h"

#include "base/options.h"
#include "validate/under_nulls.h"

bow_status bow_ipc_keep_read_options(bow_ipc_read_options *out, const bow_ipc_read_options *options,
                                     bow_arena *arena, bow_error *error) {
    *out = options ? *options : (bow_ipc_read_options){0};
    out->common = bow_options_resolve(&out->common);
    if (!out->columns) {
        return BOW_OK;
    }
    if (out->n_columns < 0) {
        return BOW_FAIL(error, BOW_MISUSE, "the number of columns is negative");
    }
    bow_string *names = bow_arena_take_array(arena, out->n_columns, sizeof *names);
    if (!names) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    for (int64_t i = 0; i < out->n_columns; i++) {
        names[i] = out->columns[i];
        BOW_TRY(bow_arena_keep_string(arena, &names[i], error));
    }
    out->columns = names;
    return BOW_OK;
}

static bow_status select_decoded_columns(bow_ipc_decoding *self,
                                         const bow_ipc_read_options *options, bow_error *error) {
    const bow_schema *stored = self->stored.schema;
    int64_t *indices = bow_arena_take_array(&self->arena, options->n_columns, sizeof *indices);
    if (!indices) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    BOW_TRY(bow_field_find_all(indices, stored, options->columns, options->n_columns, error));
    BOW_TRY(bow_schema_select(&self->schema, stored, indices, options->n_columns, error));
    return bow_ipc_plan_select(&self->plan, self->schema, indices, &self->arena, error);
}

static bow_status start_decoding(bow_ipc_decoding *self, const bow_flat_table *schema,
                                 const bow_ipc_read_options *options, bow_error *error) {
    BOW_TRY(bow_ipc_stored_schema_decode(&self->stored, schema, options, error));
    self->plan = bow_ipc_plan_whole(self->stored.schema, true);
    if (options->columns) {
        BOW_TRY(select_decoded_columns(self, options, error));
    } else {
        self->schema = bow_field_retain(self->stored.schema);
    }
    return bow_ipc_dictionaries_init(&self->dictionaries, &self->stored, &self->plan, self->options,
                                     &self->arena, error);
}

bow_status bow_ipc_decoding_create(bow_ipc_decoding **out, const bow_flat_table *schema,
                                   const bow_ipc_read_options *options, bow_error *error) {
    *out = NULL;
    bow_ipc_decoding *self = bow_arena_create(&options->common.allocator, sizeof *self, 0);
    if (!self) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    self->options = &options->common;
    self->schema = NULL;
    self->has_new_framing = false;
    self->dictionaries = (bow_ipc_dictionary_set){0};
    bow_ipc_workspace_init(&self->workspace, &options->common.allocator);
    bow_status status = start_decoding(self, schema, options, error);
    if (status != BOW_OK) {
        bow_ipc_decoding_release(self);
        return status;
    }
    *out = self;
    return BOW_OK;
}

bow_status bow_ipc_decoding_renew(bow_ipc_decoding **decoding, const bow_flat_table *schema,
                                  const bow_ipc_read_options *options, bow_error *error) {
    bow_ipc_decoding *old = *decoding;
    bow_ipc_decoding *next = NULL;
    bow_status status = bow_ipc_decoding_create(&next, schema, options, error);
    if (status == BOW_OK) {
        status = bow_field_match(old->schema, next->schema, BOW_MATCH_NULLABILITY, error);
    }
    if (status == BOW_INVALID || status == BOW_MISUSE) {
        bow_error_prefix(error, "a further stream has another schema");
        status = BOW_INVALID;
        if (error) {
            error->status = status;
        }
    }
    if (status != BOW_OK) {
        bow_ipc_decoding_release(next);
        return status;
    }
    bow_field_release(next->schema);
    next->plan.field = next->schema = bow_field_retain(old->schema);
    bow_ipc_decoding_release(old);
    *decoding = next;
    return BOW_OK;
}

void bow_ipc_decoding_release(bow_ipc_decoding *decoding) {
    if (decoding) {
        bow_ipc_dictionaries_clear(&decoding->dictionaries);
        bow_ipc_workspace_release(&decoding->workspace);
        bow_ipc_stored_schema_release(&decoding->stored);
        bow_field_release(decoding->schema);
        bow_arena_release(&decoding->arena);
    }
}

static bow_ipc_batch_job make_batch_job(bow_ipc_decoding *decoding, const bow_ipc_plan *plan,
                                        const bow_ipc_message *message, const bow_ipc_body *body) {
    return (bow_ipc_batch_job){
        .plan = plan,
        .message = message,
        .body = body,
        .options = decoding->options,
        .workspace = &decoding->workspace,
        .swaps = decoding->stored.is_big_endian != BOW_HOST_IS_BIG_ENDIAN,
    };
}

bow_status bow_ipc_decoding_batch(const bow_batch **out, bow_ipc_decoding *decoding,
                                  const bow_ipc_message *message, const bow_ipc_body *body,
                                  bow_error *error) {
    bow_ipc_batch_job job = make_batch_job(decoding, &decoding->plan, message, body);
    bow_status status = bow_ipc_decode_batch(&job, error);
    if (status == BOW_OK && decoding->schema->internal.n_dictionaries > 0) {
        status = bow_ipc_dictionaries_bind(&decoding->dictionaries, job.block->nodes, error);
    }
    if (status == BOW_OK) {
        status = bow_validate_and_clear_junk(job.block->nodes, decoding->options, error);
    }
    return bow_block_finish(out, job.block, bow_ipc_at_byte(status, message->extent.offset, error));
}

static bow_status decode_dictionary_message(bow_ipc_decoding *decoding,
                                            bow_ipc_held_dictionary *held,
                                            const bow_ipc_message *message,
                                            const bow_ipc_body *body, bow_error *error) {
    bow_ipc_batch_job job = make_batch_job(decoding, &held->plan, message, body);
    bow_status status = bow_ipc_decode_batch(&job, error);
    if (status != BOW_OK) {
        bow_block_release(job.block);
        return status;
    }
    /* Values that hold dictionaries wait as whole blocks, which even empty deltas add to. */
    int64_t size = bow_max(job.places_size, held->first->n_inside > 0 ? job.block->arena.size : 0);
    return bow_ipc_dictionary_update(&decoding->dictionaries, held, job.block, size,
                                     message->is_delta, error);
}

bow_status bow_ipc_decoding_dictionary(bow_ipc_decoding *decoding, const bow_ipc_message *message,
                                       const bow_ipc_body *body, bow_error *error) {
    bow_ipc_held_dictionary *held =
        bow_ipc_dictionary_find(&decoding->dictionaries, message->dictionary_id);
    bow_status status = BOW_OK;
    if (!held) {
        status = BOW_FAIL(error, BOW_INVALID, "no field of the schema has this id");
    } else if (held->is_needed) {
        status = decode_dictionary_message(decoding, held, message, body, error);
    }
    if (status != BOW_OK) {
        bow_error_prefix(error, "dictionary %" PRId64, message->dictionary_id);
        bow_error_at_byte(error, message->extent.offset);
        if (held) {
            int64_t column = held->first->column;
            bow_error_in_column(error, decoding->stored.schema->children[column].name, column);
        }
    }
    return status;
}

bow_status bow_ipc_decoding_finish(bow_ipc_decoding *decoding, bow_error *error) {
    bow_ipc_dictionary_set *set = &decoding->dictionaries;
    for (int64_t i = 0; i < set->count; i++) {
        if (set->held[i].waiting.size > 0) {
            BOW_TRY(bow_ipc_dictionary_settle(set, &set->held[i], error));
        }
    }
    return BOW_OK;
}

bow_status bow_ipc_decode_in_stream(const bow_batch **out, bow_ipc_decoding **decoding,
                                    const bow_ipc_message *message, const bow_ipc_body *body,
                                    const bow_ipc_read_options *options, bow_error *error) {
    *out = NULL;
    if (!*decoding) {
        if (message->kind != BOW_IPC_SCHEMA) {
            return BOW_FAIL(error, BOW_INVALID, "the stream does not start with a schema");
        }
        BOW_TRY(bow_ipc_decoding_create(decoding, &message->header, options, error));
        (*decoding)->has_new_framing = message->prefix_size == BOW_IPC_PREFIX_SIZE;
        return BOW_OK;
    }
    /* No writer changes framing, but a body that lacks four bytes takes the next prefix's first. */
    if (bow_ipc_lacks_new_prefix(*decoding, message) && message->kind != BOW_IPC_END_MARKER) {
        bow_error_set(
            error, BOW_INVALID,
            "the message lacks the prefix that its schema has; bytes may be missing before it");
        return bow_ipc_at_byte(BOW_INVALID, message->extent.offset, error);
    }
    switch (message->kind) {
    case BOW_IPC_BATCH: return bow_ipc_decoding_batch(out, *decoding, message, body, error);
    case BOW_IPC_DICTIONARY: return bow_ipc_decoding_dictionary(*decoding, message, body, error);
    case BOW_IPC_END_MARKER:
        return bow_ipc_lacks_new_prefix(*decoding, message)
                   ? bow_ipc_at_byte(bow_ipc_check_unmarked_end(*decoding, &options->common, error),
                                     message->extent.offset, error)
                   : bow_ipc_decoding_finish(*decoding, error);
    default:
        bow_error_set(error, BOW_INVALID, "the stream has a second schema");
        return bow_ipc_at_byte(BOW_INVALID, message->extent.offset, error);
    }
}

bow_status bow_ipc_check_unmarked_end(bow_ipc_decoding *decoding, const bow_options *options,
                                      bow_error *error) {
    if (!decoding) {
        return BOW_FAIL(error, BOW_TRUNCATED, "the input ends before a schema");
    }
    if (options->validation == BOW_VALIDATE_STRICT) {
        return BOW_FAIL(error, BOW_TRUNCATED, "the stream has no end marker");
    }
    return bow_ipc_decoding_finish(decoding, error);
}
