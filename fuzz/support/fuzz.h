/* What every fuzz target needs: choices drawn from its input, and checks that abort. */
#ifndef SUPPORT_FUZZ_H
#define SUPPORT_FUZZ_H

#include "base/math.h"

#include <bowstring/bowstring.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* ---- Input ---- */

/* Takes a byte from the front of `input`, and gives 0 once that is empty. */
uint8_t take_byte(bow_string *input);

/* The input as a C string, to be freed. */
char *text_of(const uint8_t *data, size_t size);

/* Memory of exactly this size, so that ASan sees any access past it. It is never NULL. */
void *allocate_exactly(size_t size);

/* ---- Checks ---- */

/* Pass this to the call inside require_ok, succeeds or accepts. */
extern bow_error fuzz_error;

_Noreturn void report_finding(const char *what, const char *detail, const char *file, int line);

#define require(condition)                                                                         \
    ((condition) ? (void)0 : report_finding(#condition, "is false", __FILE__, __LINE__))

#define require_ok(call) ((void)succeeds(call, BOW_OK))

/* Whether the call succeeds. It may fail only with the status `excuse`. */
#define succeeds(call, excuse) check_outcome((call), 1U << (excuse), #call, __FILE__, __LINE__)

/* Whether a call that reads untrusted input succeeds. It may fail only by blaming that input. */
#define accepts(call) check_outcome((call), FAULTS_OF_INPUT, #call, __FILE__, __LINE__)

#define FAULTS_OF_INPUT                                                                            \
    (1U << BOW_INVALID | 1U << BOW_TRUNCATED | 1U << BOW_UNSUPPORTED | 1U << BOW_LIMIT |           \
     1U << BOW_OVERFLOW)

bool check_outcome(bow_status status, unsigned excuses, const char *call, const char *file,
                   int line);

/* A check of UTF-8 that shares nothing with the library's. */
bool is_utf8(bow_string text);

/* Whether the text is UTF-8 with no control characters, or with none but newlines. */
bool is_printable(bow_string text, bool allows_newlines);

#endif
