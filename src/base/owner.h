/* Shared ownership of bytes: a block, a mapping, a loan or a foreign array. */
#ifndef BOW_BASE_OWNER_H
#define BOW_BASE_OWNER_H

#include <bowstring/base.h>

#include <stdatomic.h>

/* The first member of whatever it counts references to. */
typedef struct bow_owner {
    atomic_size_t references;
    void (*destroy)(struct bow_owner *owner);
} bow_owner;

static inline void bow_owner_init(bow_owner *owner, void (*destroy)(bow_owner *)) {
    atomic_init(&owner->references, 1);
    owner->destroy = destroy;
}

static inline bow_owner *bow_owner_retain(bow_owner *owner) {
    atomic_fetch_add_explicit(&owner->references, 1, memory_order_relaxed);
    return owner;
}

/* Whether the caller's reference is the only one, so that the bytes may be reused. */
static inline bool bow_owner_is_unique(bow_owner *owner) {
    return atomic_load_explicit(&owner->references, memory_order_acquire) == 1;
}

static inline void bow_owner_release_many(bow_owner *owner, size_t count) {
    if (atomic_fetch_sub_explicit(&owner->references, count, memory_order_acq_rel) == count) {
        owner->destroy(owner);
    }
}

static inline void bow_owner_release(bow_owner *owner) {
    if (owner) {
        bow_owner_release_many(owner, 1);
    }
}

static inline void bow_loan_end(bow_loan loan) {
    if (loan.release) {
        loan.release(loan.context);
    }
}

/* An owner whose last release ends `loan`. NULL when out of memory, and the loan is then ended. */
bow_owner *bow_owner_of_loan(bow_loan loan, const bow_allocator *allocator);

#endif
