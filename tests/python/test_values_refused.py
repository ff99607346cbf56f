"""Values that cannot convert exactly, input that misbehaves, and what failures leave behind."""

import _thread
import collections
import contextlib
import gc
import itertools
import operator
import sys
import sysconfig
import threading
import tracemalloc
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest

import bowstring as bow
from bowstring import InvalidError, LimitError
from bowstring.temporal import NanoDatetime, NanoTime, NanoTimedelta

NOON = datetime(2020, 1, 1, 12)
AWARE = NOON.replace(tzinfo=UTC)

# A type (or a first value, to infer one from), a bad value, the exception and its reason.
REFUSALS = [
    ("int64", 1.5, InvalidError, "not a whole number"),
    ("int64", float("nan"), InvalidError, "not a whole number"),
    ("int64", float("inf"), InvalidError, "out of range"),
    ("int64", 2.0**63, InvalidError, "out of range"),
    ("int64", 2**63, InvalidError, "out of range"),
    ("int64", -(2**63) - 1, InvalidError, "out of range"),
    ("int64", True, TypeError, "its type is bool"),
    ("int64", "1", TypeError, "its type is str"),
    ("int8", 128, InvalidError, "out of range"),
    ("int32", -(2**31) - 1, InvalidError, "out of range"),
    ("uint8", 256, InvalidError, "out of range"),
    ("uint64", -1, InvalidError, "out of range"),
    ("uint64", 2**64, InvalidError, "out of range"),
    ("bool", 1, TypeError, "its type is int"),
    ("null", 0, TypeError, "its type is int"),
    ("float64", 2**53 + 1, InvalidError, "rounded"),
    ("float64", 2**64 - 1, InvalidError, "rounded"),
    ("float64", 2**100 + 1, InvalidError, "rounded"),
    ("float64", Decimal("0.1"), TypeError, "Decimal"),
    ("float32", 2**24 + 1, InvalidError, "rounded"),
    ("float32", 1e39, InvalidError, "out of range"),
    ("float16", 2049, InvalidError, "rounded"),
    ("float16", 1e5, InvalidError, "out of range"),
    ("decimal128(5, 2)", Decimal("0.001"), InvalidError, "rounded"),
    ("decimal128(5, 2)", Decimal("1E-999999999"), InvalidError, "rounded"),
    ("decimal128(5, 2)", Decimal("1E+999999999"), InvalidError, "too many digits"),
    ("decimal128(5, 2)", Decimal("7" * 100), InvalidError, "too many digits"),
    ("decimal128(5, 2)", 1000, InvalidError, "too many digits"),
    ("decimal128(5, -2)", 150, InvalidError, "rounded"),
    ("decimal128(5, 2)", Decimal("NaN"), InvalidError, "not finite"),
    ("decimal128(5, 2)", Decimal("-Infinity"), InvalidError, "not finite"),
    ("decimal128(5, 2)", 0.5, TypeError, "its type is float"),
    ("string", "a\ud800", InvalidError, "lone surrogate"),
    ("large_string", "😀\udfff", InvalidError, "lone surrogate"),
    ("string_view", "\ud83d\ude00", InvalidError, "lone surrogate"),
    ("string", b"a", TypeError, "its type is bytes"),
    ("binary", "a", TypeError, "its type is str"),
    ("fixed_size_binary[2]", b"abc", InvalidError, "its length is 3"),
    ("date32", NOON, TypeError, "its type is datetime.datetime"),
    ("date64", datetime(2020, 1, 1), TypeError, "its type is datetime.datetime"),
    ("date32", 2**31, InvalidError, "out of range"),
    ("date64", 1, InvalidError, "not a whole day"),
    ("timestamp[us]", date(2020, 1, 1), TypeError, "its type is datetime.date"),
    ("timestamp[us]", 1.0, TypeError, "its type is float"),
    ("timestamp[us]", 2**63, InvalidError, "out of range"),
    ("timestamp[ns]", AWARE, InvalidError, "it is aware"),
    ("timestamp[us, tz=UTC]", NOON, InvalidError, "it is naive"),
    ("timestamp[ns]", datetime(1677, 9, 21), InvalidError, "out of range"),
    ("timestamp[ns]", datetime(2262, 4, 11, 23, 47, 16, 854776), InvalidError, "out of range"),
    ("timestamp[s]", NOON.replace(microsecond=1000), InvalidError, "below the unit"),
    ("timestamp[us]", NanoDatetime(2020, 1, 1, nanosecond=1), InvalidError, "below the unit"),
    ("time64[us]", NanoTime(nanosecond=1), InvalidError, "below the unit"),
    ("time64[us]", time(1, tzinfo=UTC), InvalidError, "it is aware"),
    ("time32[s]", 86_400, InvalidError, "not within a day"),
    ("time64[ns]", -1, InvalidError, "not within a day"),
    ("duration[us]", timedelta.max, InvalidError, "out of range"),
    ("duration[us]", NanoTimedelta(nanosecond=1), InvalidError, "below the unit"),
    ("month_interval", (1, 1, 0), InvalidError, "not months alone"),
    ("day_time_interval", (0, 1, 1), InvalidError, "not days and milliseconds"),
    ("day_time_interval", (0, 0, 2**31 * 10**6), InvalidError, "out of range"),
    ("month_day_nano_interval", (2**31, 0, 0), InvalidError, "out of range"),
    ("month_day_nano_interval", (0.5, 0, 0), TypeError, "not all integers"),
    ("month_day_nano_interval", (1, 2), TypeError, "not a tuple of"),
    ("list<string>", "ab", TypeError, "its type is str"),
    ("list<string>", {"a": 1}, TypeError, "its type is dict"),
    ("fixed_size_list<int8>[2]", [1], InvalidError, "its length is 1, not 2"),
    ("struct<a: int8>", {"b": 1}, InvalidError, "its key 'b' is not one of the fields"),
    ("struct<a: int8>", (1, 2), InvalidError, "its length is 2, not 1"),
    ("struct<a: int8, a: int8>", {"a": 1}, InvalidError, "duplicate names"),
    ("dense_union<a: int8=0>", 128, TypeError, "none of its members"),
    ("dictionary<values=int8, indices=int8>", 128, InvalidError, "out of range"),
    ([1], 2**63, InvalidError, "out of range"),
    ([0.5], 2**53 + 1, InvalidError, "rounded"),
    ([1], True, TypeError, "its type is bool"),
    ([True], 1, TypeError, "its type is int"),
    ([1], "a", TypeError, "its type is str"),
    ([Decimal(1)], 0.5, TypeError, "its type is float"),
    ([Decimal(1)], 10**76, InvalidError, "too many digits"),
    ([date(2020, 1, 1)], NOON, TypeError, "its type is datetime.datetime"),
    ([NOON], 1, TypeError, "its type is int"),
    ([NOON], AWARE, InvalidError, "it is aware"),
    ([AWARE], NOON, InvalidError, "it is naive"),
    ([NanoDatetime(2020, 1, 1, nanosecond=1)], datetime.max, InvalidError, "out of range"),
    ([uuid.UUID(int=1)], b"x" * 16, TypeError, "its type is bytes"),
    ([[1]], 1, TypeError, "its type is int"),
    ([{"a": 1}], [1], TypeError, "its type is list"),
    ([{"a": 1}], {1: 2}, TypeError, "takes a map type"),
]


@pytest.mark.parametrize(("start", "value", "exception", "reason"), REFUSALS, ids=ascii)
def test_a_refusal_names_column_row_and_value(start, value, exception, reason):
    first, kind = (start[0], None) if isinstance(start, list) else (None, start)
    with pytest.raises(exception, match=reason) as caught:
        bow.Series("qty", [first, None, value, None], kind)
    assert str(caught.value).startswith(f"column 'qty', row 2: cannot convert {value!r} to ")
    assert (caught.value.column, caught.value.row) == ("qty", 2)


def test_an_integer_is_checked_when_a_later_float_widens_the_column():
    with pytest.raises(InvalidError, match=f"row 0: cannot convert {2**53 + 1} to float64"):
        bow.Series("x", [2**53 + 1, 0.5])


@pytest.mark.parametrize("kind", ["int64", "float64", "decimal128(5, 2)", None])
def test_an_integer_too_long_to_print(kind):
    with pytest.raises(InvalidError, match="row 0: cannot convert <int>"):
        bow.Series("x", [10**5000], kind)


def test_a_long_value_is_cut_in_the_message():
    with pytest.raises(TypeError) as caught:
        bow.Series.int("x", ["a" * 10_000])
    assert len(str(caught.value)) < 300


@pytest.mark.parametrize(
    ("values", "kind", "message"),
    [
        ([[], None, [1], [2, "a"]], None, "column 'x', row 3: cannot convert 'a' to int64"),
        ([None, {"a": [{"b": 1}, {"b": "c"}]}], None, "column 'x.a.b', row 1: cannot convert 'c'"),
        ([None, [1, 300]], "fixed_size_list<int8>[2]", "row 1: cannot convert 300"),
        ([[1], [None]], "list<int8 not null>", "row 1: .* None to int8: the field is not nullable"),
        ([None, {}], "struct<a: int8 not null>", "column 'x.a', row 1: .*not nullable"),
        ([{}, {None: 1}], "map<string, int8>", "column 'x.key', row 1: .*not nullable"),
        ([{}, {"\ud800": 1}], None, "row 1: the key .* has a lone surrogate"),
        ([None, 1j], None, "row 1: cannot convert 1j to an inferred type: its type is complex"),
        ("abc", None, "column 'x': expected an iterable of values, not str"),
        ({"a": 1}, None, "expected an iterable of values, not dict"),
        (1, None, "expected an iterable of values, not int"),
    ],
)
def test_places_in_nested_values(values, kind, message):
    with pytest.raises((TypeError, InvalidError), match=message):
        bow.Series("x", values, kind)


def test_rows_that_are_refused():
    with pytest.raises(TypeError, match=r"^column 'b', row 1: cannot convert 'x' to int64"):
        bow.DataFrame.from_rows([{"b": 1}, {"b": "x"}])
    with pytest.raises(TypeError, match=r"^row 1: cannot convert None"):
        bow.DataFrame.from_rows([{"b": 1}, None])
    with pytest.raises(InvalidError, match=r"^row 0: .*its key 'c' is not one of the fields"):
        bow.DataFrame.from_rows([{"c": 1}], pa.schema([("b", pa.int8())]))


def test_columns_of_different_lengths():
    with pytest.raises(ValueError, match=r"'b'.*\b1\b"):
        bow.DataFrame({"a": [1, 2], "b": [1]})


def test_more_values_than_a_dictionary_can_index():
    with pytest.raises(LimitError, match="column 'x', row 128"):
        bow.Series("x", range(200), "dictionary<values=int16, indices=int8>")


@pytest.mark.parametrize(
    ("kind", "value", "reason"),
    [
        (pa.date32(), 2**31 - 1, "outside the years"),
        (pa.date32(), -719_163, "outside the years"),
        (pa.date64(), 1, "not a whole day"),
        (pa.time64("us"), 86_400 * 10**6, "not within a day"),
        (pa.time32("s"), -1, "not within a day"),
        (pa.timestamp("s"), 253_402_300_800, "outside the years"),
        (pa.timestamp("s"), -(2**63), "outside the years"),
        (pa.timestamp("s", "+01:00"), 253_402_300_799, "outside the years"),
        (pa.timestamp("s", "Europe/Berlin"), 253_402_300_799, "outside the years"),
        (pa.timestamp("s", "Europe/Berlin"), 2**63 - 1, "outside the years"),
        (pa.duration("s"), 86_400 * 10**9, "billion days"),
    ],
    ids=str,
)
def test_a_value_that_python_cannot_hold(kind, value, reason):
    storage = pa.int32() if kind.bit_width == 32 else pa.int64()
    chunks = [pa.array(numbers, storage).view(kind) for numbers in ([0] * 50, [None, value])]
    frame = bow.from_arrow(pa.table({"a": range(52), "x": pa.chunked_array(chunks)}), copy=False)
    column = frame["x"]
    for convert in (frame.to_dict, frame.to_rows, column.to_list, lambda: column[51]):
        with pytest.raises(InvalidError, match=f"^column 'x', row 51: .* {value} .*{reason}"):
            convert()


def test_a_nested_value_that_python_cannot_hold():
    kind = "list<struct<a: int8, b: date32>>"
    series = bow.Series("x", [[(1, 0)] * 3, None, [(1, 0), (1, 2**31 - 1)]], kind)
    with pytest.raises(InvalidError, match=r"^column 'x\.b', row 2: "):
        series.to_list()


@pytest.mark.parametrize("zone", ["Mars/Olympus", "../etc", "Europe", "+24:00"])
def test_an_unknown_zone(zone):
    series = bow.Series("x", pa.array([0], pa.timestamp("s", zone)))
    with pytest.raises(InvalidError, match="column 'x': the time zone"):
        series.to_list()


def test_duplicate_names_are_refused():
    frame = bow.from_arrow(pa.table([[1], [2]], names=["a", "a"]))
    nested = bow.Series("x", [(1, 2)], "struct<a: int8, a: int8>")
    for convert in (frame.to_dict, frame.to_rows, nested.to_list):
        with pytest.raises(InvalidError, match="duplicate name 'a'"):
            convert()


class Meddler:
    """An integer that runs `action` when it is read."""

    def __init__(self, action):
        self.action = action

    def __index__(self):
        self.action()
        return 1


@pytest.mark.skipif(sysconfig.get_config_var("Py_GIL_DISABLED") == 1, reason="reads a snapshot")
@pytest.mark.parametrize("kind", [None, "int64", "float64", "decimal128(9, 0)", "date32"])
@pytest.mark.parametrize("change", [list.clear, lambda values: values.extend(range(10_000))])
def test_a_list_changed_while_it_is_read(kind, change):
    values = [1000 + n for n in range(100)]
    values[5] = Meddler(lambda: change(values))
    with pytest.raises(RuntimeError, match="column 'x', row 5: the list changed size"):
        bow.Series("x", values, kind)


def test_inner_containers_changed_while_they_are_read():
    inner = [1000, None, 2000]
    row = {"a": inner, "b": 3000}
    inner[1] = Meddler(lambda: (inner.clear(), row.clear()))
    assert bow.Series("x", [row]).to_list() == [{"a": [1000, 1, 2000], "b": 3000}]


def test_lists_and_dicts_changed_by_another_thread():
    items, row = [1000] * 50, {"a": 1000}
    rows = [{"list": items, "dict": row} for _ in range(50)]
    done = threading.Event()

    def meddle():
        for n in itertools.takewhile(lambda _: not done.is_set(), itertools.count(1000)):
            items[:] = [n] * (n % 100)
            row.clear()
            row["a"] = n

    thread = threading.Thread(target=meddle)
    thread.start()
    try:
        for _ in range(100):
            for result in bow.DataFrame.from_rows(rows).to_rows():
                assert len(set(result["list"])) <= 1
    finally:
        done.set()
        thread.join()


def test_an_exception_from_a_value_or_an_iterator_is_kept():
    with pytest.raises(ZeroDivisionError):
        bow.Series("x", [1, Meddler(lambda: 1 / 0)])
    with pytest.raises(ZeroDivisionError):
        bow.Series("x", (1 / n for n in (1, 0)))


def nested(depth, wrap=lambda value: [value]):
    value = 1
    for _ in range(depth):
        value = wrap(value)
    return value


def holding_itself(container):
    container.extend([container] * 1000)
    return container


def dict_holding_itself():
    row = {}
    row.update(a=row, b=row)
    return row


@pytest.mark.parametrize(
    "make",
    [
        lambda: holding_itself([]),
        lambda: holding_itself(collections.deque()),
        lambda: holding_itself(type("Sub", (list,), {})()),
        dict_holding_itself,
        lambda: nested(63),
        lambda: nested(100_000),
        lambda: nested(100, lambda value: [value, value]),
        lambda: nested(5000, lambda value: {"a": value}),
    ],
)
def test_endless_nesting(make):
    with pytest.raises(LimitError, match=r"row 1: .*holds itself, or is nested more than 62"):
        bow.Series("x", [None, make()])
    with pytest.raises(TypeError, match="row 1"):
        bow.Series("x", [None, make()], "list<list<int8>>")


def test_the_deepest_inferred_type_can_be_read_back():
    frame = bow.DataFrame({"x": [nested(62)]})
    assert bow.read_ipc(bow.write_ipc(frame)).to_rows() == [{"x": nested(62)}]


def test_small_arrays_that_claim_to_be_huge():
    nulls = pa.Array.from_buffers(pa.null(), 2**62, [None])
    runs = pa.RunEndEncodedArray.from_arrays([2**62], [1])
    for array in (nulls, runs, pa.LargeListArray.from_arrays([0, 2**62], nulls)):
        series = bow.Series("x", array)
        frame = bow.DataFrame([series])
        for convert in (series.to_list, series.to_numpy, frame.to_dict, frame.to_rows):
            with pytest.raises(MemoryError):
                convert()
    assert bow.Series("x", runs)[2**62 - 1] == 1
    assert bow.Series("x", pa.DictionaryArray.from_arrays([2**61], nulls)).to_list() == [None]
    for values in (range(2**62), [range(2**62)], np.broadcast_to(np.int8(1), 2**62)):
        with pytest.raises(MemoryError):
            bow.Series("x", values)


LONG = 100_000


@pytest.mark.parametrize(
    "prepare",
    [
        lambda: bow.Series("x", range(LONG)).to_list,
        lambda: bow.Series("x", [range(LONG)]).to_list,
        lambda: bow.DataFrame({"x": range(LONG)}).to_rows,
        lambda: partial(bow.Series, "x", [1] * LONG),
        lambda: partial(bow.Series, "x", [Decimal(1)] * LONG),
        lambda: partial(bow.Series, "x", np.zeros(LONG)),
        lambda: partial(bow.Series, "x", itertools.islice(itertools.count(), LONG)),
        lambda: partial(bow.Series, "x", [nested(40, lambda value: [value, value])]),
        lambda: partial(bow.DataFrame.from_rows, [{"a": 1}] * LONG),
    ],
)
def test_ctrl_c_stops_a_conversion(prepare):
    # No bytecode runs between these two calls, so only the conversion can notice the signal.
    calls = map(operator.call, [_thread.interrupt_main, prepare()])
    finished = []
    with pytest.raises(KeyboardInterrupt):
        finished.extend(calls)
    assert finished == [None]
    assert gc.isenabled()


def test_the_collector_stays_off_if_it_was():
    gc.disable()
    try:
        bow.Series("x", [[1]]).to_list()
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_nothing_leaks():
    zone = ZoneInfo("Europe/Berlin")
    row = {
        "int": 10**10,
        "text": "é" * 20,
        "decimal": Decimal("1.5"),
        "id": uuid.UUID(int=1),
        "day": date(2020, 1, 1),
        "when": NanoDatetime(2020, 1, 1, tzinfo=zone, nanosecond=1),
        "list": [[10**11], None],
        "numpy": np.datetime64(1, "s"),
    }
    masked = np.ma.array([[1.5, 2.5]], mask=[[0, 1]])
    typed = [
        ([row["text"]] * 2, "dictionary<values=string, indices=int8>"),
        ([row["list"]] * 2, "run_end_encoded<run_ends: int16, values: list<list_view<int64>>>"),
        ([{row["text"]: row["int"]}], "map<string, sparse_union<a: int8=0, b: int64=1>>"),
        ([[(0,), (2**31 - 1,)]], "list<struct<a: date32>>"),
        (masked, None),
        (masked, "fixed_size_list<int8>[2]"),
        *(([None, value], kind) for kind, value, *_ in REFUSALS if isinstance(kind, str)),
        *(([*start, value], None) for start, value, *_ in REFUSALS if isinstance(start, list)),
    ]

    def convert_all():
        frame = bow.DataFrame.from_rows([row, row])
        frame.to_rows()
        frame.to_dict()
        for values, kind in typed:
            with contextlib.suppress(TypeError, InvalidError):
                bow.Series("x", values, kind).to_numpy()

    def measure(repeats):
        for _ in range(repeats):
            convert_all()
        gc.collect()
        # The interpreter keeps the last few thousand attribute names that were looked up.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        watched = [row, *row.values(), zone, masked, *(values[-1] for values, _ in typed)]
        # Small integers and the like are shared with the whole interpreter.
        counts = [n for n in map(sys.getrefcount, watched) if n < 100]
        return tracemalloc.get_traced_memory()[0], counts

    tracemalloc.start()
    try:
        memory_before, counts_before = measure(5)
        memory_after, counts_after = measure(100)
    finally:
        tracemalloc.stop()
    assert counts_after == counts_before
    assert memory_after - memory_before < 100 * 24  # less than one object for each repeat
