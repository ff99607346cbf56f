"""A PySpark data source for Arrow IPC files.

Register it once with `spark.dataSource.register(BowstringDataSource)`. Then read with
`spark.read.format("bowstring")`, and write with `df.write.format("bowstring")`.
"""

import json

from pyspark.sql.datasource import DataSource
from pyspark.sql.types import StructType

from bowstring.spark._paths import find_files
from bowstring.spark._read import DEFAULT_TASK_BYTES, FileReader, common_schema
from bowstring.spark._write import FolderWriter

__all__ = ["BowstringDataSource"]


class BowstringDataSource(DataSource):
    """Arrow IPC files and streams, on a file system that the driver and all executors share."""

    @classmethod
    def name(cls) -> str:
        return "bowstring"

    def schema(self) -> StructType:
        return common_schema(find_files(self._paths()), self._columns())

    def reader(self, schema: StructType) -> FileReader:
        if self._columns() not in (None, schema.names):
            raise ValueError("the option 'columns' and the schema name different columns")
        task_bytes = self._integer("maxPartitionBytes")
        if task_bytes is not None and task_bytes < 1:
            raise ValueError(f"the option 'maxPartitionBytes' must be positive, not {task_bytes}")
        return FileReader(find_files(self._paths()), schema, task_bytes or DEFAULT_TASK_BYTES)

    def writer(self, schema: StructType, overwrite: bool) -> FolderWriter:
        folder, *others = self._paths()
        if others:
            raise ValueError("the output must be one folder")
        compression = self.options.get("compression", "none").lower()
        return FolderWriter(folder, schema, overwrite, compression, self._integer("level"))

    def _paths(self) -> list[str]:
        # Spark passes several paths as a JSON list.
        paths: list[str] = json.loads(self.options.get("paths", "[]"))
        if "path" in self.options:
            paths.append(self.options["path"])
        if not paths or not all(paths):
            raise ValueError("a path is needed, as in load(path) or save(path)")
        return paths

    def _columns(self) -> list[str] | None:
        text = self.options.get("columns")
        return None if text is None else [name.strip() for name in text.split(",")]

    def _integer(self, option: str) -> int | None:
        text = self.options.get(option)
        try:
            return None if text is None else int(text)
        except ValueError:
            raise ValueError(f"the option {option!r} must be an integer, not {text!r}") from None
