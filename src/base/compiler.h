/* Hints to the compiler, which must be GCC or Clang. */
#ifndef BOW_BASE_COMPILER_H
#define BOW_BASE_COMPILER_H

#define BOW_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define BOW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* For failure paths, which keeps their code out of the loops that call them. */
#define BOW_COLD __attribute__((cold, noinline))
/* For one body that is compiled once for each constant that its callers pass. */
#define BOW_SPECIALIZE static inline __attribute__((always_inline))

#define BOW_HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define BOW_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
