"""Calls the crate in `arrow_rs`, which Cargo builds on first use."""

from __future__ import annotations

import ctypes
import functools
import json
import subprocess
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int32, c_size_t, c_void_p, py_object
from pathlib import Path
from typing import Any

import pyarrow as pa

from bench.harness import PROJECT

_CODECS = {None: 0, "lz4": 1, "zstd": 2}
_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "table_decode": (c_void_p, [c_char_p, c_size_t]),
    "table_read_file": (c_void_p, [c_char_p, POINTER(c_size_t), c_size_t]),
    "table_import": (c_void_p, [c_void_p]),
    "table_export": (None, [c_void_p, c_void_p]),
    "table_encode": (c_void_p, [c_void_p, c_int32]),
    "table_free": (None, [c_void_p]),
    "bytes_data": (c_void_p, [c_void_p, POINTER(c_size_t)]),
    "bytes_free": (None, [c_void_p]),
}
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@functools.cache
def library() -> ctypes.CDLL:
    """The crate, built and loaded."""
    command = ["cargo", "build", "--release", "--locked", "--quiet", "--message-format=json"]
    output = subprocess.check_output(command, cwd=PROJECT / "bench/arrow_rs")
    built = [m["filenames"][0] for m in map(json.loads, output.splitlines()) if "filenames" in m]
    crate = ctypes.CDLL(built[-1])
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(crate, name)
        function.restype, function.argtypes = result, arguments
    return crate


def _made(handle: int | None) -> int:
    if handle is None:
        raise ValueError("arrow-rs failed")
    return handle


class Bytes:
    """What arrow-rs wrote."""

    def __init__(self, handle: int) -> None:
        self._handle = handle

    def __del__(self) -> None:
        library().bytes_free(self._handle)

    def __bytes__(self) -> bytes:
        size = c_size_t()
        return ctypes.string_at(library().bytes_data(self._handle, size), size.value)


class Table:
    """Batches that arrow-rs holds."""

    def __init__(self, handle: int, shared: object = None) -> None:
        self._handle, self._shared = handle, shared

    def __del__(self) -> None:
        library().table_free(self._handle)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        stream = (c_void_p * 5)()
        library().table_export(self._handle, stream)
        return pa.RecordBatchReader._import_from_c(ctypes.addressof(stream)).__arrow_c_stream__()

    def encode(self, codec: str | None) -> Bytes:
        """Writes a stream to memory."""
        return Bytes(_made(library().table_encode(self._handle, _CODECS[codec])))


def decode(stream: bytes) -> Table:
    """Reads and validates a stream, sharing its bytes."""
    return Table(_made(library().table_decode(stream, len(stream))), stream)


def read_file(path: Path, columns: Sequence[int] = ()) -> Table:
    """Reads and validates a file, or only the columns at these positions."""
    positions = (c_size_t * len(columns))(*columns)
    return Table(_made(library().table_read_file(bytes(path), positions, len(columns))))


def from_arrow(producer: Any) -> Table:
    """Imports and validates a C stream, sharing its buffers."""
    capsule = producer.__arrow_c_stream__()
    return Table(_made(library().table_import(_capsule_pointer(capsule, b"arrow_array_stream"))))
