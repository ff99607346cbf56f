#include "support/exercise.h"

#include "support/digest.h"

/* Wrapping what was accepted in a schema can take it past the default depth. */
static const bow_options roomy = {.limits.depth = BOW_MAX_DEPTH};

enum { MAX_EXERCISED = 4 }; /* chunks of a table, and children of an array */

static void require_printable(bow_buffer *text) {
    require(is_printable((bow_string){text->data, text->size}, true));
    bow_buffer_release(text);
}

static void require_utf8(bow_buffer *text) {
    require(is_utf8((bow_string){text->data, text->size}));
    bow_buffer_release(text);
}

/* ---- Fields ---- */

static void reparse_field(const bow_field *field) {
    bow_buffer first = {0};
    bow_buffer second = {0};
    const bow_field *parsed = NULL;
    require_ok(bow_field_print(&first, field, &fuzz_error));
    require_ok(bow_field_parse(&parsed, first.data, &roomy, &fuzz_error));
    require_ok(bow_field_print(&second, parsed, &fuzz_error));
    require(strcmp(first.data, second.data) == 0);
    bow_field_release(parsed);
    bow_buffer_release(&second);
    require_printable(&first);
}

static void reimport_field(const bow_field *field) {
    struct ArrowSchema exported;
    if (succeeds(bow_field_export(&exported, field, &fuzz_error), BOW_UNSUPPORTED)) {
        const bow_field *imported = NULL;
        bow_import_options options = {.common = roomy};
        require_ok(bow_field_import_copy(&imported, &exported, &options, &fuzz_error));
        require_ok(bow_field_match(field, imported, BOW_MATCH_ALL, &fuzz_error));
        bow_field_release(imported);
        bow_c_schema_release(&exported);
    }
}

static void reread_schema(const bow_schema *schema) {
    bow_buffer bytes = {0};
    if (succeeds(bow_ipc_encode_schema(&bytes, schema, &fuzz_error), BOW_UNSUPPORTED)) {
        const bow_schema *read = NULL;
        require_ok(bow_ipc_decode_schema(&read, bytes.data, bytes.size, &roomy, &fuzz_error));
        require_ok(bow_field_match(schema, read, BOW_MATCH_TYPE, &fuzz_error));
        bow_field_release(read);
    }
    bow_buffer_release(&bytes);
}

void exercise_field(const bow_field *field) {
    reparse_field(field);
    reimport_field(field);
    const bow_schema *schema = NULL;
    bow_schema description = {.type.id = BOW_TYPE_STRUCT, .n_children = 1, .children = field};
    require_ok(bow_field_create(&schema, &description, &roomy, &fuzz_error));
    reread_schema(schema);
    bow_buffer text = {0};
    require_ok(bow_schema_print(&text, schema, &fuzz_error));
    require_printable(&text);
    require_ok(bow_schema_print_json(&text, schema, &fuzz_error));
    require_utf8(&text);
    bow_field_release(schema);
}

/* ---- Arrays ---- */

void require_same_arrays(const bow_array *a, const bow_array *b) {
    require(a->length == b->length);
    require(digest_array(a).hash == digest_array(b).hash);
    require(bow_array_equals(a, b));
}

/* Takes `result`, which the library made, and which must be as valid as any input. */
static void require_result(const bow_array *result, const bow_array *original) {
    require_ok(bow_array_validate(result, BOW_VALIDATE_SAFE, &fuzz_error));
    require_same_arrays(result, original);
    bow_array_release(result);
}

static void reimport_array(const bow_array *array, bool share) {
    struct ArrowArray exported;
    const bow_array *imported = NULL;
    bow_import_options options = {.common = roomy, .share = share};
    require_ok(bow_array_export(NULL, &exported, array, &fuzz_error));
    require_ok(bow_array_import_as(&imported, array->field, &exported, &options, &fuzz_error));
    require_same_arrays(imported, array);
    bow_array_release(imported);
}

static void split_and_join(const bow_array *array, uint8_t choice) {
    int64_t cut = choice & 1 ? array->length / 2 : bow_min(choice >> 4, array->length);
    const bow_array *parts[2];
    require_ok(bow_array_slice(&parts[0], array, 0, cut, &fuzz_error));
    require_ok(bow_array_slice(&parts[1], array, cut, array->length - cut, &fuzz_error));
    require(digest_array(parts[1]).hash == digest_range(array, cut, parts[1]->length).hash);
    reimport_array(parts[1], choice & 2);
    const bow_array *joined = NULL;
    if (succeeds(bow_array_concat(&joined, parts, 2, &fuzz_error), BOW_OVERFLOW)) {
        require_result(joined, array);
    }
    bow_array_release(parts[0]);
    bow_array_release(parts[1]);
}

static void print_values(const bow_array *array) {
    bow_buffer text = {0};
    for (int64_t i = 0; i < bow_min(array->length, 16); i++) {
        require_ok(bow_value_print_json(&text, array, i, &fuzz_error));
    }
    require_utf8(&text);
}

static void decode_values(const bow_array *array) {
    const bow_array *plain = NULL;
    if (succeeds(bow_array_decode(&plain, array, &fuzz_error), BOW_OVERFLOW)) {
        require_ok(bow_array_validate(plain, BOW_VALIDATE_SAFE, &fuzz_error));
        require(digest_array(plain).hash == digest_array(array).hash);
        bow_array_release(plain);
    }
}

static void exercise_batch(const bow_batch *batch, uint8_t choice) {
    require(bow_array_byte_size(batch) >= 0);
    (void)succeeds(bow_array_validate(batch, BOW_VALIDATE_STRICT, &fuzz_error), BOW_INVALID);
    const bow_array *copy = NULL;
    require_ok(bow_array_copy(&copy, batch, &fuzz_error));
    require_result(copy, batch);
    split_and_join(batch, choice);
    /* The rest costs as much as the values that the batch stands for. */
    if (!digest_is_whole(digest_array(batch))) {
        return;
    }
    print_values(batch);
    for (int64_t i = 0; i < bow_min(batch->field->n_children, MAX_EXERCISED); i++) {
        bow_layout layout = batch->field->children[i].layout;
        if (layout == BOW_LAYOUT_DICTIONARY || layout == BOW_LAYOUT_RUN_END) {
            decode_values(&batch->children[i]);
        }
    }
}

/* ---- Tables ---- */

void require_same_tables(const bow_table *a, const bow_table *b) {
    require(a->length == b->length);
    require(digest_table(a).hash == digest_table(b).hash);
    require(bow_table_equals(a, b));
}

static void print_table(const bow_table *table, uint8_t choice) {
    bow_print_options options = {.width = 20 + choice, .max_rows = 4};
    bow_buffer text = {0};
    require_ok(choice & 4 ? bow_table_print_html(&text, table, &options, &fuzz_error)
                          : bow_table_print(&text, table, &options, &fuzz_error));
    require_printable(&text);
}

static void reread_table(const bow_table *table, const bow_ipc_write_options *options) {
    bow_buffer bytes = {0};
    /* IPC has no dictionaries of dictionaries, and those merged for a file can outgrow an index. */
    bow_status status = bow_ipc_encode(&bytes, table, options, &fuzz_error);
    if (succeeds(status, status == BOW_OVERFLOW ? BOW_OVERFLOW : BOW_UNSUPPORTED)) {
        const bow_table *read = NULL;
        bow_ipc_read_options reading = {.common = roomy};
        require_ok(bow_ipc_decode(&read, bytes.data, bytes.size, &reading, &fuzz_error));
        require_same_tables(read, table);
        bow_table_release(read);
    }
    bow_buffer_release(&bytes);
}

static void join_table(const bow_table *table) {
    bow_reader *reader = NULL;
    const bow_table *joined = NULL;
    require_ok(bow_table_read(&reader, table, &fuzz_error));
    require_ok(bow_table_join(&joined, reader, &fuzz_error));
    require_same_tables(joined, table);
    bow_table_release(joined);
    bow_reader_release(reader);
}

void exercise_table(const bow_table *table, uint8_t choice) {
    static const bow_codec codecs[16] = {[7] = BOW_CODEC_LZ4, [15] = BOW_CODEC_ZSTD};
    exercise_field(table->field);
    print_table(table, choice);
    for (int64_t i = 0; i < bow_min(table->n_chunks, MAX_EXERCISED); i++) {
        exercise_batch(table->chunks[i], choice);
    }
    if (table->n_chunks > 1) {
        join_table(table);
    }
    bow_ipc_write_options options = {.codec = codecs[choice % 16], .deltas = choice & 16};
    reread_table(table, &options);
    options.format = BOW_IPC_FILE;
    reread_table(table, &options);
}
