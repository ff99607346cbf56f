/* The strict level's rules for decimals, times and dates. */
#include "validate/checks.h"

enum { STRICT_SECONDS_PER_DAY = 86400, STRICT_MILLISECONDS_PER_DAY = 86400000 };

/* Whether the magnitude of a decimal is above `most`. This is a subtraction, in which the borrow
 * that comes in turns a negative value's complement into its negation. */
BOW_SPECIALIZE bool decimal_exceeds(const void *values, int32_t width, int64_t row,
                                    const bow_decimal *most) {
    int n_words = (width + 7) / 8;
    uint64_t words[4];
    for (int i = 0; i < n_words; i++) {
        int64_t index = row * n_words + (BOW_HOST_IS_BIG_ENDIAN ? n_words - 1 - i : i);
        words[i] = (uint64_t)bow_int_at(values, width / n_words, index);
    }
    bool borrow = words[n_words - 1] >> 63;
    uint64_t sign = -(uint64_t)borrow;
    for (int i = 0; i < n_words; i++) {
        uint64_t word = words[i] ^ sign;
        borrow = (word > most->words[i]) | ((word == most->words[i]) & borrow);
    }
    return borrow;
}

BOW_SPECIALIZE int64_t find_long_decimal(const bow_array *node, int32_t width, bow_decimal most) {
    int64_t row = 0;
    while (row < node->length && (!decimal_exceeds(node->buffers[0], width, row, &most) ||
                                  bow_array_is_null(node, row))) {
        row++;
    }
    return row;
}

static bow_status check_decimals(const bow_array *node, bow_error *error) {
    int32_t precision = node->field->type.precision;
    char digits[BOW_DECIMAL_DIGITS];
    bow_decimal most;
    bow_decimal_parse(&most, (bow_string){memset(digits, '9', sizeof digits), (size_t)precision});
    int64_t row = 0;
    switch (node->field->width) {
    case 4: row = find_long_decimal(node, 4, most); break;
    case 8: row = find_long_decimal(node, 8, most); break;
    case 16: row = find_long_decimal(node, 16, most); break;
    default: row = find_long_decimal(node, 32, most); break;
    }
    if (row == node->length) {
        return BOW_OK;
    }
    bow_decimal_print(digits, bow_array_decimal(node, row));
    return BOW_FAIL_AT_ROW(error, row,
                           "the unscaled decimal %s has more digits than its precision, %" PRId32,
                           digits, precision);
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
