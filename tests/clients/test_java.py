"""IPC to and from Arrow's Java library."""

import os

import pyarrow as pa
import pytest
from programs import BUILT, ProgramError, random_frame, run
from relays import PrintingRelayTests, two_dictionaries

import bowstring as bow


class TestJava(PrintingRelayTests):
    command = (
        "java",
        "-XX:TieredStopAtLevel=1",  # starts sooner
        "--add-opens=java.base/java.nio=ALL-UNNAMED",
        "-cp",
        f"{BUILT}/java/*{os.pathsep}{BUILT}/java",
        "Relay",
    )
    lacks = ("decimal32(7, 2)", "decimal64(15, 3)")
    delta_forms = ("stream",)

    @pytest.mark.parametrize("name", lacks)
    def test_the_types_that_it_lacks(self, name):
        with pytest.raises(ProgramError, match="only supports 128-bit and 256-bit"):
            self.relay(random_frame([name]), "stream")

    def test_it_ignores_deltas_in_a_file(self):
        bow.write_ipc(two_dictionaries(["a", "b", "c"]), self.ours, format="file", deltas=True)
        assert '"c"' not in run(*self.command, "file", self.ours)
        assert "c" in pa.ipc.open_file(self.ours).read_all()["x"].to_pylist()
