/* Tables in HTML. */
#include "text/grid.h"
#include "text/width.h"

enum { HTML_COLUMNS = 100, HTML_CELL_WIDTH = 100 };

static void print_html_text(bow_printer *printer, bow_string text) {
    for (size_t i = 0; i < text.size; i++) {
        switch (text.data[i]) {
        case '&': bow_print(printer, "&amp;"); break;
        case '<': bow_print(printer, "&lt;"); break;
        case '>': bow_print(printer, "&gt;"); break;
        case '"': bow_print(printer, "&quot;"); break;
        case '\'': bow_print(printer, "&#39;"); break;
        default: bow_print_bytes(printer, &text.data[i], 1);
        }
    }
}

static void print_html_row(bow_printer *printer, const bow_grid *grid, int64_t row) {
    bool is_heading = row == BOW_GRID_NAMES;
    bow_print(printer, "<tr>");
    for (int64_t i = 0; i < grid->n_columns; i++) {
        bow_cell cell = bow_grid_cell(grid, row, i);
        bow_print(printer, is_heading ? "<th" : "<td");
        bow_print(printer, " style=\"text-align:");
        bow_print(printer, bow_grid_is_numeric(grid, i) ? "right" : "left");
        bow_print(printer, cell.is_faint ? ";opacity:0.6\">" : "\">");
        print_html_text(printer, bow_grid_text(grid, cell));
        bow_print(printer, is_heading ? "</th>" : "</td>");
    }
    if (grid->n_columns < grid->all_columns) {
        bow_print(printer, "<td>" BOW_ELLIPSIS "</td>");
    }
    bow_print(printer, "</tr>\n");
}

static void print_html_table(bow_printer *printer, const bow_grid *grid, int64_t rows,
                             bool is_partial) {
    /* The classes keep a notebook from reading text between dollar signs as mathematics. */
    bow_print(printer, "<table class=\"bowstring tex2jax_ignore mathjax_ignore\">\n");
    if (is_partial || grid->n_columns < grid->all_columns) {
        bow_print(printer, "<caption style=\"caption-side:bottom;text-align:left\">");
        bow_print_grid_shape(printer, grid, rows, grid->n_columns);
        bow_print(printer, "</caption>\n");
    }
    bow_print(printer, "<thead>\n");
    print_html_row(printer, grid, BOW_GRID_NAMES);
    print_html_row(printer, grid, BOW_GRID_TYPES);
    bow_print(printer, "</thead>\n<tbody>\n");
    for (int64_t row = BOW_GRID_VALUES; row < grid->n_rows; row++) {
        print_html_row(printer, grid, row);
    }
    bow_print(printer, "</tbody>\n</table>");
}

bow_status bow_table_print_html(bow_buffer *out, const bow_table *table,
                                const bow_print_options *options, bow_error *error) {
    bow_grid grid;
    bow_grid_start(&grid, table->field, HTML_COLUMNS, HTML_CELL_WIDTH, &out->allocator, error);
    bool is_partial = bow_grid_add_table(&grid, table, options ? options->max_rows : 0);
    bow_printer printer = bow_printer_start(out, error);
    printer.status = grid.printer.status;
    if (printer.status == BOW_OK) {
        print_html_table(&printer, &grid, table->length, is_partial);
    }
    bow_grid_release(&grid);
    return bow_printer_end(&printer);
}
