/* Finding messages. Nothing is checksummed, so a message is known by metadata that parses, and a
 * whole body by another message, or the end, lying right after it. */
#include "ipc/scan.h"

#include "base/options.h"

enum {
    /* Every known writer puts a message's root table within this many bytes of its start. */
    SCAN_GLANCE = 1 << 10,
    SCAN_STEP = 64 << 10,
    /* Each byte is tried or searched a few times. Only made-up input uses up the rest. */
    SCAN_BUDGET_FACTOR = 16,
    SCAN_MOST_PADDING = 63
};

bow_ipc_scanner bow_ipc_scan_start(bow_ipc_input *input, int64_t end) {
    return (bow_ipc_scanner){.input = input,
                             .end = end,
                             .budget = SCAN_BUDGET_FACTOR * bow_min(end, INT64_MAX / 64),
                             .at_start = true};
}

/* As bow_source_peek, but showing nothing past the end of the messages. */
static bow_status scan_peek(bow_string *out, const bow_ipc_scanner *scanner, int64_t position,
                            int64_t size, bow_error *error) {
    BOW_TRY(bow_source_peek(out, scanner->input->source, position, size, error));
    out->size = (size_t)bow_min((int64_t)out->size, bow_max(scanner->end - position, 0));
    return BOW_OK;
}

static bool takes_legacy_framing(const bow_ipc_scanner *scanner) {
    return scanner->is_legacy || scanner->at_start;
}

/* The size of the metadata if the bytes could start a message with `room` for it; otherwise 0. */
static int64_t plausible_metadata_size(bow_string bytes, int64_t room, bool may_be_legacy) {
    if (bytes.size < BOW_IPC_PREFIX_SIZE) {
        return 0;
    }
    int prefix_size = bow_ipc_prefix_size(bytes.data);
    int32_t size = (int32_t)bow_load_le32(bytes.data + prefix_size - 4);
    bool is_framed = prefix_size == BOW_IPC_PREFIX_SIZE || may_be_legacy;
    return is_framed && size > 0 && size <= room - prefix_size ? size : 0;
}

static bool is_known_version(int version) { return version == BOW_FB_V4 || version == BOW_FB_V5; }

/* A test in constant time, which bytes that are no message almost never pass. */
static bool passes_a_glance(bow_string bytes, int64_t room, bool may_be_legacy) {
    int64_t size = plausible_metadata_size(bytes, room, may_be_legacy);
    if (size == 0) {
        return false;
    }
    int prefix_size = bow_ipc_prefix_size(bytes.data);
    int64_t shown = bow_min(bow_min((int64_t)bytes.size, SCAN_GLANCE) - prefix_size, size);
    bow_flat flat = bow_flat_over(bytes.data + prefix_size, shown, 0);
    bow_flat_table root = bow_flat_root(&flat);
    return is_known_version(bow_flat_get_int16(&root, BOW_FB_MESSAGE_VERSION, 0)) &&
           bow_flat_get_byte(&root, BOW_FB_MESSAGE_HEADER_TYPE) != BOW_FB_HEADER_NONE;
}

/* Whether a message's metadata, or an end marker of the present framing, lies at `position`. */
static bow_status try_message(bool *found, bow_ipc_message *message, bow_ipc_scanner *scanner,
                              int64_t position, bow_error *error) {
    static const char marker[BOW_IPC_PREFIX_SIZE] = BOW_IPC_END_BYTES;
    bow_string bytes;
    BOW_TRY(scan_peek(&bytes, scanner, position, BOW_IPC_PREFIX_SIZE, error));
    int64_t size =
        plausible_metadata_size(bytes, scanner->end - position, takes_legacy_framing(scanner));
    size_t marker_size = scanner->is_legacy ? BOW_IPC_LEGACY_PREFIX_SIZE : BOW_IPC_PREFIX_SIZE;
    *found = size > 0
                 ? size <= scanner->budget
                 : bytes.size >= marker_size &&
                       memcmp(bytes.data, marker + sizeof marker - marker_size, marker_size) == 0;
    if (!*found) {
        return BOW_OK;
    }
    scanner->budget -= size;
    return bow_ipc_tolerate(found, bow_ipc_input_message(message, scanner->input, position, error));
}

/* The first place among the first `count` bytes that passes a glance, or `count`. */
static int64_t glance_through(bow_string bytes, int64_t count, int64_t room, bool is_legacy) {
    for (int64_t i = 0; i < count; i++) {
        if (!is_legacy) {
            const char *next = memchr(bytes.data + i, 0xFF, (size_t)(count - i));
            if (!next) {
                break;
            }
            i = next - bytes.data;
        }
        if (passes_a_glance((bow_string){bytes.data + i, bytes.size - (size_t)i}, room - i,
                            is_legacy)) {
            return i;
        }
    }
    return count;
}

/* Moves `*position` on to the next message that starts before `stop`, or to `stop`. */
static bow_status search_message(int64_t *position, bow_ipc_message *message,
                                 bow_ipc_scanner *scanner, int64_t stop, bow_error *error) {
    while (*position < stop && scanner->budget > 0) {
        bow_string bytes;
        BOW_TRY(bow_check_cancelled(scanner->input->options, error));
        BOW_TRY(scan_peek(&bytes, scanner, *position, 2 * SCAN_GLANCE, error));
        int64_t count =
            bytes.size < 2 * SCAN_GLANCE ? (int64_t)bytes.size : (int64_t)bytes.size - SCAN_GLANCE;
        count = bow_min(bow_min(count, SCAN_STEP), stop - *position);
        if (count == 0) {
            break;
        }
        int64_t skipped =
            glance_through(bytes, count, scanner->end - *position, scanner->is_legacy);
        *position += skipped;
        scanner->budget -= skipped;
        if (skipped < count) {
            bool found = false;
            BOW_TRY(try_message(&found, message, scanner, *position, error));
            if (found) {
                return BOW_OK;
            }
            ++*position;
        }
    }
    *position = stop;
    return BOW_OK;
}

/* The end of a whole stream that starts at `start` and ends before `stop`; otherwise `start`. */
static bow_status measure_inner_stream(int64_t *end, bow_ipc_scanner *scanner, int64_t start,
                                       int64_t stop, bow_error *error) {
    *end = start;
    for (int64_t position = start; position < stop;) {
        bow_ipc_message message;
        bool found = false;
        BOW_TRY(try_message(&found, &message, scanner, position, error));
        if (!found || (message.kind == BOW_IPC_SCHEMA) != (position == start)) {
            break;
        }
        position = bow_ipc_extent_end(message.extent);
        if (message.kind == BOW_IPC_END_MARKER) {
            *end = position <= stop && position < scanner->end ? position : start;
            break;
        }
    }
    return BOW_OK;
}

/* As search_message within a body, which may hold whole streams as binary values. */
static bow_status search_body(int64_t *position, bow_ipc_scanner *scanner, int64_t stop,
                              bow_error *error) {
    for (;;) {
        bow_ipc_message message;
        int64_t inner_end = 0;
        BOW_TRY(search_message(position, &message, scanner, stop, error));
        BOW_TRY(measure_inner_stream(&inner_end, scanner, *position, stop, error));
        if (inner_end == *position) {
            return BOW_OK;
        }
        *position = inner_end;
    }
}

/* Moves `*end` back to the first head of a file that lies between `start` and it. One with a bare
 * schema holds no message that would show where it begins. */
static bow_status stop_at_file_head(int64_t *end, const bow_ipc_scanner *scanner, int64_t start,
                                    bow_error *error) {
    static const char head[BOW_IPC_FILE_HEAD_SIZE] = BOW_IPC_MAGIC;
    for (int64_t position = start; position < *end;) {
        bow_string bytes;
        BOW_TRY(scan_peek(&bytes, scanner, position, sizeof head, error));
        if (bytes.size < sizeof head) {
            break;
        }
        int64_t count = bow_min((int64_t)(bytes.size - sizeof head) + 1, *end - position);
        const char *next = memchr(bytes.data, head[0], (size_t)count);
        if (next && memcmp(next, head, sizeof head) == 0) {
            *end = position + (next - bytes.data);
        }
        position += next ? next - bytes.data + 1 : count;
    }
    return BOW_OK;
}

/* Moves `*end` back over zeros, but not past `start`. */
static bow_status back_over_zeros(int64_t *end, const bow_ipc_scanner *scanner, int64_t start,
                                  bow_error *error) {
    for (int64_t from = *end; from == *end && from > start;) {
        bow_string bytes;
        from = bow_max(start, *end - SCAN_STEP);
        BOW_TRY(scan_peek(&bytes, scanner, from, *end - from, error));
        while (*end > from && *end - from <= (int64_t)bytes.size &&
               bytes.data[*end - from - 1] == 0) {
            --*end;
        }
    }
    return BOW_OK;
}

/* Whether what lies at `position` can follow an end marker: a footer, or after any zeros the end,
 * another stream or another file. */
static bow_status can_follow_marker(bool *can, bow_ipc_scanner *scanner, int64_t position,
                                    bow_error *error) {
    bow_string bytes;
    BOW_TRY(scan_peek(&bytes, scanner, position, SCAN_GLANCE, error));
    bow_flat flat = bow_flat_over(bytes.data, bow_min((int64_t)bytes.size, SCAN_GLANCE), 0);
    bow_flat_table root = bow_flat_root(&flat);
    *can = is_known_version(bow_flat_get_int16(&root, BOW_FB_FOOTER_VERSION, 0));
    if (!*can) {
        BOW_TRY(bow_ipc_input_skip_zeros(can, scanner->input, &position, error));
        *can = position >= scanner->end;
    }
    if (!*can) {
        BOW_TRY(bow_ipc_input_has(can, scanner->input, position,
                                  (bow_string)BOW_STRING(BOW_IPC_MAGIC), error));
    }
    if (!*can) {
        bow_ipc_message message;
        BOW_TRY(try_message(can, &message, scanner, position, error));
        *can = *can && message.kind == BOW_IPC_SCHEMA;
    }
    return BOW_OK;
}

/* Moves `*end` back to an end marker that it lies inside or just after, which no search for
 * messages finds. With `may_be_padded`, zeros may lie between them. */
static bow_status stop_at_marker(int64_t *end, bow_ipc_scanner *scanner, int64_t start,
                                 bool may_be_padded, bow_error *error) {
    enum { HALF_MARKER = BOW_IPC_PREFIX_SIZE / 2 }; /* ones, and then as many zeros */
    int64_t ones_end = *end;
    BOW_TRY(back_over_zeros(&ones_end, scanner,
                            may_be_padded ? start : bow_max(start, *end - HALF_MARKER), error));
    for (int64_t at = bow_max(start, ones_end - HALF_MARKER);
         at < ones_end && at + BOW_IPC_PREFIX_SIZE <= scanner->end; at++) {
        bool is_marker = false;
        BOW_TRY(bow_ipc_input_has(&is_marker, scanner->input, at,
                                  (bow_string)BOW_STRING(BOW_IPC_END_BYTES), error));
        if (is_marker) {
            BOW_TRY(can_follow_marker(&is_marker, scanner, at + BOW_IPC_PREFIX_SIZE, error));
            *end = is_marker ? at : *end;
            break;
        }
    }
    return BOW_OK;
}

/* The part of the body that its buffers reach. */
static int64_t used_body_size(const bow_ipc_message *message) {
    int64_t used = 0;
    for (int64_t i = 0; i < message->buffers.count; i++) {
        bow_range buffer = bow_ipc_stored_buffer(&message->buffers, i);
        if (buffer.length > 0 &&
            bow_range_fits(buffer.start, buffer.length, message->extent.body_size)) {
            used = bow_max(used, buffer.start + buffer.length);
        }
    }
    return used;
}

/* Decides where a message really ends. Bytes may be missing from its body, or a damaged body size
 * may swallow the messages after it. */
static bow_status delimit_message(bow_ipc_find *out, bow_ipc_scanner *scanner, bow_error *error) {
    bow_ipc_extent extent = out->message.extent;
    int64_t inside = extent.offset + out->message.prefix_size;
    int64_t body = bow_ipc_body_start(extent);
    int64_t used_end = body + used_body_size(&out->message);
    int64_t end = bow_ipc_extent_end(extent);

    bool is_followed = end == scanner->end;
    if (end < scanner->end) {
        BOW_TRY(try_message(&is_followed, &out->message, scanner, end, error));
    }
    /* The bytes of an end marker are common in data, so one in the middle proves little. */
    bool is_sure = is_followed && (end == scanner->end || out->message.kind != BOW_IPC_END_MARKER ||
                                   bow_ipc_extent_end(out->message.extent) == scanner->end);
    bool stream_goes_on = is_followed && end < scanner->end && out->message.kind != BOW_IPC_SCHEMA;
    int64_t next = inside;
    if (is_sure) {
        next = end - used_end <= SCAN_MOST_PADDING ? end : used_end;
    }
    BOW_TRY(search_body(&next, scanner, bow_min(end, scanner->end), error));
    BOW_TRY(is_followed ? BOW_OK : stop_at_file_head(&next, scanner, inside, error));
    if (next < end || !stream_goes_on) {
        BOW_TRY(stop_at_marker(&next, scanner, body, next < end || !is_followed, error));
    }
    out->kind = next < used_end ? BOW_IPC_FOUND_CUT_MESSAGE : BOW_IPC_FOUND_MESSAGE;
    out->bytes.length = next - extent.offset;

    BOW_TRY(bow_ipc_input_message(&out->message, scanner->input, extent.offset, error));
    if (out->kind == BOW_IPC_FOUND_MESSAGE) {
        out->message.extent.body_size = next - body;
    }
    return BOW_OK;
}

/* polars leaves the prefix off a file's first message, which then reaches to the next. */
static bow_status try_bare_schema(bow_ipc_find *out, bow_ipc_scanner *scanner, bow_error *error) {
    bow_ipc_message *message = &out->message;
    const char *data = NULL;
    bool is_good = false;
    BOW_TRY(bow_ipc_tolerate(
        &is_good, bow_ipc_input_metadata(&data, scanner->input, out->bytes, "a schema", error)));
    if (is_good) {
        message->prefix_size = 0;
        message->extent = (bow_ipc_extent){out->bytes.start, out->bytes.length, 0};
        if (bow_ipc_message_parse(message, data, scanner->input->options, NULL) == BOW_OK &&
            message->kind == BOW_IPC_SCHEMA) {
            out->kind = BOW_IPC_FOUND_MESSAGE;
        }
    }
    return BOW_OK;
}

/* Takes in the zeros that follow a find. */
static bow_status extend_over_zeros(bow_ipc_find *out, const bow_ipc_scanner *scanner,
                                    bow_error *error) {
    int64_t next = out->bytes.start + out->bytes.length;
    bool ends = false;
    BOW_TRY(bow_ipc_input_skip_zeros(&ends, scanner->input, &next, error));
    out->bytes.length = bow_min(next, scanner->end) - out->bytes.start;
    return BOW_OK;
}

/* Zeros after a file make its last magic look like a head, at which a gap stops. If the footer's
 * size comes before it, the gap takes it in, unless it is better explained as the head of a file
 * that stands where the magic was cut off. */
static bow_status extend_over_padded_magic(bow_ipc_find *out, const bow_ipc_scanner *scanner,
                                           bow_error *error) {
    char tail[BOW_IPC_FILE_TAIL_SIZE];
    int64_t size = out->bytes.length - (BOW_IPC_FILE_TAIL_SIZE - BOW_IPC_MAGIC_SIZE);
    bow_store_le32(tail, (uint32_t)size);
    memcpy(tail + sizeof tail - BOW_IPC_MAGIC_SIZE, BOW_IPC_MAGIC, BOW_IPC_MAGIC_SIZE);
    bool is_tail = false;
    BOW_TRY(size > 0 ? bow_ipc_input_has(&is_tail, scanner->input, out->bytes.start + size,
                                         (bow_string){tail, sizeof tail}, error)
                     : BOW_OK);
    if (!is_tail) {
        return BOW_OK;
    }
    int64_t length = out->bytes.length;
    out->bytes.length += BOW_IPC_MAGIC_SIZE;
    BOW_TRY(extend_over_zeros(out, scanner, error));
    if (out->bytes.length == length + BOW_IPC_FILE_HEAD_SIZE) {
        BOW_TRY(bow_ipc_input_has(&is_tail, scanner->input, out->bytes.start + out->bytes.length,
                                  (bow_string)BOW_STRING(BOW_IPC_MAGIC), error));
    }
    out->bytes.length = is_tail ? out->bytes.length : length;
    return BOW_OK;
}

/* What lies between an end marker and another file is no loss if it ends as a footer does. */
static bow_status try_earlier_footer(bow_ipc_find *out, const bow_ipc_scanner *scanner,
                                     bow_error *error) {
    BOW_TRY(extend_over_padded_magic(out, scanner, error));
    int64_t end = out->bytes.start + out->bytes.length;
    bool is_footer = false;
    bool is_last = end == scanner->end;
    BOW_TRY(back_over_zeros(&end, scanner, out->bytes.start, error));
    if (end - out->bytes.start > BOW_IPC_FILE_TAIL_SIZE && !is_last) {
        BOW_TRY(bow_ipc_input_has(&is_footer, scanner->input, end - BOW_IPC_MAGIC_SIZE,
                                  (bow_string)BOW_STRING(BOW_IPC_MAGIC), error));
    }
    out->kind = is_footer ? BOW_IPC_FOUND_END_MARKER : out->kind;
    return BOW_OK;
}

/* It ends at the next message or file, whichever comes first. */
static bow_status delimit_gap(bow_ipc_find *out, bow_ipc_scanner *scanner, bow_error *error) {
    int64_t next = scanner->position + 1;
    /* Searching in steps keeps many heads from each causing a search of all the rest. */
    for (int64_t stop = next, step = SCAN_GLANCE; next == stop && stop < scanner->end;
         step = bow_min(2 * step, SCAN_STEP)) {
        int64_t start = next;
        stop = bow_min(start + step, scanner->end);
        BOW_TRY(search_message(&next, &out->message, scanner, stop, error));
        BOW_TRY(stop_at_file_head(&next, scanner, start, error));
    }
    out->kind = BOW_IPC_FOUND_GAP;
    out->bytes.length = next - scanner->position;
    if (scanner->at_file_start) {
        return try_bare_schema(out, scanner, error);
    }
    return scanner->at_start ? try_earlier_footer(out, scanner, error) : BOW_OK;
}

static bow_status delimit_end_marker(bow_ipc_find *out, bow_ipc_scanner *scanner,
                                     bow_error *error) {
    out->kind = BOW_IPC_FOUND_END_MARKER;
    out->bytes.length = out->message.extent.metadata_size;
    BOW_TRY(extend_over_zeros(out, scanner, error));
    /* The old marker is only zeros, which a hole in the middle of a stream is too. */
    bool is_hole = scanner->is_legacy && out->bytes.length > BOW_IPC_PREFIX_SIZE &&
                   out->bytes.start + out->bytes.length < scanner->end;
    return is_hole ? delimit_gap(out, scanner, error) : BOW_OK;
}

static bow_status classify_next(bow_ipc_find *out, bow_ipc_scanner *scanner, bow_error *error) {
    bool found = false;
    BOW_TRY(bow_ipc_input_has(&found, scanner->input, scanner->position,
                              (bow_string)BOW_STRING(BOW_IPC_MAGIC), error));
    if (found) {
        out->kind = BOW_IPC_FOUND_FILE_HEAD;
        out->bytes.length = BOW_IPC_MAGIC_SIZE;
        return BOW_OK;
    }
    BOW_TRY(try_message(&found, &out->message, scanner, scanner->position, error));
    if (!found) {
        return delimit_gap(out, scanner, error);
    }
    if (out->message.kind == BOW_IPC_END_MARKER) {
        return delimit_end_marker(out, scanner, error);
    }
    scanner->is_legacy = out->message.prefix_size == BOW_IPC_LEGACY_PREFIX_SIZE;
    scanner->at_start = false;
    return delimit_message(out, scanner, error);
}

bow_status bow_ipc_scan_next(bow_ipc_find *out, bow_ipc_scanner *scanner, bow_error *error) {
    out->kind = BOW_IPC_FOUND_NOTHING_MORE;
    out->bytes = (bow_range){scanner->position, 0};
    if (scanner->position >= scanner->end) {
        return BOW_OK;
    }
    BOW_TRY(bow_check_cancelled(scanner->input->options, error));
    BOW_TRY(classify_next(out, scanner, error));
    scanner->at_file_start = out->kind == BOW_IPC_FOUND_FILE_HEAD;
    scanner->at_start = scanner->at_file_start || out->kind == BOW_IPC_FOUND_END_MARKER;
    if (scanner->at_file_start) {
        BOW_TRY(extend_over_zeros(out, scanner, error));
    }
    scanner->position += out->bytes.length;
    return BOW_OK;
}
