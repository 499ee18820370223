"""10,000 rows through kills and restarts, against an undisturbed run. It needs redis-server.

Usage: python -m benchmarks.chaos [ROWS]
"""

import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack

from sgieval import Grader
from tests.processes import Redis, Server, Worker, comparable
from tests.samples import judged, ruled
from tests.scripted_judge import ScriptedJudge, by_number, number_of

ROWS = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
JUDGE_SECONDS = 0.2
PATIENCE_SECONDS = 1200


def reach(server, batch, share):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while server.done(batch) < share * ROWS:
        assert time.monotonic() < deadline, server.get(batch).text
        time.sleep(0.2)


def on_redis(rows, start, folder):
    redis = start(Redis(folder))
    os.environ["SGIEVAL_REDIS_URL"] = redis.url
    workers, server = [start(Worker()) for _ in range(3)], start(Server())
    batch = server.batch(rows)
    reach(server, batch, 0.15)
    workers[0].kill()
    reach(server, batch, 0.35)
    server.kill()
    server = start(Server())
    reach(server, batch, 0.6)
    redis.kill()
    time.sleep(5)
    assert server.get("/readyz").status_code == server.get(batch).status_code == 503
    redis.start()
    del os.environ["SGIEVAL_REDIS_URL"]
    return server, batch


def embedded(rows, start, _):
    server = start(Server())
    batch = server.batch(rows)
    for share in (0.25, 0.6):
        reach(server, batch, share)
        server.kill()
        server = start(Server())
    return server, batch


def main():
    for name in [name for name in os.environ if name.startswith("SGIEVAL_")]:
        del os.environ[name]
    judge = ScriptedJudge()
    judge.script = lambda request: time.sleep(JUDGE_SECONDS) or by_number(request)
    os.environ["SGIEVAL_JUDGES"] = f"openai:scripted@{judge.url}"
    rows = [judged(n) if n % 2 else ruled(n) for n in range(ROWS)]
    expected = None
    for disturb in (None, on_redis, embedded):
        with ExitStack() as stack:
            os.chdir(folder := stack.enter_context(tempfile.TemporaryDirectory()))
            os.environ["SGIEVAL_HOME"], started = folder, time.monotonic()
            judge.requests.clear()
            if disturb is None:
                expected = comparable(grade.model_dump() for grade in Grader().grade_many(rows))
                continue
            server, batch = disturb(rows, lambda each: stack.callback(each.kill) and each, folder)
            reach(server, batch, 1)
            grades, asked = comparable(server.results(batch)), Counter(map(number_of, judge.requests))
            equal = sum(grade == wanted for grade, wanted in zip(grades, expected, strict=True))
            stored = server.metric("grades_total")
            print(
                f"{disturb.__name__}: {equal:,} of {ROWS:,} Grades equal, {stored:,.0f} stored, "
                f"{asked.total() - len(asked)} of {len(asked):,} calls repeated, "
                f"{time.monotonic() - started:.0f} s"
            )
            assert equal == stored == ROWS


if __name__ == "__main__":
    main()
