"""NumPy's and pandas's values as JSON."""

import base64
import sys
from collections.abc import Callable
from typing import Any

TAGS = ("array", "objects", "masked", "structured", "Categorical", "Index", "Series", "DataFrame")

Each = Callable[[Any], list[Any]]


def encode(value: Any, each: Each) -> list[Any] | None:
    numpy, pandas = sys.modules["numpy"], sys.modules.get("pandas")
    if isinstance(value, numpy.ndarray | numpy.generic):
        array, is_scalar = numpy.asarray(value), isinstance(value, numpy.generic)
        if type(value).__name__ == "MaskedArray":
            return ["masked", each([value.data, numpy.ma.getmaskarray(value)])]
        if array.dtype.names:
            return ["structured", array.dtype.names, each(array[name] for name in array.dtype.names)]
        if array.dtype.hasobject:
            return ["objects", array.shape, each(array.ravel().tolist())]
        return ["array", array.shape, array.dtype.str, base64.b64encode(array.tobytes()).decode(), is_scalar]
    if pandas is None:
        return None
    if isinstance(value, pandas.Categorical):
        return ["Categorical", each([value.codes, value.categories, bool(value.ordered)])]
    if isinstance(value, pandas.Index):
        levels = [_column(value.get_level_values(level)) for level in range(value.nlevels)]
        return ["Index", each([levels, list(value.names), getattr(value, "freqstr", None)])]
    if isinstance(value, pandas.Series):
        return ["Series", each([_column(value), value.index, value.name])]
    if isinstance(value, pandas.DataFrame):
        return [
            "DataFrame",
            each([[_column(column) for _, column in value.items()], value.index, value.columns]),
        ]
    return None


def decode(tag: str, rest: list[Any], each: Each) -> Any:
    import numpy

    if tag == "array":
        shape, dtype, data, is_scalar = rest
        array = numpy.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()  # It refuses objects.
        return array[()] if is_scalar else array
    if tag == "objects":
        return numpy.fromiter(each(rest[1]), object).reshape(rest[0])
    if tag == "masked":
        return numpy.ma.masked_array(*each(rest[0]))
    if tag == "structured":
        return numpy.asarray(numpy.rec.fromarrays(each(rest[1]), names=rest[0]))

    import pandas

    first, second, third = each(rest[0])
    if tag == "Categorical":
        return pandas.Categorical.from_codes(first, second, third)
    if tag == "Series":
        return pandas.Series(first, second, name=third)
    if tag == "DataFrame":
        return pandas.DataFrame(dict(enumerate(first)), second).set_axis(third, axis=1)
    if len(first) > 1:
        return pandas.MultiIndex.from_arrays(first, names=second)
    index = pandas.Index(first[0], name=second[0])
    return pandas.DatetimeIndex(index, freq=third) if third and index.dtype.kind == "M" else index


def _column(values: Any) -> Any:
    return values.array if values.dtype.name == "category" else values.to_numpy()
