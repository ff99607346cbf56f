/* `types="basic"`, which admits only the seven basic kinds of column. */
#ifndef BOWSTRING_PYTHON_BASIC_H
#define BOWSTRING_PYTHON_BASIC_H

#include "producer.h"

/* Raises TypeError for whatever `types="basic"` does not admit. */
extern const producer_checks basic_checks;

/* Makes a reader that passed basic_checks give all its text as plain strings. On failure the reader
 * is released and becomes NULL. */
bow_status make_text_plain(bow_reader **reader, bow_error *error);

#endif
