"""A program that does to one IPC input all that need not make each of its values.

Each step runs in a confined process of its own. It prints the exception that reading raises, if
any, and fails with the names of the steps that crashed or met a limit. What could be read must
not then run out of memory in use.
"""

import io
import multiprocessing
import pickle
import resource
import sys
from pathlib import Path

import bowstring as bow


def confine():
    """One second of CPU time, and 1 GiB of address space and of any file."""
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**30, 2**30))


class Pipe:
    """A source whose size cannot be known."""

    def __init__(self, data):
        self.read = io.BytesIO(data).read


def attempt(name, step, *arguments):
    try:
        return step(*arguments)
    except (bow.ArrowError, MemoryError) as error:
        print(name, repr(error), file=sys.stderr)
        return error


def push(data):
    decoder = bow.Decoder()
    decoder.feed(data)
    decoder.finish()


READS = {
    "pipe": lambda data: bow.read_ipc(Pipe(data)),
    "strict": lambda data: bow.read_ipc(data, validate="strict"),
    "batches": lambda data: [batch.num_rows for batch in bow.open_ipc(io.BytesIO(data))],
    "joined": lambda data: bow.from_arrow(bow.open_ipc(data)),
    "push": push,
    "repair": lambda data: bow.repair_ipc(data, io.BytesIO(), format="file"),
}
USES = {
    "show": lambda frame: (repr(frame), frame._repr_html_(), frame.nbytes),
    "slice": lambda frame: frame.slice(1).slice(0, frame.num_rows // 2),
    "join": lambda frame: frame.rechunk(),
    # The C interface presents a dictionary anew with each batch, so each would be checked in full.
    "import": lambda frame: bow.from_arrow(Foreign(frame.batches()[-1])),
    "write": lambda frame: bow.write_ipc(frame, format="file", compression="lz4"),
    "pickle": lambda frame: pickle.loads(pickle.dumps(frame)),
}


class Foreign:
    """Hides a frame, so that it travels through the C interface."""

    def __init__(self, frame):
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


def run_step(path, name):
    confine()
    data = Path(path).read_bytes()
    if name in READS:
        attempt(name, READS[name], data)
    elif isinstance(frame := attempt("read", bow.read_ipc, data), Exception):
        print(type(frame).__name__ if name == "read" else "", end="")
    elif name == "compare":
        assert frame.equals(bow.read_ipc(path))
    elif name != "read":
        assert not isinstance(attempt(name, USES[name], frame), MemoryError)


def survives(path, name):
    process = multiprocessing.get_context("fork").Process(target=run_step, args=(path, name))
    process.start()
    process.join()
    return process.exitcode == 0


if __name__ == "__main__":
    steps = ["read", *READS, "compare", *USES]
    sys.exit(" ".join(step for step in steps if not survives(sys.argv[1], step)) or None)
