"""Runs one job of `scaling`, and prints its best time and how far it raised the peak of memory."""

from __future__ import annotations

import os
import re
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bowstring as bow
from bench.harness import Foreign

# A smaller rise is the allocator's granularity, and would make a ratio meaningless.
LEAST_KILOBYTES = 2048

# Each takes a path, does what is not to be measured, and returns the job.
JOBS: dict[str, Callable[[str], Callable[[], object]]] = {
    "Read": lambda path: partial(bow.read_ipc, path),
    "Write a file": lambda path: partial(bow.write_ipc, bow.read_ipc(path), format="file"),
    "Import, copying": lambda path: partial(bow.from_arrow, Foreign(bow.read_ipc(path))),
    "Stream": lambda path: lambda: bow.write_ipc(bow.open_ipc(path), os.devnull),
}


def _peak_kilobytes() -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def main(job: str, path: str, rounds: str) -> None:
    """Prints seconds and kilobytes."""
    run = JOBS[job](path)
    before = _peak_kilobytes()
    run()
    rise = max(_peak_kilobytes() - before, LEAST_KILOBYTES)
    print(min(timeit.repeat(run, number=1, repeat=int(rounds))), rise)


if __name__ == "__main__":
    main(*sys.argv[1:])
