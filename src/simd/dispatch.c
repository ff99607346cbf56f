/* Choosing the kernel table. */
#include "simd/levels.h"

#include <stdlib.h>

const bow_kernel_table *_Atomic bow_kernels_chosen;

const bow_kernel_table *bow_kernels_at_level(int level) {
    return level == 0 ? &bow_scalar_kernels : NULL;
}

const bow_kernel_table *bow_kernels_named(const char *name) {
    const bow_kernel_table *table = &bow_scalar_kernels;
    for (int level = 1; strcmp(table->name, name) != 0 && bow_kernels_at_level(level); level++) {
        table = bow_kernels_at_level(level);
    }
    return table;
}

const bow_kernel_table *bow_kernels_choose(void) {
    const char *name = getenv("BOWSTRING_SIMD");
    const bow_kernel_table *table = bow_kernels_named(name ? name : "");
    atomic_store_explicit(&bow_kernels_chosen, table, memory_order_relaxed);
    return table;
}

const char *bow_simd_level(void) { return bow_kernels()->name; }
