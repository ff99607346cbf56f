/* Measuring and cutting text in terminal cells. */
#ifndef BOW_TEXT_WIDTH_H
#define BOW_TEXT_WIDTH_H

#include "text/printer.h"

#define BOW_ELLIPSIS "\xE2\x80\xA6"

/* Shortens `text` to at most `max_width` cells, keeping marks with their letter. Returns its
 * width. */
int64_t bow_string_clip(bow_string *text, int64_t max_width);

/* What is printed between these two, by a printer without a sink, is cut with an ellipsis past
 * `max_width` > 0 cells, and takes time in proportion to that. The second returns its width. */
size_t bow_clip_start(bow_printer *printer, int64_t max_width);
int64_t bow_clip_end(bow_printer *printer, size_t start, int64_t max_width);

#endif
