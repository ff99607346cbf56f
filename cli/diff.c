/* bow diff. */
#include "input.h"
#include "print.h"
#include "progress.h"

enum {
    COMPARED_WIDTH = 1 << 20, /* of a value's text, searched for where it starts to differ */
    SHOWN_BYTES = 72,
    CONTEXT_BYTES = 16
};

typedef struct side {
    input file;
    const bow_batch *batch; /* NULL at the end */
    int64_t row;            /* within it */
} side;

typedef struct comparison {
    side sides[2];
    int64_t row;
    int64_t rows_to_show;
    bool differs;
} comparison;

/* Moves on until there is a row to compare, or the file has ended. */
static bow_status fill_side(side *self, bow_error *error) {
    bow_status status = BOW_OK;
    while (!self->batch || self->row == self->batch->length) {
        bow_array_release(self->batch);
        self->row = 0;
        status = input_next(&self->batch, &self->file, error);
        if (!self->batch) {
            break;
        }
    }
    return status;
}

static void skip_rows(comparison *self, int64_t count) {
    self->row += count;
    self->sides[0].row += count;
    self->sides[1].row += count;
}

/* ---- Showing a difference ---- */

static size_t character_start(const bow_buffer *text, size_t at) {
    at = at < text->size ? at : text->size;
    while (at > 0 && (text->data[at] & 0xC0) == 0x80) {
        at--;
    }
    return at;
}

static void print_excerpt(int which, const bow_buffer *text, size_t from) {
    size_t start = character_start(text, from);
    size_t end = character_start(text, start + SHOWN_BYTES);
    bool has_color = output_takes_color();
    const char *color = which == 0 ? "\x1b[31m" : "\x1b[32m";
    printf("%s%c %s%.*s%s%s\n", has_color ? color : "", "<>"[which], start > 0 ? "…" : "",
           (int)(end - start), text->data + start, end < text->size ? "…" : "",
           has_color ? "\x1b[0m" : "");
}

/* Long values are shown from a little before the point where they part. */
static void print_both_values(const comparison *self, int64_t column) {
    bow_buffer texts[2] = {{0}};
    for (int i = 0; i < 2; i++) {
        const side *each = &self->sides[i];
        must(bow_value_print(&texts[i], &each->batch->children[column], each->row, COMPARED_WIDTH,
                             NULL));
    }
    size_t same = 0;
    while (same < texts[0].size && texts[0].data[same] == texts[1].data[same]) {
        same++;
    }
    bool look_alike = same == texts[0].size && same == texts[1].size;
    printf("%s\n", look_alike ? " (in a way that the text does not show)" : "");
    for (int i = 0; i < 2; i++) {
        bool is_far = !look_alike && same > SHOWN_BYTES - CONTEXT_BYTES;
        print_excerpt(i, &texts[i], is_far ? same - CONTEXT_BYTES : 0);
        bow_buffer_release(&texts[i]);
    }
}

static void print_differing_row(const comparison *self) {
    const side *a = &self->sides[0];
    const side *b = &self->sides[1];
    for (int64_t i = 0; i < a->file.schema->n_children; i++) {
        if (!bow_array_common_length(&a->batch->children[i], a->row, &b->batch->children[i], b->row,
                                     1)) {
            printf("row %" PRId64 ", column ", self->row);
            print_safe(stdout, a->file.schema->children[i].name);
            print_both_values(self, i);
        }
    }
}

/* ---- Comparing ---- */

/* Returns whether the values can be compared. */
static bool compare_schemas(comparison *self, bow_match level) {
    const bow_schema *a = self->sides[0].file.schema;
    const bow_schema *b = self->sides[1].file.schema;
    bow_error difference;
    bool is_same_type = bow_field_match(a, b, BOW_MATCH_TYPE, &difference) == BOW_OK;
    if (!is_same_type || bow_field_match(a, b, level, &difference) != BOW_OK) {
        printf("the schemas differ: %s\n", difference.message);
        self->differs = true;
    }
    return is_same_type;
}

/* Reads to its end the side that is left, if one is. */
static bow_status compare_lengths(comparison *self, bow_error *error) {
    for (side *each = self->sides; each < self->sides + 2; each++) {
        while (each->batch) {
            each->row = each->batch->length;
            if (fill_side(each, error) != BOW_OK) {
                return error->status;
            }
        }
    }
    if (self->sides[0].file.n_rows != self->sides[1].file.n_rows) {
        progress_clear();
        printf("the lengths differ\n< %s\n> %s\n", counted(self->sides[0].file.n_rows, "row").text,
               counted(self->sides[1].file.n_rows, "row").text);
        self->differs = true;
    }
    return BOW_OK;
}

static bow_status compare_rows(comparison *self, bow_error *error) {
    side *a = &self->sides[0];
    side *b = &self->sides[1];
    while (fill_side(a, error) == BOW_OK && fill_side(b, error) == BOW_OK) {
        if (!a->batch || !b->batch) {
            return compare_lengths(self, error);
        }
        int64_t a_left = a->batch->length - a->row;
        int64_t b_left = b->batch->length - b->row;
        int64_t length = a_left < b_left ? a_left : b_left;
        int64_t same = bow_array_common_length(a->batch, a->row, b->batch, b->row, length);
        skip_rows(self, same);
        if (same == length) {
            continue;
        }
        progress_clear();
        self->differs = true;
        if (self->rows_to_show-- == 0) {
            printf("row %" PRId64 " differs, and later rows were not compared\n", self->row);
            return BOW_OK;
        }
        print_differing_row(self);
        skip_rows(self, 1);
    }
    return error->status;
}

static exit_status run_diff(const arguments *args) {
    bow_error error;
    comparison self = {.rows_to_show = args->count};
    input *a = &self.sides[0].file;
    input *b = &self.sides[1].file;
    bow_status status = input_open(a, &args->files[0], 1, &args->read, &error);
    if (status == BOW_OK) {
        status = input_open(b, &args->files[1], 1, &args->read, &error);
        b->shows_progress = false;
    }
    if (status == BOW_OK &&
        compare_schemas(&self, args->metadata ? BOW_MATCH_ALL : BOW_MATCH_NULLABILITY)) {
        status = compare_rows(&self, &error);
    }
    for (int i = 0; i < 2; i++) {
        bow_array_release(self.sides[i].batch);
        input_close(&self.sides[i].file);
    }
    if (status != BOW_OK) {
        return report_error(a->has_failed ? a->name : b->name, &error);
    }
    return self.differs ? EXIT_BAD_DATA : EXIT_FINE;
}

const command diff_command = {
    .name = "diff",
    .operands = "A B",
    .summary = "Compare two files' schemas and values",
    .details = "Format, compression, batch sizes and the order within dictionaries do not\n"
               "count. Floats are compared by their bits. Rows count from 0. Equal files\n"
               "print nothing.\n\n"
               "Examples:\n"
               "  bow diff before.arrow after.arrow\n"
               "  producer | bow diff expected.arrow - --columns sym,qty\n",
    .options = TAKES(DIFFERENCES) | TAKES(COLUMNS) | TAKES(METADATA) | TAKES(THREADS),
    .n_files = 2,
    .run = run_diff,
};
