"""IPC to and from Arrow's JavaScript library."""

import pyarrow as pa
import pytest
from programs import EXAMPLES, ProgramError, random_frame, run
from relays import PrintingRelayTests

import bowstring as bow


class TestJavaScript(PrintingRelayTests):
    command = ("node", EXAMPLES / "javascript" / "relay.js")
    lacks = ("list_view", "large_list_view", "run_end")
    compresses = False
    strict_forms = ("stream",)

    def test_its_files_have_the_schema_only_in_the_footer(self):
        self.relay(random_frame(["int8"]), "file")
        with pytest.raises(bow.InvalidError, match="first message is not the footer's schema"):
            bow.read_ipc(self.theirs, validate="strict")

    def test_what_it_compresses_is_refused(self):
        """It states each buffer's compressed size where the uncompressed size belongs."""
        bow.write_ipc(bow.DataFrame({"x": [7] * 1000}), self.ours, format="stream")
        run(*self.command, "stream", self.ours, self.theirs, "lz4")
        with pytest.raises(bow.InvalidError, match="too short"):
            bow.read_ipc(self.theirs)
        with pytest.raises((OSError, pa.ArrowException), match="buffer too small"):
            pa.ipc.open_stream(self.theirs).read_all()

    @pytest.mark.parametrize("name", lacks)
    def test_the_types_that_it_lacks(self, name):
        with pytest.raises(ProgramError, match="Unrecognized type"):
            self.relay(random_frame([name]), "stream")
