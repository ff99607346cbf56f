"""Between Arrow's names for time zones and Python's tzinfo objects."""

import re
from datetime import UTC, timedelta, timezone, tzinfo

_OFFSET = re.compile(r"([+-])([01][0-9]|2[0-3])(?::?([0-5][0-9]))?")
_MINUTE = timedelta(minutes=1)


def zone_from_name(name: str) -> tzinfo | None:
    """The zone, or None if there is none of that name."""
    if offset := _OFFSET.fullmatch(name):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))

    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return UTC if name == "UTC" else None


def zone_name(zone: tzinfo) -> str:
    """The zone's name. One that Arrow has no name for becomes UTC, which keeps every instant."""
    for attribute in ("key", "zone"):  # zoneinfo's and pytz's
        if isinstance(name := getattr(zone, attribute, None), str):
            return name
    offset = zone.utcoffset(None) if isinstance(zone, timezone) else None
    if not offset or offset % _MINUTE:
        return "UTC"
    hours, minutes = divmod(abs(offset) // _MINUTE, 60)
    return f"{'-' if offset < timedelta() else '+'}{hours:02}:{minutes:02}"
