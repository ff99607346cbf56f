"""DuckDB's C interface, from a C program."""

from datetime import UTC, datetime

import pytest
from programs import BUILT, KINDS, ProgramError, random_frame, run

import bowstring as bow

LACKS = {
    **dict.fromkeys(["halffloat", "decimal256(60, -2)", "dense_union"], "cannot scan this schema"),
    "map": "duplicate key",
    "sparse_union": "tag out of range",
}
CHANGES = [
    "timestamp[ms, tz=Asia/Tokyo]",
    "duration[us]",
    "day_time_interval",
    "month_day_nano_interval",
]


def query(folder, data, text):
    (folder / "input").write_bytes(data)
    run(BUILT / "duckdb_query", folder / "input", text, folder / "output")
    return bow.read_ipc(folder / "output", validate="strict")


@pytest.fixture
def trades():
    frame = bow.DataFrame({"sym": ["a", "é", None] * 2000, "qty": range(6000)})
    return bow.write_ipc(frame.rechunk(2500), compression="lz4")


def test_a_query(tmp_path, trades):
    text = "from input select sym, sum(qty) total, [min(qty), max(qty)] ends group by 1 order by 1"
    assert query(tmp_path, trades, text).to_dict() == {
        "sym": ["a", "é", None],
        "total": [sum(range(first, 6000, 3)) for first in range(3)],
        "ends": [[0, 5997], [1, 5998], [2, 5999]],
    }


def test_a_result_of_several_batches(tmp_path, trades):
    result = query(tmp_path, trades, "from input")
    assert result.num_batches > 1
    assert result.equals(bow.read_ipc(trades))


@pytest.mark.parametrize("name", [name for name in KINDS if name not in {*LACKS, *CHANGES}])
def test_values_come_back(name, tmp_path):
    frame = random_frame([name])
    result = query(tmp_path, bow.write_ipc(frame), "from input")
    assert repr(result.to_dict()) == repr(frame.to_dict())  # so that NaN equals NaN


@pytest.mark.parametrize("name", LACKS)
def test_the_types_that_it_lacks(name, tmp_path):
    with pytest.raises(ProgramError, match=LACKS[name]):
        query(tmp_path, bow.write_ipc(random_frame([name])), "from input")


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        ("map<string, int8>", {"a": 1, "b": None}, [("a", 1), ("b", None)]),
        ("sparse_union<a: int8=0, b: string=1>", "x", "x"),
        ("timestamp[ms, tz=Asia/Tokyo]", 5000, datetime(1970, 1, 1, 0, 0, 5, tzinfo=UTC)),
        ("duration[us]", 5, (0, 0, 5000)),
        ("month_day_nano_interval", (1, 2, 3456), (1, 2, 3000)),
        # It takes the days and the milliseconds for one 64-bit count of milliseconds.
        ("day_time_interval", (0, 2, 3_000_000), (0, 0, (3 << 32 | 2) * 10**6)),
    ],
)
def test_the_types_that_it_restricts_or_changes(kind, given, expected, tmp_path):
    frame = bow.DataFrame([bow.Series("x", [given], kind)])
    assert query(tmp_path, bow.write_ipc(frame), "from input").to_dict() == {"x": [expected]}


def test_our_errors_cross_duckdb(tmp_path, trades):
    with pytest.raises(ProgramError, match="batch 2"):
        query(tmp_path, trades[:-100], "from input")
    assert not (tmp_path / "output").exists()
