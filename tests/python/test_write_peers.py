"""pyarrow and polars read the writer's own choices: raw buffers, merged dictionaries, cut ends."""

import io
from random import Random

import polars as pl
import pyarrow as pa
import pytest

import bowstring as bow
from kit.ipc import pyarrow_read

CODECS = [None, "lz4", "zstd"]


def polars_read(data, form):
    return (pl.read_ipc if form == "file" else pl.read_ipc_stream)(io.BytesIO(data))


def assert_peers_read(data, form, expected):
    assert pyarrow_read(data).to_pydict() == expected
    assert polars_read(data, form).to_dict(as_series=False) == expected


@pytest.mark.parametrize("rows", [0, 1, 3000])
@pytest.mark.parametrize("compression", ["lz4", "zstd"])
def test_buffers_of_every_kind_that_do_not_shrink(compression, rows):
    random = Random(rows)

    def column(make, kind):
        return pa.array([make() if random.random() < 0.5 else None for _ in range(rows)], kind)

    table = pa.table(
        {
            "int": pa.array([random.getrandbits(64) for _ in range(rows)], pa.uint64()),
            "bool": column(lambda: random.random() < 0.5, pa.bool_()),
            "decimal": column(lambda: random.getrandbits(100), pa.decimal128(38)),
            "binary": column(lambda: random.randbytes(99), pa.binary()),
            "view": column(lambda: random.randbytes(99), pa.binary_view()),
            "fixed": column(lambda: random.randbytes(9), pa.binary(9)),
            "list": column(lambda: [random.getrandbits(8)], pa.list_(pa.uint8())),
            "text": column(lambda: str(random.random()), pa.string()).dictionary_encode(),
        }
    )
    for form in ("stream", "file"):
        data = bow.write_ipc(table, format=form, compression=compression)
        assert_peers_read(data, form, table.to_pydict())


@pytest.mark.parametrize("size", [65_536, 65_537, 262_144, 600_000])
def test_lz4_blocks_that_shrink_and_blocks_that_do_not(size):
    value = (bytes(200_000) + Random(0).randbytes(400_000))[:size]
    data = bow.write_ipc(pa.table({"c": [value]}), compression="lz4")
    assert len(data) < size - 60_000
    assert_peers_read(data, "stream", {"c": [value]})


def words(*chunks):
    return pa.table({"c": pa.chunked_array(pa.array(list(c)).dictionary_encode() for c in chunks)})


@pytest.mark.parametrize("form", ["stream", "file"])
@pytest.mark.parametrize("compression", CODECS)
def test_changing_dictionaries(form, compression):
    table = words("ab", "abc", "ca", "xyb")
    data = bow.write_ipc(table, format=form, compression=compression)
    assert_peers_read(data, form, table.to_pydict())
    data = bow.write_ipc(table, format=form, compression=compression, deltas=True)
    assert pyarrow_read(data).to_pydict() == table.to_pydict()


@pytest.mark.parametrize("form", ["stream", "file"])
@pytest.mark.parametrize("deltas", [False, True])
def test_dictionaries_inside_dictionaries(form, deltas):
    def chunk(letters):
        inner = pa.array(list(letters)).dictionary_encode()
        values = pa.StructArray.from_arrays([inner], ["s"])
        return pa.DictionaryArray.from_arrays(pa.array(range(len(letters)), pa.int8()), values)

    table = pa.table({"c": pa.chunked_array(map(chunk, ["ab", "abc", "ca", "aaz"]))})
    data = bow.write_ipc(table, format=form, deltas=deltas)
    assert pyarrow_read(data).to_pydict() == table.to_pydict()


@pytest.mark.parametrize("form", ["stream", "file"])
@pytest.mark.parametrize("author", ["bowstring", "pyarrow", "polars"])
def test_appending_to_anyones_dictionary(tmp_path, author, form):
    path = tmp_path / "data"
    old = words("aba")
    if author == "bowstring":
        bow.write_ipc(old, path, format=form)
    elif author == "pyarrow":
        with (pa.ipc.new_file if form == "file" else pa.ipc.new_stream)(path, old.schema) as writer:
            writer.write_table(old)
    else:
        frame = pl.DataFrame(old)
        (frame.write_ipc if form == "file" else frame.write_ipc_stream)(path)
    before = path.read_bytes()
    schema = pyarrow_read(before).schema
    for letters in ("ca", "dd"):
        values = pa.array(list(letters), schema.types[0].value_type)
        indices = pa.array([0, 1], schema.types[0].index_type)
        with bow.Writer(path, schema, append=True) as writer:
            writer.write(pa.table([pa.DictionaryArray.from_arrays(indices, values)], schema=schema))
    after = path.read_bytes()
    assert_peers_read(after, form, {"c": list("abacadd")})

    # A killed appender leaves a start of the new contents.
    kept = next(i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b)
    for size in range(kept, len(after), 3):
        repaired = io.BytesIO()
        bow.repair_ipc(after[:size], repaired)
        saved = "".join(bow.read_ipc(repaired.getvalue())["c"])
        assert saved in ("aba", "abaca", "abacadd")


@pytest.mark.parametrize("suffix", [".stream", ".arrow_file"])
def test_appending_a_reference_file_to_itself(arrow_test_data, tmp_path, suffix):
    path = tmp_path / "data"
    appended = 0
    for original in (arrow_test_data / "arrow-ipc-stream/integration").glob(f"*/*{suffix}"):
        before = original.read_bytes()
        path.write_bytes(before)
        frame = bow.read_ipc(before)
        try:
            with bow.Writer(path, frame.schema, append=True) as writer:
                writer.write(frame)
        except bow.UnsupportedError:
            assert original.parent.name.startswith(("0.", "1.0.0-bigendian"))
            assert path.read_bytes() == before
            continue
        appended += 1
        rows = frame.num_rows
        after = bow.read_ipc(path)
        assert after.slice(0, rows).equals(frame)
        assert after.slice(rows, rows).equals(frame)
        assert pyarrow_read(path.read_bytes(), validate=False).num_rows == 2 * rows
    assert appended > 50


def test_an_abandoned_stream_is_an_error_to_every_reader():
    table = pa.table({"c": [1, 2]})
    sink = io.BytesIO()
    writer = bow.Writer(sink, table.schema)
    writer.write(table)
    writer.abort()
    with pytest.raises(bow.TruncatedError):
        bow.read_ipc(sink.getvalue())
    with pytest.raises((pa.ArrowInvalid, OSError)):
        pyarrow_read(sink.getvalue())
    with pytest.raises((pl.exceptions.PolarsError, OSError)):
        polars_read(sink.getvalue(), "stream")
