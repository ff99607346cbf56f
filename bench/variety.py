"""Every layout, awkward data and each kind of input and output: none should be slower than a peer.

Reads and imports are held against the peers that validate, and writes against all of them.
"""

from __future__ import annotations

import functools
import io
import socket
import subprocess
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from bench import data, peers
from bench.harness import Case, Contender, Settings, Target
from bench.headline import CODECS

Column = Callable[[int], pa.Array]
Table = Callable[[], pa.Table]

ROWS = 500_000
VALIDATING = [Target(1, validating=True)]

LAYOUTS: Mapping[str, Column] = {
    "string views": lambda rows: data.strings(rows, nulls=0.1).cast(pa.string_view()),
    "large strings": lambda rows: data.strings(rows).cast(pa.large_string()),
    "dictionary": lambda rows: data.dictionary(rows, nulls=0.1),
    "decimal256": lambda rows: data.integers(rows, nulls=0.1).cast(pa.decimal256(40, 2)),
    "lists": lambda rows: data.lists(rows, nulls=0.1),
    "list views": data.list_views,
    "fixed-size lists": lambda rows: pa.FixedSizeListArray.from_arrays(data.floats(rows * 4), 4),
    "maps": data.maps,
    "structs with nulls": data.structs,
    "sparse unions": data.sparse_unions,
    "dense unions": data.dense_unions,
    "runs": lambda rows: pc.run_end_encode(pc.divide(data.integers(rows), 10**9 // 2)),
}

AWKWARD: Mapping[str, Column] = {
    "long strings": lambda rows: data.strings(rows // 100, length=(1000, 3000)),
    "CJK text": partial(data.strings, alphabet=data.CJK),
    "emoji text": partial(data.strings, alphabet=data.EMOJI),
    "non-ASCII views": lambda rows: data.non_ascii(rows).cast(pa.string_view()),
    "strings, 90% null": partial(data.strings, nulls=0.9),
    "integers, 90% null": partial(data.integers, nulls=0.9),
    "a large dictionary": lambda rows: data.dictionary(rows, distinct=rows // 2),
    "nesting 16 deep": lambda rows: data.nested(rows // 10, 16),
}


def _every_way(name: str, make: Table) -> Iterator[Case]:
    table = functools.cache(make)
    yield Case(f"Read {name}", lambda: peers.read_memory(table()), VALIDATING)
    yield Case(f"Write {name}", lambda: peers.write_memory(table()))
    yield Case(f"Import {name}", lambda: peers.import_table(table(), copy=False), VALIDATING)


def _one_column(column: Column, rows: int) -> pa.Table:
    return pa.table({"x": column(rows)})


def _compressed(name: str, make: Table) -> Iterator[Case]:
    table = functools.cache(make)

    def read(codec: peers.Codec) -> list[Contender]:
        return peers.read_memory(table(), codec)

    def write(codec: peers.Codec) -> list[Contender]:
        return peers.write_memory(table(), codec)

    for codec in CODECS:
        yield Case(f"Read {name}, {codec}", partial(read, codec), VALIDATING)
        yield Case(f"Write {name}, {codec}", partial(write, codec))


def layouts(settings: Settings) -> Iterator[Case]:
    """Each layout that the mixed columns lack, and the codecs on other shapes of data."""
    rows, batches = settings.size(ROWS), settings.size(256)
    for name, column in LAYOUTS.items():
        yield from _every_way(name, partial(_one_column, column, rows))
    yield from _compressed(
        "small batches", lambda: data.in_batches(data.mixed(batches * 64), batches)
    )
    yield from _compressed(
        "one column of repetitive text",
        lambda: pa.table({"x": data.dictionary(rows).cast("string")}),
    )


def _unaligned_slices(rows: int) -> pa.Table:
    return pa.Table.from_batches(data.mixed(rows).slice(3).to_batches(max_chunksize=10_001))


def shapes(settings: Settings) -> Iterator[Case]:
    """Data that is unlike the mixed columns, or is cut up awkwardly."""
    rows, chunks = settings.size(ROWS), settings.size(2000)
    for name, column in AWKWARD.items():
        yield from _every_way(name, partial(_one_column, column, rows))
    yield from _every_way("unaligned slices", partial(_unaligned_slices, rows // 4))
    yield from _every_way("one row", partial(data.mixed, 1))

    many_chunks = functools.cache(lambda: data.in_batches(data.mixed(chunks * 10), chunks))
    yield from _every_way("2,000 chunks", many_chunks)
    yield Case("Join 2,000 chunks", lambda: peers.join_chunks(many_chunks()))
    yield Case(
        "Read 1,000 dictionary deltas",
        lambda: peers.read_memory(data.growing_dictionary(chunks // 2), deltas=True),
        VALIDATING,
    )
    yield Case(
        "Read 2 of 200 columns",
        lambda: peers.read_path(data.in_batches(data.wide(200, rows // 10), 4), [7, 150]),
        VALIDATING,
    )


@contextmanager
def _pipe_from(path: Path) -> Iterator[IO[bytes]]:
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as process:
        assert process.stdout
        yield process.stdout


@contextmanager
def _pipe_to(path: Path) -> Iterator[IO[bytes]]:
    with (
        path.open("wb") as file,
        subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=file) as cat,
    ):
        assert cat.stdin
        yield cat.stdin


@contextmanager
def _socket_from(path: Path) -> Iterator[IO[bytes]]:
    def send(sender: socket.socket) -> None:
        with sender, path.open("rb") as file:
            sender.sendfile(file)

    sender, receiver = socket.socketpair()
    with ThreadPoolExecutor(1) as thread, receiver, receiver.makefile("rb") as source:
        thread.submit(send, sender)
        yield source


def transports(settings: Settings) -> Iterator[Case]:
    """The mixed columns through files, pipes, sockets and Python's file objects."""
    table = functools.cache(lambda: data.in_batches(data.mixed(settings.size(ROWS // 2)), 16))
    stream = functools.cache(lambda: data.to_ipc(table()))
    path = peers.scratch_path("transport.arrows")

    def read(opener: peers.Opener) -> list[Contender]:
        path.write_bytes(stream())
        return peers.read_file_object(table(), opener)

    def write(opener: peers.Opener) -> list[Contender]:
        return peers.write_file_object(table(), opener, path.read_bytes)

    sources: dict[str, peers.Opener] = {
        "a BytesIO": lambda: io.BytesIO(stream()),
        "an open file": lambda: path.open("rb"),
        "a pipe": partial(_pipe_from, path),
        "a socket": partial(_socket_from, path),
    }
    for name, opener in sources.items():
        yield Case(f"Read from {name}", partial(read, opener), VALIDATING)
    yield Case("Write to a path", lambda: peers.write_path(table()))
    yield Case("Write to an open file", partial(write, lambda: path.open("wb")))
    yield Case("Write to a pipe", partial(write, partial(_pipe_to, path)))
