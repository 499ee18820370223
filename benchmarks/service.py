"""The service's two speed targets, each against a baseline from the same run. The second needs redis-server.

Rule-only `POST /grade` is set against a FastAPI route that echoes the same body, on the same uvicorn.
Three workers are set against one, with a judge so slow that it is the limit.
"""

import asyncio
import json
import os
import re
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import count
from statistics import median

from benchmarks.result import Result
from tests.processes import Process, Redis, Server, Worker, free_port
from tests.samples import judged
from tests.scripted_judge import ScriptedJudge, approve
from tests.waiting import wait_until

CONNECTIONS, SECONDS, ROUNDS = 16, 3, 5
JUDGE_SECONDS, CONCURRENCY, ROWS = 1, 8, 480
ANSWERS = {
    "a number": lambda n: (f"Adding them up, the answer is {n}.", f"{n}"),
    "a quantity in other units": lambda n: (f"So it is {n}00 J/mol.", f"{n / 10} kJ/mol"),
}
ECHO = """
import sys, uvicorn
from fastapi import FastAPI
app = FastAPI()

@app.post("/grade")
async def echo(body: dict):
    return body

uvicorn.run(app, port=int(sys.argv[1]), access_log=False)
"""

numbers = count(1)


async def rate(port, answer, seconds):
    """Every request is different. The client is bare, so that it is not the limit."""

    async def connection():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        answered = 0
        while time.perf_counter() < started + seconds:
            response, reference = answer(next(numbers))
            row = {"rubric": "answer", "question": "How much?", "response": response, "reference": reference}
            body = json.dumps(row)
            writer.write(
                "POST /grade HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            head = await reader.readuntil(b"\r\n\r\n")
            reply = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            assert b" 200 " in head and json.loads(reply).get("score", 1) == 1, reply
            answered += 1
        writer.close()
        return answered

    started = time.perf_counter()
    total = sum(await asyncio.gather(*(connection() for _ in range(CONNECTIONS))))
    return total / (time.perf_counter() - started)


def requests_a_second(stack):
    echo, server = Process(sys.executable, "-c", ECHO, port := free_port()), Server()
    stack.callback(echo.kill), stack.callback(server.kill)
    echo.says("running on")
    for name, answer in ANSWERS.items():
        asyncio.run(rate(server.port, answer, SECONDS))
        pairs = [
            [asyncio.run(rate(each, answer, SECONDS)) for each in (server.port, port)] for _ in range(ROUNDS)
        ]
        ours, bare = map(median, zip(*pairs, strict=True))
        yield Result(
            work=f"`POST /grade`, {name}",
            unit="/s",
            ours=ours,
            against="A bare FastAPI echo",
            baseline=bare,
            at_least=0.25,
        )


def scaling(stack):
    judge, redis = ScriptedJudge(), Redis(stack.enter_context(tempfile.TemporaryDirectory()))
    stack.callback(redis.kill)
    judge.script = lambda request: time.sleep(JUDGE_SECONDS) or approve(request)
    os.environ.update(
        SGIEVAL_REDIS_URL=redis.url,
        SGIEVAL_JUDGES=f"openai:scripted@{judge.url}",
        SGIEVAL_CONCURRENCY=str(CONCURRENCY),
    )
    server, rates = Server(), []
    stack.callback(server.kill)

    def run(rows):
        started = time.perf_counter()
        grades = server.finish(server.batch(judged(next(numbers)) for _ in range(rows)))
        assert [grade["usage"]["model_calls"] for grade in grades] == [1] * rows
        return rows / (time.perf_counter() - started)

    for added, workers in ((1, 1), (2, 3)):
        for _ in range(added):
            stack.callback(Worker().kill)
        wait_until(lambda: server.metric("workers") == workers)  # noqa: B023
        run(workers * CONCURRENCY * 3)  # Each worker loads the judge.
        rates.append(run(ROWS))
    work = f"Three workers, a judge at {JUDGE_SECONDS} s, {CONCURRENCY} in flight each"
    yield Result(
        work=work, unit="rows/s", ours=rates[1], against="One worker", baseline=rates[0], at_least=2.7
    )


def results():
    for part in (requests_a_second, scaling):
        with ExitStack() as stack:
            yield from part(stack)
