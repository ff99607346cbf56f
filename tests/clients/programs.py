"""Runs the examples, which scripts/test-clients has built, and makes data for them."""

import subprocess
from pathlib import Path
from random import Random

import pyarrow as pa

import bowstring as bow
from kit import arrays

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "clients"
BUILT = ROOT / "build" / "clients"

DICTIONARY = pa.dictionary(pa.int8(), pa.string())
KINDS = {
    **{str(kind): kind for kind in arrays.LEAVES},
    **{name: wrap(pa.string()) for name, wrap in arrays.WRAPPERS.items()},
    "list of dictionary": pa.list_(DICTIONARY),
    "struct of dictionary": pa.struct([("a", DICTIONARY)]),
    "list of struct of list": pa.list_(pa.struct([("a", pa.list_(pa.int32()))])),
}


class ProgramError(Exception):
    """A program failed, with this on its standard error."""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)
    if done.returncode:
        raise ProgramError(f"exit status {done.returncode}: {done.stderr}")
    return done.stdout


def random_frame(names):
    """A column of each named kind, with nulls, in batches of 100, 0 and 7 rows."""

    def column(kind):
        rng = Random(1)
        chunks = [arrays.build(kind, arrays.random_values(kind, n, rng), rng) for n in (100, 0, 7)]
        return pa.chunked_array(chunks, kind)

    return bow.from_arrow(pa.table({name: column(KINDS[name]) for name in names}), copy=False)


def differing_columns(actual, expected):
    assert actual.columns == expected.columns
    return [name for name in expected.columns if not actual[name].equals(expected[name])]
