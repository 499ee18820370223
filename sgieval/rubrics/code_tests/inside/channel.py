"""Calls between the two processes. Either may call the other while it waits for an answer."""

import builtins
import json
import socket
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from .values import decode, encode

_DESCRIPTOR = 3
_TRACEBACK_CHARS = 1500


class Gone(BaseException):
    """The other process has ended, or broken the protocol."""


class Channel:
    operations: Mapping[str, Callable[..., Any]]
    """All that the other process may ask of this one."""

    def __init__(self) -> None:
        self._stream = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, _DESCRIPTOR).makefile("rwb")
        self._lent: dict[int, Any] = {}
        self.gone = False

    def ask(self, operation: str, *arguments: Any) -> Any:
        self._send(["ask", operation, self._encode(arguments)])
        while (message := self._receive())[0] == "ask":
            self._answer(message)
        try:
            outcome, value = message[0], self._decode(message[1])
            error = self.rebuild_error(*value) if outcome == "raise" else None
        except Exception:
            self.gone = True
            raise Gone from None
        if error:
            raise error
        return value

    def serve(self) -> None:
        with suppress(Gone):
            while True:
                self._answer(self._receive())

    def lend(self, value: Any) -> int:
        self._lent[id(value)] = value
        return id(value)

    def encode_other(self, value: Any) -> list[Any]:
        raise NotImplementedError

    def decode_other(self, data: list[Any]) -> Any:
        raise NotImplementedError

    def describe_error(self, error: BaseException) -> tuple[Any, ...]:
        """Its class's name, the nearest built-in class, its message and its traceback."""
        base = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename[:6] != "<_pair"
        ]
        lines = [*traceback.format_list(frames), *traceback.format_exception_only(error)]
        return type(error).__name__, base.__name__, str(error), "".join(lines)[-_TRACEBACK_CHARS:]

    def rebuild_error(self, name: str, base: str, message: str, trace: str) -> BaseException:
        error = self.error_class(name, base)(message)
        error.remote_trace = str(trace)  # type: ignore[attr-defined]
        return error

    def error_class(self, name: str, base: str) -> type[Exception]:
        """Always an ordinary Exception, so that a SystemExit there ends nothing here."""
        kind = getattr(builtins, base, None)
        is_ordinary = isinstance(kind, type) and issubclass(kind, Exception) and "Group" not in base
        if is_ordinary and issubclass(kind, UnicodeError):  # type: ignore[arg-type]
            return UnicodeError  # Its subclasses cannot be made from a message alone.
        return kind if is_ordinary else RuntimeError  # type: ignore[return-value]

    def _answer(self, message: list[Any]) -> None:
        try:
            _, operation, arguments = message
            reply = ["return", self._encode(self.operations[operation](*self._decode(arguments)))]
        except Gone:
            raise
        except BaseException as error:
            reply = ["raise", self._encode(self.describe_error(error))]
        self._send(reply)

    def _encode(self, value: Any) -> Any:
        return encode(value, self.encode_other)

    def _decode(self, data: Any) -> Any:
        return decode(
            data, lambda other: self._lent[other[1]] if other[0] == "yours" else self.decode_other(other)
        )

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
