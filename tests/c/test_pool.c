/* The allocator that keeps large blocks. */
#include "support/check.h"

#include "base/parallel.h"

typedef struct held_block {
    unsigned char *data;
    size_t size;
} held_block;

enum { MARK_STEP = 64 << 10 };

static void *resize(bow_pool *pool, void *data, size_t old_size, size_t new_size) {
    bow_allocator allocator = bow_pool_allocator(pool);
    return allocator.resize(allocator.context, data, old_size, new_size);
}

/* Each block is marked as its own, so that any two that overlap are found out. */
static bow_status churn(void *pool, int worker, int64_t index, bow_error *error) {
    held_block blocks[40] = {{0}};
    uint64_t seed = (uint64_t)index;
    (void)worker;
    for (int step = 0; step < 640; step++) {
        size_t slot = step < 600 ? (size_t)test_random(&seed, 40) : (size_t)step - 600;
        held_block *block = &blocks[slot];
        unsigned char mark = (unsigned char)(1 + slot + 40 * (size_t)index);
        size_t size = step < 600 && test_random(&seed, 4)
                          ? (size_t)test_random(&seed, 1 << (16 + step % 7))
                          : 0;
        block->data = resize(pool, block->data, block->size, size);
        for (size_t at = 0; at < size; at += MARK_STEP) {
            if (at < block->size && block->data[at] != mark) {
                return bow_error_set(error, BOW_INVALID, "a block changed at step %d", step);
            }
            block->data[at] = mark;
        }
        block->size = size;
    }
    return BOW_OK;
}

TEST(blocks_keep_their_bytes_on_any_thread) {
    static const size_t bounds[] = {0, 1 << 20, 256 << 20};
    for (size_t i = 0; i < 3; i++) {
        bow_pool *pool = NULL;
        assert_ok(bow_pool_create(&pool, bounds[i], &test_error));
        assert_ok(bow_parallel_for(3, 3, churn, pool, &test_error));
        bow_pool_release(pool);
    }
}

TEST(freed_neighbours_serve_a_larger_block) {
    enum { N_BLOCKS = 300, SIZE = 128 << 10 };
    bow_pool *pool = NULL;
    char *blocks[N_BLOCKS];
    assert_ok(bow_pool_create(&pool, 128 << 20, &test_error));
    for (int i = 0; i < N_BLOCKS; i++) {
        blocks[i] = resize(pool, NULL, 0, SIZE);
    }
    resize(pool, blocks[1], SIZE, 0);
    resize(pool, blocks[3], SIZE, 0);
    resize(pool, blocks[2], SIZE, 0);
    char *joined = resize(pool, NULL, 0, 3 * SIZE);
    assert_ptr_equal(joined, blocks[1]);
    resize(pool, joined, 3 * SIZE, 0);
    resize(pool, blocks[0], SIZE, 0);

    /* Every other block first, which makes more gaps than the pool can list. */
    for (int first = 4; first <= 5; first++) {
        for (int i = first; i < N_BLOCKS; i += 2) {
            blocks[i][SIZE - 1] = 1;
            resize(pool, blocks[i], SIZE, 0);
        }
    }
    bow_pool_release(pool);
}

TEST(a_block_moves_to_the_heap_and_back) {
    bow_pool *pool = NULL;
    assert_ok(bow_pool_create(&pool, 64 << 20, &test_error));
    static const size_t sizes[] = {8, 1 << 20, 65 << 20, 200 << 10, 8};
    char *block = memcpy(resize(pool, NULL, 0, sizes[0]), "kept", 5);
    for (size_t i = 1; i < sizeof sizes / sizeof *sizes; i++) {
        block = resize(pool, block, sizes[i - 1], sizes[i]);
        block[sizes[i] - 1] = 1;
        assert_string_equal(block, "kept");
    }
    resize(pool, block, 8, 0);
    bow_pool_release(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_keep_their_bytes_on_any_thread),
        cmocka_unit_test(freed_neighbours_serve_a_larger_block),
        cmocka_unit_test(a_block_moves_to_the_heap_and_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
