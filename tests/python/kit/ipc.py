"""Takes IPC bytes apart, to see a writer's habits and to make by hand what no peer writes."""

import struct
from dataclasses import dataclass

import pyarrow as pa

SCHEMA, DICTIONARY, BATCH = 1, 2, 3
CONTINUATION = b"\xff\xff\xff\xff"
END = CONTINUATION + bytes(4)
MAGIC = b"ARROW1"
FORMS = [(form, codec) for form in ("stream", "file") for codec in (None, "lz4", "zstd")]


def pyarrow_write(table, form="stream", **options):
    sink = pa.BufferOutputStream()
    new_writer = pa.ipc.new_file if form == "file" else pa.ipc.new_stream
    with new_writer(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in table.to_batches():
            writer.write_batch(batch)
    return bytes(sink.getvalue())


def pyarrow_read(data, *, validate=True):
    open_reader = pa.ipc.open_file if data.startswith(MAGIC) else pa.ipc.open_stream
    table = open_reader(data).read_all()
    table.validate(full=validate)
    return table


@dataclass
class Table:
    """A FlatBuffers table. Its fields are known by their slots in Arrow's .fbs files."""

    data: bytearray
    position: int

    @classmethod
    def root(cls, data):
        return cls(data, struct.unpack_from("<I", data)[0])

    def read(self, code, position):
        return struct.unpack_from("<" + code, self.data, position)[0]

    def find(self, slot):
        """The position of a field, or None when it is absent."""
        vtable = self.position - self.read("i", self.position)
        entry = 4 + 2 * slot
        offset = self.read("H", vtable + entry) if entry < self.read("H", vtable) else 0
        return self.position + offset if offset else None

    def scalar(self, slot, code):
        return self.read(code, position) if (position := self.find(slot)) else 0

    def follow(self, position):
        return position + self.read("I", position)

    def table(self, slot):
        return Table(self.data, self.follow(self.find(slot)))

    def vector(self, slot, size):
        """The positions of a vector's elements."""
        start = self.follow(self.find(slot)) + 4
        return range(start, start + size * self.read("I", start - 4), size)

    def tables(self, slot):
        return [Table(self.data, self.follow(position)) for position in self.vector(slot, 4)]


@dataclass
class Message:
    metadata: bytearray
    body: bytearray

    @property
    def kind(self):
        return Table.root(self.metadata).scalar(1, "B")

    @property
    def header(self):
        return Table.root(self.metadata).table(2)

    @property
    def is_delta(self):
        return self.kind == DICTIONARY and self.header.scalar(2, "?")

    def spans(self):
        """The offset and length of each buffer in the body."""
        batch = self.header.table(1) if self.kind == DICTIONARY else self.header
        return [struct.unpack_from("<qq", self.metadata, at) for at in batch.vector(2, 16)]

    def buffers(self):
        return [bytes(self.body[offset : offset + length]) for offset, length in self.spans()]

    def set_buffers(self, buffers):
        """Gives a record batch another body."""
        self.body = bytearray()
        for at, buffer in zip(self.header.vector(2, 16), buffers, strict=True):
            struct.pack_into("<qq", self.metadata, at, len(self.body), len(buffer))
            self.body += buffer + bytes(-len(buffer) % 8)
        struct.pack_into("<q", self.metadata, Table.root(self.metadata).find(3), len(self.body))

    def __bytes__(self):
        return CONTINUATION + struct.pack("<i", len(self.metadata)) + self.metadata + self.body


def _message_at(data, position):
    assert data[position : position + 4] == CONTINUATION
    (size,) = struct.unpack_from("<i", data, position + 4)
    metadata = bytearray(data[position + 8 : position + 8 + size])
    start = position + 8 + size
    return Message(metadata, bytearray(data[start : start + Table.root(metadata).scalar(3, "q")]))


def split(stream):
    """The messages of a stream."""
    messages, position = [], 0
    while stream[position : position + 8] != END:
        messages.append(_message_at(stream, position))
        position += len(bytes(messages[-1]))
    return messages


def join(messages):
    return b"".join(map(bytes, messages)) + END


def footer(file):
    """A copy of a file's footer."""
    (size,) = struct.unpack_from("<i", file, len(file) - 10)
    return Table.root(bytearray(file[-10 - size : -10]))


def block_offsets(file, kind):
    """Where a file's footer says that its dictionaries or its batches are."""
    table, slot = footer(file), {DICTIONARY: 2, BATCH: 3}[kind]
    return [table.read("q", at) for at in table.vector(slot, 24)] if table.find(slot) else []


def listed(file, kind):
    """The dictionaries or the batches that a file's footer lists."""
    return [_message_at(file, offset) for offset in block_offsets(file, kind)]


def with_opening(file, opening):
    """A file without dictionaries, with `opening` in place of its first schema message."""
    first, table = block_offsets(file, BATCH)[0], footer(file)
    for at in table.vector(3, 24):
        struct.pack_into("<q", table.data, at, table.read("q", at) - first + 8 + len(opening))
    return file[:8] + opening + file[first : -10 - len(table.data)] + table.data + file[-10:]
