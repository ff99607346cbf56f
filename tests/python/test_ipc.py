"""read_ipc, open_ipc, write_ipc, Writer, Decoder and repair_ipc on each kind of source and sink."""

import errno
import gc
import gzip
import io
import mmap
import os
import pickle
import socket
import struct
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import bowstring as bow
from kit.ipc import DICTIONARY, join, pyarrow_read, pyarrow_write, split

FORMATS = ["stream", "file"]


@pytest.fixture
def frame():
    return bow.DataFrame({"n": range(1000), "s": [f"row {i}" for i in range(1000)]}).rechunk(400)


class Dribble(io.RawIOBase):
    """Moves at most seven bytes a call, and cannot seek."""

    def __init__(self, data=b""):
        self.inner = io.BytesIO(data)

    def readinto(self, buffer):
        return self.inner.readinto(memoryview(buffer)[:7])

    def write(self, data):
        return self.inner.write(data[:7])


class Duck:
    def __init__(self, **methods):
        vars(self).update(methods)


# ---- Sources and sinks ----


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("compression", [None, "zstd", "lz4"])
def test_every_sink_gets_the_same_bytes(frame, tmp_path, form, compression):
    options = {"format": form, "compression": compression}
    data = bow.write_ipc(frame, **options)
    assert pyarrow_read(data) == pa.table(frame)
    assert bow.ipc_size(frame, **options) == len(data)
    assert bow.write_ipc(pa.table(frame), **options) == data
    assert bow.write_ipc(pa.RecordBatchReader.from_stream(frame), **options) == data
    path, memory, file, slow, kept = (
        tmp_path / "a",
        bytearray(len(data)),
        io.BytesIO(),
        Dribble(),
        [],
    )
    for sink in path, memory, file, slow, Duck(write=kept.append):
        assert bow.write_ipc(frame, sink, **options) == len(data)
    written = [path.read_bytes(), memory, file.getvalue(), slow.inner.getvalue(), b"".join(kept)]
    assert written == [data] * 5


@pytest.mark.parametrize("form", FORMATS)
def test_every_source_gives_the_same_frame(frame, tmp_path, form):
    data = bow.write_ipc(frame, format=form)
    path = tmp_path / "é.arrow"
    path.write_bytes(data)
    moved = io.BytesIO(b"odd" + data)
    moved.seek(3)
    strided = bytearray(2 * len(data))
    strided[::2] = data
    with path.open("rb") as file, gzip.open(io.BytesIO(gzip.compress(data))) as unzipped:
        buffers = [data, bytearray(data), memoryview(b"x" + data)[1:], memoryview(strided)[::2]]
        files = [file, unzipped, moved, Dribble(data), Duck(read=io.BytesIO(data).read)]
        for source in path, str(path), pa.py_buffer(data), *buffers, *files:
            assert bow.read_ipc(source).equals(frame)
    assert bow.read_ipc(path, mmap=True, columns=("s",), threads=1).equals(frame.select("s"))


@pytest.mark.parametrize(
    ("name", "form"), [("a.arrow", "file"), ("a.arrows", "stream"), ("a", "file")]
)
def test_a_paths_name_decides_the_default_format(frame, tmp_path, name, form):
    bow.write_ipc(frame, tmp_path / name)
    assert bow.open_ipc(tmp_path / name).format == form


def test_only_bytes_are_shared_unless_asked(frame):
    def is_shared(source, **options):
        start = pa.py_buffer(source).address
        values = pa.table(bow.read_ipc(source, **options)).column(0).chunk(0).buffers()[1]
        return start <= values.address < start + len(data)

    data = bow.write_ipc(frame)
    assert is_shared(data)
    assert is_shared(memoryview(data))
    assert is_shared(pickle.PickleBuffer(memoryview(data)))
    assert not is_shared(bytearray(data))
    assert not is_shared(memoryview(bytearray(data)).toreadonly())
    assert is_shared(bytearray(data), mmap=True)


def test_a_shared_buffer_is_held_until_the_last_export_goes(frame):
    memory = bytearray(bow.write_ipc(frame))
    table = pa.table(bow.read_ipc(memory, mmap=True))
    with pytest.raises(BufferError):
        memory.clear()
    del table
    memory.clear()


def test_a_stream_crosses_shared_memory_between_processes(frame, tmp_path):
    path = tmp_path / "segment"
    path.write_bytes(bytes(bow.ipc_size(frame) + 100))
    script = """if True:
        import bowstring, mmap, sys
        with open(sys.argv[1], "rb") as file:
            memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        print(sum(bowstring.read_ipc(memory, mmap=True)["n"]))"""
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        bow.write_ipc(frame, memory)
        assert int(subprocess.check_output([sys.executable, "-c", script, path])) == 499_500


def test_a_buffer_that_is_too_small(frame):
    with pytest.raises(OSError, match="fit") as caught:
        bow.write_ipc(frame, bytearray(bow.ipc_size(frame) - 1))
    assert caught.value.errno == errno.ENOSPC


def test_streams_cross_a_socket_and_leave_what_follows(frame):
    def send(connection):
        with connection:
            bow.write_ipc(frame, connection)
            bow.write_ipc(frame["n"], Duck(send=lambda data: connection.send(data[:13])))
            connection.sendall(b"goodbye")

    near, far = socket.socketpair()
    with near, ThreadPoolExecutor() as pool:
        near.settimeout(30)
        sending = pool.submit(send, far)
        assert bow.from_arrow(bow.open_ipc(near)).equals(frame)
        assert bow.from_arrow(bow.open_ipc(Duck(recv=near.recv))).equals(frame.select("n"))
        sending.result()
        assert near.recv(100) == b"goodbye"


def test_a_batch_has_been_sent_when_write_returns(frame):
    near, far = socket.socketpair()
    near.settimeout(30)
    with near, far, far.makefile("wb") as file, bow.Writer(file, frame.schema) as writer:
        writer.write(frame[:2])
        reader = bow.open_ipc(near)
        assert next(reader).equals(frame[:2])
        near.settimeout(0.01)
        with pytest.raises(TimeoutError):
            next(reader)


def test_read_ipc_takes_all_and_open_ipc_one_stream(frame, tmp_path):
    data = bow.write_ipc(frame)
    assert len(bow.read_ipc(data + data + bytes(9))) == 2000
    with pytest.raises(bow.ArrowError):
        bow.read_ipc(data + b"leftover")
    (tmp_path / "both").write_bytes(data + data)
    assert sum(map(len, bow.open_ipc(tmp_path / "both"))) == 2000
    file, slow = io.BytesIO(data + data), Dribble(data + data)
    for source in data + data, file, slow:
        reader = bow.open_ipc(source)
        assert sum(map(len, reader)) == 1000
        assert reader.position == len(data)
    assert file.tell() == slow.inner.tell() == len(data)


# ---- Failures ----


class MineError(Exception):
    pass


def failing_after(count, function):
    calls = iter(range(count))

    def call(*arguments):
        if next(calls, None) is None:
            raise MineError("my own")
        return function(*arguments)

    return call


@pytest.mark.parametrize("count", range(4))
def test_a_file_objects_exception_reaches_the_caller(frame, count):
    def source():
        return Duck(read=failing_after(count, io.BytesIO(bow.write_ipc(frame)).read))

    with pytest.raises(MineError):
        bow.read_ipc(source())
    with pytest.raises(MineError):
        bow.write_ipc(bow.open_ipc(source()))
    with pytest.raises(MineError):
        bow.write_ipc(frame, Duck(write=failing_after(count, len)))


def test_that_exception_survives_a_trip_through_another_library(frame):
    file = Duck(read=io.BytesIO(bow.write_ipc(frame)).read)
    relayed = pa.RecordBatchReader.from_stream(bow.open_ipc(file))
    file.read = failing_after(0, None)
    with pytest.raises(MineError):
        bow.from_arrow(relayed)


def test_another_library_gets_the_text_of_that_exception(frame):
    file = Duck(read=io.BytesIO(bow.write_ipc(frame)).read)
    reader = bow.open_ipc(file)
    file.read = failing_after(0, None)
    with pytest.raises(OSError, match="MineError: my own"):
        pa.table(reader)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda f: bow.read_ipc(b""), bow.ArrowError, "empty"),
        (lambda f: bow.read_ipc(5), TypeError, "source must be"),
        (lambda f: bow.read_ipc("a\0b"), ValueError, "null"),
        (lambda f: bow.read_ipc(io.StringIO()), TypeError, "binary"),
        (lambda f: bow.read_ipc(io.BytesIO(), mmap=True), ValueError, "mmap"),
        (lambda f: bow.read_ipc(Duck(read=lambda n: bytes(n + 1))), OSError, "at most"),
        (lambda f: bow.read_ipc(Duck(read=lambda n: "text")), TypeError, "bytes-like"),
        (lambda f: bow.read_ipc(Duck(read=lambda n: None)), BlockingIOError, "ready"),
        (lambda f: bow.read_ipc(b"", columns="n"), TypeError, "list"),
        (lambda f: bow.read_ipc(bow.write_ipc(f), columns=["x"]), ValueError, "'x'"),
        (lambda f: bow.read_ipc(b"", validate="full"), ValueError, "'strict' or 'trusted'"),
        (lambda f: bow.read_ipc(b"", threads=0), ValueError, "threads"),
        (lambda f: bow.read_ipc(b"", limits={"rows": 1}), ValueError, "rows"),
        (lambda f: bow.read_ipc(b"", limits={"depth": 999}), ValueError, "256"),
        (lambda f: bow.read_ipc(bow.write_ipc(f), limits={"body_bytes": 9}), bow.LimitError, "9"),
        (lambda f: bow.write_ipc([1]), TypeError, "__arrow_c_stream__"),
        (lambda f: bow.write_ipc(f, b"path"), TypeError, "sink must be"),
        (lambda f: bow.write_ipc(f, Duck(write=lambda data: 0)), OSError, "no more"),
        (lambda f: bow.write_ipc(f, Duck(write=lambda data: 10**9)), OSError, "at most"),
        (lambda f: bow.write_ipc(f, compression="gzip"), ValueError, "'zstd' or 'lz4'"),
        (lambda f: bow.write_ipc(f, level=3), ValueError, "compression"),
        (lambda f: bow.write_ipc(f, footer_metadata={"k": "v"}), ValueError, "file"),
        (lambda f: bow.Writer(io.BytesIO(), f.schema, append=True), ValueError, "path"),
    ],
)
def test_misuse_is_named(frame, call, error, text):
    with pytest.raises(error, match=text):
        call(frame)


@pytest.mark.skipif(os.name != "posix", reason="needs a non-blocking pipe")
def test_a_full_raw_pipe_is_not_taken_for_a_write():
    out, into = os.pipe()
    os.set_blocking(into, False)
    with open(out, "rb"), open(into, "wb", buffering=0) as pipe, pytest.raises(BlockingIOError):
        bow.write_ipc(bow.Series.int("n", range(500_000)), pipe)


def test_a_missing_path_is_file_not_found(frame, tmp_path):
    path = tmp_path / "no" / "such"
    for call in bow.read_ipc, lambda p: bow.write_ipc(frame, p), lambda p: bow.Writer(p, frame):
        with pytest.raises(FileNotFoundError) as caught:
            call(path)
        assert caught.value.filename == str(path)


def test_an_error_says_where_and_can_be_pickled(frame):
    data = bow.write_ipc(frame).replace(b"row 450", b"row\xff450")
    with pytest.raises(bow.InvalidError) as caught:
        bow.read_ipc(data)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.batch, error.column, error.row) == (1, "s", 50)
    assert 0 < error.byte_offset <= data.index(b"row\xff") + 3
    assert isinstance(error, ValueError)
    assert len(bow.read_ipc(data, columns=["n"])) == 1000


# ---- Reader ----


def test_a_file_has_random_access_and_metadata(frame):
    file = io.BytesIO()
    with bow.Writer(file, frame.schema, format="file", footer_metadata={"by": "me"}) as writer:
        writer.write(frame, metadata={"part": "1"})
        writer.write(pa.table(frame[:1]))
    assert writer.position == file.tell()
    with bow.open_ipc(file.getvalue()) as reader:
        assert (reader.num_batches, reader.footer_metadata) == (4, {b"by": b"me"})
        assert reader.schema == writer.schema == frame.schema
        assert reader.batch(2).equals(frame[800:])
        assert reader.batch(-1).batch_metadata == {}
        assert next(reader).batch_metadata == {b"part": b"1"}
        with pytest.raises(IndexError):
            reader.batch(4)
    assert reader.closed
    for use in lambda: next(reader), lambda: reader.batch(0), reader.__arrow_c_stream__:
        with pytest.raises(ValueError, match="closed"):
            use()


def test_a_stream_has_no_random_access(frame):
    reader = bow.open_ipc(bow.write_ipc(frame))
    assert reader.num_batches is None
    with pytest.raises(bow.ArrowError, match="stream"):
        reader.batch(0)


def test_a_reader_exports_the_rest_once_and_the_export_outlives_it(frame):
    with bow.open_ipc(io.BytesIO(bow.write_ipc(frame))) as reader:
        next(reader)
        export = pa.RecordBatchReader.from_stream(reader)
        for use in reader.__arrow_c_stream__, reader.__next__:
            with pytest.raises(bow.ArrowError, match="once"):
                use()
    del reader, use
    assert export.read_all() == pa.table(frame[400:])


def test_a_file_that_holds_its_reader_is_collected(frame):
    file = Dribble(bow.write_ipc(frame))
    file.reader = bow.open_ipc(file)
    watch = weakref.ref(file)
    del file
    gc.collect()
    assert watch() is None


def test_a_file_cannot_reenter_its_reader(frame):
    file = Duck(read=io.BytesIO(bow.write_ipc(frame)).read)
    reader = bow.open_ipc(file)
    file.read = lambda size: next(reader)
    with pytest.raises(bow.ArrowError, match="reentrant"):
        next(reader)


# ---- Writer ----


def test_the_wrong_type_is_refused_and_changes_nothing(frame):
    file = io.BytesIO()
    with bow.Writer(file, "n: int64, s: string") as writer:
        for wrong in frame.select("n"), pa.schema([("n", pa.int8())]).empty_table():
            with pytest.raises(bow.InvalidError):
                writer.write(wrong)
        writer.write(frame)
    writer.close()
    assert file.getvalue() == bow.write_ipc(frame)
    with pytest.raises(ValueError, match="closed"):
        writer.write(frame)


@pytest.mark.parametrize("ending", ["abort", "exception", "drop", "producer"])
def test_an_unfinished_writer_leaves_nothing_that_looks_complete(frame, tmp_path, ending):
    def batches():
        yield from pa.table(frame).to_batches()
        raise MineError

    path, file = tmp_path / "old.arrow", io.BytesIO()
    path.write_bytes(b"old")
    for sink in path, file:
        writer = bow.Writer(sink, frame.schema)
        writer.write(frame)
        if ending == "abort":
            writer.abort()
        elif ending == "exception":
            with pytest.raises(MineError), writer:
                raise MineError
        elif ending == "drop":
            with pytest.warns(ResourceWarning, match="never closed"):
                del writer
        else:
            with pytest.raises(bow.ProducerError):
                writer.write(pa.RecordBatchReader.from_batches(pa.schema(frame), batches()))
            with pytest.raises(bow.ProducerError):
                writer.close()
    assert [item.read_bytes() for item in tmp_path.iterdir()] == [b"old"]
    with pytest.raises(bow.TruncatedError):
        bow.read_ipc(file.getvalue())


@pytest.mark.parametrize("name", ["a.arrow", "a.arrows"])
def test_append(frame, tmp_path, name):
    path = tmp_path / name
    for _ in range(2):
        with bow.Writer(path, frame.schema, append=True) as writer:
            writer.write(frame)
    before = path.read_bytes()
    assert pyarrow_read(before) == pa.concat_tables([pa.table(frame)] * 2)
    writer = bow.Writer(path, frame.schema, append=True)
    writer.write(frame)
    with pytest.raises(OSError, match="append"):
        bow.Writer(path, frame.schema, append=True)
    writer.abort()
    with pytest.raises(bow.ArrowError):
        bow.Writer(path, "n: int8", append=True)
    assert path.read_bytes() == before


@pytest.mark.parametrize("deltas", [False, True])
def test_deltas_are_sent_only_on_request(deltas):
    chunks = [pa.array(words).dictionary_encode() for words in (["a"], ["a", "b"])]
    table = pa.table({"d": pa.chunked_array(chunks)})
    reader = pa.ipc.open_stream(bow.write_ipc(table, deltas=deltas))
    assert reader.read_all() == table
    assert reader.stats.num_dictionary_deltas == deltas


def test_the_level_reaches_the_codec(frame):
    sizes = [len(bow.write_ipc(frame, compression="zstd", level=level)) for level in (-50, 19)]
    assert sizes[0] > sizes[1]


# ---- Decoder and repair ----


@pytest.mark.parametrize("size", [1, 13, 10**6])
def test_the_decoder_takes_pieces_of_any_size(frame, size):
    data = bow.write_ipc(frame, compression="lz4")
    padded = data + b"next"
    decoder, batches, start = bow.Decoder(columns=["s"]), [], 0
    assert decoder.schema is None
    while not decoder.ended:
        batches += decoder.feed(padded[start : start + size])
        start += size
    decoder.finish()
    assert [value for batch in batches for value in batch["s"]] == frame["s"].to_list()
    assert (decoder.schema.names, decoder.position) == (["s"], len(data))
    with pytest.raises(bow.ArrowError, match="ended"):
        decoder.feed(b"more")


def test_the_decoder_knows_a_cut_stream(frame):
    decoder = bow.Decoder()
    assert len(decoder.feed(bow.write_ipc(frame)[:-100])) == 2
    with pytest.raises(bow.TruncatedError):
        decoder.finish()


def test_repair_saves_the_intact_batches_in_place(frame, tmp_path):
    path = tmp_path / "a.arrow"
    data = bow.write_ipc(frame, format="file").replace(b"row 450", b"row\xff450")
    path.write_bytes(data)
    [loss] = bow.repair_ipc(path, path)
    assert (loss.batches, loss.rows) == (1, 400)
    assert loss.offset < data.index(b"row\xff") < loss.offset + loss.size
    assert "UTF-8" in loss.reason
    assert bow.read_ipc(path)["n"].to_list() == [*range(400), *range(800, 1000)]
    assert bow.repair_ipc(path, io.BytesIO()) == []


@pytest.mark.parametrize("spare", [0, 3, 8, 4096])
def test_unfinished_output_in_zeroed_memory_is_not_complete(frame, spare):
    first = frame.batches()[0]
    memory = bytearray(bow.ipc_size(first) - 8 + spare)
    with pytest.raises(OSError, match="does not fit"), bow.Writer(memory, frame.schema) as writer:
        writer.write(bow.open_ipc(bow.write_ipc(frame)))  # a batch at a time
    with pytest.raises(bow.TruncatedError):
        bow.read_ipc(memory)


def test_zeros_after_a_cut_are_no_end_marker(frame):
    whole = bow.write_ipc(frame)
    cut = whole[:-8] + bytes(64)
    assert bow.read_ipc(cut).equals(frame)
    for data in (cut, whole + cut):
        with pytest.raises(bow.TruncatedError, match="no end marker"):
            bow.read_ipc(data, validate="strict")
    with pytest.raises(bow.TruncatedError, match="no end marker"):
        bow.Decoder(validate="strict").feed(cut)
    legacy = pyarrow_write(pa.table(frame), use_legacy_format=True)
    assert bow.read_ipc(legacy, validate="strict").equals(frame)


@pytest.mark.parametrize("form", FORMATS)
def test_gzip_is_read_once_so_its_input_need_not_seek(frame, form):
    class OneWay(io.BytesIO):
        def seek(self, *_):
            raise io.UnsupportedOperation

    with gzip.open(OneWay(gzip.compress(bow.write_ipc(frame, format=form)))) as unzipped:
        assert bow.read_ipc(unzipped).equals(frame)


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (lambda flag: pa.dictionary(pa.int8(), pa.string(), flag), "ordered"),
        (lambda flag: pa.map_(pa.string(), pa.int8(), flag), "sorted"),
    ],
)
def test_order_is_part_of_a_type(kind, words):
    plain, ordered = (pa.table({"x": pa.nulls(1, kind(flag))}) for flag in (False, True))
    assert bow.Schema(plain.schema) != bow.Schema(ordered.schema)
    writer = bow.Writer(io.BytesIO(), ordered.schema)
    with writer, pytest.raises(bow.InvalidError, match=words):
        writer.write(plain)
    with pytest.raises(bow.InvalidError, match=words):
        bow.read_ipc(bow.write_ipc(ordered) + bow.write_ipc(plain))


def test_a_delta_cannot_ask_for_a_huge_bitmap():
    def batch(values):
        values = pa.array(values, pa.struct([]))
        return pa.record_batch({"x": pa.DictionaryArray.from_arrays([0], values)})

    table = pa.Table.from_batches([batch([{}]), batch([{}, None])])
    messages = split(bow.write_ipc(table, deltas=True))
    assert len(bow.read_ipc(join(messages))) == 2
    first = next(message for message in messages if message.kind == DICTIONARY)
    data = first.header.table(1)
    for position in (data.find(0), data.vector(1, 16)[0]):
        struct.pack_into("<q", first.metadata, position, 2**32)
    with pytest.raises(bow.LimitError, match="bitmap"):
        bow.read_ipc(join(messages))


@pytest.mark.parametrize("shift", [0, 8])
def test_exported_batches_share_their_dictionary_of_views(shift):
    words = pa.array(["a", "b", "c"], pa.string_view())
    table = pa.table({"x": pa.DictionaryArray.from_arrays([0, 1, 2], words)})
    data = bytes(shift) + bow.write_ipc(bow.from_arrow(table).rechunk(1))
    chunks = pa.table(bow.read_ipc(memoryview(data)[shift:]))["x"].chunks
    addresses = {chunk.dictionary.buffers()[1].address for chunk in chunks}
    assert len(chunks) == 3
    assert [address % 16 for address in addresses] == [0]


@pytest.mark.parametrize("missing", range(1, 9))
def test_repair_does_not_fill_a_body_from_the_marker_before_an_earlier_footer(missing):
    file = bow.write_ipc(pa.table({"n": [7, 8]}), format="file")
    marker = file.index(b"\xff\xff\xff\xff\0\0\0\0")
    saved = io.BytesIO()
    losses = bow.repair_ipc(file[: marker - missing] + file[marker:] + file, saved)
    assert [loss.batches for loss in losses] == [1]
    assert bow.read_ipc(saved.getvalue()).to_dict() == {"n": [7, 8]}


def test_a_body_with_four_bytes_missing_is_noticed():
    """The rest of the next prefix then looks like the framing from before 0.15."""
    batch = pa.record_batch({"n": [0x1111111111111111, 2]})
    stream = pyarrow_write(pa.Table.from_batches([batch] * 2))
    damaged = stream.replace(b"\x11" * 8, b"\x11" * 4, 1)
    for read in bow.read_ipc, bow.Decoder().feed:
        with pytest.raises(bow.InvalidError, match="bytes may be missing before it"):
            read(damaged)
    bow.repair_ipc(damaged, repaired := io.BytesIO())
    assert bow.read_ipc(repaired.getvalue()).to_dict() == batch.to_pydict()
