"""Small IPC inputs that claim to be huge. Each is an honest one with a few numbers changed."""

import struct

import numpy as np
import pyarrow as pa

from . import ipc

MANY = 2**62
MIB, GIB = 2**20, 2**30

# By name: a function that makes the input, and the exception that reading it raises, if any.
INPUTS = {}
# Those that raise only for a caller that holds all their batches.
FINE_IF_STREAMED = set()


def gives(verdict, when_held=False):
    def register(make):
        INPUTS[make.__name__] = make, verdict
        if when_held:
            FINE_IF_STREAMED.add(make.__name__)
        return make

    return register


def stream_of(*columns, form="stream", **options):
    batch = pa.record_batch(list(columns), [f"c{i}" for i in range(len(columns))])
    return ipc.pyarrow_write(pa.Table.from_batches([batch]), form, allow_64bit=True, **options)


def messages_of(*columns, **options):
    return ipc.split(stream_of(*columns, **options))


def put(table, slot, code, value):
    struct.pack_into("<" + code, table.data, table.find(slot), value)


def set_rows(message, rows, lengths):
    """Changes the rows of a batch or dictionary, and the lengths of its nodes."""
    batch = message.header.table(1) if message.kind == ipc.DICTIONARY else message.header
    put(batch, 0, "q", rows)
    for at, length in zip(batch.vector(1, 16), lengths, strict=True):
        nulls = batch.read("q", at + 8)
        all_null = nulls == batch.read("q", at)
        struct.pack_into("<qq", batch.data, at, length, length if all_null else nulls)


def share_first(table, slot):
    """Points every link in a vector at the table that lies last, since links only go forward."""
    links = table.vector(slot, 4)
    target = max(map(table.follow, links))
    for link in links:
        struct.pack_into("<I", table.data, link, target - link)


# ---- False sizes ----


@gives("TruncatedError")
def metadata_of_2_gib():
    return ipc.CONTINUATION + struct.pack("<i", 2**31 - 8) + stream_of([1])[8:]


@gives("TruncatedError")
def metadata_under_the_limit():
    schema, batch = messages_of([1])
    return bytes(schema) + ipc.CONTINUATION + struct.pack("<i", 255 * MIB) + batch.metadata


def with_body_size(size):
    schema, batch = messages_of([1])
    put(ipc.Table.root(batch.metadata), 3, "q", size)
    return ipc.join([schema, batch])


@gives("TruncatedError")
def body_under_the_limit():
    return with_body_size(60 * GIB)


@gives("InvalidError")
def body_past_any_file():
    return with_body_size(MANY)


@gives("InvalidError")
def rows_that_are_not_there():
    schema, batch = messages_of(["a"])
    set_rows(batch, MANY, [MANY])
    return ipc.join([schema, batch])


@gives("InvalidError")
def fields_that_are_not_there():
    schema, batch = messages_of([1])
    struct.pack_into("<I", schema.metadata, schema.header.vector(1, 4).start - 4, 900_000)
    return ipc.join([schema, batch])


@gives("InvalidError")
def view_buffers_that_are_not_there():
    schema, batch = messages_of(pa.array(["a" * 20], pa.string_view()))
    struct.pack_into("<q", batch.metadata, batch.header.vector(4, 8).start, 2**31 - 1)
    return ipc.join([schema, batch])


@gives("InvalidError")
def footer_of_2_gib():
    return stream_of([1], form="file")[:-10] + struct.pack("<i", 2**31 - 8) + ipc.MAGIC


# ---- Decompression ----


def zstd_zeros(size, window_log=17):
    """A buffer whose frame takes four bytes for each 128 KiB."""
    block = 2**17
    run, last_run = ((block << 3 | 2 | last).to_bytes(4, "little") for last in (0, 1))
    frame = b"\x28\xb5\x2f\xfd\x00" + bytes([window_log - 10 << 3])
    return struct.pack("<q", size) + frame + run * (size // block - 1) + last_run


def restated(buffer, size):
    return struct.pack("<q", size) + buffer[8:]


def compressed_bytes(rows, buffer, codec="zstd"):
    schema, batch = messages_of(pa.array([1], pa.int8()), compression=codec)
    set_rows(batch, rows, [rows])
    batch.set_buffers([b"", buffer])
    return ipc.join([schema, batch])


@gives("LimitError")
def bomb_behind_one_row():
    return compressed_bytes(1, zstd_zeros(800 * MIB))


@gives("LimitError")
def bomb_over_the_limit():
    return compressed_bytes(17 * GIB, zstd_zeros(17 * GIB))


@gives("MemoryError")
def bomb_under_the_limit():
    return compressed_bytes(8 * GIB, zstd_zeros(8 * GIB))


@gives("InvalidError")
def bomb_that_claims_to_be_small():
    return compressed_bytes(8, restated(zstd_zeros(8 * GIB), 8))


@gives("InvalidError")
def small_zstd_frame_that_claims_8_gib():
    return compressed_bytes(8 * GIB, restated(zstd_zeros(MIB), 8 * GIB))


@gives("InvalidError")
def small_lz4_frame_that_claims_8_gib():
    frame = pa.compress(bytes(MIB), "lz4", asbytes=True)
    return compressed_bytes(8 * GIB, struct.pack("<q", 8 * GIB) + frame, "lz4")


@gives(None)
def zstd_window_of_1_gib():
    return compressed_bytes(MIB, zstd_zeros(MIB, window_log=30))


def with_bomb_for_data(column):
    """The bytes that text needs are unknown beforehand, so only `decompressed_bytes` bounds it."""
    schema, batch = messages_of(column, compression="zstd")
    batch.set_buffers([*batch.buffers()[:2], zstd_zeros(8 * GIB)])
    return ipc.join([schema, batch])


@gives("MemoryError")
def bomb_behind_one_string():
    return with_bomb_for_data(pa.array(["a"], pa.large_string()))


@gives("MemoryError")
def bomb_behind_one_view():
    return with_bomb_for_data(pa.array(["\0" * 20], pa.string_view()))


def with_one_body(column, count, **options):
    """`count` columns, all with the buffers of the first."""
    _, single = messages_of(column, **options)
    schema, batch = messages_of(*[column[:1]] * count, **options)
    set_rows(batch, len(column), [len(column)] * count)
    for at, span in zip(batch.header.vector(2, 16), single.spans() * count, strict=True):
        struct.pack_into("<qq", batch.metadata, at, *span)
    batch.body = single.body
    put(ipc.Table.root(batch.metadata), 3, "q", len(batch.body))
    return ipc.join([schema, batch])


@gives("LimitError")
def columns_that_share_a_bomb():
    return with_one_body(pa.array(np.zeros(8 * MIB, "int8")), 2000, compression="zstd")


# ---- Rows in no bytes ----


def stretched(column, *lengths, batches=1):
    """A column of one value, with these lengths for its nodes."""
    schema, batch = messages_of(column)
    set_rows(batch, lengths[0], lengths)
    return ipc.join([schema, *[batch] * batches])


def runs(length, value="é"):
    return pa.RunEndEncodedArray.from_arrays(pa.array([length]), pa.array([value]))


def one_list_of(items):
    return pa.LargeListArray.from_arrays([0, len(items)], items)


def many_nulls(count=MANY):
    return pa.Array.from_buffers(pa.null(), count, [None], count)


def many_structs(count=MANY):
    return pa.Array.from_buffers(pa.struct([]), count, [None], 0, children=[])


@gives(None)
def nulls():
    return stretched(pa.nulls(1), MANY)


@gives("LimitError")
def more_rows_than_64_bits_count():
    return stretched(pa.nulls(1), MANY, batches=3)


@gives(None)
def many_batches_of_nulls():
    return stretched(pa.array([{"a": None}]), 2**50, 2**50, batches=1000)


@gives(None)
def no_columns():
    schema, batch = ipc.split(ipc.pyarrow_write(pa.table({"a": [1]}).select([])))
    set_rows(batch, MANY, [])
    return ipc.join([schema, batch])


@gives(None)
def empty_structs():
    return stream_of(many_structs())


@gives(None)
def empty_fixed_size_lists():
    return stretched(pa.array([[]], pa.list_(pa.int8(), 0)), MANY, 0)


@gives(None)
def fixed_size_lists_of_nulls():
    return stretched(pa.array([[None] * 4], pa.list_(pa.null(), 4)), MANY // 4, MANY)


@gives(None)
def empty_fixed_size_binaries():
    return stretched(pa.array([b""], pa.binary(0)), MANY)


@gives(None)
def one_run():
    return stream_of(runs(MANY))


@gives(None)
def runs_in_two_batches():
    schema, batch = messages_of(runs(MANY // 2))
    return ipc.join([schema, batch, batch])


@gives(None)
def one_list_of_nulls():
    return stream_of(one_list_of(many_nulls()))


@gives(None)
def one_list_of_a_run():
    return stream_of(one_list_of(runs(MANY)))


@gives(None)
def one_list_of_required_structs():
    item = pa.field("item", pa.struct([]), nullable=False)
    return stream_of(pa.LargeListArray.from_arrays([0, MANY], many_structs(), pa.large_list(item)))


def in_batches(chunks, columns=1, repeats=1, **more):
    column = pa.chunked_array(chunks)
    table = pa.table({f"c{i}": column for i in range(columns)} | more)
    messages = ipc.split(ipc.pyarrow_write(table, allow_64bit=True))
    return ipc.join(messages + messages[-len(chunks) :] * (repeats - 1))


def one_null_struct():
    return pa.array([None], pa.struct([]))


@gives(None)
def a_null_after_rows_in_no_bytes():
    return in_batches([many_structs(6 * GIB), one_null_struct()])


@gives(None)
def a_null_before_rows_in_no_bytes():
    return in_batches([one_null_struct(), many_structs(6 * GIB)])


@gives(None)
def nulls_among_many_batches_in_no_bytes():
    return in_batches([many_structs(100 * MIB), one_null_struct()], repeats=2000)


@gives(None)
def nulls_among_many_columns_in_no_bytes():
    lists = [one_list_of(many_structs(100 * MIB)), one_list_of(one_null_struct())]
    return in_batches(lists, columns=200, bulk=["a" * 2 * MIB] * 2)


def encoded(values, rows=1):
    return pa.DictionaryArray.from_arrays(pa.array(np.zeros(rows, "int64")), values)


@gives(None)
def dictionary_of_a_run():
    return stream_of(encoded(runs(MANY)))


@gives(None)
def dictionary_of_empty_structs():
    return stream_of(encoded(many_structs()))


@gives(None)
def dictionaries_that_differ_in_one_huge_value():
    schema, *first = messages_of(encoded(one_list_of(runs(MANY // 2, "a"))))
    _, *second = messages_of(encoded(one_list_of(runs(MANY // 4, "b"))))
    return ipc.join([schema, *first, *second])


@gives(None)
def dictionaries_that_differ_in_a_null_among_no_bytes():
    lists = [one_list_of(many_structs(100 * MIB)), one_list_of(one_null_struct())]
    return in_batches([encoded(values) for values in lists], columns=200)


def fullest_list():
    return pa.ListArray.from_arrays([0, 2**31 - 1], many_nulls(2**31 - 1))


@gives(None)
def one_dictionary_in_batches_that_cannot_be_joined():
    return in_batches([fullest_list()], repeats=5000, words=encoded(pa.array(["é" * MIB])))


# ---- Shared FlatBuffer tables ----


def schema_message(fields, metadata=None):
    return ipc.split(pa.schema(fields, metadata).serialize().to_pybytes() + ipc.END)[0]


@gives("LimitError")
def fields_that_double_at_each_level():
    nested = pa.null()
    for _ in range(60):
        nested = pa.struct([("a", nested), ("b", pa.null())])
    schema = schema_message([("a", nested)])
    field = schema.header.tables(1)[0]
    while children := field.tables(5):
        share_first(field, 5)
        field = children[0]
    return ipc.join([schema])


@gives("LimitError")
def fields_that_share_a_long_name():
    schema = schema_message([("n" * MIB, pa.null()), *[("", pa.null())] * 5000])
    share_first(schema.header, 1)
    return ipc.join([schema])


@gives("LimitError")
def metadata_that_shares_a_long_value():
    schema = schema_message([], {"k": "v" * MIB} | {str(key): "" for key in range(5000)})
    share_first(schema.header, 2)
    return ipc.join([schema])


def long_metadata():
    """Its keys are as long as the one that names an extension type."""
    return {f"{key:020}": "" for key in range(30_000)}


@gives(None)
def long_metadata_and_then_many_streams():
    schema, batch = messages_of([1])
    first = ipc.join([schema_message([("c0", pa.int64())], long_metadata()), batch])
    return first + ipc.join([schema]) * 15_000


# ---- Overlap ----


def overlapping_views(count=30_000):
    """Half a mebibyte of text each, and no two the same range."""
    text = pa.py_buffer("é".encode() * (MIB // 2))
    prefix = int.from_bytes(text[:4], "little", signed=True)
    views = np.array([[MIB // 2, prefix, 0, i * 7919 % count * 2] for i in range(count)], "<i4")
    return pa.Array.from_buffers(pa.string_view(), count, [None, pa.py_buffer(views), text])


@gives(None)
def views_that_overlap():
    return stream_of(overlapping_views())


@gives(None)
def dictionary_of_views_that_overlap():
    schema, *first = messages_of(encoded(overlapping_views()))
    _, *second = messages_of(encoded(overlapping_views(29_999)))
    return ipc.join([schema, *first, *second])


@gives(None)
def list_views_that_overlap_at_each_level():
    count = 5000
    column = pa.array(np.zeros(2 * count, "int8"))
    for _ in range(4):
        starts = np.arange(2 * count, dtype="int32") % count
        column = pa.ListViewArray.from_arrays(starts, np.full(2 * count, count, "int32"), column)
    return stream_of(column)


@gives(None)
def rows_that_share_a_long_dictionary_value():
    return stream_of(encoded(pa.array(["é" * MIB]), 100_000))


@gives(None)
def union_slots_that_share_a_long_value():
    ids, offsets = (pa.array(np.zeros(100_000, kind)) for kind in ("int8", "int32"))
    return stream_of(pa.UnionArray.from_dense(ids, offsets, [pa.array(["é" * MIB])]))


@gives("LimitError")
def columns_that_share_their_buffers():
    return with_one_body(pa.array(["", "é" * MIB]), 5000)


# ---- Footers and deltas ----


def growing_dictionary(form, start=("a",), more=("b",)):
    start, whole = pa.array(start), pa.array([*start, *more])
    table = pa.table({"d": pa.chunked_array([encoded(start), encoded(whole)])})
    return ipc.pyarrow_write(table, form, emit_dictionary_deltas=True)


def with_last_block_repeated(file, slot, count=40_000):
    footer = ipc.footer(file)
    opening = file[: -10 - len(footer.data)]
    blocks = [footer.data[at : at + 24] for at in footer.vector(slot, 24)]
    blocks += blocks[-1:] * count
    footer.data += bytes(-(len(footer.data) + 4) % 8)
    put(footer, slot, "I", len(footer.data) - footer.find(slot))
    footer.data += struct.pack("<I", len(blocks)) + b"".join(blocks)
    return opening + footer.data + struct.pack("<i", len(footer.data)) + ipc.MAGIC


@gives("InvalidError")
def footer_that_repeats_a_batch():
    return with_last_block_repeated(stream_of(["é" * MIB], form="file"), 3)


@gives("InvalidError")
def footer_that_repeats_a_delta():
    return with_last_block_repeated(growing_dictionary("file", more=["é" * MIB]), 2)


def with_endless_deltas(start, more, count=5000):
    *opening, delta, batch = ipc.split(growing_dictionary("stream", start, more))
    assert delta.is_delta
    return ipc.join([*opening, *[delta, batch] * count])


@gives(None)
def endless_deltas_to_a_long_value():
    return with_endless_deltas(["é" * MIB], ["b"], 2000)


@gives(None)
def endless_deltas_to_many_values():
    return with_endless_deltas([str(i) for i in range(100_000)], [None])


@gives(None)
def endless_deltas_to_nested_values():
    return with_endless_deltas([[str(i)] for i in range(50_000)], [["b", None]])


@gives("LimitError", when_held=True)
def endless_deltas_to_many_booleans():
    return with_endless_deltas([True] * MIB, [False], 1300)


@gives("LimitError", when_held=True)
def endless_nulls_added_to_many_values():
    return with_endless_deltas(list(np.zeros(MIB, "int8")), [None], 1300)


@gives("LimitError", when_held=True)
def endless_deltas_in_batches_that_cannot_be_joined():
    flags = [encoded(pa.array(np.ones(8 * MIB + more, bool))) for more in (0, 1)]
    table = pa.table({"d": pa.chunked_array(flags), "l": pa.chunked_array([fullest_list()] * 2)})
    *opening, delta, batch = ipc.split(ipc.pyarrow_write(table, emit_dictionary_deltas=True))
    return ipc.join([*opening, *[delta, batch] * 1300])


@gives("LimitError")
def delta_that_needs_a_bitmap_for_rows_in_no_bytes():
    schema, whole, batch, delta, _ = ipc.split(growing_dictionary("stream", [{}], [None]))
    set_rows(whole, MANY, [MANY])
    return ipc.join([schema, whole, batch, delta, batch])


@gives(None)
def endless_batches_of_one_dictionary():
    *opening, batch = messages_of(encoded(pa.array([f"é{i}" for i in range(100_000)])))
    return ipc.join([*opening, *[batch] * 10_000])


@gives(None)
def endless_batches_of_a_dictionary_with_many_fields():
    values = pa.StructArray.from_arrays([pa.nulls(1)] * 15_000, [""] * 15_000)
    *opening, batch = messages_of(encoded(values))
    set_rows(batch, 0, [0])
    return ipc.join([*opening, *[batch] * 15_000])
