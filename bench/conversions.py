"""Columns to Python lists and back, and frames to rows and back."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import arro3.core as arro3
import nanoarrow as na
import numpy as np
import polars as pl
import pyarrow as pa

import bowstring as bow
from bench import data
from bench.harness import OURS, Case, Contender, Group, Settings

TO_PYTHON = Group("Column to list", 2)
FROM_PYTHON = Group("List to column", 2.5)

MakeColumn = Callable[[int], pa.Array]
Runs = dict[str, Callable[[], Any]]

COLUMNS: dict[str, MakeColumn] = {
    "int": data.integers,
    "float": data.floats,
    "ASCII": data.strings,
    "non-ASCII": data.non_ascii,
    "date": data.dates,
    "timestamp": data.timestamps,
}

# Beyond the stated targets, and so outside their means.
MORE_COLUMNS: dict[str, MakeColumn] = {
    "int with nulls": partial(data.integers, nulls=0.1),
    "bool": data.booleans,
    "zoned timestamp": lambda rows: data.timestamps(rows).view(pa.timestamp("us", "Europe/Berlin")),
    "decimal": lambda rows: data.floats(rows).cast(pa.decimal128(18, 6)),
    "list of int": lambda rows: data.lists(rows // 4),
}


def _collected(run: Callable[[], Any]) -> Any:
    """Includes the collector's first look at new containers, which could else be put off."""
    result = run()
    gc.collect(0)
    return result


def _giving(expected: list[Any], runs: Runs) -> list[Contender]:
    if isinstance(expected[0], list | dict):
        runs = {name: partial(_collected, run) for name, run in runs.items()}
    return [Contender(name, run, expected.__eq__) for name, run in runs.items()]


def _to_list(make: MakeColumn, rows: int) -> list[Contender]:
    column = make(rows)
    runs: Runs = {
        OURS: bow.Series("x", column).to_list,
        "pyarrow": column.to_pylist,
        "polars": pl.Series(column).to_list,
    }
    if not getattr(column.type, "tz", None):
        runs["arro3"] = arro3.Array.from_arrow(column).to_pylist
    if not pa.types.is_decimal(column.type):
        runs["nanoarrow"] = na.Array(column).to_pylist
    return _giving(column.to_pylist(), runs)


def _to_rows(rows: int) -> list[Contender]:
    table = data.mixed(rows)
    runs: Runs = {
        OURS: bow.from_arrow(table).to_rows,
        "pyarrow": table.to_pylist,
        "polars": pl.DataFrame(table).to_dicts,
    }
    return _giving(table.to_pylist(), runs)


def _making(expected: pa.Array, runs: Runs) -> list[Contender]:
    def check(result: Any) -> bool:
        return bool(pa.chunked_array(result).cast(expected.type).combine_chunks().equals(expected))

    return [Contender(name, run, check) for name, run in runs.items()]


def _from_list(make: MakeColumn, rows: int) -> list[Contender]:
    """Peers are told the type, and bowstring infers it."""
    column = make(rows)
    values = column.to_pylist()
    runs: Runs = {
        OURS: partial(bow.Series, "x", values),
        "pyarrow": partial(pa.array, values, column.type),
        "polars": partial(pl.Series, "x", values, pl.Series(column[:0]).dtype),
        "polars inferring": partial(pl.Series, "x", values),
    }
    if column.type in (pa.int64(), pa.float64(), pa.bool_(), pa.string()):
        runs["arro3"] = partial(arro3.Array, values, column.type)
        runs["nanoarrow"] = partial(na.Array, values, column.type)
    return _making(column, runs)


def _from_new_text(rows: int) -> list[Contender]:
    """Peers leave UTF-8 cached on each string, which speeds up every run but the first."""
    column = data.non_ascii(rows)
    lines = "\n".join(column.to_pylist())
    runs: Runs = {
        OURS: lambda: bow.Series("x", lines.split()),
        "pyarrow": lambda: pa.array(lines.split(), pa.string()),
        "polars": lambda: pl.Series("x", lines.split(), pl.String),
        "nanoarrow": lambda: na.Array(lines.split(), na.string()),
    }
    return _making(column, runs)


def _from_rows(rows: int) -> list[Contender]:
    table = data.mixed(rows)
    dicts = table.to_pylist()
    runs: Runs = {
        OURS: partial(bow.DataFrame.from_rows, dicts),
        "pyarrow": partial(pa.Table.from_pylist, dicts, table.schema),
        "polars": partial(pl.from_dicts, dicts),
    }

    def check(result: Any) -> bool:
        return bool(pa.table(result).cast(table.schema).equals(table))

    return [Contender(name, run, check) for name, run in runs.items()]


def _from_strided(rows: int) -> list[Contender]:
    values = np.arange(2 * rows)[::2]
    runs: Runs = {
        OURS: partial(bow.Series, "x", values),
        "pyarrow": partial(pa.array, values),
        "polars": partial(pl.Series, "x", values),
    }
    return _making(pa.array(values), runs)


def cases(settings: Settings) -> Iterator[Case]:
    """A million values in a column, or 65,536 rows of the mixed columns."""
    values, rows = settings.size(1_000_000), settings.size(65_536)
    for name, make in (COLUMNS | {"dictionary": data.dictionary}).items():
        yield Case(f"Column to list: {name}", partial(_to_list, make, values), group=TO_PYTHON)
    yield Case("Column to list: mixed rows to dicts", partial(_to_rows, rows), group=TO_PYTHON)
    for name, make in COLUMNS.items():
        yield Case(f"List to column: {name}", partial(_from_list, make, values), group=FROM_PYTHON)
    yield Case("List to column: dicts to a frame", partial(_from_rows, rows), group=FROM_PYTHON)


def more_cases(settings: Settings) -> Iterator[Case]:
    """Other types, at 250,000 values."""
    values = settings.size(250_000)
    for name, make in MORE_COLUMNS.items():
        yield Case(f"Column to list: {name}", partial(_to_list, make, values))
        yield Case(f"List to column: {name}", partial(_from_list, make, values))
    yield Case("Splitting non-ASCII text, then to column", partial(_from_new_text, values))
    yield Case("Strided NumPy array to column", partial(_from_strided, values))
