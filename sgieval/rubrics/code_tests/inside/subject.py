"""The submission's process. It holds no test, and only does what it is asked."""

import base64
import collections
import importlib
import io
import operator
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from .channel import Channel, lineage, random_states, set_random_states
from .values import Encoder

_BUILTINS: list[Callable[..., Any]] = [getattr, setattr, iter, next, len, bool, str, repr, float, int, abs]
_OPERATORS = "add sub mul truediv matmul pow neg lt le gt ge getitem setitem delitem".split()


def main() -> None:
    sys.path.insert(0, os.getcwd())  # noqa: PTH109
    _Subject().serve()


class _Subject(Channel):
    def __init__(self) -> None:
        super().__init__()
        self.operations = {
            "load": _load,
            "call": self._call,
            "state": _state,
            "isinstance": isinstance,
            "enter": lambda manager: manager.__enter__(),
            "exit": lambda manager: manager.__exit__(None, None, None),
            **{function.__name__: function for function in _BUILTINS},
            **{name: getattr(operator, name) for name in _OPERATORS},
        }

    def encode(self, value: Any) -> Any:
        return Encoder(self._encode_other).encode(value)

    def decode(self, data: Any) -> Any:
        """The tests are trusted, so they send pickles."""
        channel = self

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, reference: tuple[str, int]) -> Any:
                owner, key = reference
                return channel.lent[key] if owner == "yours" else _Borrowed(channel, key)

        return Unpickler(io.BytesIO(base64.b64decode(data))).load()

    def _encode_other(self, value: Any) -> list[Any]:
        if isinstance(value, _Borrowed):
            return ["yours", value.key]
        if isinstance(value, type) and issubclass(value, Exception):
            return ["error", lineage(value)]
        return ["mine", self.lend(value), type(value).__name__]

    def _call(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any], states: Any) -> Any:
        """The result or error, the arguments as the call changed them, and the random states."""
        given = [*arguments, *keywords.values()]
        before = [self._snapshot(argument) for argument in given]
        set_random_states(states)
        result = error = None
        try:
            result = function(*arguments, **keywords)
        except Exception as raised:
            error = self.describe_error(raised)
        changed = {at: _content(each) for at, each in enumerate(given) if self._snapshot(each) != before[at]}
        returned = next((at for at, each in enumerate(given) if each is result and before[at]), None)
        return result, error, returned, changed, states and random_states()

    def _snapshot(self, argument: Any) -> str | None:
        """None for what cannot be changed in place."""
        content = _content(argument)
        return None if content is None else repr(self.encode(content))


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


def _content(argument: Any) -> Any:
    kind = type(argument).__name__
    with suppress(AttributeError):
        if kind == "Generator":
            return argument.bit_generator.state
        if kind in ("Random", "RandomState"):
            return argument.getstate() if kind == "Random" else argument.get_state()
    if isinstance(argument, io.StringIO | io.BytesIO) and not argument.closed:
        return argument.getvalue(), argument.tell()
    is_container = isinstance(argument, list | dict | set | bytearray | collections.deque)
    return argument if is_container or kind in ("ndarray", "Series", "DataFrame") else None


def _load() -> tuple[Any, list[str]]:
    module = importlib.import_module("solution")
    return module, [name for name, value in vars(module).items() if not isinstance(value, ModuleType)]


def _state(value: Any) -> tuple[Any, dict[str, Any]]:
    slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())]
    attributes = {name: getattr(value, name, None) for name in slots}
    return type(value), {**attributes, **getattr(value, "__dict__", {})}
