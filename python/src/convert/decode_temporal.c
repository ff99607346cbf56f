/* Dates, times, timestamps and durations as Python values. */
#include "calendar.h"
#include "decoder.h"

/* The dates in a column tend to repeat, and to lie within 90 years. */
enum { DATE_MEMO_SIZE = 32768 };
enum { MOST_TIMEDELTA_DAYS = 999999999 };

static const char outside_years[] = "it is outside the years 1 to 9999";

static PyObject *refuse_slot(job *work, const bow_array *array, int64_t index, const char *target,
                             const char *reason) {
    const bow_type *type = &array->field->type;
    const char *unit = type->id == BOW_TYPE_DATE32   ? "days"
                       : type->id == BOW_TYPE_DATE64 ? "ms"
                                                     : bow_time_unit_name(type->unit);
    refuse(work, "cannot convert the %s of %lld %s to a Python %s: %s", bow_type_name(type->id),
           (long long)bow_array_int(array, index), unit, target, reason);
    return NULL;
}

/* Each case divides by a constant, which is many times faster than by a variable. */
static inline moment moment_at(const bow_array *array, int64_t index) {
    int64_t ticks = bow_int_at(array->buffers[0], array->field->width, index);
    switch (array->field->type.unit) {
    case BOW_SECOND: return moment_from_ticks(ticks, 1);
    case BOW_MILLISECOND: return moment_from_ticks(ticks, 1000);
    case BOW_MICROSECOND: return moment_from_ticks(ticks, 1000000);
    default: return moment_from_ticks(ticks, NANOS_PER_SECOND);
    }
}

/* The standard class, or its subclass if there are digits below a microsecond. */
static inline PyTypeObject *class_for(job *work, moment value, PyTypeObject *standard,
                                      lookup subclass) {
    return value.nanoseconds % 1000 == 0 ? standard : (PyTypeObject *)job_import(work, subclass);
}

/* Completes an instance of class_for's class, and takes over the reference to it. */
static inline PyObject *with_nanosecond(job *work, PyObject *object, moment value) {
    if (!object || value.nanoseconds % 1000 == 0) {
        return object;
    }
    PyObject *name = job_import(work, NAME_NANOSECOND_SLOT);
    PyObject *nanosecond = name ? PyLong_FromLong(value.nanoseconds % 1000) : NULL;
    if (!nanosecond || PyObject_SetAttr(object, name, nanosecond) < 0) {
        Py_CLEAR(object);
    }
    Py_XDECREF(nanosecond);
    return object;
}

static inline PyObject *make_date(job *work, decoder *self, const bow_array *array, int64_t index) {
    int64_t days = bow_int_at(array->buffers[0], array->field->width, index);
    if (array->field->type.id == BOW_TYPE_DATE64) {
        int64_t rest;
        days = floor_divide(days, SECONDS_PER_DAY * 1000, &rest);
        if (rest != 0) {
            return refuse_slot(work, array, index, "date", "it is not a whole day");
        }
    }
    if (days < FIRST_DAY || days > LAST_DAY) {
        return refuse_slot(work, array, index, "date", outside_years);
    }
    memo_entry *entry = memo_find(self, NULL, days);
    if (!entry->value) {
        civil_date date = civil_from_days((int32_t)days);
        entry->value = work->datetime->Date_FromDate(date.year, date.month, date.day,
                                                     work->datetime->DateType);
    }
    return Py_XNewRef(entry->value);
}

static PyObject *make_time(job *work, decoder *Py_UNUSED(self), const bow_array *array,
                           int64_t index) {
    moment value = moment_at(array, index);
    if (value.seconds < 0 || value.seconds >= SECONDS_PER_DAY) {
        return refuse_slot(work, array, index, "time", "it is not within a day");
    }
    PyTypeObject *type = class_for(work, value, work->datetime->TimeType, NANO_TIME_CLASS);
    if (!type) {
        return NULL;
    }
    int second = (int)value.seconds;
    PyObject *time = work->datetime->Time_FromTime(second / 3600, second / 60 % 60, second % 60,
                                                   value.nanoseconds / 1000, Py_None, type);
    return with_nanosecond(work, time, value);
}

static PyObject *make_duration(job *work, decoder *Py_UNUSED(self), const bow_array *array,
                               int64_t index) {
    moment value = moment_at(array, index);
    int64_t second;
    int64_t days = floor_divide(value.seconds, SECONDS_PER_DAY, &second);
    if (days < -MOST_TIMEDELTA_DAYS || days > MOST_TIMEDELTA_DAYS) {
        return refuse_slot(work, array, index, "timedelta", "it is a billion days or more");
    }
    PyTypeObject *type = class_for(work, value, work->datetime->DeltaType, NANO_TIMEDELTA_CLASS);
    if (!type) {
        return NULL;
    }
    PyObject *delta =
        work->datetime->Delta_FromDelta((int)days, (int)second, value.nanoseconds / 1000, 0, type);
    return with_nanosecond(work, delta, value);
}

/* The datetime whose clock shows `value`, which must be in Python's range. */
static inline PyObject *new_datetime(job *work, moment value, PyObject *zone, int fold) {
    PyTypeObject *type = class_for(work, value, work->datetime->DateTimeType, NANO_DATETIME_CLASS);
    if (!type) {
        return NULL;
    }
    uint64_t since_first = (uint64_t)(value.seconds - (int64_t)FIRST_DAY * SECONDS_PER_DAY);
    civil_date date = civil_from_days((int32_t)(since_first / SECONDS_PER_DAY) + FIRST_DAY);
    int second = (int)(since_first % SECONDS_PER_DAY);
    PyObject *datetime = work->datetime->DateTime_FromDateAndTimeAndFold(
        date.year, date.month, date.day, second / 3600, second / 60 % 60, second % 60,
        value.nanoseconds / 1000, zone, fold, type);
    return with_nanosecond(work, datetime, value);
}

static inline bool is_in_range(int64_t seconds, int32_t offset) {
    return seconds >= (int64_t)FIRST_DAY * SECONDS_PER_DAY - offset &&
           seconds < (int64_t)(LAST_DAY + 1) * SECONDS_PER_DAY - offset;
}

/* With no zone, or one whose offset never changes. */
static inline PyObject *make_timestamp(job *work, decoder *self, const bow_array *array,
                                       int64_t index) {
    moment value = moment_at(array, index);
    if (!is_in_range(value.seconds, self->offset_seconds)) {
        return refuse_slot(work, array, index, "datetime", outside_years);
    }
    value.seconds += self->offset_seconds;
    return new_datetime(work, value, self->zone ? self->zone : Py_None, 0);
}

/* The zone's fromutc sets `fold` in the hour that repeats when summer time ends. */
static PyObject *make_zoned(job *work, decoder *self, const bow_array *array, int64_t index) {
    moment value = moment_at(array, index);
    if (!is_in_range(value.seconds, 0)) {
        return refuse_slot(work, array, index, "datetime", outside_years);
    }
    moment coarse = {value.seconds, value.nanoseconds / 1000 * 1000};
    PyObject *utc = new_datetime(work, coarse, self->zone, 0);
    PyObject *local =
        utc ? PyObject_CallMethodOneArg(self->zone, work->found[NAME_FROMUTC], utc) : NULL;
    Py_XDECREF(utc);
    if (!local && PyErr_ExceptionMatches(PyExc_OverflowError)) {
        PyErr_Clear();
        return refuse_slot(work, array, index, "datetime", outside_years);
    }
    if (local && coarse.nanoseconds != value.nanoseconds) {
        value.seconds = clock_of_datetime(local).seconds;
        Py_SETREF(local, new_datetime(work, value, self->zone, PyDateTime_DATE_GET_FOLD(local)));
    }
    return local;
}

DEFINE_FILL(date)
DEFINE_FILL(time)
DEFINE_FILL(duration)
DEFINE_FILL(timestamp)
DEFINE_FILL(zoned)

static bool load_zone(job *work, decoder *self, const char *name) {
    PyObject *find = job_import(work, ZONE_FROM_NAME);
    if (!find || !job_import(work, NAME_FROMUTC) || !job_import(work, NAME_UTCOFFSET)) {
        return false;
    }
    PyObject *text = name_to_object(bow_string_from(name));
    self->zone = text ? PyObject_CallOneArg(find, text) : NULL;
    if (self->zone == Py_None) {
        Py_CLEAR(self->zone);
        refuse(work, "the time zone %R is neither in this system's database nor in tzdata", text);
    }
    Py_XDECREF(text);
    PyObject *offset =
        self->zone ? PyObject_CallMethodOneArg(self->zone, work->found[NAME_UTCOFFSET], Py_None)
                   : NULL;
    if (!offset) {
        return false;
    }
    if (PyObject_TypeCheck(offset, work->datetime->DeltaType)) {
        self->offset_seconds = (int32_t)span_of_timedelta(offset).seconds;
    } else {
        self->fill = fill_zoned;
    }
    Py_DECREF(offset);
    return true;
}

bool temporal_decoder_prepare(job *work, decoder *self, const bow_field *field) {
    if (!job_import_datetime(work)) {
        return false;
    }
    switch (field->type.id) {
    case BOW_TYPE_DATE32:
    case BOW_TYPE_DATE64:
        self->fill = fill_date;
        return memo_reserve(self, Py_MIN(self->rows / 4, DATE_MEMO_SIZE));
    case BOW_TYPE_TIMESTAMP:
        self->fill = fill_timestamp;
        return !field->type.timezone || load_zone(work, self, field->type.timezone);
    case BOW_TYPE_DURATION: self->fill = fill_duration; return true;
    default: self->fill = fill_time; return true;
    }
}
