"""Messages: JSON, after its length in eight bytes."""

import json
from collections.abc import Callable
from typing import Any

_CHUNK = 2**20
_MAX_BYTES = 2**31


def pack(message: object) -> bytes:
    body = json.dumps(message).encode()
    return len(body).to_bytes(8, "big") + body


def write_all(write: Callable[[memoryview], int], data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[write(rest) :]


def receive(read: Callable[[int], bytes]) -> Any:
    """It reads no byte past the message, since the next may be a secret."""
    size = int.from_bytes(_exactly(read, 8), "big")
    if size > _MAX_BYTES:
        raise EOFError("what came is not a message")
    return json.loads(_exactly(read, size))


def _exactly(read: Callable[[int], bytes], size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        chunk = read(min(_CHUNK, size - len(data)))
        if not chunk:
            raise EOFError
        data += chunk
    return data
