/* Composing error messages. */
#include "base/error.h"

#include "base/utf8.h"
#include "platform/thread.h"

#include <stdarg.h>
#include <stdio.h>

const char *bow_status_name(bow_status status) {
    static const char *const names[] = {
        [BOW_OK] = "ok",
        [BOW_INVALID] = "invalid",
        [BOW_TRUNCATED] = "truncated",
        [BOW_UNSUPPORTED] = "unsupported",
        [BOW_LIMIT] = "limit",
        [BOW_OVERFLOW] = "overflow",
        [BOW_NO_MEMORY] = "memory",
        [BOW_IO] = "io",
        [BOW_PRODUCER] = "producer",
        [BOW_MISUSE] = "misuse",
        [BOW_CANCELLED] = "cancelled",
    };
    return (size_t)status < BOW_COUNT_OF(names) ? names[status] : "unknown";
}

/* Messages quote their input, and end up on terminals: controls could move the cursor, and
 * direction marks could reorder what follows. */
static bool is_unsafe_in_message(uint32_t c) {
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

/* Appends to a C string as many whole characters as fit, escaping what is not safe. */
static void append_escaped(char *out, size_t capacity, bow_string text) {
    size_t used = strlen(out);
    for (size_t i = 0; i < text.size;) {
        uint32_t c = 0;
        size_t length = (size_t)bow_utf8_decode(&c, text.data + i, text.size - i);
        char piece[8] = "";
        if (length == 0 || is_unsafe_in_message(c)) {
            length = 1;
            (void)snprintf(piece, sizeof piece, c == '\n' ? "\\n" : "\\x%02x", text.data[i] & 0xFF);
        } else {
            memcpy(piece, text.data + i, length);
        }
        size_t size = strlen(piece);
        if (used + size >= capacity) {
            return;
        }
        memcpy(out + used, piece, size + 1);
        used += size;
        i += length;
    }
}

static void append_place(bow_error *error, const char *format, ...) BOW_PRINTF(2, 3);

static void append_place(bow_error *error, const char *format, ...) {
    size_t used = strlen(error->message);
    if (used > 0) {
        memcpy(error->message + used, ", ", 3);
        used += 2;
    }
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
}

static void compose_message(bow_error *error) {
    error->message[0] = '\0';
    if (error->batch >= 0) {
        append_place(error, "batch %" PRId64, error->batch);
    }
    if (error->column[0]) {
        append_place(error, "column '%s'", error->column);
    }
    if (error->row >= 0) {
        append_place(error, "row %" PRId64, error->row);
    }
    if (error->byte_offset >= 0) {
        append_place(error, "byte %" PRId64, error->byte_offset);
    }
    if (error->message[0]) {
        append_escaped(error->message, sizeof error->message, bow_string_from(": "));
    }
    append_escaped(error->message, sizeof error->message, bow_string_from(error->reason));
}

/* Sets the reason to the formatted text and then, if there is one, ": " and `detail`. The arguments
 * may point into `error`. */
BOW_PRINTF(3, 0)
static void format_reason(bow_error *error, const char *detail, const char *format,
                          va_list arguments) {
    /* Longer than a reason, so that a character that vsnprintf cuts in two is never reached. */
    char text[sizeof error->reason + 8];
    int length = vsnprintf(text, sizeof text, format, arguments);
    if (detail && length >= 0 && (size_t)length < sizeof text) {
        (void)snprintf(text + length, sizeof text - (size_t)length, ": %s", detail);
    }
    error->reason[0] = '\0';
    append_escaped(error->reason, sizeof error->reason, bow_string_from(text));
}

static void begin_error(bow_error *error, bow_status status, int system_code) {
    error->status = status;
    error->system_code = system_code;
    error->batch = error->row = error->byte_offset = -1;
    error->column[0] = '\0';
    compose_message(error);
}

bow_status bow_error_set(bow_error *error, bow_status status, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        format_reason(error, NULL, format, arguments);
        va_end(arguments);
        begin_error(error, status, 0);
    }
    return status;
}

void bow_error_set_io(bow_error *error, int code, const char *format, ...) {
    if (error) {
        char description[128];
        bow_os_describe_error(description, sizeof description, code);
        va_list arguments;
        va_start(arguments, format);
        format_reason(error, description, format, arguments);
        va_end(arguments);
        begin_error(error, BOW_IO, code);
    }
}

void bow_error_prefix(bow_error *error, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        format_reason(error, error->reason, format, arguments);
        va_end(arguments);
        compose_message(error);
    }
}

void bow_error_at_batch(bow_error *error, int64_t batch) {
    if (error && error->batch < 0) {
        error->batch = batch;
        compose_message(error);
    }
}

void bow_error_at_row(bow_error *error, int64_t row) {
    if (error && error->row < 0) {
        error->row = row;
        compose_message(error);
    }
}

void bow_error_at_byte(bow_error *error, int64_t byte_offset) {
    if (error && error->byte_offset < 0) {
        error->byte_offset = byte_offset;
        compose_message(error);
    }
}

void bow_error_in_column(bow_error *error, bow_string name, int64_t position) {
    if (!error) {
        return;
    }
    char path[sizeof error->column] = "";
    if (name.size == 0) {
        (void)snprintf(path, sizeof path, "#%" PRId64, position);
    }
    append_escaped(path, sizeof path, name);
    if (error->column[0]) {
        append_escaped(path, sizeof path, bow_string_from("."));
        append_escaped(path, sizeof path, bow_string_from(error->column));
    }
    memcpy(error->column, path, sizeof path);
    compose_message(error);
}
