"""Running programs as a user outside the checkout would."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "examples" / "round_trip.c"


def run(*command, cwd=None, **environment):
    """The output of a command, which must succeed."""
    result = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


def build(source, folder, **settings):
    """Configures and builds with no optimization, which is quicker and is not under test."""
    defines = [f"-D{name}={value}" for name, value in settings.items()]
    run("cmake", "-S", source, "-B", folder, "-GNinja", "-DCMAKE_BUILD_TYPE=None", *defines)
    run("cmake", "--build", folder)


def head_commit():
    return run("git", "rev-parse", "HEAD", cwd=ROOT).strip()


def defined_symbols(binary, *options):
    lines = run("nm", "--defined-only", "--extern-only", *options, binary).splitlines()
    return {line.split()[-1] for line in lines}
