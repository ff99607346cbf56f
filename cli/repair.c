/* bow repair. */
#include "input.h"
#include "output.h"
#include "print.h"
#include "progress.h"

typedef struct repair {
    const char *name;
    bow_reader *salvaged;
    bool reading_failed;
    int64_t n_batches;
    int64_t n_rows;
    int64_t n_bytes;
    int64_t n_losses;
} repair;

static void report_loss(void *context, const bow_ipc_loss *loss) {
    repair *self = context;
    self->n_losses++;
    char contents[128] = "";
    if (loss->n_rows > 0) {
        (void)snprintf(contents, sizeof contents, ", with at least %s and %s",
                       counted(loss->n_batches, "batch").text, counted(loss->n_rows, "row").text);
    } else if (loss->n_batches > 0) {
        (void)snprintf(contents, sizeof contents, ", with at least %s",
                       counted(loss->n_batches, "batch").text);
    }
    char message[sizeof loss->cause->message + 256];
    (void)snprintf(message, sizeof message, "lost bytes %" PRId64 " to %" PRId64 "%s: %s",
                   loss->bytes.start, loss->bytes.start + loss->bytes.length, contents,
                   loss->cause->message);
    report(self->name, message);
}

static bow_status pull_salvaged(const bow_batch **out, void *context, bow_error *error) {
    repair *self = context;
    bow_status status = bow_reader_next(out, self->salvaged, error);
    self->reading_failed = status != BOW_OK;
    if (*out) {
        int64_t room = INT64_MAX - self->n_rows;
        self->n_batches++;
        self->n_rows += (*out)->length < room ? (*out)->length : room;
        self->n_bytes += bow_array_byte_size(*out);
        progress_update("saved", self->n_bytes, -1, self->n_rows);
    }
    return status;
}

static bow_status repair_file(repair *self, const arguments *args, bow_error *error) {
    const bow_options *options = &args->read.common;
    bow_source *source = NULL;
    bow_status status = input_open_source(&source, args->files[0], options, error);
    if (status == BOW_OK) {
        status = bow_ipc_salvage(&self->salvaged, source, report_loss, self, options, error);
    }
    if (status != BOW_OK) {
        self->reading_failed = true;
        return status;
    }
    bow_reader *reader = NULL;
    bow_reader_callbacks callbacks = {.next = pull_salvaged, .context = self};
    status =
        bow_reader_create(&reader, bow_reader_field(self->salvaged), callbacks, options, error);
    if (status == BOW_OK) {
        status = output_batches(reader, (bow_metadata){0}, args, error);
    }
    bow_reader_release(reader);
    bow_reader_release(self->salvaged);
    return status;
}

static exit_status run_repair(const arguments *args) {
    bow_error error;
    repair self = {.name = input_name(args->files[0])};
    if (output_check(args, &error) != BOW_OK || repair_file(&self, args, &error) != BOW_OK) {
        return report_error(self.reading_failed ? self.name : output_name(args), &error);
    }
    char message[160];
    (void)snprintf(message, sizeof message, "saved %s in %s%s", counted(self.n_rows, "row").text,
                   counted(self.n_batches, "batch").text,
                   self.n_losses == 0 ? ", and found no damage" : "");
    report(output_name(args), message);
    return self.n_losses == 0 ? EXIT_FINE : EXIT_BAD_DATA;
}

const command repair_command = {
    .name = "repair",
    .operands = "IN -o OUT",
    .summary = "Save every intact batch of a cut or damaged file",
    .details = "Each range of bytes that is lost is reported, and makes the exit status 1.\n"
               "OUT is written all the same, unless there is no schema to be found.\n\n"
               "Examples:\n"
               "  bow repair crashed.arrow -o saved.arrow\n",
    .options =
        TAKES(OUTPUT) | TAKES(IPC_FORMAT) | TAKES(COMPRESSION) | TAKES(LEVEL) | TAKES(THREADS),
    .n_files = 1,
    .run = run_repair,
};
