"""Each way to get the C library, used from outside the checkout."""

import re
import shlex
import subprocess
import sys

import pyarrow as pa
import pytest
from shell import PROGRAM, ROOT, build, defined_symbols, head_commit, run

CONSUMER = ROOT / "tests" / "install" / "consumer"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def check_round_trip(program, **environment):
    assert "exported" in run(program, cwd=program.parent, **environment).lower()


@pytest.fixture(scope="module")
def prefixes(tmp_path_factory):
    """Where the static and the shared library were installed, each moved since."""
    installed = {}
    for kind in ("static", "shared"):
        folder = tmp_path_factory.mktemp(kind)
        build(
            ROOT, folder / "build", BUILD_SHARED_LIBS=kind == "shared", CMAKE_INSTALL_LIBDIR="lib"
        )
        run("cmake", "--install", folder / "build", "--prefix", folder / "first")
        installed[kind] = (folder / "first").rename(folder / "prefix")
    return installed


@pytest.fixture(params=["static", "shared"])
def prefix(request, prefixes):
    return prefixes[request.param]


def compile_with_pkg_config(source, program, prefix):
    flags = run(
        "pkg-config", "--cflags", "--libs", "bowstring", PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
    )
    run("cc", "-std=c11", *STRICT, source, "-o", program, *shlex.split(flags))


def test_find_package(prefix, tmp_path):
    build(CONSUMER, tmp_path, CMAKE_PREFIX_PATH=prefix, PROGRAM=PROGRAM)
    check_round_trip(tmp_path / "round_trip")


def test_pkg_config(prefix, tmp_path):
    compile_with_pkg_config(PROGRAM, tmp_path / "round_trip", prefix)
    check_round_trip(tmp_path / "round_trip", LD_LIBRARY_PATH=prefix / "lib")


def test_the_command_is_installed_with_its_manual(prefix):
    assert run(prefix / "bin/bow", "--version").startswith("bow ")
    assert (prefix / "share/man/man1/bow.1").is_file()


def test_fetch_content(tmp_path):
    build(CONSUMER, tmp_path, SOURCE_URL=ROOT.as_uri(), SOURCE_TAG=head_commit(), PROGRAM=PROGRAM)
    check_round_trip(tmp_path / "round_trip")


def test_exactly_the_declared_calls_are_exported(prefixes):
    headers = "".join(path.read_text() for path in (ROOT / "include/bowstring").iterdir())
    declared = set(re.findall(r"^BOW_API[^(]*\b(bow_\w+)\(", headers, re.MULTILINE))
    assert defined_symbols(prefixes["shared"] / "lib/libbowstring.so", "--dynamic") == declared


@pytest.mark.parametrize("compiler", [("cc", "-xc", "-std=c11"), ("c++", "-xc++", "-std=c++17")])
def test_each_header_compiles_alone_and_beside_arrows(compiler, tmp_path):
    alone = [[f"bowstring/{path.name}"] for path in (ROOT / "include/bowstring").iterdir()]
    both = ["arrow/c/abi.h", "bowstring/bowstring.h"]
    for headers in [*alone, both, both[::-1]]:
        source = tmp_path / "headers.c"
        source.write_text("".join(f"#include <{header}>\n" for header in headers))
        run(
            *compiler,
            *STRICT,
            "-fsyntax-only",
            f"-I{ROOT}/include",
            f"-I{pa.get_include()}",
            source,
        )


def test_the_manuals_programs_print_what_it_says(prefixes, tmp_path):
    pages = "".join(path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    programs = re.findall(r"```c\n(#include(?:(?!```).)*)```\n+```text\n(.*?)```", pages, re.DOTALL)
    assert len(programs) == pages.count("int main(") > 0
    for source, output in programs:
        (tmp_path / "example.c").write_text(source)
        compile_with_pkg_config(tmp_path / "example.c", tmp_path / "example", prefixes["static"])
        assert run(tmp_path / "example", cwd=tmp_path) == output


@pytest.mark.parametrize("symbol_prefix", ["", "mine_"])
def test_the_generated_pair(symbol_prefix, tmp_path):
    run(sys.executable, ROOT / "scripts/amalgamate.py", tmp_path, f"--prefix={symbol_prefix}")
    program = PROGRAM.read_text().replace("<bowstring/bowstring.h>", '"bowstring.h"')
    (tmp_path / "main.c").write_text(program)
    run(
        "cc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-c", "bowstring.c", "main.c", cwd=tmp_path
    )
    run("cc", "bowstring.o", "main.o", "-lzstd", "-llz4", "-pthread", "-o", "main", cwd=tmp_path)
    check_round_trip(tmp_path / "main")
    symbols = defined_symbols(tmp_path / "bowstring.o")
    assert {name for name in symbols if not name.startswith(f"{symbol_prefix}bow_")} == set()


def test_a_codec_that_cannot_be_had_stops_the_build(tmp_path):
    (tmp_path / "zstd-1.5.7.tar.gz").write_text("not the release")
    settings = ["-DBOWSTRING_BUNDLE_CODECS=ON", f"-DBOWSTRING_CODEC_MIRROR={tmp_path.as_uri()}"]
    result = subprocess.run(
        ["cmake", "-S", ROOT, "-B", tmp_path / "build", *settings], capture_output=True, text=True
    )
    assert result.returncode != 0
    assert "libzstd-dev" in result.stderr


def test_the_library_cross_builds_for_windows(codec_settings, tmp_path):
    build(
        ROOT,
        tmp_path,
        CMAKE_SYSTEM_NAME="Windows",
        CMAKE_C_COMPILER="x86_64-w64-mingw32-gcc",
        BUILD_SHARED_LIBS=True,
        BOWSTRING_CLI=False,
        BOWSTRING_WERROR=True,
        **codec_settings,
    )
    table = run("x86_64-w64-mingw32-objdump", "-p", tmp_path / "libbowstring.dll")
    exported = re.findall(r"^\s+\[\s*\d+\] (\w+)$", table, re.MULTILINE)
    assert "bow_ipc_decode" in exported
    assert all(name.startswith("bow_") for name in exported)
