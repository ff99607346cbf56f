"""Writing. Each attempt at a task writes its own file in a hidden folder, and the commit moves
into view only those of the attempts that Spark accepted."""

import contextlib
import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

import pyarrow as pa
from pyspark import TaskContext
from pyspark.errors import PySparkTypeError
from pyspark.sql.datasource import DataSourceArrowWriter, WriterCommitMessage
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructField, StructType

from bowstring import UnsupportedError, Writer
from bowstring.spark._paths import COMMIT_FOLDER, files_in, local_path, wait_for_commit
from bowstring.spark._read import check_agrees, file_schema
from bowstring.spark._types import spark_struct

_CODECS: dict[str, Literal["zstd", "lz4"] | None] = {"none": None, "zstd": "zstd", "lz4": "lz4"}


@dataclass
class Written(WriterCommitMessage):
    """The name of an attempt's file, unless it had no rows."""

    name: str | None


class FolderWriter(DataSourceArrowWriter):
    def __init__(
        self, path: str, schema: StructType, overwrite: bool, compression: str, level: int | None
    ) -> None:
        if compression not in _CODECS:
            raise ValueError(f"the compression must be zstd, lz4 or none, not {compression!r}")
        if level is not None and compression == "none":
            raise ValueError("a level needs a compression")
        self._folder = local_path(path)
        self._schema = pa.schema(map(_arrow_field, schema))
        self._read_back = spark_struct(self._schema)
        self._overwrite = overwrite
        self._codec = _CODECS[compression]
        self._level = level
        self._job = uuid.uuid4().hex
        self._staging = self._folder / f".bowstring-{self._job}"
        self._folder_is_new = not self._folder.exists()
        if not self._folder_is_new:
            wait_for_commit(self._folder)
            self._existing_files()
        # Tasks never make this folder, so one that outlives the job has nowhere to write.
        self._staging.mkdir(parents=True)

    def write(self, iterator: Iterator[pa.RecordBatch]) -> Written:
        batches = (batch for batch in iterator if batch.num_rows > 0)
        first = next(batches, None)
        if first is None:
            return Written(None)
        if not self._staging.is_dir():
            raise FileNotFoundError(
                f"this executor does not share '{self._folder}' with the driver, or the job is over"
            )
        task = TaskContext.get()
        assert task is not None
        name = f"part-{task.partitionId():05}-{self._job}-{task.taskAttemptId()}.arrow"
        with self._open(name, first.schema) as writer:
            for batch in chain([first], batches):
                writer.write(batch)
        return Written(name)

    def commit(self, messages: list[WriterCommitMessage | None]) -> None:
        names = [m.name for m in messages if isinstance(m, Written) and m.name]
        with _commit_lock(self._folder) as old:
            existing = self._existing_files()
            if not names and (self._overwrite or not existing):
                names = [f"part-00000-{self._job}.arrow"]
                self._open(names[0], self._schema).close()
            retired = [(path, old / path.name) for path in existing if self._overwrite]
            published = [(self._staging / name, self._folder / name) for name in names]
            # The last move ends the commit, however long the old files take to delete.
            _move_all([*retired, *published, (old, self._staging / "old")])
        self._remove_staging()

    def abort(self, messages: list[WriterCommitMessage | None]) -> None:
        self._remove_staging()
        if self._folder_is_new:
            with contextlib.suppress(OSError):  # Another job has put something there.
                self._folder.rmdir()

    def _open(self, name: str, schema: pa.Schema) -> Writer:
        return Writer(
            self._staging / name, schema, compression=self._codec, level=self._level, threads=1
        )

    def _existing_files(self) -> list[Path]:
        """Refuses an append that would leave the folder unreadable."""
        files = files_in(self._folder)
        if files and not self._overwrite:
            check_agrees(files[0], file_schema(files[0]), "the rows to append", self._read_back)
        return files

    def _remove_staging(self) -> None:
        # It is renamed first, or attempts that are still running could add files meanwhile.
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(self._staging.rename(f"{self._staging}-over"), ignore_errors=True)


def _arrow_field(field: StructField) -> pa.Field:
    try:
        return to_arrow_schema(StructType([field]), timezone="UTC").field(0)
    except PySparkTypeError:
        kind = field.dataType.simpleString()
        raise UnsupportedError(
            f"column {field.name!r} has the type {kind}, which PySpark cannot give as Arrow"
        ) from None


@contextlib.contextmanager
def _commit_lock(folder: Path) -> Iterator[Path]:
    """Gives a folder for the old files, which the caller moves away when it has succeeded."""
    lock = folder / COMMIT_FOLDER
    while True:
        wait_for_commit(folder)
        with contextlib.suppress(FileExistsError):
            lock.mkdir()
            break
    try:
        yield lock
    except BaseException:
        with contextlib.suppress(OSError):  # Old files that could not be put back must stay.
            lock.rmdir()
        raise


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    with contextlib.ExitStack() as undo:
        for source, target in moves:
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()
