"""Reading and writing through real Spark."""

import doctest
import os
import re
import time
from pathlib import Path

import pyarrow as pa
import pytest
from pyspark import TaskContext
from pyspark.sql import functions as F

import bowstring as bow
from test_convert import CONVERTED


def numbers(start, end, rows=10):
    return bow.DataFrame({"id": range(start, end)}).rechunk(rows)


def ids_in(folder):
    """Read by pyarrow, from every entry: anything left over, even hidden, is a failure."""
    tables = [pa.ipc.open_file(path).read_all() for path in folder.iterdir()]
    return sorted(pa.concat_tables(tables, promote_options="default")["id"].to_pylist())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def load(spark, path, **options):
    return spark.read.format("bowstring").load(
        path if isinstance(path, list) else str(path), **options
    )


def save(df, path, mode="append", **options):
    df.write.format("bowstring").mode(mode).save(str(path), **options)


def with_executor(df):
    """Adds the task, and the process id of the JVM that runs it."""

    def tag(batches):
        process = Path("/proc/self")
        while (process / "comm").read_text().strip() != "java":
            process = Path(
                "/proc", re.search(r"PPid:\s*(\d+)", (process / "status").read_text())[1]
            )
        for batch in batches:
            batch = batch.append_column("jvm", pa.repeat(int(process.name), len(batch)))
            yield batch.append_column(
                "task", pa.repeat(TaskContext.get().partitionId(), len(batch))
            )

    return df.mapInArrow(tag, "id long, jvm long, task long")


def failing(spark, out, attempts):
    """Two tasks. The first attempts at the second die while the output is half written."""

    def fail(batches):
        def is_half_written():
            return {path.suffix for path in out.glob(".bowstring-*/*")} == {".arrow", ".tmp"}

        task = TaskContext.get()
        yield from batches
        if task.partitionId() == 1 and task.attemptNumber() < attempts:
            deadline = time.monotonic() + 60
            while not is_half_written() and time.monotonic() < deadline:
                time.sleep(0.05)
            if is_half_written():
                (out.parent / f"failed-{task.attemptNumber()}").touch()
            raise RuntimeError("the task was told to fail")

    return spark.range(0, 200_000, 1, 2).mapInArrow(fail, "id long")


def test_two_executors_share_the_batches_of_one_file(spark, tmp_path):
    size = bow.write_ipc(numbers(0, 80), tmp_path / "in.arrow", compression="zstd")
    df = with_executor(load(spark, tmp_path / "in.arrow", maxPartitionBytes=size // 4 + 1))
    save(df, tmp_path / "out")
    files = sorted((tmp_path / "out").iterdir())
    parts = [bow.read_ipc(path).to_dict() for path in files]
    assert [part["id"] for part in parts] == [list(range(i, i + 20)) for i in (0, 20, 40, 60)]
    assert [set(part["task"]) for part in parts] == [{0}, {1}, {2}, {3}]
    executors = {jvm for part in parts for jvm in part["jvm"]}
    assert len(executors) == 2
    assert spark.sparkContext._jvm.ProcessHandle.current().pid() not in executors


def test_several_paths_of_every_kind(spark, tmp_path):
    for name in ("folder", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "_SUCCESS").touch()
    bow.write_ipc(numbers(0, 20), tmp_path / "folder/a.arrows")
    bow.write_ipc(numbers(20, 30), tmp_path / "other/b.arrow")
    bow.write_ipc(numbers(30, 35), tmp_path / "c.arrow")
    paths = [tmp_path / "folder", tmp_path / "oth*/*", os.path.relpath(tmp_path / "c.arrow")]
    assert [row.id for row in load(spark, [*map(str, paths)]).collect()] == list(range(35))


def test_a_users_schema_selects_and_widens(spark, tmp_path):
    rows = [{"id": 1, "span": (1, 2, 3), "at": 1_500}]
    schema = "span: month_day_nano_interval, at: timestamp[ns], id: int8"
    bow.write_ipc(bow.DataFrame.from_rows(rows, schema), tmp_path / "a.arrow")
    assert load(spark, tmp_path, schema="id long, at long").collect() == [(1, 1_500)]
    with pytest.raises(Exception, match=r"a\.arrow': column 'at' has a value that Spark cannot"):
        load(spark, tmp_path, columns="at").collect()


def test_types_that_spark_lacks(spark, tmp_path):
    columns = [
        bow.Series(f"c{i}", [None, case[1], None], case[0]) for i, case in enumerate(CONVERTED)
    ]
    bow.write_ipc(bow.DataFrame(columns), tmp_path / "a.arrow")
    df = load(spark, tmp_path)
    assert [field.dataType.simpleString() for field in df.schema] == [case[2] for case in CONVERTED]
    expected = [[None, case[-1] if len(case) > 3 else case[1], None] for case in CONVERTED]
    assert [column.to_pylist() for column in df.toArrow().columns] == expected


def test_sparks_types_come_back(spark, tmp_path):
    df = spark.sql("""
        select true a, 1Y b, 2S c, 3 d, 4L e, 1.5F f, 2.5D g, 1.25BD h, 'é' i, x'00ff' j, null k,
            date'1500-01-02' l, timestamp'2024-01-02 03:04:05.678901' m,
            timestamp_ntz'2024-01-02 03:04:05' n, interval '1 02:03:04.5' day to second o,
            array(1, null) p, map('k', array(1)) q, named_struct('x', 1, 'y', 'z') r,
            parse_json('{"v": [1]}') s, time'01:02:03.456789' t
    """)
    save(df, tmp_path, compression="lz4")
    back = load(spark, tmp_path)
    assert back.dtypes == df.dtypes
    as_text = [F.col(name).cast("string") for name in df.columns]
    assert back.select(as_text).collect() == df.select(as_text).collect()


def test_append_then_overwrite_from_the_same_folder(spark, tmp_path):
    save(spark.range(0, 5000, 1, 1), tmp_path)
    (plain,) = tmp_path.iterdir()
    save(spark.range(5000, 10000, 1, 1), tmp_path, compression="zstd", level=5)
    (packed,) = set(tmp_path.iterdir()) - {plain}
    assert packed.stat().st_size < plain.stat().st_size / 2
    assert ids_in(tmp_path) == list(range(10000))
    save(load(spark, tmp_path).where("id % 2 = 0"), tmp_path, "overwrite")
    assert ids_in(tmp_path) == list(range(0, 10000, 2))


def test_an_empty_result_leaves_its_schema(spark, tmp_path):
    bow.write_ipc(numbers(0, 5), tmp_path / "old.arrow")
    save(spark.sql("select 'a' s, array(1.5D) v where false"), tmp_path, "overwrite")
    back = load(spark, tmp_path)
    assert back.dtypes == [("s", "string"), ("v", "array<double>")]
    assert back.collect() == []


def test_a_retried_task_is_written_once(spark, tmp_path):
    out = tmp_path / "out"
    save(failing(spark, out, attempts=1), out)
    assert sorted(os.listdir(tmp_path)) == ["failed-0", "out"]
    assert ids_in(out) == list(range(200_000))


def test_a_job_that_aborts_keeps_the_old_data(spark, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    bow.write_ipc(numbers(0, 5), out / "old.arrow")
    before = contents(out)
    with pytest.raises(Exception, match="told to fail"):
        save(failing(spark, out, attempts=2), out, "overwrite")
    assert sorted(os.listdir(tmp_path)) == ["failed-0", "failed-1", "out"]
    assert contents(out) == before


def test_writes_that_spark_itself_refuses(spark, tmp_path):
    write = spark.range(1).withColumn("p", F.lit(1)).write.format("bowstring")
    with pytest.raises(Exception, match="UNSUPPORTED_DATA_SOURCE_SAVE_MODE"):
        write.save(str(tmp_path / "out"))
    with pytest.raises(Exception, match=r"(?i)partition"):
        write.mode("append").partitionBy("p").save(str(tmp_path / "out"))
    assert not (tmp_path / "out").exists()


def test_the_manuals_example_runs(spark, tmp_path):
    manual = Path(__file__).parents[2] / "docs" / "spark.md"
    text = manual.read_text(encoding="utf-8").replace("/shared/", f"{tmp_path}/")
    example = doctest.DocTestParser().get_doctest(text, {}, manual.name, str(manual), 0)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted > 5
    assert result.failed == 0
