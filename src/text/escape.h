/* Bytes as text that is safe on a terminal. */
#ifndef BOW_TEXT_ESCAPE_H
#define BOW_TEXT_ESCAPE_H

#include "text/printer.h"

/* Controls become \n, \r, \t, \xNN or \uNNNN, and bytes that are not UTF-8 become \xNN. */
void bow_print_safe(bow_printer *printer, bow_string string);

/* The same between double quotes, so also with \" and \\. */
void bow_print_quoted(bow_printer *printer, bow_string string);

/* A name, in quotes unless it is one word. */
void bow_print_name(bow_printer *printer, bow_string name);

#endif
