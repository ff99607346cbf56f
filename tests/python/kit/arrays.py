"""Builds pyarrow arrays of any type as untidily as the format allows.

Values are in the stored form of `kit.cdata`. They alone decide what an array means. A second
random source, `junk`, decides all the rest: offsets, slots outside the slice, bytes under nulls,
gaps between views, and union members that are not selected.
"""

import functools
import itertools
import struct
import sys
from random import Random

import pyarrow as pa
from pyarrow import types

from kit.cdata import Export, struct_code

INTEGERS = [pa.type_for_alias(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
LEAVES = [
    pa.null(),
    pa.bool_(),
    *INTEGERS,
    pa.float16(),
    pa.float32(),
    pa.float64(),
    pa.decimal32(7, 2),
    pa.decimal64(15, 3),
    pa.decimal128(30, 10),
    pa.decimal256(60, -2),
    pa.date32(),
    pa.date64(),
    pa.time32("s"),
    pa.time64("ns"),
    pa.timestamp("us"),
    pa.timestamp("ms", "Asia/Tokyo"),
    pa.duration("us"),
    pa.month_interval(),
    pa.day_time_interval(),
    pa.month_day_nano_interval(),
    pa.string(),
    pa.large_string(),
    pa.string_view(),
    pa.binary(),
    pa.large_binary(),
    pa.binary_view(),
    pa.binary(5),
]


def _members(kind):
    return [pa.field("a", kind), pa.field("b", pa.string())]


# Each way to put a type inside another.
WRAPPERS = {
    "list": pa.list_,
    "large_list": pa.large_list,
    "list_view": pa.list_view,
    "large_list_view": pa.large_list_view,
    "fixed_list": lambda kind: pa.list_(kind, 2),
    "map": lambda kind: pa.map_(pa.string(), kind),
    "struct": lambda kind: pa.struct(_members(kind)),
    "sparse_union": lambda kind: pa.sparse_union(_members(kind), [7, 3]),
    "dense_union": lambda kind: pa.dense_union(_members(kind), [7, 3]),
    "run_end": lambda kind: pa.run_end_encoded(pa.int16(), kind),
    "dictionary": lambda kind: pa.dictionary(pa.int8(), kind),
}


def can_wrap(wrapper, kind):
    """IPC cannot describe a dictionary of dictionaries, and pyarrow refuses runs of runs."""
    is_same = {"dictionary": types.is_dictionary, "run_end": types.is_run_end_encoded}.get(wrapper)
    return not (is_same and is_same(kind))


# Few enough that merged dictionaries always fit 8-bit indices.
_DISTINCT = 12
_TEMPORAL_RANGES = {
    "tdD": range(-100_000, 100_000),
    "tdm": range(-(86_400_000 * 10**5), 86_400_000 * 10**5, 86_400_000),
    "tts": range(86_400),
    "ttn": range(0, 86_400 * 10**9, 1000),
    "tsm": range(10**12),
    "tsu": range(-(10**15), 10**15),
}


@functools.cache
def _format(kind):
    return Export(pa.chunked_array([], kind)).field.format


@functools.cache
def _pool(kind):
    """The values that dictionaries of a type draw from."""
    return random_values(kind, _DISTINCT, Random(0))


def _random_number(code, rng):
    if code in "efd":
        return "nan" if rng.random() < 0.05 else rng.randrange(-1000, 1000) / 4
    return int.from_bytes(rng.randbytes(struct.calcsize(code)), signed=code.islower())


def _random_leaf(kind, rng):
    form = _format(kind)
    if form[:3] in _TEMPORAL_RANGES:
        return rng.choice(_TEMPORAL_RANGES[form[:3]])
    if codes := struct_code(form):
        numbers = tuple(_random_number(code, rng) for code in codes)
        return numbers if len(numbers) > 1 else numbers[0]
    if types.is_decimal(kind):
        return rng.randrange(1 - 10**kind.precision, 10**kind.precision)
    if form == "b":
        return rng.random() < 0.5
    length = kind.byte_width if form.startswith("w") else rng.choice([0, 1, 5, 12, 13, 70])
    if form[-1] in "uU":
        return "".join(rng.choices(rng.choice(["abc", "aé語😀\0"]), k=length))
    return rng.randbytes(length)


def _fields(kind):
    return [kind.field(i) for i in range(kind.num_fields)]


def random_value(kind, rng, nulls=0.2):
    if types.is_dictionary(kind):
        return rng.choice(_pool(kind.value_type)) if rng.random() >= nulls else None
    if types.is_run_end_encoded(kind):
        return random_value(kind.value_type, rng, nulls)
    if types.is_union(kind):
        member = rng.randrange(kind.num_fields)
        return kind.type_codes[member], random_value(kind.field(member).type, rng, nulls)
    if types.is_null(kind) or rng.random() < nulls:
        return None
    if not types.is_nested(kind):
        return _random_leaf(kind, rng)
    children = _fields(kind)
    if not types.is_struct(kind):
        children *= kind.list_size if types.is_fixed_size_list(kind) else rng.randrange(4)
    values = [random_value(child.type, rng, nulls * child.nullable) for child in children]
    return tuple(values) if types.is_struct(kind) else values


def random_values(kind, count, rng, nulls=0.2):
    return [random_value(kind, rng, nulls) for _ in range(count)]


def _packed(code, numbers):
    return pa.py_buffer(struct.pack(f"={len(numbers)}{code}", *numbers))


def _bitmap(bits, junk):
    bits = [*bits, *(junk.random() < 0.5 for _ in range(-len(bits) % 8))]
    number = sum(bit << i for i, bit in enumerate(bits))
    return pa.py_buffer(number.to_bytes(len(bits) // 8, "little"))


def _offsets(form, first, pieces):
    starts = list(itertools.accumulate(map(len, pieces), initial=first))
    return _packed("q" if form[-1].isupper() else "i", starts)


def _encode(kind, value):
    if types.is_decimal(kind):
        return value.to_bytes(kind.byte_width, sys.byteorder, signed=True)
    if codes := struct_code(_format(kind)):
        numbers = value if isinstance(value, tuple) else [float(value) if value == "nan" else value]
        return struct.pack("=" + codes, *numbers)
    return value.encode() if isinstance(value, str) else value


def _views(kind, values, junk):
    views, data = b"", [b"", b""]
    for value in values:
        if value is None:
            views += junk.randbytes(16)
        elif len(stored := _encode(kind, value)) <= 12:
            views += struct.pack("=i12s", len(stored), stored)
        else:
            which = junk.randrange(2)
            data[which] += junk.randbytes(junk.randrange(3))
            views += struct.pack("=i4sii", len(stored), stored, which, len(data[which]))
            data[which] += stored
    return [pa.py_buffer(buffer) for buffer in (views, *data)]


def _leaf_buffers(kind, values, junk):
    form = _format(kind)
    if form == "b":
        return [_bitmap([junk.random() < 0.5 if v is None else v for v in values], junk)]
    if form in ("vu", "vz"):
        return _views(kind, values, junk)
    varies = form in ("u", "U", "z", "Z")
    size = junk.randrange(9) if varies else kind.byte_width
    pieces = [junk.randbytes(size) if v is None else _encode(kind, v) for v in values]
    if not varies:
        return [pa.py_buffer(b"".join(pieces))]
    return [_offsets(form, size, pieces), pa.py_buffer(junk.randbytes(size) + b"".join(pieces))]


def _hidden(field, count, junk):
    return random_values(field.type, count, junk, 0.2 * field.nullable)


def _build_child(field, values, junk):
    return build(field.type, values, junk, nulls=0.2 * field.nullable)


def _list_views(kind, values, junk):
    item, items, starts = kind.field(0), [], [0] * len(values)
    for slot in junk.sample(range(len(values)), len(values)):
        items += _hidden(item, junk.randrange(2), junk)
        starts[slot] = len(items)
        items += values[slot]
    code = "q" if types.is_large_list_view(kind) else "i"
    buffers = [_packed(code, starts), _packed(code, [len(value) for value in values])]
    return buffers, [_build_child(item, items, junk)]


def _lists(kind, values, junk):
    form, item = _format(kind), kind.field(0)
    fixed = types.is_fixed_size_list(kind)
    size = kind.list_size if fixed else junk.randrange(3)
    values = [_hidden(item, size, junk) if value is None else value for value in values]
    if form.startswith("+v"):
        return _list_views(kind, values, junk)
    skipped = [] if fixed else _hidden(item, size, junk)
    items = _build_child(item, list(itertools.chain(skipped, *values)), junk)
    return [] if fixed else [_offsets(form, len(skipped), values)], [items]


def _struct(kind, values, junk):
    members = [
        _build_child(f, [_hidden(f, 1, junk)[0] if v is None else v[i] for v in values], junk)
        for i, f in enumerate(_fields(kind))
    ]
    return [], members


def _union(kind, values, junk):
    members, offsets = [], [0] * len(values)
    for code, field in zip(kind.type_codes, _fields(kind), strict=True):
        member = []
        for slot, (type_id, value) in enumerate(values):
            if type_id == code:
                offsets[slot] = len(member)
                member.append(value)
            elif kind.mode == "sparse" or junk.random() < 0.3:
                member += _hidden(field, 1, junk)
        members.append(_build_child(field, member, junk))
    buffers = [None, _packed("b", [type_id for type_id, _ in values])]
    if kind.mode == "dense":
        buffers.append(_packed("i", offsets))
    return pa.Array.from_buffers(kind, len(values), buffers, children=members)


def _runs(kind, values, junk):
    runs = [(value, len(list(run))) for value, run in itertools.groupby(values)]
    ends = pa.array(itertools.accumulate(length for _, length in runs), kind.run_end_type)
    children = [ends, build(kind.value_type, [value for value, _ in runs], junk)]
    return pa.Array.from_buffers(kind, len(values), [None], children=children)


def _dictionary(kind, values, junk):
    """Dictionaries of one type differ: each is a part of the pool, and some are reversed."""
    pool = _pool(kind.value_type)
    used = max((pool.index(value) + 1 for value in values if value is not None), default=0)
    words = pool[:used][:: -1 if len(values) % 3 == 2 else 1]
    indices = [None if value is None else words.index(value) for value in values]
    return pa.DictionaryArray.from_arrays(
        build(kind.index_type, indices, junk), build(kind.value_type, words, junk), safe=False
    )


def _whole(kind, values, junk):
    if types.is_null(kind):
        return pa.nulls(len(values))
    if types.is_union(kind):
        return _union(kind, values, junk)
    if types.is_run_end_encoded(kind):
        return _runs(kind, values, junk)
    if types.is_nested(kind):
        buffers, children = (_struct if types.is_struct(kind) else _lists)(kind, values, junk)
    else:
        buffers, children = _leaf_buffers(kind, values, junk), None
    present = [value is not None for value in values]
    validity = None if all(present) and junk.random() < 0.7 else _bitmap(present, junk)
    return pa.Array.from_buffers(kind, len(values), [validity, *buffers], children=children)


def build(kind, values, junk, *, nulls=0.2, around=None):
    """An array of `values`: a slice, with `around` other rows (before, after) out of sight."""
    if types.is_dictionary(kind):
        return _dictionary(kind, values, junk)
    counts = around or (junk.choice([0, 0, 1, 3, 8]), junk.randrange(3))
    before, after = (random_values(kind, count, junk, nulls) for count in counts)
    return _whole(kind, before + values + after, junk).slice(len(before), len(values))
