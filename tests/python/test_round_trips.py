"""Data leaves each library, passes through bowstring by each route, and arrives unchanged."""

import datetime as dt
import io
import subprocess
import sys
from decimal import Decimal
from zoneinfo import ZoneInfo

import arro3.core
import arro3.io
import duckdb
import nanoarrow
import nanoarrow.ipc
import pandas as pd
import polars as pl
import polars.testing
import pyarrow as pa
import pytest

import bowstring as bow
from kit import ipc
from kit.cdata import Export, rows

COLUMNS = {
    "int": [1, None, -(2**63)],
    "float": [0.5, None, float("inf")],
    "bool": [True, None, False],
    "text": ["", None, "naïve 日本語 😀, and too long for a view"],
    "bytes": [b"\0\xff", None, b""],
    "decimal": [Decimal("1.25"), None, Decimal("-999.99")],
    "date": [dt.date(1969, 12, 31), None, dt.date(2024, 2, 29)],
    "time": [dt.time(0), None, dt.time(23, 59, 59, 999_999)],
    "naive": [dt.datetime(1969, 12, 31, 23, 59, 59, 1), None, dt.datetime(2038, 1, 20)],
    "aware": [dt.datetime(2024, 7, 1, tzinfo=ZoneInfo("Europe/Paris")), None, None],
    "duration": [dt.timedelta(days=-1, microseconds=1), None, dt.timedelta(0)],
    "list": [[1, None], None, []],
    "struct": [{"a": 1, "b": ["x"]}, None, {"a": None, "b": None}],
}
TABLE = pa.table(COLUMNS)

ROUTES = {
    "copy": bow.from_arrow,
    "share": lambda data: bow.from_arrow(data, copy=False),
    "stream": lambda data: bow.read_ipc(bow.write_ipc(data)),
    "zstd file": lambda data: bow.read_ipc(bow.write_ipc(data, format="file", compression="zstd")),
}


@pytest.fixture(params=ROUTES)
def route(request):
    return ROUTES[request.param]


def test_pyarrow(route):
    tagged = pa.field("id", pa.uuid(), nullable=False, metadata={"PARQUET:field_id": "7"})
    table = TABLE.append_column(tagged, pa.array([bytes(16)] * 3, pa.uuid()))
    table = table.replace_schema_metadata({"origin": "test"})
    returned = pa.table(route(table))
    returned.validate(full=True)
    assert returned.equals(table, check_metadata=True)
    assert route(TABLE).to_dict() == COLUMNS


def test_polars(route):
    frame = pl.DataFrame(COLUMNS).with_columns(
        category=pl.Series(["b", None, "a"], dtype=pl.Categorical),
        enum=pl.Series(["b", None, "a"], dtype=pl.Enum(["a", "b", "c"])),
        array=pl.Series([[1, 2], None, [3, None]], dtype=pl.Array(pl.Int8, 2)),
        nothing=None,
    )
    polars.testing.assert_frame_equal(pl.DataFrame(route(frame)), frame)
    assert route(frame).select(list(COLUMNS)).to_dict() == COLUMNS


def test_pandas(route):
    frame = pd.DataFrame(
        {
            "int": pd.array([1, None, 3], "Int64"),
            "float": [0.5, float("nan"), 2.0],
            "text": ["a", None, "é"],
            "category": pd.Categorical(["b", None, "a"], ordered=True),
            "when": pd.to_datetime(["2020-01-01T00:00:00.000000001Z", None, None]),
        },
        index=pd.Index([10, 20, 40], name="key"),
    )
    pd.testing.assert_frame_equal(pd.DataFrame.from_arrow(route(frame)), frame)


def test_duckdb(route):
    """Every type that DuckDB has, at its extremes, comes back as it does without us."""
    query = "from test_all_types()"

    def after_duckdb(producer):
        return rows(duckdb.connect().from_arrow(producer))

    assert rows(route(duckdb.sql(query))) == rows(duckdb.sql(query))
    assert after_duckdb(route(duckdb.sql(query))) == after_duckdb(pa.table(duckdb.sql(query)))


DUCKDB_ALONE = """
import sys
sys.modules["pyarrow"] = None
import bowstring as bow, duckdb

query = "select i, 'v' || i s, [i, null] l, if(i % 3, 'a', null)::enum('a') e from range(5000) t(i)"
expected = duckdb.sql(query).fetchall()
frame = bow.from_arrow(duckdb.sql(query))
assert [tuple(row.values()) for row in frame.to_rows()] == expected
assert duckdb.sql("from frame").fetchall() == expected
assert duckdb.sql("select s from frame where i = 7").fetchall() == [("v7",)]
with bow.open_ipc(bow.write_ipc(frame)) as reader:
    assert duckdb.sql("from reader").fetchall() == expected
print("same rows")
"""


def test_duckdb_without_pyarrow():
    done = subprocess.run([sys.executable, "-c", DUCKDB_ALONE], capture_output=True, text=True)
    assert (done.stderr, done.stdout, done.returncode) == ("", "same rows\n", 0)


@pytest.mark.parametrize("library", [arro3.core.Table.from_arrow, nanoarrow.Array])
def test_arro3_and_nanoarrow(route, library):
    returned = library(route(library(TABLE)))
    assert Export(returned).field.children == Export(library(TABLE)).field.children
    assert rows(returned) == rows(TABLE)


@pytest.mark.parametrize("name", COLUMNS)
def test_a_series_reaches_every_library(name):
    series = bow.Series(name, COLUMNS[name])
    assert pa.array(series).to_pylist() == COLUMNS[name]
    assert pl.Series(series).to_list() == COLUMNS[name]
    for library in (arro3.core.Array.from_arrow, nanoarrow.Array):
        assert bow.Series(name, library(series)).to_list() == COLUMNS[name]


READERS = {
    "polars": {"stream": pl.read_ipc_stream, "file": pl.read_ipc},
    "arro3": {"stream": arro3.io.read_ipc_stream, "file": arro3.io.read_ipc},
    "nanoarrow": {"stream": nanoarrow.ArrayStream.from_readable},
}


@pytest.mark.parametrize("codec", [None, "lz4", "zstd"])
@pytest.mark.parametrize(("name", "form"), [(n, form) for n in READERS for form in READERS[n]])
def test_peers_read_our_ipc(name, form, codec):
    table = pa.concat_tables([TABLE] * 100).combine_chunks()
    data = bow.write_ipc(table, format=form, compression=codec)
    assert pa.table(READERS[name][form](io.BytesIO(data))).to_pydict() == table.to_pydict()


def nanoarrow_write(table, sink):
    with nanoarrow.ipc.StreamWriter.from_writable(sink) as writer:
        writer.write_stream(table)


WRITERS = {
    "pyarrow V4": lambda table, sink: sink.write(
        ipc.pyarrow_write(table, metadata_version=pa.ipc.MetadataVersion.V4, use_legacy_format=True)
    ),
    "polars file": lambda table, sink: pl.DataFrame(table).write_ipc(sink),
    "polars stream": lambda table, sink: pl.DataFrame(table).write_ipc_stream(sink),
    "arro3 file": arro3.io.write_ipc,
    "arro3 stream": arro3.io.write_ipc_stream,
    "nanoarrow": nanoarrow_write,
}


@pytest.mark.parametrize("name", WRITERS)
def test_we_read_peers_ipc(name):
    sink = io.BytesIO()
    WRITERS[name](TABLE, sink)
    assert bow.read_ipc(sink.getvalue()).to_dict() == COLUMNS
