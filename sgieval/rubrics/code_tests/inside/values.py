"""Plain values as JSON. Decoding builds only known types, so the submission cannot choose what `==` does."""

import base64
import collections
import datetime
import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

_COLLECTIONS: dict[str, Any] = {
    "list": list,
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "deque": collections.deque,
}
_TIMES: dict[str, Any] = {"datetime": datetime.datetime, "date": datetime.date, "time": datetime.time}


class Record(dict[Any, Any]):
    """Any other subclass of dict. Like SciPy's results, it gives its items as attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


_MAPPINGS: dict[str, Any] = {
    "dict": dict,
    "Counter": collections.Counter,
    "OrderedDict": collections.OrderedDict,
}


def encode(value: Any, other: Callable[[Any], list[Any]]) -> Any:
    """`other` encodes whatever is not plain. A subclass crosses as its plain base."""

    def each(items: Any) -> list[Any]:
        return [encode(item, other) for item in items]

    kind = type(value)  # Not isinstance, which a stand-in for a remote object would answer remotely.
    if value is None or kind in (bool, float, str):
        return value
    if scientific := _encode_scientific(value, each):
        return scientific
    if issubclass(kind, int):
        return ["int", hex(value)]
    if issubclass(kind, (float, str)):
        return value
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return ["namedtuple", kind.__name__, list(value._fields), each(value)]
    for name, base in _COLLECTIONS.items():
        if issubclass(kind, base):
            return [name, each(value)]
    if issubclass(kind, dict):
        return ["mapping", kind.__name__, each(value.keys()), each(value.values())]
    if issubclass(kind, (bytes, bytearray)):
        return ["bytes", issubclass(kind, bytearray), base64.b64encode(value).decode()]
    for name, base in _TIMES.items():
        if kind is base:
            return ["time", name, value.isoformat()]
    if fields := _FIELDS.get(kind):
        return [kind.__name__, each(fields(value))]
    return other(value)


def decode(data: Any, other: Callable[[list[Any]], Any]) -> Any:
    if not isinstance(data, list):
        return None if isinstance(data, dict) else data

    def each(items: list[Any]) -> list[Any]:
        return [decode(item, other) for item in items]

    tag, *rest = data
    if tag == "int":
        return int(rest[0], 16)
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](each(rest[0]))
    if tag == "mapping":
        return _MAPPINGS.get(rest[0], Record)(dict(zip(each(rest[1]), each(rest[2]), strict=True)))
    if tag == "namedtuple":
        return collections.namedtuple(rest[0], rest[1], rename=True)(*each(rest[2]))
    if tag == "bytes":
        return (bytearray if rest[0] else bytes)(base64.b64decode(rest[1]))
    if tag == "time":
        return _TIMES[rest[0]].fromisoformat(rest[1])
    if tag in _BY_NAME:
        return _BY_NAME[tag](*each(rest[0]))
    if tag in ("array", "objects", "Series", "DataFrame"):
        return _decode_scientific(tag, rest, each)
    return other(data)


_FIELDS: dict[type, Callable[[Any], Any]] = {
    complex: lambda number: (number.real, number.imag),
    Decimal: lambda number: (str(number),),
    Fraction: lambda number: (number.numerator, number.denominator),
    range: lambda span: (span.start, span.stop, span.step),
    slice: lambda span: (span.start, span.stop, span.step),
    datetime.timedelta: lambda span: (span.days, span.seconds, span.microseconds),
}
_BY_NAME = {kind.__name__: kind for kind in _FIELDS}


def _encode_scientific(value: Any, each: Callable[[Any], list[Any]]) -> list[Any] | None:
    numpy, pandas, kind = sys.modules.get("numpy"), sys.modules.get("pandas"), type(value)
    if numpy and issubclass(kind, (numpy.ndarray, numpy.generic)):
        array = numpy.asarray(value)
        if array.dtype.hasobject or array.dtype.names:
            return ["objects", array.shape, each(array.ravel().tolist())]
        data = base64.b64encode(array.tobytes()).decode()
        return ["array", array.shape, array.dtype.str, data, issubclass(kind, numpy.generic)]
    if pandas and issubclass(kind, (pandas.Series, pandas.DataFrame)):
        index = value.index
        labels = index if isinstance(index, pandas.MultiIndex) else index.to_numpy()
        head = each([list(labels) if labels is index else labels, list(index.names)])
        if issubclass(kind, pandas.Series):
            return ["Series", head, each([value.name]), each([value.to_numpy()])]
        return [
            "DataFrame",
            head,
            each(value.columns),
            each(column.to_numpy() for _, column in value.items()),
        ]
    return None


def _decode_scientific(tag: str, rest: list[Any], each: Callable[[list[Any]], list[Any]]) -> Any:
    import numpy

    if tag == "array":
        shape, dtype, data, is_scalar = rest
        array = numpy.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()  # It refuses objects.
        return array[()] if is_scalar else array
    if tag == "objects":
        return numpy.fromiter(each(rest[1]), object).reshape(rest[0])
    import pandas

    (labels, levels), names, columns = map(each, rest)
    is_nested = isinstance(labels, list)
    index = (
        pandas.MultiIndex.from_tuples(labels, names=levels)
        if is_nested
        else pandas.Index(labels, name=levels[0])
    )
    if tag == "Series":
        return pandas.Series(columns[0], index, name=names[0])
    return pandas.DataFrame(dict(enumerate(columns)), index).set_axis(names, axis=1)
