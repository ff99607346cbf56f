/* The Reader class, as other files use it. */
#ifndef BOWSTRING_PYTHON_READER_H
#define BOWSTRING_PYTHON_READER_H

#include "errors.h"

/* Gives a Reader's remaining batches away, which can be done once; NULL with an exception set. */
bow_reader *reader_hand_over(PyObject *reader);

#endif
