/* Making batches, writing them, and looking at what was written. */
#ifndef SUPPORT_WRITTEN_H
#define SUPPORT_WRITTEN_H

#include "support/check.h"

const bow_schema *written_schema(const char *text);

/* A batch of one column of text in any encoding, from words with a space after each. */
const bow_batch *written_words(const bow_schema *schema, const char *words);

/* A table that takes the references to `count` batches. */
const bow_table *written_table(const bow_batch *const *batches, int64_t count);

/* Encodes `table`, and checks that this has the measured size and reads back equal. */
bow_buffer written_bytes(const bow_table *table, const bow_ipc_write_options *options);

void assert_reads_as(const void *data, size_t size, const bow_table *expected);
void assert_same_bytes(bow_buffer a, bow_buffer b);

/* A letter for each part: S for the schema, D and d for a whole dictionary and a delta, B for a
 * batch, E for the end marker, and F with the number of its blocks for the footer. */
void assert_parts(bow_buffer bytes, const char *expected);

/* The setup and teardown of a test that runs inside a new, empty directory. */
int enter_scratch_directory(void **state);
int leave_scratch_directory(void **state);
#define SCRATCH_TEST(name)                                                                         \
    cmocka_unit_test_setup_teardown(name, enter_scratch_directory, leave_scratch_directory)

int count_scratch_files(void);
bow_buffer read_whole_file(const char *path);
void write_whole_file(const char *path, const void *data, size_t size);
void assert_file_holds(const char *path, const void *data, size_t size);

#endif
