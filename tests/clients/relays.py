"""The tests of a relay: a program that reads our IPC with another library and writes its own."""

import json

import pyarrow as pa
import pytest
from programs import KINDS, differing_columns, random_frame, run

import bowstring as bow
from kit.ipc import FORMS


def two_dictionaries(second):
    chunks = [
        pa.DictionaryArray.from_arrays([1, None, 0], ["a", "b"]),
        pa.DictionaryArray.from_arrays([2, 0, 1], second),
    ]
    return pa.table({"x": pa.chunked_array(chunks)})


class RelayTests:
    command: tuple
    lacks: tuple = ()  # the kinds that the library cannot read
    compresses = True
    delta_forms = ("stream", "file")
    strict_forms = ("stream", "file")

    @pytest.fixture(autouse=True)
    def _paths(self, tmp_path):
        self.ours, self.theirs = tmp_path / "ours", tmp_path / "theirs"

    def relay(self, frame, form, codec=None, **options):
        bow.write_ipc(frame, self.ours, format=form, compression=codec, **options)
        their_codec = codec if codec and self.compresses else "none"
        run(*self.command, form, self.ours, self.theirs, their_codec)
        with bow.open_ipc(self.theirs) as reader:
            assert reader.format == form
        magic = {"lz4": b"\x04\x22\x4d\x18", "zstd": b"\x28\xb5\x2f\xfd", "none": b""}[their_codec]
        assert magic in self.theirs.read_bytes()
        return bow.read_ipc(self.theirs, validate="strict" if form in self.strict_forms else "safe")

    @pytest.mark.parametrize(("form", "codec"), FORMS)
    def test_every_type_comes_back(self, form, codec):
        frame = random_frame([name for name in KINDS if name not in self.lacks])
        assert differing_columns(self.relay(frame, form, codec), frame) == []

    @pytest.mark.parametrize("form", ["stream", "file"])
    @pytest.mark.parametrize("second", [["c", "d", "a"], ["a", "b", "c"]], ids="".join)
    def test_a_dictionary_that_changes(self, form, second):
        table = two_dictionaries(second)
        assert self.relay(table, form).to_dict() == table.to_pydict()

    def test_deltas(self):
        table = two_dictionaries(["a", "b", "c"])
        for form in self.delta_forms:
            assert self.relay(table, form, deltas=True).to_dict() == table.to_pydict()

    @pytest.mark.parametrize("form", ["stream", "file"])
    def test_metadata_comes_back(self, form):
        field = pa.field("x", pa.int32(), nullable=False, metadata={"unit": "µs"})
        table = pa.table([[1]], schema=pa.schema([field], metadata={"source": "test"}))
        assert pa.table(self.relay(table, form)).equals(table, check_metadata=True)

    @pytest.mark.parametrize("form", ["stream", "file"])
    def test_no_batches(self, form):
        table = pa.Table.from_batches([], pa.schema([("x", pa.string())]))
        assert self.relay(table, form).to_dict() == {"x": []}


class PrintingRelayTests(RelayTests):
    """Bytes could come back without being understood, so the library also prints the values."""

    @pytest.mark.parametrize(("form", "codec"), [("stream", "lz4"), ("file", "zstd")])
    def test_it_sees_the_values(self, form, codec):
        schema = bow.Schema(
            "id: int64, city: dictionary<values=string, indices=int8>, note: string_view,"
            "highs: list<float64>, place: struct<name: string, coastal: bool>"
        )
        rows = [
            {
                "id": i - 2**40,
                "city": ["Oslo", None, "Köln"][i % 3],
                "note": "語" * (i % 9) or None,
                "highs": [0.5, None, i + 0.25][: i % 4] if i % 5 else None,
                "place": {"name": f"pier {i}", "coastal": i % 2 == 0} if i % 7 else None,
            }
            for i in range(500)
        ]
        frame = bow.DataFrame.from_rows(rows, schema).rechunk(300)
        bow.write_ipc(frame, self.ours, format=form, compression=codec)
        assert list(map(json.loads, run(*self.command, form, self.ours).splitlines())) == rows
