/* Importing hand-built C Data structs, and who releases them. */
#include "support/producer.h"

#include "base/compiler.h"

#define INT32S(...)                                                                                \
    C_ARRAY(.length = BOW_COUNT_OF(VALUES(int32_t, __VA_ARGS__)),                                  \
            C_BUFFERS(NULL, VALUES(int32_t, __VA_ARGS__)))
#define INT32_FIELD(label) C_SCHEMA(.format = "i", .name = (label))

typedef struct import_case {
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
    bow_import_options options;
    const char *values; /* what it reads as, when it does */
} import_case;

static bow_status import_owning(const import_case *example, bow_import_options options) {
    int schema_releases = 0;
    int array_releases = 0;
    struct ArrowSchema schema = counted_schema(example->schema, &schema_releases);
    struct ArrowArray array = counted_array(example->array, &array_releases);
    const bow_array *result = NULL;
    bow_status status = bow_array_import(&result, &schema, &array, &options, &test_error);
    assert_true(!schema.release && !array.release);
    assert_int_equal(schema_releases, 1);
    assert_int_equal(array_releases, !(result && options.share));
    assert_int_equal(result != NULL, status == BOW_OK);
    if (result && example->values) {
        assert_values(result, example->values);
    }
    bow_array_release(result);
    assert_int_equal(array_releases, 1);
    return status;
}

static bow_status import_with_allocator(const bow_options *options, void *context) {
    const import_case *example = context;
    bow_import_options import = example->options;
    import.common.allocator = options->allocator;
    return import_owning(example, import);
}

/* Imports in all three forms, and with each allocation failing. */
static void check_imports(import_case example) {
    const bow_array *result = NULL;
    assert_ok(bow_array_import_copy(&result, example.schema, example.array, &example.options,
                                    &test_error));
    assert_values(result, example.values);
    bow_array_release(result);
    fail_each_allocation(import_with_allocator, &example);
    example.options.share = true;
    fail_each_allocation(import_with_allocator, &example);
}

static void check_refusal(import_case example, bow_status status, const char *words) {
    const bow_array *result = NULL;
    assert_fails(bow_array_import_copy(&result, example.schema, example.array, &example.options,
                                       &test_error),
                 status, words);
    assert_null(result);
    assert_fails(import_owning(&example, example.options), status, words);
    example.options.share = true;
    assert_fails(import_owning(&example, example.options), status, words);
}

static void reads_as(const struct ArrowSchema *schema, const struct ArrowArray *array,
                     const char *values) {
    check_imports((import_case){.schema = schema, .array = array, .values = values});
}

static void is_invalid(const struct ArrowSchema *schema, const struct ArrowArray *array,
                       const char *words) {
    check_refusal((import_case){.schema = schema, .array = array}, BOW_INVALID, words);
}

TEST(offsets_count_slots_and_bits) {
    const uint8_t bits[] = {0xB7, 0x05};
    reads_as(C_SCHEMA(.format = "b"),
             C_ARRAY(.offset = 5, .length = 5, .null_count = 2, C_BUFFERS(bits, "\x20\x01")),
             "[true,null,false,true,null]");
    reads_as(C_SCHEMA(.format = "c"),
             C_ARRAY(.offset = 8, .length = 3, .null_count = -1,
                     C_BUFFERS(bits, VALUES(int8_t, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3))),
             "[1,null,3]");
}

TEST(what_lies_before_a_slice_is_not_checked) {
    reads_as(
        C_SCHEMA(.format = "u"),
        C_ARRAY(.offset = 2, .length = 1, C_BUFFERS(NULL, VALUES(int32_t, 9, -4, 1, 3), "\xFFok")),
        "[\"ok\"]");
}

TEST(offsets_of_parents_and_children_add_up) {
    struct ArrowArray *numbers = C_ARRAY(.offset = 1, .length = 4, .null_count = 1,
                                         C_BUFFERS("\x1D", VALUES(int32_t, 0, 1, 2, 3, 4)));
    reads_as(C_SCHEMA(.format = "+s", C_FIELDS(INT32_FIELD("a"))),
             C_ARRAY(.offset = 2, .length = 1, C_BUFFERS(NULL), C_CHILDREN(numbers)),
             "[{\"a\":3}]");
    reads_as(C_SCHEMA(.format = "+w:2", C_FIELDS(INT32_FIELD(NULL))),
             C_ARRAY(.offset = 1, .length = 1, C_BUFFERS(NULL), C_CHILDREN(numbers)), "[[3,4]]");
    reads_as(C_SCHEMA(.format = "+L", C_FIELDS(INT32_FIELD("l"))),
             C_ARRAY(.offset = 1, .length = 2, C_BUFFERS(NULL, VALUES(int64_t, 0, 1, 3, 4)),
                     C_CHILDREN(numbers)),
             "[[2,3],[4]]");
    reads_as(C_SCHEMA(.format = "+vl", C_FIELDS(INT32_FIELD("l"))),
             C_ARRAY(.offset = 1, .length = 1,
                     C_BUFFERS(NULL, VALUES(int32_t, 9, 0), VALUES(int32_t, 9, 2)),
                     C_CHILDREN(numbers)),
             "[[null,2]]");
    reads_as(C_SCHEMA(.format = "+us:7", C_FIELDS(INT32_FIELD("a"))),
             C_ARRAY(.offset = 3, .length = 1, C_BUFFERS("\0\0\0\7"), C_CHILDREN(numbers)), "[4]");
    reads_as(C_SCHEMA(.format = "+r", C_FIELDS(INT32_FIELD("ends"), INT32_FIELD("values"))),
             C_ARRAY(.offset = 3, .length = 3, C_CHILDREN(INT32S(2, 4, 9, 10), numbers)),
             "[2,3,3]");
}

TEST(misaligned_buffers_are_copied) {
    _Alignas(8) char bytes[1 + 3 * sizeof(int64_t)] = "";
    memcpy(bytes + 1, VALUES(int64_t, 0, 1, 3), 3 * sizeof(int64_t));
    reads_as(C_SCHEMA(.format = "l"), C_ARRAY(.length = 3, C_BUFFERS(NULL, bytes + 1)), "[0,1,3]");
    reads_as(C_SCHEMA(.format = "U"),
             C_ARRAY(.offset = 1, .length = 1, C_BUFFERS(NULL, bytes + 1, "abc")), "[\"bc\"]");
}

TEST(empty_buffers_may_point_anywhere) {
    const void *dangling = (const char *)&test_error + sizeof test_error;
    reads_as(C_SCHEMA(.format = "u"), C_ARRAY(.offset = 2, C_BUFFERS(NULL, NULL, dangling)), "[]");
    reads_as(C_SCHEMA(.format = "u"),
             C_ARRAY(.length = 1, .null_count = -1, C_BUFFERS(NULL, VALUES(int32_t, 0, 0), NULL)),
             "[\"\"]");
    reads_as(C_SCHEMA(.format = "w:0"), C_ARRAY(.length = 1, C_BUFFERS(NULL, NULL)), "[\"\"]");
    reads_as(C_SCHEMA(.format = "+r", C_FIELDS(INT32_FIELD("ends"), INT32_FIELD("values"))),
             C_ARRAY(.offset = 1, C_CHILDREN(INT32S(1), INT32S(5))), "[]");
}

TEST(views_come_with_the_sizes_of_their_data) {
    const bow_view views[] = {{.inlined = {1, "a"}}, {.stored = {13, {'t', 'h', 'i', 'r'}, 1, 0}}};
    struct ArrowSchema *schema = C_SCHEMA(.format = "vu");
    reads_as(schema, C_ARRAY(.length = 1, C_BUFFERS(NULL, views, NULL)), "[\"a\"]");
    reads_as(
        schema,
        C_ARRAY(.length = 2, C_BUFFERS(NULL, views, NULL, "thirteen long", VALUES(int64_t, 0, 13))),
        "[\"a\",\"thirteen long\"]");
    is_invalid(schema, C_ARRAY(.length = 1, C_BUFFERS(NULL, views)), "at least 3 buffers");
    is_invalid(schema, C_ARRAY(.length = 1, C_BUFFERS(NULL, views, "", NULL)), "is NULL");
    is_invalid(schema, C_ARRAY(.length = 1, C_BUFFERS(NULL, views, "", VALUES(int64_t, -1))),
               "negative");
}

TEST(a_retired_validity_slot_is_tolerated_unless_strict) {
    import_case nulls = {C_SCHEMA(.format = "n"), C_ARRAY(.length = 2, C_BUFFERS(NULL)),
                         .values = "[null,null]"};
    check_imports(nulls);
    nulls.options.common.validation = BOW_VALIDATE_STRICT;
    check_refusal(nulls, BOW_INVALID, "needs 0 buffers but has 1");

    struct ArrowSchema *members = C_SCHEMA(.format = "+ud:0", C_FIELDS(INT32_FIELD("a")));
    struct ArrowArray *array =
        C_ARRAY(.length = 1, .null_count = -1, C_BUFFERS(NULL, "", VALUES(int32_t, 1)),
                C_CHILDREN(INT32S(4, 5)));
    reads_as(members, array, "[5]");
    array->buffers[0] = "";
    is_invalid(members, array, "cannot have nulls of its own");
}

TEST(dictionaries_are_imported_and_checked) {
    struct ArrowSchema *schema = C_SCHEMA(.format = "c", .dictionary = C_SCHEMA(.format = "u"));
    struct ArrowArray *values =
        C_ARRAY(.offset = 1, .length = 1, C_BUFFERS(NULL, VALUES(int32_t, 0, 1, 2), "ab"));
    struct ArrowArray *array = C_ARRAY(.length = 2, .null_count = 1, .dictionary = values,
                                       C_BUFFERS("\1", VALUES(int8_t, 0, -1)));
    reads_as(schema, array, "[\"b\",null]");
    values->buffers[2] = "a\xFF";
    is_invalid(schema, array, "in the dictionary");
    is_invalid(C_SCHEMA(.format = "c"), array, "only the array has a dictionary");
    array->dictionary = NULL;
    is_invalid(schema, array, "only the schema has a dictionary");
    schema->format = "g";
    is_invalid(schema, array, "indices must be integers");
}

TEST(a_batch_comes_from_any_root) {
    import_case example = {
        INT32_FIELD("n"), INT32S(1, 2), {.as_batch = true}, "[{\"n\":1},{\"n\":2}]"};
    check_imports(example);
    example.schema = C_SCHEMA(.format = "+s", C_FIELDS(INT32_FIELD("n")));
    example.array =
        C_ARRAY(.offset = 1, .length = 2, C_BUFFERS(NULL), C_CHILDREN(INT32S(0, 1, 2, 3)));
    check_imports(example);
    example.array =
        C_ARRAY(.length = 2, .null_count = 1, C_BUFFERS("\1"), C_CHILDREN(INT32S(1, 2)));
    check_refusal(example, BOW_INVALID, "row 1: the root struct has a null row");
    example.array = C_ARRAY(.length = 2, C_BUFFERS(NULL), C_CHILDREN(INT32S(1)));
    check_refusal(example, BOW_INVALID, "column 'n': its length is 1");
    example.schema = C_SCHEMA(.format = "_pli128", .name = "big");
    check_refusal(example, BOW_UNSUPPORTED, "column 'big': the format string '_pli128'");
}

static bow_status import_known_field(const bow_options *options, void *field) {
    int releases = 0;
    struct ArrowArray array = counted_array(INT32S(7), &releases);
    bow_import_options import = {*options, .as_batch = true};
    const bow_batch *batch = NULL;
    bow_status status = bow_array_import_as(&batch, field, &array, &import, &test_error);
    if (batch) {
        assert_values(batch, "[{\"n\":7}]");
    }
    bow_array_release(batch);
    assert_int_equal(releases, 1);
    return status;
}

TEST(a_known_field_saves_the_schema) {
    const bow_field *field = NULL;
    assert_ok(bow_field_import_copy(&field, INT32_FIELD("n"), NULL, &test_error));
    fail_each_allocation(import_known_field, (void *)field);

    int releases = 0;
    const struct ArrowArray *numbers = INT32S(1, 2);
    struct ArrowArray array = counted_array(numbers, &releases);
    const bow_array *shared = NULL;
    const bow_array *slice = NULL;
    assert_ok(bow_array_import_as(&shared, field, &array, &(bow_import_options){.share = true},
                                  &test_error));
    assert_ptr_equal(shared->buffers[0], numbers->buffers[1]);
    assert_ok(bow_array_slice(&slice, shared, 1, 1, &test_error));
    bow_array_release(shared);
    assert_int_equal(releases, 0);
    bow_array_release(slice);
    assert_int_equal(releases, 1);
    assert_fails(bow_array_import_as(&shared, field, &array, NULL, &test_error), BOW_INVALID,
                 "already released");
    bow_field_release(field);
}

TEST(a_copy_keeps_nothing_of_the_producer) {
    char name[] = "name";
    char text[] = "ab";
    int32_t offsets[] = {0, 2};
    int8_t indices[] = {0};
    const bow_array *copy = NULL;
    assert_ok(bow_array_import_copy(
        &copy, C_SCHEMA(.format = "c", .name = name, .dictionary = C_SCHEMA(.format = "u")),
        C_ARRAY(.length = 1, C_BUFFERS(NULL, indices),
                .dictionary = C_ARRAY(.length = 1, C_BUFFERS(NULL, offsets, text))),
        NULL, &test_error));
    name[0] = text[0] = 'X';
    offsets[1] = indices[0] = 99;
    assert_string_equal(copy->field->name.data, "name");
    assert_values(copy, "[\"ab\"]");
    bow_array_release(copy);
}

TEST(an_array_that_misstates_itself_is_refused) {
    const struct ArrowSchema *ints = INT32_FIELD("n");
    const int32_t *values = VALUES(int32_t, 1, 2);
    is_invalid(ints, C_ARRAY(.length = -1, C_BUFFERS(NULL, values)), "out of range");
    is_invalid(ints, C_ARRAY(.offset = -1, C_BUFFERS(NULL, values)), "out of range");
    is_invalid(ints, C_ARRAY(.offset = INT64_MAX, .length = 1, C_BUFFERS(NULL, values)), "range");
    is_invalid(ints, C_ARRAY(.length = INT64_MAX / 2, C_BUFFERS(NULL, values)), "too large");
    is_invalid(ints, C_ARRAY(.length = 1, .null_count = 2, C_BUFFERS("", values)), "null count");
    is_invalid(ints, C_ARRAY(.length = 1, .null_count = -2, C_BUFFERS("", values)), "null count");
    is_invalid(ints, C_ARRAY(.length = 1, .null_count = 1, C_BUFFERS(NULL, values)), "no validity");
    is_invalid(ints, C_ARRAY(.length = 2, C_BUFFERS("\1", values)), "the validity bitmap has 1");
    is_invalid(ints, C_ARRAY(.length = 1, C_BUFFERS(NULL)), "needs 2 buffers but has 1");
    is_invalid(ints, C_ARRAY(.length = 1, .n_buffers = 2), "list of buffers is NULL");
    is_invalid(ints, C_ARRAY(.length = 1, C_BUFFERS(NULL, NULL)), "4 bytes is NULL");
    is_invalid(ints, C_ARRAY(C_BUFFERS(NULL, values), .n_children = 1), "the array has 1");
    is_invalid(C_SCHEMA(.format = "z"), C_ARRAY(.length = 1, C_BUFFERS(NULL, values, NULL)),
               "2 bytes is NULL");
}

TEST(children_that_do_not_fit_are_refused) {
    const struct ArrowSchema *list = C_SCHEMA(.format = "+l", C_FIELDS(INT32_FIELD("item")));
    struct ArrowArray *array =
        C_ARRAY(.length = 1, C_BUFFERS(NULL, VALUES(int32_t, 1, 3)), C_CHILDREN(INT32S(1, 2)));
    is_invalid(list, array, "column 'item': its length is 2, but its parent needs 3");
    array->children[0]->release = NULL;
    is_invalid(list, array, "already released");
    array->children[0] = array;
    is_invalid(list, array, "the schema has 0 children");
    array->children[0] = NULL;
    is_invalid(list, array, "is NULL");
    array->buffers[1] = VALUES(int32_t, 2, 1);
    is_invalid(list, array, "the offsets run from 2 to 1");
    array->children = NULL;
    is_invalid(list, array, "list of children is NULL");

    is_invalid(C_SCHEMA(.format = "+w:4", C_FIELDS(C_SCHEMA(.format = "n"))),
               C_ARRAY(.length = INT64_MAX / 2, C_BUFFERS(NULL), C_CHILDREN(C_ARRAY(.length = 1))),
               "overflows");
    is_invalid(C_SCHEMA(.format = "+r", C_FIELDS(INT32_FIELD("ends"), INT32_FIELD("values"))),
               C_ARRAY(.length = 3, C_CHILDREN(INT32S(2), INT32S(5))), "run ends");
}

TEST(a_childs_last_offset_bounds_its_data_even_past_the_slots_in_use) {
    is_invalid(
        C_SCHEMA(.format = "+s", C_FIELDS(C_SCHEMA(.format = "u", .name = "a"))),
        C_ARRAY(.length = 1, C_BUFFERS(NULL),
                C_CHILDREN(C_ARRAY(.length = 2, C_BUFFERS(NULL, VALUES(int32_t, 0, 99, 2), "ok")))),
        "the last offset, 99, is past the 2 ");
}

TEST(a_schema_that_misstates_itself_is_refused) {
    const struct ArrowArray *any = INT32S(1);
    is_invalid(C_SCHEMA(.name = "x"), any, "format string is NULL");
    is_invalid(C_SCHEMA(.format = "w:4", .n_children = 1), any, "needs 0 children but has 1");
    is_invalid(C_SCHEMA(.format = "+s", .n_children = -1), any, "negative");
    is_invalid(C_SCHEMA(.format = "+s", .n_children = 1), any, "children are NULL");
    is_invalid(C_SCHEMA(.format = "+s", C_FIELDS(NULL)), any,
               "column '#0': the ArrowSchema is NULL");
    is_invalid(C_SCHEMA(.format = "+l", C_FIELDS(&(struct ArrowSchema){0})), any, "released");
    is_invalid(C_SCHEMA(.format = "i", .name = "\xFF"), any, "UTF-8");
    is_invalid(C_SCHEMA(.format = "i", .metadata = (const char *)VALUES(int32_t, -1)), any,
               "count is negative");
    is_invalid(C_SCHEMA(.format = "i", .metadata = (const char *)VALUES(int32_t, 1, 0, -5)), any,
               "negative length -5");
    check_refusal(
        (import_case){C_SCHEMA(.format = "i", .metadata = (const char *)VALUES(int32_t, INT32_MAX)),
                      .array = any},
        BOW_LIMIT, "metadata");
}

TEST(a_false_metadata_count_allocates_nothing) {
    test_heap heap = {.failing_call = 2}; /* any after the draft's own */
    struct ArrowSchema *schema =
        C_SCHEMA(.format = "i", .metadata = (const char *)VALUES(int32_t, 6000000, -1));
    const bow_field *field = NULL;
    assert_fails(
        bow_field_import_copy(&field, schema,
                              &(bow_import_options){.common.allocator = test_heap_allocator(&heap)},
                              &test_error),
        BOW_INVALID, "negative length -1");
}

TEST(cycles_and_shared_branches_meet_a_limit) {
    struct ArrowSchema *cycle = C_SCHEMA(.format = "+l", C_FIELDS(NULL));
    cycle->children[0] = cycle;
    check_refusal((import_case){cycle, .array = INT32S(1)}, BOW_LIMIT, "depth limit of 64");
    *cycle = *C_SCHEMA(.format = "i", .dictionary = cycle);
    check_refusal((import_case){cycle, .array = INT32S(1)}, BOW_LIMIT, "depth limit of 64");

    enum { LEVELS = 40 };
    struct ArrowSchema levels[LEVELS + 1] = {[LEVELS] = *INT32_FIELD("leaf")};
    struct ArrowSchema *twins[LEVELS][2];
    for (int i = 0; i < LEVELS; i++) {
        twins[i][0] = twins[i][1] = &levels[i + 1];
        levels[i] = *C_SCHEMA(.format = "+s", .n_children = 2, .children = twins[i]);
    }
    import_case doubling = {levels, INT32S(1), .options = {.common = {.limits = {.fields = 1000}}}};
    check_refusal(doubling, BOW_LIMIT, "limit of 1000 fields");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_count_slots_and_bits),
        cmocka_unit_test(what_lies_before_a_slice_is_not_checked),
        cmocka_unit_test(offsets_of_parents_and_children_add_up),
        cmocka_unit_test(misaligned_buffers_are_copied),
        cmocka_unit_test(empty_buffers_may_point_anywhere),
        cmocka_unit_test(views_come_with_the_sizes_of_their_data),
        cmocka_unit_test(a_retired_validity_slot_is_tolerated_unless_strict),
        cmocka_unit_test(dictionaries_are_imported_and_checked),
        cmocka_unit_test(a_batch_comes_from_any_root),
        cmocka_unit_test(a_known_field_saves_the_schema),
        cmocka_unit_test(a_copy_keeps_nothing_of_the_producer),
        cmocka_unit_test(an_array_that_misstates_itself_is_refused),
        cmocka_unit_test(children_that_do_not_fit_are_refused),
        cmocka_unit_test(a_childs_last_offset_bounds_its_data_even_past_the_slots_in_use),
        cmocka_unit_test(a_schema_that_misstates_itself_is_refused),
        cmocka_unit_test(a_false_metadata_count_allocates_nothing),
        cmocka_unit_test(cycles_and_shared_branches_meet_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
