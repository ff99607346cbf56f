"""What each `bow` command prints, writes and exits with, on good input and on damaged input."""

import json
import os
import re
import struct
import subprocess
from pathlib import Path
from random import Random

import pyarrow as pa
import pytest

from kit import ipc
from kit.command import Bow
from kit.ipc import pyarrow_read, pyarrow_write

COMMANDS = ["schema", "info", "head", "cat", "validate", "dump", "convert", "diff", "repair"]
CLI = Path(__file__).parents[2] / "cli"
SCHEMA = pa.schema(
    [pa.field("id", pa.int64(), False), ("sym", pa.string()), ("fills", pa.list_(pa.int8()))],
    metadata={"source": "test"},
)


def trades(rows=12, batch_rows=4):
    ids = range(rows)
    columns = [ids, [f"s{i}" if i % 3 else None for i in ids], [[1] * (i % 3) for i in ids]]
    return pa.Table.from_batches(pa.table(columns, schema=SCHEMA).to_batches(batch_rows))


@pytest.fixture
def bow(bow_command, tmp_path):
    runner = Bow(bow_command, tmp_path)
    runner.file("t.arrow", pyarrow_write(trades(), "file"))
    runner.file("t.arrows", pyarrow_write(trades()))
    return runner


def operands(command, name):
    extra = {"convert": ["-o", "out"], "repair": ["-o", "out"], "diff": [name]}
    return [command, name, *extra.get(command, [])]


def test_help_and_version(bow):
    assert re.fullmatch(r"bow \d+\.\d+\.\d+\n", bow.text("--version"))
    assert re.findall(r"^  (\w+)  ", bow.text("--help"), re.MULTILINE) == COMMANDS
    assert bow.complaint(status=2) == bow.text("help")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_man_page_and_completions_agree(bow, command):
    text = bow.text(command, "--help")
    assert text == bow.text("help", command)
    assert f"bow {command}" in text.partition("Examples:")[2]
    assert max(map(len, text.splitlines())) <= 80
    options = re.findall(r"^ .{5}(--[a-z-]+)", text.partition("Options:")[2], re.MULTILINE)
    for source in (
        (CLI / "bow.1").read_text().replace("\\-", "-"),
        (CLI / "completion/_bow").read_text(),
    ):
        assert [word for word in [command, *options] if word not in source] == []
    assert complete(bow, command, "--") == options
    assert command in complete(bow, command[:2])


def complete(bow, *words):
    script = (
        'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _bow "$1"; echo "${COMPREPLY[@]}"'
    )
    command = ["bash", "-c", script, CLI / "completion/bow.bash", bow.path, *words]
    return subprocess.check_output(command, text=True).split()


def test_completion_of_values(bow):
    assert complete(bow, "cat", "--format", "") == ["table", "jsonl"]
    assert complete(bow, "convert", "--format", "=", "s") == ["stream"]
    assert complete(bow, "convert", "--compression", "=") == ["none", "lz4", "zstd"]
    assert complete(bow, "cat", "t.") == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("frob", "no such command"),
        ("head", "head takes FILE"),
        ("head t.arrow t.arrow", "head takes FILE"),
        ("convert t.arrow", "takes IN... -o OUT"),
        ("head t.arrow --strict", "no option --strict"),
        ("head t.arrow -x", "no option -x"),
        ("head t.arrow -n", "-n needs a value"),
        ("head t.arrow -n -1", "a number from 0"),
        ("head t.arrow -n 99999999999999999999", "a number from 0"),
        ("cat t.arrow --format csv", "table|jsonl, not 'csv'"),
        ("convert t.arrow -o out --level 3", "needs --compression"),
        ("diff - -", "only once"),
        ("cat t.arrow --columns nope", "nope"),
        ("convert t.arrow -o no/folder", "No such file"),
    ],
)
def test_wrong_usage(bow, words, message):
    result = bow(*words.split(), status=2)
    assert message in result.stderr.decode()
    assert result.stdout == b""


@pytest.mark.parametrize("command", COMMANDS)
def test_missing_and_foreign_files(bow, command):
    assert bow.complaint(*operands(command, "gone"), status=2).count("gone") == 1
    name = bow.file("\x1b[2J", b"PAR1" + bytes(100) + b"PAR1")
    assert bow.complaint(*operands(command, name), status=1).startswith("bow: \\x1b[2J: ")
    assert not (bow.folder / "out").exists()


def test_schema(bow):
    assert bow.text("schema", "t.arrow") == (
        "id: int64 not null\nsym: string\nfills: list<int8>\n-- metadata --\n  source = test\n"
    )
    assert json.loads(bow.text("schema", "t.arrows", "--json", "-c", "sym")) == {
        "fields": [{"name": "sym", "type": "string", "nullable": True, "metadata": {}}],
        "metadata": {"source": "test"},
    }


def test_info(bow):
    data = pyarrow_write(trades(), compression="zstd")
    info = json.loads(bow.text("info", "-", "--json", stdin=data))
    expected = {"format": "stream", "compression": "zstd", "rows": 12, "size": len(data)}
    assert expected.items() <= info.items()
    assert info["columns"][0] == {"name": "id", "type": "int64", "nulls": 0, "bytes": 96}
    assert re.search(r"^sym +4 +\d+ B  string$", bow.text("info", "t.arrow"), re.MULTILINE)


def test_info_sees_through_encodings(bow):
    words = pa.array(["x" * 1000, None])
    columns = {
        "dictionary": pa.DictionaryArray.from_arrays([0, 1, None, 1], words),
        "runs": pa.RunEndEncodedArray.from_arrays([1, 4], words),
    }
    data = pyarrow_write(pa.concat_tables([pa.table(columns)] * 5))
    dictionary, runs = json.loads(bow.text("info", "-", "--json", stdin=data))["columns"]
    assert (dictionary["nulls"], runs["nulls"]) == (15, 15)
    assert 1000 < dictionary["bytes"] < 2000


def test_head_and_cat(bow):
    assert bow.text("head", "t.arrow", "-n", 3).splitlines() == [
        "   id  sym     fills",
        "int64  string  list<int8>",
        "─────  ──────  ──────────",
        "    0  null    []",
        "    1  s1      [1]",
        "    2  s2      [1, 1]",
    ]
    assert bow.text("head", "t.arrows").count("\n") == 13
    assert bow.text("head", "t.arrows", "-n", 0, "--format=jsonl") == ""
    text = bow.text(
        "cat", "t.arrow", "-", "-f", "jsonl", "--", "t.arrows", stdin=bow.read("t.arrow")
    )
    assert list(map(json.loads, text.splitlines())) == trades().to_pylist() * 3


def test_columns_with_odd_names(bow):
    data = pyarrow_write(pa.table({"a,b": [1], "\\": [2], "": [3], "d": [4]}))
    text = bow.text("cat", "-", "-fjsonl", "-c", "d,", "-c", "\\\\,a\\,b", stdin=data)
    assert text == '{"d":4,"":3,"\\\\":2,"a,b":1}\n'


def test_cat_prints_what_precedes_the_damage(bow):
    result = bow("cat", "-", "-fjsonl", stdin=bow.read("t.arrows")[:-20], status=1)
    assert result.stdout.count(b"\n") == 8
    assert b"standard input: " in result.stderr


def test_validate_says_where(bow):
    bow.file("bad", bow.read("t.arrows").replace(b"s7", b"s\xff"))
    result = bow("validate", "bad", "t.arrow", status=1)
    assert result.stdout == b"t.arrow: valid, 12 rows in 3 batches\n"
    assert re.match(rb"bow: bad: .*batch 1.*sym.*row 3.*UTF-8", result.stderr)
    text = bow.text("validate", "--json", "bad", "gone", "t.arrow", status=2)
    bad, gone, good = map(json.loads, text.splitlines())
    assert {"kind": "invalid", "batch": 1, "column": "sym", "row": 3}.items() <= bad[
        "error"
    ].items()
    assert (bad["valid"], gone["valid"], good["valid"], good["rows"]) == (False, False, True, 12)


def test_a_stream_without_its_end_marker(bow):
    bow.file("cut", bow.read("t.arrows")[:-8])
    for command in ("validate", "cat", "convert"):
        assert "no end marker" in bow.complaint(*operands(command, "cut"), status=0)
    assert not json.loads(bow.text("validate", "cut", "--json"))["complete"]
    assert "marker" in bow.complaint("validate", "cut", "--strict", status=1)


def test_dump(bow):
    messages = ipc.split(bow.read("t.arrows"))
    text = bow.text("dump", "t.arrows")
    assert f"\n{len(bytes(messages[0]))}: batch, V5, metadata " in text
    assert "  node 1: length 4, nulls 2\n" in text
    assert "  buffer 1: offset {}, length {}\n".format(*messages[1].spans()[1]) in text
    assert text.endswith(": end marker\n")
    assert bow.text("dump", "t.arrow").count("  block ") == 3
    assert bow.text("dump", "-", stdin=bow.read("t.arrows")[:-200], status=1) in text


@pytest.mark.parametrize(("form", "codec"), ipc.FORMS)
def test_convert(bow, form, codec):
    options = ["--format", form, "--compression", codec or "none", "--batch-rows", 10]
    data = bow("convert", "t.arrow", "t.arrows", "-o", "-", *options).stdout
    table = pyarrow_read(data)
    assert table.equals(pa.concat_tables([trades()] * 2), check_metadata=True)
    assert [len(batch) for batch in table.to_batches()] == [10, 10, 4]
    info = json.loads(bow.text("info", "-", "--json", stdin=data))
    assert (info["format"], info["compression"]) == (form, codec or "none")


def test_convert_keeps_the_footer_metadata_and_picks_the_format_by_name(bow):
    with pa.ipc.new_file(bow.folder / "in", SCHEMA, metadata={"k": "v"}) as writer:
        writer.write_table(trades())
    bow("convert", "in", "t.arrow", "-o", "out.arrow")
    assert pa.ipc.open_file(bow.read("out.arrow")).metadata == {b"k": b"v"}
    bow("convert", "in", "-o", "out.arrows")
    assert pa.ipc.open_stream(bow.read("out.arrows")).read_all() == trades()


def test_an_output_may_be_an_input_and_survives_a_failure(bow):
    bow("convert", "t.arrow", "t.arrow", "-o", "t.arrow")
    before = bow.read("t.arrow")
    assert pyarrow_read(before) == pa.concat_tables([trades()] * 2)
    bow.file("cut", bow.read("t.arrows")[:-20])
    bow.file("other", pyarrow_write(trades().select(["id"])))
    for name in ("cut", "other"):
        message = bow.complaint("convert", "t.arrow", name, "-o", "t.arrow", status=1)
        assert message.startswith(f"bow: {name}: ")
    assert bow.read("t.arrow") == before
    assert sorted(os.listdir(bow.folder)) == ["cut", "other", "t.arrow", "t.arrows"]


def diff(bow, table, *options, status=1):
    return bow.text("diff", "t.arrow", "-", *options, stdin=pyarrow_write(table), status=status)


def test_diff_of_values(bow):
    assert diff(bow, trades(batch_rows=5), status=0) == ""
    assert diff(bow, trades(20)) == "the lengths differ\n< 12 rows\n> 20 rows\n"
    assert diff(bow, trades(1)) == "the lengths differ\n< 12 rows\n> 1 row\n"
    changed = trades().set_column(1, "sym", [[None, "s1", "s2", "null", "s4", "x", *[None] * 6]])
    assert diff(bow, changed, "-n", 2).splitlines() == [
        "row 3, column sym",
        "< null",
        '> "null"',
        "row 5, column sym",
        "< s5",
        "> x",
        "row 7 differs, and later rows were not compared",
    ]
    assert diff(bow, changed, "--columns", "fills,id", status=0) == ""


def test_diff_of_schemas(bow):
    assert "the schemas differ" in diff(bow, trades().select([0, 2, 1]))
    assert "id" in diff(bow, trades().cast(SCHEMA.set(0, pa.field("id", pa.int64()))))
    assert diff(bow, trades().replace_schema_metadata(), status=0) == ""
    assert "metadata" in diff(bow, trades().replace_schema_metadata(), "--metadata")


def test_diff_shows_where_long_values_part(bow):
    for name in "ab":
        bow.file(name, pyarrow_write(pa.table({"s": ["語" * 500 + name + "語" * 500]})))
    _, first, second = bow.text("diff", "a", "b", status=1).splitlines()
    assert re.fullmatch("< …語+a語+…", first)
    assert re.fullmatch("> …語+b語+…", second)


@pytest.mark.parametrize("name", ["t.arrow", "t.arrows"])
def test_repair(bow, name):
    data = bow.read(name)
    assert "12 rows in 3 batches, and found no damage" in bow.complaint(
        *operands("repair", name), status=0
    )
    message = bow.complaint("repair", "-", "-o", "out", stdin=data[: data.rindex(b"s10")], status=1)
    assert "lost bytes" in message
    assert pyarrow_read(bow.read("out")) == trades(8)
    bow.file(name, data.replace(b"s7", b"s\xff"))
    assert "1 batch and 4 rows" in bow.complaint("repair", name, "-o", name, status=1)
    assert pyarrow_read(bow.read(name))["id"].to_pylist() == [0, 1, 2, 3, 8, 9, 10, 11]


def test_known_invalid_files(bow, bowstring_test_data):
    paths = sorted((bowstring_test_data / "cases/invalid").iterdir())
    assert paths
    for path in paths:
        for command in ("info", "head", "cat", "validate", "convert", "diff"):
            assert bow.complaint(*operands(command, path), status=1).startswith(f"bow: {path}: ")


def pad_to_large(path):
    """Zeros after a stream are skipped, and make `head` map it and check only what it shows."""
    os.truncate(path, 65 << 20)


@pytest.mark.parametrize("command", COMMANDS)
def test_damage_never_crashes(bow, command):
    rng = Random(command)
    for attempt in range(40):
        data = bytearray(bow.read(["t.arrows", "t.arrow"][attempt % 2]))
        data[rng.randrange(len(data))] = rng.choice([0, 1, 0x7F, 0x80, 0xFF])
        bow.file("bad", data[: rng.randrange(len(data))] if attempt % 5 == 0 else data)
        if command == "head" and attempt % 2 == 0:
            pad_to_large(bow.folder / "bad")
        result = bow(*operands(command, "bad"), status=(0, 1))
        assert result.returncode == 0 or result.stderr.startswith(b"bow: ")
        assert not re.search(r"[\x00-\x09\x0b-\x1f]", (result.stdout + result.stderr).decode())


@pytest.mark.parametrize("column", [["ab", "cde", "f"], [[1, None], [2, 3, 4], [5]]])
def test_head_of_a_large_file_checks_the_rows_it_shows(bow, column):
    offsets = struct.pack("<4i", 0, 2, 5, 6)
    data = pyarrow_write(pa.table({"x": column}))
    bow.file("bad", data.replace(offsets, struct.pack("<4i", 0, 2, 2**30, 6)))
    pad_to_large(bow.folder / "bad")
    assert json.loads(bow.text("head", "bad", "-n1", "-fjsonl")) == {"x": column[0]}
    assert "offset" in bow.complaint("head", "bad", "-n2", status=1)
