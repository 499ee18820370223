"""The submission's values as JSON. Decoding builds only known types, so it cannot choose what `==` does."""

import base64
import collections
import datetime
import sys
from collections.abc import Callable, Iterable, KeysView
from decimal import Decimal
from fractions import Fraction
from pathlib import PosixPath
from typing import Any

from . import scientific

_COLLECTIONS: dict[str, Any] = {
    kind.__name__: kind for kind in (list, tuple, set, frozenset, collections.deque)
}
_MAPPINGS: dict[str, Any] = {
    kind.__name__: kind for kind in (dict, collections.Counter, collections.OrderedDict)
}
_TIMES: dict[str, Any] = {kind.__name__: kind for kind in (datetime.datetime, datetime.date, datetime.time)}
_FIELDS: dict[type, Callable[[Any], Any]] = {
    complex: lambda number: (number.real, number.imag),
    Decimal: lambda number: (str(number),),
    Fraction: lambda number: (number.numerator, number.denominator),
    PosixPath: lambda path: (str(path),),
    range: lambda span: (span.start, span.stop, span.step),
    slice: lambda span: (span.start, span.stop, span.step),
    datetime.timedelta: lambda span: (span.days, span.seconds, span.microseconds),
}
_TYPES: dict[str, Any] = {
    kind.__name__: kind for kind in (bool, int, float, complex, str, bytes, list, tuple, set, dict)
}
_PLAINEST = (int, list, tuple, dict)
_BY_NAME = {kind.__name__: kind for kind in _FIELDS}


class Record(dict[Any, Any]):
    """Any other subclass of dict. Like SciPy's results, it gives its items as attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Encoder:
    """`other` encodes whatever is not plain. A subclass crosses as its plain base."""

    def __init__(self, other: Callable[[Any], list[Any]]) -> None:
        self._other = other
        self._seen: dict[int, tuple[int, Any]] = {}

    def encode(self, value: Any) -> Any:
        if value is None or type(value) in (bool, float, str):
            return value
        if type(value) not in (list, dict, set):
            return self._encode(value)
        # A container that occurs twice stays one, so that `[[0] * n] * n` keeps its fault.
        if id(value) in self._seen:
            return ["again", self._seen[id(value)][0]]
        data = self._encode(value)
        self._seen[id(value)] = len(self._seen), value
        return ["once", data]

    def each(self, items: Iterable[Any]) -> list[Any]:
        return [self.encode(item) for item in items]

    def _encode(self, value: Any) -> Any:
        kind = type(value)
        if "numpy" in sys.modules and kind not in _PLAINEST and (data := scientific.encode(value, self.each)):
            return data
        if isinstance(value, int):
            return ["int", hex(value)]
        if isinstance(value, float | str):
            return value
        if isinstance(value, tuple) and (fields := getattr(kind, "_fields", None)):
            return ["namedtuple", kind.__name__, list(fields), self.each(value)]
        for name, base in _COLLECTIONS.items():
            if isinstance(value, base):
                return [name, self.each(value)]
        if kind is type and value in _TYPES.values():
            return ["type", value.__name__]
        if kind is collections.defaultdict and value.default_factory in _TYPES.values():
            return ["defaultdict", self.each([value.default_factory, dict(value)])]
        if isinstance(value, dict):
            return ["mapping", kind.__name__, self.each(value.keys()), self.each(value.values())]
        if isinstance(value, KeysView):
            return ["keys", self.each(value)]
        if isinstance(value, bytes | bytearray):
            return ["bytes", isinstance(value, bytearray), base64.b64encode(value).decode()]
        for name, base in _TIMES.items():
            if isinstance(value, base):
                return ["time", name, base.isoformat(value)]
        return [kind.__name__, self.each(_FIELDS[kind](value))] if kind in _FIELDS else self._other(value)


class Decoder:
    def __init__(self, other: Callable[[list[Any]], Any]) -> None:
        self._other = other
        self._seen: list[Any] = []

    def each(self, items: list[Any]) -> list[Any]:
        return [self.decode(item) for item in items]

    def decode(self, data: Any) -> Any:
        if not isinstance(data, list):
            return None if isinstance(data, dict) else data
        tag, *rest = data
        if tag == "int":
            return int(rest[0], 16)
        if tag == "once":
            self._seen.append(self.decode(rest[0]))
            return self._seen[-1]
        if tag == "again":
            return self._seen[rest[0]]
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](self.each(rest[0]))
        if tag == "mapping":
            return _MAPPINGS.get(rest[0], Record)(
                dict(zip(self.each(rest[1]), self.each(rest[2]), strict=True))
            )
        if tag == "type":
            return _TYPES[rest[0]]
        if tag == "defaultdict":
            return collections.defaultdict(*self.each(rest[0]))
        if tag == "keys":
            return dict.fromkeys(self.each(rest[0])).keys()
        if tag == "namedtuple":
            return collections.namedtuple(rest[0], rest[1], rename=True)(*self.each(rest[2]))
        if tag == "bytes":
            return (bytearray if rest[0] else bytes)(base64.b64decode(rest[1]))
        if tag == "time":
            return _TIMES[rest[0]].fromisoformat(rest[1])
        if tag in _BY_NAME:
            return _BY_NAME[tag](*self.each(rest[0]))
        return scientific.decode(tag, rest, self.each) if tag in scientific.TAGS else self._other(data)
