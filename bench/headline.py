"""The workloads that bowstring's speed is stated for, and its footprint."""

from __future__ import annotations

import functools
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import pyarrow as pa

import bowstring as bow
from bench import data, peers
from bench.harness import PROJECT, Case, Contender, Figure, Settings, Target
from bench.peers import CHECKED, MEMCPY, POLARS, PYARROW, Codec

CODECS: tuple[Codec, ...] = ("lz4", "zstd")


def cases(settings: Settings) -> Iterator[Case | Figure]:
    """Reading, writing and importing the mixed columns."""

    @functools.cache
    def mixed(rows: int, batches: int) -> pa.Table:
        return data.in_batches(data.mixed(rows), batches)

    large = partial(mixed, settings.size(1_000_000), 16)
    small = partial(mixed, settings.size(4096) * 64, settings.size(4096))
    single = partial(mixed, settings.size(65_536), 1)

    def read(codec: Codec = None) -> list[Contender]:
        return peers.read_memory(large(), codec)

    def write(codec: Codec = None) -> list[Contender]:
        return peers.write_memory(large(), codec)

    def size_beside_pyarrow(codec: Codec) -> float:
        ours = bow.write_ipc(large(), compression=codec)
        return len(ours) / len(data.to_ipc(large(), compression=codec))

    yield Case("Read 1M mixed rows", read, [Target(10, (CHECKED,)), Target(2, validating=True)])
    yield Case("Read from a path", lambda: peers.read_path(large()), [Target(2, validating=True)])
    yield Case(
        "Read 4,096 batches of 64 rows", lambda: peers.read_memory(small()), [Target(4, (PYARROW,))]
    )
    yield Case(
        "Read 10,000 columns",
        lambda: peers.read_memory(data.wide(settings.size(10_000), 100)),
        [Target(3, (PYARROW,))],
    )
    for codec, ratio in zip(CODECS, (3, 1.5), strict=True):
        yield Case(f"Read {codec}", partial(read, codec), [Target(ratio, validating=True)])

    yield Case("Write 1M mixed rows", write, [Target(2)])
    yield Case(
        "Write 4,096 batches of 64 rows",
        lambda: peers.write_memory(small()),
        [Target(3, (PYARROW,)), Target(1)],
    )
    for codec in CODECS:
        yield Case(f"Write {codec}", partial(write, codec), [Target(1.3)])
        yield Figure(
            f"Size of {codec} beside pyarrow's", partial(size_beside_pyarrow, codec), "x", 1.03
        )

    yield Case(
        "Import 65,536 rows, copying",
        lambda: peers.import_table(single(), copy=True),
        [Target(2, (CHECKED, POLARS)), Target(1 / 1.5, (MEMCPY,))],
    )
    yield Case(
        "Import 65,536 rows, sharing",
        lambda: peers.import_table(single(), copy=False),
        [Target(10, (CHECKED,)), Target(1, validating=True)],
    )


def _import_milliseconds(module: str, rounds: int) -> float:
    program = f"from time import perf_counter as now; t = now(); import {module}; print(now() - t)"
    command = [sys.executable, "-c", program]
    return 1000 * min(float(subprocess.check_output(command)) for _ in range(rounds))


def footprint(settings: Settings) -> Iterator[Figure]:
    """The time to import each library, and the size of any wheel that is in `dist`."""
    for module in ("bowstring", "pyarrow", "polars", "arro3.core", "nanoarrow"):
        measure = partial(_import_milliseconds, module, settings.rounds)
        yield Figure(f"import {module}", measure, " ms", 3 if module == "bowstring" else None)
    for wheel in sorted(PROJECT.glob("dist/bowstring-*.whl")):
        yield Figure(wheel.name, partial(float, wheel.stat().st_size / 1e6), " MB", 1.5)
