"""Each way to install the Python package, into a new environment outside the checkout."""

import site
import sys
import sysconfig
from pathlib import Path

import pytest
from shell import ROOT, defined_symbols, head_commit, run

UNOPTIMIZED = "--config-settings=cmake.build-type=None"


def install(folder, *arguments):
    """A new environment with bowstring alone."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", *arguments)
    return Path(sysconfig.get_path("platlib", vars={"platbase": folder}))


def check_main_job(folder, packages):
    write = "bow.write_ipc(bow.DataFrame({'n': [1]}), 'n.arrow', compression='zstd')"
    run(folder / "bin/python", "-c", f"import bowstring as bow; {write}", cwd=folder)
    assert run(folder / "bin/bow", "cat", "--format=jsonl", folder / "n.arrow") == '{"n":1}\n'

    # The peers are borrowed from this environment, behind the new one's own packages.
    (packages / "peers.pth").write_text("\n".join(site.getsitepackages()))
    where = run(folder / "bin/python", "-c", "import bowstring; print(bowstring.__file__)")
    assert where.startswith(str(packages))
    assert "polars" in run(folder / "bin/python", ROOT / "examples/tour.py", cwd=folder)


@pytest.fixture(scope="module")
def release_wheel(tmp_path_factory, codec_settings):
    """Built from the sdist, as a release is."""
    folder = tmp_path_factory.mktemp("dist")
    defines = [f"-Ccmake.define.{name}={value}" for name, value in codec_settings.items()]
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, *defines, ROOT)
    return next(folder.glob("*.whl"))


def test_from_a_git_url(tmp_path):
    url = f"git+{ROOT.as_uri()}@{head_commit()}"
    check_main_job(tmp_path, install(tmp_path, UNOPTIMIZED, url))


def test_from_the_sdist(release_wheel, tmp_path):
    sdist = next(release_wheel.parent.glob("*.tar.gz"))
    check_main_job(tmp_path, install(tmp_path, UNOPTIMIZED, sdist))


def test_the_release_wheel_is_small_and_self_contained(release_wheel, tmp_path):
    assert release_wheel.stat().st_size <= 1_500_000
    packages = install(tmp_path, "--no-index", release_wheel)
    check_main_job(tmp_path, packages)

    extension = next(packages.glob("bowstring/_core*.so"))
    assert defined_symbols(extension, "--dynamic") == {"PyInit__core"}
    for binary in (extension, tmp_path / "bin/bow"):
        libraries = run("ldd", binary)
        assert "zstd" not in libraries
        assert "lz4" not in libraries
