"""Legal exports that real consumers misread, and that ours must therefore avoid."""

import io
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from arro3 import core as arro3

import bowstring as bow
from kit import ipc
from kit.cdata import Edited, Export, first_column


@pytest.fixture(params=["sliced by the producer", "sliced by us"])
def sliced(request):
    """Shares rows 3 to 7 of a column, so that no copy tidies them."""

    def make(column):
        table = pa.table({"x": column})
        if request.param == "sliced by us":
            return bow.from_arrow(table, copy=False).slice(3, 5)
        return bow.from_arrow(table.slice(3, 5), copy=False)

    return make


def through_duckdb(frame):
    return [value for (value,) in duckdb.from_arrow(frame).fetchall()]


def test_sliced_sparse_union(sliced):
    members = [pa.array(range(10)), pa.array(map(str, range(10)))]
    frame = sliced(pa.UnionArray.from_sparse(pa.array([0, 1] * 5, pa.int8()), members, ["n", "s"]))
    assert through_duckdb(frame) == ["3", 4, "5", 6, "7"]
    assert pa.table(arro3.Table.from_arrow(frame))["x"].to_pylist() == ["3", 4, "5", 6, "7"]


def test_sliced_list_of_dictionary(sliced):
    values = [[str(i), None, str(i % 3)][: i % 4] for i in range(10)]
    frame = sliced(pa.array(values, pa.list_(pa.dictionary(pa.int32(), pa.string()))))
    assert through_duckdb(frame) == values[3:8]
    assert pa.table(arro3.Table.from_arrow(frame))["x"].to_pylist() == values[3:8]


def test_sliced_fixed_size_list_with_nulls(sliced):
    values = [None if i % 2 else [i, None] for i in range(10)]
    frame = sliced(pa.array(values, pa.list_(pa.int64(), 2)))
    assert pl.DataFrame(frame)["x"].to_list() == values[3:8]


def test_root_struct_with_an_offset():
    frame = bow.from_arrow(pa.array([{"x": i} for i in range(10)]).slice(3, 2), copy=False)
    assert pa.table(frame).to_pydict() == {"x": [3, 4]}
    assert through_duckdb(frame) == [3, 4]


def test_null_counts_are_exact():
    def forget_count(column):
        column.null_count = -1

    batch = pa.record_batch({"x": pa.array(["a", None, "b"]).dictionary_encode()})
    frame = bow.from_arrow(Edited(batch, forget_count), copy=False)
    export = Export(frame)
    assert export.column().null_count == 1
    assert through_duckdb(frame) == ["a", None, "b"]


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view()], ids=str)
def test_polars_reads_what_had_garbage_under_nulls(kind):
    garbage = pa.array([b"a", b"\xff" * 20], pa.binary() if kind == pa.string() else "binary_view")
    column = pa.Array.from_buffers(kind, 2, [pa.py_buffer(b"\x01"), *garbage.buffers()[1:]])
    stream = bow.write_ipc(pa.table({"x": column}))
    assert pl.read_ipc_stream(stream)["x"].to_list() == ["a", None]


WORDS = [None if i % 5 in (0, 1) else f"word {i}" * (i % 4) for i in range(102)]
TEXT_KINDS = ["string", "large_string", "string_view"]


def words_over(junk, kind):
    raw = [junk * (i % 20) if word is None else word.encode() for i, word in enumerate(WORDS)]
    buffers = [
        pa.array(WORDS).buffers()[0],
        *pa.array(raw, kind.replace("string", "binary")).buffers()[1:],
    ]
    return pa.Array.from_buffers(pa.type_for_alias(kind), len(raw), buffers)


def assert_cleared(column, expected):
    """polars and LanceDB read what is under nulls, and can crash on junk."""
    unmasked = pa.Array.from_buffers(column.type, len(column), [None, *column.buffers()[1:]])
    assert column.to_pylist() == expected
    assert [text.strip("\0") for text in unmasked.to_pylist()] == [v or "" for v in expected]


@pytest.mark.parametrize("kind", TEXT_KINDS)
@pytest.mark.parametrize("chunks", [1, 2])
def test_a_copy_has_no_junk_under_nulls(kind, chunks):
    for start in 0, 3:
        column = pa.chunked_array([words_over(b"\xff", kind)[start:]] * chunks)
        frame = bow.from_arrow(pa.table({"x": column}))
        assert_cleared(pa.table(frame)["x"].chunk(0), WORDS[start:] * chunks)


@pytest.mark.parametrize("kind", TEXT_KINDS)
def test_reading_leaves_no_junk_under_nulls(kind):
    words = words_over(b"\xff", kind)
    columns = {
        "flat": words,
        "nested": pa.ListArray.from_arrays(range(len(words) + 1), words),
        "encoded": pa.DictionaryArray.from_arrays(range(len(words)), words),
    }
    frame = bow.read_ipc(ipc.pyarrow_write(pa.table(columns)))
    flat, nested, encoded = pa.table(frame).to_batches()[0].columns
    for column in flat, nested.values, encoded.dictionary:
        assert_cleared(column, WORDS)
    assert pl.DataFrame(frame)["flat"].to_list() == WORDS


@pytest.mark.parametrize("kind", ["string_view", "binary_view"])
def test_reading_clears_null_views_that_point_nowhere(kind):
    views = pa.py_buffer(b"\x01\0\0\0a" + bytes(11) + b"\x7f" * 16)
    column = pa.Array.from_buffers(pa.type_for_alias(kind), 2, [pa.py_buffer(b"\x01"), views])
    frame = bow.read_ipc(ipc.pyarrow_write(pa.table({"x": column})))
    assert pa.table(frame)["x"].chunk(0).buffers()[1].to_pybytes()[16:] == bytes(16)


@pytest.mark.parametrize("kind", TEXT_KINDS)
def test_reading_shares_what_is_harmless_under_nulls(kind):
    stream = ipc.pyarrow_write(pa.table({"x": words_over(b"x", kind)}))
    text = pa.table(bow.read_ipc(stream))["x"].chunk(0)
    unmasked = pa.Array.from_buffers(text.type, len(text), [None, *text.buffers()[1:]])
    assert unmasked[15].as_py() == "x" * 15
    assert text.to_pylist() == WORDS


def test_peers_skip_wild_indices_under_nulls():
    indices = pa.array(np.array([0, 2**31 - 1, -5], "int32"), mask=np.array([False, True, True]))
    column = pa.DictionaryArray.from_arrays(indices, ["a"])
    frame = bow.read_ipc(ipc.pyarrow_write(pa.table({"x": column})))
    assert pl.DataFrame(frame)["x"].to_list() == through_duckdb(frame) == ["a", None, None]


def test_polars_reads_what_came_as_deltas():
    chunks = [pa.array(words).dictionary_encode() for words in (["a"], ["a", "b"])]
    deltas = ipc.pyarrow_write(
        pa.table({"x": pa.chunked_array(chunks)}), emit_dictionary_deltas=True
    )
    assert any(message.is_delta for message in ipc.split(deltas))
    stream, file = (bow.write_ipc(bow.read_ipc(deltas), format=f) for f in ("stream", "file"))
    assert not any(message.is_delta for message in ipc.split(stream))
    assert len(ipc.listed(file, ipc.DICTIONARY)) == 1
    assert pl.read_ipc_stream(stream)["x"].to_list() == ["a", "a", "b"]
    assert pl.read_ipc(io.BytesIO(file))["x"].to_list() == ["a", "a", "b"]


@pytest.mark.parametrize("kind", [pa.decimal32(5, 2), pa.decimal64(5, 2)], ids=str)
def test_narrow_decimals_can_be_widened_for_polars(kind):
    values = [Decimal("1.25"), None, Decimal("-3.50")]
    frame = bow.from_arrow(pa.table({"x": pa.array(values, kind)}))
    wide = pa.schema({"x": pa.decimal128(5, 2)})

    class Widened:
        def __arrow_c_stream__(self, requested_schema=None):
            return frame.__arrow_c_stream__(wide.__arrow_c_schema__())

    assert first_column(Widened()) == [125, None, -350]
    assert pl.DataFrame(Widened())["x"].to_list() == values


def test_duckdb_reads_a_lazy_reader_whole():
    """Its stream can be taken once, and DuckDB pulls it from other threads."""
    table = pa.Table.from_batches(pa.table({"x": range(100_000)}).to_batches(1000))
    with bow.open_ipc(io.BytesIO(ipc.pyarrow_write(table))) as reader:
        totals = duckdb.from_arrow(reader).aggregate("count(*), sum(x)").fetchall()
    assert totals == [(100_000, sum(range(100_000)))]
