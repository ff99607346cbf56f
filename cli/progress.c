/* The progress line. */
#include "progress.h"

#include "print.h"
#include "system.h"

enum { FIRST_DELAY_MS = 500, REDRAW_MS = 100 };

static int64_t next_draw;
static bool is_showing;

void progress_update(const char *verb, int64_t bytes, int64_t size, int64_t rows) {
    int64_t now = system_milliseconds();
    if (next_draw == 0) {
        next_draw = terminal_takes_escapes(STANDARD_ERROR) ? now + FIRST_DELAY_MS : INT64_MAX;
    }
    if (now < next_draw) {
        return;
    }
    next_draw = now + REDRAW_MS;
    char share[64] = "";
    if (size > 0) {
        (void)snprintf(share, sizeof share, " of %s (%.0f%%)", byte_count(size).text,
                       100.0 * (double)bytes / (double)size);
    }
    char line[192];
    (void)snprintf(line, sizeof line, "%s %s%s, %s", verb, byte_count(bytes).text, share,
                   counted(rows, "row").text);
    /* A line that wrapped could not be drawn over. */
    (void)fprintf(stderr, "\r%.*s\x1b[K", system_terminal_width(STANDARD_ERROR) - 1, line);
    is_showing = true;
}

void progress_clear(void) {
    if (is_showing) {
        (void)fputs("\r\x1b[K", stderr);
        is_showing = false;
    }
}
