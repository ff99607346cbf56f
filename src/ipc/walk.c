/* Listing the parts of an input as it states them. */
#include "ipc/scan.h"

#include "base/options.h"

typedef struct part_walk {
    bow_ipc_input input;
    bow_ipc_visitor *visit;
    void *context;
    bow_arena *arena; /* for the part that is being shown */
    int64_t position;
} part_walk;

static bow_status start_part(part_walk *walk, bow_ipc_part *part, int64_t n_ranges,
                             const bow_flat_vector *metadata, bow_error *error) {
    const bow_options *options = walk->input.options;
    BOW_TRY(bow_check_cancelled(options, error));
    int64_t size = (part->n_nodes + n_ranges) * (int64_t)sizeof(bow_range);
    bow_arena_release(walk->arena);
    walk->arena = bow_arena_create(&options->allocator, sizeof(bow_arena), size);
    if (!walk->arena) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    part->nodes = bow_arena_take_array(walk->arena, part->n_nodes, sizeof *part->nodes);
    part->buffers = bow_arena_take_array(walk->arena, n_ranges, sizeof *part->buffers);
    part->n_buffers = n_ranges;
    int64_t budget = bow_ipc_copy_budget(metadata->flat, options);
    return bow_ipc_keep_metadata(&part->metadata, metadata, walk->arena, &budget, error);
}

static bow_status show_message(part_walk *walk, const bow_ipc_message *message, bow_error *error) {
    bow_ipc_part part = {.kind = message->kind,
                         .offset = message->extent.offset,
                         .metadata_size = message->extent.metadata_size,
                         .body_size = message->extent.body_size};
    walk->position = bow_ipc_extent_end(message->extent);
    if (message->kind == BOW_IPC_END_MARKER) {
        return walk->visit(walk->context, &part, error);
    }
    part.version = message->version;
    part.codec = message->codec;
    part.length = message->length;
    part.dictionary_id = message->dictionary_id;
    part.is_delta = message->is_delta;
    part.n_nodes = message->nodes.count;
    BOW_TRY(start_part(walk, &part, message->buffers.count, &message->metadata, error));
    for (int64_t i = 0; i < part.n_nodes; i++) {
        ((bow_ipc_node *)part.nodes)[i] = bow_ipc_stored_node(message, i);
    }
    for (int64_t i = 0; i < part.n_buffers; i++) {
        ((bow_range *)part.buffers)[i] = bow_ipc_stored_buffer(&message->buffers, i);
    }
    BOW_TRY(walk->visit(walk->context, &part, error));
    return bow_ipc_input_skip_body(&walk->input, message, error);
}

/* Shows messages up to an end marker, `end`, or the end of the input. */
static bow_status walk_messages(part_walk *walk, int64_t end, bow_error *error) {
    for (;;) {
        bool ends = false;
        BOW_TRY(bow_ipc_input_ends_at(&ends, &walk->input, walk->position, error));
        if (ends || walk->position >= end) {
            return BOW_OK;
        }
        bow_ipc_message message;
        BOW_TRY(bow_ipc_input_message(&message, &walk->input, walk->position, error));
        BOW_TRY(show_message(walk, &message, error));
        if (message.kind == BOW_IPC_END_MARKER) {
            return BOW_OK;
        }
    }
}

static bow_status walk_streams(part_walk *walk, bow_error *error) {
    for (bool ends = false; !ends;) {
        BOW_TRY(walk_messages(walk, INT64_MAX, error));
        BOW_TRY(bow_ipc_input_skip_zeros(&ends, &walk->input, &walk->position, error));
    }
    return BOW_OK;
}

static bow_status show_footer(part_walk *walk, bow_error *error) {
    bow_ipc_stored_footer footer;
    BOW_TRY(bow_ipc_input_footer(&footer, &walk->input, error));
    bow_ipc_part part = {.kind = BOW_IPC_FOOTER,
                         .offset = footer.bytes.start,
                         .metadata_size = footer.bytes.length,
                         .version = footer.version};
    int64_t count = footer.dictionaries.count + footer.batches.count;
    BOW_TRY(start_part(walk, &part, count, &footer.metadata, error));
    for (int64_t i = 0; i < count; i++) {
        bow_ipc_extent block = bow_ipc_stored_block(&footer, i);
        int64_t size = (int64_t)((uint64_t)block.metadata_size + (uint64_t)block.body_size);
        ((bow_range *)part.buffers)[i] = (bow_range){block.offset, size};
    }
    BOW_TRY(walk->visit(walk->context, &part, error));

    bool ends = false;
    BOW_TRY(bow_ipc_input_skip_zeros(&ends, &walk->input, &walk->position, error));
    if (walk->position < footer.bytes.start) {
        bow_error_set(error, BOW_INVALID, "other bytes lie between the end marker and the footer");
        return bow_ipc_at_byte(BOW_INVALID, walk->position, error);
    }
    return BOW_OK;
}

static bow_status walk_file(part_walk *walk, bow_error *error) {
    bow_ipc_stored_footer footer;
    bool has_footer = false;
    BOW_TRY(bow_ipc_tolerate(&has_footer, bow_ipc_input_footer(&footer, &walk->input, error)));
    int64_t end = has_footer ? footer.bytes.start : walk->input.source->size;

    /* The scanner knows the ways in which writers begin a file. */
    bow_ipc_scanner scanner = bow_ipc_scan_start(&walk->input, end);
    bow_ipc_find find;
    BOW_TRY(bow_ipc_scan_next(&find, &scanner, error));
    walk->position = scanner.position;
    BOW_TRY(bow_ipc_scan_next(&find, &scanner, error));
    if (find.kind == BOW_IPC_FOUND_MESSAGE && find.message.prefix_size == 0) {
        BOW_TRY(show_message(walk, &find.message, error));
    }
    BOW_TRY(walk_messages(walk, end, error));
    return show_footer(walk, error);
}

bow_status bow_ipc_walk(bow_source *source, bow_ipc_visitor *visit, void *context,
                        const bow_options *options, bow_error *error) {
    bow_error unwanted;
    error = error ? error : &unwanted;
    bow_options resolved = bow_options_resolve(options);
    part_walk walk = {.visit = visit, .context = context};
    bow_ipc_input_init(&walk.input, source, &resolved);
    source->reads_ahead |= !bow_source_can_seek(source);

    bow_ipc_format format = BOW_IPC_STREAM;
    bow_status status = bow_ipc_input_recognize(&format, &walk.input, error);
    if (status == BOW_OK) {
        status = format == BOW_IPC_FILE ? walk_file(&walk, error) : walk_streams(&walk, error);
    }
    bow_arena_release(walk.arena);
    bow_ipc_input_release(&walk.input);
    return status;
}
