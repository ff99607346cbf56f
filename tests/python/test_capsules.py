"""from_arrow, and the capsule methods on both sides."""

import ctypes
import gc
import re

import pyarrow as pa
import pytest

import bowstring as bow
from kit import ipc
from kit.cdata import CArray, Edited, _capsule_pointer


class Gives:
    """A producer whose one method returns what it was given."""

    def __init__(self, method, result):
        setattr(self, f"__arrow_c_{method}__", lambda requested_schema=None: result)


def address(table):
    return pa.table(table).column(0).chunk(0).buffers()[1].address


def test_copying_joins_and_sharing_keeps_the_chunks():
    table = pa.table({"a": pa.chunked_array([[1], [2, 3]])})
    copied, shared = bow.from_arrow(table), bow.from_arrow(table, copy=False)
    assert copied.to_dict() == shared.to_dict() == {"a": [1, 2, 3]}
    assert (copied.num_batches, shared.num_batches) == (1, 2)
    assert address(shared) == address(table) != address(copied)
    assert address(bow.from_arrow(copied, copy=False)) == address(copied)
    assert address(bow.from_arrow(copied)) != address(copied)


@pytest.mark.parametrize("copy", [True, False])
def test_the_producers_memory_is_held_only_while_shared(copy):
    gc.collect()
    before = pa.total_allocated_bytes()
    export = bow.from_arrow(pa.table({"a": range(1000)}), copy=copy).__arrow_c_stream__()
    assert (pa.total_allocated_bytes() == before) == copy
    del export
    assert pa.total_allocated_bytes() == before


def test_the_stream_method_is_preferred_and_called_once():
    calls = []

    class Both:
        def __arrow_c_stream__(self, requested_schema=None):
            calls.append("stream")
            return pa.table({"a": [1]}).__arrow_c_stream__()

        def __arrow_c_array__(self, requested_schema=None):
            calls.append("array")

    assert bow.from_arrow(Both()).to_dict() == {"a": [1]}
    assert calls == ["stream"]


def test_a_root_that_is_no_struct_is_one_column():
    assert bow.from_arrow(pa.array([1, None])).to_dict() == {"": [1, None]}
    assert bow.from_arrow(bow.Series.int("n", [1])).to_dict() == {"n": [1]}


class Point(pa.ExtensionType):
    def __init__(self):
        super().__init__(pa.struct([("x", pa.int64())]), "test.point")

    def __arrow_ext_serialize__(self):
        return b"flat"

    @classmethod
    def __arrow_ext_deserialize__(cls, storage_type, serialized):
        return cls()


@pytest.mark.parametrize("copy", [True, False])
def test_an_extension_type_stored_as_a_struct_is_one_column(copy):
    points = pa.ExtensionArray.from_storage(Point(), pa.array([{"x": 1}, None, {"x": 3}]))[1:]
    pa.register_extension_type(Point())
    try:
        for given in (points, pa.chunked_array([points])):
            table = pa.table(bow.from_arrow(given, copy=copy))
            assert not table.schema.metadata
            assert table.columns == [pa.chunked_array([points])]
    finally:
        pa.unregister_extension_type("test.point")
    with pytest.raises(TypeError, match=r"format '\+s'"):
        bow.from_arrow(points, types="basic")


def test_what_a_producer_returns_is_checked():
    schema, array = pa.array([1]).__arrow_c_array__()
    for producer, text in [
        (object(), "neither"),
        (Gives("stream", None), "arrow_array_stream"),
        (Gives("stream", array), "arrow_array_stream"),
        (Gives("array", [schema, array]), "pair"),
        (Gives("array", (schema, array, None)), "pair"),
        (Gives("array", (array, schema)), "arrow_schema"),
        (Gives("array", (schema, None)), "arrow_array"),
    ]:
        with pytest.raises(TypeError, match=text):
            bow.from_arrow(producer)


@pytest.mark.parametrize("method", ["stream", "array"])
def test_a_capsule_is_used_once(method):
    capsules = getattr(bow.Series.int("a", [1]), f"__arrow_c_{method}__")()
    assert bow.from_arrow(Gives(method, capsules)).to_dict() == {"a": [1]}
    with pytest.raises(bow.ArrowError, match="consumed"):
        bow.from_arrow(Gives(method, capsules))


def test_a_failed_scan_is_not_a_short_one():
    batch = pa.record_batch({"a": [1]})

    def batches():
        yield batch
        raise RuntimeError("the disk is on fire")

    with pytest.raises(bow.ProducerError, match="the disk is on fire") as caught:
        bow.from_arrow(pa.RecordBatchReader.from_batches(batch.schema, batches()))
    assert caught.value.batch == 1


def test_validation_levels_and_limits():
    table = pa.table([pa.array([None], pa.int8())], pa.schema([pa.field("a", pa.int8(), False)]))
    for data in table, bow.from_arrow(table):
        with pytest.raises(bow.InvalidError, match="'a'"):
            bow.from_arrow(data, validate="strict")
    bad = pa.table({"s": pa.array([b"ok", b"\xff"]).view(pa.string())})
    with pytest.raises(bow.InvalidError, match="UTF-8") as caught:
        bow.from_arrow(bad)
    assert (caught.value.column, caught.value.row, caught.value.byte_offset) == ("s", 1, None)
    assert len(bow.from_arrow(bad, validate="trusted")) == 2
    with pytest.raises(bow.LimitError):
        bow.from_arrow(pa.table({"a": [[[1]]]}), limits={"depth": 2})


# ---- types="basic" ----


@pytest.mark.parametrize("copy", [True, False])
def test_basic_makes_text_plain_in_one_batch(copy):
    words = ["a long word, stored out of line", None]
    kinds = [pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.large_string())]
    kept = [pa.int64(), pa.float64(), pa.bool_(), pa.date32(), pa.timestamp("ns"), pa.time64("ns")]
    columns = [pa.array(words, kind) for kind in kinds] + [pa.nulls(2, kind) for kind in kept]
    table = pa.table(columns, list("abcdefghi"))
    for count in 0, 1, 2:
        source = pa.Table.from_batches(table.to_batches() * count, table.schema)
        frame = bow.from_arrow(source, types="basic", copy=copy)
        assert [t.format for t in frame.schema.types] == [*"uuulgb", "tdD", "tsn:", "ttn"]
        assert frame.num_batches == 1
        assert [frame[name].to_list() for name in "abc"] == [words * count] * 3


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (pa.timestamp("ns", "UTC"), ["timezone-aware"]),
        (pa.timestamp("us", "UTC"), ["timezone-aware"]),
        (pa.int8(), ["'c'", "Int8"]),
        (pa.int16(), ["'s'", "Int16"]),
        (pa.int32(), ["'i'", "Int32"]),
        (pa.uint8(), ["'C'", "UInt8"]),
        (pa.uint16(), ["'S'", "UInt16"]),
        (pa.uint32(), ["'I'", "UInt32"]),
        (pa.uint64(), ["'L'", "UInt64"]),
        (pa.float16(), ["'e'", "Float16"]),
        (pa.float32(), ["'f'", "Float32"]),
        (pa.null(), ["'n'", "Null"]),
        (pa.timestamp("us"), ["'tsu:'"]),
        (pa.time64("us"), ["'ttu'"]),
        (pa.date64(), ["'tdm'"]),
        (pa.binary(), ["'z'"]),
        (pa.decimal128(9, 2), ["'d:9,2'"]),
        (pa.list_(pa.int64()), ["'+l'"]),
        (pa.struct([("a", pa.int64())]), ["'+s'"]),
        (pa.dictionary(pa.int8(), pa.int64()), ["'c'", "'l'"]),
    ],
    ids=str,
)
def test_basic_refuses_other_types(kind, words):
    table = pa.table({"fine": [1], "odd": pa.nulls(1, kind)})
    for data in table, bow.from_arrow(table):
        with pytest.raises(TypeError) as caught:
            bow.from_arrow(data, types="basic")
        assert all(word in str(caught.value) for word in ["Arrow", "'odd'", *words])


def test_basic_refuses_a_dictionary_of_an_extension_type():
    table = pa.table({"odd": pa.DictionaryArray.from_arrays([0], pa.array(["1"], pa.json_()))})
    for data in table, bow.read_ipc(bow.write_ipc(table)):
        with pytest.raises(TypeError, match=r"'odd' is an Arrow dictionary .* of arrow\.json"):
            bow.from_arrow(data, types="basic")


def test_basic_refuses_a_format_from_outside_the_specification():
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame([polars.Series("big", [1], polars.Int128)])
    with pytest.raises(TypeError, match=r"big.*_pli128.*Arrow"):
        bow.from_arrow(frame, types="basic")


def uncounted(struct):
    capsules = struct.__arrow_c_array__()
    CArray.from_address(_capsule_pointer(capsules[1], b"arrow_array")).null_count = -1
    return Gives("array", capsules)


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda: pa.array([{"a": 1}, {"a": 2}]).slice(1), "sliced"),
        (lambda: pa.array([{"a": 1}, None]), "null"),
        (lambda: uncounted(pa.array([{"a": 1}, None])), "null"),
        (lambda: pa.array([{"a": 1}, {"a": 2}]).slice(0, 1), "'a' has length 2"),
        (
            lambda: Edited(pa.record_batch({"a": [1, 2]}), lambda a: setattr(a, "length", 1)),
            "'a' has length 1",
        ),
    ],
)
def test_basic_refuses_odd_roots(make, text):
    with pytest.raises(TypeError, match=text) as caught:
        bow.from_arrow(make(), types="basic")
    assert "Arrow" in str(caught.value)


def test_basic_takes_a_sliced_column():
    assert bow.from_arrow(pa.array([1, None, 3]).slice(1), types="basic")[0].to_list() == [None, 3]


# ---- Export ----


def exported(data, schema):
    capsule = data.__arrow_c_stream__(requested_schema=schema.__arrow_c_schema__())
    return pa.table(Gives("stream", capsule))


@pytest.mark.parametrize(
    ("own", "values", "wanted", "is_honoured"),
    [
        (pa.string(), ["a", None], pa.string_view(), True),
        (pa.dictionary(pa.int8(), pa.string()), ["a", None], pa.large_string(), True),
        (pa.list_(pa.int8()), [[1], None], pa.large_list(pa.int64()), True),
        (pa.decimal32(5, 0), [1], pa.decimal128(5, 0), True),
        (pa.int64(), [1], pa.int32(), False),
        (pa.int64(), [1], pa.string(), False),
    ],
    ids=str,
)
def test_a_request_is_honoured_where_nothing_is_lost(own, values, wanted, is_honoured):
    frame = bow.from_arrow(pa.table({"a": pa.array(values, own)}))
    expected = pa.array(values, wanted if is_honoured else own)
    for data in frame, bow.open_ipc(bow.write_ipc(frame)):
        assert exported(data, pa.schema([("a", wanted)])) == pa.table({"a": expected})
    capsules = frame["a"].__arrow_c_array__(wanted.__arrow_c_schema__())
    assert pa.array(Gives("array", capsules)) == expected


@pytest.mark.parametrize("is_lazy", [False, True])
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_request_converts_each_value_of_a_dictionary_once(is_lazy, is_nested):
    words = pa.array([None, *map(str, range(1000))])
    dictionaries = [words[:900]] * 20 + [words[:size] for size in range(901, 921)] + [words[5:]] * 2
    chunks = [pa.DictionaryArray.from_arrays([0, len(each) - 1], each) for each in dictionaries]
    wanted = pa.dictionary(pa.int64(), pa.large_string())
    if is_nested:
        chunks = [pa.ListArray.from_arrays([0, 2], chunk) for chunk in chunks]
        wanted = pa.large_list(wanted)
    table = pa.table({"d": pa.chunked_array(chunks)})
    data = ipc.pyarrow_write(table, emit_dictionary_deltas=True)
    source = (bow.open_ipc if is_lazy else bow.read_ipc)(data)
    result = pa.RecordBatchReader.from_stream(source, pa.schema({"d": wanted})).read_all()
    result.validate(full=True)
    assert (result["d"].type, result.to_pydict()) == (wanted, table.to_pydict())
    found = [(chunk.values if is_nested else chunk).dictionary for chunk in result["d"].chunks]
    assert [each.to_pylist() for each in found] == [each.to_pylist() for each in dictionaries]
    assert len({each.buffers()[1].address for each in found}) <= 4


def test_a_request_that_the_values_break_is_passed_over():
    frame = bow.DataFrame({"a": [1, None]})
    assert exported(frame, pa.schema([pa.field("a", pa.int64(), False)])) == pa.table(frame)


def test_a_request_is_a_borrowed_capsule_of_the_same_shape():
    frame = bow.DataFrame({"a": [1]})
    request = frame.__arrow_c_schema__()
    frame.__arrow_c_stream__(request)
    assert pa.schema(Gives("schema", request)).names == ["a"]
    with pytest.raises(TypeError, match="capsule"):
        frame.__arrow_c_stream__(frame.schema)
    with pytest.raises(bow.ArrowError, match="2 fields"):
        exported(frame, bow.Schema("a: int64, b: int64"))


def test_capsules_are_new_named_and_outlive_their_source():
    series = bow.Series.int("a", range(5)).rechunk(2)
    capsules = [series.__arrow_c_schema__(), *series.__arrow_c_array__()]
    capsules += [series.__arrow_c_stream__(), series.__arrow_c_stream__(None)]
    del series
    names = [re.search('"(.*)"', repr(capsule))[1] for capsule in capsules]
    assert names == ["arrow_schema"] * 2 + ["arrow_array"] + ["arrow_array_stream"] * 2
    assert pa.array(Gives("array", tuple(capsules[1:3]))).to_pylist() == list(range(5))
    for capsule in capsules[3:]:
        assert pa.chunked_array(Gives("stream", capsule)).num_chunks == 3


def test_a_failure_to_export_is_raised_by_the_call():
    with pytest.raises(bow.UnsupportedError, match="NUL"):
        bow.DataFrame({"a\0b": [1]}).__arrow_c_stream__()


def test_a_foreign_release_in_python_does_not_see_a_pending_exception():
    capsules = pa.record_batch({"a": [1]}).__arrow_c_array__()
    array = CArray.from_address(_capsule_pointer(capsules[1], b"arrow_array"))
    kind = type(array.release)
    original = kind(ctypes.cast(array.release, ctypes.c_void_p).value)
    calls = []
    array.release = callback = kind(lambda pointer: calls.append(original(pointer)))
    with pytest.raises(ZeroDivisionError):
        print(bow.from_arrow(Gives("array", capsules), copy=False), 1 / 0)
    assert len(calls) == 1
    del callback


def scattered(kind, words):
    rows = pa.array(range(len(words)), pa.int32())
    if kind == "union":
        ids = pa.array([i % 2 for i in range(len(words))], pa.int8())
        return pa.UnionArray.from_dense(ids, rows, [words, rows, words])
    sizes = pa.array([min(i % 3, len(words) - i) for i in range(len(words))], pa.int32())
    return kind.from_arrays(rows, sizes, words, mask=pa.array([i % 7 == 0 for i in range(1000)]))


@pytest.mark.parametrize("kind", [pa.ListViewArray, pa.LargeListViewArray, "union"])
def test_a_slice_with_scattered_children_takes_only_what_it_uses(kind):
    whole = scattered(kind, pa.array([f"word {i}" for i in range(1000)]))
    for start, length in [(0, 1), (0, 20), (501, 20), (999, 1)]:
        part = whole.slice(start, length)
        frame = bow.from_arrow(pa.table({"x": part}), copy=False)
        assert frame["x"].to_list() == part.to_pylist()
        assert frame.nbytes < 1000
        pa.table(frame).validate(full=True)


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view()])
def test_a_dictionary_that_many_batches_bring_is_imported_once(kind):
    def batch(values, index):
        return pa.record_batch({"x": pa.DictionaryArray.from_arrays([index], values)})

    words = pa.array([f"a rather long word {i}" for i in range(10_000)], kind)
    steps = [(words, 5), (words, 6), (words[1:], 6), (words[1:9000], 7), (words, 9999)]
    table = pa.Table.from_batches([batch(*step) for step in steps])
    assert bow.from_arrow(table, copy=False)["x"].to_list() == table["x"].to_pylist()
