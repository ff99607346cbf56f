"""IPC to and from Arrow's Go library."""

from programs import BUILT
from relays import PrintingRelayTests


class TestGo(PrintingRelayTests):
    command = (BUILT / "go" / "relay",)
