"""The package as a whole: its import, its stubs and its manual."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import bowstring as bow

ROOT = Path(__file__).parents[2]
MANUAL = ROOT / "docs" / "python.md"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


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


# Spark's own tests run the example of its page.
@pytest.mark.parametrize(
    "page", [ROOT / "README.md", MANUAL, ROOT / "docs" / "types.md"], ids=lambda page: page.name
)
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert result.attempted > 0
    assert result.failed == 0


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
