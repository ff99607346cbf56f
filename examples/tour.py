"""A query's result goes from DuckDB to an IPC stream, and back to pyarrow and polars."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import polars as pl
import pyarrow as pa

import bowstring as bow

QUERY = """
    with trades as (
        select
            timestamp '2026-01-05 09:00' + to_milliseconds(id * 25) as time,
            id % 4 as venue,
            (1 + hash(id) % 500)::bigint as quantity,
            (100 + hash(id + 1) % 5000 / 100)::decimal(9, 2) as price
        from range(1_000_000) ids(id)
    ), venues(venue, city) as (values (0, 'London'), (1, 'Zürich'), (2, 'São Paulo'), (3, '東京'))
    select time, city, quantity, price, if(quantity > 450, ['block'], null) as flags
    from trades join venues using (venue)
    order by time
"""


@contextmanager
def step(description: str) -> Iterator[None]:
    """Prints how long its block took."""
    start = time.perf_counter()
    yield
    print(f"{(time.perf_counter() - start) * 1000:8.1f} ms  {description}")


def main() -> None:
    """Takes the tour."""
    relation = duckdb.sql(QUERY)
    assert relation is not None
    with step("DuckDB runs the query, and bowstring checks and takes the result"):
        result = bow.from_arrow(relation, copy=False)
    with step("bowstring writes it as an IPC stream"):
        stream = bow.write_ipc(result)
    with step(f"bowstring reads the {len(stream) / 1e6:.0f} MB back, validated"):
        frame = bow.read_ipc(stream)
    with step("pyarrow takes the frame"):
        table = pa.RecordBatchReader.from_stream(frame).read_all()
    with step("polars takes the frame"):
        polars_frame = pl.DataFrame(frame)
    with step("for comparison, pyarrow reads and validates the same stream"):
        pa.ipc.open_stream(stream).read_all().validate(full=True)

    print(f"\n{frame}\n")
    [(total,)] = relation.aggregate("sum(quantity)").fetchall()
    assert total == sum(table["quantity"].to_pylist()) == polars_frame["quantity"].sum()
    print(f"DuckDB, pyarrow and polars agree: {len(frame):,} rows, total quantity {total:,}")


if __name__ == "__main__":
    main()
