/* Faults in a FlatBuffer. */
#include "flatbuf/read.h"

void bow_flat_fault(bow_flat *flat, int64_t position, const char *fault) {
    if (!flat->fault) {
        flat->fault = fault;
        flat->fault_position = position;
    }
}

void bow_flat_describe_fault(const bow_flat *flat, bow_error *error) {
    bow_error_set(error, BOW_INVALID, "the metadata is damaged: %s", flat->fault);
    bow_error_at_byte(error, flat->origin + flat->fault_position);
}
