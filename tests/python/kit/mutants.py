"""Seeded mutants of bowstring's own output, and what bowstring and pyarrow make of each.

pyarrow crashes or hangs on some, so the reading is done by a child process that runs this module.
"""

import functools
import itertools
import json
import os
import resource
import signal
import struct
import subprocess
import sys
from dataclasses import dataclass
from random import Random

import pyarrow as pa

import bowstring as bow
from kit import arrays, ipc
from kit.cdata import Export

MUTANTS_PER_ORIGINAL = 50
ACCEPTED = "accepted"


def _random_type(rng, depth):
    if depth == 0:
        return rng.choice(arrays.LEAVES)
    inner = _random_type(rng, depth - 1)
    wrappers = [name for name in arrays.WRAPPERS if arrays.can_wrap(name, inner)]
    return arrays.WRAPPERS[rng.choice(wrappers)](inner)


@functools.lru_cache(maxsize=1)
def original(number):
    rng = Random(number)
    kinds = [_random_type(rng, rng.choice([0, 0, 1, 1, 2])) for _ in range(rng.randint(1, 2))]
    schema = pa.schema(zip("xy", kinds, strict=False), {"k": "v"} if number % 5 == 0 else None)
    batches = []
    for length in rng.choices([0, 1, 3, 5, 9, 20], k=rng.randint(1, 2)):
        columns = [arrays.build(k, arrays.random_values(k, length, rng), rng) for k in kinds]
        batches.append(pa.RecordBatch.from_arrays(columns, schema=schema))
    return bow.write_ipc(
        pa.RecordBatchReader.from_batches(schema, batches),
        format=rng.choice(["stream", "stream", "file"]),
        compression=rng.choice([None] * 6 + ["lz4", "zstd"]),
        deltas=rng.random() < 0.2,
    )


def _change_byte(data, rng):
    at = rng.randrange(len(data))
    data[at] = rng.choice([data[at] ^ 1 << rng.randrange(8), rng.randrange(28), rng.randrange(256)])


def _change_number(data, rng):
    code = rng.choice(["<H", "<I", "<I", "<Q"])
    size = struct.calcsize(code)
    at = size * rng.randrange(len(data) // size)
    (old,) = struct.unpack_from(code, data, at)
    near = old + rng.choice([-8, -4, -2, -1, 1, 2, 4, 8])
    new = rng.choice([near, near, 0, -1, (1 << rng.randrange(8 * size)) - rng.randrange(2)])
    struct.pack_into(code, data, at, new % (1 << 8 * size))


def _copy_words(data, rng):
    size = rng.choice([4, 8, 16])
    to, start = (4 * rng.randrange((len(data) - size) // 4) for _ in range(2))
    data[to : to + size] = data[start : start + size]


def _move_message(stream, rng):
    """Drops, repeats or moves a message."""
    messages = ipc.split(stream)
    chosen = rng.choice(messages)
    if rng.random() < 0.6:
        messages.remove(chosen)
    if rng.random() < 0.6 or not messages:
        messages.insert(rng.randint(0, len(messages)), chosen)
    return ipc.join(messages)


def mutant(seed):
    data, rng = original(seed // MUTANTS_PER_ORIGINAL), Random(seed)
    if rng.random() < 0.02:
        return data[: rng.randrange(len(data))]
    if rng.random() < 0.04 and not data.startswith(ipc.MAGIC):
        return _move_message(data, rng)
    changed = bytearray(data)
    while changed == data or rng.random() < 0.2:
        rng.choice([_change_byte, _change_byte, _change_number, _copy_words])(changed, rng)
    return bytes(changed)


def _longest(array):
    below = [array.children[i] for i in range(array.n_children)]
    below += [array.dictionary] if array.dictionary else []
    return max([array.length, *(_longest(child.contents) for child in below)])


def _outline(field, is_entry=False):
    """All of a field that pyarrow keeps: it names the parts of maps and runs in its own way, and
    makes the values of runs nullable."""
    children = [_outline(child, field.format == "+m") for child in field.children]
    dropped = 2 if field.format == "+r" else int(is_entry or field.format == "+m")
    children = [child[dropped:] for child in children]
    values = field.dictionary and _outline(field.dictionary)
    return field.name, field.flags, field.metadata, field.format, children, values


def _difference(frame, table):
    """How two results differ. Both are read from their C exports, by neither library."""
    try:
        ours, theirs = Export(frame), Export(table)
    except bow.UnsupportedError:
        ours = None
    # A name with NUL has no C export, and nulls and runs can be too many to list.
    if not ours or any(_longest(array) > 10_000 for array in ours.arrays):
        are_equal = frame.equals(bow.read_ipc(ipc.pyarrow_write(table)))
        return None if are_equal else "the frames differ"
    if _outline(ours.field)[2:] != _outline(theirs.field)[2:]:
        return f"the schemas differ: {_outline(ours.field)} and {_outline(theirs.field)}"
    return None if ours.values() == theirs.values() else "the values differ"


def _attempt(read, errors):
    try:
        return read(), ACCEPTED
    except errors as error:
        return None, f"{type(error).__name__}: {error}"


def _report_on(seed):
    """Prints a line after each step, so that a crash shows whose it was."""
    data = mutant(seed)
    frame, ours = _attempt(lambda: bow.read_ipc(data, validate="strict"), bow.ArrowError)
    print(json.dumps(ours), flush=True)
    table, theirs = _attempt(lambda: ipc.pyarrow_read(data), Exception)
    print(json.dumps(theirs), flush=True)
    difference = None
    if ours == theirs == ACCEPTED:
        difference, outcome = _attempt(lambda: _difference(frame, table), Exception)
        difference = difference if outcome == ACCEPTED else f"cannot compare: {outcome}"
    print(json.dumps(difference), flush=True)


@dataclass
class Verdict:
    seed: int
    ours: str  # ACCEPTED, or the error
    theirs: str
    difference: str | None  # between the results, when both accept


def verdicts(count):
    """The verdicts on the first `count` mutants. A step that kills the child gives "crashed"."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "OMP_NUM_THREADS": "1",
    }
    start = 0
    while start < count:
        command = [sys.executable, "-m", __name__, str(start), str(count)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as child:
            for seed in range(start, count):
                steps = [json.loads(line) for line in itertools.islice(child.stdout, 3)]
                start = seed + 1
                if len(steps) == 3:
                    yield Verdict(seed, *steps)
                    continue
                assert steps, f"bowstring crashed or hung on mutant {seed}"
                yield Verdict(seed, *[*steps, "crashed", None][:3])
                break


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    for mutant_seed in range(int(sys.argv[1]), int(sys.argv[2])):
        signal.alarm(20)
        _report_on(mutant_seed)
