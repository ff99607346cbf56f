"""Decodes the JSON of Arrow's integration tests into the fields and values of `kit.cdata`."""

import gzip
import json
import struct
from bisect import bisect_right

from kit.cdata import KEYS_SORTED, NULLABLE, ORDERED, Field

_UNITS = {"SECOND": "s", "MILLISECOND": "m", "MICROSECOND": "u", "NANOSECOND": "n", "DAY": "D"}
_INTERVALS = {"YEAR_MONTH": "tiM", "DAY_TIME": "tiD", "MONTH_DAY_NANO": "tin"}
_FLOATS = {"HALF": "e", "SINGLE": "f", "DOUBLE": "g"}
_PLAIN = {
    "null": "n",
    "bool": "b",
    "utf8": "u",
    "largeutf8": "U",
    "utf8view": "vu",
    "binary": "z",
    "largebinary": "Z",
    "binaryview": "vz",
    "list": "+l",
    "largelist": "+L",
    "listview": "+vl",
    "largelistview": "+vL",
    "map": "+m",
    "struct": "+s",
    "runendencoded": "+r",
}


def _integer_format(kind):
    letter = {8: "c", 16: "s", 32: "i", 64: "l"}[kind["bitWidth"]]
    return letter if kind["isSigned"] else letter.upper()


def _decimal_format(kind):
    bits = kind.get("bitWidth", 128)
    return f"d:{kind['precision']},{kind['scale']}" + ("" if bits == 128 else f",{bits}")


_WITH_PARAMETERS = {
    "int": _integer_format,
    "decimal": _decimal_format,
    "floatingpoint": lambda kind: _FLOATS[kind["precision"]],
    "fixedsizebinary": lambda kind: f"w:{kind['byteWidth']}",
    "fixedsizelist": lambda kind: f"+w:{kind['listSize']}",
    "date": lambda kind: "td" + _UNITS[kind["unit"]],
    "time": lambda kind: "tt" + _UNITS[kind["unit"]],
    "duration": lambda kind: "tD" + _UNITS[kind["unit"]],
    "timestamp": lambda kind: f"ts{_UNITS[kind['unit']]}:{kind.get('timezone') or ''}",
    "interval": lambda kind: _INTERVALS[kind["unit"]],
    "union": lambda kind: f"+u{kind['mode'][0].lower()}:{','.join(map(str, kind['typeIds']))}",
}


def _format(kind):
    return _PLAIN.get(kind["name"]) or _WITH_PARAMETERS[kind["name"]](kind)


def _metadata(holder):
    pairs = holder.get("metadata") or ()
    return tuple((pair["key"].encode(), pair["value"].encode()) for pair in pairs)


def _field(field):
    flags = NULLABLE * field["nullable"] | KEYS_SORTED * field["type"].get("keysSorted", False)
    form, children = _format(field["type"]), tuple(map(_field, field["children"]))
    if encoding := field.get("dictionary"):
        values = Field("", form, children=children)
        flags |= ORDERED * encoding["isOrdered"]
        index = _format(encoding["indexType"])
        return Field(field["name"], index, flags, _metadata(field), dictionary=values)
    return Field(field["name"], form, flags, _metadata(field), children)


def _view(form, column, view):
    if "INLINED" in view:
        return _scalar(form, view["INLINED"])
    data = bytes.fromhex(column["VARIADIC_DATA_BUFFERS"][view["BUFFER_INDEX"]])
    value = data[view["OFFSET"] :][: view["SIZE"]]
    return value.decode() if form == "vu" else value


def _scalar(form, value):
    if form in ("u", "U", "vu", "b", "g"):
        return value
    if form in ("z", "Z", "vz") or form.startswith("w:"):
        return bytes.fromhex(value)
    if form == "f":
        return struct.unpack("f", struct.pack("f", value))[0]
    if form == "tiD":
        return value["days"], value["milliseconds"]
    if form == "tin":
        return value["months"], value["days"], value["nanoseconds"]
    return int(value)


def _items(field, column, slot):
    if "listSize" in field["type"]:
        size = field["type"]["listSize"]
        return slice(slot * size, (slot + 1) * size)
    start = int(column["OFFSET"][slot])
    if "SIZE" in column:
        return slice(start, start + int(column["SIZE"][slot]))
    return slice(start, int(column["OFFSET"][slot + 1]))


def _slot(field, column, children, slot):
    form = _format(field["type"])
    if form == "n":
        return None
    if form == "+s":
        return tuple(child[slot] for child in children)
    if form == "+r":
        return children[1][bisect_right(children[0], slot)]
    if form.startswith("+u"):
        type_id = (column.get("TYPE_ID") or column["TYPE"])[slot]
        member = children[field["type"]["typeIds"].index(type_id)]
        return type_id, member[column["OFFSET"][slot] if form[2] == "d" else slot]
    if form.startswith("+"):
        return children[0][_items(field, column, slot)]
    if "VIEWS" in column:
        return _view(form, column, column["VIEWS"][slot])
    return _scalar(form, column["DATA"][slot])


def _column(field, column, dictionaries):
    validity = column.get("VALIDITY") or [1] * column["count"]
    if encoding := field.get("dictionary"):
        values = _column(field | {"dictionary": None}, dictionaries[encoding["id"]], dictionaries)
        pairs = zip(validity, column["DATA"], strict=True)
        return [values[int(index)] if valid else None for valid, index in pairs]
    pairs = zip(field["children"], column.get("children") or (), strict=True)
    children = [_column(child, data, dictionaries) for child, data in pairs]
    return [
        _slot(field, column, children, i) if valid else None for i, valid in enumerate(validity)
    ]


class Reference:
    """What a `.json.gz` file says: the `fields`, `metadata`, `batch_lengths` and `rows`."""

    def __init__(self, path):
        document = json.loads(gzip.decompress(path.read_bytes()))
        fields = document["schema"]["fields"]
        dictionaries = {d["id"]: d["data"]["columns"][0] for d in document.get("dictionaries", ())}
        self.fields = tuple(map(_field, fields))
        self.metadata = _metadata(document["schema"])
        self.batch_lengths = [batch["count"] for batch in document["batches"]]
        self.rows = []
        for batch in document["batches"]:
            pairs = zip(fields, batch["columns"], strict=True)
            self.rows += zip(*(_column(*pair, dictionaries) for pair in pairs), strict=True)
