"""Which files a path stands for."""

import contextlib
import glob
import re
import time
from collections.abc import Iterator
from pathlib import Path

from bowstring import ArrowError

# Exists inside a folder while a commit changes it. It is also the lock that commits take turns by.
COMMIT_FOLDER = ".bowstring-commit"
COMMIT_WAIT_SECONDS = 30.0


def local_path(text: str) -> Path:
    """The absolute path, since the executors have other working folders."""
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+:/", text):
        raise ValueError(f"{text!r} is a URL; give a plain path that all executors share")
    return Path(text).absolute()


def find_files(paths: list[str]) -> list[Path]:
    """The data files of some files, folders and patterns, each once."""
    # A commit can begin during a listing, and then the next listing differs.
    files = _list_files(paths)
    while files != (again := _list_files(paths)):
        files = again
    return files


def _list_files(paths: list[str]) -> list[Path]:
    files: list[Path] = []
    for text in paths:
        path = local_path(text)
        matches = [path] if path.exists() else _matches(text)
        for folder in {match if match.is_dir() else match.parent for match in matches}:
            wait_for_commit(folder)
        found = [file for m in matches for file in (files_in(m) if m.is_dir() else [m])]
        if not found:
            raise FileNotFoundError(f"no data files at '{path}'")
        files += found
    return list(dict.fromkeys(files))


def files_in(folder: Path) -> list[Path]:
    files = sorted(path for path in folder.iterdir() if not _is_hidden(path.name))
    for path in files:
        if path.is_dir():
            raise IsADirectoryError(f"'{folder}' must hold only files, but '{path}' is a folder")
    return files


def wait_for_commit(folder: Path) -> None:
    deadline = time.monotonic() + COMMIT_WAIT_SECONDS
    while (folder / COMMIT_FOLDER).exists():
        if time.monotonic() > deadline:
            raise TimeoutError(
                f"a commit to '{folder}' is unfinished, so its files may be a mixture of old and "
                f"new; any old ones that were moved are in '{folder / COMMIT_FOLDER}'"
            )
        time.sleep(0.05)


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Says which of many files an error is about."""
    try:
        yield
    except (ValueError, KeyError) as error:
        raise ArrowError(f"'{path}': {error}") from error


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "_"))


def _matches(pattern: str) -> list[Path]:
    """A wildcard never stands for a hidden name, but the pattern may spell one out."""
    spelled = Path(pattern).parts
    return [
        match.absolute()
        for match in sorted(map(Path, glob.glob(pattern)))
        if not any(
            _is_hidden(part) and part != wanted
            for part, wanted in zip(match.parts, spelled, strict=True)
        )
    ]
