/* Dates and times as text, over the whole range of their integers. */
#include "text/digits.h"
#include "text/scalar.h"

enum { SECONDS_IN_DAY = 86400, DAYS_IN_400_YEARS = 146097, DAYS_FROM_MARCH_0000_TO_1970 = 719468 };

/* Rounds down, so that the remainder is never negative. */
static inline int64_t divide_down(uint32_t *remainder, int64_t value, int64_t divisor) {
    int64_t rest = value % divisor;
    *remainder = (uint32_t)(rest < 0 ? rest + divisor : rest);
    return value / divisor - (rest < 0);
}

/* The cases let the compiler divide by constants. */
static inline int64_t whole_seconds(uint32_t *fraction, int64_t value, bow_time_unit unit) {
    switch (unit) {
    case BOW_SECOND: return divide_down(fraction, value, 1);
    case BOW_MILLISECOND: return divide_down(fraction, value, 1000);
    case BOW_MICROSECOND: return divide_down(fraction, value, 1000000);
    default: return divide_down(fraction, value, 1000000000);
    }
}

static inline char *put_quote_if(char *to, bool wanted) {
    *to = '"';
    return to + wanted;
}

/* Three numbers below 100, as in 12:34:56. */
static inline char *put_three_pairs(char *to, uint64_t a, uint64_t b, uint64_t c, char separator) {
    uint64_t digits = bow_split_pairs(a | b << 16 | c << 32) | BOW_EIGHT_ZEROS;
    uint64_t separators = (uint64_t)separator << 16 | (uint64_t)separator << 40;
    bow_store_le64(to, (digits & 0xFFFF) | (digits & 0xFFFF0000) << 8 | digits >> 32 << 48 |
                           separators);
    return to + 8;
}

/* Years are counted from March, which puts the leap day last, and makes the months' lengths repeat
 * every 153 days. A year outside 0000 to 9999 has a sign. */
static char *put_civil_date(char *to, int64_t days) {
    uint32_t day = 0;
    int64_t era = divide_down(&day, days + DAYS_FROM_MARCH_0000_TO_1970, DAYS_IN_400_YEARS);
    uint32_t century = (4 * day + 3) / DAYS_IN_400_YEARS;
    uint32_t quarter_days = (4 * day + 3) % DAYS_IN_400_YEARS | 3;
    uint32_t day_of_year = quarter_days % 1461 / 4;
    uint32_t month = (5 * day_of_year + 2) / 153;
    uint32_t day_of_month = (5 * day_of_year + 2) % 153 / 5 + 1;
    uint32_t is_next_year = month >= 10;
    int64_t year = 400 * era + 100 * century + quarter_days / 1461 + is_next_year;

    month += 3 - 12 * is_next_year;
    if (BOW_LIKELY(year >= 0 && year <= 9999)) {
        to = bow_put_pair(to, (uint32_t)year / 100);
        return put_three_pairs(to, (uint32_t)year % 100, month, day_of_month, '-');
    }
    uint64_t centuries = bow_magnitude(year) / 100;
    *to++ = year < 0 ? '-' : '+';
    to = centuries < 100 ? bow_put_pair(to, centuries) : bow_put_uint(to, centuries);
    return put_three_pairs(to, bow_magnitude(year) % 100, month, day_of_month, '-');
}

/* All the digits that the unit has. */
static char *put_second_fraction(char *to, uint32_t fraction, bow_time_unit unit) {
    if (unit == BOW_SECOND) {
        return to;
    }
    *to++ = '.';
    if (unit == BOW_NANOSECOND) {
        *to++ = (char)('0' + fraction / BOW_TEN_TO_THE_8);
        return bow_put_padded(to, fraction % BOW_TEN_TO_THE_8, 8);
    }
    return bow_put_padded(to, fraction, 3 * (int)unit);
}

/* Safe validation lets through times past the end of the day, so hours can have many digits. */
static char *put_clock(char *to, uint64_t seconds) {
    uint64_t hours = seconds / 3600;
    if (hours > 99) {
        to = bow_put_uint(to, hours / 100);
    }
    return put_three_pairs(to, hours % 100, seconds / 60 % 60, seconds % 60, ':');
}

static char *put_date_and_time(char *to, int64_t value, bow_time_unit unit, bool as_json) {
    uint32_t fraction = 0;
    uint32_t seconds = 0;
    int64_t days = divide_down(&seconds, whole_seconds(&fraction, value, unit), SECONDS_IN_DAY);
    to = put_civil_date(to, days);
    *to++ = as_json ? 'T' : ' ';
    return put_second_fraction(put_clock(to, seconds), fraction, unit);
}

char *bow_put_date(char *to, const bow_array *array, int64_t index, bool as_json) {
    int64_t value = bow_int_at(array->buffers[0], array->field->width, index);
    uint32_t milliseconds = 0;
    int64_t days = array->field->type.id == BOW_TYPE_DATE32
                       ? value
                       : divide_down(&milliseconds, value, SECONDS_IN_DAY * 1000);
    to = put_quote_if(to, as_json);
    to = milliseconds == 0 ? put_civil_date(to, days)
                           : put_date_and_time(to, value, BOW_MILLISECOND, as_json);
    return put_quote_if(to, as_json);
}

char *bow_put_timestamp(char *to, const bow_array *array, int64_t index, bool as_json) {
    const bow_type *type = &array->field->type;
    int64_t value = ((const int64_t *)array->buffers[0])[index];
    to = put_date_and_time(put_quote_if(to, as_json), value, type->unit, as_json);
    if (type->timezone) {
        *to++ = 'Z';
    }
    return put_quote_if(to, as_json);
}

char *bow_put_time(char *to, const bow_array *array, int64_t index, bool as_json) {
    bow_time_unit unit = array->field->type.unit;
    int64_t value = bow_int_at(array->buffers[0], array->field->width, index);
    uint64_t per_second = (uint64_t)bow_time_unit_per_second(unit);
    to = bow_put_sign(put_quote_if(to, as_json), value < 0);
    to = put_clock(to, bow_magnitude(value) / per_second);
    to = put_second_fraction(to, (uint32_t)(bow_magnitude(value) % per_second), unit);
    return put_quote_if(to, as_json);
}

char *bow_put_duration(char *to, const bow_array *array, int64_t index, bool as_json) {
    bow_time_unit unit = array->field->type.unit;
    int64_t value = ((const int64_t *)array->buffers[0])[index];
    if (!as_json) {
        return bow_put_text(bow_put_int(to, value), bow_time_unit_name(unit));
    }
    uint64_t per_second = (uint64_t)bow_time_unit_per_second(unit);
    to = bow_put_text(to, value < 0 ? "\"-PT" : "\"PT");
    to = bow_put_uint(to, bow_magnitude(value) / per_second);
    to = put_second_fraction(to, (uint32_t)(bow_magnitude(value) % per_second), unit);
    return bow_put_text(to, "S\"");
}
