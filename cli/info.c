/* bow info. */
#include "input.h"
#include "print.h"
#include "progress.h"

#include <stdlib.h>

enum { WIDEST_LABEL = 40 };

typedef struct column_totals {
    int64_t nulls;
    int64_t own_bytes;
    int64_t dictionary_bytes; /* the most at any time, since batches share them */
} column_totals;

typedef struct survey {
    input file;
    column_totals *columns;
    unsigned codecs; /* a bit for each that was seen */
} survey;

/* ---- Counting ---- */

static bool resolves_to_null(const bow_array *array, int64_t index) {
    bow_slot slot = bow_array_resolve(array, index);
    return bow_array_is_null(slot.array, slot.index);
}

/* The rows that read as null, also where that is so by way of a run, a member or a dictionary. */
static int64_t count_nulls(const bow_array *array) {
    const bow_field *field = array->field;
    int64_t nulls = 0;
    if (field->type.id == BOW_TYPE_RUN_END) {
        for (int64_t run = 0, start = 0; start < array->length; run++) {
            int64_t end = bow_array_int(&array->children[0], run);
            end = end < array->length ? end : array->length;
            nulls += resolves_to_null(&array->children[1], run) ? end - start : 0;
            start = end;
        }
    } else if (bow_type_is_union(field->type.id) ||
               (field->dictionary &&
                (array->dictionary->null_count > 0 || field->dictionary->n_children > 0))) {
        for (int64_t row = 0; row < array->length; row++) {
            nulls += resolves_to_null(array, row);
        }
    } else {
        nulls = array->null_count;
    }
    return nulls;
}

static int64_t count_dictionary_bytes(const bow_array *array) {
    int64_t bytes = array->field->dictionary ? bow_array_byte_size(array->dictionary) : 0;
    for (int64_t i = 0; i < array->field->n_children; i++) {
        bytes += count_dictionary_bytes(&array->children[i]);
    }
    return bytes;
}

static void add_batch(survey *self, const bow_batch *batch) {
    self->codecs |= 1U << input_info(&self->file).codec;
    for (int64_t i = 0; i < batch->field->n_children; i++) {
        const bow_array *column = &batch->children[i];
        column_totals *totals = &self->columns[i];
        int64_t dictionary_bytes = count_dictionary_bytes(column);
        totals->nulls += count_nulls(column);
        totals->own_bytes += bow_array_byte_size(column) - dictionary_bytes;
        if (dictionary_bytes > totals->dictionary_bytes) {
            totals->dictionary_bytes = dictionary_bytes;
        }
    }
}

static int64_t column_bytes(const survey *self, int64_t index) {
    return self->columns[index].own_bytes + self->columns[index].dictionary_bytes;
}

static const char *compression_name(const survey *self) {
    if (self->codecs & (self->codecs - 1)) {
        return "mixed";
    }
    return codec_name(input_info(&self->file).codec);
}

/* ---- Printing ---- */

static void print_json_columns(const survey *self) {
    const bow_schema *schema = self->file.schema;
    bow_buffer type = {0};
    for (int64_t i = 0; i < schema->n_children; i++) {
        type.size = 0;
        must(bow_type_print(&type, &schema->children[i], NULL));
        printf("%s{\"name\":", i > 0 ? "," : "");
        print_json_string(schema->children[i].name.data, schema->children[i].name.size);
        printf(",\"type\":");
        print_json_string(type.data, type.size);
        printf(",\"nulls\":%" PRId64 ",\"bytes\":%" PRId64 "}", self->columns[i].nulls,
               column_bytes(self, i));
    }
    bow_buffer_release(&type);
}

static void print_json_survey(const survey *self, const bow_ipc_info *info) {
    printf("{\"format\":\"%s\",\"version\":%d,\"endianness\":\"%s\",\"complete\":%s",
           info->format == BOW_IPC_FILE ? "file" : "stream", info->version,
           info->big_endian ? "big" : "little", input_lacks_marker(&self->file) ? "false" : "true");
    printf(",\"size\":%" PRId64 ",\"rows\":%" PRId64 ",\"batches\":%" PRId64, info->size,
           self->file.n_rows, self->file.n_batches);
    printf(",\"compression\":\"%s\",\"footer_metadata\":{", compression_name(self));
    for (int64_t i = 0; i < info->footer_metadata.count; i++) {
        bow_key_value entry = info->footer_metadata.entries[i];
        printf("%s", i > 0 ? "," : "");
        print_json_string(entry.key.data, entry.key.size);
        printf(":");
        print_json_string(entry.value.data, entry.value.size);
    }
    printf("},\"columns\":[");
    print_json_columns(self);
    printf("]}\n");
}

static int widest_name(const bow_schema *schema) {
    int64_t widest = (int64_t)strlen("column");
    bow_buffer name = {0};
    for (int64_t i = 0; i < schema->n_children; i++) {
        name.size = 0;
        must(bow_string_print(&name, schema->children[i].name, NULL));
        int64_t width = bow_string_width((bow_string){name.data, name.size});
        widest = width > widest && width <= WIDEST_LABEL ? width : widest;
    }
    bow_buffer_release(&name);
    return (int)widest;
}

/* The type comes last, since it can be of any length. */
static void print_columns(const survey *self) {
    const bow_schema *schema = self->file.schema;
    int name_width = widest_name(schema);
    int count_width = snprintf(NULL, 0, "%5" PRId64, self->file.n_rows);
    bool is_bold = output_takes_color();
    printf("\n%s%-*s  %*s  %7s  type%s\n", is_bold ? "\x1b[1m" : "", name_width, "column",
           count_width, "nulls", "bytes", is_bold ? "\x1b[0m" : "");
    for (int64_t i = 0; i < schema->n_children; i++) {
        int padding = name_width - print_safe(stdout, schema->children[i].name);
        printf("%*s  %*" PRId64 "  %7s  ", padding > 0 ? padding : 0, "", count_width,
               self->columns[i].nulls, byte_count(column_bytes(self, i)).text);
        bow_buffer type = {0};
        must(bow_type_print(&type, &schema->children[i], NULL));
        print_and_release(&type);
    }
}

static void print_survey(const survey *self, const bow_ipc_info *info) {
    printf("format       %s, V%d%s%s\n", info->format == BOW_IPC_FILE ? "file" : "stream",
           info->version, info->big_endian ? ", big-endian" : "",
           input_lacks_marker(&self->file) ? ", with no end marker" : "");
    printf("size         %s\n", byte_count(info->size).text);
    printf("rows         %" PRId64 "\n", self->file.n_rows);
    printf("batches      %" PRId64 "\n", self->file.n_batches);
    printf("compression  %s\n", compression_name(self));
    for (int64_t i = 0; i < info->footer_metadata.count; i++) {
        printf("footer       ");
        print_safe(stdout, info->footer_metadata.entries[i].key);
        printf(" = ");
        print_safe(stdout, info->footer_metadata.entries[i].value);
        printf("\n");
    }
    print_columns(self);
}

static bow_status survey_file(survey *self, bool as_json, bow_error *error) {
    const bow_batch *batch = NULL;
    bow_status status;
    while ((status = input_next(&batch, &self->file, error)) == BOW_OK && batch) {
        add_batch(self, batch);
        bow_array_release(batch);
    }
    if (status == BOW_OK) {
        bow_ipc_info info = input_info(&self->file);
        info.size = info.size >= 0 ? info.size : info.position;
        progress_clear();
        (as_json ? print_json_survey : print_survey)(self, &info);
    }
    return status;
}

static exit_status run_info(const arguments *args) {
    bow_error error;
    survey self = {0};
    bow_status status = input_open(&self.file, args->files, 1, &args->read, &error);
    if (status == BOW_OK) {
        size_t count = (size_t)self.file.schema->n_children;
        self.columns = or_exit(calloc(count + 1, sizeof *self.columns));
        status = survey_file(&self, args->json, &error);
    }
    free(self.columns);
    input_close(&self.file);
    return status == BOW_OK ? EXIT_FINE : report_error(self.file.name, &error);
}

const command info_command = {
    .name = "info",
    .operands = "FILE",
    .summary = "Show the format, the size, and each column's nulls and bytes",
    .details = "The whole file is read and checked. A column's bytes are those it takes in\n"
               "memory, once decompressed.\n\n"
               "Examples:\n"
               "  bow info trades.arrow\n"
               "  bow info trades.arrow --json | jq .rows\n",
    .options = TAKES(COLUMNS) | TAKES(JSON) | TAKES(THREADS),
    .n_files = 1,
    .run = run_info,
};
