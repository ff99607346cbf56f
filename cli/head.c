/* bow head. */
#include "input.h"
#include "output.h"
#include "print.h"
#include "system.h"

/* In a file this large, even the first batch may be too much to read whole. */
enum { LARGE_FILE_BYTES = 64 << 20 };

typedef struct head {
    input file;
    int64_t rows_left;
    bool checks_rows; /* which the file's reader has not */
} head;

static bool has_dictionary(const bow_field *field) {
    bool found = field->dictionary != NULL;
    for (int64_t i = 0; i < field->n_children && !found; i++) {
        found = has_dictionary(&field->children[i]);
    }
    return found;
}

/* Reads the file from a mapping instead, if it can be mapped, and leaves the checks for the rows
 * that are shown. Dictionaries must be checked as they are read, since deltas are joined then. */
static void map_large_file(head *self, const char *path) {
    bow_ipc_read_options options = *self->file.options;
    bool checks_rows = !has_dictionary(self->file.schema);
    options.common.validation = checks_rows ? BOW_VALIDATE_TRUSTED : BOW_VALIDATE_SAFE;
    bow_source *source = NULL;
    bow_reader *mapped = NULL;
    if (bow_source_map(&source, path, &options.common, NULL) == BOW_OK &&
        bow_ipc_reader_open(&mapped, source, &options, NULL) == BOW_OK) {
        bow_reader_release(self->file.reader);
        self->file.reader = mapped;
        self->checks_rows = checks_rows;
    }
}

static bow_status pull_first_rows(const bow_batch **out, void *context, bow_error *error) {
    head *self = context;
    const bow_batch *batch = NULL;
    *out = NULL;
    bow_status status = self->rows_left > 0 ? input_next(&batch, &self->file, error) : BOW_OK;
    if (!batch) {
        return status;
    }
    int64_t rows = batch->length < self->rows_left ? batch->length : self->rows_left;
    self->rows_left -= rows;
    status = bow_array_slice(out, batch, 0, rows, error);
    bow_array_release(batch);
    if (status == BOW_OK && self->checks_rows) {
        status = bow_array_validate(*out, BOW_VALIDATE_SAFE, error);
    }
    if (status != BOW_OK) {
        bow_array_release(*out);
        *out = NULL;
        self->file.has_failed = true;
    }
    return status;
}

static exit_status run_head(const arguments *args) {
    bow_error error;
    head self = {.rows_left = args->count};
    input *file = &self.file;
    const char *path = args->files[0];
    bow_reader *reader = NULL;
    bow_status status = input_open(file, args->files, 1, &args->read, &error);
    file->shows_progress = false;
    if (status == BOW_OK) {
        if (strcmp(path, "-") != 0 && system_file_size(path) >= LARGE_FILE_BYTES) {
            map_large_file(&self, path);
        }
        bow_reader_callbacks callbacks = {.next = pull_first_rows, .context = &self};
        status = bow_reader_create(&reader, file->schema, callbacks, &args->read.common, &error);
    }
    if (status == BOW_OK) {
        status = output_rows(reader, args, &error);
    }
    bow_reader_release(reader);
    input_close(file);
    return status == BOW_OK
               ? EXIT_FINE
               : report_error(file->has_failed ? file->name : output_name(args), &error);
}

const command head_command = {
    .name = "head",
    .operands = "FILE",
    .summary = "Show the first rows",
    .details = "The rest of the file is neither read nor checked.\n\n"
               "Examples:\n"
               "  bow head trades.arrow\n"
               "  bow head trades.arrow -n 1 --format jsonl | jq .\n",
    .options = TAKES(ROWS) | TAKES(COLUMNS) | TAKES(TEXT_FORMAT) | TAKES(WIDTH),
    .n_files = 1,
    .run = run_head,
};
