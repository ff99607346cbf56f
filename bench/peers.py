"""Each library's best ordinary way to read, write and import a table, as contenders.

"pyarrow checked" is pyarrow followed by `validate(full=True)`. For writing, each library starts
from a table of its own kind.
"""

from __future__ import annotations

import functools
import io
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any, Literal

import arro3.core
import arro3.io
import nanoarrow
import nanoarrow.ipc
import numpy as np
import polars as pl
import pyarrow as pa

import bowstring as bow
from bench import data, rust
from bench.harness import CORES, OURS, Contender, Foreign

Codec = Literal["lz4", "zstd"] | None
Check = Callable[[Any], bool]
# Opens the same destination or the same content afresh, for each run.
Opener = Callable[[], AbstractContextManager[IO[bytes]]]

PYARROW, CHECKED, POLARS, MEMCPY = "pyarrow", "pyarrow checked", "polars", "memcpy"


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="bowstring-bench-")


def scratch_path(name: str) -> Path:
    """A path in a folder that is removed at exit."""
    return Path(_scratch().name) / name


def holds(expected: pa.Table) -> Check:
    """Whether a result has the expected values, in whatever layouts its library prefers."""

    def check(result: Any) -> bool:
        table = pa.table(result)
        return bool(table.equals(expected)) or pl.DataFrame(table).equals(pl.DataFrame(expected))

    return check


def _encodes(expected: pa.Table) -> Check:
    return lambda stream: holds(expected)(pa.ipc.open_stream(bytes(stream)).read_all())


def _checked(table: pa.Table) -> pa.Table:
    table.validate(full=True)
    return table


def _limit(name: str, run: Callable[[], Any], expected: Any) -> Contender:
    return Contender(name, run, lambda result: np.array_equal(result, expected), limit=True)


def _one_pass(content: bytes) -> Contender:
    source = np.frombuffer(content, np.uint8)
    return _limit("one pass", source.max, source.max())


def _memcpy(content: bytes) -> Contender:
    """Into memory that is already mapped."""
    source = np.frombuffer(content, np.uint8)
    target = np.ones_like(source)

    def copy() -> np.ndarray:
        np.copyto(target, source)
        return target

    return _limit(MEMCPY, copy, source)


def _fresh_copy(content: bytes) -> Contender:
    source = np.frombuffer(content, np.uint8)
    return _limit("memcpy to fresh memory", source.copy, source)


def _pyarrow_readers(read: Callable[[], pa.Table], check: Check, threads: int) -> list[Contender]:
    return [
        Contender(PYARROW, read, check, False, threads),
        Contender(CHECKED, lambda: _checked(read()), check, True, threads),
    ]


def _nanoarrow_read(source: Any) -> Any:
    return nanoarrow.ArrayStream.from_readable(source).read_all()


def _arro3_read(source: IO[bytes]) -> Any:
    return arro3.io.read_ipc_stream(source).read_all()


def read_memory(table: pa.Table, codec: Codec = None, *, deltas: bool = False) -> list[Contender]:
    """Reading pyarrow's stream of the table from `bytes`."""
    stream, check = data.to_ipc(table, compression=codec, deltas=deltas), holds(table)
    threads = CORES if codec else 1
    return [
        Contender(OURS, lambda: bow.read_ipc(stream), check, True, CORES),
        Contender(f"{OURS} on one thread", lambda: bow.read_ipc(stream, threads=1), check, True),
        *_pyarrow_readers(lambda: pa.ipc.open_stream(stream).read_all(), check, threads),
        Contender(POLARS, lambda: pl.read_ipc_stream(stream), check, True),
        Contender("arro3", lambda: _arro3_read(io.BytesIO(stream)), check, True),
        Contender("nanoarrow", lambda: _nanoarrow_read(stream), check, True),
        Contender("arrow-rs", lambda: rust.decode(stream), check, True),
        _one_pass(stream),
    ]


def read_path(table: pa.Table, columns: Sequence[int] = ()) -> list[Contender]:
    """Reading pyarrow's file of the table, or some of its columns, from the page cache."""
    path = scratch_path("input.arrow")
    path.write_bytes(content := data.to_ipc(table, file=True))
    names = [table.column_names[position] for position in columns] or None
    check = holds(table.select(names) if names else table)
    options = pa.ipc.IpcReadOptions(included_fields=list(columns))

    def with_pyarrow(open_file: Callable[[str], Any]) -> pa.Table:
        return pa.ipc.open_file(open_file(str(path)), options=options).read_all()

    def with_arro3() -> Any:
        whole = arro3.io.read_ipc(path).read_all()
        return whole.select(names) if names else whole

    def mapped() -> bow.DataFrame:
        return bow.read_ipc(path, columns=names, mmap=True)

    return [
        Contender(OURS, lambda: bow.read_ipc(path, columns=names), check, True, CORES),
        Contender(f"{OURS} mapped", mapped, check, True, CORES),
        *_pyarrow_readers(lambda: with_pyarrow(pa.OSFile), check, 1),
        Contender(f"{CHECKED}, mapped", lambda: _checked(with_pyarrow(pa.memory_map)), check, True),
        Contender(POLARS, lambda: pl.read_ipc(path, columns=names), check, True, CORES),
        Contender("arro3", with_arro3, check, True),
        Contender("arrow-rs", lambda: rust.read_file(path, columns), check, True),
        _fresh_copy(content),
    ]


def _through(opener: Opener, use: Callable[[Any], Any]) -> Callable[[], Any]:
    def run() -> Any:
        with opener() as file:
            return use(file)

    return run


def read_file_object(table: pa.Table, opener: Opener) -> list[Contender]:
    """Reading a stream of the table from a file object."""
    check = holds(table)
    return [
        Contender(OURS, _through(opener, bow.read_ipc), check, True, CORES),
        *_pyarrow_readers(_through(opener, lambda f: pa.ipc.open_stream(f).read_all()), check, 1),
        Contender(POLARS, _through(opener, pl.read_ipc_stream), check, True),
        Contender("arro3", _through(opener, _arro3_read), check, True),
        Contender("nanoarrow", _through(opener, _nanoarrow_read), check, True),
    ]


def _in_polars(table: pa.Table) -> pl.DataFrame:
    """With the table's chunks, which polars would otherwise join on the way in."""
    return pl.concat([pl.DataFrame(batch) for batch in table.to_batches()], rechunk=False)


def _stream_writers(table: pa.Table, codec: Codec) -> dict[str, Callable[[Any], Any]]:
    """The peers that write to a file object. Each makes its own table on its first, untimed run."""
    own = functools.cache(lambda make: make(table))

    def with_pyarrow(sink: Any) -> None:
        options = pa.ipc.IpcWriteOptions(compression=codec)
        with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
            writer.write_table(table)

    def with_polars(sink: Any) -> None:
        own(_in_polars).write_ipc_stream(sink, compression=codec or "uncompressed")

    def with_arro3(sink: Any, make: Any = arro3.core.Table.from_arrow) -> None:
        arro3.io.write_ipc_stream(own(make), sink, compression=codec)

    def with_nanoarrow(sink: Any) -> None:
        with nanoarrow.ipc.StreamWriter.from_writable(sink) as writer:
            writer.write_stream(own(nanoarrow.Array))

    writers: dict[str, Callable[[Any], Any]] = {
        PYARROW: with_pyarrow,
        POLARS: with_polars,
        "arro3": with_arro3,
    }
    return writers if codec else writers | {"nanoarrow": with_nanoarrow}


def write_memory(table: pa.Table, codec: Codec = None) -> list[Contender]:
    """Writing the table as a stream, to new memory."""
    frame, check = bow.from_arrow(table, copy=False), _encodes(table)
    writers = _stream_writers(table, codec)
    pyarrow_write = writers.pop(PYARROW)
    rust_table = functools.cache(lambda: rust.from_arrow(table))

    def ours(source: Any, threads: int | None = None) -> Callable[[], Any]:
        return lambda: bow.write_ipc(source, compression=codec, threads=threads)

    def growing() -> pa.Buffer:
        pyarrow_write(sink := pa.BufferOutputStream())
        return sink.getvalue()

    def sized_first() -> pa.Buffer:
        pyarrow_write(counter := pa.MockOutputStream())
        pyarrow_write(pa.FixedSizeBufferWriter(buffer := pa.allocate_buffer(counter.size())))
        return buffer

    def to_bytes_io(write: Callable[[Any], Any]) -> memoryview:
        write(sink := io.BytesIO())
        return sink.getbuffer()

    contenders = [
        Contender(OURS, ours(frame), check, threads=CORES),
        Contender(f"{OURS} on one thread", ours(frame, 1), check),
        Contender(f"{OURS} from pyarrow's table", ours(table), check, True, CORES),
        Contender(PYARROW, growing, check, threads=CORES if codec else 1),
        *(Contender(name, functools.partial(to_bytes_io, w), check) for name, w in writers.items()),
        Contender("arrow-rs", lambda: rust_table().encode(codec), check),
    ]
    if not codec:
        room = memoryview(bytearray(bow.ipc_size(frame)))

        def into_room() -> memoryview:
            return room[: bow.write_ipc(frame, room)]

        contenders.append(Contender(f"{OURS} into a used buffer", into_room, check, threads=CORES))
        contenders.append(Contender(f"{PYARROW}, sized first", sized_first, check))
        contenders.append(_fresh_copy(data.to_ipc(table)))
    return contenders


def write_file_object(
    table: pa.Table, opener: Opener, written: Callable[[], bytes]
) -> list[Contender]:
    """Writing the table as a stream to a file object. `written` gives what arrived."""
    frame = bow.from_arrow(table, copy=False)
    ours: Callable[[Any], Any] = functools.partial(bow.write_ipc, frame)
    writers = {OURS: ours, **_stream_writers(table, None)}
    return [
        Contender(name, _through(opener, write), lambda _: _encodes(table)(written()))
        for name, write in writers.items()
    ]


def write_path(table: pa.Table) -> list[Contender]:
    """Writing the table as a new file. Replacing one would mostly time the file system's flush."""
    frame, polars_frame = bow.from_arrow(table, copy=False), _in_polars(table)
    arro3_table = arro3.core.Table.from_arrow(table)

    def in_new_folder(write: Callable[[str], object]) -> tempfile.TemporaryDirectory[str]:
        """The folder goes when the result is freed, which is not timed."""
        folder = tempfile.TemporaryDirectory(dir=_scratch().name)
        write(f"{folder.name}/output.arrow")
        return folder

    def check(folder: tempfile.TemporaryDirectory[str]) -> bool:
        content = Path(folder.name, "output.arrow").read_bytes()
        return holds(table)(pa.ipc.open_file(content).read_all())

    def with_pyarrow(path: str) -> None:
        with pa.OSFile(path, "wb") as sink, pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)

    writers: dict[str, Callable[[str], object]] = {
        OURS: functools.partial(bow.write_ipc, frame),
        PYARROW: with_pyarrow,
        POLARS: polars_frame.write_ipc,
        "arro3": functools.partial(arro3.io.write_ipc, arro3_table, compression=None),
    }
    return [
        Contender(
            name,
            functools.partial(in_new_folder, write),
            check,
            threads=CORES if name == POLARS else 1,
        )
        for name, write in writers.items()
    ]


def import_table(table: pa.Table, *, copy: bool) -> list[Contender]:
    """Taking the table through the C interface. The peers share it either way."""
    source, check = Foreign(table), holds(table)
    content = data.to_ipc(table)
    return [
        Contender(OURS, lambda: bow.from_arrow(source, copy=copy), check, True, CORES),
        *_pyarrow_readers(lambda: pa.RecordBatchReader.from_stream(source).read_all(), check, 1),
        Contender(POLARS, lambda: pl.DataFrame(source), check, False),
        Contender("arro3", lambda: arro3.core.Table.from_arrow(source), check, False),
        Contender("nanoarrow", lambda: nanoarrow.Array(source), check, False),
        Contender("arrow-rs", lambda: rust.from_arrow(source), check, True),
        _memcpy(content) if copy else _one_pass(content),
    ]


def join_chunks(table: pa.Table) -> list[Contender]:
    """Copying the table's chunks into one."""
    frame, check = bow.from_arrow(table, copy=False), holds(table)
    polars_frame = _in_polars(table)
    arro3_table = arro3.core.Table.from_arrow(table)
    return [
        Contender(OURS, frame.rechunk, check, threads=CORES),
        Contender(PYARROW, table.combine_chunks, check),
        Contender(POLARS, polars_frame.rechunk, check, threads=CORES),
        Contender("arro3", arro3_table.combine_chunks, check),
        _fresh_copy(data.to_ipc(table)),
    ]
