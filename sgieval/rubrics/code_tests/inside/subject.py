"""The submission's process. It holds no test, and only does what it is asked."""

import base64
import importlib
import operator
import os
import pickle
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .channel import Channel
from .values import encode

_CHANGEABLE = (list, dict, set, bytearray)


def main() -> None:
    sys.path.insert(0, os.getcwd())  # noqa: PTH109
    _Subject().serve()


class _Subject(Channel):
    def __init__(self) -> None:
        super().__init__()
        arithmetic = "add sub mul truediv matmul pow neg lt le gt ge getitem setitem".split()
        builtins: list[Callable[..., Any]] = [
            getattr,
            setattr,
            iter,
            next,
            len,
            bool,
            str,
            repr,
            float,
            int,
            isinstance,
        ]
        self.operations = {
            "load": _load,
            "call": self._call,
            "state": _state,
            **{function.__name__: function for function in builtins},
            **{name: getattr(operator, name) for name in arithmetic},
        }

    def encode_other(self, value: Any) -> list[Any]:
        if isinstance(value, _Borrowed):
            return ["yours", value.key]
        if isinstance(value, type) and issubclass(value, Exception):
            base = next(kind for kind in value.__mro__ if kind.__module__ == "builtins")
            return ["error", value.__name__, base.__name__]
        return ["mine", self.lend(value), type(value).__name__]

    def decode_other(self, data: list[Any]) -> Any:
        return pickle.loads(base64.b64decode(data[1])) if data[0] == "pickle" else _Borrowed(self, data[1])

    def _call(
        self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[Any, dict[int, Any]]:
        """The result, and the arguments that the call changed in place."""
        given = [*arguments, *keywords.values()]
        changeable = [
            place
            for place, each in enumerate(given)
            if isinstance(each, _CHANGEABLE) or hasattr(each, "dtype")
        ]
        before = {place: repr(encode(given[place], self.encode_other)) for place in changeable}
        result = function(*arguments, **keywords)
        changed = (
            place for place in changeable if repr(encode(given[place], self.encode_other)) != before[place]
        )
        return result, {place: given[place] for place in changed}


class _Borrowed:
    """A function or an iterator of the tests. It can be called or stepped, and nothing else."""

    def __init__(self, channel: Channel, key: int) -> None:
        self._channel, self.key = channel, key

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._channel.ask("call", self, arguments, keywords)

    def __iter__(self) -> "_Borrowed":
        return self

    def __next__(self) -> Any:
        return self._channel.ask("next", self)


def _load() -> tuple[Any, list[str]]:
    module = importlib.import_module("solution")
    return module, [name for name, value in vars(module).items() if not isinstance(value, ModuleType)]


def _state(value: Any) -> tuple[Any, dict[str, Any]]:
    slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())]
    return type(value), {
        **{name: getattr(value, name, None) for name in slots},
        **getattr(value, "__dict__", {}),
    }
