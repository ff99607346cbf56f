"""Finding, splitting and committing files, called as Spark calls them. These need no cluster."""

import pickle
import threading
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pytest
from pyspark import TaskContext
from pyspark.sql import types as sql

import bowstring as bow
from bowstring.spark import BowstringDataSource, _paths

IDS = sql.StructType([sql.StructField("id", sql.LongType())])


def put(path, rows=1, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    return bow.write_ipc(bow.DataFrame(columns).rechunk(rows), path)


def plan(path, **options):
    source = BowstringDataSource({"path": str(path), **options})
    return source.reader(source.schema())


def tasks(path, **options):
    reader = plan(path, **options)
    return [[i for b in reader.read(p) for i in b["id"].to_pylist()] for p in reader.partitions()]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_files_are_split_and_streams_are_not(tmp_path):
    size = put(tmp_path / "a.arrow", id=range(5))
    put(tmp_path / "b.arrows", id=range(5))
    whole = [0, 1, 2, 3, 4]
    assert tasks(tmp_path) == [whole, whole]
    assert tasks(tmp_path, maxPartitionBytes=str(size - 1)) == [[0, 1], [2, 3, 4], whole]
    assert tasks(tmp_path, maxPartitionBytes="1") == [[0], [1], [2], [3], [4], whole]


def test_hidden_names_are_read_only_when_spelled_out(tmp_path):
    for number, name in enumerate(["a/x", "a/_y", "a/.z", "_b/x", ".c/x"]):
        put(tmp_path / name, id=[number])
    assert tasks(tmp_path / "a") == tasks(tmp_path / "*") == tasks(tmp_path / "*/*") == [[0]]
    assert tasks(tmp_path / "a/_y") == [[1]]
    assert tasks(tmp_path / "_b/*") == [[3]]


def test_a_name_that_looks_like_a_pattern(tmp_path):
    put(tmp_path / "[a]", id=[1])
    put(tmp_path / "a", id=[2])
    assert tasks(tmp_path / "[a]") == [[1]]


def test_other_columns_are_not_looked_at(tmp_path):
    path = tmp_path / "a.arrow"
    put(path, text=["damaged"], id=[1])
    path.write_bytes(path.read_bytes().replace(b"damaged", b"\xff" * 7))
    assert tasks(path, columns="id") == [[1]]
    with pytest.raises(bow.ArrowError, match=r"a\.arrow.*text.*UTF-8"):
        tasks(path)


def test_files_may_differ_in_layout_and_order(tmp_path):
    put(tmp_path / "a", id=[1], text=["a"])
    put(tmp_path / "b", text=pa.array(["b"], pa.string_view()), id=pa.array([2], pa.uint32()))
    assert tasks(tmp_path) == [[1], [2]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": ["a"]}, r"'id' is string in '.*/b', but bigint in '.*/a'"),
        ({"other": [1]}, r"'id' is absent in '.*/b'"),
        ({"id": [1], "more": [1]}, r"'more' is bigint in '.*/b', but absent"),
    ],
)
def test_files_that_disagree(tmp_path, columns, message):
    put(tmp_path / "a", id=[1])
    put(tmp_path / "b", **columns)
    with pytest.raises(bow.ArrowError, match=message):
        plan(tmp_path)


def test_a_file_that_changes_after_planning(tmp_path):
    put(tmp_path / "a", id=[1])
    reader = plan(tmp_path)
    (piece,) = reader.partitions()
    put(tmp_path / "a", id=[2, 3])
    with pytest.raises(bow.ArrowError, match="has changed"):
        list(reader.read(piece))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "s3a://bucket/a"}, "is a URL"),
        ({"path": "file:/a"}, "is a URL"),
        ({"path": ""}, "a path is needed"),
        ({"path": "none*"}, "no data files"),
        ({"path": "."}, "in' is a folder"),
        ({"path": "text"}, "/text': "),
        ({"columns": "nope"}, "/a': .*nope"),
        ({"maxPartitionBytes": "0"}, "must be positive"),
        ({"maxPartitionBytes": "1m"}, "must be an integer"),
    ],
)
def test_bad_reads(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    put(tmp_path / "in/a", id=[1])
    (tmp_path / "text").write_text("not Arrow at all")
    with pytest.raises((ValueError, OSError), match=message):
        plan(**{"path": "in", **options})


def job(path, overwrite=False, schema=IDS, **options):
    return BowstringDataSource({"path": str(path), **options}).writer(schema, overwrite)


@pytest.fixture
def attempt(monkeypatch):
    """Runs one attempt at a job's first task."""
    task = SimpleNamespace(partitionId=lambda: 0, taskAttemptId=iter(range(100)).__next__)
    monkeypatch.setattr(TaskContext, "get", lambda: task)
    return lambda writer, ids: pickle.loads(pickle.dumps(writer)).write(
        iter([pa.record_batch({"id": ids})])
    )


def test_only_the_accepted_attempt_is_committed(tmp_path, attempt):
    writer = job(tmp_path)
    attempt(writer, [1])
    writer.commit([attempt(writer, [2])])
    with pytest.raises(FileNotFoundError, match="the job is over"):
        attempt(writer, [3])
    assert tasks(tmp_path) == [[2]]
    assert len(names(tmp_path)) == 1


def test_an_aborted_job_removes_the_folder_that_it_made(tmp_path, attempt):
    writer = job(tmp_path / "out")
    writer.abort([attempt(writer, [1]), None])
    assert names(tmp_path) == []


def test_an_empty_append_adds_no_file(tmp_path, attempt):
    put(tmp_path / "a", id=[1])
    writer = job(tmp_path)
    writer.commit([attempt(writer, [])])
    assert names(tmp_path) == ["a"]


@pytest.mark.parametrize("failing_step", range(5))
def test_a_commit_that_fails_is_undone(tmp_path, monkeypatch, attempt, failing_step):
    put(tmp_path / "a", id=[1])
    put(tmp_path / "b", id=[2])
    writer = job(tmp_path, overwrite=True)
    messages = [attempt(writer, [3]), attempt(writer, [4])]
    rename, steps = Path.rename, iter(range(100))

    def rename_or_fail(source, target):
        if next(steps) == failing_step:
            raise OSError("the disk failed")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", rename_or_fail)
    with pytest.raises(OSError, match="the disk failed"):
        writer.commit(messages)
    writer.abort(messages)
    assert names(tmp_path) == ["a", "b"]
    assert tasks(tmp_path) == [[1], [2]]


def test_an_unfinished_commit_stops_reads_and_writes(tmp_path, monkeypatch):
    monkeypatch.setattr(_paths, "COMMIT_WAIT_SECONDS", 0)
    put(tmp_path / "out/.bowstring-commit/old", id=[1])
    put(tmp_path / "out/new", id=[2])
    for act, path in [(plan, "out"), (plan, "out/*"), (plan, "*"), (job, "out")]:
        with pytest.raises(TimeoutError, match="unfinished"):
            act(tmp_path / path)


def test_a_listing_that_a_commit_cuts_across_is_repeated(tmp_path, monkeypatch):
    put(tmp_path / "a", id=[1])
    put(tmp_path / "b", id=[2])
    listings = iter([[tmp_path / "a"]])
    files_in = _paths.files_in
    monkeypatch.setattr(_paths, "files_in", lambda path: next(listings, None) or files_in(path))
    assert _paths.find_files([str(tmp_path)]) == [tmp_path / "a", tmp_path / "b"]


def test_commits_take_turns(tmp_path, attempt):
    first, second = job(tmp_path), job(tmp_path)
    lock = tmp_path / ".bowstring-commit"
    lock.mkdir()
    threading.Timer(0.1, lock.rmdir).start()
    second.commit([attempt(second, [2])])
    first.commit([attempt(first, [1])])
    assert sorted(tasks(tmp_path)) == [[1], [2]]


def test_an_append_must_agree_when_planned_and_when_committed(tmp_path, attempt):
    writer = job(tmp_path)
    put(tmp_path / "a", id=["text"])
    for act in (lambda: job(tmp_path), lambda: writer.commit([attempt(writer, [1])])):
        with pytest.raises(bow.ArrowError, match=r"is string in .* bigint in the rows to append"):
            act()
    writer.abort([])
    assert names(tmp_path) == ["a"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"path": "hdfs://host/out"}, "is a URL"),
        ({"path": "in/a"}, "Not a directory"),
        ({"path": "."}, "in' is a folder"),
        ({"compression": "snappy"}, "zstd, lz4 or none"),
        ({"level": "3"}, "level"),
        ({"schema": sql.StructType().add("span", sql.YearMonthIntervalType())}, "column 'span'"),
        ({"schema": sql.StructType(IDS.fields * 2)}, "'id' occurs 2 times"),
    ],
)
def test_bad_writes_change_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    put(tmp_path / "in/a", id=[1])
    with pytest.raises((ValueError, OSError), match=message):
        job(**{"path": "out", "overwrite": True, **arguments})
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "in", tmp_path / "in/a"]
