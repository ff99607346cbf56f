/* Text for standard output, and messages for standard error. */
#include "print.h"

#include "progress.h"
#include "system.h"

#include <errno.h>
#include <stdlib.h>

void must(bow_status printing) {
    if (printing != BOW_OK) {
        (void)fputs("bow: out of memory\n", stderr);
        exit(EXIT_TROUBLE);
    }
}

void *or_exit(void *allocated) {
    must(allocated ? BOW_OK : BOW_NO_MEMORY);
    return allocated;
}

int print_safe(FILE *to, bow_string text) {
    bow_buffer safe = {0};
    must(bow_string_print(&safe, text, NULL));
    (void)fputs(safe.data, to);
    int64_t width = bow_string_width((bow_string){safe.data, safe.size});
    bow_buffer_release(&safe);
    return (int)width;
}

void print_json_string(const char *text, size_t size) {
    bow_buffer json = {0};
    must(bow_string_print_json(&json, (bow_string){text, size}, NULL));
    (void)fputs(json.data, stdout);
    bow_buffer_release(&json);
}

void print_and_release(bow_buffer *text) {
    if (text->size > 0) {
        puts(text->data);
    }
    bow_buffer_release(text);
}

phrase counted(int64_t count, const char *noun) {
    const char *plural = noun[strlen(noun) - 1] == 'h' ? "es" : "s";
    phrase out;
    (void)snprintf(out.text, sizeof out.text, "%" PRId64 " %s%s", count, noun,
                   count == 1 ? "" : plural);
    return out;
}

phrase byte_count(int64_t bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 999.5; unit++) {
        amount /= 1000;
    }
    phrase out;
    (void)snprintf(out.text, sizeof out.text, "%.3g %s", amount, units[unit]);
    return out;
}

const char *codec_name(bow_codec codec) {
    return codec == BOW_CODEC_LZ4 ? "lz4" : codec == BOW_CODEC_ZSTD ? "zstd" : "none";
}

bool terminal_takes_escapes(int descriptor) {
    const char *kind = getenv("TERM");
    return system_is_terminal(descriptor) && !(kind && strcmp(kind, "dumb") == 0);
}

bool output_takes_color(void) {
    const char *refusal = getenv("NO_COLOR");
    return terminal_takes_escapes(STANDARD_OUTPUT) && !(refusal && *refusal);
}

void report(const char *subject, const char *message) {
    progress_clear();
    (void)fflush(stdout);
    (void)fputs("bow: ", stderr);
    if (subject) {
        print_safe(stderr, bow_string_from(subject));
        (void)fputs(": ", stderr);
    }
    print_safe(stderr, bow_string_from(message));
    (void)fputs("\n", stderr);
}

exit_status exit_status_of(bow_status status) {
    switch (status) {
    case BOW_OK: return EXIT_FINE;
    case BOW_INVALID:
    case BOW_TRUNCATED:
    case BOW_UNSUPPORTED:
    case BOW_LIMIT:
    case BOW_OVERFLOW: return EXIT_BAD_DATA;
    default: return EXIT_TROUBLE;
    }
}

exit_status report_error(const char *subject, const bow_error *error) {
    progress_clear();
    if (error->status == BOW_IO && error->system_code == EPIPE) {
        system_exit_on_closed_pipe();
    }
    if (error->status != BOW_CANCELLED) {
        /* A failure to open a path already names it. */
        bool is_named = subject && error->status == BOW_IO && strchr(error->message, '\'');
        report(is_named ? NULL : subject, error->message);
    }
    return exit_status_of(error->status);
}
