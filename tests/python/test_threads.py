"""Threads, signals, exit and leaks. It needs no other Arrow library, so any Python can run it."""

import ctypes
import gc
import io
import os
import pickle
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import bowstring as bow
from kit.cdata import CArray, CStream, _capsule_pointer
from kit.leaks import repeat_count

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes, signals or threads")
THREADS = 4


def together(work):
    """The result of `work` on each of several threads that start at once."""
    barrier = threading.Barrier(THREADS)

    def run(_):
        barrier.wait()
        return work()

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, range(THREADS)))


def numbered(count, rows=1):
    return bow.DataFrame({"n": range(count)}).rechunk(rows)


class Foreign:
    """Hides that the data is ours, so that it goes through a capsule."""

    def __init__(self, data):
        self.__arrow_c_stream__ = data.__arrow_c_stream__


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this build has a GIL")
def test_import_leaves_the_gil_off():
    script = "import sys, bowstring; assert not sys._is_gil_enabled()"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_threads_share_a_frame():
    frame = bow.DataFrame({"n": range(300), "s": map(str, range(300))}).rechunk(100)
    expected = frame.to_dict()

    def work():
        for _ in range(50):
            twin = bow.read_ipc(bow.write_ipc(Foreign(frame), compression="lz4"))
            twin = pickle.loads(pickle.dumps(bow.from_arrow(Foreign(twin), copy=False)))
        return twin.to_dict()

    assert together(work) == [expected] * THREADS


def test_threads_that_share_an_iterator_get_each_value_once():
    values = iter(bow.Series.int("n", range(50_000)))
    assert sorted(n for part in together(lambda: list(values)) for n in part) == [*range(50_000)]


def test_threads_that_share_a_reader_and_a_writer_move_each_batch_once():
    reader = bow.open_ipc(io.BytesIO(bow.write_ipc(numbered(2000))))
    file = io.BytesIO()
    with bow.Writer(file, reader.schema) as writer:
        together(lambda: [writer.write(batch) for batch in reader])
    assert sorted(bow.read_ipc(file.getvalue())["n"]) == [*range(2000)]


def test_closing_races_with_use():
    frame = numbered(5)
    data = bow.write_ipc(frame)
    for _ in range(100):
        file = io.BytesIO()
        reader, writer = bow.open_ipc(bytearray(data)), bow.Writer(file, frame.schema)

        def work(reader=reader, writer=writer):
            with suppress(bow.ArrowError), reader, writer:
                writer.write(next(reader))

        together(work)
        assert reader.closed
        assert writer.closed
        with suppress(bow.TruncatedError):
            assert set(bow.read_ipc(file.getvalue())["n"]) <= set(range(5))


def test_of_threads_that_share_a_capsule_one_gets_it():
    for _ in range(100):
        producer = Foreign(numbered(1))
        capsule = producer.__arrow_c_stream__()
        producer.__arrow_c_stream__ = lambda capsule=capsule: capsule

        def work(producer=producer):
            with suppress(bow.ArrowError):
                return len(bow.from_arrow(producer))

        assert together(work).count(1) == 1


@posix_only
def test_a_blocked_read_lets_other_threads_run(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    frame = numbered(100_000, 30_000)
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(bow.read_ipc, tmp_path / "pipe")
        bow.write_ipc(frame, tmp_path / "pipe", format="stream")
        assert reading.result().equals(frame)


def on_native_thread(function, argument):
    """Calls a C function on a thread that Python knows nothing of."""
    libc, thread = ctypes.CDLL(None), ctypes.c_void_p()
    assert libc.pthread_create(ctypes.byref(thread), None, function, argument) == 0
    assert libc.pthread_join(thread, None) == 0


@posix_only
def test_an_export_is_released_on_a_native_thread():
    memory = bytearray(bow.write_ipc(numbered(3)))
    capsule = bow.open_ipc(memory, mmap=True).__arrow_c_stream__()
    address = _capsule_pointer(capsule, b"arrow_array_stream")
    stream, array = CStream.from_address(address), CArray()
    assert stream.get_next(address, array) == 0
    on_native_thread(ctypes.c_void_p(stream.release), ctypes.c_void_p(address))
    with pytest.raises(BufferError):
        memory.clear()
    on_native_thread(array.release, ctypes.byref(array))
    memory.clear()


def run_script(script, *arguments):
    prelude = "import bowstring as bow, ctypes, io, os, sys, threading\nif True:"
    return subprocess.Popen(
        [sys.executable, "-c", prelude + script, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def outcome(process):
    try:
        return *process.communicate(timeout=60), process.returncode
    finally:
        process.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="needs __cxa_atexit")
def test_exports_are_released_during_and_after_exit():
    script = """
    data = bow.write_ipc(bow.DataFrame({"n": range(1000)}).rechunk(1))
    kept = [bow.open_ipc(io.BytesIO(data)).__arrow_c_stream__(), bow.read_ipc(data)]
    kept.append(kept)

    get = ctypes.pythonapi.PyCapsule_GetPointer
    get.restype, get.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    for source in bow.read_ipc(data), bow.open_ipc(io.BytesIO(data)):
        capsule = source.__arrow_c_stream__()
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(capsule))
        stream = get(capsule, b"arrow_array_stream")
        release = ctypes.c_void_p.from_address(stream + 3 * ctypes.sizeof(ctypes.c_void_p))
        ctypes.CDLL(None).__cxa_atexit(release, ctypes.c_void_p(stream), None)

    def read_forever():
        while True:
            bow.write_ipc(bow.open_ipc(io.BytesIO(data)))

    threading.Thread(target=read_forever, daemon=True).start()
    """
    assert outcome(run_script(script)) == ("", "", 0)


@posix_only
def test_a_native_thread_is_turned_away_once_exit_has_begun():
    script = """
    import atexit, ctypes, sys

    def release_late():
        libc, thread = ctypes.CDLL(None), ctypes.c_void_p()
        references = sys.getrefcount(reader)
        libc.pthread_create(ctypes.byref(thread), None, release, ctypes.c_void_p(stream))
        libc.pthread_join(thread, None)
        print(release.value, sys.getrefcount(reader) - references)

    atexit.register(release_late)  # before the import, so that it runs after the module's own
    import bowstring as bow

    reader = bow.open_ipc(bow.write_ipc(bow.DataFrame({"n": [1]})))
    capsule = reader.__arrow_c_stream__()
    get = ctypes.pythonapi.PyCapsule_GetPointer
    get.restype, get.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    stream = get(capsule, b"arrow_array_stream")
    release = ctypes.c_void_p.from_address(stream + 3 * ctypes.sizeof(ctypes.c_void_p))
    """
    output = subprocess.check_output([sys.executable, "-c", "if True:" + script], timeout=60)
    assert output == b"None 0\n"


@posix_only
@pytest.mark.parametrize(
    "call",
    [
        "bow.read_ipc(pipe)",
        "held = os.open(pipe, os.O_RDWR); bow.read_ipc(pipe)",
        "bow.read_ipc(open(os.open(pipe, os.O_RDWR), 'rb'))",
        "bow.write_ipc(frame, pipe)",
        "held = os.open(pipe, os.O_RDWR); bow.write_ipc(frame, pipe)",
        "bow.write_ipc(frame, open(os.open(pipe, os.O_RDWR), 'wb', buffering=0))",
    ],
)
def test_ctrl_c_stops_a_call_that_would_go_on(tmp_path, call):
    os.mkfifo(tmp_path / "pipe")
    script = f"""
    import signal
    signal.signal(signal.SIGINT, signal.default_int_handler)
    pipe = sys.argv[1]
    batch = bow.write_ipc(bow.DataFrame({{"n": range(5000)}}))
    frame = bow.read_ipc(batch * 1000)
    try:
        print("ready", flush=True)
        {call}
    except KeyboardInterrupt:
        print("stopped")
    """
    process = run_script(script, tmp_path / "pipe")
    assert process.stdout.readline() == "ready\n"
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert outcome(process) == ("stopped\n", "", 0)


@posix_only
def test_a_signal_is_heard_between_compressed_buffers():
    script = """
    import signal
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    frame = bow.read_ipc(bow.write_ipc(bow.DataFrame({"n": range(5000)})) * 500)
    file = io.BytesIO()
    with bow.Writer(file, frame.schema, compression="zstd", level=19) as writer:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        try:
            writer.write(frame)
        except KeyboardInterrupt:
            print(file.tell() < 1000)
            writer.abort()
    """
    assert outcome(run_script(script)) == ("True\n", "", 0)


@posix_only
def test_a_forked_child_keeps_working():
    script = """
    frame = bow.DataFrame({"a": range(500_000), "b": range(500_000)})
    data = bow.write_ipc(frame, compression="lz4", threads=4)
    if os.fork() == 0:
        os._exit(not bow.read_ipc(data, threads=4).equals(frame))
    print(os.wait()[1])
    """
    assert outcome(run_script(script)) == ("0\n", "", 0)


def refuse(*_):
    raise OSError("no")


FRAME = bow.DataFrame({"n": [1, None], "s": ["a", "b"]})
DATA = bow.write_ipc(FRAME)
BROKEN = type("Broken", (), {"read": refuse, "write": refuse})()
WIDER = bow.Schema("n: int64, s: large_string")
NARROW = bow.Series("n", [1], "int8")


def write_in_pieces():
    with bow.Writer(io.BytesIO(), FRAME.schema) as writer:
        writer.write(FRAME, metadata={"k": "v"})


CALLS = {
    "construct": lambda: bow.DataFrame({"a": FRAME["n"], "b": Foreign(FRAME["s"])}, metadata={}),
    "types": lambda: repr(bow.Schema({"a": bow.Field("a", "list<int8>", metadata={"k": "v"})})),
    "look": lambda: (repr(FRAME), list(FRAME["s"]), FRAME.select("s")[::2].batches()),
    "export": lambda: FRAME.__arrow_c_stream__(WIDER.__arrow_c_schema__()),
    "export array": lambda: NARROW.__arrow_c_array__(),
    "import": lambda: bow.from_arrow(Foreign(FRAME), copy=False, types="basic"),
    "read": lambda: (bow.read_ipc(DATA, columns=["s"]), list(bow.open_ipc(io.BytesIO(DATA)))),
    "decode": lambda: bow.Decoder().feed(DATA),
    "write": lambda: bow.write_ipc(bow.open_ipc(DATA), format="file", footer_metadata={"k": "v"}),
    "writer": write_in_pieces,
    "repair": lambda: bow.repair_ipc(DATA[:-20], io.BytesIO()),
    "pickle": lambda: pickle.loads(pickle.dumps((FRAME, NARROW, WIDER), 5)),
    "failing construct": lambda: bow.DataFrame([NARROW, FRAME["n"]]),
    "failing import": lambda: bow.from_arrow(NARROW, types="basic"),
    "failing read": lambda: bow.read_ipc(DATA[:-20], columns=["s"]),
    "failing source": lambda: bow.open_ipc(BROKEN),
    "failing sink": lambda: bow.write_ipc(FRAME, BROKEN),
    "failing option": lambda: bow.Writer(BROKEN, WIDER, footer_metadata={"k": "v"}),
}


def heap_in_use():
    """Bytes that malloc has handed out, where glibc can tell."""

    class Usage(ctypes.Structure):
        _fields_ = [
            ("before", ctypes.c_size_t * 7),
            ("used", ctypes.c_size_t),
            ("after", ctypes.c_size_t * 2),
        ]

    gc.collect()
    usage = getattr(ctypes.CDLL(None), "mallinfo2", None) if os.name == "posix" else None
    if usage:
        usage.restype = Usage
    return usage().used if usage else 0


@pytest.mark.leaks
@pytest.mark.parametrize("name", CALLS)
def test_repeating_a_call_leaks_nothing(name):
    call = CALLS[name]

    def repeat(count):
        failures = 0
        for _ in range(count):
            try:
                call()
            except (ValueError, TypeError, OSError):
                failures += 1
        assert failures == (count if name.startswith("failing") else 0)
        gc.collect()
        watched = [FRAME, DATA, BROKEN, WIDER, NARROW, bow.DataFrame, bow.Reader, bow.Writer]
        return [sys.getrefcount(item) for item in watched], sys.getallocatedblocks(), heap_in_use()

    repeats = repeat_count(100_000 if name in {"import", "export", "failing read"} else 10_000)
    references, blocks, heap = repeat(1000)
    references_after, blocks_after, heap_after = repeat(repeats)
    assert references_after == references
    assert blocks_after - blocks < repeats // 100
    assert heap_after - heap < repeats * 8
