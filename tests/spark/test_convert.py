"""Each Arrow type, read as a task reads it. These need no cluster."""

import datetime as dt
import uuid
from decimal import Decimal

import pyarrow as pa
import pytest
from pyspark.sql import types as sql
from pyspark.sql.pandas.types import to_arrow_schema

import bowstring as bow
from bowstring.spark import BowstringDataSource

TEXT = "longer than twelve bytes"
NOON = dt.datetime(2024, 6, 1, 12)

# The Arrow type, a value, the Spark type, and the value there if it looks different.
CONVERTED = [
    ("uint8", 255, "smallint"),
    ("uint16", 2**16 - 1, "int"),
    ("uint32", 2**32 - 1, "bigint"),
    ("uint64", 2**64 - 1, "decimal(20,0)"),
    ("float16", 1.5, "float"),
    ("decimal32(9, 2)", Decimal("-1234567.89"), "decimal(9,2)"),
    ("decimal64(3, -2)", Decimal("12300"), "decimal(5,0)"),
    ("decimal128(2, 4)", Decimal("0.0012"), "decimal(4,4)"),
    ("decimal256(38, 0)", Decimal(10**38 - 1), "decimal(38,0)"),
    ("large_string", TEXT, "string"),
    ("string_view", TEXT, "string"),
    ("large_binary", b"\xff", "binary"),
    ("binary_view", b"\xff" * 20, "binary"),
    ("fixed_size_binary[2]", b"ab", "binary"),
    ("date64", NOON.date(), "date"),
    ("time32[s]", dt.time(1, 2, 3), "time(6)"),
    ("time64[ns]", dt.time(1, 2, 3, 4), "time(6)"),
    ("timestamp[s]", NOON, "timestamp_ntz"),
    ("timestamp[ns]", NOON, "timestamp_ntz"),
    ("timestamp[ms, tz=+02:00]", NOON.replace(tzinfo=dt.UTC), "timestamp"),
    ("duration[s]", dt.timedelta(days=-3), "interval day to second"),
    ("large_list<uint8>", [255, None], "array<smallint>"),
    ("list_view<string_view>", [TEXT], "array<string>"),
    ("large_list_view<list<int8>>", [[1], None, []], "array<array<tinyint>>"),
    ("fixed_size_list<float32>[2]", [1.0, 2.0], "array<float>"),
    ("map<string_view, uint8>", [("k", 255), (TEXT, None)], "map<string,smallint>"),
    ("struct<a: uint8 not null, b: null>", {"a": 255, "b": None}, "struct<a:smallint,b:void>"),
    ("struct<a: run_end_encoded<run_ends: int16, values: int8>>", {"a": 1}, "struct<a:tinyint>"),
    ("dictionary<values=string_view, indices=uint32>", TEXT, "string"),
    ("dictionary<values=list<uint8>, indices=int8>", [255], "array<smallint>"),
    ("run_end_encoded<run_ends: int32, values: large_list<string_view>>", [TEXT], "array<string>"),
    ("extension<arrow.bool8, int8>", True, "boolean"),
    ("extension<arrow.uuid, fixed_size_binary[16]>", uuid.UUID(int=1), "binary", bytes(15) + b"\1"),
    ("extension<arrow.json, string_view>", "{}", "string"),
    (
        "map<dictionary<values=string, indices=int8>, list_view<int8>>",
        [("k", [1])],
        "map<string,array<tinyint>>",
    ),
    ("extension<example.unknown, uint8>", 255, "smallint"),
]


@pytest.fixture
def read(tmp_path):
    def read(column, field=None):
        bow.write_ipc(bow.DataFrame([column]), tmp_path / "a.arrow")
        source = BowstringDataSource({"path": str(tmp_path)})
        schema = sql.StructType([field]) if field else source.schema()
        reader = source.reader(schema)
        batches = [batch for piece in reader.partitions() for batch in reader.read(piece)]
        table = pa.Table.from_batches(batches, to_arrow_schema(schema, timezone="UTC"))
        table.validate(full=True)
        return schema[0].dataType.simpleString(), table[0].to_pylist()

    return read


@pytest.mark.parametrize("case", CONVERTED, ids=lambda case: case[0])
def test_values_stay_the_same(read, case):
    kind, value, name, *different = case
    expected = different[0] if different else value
    # Long enough to reach Spark in slices, the second of which starts inside a run.
    pattern = [True, True, False] * 3340
    column = bow.Series("c", [value if valid else None for valid in pattern], kind)
    assert read(column) == (name, [expected if valid else None for valid in pattern])


@pytest.mark.parametrize(
    "kind",
    [
        "decimal256(39, 0)",
        "decimal128(38, -1)",
        "month_interval",
        "day_time_interval",
        "month_day_nano_interval",
        "sparse_union<a: int8=0>",
        "list<dense_union<a: int8=0>>",
    ],
)
def test_types_without_a_match_are_refused(read, kind):
    with pytest.raises(bow.ArrowError, match=r"a\.arrow': column 'c' has the type"):
        read(bow.Series("c", [], kind))


@pytest.mark.parametrize(
    ("kind", "count"),
    [
        (pa.timestamp("ns"), 1),
        (pa.timestamp("s", "UTC"), 2**62),
        (pa.duration("ns"), 1),
        (pa.duration("ms"), 2**62),
        (pa.time64("ns"), 1),
        (pa.time64("us"), -1),
        (pa.date64(), 1),
        (pa.date64(), 86_400_000 * 2**32),
        (pa.decimal64(2, 0), 100),
    ],
)
def test_values_that_would_change_are_refused(read, kind, count):
    values = pa.array([count]).view(kind)
    nested = pa.StructArray.from_arrays([values], ["x"])
    with pytest.raises(bow.ArrowError, match=r"a\.arrow': column 'c\.x' has a value that"):
        read(bow.Series("c", nested))


def test_what_lies_under_a_null_is_ignored(tmp_path):
    stamps, mask = pa.array([1, 1000], pa.timestamp("ns")), pa.array([True, False])
    struct = pa.StructArray.from_arrays([stamps], ["x"], mask=mask)
    table = pa.table({"s": struct, "l": pa.ListArray.from_arrays([0, 1, 2], stamps, mask=mask)})
    with pa.ipc.new_file(tmp_path / "a.arrow", table.schema) as writer:
        writer.write(table)
    source = BowstringDataSource({"path": str(tmp_path)})
    reader = source.reader(source.schema())
    (batch,) = reader.read(*reader.partitions())
    stamp = dt.datetime(1970, 1, 1, microsecond=1)
    assert batch.to_pydict() == {"s": [None, {"x": stamp}], "l": [None, [stamp]]}


def test_a_struct_without_members(read):
    assert read(bow.Series("c", [{}, None], "struct<>")) == ("struct<>", [{}, None])


def test_repeated_names_are_refused(read):
    with pytest.raises(bow.ArrowError, match=r"column 'c\.a' occurs 2 times"):
        read(bow.Series("c", [], "struct<a: int8, a: int8>"))


def struct_of(name, nullable=True):
    return sql.StructType([sql.StructField(name, sql.LongType(), nullable)])


@pytest.mark.parametrize(
    ("kind", "values", "wanted", "expected"),
    [
        ("uint64", [7], sql.ByteType(), [7]),
        ("float32", [1.5], sql.DoubleType(), [1.5]),
        ("duration[ns]", [1], sql.LongType(), [1]),
        ("null", [None], sql.StringType(), [None]),
        ("struct<a: int8, b: int8>", [(1, 2), None], struct_of("b", False), [{"b": 2}, None]),
    ],
)
def test_a_users_type(read, kind, values, wanted, expected):
    assert read(bow.Series("c", values, kind), sql.StructField("c", wanted))[1] == expected


@pytest.mark.parametrize(
    ("kind", "values", "wanted", "message"),
    [
        ("uint64", [2**63], sql.LongType(), "'c' has a value"),
        ("float64", [], sql.FloatType(), "'c' has the type double, not float"),
        ("string", [], sql.LongType(), "'c' has the type"),
        ("timestamp[us]", [], sql.LongType(), "'c' has the type"),
        ("timestamp[us]", [], sql.TimestampType(), "'c' has the type"),
        ("map<int8, int8>", [], sql.ArrayType(sql.ByteType()), "'c' has the type"),
        ("int8", [None], sql.ByteType(), "'c' has a null"),
        ("list<int8>", [[None]], sql.ArrayType(sql.ByteType(), False), "'c' has a null"),
        ("struct<a: int8>", [(None,)], struct_of("a", False), "'c.a' has a null"),
        ("struct<a: int8>", [], struct_of("b"), "'c.b' is missing"),
    ],
)
def test_a_users_type_that_does_not_fit(read, kind, values, wanted, message):
    with pytest.raises(bow.ArrowError, match=message):
        read(bow.Series("c", values, kind), sql.StructField("c", wanted, nullable=False))
