#include <bowstring/base.h>

const char *bow_version(void) { return BOW_VERSION; }
