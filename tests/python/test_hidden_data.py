"""Nothing that a table does not show reaches our output."""

import pyarrow as pa
import pytest

import bowstring as bow
from kit import ipc

SECRET = b"SECRET!!"
SECRET_NUMBER = int.from_bytes(SECRET, "little")
ROWS, SHOWN = 1000, 503


def texts(kind=None):
    words = ["a value that is shown" if i == SHOWN else SECRET.decode() * 3 for i in range(ROWS)]
    return pa.array(words, kind)


def numbers():
    return pa.array([7 if i == SHOWN else SECRET_NUMBER for i in range(ROWS)])


def positions(extra=0):
    return pa.array(range(ROWS + extra), pa.int32())


def zeros(kind):
    return pa.array([0] * ROWS, kind)


# Each has a secret in every row but one.
COLUMNS = {
    "int": numbers,
    "string": texts,
    "large_string": lambda: texts(pa.large_string()),
    "string_view": lambda: texts(pa.string_view()),
    "fixed_binary": lambda: numbers().view(pa.binary(8)),
    "list": lambda: pa.ListArray.from_arrays(positions(1), texts()),
    "list_of_views": lambda: pa.ListArray.from_arrays(positions(1), texts(pa.string_view())),
    "list_view": lambda: pa.ListViewArray.from_arrays(positions(), [1] * ROWS, texts()),
    "fixed_list": lambda: pa.FixedSizeListArray.from_arrays(numbers(), 1),
    "map": lambda: pa.MapArray.from_arrays(positions(1), texts(), numbers()),
    "struct": lambda: pa.StructArray.from_arrays([numbers(), texts(pa.string_view())], "ab"),
    "sparse_union": lambda: pa.UnionArray.from_sparse(
        zeros(pa.int8()), [texts(), pa.array([SECRET] * ROWS)]
    ),
    "dense_union": lambda: pa.UnionArray.from_dense(
        zeros(pa.int8()), positions(), [texts(), numbers()]
    ),
    "run_end": lambda: pa.RunEndEncodedArray.from_arrays(positions(1)[1:], texts()),
}


def assert_keeps_the_secret(data, expected):
    for form in ("stream", "file"):
        written = bow.write_ipc(data, format=form)
        assert SECRET not in written
        assert ipc.pyarrow_read(written)["x"].to_pylist() == expected


@pytest.mark.parametrize("name", COLUMNS)
def test_rows_outside_a_slice(name):
    table = pa.table({"x": COLUMNS[name]()})
    assert SECRET in bow.write_ipc(table)
    expected = [table["x"][SHOWN].as_py()]
    assert_keeps_the_secret(table.slice(SHOWN, 1), expected)
    assert_keeps_the_secret(bow.from_arrow(table).slice(SHOWN, 1), expected)
    assert_keeps_the_secret(bow.read_ipc(ipc.pyarrow_write(table)).slice(SHOWN, 1), expected)


def only_shown_is_valid():
    return pa.array([i == SHOWN for i in range(ROWS)]).buffers()[1]


def assert_nulls_keep_the_secret(column):
    table = pa.table({"x": column})
    assert column.null_count == ROWS - 1
    theirs = ipc.pyarrow_write(table)
    assert SECRET in theirs
    for data in (table, bow.from_arrow(table), bow.read_ipc(theirs)):
        assert_keeps_the_secret(data, column.to_pylist())


@pytest.mark.parametrize("name", [n for n in COLUMNS if not n.endswith(("union", "run_end"))])
def test_values_under_nulls(name):
    column = COLUMNS[name]()
    kind, buffers, children = column.type, column.buffers(), None
    if kind.num_fields:
        buffers = buffers[: kind.num_buffers]
        children = column.flatten() if name == "struct" else [column.values]
    buffers[0] = only_shown_is_valid()
    assert_nulls_keep_the_secret(pa.Array.from_buffers(kind, ROWS, buffers, children=children))


@pytest.mark.parametrize("name", [name for name in COLUMNS if name != "run_end"])
def test_values_under_a_null_parent(name):
    kind = pa.struct({"member": (member := COLUMNS[name]()).type})
    parent = pa.Array.from_buffers(kind, ROWS, [only_shown_is_valid()], children=[member])
    assert_nulls_keep_the_secret(parent)


def test_padding_and_spare_bits_are_zero():
    table = pa.table({"flag": [True, None, *[True] * 6], "text": ["abc"] * 8}).slice(0, 3)
    batch = ipc.split(bow.write_ipc(table))[1]
    assert batch.buffers()[:2] == [b"\x05", b"\x05"]
    for offset, length in batch.spans():
        batch.body[offset : offset + length] = bytes(length)
    assert not any(batch.body)
