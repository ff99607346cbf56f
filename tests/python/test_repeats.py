"""Memory and reference counts stay level over 100,000 repeats, of failing calls too."""

import contextlib
import ctypes
import datetime as dt
import gc
import io
import pickle
import sys

import pyarrow as pa
import pytest

import bowstring as bow
from kit import ipc
from kit.leaks import repeat_count

REPEATS = repeat_count(100_000)


class MallInfo(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]


def heap_bytes():
    """What malloc has handed out, where glibc can tell."""
    if not (mallinfo := getattr(ctypes.CDLL(None), "mallinfo2", None)):
        pytest.skip("the C library has no mallinfo2")
    mallinfo.restype = MallInfo
    counts = mallinfo().counts
    mapped, in_use = counts[4], counts[7]
    return mapped + in_use


WORD, NUMBER, DAY = "a word of its own", 10**12, dt.date(2020, 1, 1)
COLUMNS = {"n": [NUMBER, None], "s": [WORD, WORD], "l": [[DAY], None]}
BATCH = pa.record_batch(COLUMNS).append_column("d", pa.array([WORD, None]).dictionary_encode())
TABLE = pa.table(BATCH)
STREAM, FILE = ipc.pyarrow_write(TABLE), ipc.pyarrow_write(TABLE, "file")
LZ4 = ipc.pyarrow_write(TABLE.select(["n"]), compression="lz4")
CUT, NOT_UTF8 = STREAM[:-20], STREAM.replace(b"word", b"w\xffrd")
BAD_TEXT = pa.record_batch({"s": pa.array([b"\xff"]).view(pa.string())})
WATCHED = [WORD, NUMBER, DAY, COLUMNS, *COLUMNS.values(), BATCH, TABLE, STREAM, FILE, CUT, NOT_UTF8]


class Broken(io.RawIOBase):
    def readinto(self, buffer):
        raise KeyError(WORD)

    def write(self, data):
        raise KeyError(WORD)


def failing_values():
    yield WORD
    raise KeyError(WORD)


def write_and_abandon(frame):
    with bow.Writer(io.BytesIO(), frame.schema) as writer:
        writer.write(frame)
        raise KeyError(WORD)


# Each job is given a frame, and raises what is beside it.
JOBS = {
    "build": (lambda _: bow.DataFrame(COLUMNS), None),
    "rows": (lambda frame: bow.DataFrame.from_rows(frame.to_rows()).to_dict(), None),
    "views": (lambda frame: frame.select(["s"]).slice(1, 1)["s"][0], None),
    "schema": (lambda frame: [(f.name, f.type, f.metadata) for f in frame.schema], None),
    "copy": (lambda _: bow.from_arrow(BATCH), None),
    "share": (lambda _: bow.from_arrow(TABLE, copy=False), None),
    "export": (lambda frame: pa.RecordBatchReader.from_stream(frame).read_next_batch(), None),
    "unused capsules": (lambda f: (f.__arrow_c_stream__(), f["s"].__arrow_c_array__()), None),
    "read": (lambda _: bow.read_ipc(STREAM), None),
    "read lz4": (lambda _: bow.read_ipc(LZ4), None),
    "unfinished reader": (lambda _: next(bow.open_ipc(io.BytesIO(FILE))), None),
    "write": (bow.write_ipc, None),
    "pickle": (lambda frame: pickle.loads(pickle.dumps(frame)), None),
    "wrong value": (lambda _: bow.Series.int("n", [NUMBER, WORD]), (TypeError, ValueError)),
    "failing generator": (lambda _: bow.Series("s", failing_values()), KeyError),
    "refused type": (lambda _: bow.from_arrow(TABLE, types="basic"), TypeError),
    "invalid import": (lambda _: bow.from_arrow(BAD_TEXT, copy=False), bow.InvalidError),
    "invalid stream": (lambda _: bow.read_ipc(NOT_UTF8), bow.InvalidError),
    "cut stream": (lambda _: bow.read_ipc(CUT), bow.TruncatedError),
    "failing source": (lambda _: bow.read_ipc(Broken()), KeyError),
    "failing sink": (lambda frame: bow.write_ipc(frame, Broken()), KeyError),
    "abandoned writer": (write_and_abandon, KeyError),
}


def usage(watched):
    gc.collect()
    references = [sys.getrefcount(item) for item in watched]
    return references, pa.total_allocated_bytes(), sys.getallocatedblocks(), heap_bytes()


@pytest.mark.leaks
@pytest.mark.parametrize("name", JOBS)
def test_nothing_grows(name):
    job, error = JOBS[name]
    frame = bow.from_arrow(TABLE)
    watched = [frame, bow.DataFrame, bow.Series, bow.InvalidError, Broken, *WATCHED]

    def repeat(count):
        for _ in range(count):
            with contextlib.suppress(error or ()):
                job(frame)
                assert not error

    repeat(1000)
    references, pyarrow_bytes, objects, heap = usage(watched)
    repeat(REPEATS)
    after = usage(watched)
    assert after[:2] == (references, pyarrow_bytes)
    # The smallest leak would be an object, or 32 bytes, on every repeat.
    assert after[2] - objects < REPEATS / 100
    assert after[3] - heap < REPEATS
