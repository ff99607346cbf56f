"""Subclasses of datetime, time and timedelta that keep the digits below a microsecond.

A value comes back as one of these only when it has such digits. They count in comparing, hashing,
printing, pickling, `replace`, `astimezone`, addition and subtraction. Every other method is the
standard class's, and works in whole microseconds, as does a plain datetime on the left of a
NanoTimedelta.
"""

import operator
from collections.abc import Callable
from datetime import datetime, time, timedelta, tzinfo
from typing import Any, ClassVar, Self, SupportsIndex

__all__ = ["NanoDatetime", "NanoTime", "NanoTimedelta"]

_MICROSECOND = timedelta(microseconds=1)
_CLOCK = ("hour", "minute", "second", "microsecond", "tzinfo")


def _nanosecond_of(value: object) -> int:
    # pandas' Timedelta has the plural.
    return getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0)


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Any, object], bool]:
    def method(self: "_Nano", other: object) -> Any:
        if not isinstance(other, self._standard):
            return NotImplemented
        if self._standard.__eq__(self, other):
            return compare(self.nanosecond, _nanosecond_of(other))
        return getattr(self._standard, f"__{compare.__name__}__")(self, other)

    return method


class _Nano:
    """What the three classes share."""

    __slots__ = ()
    _standard: ClassVar[Any]
    _fields: ClassVar[tuple[str, ...]]

    def __new__(cls, *args: Any, nanosecond: int = 0, **kwargs: Any) -> Self:
        if not 0 <= operator.index(nanosecond) <= 999:
            raise ValueError("nanosecond must be in 0..999")
        self: Self = cls._standard.__new__(cls, *args, **kwargs)
        object.__setattr__(self, "_nanosecond", operator.index(nanosecond))
        return self

    @classmethod
    def _of(cls, value: Any, nanosecond: int) -> Self:
        return cls(**{name: getattr(value, name) for name in cls._fields}, nanosecond=nanosecond)

    def _coarse(self) -> Any:
        return self._standard(**{name: getattr(self, name) for name in self._fields})

    @property
    def nanosecond(self) -> int:
        """The nanoseconds after the microsecond, from 0 to 999."""
        return getattr(self, "_nanosecond", 0)  # some standard methods bypass __new__

    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)

    def __hash__(self) -> int:
        return hash(self._coarse()) + self.nanosecond

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return self._of, (self._coarse(), self.nanosecond)

    def __repr__(self) -> str:
        arguments = repr(self._coarse()).partition("(")[2][:-1]
        return f"{type(self).__name__}({arguments}, nanosecond={self.nanosecond})"


class _NanoClock(_Nano):
    """What the two classes with a time of day share."""

    __slots__ = ()

    def replace(self, *args: Any, nanosecond: int | None = None, **kwargs: Any) -> Self:
        """A copy with some fields changed, of which `nanosecond` can be one."""
        kept = self.nanosecond if nanosecond is None else nanosecond
        return self._of(self._coarse().replace(*args, **kwargs), kept)

    __replace__ = replace

    def _isoformat(self, *separator: str, timespec: str) -> str:
        format_coarsely: Callable[..., str] = self._coarse().isoformat
        if timespec != "nanoseconds" and not (timespec == "auto" and self.nanosecond):
            return format_coarsely(*separator, timespec)
        text = format_coarsely(*separator, "microseconds")
        end = len("YYYY-MM-DDT") * len(separator) + len("HH:MM:SS.ffffff")
        return f"{text[:end]}{self.nanosecond:03}{text[end:]}"


def _total_nanoseconds(span: timedelta) -> int:
    coarse = timedelta(span.days, span.seconds, span.microseconds)
    return coarse // _MICROSECOND * 1000 + _nanosecond_of(span)


def _span(nanoseconds: int) -> "NanoTimedelta":
    return NanoTimedelta(microseconds=nanoseconds // 1000, nanosecond=nanoseconds % 1000)


def _shift(start: datetime, nanoseconds: int) -> "NanoDatetime":
    microseconds, nanosecond = divmod(_nanosecond_of(start) + nanoseconds, 1000)
    return NanoDatetime._of(datetime.__add__(start, microseconds * _MICROSECOND), nanosecond)


def _between(start: datetime, end: datetime) -> "NanoTimedelta":
    coarse = _total_nanoseconds(datetime.__sub__(end, start))
    return _span(coarse + _nanosecond_of(end) - _nanosecond_of(start))


class NanoTime(_NanoClock, time):
    """A time with a `nanosecond`."""

    __slots__ = ("_nanosecond",)
    _standard = time
    _fields = (*_CLOCK, "fold")

    def isoformat(self, timespec: str = "auto") -> str:
        """The time in ISO 8601 form. `timespec` can also be "nanoseconds"."""
        return self._isoformat(timespec=timespec)


class NanoDatetime(_NanoClock, datetime):
    """A datetime with a `nanosecond`."""

    __slots__ = ("_nanosecond",)
    _standard = datetime
    _fields = ("year", "month", "day", *_CLOCK, "fold")

    def isoformat(self, sep: str = "T", timespec: str = "auto") -> str:
        """The date and time in ISO 8601 form. `timespec` can also be "nanoseconds"."""
        return self._isoformat(sep, timespec=timespec)

    def astimezone(self, tz: tzinfo | None = None) -> Self:
        """The same instant in another zone."""
        return self._of(self._coarse().astimezone(tz), self.nanosecond)

    def time(self) -> NanoTime:
        """The time of day, without the zone."""
        return NanoTime._of(self._coarse().time(), self.nanosecond)

    def timetz(self) -> NanoTime:
        """The time of day, with the zone."""
        return NanoTime._of(self._coarse().timetz(), self.nanosecond)

    def __add__(self, other: object) -> Any:
        if not isinstance(other, timedelta):
            return NotImplemented
        return _shift(self, _total_nanoseconds(other))

    __radd__ = __add__

    def __sub__(self, other: object) -> Any:
        if isinstance(other, timedelta):
            return _shift(self, -_total_nanoseconds(other))
        return _between(other, self) if isinstance(other, datetime) else NotImplemented

    def __rsub__(self, other: object) -> Any:
        return _between(self, other) if isinstance(other, datetime) else NotImplemented


class NanoTimedelta(_Nano, timedelta):
    """A timedelta with a `nanosecond`, which like its microseconds is never negative."""

    __slots__ = ("_nanosecond",)
    _standard = timedelta
    _fields = ("days", "seconds", "microseconds")

    def __str__(self) -> str:
        text = str(self._coarse())
        if not self.nanosecond:
            return text
        return f"{text}{'' if self.microseconds else '.000000'}{self.nanosecond:03}"

    def total_seconds(self) -> float:
        """The whole span in seconds."""
        return _total_nanoseconds(self) / 10**9

    def __bool__(self) -> bool:
        return _total_nanoseconds(self) != 0

    def __pos__(self) -> Self:
        return self

    def __neg__(self) -> "NanoTimedelta":
        return _span(-_total_nanoseconds(self))

    def __abs__(self) -> "NanoTimedelta":
        return _span(abs(_total_nanoseconds(self)))

    def __add__(self, other: object) -> Any:
        if isinstance(other, timedelta):
            return _span(_total_nanoseconds(self) + _total_nanoseconds(other))
        if isinstance(other, datetime):
            return _shift(other, _total_nanoseconds(self))
        return NotImplemented

    __radd__ = __add__

    def __sub__(self, other: object) -> Any:
        if not isinstance(other, timedelta):
            return NotImplemented
        return _span(_total_nanoseconds(self) - _total_nanoseconds(other))

    def __rsub__(self, other: object) -> Any:
        return (-self).__add__(other)
