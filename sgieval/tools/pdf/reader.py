"""`PdfReader`: a few warm workers, each killed if a file holds it too long."""

import asyncio
import base64
import hashlib
import os
import subprocess
import sys
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import psutil

from sgieval import limits
from sgieval.errors import Outage
from sgieval.tools.clock import queue_for, queueing
from sgieval.tools.memo import Memo
from sgieval.tools.sandbox.runner.wire import pack, receive, write_all

T = TypeVar("T")

_WORKERS = 2
"""Each holds about 300 MiB once its layout model is loaded."""
_START_SECONDS = 120
_PATIENCE = 8
"""How many times its limit of processor time a request may take by the clock."""
_PASSED_ON = ("PATH", "HOME", "LD_LIBRARY_PATH", "SYSTEMROOT", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
"""No key is among them."""


class UnreadablePdf(Exception):
    """The file is at fault. The message follows its name: "is encrypted"."""


@dataclass(frozen=True)
class Pdf:
    data: bytes

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


@dataclass(frozen=True, kw_only=True)
class Survey:
    title: str
    made: str | None
    """The day on which the file was made."""
    outline: Sequence[tuple[int, str]]
    pages: Sequence[str]
    repaired: bool

    @property
    def is_scanned(self) -> bool:
        return not any(page.strip() for page in self.pages)


def is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024]


class PdfReader:
    def __init__(self, memo: Memo) -> None:
        self._memo = memo
        self._slots = asyncio.Semaphore(_WORKERS)
        self._idle: list[_Worker] = []

    async def survey(self, pdf: Pdf) -> Survey:
        return await self._ask(pdf, "survey", 0, lambda value: Survey(**value))

    async def text(self, pdf: Pdf, page: int) -> str:
        """Pages count from 1."""
        return await self._ask(pdf, "text", page, str)

    async def picture(self, pdf: Pdf, page: int) -> str:
        return await self._ask(pdf, "picture", page, str)

    async def _ask(self, pdf: Pdf, want: str, page: int, read: Callable[[Any], T]) -> T:
        async def make() -> Any:
            async with queue_for(self._slots):
                # A worker can be killed from outside, so a file is blamed only if it brings down two.
                for _ in range(2):
                    with suppress(OSError, EOFError):
                        return await self._exchange({"want": want, "page": page}, pdf)
            return {"problem": "is broken or too large: the PDF reader crashes on it"}

        reply = await self._memo.recall(("pdf", 1, pdf.digest, want, page), make, dict)
        if "problem" in reply:
            raise UnreadablePdf(reply["problem"])
        return read(reply["value"])

    async def _exchange(self, request: dict[str, Any], pdf: Pdf) -> Any:
        worker, seconds = await self._take(), limits.MAX_PDF_SECONDS
        used, request = worker.processor_seconds, {**request, "seconds": seconds * _PATIENCE}
        reading = asyncio.ensure_future(asyncio.to_thread(worker.exchange, request, pdf.data))
        try:
            for _ in range(_PATIENCE):
                if (await asyncio.wait([reading], timeout=seconds))[0]:
                    reply = reading.result()
                    self._idle.append(worker)
                    return reply
                # A busy machine is not the file's fault.
                if worker.processor_seconds - used > seconds * 0.9:
                    return {"problem": f"takes longer than {seconds:g} s to read"}
            raise Outage("pdf_reader_failed", "The PDF reader got too little processor time.", retryable=True)
        finally:
            if worker not in self._idle:
                reading.cancel()
                worker.close()

    async def _take(self) -> "_Worker":
        while self._idle:
            if (worker := self._idle.pop()).is_alive:
                return worker
        try:
            with queueing():
                async with asyncio.timeout(_START_SECONDS):
                    return await asyncio.to_thread(_Worker)
        except (OSError, EOFError):
            message = 'The PDF reader did not start. See why with: python -c "import pymupdf"'
            raise Outage("pdf_reader_failed", message, retryable=True) from None


class _Worker:
    def __init__(self) -> None:
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        environment |= {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", "sgieval.tools.pdf.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=environment,
            start_new_session=True,
        )
        self.close = weakref.finalize(self, _kill, process, os.getpid())
        assert process.stdin and process.stdout
        self._write, self._read = process.stdin.write, process.stdout.read
        receive(self._read)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def processor_seconds(self) -> float:
        try:
            return float(sum(psutil.Process(self._process.pid).cpu_times()[:2]))
        except psutil.Error as error:
            raise EOFError from error

    def exchange(self, request: dict[str, Any], data: bytes) -> Any:
        write_all(self._write, pack({**request, "data": base64.b64encode(data).decode()}))
        return receive(self._read)


def _kill(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:  # A forked child must leave its parent's workers alone.
        process.kill()
        process.wait()
