"""IPC and the C interface, to and from arrow-rs."""

import os
from pathlib import Path

import pytest
from programs import BUILT, KINDS, ProgramError, random_frame, run
from relays import RelayTests

import bowstring as bow

PROGRAMS = Path(os.environ.get("CARGO_TARGET_DIR", BUILT / "rust")) / "debug"


class TestRust(RelayTests):
    command = (PROGRAMS / "relay",)


def exchange(path):
    return run(PROGRAMS / "exchange", path, env={"LD_LIBRARY_PATH": str(BUILT / "library")})


@pytest.mark.parametrize("name", KINDS)
def test_arrays_and_streams_cross_the_c_interface(name, tmp_path):
    bow.write_ipc(random_frame([name]), tmp_path / "x.arrows")
    assert exchange(tmp_path / "x.arrows") == "107 rows in 3 batches agree\n"


def test_our_errors_reach_rust(tmp_path):
    (tmp_path / "x.arrows").write_bytes(bow.write_ipc(random_frame(["int8"])) + b"leftover")
    with pytest.raises(bow.InvalidError) as expected:
        bow.read_ipc(tmp_path / "x.arrows")
    with pytest.raises(ProgramError) as actual:
        exchange(tmp_path / "x.arrows")
    assert str(expected.value) in str(actual.value)
