/* bow validate. */
#include "input.h"
#include "print.h"
#include "progress.h"

static void print_json_position(const char *key, int64_t value) {
    if (value >= 0) {
        printf(",\"%s\":%" PRId64, key, value);
    }
}

static void print_json_error(const bow_error *error) {
    printf("false,\"error\":{\"kind\":\"%s\",\"reason\":", bow_status_name(error->status));
    print_json_string(error->reason, strlen(error->reason));
    print_json_position("batch", error->batch);
    if (error->column[0]) {
        printf(",\"column\":");
        print_json_string(error->column, strlen(error->column));
    }
    print_json_position("row", error->row);
    print_json_position("byte_offset", error->byte_offset);
    printf("}");
}

/* `error` is NULL for a valid file. */
static void print_json_verdict(const char *path, const input *file, const bow_error *error) {
    printf("{\"file\":");
    print_json_string(path, strlen(path));
    printf(",\"valid\":");
    if (error) {
        print_json_error(error);
    } else {
        printf("true,\"rows\":%" PRId64 ",\"batches\":%" PRId64 ",\"complete\":%s", file->n_rows,
               file->n_batches, input_lacks_marker(file) ? "false" : "true");
    }
    printf("}\n");
}

static exit_status validate_file(char **path, const arguments *args) {
    bow_error error;
    input file;
    bow_status status = input_open(&file, path, 1, &args->read, &error);
    file.warns_of_no_marker = !args->json;
    for (bool more = true; status == BOW_OK && more;) {
        const bow_batch *batch = NULL;
        status = input_next(&batch, &file, &error);
        more = batch != NULL;
        bow_array_release(batch);
    }
    progress_clear();
    if (args->json) {
        print_json_verdict(*path, &file, status == BOW_OK ? NULL : &error);
    } else if (status == BOW_OK) {
        print_safe(stdout, bow_string_from(file.name));
        printf(": valid, %s in %s\n", counted(file.n_rows, "row").text,
               counted(file.n_batches, "batch").text);
    } else {
        report_error(file.name, &error);
    }
    input_close(&file);
    return exit_status_of(status);
}

static exit_status run_validate(const arguments *args) {
    exit_status worst = EXIT_FINE;
    for (int i = 0; i < args->n_files; i++) {
        exit_status status = validate_file(&args->files[i], args);
        worst = status > worst ? status : worst;
    }
    return worst;
}

const command validate_command = {
    .name = "validate",
    .operands = "FILE...",
    .summary = "Say that each file is valid, or what is wrong and where",
    .details = "--strict adds decimal precision, time ranges, whole-day date64, nulls in\n"
               "non-nullable fields and the end marker, and refuses writers' known quirks.\n\n"
               "Examples:\n"
               "  bow validate *.arrow\n"
               "  producer | bow validate - --strict --json\n",
    .options = TAKES(STRICT) | TAKES(JSON) | TAKES(THREADS),
    .run = run_validate,
};
