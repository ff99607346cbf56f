/* The owner of a loan. */
#include "base/owner.h"

#include "base/memory.h"

typedef struct loan_owner {
    bow_owner owner;
    bow_loan loan;
    bow_allocator allocator;
} loan_owner;

static void destroy_loan_owner(bow_owner *owner) {
    loan_owner *self = (loan_owner *)owner;
    bow_loan_end(self->loan);
    bow_free(&self->allocator, self, sizeof *self);
}

bow_owner *bow_owner_of_loan(bow_loan loan, const bow_allocator *allocator) {
    loan_owner *self = bow_allocate(allocator, sizeof *self);
    if (!self) {
        bow_loan_end(loan);
        return NULL;
    }
    bow_owner_init(&self->owner, destroy_loan_owner);
    self->loan = loan;
    self->allocator = *allocator;
    return &self->owner;
}
