"""The submission as the tests see it. No expected value is ever handed to its objects to compare."""

import base64
import pickle
from collections.abc import Callable, Iterator
from typing import Any

from .channel import Channel


class Uncrossable(BaseException):
    """The tests passed a value that cannot be sent to the submission."""


class Submission(Channel):
    def __init__(self) -> None:
        super().__init__()
        self.operations = {"call": self._call, "next": lambda iterator: next(self._own(iterator))}
        self._remotes: dict[int, Remote] = {}
        self._errors: dict[str, type[Exception]] = {}

    def encode_other(self, value: Any) -> list[Any]:
        if type(value) is Remote:
            return ["yours", value._key]
        is_builtin_type = isinstance(value, type) and value.__module__ == "builtins"
        if (callable(value) and not is_builtin_type) or isinstance(value, Iterator):
            return ["mine", self.lend(value)]
        try:
            return ["pickle", base64.b64encode(pickle.dumps(value)).decode()]  # Safe in this direction only.
        except Exception:
            raise Uncrossable(type(value).__name__) from None

    def decode_other(self, data: list[Any]) -> Any:
        if data[0] == "error":
            return self.error_class(data[1], data[2])
        return self._remotes.setdefault(data[1], Remote(self, data[1], str(data[2])))

    def describe_error(self, error: BaseException) -> tuple[Any, ...]:
        return (*super().describe_error(error)[:3], "")  # A traceback would show lines of the tests.

    def error_class(self, name: str, base: str) -> type[Exception]:
        builtin = super().error_class(name, base)
        return builtin if name == base else self._errors.setdefault(name, type(name, (builtin,), {}))

    def _call(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return self._own(function)(*arguments, **keywords)

    def _own(self, value: Any) -> Any:
        """Only what the tests lent may be called, and not a class that the message itself named."""
        if self._lent.get(id(value)) is not value:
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
        result, changed = self._channel.ask("call", self, arguments, keywords)
        for place, argument in enumerate([*arguments, *keywords.values()]):
            if place in changed:
                _overwrite(argument, changed[place])
        return result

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
        return f"<the submission's {self._kind} object>"

    def __instancecheck__(self, instance: object) -> bool:
        return type(instance) is Remote and self._channel.ask("isinstance", instance, self) is True


def _forward(operation: str, *, remote_only: bool = False) -> Callable[..., Any]:
    def method(self: Remote, *others: Any) -> Any:
        if remote_only and type(others[0]) is not Remote:
            return NotImplemented  # Or `abs(result - expected)` would be whatever the submission liked.
        return self._channel.ask(operation, self, *others)

    return method


for _name in "setattr iter next len bool str float int neg getitem setitem mul pow".split():
    setattr(Remote, f"__{_name}__", _forward(_name))
for _name in "add sub truediv matmul lt le gt ge".split():
    setattr(Remote, f"__{_name}__", _forward(_name, remote_only=True))


def _same(one: dict[str, Any], other: dict[str, Any]) -> bool:
    def equal(left: Any, right: Any) -> bool:
        return bool(left.tolist() == right.tolist() if hasattr(type(left), "tolist") else left == right)

    return one.keys() == other.keys() and all(equal(one[name], other[name]) for name in one)


def _overwrite(argument: Any, changed: Any) -> None:
    if isinstance(argument, dict | set):
        argument.clear()
        argument.update(changed)
    elif type(argument) is not Remote:
        argument[:] = changed
