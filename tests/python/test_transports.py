"""Streams cross a socket in odd-sized pieces, and shared memory between two processes."""

import itertools
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.shared_memory import SharedMemory

import pyarrow as pa
import pytest

import bowstring as bow
from kit import ipc


def make_batch(number):
    words = [None if i % 7 == 0 else f"wörd {number} {i % 5}" for i in range(number * 37)]
    text = pa.array(words, pa.string())
    return pa.record_batch({"text": text, "coded": text.dictionary_encode()})


TABLE = pa.Table.from_batches([make_batch(number) for number in range(1, 9)])


@pytest.fixture
def connection():
    """The two ends of a loopback connection, and a thread for the sender."""
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as thread:
        sender = socket.create_connection(server.getsockname())
        sender.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with sender, server.accept()[0] as receiver:
            receiver.settimeout(60)
            yield sender, receiver, thread


def send_in_pieces(sender, data):
    sizes, position = itertools.cycle([1, 3, 7, 2, 61, 509, 5]), 0
    while position < len(data):
        position += sender.send(data[position : position + next(sizes)])
    sender.shutdown(socket.SHUT_WR)


@pytest.mark.parametrize("buffering", [0, -1])
@pytest.mark.parametrize("codec", [None, "lz4", "zstd"])
def test_stream_in_pieces_with_more_behind_it(connection, codec, buffering):
    sender, receiver, thread = connection
    thread.submit(send_in_pieces, sender, bow.write_ipc(TABLE, compression=codec) + b"goodbye")
    with receiver.makefile("rb", buffering) as source:
        with bow.open_ipc(source) as reader:
            batches = [pa.table(frame) for frame in reader]
        assert source.read() == b"goodbye"
    assert len(batches) == 8
    assert pa.concat_tables(batches).equals(TABLE)


def test_connection_lost_inside_a_batch(connection):
    sender, receiver, thread = connection
    thread.submit(send_in_pieces, sender, bow.write_ipc(TABLE)[:-100])
    with receiver.makefile("rb") as source, bow.open_ipc(source) as reader:
        assert len(list(itertools.islice(reader, 7))) == 7
        with pytest.raises(bow.TruncatedError):
            next(reader)


@pytest.mark.parametrize("buffering", [0, -1])
def test_each_batch_arrives_before_the_next_is_written(connection, buffering):
    sender, receiver, _ = connection
    first, *others = TABLE.to_batches()
    with sender.makefile("wb", buffering) as sink, receiver.makefile("rb") as source:
        with bow.Writer(sink, TABLE.schema) as writer:
            writer.write(first)
            reader = bow.open_ipc(source)
            assert next(reader).to_dict() == first.to_pydict()
            for batch in others:
                writer.write(batch)
                assert next(reader).to_dict() == batch.to_pydict()
        assert list(reader) == []


def test_pyarrow_sees_that_an_abandoned_stream_is_cut(connection):
    sender, receiver, _ = connection
    with sender.makefile("wb") as sink, pytest.raises(KeyError):  # noqa: PT012, SIM117
        with bow.Writer(sink, TABLE.schema) as writer:
            writer.write(TABLE.slice(0, 5))
            raise KeyError
    sender.shutdown(socket.SHUT_WR)
    with receiver.makefile("rb") as source, pytest.raises((pa.ArrowInvalid, OSError)):
        pa.ipc.open_stream(source).read_all()


# It maps the segment itself: before Python 3.13, SharedMemory would unlink it on exit.
REPLY_WITH_ONE_COLUMN = """
import mmap, sys
import bowstring as bow

with open("/dev/shm/" + sys.argv[1], "r+b") as file, mmap.mmap(file.fileno(), 0) as segment:
    frame = bow.read_ipc(segment, columns=["coded"])
    segment[:] = bytes(len(segment))
    bow.write_ipc(frame, segment, compression="zstd")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="finds the segment in /dev/shm")
def test_shared_memory_between_two_processes():
    request = ipc.pyarrow_write(TABLE)
    segment = SharedMemory(create=True, size=len(request) + 4096)
    try:
        segment.buf[: len(request)] = request
        subprocess.run([sys.executable, "-c", REPLY_WITH_ONE_COLUMN, segment.name], check=True)
        reply = bow.read_ipc(segment.buf)
    finally:
        segment.close()
        segment.unlink()
    assert pa.table(reply).equals(TABLE.select(["coded"]))
