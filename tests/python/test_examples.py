"""The Python examples run and print what they should. CTest runs those in C."""

import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def output_of(name):
    done = subprocess.run([sys.executable, EXAMPLES / name], capture_output=True, text=True)
    assert (done.stderr, done.returncode) == ("", 0)
    return done.stdout


def test_tour():
    assert "DuckDB, pyarrow and polars agree: 1,000,000 rows" in output_of("tour.py")


def test_shared_memory():
    assert "100,000 rows, total 4,999,950,000" in output_of("shared_memory.py")
