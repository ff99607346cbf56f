"""Reads any library's C Data export with ctypes alone, to see what it really sends.

Values come back as they are stored: dates, times and decimals as integers, structs and intervals
as tuples, maps as lists of pairs, union slots as (type id, value), and NaN as "nan".
"""

import ctypes
import math
import struct
import sys
from bisect import bisect_right
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int64, c_void_p
from dataclasses import dataclass

ORDERED, NULLABLE, KEYS_SORTED = 1, 2, 4


class CSchema(ctypes.Structure):
    pass


class CArray(ctypes.Structure):
    pass


CSchema._fields_ = [
    ("format", c_char_p),
    ("name", c_char_p),
    ("metadata", c_void_p),
    ("flags", c_int64),
    ("n_children", c_int64),
    ("children", POINTER(POINTER(CSchema))),
    ("dictionary", POINTER(CSchema)),
    ("release", CFUNCTYPE(None, POINTER(CSchema))),
    ("private_data", c_void_p),
]
CArray._fields_ = [
    ("length", c_int64),
    ("null_count", c_int64),
    ("offset", c_int64),
    ("n_buffers", c_int64),
    ("n_children", c_int64),
    ("buffers", POINTER(c_void_p)),
    ("children", POINTER(POINTER(CArray))),
    ("dictionary", POINTER(CArray)),
    ("release", CFUNCTYPE(None, POINTER(CArray))),
    ("private_data", c_void_p),
]


class CStream(ctypes.Structure):
    _fields_ = [
        ("get_schema", CFUNCTYPE(c_int, c_void_p, POINTER(CSchema))),
        ("get_next", CFUNCTYPE(c_int, c_void_p, POINTER(CArray))),
        ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)),
        ("release", c_void_p),
        ("private_data", c_void_p),
    ]


_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@dataclass(frozen=True)
class Field:
    name: str
    format: str
    flags: int = NULLABLE
    metadata: tuple = ()
    children: tuple = ()
    dictionary: "Field | None" = None


def _read(address, code, index=0):
    size = struct.calcsize("=" + code)
    values = struct.unpack("=" + code, ctypes.string_at(address + index * size, size))
    return values if len(values) > 1 else values[0]


def _metadata(address):
    strings, position = [], 4
    for _ in range(2 * _read(address, "i") if address else 0):
        size = _read(address + position, "i")
        strings.append(ctypes.string_at(address + position + 4, size))
        position += 4 + size
    return tuple(zip(strings[::2], strings[1::2], strict=True))


def _field(schema):
    return Field(
        (schema.name or b"").decode(),
        schema.format.decode(),
        schema.flags,
        _metadata(schema.metadata),
        tuple(_field(schema.children[i].contents) for i in range(schema.n_children)),
        _field(schema.dictionary.contents) if schema.dictionary else None,
    )


_NUMBERS = dict(zip("cCsSiIlLefg", "bBhHiIqQefd", strict=True))
_NARROW_TEMPORAL = {"tdD": "i", "tts": "i", "ttm": "i", "tiM": "i", "tiD": "ii", "tin": "iiq"}


def struct_code(format_string):
    """How the struct module spells a number, date, time or interval; None for other types."""
    if format_string.startswith("t"):
        return _NARROW_TEMPORAL.get(format_string, "q")
    return _NUMBERS.get(format_string)


def _bit(address, index):
    return bool(_read(address, "B", index // 8) >> (index % 8) & 1)


def _span(form, array, slot):
    """Where a variable-size slot starts and ends."""
    if form.startswith("+w"):
        size = int(form[3:])
        return slot * size, (slot + 1) * size
    code = "q" if form[-1].isupper() else "i"
    start = _read(array.buffers[1], code, slot)
    if form.startswith("+v"):
        return start, start + _read(array.buffers[2], code, slot)
    return start, _read(array.buffers[1], code, slot + 1)


def _bytes(form, array, slot):
    if form.startswith("v"):
        size, _, buffer, offset = _read(array.buffers[1], "iiii", slot)
        if size <= 12:
            return ctypes.string_at(array.buffers[1] + 16 * slot + 4, size)
        return ctypes.string_at(array.buffers[2 + buffer] + offset, size)
    start, end = _span(form, array, slot)
    return ctypes.string_at(array.buffers[2] + start, end - start) if end > start else b""


def _leaf(form, array, slot):
    if form == "b":
        return _bit(array.buffers[1], slot)
    if code := struct_code(form):
        number = _read(array.buffers[1], code, slot)
        return "nan" if isinstance(number, float) and math.isnan(number) else number
    if form.startswith("w:"):
        return _read(array.buffers[1] or 0, form[2:] + "s", slot)
    if form.startswith("d:"):
        bits = int([*form.split(","), "128"][2])
        stored = _read(array.buffers[1], f"{bits // 8}s", slot)
        return int.from_bytes(stored, sys.byteorder, signed=True)
    stored = _bytes(form, array, slot)
    return stored.decode() if form[-1] in "uU" else stored


def _child(field, array, position, index):
    return _value(field.children[position], array.children[position].contents, index)


def _union_slot(field, array, slot):
    type_id = _read(array.buffers[0], "b", slot)
    position = field.format[4:].split(",").index(str(type_id))
    index = _read(array.buffers[1], "i", slot) if field.format[2] == "d" else slot
    return type_id, _child(field, array, position, index)


def _value(field, array, index):
    form, slot = field.format, array.offset + index
    if form == "+r":
        runs = range(array.children[0].contents.length)
        run = bisect_right(runs, slot, key=lambda run: _child(field, array, 0, run))
        return _child(field, array, 1, run)
    if form.startswith("+u"):
        return _union_slot(field, array, slot)
    if form == "n" or (array.buffers[0] and not _bit(array.buffers[0], slot)):
        return None
    if field.dictionary:
        return _value(field.dictionary, array.dictionary.contents, _leaf(form, array, slot))
    if form == "+s":
        return tuple(_child(field, array, i, slot) for i in range(array.n_children))
    if form.startswith("+"):
        return [_child(field, array, 0, item) for item in range(*_span(form, array, slot))]
    return _leaf(form, array, slot)


class Export:
    """All that an object's `__arrow_c_stream__` gives: its `field` and its C `arrays`."""

    def __init__(self, producer):
        self.arrays = []
        capsule = producer.__arrow_c_stream__()
        address = _capsule_pointer(capsule, b"arrow_array_stream")
        stream, schema = CStream.from_address(address), CSchema()
        assert stream.get_schema(address, schema) == 0, stream.get_last_error(address)
        self.field = _field(schema)
        schema.release(schema)
        while True:
            array = CArray()
            assert stream.get_next(address, array) == 0, stream.get_last_error(address)
            if not array.release:
                break
            self.arrays.append(array)

    def __del__(self):
        for array in self.arrays:
            array.release(array)

    def column(self, index=0):
        """A column of the first batch. It lives as long as this object."""
        return self.arrays[0].children[index].contents

    def values(self):
        return [_value(self.field, a, i) for a in self.arrays for i in range(a.length)]


def rows(producer):
    """The stored values of a table, as a tuple for each row."""
    return Export(producer).values()


def first_column(producer):
    """The stored values of a table's first column."""
    return [row[0] for row in rows(producer)]


class Edited:
    """A producer of a batch whose first column `edit` has changed, as no library would."""

    def __init__(self, batch, edit):
        self.batch, self.edit = batch, edit

    def __arrow_c_array__(self, requested_schema=None):
        schema, array = self.batch.__arrow_c_array__()
        self.edit(CArray.from_address(_capsule_pointer(array, b"arrow_array")).children[0].contents)
        return schema, array
