/* Reading the files that a command is given. */
#include "input.h"

#include "print.h"
#include "progress.h"
#include "system.h"

const char *input_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bow_status input_open_source(bow_source **out, const char *path, const bow_options *options,
                             bow_error *error) {
    if (strcmp(path, "-") != 0) {
        return bow_source_open(out, path, options, error);
    }
    if (system_is_terminal(STANDARD_INPUT)) {
        *out = NULL;
        return bow_error_set(error, BOW_MISUSE, "Arrow data cannot be read from a terminal");
    }
    return bow_source_from_descriptor(out, STANDARD_INPUT, options, error);
}

static bow_status open_next_file(input *self, bow_error *error) {
    const char *path = *self->next_path++;
    self->name = input_name(path);
    bow_reader_release(self->reader);
    self->reader = NULL;
    bow_source *source = NULL;
    bow_status status = input_open_source(&source, path, &self->options->common, error);
    if (status == BOW_OK) {
        status = bow_ipc_reader_open(&self->reader, source, self->options, error);
    }
    if (status != BOW_OK) {
        return status;
    }
    const bow_schema *schema = bow_reader_field(self->reader);
    bow_error difference;
    if (!self->schema) {
        self->schema = bow_field_retain(schema);
    } else if (bow_field_match(self->schema, schema, self->match, &difference) != BOW_OK) {
        return bow_error_set(error, BOW_INVALID, "the schema is not the first input's: %s",
                             difference.message);
    }
    return BOW_OK;
}

bow_status input_open(input *self, char **paths, int count, const bow_ipc_read_options *options,
                      bow_error *error) {
    *self = (input){
        .options = options, .next_path = paths, .end_path = paths + count, .shows_progress = true};
    bow_status status = open_next_file(self, error);
    self->has_failed = status != BOW_OK;
    return status;
}

static bow_status count_batch(input *self, const bow_batch **batch, bow_error *error) {
    if ((*batch)->length > INT64_MAX - self->n_rows) {
        bow_array_release(*batch);
        *batch = NULL;
        return bow_error_set(error, BOW_OVERFLOW, "there are more rows than 64 bits can count");
    }
    self->n_batches++;
    self->n_rows += (*batch)->length;
    if (self->shows_progress) {
        bow_ipc_info info = input_info(self);
        progress_update("read", info.position, info.size, self->n_rows);
    }
    return BOW_OK;
}

bow_status input_next(const bow_batch **out, input *self, bow_error *error) {
    bow_status status = bow_reader_next(out, self->reader, error);
    while (status == BOW_OK && !*out) {
        if (self->warns_of_no_marker && input_lacks_marker(self) && !system_is_interrupted(NULL)) {
            report(self->name, "warning: " NO_MARKER_WARNING);
        }
        if (self->next_path == self->end_path) {
            return BOW_OK;
        }
        status = open_next_file(self, error);
        if (status == BOW_OK) {
            status = bow_reader_next(out, self->reader, error);
        }
    }
    if (status == BOW_OK) {
        status = count_batch(self, out, error);
    }
    self->has_failed = status != BOW_OK;
    return status;
}

static bow_status pull_from_input(const bow_batch **out, void *context, bow_error *error) {
    return input_next(out, context, error);
}

bow_status input_as_reader(bow_reader **out, input *self, bow_error *error) {
    bow_reader_callbacks callbacks = {.next = pull_from_input, .context = self};
    return bow_reader_create(out, self->schema, callbacks, &self->options->common, error);
}

bow_ipc_info input_info(const input *self) {
    bow_ipc_info info = {0};
    bow_ipc_reader_info(&info, self->reader);
    return info;
}

bool input_lacks_marker(const input *self) {
    bow_ipc_info info = input_info(self);
    return info.format == BOW_IPC_STREAM && !info.ended_with_marker;
}

void input_close(input *self) {
    progress_clear();
    bow_reader_release(self->reader);
    bow_field_release(self->schema);
}
