"""Containers in error messages."""

import reprlib
from collections.abc import Mapping
from itertools import islice
from typing import Any

_MOST_ITEMS = 6


class _Brief(reprlib.Repr):
    """reprlib goes by the name of the class, and would print a subclass of list in full."""

    def repr_instance(self, x: Any, level: int) -> str:
        if isinstance(x, Mapping):
            return self.repr1(dict(islice(x.items(), _MOST_ITEMS + 1)), level)
        if isinstance(x, list | tuple):
            return self.repr1(list(islice(x, _MOST_ITEMS + 1)), level)
        return super().repr_instance(x, level)


def brief(container: object) -> str:
    """A short repr, even of a container that is huge or holds itself."""
    printer = _Brief()
    printer.maxlevel = 3
    return printer.repr(container)
