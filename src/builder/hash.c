/* The hash of a value, and the growth of the table. */
#include "builder/hash.h"

/* Sharing can make a value of a few bytes stand for any amount, so only this many are hashed. */
enum { HASH_BUDGET = 4096, HASH_COST_OF_SLOT = 8, FEWEST_ENTRIES = 16 };

typedef struct value_hasher {
    uint64_t hash;
    int64_t budget;
} value_hasher;

static uint64_t mix_hash(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return hash ^ hash >> 29;
}

static uint64_t mix_bytes(uint64_t hash, const char *data, size_t size) {
    if (size > 16) {
        uint64_t other = ~hash; /* a second chain, for the processor to run alongside */
        for (size_t i = 0; i + 16 < size; i += 16) {
            hash = mix_hash(hash, bow_load_le64(data + i));
            other = mix_hash(other, bow_load_le64(data + i + 8));
        }
        hash = mix_hash(hash, bow_load_le64(data + size - 16));
        return mix_hash(hash + other * 3, bow_load_le64(data + size - 8));
    }
    if (size >= 8) {
        return mix_hash(mix_hash(hash, bow_load_le64(data)), bow_load_le64(data + size - 8));
    }
    uint64_t word = 0;
    if (size >= 4) {
        word = (uint64_t)bow_load_le32(data) << 32 | bow_load_le32(data + size - 4);
    } else if (size > 0) {
        const uint8_t *bytes = (const uint8_t *)data;
        word = (uint64_t)bytes[0] << 16 | (uint64_t)bytes[size >> 1] << 8 | bytes[size - 1];
    }
    return mix_hash(hash, word);
}

static void hash_bytes(value_hasher *hasher, bow_string bytes) {
    hasher->hash = mix_hash(hasher->hash, bytes.size);
    size_t allowed = (size_t)bow_max(hasher->budget, 16);
    if (bytes.size <= allowed) {
        hasher->hash = mix_bytes(hasher->hash, bytes.data, bytes.size);
    } else {
        size_t half = allowed / 2;
        hasher->hash = mix_bytes(hasher->hash, bytes.data, half);
        hasher->hash = mix_bytes(hasher->hash, bytes.data + bytes.size - half, half);
    }
    hasher->budget -= bow_min((int64_t)bytes.size, HASH_BUDGET);
}

static void hash_value(value_hasher *hasher, const bow_array *array, int64_t index) {
    bow_slot slot = {array, index};
    if (array->field->layout == BOW_LAYOUT_DICTIONARY || array->field->n_children > 0) {
        slot = bow_array_resolve(array, index);
    }
    const bow_field *field = slot.array->field;
    hasher->budget -= HASH_COST_OF_SLOT;
    if (bow_array_is_null(slot.array, slot.index)) {
        hasher->hash = mix_hash(hasher->hash, 2);
    } else if (field->layout == BOW_LAYOUT_BITS) {
        hasher->hash = mix_hash(hasher->hash, bow_array_bool(slot.array, slot.index));
    } else if (field->layout == BOW_LAYOUT_STRUCT) {
        for (int64_t i = 0; i < field->n_children && hasher->budget > 0; i++) {
            hash_value(hasher, &slot.array->children[i], slot.index);
        }
    } else if (field->n_children > 0) {
        bow_range items = bow_array_range(slot.array, slot.index);
        hasher->hash = mix_hash(hasher->hash, (uint64_t)items.length);
        for (int64_t i = 0; i < items.length && hasher->budget > 0; i++) {
            hash_value(hasher, slot.array->children, items.start + i);
        }
    } else {
        hash_bytes(hasher, bow_array_bytes(slot.array, slot.index));
    }
}

uint64_t bow_hash_slot(bool *is_sampled, bow_slot slot, uint64_t seed) {
    bow_layout layout = slot.array->field->layout;
    if ((layout == BOW_LAYOUT_BINARY || layout == BOW_LAYOUT_FIXED) &&
        !bow_array_is_null(slot.array, slot.index)) {
        bow_string bytes = bow_array_bytes(slot.array, slot.index);
        *is_sampled = false;
        return mix_bytes(mix_hash(seed, bytes.size), bytes.data, bytes.size);
    }
    value_hasher hasher = {seed, HASH_BUDGET};
    hash_value(&hasher, slot.array, slot.index);
    *is_sampled = hasher.budget <= 0;
    return hasher.hash;
}

static int64_t hash_table_capacity(const bow_hash_table *table) {
    return table->entries ? (int64_t)table->mask + 1 : 0;
}

bow_status bow_hash_table_reserve(bow_hash_table *table, const bow_allocator *allocator,
                                  bow_error *error) {
    int64_t old_capacity = hash_table_capacity(table);
    if (table->count < old_capacity / 2) {
        return BOW_OK;
    }
    int64_t capacity = bow_max(old_capacity * 2, FEWEST_ENTRIES);
    bow_hash_entry *entries = bow_allocate(allocator, capacity * (int64_t)sizeof *entries);
    if (!entries) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    memset(entries, 0xFF, (size_t)capacity * sizeof *entries);
    uint64_t mask = (uint64_t)capacity - 1;
    for (int64_t i = 0; i < old_capacity; i++) {
        if (table->entries[i].index >= 0) {
            uint64_t place = table->entries[i].hash & mask;
            while (entries[place].index >= 0) {
                place = (place + 1) & mask;
            }
            entries[place] = table->entries[i];
        }
    }
    bow_hash_table_release(table, allocator);
    table->entries = entries;
    table->mask = mask;
    return BOW_OK;
}

void bow_hash_table_release(bow_hash_table *table, const bow_allocator *allocator) {
    bow_free(allocator, table->entries,
             hash_table_capacity(table) * (int64_t)sizeof(bow_hash_entry));
}
