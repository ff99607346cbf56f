"""NumPy arrays and scalars, other buffers, and to_numpy."""

import array
import ctypes
import gc
import tracemalloc
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import bowstring as bow

NUMBERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
TIMES = ["M8[D]", *(f"{kind}8[{unit}]" for kind in "Mm" for unit in ("s", "ms", "us", "ns"))]


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1)


LAYOUTS = {
    "plain": lambda values: values,
    "strided": lambda values: values[1::3],
    "reversed": lambda values: values[::-1],
    "swapped": lambda values: values.astype(values.dtype.newbyteorder())[::2],
    "broadcast": lambda values: np.broadcast_to(values[3], 5),
    "unaligned": unaligned,
    "empty": lambda values: values[:0],
}


@pytest.mark.parametrize("dtype", NUMBERS + TIMES)
def test_arrays_agree_with_pyarrow(dtype):
    whole = (np.arange(40_000) % 251 - 100).astype(dtype)
    if dtype in TIMES:
        whole[4] = "NaT"
    for name, layout in LAYOUTS.items():
        values = layout(whole)
        plain = np.array(values, dtype)
        series = bow.Series("x", values)
        assert pa.array(series).equals(pa.array(plain)), name
        np.testing.assert_array_equal(series.to_numpy(), plain, strict=True)


@pytest.mark.parametrize("kind", [None, "float64"])
def test_no_python_object_is_made(kind):
    values = np.arange(1000, 200_000)[::2]
    tracemalloc.start()
    bow.Series("x", values, kind)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(values)


def test_an_array_is_copied():
    values = np.arange(3)
    series = bow.Series("x", values)
    values[:] = 9
    assert series.to_list() == [0, 1, 2]


def test_any_nonzero_byte_is_true():
    assert bow.Series("x", np.array([0, 2], "u1").view("?")).to_list() == [False, True]


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        (array.array("h", [1, -2]), pa.int16(), [1, -2]),
        (b"ab", pa.uint8(), [97, 98]),
        (memoryview(array.array("d", [1, 2, 3]))[::-2], pa.float64(), [3, 1]),
        ((ctypes.c_int32.__ctype_be__ * 2)(1, -2), pa.int32(), [1, -2]),
        (np.array(["a", "é"]), pa.string(), ["a", "é"]),
        (np.array(["a", "é"], "T"), pa.string(), ["a", "é"]),
        (np.array([b"a"]), pa.binary(), [b"a"]),
        (np.array([1, None], object), pa.int64(), [1, None]),
        (np.array([1.5], np.longdouble), pa.float64(), [1.5]),
        (np.array(["1969", "NaT"], "M8[Y]"), pa.date32(), [date(1969, 1, 1), None]),
        (np.array(["1600-03"], "M8[M]"), pa.date32(), [date(1600, 3, 1)]),
        (np.array([-1], "M8[W]"), pa.date32(), [date(1969, 12, 25)]),
        (np.array([1], "M8[h]"), pa.timestamp("s"), [datetime(1970, 1, 1, 1)]),
        (np.array([3], "m8[10ms]"), pa.duration("ms"), [timedelta(milliseconds=30)]),
        (np.array([-(10**6)], "m8[ps]"), pa.duration("ns"), [timedelta(microseconds=-1)]),
        (np.array([2], "m8[D]"), pa.duration("s"), [timedelta(2)]),
    ],
)
def test_other_buffers(values, kind, expected):
    assert pa.array(bow.Series("x", values)).equals(pa.array(expected, kind))


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        (np.array([-1, 2], ">i2"), "int64", [-1, 2]),
        (np.array([2**63], "u8"), "float64", [2.0**63]),
        (np.array([2], "f2"), "uint8", [2]),
        (np.array([-7]), "decimal32(3, 1)", [Decimal("-7.0")]),
        (np.array([1]), "date32", [date(1970, 1, 2)]),
        (np.array([1, "NaT"], "m8[s]"), "duration[ns]", [timedelta(seconds=1), None]),
        (np.array([True]), pa.bool8(), [True]),
        (np.array([5, 5]), "dictionary<values=int8, indices=int8>", [5, 5]),
        (np.array([[1, 2]]), "list<int8>", [[1, 2]]),
        (np.array([[1, 2]]), "fixed_size_list<float32>[2]", [[1, 2]]),
    ],
)
def test_arrays_as_another_type(values, kind, expected):
    assert bow.Series("x", values, kind).to_list() == expected


@pytest.mark.parametrize(
    ("values", "kind", "message"),
    [
        (np.array([1, 1.5]), "int64", "row 1: cannot convert 1.5 to int64"),
        (np.array([1, np.nan]), "int64", "row 1: cannot convert nan to int64"),
        (np.array([1, -300]), "int8", "row 1: cannot convert -300 to int8"),
        (np.array([1, 2**63], "u8"), "int64", f"row 1: cannot convert {2**63} to int64"),
        (np.array([1, 2**53 + 1]), "float64", "row 1: .*rounded"),
        (np.array([[1, 1], [1, 300]]), "fixed_size_list<int8>[2]", "row 1: cannot convert 300"),
        (np.array([[1, 1]]), "fixed_size_list<int8>[3]", "row 0: .*its length is 2, not 3"),
        (np.array([[1, 1]]), "int64", "row 0: .*its type is numpy.ndarray"),
        (np.array([True]), "int8", "row 0: cannot convert True to int8"),
        (np.array([1]), "string", "row 0: .*its type is numpy.int64"),
        (np.array([0, 1], "M8[ns]"), "timestamp[us]", "row 1: .*000000001.*below the unit"),
        (np.array(["9999-01-01"], "M8[s]"), "timestamp[ns]", "row 0: .*9999.*out of range"),
        (np.array([0], "M8[s]"), "timestamp[s, tz=UTC]", "it is naive"),
        (np.array([0], "M8[s]"), "date32", "its type is numpy.datetime64"),
        (np.array([0], "M8[s]"), "int64", "its type is numpy.datetime64"),
        (np.array([2**31], "M8[D]"), None, "out of range"),
        (np.array([2**62], "M8[Y]"), None, "out of range"),
        (np.array([2**62], "m8[h]"), None, "out of range"),
        (np.array([1], "m8[as]"), None, "below the unit"),
        (np.array([1], "m8[M]"), None, "numpy.timedelta64"),
        (np.array([1j]), None, "numpy.complex128"),
        (np.zeros(1, "i4,f8"), None, "numpy.void"),
        (np.ma.array([1, 2], mask=[0, 1]), pa.field("x", pa.int64(), False), "row 1: .*nullable"),
        (np.array(1), None, "expected an iterable"),
        (np.int64(1), None, "expected an iterable"),
        (np.datetime64(1, "s"), None, "expected an iterable"),
        (np.str_("ab"), None, "expected an iterable"),
        ([np.array(1)], None, "row 0: "),
    ],
)
def test_refusals(values, kind, message):
    with pytest.raises((TypeError, bow.InvalidError), match=f"column 'x'.*{message}"):
        bow.Series("x", values, kind)


@pytest.mark.skipif(np.finfo(np.longdouble).nmant <= 52, reason="long double is double here")
def test_a_long_double_is_not_rounded():
    with pytest.raises(bow.InvalidError, match="rounded"):
        bow.Series("x", np.array([1], np.longdouble) / 3)


@pytest.mark.parametrize("dtype", ["?", ">i4", "f8", "M8[D]", "m8[us]", "U2", "O"])
def test_a_mask_becomes_nulls(dtype):
    values = np.ma.array(np.arange(6).astype(dtype), mask=[0, 1, 0, 0, 0, 1])[::-1]
    assert bow.Series("x", values).to_list() == values.tolist()
    assert bow.Series("x", [values]).to_list() == [values.tolist()]
    assert bow.Series("x", np.ma.array(values.data)).null_count == 0


def test_what_is_under_a_mask_is_not_checked():
    assert bow.Series("x", np.ma.masked_invalid([1, np.nan]), "int8").to_list() == [1, None]


@pytest.mark.parametrize(
    "values",
    [
        np.arange(24, dtype="f4").reshape(2, 3, 4),
        np.arange(24).reshape(2, 3, 4).transpose(2, 0, 1)[::-1],
        np.ma.masked_greater(np.arange(6).reshape(2, 3), 3).T,
        np.eye(3, dtype=bool),
        np.zeros((2, 0)),
        np.zeros((0, 2)),
    ],
)
def test_more_axes_are_lists_of_a_fixed_size(values):
    series = bow.Series("x", values)
    assert pa.array(series).type.list_size == values.shape[1]
    assert series.to_list() == values.tolist()
    back = series.to_numpy()
    assert (back.shape, back.dtype, back.tolist()) == (values.shape, values.dtype, values.tolist())


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([np.bool_(True), False], pa.array([True, False])),
        ([np.int8(-1), np.uint64(2), 3], pa.array([-1, 2, 3])),
        ([np.int8(1), np.float16(0.5), np.float32(2), np.float64(3)], pa.array([1, 0.5, 2, 3])),
        ([np.str_("a")], pa.array(["a"])),
        ([np.datetime64("NaT", "D"), np.datetime64(1, "D")], pa.array([None, 1], pa.date32())),
        ([np.datetime64(1, "s"), np.datetime64(1, "ns")], pa.array([10**9, 1], pa.timestamp("ns"))),
        ([np.timedelta64(1, "ms")], pa.array([1000], pa.duration("us"))),
        ([np.array([1, 2]), None, [3]], pa.array([[1, 2], None, [3]])),
    ],
)
def test_scalars(values, expected):
    assert pa.array(bow.Series("x", values)).equals(expected)


@pytest.mark.parametrize("kind", ["int8", "uint64", "float16", "timestamp[us]", "duration[s]"])
def test_to_numpy_shares_memory(kind):
    series = bow.Series("x", [1, 2, 3], kind)[1:]
    values = series.to_numpy()
    assert values.ctypes.data == pa.array(series).buffers()[1].address
    with pytest.raises(ValueError, match="WRITEABLE"):
        values.flags.writeable = True
    del series
    gc.collect()
    assert values.astype("i8").tolist() == [2, 3]


@pytest.mark.parametrize(
    ("kind", "value"), [("int64", 2**63 - 1), ("float32", 0.5), ("bool", True), (pa.bool8(), True)]
)
def test_to_numpy_masks_nulls(kind, value):
    values = bow.Series("x", [value, None], kind).to_numpy()
    assert isinstance(values, np.ma.MaskedArray)
    assert values.tolist() == [value, None]


def test_to_numpy_joins_chunks():
    for chunks in ([], [[1], [], [None, 3]]):
        column = pa.chunked_array(chunks, pa.int16())
        values = bow.from_arrow(pa.table({"x": column}), copy=False)["x"].to_numpy()
        assert (values.dtype, values.tolist()) == (np.int16, column.to_pylist())


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["a", None], None),
        ([[1, 2], [3, 4]], None),
        ([[1, 2], None], "fixed_size_list<int8>[2]"),
        ([Decimal(1)], None),
        ([None], None),
    ],
)
def test_to_numpy_gives_objects_for_the_rest(values, kind):
    result = bow.Series("x", values, kind).to_numpy()
    assert (result.dtype, result.shape, result.tolist()) == (object, (len(values),), values)


def test_to_numpy_never_turns_a_value_into_nat():
    with pytest.raises(bow.InvalidError, match=r"column 'x', row 1: .*NaT"):
        bow.Series.timestamp("x", [0, -(2**63)]).to_numpy()


def test_numpy_takes_a_series_without_making_objects():
    series = bow.Series("x", [1, 2], "float32")
    shared = np.asarray(series, copy=False)
    assert shared.dtype == np.float32
    assert np.shares_memory(shared, series.to_numpy())
    assert np.array(series).flags.writeable
    assert np.asarray(series, "i1").tolist() == [1, 2]
    assert np.mean(series) == 1.5


@pytest.mark.parametrize(
    ("values", "kind"), [([2**62 + 1, None], "int64"), ([[1, None]], "fixed_size_list<int8>[2]")]
)
def test_numpy_is_shown_the_nulls_of_a_series(values, kind):
    assert np.asarray(bow.Series("x", values, kind)).tolist() == values


@pytest.mark.parametrize(
    ("values", "dtype"), [([1, None], None), ([True], None), (["a"], None), ([1], "f4")]
)
def test_numpy_is_told_when_a_series_needs_a_copy(values, dtype):
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(bow.Series("x", values), dtype, copy=False)
