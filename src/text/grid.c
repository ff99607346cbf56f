/* Rows as cells of text. */
#include "text/grid.h"

#include "base/math.h"
#include "text/escape.h"
#include "text/type_print.h"
#include "text/value_print.h"
#include "text/width.h"

static bool grid_has_columns(const bow_grid *grid) {
    return grid->field->type.id == BOW_TYPE_STRUCT;
}

static const bow_field *grid_column_field(const bow_grid *grid, int64_t column) {
    return grid_has_columns(grid) ? &grid->field->children[column] : grid->field;
}

static size_t start_cell(bow_grid *grid) {
    return bow_clip_start(&grid->printer, grid->cell_width);
}

static void end_cell(bow_grid *grid, size_t start, bool is_faint) {
    bow_printer *printer = &grid->printer;
    int64_t width = bow_clip_end(printer, start, grid->cell_width);
    bow_cell cell = {start, (int32_t)(grid->text.size - start), (int16_t)width, is_faint};
    if (printer->status == BOW_OK) {
        printer->status = bow_buffer_append(&grid->cells, &cell, sizeof cell, printer->error);
    }
}

void bow_grid_start(bow_grid *grid, const bow_field *field, int64_t max_columns, int cell_width,
                    const bow_allocator *allocator, bow_error *error) {
    *grid = (bow_grid){.field = field,
                       .n_rows = BOW_GRID_VALUES,
                       .cell_width = cell_width,
                       .cells.allocator = *allocator,
                       .text.allocator = *allocator};
    grid->printer = bow_printer_start(&grid->text, error);
    grid->all_columns = grid_has_columns(grid) ? field->n_children : 1;
    grid->n_columns = bow_min(grid->all_columns, max_columns);
    for (int64_t i = 0; i < grid->n_columns; i++) {
        size_t start = start_cell(grid);
        bow_print_safe(&grid->printer, grid_column_field(grid, i)->name);
        end_cell(grid, start, false);
    }
    for (int64_t i = 0; i < grid->n_columns; i++) {
        size_t start = start_cell(grid);
        bow_print_type(&grid->printer, grid_column_field(grid, i));
        end_cell(grid, start, true);
    }
}

void bow_grid_add_row(bow_grid *grid, const bow_array *array, int64_t index) {
    bool has_columns = grid_has_columns(grid) && !bow_array_is_null(array, index);
    for (int64_t i = 0; i < grid->n_columns; i++) {
        bow_slot slot = bow_array_resolve(has_columns ? &array->children[i] : array, index);
        size_t start = start_cell(grid);
        bow_print_value(&grid->printer, slot.array, slot.index);
        end_cell(grid, start, bow_array_is_null(slot.array, slot.index));
    }
    grid->n_rows++;
}

static void add_table_rows(bow_grid *grid, const bow_table *table, int64_t row, int64_t end) {
    for (; row < end && grid->printer.status == BOW_OK; row++) {
        bow_slot slot = bow_table_locate(table, row);
        bow_grid_add_row(grid, slot.array, slot.index);
    }
}

bool bow_grid_add_table(bow_grid *grid, const bow_table *table, int64_t max_rows) {
    if (grid->n_columns == 0) {
        return true;
    }
    if (max_rows <= 0 || table->length <= max_rows) {
        add_table_rows(grid, table, 0, table->length);
        return false;
    }
    add_table_rows(grid, table, 0, max_rows - max_rows / 2);
    for (int64_t i = 0; i < grid->n_columns; i++) {
        size_t start = start_cell(grid);
        bow_print(&grid->printer, BOW_ELLIPSIS);
        end_cell(grid, start, true);
    }
    grid->n_rows++;
    add_table_rows(grid, table, table->length - max_rows / 2, table->length);
    return true;
}

void bow_grid_clear(bow_grid *grid) {
    if (grid->n_rows > BOW_GRID_VALUES && grid->n_columns > 0 && grid->printer.status == BOW_OK) {
        grid->text.size = bow_grid_cell(grid, BOW_GRID_VALUES, 0).start;
        grid->cells.size = (size_t)(BOW_GRID_VALUES * grid->n_columns) * sizeof(bow_cell);
    }
    grid->n_rows = BOW_GRID_VALUES;
}

void bow_grid_release(bow_grid *grid) {
    bow_buffer_release(&grid->cells);
    bow_buffer_release(&grid->text);
}

const bow_field *bow_grid_value_field(const bow_grid *grid, int64_t column) {
    const bow_field *field = grid_column_field(grid, column);
    while (field->dictionary || field->type.id == BOW_TYPE_RUN_END) {
        field = field->dictionary ? field->dictionary : &field->children[1];
    }
    return field;
}

bool bow_grid_is_numeric(const bow_grid *grid, int64_t column) {
    bow_type_id id = bow_grid_value_field(grid, column)->type.id;
    return bow_type_is_integer(id) || bow_type_is_float(id) || bow_type_is_decimal(id) ||
           id == BOW_TYPE_DURATION;
}

void bow_print_grid_shape(bow_printer *printer, const bow_grid *grid, int64_t rows,
                          int64_t shown_columns) {
    bow_print_int(printer, rows);
    bow_print(printer, rows == 1 ? " row" : " rows");
    if (grid_has_columns(grid)) {
        bow_print(printer, ", ");
        bow_print_int(printer, grid->all_columns);
        bow_print(printer, grid->all_columns == 1 ? " column" : " columns");
    }
    if (shown_columns < grid->all_columns) {
        bow_print(printer, " (");
        bow_print_int(printer, shown_columns);
        bow_print(printer, " shown)");
    }
}
