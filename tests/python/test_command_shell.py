"""`bow` among other processes: terminals, pipes, signals, and how much it reads and holds."""

import contextlib
import fcntl
import os
import pty
import resource
import select
import signal
import struct
import subprocess
import sys
import termios
import time
import unicodedata
from subprocess import DEVNULL, PIPE

import pyarrow as pa
import pytest

from kit import ipc
from kit.command import Bow
from kit.ipc import pyarrow_write

PEOPLE = pa.table(
    {
        "名前": ["山田 太郎", "Zoe\u0308 " * 20, "\x1b[2J😀", None],
        "n\n": [1, -(2**63), None, 4],
        "tags": [["a"] * 30, [], None, ["한글"]],
        "ratio": [0.1, 1e100, None, 2.0],
    }
)


@pytest.fixture
def bow(bow_command, tmp_path):
    runner = Bow(bow_command, tmp_path)
    runner.file("people", pyarrow_write(PEOPLE))
    return runner


@contextlib.contextmanager
def terminal(columns=80):
    """Gives the end that a user sees, and the end that a process is given."""
    screen, device = pty.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    try:
        yield screen, device
    finally:
        os.close(screen)
        os.close(device)


def shown(screen, wait=0.05):
    output = b""
    while select.select([screen], [], [], wait)[0]:
        output += os.read(screen, 65536)
    return output.decode().replace("\r\n", "\n")


def on_terminal(bow, *words, columns=80, status=0, **environment):
    with terminal(columns) as (screen, device):
        env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment
        bow(*words, status=status, stdout=device, stderr=device, env=env)
        return shown(screen)


def cells(text):
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


@pytest.mark.parametrize("columns", [20, 50, 80, 120])
def test_tables_fit_the_terminal_in_any_locale(bow, columns):
    lines = on_terminal(
        bow, "cat", "people", columns=columns, NO_COLOR="1", LC_ALL="C"
    ).splitlines()
    assert max(map(cells, lines)) == columns
    assert "\x1b" not in "".join(lines)
    if columns >= 50:
        ends = ["n\\n", "int64", None, " 1", "-9223372036854775808", "null", " 4"]
        pairs = [(line, end) for line, end in zip(lines, ends, strict=False) if end]
        assert len({cells(line[: line.index(end)] + end) for line, end in pairs}) == 1


def test_colour_only_on_a_terminal_that_wants_it(bow):
    assert "\x1b[1m名前" in on_terminal(bow, "head", "people")
    assert "\x1b" not in on_terminal(bow, "head", "people", NO_COLOR="1")
    assert "\x1b" not in on_terminal(bow, "head", "people", TERM="dumb")
    assert "\x1b" not in on_terminal(bow, "head", "people", "--format", "jsonl")
    assert "\x1b" not in bow.text("head", "people")


@pytest.mark.parametrize("command", ["convert", "repair"])
def test_binary_data_is_kept_from_a_terminal(bow, command):
    assert "not written to a terminal" in on_terminal(bow, command, "people", "-o", "-", status=2)
    with terminal() as (screen, device):
        bow(command, "people", "-o", os.ttyname(device), status=2)
        assert shown(screen) == ""


def test_progress_is_drawn_and_cleared_on_a_terminal(bow):
    schema, batch = map(bytes, ipc.split(bow.read("people")))
    env = os.environ | {"TERM": "xterm"}
    with terminal() as (screen, device):
        with bow.start("validate", "-", stdin=PIPE, stdout=device, stderr=device, env=env) as job:
            job.stdin.write(schema)
            output, deadline = "", time.monotonic() + 30
            while "rows" not in output and time.monotonic() < deadline:
                job.stdin.write(batch)
                job.stdin.flush()
                output += shown(screen)
            job.stdin.write(ipc.END)
        output += shown(screen)
    assert output.startswith("\rread ")
    assert "\r\x1b[Kstandard input: valid" in output


def endless_stream():
    """2^62 rows in a few bytes."""
    nulls = pa.Array.from_buffers(pa.null(), 2**62, [None])
    return pyarrow_write(pa.table({"n": nulls}), allow_64bit=True)


@pytest.mark.parametrize("words", ["cat in", "cat in -f jsonl", "convert in -o - --batch-rows 1"])
def test_a_closed_pipe_ends_it_quietly(bow, words):
    bow.file("in", endless_stream())
    with bow.start(*words.split(), stdout=PIPE, stderr=PIPE) as job:
        assert len(job.stdout.read(100_000)) == 100_000
        job.stdout.close()
        assert job.stderr.read() == b""
    assert job.returncode == -signal.SIGPIPE


def test_rows_in_no_bytes_take_no_time(bow):
    bow.file("in", endless_stream())
    assert f"{2**62} rows" in bow.text("validate", "in")
    assert f'"nulls":{2**62}' in bow.text("info", "in", "--json")
    assert bow.text("diff", "in", "in") == ""
    assert "more rows than" in bow.complaint("convert", "in", "in", "-o", "out", status=1)


def test_lines_appear_as_their_batches_arrive(bow):
    with bow.start("cat", "-", "-f", "jsonl", stdin=PIPE, stdout=PIPE) as job:
        job.stdin.write(bow.read("people")[:-8])
        job.stdin.flush()
        assert select.select([job.stdout], [], [], 30)[0]
        job.stdin.write(ipc.END)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_output_as_it_was(bow, number):
    bow.file("out", b"old")
    with bow.start(
        "convert",
        "-",
        "-o",
        "out",
        stdin=PIPE,
        stderr=PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as job:
        job.stdin.write(bow.read("people")[:-8])
        job.stdin.flush()
        while len(os.listdir(bow.folder)) < 3 and job.poll() is None:
            time.sleep(0.01)
        job.send_signal(number)
    assert job.returncode == -number
    assert (sorted(os.listdir(bow.folder)), bow.read("out")) == (["out", "people"], b"old")


@pytest.mark.parametrize("words", ["schema", "cat", "cat -f jsonl", "convert -o out"])
def test_a_failure_to_write_is_reported(bow, words):
    def allow_ten_bytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    with open(bow.folder / "text", "wb") as text:
        result = bow(*words.split(), "people", stdout=text, preexec_fn=allow_ten_bytes, status=2)
    assert b"File too large" in result.stderr
    assert not (bow.folder / "out").exists()


def peak_memory(bow, *words):
    """In kB. The peak outlives exec, so the command is started from a shell and not from here."""
    # A sanitizer otherwise keeps what is freed.
    env = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"}
    script = '"$@" >/dev/null; exec "$0" -SIc "$REPORT"'
    env["REPORT"] = "import resource as r; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    command = ["sh", "-ec", script, sys.executable, bow.path, *words]
    peak = int(subprocess.check_output(command, cwd=bow.folder, env=env, stderr=DEVNULL))
    return peak // 1024 if sys.platform == "darwin" else peak


@pytest.mark.parametrize(
    "words",
    [
        "info in",
        "cat in",
        "cat in -f jsonl",
        "validate in",
        "dump in",
        "convert in -o out --batch-rows 3000 --compression lz4",
        "diff in in",
        "repair in -o out",
    ],
)
def test_memory_is_flat_on_ten_times_the_input(bow, words):
    table = pa.table({"id": range(5000), "text": ["x" * 100] * 5000})
    peaks = []
    for batches in (5, 50):
        bow.file("in", pyarrow_write(pa.concat_tables([table] * batches)))
        peaks.append(peak_memory(bow, *words.split()))
    assert 500 < peaks[1] < peaks[0] + 6000  # the input grew by 25,000 kB


def write_sparse(path, form, size):
    """One batch of int64 zeros, all but its start being a hole in the file."""
    data = pyarrow_write(pa.table({"x": [7] * 1001}), form)
    start = data.index(struct.pack("<q", 7) * 1001)

    def grown(part):
        part = part.replace(struct.pack("<q", 1001), struct.pack("<q", size // 8))
        return part.replace(struct.pack("<q", 8008), struct.pack("<q", size))

    with open(path, "wb") as file:
        file.write(grown(data[:start]) + struct.pack("<q", 7))
        file.seek(start + size)
        file.write(grown(data[start + 8008 :]))


@pytest.mark.parametrize("form", ["stream", "file"])
def test_schema_and_head_touch_little_of_ten_gigabytes(bow, form):
    write_sparse(bow.folder / "big", form, 10**10)
    assert bow.text("schema", "big") == "x: int64\n"
    assert bow.text("head", "big", "-n2", "-fjsonl") == '{"x":7}\n{"x":0}\n'
    assert "1250000000 rows" in bow.text("dump", "big")
    for command in ("schema", "head", "dump"):
        assert peak_memory(bow, command, "big") < 100_000
