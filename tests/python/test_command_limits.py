"""`bow --limit`."""

import pyarrow as pa
import pytest

import bowstring
from kit import ipc
from kit.command import Bow


@pytest.fixture
def bow(bow_command, tmp_path):
    command = Bow(bow_command, tmp_path)
    table = pa.table({"l": [[1] * 1000], "d": pa.array(["word" * 100]).dictionary_encode()})
    command.file("in", ipc.pyarrow_write(table, compression="lz4"))
    return command


@pytest.mark.parametrize(
    "name",
    ["depth", "fields", "metadata_bytes", "body_bytes", "decompressed_bytes", "dictionary_bytes"],
)
def test_each_limit_can_be_lowered(bow, name):
    complaint = bow.complaint("validate", "in", "--limit", f"{name}=1", status=1)
    assert name in complaint
    assert "limit of 1" in complaint
    bow("validate", "in", "--limit", f"{name}=200" if name == "depth" else f"{name}=8K")


@pytest.mark.parametrize(
    "line",
    ["schema", "info", "head", "cat", "validate", "dump", "convert -o a", "diff in", "repair -o a"],
)
def test_each_command_obeys(bow, line):
    bow(*line.split(), "in", "--limit=metadata_bytes=1T")
    bow(*line.split(), "in", "--limit=metadata_bytes=16", "--limit=depth=9", status=1)


def test_a_limit_can_be_raised(bow):
    nested = pa.int8()
    for _ in range(100):
        nested = pa.list_(nested)
    table = pa.table({"deep": pa.array([None], nested)})
    frame = bowstring.from_arrow(table, limits={"depth": 128})
    bow.file("deep", bowstring.write_ipc(frame))
    assert "depth limit of 64" in bow.complaint("cat", "deep", status=1)
    bow("convert", "deep", "-o", "out", "--limit", "depth=128")
    assert bow.text("cat", "out", "-f", "jsonl", "--limit", "depth=128") == '{"deep":null}\n'


@pytest.mark.parametrize(
    "value",
    ["", "size=1", "fields", "fields=", "fields=0", "fields=-1", "fields=K", "fields=1KB",
     "fields=1.5G", "fields=9999999T", "fields=99999999999999999999", "depth=257"],
)  # fmt: skip
def test_a_bad_limit_is_wrong_usage(bow, value):
    assert "--limit takes" in bow.complaint("schema", "in", "--limit", value, status=2)
