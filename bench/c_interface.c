/* Times one batch of the mixed columns through each call of the C interface. Each line of output is
 * a job, a tab, and its best time in microseconds. With --quick each job runs once. */
#define _POSIX_C_SOURCE 200809L

#include <bowstring/bowstring.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COLUMNS = 16, MAX_ROWS = 65536, ROUNDS = 30 };

/* As `mixed` in data.py. */
static const char mixed_schema[] =
    "i0: int64, i1: int64, i2: int64, n0: int64, n1: int64, f0: float64, f1: float64, f2: float64, "
    "f3: float64, a0: string, a1: string, a2: string, text: string, flag: bool, "
    "when: timestamp[us], day: date32";

/* The values of every column, as a program would hold them. */
typedef struct inputs {
    int64_t integers[MAX_ROWS];
    int32_t days[MAX_ROWS];
    double floats[MAX_ROWS];
    bow_string ascii[MAX_ROWS];
    bow_string text[MAX_ROWS];
    uint8_t flags[MAX_ROWS / 8];
    uint8_t validity[MAX_ROWS / 8];
} inputs;

/* What the jobs work on. */
typedef struct workbench {
    const inputs *values;
    int64_t rows;
    const bow_schema *schema;
    bow_builder *builder;
    const bow_batch *batch;
    const bow_table *table;
    bow_buffer stream; /* of the table */
    bow_buffer scratch;
    struct ArrowArray exported;
} workbench;

static bow_error error;

static void check(bow_status status) {
    if (status != BOW_OK) {
        fprintf(stderr, "c_interface: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static void fill(inputs *values) {
    static const char ascii[] = "abcdefghijklmnopqrstuvwxyz";
    static const char greek[] = "αβγδεζηθικλμνξοπρστυφχψω";
    uint64_t state = 1;
    for (int row = 0; row < MAX_ROWS; row++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        uint32_t number = (uint32_t)(state >> 33);
        values->integers[row] = number;
        values->days[row] = (int32_t)(number % 20000);
        values->floats[row] = number / 7.0;
        values->ascii[row] = (bow_string){ascii, 3 + number % 21};
        values->text[row] = (bow_string){greek, (size_t)2 * (2 + number % 17)};
        values->flags[row / 8] |= (uint8_t)((number >> 8 & 1) << row % 8);
        values->validity[row / 8] |= (uint8_t)((number % 10 != 0) << row % 8);
    }
}

/* ---- The jobs. Each returns the batch that it made, if it makes one. ---- */

static bool has_nulls(const bow_field *column) { return column->name.data[0] == 'n'; }

static const bow_string *strings_of(const inputs *values, const bow_field *column) {
    return column->name.data[0] == 'a' ? values->ascii : values->text;
}

static void append_value(bow_builder *builder, const bow_field *column, const inputs *values,
                         int64_t row) {
    bow_type_id type = column->type.id;
    if (has_nulls(column) && !bow_bit_get(values->validity, row)) {
        bow_builder_append_null(builder);
    } else if (type == BOW_TYPE_STRING) {
        bow_string string = strings_of(values, column)[row];
        bow_builder_append_bytes(builder, string.data, string.size);
    } else if (type == BOW_TYPE_FLOAT64) {
        bow_builder_append_float(builder, values->floats[row]);
    } else if (type == BOW_TYPE_BOOL) {
        bow_builder_append_bool(builder, bow_bit_get(values->flags, row));
    } else {
        bow_builder_append_int(builder,
                               type == BOW_TYPE_DATE32 ? values->days[row] : values->integers[row]);
    }
}

static const bow_batch *finish(workbench *bench) {
    const bow_batch *batch;
    check(bow_builder_finish(&batch, bench->builder, &error));
    return batch;
}

static const bow_batch *build_by_value(workbench *bench) {
    bow_builder *builders[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        builders[i] = bow_builder_child(bench->builder, i);
    }
    for (int64_t row = 0; row < bench->rows; row++) {
        for (int i = 0; i < COLUMNS; i++) {
            append_value(builders[i], &bench->schema->children[i], bench->values, row);
        }
    }
    return finish(bench);
}

static const void *fixed_values_of(const inputs *values, const bow_field *column) {
    switch (column->type.id) {
    case BOW_TYPE_FLOAT64: return values->floats;
    case BOW_TYPE_BOOL: return values->flags;
    case BOW_TYPE_DATE32: return values->days;
    default: return values->integers;
    }
}

static const bow_batch *build_in_bulk(workbench *bench) {
    for (int i = 0; i < COLUMNS; i++) {
        bow_builder *builder = bow_builder_child(bench->builder, i);
        const bow_field *column = &bench->schema->children[i];
        if (column->type.id == BOW_TYPE_STRING) {
            bow_builder_append_strings(builder, strings_of(bench->values, column), NULL,
                                       bench->rows);
        } else {
            bow_builder_append_values(builder, fixed_values_of(bench->values, column),
                                      has_nulls(column) ? bench->values->validity : NULL,
                                      bench->rows);
        }
    }
    return finish(bench);
}

static const bow_batch *export_batch(workbench *bench) {
    struct ArrowArray array;
    check(bow_array_export(NULL, &array, bench->batch, &error));
    bow_c_array_release(&array);
    return NULL;
}

static void mark_released(struct ArrowArray *array) { array->release = NULL; }

/* One export is lent again and again, so that no producer's time is counted. */
static const bow_batch *import_batch(workbench *bench, bool share) {
    struct ArrowArray array = bench->exported;
    array.release = mark_released;
    bow_import_options options = {.share = share, .as_batch = true};
    const bow_batch *batch;
    check(bow_array_import_as(&batch, bench->schema, &array, &options, &error));
    return batch;
}

static const bow_batch *import_copying(workbench *bench) { return import_batch(bench, false); }

static const bow_batch *import_sharing(workbench *bench) { return import_batch(bench, true); }

static const bow_batch *encode(workbench *bench) {
    bench->scratch.size = 0;
    check(bow_ipc_encode(&bench->scratch, bench->table, NULL, &error));
    return NULL;
}

static const bow_batch *decode(workbench *bench) {
    const bow_table *table;
    check(bow_ipc_decode(&table, bench->stream.data, bench->stream.size, NULL, &error));
    const bow_batch *batch = bow_array_retain(table->chunks[0]);
    bow_table_release(table);
    return batch;
}

static const bow_batch *copy_bytes(workbench *bench) {
    memcpy(bench->scratch.data, bench->stream.data, bench->stream.size);
    return NULL;
}

typedef struct job {
    const char *name;
    const bow_batch *(*run)(workbench *bench);
} job;

static const job jobs[] = {
    {"build by value", build_by_value},
    {"build in bulk", build_in_bulk},
    {"export", export_batch},
    {"import, copying", import_copying},
    {"import, sharing", import_sharing},
    {"encode with the schema", encode},
    {"decode with the schema", decode},
    {"memcpy of the stream", copy_bytes},
};

/* ---- Timing ---- */

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* The time includes releasing what the job made. */
static double best_time(const job *task, workbench *bench, bool quick) {
    int64_t repeats = quick ? 1 : 1 + 20000 / (bench->rows + 20);
    double best = INFINITY;
    for (int round = 0; round < (quick ? 1 : ROUNDS); round++) {
        double start = microseconds();
        for (int64_t i = 0; i < repeats; i++) {
            bow_array_release(task->run(bench));
        }
        double each = (microseconds() - start) / (double)repeats;
        best = each < best ? each : best;
    }
    return best;
}

static void check_values(const job *task, workbench *bench) {
    const bow_batch *batch = task->run(bench);
    if (batch && !bow_array_equals(batch, bench->batch)) {
        check(bow_error_set(&error, BOW_INVALID, "%s gave wrong values", task->name));
    }
    bow_array_release(batch);
}

static void time_jobs(const inputs *values, int64_t rows, bool quick) {
    workbench bench = {.values = values, .rows = rows};
    check(bow_schema_parse(&bench.schema, mixed_schema, NULL, &error));
    check(bow_builder_create(&bench.builder, bench.schema, NULL, &error));
    bench.batch = build_by_value(&bench);
    check(bow_table_create(&bench.table, bench.schema, &bench.batch, 1, &error));
    check(bow_ipc_encode(&bench.stream, bench.table, NULL, &error));
    check(bow_ipc_encode(&bench.scratch, bench.table, NULL, &error));
    check(bow_array_export(NULL, &bench.exported, bench.batch, &error));

    for (size_t i = 0; i < sizeof jobs / sizeof jobs[0]; i++) {
        check_values(&jobs[i], &bench);
        printf("%" PRId64 "-row batch: %s\t%.3f\n", rows, jobs[i].name,
               best_time(&jobs[i], &bench, quick));
    }

    bow_c_array_release(&bench.exported);
    bow_buffer_release(&bench.scratch);
    bow_buffer_release(&bench.stream);
    bow_table_release(bench.table);
    bow_array_release(bench.batch);
    bow_builder_release(bench.builder);
    bow_field_release(bench.schema);
}

int main(int argc, char **argv) {
    static inputs values;
    bool quick = argc > 1 && strcmp(argv[1], "--quick") == 0;
    fill(&values);
    time_jobs(&values, 1, quick);
    time_jobs(&values, 64, quick);
    time_jobs(&values, MAX_ROWS, quick);
    return EXIT_SUCCESS;
}
