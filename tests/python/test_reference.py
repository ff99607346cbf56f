"""Apache Arrow's 91 reference cases, judged by the JSON that comes with them."""

import dataclasses
import functools

import pytest

import bowstring as bow
from kit import ipc
from kit.cdata import Export, rows
from kit.reference import Reference

_FIRST = """datetime decimal dictionary interval map nested primitive primitive_no_batches
    primitive_zerolength"""
_SINCE_1_0 = f"""{_FIRST} custom_metadata decimal256 dictionary_unsigned duplicate_fieldnames
    extension map_non_canonical nested_dictionary nested_large_offsets null null_trivial
    recursive_nested union"""
_FOLDERS = {
    "0.14.1": _FIRST,
    "0.17.1": "union",
    "1.0.0-bigendian": f"{_SINCE_1_0} primitive_large_offsets",
    "1.0.0-littleendian": f"{_SINCE_1_0} primitive_large_offsets",
    "2.0.0-compression": "lz4 uncompressible_lz4 uncompressible_zstd zstd",
    "4.0.0-shareddict": "shared_dict",
    "cpp-21.0.0": f"""{_SINCE_1_0} binary binary_no_batches binary_view binary_zerolength decimal32
        decimal64 duration interval_mdn large_binary list_view run_end_encoded""",
}
CASES = [f"{folder}/generated_{name}" for folder in _FOLDERS for name in _FOLDERS[folder].split()]

load_reference = functools.cache(Reference)


class Case:
    def __init__(self, data, name):
        self.stem = data / "arrow-ipc-stream/integration" / name
        self.stream, self.file = self.path("stream"), self.path("arrow_file")
        self.expected = load_reference(self.path("json.gz"))
        # Old generators gave decimals too many digits, and dates a time of day.
        self.breaks_value_rules = name.startswith(("0.", "1.")) and name.endswith(
            ("datetime", "decimal", "decimal256")
        )

    def path(self, suffix):
        return self.stem.with_name(f"{self.stem.name}.{suffix}")


@pytest.fixture(params=CASES)
def case(request, arrow_test_data):
    return Case(arrow_test_data, request.param)


def comparable(field, *, named=True):
    """The generators' writers reorder metadata, and some rename the parts of a map."""
    entries = field.format == "+m"
    return dataclasses.replace(
        field,
        name=field.name if named else "",
        metadata=tuple(sorted(field.metadata)),
        children=tuple(comparable(c, named=named and not entries) for c in field.children),
        dictionary=field.dictionary and comparable(field.dictionary, named=named),
    )


def assert_matches(frame, expected):
    export = Export(frame)
    assert [*map(comparable, export.field.children)] == [*map(comparable, expected.fields)]
    assert export.field.metadata == expected.metadata
    assert [array.length for array in export.arrays] == expected.batch_lengths
    assert export.values() == expected.rows


def test_every_case_is_listed(arrow_test_data):
    folder = arrow_test_data / "arrow-ipc-stream/integration"
    found = {f"{path.parent.name}/{path.stem}" for path in folder.glob("*/*.stream")}
    assert len(CASES) == 91
    assert found >= set(CASES)


def test_stream_and_file_match_the_json(case):
    for path in (case.stream, case.file):
        frame = bow.read_ipc(path)
        assert_matches(frame, case.expected)
        assert bow.read_ipc(path.read_bytes()).equals(frame)
        assert bow.read_ipc(path, mmap=True).equals(frame)


def test_batches_of_the_file_in_any_order(case):
    lengths = case.expected.batch_lengths
    with bow.open_ipc(case.file) as reader:
        assert reader.num_batches == len(lengths)
        for index in reversed(range(len(lengths))):
            start = sum(lengths[:index])
            assert rows(reader.batch(index)) == case.expected.rows[start : start + lengths[index]]


def test_one_column_alone(case):
    names = [field.name for field in case.expected.fields]
    for index, name in enumerate(names):
        if names.count(name) == 1:
            expected = [(row[index],) for row in case.expected.rows]
            assert rows(bow.read_ipc(case.stream, columns=[name])) == expected


def test_our_output_is_read_by_us_and_by_pyarrow(case):
    frame = bow.read_ipc(case.stream)
    for form, codec in ipc.FORMS:
        written = bow.write_ipc(frame, format=form, compression=codec)
        assert_matches(bow.read_ipc(written), case.expected)
        table = ipc.pyarrow_read(written, validate=not case.breaks_value_rules)
        assert table.schema == ipc.pyarrow_read(case.stream.read_bytes(), validate=False).schema
        assert rows(table) == case.expected.rows


@pytest.mark.parametrize("copy", [True, False])
def test_import_from_pyarrow(case, copy):
    table = ipc.pyarrow_read(case.stream.read_bytes(), validate=False)
    imported = Export(bow.from_arrow(table, copy=copy))
    assert imported.field.children == Export(table).field.children
    assert imported.values() == case.expected.rows


def test_strict_reading_enforces_the_value_rules(case):
    written = bow.write_ipc(bow.read_ipc(case.stream))
    if case.breaks_value_rules:
        with pytest.raises(bow.InvalidError, match=r"precision|day"):
            bow.read_ipc(written, validate="strict")
    else:
        assert bow.read_ipc(written, validate="strict").num_rows == len(case.expected.rows)


def test_a_future_version_is_refused(arrow_test_data):
    with pytest.raises(bow.UnsupportedError, match=r"version.*6"):
        bow.read_ipc(arrow_test_data / "forward-compatibility/schema_v6.arrow")
