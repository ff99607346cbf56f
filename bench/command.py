"""`bow` beside scripts that do the same with a peer, each timed as a whole process."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from bench import data
from bench.harness import CORES, OURS, Case, Contender, Settings, Target, main

Check = Callable[[pa.Table, bytes, Path], bool]

_PRELUDE = "import sys; source, target = sys.argv[1:]\n"
_PYARROW = "import pyarrow as pa\nfile = pa.ipc.open_file(pa.memory_map(source))\n"
_CHECKED = (
    _PYARROW + "batches = [file.get_batch(i) for i in range(file.num_record_batches)]\n"
    "for batch in batches: batch.validate(full=True)\n"
)

_VALIDATE = {
    "pyarrow": _CHECKED + "print(sum(map(len, batches)), 'rows')",
    "polars": "import polars as pl\nprint(len(pl.read_ipc(source)), 'rows')",
}
# DuckDB reads IPC only through an extension that it downloads, so pyarrow feeds it.
_JSON_LINES = {
    "polars": "import polars as pl\npl.read_ipc(source).write_ndjson(target)",
    "polars, streaming": "import polars as pl\npl.scan_ipc(source).sink_ndjson(target)",
    "DuckDB": _PYARROW + "import duckdb\nrows = file.read_all()\n"
    "duckdb.sql(f\"copy rows to '{target}' (format json)\")",
}


def _converters(codec: str | None) -> dict[str, str]:
    write = (
        f"options = pa.ipc.IpcWriteOptions(compression={codec!r})\n"
        "with pa.ipc.new_stream(target, file.schema, options=options) as writer:\n"
        "    writer.write_table({})"
    )
    return {
        "pyarrow": _CHECKED + write.format("pa.Table.from_batches(batches)"),
        "pyarrow, as is": _PYARROW + write.format("file.read_all()"),
        "polars": "import polars as pl\n"
        f"pl.read_ipc(source).write_ipc_stream(target, compression={codec or 'uncompressed'!r})",
    }


def _counted_rows(table: pa.Table, printed: bytes, _target: Path) -> bool:
    return f"{table.num_rows} rows".encode() in printed


def _wrote_table(table: pa.Table, _printed: bytes, target: Path) -> bool:
    return bool(pa.ipc.open_stream(target.read_bytes()).read_all().cast(table.schema) == table)


def _wrote_lines(table: pa.Table, _printed: bytes, target: Path) -> bool:
    """Each writes timestamps in its own way, so those are left out of the comparison."""
    lines = target.read_bytes().splitlines()
    rows = range(0, table.num_rows, max(table.num_rows // 100, 1))
    expected = table.drop_columns(["when", "day"]).take(list(rows)).to_pylist()
    return len(lines) == table.num_rows and all(
        values.items() <= json.loads(lines[row]).items()
        for row, values in zip(rows, expected, strict=True)
    )


def _run(command: list[str], target: Path) -> bytes:
    target.unlink(missing_ok=True)
    return subprocess.check_output(command)


def _contenders(
    make_input: Callable[[], tuple[pa.Table, Path]],
    arguments: str,
    scripts: dict[str, str],
    check: Check,
) -> list[Contender]:
    table, source = make_input()
    target = source.with_name("target")
    bow = os.environ.get("BOW") or shutil.which("bow") or "bow"
    commands = {OURS: ["sh", "-c", f'exec "$0" {arguments}', bow]}
    commands |= {name: [sys.executable, "-c", _PRELUDE + text] for name, text in scripts.items()}
    return [
        Contender(
            name,
            partial(_run, [*command, str(source), str(target)], target),
            lambda printed: check(table, printed, target),
            validates=name not in ("pyarrow, as is", "DuckDB"),
            threads=CORES,
        )
        for name, command in commands.items()
    ]


def _write_input(folder: str, rows: int, batches: int) -> tuple[pa.Table, Path]:
    table, path = data.in_batches(data.mixed(rows), batches), Path(folder, "source.arrow")
    path.write_bytes(data.to_ipc(table, file=True))
    return table, path


def cases(settings: Settings) -> Iterator[Case]:
    """Each job on a small and on a large file."""
    jobs: list[tuple[str, str, dict[str, str], Check]] = [
        ("validate", 'validate "$1"', _VALIDATE, _counted_rows),
        ("convert to a stream", 'convert "$1" -o "$2" -f stream', _converters(None), _wrote_table),
        (
            "convert to a zstd stream",
            'convert "$1" -o "$2" -f stream --compression zstd',
            _converters("zstd"),
            _wrote_table,
        ),
        ("cat --format jsonl", 'cat "$1" -f jsonl > "$2"', _JSON_LINES, _wrote_lines),
    ]
    for rows, batches in ((1000, 1), (settings.size(1_000_000), 16)):
        with TemporaryDirectory() as folder:
            make_input = cache(partial(_write_input, folder, rows, batches))
            for name, arguments, scripts, check in jobs:
                contenders = partial(_contenders, make_input, arguments, scripts, check)
                yield Case(f"bow {name}, mixed, {rows:,} rows", contenders, [Target(2)])


if __name__ == "__main__":
    main({"command": cases})
