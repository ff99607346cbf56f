"""A scan and an ingest through ADBC's SQLite driver."""

import sqlite3
import sys
from contextlib import closing

import pytest
from programs import EXAMPLES, ProgramError, run

import bowstring as bow

ROWS = [
    (i - 2**40, f"né {i}" if i % 3 else None, i / 4, bytes([i % 256] * (i % 5) or [0]))
    for i in range(3000)
]
# An entry of None makes importing that module fail, as if it were not installed.
WITHOUT_PYARROW = """
import runpy, sys
sys.modules["pyarrow"] = None
runpy.run_path(sys.argv.pop(1))
"""


def scan_and_ingest(folder, rows):
    with closing(sqlite3.connect(folder / "db")) as connection:
        with connection:
            connection.execute("create table source (id, name, price, raw)")
            connection.executemany("insert into source values (?, ?, ?, ?)", rows)
        arguments = [folder / "db", "select * from source", folder / "scan.arrow", "copy"]
        output = run(sys.executable, "-c", WITHOUT_PYARROW, EXAMPLES / "adbc_sqlite.py", *arguments)
        return output, connection.execute("select * from copy").fetchall()


def test_scan_and_ingest(tmp_path):
    assert scan_and_ingest(tmp_path, ROWS) == ("3,000 rows in 3 batches\n", ROWS)
    saved = bow.read_ipc(tmp_path / "scan.arrow", validate="strict")
    assert saved.schema == bow.Schema("id: int64, name: string, price: float64, raw: binary")
    assert [tuple(row.values()) for row in saved.to_rows()] == ROWS


def test_a_scan_that_fails_late_leaves_no_file(tmp_path):
    """The driver infers types from the first batch, and fails on a later value of another type."""
    with pytest.raises(ProgramError, match=r"ProducerError.*Type mismatch"):
        scan_and_ingest(tmp_path, [*ROWS, ("text", None, None, None)])
    assert [path.name for path in tmp_path.iterdir()] == ["db"]
