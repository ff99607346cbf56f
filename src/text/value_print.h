/* Values for people. */
#ifndef BOW_TEXT_VALUE_PRINT_H
#define BOW_TEXT_VALUE_PRINT_H

#include "text/printer.h"

#include <bowstring/value.h>

/* One line. Text has quotes only inside another value, or where it could be misread without. */
void bow_print_value(bow_printer *printer, const bow_array *array, int64_t index);

#endif
