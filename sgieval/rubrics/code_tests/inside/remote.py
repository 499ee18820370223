"""The submission as the tests see it. No expected value is ever handed to its objects to compare."""

import base64
import collections
import io
import pickle
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType, GeneratorType, MethodType
from typing import Any

from .channel import Channel, Gone, Lineage, random_states, set_random_states
from .values import Decoder


class Uncrossable(BaseException):
    """The tests passed a value that cannot be sent to the submission."""


class Submission(Channel):
    def __init__(self, *, shares_random_state: bool) -> None:
        super().__init__()
        self.operations = {"call": self._call, "next": lambda iterator: next(self._own(iterator))}
        self.shares_random_state = shares_random_state
        self.was_called = False
        self._remotes: dict[int, Remote] = {}

    def encode(self, value: Any) -> str:
        """A pickle, which is safe in this direction only."""
        channel, data = self, io.BytesIO()

        class Pickler(pickle.Pickler):
            def persistent_id(self, each: Any) -> tuple[str, int] | None:
                if type(each) is Remote:
                    return "yours", each._key
                is_function = type(each) in (FunctionType, MethodType)
                is_own = is_function and (each.__module__ == "tests" or "<" in each.__qualname__)
                return ("mine", channel.lend(each)) if is_own or type(each) is GeneratorType else None

            def reducer_override(self, each: Any) -> Any:
                is_own_record = type(each) is type and each.__module__ == "tests" and hasattr(each, "_fields")
                return (
                    (collections.namedtuple, (each.__name__, each._fields))
                    if is_own_record
                    else NotImplemented
                )

        try:
            Pickler(data).dump(value)
        except Exception as error:
            raise Uncrossable(str(error)) from None
        return base64.b64encode(data.getvalue()).decode()

    def decode(self, data: Any) -> Any:
        return Decoder(self._decode_other).decode(data)

    def describe_error(self, error: BaseException) -> tuple[Lineage, str, str]:
        return *super().describe_error(error)[:2], ""  # A traceback would show lines of the tests.

    def _decode_other(self, data: list[Any]) -> Any:
        if data[0] == "error":
            return self.error_class(data[1])
        if data[0] == "yours":
            return self.lent[data[1]]
        return self._remotes.setdefault(data[1], Remote(self, data[1], str(data[2])))

    def _call(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return self._own(function)(*arguments, **keywords)

    def _own(self, value: Any) -> Any:
        """Only what the tests lent may be called, and not a class that the message itself named."""
        if self.lent.get(id(value)) is not value:
            raise TypeError("that is not the tests' own")
        return value


class Remote:
    """An object that stays in the submission's process."""

    _channel: Submission
    _key: int
    _kind: str
    __array_ufunc__ = None

    def __init__(self, channel: Submission, key: int, kind: str) -> None:
        vars(self).update(_channel=channel, _key=key, _kind=kind)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        channel, given = self._channel, [*arguments, *keywords.values()]
        channel.was_called = True
        states = random_states() if channel.shares_random_state else None
        result, error, returned, changed, later_states = channel.ask(
            "call", self, arguments, keywords, states
        )
        set_random_states(states and later_states)
        for place, content in changed.items():
            _overwrite(given[place], content)
        if error:
            raise channel.rebuild_error(*error)
        return result if returned is None else given[returned]

    def __getattr__(self, name: str) -> Any:
        # NumPy and pytest look for hooks such as __array_function__, and would hand them the expected value.
        if name.startswith("__") and name not in ("__name__", "__doc__"):
            raise AttributeError(name)
        return self._channel.ask("getattr", self, name)

    def __eq__(self, other: object) -> bool:
        """Two of the submission's objects are equal if their classes and attributes are."""
        if type(other) is not Remote or other is self:
            return other is self
        mine, theirs = self._channel.ask("state", self), self._channel.ask("state", other)
        return bool(mine[1]) and mine[0] is theirs[0] and _same(mine[1], theirs[1])

    def __hash__(self) -> int:
        return hash(self._kind)

    def __repr__(self) -> str:
        with suppress(Gone, Exception):
            return str(self._channel.ask("repr", self))
        return f"<{self._kind} object>"

    def __instancecheck__(self, instance: object) -> bool:
        if type(instance) is Remote:
            return self._channel.ask("isinstance", instance, self) is True
        return (
            hasattr(instance, "_fields") and type(instance).__name__ == self.__name__
        )  # A copied namedtuple.

    def __enter__(self) -> Any:
        return self._channel.ask("enter", self)

    def __exit__(self, *_: object) -> None:
        self._channel.ask("exit", self)  # It is not told of a failed assert, and so cannot swallow one.


def _forward(operation: str, *, remote_only: bool = False) -> Callable[..., Any]:
    def method(self: Remote, *others: Any) -> Any:
        if remote_only and type(others[0]) is not Remote:
            return NotImplemented  # Or `abs(result - expected)` would be whatever the submission liked.
        return self._channel.ask(operation, self, *others)

    return method


for _name in "setattr iter next len bool str float int abs neg getitem setitem delitem mul pow".split():
    setattr(Remote, f"__{_name}__", _forward(_name))
for _name in "add sub truediv matmul lt le gt ge".split():
    setattr(Remote, f"__{_name}__", _forward(_name, remote_only=True))


def _same(one: dict[str, Any], other: dict[str, Any]) -> bool:
    def equal(left: Any, right: Any) -> bool:
        return bool(left.tolist() == right.tolist() if hasattr(type(left), "tolist") else left == right)

    return one.keys() == other.keys() and all(equal(one[name], other[name]) for name in one)


def _overwrite(argument: Any, content: Any) -> None:
    kind = type(argument).__name__
    if isinstance(argument, dict | set | collections.deque):
        argument.clear()
        (argument.extend if isinstance(argument, collections.deque) else argument.update)(content)
    elif isinstance(argument, io.StringIO | io.BytesIO):
        argument.seek(0)
        argument.truncate(argument.write(content[0]))
        argument.seek(content[1])
    elif kind in ("Series", "DataFrame"):
        argument.__init__(content)
    elif kind == "Generator":
        argument.bit_generator.state = content
    elif kind in ("Random", "RandomState"):
        (argument.setstate if kind == "Random" else argument.set_state)(content)
    elif kind != "Remote":
        argument[:] = content
