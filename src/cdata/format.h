/* The format strings of the C Data interface. */
#ifndef BOW_CDATA_FORMAT_H
#define BOW_CDATA_FORMAT_H

#include <bowstring/cdata.h>

/* The format of a type without parameters, which need not be printed; NULL for any other. */
const char *bow_format_constant(const bow_type *type);

#endif
