/* Holding arrays in a table, and reading them out again. */
#include "array/table.h"

#include "array/reader.h"

typedef struct table_storage {
    bow_table table;
    bow_owner owner;
    bow_buffer chunks;
    bow_buffer starts; /* the first row of each chunk */
} table_storage;

static table_storage *storage_of_table(const bow_table *table) { return (table_storage *)table; }

const bow_allocator *bow_table_allocator(const bow_table *table) {
    return &storage_of_table(table)->chunks.allocator;
}

static void destroy_table(bow_owner *owner) {
    table_storage *storage = (table_storage *)((char *)owner - offsetof(table_storage, owner));
    for (int64_t i = 0; i < storage->table.n_chunks; i++) {
        bow_array_release(storage->table.chunks[i]);
    }
    bow_field_release(storage->table.field);
    bow_buffer_release(&storage->chunks);
    bow_buffer_release(&storage->starts);
    bow_free(&storage->chunks.allocator, storage, sizeof *storage);
}

bow_status bow_table_start(bow_table **out, const bow_field *field, const bow_allocator *allocator,
                           bow_error *error) {
    *out = NULL;
    table_storage *storage = bow_allocate(allocator, sizeof *storage);
    if (!storage) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    bow_owner_init(&storage->owner, destroy_table);
    storage->table = (bow_table){.field = bow_field_retain(field)};
    storage->chunks = storage->starts = (bow_buffer){.allocator = *allocator};
    *out = &storage->table;
    return BOW_OK;
}

static bow_status record_chunk(bow_table *table, const bow_array *chunk, bow_error *error) {
    table_storage *storage = storage_of_table(table);
    int64_t length = 0;
    if (!bow_checked_add(&length, table->length, chunk->length)) {
        return BOW_FAIL(error, BOW_OVERFLOW, "the number of rows overflows 64 bits");
    }
    BOW_TRY(bow_buffer_append(&storage->starts, &table->length, sizeof table->length, error));
    BOW_TRY(bow_buffer_append(&storage->chunks, &chunk, sizeof(const bow_array *), error));
    table->chunks = (const bow_array *const *)(void *)storage->chunks.data;
    table->n_chunks++;
    table->length = length;
    return BOW_OK;
}

bow_status bow_table_push(bow_table *table, const bow_array *chunk, bow_error *error) {
    bow_status status = record_chunk(table, chunk, error);
    if (status != BOW_OK) {
        bow_array_release(chunk);
    }
    return status;
}

bow_status bow_table_finish(const bow_table **out, bow_table *table, bow_status status) {
    if (status != BOW_OK) {
        bow_table_release(table);
        table = NULL;
    }
    *out = table;
    return status;
}

static bow_status push_relabelled(bow_table *table, const bow_array *chunk, bow_error *error) {
    bow_status status = bow_array_relabel(&chunk, chunk, table->field, error);
    if (status != BOW_OK) {
        bow_error_at_batch(error, table->n_chunks);
        return status;
    }
    return bow_table_push(table, chunk, error);
}

bow_status bow_table_create(const bow_table **out, const bow_field *field,
                            const bow_array *const *chunks, int64_t count, bow_error *error) {
    bow_table *table = NULL;
    bow_status status = bow_table_start(&table, field, bow_field_allocator(field), error);
    for (int64_t i = 0; i < count && status == BOW_OK; i++) {
        status = push_relabelled(table, chunks[i], error);
    }
    return bow_table_finish(out, table, status);
}

static bow_status push_all(bow_table *table, bow_reader *reader, bow_error *error) {
    for (;;) {
        const bow_array *chunk = NULL;
        BOW_TRY(bow_reader_next(&chunk, reader, error));
        if (!chunk) {
            return BOW_OK;
        }
        BOW_TRY(bow_table_push(table, chunk, error));
    }
}

bow_status bow_table_collect(const bow_table **out, bow_reader *reader, bow_error *error) {
    bow_table *table = NULL;
    *out = NULL;
    BOW_TRY(bow_table_start(&table, reader->field, &reader->options.allocator, error));
    return bow_table_finish(out, table, push_all(table, reader, error));
}

const bow_table *bow_table_retain(const bow_table *table) {
    bow_owner_retain(&storage_of_table(table)->owner);
    return table;
}

void bow_table_release(const bow_table *table) {
    if (table) {
        bow_owner_release(&storage_of_table(table)->owner);
    }
}

static const int64_t *chunk_starts(const bow_table *table) {
    return (const int64_t *)(void *)storage_of_table(table)->starts.data;
}

int64_t bow_table_chunk_at(const bow_table *table, int64_t row) {
    /* The last that starts at or before the row, which passes over empty ones. */
    int64_t low = 0;
    for (int64_t high = table->n_chunks; high - low > 1;) {
        int64_t middle = low + (high - low) / 2;
        if (chunk_starts(table)[middle] <= row) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

bow_slot bow_table_locate(const bow_table *table, int64_t row) {
    int64_t chunk = bow_table_chunk_at(table, row);
    return (bow_slot){table->chunks[chunk], row - chunk_starts(table)[chunk]};
}

typedef struct table_cursor {
    const bow_table *table;
    int64_t next;
} table_cursor;

static bow_status next_table_chunk(const bow_array **out, void *context, bow_error *error) {
    table_cursor *cursor = context;
    (void)error;
    *out = cursor->next < cursor->table->n_chunks
               ? bow_array_retain(cursor->table->chunks[cursor->next++])
               : NULL;
    return BOW_OK;
}

static void release_table_cursor(void *context) {
    const bow_table *table = ((table_cursor *)context)->table;
    bow_free(bow_table_allocator(table), context, sizeof(table_cursor));
    bow_table_release(table);
}

bool bow_reader_is_of_table(const bow_reader *reader) {
    return reader->callbacks.next == next_table_chunk;
}

bow_status bow_table_read(bow_reader **out, const bow_table *table, bow_error *error) {
    *out = NULL;
    bow_options options = {.allocator = *bow_table_allocator(table)};
    table_cursor *cursor = bow_allocate(&options.allocator, sizeof *cursor);
    if (!cursor) {
        return BOW_FAIL_NO_MEMORY(error);
    }
    *cursor = (table_cursor){bow_table_retain(table), 0};
    bow_reader_callbacks callbacks = {next_table_chunk, release_table_cursor, cursor};
    return bow_reader_create(out, table->field, callbacks, &options, error);
}
