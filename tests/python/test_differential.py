"""Mutants of our own streams and files, read under strict and by pyarrow with full validation.

Where both accept, schemas and values must be equal. Where only one does, the error must be of a
class that is explained here. The full run, which prints the count of each class, is:

    MUTANTS=200000 scripts/test tests/python/test_differential.py -s
"""

import os
import re
from collections import Counter

import pytest

import bowstring as bow
from kit import ipc, mutants
from kit.mutants import ACCEPTED

# Input that we accept: each class, and what pyarrow's error matches.
PYARROW_REFUSES = {
    # The specification lets a column that is all null come before its dictionary.
    "no dictionary for a column of nulls": (
        r"expected number \(\d+\) of dictionaries|Dictionary with id \d+ not found"
    ),
    # Schema.fbs requires none of these, and says that absent indices are int32.
    "an optional field is absent": (
        r"Unexpected null field (custom_metadata\.(key|value)|DictionaryEncoding\.indexType)"
    ),
    # Without a checksum, releases of libzstd differ in the damage that they notice.
    "pyarrow's zstd notices more damage": r"ZSTD decompression failed",
}

# Input that pyarrow accepts: each class, and what our error matches.
WE_REFUSE = {
    # A file should mean the same as a stream, but pyarrow reads only what its footer lists.
    "the stream inside a file is damaged": r"first message is not the footer's schema",
    # The stream may have been cut, which strict does not let pass.
    "no end marker": r"has no end marker",
    # pyarrow stops at the first marker, and silently drops the rest.
    "bytes follow the end marker": r"followed by leftover bytes",
    # pyarrow bounds a buffer only if it uses it, and then clips it to the body.
    "a buffer is outside its body": r"lies outside the body",
    # The specification lays buffers out end to end, aligned to 8 bytes.
    "buffers overlap or are not padded": (
        r"before the end of an earlier buffer|(not|padded to) a multiple of 8"
    ),
    # pyarrow never decompresses the bitmap of an array that claims to have no nulls.
    "an unused buffer is damaged": r"cannot decompress to the stated size",
    # pyarrow believes a count of 0, and ignores that of a union or a null array.
    "a null count is false": r"the null count is",
    # pyarrow leaves declared nullability unchecked.
    "a null in a non-nullable field": r"declared non-nullable",
    # pyarrow ignores whatever its schema does not ask for.
    "surplus nodes, buffers or children": (
        r"the message has \d+ (buffers|field nodes|variadic buffer counts)|needs 0 children"
    ),
    # pyarrow goes by the length of the values, and ignores that of their message.
    "a dictionary message has a false length": (
        r"dictionary \d+: (its length is \d+, but the message has|the length is negative)"
    ),
    # pyarrow validates a dictionary only through a batch that uses it.
    "an unused dictionary is invalid": r"dictionary \d+: .*more digits",
    # pyarrow takes an unknown number for one that it knows, and so guesses at the values.
    "an unknown version, unit, mode or feature": (
        r"metadata version V-?\d+ is not supported|unknown feature"
        r"|unknown (byte order|date unit|time unit|floating-point precision|union mode)"
    ),
    # FlatBuffers strings are UTF-8, and a zone with NUL cannot cross the C Data interface.
    "a name or zone is not text": r"(name|time zone .*) is not valid UTF-8|zone contains a NUL",
    # A slot could then belong to either member.
    "a union repeats a type id": r"type id \d+ is repeated",
    # FlatBuffers' verifier allows a vtable too short to hold its own two sizes, and an offset
    # that points into itself.
    "degenerate FlatBuffers": r"no valid vtable|an offset is out of bounds",
    # One batch could be listed without bound.
    "footer blocks repeat or are of the wrong kind": r"blocks repeat or overlap|the footer lists a",
    # pyarrow takes the compressed bytes for values, and gives wrong results.
    "compression in a V4 message": r"the compression that came with V5",
}


def classify(verdict):
    """The name of a verdict's class, or None if it has none."""
    if verdict.ours == verdict.theirs == ACCEPTED:
        return None if verdict.difference else "both accept, with equal values"
    if ACCEPTED not in (verdict.ours, verdict.theirs):
        return "both refuse" if verdict.theirs != "crashed" else "we refuse, and pyarrow crashes"
    who, classes, error = (
        ("only pyarrow refuses", PYARROW_REFUSES, verdict.theirs)
        if verdict.ours == ACCEPTED
        else ("only we refuse", WE_REFUSE, verdict.ours)
    )
    names = (f"{who}: {name}" for name, pattern in classes.items() if re.search(pattern, error))
    return next(names, None)


@pytest.mark.parametrize("number", range(20))
def test_originals_are_strictly_valid(number):
    data = mutants.original(number)
    assert bow.read_ipc(data, validate="strict").equals(bow.from_arrow(ipc.pyarrow_read(data)))


def test_each_disagreement_with_pyarrow_is_explained():
    count = int(os.environ.get("MUTANTS", 5000))
    tally, unexplained = Counter(), []
    for verdict in mutants.verdicts(count):
        tally[name := classify(verdict)] += 1
        if name is None:
            unexplained.append(verdict)
    print("", *(f"{n:8}  {name}" for name, n in tally.most_common()), sep="\n")
    assert not unexplained, "\n".join(map(str, unexplained))
    assert tally.total() == count
    assert tally["both accept, with equal values"] > count / 10
    assert tally["both refuse"] > count / 10
