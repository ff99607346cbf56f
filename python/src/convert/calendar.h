/* The Gregorian calendar, and arithmetic on counts of time. */
#ifndef BOWSTRING_PYTHON_CONVERT_CALENDAR_H
#define BOWSTRING_PYTHON_CONVERT_CALENDAR_H

#include "job.h"

#define SECONDS_PER_DAY 86400
#define NANOS_PER_SECOND 1000000000

/* 0001-01-01 and 9999-12-31, the ends of Python's range, in days since 1970. */
#define FIRST_DAY (-719162)
#define LAST_DAY 2932896

/* Years that start in March have the leap day last, and repeat every 400. */
#define DAYS_FROM_MARCH_OF_YEAR_0 719468
#define DAYS_PER_400_YEARS 146097

typedef struct civil_date {
    int year;
    int month;
    int day;
} civil_date;

/* Days since 1970 of a date in the years 1 to 9999. */
static inline int32_t days_from_civil(civil_date date) {
    uint32_t is_early = date.month <= 2;
    uint32_t year = (uint32_t)date.year - is_early;
    uint32_t month = (uint32_t)date.month + 12 * is_early - 3;
    uint32_t century = year / 100;
    uint32_t days = year * 1461 / 4 - century + century / 4 + (153 * month + 2) / 5;
    return (int32_t)days + date.day - 1 - DAYS_FROM_MARCH_OF_YEAR_0;
}

/* The date of a day from FIRST_DAY to LAST_DAY. */
static inline civil_date civil_from_days(int32_t days) {
    uint32_t quarters = 4 * (uint32_t)(days + DAYS_FROM_MARCH_OF_YEAR_0) + 3;
    uint32_t century = quarters / DAYS_PER_400_YEARS;
    uint32_t in_century = quarters % DAYS_PER_400_YEARS | 3;
    uint32_t day_of_year = in_century % 1461 / 4;
    uint32_t month = (5 * day_of_year + 2) / 153;
    uint32_t is_early = month >= 10;
    return (civil_date){(int)(100 * century + in_century / 1461 + is_early),
                        (int)(month + 3 - 12 * is_early),
                        (int)(day_of_year - (153 * month + 2) / 5 + 1)};
}

/* Division by a positive number that rounds down, so that `*rest` is never negative. */
static inline int64_t floor_divide(int64_t value, int64_t divisor, int64_t *rest) {
    int64_t remainder = value % divisor;
    *rest = remainder < 0 ? remainder + divisor : remainder;
    return value / divisor - (remainder < 0);
}

/* An instant or a span. */
typedef struct moment {
    int64_t seconds;
    int32_t nanoseconds; /* from 0 to 999,999,999, also when `seconds` is negative */
} moment;

/* A count of ticks, of which a second has `per_second`: a billion at most. */
static inline moment moment_from_ticks(int64_t ticks, int64_t per_second) {
    int64_t rest;
    int64_t seconds = floor_divide(ticks, per_second, &rest);
    return (moment){seconds, (int32_t)(rest * (NANOS_PER_SECOND / per_second))};
}

/* ---- The fields of Python's objects, which take no account of zones or subclasses ---- */

static inline int32_t days_of_date(PyObject *date) {
    return days_from_civil((civil_date){PyDateTime_GET_YEAR(date), PyDateTime_GET_MONTH(date),
                                        PyDateTime_GET_DAY(date)});
}

static inline moment clock_of_datetime(PyObject *datetime) {
    int second = PyDateTime_DATE_GET_HOUR(datetime) * 3600 +
                 PyDateTime_DATE_GET_MINUTE(datetime) * 60 + PyDateTime_DATE_GET_SECOND(datetime);
    return (moment){(int64_t)days_of_date(datetime) * SECONDS_PER_DAY + second,
                    PyDateTime_DATE_GET_MICROSECOND(datetime) * 1000};
}

static inline moment clock_of_time(PyObject *time) {
    int second = PyDateTime_TIME_GET_HOUR(time) * 3600 + PyDateTime_TIME_GET_MINUTE(time) * 60 +
                 PyDateTime_TIME_GET_SECOND(time);
    return (moment){second, PyDateTime_TIME_GET_MICROSECOND(time) * 1000};
}

static inline moment span_of_timedelta(PyObject *delta) {
    int64_t days = PyDateTime_DELTA_GET_DAYS(delta);
    return (moment){days * SECONDS_PER_DAY + PyDateTime_DELTA_GET_SECONDS(delta),
                    PyDateTime_DELTA_GET_MICROSECONDS(delta) * 1000};
}

#endif
