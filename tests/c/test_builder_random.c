/* Every way of copying values, on random nested types. What comes out must be valid and must print
 * as what went in. */
#include "support/arrays.h"
#include "support/random.h"

#include "array/block.h"
#include "builder/growing.h"
#include "builder/scrub.h"

enum { N_TYPES = 400, N_ARRAYS = 3 };

typedef struct sample {
    uint64_t seed;
    const bow_field *field;
    const bow_array *arrays[N_ARRAYS];
    bow_buffer text; /* of them all */
} sample;

static int64_t below(sample *data, int64_t bound) {
    return (int64_t)test_random(&data->seed, (uint64_t)bound);
}

static void for_samples(int count, void (*check)(sample *)) {
    for (int seed = 0; seed < count; seed++) {
        sample data = {.seed = (uint64_t)seed * 7919};
        data.field = random_field(&data.seed, seed % 4);
        for (int i = 0; i < N_ARRAYS; i++) {
            int64_t start = below(&data, 2) * below(&data, 12);
            int64_t length = below(&data, seed % 4 < 2 ? 150 : 14);
            const bow_array *whole = random_array(&data.seed, data.field, start + length);
            assert_ok(bow_array_slice(&data.arrays[i], whole, start, length, &test_error));
            print_slots(&data.text, data.arrays[i], 0, length);
            bow_array_release(whole);
        }
        check(&data);
        for (int i = 0; i < N_ARRAYS; i++) {
            bow_array_release(data.arrays[i]);
        }
        bow_buffer_release(&data.text);
        bow_field_release(data.field);
    }
}

/* Releases `copy`. */
static void assert_copy_of(const bow_array *copy, const bow_array *original) {
    bow_buffer text = {0};
    print_slots(&text, original, 0, original->length);
    assert_slots(copy, text.data);
    assert_true(bow_array_equals(copy, original));
    assert_true(bow_array_equals(original, copy));
    bow_buffer_release(&text);
    bow_array_release(copy);
}

static void assert_shares_nothing(const bow_array *copy, const bow_array *original) {
    assert_ptr_equal(copy->internal.store, copy->internal.block);
    assert_ptr_not_equal(copy->internal.block, original->internal.block);
    for (int64_t i = 0; i < copy->field->n_children; i++) {
        assert_shares_nothing(&copy->children[i], &original->children[i]);
    }
    if (copy->field->dictionary) {
        assert_shares_nothing(copy->dictionary, original->dictionary);
    }
}

static void check_copy(sample *data) {
    const bow_array *copy = NULL;
    assert_ok(bow_array_copy(&copy, data->arrays[0], &test_error));
    assert_shares_nothing(copy, data->arrays[0]);
    assert_copy_of(copy, data->arrays[0]);
}

TEST(copies_are_equal_and_independent) { for_samples(N_TYPES, check_copy); }

static void assert_slot_is_blank(const bow_array *array, int64_t index) {
    const bow_field *field = array->field;
    const char *bytes = array->buffers[0];
    switch (field->layout) {
    case BOW_LAYOUT_BITS: assert_false(bow_array_bool(array, index)); break;
    case BOW_LAYOUT_FIXED:
    case BOW_LAYOUT_DICTIONARY:
    case BOW_LAYOUT_VIEW:
        assert_memory_equal(bytes + index * field->width, bow_zeros, (size_t)field->width);
        break;
    case BOW_LAYOUT_BINARY:
    case BOW_LAYOUT_LIST:
    case BOW_LAYOUT_LIST_VIEW: assert_int_equal(bow_array_range(array, index).length, 0); break;
    case BOW_LAYOUT_FIXED_LIST:
        for (int64_t i = 0; i < field->type.size; i++) {
            assert_slot_is_blank(array->children, index * field->type.size + i);
        }
        break;
    case BOW_LAYOUT_STRUCT:
        for (int64_t i = 0; i < field->n_children; i++) {
            assert_slot_is_blank(&array->children[i], index);
        }
        break;
    case BOW_LAYOUT_SPARSE_UNION:
    case BOW_LAYOUT_DENSE_UNION: {
        bow_slot member = bow_array_member(array, index);
        assert_slot_is_blank(member.array, member.index);
        break;
    }
    default: break;
    }
}

static void assert_scrubbed(const bow_array *array) {
    const bow_field *field = array->field;
    for (int64_t i = 0; i < array->length; i++) {
        if (bow_array_is_null(array, i)) {
            assert_slot_is_blank(array, i);
        }
        for (int64_t j = 0; field->layout == BOW_LAYOUT_SPARSE_UNION && j < field->n_children;
             j++) {
            if (bow_array_member(array, i).array != &array->children[j]) {
                assert_slot_is_blank(&array->children[j], i);
            }
        }
    }
    for (int64_t i = array->length; array->validity && i % 8 != 0; i++) {
        assert_false(bow_bit_get(array->validity, i));
    }
    if (field->layout == BOW_LAYOUT_BINARY || field->layout == BOW_LAYOUT_LIST) {
        assert_int_equal(bow_offsets_span(array).start, 0);
        assert_int_equal(bow_offsets_span(array).length,
                         field->n_children > 0 ? array->children->length : array->data_size);
    }
    for (int64_t i = 0; i < field->n_children; i++) {
        assert_true(field->layout != BOW_LAYOUT_STRUCT ||
                    array->children[i].length == array->length);
        assert_scrubbed(&array->children[i]);
    }
}

static void check_scrub(sample *data) {
    const bow_array *array = data->arrays[0];
    const bow_array *scrubbed = NULL;
    assert_ok(bow_array_scrub(&scrubbed, array, &test_error));
    assert_scrubbed(scrubbed);
    assert_true(!array->field->dictionary || scrubbed->dictionary == array->dictionary);
    assert_copy_of(scrubbed, array);
}

TEST(scrubbing_leaves_only_the_values) { for_samples(N_TYPES * 2, check_scrub); }

static void check_joins(sample *data) {
    const bow_array *all = NULL;
    assert_ok(bow_array_concat(&all, data->arrays, N_ARRAYS, &test_error));
    assert_slots(all, data->text.data);

    const bow_table *joined = NULL;
    bow_reader *reader = reader_of_arrays(data->arrays, N_ARRAYS);
    assert_ok(bow_table_join(&joined, reader, &test_error));
    bow_reader_release(reader);
    assert_int_equal(joined->n_chunks, 1);
    assert_shares_nothing(joined->chunks[0], data->arrays[N_ARRAYS - 1]);
    assert_slots(joined->chunks[0], data->text.data);

    const bow_table *rebatched = NULL;
    int64_t rows = 1 + below(data, all->length + 2);
    assert_ok(
        bow_reader_rebatch(&reader, reader_of_arrays(data->arrays, N_ARRAYS), rows, &test_error));
    assert_ok(bow_table_collect(&rebatched, reader, &test_error));
    bow_reader_release(reader);
    assert_int_equal(rebatched->n_chunks, (all->length + rows - 1) / rows);
    for (int64_t i = 0; i + 1 < rebatched->n_chunks; i++) {
        assert_int_equal(rebatched->chunks[i]->length, rows);
    }
    assert_true(bow_table_equals(joined, rebatched));
    bow_table_release(rebatched);
    bow_table_release(joined);
    bow_array_release(all);
}

TEST(joins_keep_every_row) { for_samples(N_TYPES, check_joins); }

/* A digest of every byte that an array can see, those past the last bit included. */
static uint64_t digest_of(const bow_array *array) {
    const bow_field *field = array->field;
    bow_string buffers[] = {
        {(const char *)array->validity, array->validity ? (size_t)(array->length + 7) / 8 : 0},
        {array->buffers[0],
         (size_t)bow_buffer_size(field, bow_layout_of(field)->buffers[0], array->length)},
    };
    uint64_t digest = field->dictionary ? digest_of(array->dictionary) : 0;
    for (size_t i = 0; i < BOW_COUNT_OF(buffers); i++) {
        for (size_t j = 0; j < buffers[i].size; j++) {
            digest = digest * 31 + (uint8_t)buffers[i].data[j];
        }
    }
    for (int64_t i = 0; i < field->n_children; i++) {
        digest = digest * 31 + digest_of(&array->children[i]);
    }
    return digest;
}

static void check_growing(sample *data) {
    enum { MOST_STEPS = 12 };
    const bow_array *snapshots[MOST_STEPS];
    uint64_t digests[MOST_STEPS];
    bow_buffer text = {0};
    bow_growing *growing = NULL;
    assert_ok(bow_growing_create(&growing, data->field, NULL, &(bow_allocator){0}, &test_error));
    for (int i = 0; i < MOST_STEPS; i++) {
        const bow_array *array = data->arrays[i % N_ARRAYS];
        int64_t start = below(data, array->length + 1);
        int64_t length = bow_min(array->length - start, 3);
        print_slots(&text, array, start, length);
        assert_ok(bow_array_slice(&array, array, start, length, &test_error));
        assert_ok(bow_growing_append(growing, array, &test_error));
        assert_ok(bow_growing_snapshot(&snapshots[i], growing, &test_error));
        digests[i] = digest_of(snapshots[i]);
        bow_array_release(array);
    }
    bow_growing_release(growing);
    const bow_array *last = snapshots[MOST_STEPS - 1];
    assert_slots(last, text.data);
    for (int i = 0; i < MOST_STEPS; i++) {
        assert_int_equal(digest_of(snapshots[i]), digests[i]);
        assert_ok(bow_array_validate(snapshots[i], BOW_VALIDATE_SAFE, &test_error));
        assert_int_equal(bow_array_common_length(snapshots[i], 0, last, 0, snapshots[i]->length),
                         snapshots[i]->length);
        bow_array_release(snapshots[i]);
    }
    bow_buffer_release(&text);
}

TEST(snapshots_never_change) { for_samples(N_TYPES, check_growing); }

static bool is_null_behind_encoding(bow_slot slot) {
    slot = bow_array_resolve(slot.array, slot.index);
    return bow_array_is_null(slot.array, slot.index);
}

/* Equality as its definition has it, one slot at a time. */
static bool plainly_equal(bow_slot a, bow_slot b) {
    const bow_field *field = a.array->field;
    if (bow_array_is_null(a.array, a.index) || bow_array_is_null(b.array, b.index)) {
        return is_null_behind_encoding(a) && is_null_behind_encoding(b);
    }
    bool is_equal = true;
    switch (field->layout) {
    case BOW_LAYOUT_BITS:
        return bow_array_bool(a.array, a.index) == bow_array_bool(b.array, b.index);
    case BOW_LAYOUT_FIXED:
    case BOW_LAYOUT_BINARY:
    case BOW_LAYOUT_VIEW:
        return bow_string_equals(bow_array_bytes(a.array, a.index),
                                 bow_array_bytes(b.array, b.index));
    case BOW_LAYOUT_DICTIONARY:
        return plainly_equal(
            (bow_slot){a.array->dictionary, (int64_t)bow_array_uint(a.array, a.index)},
            (bow_slot){b.array->dictionary, (int64_t)bow_array_uint(b.array, b.index)});
    case BOW_LAYOUT_RUN_END:
        return plainly_equal((bow_slot){&a.array->children[1], bow_array_run(a.array, a.index)},
                             (bow_slot){&b.array->children[1], bow_array_run(b.array, b.index)});
    case BOW_LAYOUT_SPARSE_UNION:
    case BOW_LAYOUT_DENSE_UNION:
        return bow_int_at(a.array->buffers[0], 1, a.index) ==
                   bow_int_at(b.array->buffers[0], 1, b.index) &&
               plainly_equal(bow_array_member(a.array, a.index),
                             bow_array_member(b.array, b.index));
    case BOW_LAYOUT_STRUCT:
        for (int64_t i = 0; is_equal && i < field->n_children; i++) {
            is_equal = plainly_equal((bow_slot){&a.array->children[i], a.index},
                                     (bow_slot){&b.array->children[i], b.index});
        }
        return is_equal;
    default: break;
    }
    bow_range in_a = bow_array_range(a.array, a.index);
    bow_range in_b = bow_array_range(b.array, b.index);
    is_equal = in_a.length == in_b.length;
    for (int64_t i = 0; is_equal && i < in_a.length; i++) {
        is_equal = plainly_equal((bow_slot){a.array->children, in_a.start + i},
                                 (bow_slot){b.array->children, in_b.start + i});
    }
    return is_equal;
}

static void check_equality(sample *data) {
    /* The two agree for the length of the first array, and after that only by chance. */
    const bow_array *swapped[] = {data->arrays[0], data->arrays[2]};
    const bow_array *a = NULL;
    const bow_array *joined = NULL;
    assert_ok(bow_array_concat(&a, data->arrays, 2, &test_error));
    assert_ok(bow_array_concat(&joined, swapped, 2, &test_error));
    for (int round = 0; round < 40; round++) {
        const bow_array *b = round % 2 ? joined : data->arrays[round % 3];
        int64_t i = below(data, a->length + 1);
        int64_t j = round % 4 < 2 ? bow_min(i, b->length) : below(data, b->length + 1);
        int64_t length = bow_min(a->length - i, b->length - j);
        int64_t expected = 0;
        while (expected < length &&
               plainly_equal((bow_slot){a, i + expected}, (bow_slot){b, j + expected})) {
            expected++;
        }
        assert_int_equal(bow_array_common_length(a, i, b, j, length), expected);
        assert_int_equal(bow_array_common_length(b, j, a, i, length), expected);
    }
    bow_array_release(a);
    bow_array_release(joined);
}

TEST(the_first_difference_is_found) { for_samples(N_TYPES * 2, check_equality); }

static void append_by_value(bow_builder *builder, bow_slot slot) {
    const bow_array *array = slot.array;
    const bow_field *field = array->field;
    if (bow_array_is_null(array, slot.index)) {
        bow_builder_append_null(builder);
        return;
    }
    bow_builder *child = bow_builder_child(builder, 0);
    switch (field->layout) {
    case BOW_LAYOUT_BITS:
        bow_builder_append_bool(builder, bow_array_bool(array, slot.index));
        return;
    case BOW_LAYOUT_FIXED:
        bow_builder_append_values(builder, bow_array_bytes(array, slot.index).data, NULL, 1);
        return;
    case BOW_LAYOUT_BINARY:
    case BOW_LAYOUT_VIEW: {
        bow_string value = bow_array_bytes(array, slot.index);
        bow_builder_append_bytes(builder, value.data, value.size);
        return;
    }
    case BOW_LAYOUT_DICTIONARY:
        append_by_value(child,
                        (bow_slot){array->dictionary, (int64_t)bow_array_uint(array, slot.index)});
        break;
    case BOW_LAYOUT_RUN_END:
        append_by_value(child, (bow_slot){&array->children[1], bow_array_run(array, slot.index)});
        break;
    case BOW_LAYOUT_SPARSE_UNION:
    case BOW_LAYOUT_DENSE_UNION:
        slot = bow_array_member(array, slot.index);
        append_by_value(bow_builder_child(builder, slot.array - array->children), slot);
        break;
    case BOW_LAYOUT_STRUCT:
        for (int64_t i = 0; i < field->n_children; i++) {
            append_by_value(bow_builder_child(builder, i),
                            (bow_slot){&array->children[i], slot.index});
        }
        break;
    default: {
        bow_range items = bow_array_range(array, slot.index);
        for (int64_t i = 0; i < items.length; i++) {
            append_by_value(child, (bow_slot){array->children, items.start + i});
        }
    }
    }
    bow_builder_close(builder);
}

static bow_status rebuild(const bow_array **out, const sample *data, const bow_options *options) {
    bow_builder *builder = NULL;
    BOW_TRY(bow_builder_create(&builder, data->field, options, &test_error));
    for (int i = 0; i < N_ARRAYS; i++) {
        const bow_array *array = data->arrays[i];
        int64_t half = array->length / 2;
        for (int64_t j = 0; j < half; j++) {
            append_by_value(builder, (bow_slot){array, j});
        }
        bow_builder_append_array(builder, array, half, array->length - half);
    }
    bow_status status = bow_builder_finish(out, builder, &test_error);
    bow_builder_release(builder);
    return status;
}

static void check_rebuild(sample *data) {
    const bow_array *array = NULL;
    assert_ok(rebuild(&array, data, NULL));
    assert_slots(array, data->text.data);
    bow_array_release(array);
}

TEST(values_and_ranges_mix) { for_samples(N_TYPES * 2, check_rebuild); }

static void check_decode(sample *data) {
    bow_field description = {.type = {.id = BOW_TYPE_DICTIONARY, .index = BOW_TYPE_UINT16},
                             .flags = ARROW_FLAG_NULLABLE,
                             .dictionary = data->field};
    const bow_field *field = NULL;
    assert_ok(bow_field_create(&field, &description, NULL, &test_error));
    const bow_array *array = random_array(&data->seed, field, below(data, 30));
    const bow_array *decoded = NULL;
    assert_ok(bow_array_decode(&decoded, array, &test_error));
    assert_ok(bow_array_validate(decoded, BOW_VALIDATE_SAFE, &test_error));
    assert_true(!decoded->field->dictionary && decoded->field->layout != BOW_LAYOUT_RUN_END);
    bow_buffer text = {0};
    print_slots(&text, array, 0, array->length);
    assert_slots(decoded, text.data);
    bow_buffer_release(&text);
    bow_array_release(decoded);
    bow_array_release(array);
    bow_field_release(field);
}

TEST(any_values_can_be_decoded) { for_samples(N_TYPES, check_decode); }

/* Arrays that are made from an array use its allocator, so all of this runs on the failing one. */
static bow_status use_everything(const bow_options *options, void *context) {
    const bow_array *arrays[4] = {NULL};
    const bow_table *table = NULL;
    const bow_table *joined = NULL;
    bow_reader *reader = NULL;
    bow_status status = rebuild(&arrays[0], context, options);
    status = status ? status : bow_array_copy(&arrays[1], arrays[0], &test_error);
    status = status ? status : bow_array_concat(&arrays[2], arrays, 2, &test_error);
    status = status ? status : bow_array_decode(&arrays[3], arrays[2], &test_error);
    const bow_field *field = NULL;
    status = status ? status : bow_field_create(&field, arrays[0]->field, options, &test_error);
    status = status ? status : bow_table_create(&table, field, arrays, 2, &test_error);
    status = status ? status : bow_table_read(&reader, table, &test_error);
    status =
        status ? status : bow_reader_rebatch(&reader, reader, arrays[0]->length + 1, &test_error);
    status = status ? status : bow_table_join(&joined, reader, &test_error);
    assert_true(status != BOW_OK || bow_table_equals(joined, table));
    bow_reader_release(reader);
    bow_table_release(joined);
    bow_table_release(table);
    bow_field_release(field);
    for (size_t i = 0; i < BOW_COUNT_OF(arrays); i++) {
        bow_array_release(arrays[i]);
    }
    return status;
}

static void check_allocations(sample *data) { fail_each_allocation(use_everything, data); }

TEST(allocation_failures_are_clean) { for_samples(60, check_allocations); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_are_equal_and_independent),
        cmocka_unit_test(scrubbing_leaves_only_the_values),
        cmocka_unit_test(joins_keep_every_row),
        cmocka_unit_test(snapshots_never_change),
        cmocka_unit_test(the_first_difference_is_found),
        cmocka_unit_test(values_and_ranges_mix),
        cmocka_unit_test(any_values_can_be_decoded),
        cmocka_unit_test(allocation_failures_are_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
