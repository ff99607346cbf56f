"""The package as a whole: its import, its stubs and its manual."""

import doctest
import inspect
import os
import subprocess
import sys
from pathlib import Path

import bowstring as bow

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


def test_import_loads_nothing_else():
    script = (
        "import sys; old = set(sys.modules); import bowstring; print(*sys.modules.keys() - old)"
    )
    home = str(Path(bow.__file__).parents[1])
    loaded = subprocess.check_output(
        [sys.executable, "-S", "-c", script], text=True, env={**os.environ, "PYTHONPATH": home}
    )
    assert set(loaded.split()) - {"atexit"} == {"bowstring", "bowstring._core"}


def test_stubs_match_the_module(tmp_path):
    result = subprocess.run(
        [sys.executable, "-m", "mypy.stubtest", "bowstring._core"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert Path(bow.__file__).with_name("py.typed").exists()


def test_every_public_name_is_documented():
    manual = MANUAL.read_text(encoding="utf-8")
    for name in set(bow.__all__) - {"__version__"}:
        item = getattr(bow, name)
        assert item.__doc__, name
        assert name in manual
        members = vars(item) if inspect.isclass(item) and item is not bow.Loss else {}
        for member in (member for member in members if not member.startswith("_")):
            assert member in manual, f"{name}.{member}"
            assert item is bow.ArrowError or members[member].__doc__, f"{name}.{member}"


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert result.attempted > 20
    assert result.failed == 0
