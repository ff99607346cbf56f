"""What real producers send. Each test first shows that the quirk is there, then that we read it."""

import datetime as dt
import io
import struct

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from arro3 import core as arro3

import bowstring as bow
from kit import ipc
from kit.cdata import ORDERED, Edited, Export, first_column, rows


def assert_imports(make, expected):
    """`make()` gives the stored rows `expected`, copied, shared and through IPC."""
    assert rows(bow.from_arrow(make())) == expected
    assert rows(bow.from_arrow(make(), copy=False)) == expected
    for form in ("stream", "file"):
        assert rows(bow.read_ipc(bow.write_ipc(make(), format=form))) == expected


def assert_column_imports(table, values):
    assert_imports(lambda: table, [(value,) for value in values])


def column_field(producer):
    return Export(producer).field.children[0]


# ---- Defaults ----

TEXT = ["a", None, "a value too long for a view"]


@pytest.mark.parametrize(
    ("make", "form"),
    [
        (lambda: pa.table({"x": TEXT}), "u"),
        (lambda: pl.DataFrame({"x": TEXT}), "vu"),
        (lambda: duckdb.sql("select unnest($1) x", params=[TEXT]), "u"),
        (lambda: pd.DataFrame({"x": TEXT}), "U"),
    ],
    ids=["pyarrow", "polars", "duckdb", "pandas"],
)
def test_text(make, form):
    assert column_field(make()).format == form == column_field(bow.from_arrow(make())).format
    assert_imports(make, [(value,) for value in TEXT])
    basic = bow.from_arrow(make(), types="basic")
    assert (column_field(basic).format, basic.to_dict()) == ("u", {"x": TEXT})


@pytest.mark.parametrize(
    ("make", "forms"),
    [
        (lambda: pl.DataFrame({"x": ["b", None, "a"]}, {"x": pl.Categorical}), ("I", "vu", 0)),
        (lambda: pl.DataFrame({"x": ["b", None, "a"]}, {"x": pl.Enum([*"ab"])}), ("C", "vu", 1)),
        (lambda: duckdb.sql("select unnest(['b', null, 'a'])::enum('a', 'b') x"), ("C", "u", 0)),
        (lambda: pd.DataFrame({"x": pd.Categorical(["b", None, "a"])}), ("c", "U", 0)),
    ],
    ids=["polars", "polars-enum", "duckdb", "pandas"],
)
def test_categories(make, forms):
    for field in (column_field(make()), column_field(bow.from_arrow(make()))):
        assert (field.format, field.dictionary.format, field.flags & ORDERED) == forms
    assert_imports(make, [("b",), (None,), ("a",)])
    assert bow.from_arrow(make(), types="basic").to_dict() == {"x": ["b", None, "a"]}


@pytest.mark.parametrize(
    ("make", "batches"),
    [
        (lambda: pa.schema({"x": pa.int64()}).empty_table(), 0),
        (lambda: pl.DataFrame(schema={"x": pl.Int64}), 1),
        (lambda: duckdb.sql("select 1::bigint x where false"), 0),
    ],
    ids=["pyarrow", "polars", "duckdb"],
)
def test_empty_frames(make, batches):
    assert len(Export(make()).arrays) == batches
    assert_imports(make, [])
    assert bow.from_arrow(make()).to_dict() == {"x": []}


# ---- Through the C interface ----


def test_null_column_with_one_buffer():
    def give_a_buffer(column):
        column.n_buffers = 1

    assert_column_imports(pl.DataFrame({"x": [None]}), [None])
    assert_column_imports(Edited(pa.record_batch({"x": pa.nulls(2)}), give_a_buffer), [None] * 2)


@pytest.mark.parametrize("address", [None, 0x4, 0x8])
@pytest.mark.parametrize("kind", [pa.int64(), pa.bool_(), pa.string(), pa.string_view()], ids=str)
def test_empty_buffer_that_points_nowhere(kind, address):
    def point_nowhere(column):
        column.buffers[2 if kind == pa.string() else 1] = address

    assert_column_imports(Edited(pa.record_batch({"x": pa.array([], kind)}), point_nowhere), [])


def test_empty_buffers_of_polars():
    assert_column_imports(pl.DataFrame({"x": ["a"]}), ["a"])
    assert_column_imports(pl.DataFrame({"x": []}, {"x": pl.Categorical}), [])


@pytest.mark.parametrize("values", [["a", "b"], [[1], [2]]])
def test_no_rows_with_an_offset_or_without_offsets(values):
    def drop_offsets(column):
        column.buffers[1] = None

    batch = pa.record_batch({"x": pa.array(values).slice(2)})
    assert_column_imports(batch, [])
    assert_column_imports(Edited(batch, drop_offsets), [])


@pytest.mark.parametrize("library", [lambda table: table, pl.DataFrame, arro3.Table.from_arrow])
def test_sliced_struct(library):
    values = [None if i % 5 == 0 else {"n": i, "s": str(i), "b": i % 3 == 0} for i in range(30)]
    expected = [value and tuple(value.values()) for value in values[11:24]]
    assert_column_imports(library(pa.table({"x": values})).slice(11, 13), expected)


@pytest.mark.parametrize("skew", [1, 4, 8])
@pytest.mark.parametrize("kind", [pa.int64(), pa.decimal128(9, 0), pa.decimal256(9, 0)], ids=str)
def test_misaligned_values(kind, skew):
    aligned = pa.array([1, 2, 3], kind).buffers()[1].to_pybytes()
    buffer = pa.allocate_buffer(skew + len(aligned))
    memoryview(buffer).cast("B")[skew:] = aligned
    table = pa.table({"x": pa.Array.from_buffers(kind, 3, [None, buffer[skew:]])})
    assert table["x"].chunk(0).buffers()[1].address % 16 == skew
    assert_column_imports(table, [1, 2, 3])


@pytest.mark.parametrize("values", [[1, 2, 3], [1, None, 3]])
def test_unknown_null_count(values):
    def forget_count(column):
        column.null_count = -1

    producer = Edited(pa.record_batch({"x": values}), forget_count)
    assert_column_imports(producer, values)
    assert bow.from_arrow(producer, copy=False)["x"].null_count == values.count(None)


def test_dictionary_index_of_minus_one_under_a_null():
    column = pa.array(pd.Categorical(["a", None]))
    assert column.buffers()[1].to_pybytes()[:2] == b"\x00\xff"
    assert_column_imports(pa.table({"x": column}), ["a", None])


def test_a_different_dictionary_in_each_chunk():
    chunks = [["a", "b"], ["c", None, "a"], ["b"]]
    column = pa.chunked_array([pa.array(chunk).dictionary_encode() for chunk in chunks])
    assert_column_imports(pa.table({"x": column}), column.to_pylist())
    assert len(Export(bow.from_arrow(pa.table({"x": column}))).arrays) == 1


def test_nulls_in_a_non_nullable_field():
    table = pa.table([[1, None]], schema=pa.schema([pa.field("x", pa.int64(), nullable=False)]))
    assert_column_imports(table, [1, None])
    with pytest.raises(bow.InvalidError, match="null"):
        bow.from_arrow(table, validate="strict")


def test_hugeint_beyond_its_precision():
    query = f"select {2**127 - 1}::hugeint x"
    assert column_field(duckdb.sql(query)).format.startswith("d:38,0")
    assert_imports(lambda: duckdb.sql(query), [(2**127 - 1,)])
    assert bow.from_arrow(duckdb.sql(query)).to_dict() == {"x": [2**127 - 1]}
    with pytest.raises(bow.InvalidError, match="precision"):
        bow.from_arrow(duckdb.sql(query), validate="strict")


@pytest.mark.parametrize(
    ("value", "stored"), [("time '24:00'", 86_400 * 10**6), ("date 'infinity'", 2**31 - 1)]
)
def test_times_that_python_cannot_hold(value, stored):
    assert_imports(lambda: duckdb.sql(f"select {value} edge"), [(stored,)])
    with pytest.raises((ValueError, OverflowError), match="edge"):
        bow.from_arrow(duckdb.sql(f"select {value} edge")).to_dict()


def test_duckdbs_names():
    query = "select 1 a, 2 a, (1, 2) r, [1], 1.5"
    assert_imports(lambda: duckdb.sql(query), [(1, 2, (1, 2), [1], 15)])
    theirs = Export(duckdb.sql(query)).field.children
    ours = Export(bow.read_ipc(bow.write_ipc(duckdb.sql(query)))).field.children
    assert [field.name for field in theirs[:2]] == ["a", "a"]
    assert ours[:4] == theirs[:4]
    assert ours[4].format == theirs[4].format.removesuffix(",128")


def test_rows_without_columns():
    assert_imports(lambda: pd.DataFrame(index=range(3)), [(), (), ()])


def test_an_offset_as_the_zone():
    frame = pd.DataFrame({"x": pd.to_datetime(["2020-01-01T00:00+05:30"])})
    assert column_field(frame).format.endswith(":+05:30")
    [value] = bow.read_ipc(bow.write_ipc(frame))["x"].to_list()
    assert value.isoformat() == "2020-01-01T00:00:00+05:30"
    assert value.tzinfo == dt.timezone(dt.timedelta(hours=5, minutes=30))


def test_metadata_that_is_not_text():
    table = pa.table({"a": [1]}, metadata={b"k": b"\xff\0"})
    assert pa.schema(bow.from_arrow(table)).metadata == {b"k": b"\xff\0"}
    assert ipc.pyarrow_read(bow.write_ipc(table)).schema.metadata == {b"k": b"\xff\0"}


# ---- In IPC ----


class Pipe(io.RawIOBase):
    """A file object that cannot seek."""

    def __init__(self, data):
        self.readinto = io.BytesIO(data).readinto

    def readable(self):
        return True


def assert_reads(data, columns):
    assert bow.read_ipc(data).to_dict() == columns
    assert bow.read_ipc(Pipe(data)).to_dict() == columns


def written(write, **options):
    sink = io.BytesIO()
    write(sink, **options)
    return sink.getvalue()


@pytest.mark.parametrize("codec", ["uncompressed", "lz4", "zstd"])
def test_polars_files_and_streams(codec):
    columns = {"text": TEXT * 9000, "number": [*range(27_000)], "nothing": [""] * 27_000}
    for write in (pl.DataFrame(columns).write_ipc, pl.DataFrame(columns).write_ipc_stream):
        assert_reads(written(write, compression=codec), columns)


@pytest.mark.parametrize("keep", [slice(8, None), slice(0)], ids=["no prefix", "missing"])
def test_file_with_an_odd_first_message(keep):
    table = pa.table({"x": [1, 2, 3]})
    opening = bytes(ipc.split(ipc.pyarrow_write(table))[0])[keep]
    assert_reads(ipc.with_opening(ipc.pyarrow_write(table, "file"), opening), {"x": [1, 2, 3]})


def test_file_with_its_dictionaries_last():
    file = written(pl.DataFrame({"x": ["b", None, "a"]}, {"x": pl.Categorical}).write_ipc)
    assert ipc.block_offsets(file, ipc.DICTIONARY) > ipc.block_offsets(file, ipc.BATCH)
    assert_reads(file, {"x": ["b", None, "a"]})


def test_lz4_frames_with_linked_blocks_and_checksums():
    stream = written(pl.DataFrame({"x": range(100_000)}).write_ipc_stream, compression="lz4")
    flags = ipc.split(stream)[1].buffers()[1][12]
    independent_blocks, checksums = 0x20, 0x14
    assert not flags & independent_blocks
    assert flags & checksums
    assert_reads(stream, {"x": [*range(100_000)]})


def stream_with_buffers(codec, stored_as):
    """A compressed stream of 7 and 8, whose two buffers are what `stored_as` makes of them."""
    schema, batch = ipc.split(ipc.pyarrow_write(pa.table({"x": [0, 0]}), compression=codec))
    batch.set_buffers([stored_as(b""), stored_as(struct.pack("<2q", 7, 8))])
    return ipc.join([schema, batch])


@pytest.mark.parametrize("codec", ["lz4", "zstd"])
def test_frames_without_a_content_size_and_around_nothing(codec):
    """A streaming compressor makes these, as in older releases of polars."""

    def framed(content):
        sink = pa.BufferOutputStream()
        with pa.CompressedOutputStream(sink, codec) as compressor:
            compressor.write(content)
            compressor.flush()
        frame = bytes(sink.getvalue())
        has_content_size = {"lz4": 0x08, "zstd": 0xE0}[codec]
        assert not content or not frame[4] & has_content_size
        return struct.pack("<q", len(content)) + frame

    assert_reads(stream_with_buffers(codec, framed), {"x": [7, 8]})


@pytest.mark.parametrize("codec", ["lz4", "zstd"])
def test_empty_buffers_in_a_compressed_batch(codec):
    stream = ipc.pyarrow_write(pa.table({"x": ["", ""]}), compression=codec)
    assert b"" in ipc.split(stream)[1].buffers()
    assert_reads(stream, {"x": ["", ""]})


def test_buffers_stored_raw_in_a_compressed_batch():
    stream = stream_with_buffers("lz4", lambda content: struct.pack("<q", -1) + content)
    assert_reads(stream, {"x": [7, 8]})


@pytest.mark.parametrize("columns", [{}, {"x": []}, {"x": [1, 2]}])
def test_pandas_feather_files(columns):
    assert_reads(written(pd.DataFrame(columns).to_feather), columns)


def test_a_stream_named_as_a_file(tmp_path):
    (tmp_path / "data.arrow").write_bytes(ipc.pyarrow_write(pa.table({"x": [1]})))
    assert bow.read_ipc(tmp_path / "data.arrow").to_dict() == {"x": [1]}


def test_streams_back_to_back():
    tables = [pa.table({"x": pa.array([word]).dictionary_encode()}) for word in "ab"]
    assert_reads(b"".join(map(ipc.pyarrow_write, tables)), {"x": ["a", "b"]})


# ---- Outside the format ----


@pytest.mark.parametrize(("dtype", "form"), [(pl.Int128, "_pli128"), (pl.UInt128, "_plu128")])
def test_polars_128_bit_integers(dtype, form):
    frame = pl.DataFrame({"huge": pl.Series([1, 2], dtype=dtype), "x": ["a", "b"]})
    with pytest.raises(bow.UnsupportedError, match=f"huge.*{form}"):
        bow.from_arrow(frame)
    for data in (written(frame.write_ipc), written(frame.write_ipc_stream)):
        with pytest.raises(bow.UnsupportedError, match=r"huge.*128"):
            bow.read_ipc(data)
        assert first_column(bow.read_ipc(data, columns=["x"])) == ["a", "b"]
