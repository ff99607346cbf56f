"""The C interface: builds `c_interface.c` in a tree of its own, and reports what it prints."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from functools import partial

from bench.harness import PROJECT, Figure, Settings

BUILD = PROJECT / "build-bench"


def cases(settings: Settings) -> Iterator[Figure]:
    """One batch of 1, 64 and 65,536 rows through each call."""
    for command in (
        ["cmake", "-S", str(PROJECT), "-B", str(BUILD), "-DBOWSTRING_BENCH=ON"],
        ["cmake", "--build", str(BUILD), "--target", "bench_c_interface", "--parallel", "2"],
    ):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    program = [str(BUILD / "bench/bench_c_interface"), *(["--quick"] if settings.quick else [])]
    for line in subprocess.check_output(program, text=True).splitlines():
        name, microseconds = line.split("\t")
        yield Figure(name, partial(float, microseconds), " µs")
