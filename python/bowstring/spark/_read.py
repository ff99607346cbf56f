"""Reading: the schema of many files, their split into tasks, and one task's work."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
from pyspark.sql.datasource import DataSourceReader, InputPartition
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from bowstring import InvalidError, open_ipc
from bowstring.spark._convert import check_converts, convert_batch
from bowstring.spark._paths import naming
from bowstring.spark._types import spark_struct

DEFAULT_TASK_BYTES = 128 << 20  # As for Spark's own file sources.
_BATCH_ROWS = 10_000  # Spark's default, which bounds what decoding and the JVM hold at once.


def file_schema(path: Path, columns: list[str] | None = None) -> StructType:
    with naming(path), open_ipc(path, columns=columns) as reader:
        return spark_struct(pa.schema(reader.schema))


def check_agrees(path: Path, found: StructType, other: str, expected: StructType) -> None:
    """Columns are matched by name, so their order may differ."""
    ours, theirs = ({f.name: f.dataType for f in schema} for schema in (found, expected))
    for name in theirs | ours:
        if ours.get(name) != theirs.get(name):
            here, there = (
                t[name].simpleString() if name in t else "absent" for t in (ours, theirs)
            )
            raise InvalidError(f"column {name!r} is {here} in '{path}', but {there} in {other}")


def common_schema(files: list[Path], columns: list[str] | None) -> StructType:
    schema = file_schema(files[0], columns)
    for path in files[1:]:
        check_agrees(path, file_schema(path, columns), f"'{files[0]}'", schema)
    return schema


@dataclass
class Piece(InputPartition):
    """Some batches of a file, or the whole of a stream."""

    path: Path
    version: tuple[int, int]
    batches: range | None


class FileReader(DataSourceReader):
    def __init__(self, files: list[Path], schema: StructType, task_bytes: int) -> None:
        self._files = files
        self._schema = to_arrow_schema(schema, timezone="UTC")
        self._task_bytes = task_bytes

    def partitions(self) -> list[Piece]:
        return [piece for path in self._files for piece in self._split(path)]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        assert isinstance(partition, Piece)
        path, batches = partition.path, partition.batches
        # Spark runs a task on each core already.
        with naming(path), open_ipc(path, columns=self._schema.names, threads=1) as reader:
            if _version(path) != partition.version:
                raise InvalidError("the file has changed since the query was planned")
            for frame in reader if batches is None else map(reader.batch, batches):
                for batch in pa.RecordBatchReader.from_stream(frame):
                    for start in range(0, batch.num_rows, _BATCH_ROWS):
                        yield convert_batch(batch.slice(start, _BATCH_ROWS), self._schema)

    def _split(self, path: Path) -> list[Piece]:
        size, _ = version = _version(path)
        with naming(path), open_ipc(path, columns=self._schema.names) as reader:
            check_converts(pa.schema(reader.schema), self._schema)
            batches = reader.num_batches
        if batches is None:
            return [Piece(path, version, None)]
        tasks = max(1, min(batches, -(-size // self._task_bytes)))
        bounds = (batches * task // tasks for task in range(tasks + 1))
        return [Piece(path, version, range(start, end)) for start, end in pairwise(bounds)]


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
