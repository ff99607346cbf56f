"""How time and peak memory grow with ten times the input. Quadratic growth shows as 100x."""

from __future__ import annotations

import functools
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from bench import data, peers
from bench.harness import PROJECT, Figure, Settings
from bench.scaling_job import JOBS

# Each way to grow: the smaller size, and the table of a given size.
DIMENSIONS: dict[str, tuple[int, Callable[[int], pa.Table]]] = {
    "rows": (100_000, data.mixed),
    "columns": (5000, lambda columns: data.wide(columns, 100)),
    "batches": (1000, lambda count: pa.concat_tables([data.mixed(64)] * count)),
    "deltas": (1000, data.growing_dictionary),
}

# The larger input falls out of the caches, so even linear work takes over ten times as long;
# and a buffer that grows by doubling may end up twice as large as it needs to be.
MOST_TIME, MOST_MEMORY, MOST_MEMORY_STREAMING = 20, 20, 1.5


def _measure(job: str, path: Path, rounds: int) -> list[float]:
    command = [sys.executable, "-m", "bench.scaling_job", job, str(path), str(rounds)]
    return [float(word) for word in subprocess.check_output(command, cwd=PROJECT).split()]


def cases(settings: Settings) -> Iterator[Figure]:
    """Each job in a process of its own, so that the peak is the job's."""

    @functools.cache
    def input_path(dimension: str, factor: int) -> Path:
        size, make = DIMENSIONS[dimension]
        path = peers.scratch_path(f"{dimension}-{factor}.arrows")
        path.write_bytes(data.to_ipc(make(settings.size(size) * factor), deltas=True))
        return path

    @functools.cache
    def growth(job: str, dimension: str) -> list[float]:
        small, large = (_measure(job, input_path(dimension, n), settings.rounds) for n in (1, 10))
        return [after / before for before, after in zip(small, large, strict=True)]

    def part(job: str, dimension: str, index: int) -> float:
        return growth(job, dimension)[index]

    for dimension in DIMENSIONS:
        for job in JOBS:
            name, measure = f"{job}, 10x the {dimension}", partial(part, job, dimension)
            is_flat = (job, dimension) == ("Stream", "batches")
            most_memory = MOST_MEMORY_STREAMING if is_flat else MOST_MEMORY
            yield Figure(f"{name}: time", partial(measure, 0), "x", MOST_TIME)
            yield Figure(f"{name}: peak memory", partial(measure, 1), "x", most_memory)
