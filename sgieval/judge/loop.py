"""The one event loop on which all grading runs.

Connections and limits belong to the loop that made them. With a loop of its own, a Grader can be shared by
threads, by a notebook whose loop is busy, and by successive `asyncio.run` calls, and it never holds up a
server's loop.
"""

import asyncio
import contextvars
import os
import sys
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

_loops: dict[int, asyncio.AbstractEventLoop] = {}
"""By process, since a forked child inherits the loop but not the thread that runs it."""


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    loop = _loops.get(os.getpid())
    if loop is None:
        new = asyncio.new_event_loop()
        loop = _loops.setdefault(os.getpid(), new)
        if loop is new:
            threading.Thread(target=loop.run_forever, name="sgieval", daemon=True).start()
        else:
            new.close()
    context = contextvars.copy_context()
    # Called from a node of another graph, ours would become a part of it and write to its checkpoints.
    if config := getattr(
        sys.modules.get("langchain_core.runnables.config"), "var_child_runnable_config", None
    ):
        context.run(config.set, None)
    return context.run(asyncio.run_coroutine_threadsafe, work, loop)


def run(work: Coroutine[Any, Any, T]) -> T:
    future = submit(work)
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, judge calls must not go on being paid for.


async def arun(work: Coroutine[Any, Any, T]) -> T:
    """As `run`, from another event loop."""
    return await asyncio.wrap_future(submit(work))
