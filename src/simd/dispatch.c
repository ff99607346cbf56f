/* Choosing the kernel table. */
#include "simd/levels.h"

#include <stdlib.h>

const bow_kernel_table *_Atomic bow_kernels_chosen;

#if defined(BOW_HAS_X86_KERNELS)

#include <cpuid.h>

static const bow_kernel_table *const kernel_levels[] = {&bow_scalar_kernels, &bow_avx2_kernels,
                                                        &bow_avx512_kernels};

/* The registers that the operating system saves when it switches threads, as bits of XCR0. */
enum { X86_SAVES_YMM = 0x06, X86_SAVES_ZMM = 0xE6 };

static bool has_all_bits(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static int best_kernel_level(void) {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
        !has_all_bits(ecx, bit_OSXSAVE | bit_AVX | bit_POPCNT) ||
        !__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx)) {
        return 0;
    }
    unsigned saved = 0;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
    if (!has_all_bits(saved, X86_SAVES_YMM) || !has_all_bits(ebx, bit_AVX2 | bit_BMI | bit_BMI2)) {
        return 0;
    }
    return has_all_bits(saved, X86_SAVES_ZMM) && has_all_bits(ebx, bit_AVX512F | bit_AVX512BW) ? 2
                                                                                               : 1;
}

#else

/* Every 64-bit Arm processor has NEON. */
static const bow_kernel_table *const kernel_levels[] = {
    &bow_scalar_kernels,
#if defined(BOW_HAS_NEON_KERNELS)
    &bow_neon_kernels,
#endif
};

static int best_kernel_level(void) { return (int)BOW_COUNT_OF(kernel_levels) - 1; }

#endif

const bow_kernel_table *bow_kernels_at_level(int level) {
    return level <= best_kernel_level() ? kernel_levels[level] : NULL;
}

const bow_kernel_table *bow_kernels_named(const char *name) {
    int best = best_kernel_level();
    int level = 0;
    while (level < best && strcmp(kernel_levels[level]->name, name) != 0) {
        level++;
    }
    return kernel_levels[level];
}

const bow_kernel_table *bow_kernels_choose(void) {
    const char *name = getenv("BOWSTRING_SIMD");
    const bow_kernel_table *table = bow_kernels_named(name ? name : "");
    atomic_store_explicit(&bow_kernels_chosen, table, memory_order_relaxed);
    return table;
}

const char *bow_simd_level(void) { return bow_kernels()->name; }
