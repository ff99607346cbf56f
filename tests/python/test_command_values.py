"""`bow` on the reference files and on every type: JSON Lines must give back each stored value."""

import base64
import json
import math
import re
import struct
from datetime import date
from decimal import Decimal
from random import Random

import pyarrow as pa
import pytest

from kit import arrays, cdata
from kit.command import Bow
from kit.ipc import pyarrow_read, pyarrow_write
from kit.reference import Reference

FOLDERS = [
    "0.14.1",
    "0.17.1",
    "1.0.0-bigendian",
    "1.0.0-littleendian",
    "2.0.0-compression",
    "4.0.0-shareddict",
    "cpp-21.0.0",
]
DIGITS = {"s": 0, "m": 3, "u": 6, "n": 9}


@pytest.fixture
def bow(bow_command, tmp_path):
    return Bow(bow_command, tmp_path)


def ticks(seconds, unit):
    """From text such as 12.500, which must have all the digits of the unit."""
    whole, _, fraction = seconds.partition(".")
    assert len(fraction) == DIGITS[unit]
    return int(whole + fraction)


def clock(text, unit):
    hours, minutes, seconds = text.lstrip("-").split(":")
    value = (int(hours) * 60 + int(minutes)) * 60 * 10 ** DIGITS[unit] + ticks(seconds, unit)
    return -value if text[0] == "-" else value


def days(text):
    year, month, day = map(int, text.rsplit("-", 2))
    cycles, year = divmod(year - 1600, 400)
    return (date(1600 + year, month, day) - date(1970, 1, 1)).days + cycles * 146_097


def instant(text, unit):
    day, _, time = text.partition("T")
    return days(day) * 86_400 * 10 ** DIGITS[unit] + (clock(time, unit) if time else 0)


def read_temporal(form, value):
    kind, unit = form[1], form[2]
    if kind == "i":
        months, whole_days, nanoseconds = (number for _, number in value)
        parts = {"M": months, "D": (whole_days, nanoseconds / 10**6)}
        return parts.get(unit, (months, whole_days, nanoseconds))
    if kind == "D":
        sign, seconds = re.fullmatch(r"(-?)PT(.*)S", value).groups()
        return ticks(sign + seconds, unit)
    if kind == "t":
        return clock(value, unit)
    assert value.endswith("Z") == (len(form) > 4)
    return days(value) if unit == "D" else instant(value.rstrip("Z"), unit)


def read_leaf(field, value):
    """The stored value that a JSON value stands for."""
    form = field.format
    if form in ("e", "f", "g"):
        code = form.replace("g", "d")
        (number,) = struct.unpack(code, struct.pack(code, float(value)))
        return "nan" if math.isnan(number) else number
    if form.startswith("d:"):
        sign, digits, exponent = Decimal(value).as_tuple()
        assert exponent == -int(form.split(",")[1])
        return int(Decimal((sign, digits, 0)))
    if form.startswith("t"):
        return read_temporal(form, value)
    if (b"ARROW:extension:name", b"arrow.uuid") in field.metadata:
        return bytes.fromhex(value.replace("-", ""))
    if form in ("z", "Z", "vz") or form.startswith("w:"):
        return base64.b64decode(value, validate=True)
    return value


def check_members(fields, stored, pairs):
    assert [name for name, _ in pairs] == [field.name for field in fields]
    for field, part, (_, value) in zip(fields, stored, pairs, strict=True):
        check(field, part, value)


def check(field, stored, value):
    form = field.format
    if stored is None:
        assert value is None
    elif field.dictionary or form == "+r":
        check(field.dictionary or field.children[1], stored, value)
    elif form.startswith("+u"):
        member = form[4:].split(",").index(str(stored[0]))
        check(field.children[member], stored[1], value)
    elif form == "+s":
        check_members(field.children, stored, value)
    elif form == "+m":
        for entry, pair in zip(stored, value, strict=True):
            for triple in zip(field.children[0].children, entry, pair, strict=True):
                check(*triple)
    elif form.startswith("+"):
        for item in zip(stored, value, strict=True):
            check(field.children[0], *item)
    else:
        assert read_leaf(field, value) == stored, field


def check_lines(output, fields, rows):
    lines = output.split(b"\n")
    assert lines.pop() == b""
    for line, row in zip(lines, rows, strict=True):
        pairs = json.loads(
            line, parse_float=Decimal, object_pairs_hook=tuple, parse_constant=pytest.fail
        )
        check_members(fields, row, pairs)


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_command_on_the_reference_files(bow, arrow_test_data, folder):
    descriptions = sorted((arrow_test_data / "arrow-ipc-stream/integration" / folder).glob("*.gz"))
    assert descriptions
    for description in descriptions:
        reference = Reference(description)
        stem = str(description).removesuffix(".json.gz")
        stream, file = f"{stem}.stream", f"{stem}.arrow_file"
        lines = bow("cat", stream, "--format", "jsonl").stdout
        check_lines(lines, reference.fields, reference.rows)
        first_lines = lines.splitlines(keepends=True)[:3]
        assert bow("head", file, "-n3", "-fjsonl").stdout == b"".join(first_lines)
        table = bow.text("cat", file)
        assert table.count("\n") == 3 + len(reference.rows)
        fields = json.loads(bow.text("schema", file, "--json"))["fields"]
        assert [field["name"] for field in fields] == [field.name for field in reference.fields]
        info = json.loads(bow.text("info", file, "--json"))
        assert (info["rows"], info["batches"]) == (
            len(reference.rows),
            len(reference.batch_lengths),
        )
        assert bow.text("validate", stream, file).count(": valid, ") == 2
        assert bow.text("dump", stream).count(": batch, ") == len(reference.batch_lengths)
        bow("convert", stream, "-o", "out.arrow", "--compression", "lz4", "--batch-rows", 7)
        assert bow.text("diff", file, "out.arrow") == ""
        bow("repair", file, "-o", "out.arrows")
        assert bow("cat", "out.arrows", "--format", "jsonl").stdout == lines


@pytest.mark.parametrize("wrapper", [None, *arrays.WRAPPERS])
def test_json_lines_agree_with_pyarrow_on_every_type(bow, wrapper):
    rng = Random(5)
    kinds = [arrays.WRAPPERS[wrapper](kind) if wrapper else kind for kind in arrays.LEAVES]
    columns = [arrays.build(kind, arrays.random_values(kind, 40, rng), rng) for kind in kinds]
    data = pyarrow_write(pa.table(columns, names=list(map(str, kinds))))
    export = cdata.Export(pyarrow_read(data))
    lines = bow("cat", "-", "--format", "jsonl", stdin=data).stdout
    check_lines(lines, export.field.children, export.values())


def test_dates_and_times_over_their_whole_range(bow):
    rng = Random(6)
    numbers = [rng.randrange(-(2**63), 2**63) >> rng.randrange(64) for _ in range(2000)]
    numbers += [-(2**63), 2**63 - 1]
    kinds = [pa.timestamp(unit, "UTC") for unit in ("s", "ms", "us", "ns")]
    kinds += [pa.date64(), pa.time64("us"), pa.duration("ns")]
    columns = [pa.array(numbers).view(kind) for kind in kinds]
    export = cdata.Export(table := pa.table(columns, names=list("abcdefg")))
    lines = bow("cat", "-", "--format", "jsonl", stdin=pyarrow_write(table)).stdout
    check_lines(lines, export.field.children, export.values())


def test_each_day_of_four_centuries(bow):
    numbers = range(-73_000, 74_000)
    table = pa.table({"d": pa.array(numbers, pa.int32()).view(pa.date32())})
    lines = bow.text("cat", "-", "--format", "jsonl", stdin=pyarrow_write(table)).split()
    assert lines == [f'{{"d":"{day}"}}' for day in table["d"].to_pylist()]


def test_floats_have_the_digits_that_python_gives(bow):
    rng = Random(7)
    numbers = [x for x in struct.unpack("50000d", rng.randbytes(400_000)) if math.isfinite(x)]
    numbers += [rng.random() * 10 ** rng.randrange(-6, 18) for _ in range(50_000)]
    data = pyarrow_write(pa.table({"x": numbers}))
    lines = bow.text("cat", "-", "--format", "jsonl", stdin=data).split()
    assert lines == [re.sub(r"e\+?(-?)0?", r"e\1", f'{{"x":{x!r}}}') for x in numbers]
