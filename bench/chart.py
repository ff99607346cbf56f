"""Draws saved results: `python -m bench.chart results.json chart.svg`."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from bench.harness import OURS, Timing, format_number

COLORS = {OURS: "#d9480f", "peer": "#4c6a92", "peer, unchecked": "#b4c3d6", "limit": "#d0d0d0"}
PANELS_ACROSS = 3


def _role(timing: Timing) -> str:
    if timing.limit:
        return "limit"
    if timing.name == OURS:
        return OURS
    return "peer, unchecked" if timing.validates is False else "peer"


def _draw_case(axes: Axes, result: dict[str, Any]) -> None:
    timings = sorted((Timing(**timing) for timing in result["timings"]), key=lambda t: -t.seconds)
    timings = [t for t in timings if t.name == OURS or not t.name.startswith(OURS)]
    times = [timing.seconds * 1000 for timing in timings]
    bars = axes.barh([t.name for t in timings], times, color=[COLORS[_role(t)] for t in timings])
    axes.bar_label(bars, [format_number(time) for time in times], padding=3, fontsize=8)
    axes.set_title(result["name"], loc="right", fontsize=10, fontweight="bold")
    axes.set_xlim(0, times[0] * 1.2)
    axes.set_xticks([])
    axes.tick_params(length=0, labelsize=8)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def draw(report: dict[str, Any], suite: str) -> Figure:
    """A panel for each race of a suite, with a bar for each contender."""
    results = [result for result in report["suites"][suite] if result["timings"]]
    down = -(-len(results) // PANELS_ACROSS)
    figure = Figure(figsize=(11, 0.7 + 1.9 * down), layout="constrained")
    for position, result in enumerate(results, 1):
        _draw_case(figure.add_subplot(down, PANELS_ACROSS, position), result)
    machine = "{processor}, {cores} cores".format(**report["environment"])
    figure.suptitle(f"Milliseconds; shorter is faster. {machine}", fontsize=11)
    key = [Patch(color=color, label=role) for role, color in COLORS.items()]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)
    return figure


def main() -> None:
    """Draws the suite that the command line picks."""
    parser = argparse.ArgumentParser(description="Draws what `python -m bench --json` saved.")
    parser.add_argument("results", type=Path)
    parser.add_argument("image", type=Path, help="its suffix sets the format, such as .svg or .png")
    parser.add_argument("-s", "--suite", default="headline", help="default: %(default)s")
    arguments = parser.parse_args()
    figure = draw(json.loads(arguments.results.read_text()), arguments.suite)
    with rc_context({"svg.fonttype": "none"}):  # text stays text, and the file small
        figure.savefig(arguments.image)


if __name__ == "__main__":
    main()
