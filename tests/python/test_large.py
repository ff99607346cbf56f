"""Honest data passes at the default limits, however large. The `large` tests need 10 GiB."""

import json

import numpy as np
import pyarrow as pa
import pytest

import bowstring as bow
from kit import ipc
from kit.command import Bow

GIB = 2**30


@pytest.fixture
def command(bow_command, tmp_path):
    yield Bow(bow_command, tmp_path)
    for path in tmp_path.iterdir():
        path.unlink()


def valid_rows(command, name):
    return json.loads(command.text("validate", "--strict", "--json", name))["rows"]


def test_100_000_columns(command):
    names = [f"column {i}" for i in range(100_000)]
    table = pa.table([pa.array([1, None]), pa.array(["a", "b"])] * 50_000, names)
    frame = bow.read_ipc(ipc.pyarrow_write(table))
    assert frame.columns == names
    assert frame[names[-1]].to_list() == ["a", "b"]
    assert bow.from_arrow(table).equals(frame)
    command.file("wide", bow.write_ipc(frame, format="file"))
    command("convert", "wide", "-o", "wide.arrows")
    assert valid_rows(command, "wide.arrows") == 2
    assert ipc.pyarrow_read(command.read("wide.arrows")).equals(table)


def test_a_constant_column_that_compresses_30_000_to_1(command):
    table = pa.table({"zero": np.zeros(2**25, "int64")})
    data = ipc.pyarrow_write(table, compression="zstd")
    assert table.nbytes > 30_000 * len(data)
    assert pa.table(bow.read_ipc(data)).equals(table)
    assert valid_rows(command, command.file("constant", data)) == table.num_rows


@pytest.mark.large
@pytest.mark.parametrize("codec", [None, "lz4", "zstd"])
def test_a_batch_over_4_gib(command, codec):
    values = np.zeros(4 * GIB // 8 + 1000, "int64")
    values[:: 2**20 + 1] = values[-1] = 7
    table, path = pa.table({"n": values}), command.folder / "big"
    bow.write_ipc(bow.from_arrow(table, copy=False), path, format="file", compression=codec)
    assert pa.ipc.open_file(pa.memory_map(str(path))).read_all().equals(table)
    frame = bow.read_ipc(path)
    assert frame.num_batches == 1
    assert pa.table(frame).equals(table)
    del frame
    assert valid_rows(command, "big") == len(values)


TEXT = "é" * 2**19  # a mebibyte


@pytest.mark.large
def test_text_past_2_gib_takes_more_chunks_or_is_an_error(command):
    chunk = pa.array([TEXT] * 700)
    table = pa.table({"s": pa.chunked_array([chunk] * 3)})
    for frame in (bow.from_arrow(table), bow.from_arrow(table, copy=False).rechunk()):
        assert frame.num_batches == 2
        assert pa.table(frame).equals(table)
    del frame
    with pytest.raises(bow.LimitError, match="large_string"):
        bow.Series("s", [TEXT] * 2100, "string")

    bow.write_ipc(table, command.folder / "text", compression="zstd")
    command("convert", "text", "-o", "joined", "--batch-rows=2100", "--compression=zstd")
    assert bow.open_ipc(command.folder / "joined").num_batches == 2
    command("diff", "text", "joined")


@pytest.mark.large
@pytest.mark.parametrize("kind", ["large_string", "string_view"])
def test_text_past_2_gib_fits_the_wider_types(kind):
    frame = bow.DataFrame([bow.Series("s", [TEXT] * 2100 + ["the very last value"], kind)])
    data = bow.write_ipc(frame, compression="lz4")
    assert bow.read_ipc(data).equals(frame)
    del frame
    assert ipc.pyarrow_read(data)["s"][-1].as_py() == "the very last value"
