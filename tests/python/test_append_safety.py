"""An appender is killed, meets another, or fills the disk; what was in the file survives."""

import errno
import io
import itertools
import os
import signal
import subprocess
import sys
import time
from random import Random

import pyarrow as pa
import pytest

import bowstring as bow
from kit import ipc

KILLS = 200
ROWS = 500


def make_batch(number):
    """Its words are new, so a batch that is paired with another's dictionary shows."""
    words = pa.array([f"{number}:{i % 3}" for i in range(ROWS)]).dictionary_encode()
    return pa.record_batch({"number": [number] * ROWS, "word": words})


BATCHES = [make_batch(number) for number in range(12)]
TABLE = pa.Table.from_batches(BATCHES)
OLD = 3

# Forking from a process without threads makes an appender in a millisecond. For each line of input
# one starts, and waits to be told to go; its process id and then its exit status are printed.
APPENDERS = """
import os, resource, signal, sys
import bowstring as bow

path, batches = sys.argv[1], list(bow.read_ipc(sys.argv[2]).batches())

def append(size_limit, on_limit):
    signal.signal(signal.SIGXFSZ, getattr(signal, on_limit))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(size_limit), int(size_limit)))
    print(os.getpid(), flush=True)
    try:
        with bow.Writer(path, batches[0].schema, append=True) as writer:
            for batch in batches:
                writer.write(batch)
    except OSError as error:
        return error.errno
    return 0

for line in sys.stdin:
    if (child := os.fork()) == 0:
        os._exit(append(*line.split()))
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    sys.stdin.readline()
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


class Appenders:
    """Appends the new batches to `path`, each time in a process of its own."""

    def __init__(self, process, path):
        self.process, self.path, self.original = process, path, path.read_bytes()

    def ask(self, line):
        print(line, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def run(self, *, size_limit=2**40, on_limit="SIG_DFL", kill_after=None):
        """Restores the old file, appends, and returns the exit status."""
        self.path.write_bytes(self.original)
        child = self.ask(f"{size_limit} {on_limit}")
        if kill_after is not None:
            time.sleep(kill_after)
            # The child is not reaped until the next line, so its id is still its own.
            os.kill(child, signal.SIGKILL)
        return self.ask("")


@pytest.fixture(params=["stream", "file"])
def path(request, tmp_path):
    path = tmp_path / "log"
    bow.write_ipc(pa.Table.from_batches(BATCHES[:OLD]), path, format=request.param)
    return path


@pytest.fixture
def appenders(path, tmp_path):
    bow.write_ipc(pa.Table.from_batches(BATCHES[OLD:]), tmp_path / "new.arrows")
    command = [sys.executable, "-c", APPENDERS, path, tmp_path / "new.arrows"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as p:
        yield Appenders(p, path)


def whole_batches(table):
    """How many batches a table holds, which must be the first ones, unchanged."""
    count = table.num_rows // ROWS
    plain = pa.schema({"number": pa.int64(), "word": pa.string()})
    assert table.cast(plain).equals(TABLE.slice(0, count * ROWS).cast(plain))
    return count


def survivors(path):
    try:
        return whole_batches(pa.table(bow.read_ipc(path)))
    except bow.ArrowError:
        bow.repair_ipc(path, repaired := io.BytesIO())
        return whole_batches(ipc.pyarrow_read(repaired.getvalue()))


def test_a_finished_append_is_read_by_pyarrow(appenders, path):
    assert appenders.run() == 0
    assert whole_batches(ipc.pyarrow_read(path.read_bytes())) == len(BATCHES)


def test_killed_at_a_random_byte(appenders, path):
    """Crossing a file size limit kills a process in the middle of a write, at that very byte."""
    assert appenders.run() == 0
    sizes = range(len(appenders.original) - 600, path.stat().st_size)
    limits = sorted([*sizes[:600:40], *Random(0).sample(sizes, KILLS - 30), *sizes[-600::40]])
    counts = []
    for limit in limits:
        assert appenders.run(size_limit=limit) == -signal.SIGXFSZ
        counts.append(survivors(path))
    assert min(counts) == OLD
    assert all(earlier <= later for earlier, later in itertools.pairwise(counts))


def test_killed_at_a_random_moment(appenders, path):
    rng = Random(0)
    for _ in range(KILLS):
        assert appenders.run(kill_after=rng.random() * 0.002) in (0, -signal.SIGKILL)
        assert survivors(path) >= OLD


def test_a_full_disk_restores_the_file(appenders, path):
    assert appenders.run() == 0
    sizes = range(len(appenders.original), path.stat().st_size)
    for limit in [sizes[0], *Random(0).sample(sizes, 30), sizes[-1]]:
        assert appenders.run(size_limit=limit, on_limit="SIG_IGN") == errno.EFBIG
        assert path.read_bytes() == appenders.original


def test_a_second_appender_is_refused(path):
    second = "import bowstring as bow, sys; bow.Writer(sys.argv[1], bow.DataFrame({}), append=True)"
    with bow.Writer(path, TABLE.schema, append=True) as writer:
        writer.write(BATCHES[OLD])
        with pytest.raises(OSError, match="another"):
            bow.Writer(path, TABLE.schema, append=True)
        done = subprocess.run([sys.executable, "-c", second, path], capture_output=True, text=True)
        assert "another" in done.stderr
    with bow.Writer(path, TABLE.schema, append=True) as writer:
        writer.write(BATCHES[OLD + 1])
    assert whole_batches(ipc.pyarrow_read(path.read_bytes())) == OLD + 2
