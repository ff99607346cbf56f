#include "support/digest.h"

static const digest empty_digest = {.work_left = 20000};

static void add_number(digest *sum, uint64_t number) {
    sum->hash = ((sum->hash << 5 | sum->hash >> 59) ^ number) * UINT64_C(0x9E3779B97F4A7C15) + 1;
    sum->work_left--;
}

static void add_bytes(digest *sum, bow_string bytes) {
    add_number(sum, bytes.size);
    for (size_t i = 0; i < bytes.size && digest_is_whole(*sum); i += 8) {
        uint64_t word = 0;
        memcpy(&word, bytes.data + i, bytes.size - i < 8 ? bytes.size - i : 8);
        add_number(sum, word);
    }
}

static void add_range(digest *sum, const bow_array *array, bow_range range);

static void add_value(digest *sum, bow_slot slot) {
    const bow_array *array = slot.array;
    require(bow_range_fits(slot.index, 1, array->length));
    bool is_null = bow_array_is_null(array, slot.index);
    add_number(sum, is_null);
    if (is_null) {
        require(array->null_count > 0);
        return;
    }
    switch (array->field->layout) {
    case BOW_LAYOUT_BITS: add_number(sum, bow_array_bool(array, slot.index)); break;
    case BOW_LAYOUT_FIXED:
    case BOW_LAYOUT_BINARY:
    case BOW_LAYOUT_VIEW: {
        bow_string bytes = bow_array_bytes(array, slot.index);
        add_bytes(sum, bytes);
        require(!bow_type_is_text(array->field->type.id) || is_utf8(bytes));
        break;
    }
    case BOW_LAYOUT_STRUCT:
        for (int64_t i = 0; i < array->field->n_children; i++) {
            add_range(sum, &array->children[i], (bow_range){slot.index, 1});
        }
        break;
    default: {
        bow_range items = bow_array_range(array, slot.index);
        add_number(sum, (uint64_t)items.length);
        add_range(sum, array->children, items);
    }
    }
}

static void add_range(digest *sum, const bow_array *array, bow_range range) {
    require(bow_range_fits(range.start, range.length, array->length));
    for (int64_t i = 0; i < range.length && digest_is_whole(*sum); i++) {
        add_value(sum, bow_array_resolve(array, range.start + i));
    }
}

digest digest_range(const bow_array *array, int64_t start, int64_t length) {
    digest sum = empty_digest;
    add_range(&sum, array, (bow_range){start, length});
    return sum;
}

digest digest_array(const bow_array *array) { return digest_range(array, 0, array->length); }

digest digest_table(const bow_table *table) {
    digest sum = empty_digest;
    for (int64_t i = 0; i < table->n_chunks; i++) {
        add_range(&sum, table->chunks[i], (bow_range){0, table->chunks[i]->length});
    }
    return sum;
}
