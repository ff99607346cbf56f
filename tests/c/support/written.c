#define _POSIX_C_SOURCE 200809L
#define _FILE_OFFSET_BITS 64 /* or readdir fails on 32 bits */

#include "support/written.h"

#include "base/memory.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const bow_schema *written_schema(const char *text) {
    const bow_schema *schema = NULL;
    assert_ok(bow_schema_parse(&schema, text, NULL, &test_error));
    return schema;
}

const bow_batch *written_words(const bow_schema *schema, const char *words) {
    bow_builder *builder = NULL;
    assert_ok(bow_builder_create(&builder, schema, NULL, &test_error));
    for (const char *end; (end = strchr(words, ' ')); words = end + 1) {
        for (int64_t i = 0; i < schema->n_children; i++) {
            bow_builder_append_bytes(bow_builder_child(builder, i), words, (size_t)(end - words));
        }
    }
    const bow_batch *batch = NULL;
    assert_ok(bow_builder_finish(&batch, builder, &test_error));
    bow_builder_release(builder);
    return batch;
}

const bow_table *written_table(const bow_batch *const *batches, int64_t count) {
    const bow_table *table = NULL;
    assert_ok(bow_table_create(&table, batches[0]->field, batches, count, &test_error));
    for (int64_t i = 0; i < count; i++) {
        bow_array_release(batches[i]);
    }
    return table;
}

void assert_reads_as(const void *data, size_t size, const bow_table *expected) {
    const bow_table *table = NULL;
    assert_ok(bow_ipc_decode(&table, data, size, NULL, &test_error));
    assert_int_equal(table->n_chunks, expected->n_chunks);
    assert_true(bow_table_equals(table, expected));
    bow_table_release(table);
}

bow_buffer written_bytes(const bow_table *table, const bow_ipc_write_options *options) {
    bow_buffer bytes = {0};
    int64_t size = 0;
    assert_ok(bow_ipc_encode(&bytes, table, options, &test_error));
    assert_ok(bow_ipc_measure(&size, table, options, &test_error));
    assert_int_equal(size, bytes.size);
    assert_reads_as(bytes.data, bytes.size, table);
    return bytes;
}

void assert_same_bytes(bow_buffer a, bow_buffer b) {
    assert_int_equal(a.size, b.size);
    assert_true(a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static bow_status spell_part(void *context, const bow_ipc_part *part, bow_error *error) {
    char text[32] = {part->is_delta ? 'd' : "SDBEF"[part->kind]};
    if (part->kind == BOW_IPC_FOOTER) {
        (void)snprintf(text, sizeof text, "F%d", (int)part->n_buffers);
    }
    return bow_buffer_append(context, text, (int64_t)strlen(text), error);
}

void assert_parts(bow_buffer bytes, const char *expected) {
    bow_source *source = NULL;
    bow_buffer letters = {0};
    assert_ok(
        bow_source_share_memory(&source, bytes.data, bytes.size, (bow_loan){0}, NULL, &test_error));
    assert_ok(bow_ipc_walk(source, spell_part, &letters, NULL, &test_error));
    assert_ok(bow_buffer_append(&letters, "", 1, &test_error));
    assert_string_equal(letters.data, expected);
    bow_buffer_release(&letters);
}

int enter_scratch_directory(void **state) {
    char *path = *state = strdup("/tmp/bowstring-test-XXXXXX");
    return path && mkdtemp(path) ? chdir(path) : -1;
}

static int visit_scratch_files(bool removes) {
    DIR *directory = opendir(".");
    if (!directory) {
        return -1;
    }
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            count += !removes || remove(entry->d_name) == 0;
        }
    }
    closedir(directory);
    return count;
}

int count_scratch_files(void) { return visit_scratch_files(false); }

int leave_scratch_directory(void **state) {
    int result = chdir(*state) == 0 && visit_scratch_files(true) >= 0 && chdir("/") == 0
                     ? rmdir(*state)
                     : -1;
    free(*state);
    return result;
}

bow_buffer read_whole_file(const char *path) {
    bow_buffer bytes = {0};
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    while (file && !feof(file) && !ferror(file)) {
        assert_ok(bow_buffer_reserve(&bytes, 4096, &test_error));
        bytes.size += fread(bytes.data + bytes.size, 1, bytes.capacity - bytes.size, file);
    }
    assert_true(file && fclose(file) == 0);
    return bytes;
}

void write_whole_file(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    if (file) {
        assert_int_equal(fwrite(data, 1, size, file), size);
        assert_int_equal(fclose(file), 0);
    }
}

void assert_file_holds(const char *path, const void *data, size_t size) {
    bow_buffer bytes = read_whole_file(path);
    assert_same_bytes(bytes, (bow_buffer){.data = (char *)data, .size = size});
    bow_buffer_release(&bytes);
}
