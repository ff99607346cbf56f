/* Rows as cells of text, which the table printers lay out. */
#ifndef BOW_TEXT_GRID_H
#define BOW_TEXT_GRID_H

#include "text/printer.h"

#include <bowstring/text.h>

/* Rows 0 and 1 hold the columns' names and types. */
enum { BOW_GRID_NAMES, BOW_GRID_TYPES, BOW_GRID_VALUES };

typedef struct bow_cell {
    size_t start; /* in the grid's text */
    int32_t size;
    int16_t width;
    bool is_faint; /* a type, a null, or the mark of rows left out */
} bow_cell;

typedef struct bow_grid {
    const bow_field *field;
    int64_t all_columns;
    int64_t n_columns; /* the first ones, which alone have cells */
    int64_t n_rows;
    int64_t cell_width;
    bow_buffer cells;
    bow_buffer text;
    bow_printer printer; /* into `text`; it holds the grid's status */
} bow_grid;

/* Starts with the names and types. Cells are cut at `cell_width`, which must fit an int16_t. */
void bow_grid_start(bow_grid *grid, const bow_field *field, int64_t max_columns, int cell_width,
                    const bow_allocator *allocator, bow_error *error);

void bow_grid_add_row(bow_grid *grid, const bow_array *array, int64_t index);

/* Adds all the rows or, past `max_rows`, the first and last. Returns whether it left any out. */
bool bow_grid_add_table(bow_grid *grid, const bow_table *table, int64_t max_rows);

/* Keeps only the names and types. */
void bow_grid_clear(bow_grid *grid);

void bow_grid_release(bow_grid *grid);

/* The type of the values in a column, behind any dictionary or runs. */
const bow_field *bow_grid_value_field(const bow_grid *grid, int64_t column);

/* Whether the column holds numbers, which line up on the right. */
bool bow_grid_is_numeric(const bow_grid *grid, int64_t column);

/* Such as "1000 rows, 16 columns (7 shown)". */
void bow_print_grid_shape(bow_printer *printer, const bow_grid *grid, int64_t rows,
                          int64_t shown_columns);

static inline bow_cell bow_grid_cell(const bow_grid *grid, int64_t row, int64_t column) {
    return ((const bow_cell *)grid->cells.data)[row * grid->n_columns + column];
}

static inline bow_string bow_grid_text(const bow_grid *grid, bow_cell cell) {
    return (bow_string){grid->text.data + cell.start, (size_t)cell.size};
}

#endif
