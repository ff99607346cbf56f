/* Aligned tables. */
#include "base/math.h"
#include "io/sink.h"
#include "text/grid.h"
#include "text/scalar.h"
#include "text/width.h"

enum {
    TABLE_GAP = 2,
    TABLE_CELL_WIDTH = 4096,   /* the most of a value that is ever shown */
    TABLE_ALIGNED_WIDTH = 100, /* with no width to fit, a longer value sticks out of its column */
    TABLE_TYPE_WIDTH = 32,     /* the most that a type widens its column to */
    TABLE_SQUEEZED_WIDTH = 16, /* rather than cut text shorter, a column is left out */
    TABLE_PAGE_ROWS = 1000,
    TABLE_PAGE_BYTES = 1 << 20
};

typedef struct table_column {
    int64_t wanted;
    int64_t least;
    int64_t width;
    bool is_numeric;
} table_column;

typedef struct table_layout {
    bow_print_options options;
    bow_grid grid;
    table_column *columns;
    int64_t n_shown;
    bow_printer *printer;
    int64_t blanks; /* owed before the next text, so that no line ends with any */
} table_layout;

static void start_layout(table_layout *layout, bow_printer *printer, const bow_field *field,
                         const bow_print_options *options) {
    const bow_allocator *allocator = &printer->out->allocator;
    *layout = (table_layout){.printer = printer};
    if (options) {
        layout->options = *options;
    }
    int width = layout->options.width;
    bow_grid_start(&layout->grid, field, width > 0 ? width / (1 + TABLE_GAP) + 1 : INT64_MAX,
                   width > 0 && width < TABLE_CELL_WIDTH ? width : TABLE_CELL_WIDTH, allocator,
                   printer->error);
    layout->columns =
        bow_allocate_zeroed(allocator, layout->grid.n_columns * (int64_t)sizeof *layout->columns);
    printer->status =
        layout->columns ? layout->grid.printer.status : BOW_FAIL_NO_MEMORY(printer->error);
}

static void release_layout(table_layout *layout) {
    bow_free(&layout->grid.text.allocator, layout->columns,
             layout->grid.n_columns * (int64_t)sizeof *layout->columns);
    bow_grid_release(&layout->grid);
}

/* ---- Choosing widths ---- */

/* Raises what the column asks for to suit the rows now in the grid. Half a number or a date is
 * worse than none, so those are not squeezed. */
static void measure_column(table_column *column, const bow_grid *grid, int64_t index) {
    int64_t values = 1;
    for (int64_t row = BOW_GRID_VALUES; row < grid->n_rows; row++) {
        values = bow_max(values, bow_grid_cell(grid, row, index).width);
    }
    int64_t name = bow_grid_cell(grid, BOW_GRID_NAMES, index).width;
    int64_t type = bow_min(bow_grid_cell(grid, BOW_GRID_TYPES, index).width, TABLE_TYPE_WIDTH);
    bool is_rigid = bow_scalar_writer_for(bow_grid_value_field(grid, index)) != NULL;
    column->wanted = bow_max(column->wanted, bow_max(values, bow_max(name, type)));
    column->least = bow_max(column->least, bow_min(column->wanted, TABLE_SQUEEZED_WIDTH));
    column->least = bow_max(column->least, is_rigid ? values : 0);
    column->is_numeric = bow_grid_is_numeric(grid, index);
}

/* Shows the first columns that fit when squeezed, and at least one. Returns the cells to spare. */
static int64_t choose_columns(table_layout *layout) {
    int64_t spare = layout->options.width + TABLE_GAP;
    int64_t marker = 0;
    for (layout->n_shown = 0; layout->n_shown < layout->grid.n_columns; layout->n_shown++) {
        table_column *column = &layout->columns[layout->n_shown];
        int64_t next_marker = layout->n_shown + 1 < layout->grid.all_columns ? TABLE_GAP + 1 : 0;
        int64_t room = spare - TABLE_GAP - next_marker;
        if (column->least > room && layout->n_shown > 0) {
            break;
        }
        column->width = bow_max(bow_min(column->least, room), 1);
        spare -= TABLE_GAP + column->width;
        marker = next_marker;
    }
    return spare - marker;
}

static void share_spare_cells(table_layout *layout, int64_t spare) {
    for (int64_t before = 0; spare != before;) {
        before = spare;
        for (int64_t i = 0; i < layout->n_shown && spare > 0; i++) {
            if (layout->columns[i].width < layout->columns[i].wanted) {
                layout->columns[i].width++;
                spare--;
            }
        }
    }
}

static void choose_widths(table_layout *layout) {
    layout->n_shown = layout->grid.n_columns;
    for (int64_t i = 0; i < layout->n_shown; i++) {
        measure_column(&layout->columns[i], &layout->grid, i);
        layout->columns[i].width = bow_min(layout->columns[i].wanted, TABLE_ALIGNED_WIDTH);
    }
    if (layout->options.width > 0) {
        share_spare_cells(layout, choose_columns(layout));
    }
}

/* ---- Printing ---- */

#define TABLE_BOLD "\x1b[1m"
#define TABLE_FAINT "\x1b[2m"
#define TABLE_PLAIN "\x1b[0m"

static void set_table_style(table_layout *layout, const char *style) {
    bow_print(layout->printer, layout->options.color && style ? style : "");
}

static void pay_blanks(table_layout *layout) {
    bow_print_repeated(layout->printer, ' ', layout->blanks);
    layout->blanks = 0;
}

static void print_table_cell(table_layout *layout, int64_t row, int64_t index) {
    const table_column *column = &layout->columns[index];
    bow_cell cell = bow_grid_cell(&layout->grid, row, index);
    bow_string text = bow_grid_text(&layout->grid, cell);
    bool is_cut =
        cell.width > column->width && (layout->options.width > 0 || row == BOW_GRID_TYPES);
    int64_t width = is_cut ? bow_string_clip(&text, column->width - 1) + 1 : cell.width;
    int64_t padding = bow_max(column->width - width, 0);
    const char *style = row == BOW_GRID_NAMES ? TABLE_BOLD : cell.is_faint ? TABLE_FAINT : NULL;
    layout->blanks += column->is_numeric ? padding : 0;
    if (cell.size > 0) {
        pay_blanks(layout);
        set_table_style(layout, style);
        bow_print_bytes(layout->printer, text.data, text.size);
        bow_print(layout->printer, is_cut ? BOW_ELLIPSIS : "");
        set_table_style(layout, style ? TABLE_PLAIN : NULL);
    }
    layout->blanks += (column->is_numeric ? 0 : padding) + TABLE_GAP;
}

static void end_table_line(table_layout *layout) {
    layout->blanks = 0;
    bow_print(layout->printer, "\n");
}

static void print_table_row(table_layout *layout, int64_t row) {
    for (int64_t i = 0; i < layout->n_shown; i++) {
        print_table_cell(layout, row, i);
    }
    if (layout->n_shown < layout->grid.all_columns && layout->options.width >= TABLE_GAP + 2) {
        pay_blanks(layout);
        bow_print(layout->printer, BOW_ELLIPSIS);
    }
    end_table_line(layout);
}

static void print_table_heading(table_layout *layout) {
    print_table_row(layout, BOW_GRID_NAMES);
    print_table_row(layout, BOW_GRID_TYPES);
    set_table_style(layout, TABLE_FAINT);
    for (int64_t i = 0; i < layout->n_shown; i++) {
        pay_blanks(layout);
        for (int64_t cell = 0; cell < layout->columns[i].width; cell++) {
            bow_print(layout->printer, "\xE2\x94\x80");
        }
        layout->blanks = TABLE_GAP;
    }
    set_table_style(layout, TABLE_PLAIN);
    end_table_line(layout);
}

/* Prints the rows in the grid and clears it. A heading comes first if the columns are new. */
static void print_table_page(table_layout *layout) {
    bow_printer *printer = layout->printer;
    if (printer->status == BOW_OK) {
        printer->status = layout->grid.printer.status;
    }
    if (printer->status == BOW_OK && layout->grid.n_columns > 0) {
        int64_t shown_before = layout->n_shown;
        choose_widths(layout);
        if (layout->n_shown != shown_before) {
            print_table_heading(layout);
        }
        for (int64_t row = BOW_GRID_VALUES; row < layout->grid.n_rows; row++) {
            print_table_row(layout, row);
        }
    }
    bow_grid_clear(&layout->grid);
}

/* The table's size, where that cannot be seen. */
static void print_table_footer(table_layout *layout, int64_t rows, bool is_partial) {
    if (is_partial || layout->n_shown < layout->grid.all_columns) {
        set_table_style(layout, TABLE_FAINT);
        bow_printer line = *layout->printer;
        line.sink = NULL;
        size_t start = bow_clip_start(&line, layout->grid.cell_width);
        bow_print_grid_shape(&line, &layout->grid, rows, layout->n_shown);
        bow_clip_end(&line, start, layout->grid.cell_width);
        layout->printer->status = line.status;
        set_table_style(layout, TABLE_PLAIN);
        end_table_line(layout);
    }
}

bow_status bow_table_print(bow_buffer *out, const bow_table *table,
                           const bow_print_options *options, bow_error *error) {
    bow_printer printer = bow_printer_start(out, error);
    table_layout layout;
    start_layout(&layout, &printer, table->field, options);
    bool is_partial = bow_grid_add_table(&layout.grid, table, layout.options.max_rows);
    print_table_page(&layout);
    print_table_footer(&layout, table->length, is_partial);
    release_layout(&layout);
    out->size -= printer.status == BOW_OK; /* the last newline */
    return bow_printer_end(&printer);
}

/* ---- Streaming ---- */

static void print_table_batch(table_layout *layout, const bow_array *batch) {
    bow_grid *grid = &layout->grid;
    for (int64_t row = 0; row < batch->length && bow_printer_goes_on(layout->printer); row++) {
        bow_grid_add_row(grid, batch, row);
        if (grid->n_rows - BOW_GRID_VALUES == TABLE_PAGE_ROWS ||
            grid->text.size > TABLE_PAGE_BYTES) {
            print_table_page(layout);
        }
    }
    /* Only the first page waits for more rows to measure. */
    if (layout->n_shown > 0) {
        print_table_page(layout);
    }
}

bow_status bow_reader_write_table(bow_sink *sink, bow_reader *reader,
                                  const bow_print_options *options, bow_error *error) {
    bow_buffer text = {.allocator = sink->options.allocator};
    bow_printer printer = bow_printer_start_sink(&text, sink, &sink->options, error);
    table_layout layout;
    start_layout(&layout, &printer, bow_reader_field(reader), options);
    int64_t rows = 0;
    bow_status reading = BOW_OK;
    while (bow_printer_drain(&printer)) {
        const bow_array *batch = NULL;
        reading = bow_reader_next(&batch, reader, error);
        if (!batch) {
            break;
        }
        rows = bow_saturating_add(rows, batch->length);
        if (layout.grid.n_columns > 0) {
            print_table_batch(&layout, batch);
        }
        bow_array_release(batch);
    }
    print_table_page(&layout);
    if (reading == BOW_OK) {
        print_table_footer(&layout, rows, layout.grid.n_columns == 0);
    } else if (bow_printer_drain(&printer)) {
        printer.status = reading;
    }
    release_layout(&layout);
    return bow_printer_finish_sink(&printer);
}
