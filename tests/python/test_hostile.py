"""Small inputs that claim to be huge are refused or handled in a second of CPU time and 1 GiB."""

import subprocess
import sys

import pyarrow as pa
import pytest

import bowstring as bow
from kit import hostile, use_input

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

COMMANDS = [
    "schema in",
    "info in",
    "head in",
    "validate in",
    "validate --strict -",
    "dump in",
    "convert in -o out",
    "diff in -",
    "repair in -o out",
]


@pytest.fixture(params=hostile.INPUTS)
def verdict(request, tmp_path):
    """Puts the input in the test's folder, and names the exception that reading it raises."""
    make, verdict = hostile.INPUTS[request.param]
    assert (tmp_path / "in").write_bytes(make()) < 5 * hostile.MIB
    return verdict


def test_python(verdict, tmp_path):
    words = [sys.executable, use_input.__file__, tmp_path / "in"]
    result = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stdout) == (0, verdict or ""), result.stderr


def test_command(verdict, tmp_path, bow_command, request):
    if request.node.callspec.id in hostile.FINE_IF_STREAMED:
        verdict = None
    options = {"capture_output": True, "cwd": tmp_path, "preexec_fn": use_input.confine}
    data = (tmp_path / "in").read_bytes()
    results = {
        line: subprocess.run([bow_command, *line.split()], input=data, timeout=120, **options)
        for line in COMMANDS
    }
    # A process that meets a limit ends with a signal.
    assert not [line for line, result in results.items() if result.returncode not in (0, 1, 2)]
    assert results["validate in"].returncode == {None: 0, "MemoryError": 2}.get(verdict, 1)
    if not verdict:
        for line in ("schema in", "info in", "head in", "dump in", "diff in -"):
            assert results[line].returncode == 0, results[line].stderr


def test_chunks_of_a_join_count_against_the_bound_on_old_bitmaps():
    reader = bow.open_ipc(hostile.endless_deltas_in_batches_that_cannot_be_joined())
    with pytest.raises(bow.LimitError, match="old bitmaps"):
        bow.from_arrow(reader)


@pytest.mark.parametrize("order", [1, -1])
def test_an_honest_column_of_empty_structs_joins_with_nulls(order):
    chunks = [hostile.many_structs(20_000_000), hostile.one_null_struct()][::order]
    table = pa.table({"s": pa.chunked_array(chunks)})
    for frame in bow.from_arrow(table), bow.from_arrow(table, copy=False).rechunk():
        assert len(frame.batches()) == 1
        assert pa.table(frame).equals(table)


@pytest.mark.parametrize("name", sorted(hostile.FINE_IF_STREAMED))
def test_batches_that_are_dropped_count_against_no_bound(name):
    make, _ = hostile.INPUTS[name]
    assert sum(batch.num_rows for batch in bow.open_ipc(make())) == 1301
