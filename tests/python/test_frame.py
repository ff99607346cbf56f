"""Series and DataFrame."""

import copy
import datetime as dt
import pickle

import pyarrow as pa
import pytest

import bowstring as bow


@pytest.fixture
def frame():
    return bow.DataFrame({"n": range(10), "s": [None, *"bcdefghij"]}).rechunk(4)


@pytest.mark.parametrize(
    ("kind", "form", "value"),
    [
        ("int", "l", -5),
        ("float", "g", 1.5),
        ("bool", "b", True),
        ("string", "u", "é"),
        ("date", "tdD", dt.date(1969, 1, 2)),
        ("timestamp", "tsn:", dt.datetime(2020, 1, 2, 3, 4, 5, 6)),
        ("time", "ttn", dt.time(1, 2, 3, 4)),
    ],
)
def test_the_seven_constructors(kind, form, value):
    series = getattr(bow.Series, kind)("c", values=[value, None])
    assert (series.name, series.type.format, series.null_count, len(series)) == ("c", form, 1, 2)
    assert series.to_list() == pa.array(series).to_pylist() == [value, None]
    assert getattr(bow.Series, kind)("c", []).type.format == form


def test_a_series_from_arrow_is_renamed_and_converted_exactly():
    chunks = pa.chunked_array([[1], [None, 300]], pa.int32())
    assert bow.Series("a", chunks).field == bow.Field("a: int32")
    for kind in "int64", "int16":
        series = bow.Series("b", chunks, kind)
        assert (series.field, series.to_list()) == (bow.Field("b", kind), [1, None, 300])
    with pytest.raises((ValueError, OverflowError), match="300"):
        bow.Series("c", chunks, "int8")


def test_renaming_a_series_keeps_its_metadata():
    series = bow.Series("a", [1], bow.Field("x", "int8", metadata={"k": "v"}))
    assert bow.DataFrame({"b": series}).schema["b"].metadata == {b"k": b"v"}


def test_indexing_follows_lists(frame):
    values = [None, *"bcdefghij"]
    series = frame["s"]
    assert [series[i] for i in range(-10, 10)] == values * 2
    assert list(series) == values
    assert list(reversed(series)) == values[::-1]
    for start in None, -20, -3, 0, 5, 20:
        for stop in None, -1, 4, 20:
            for step in None, 3, -1, -4:
                rows = slice(start, stop, step)
                assert series[rows].to_list() == values[rows]
                assert frame[rows].to_dict()["s"] == values[rows]
    for row in 10, -11, 2**70:
        with pytest.raises(IndexError):
            series[row]


def test_iteration_crosses_blocks_and_fails_only_at_the_bad_value():
    days = bow.Series.date("d", [*range(5000), 2**31 - 1])
    values = iter(days)
    assert [next(values) for _ in range(5000)] == days[:5000].to_list()
    with pytest.raises((ValueError, OverflowError), match="row 5000"):
        next(values)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [((3, 2), [3, 4]), ((8,), [8, 9]), ((8, 50), [8, 9]), ((-2, 1), [8]), ((50,), [])],
)
def test_slice_stops_at_the_end(frame, arguments, expected):
    assert frame.slice(*arguments).to_dict()["n"] == expected


def test_select_takes_names_and_positions(frame):
    for selected in frame.select("s", "n"), frame.select(["s", 0]), frame.select(-1, "n"):
        assert selected.columns == ["s", "n"]
        assert selected["n"].equals(frame["n"])
    assert (frame.select().columns, len(frame.select([]))) == ([], 10)
    assert ["n" in frame, "x" in frame] == [True, False]


def test_batches_and_rechunk(frame):
    assert [len(batch) for batch in frame.batches()] == [4, 4, 2]
    assert [frame.num_batches, frame.rechunk().num_batches] == [3, 1]
    assert frame.rechunk().equals(frame)
    assert not frame.slice(1).equals(frame)
    assert frame["n"].rechunk().nbytes == 80


@pytest.mark.parametrize("rows", [0, 10])
def test_a_frame_of_series_exports_one_batch(frame, rows):
    rebuilt = bow.DataFrame([frame["n"][:rows], frame["s"][:rows]], metadata={"k": "v"})
    assert [len(batch) for batch in pa.RecordBatchReader.from_stream(rebuilt)] == [rows]
    assert pa.schema(rebuilt).metadata == {b"k": b"v"}


def test_chunks_that_one_array_cannot_hold_stay_apart():
    kind = pa.dictionary(pa.int8(), pa.string())
    chunks = [pa.array([f"{letter}{i}" for i in range(100)], kind) for letter in "ab"]
    series = bow.Series("d", pa.chunked_array(chunks))
    assert pa.chunked_array(series.rechunk()).to_pylist() == pa.chunked_array(chunks).to_pylist()
    for join in series.__arrow_c_array__, lambda: bow.DataFrame([series]):
        with pytest.raises(bow.LimitError):
            join()


def test_a_frame_without_columns():
    for frame in bow.DataFrame(), bow.DataFrame([]), bow.DataFrame({}):
        assert (frame.columns, len(frame), frame.to_dict()) == ([], 0, {})
        assert bow.read_ipc(bow.write_ipc(frame)).equals(frame)


def test_duplicate_names_are_reached_by_position():
    frame = bow.DataFrame([bow.Series.int("a", [1]), bow.Series.int("a", [2])])
    assert frame[1].to_list() == [2]
    with pytest.raises(KeyError, match="'a'"):
        frame["a"]


def test_rows_round_trip(frame):
    assert bow.DataFrame.from_rows(frame.to_rows()).equals(frame)
    assert bow.DataFrame.from_rows([{"n": 1}], {"n": "int8"}).schema == bow.Schema("n: int8")


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda f: bow.DataFrame({"a": [1], "b": [1, 2]}), ValueError, "'b'"),
        (lambda f: bow.DataFrame([[1]]), TypeError, "Series"),
        (lambda f: bow.DataFrame(f.to_rows()), TypeError, "from_rows"),
        (lambda f: f[["n"]], TypeError, "select"),
        (lambda f: bow.DataFrame({1: [1]}), TypeError, "name"),
        (lambda f: bow.DataFrame(pa.table(f)), TypeError, "from_arrow"),
        (lambda f: bow.Series("a"), TypeError, "missing required argument 'values'"),
        (lambda f: bow.Series("a", [], name="b"), TypeError, "multiple values"),
        (lambda f: bow.Series("a", [], dtype="int8"), TypeError, "unexpected keyword"),
        (lambda f: bow.Series.int("a", [], "int8"), TypeError, "at most 2"),
        (lambda f: f["x"], KeyError, "x"),
        (lambda f: f.select("n", "x"), KeyError, "x"),
        (lambda f: f.select(2), IndexError, "2"),
        (lambda f: f.slice(0, -1), ValueError, "length"),
        (lambda f: f.rechunk(0), ValueError, "rows"),
        (lambda f: f.equals(f["n"]), TypeError, "DataFrame"),
        (lambda f: bow.Reader(), TypeError, "cannot create"),
    ],
)
def test_misuse_is_named(frame, call, error, text):
    with pytest.raises(error, match=text):
        call(frame)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickles_keep_values_batches_and_fields(frame, protocol):
    twin = pickle.loads(pickle.dumps(frame, protocol))
    assert twin.equals(frame)
    assert twin.num_batches == 3
    series = bow.Series("a", [{"x": 1}], bow.Field("a", "struct<x: int8>", metadata={"k": "v"}))
    twin = pickle.loads(pickle.dumps(series, protocol))
    assert (twin.name, twin.to_list(), twin.field.metadata) == ("a", [{"x": 1}], {b"k": b"v"})


def test_protocol_five_sends_the_data_out_of_band():
    frame = bow.DataFrame({"n": range(10_000)})
    buffers = []
    header = pickle.dumps(frame, 5, buffer_callback=buffers.append)
    assert len(header) < 200
    received = bytearray(buffers[0])
    twin = pickle.loads(header, buffers=[received])
    received[:] = bytes(len(received))
    assert twin.equals(frame)
    assert copy.deepcopy(frame).equals(frame)


def test_a_damaged_pickle_is_refused():
    damaged = pickle.dumps(bow.Series.string("s", ["hello"])).replace(b"hello", b"he\xffl!")
    with pytest.raises(bow.InvalidError, match="UTF-8"):
        pickle.loads(damaged)


def test_repr_is_bounded_and_html_is_escaped():
    frame = bow.DataFrame({f"<c{i}>": ["<script>\x1b" * 50] * 1000 for i in range(40)})
    lines = repr(frame).splitlines()
    assert len(lines) < 20
    assert max(map(len, lines)) <= 100
    assert "\x1b" not in repr(frame)
    assert "&lt;script&gt;" in frame._repr_html_()
    assert "<script>" not in frame._repr_html_()
    assert "<c0>" not in frame[0]._repr_html_()
    assert "point" in repr(bow.Series("point", [{"x": 1}]))


def test_columns_that_share_a_dictionary_are_each_compared():
    def words(letter):
        return pa.array([f"{letter}{i:09}" for i in range(2000)]).dictionary_encode()

    shared = bow.Series("x", words("a"))
    twice = bow.DataFrame({"x": shared, "y": shared})
    assert twice.equals(bow.from_arrow(pa.table({"x": words("a"), "y": words("a")})))
    assert not twice.equals(bow.from_arrow(pa.table({"x": words("a"), "y": words("b")})))


@pytest.mark.parametrize("ordered", [False, True])
def test_an_empty_batchs_dictionary_does_not_stop_a_join(ordered):
    """Merged, the two would outgrow their indices, or disagree in their order."""
    words = [f"word {i}" for i in range(200)]
    first, second = words[:100], words[99::-1] if ordered else words[100:]
    chunks = [
        pa.DictionaryArray.from_arrays(pa.array(indices, "int8"), values, ordered=ordered)
        for indices, values in (([], first), ([99], second))
    ]
    table = pa.Table.from_batches([pa.record_batch({"x": chunk}) for chunk in chunks])
    for frame in bow.from_arrow(table), bow.from_arrow(table, copy=False).rechunk():
        assert frame.to_dict() == {"x": [second[99]]}
