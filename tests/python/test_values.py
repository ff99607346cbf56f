"""Values to and from Python: every type beside pyarrow, inference, rows and sharing of objects."""

import collections
import decimal
import enum
import subprocess
import sys
import types
import uuid
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from random import Random
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bowstring as bow
from bowstring.temporal import NanoDatetime, NanoTime, NanoTimedelta
from kit import arrays


def comparable(value):
    """Tells 1 from 1.0 and True, and Decimal("1.0") from Decimal("1"); NaN equals itself."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if isinstance(value, tuple):
        return tuple(comparable(item) for item in value)
    return repr(value)


def check_beside_pyarrow(kind):
    rng = Random(0)
    stored = arrays.random_values(kind, 40, rng)
    array = arrays.build(kind, stored, rng)
    # pyarrow misreads a map whose entries have an offset: in to_pylist, and in as_py of a list.
    is_list_of_maps = pa.types.is_map(getattr(kind, "value_type", kind)) and "list" in str(kind)
    expected = stored if is_list_of_maps else [scalar.as_py() for scalar in array]
    series = bow.Series("x", array)
    assert comparable(series.to_list()) == comparable(expected)
    assert comparable([series[i] for i in range(len(series))]) == comparable(expected)
    rebuilt = pa.array(bow.Series("x", expected, kind))
    rebuilt.validate(full=True)
    assert rebuilt.type == kind
    assert comparable([scalar.as_py() for scalar in rebuilt]) == comparable(expected)


# pyarrow has no Python values for two of the intervals.
LEAVES = [k for k in arrays.LEAVES if k not in (pa.month_interval(), pa.day_time_interval())]


@pytest.mark.parametrize("kind", LEAVES, ids=str)
def test_each_type_agrees_with_pyarrow(kind):
    check_beside_pyarrow(kind)


@pytest.mark.parametrize("wrapper", arrays.WRAPPERS)
def test_each_type_inside_each_other(wrapper):
    wrap = arrays.WRAPPERS[wrapper]
    for kind in LEAVES:
        check_beside_pyarrow(wrap(kind))
    for inner in arrays.WRAPPERS.values():
        if arrays.can_wrap(wrapper, kind := inner(pa.int32())):
            check_beside_pyarrow(wrap(kind))


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("month_interval", [(-3, 0, 0), None, (2**31 - 1, 0, 0)]),
        ("day_time_interval", [(0, -3, -5_000_000), None, (0, 1, (2**31 - 1) * 10**6)]),
        ("month_day_nano_interval", [(1, -2, -(2**63)), None]),
        ("int8", [-128, 127]),
        ("uint32", [0, 2**32 - 1]),
        ("int64", [-(2**63), 2**63 - 1]),
        ("uint64", [0, 2**63, 2**64 - 1]),
        ("float16", [65504.0, float("-inf"), -0.0, 2.0**-24]),
        ("float32", [float("inf"), float("nan"), -0.0]),
        ("decimal256(76, 0)", [Decimal("9" * 76), Decimal("-" + "9" * 76)]),
        ("decimal32(3, 5)", [Decimal("0.00123"), Decimal("0.00000")]),
        ("date32", [date.min, date(1969, 12, 31), date.max]),
        ("date64", [date.min, date(1969, 12, 31), date.max]),
        ("timestamp[us]", [datetime.min, datetime(1969, 12, 31, 23, 59, 59, 1), datetime.max]),
        ("duration[ms]", [timedelta.min, timedelta(milliseconds=-1)]),
        ("time32[ms]", [time.min, time(23, 59, 59, 999_000)]),
        ("fixed_size_binary[0]", [b"", None]),
        ("fixed_size_list<int8>[0]", [[], None]),
        ("struct<>", [{}, None]),
        ("map<int8, list<string>>", [[(1, ["a"]), (1, None)], [], None]),
    ],
)
def test_the_ends_of_each_range(kind, values):
    assert comparable(bow.Series("x", values, kind).to_list()) == comparable(values)


def test_days_across_the_calendar():
    days = [date.fromordinal(n) for n in range(1, date.max.toordinal() + 1, 13)]
    days += [date(2000, 1, 1) + timedelta(n) for n in range(1500)]
    series = bow.Series("x", days)
    assert pa.array(series).equals(pa.array(days))
    assert series.to_list() == days


def test_every_character():
    characters = [chr(c) for c in range(sys.maxunicode + 1) if not 0xD800 <= c <= 0xDFFF]
    texts = ["".join(characters[i : i + 7]) for i in range(0, len(characters), 7)]
    texts += ["é" * n for n in range(140)] + ["a" * n + "語" for n in range(270)]
    series = bow.Series("x", texts)
    assert pa.array(series).equals(pa.array(texts))
    assert series.to_list() == texts


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.none() | st.text()))
def test_any_text(texts):
    assert bow.Series.string("x", texts).to_list() == texts


def test_text_is_left_as_it_was():
    text = "".join(["é語"] * 50)
    size = sys.getsizeof(text)
    bow.Series("x", [text])
    assert sys.getsizeof(text) == size


def test_text_longer_than_the_sample_suggests():
    texts = ["a"] * 1000
    texts[1] = "語" * 100_000
    texts[999] = "b" * 1_000_000
    assert bow.Series("x", texts).to_list() == texts


class Level(enum.IntEnum):
    LOW = 1


class Name(str):
    pass


BERLIN = ZoneInfo("Europe/Berlin")
NOON = datetime(2020, 1, 1, 12)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([], "null"),
        ([None, None], "null"),
        ([None, True], "bool"),
        ([1, None, Level.LOW], "int64"),
        ([1, 2.0], "float64"),
        ([2**63, 0.5], "float64"),
        ([0.5, 2**100], "float64"),
        (["a", Name("é")], "string"),
        ([b"a", bytearray(b"b"), memoryview(b"abcd")[::2]], "binary"),
        ([1, Decimal("1.5"), Decimal("1.250")], "decimal128(38, 3)"),
        ([10**37, Decimal("0.5")], "decimal256(76, 1)"),
        ([Decimal("1.5"), Decimal("0.00")], "decimal128(38, 2)"),
        ([Decimal("1E+5")], "decimal128(38, 0)"),
        ([Decimal("0.5"), 10**37], "decimal256(76, 1)"),
        ([uuid.UUID(int=7), None], "extension<arrow.uuid, fixed_size_binary[16]>"),
        ([date(1, 1, 1)], "date32"),
        ([time(1, 2)], "time64[us]"),
        ([time(1, 2), NanoTime(nanosecond=1)], "time64[ns]"),
        ([timedelta(-1)], "duration[us]"),
        ([timedelta(1), NanoTimedelta(nanosecond=1)], "duration[ns]"),
        ([NOON], "timestamp[us]"),
        ([NOON, NanoDatetime(2020, 1, 1, nanosecond=1)], "timestamp[ns]"),
        ([NOON.replace(tzinfo=UTC)], "timestamp[us, tz=UTC]"),
        ([NOON.replace(tzinfo=z) for z in (BERLIN, UTC)], "timestamp[us, tz=Europe/Berlin]"),
        ([NOON.replace(tzinfo=timezone(-timedelta(minutes=30)))], "timestamp[us, tz=-00:30]"),
        ([NOON.replace(tzinfo=timezone(timedelta(0, 1, 1)))], "timestamp[us, tz=UTC]"),
        ([[], None], "list<null>"),
        ([[], [1], None, [None, 2.5]], "list<float64>"),
        ([{"a": [{"b": 1}]}, None], "struct<a: list<struct<b: int64>>>"),
    ],
)
def test_inference(values, kind):
    series = bow.Series("x", values)
    assert pa.field(series.type).type == pa.field(bow.Series("x", [], kind).type).type
    assert series.to_list() == values


@pytest.mark.parametrize("wrap", [tuple, iter, collections.deque, lambda v: (x for x in v)])
def test_any_iterable(wrap):
    assert bow.Series("x", wrap([1, None, 3])).to_list() == [1, None, 3]


def test_any_sequence_or_mapping_inside():
    lists = [(1,), range(2), collections.deque([5])]
    assert bow.Series("x", lists).to_list() == [[1], [0, 1], [5]]
    rows = [types.MappingProxyType({"a": 1}), collections.ChainMap({}, {Name("a"): 2})]
    assert bow.Series("x", rows).to_list() == [{"a": 1}, {"a": 2}]


@pytest.mark.parametrize(
    ("kind", "given_values", "expected"),
    [
        ("int8", [2.0, -0.0], [2, 0]),
        ("float32", [2**24, 0.1], [2.0**24, 0.10000000149011612]),
        ("decimal64(5, 2)", [7, Decimal("1.500"), Decimal("0E+99")], ["7.00", "1.50", "0.00"]),
        ("date32", [-1], [date(1969, 12, 31)]),
        ("time64[ns]", [1001], [NanoTime(microsecond=1, nanosecond=1)]),
        ("timestamp[s]", [-1], [datetime(1969, 12, 31, 23, 59, 59)]),
        ("map<string, int8>", [{"a": 1}, [["b", 2]]], [[("a", 1)], [("b", 2)]]),
        ("struct<a: int8, b: int8>", [(1, 2), {"b": 3}], [{"a": 1, "b": 2}, {"a": None, "b": 3}]),
    ],
)
def test_other_forms_that_a_type_takes(kind, given_values, expected):
    if kind.startswith("decimal"):
        expected = [Decimal(text) for text in expected]
    assert comparable(bow.Series("x", given_values, kind).to_list()) == comparable(expected)


def test_a_union_takes_the_first_member_that_fits():
    kinds = [pa.float64(), pa.int8(), pa.int16(), pa.string()]
    kind = pa.dense_union([pa.field(str(k), k) for k in kinds])
    array = pa.array(bow.Series("x", [1, 300, 1.0, "a", 2**40], kind))
    assert array.type_codes.to_pylist() == [1, 2, 0, 3, 0]


def test_extensions():
    ids = [uuid.UUID(int=2**128 - 1), None, uuid.UUID(int=1)]
    assert pa.array(bow.Series("x", ids)).equals(pa.array(ids, pa.uuid()))
    assert bow.Series("x", pa.array(ids, pa.uuid())).to_list() == ids
    flags = pa.ExtensionArray.from_storage(pa.bool8(), pa.array([0, -3, None], pa.int8()))
    assert comparable(bow.Series("x", flags).to_list()) == comparable([False, True, None])
    assert pa.array(bow.Series("x", [True, False], pa.bool8())).storage.to_pylist() == [1, 0]
    assert bow.Series("x", ["{}"], pa.json_()).to_list() == ["{}"]


@pytest.mark.parametrize(
    ("storage", "value"),
    [
        ("string_view", "longer than twelve bytes"),
        ("binary_view", b"a"),
        ("list_view<int8>", [1]),
        ("large_list_view<extension<example.inner, string_view>>", ["a"]),
        ("dictionary<values=string_view, indices=int8>", "a"),
        ("run_end_encoded<run_ends: int16, values: string_view>", "a"),
    ],
)
def test_extensions_over_layouts_that_are_made_from_others(storage, value):
    kind = bow.DataType(f"extension<example.outer, {storage}>")
    column = bow.Series("x", [value, None], kind)
    assert (column.type, column.to_list()) == (kind, [value, None])


def test_decimals_ignore_the_context():
    values = [Decimal("123456789.123456789"), Decimal("1E-9")]
    with decimal.localcontext(prec=2, capitals=0):
        assert comparable(bow.Series("x", values).to_list()) == comparable(values)


@pytest.mark.parametrize("inner", ["int8", "string", "list<int8>", "fixed_size_list<int8>[2]"])
def test_required_children_of_a_null_get_zeros(inner):
    for kind in (f"struct<a: {inner} not null>", f"fixed_size_list<{inner} not null>[2]"):
        series = bow.Series("x", [None], kind)
        bow.from_arrow(bow.DataFrame([series]), validate="strict")
        assert series.to_list() == [None]


def test_what_lies_under_a_null_is_not_converted():
    days = pa.array([2**31 - 1, 0], pa.date32())
    mask = pa.array([True, False])
    epoch = date(1970, 1, 1)
    structs = pa.StructArray.from_arrays([days], ["a"], mask=mask)
    assert bow.Series("x", structs).to_list() == [None, {"a": epoch}]
    lists = pa.ListArray.from_arrays([0, 1, 2], days, mask=mask)
    assert bow.Series("x", lists).to_list() == [None, [epoch]]
    assert bow.Series("x", pa.DictionaryArray.from_arrays([1], days)).to_list() == [epoch]


ENCODINGS = [arrays.WRAPPERS["dictionary"], arrays.WRAPPERS["run_end"]]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_repeated_value_is_made_once(encoding):
    first, second = bow.Series("x", ["some text"] * 2, encoding(pa.string())).to_list()
    assert first is second


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_rows_never_share_a_list(encoding):
    first, second = bow.Series("x", [[1]] * 2, encoding(pa.list_(pa.int8()))).to_list()
    assert first == second == [1]
    assert first is not second


def test_chunks_with_different_dictionaries():
    chunks = [pa.array(words).dictionary_encode() for words in (["a", "b"], ["c", "a", "d"])]
    frame = bow.from_arrow(pa.table({"x": pa.chunked_array(chunks)}), copy=False)
    assert frame.to_dict() == {"x": ["a", "b", "c", "a", "d"]}


def test_a_dictionary_much_longer_than_its_rows():
    words = pa.array([str(n) for n in range(1000)])
    array = pa.DictionaryArray.from_arrays([0, 512, 0, 8], words)
    assert bow.Series("x", array).to_list() == ["0", "512", "0", "8"]


def test_rows_keep_keys_that_come_late_or_out_of_order():
    frame = bow.DataFrame.from_rows([{"a": 1}, {}, {"b": "x", "a": 2}, {"c": [1]}])
    assert frame.to_dict() == {
        "a": [1, None, 2, None],
        "b": [None, None, "x", None],
        "c": [None, None, None, [1]],
    }


def test_rows_agree_with_pyarrow():
    rows = [{"n": n, "s": {"t": str(n)} if n % 7 else None} for n in range(40_000)]
    frame = bow.DataFrame.from_rows(iter(rows))
    assert pa.table(frame).equals(pa.Table.from_pylist(rows))
    assert frame.to_rows() == rows


def test_rows_with_a_schema():
    schema = pa.schema([pa.field("a", pa.int8(), False), ("b", pa.string())], {"k": "v"})
    frame = bow.DataFrame.from_rows([{"a": 1}, (2, "x")], schema)
    assert pa.schema(frame).equals(schema, check_metadata=True)
    assert frame.to_rows() == [{"a": 1, "b": None}, {"a": 2, "b": "x"}]


@pytest.mark.parametrize("rows", [[], [{}, {}]])
def test_rows_without_columns(rows):
    assert bow.DataFrame.from_rows(rows).to_rows() == rows


def test_nothing_is_imported_until_it_is_needed():
    script = """
import sys, bowstring as bow
before = set(sys.modules)
rows = [{"a": 1, "b": [1.5], "c": "é", "d": b"", "e": True}]
assert bow.DataFrame.from_rows(rows).to_rows() == rows
try:
    bow.Series("x", [object()])
except TypeError:
    print(sorted(set(sys.modules) - before))
sys.modules["numpy"] = sys.modules["pandas"] = None
print(repr(bow.Series("x", bow.Series.timestamp("x", [1]).to_list())[0]))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.splitlines() == ["[]", "NanoDatetime(1970, 1, 1, 0, 0, nanosecond=1)"]
