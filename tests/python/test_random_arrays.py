"""Random nested types, sliced and full of junk, keep their values by every route."""

import io
import pickle
from random import Random

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import bowstring as bow
from kit import arrays, ipc
from kit.cdata import Export, first_column

quick = settings(
    max_examples=200,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


@st.composite
def kinds(draw, wrappers=tuple(arrays.WRAPPERS)):
    kind = draw(st.sampled_from(arrays.LEAVES))
    for wrapper in draw(st.lists(st.sampled_from(wrappers), max_size=3)):
        if arrays.can_wrap(wrapper, kind):
            kind = arrays.WRAPPERS[wrapper](kind)
    return kind


def random_table(kind, lengths, seed):
    """A column "x" in chunks of these lengths, and its values."""
    rng = Random(seed)
    nulls = rng.choice([0, 0.2, 0.9])
    pieces = [arrays.random_values(kind, length, rng, nulls) for length in lengths]
    column = pa.chunked_array([arrays.build(kind, piece, rng) for piece in pieces], kind)
    return pa.table({"x": column}), [value for piece in pieces for value in piece]


def every_route(table):
    yield "copy", bow.from_arrow(table)
    yield "share", (shared := bow.from_arrow(table, copy=False))
    yield "rechunk", shared.rechunk()
    yield "series", bow.DataFrame([bow.Series("x", table["x"])])
    yield "pickle", pickle.loads(pickle.dumps(shared))
    yield "pyarrow's stream", bow.read_ipc(ipc.pyarrow_write(table))
    yield "file object", bow.read_ipc(io.BytesIO(bow.write_ipc(shared)))
    for form, codec in ipc.FORMS:
        written = bow.write_ipc(table, format=form, compression=codec)
        yield f"{form}, {codec}", bow.read_ipc(written, validate="strict")
        yield f"{form}, {codec}, read by pyarrow", ipc.pyarrow_read(written)


def check_routes(kind, lengths, seed):
    table, values = random_table(kind, lengths, seed)
    assert first_column(table) == values
    field, first = Export(table).field.children, bow.from_arrow(table)
    for name, result in every_route(table):
        export = Export(result)
        assert export.field.children == field, name
        assert [value for (value,) in export.values()] == values, name
        pa.table(result).validate(full=True)
        assert bow.from_arrow(result, copy=False).equals(first), name


@pytest.mark.parametrize("wrapper", [None, *arrays.WRAPPERS])
def test_each_type_in_each_layout(wrapper):
    for seed, leaf in enumerate(arrays.LEAVES):
        check_routes(arrays.WRAPPERS[wrapper](leaf) if wrapper else leaf, [9, 0, 5], seed)


chunk_lengths = st.lists(st.sampled_from([0, 1, 2, 7, 8, 9, 33, 70]), min_size=1, max_size=3)
seeds = st.integers(0, 2**32)


@quick
@given(kinds(), chunk_lengths, seeds)
def test_every_route(kind, lengths, seed):
    check_routes(kind, lengths, seed)


@quick
@given(kinds(), chunk_lengths, seeds, st.data())
def test_slices_of_slices(kind, lengths, seed, data):
    table, values = random_table(kind, lengths, seed)
    frame = bow.from_arrow(table, copy=False)
    for _ in range(2):
        start = data.draw(st.integers(0, len(values)))
        length = data.draw(st.integers(0, len(values) - start))
        frame, values = frame.slice(start, length), values[start : start + length]
        assert first_column(frame) == values
        pa.table(frame).validate(full=True)
        assert first_column(ipc.pyarrow_read(bow.write_ipc(frame))) == values


# The others keep choices that the producer made: the order of a list view's items, where equal runs
# were split, and a dictionary's words.
CANONICAL = ("list", "large_list", "fixed_list", "map", "struct", "sparse_union", "dense_union")


@quick
@given(kinds(CANONICAL), st.integers(1, 40), seeds)
def test_equal_values_give_equal_bytes(kind, length, seed):
    """So nothing but the values can reach the output: no hidden row, and nothing under a null."""
    values = arrays.random_values(kind, length, Random(seed))
    one, other = (pa.table({"x": arrays.build(kind, values, Random(junk))}) for junk in (1, 2))
    assert bow.write_ipc(one) == bow.write_ipc(other)
