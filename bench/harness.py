"""Times contenders side by side, checks what they return, and reports the ratios.

A suite is a function from `Settings` to `Case`s:

    def cases(settings: Settings) -> Iterator[Case]:
        def contenders() -> list[Contender]:
            column = data.integers(settings.size(1_000_000))
            series, expected = bow.Series("x", column), column.to_pylist()
            return [
                Contender(OURS, series.to_list, expected.__eq__),
                Contender("pyarrow", column.to_pylist, expected.__eq__),
            ]

        yield Case("int column to list", contenders, [Target(1)])

`main({"name": cases})` gives suites a command line.
"""

from __future__ import annotations

import argparse
import gc
import json
import os
import platform
import re
import statistics
import sys
import time
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

OURS = "bowstring"
CORES = os.cpu_count() or 1
PROJECT = Path(__file__).resolve().parents[1]
PEER_PACKAGES = ("pyarrow", "polars", "arro3-core", "nanoarrow")


@dataclass(frozen=True)
class Settings:
    """How hard to work. A quick run shows that the benchmarks work; its times mean little."""

    quick: bool = False
    rounds: int = 7

    def size(self, full: int) -> int:
        """The size to use for an input whose real size is `full`."""
        return max(full // 64, 1) if self.quick else full


@dataclass(frozen=True)
class Contender:
    """One way to do a job. `check` is given what `run` returned, outside the timing.

    `validates` is None where there is nothing to validate. A `limit`, such as memcpy, is shown
    for scale and is nobody's peer.
    """

    name: str
    run: Callable[[], Any]
    check: Callable[[Any], bool]
    validates: bool | None = None
    threads: int = 1
    limit: bool = False


@dataclass(frozen=True)
class Timing:
    """A contender's best time."""

    name: str
    seconds: float
    validates: bool | None
    threads: int
    limit: bool


@dataclass(frozen=True)
class Target:
    """How many times faster than the best of some peers bowstring should be.

    The peers are those named in `against`, or else all of them; `validating` keeps only those
    that validate.
    """

    ratio: float
    against: tuple[str, ...] = ()
    validating: bool = False

    def rivals(self, timings: Iterable[Timing]) -> list[Timing]:
        """The timings that this target is measured against."""
        if self.against:
            return [timing for timing in timings if timing.name in self.against]
        peers = [t for t in timings if not t.limit and not t.name.startswith(OURS)]
        return [peer for peer in peers if peer.validates or not self.validating]


@dataclass(frozen=True)
class Case:
    """A job. Its input is made by `contenders`, so that a case filtered out costs nothing.

    Cases with the same `group` also get the geometric mean of their first ratios.
    """

    name: str
    contenders: Callable[[], Sequence[Contender]]
    targets: Sequence[Target] = (Target(1),)
    group: Group | None = None


@dataclass(frozen=True)
class Group:
    """Cases whose ratios have a target as a geometric mean."""

    name: str
    target: float


@dataclass(frozen=True)
class Figure:
    """Something measured that is not a race, such as a size, and the most that it should be."""

    name: str
    measure: Callable[[], float]
    unit: str
    at_most: float | None = None


@dataclass(frozen=True)
class Verdict:
    """One measured number beside its target."""

    what: str
    value: float
    unit: str
    target: str
    met: bool


@dataclass(frozen=True)
class Result:
    """A row of the report. `left_out` names the peers that could not do the job, and says why."""

    name: str
    timings: list[Timing]
    verdicts: list[Verdict]
    left_out: list[str] = field(default_factory=list)


class Foreign:
    """Hides an object behind the capsule protocol, so that no library takes a short cut."""

    def __init__(self, producer: Any) -> None:
        self._producer = producer

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._producer.__arrow_c_stream__(requested_schema)


Suite = Callable[[Settings], Iterable[Case | Figure]]

# A shorter sample is mostly the clock and cold caches, so a quick job is repeated within a round.
_SAMPLE_SECONDS = 0.02


def _sample(contender: Contender, budget: float) -> float:
    """The best time of the runs that fit in `budget`. Freeing a result is not timed."""
    best, deadline = float("inf"), time.perf_counter() + budget
    while True:
        start = time.perf_counter()
        result = contender.run()
        end = time.perf_counter()
        del result
        best = min(best, end - start)
        if end >= deadline:
            return best


def _fault(contender: Contender) -> str | None:
    """Why a peer cannot take part. A fault of bowstring's own ends the run."""
    is_ours = contender.name.startswith(OURS)
    try:
        result = contender.run()
    except BaseException as error:  # a Rust panic is not an Exception
        if is_ours or isinstance(error, KeyboardInterrupt):
            raise
        print(f"{contender.name}: {error!r:.200}", file=sys.stderr)
        return "fails"
    if contender.check(result) is True:
        return None
    if is_ours:
        raise AssertionError(f"{contender.name} gave a wrong result")
    return "gives other values"


def race(contenders: Sequence[Contender], settings: Settings) -> list[Timing]:
    """Times the contenders in turn, round after round."""
    budget = 0 if settings.quick else _SAMPLE_SECONDS
    best = [float("inf")] * len(contenders)
    for _ in range(settings.rounds):
        gc.collect()
        best = [min(t, _sample(c, budget)) for t, c in zip(best, contenders, strict=True)]
    return [
        Timing(c.name, seconds, c.validates, c.threads, c.limit)
        for c, seconds in zip(contenders, best, strict=True)
    ]


def _ratio_verdict(what: str, ratio: float, target: float) -> Verdict:
    return Verdict(what, ratio, "x", f"{target:.3g}x", ratio >= target)


def _run_case(case: Case, settings: Settings) -> Result:
    checked = [(contender, _fault(contender)) for contender in case.contenders()]
    timings = race([contender for contender, fault in checked if not fault], settings)
    ours = next(timing for timing in timings if timing.name == OURS)
    verdicts = []
    for target in case.targets:
        if rivals := target.rivals(timings):
            rival = min(rivals, key=lambda timing: timing.seconds)
            verdicts.append(_ratio_verdict(rival.name, rival.seconds / ours.seconds, target.ratio))
    left_out = [f"{contender.name} {fault}" for contender, fault in checked if fault]
    return Result(case.name, timings, verdicts, left_out)


def _run_figure(figure: Figure) -> Result:
    value, most = figure.measure(), figure.at_most
    target = "" if most is None else f"at most {most:g}{figure.unit}"
    verdict = Verdict("", value, figure.unit, target, most is None or value <= most)
    return Result(figure.name, [], [verdict])


def run_suite(suite: Suite, settings: Settings, keep: Callable[[str], bool]) -> Iterable[Result]:
    """The results of the cases whose names `keep` accepts, then those of their groups."""
    groups: dict[Group, list[float]] = {}
    for item in suite(settings):
        if not keep(item.name):
            continue
        if isinstance(item, Figure):
            yield _run_figure(item)
            continue
        result = _run_case(item, settings)
        if item.group:
            groups.setdefault(item.group, []).append(result.verdicts[0].value)
        yield result
    for group, ratios in groups.items():
        mean = statistics.geometric_mean(ratios)
        yield Result(group.name, [], [_ratio_verdict("as a geometric mean", mean, group.target)])


def format_number(value: float) -> str:
    """Three significant digits, or all of a larger number's."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _describe(timing: Timing) -> str:
    notes = {True: ["validates"], False: ["unchecked"], None: []}[timing.validates]
    if timing.threads > 1:
        notes.append(f"{timing.threads} threads")
    name = "" if timing.name == OURS else f"{timing.name} "
    return name + format_number(timing.seconds * 1e3) + (f" ({', '.join(notes)})" if notes else "")


MARKDOWN_HEADER = (
    "| Workload | bowstring, ms | Others, ms | Result | Target |\n|---|---|---|---|---|"
)


def markdown_row(result: Result) -> str:
    """A result as a row of the table that `MARKDOWN_HEADER` opens."""
    cells = [
        [result.name],
        [_describe(timing) for timing in result.timings if timing.name == OURS],
        [_describe(timing) for timing in result.timings if timing.name != OURS] + result.left_out,
        [f"{format_number(v.value)}{v.unit} {v.what}".strip() for v in result.verdicts],
        [v.target + ("" if v.met else " **missed**") for v in result.verdicts],
    ]
    return "| " + " | ".join("; ".join(cell) for cell in cells) + " |"


def _processor() -> str:
    description = Path("/proc/cpuinfo")
    text = description.read_text() if description.exists() else ""
    return str([*re.findall(r"model name\s*: (.*)", text), platform.machine()][0])


def environment() -> dict[str, str]:
    """The machine and the versions that a run used."""
    crates = tomllib.loads((PROJECT / "bench/arrow_rs/Cargo.lock").read_text())["package"]
    return {
        "processor": _processor(),
        "cores": str(CORES),
        "kernels": os.environ.get("BOWSTRING_SIMD", "best available"),
        "system": platform.platform(),
        "python": platform.python_version(),
        **{package: metadata.version(package) for package in PEER_PACKAGES},
        "arrow-rs": next(crate["version"] for crate in crates if crate["name"] == "arrow-ipc"),
    }


def _parse_arguments(suites: Iterable[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Times bowstring beside its peers.",
        epilog="BOWSTRING_SIMD=avx2 forces lower kernels. `python -m bench.chart` draws the JSON.",
    )
    parser.add_argument("-s", "--suite", action="append", choices=list(suites), help="default: all")
    parser.add_argument("-k", "--filter", default="", help="only cases with this in their names")
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that all runs")
    parser.add_argument("--rounds", type=int, help="times that each contender takes its turn")
    parser.add_argument("--json", type=Path, help="also save the results here")
    return parser.parse_args()


def main(suites: Mapping[str, Suite]) -> None:
    """Runs the suites that the command line picks, printing Markdown as it goes."""
    arguments = _parse_arguments(suites)
    rounds = arguments.rounds or (1 if arguments.quick else Settings.rounds)
    settings = Settings(arguments.quick, rounds)
    wanted = arguments.filter.lower()
    print(", ".join(f"{name} {value}" for name, value in environment().items()))
    results: dict[str, list[dict[str, Any]]] = {}
    report = {"environment": environment(), "settings": asdict(settings), "suites": results}
    for name in arguments.suite or suites:
        for result in run_suite(suites[name], settings, lambda case: wanted in case.lower()):
            if name not in results:
                print(f"\n## {name}\n\n{MARKDOWN_HEADER}")
            print(markdown_row(result), flush=True)
            results.setdefault(name, []).append(asdict(result))
            if arguments.json:  # after each case, so that a run cut short keeps what it measured
                arguments.json.write_text(json.dumps(report, indent=1) + "\n")
