"""Seeded generators of pyarrow data, made with NumPy so that a million rows take a moment."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pyarrow as pa

ASCII = "abcdefghijklmnopqrstuvwxyz0123456789"
ACCENTED = "abcdeilmnorstuéèüñßøжд€語"
CJK = "日本語中文漢字東京大学山川田人口年月火水木金土"
EMOJI = "😀🎉🚀🌍🔥🍕🐍🎻"


def null_mask(rows: int, nulls: float, seed: int) -> np.ndarray | None:
    """True for a share `nulls` of the rows, or None when there are to be none."""
    return np.random.default_rng([seed, 1]).random(rows) < nulls if nulls else None


def integers(rows: int, *, nulls: float = 0, seed: int = 0) -> pa.Array:
    """int64 values below a billion."""
    values = np.random.default_rng(seed).integers(0, 10**9, rows)
    return pa.array(values, mask=null_mask(rows, nulls, seed))


def floats(rows: int, *, nulls: float = 0, seed: int = 0) -> pa.Array:
    """float64 values from 0 to 1."""
    return pa.array(np.random.default_rng(seed).random(rows), mask=null_mask(rows, nulls, seed))


def booleans(rows: int, *, nulls: float = 0, seed: int = 0) -> pa.Array:
    """True and False in equal shares."""
    values = np.random.default_rng(seed).random(rows) < 0.5
    return pa.array(values, mask=null_mask(rows, nulls, seed))


def timestamps(rows: int, *, nulls: float = 0, seed: int = 0) -> pa.Array:
    """Naive timestamps in microseconds, from 2001 to 2033."""
    values = np.random.default_rng(seed).integers(10**15, 2 * 10**15, rows)
    return pa.array(values, pa.timestamp("us"), mask=null_mask(rows, nulls, seed))


def dates(rows: int, *, nulls: float = 0, seed: int = 0) -> pa.Array:
    """date32 values from 1970 to 2024."""
    values = np.random.default_rng(seed).integers(0, 20_000, rows, dtype=np.int32)
    return pa.array(values, pa.date32(), mask=null_mask(rows, nulls, seed))


def _offsets(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


def _lengths(rows: int, span: tuple[int, int], mask: np.ndarray | None, seed: int) -> np.ndarray:
    lengths = np.random.default_rng([seed, 2]).integers(span[0], span[1] + 1, rows)
    return lengths if mask is None else np.where(mask, 0, lengths)


def strings(
    rows: int,
    *,
    alphabet: str = ASCII,
    length: tuple[int, int] = (3, 23),
    nulls: float = 0,
    seed: int = 0,
) -> pa.Array:
    """Random text whose length in characters is within `length`, both ends included."""
    mask = null_mask(rows, nulls, seed)
    starts = _offsets(_lengths(rows, length, mask, seed))
    picks = np.random.default_rng(seed).integers(0, len(alphabet), starts[-1], dtype=np.uint8)
    code_points = np.array([ord(letter) for letter in alphabet], "<u4")
    text = code_points[picks].tobytes().decode("utf-32-le").encode()
    widths = np.array([len(letter.encode()) for letter in alphabet], np.uint8)
    offsets = starts if alphabet.isascii() else _offsets(widths[picks])[starts]
    validity = None if mask is None else pa.py_buffer(np.packbits(~mask, bitorder="little"))
    buffers = [validity, pa.py_buffer(offsets), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.string(), rows, buffers)


def non_ascii(rows: int, *, nulls: float = 0, seed: int = 0) -> pa.Array:
    """Text of characters one, two and three bytes wide, about 20 bytes a value."""
    return strings(rows, alphabet=ACCENTED, nulls=nulls, seed=seed)


def dictionary(rows: int, *, distinct: int = 1000, nulls: float = 0, seed: int = 0) -> pa.Array:
    """int32 indices into `distinct` strings."""
    indices = np.random.default_rng(seed).integers(0, distinct, rows, dtype=np.int32)
    words = strings(distinct, length=(8, 23), seed=seed)
    return pa.DictionaryArray.from_arrays(indices, words, mask=null_mask(rows, nulls, seed))


def lists(
    rows: int,
    items: Callable[[int], pa.Array] = integers,
    *,
    length: tuple[int, int] = (0, 6),
    nulls: float = 0,
    seed: int = 0,
) -> pa.Array:
    """Lists of what `items(count)` makes."""
    mask = null_mask(rows, nulls, seed)
    offsets = _offsets(_lengths(rows, length, mask, seed))
    is_null = None if mask is None else pa.array(mask)
    return pa.ListArray.from_arrays(offsets, items(int(offsets[-1])), mask=is_null)


def list_views(rows: int) -> pa.Array:
    """Lists of integers as views, in the order of their items."""
    plain = lists(rows)
    return pa.ListViewArray.from_arrays(plain.offsets[:-1], plain.value_lengths(), plain.values)


def maps(rows: int) -> pa.Array:
    """Maps from text to integers, of up to four entries."""
    offsets = _offsets(_lengths(rows, (0, 4), None, 0))
    return pa.MapArray.from_arrays(offsets, strings(offsets[-1]), integers(offsets[-1]))


def structs(rows: int) -> pa.Array:
    """An integer and a string. A tenth of the rows are null, with values beneath."""
    is_null = pa.array(null_mask(rows, 0.1, 0))
    return pa.StructArray.from_arrays([integers(rows), strings(rows)], ["n", "s"], mask=is_null)


def _type_ids(rows: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 2, rows, dtype=np.int8)


def sparse_unions(rows: int) -> pa.Array:
    """An integer or a string, at random."""
    return pa.UnionArray.from_sparse(pa.array(_type_ids(rows)), [integers(rows), strings(rows)])


def dense_unions(rows: int) -> pa.Array:
    """An integer or a string, at random."""
    ids = _type_ids(rows)
    offsets = np.where(ids, np.cumsum(ids), np.cumsum(1 - ids)).astype(np.int32) - 1
    members = [integers(rows - int(ids.sum())), strings(int(ids.sum()))]
    return pa.UnionArray.from_dense(pa.array(ids), pa.array(offsets), members)


def nested(rows: int, depth: int) -> pa.Array:
    """Lists and structs in turn, `depth` levels of them, around text."""
    if depth == 0:
        return strings(rows)
    if depth % 2:
        return pa.StructArray.from_arrays([integers(rows), nested(rows, depth - 1)], ["n", "inner"])
    return lists(rows, lambda count: nested(count, depth - 1), length=(0, 2), seed=depth)


def growing_dictionary(batches: int) -> pa.Table:
    """Batches of four rows, each of which adds its four words to the dictionary."""
    words = pa.array([f"word {i}" for i in range(4 * batches)])
    indices = pa.array(np.arange(4 * batches, dtype=np.int32))
    ends = range(4, 4 * batches + 1, 4)
    chunks = [pa.DictionaryArray.from_arrays(indices[end - 4 : end], words[:end]) for end in ends]
    return pa.table({"x": pa.chunked_array(chunks)})


def mixed(rows: int) -> pa.Table:
    """The 16 columns that the headline figures use, in one chunk: about 165 bytes a row."""
    columns = {f"int{i}": integers(rows, nulls=0.1 if i >= 3 else 0, seed=i) for i in range(5)}
    columns |= {f"float{i}": floats(rows, seed=10 + i) for i in range(4)}
    columns |= {f"ascii{i}": strings(rows, seed=20 + i) for i in range(3)}
    columns["text"] = non_ascii(rows, seed=30)
    columns["flag"] = booleans(rows, seed=31)
    columns["when"] = timestamps(rows, seed=32)
    columns["day"] = dates(rows, seed=33)
    return pa.table(columns)


def wide(columns: int, rows: int) -> pa.Table:
    """Many int64 columns."""
    values = np.random.default_rng(0).integers(0, 10**9, (columns, rows))
    return pa.table({f"c{i}": values[i] for i in range(columns)})


def in_batches(table: pa.Table, count: int) -> pa.Table:
    """The same rows as `count` batches, each with buffers of its own, as a reader would give."""
    batches = table.to_batches(max_chunksize=-(-table.num_rows // count))
    return pa.Table.from_batches([pa.concat_batches([batch]) for batch in batches])


def to_ipc(
    table: pa.Table, *, file: bool = False, compression: str | None = None, deltas: bool = False
) -> bytes:
    """The table as pyarrow writes it: a stream, or a file."""
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression=compression, emit_dictionary_deltas=deltas)
    new_writer = pa.ipc.new_file if file else pa.ipc.new_stream
    with new_writer(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())
