/* Types as text, in the form that bow_field_parse reads. */
#ifndef BOW_TEXT_TYPE_PRINT_H
#define BOW_TEXT_TYPE_PRINT_H

#include "text/printer.h"

#include <bowstring/type.h>

void bow_print_type(bow_printer *printer, const bow_field *field);
void bow_print_field(bow_printer *printer, const bow_field *field);

#endif
