/* The strict level's rules for decimals, times and dates. */
#include "validate/checks.h"

enum { STRICT_SECONDS_PER_DAY = 86400, STRICT_MILLISECONDS_PER_DAY = 86400000 };

static bow_status check_decimals(const bow_array *node, bow_error *error) {
    int32_t precision = node->field->type.precision;
    for (int64_t row = 0; row < node->length; row++) {
        if (!bow_array_is_null(node, row) &&
            !bow_decimal_fits(bow_array_decimal(node, row), precision)) {
            char digits[BOW_DECIMAL_DIGITS];
            bow_decimal_print(digits, bow_array_decimal(node, row));
            return BOW_FAIL_AT_ROW(
                error, row, "the unscaled decimal %s has more digits than its precision, %" PRId32,
                digits, precision);
        }
    }
    return BOW_OK;
}

static bow_status check_times(const bow_array *node, bow_error *error) {
    bow_time_unit unit = node->field->type.unit;
    int64_t day = STRICT_SECONDS_PER_DAY * bow_time_unit_per_second(unit);
    if (bow_kernels()->all_at_most(node->buffers[0], node->field->width, node->validity,
                                   node->length, day - 1)) {
        return BOW_OK;
    }
    for (int64_t row = 0; row < node->length; row++) {
        int64_t time = bow_array_int(node, row);
        if ((time < 0 || time >= day) && !bow_array_is_null(node, row)) {
            return BOW_FAIL_AT_ROW(error, row, "the time %" PRId64 " %s is outside a day", time,
                                   bow_time_unit_name(unit));
        }
    }
    return BOW_OK;
}

static bow_status check_whole_days(const bow_array *node, bow_error *error) {
    const int64_t *dates = node->buffers[0];
    for (int64_t row = 0; row < node->length; row++) {
        if (!bow_array_is_null(node, row) && dates[row] % STRICT_MILLISECONDS_PER_DAY != 0) {
            return BOW_FAIL_AT_ROW(error, row, "the date64 %" PRId64 " ms is not a whole day",
                                   dates[row]);
        }
    }
    return BOW_OK;
}

bow_status bow_check_value_rules(const bow_array *root, bow_error *error) {
    bow_type_id id = root->field->type.id;
    if (bow_type_is_decimal(id)) {
        return check_decimals(root, error);
    }
    if (id == BOW_TYPE_TIME32 || id == BOW_TYPE_TIME64) {
        return check_times(root, error);
    }
    if (id == BOW_TYPE_DATE64) {
        return check_whole_days(root, error);
    }
    for (int64_t i = 0; i < root->field->n_children; i++) {
        BOW_TRY(bow_blame_child(bow_check_value_rules(&root->children[i], error), root, i, error));
    }
    return BOW_OK;
}
