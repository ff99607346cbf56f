"""Real files from other writers, legal but unusual streams, and streams with one fault each."""

import io
import json
import re

import pytest

import bowstring as bow
from kit import ipc
from kit.cdata import Export, rows

SAMPLES = ["java_compress_len_neg_one", "java_compressed_zero_length", "old_zdt"]

# What the message must say about each fault.
FAULTS = {
    "dictionary-index-length": ["index", "3", "row 1"],
    "dictionary-index-minus1": ["index", "-1", "row 1"],
    "length-10m-rows-claimed-4-present": ["10000000", "16"],
    "length-buffer-claims-1-tib": ["buffer", "1099511627776"],
    "length-metadata-claims-2-gib": ["metadata", "2147483640"],
    "length-minus1-rows": ["-1", "length|rows"],
    "list-last-offset-1m": ["offset", "1048576"],
    "lz4-size-claim-1-gib-rows-to-match": ["lz4", "1073741824"],
    "lz4-size-claim-1-tib": ["compress|lz4", "1099511627776"],
    "lz4-size-claim-8-true-16": ["lz4|buffer", r"\b8\b"],
    "nulls-count-2-no-bitmap": ["null", "bitmap"],
    "string-first-offset-negative": ["offset", "negative|-[0-9]"],
    "string-last-offset-64-past-the-data": ["offset", "73"],
    "string-middle-offset-2-gib": ["offset", "2147418112"],
    "string-offset-inside-a-character": ["utf-8", "row 0"],
    "view-buffer-index-7-of-1": ["buffer", "7", "row 0"],
    "view-invalid-utf-8": ["utf-8", "row 0"],
    "view-length-64-past-the-buffer": ["view", "80", "row 0"],
    "zstd-size-claim-1-gib-rows-to-match": ["zstd", "1073741824"],
    "zstd-size-claim-1-tib": ["compress|zstd", "1099511627776"],
    "zstd-size-claim-8-true-16": ["zstd|buffer", r"\b8\b"],
}

SOURCES = {
    "path": lambda path: path,
    "bytes": lambda path: path.read_bytes(),
    "bytearray": lambda path: bytearray(path.read_bytes()),
    "file object": lambda path: io.BytesIO(path.read_bytes()),
}


@pytest.fixture(params=SOURCES)
def source_of(request):
    return SOURCES[request.param]


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_have_pyarrows_values(bowstring_test_data, source_of, name):
    path = bowstring_test_data / "samples" / f"{name}.arrow"
    ours, theirs = (
        Export(bow.read_ipc(source_of(path))),
        Export(ipc.pyarrow_read(path.read_bytes())),
    )
    assert ours.values() == theirs.values()
    assert [(f.name, f.format) for f in ours.field.children] == [
        (f.name, f.format) for f in theirs.field.children
    ]


def test_flights_make_the_round_trip(bowstring_test_data):
    path = bowstring_test_data / "samples/flights-200k.arrow"
    table = ipc.pyarrow_read(path.read_bytes())
    assert table.num_rows == 200_000
    assert bow.read_ipc(path).to_dict() == table.to_pydict()
    for form, codec in ipc.FORMS:
        written = bow.write_ipc(bow.from_arrow(table), format=form, compression=codec)
        assert ipc.pyarrow_read(written).equals(table)
        assert ipc.pyarrow_read(bow.write_ipc(bow.read_ipc(written))).equals(table)


def test_unusual_streams(bowstring_test_data, source_of):
    folder = bowstring_test_data / "cases/valid"
    expected = json.loads((folder / "expected.json").read_text())
    assert set(expected) == {path.name for path in folder.glob("*.arrows")}
    for name, columns in expected.items():
        frame = bow.read_ipc(source_of(folder / name))
        assert frame.to_dict() == columns, name
        assert rows(frame.rechunk()) == rows(frame), name
        for form in ("stream", "file"):
            assert ipc.pyarrow_read(bow.write_ipc(frame, format=form)).to_pydict() == columns, name


def test_every_fault_is_listed(bowstring_test_data):
    assert set(FAULTS) == {path.stem for path in (bowstring_test_data / "cases/invalid").iterdir()}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_refused_and_named(bowstring_test_data, source_of, name):
    with pytest.raises(bow.ArrowError) as caught:
        bow.read_ipc(source_of(bowstring_test_data / "cases/invalid" / f"{name}.arrows"))
    for pattern in FAULTS[name]:
        assert re.search(pattern, str(caught.value), re.IGNORECASE), caught.value
