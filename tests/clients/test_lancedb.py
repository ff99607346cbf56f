"""A LanceDB table, written from a frame and scanned into one."""

import ast
import sys

import lancedb
import pyarrow as pa
import pytest
from programs import EXAMPLES, KINDS, random_frame, run

import bowstring as bow

LACKS = [
    *("decimal32(7, 2)", "decimal64(15, 3)", "list_view", "large_list_view", "fixed_list"),
    *("month_interval", "day_time_interval", "month_day_nano_interval"),
    *("sparse_union", "dense_union", "run_end"),
]


def test_example(tmp_path):
    output = run(sys.executable, EXAMPLES / "lancedb_table.py", tmp_path)
    scanned, nearest = map(ast.literal_eval, output.splitlines())
    assert scanned == [
        {"name": "Oslo", "tags": ["port", "capital"], "vector": [60, 11]},
        {"name": "Lima", "tags": [], "vector": [-12, -77]},
        {"name": None, "tags": None, "vector": [0, 0]},
        {"name": "Köln", "tags": ["river"], "vector": [51, 7]},
    ]
    assert nearest == ["Köln", "Oslo"]


def stored(name, folder):
    # A copy, because LanceDB reads the junk that the test data has under its nulls.
    frame = bow.from_arrow(pa.table(random_frame([name])))
    table = lancedb.connect(folder).create_table("t", pa.table(frame))
    return frame, bow.from_arrow(table.search().to_batches())


@pytest.mark.parametrize("name", [name for name in KINDS if name not in LACKS])
def test_types_come_back(name, tmp_path):
    frame, scanned = stored(name, tmp_path)
    if name.endswith("_view"):
        assert scanned.schema.types == [bow.DataType(name.removesuffix("_view"))]
        assert scanned.to_dict() == frame.to_dict()
    else:
        assert scanned.equals(frame)


@pytest.mark.parametrize("name", LACKS)
def test_the_types_that_it_lacks(name, tmp_path):
    with pytest.raises(RuntimeError, match=r"Unsupported data type|Not supported"):
        stored(name, tmp_path)


def test_a_frame_must_be_wrapped(tmp_path):
    with pytest.raises(TypeError, match="Unknown data type"):
        lancedb.connect(tmp_path).create_table("t", random_frame(["int8"]))


def test_junk_under_nulls_must_be_cleared(tmp_path):
    database, untidy = lancedb.connect(tmp_path), random_frame(["string"])
    with pytest.raises(RuntimeError, match="Invalid UTF8"):
        database.create_table("untidy", pa.table(untidy)).to_arrow()
    table = database.create_table("tidy", pa.table(bow.read_ipc(bow.write_ipc(untidy))))
    assert bow.from_arrow(table.to_arrow()).equals(untidy)
