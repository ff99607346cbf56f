/* cmocka, and assertions about bowstring's results. */
#ifndef SUPPORT_CHECK_H
#define SUPPORT_CHECK_H

#include <bowstring/bowstring.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Pass this to the call inside assert_ok or assert_fails. */
extern bow_error test_error;

#define assert_ok(call) check_status((call), BOW_OK, "", __FILE__, __LINE__)
/* The call gives `status`, and the message in test_error contains `words`. */
#define assert_fails(call, status, words)                                                          \
    check_status((call), (status), (words), __FILE__, __LINE__)

void check_status(bow_status actual, bow_status expected, const char *words, const char *file,
                  int line);

/* An allocator that counts, checks the sizes it is told, and can fail. It is thread-safe. */
typedef struct test_heap {
    _Atomic int64_t calls; /* that asked for memory */
    _Atomic int64_t live_blocks;
    _Atomic int64_t live_bytes;
    int64_t failing_call; /* counted from 1; 0 for none */
} test_heap;

bow_allocator test_heap_allocator(test_heap *heap);

/* Runs `operation` with its first allocation failing, then its second, and so on until it needs no
 * more. It must give BOW_NO_MEMORY or BOW_OK each time, and leak nothing. */
void fail_each_allocation(bow_status (*operation)(const bow_options *options, void *context),
                          void *context);

/* A seeded generator: the next value below `bound`. */
uint64_t test_random(uint64_t *seed, uint64_t bound);

#endif
