#include "support/check.h"

#include <stdlib.h>

bow_error test_error;

void check_status(bow_status actual, bow_status expected, const char *words, const char *file,
                  int line) {
    const char *message = actual == BOW_OK ? "" : test_error.message;
    if (actual != expected || !strstr(message, words)) {
        print_error("expected %s \"%s\", got %s \"%s\"\n", bow_status_name(expected), words,
                    bow_status_name(actual), message);
        _fail(file, line);
        abort(); /* not reached, which cmocka's header does not tell the analyzer */
    }
}

static void *resize_counted(void *context, void *pointer, size_t old_size, size_t new_size) {
    test_heap *heap = context;
    void *resized = NULL;
    if (new_size == 0) {
        free(pointer);
    } else {
        resized = ++heap->calls == heap->failing_call ? NULL : realloc(pointer, new_size);
        if (!resized) {
            return NULL;
        }
    }
    heap->live_blocks += (old_size == 0) - (new_size == 0);
    heap->live_bytes += (int64_t)new_size - (int64_t)old_size;
    return resized;
}

bow_allocator test_heap_allocator(test_heap *heap) { return (bow_allocator){resize_counted, heap}; }

void fail_each_allocation(bow_status (*operation)(const bow_options *options, void *context),
                          void *context) {
    for (int64_t failing_call = 1;; failing_call++) {
        test_heap heap = {.failing_call = failing_call};
        bow_options options = {.allocator = test_heap_allocator(&heap)};
        bow_status status = operation(&options, context);
        assert_int_equal(heap.live_blocks, 0);
        assert_int_equal(heap.live_bytes, 0);
        if (heap.calls < failing_call) {
            assert_ok(status);
            assert_true(heap.calls > 0);
            return;
        }
        if (status != BOW_OK) {
            assert_fails(status, BOW_NO_MEMORY, "");
        }
    }
}

uint64_t test_random(uint64_t *seed, uint64_t bound) {
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return (*seed >> 20) % bound;
}
