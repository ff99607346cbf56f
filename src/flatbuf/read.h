/* Reading FlatBuffers that cannot be trusted, at any alignment.
 *
 * Every access is checked as it is made. One that fails records the first fault and gives what an
 * absent value would, so a caller reads on and asks bow_flat_check once. Nothing here bounds the
 * work: tables and strings may be shared, so whoever follows them must keep a budget. */
#ifndef BOW_FLATBUF_READ_H
#define BOW_FLATBUF_READ_H

#include "base/error.h"
#include "base/math.h"

/* Tables and vectors point to this, so it must not move while they are in use. */
typedef struct bow_flat {
    const uint8_t *data;
    int64_t size;
    int64_t origin;         /* of `data` in the input, for errors */
    int64_t alignment_bits; /* those of a position that may have to be zero: none, or all */
    const char *fault;
    int64_t fault_position;
} bow_flat;

typedef struct bow_flat_table {
    bow_flat *flat;
    int64_t position; /* 0 when it is absent; it then has no slots */
    const uint8_t *slots;
    int n_slots;
} bow_flat_table;

typedef struct bow_flat_vector {
    bow_flat *flat;
    const uint8_t *data; /* NULL when it is absent */
    int64_t count;
} bow_flat_vector;

static inline bow_flat bow_flat_over(const void *data, int64_t size, int64_t origin) {
    return (bow_flat){.data = data, .size = size, .origin = origin};
}

/* Makes it a fault for a value not to be aligned within the FlatBuffer. */
static inline void bow_flat_require_alignment(bow_flat *flat, bool is_required) {
    flat->alignment_bits = is_required ? -1 : 0;
}

BOW_COLD void bow_flat_fault(bow_flat *flat, int64_t position, const char *fault);
BOW_COLD void bow_flat_describe_fault(const bow_flat *flat, bow_error *error);

/* The fault, if there was one, and otherwise `status`. A fault comes first since any other error
 * may stem from the absent value that stood in. */
static inline bow_status bow_flat_check(const bow_flat *flat, bow_status status, bow_error *error) {
    if (BOW_UNLIKELY(flat->fault)) {
        bow_flat_describe_fault(flat, error);
        return BOW_INVALID;
    }
    return status;
}

static inline void bow_flat_check_alignment(bow_flat *flat, int64_t position, int64_t size) {
    if (BOW_UNLIKELY(position & (size - 1) & flat->alignment_bits)) {
        bow_flat_fault(flat, position, "a value is not aligned");
    }
}

/* Where the offset at `position` leads, with at least four bytes there; 0 on a fault. */
static inline int64_t bow_flat_follow(bow_flat *flat, int64_t position) {
    int64_t target = position + bow_load_le32(flat->data + position);
    if (BOW_UNLIKELY(target < position + 4 || target > flat->size - 4)) {
        bow_flat_fault(flat, position, "an offset is out of bounds");
        return 0;
    }
    bow_flat_check_alignment(flat, target, 4);
    return target;
}

/* The table that the offset at `position` leads to. */
static inline bow_flat_table bow_flat_table_via(bow_flat *flat, int64_t position) {
    int64_t table = bow_flat_follow(flat, position);
    int64_t vtable = table - (int32_t)bow_load_le32(flat->data + table);
    if (BOW_LIKELY(table && vtable >= 0 && vtable <= flat->size - 4)) {
        int size = bow_load_le16(flat->data + vtable);
        if (BOW_LIKELY(size >= 4 && size % 2 == 0 && size <= flat->size - vtable)) {
            bow_flat_check_alignment(flat, vtable, 2);
            return (bow_flat_table){flat, table, flat->data + vtable + 4, size / 2 - 2};
        }
    }
    bow_flat_fault(flat, table, "a table has no valid vtable");
    return (bow_flat_table){.flat = flat};
}

static inline bow_flat_table bow_flat_root(bow_flat *flat) {
    if (flat->size < 8) {
        bow_flat_fault(flat, 0, "it is too short to hold a table");
        return (bow_flat_table){.flat = flat};
    }
    return bow_flat_table_via(flat, 0);
}

/* The position of the `size` bytes in a slot; 0 when it is absent. */
static inline int64_t bow_flat_locate(const bow_flat_table *table, int slot, int64_t size) {
    int offset = slot < table->n_slots ? bow_load_le16(table->slots + 2 * slot) : 0;
    if (offset == 0) {
        return 0;
    }
    if (BOW_UNLIKELY(table->position + offset + size > table->flat->size)) {
        bow_flat_fault(table->flat, table->position, "a table's field is out of bounds");
        return 0;
    }
    bow_flat_check_alignment(table->flat, table->position + offset, size);
    return table->position + offset;
}

static inline uint8_t bow_flat_get_byte(const bow_flat_table *table, int slot) {
    int64_t position = bow_flat_locate(table, slot, 1);
    return position ? table->flat->data[position] : 0;
}

static inline int bow_flat_get_int16(const bow_flat_table *table, int slot, int absent) {
    int64_t position = bow_flat_locate(table, slot, 2);
    return position ? (int16_t)bow_load_le16(table->flat->data + position) : absent;
}

static inline int32_t bow_flat_get_int32(const bow_flat_table *table, int slot, int32_t absent) {
    int64_t position = bow_flat_locate(table, slot, 4);
    return position ? (int32_t)bow_load_le32(table->flat->data + position) : absent;
}

static inline int64_t bow_flat_get_int64(const bow_flat_table *table, int slot) {
    int64_t position = bow_flat_locate(table, slot, 8);
    return position ? (int64_t)bow_load_le64(table->flat->data + position) : 0;
}

static inline bow_flat_table bow_flat_get_table(const bow_flat_table *table, int slot) {
    int64_t position = bow_flat_locate(table, slot, 4);
    return position ? bow_flat_table_via(table->flat, position)
                    : (bow_flat_table){.flat = table->flat};
}

static inline bow_flat_vector bow_flat_get_vector(const bow_flat_table *table, int slot,
                                                  int64_t element_size) {
    bow_flat *flat = table->flat;
    int64_t position = bow_flat_locate(table, slot, 4);
    int64_t start = position ? bow_flat_follow(flat, position) : 0;
    if (start) {
        int64_t count = bow_load_le32(flat->data + start);
        if (BOW_LIKELY(count * element_size <= flat->size - start - 4)) {
            return (bow_flat_vector){flat, flat->data + start + 4, count};
        }
        bow_flat_fault(flat, start, "a vector or string runs past the end");
    }
    return (bow_flat_vector){.flat = flat};
}

/* A NUL follows the string. An absent one is empty. */
static inline bow_string bow_flat_get_string(const bow_flat_table *table, int slot) {
    bow_flat_vector bytes = bow_flat_get_vector(table, slot, 1);
    if (bytes.data) {
        int64_t end = bytes.data - bytes.flat->data + bytes.count;
        if (BOW_LIKELY(end < bytes.flat->size && bytes.flat->data[end] == 0)) {
            return (bow_string){(const char *)bytes.data, (size_t)bytes.count};
        }
        bow_flat_fault(bytes.flat, end, "a string does not end with a NUL");
    }
    return (bow_string){"", 0};
}

/* An element, which must exist, of a vector of tables. */
static inline bow_flat_table bow_flat_table_at(const bow_flat_vector *vector, int64_t index) {
    return bow_flat_table_via(vector->flat, vector->data - vector->flat->data + 4 * index);
}

/* A 64-bit member of an element, which must exist, of a vector of structs or integers. */
static inline int64_t bow_flat_int64_at(const bow_flat_vector *vector, int64_t index,
                                        int64_t element_size, int64_t member) {
    return (int64_t)bow_load_le64(vector->data + index * element_size + member);
}

#endif
