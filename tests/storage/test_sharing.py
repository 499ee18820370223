"""What processes share through Redis, apart from jobs: the cache and providers' rate limits."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from sgieval import Grader
from sgieval.judge import loop
from sgieval.settings import load_settings
from sgieval.storage import paces
from sgieval.tools.pace import Pace
from tests.samples import judged
from tests.scripted_judge import Refuse, approve


class Forgetful(dict):
    def __setitem__(self, *_):
        pass


@pytest.fixture(params=["one process", "redis"])
def sharing(request, monkeypatch):
    """With Redis, Graders share nothing else, as if each were on its own machine."""
    if request.param == "redis":
        request.getfixturevalue("redis")
        monkeypatch.setattr(paces, "_free_at", Forgetful())


def test_a_reply_that_one_machine_paid_for_is_free_on_another(redis, judge, grade, monkeypatch, tmp_path):
    assert grade(judged()).usage.model_calls == 1
    monkeypatch.setenv("SGIEVAL_HOME", str(tmp_path / "elsewhere"))
    assert (grade(judged()).score, len(judge.requests)) == (1, 1)
    assert [round(redis.client.ttl(key) / 86400) for key in redis.client.keys("sgieval:reply:*")] == [7]


def test_grading_goes_on_while_redis_is_down(redis, judge, grade, caplog):
    redis.kill()
    assert grade(judged()).score == 1
    assert "without the cache" in caplog.text and redis.password not in caplog.text


def test_graders_keep_to_one_rate_together(sharing, judge, monkeypatch):
    monkeypatch.setenv("SGIEVAL_JUDGE_RPM", "240")
    graders = [Grader(), Grader()]
    for number, grader in enumerate(graders):
        grader.grade(judged(number))
    started = time.monotonic()
    with ThreadPoolExecutor() as pool:
        list(pool.map(Grader.grade_many, graders, [map(judged, range(n, n + 4)) for n in (10, 20)]))
    assert time.monotonic() - started >= 7 * 0.25


def test_a_pause_that_a_provider_asks_of_one_grader_is_kept_by_all(sharing, judge, monkeypatch):
    monkeypatch.setenv("SGIEVAL_JUDGE_RETRIES", "0")
    one, other = Grader(), Grader()
    times = []
    judge.script = lambda request: (
        times.append(time.monotonic())
        or (Refuse(429, headers={"Retry-After": "1.5"}) if len(times) == 1 else approve(request))
    )
    assert (one.grade(judged(1)).status, other.grade(judged(2)).status) == ("error", "graded")
    assert times[1] - times[0] >= 1.5


def test_sole_turns_never_overlap_and_keep_their_gap(sharing, tmp_path):
    spans = []

    async def visit():
        async with Pace(paces.open_paces(load_settings()), tmp_path, lambda: None).sole_turn(600, 0.1):
            started = time.monotonic()
            await asyncio.sleep(0.1)
            spans.append((started, time.monotonic()))

    for future in [loop.submit(visit()) for _ in range(3)]:
        future.result(120)
    assert all(later[0] - earlier[1] >= 0.099 for earlier, later in pairwise(spans))
