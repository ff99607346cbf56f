"""Zones, nanoseconds, and pandas' times."""

import copy
import itertools
import operator
import pickle
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import bowstring as bow
from bowstring.temporal import NanoDatetime, NanoTime, NanoTimedelta

BERLIN = ZoneInfo("Europe/Berlin")
SUMMER_ENDS = 1_603_587_600  # 2020-10-25 01:00 UTC


def ticks(series):
    return pa.array(series).cast(pa.int64()).to_pylist()


@pytest.mark.parametrize("nanosecond", [0, 7])
def test_the_repeated_hour(nanosecond):
    instants = [(SUMMER_ENDS + shift) * 10**9 + nanosecond for shift in (-1800, 1800)]
    values = bow.Series("x", instants, "timestamp[ns, tz=Europe/Berlin]").to_list()
    assert [(v.hour, v.minute, v.fold) for v in values] == [(2, 30, 0), (2, 30, 1)]
    assert all(value.tzinfo is BERLIN for value in values)
    assert ticks(bow.Series("x", values, "timestamp[ns, tz=UTC]")) == instants
    assert [pickle.loads(pickle.dumps(value, 4)).fold for value in values] == [0, 1]


@pytest.mark.parametrize(
    ("name", "zone"),
    [
        ("UTC", ZoneInfo("UTC")),
        ("Etc/GMT+5", ZoneInfo("Etc/GMT+5")),
        ("+05:30", timezone(timedelta(minutes=330))),
        ("-0030", timezone(timedelta(minutes=-30))),
        ("-08", timezone(timedelta(hours=-8))),
    ],
)
def test_zones(name, zone):
    (value,) = bow.Series("x", pa.array([-1], pa.timestamp("s", name))).to_list()
    assert repr(value) == repr(datetime(1969, 12, 31, 23, 59, 59, tzinfo=UTC).astimezone(zone))


def test_a_tzinfo_without_an_offset_is_naive():
    class Unknown(tzinfo):
        def utcoffset(self, _):
            return None

    assert ticks(bow.Series.timestamp("x", [datetime(1970, 1, 1, tzinfo=Unknown())])) == [0]


@pytest.mark.parametrize("kind", ["timestamp[ns]", "timestamp[ns, tz=+01:00]", "duration[ns]"])
def test_nanoseconds_survive(kind):
    numbers = [-(2**63), -1001, -1000, -1, 0, 1, 999, 1000, 2**63 - 1]
    values = bow.Series("x", numbers, kind).to_list()
    assert [getattr(value, "nanosecond", None) for value in values] == [
        n % 1000 or None for n in numbers
    ]
    assert ticks(bow.Series("x", values)) == numbers
    assert all(a < b for a, b in itertools.pairwise(values))
    assert len(set(values)) == len(numbers)


SAMPLES = [
    (
        NanoDatetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC, nanosecond=6),
        datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC),
        "2020-01-02 03:04:05.000000006+00:00",
    ),
    (NanoTime(3, 4, 5, 7, nanosecond=6), time(3, 4, 5, 7), "03:04:05.000007006"),
    (NanoTimedelta(-1, nanosecond=6), timedelta(-1), "-1 day, 0:00:00.000000006"),
    (NanoTimedelta(0, 0, 7, nanosecond=6), timedelta(0, 0, 7), "0:00:00.000007006"),
]


@pytest.mark.parametrize(("fine", "coarse", "text"), SAMPLES)
def test_printing_copying_and_comparing(fine, coarse, text):
    assert str(fine) == f"{fine}" == text
    copies = [pickle.loads(pickle.dumps(fine, protocol)) for protocol in range(6)]
    copies += [copy.copy(fine), copy.deepcopy(fine)]
    copies.append(eval(repr(fine).replace("datetime.timezone", "timezone")))
    assert {(type(c), c.nanosecond, c == fine, hash(c)) for c in copies} == {
        (type(fine), 6, True, hash(fine))
    }
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        compare = getattr(operator, name)
        assert (compare(fine, coarse), compare(coarse, fine)) == (compare(1, 0), compare(0, 1))
    assert fine != text
    with pytest.raises(AttributeError):
        fine.nanosecond = 1


def test_without_nanoseconds_it_is_the_standard_value():
    assert {NanoDatetime(2020, 1, 1)} == {datetime(2020, 1, 1)}
    assert str(NanoDatetime(2020, 1, 1)) == "2020-01-01 00:00:00"
    with pytest.raises(ValueError, match="nanosecond"):
        NanoTime(nanosecond=1000)
    with pytest.raises(TypeError):
        sorted([NanoDatetime(2020, 1, 1), datetime(2020, 1, 1, tzinfo=UTC)])


def test_arithmetic_keeps_nanoseconds():
    start = datetime(2020, 1, 1, tzinfo=UTC)
    span = NanoTimedelta(nanosecond=600)
    later = span + start
    assert (
        later
        == NanoDatetime(2020, 1, 1, tzinfo=UTC) + span
        == NanoDatetime(2020, 1, 1, tzinfo=UTC, nanosecond=600)
    )
    assert later + span == NanoDatetime(2020, 1, 1, 0, 0, 0, 1, UTC, nanosecond=200)
    assert later - span == start
    assert (later - start, start - later) == (span, -span)
    assert -span == timedelta() - span == NanoTimedelta(microseconds=-1, nanosecond=400)
    assert abs(-span) == +span == span + span - span
    assert span
    assert span.total_seconds() == 6e-7
    kept = [later + timedelta(1), later.replace(year=1), later.astimezone(BERLIN), later.timetz()]
    assert [value.nanosecond for value in kept] == [600] * 4
    assert later.time() == NanoTime().replace(nanosecond=600)


def test_a_subclass_with_a_bad_nanosecond():
    odd = type("Odd", (datetime,), {"nanosecond": 1000})
    with pytest.raises(bow.InvalidError, match=r"row 0: .*nanosecond is not from 0 to 999"):
        bow.Series("x", [odd(2020, 1, 1)])
    plain = type("Plain", (datetime,), {})
    assert ticks(bow.Series("x", [plain(1970, 1, 1, microsecond=5)])) == [5]


def test_pandas_values():
    stamps = [pd.NaT, pd.Timestamp(-1, tz="Europe/Berlin"), pd.NA]
    series = bow.Series("x", stamps)
    assert pa.array(series).equals(pa.array([None, -1, None], pa.timestamp("ns", "Europe/Berlin")))
    assert series[1] == stamps[1]
    assert ticks(bow.Series("x", [pd.Timedelta(-1), pd.NaT])) == [-1, None]
    assert bow.Series("x", [pd.NA, "a", pd.NaT]).to_list() == [None, "a", None]


def test_pandas_values_beyond_the_standard_classes():
    far = 10**12
    values = [pd.Timestamp(np.datetime64(far, "s"))]
    assert ticks(bow.Series("x", values, "timestamp[s]")) == [far]
    spans = [pd.Timedelta(np.timedelta64(n, "s")) for n in (5, far * 1000)]
    assert ticks(bow.Series("x", spans, "duration[s]")) == [5, far * 1000]
