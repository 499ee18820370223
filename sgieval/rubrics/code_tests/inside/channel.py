"""Calls between the two processes. Either may call the other while it waits for an answer."""

import json
import random
import socket
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

_DESCRIPTOR = 3
_TRACEBACK_CHARS = 1500

Lineage = list[list[str]]
"""The module and name of an exception's class, and of each class that it descends from."""


class Gone(BaseException):
    """The other process has ended, or broken the protocol."""


class Channel:
    operations: Mapping[str, Callable[..., Any]]
    """All that the other process may ask of this one."""

    def __init__(self) -> None:
        self._stream = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, _DESCRIPTOR).makefile("rwb")
        self._errors: dict[tuple[str, str], type[Exception]] = {}
        self.lent: dict[int, Any] = {}
        self.gone = False

    def encode(self, value: Any) -> Any:
        raise NotImplementedError

    def decode(self, data: Any) -> Any:
        raise NotImplementedError

    def ask(self, operation: str, *arguments: Any) -> Any:
        self._send(["ask", operation, self.encode(arguments)])
        while (message := self._receive())[0] == "ask":
            self._answer(message)
        try:
            value = self.decode(message[1])
            error = self.rebuild_error(*value) if message[0] == "raise" else None
        except Exception:
            self.gone = True
            raise Gone from None
        if error is not None:
            raise error
        return value

    def serve(self) -> None:
        with suppress(Gone):
            while True:
                self._answer(self._receive())

    def lend(self, value: Any) -> int:
        self.lent[id(value)] = value
        return id(value)

    def describe_error(self, error: BaseException) -> tuple[Lineage, str, str]:
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename[:6] != "<_pair"
        ]
        lines = [*traceback.format_list(frames), *traceback.format_exception_only(error)]
        return lineage(type(error)), str(error), "".join(lines)[-_TRACEBACK_CHARS:]

    def rebuild_error(self, descent: Lineage, message: str, trace: str) -> Exception:
        """No constructor is run, since a class may want more than a message."""
        stand_in: Any = type(descent[0][1], (self.error_class(descent),), {"__str__": lambda _: str(message)})
        error: Exception = stand_in.__new__(stand_in)
        error.args = (message,)
        vars(error)["remote_trace"] = str(trace) or f"{descent[0][1]}: {message}"
        return error

    def error_class(self, descent: Lineage) -> type[Exception]:
        """Always an ordinary Exception, so that a SystemExit there ends nothing here."""
        kind: type[Exception] = Exception
        for module, name in reversed(descent):
            is_shared = module in sys.modules and module not in ("solution", "tests") and "Group" not in name
            real = vars(sys.modules[module]).get(name) if is_shared else None
            if type(real) is type and issubclass(real, Exception):
                kind = real
            elif module != "builtins":
                kind = self._errors.setdefault((module, name), type(name, (kind,), {}))
        return kind

    def _answer(self, message: list[Any]) -> None:
        try:
            _, operation, arguments = message
            reply = ["return", self.encode(self.operations[operation](*self.decode(arguments)))]
        except Gone:
            raise
        except BaseException as error:
            reply = ["raise", self.encode(self.describe_error(error))]
        self._send(reply)

    def _send(self, message: list[Any]) -> None:
        try:
            if self.gone:
                raise BrokenPipeError
            self._stream.write(json.dumps(message).encode() + b"\n")
            self._stream.flush()
        except OSError:
            self.gone = True
            raise Gone from None

    def _receive(self) -> list[Any]:
        with suppress(OSError, ValueError, RecursionError):
            message = json.loads(self._stream.readline())
            if isinstance(message, list) and len(message) > 1:
                return message
        self.gone = True
        raise Gone


def lineage(kind: type) -> Lineage:
    return [[each.__module__, each.__name__] for each in kind.__mro__]


def random_states() -> tuple[Any, Any]:
    numpy_random = sys.modules.get("numpy.random")
    return random.getstate(), numpy_random and numpy_random.get_state()


def set_random_states(states: tuple[Any, Any] | None) -> None:
    if states:
        random.setstate(states[0])
        if states[1] and "numpy.random" in sys.modules:
            sys.modules["numpy.random"].set_state(states[1])
