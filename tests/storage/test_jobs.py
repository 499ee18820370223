"""The contract of the store of jobs. Every test runs against SQLite and against Redis."""

import asyncio
import inspect
import sqlite3
import subprocess
import sys
import time
import uuid

import pytest

from sgieval.errors import LaterFormat, StoreDown
from sgieval.settings import load_settings
from sgieval.storage.choice import open_jobs
from sgieval.storage.jobs import Entry, Job
from sgieval.storage.replies import open_cache


class Store:
    """The store's methods, made blocking."""

    def __init__(self, runner, **settings):
        self.run, self.jobs = runner.run, open_jobs(load_settings(**settings))

    def __getattr__(self, name):
        method = getattr(self.jobs, name)
        assert inspect.iscoroutinefunction(method)
        return lambda *arguments: self.run(method(*arguments))

    def add(self, count=3, lane="batch", owner="ada", key=None, room=1000):
        job = Job(id=uuid.uuid4().hex, owner=owner, lane=lane, total=count, accepted=time.time(), digest="d")
        for start in range(0, count, 2):
            self.stage(job.id, start, [b"row %d \xc2\xb5" % n for n in range(start, min(count, start + 2))])
        return self.admit(job, key, room)

    def grade(self, job, number, status="graded", text=None):
        return self.finish(job.id, number, text or b"%s %d" % (status.encode(), number), status, {"n": 1})


@pytest.fixture(params=["sqlite", "redis"])
def reopen(request):
    if request.param == "redis":
        request.getfixturevalue("redis")
    with asyncio.Runner() as runner:
        stores = []
        yield lambda **settings: stores.append(Store(runner, **settings)) or stores[-1]
        for store in stores:
            store.aclose()


def test_a_job_exists_only_once_it_is_admitted_and_then_for_every_connection(reopen):
    store = reopen()
    store.stage("staged", 0, [b"row"])
    assert (store.find("staged"), store.begin("staged", 0, 9), store.read("staged", 0, 9)) == (None, None, [])
    assert store.unfinished("batch", None) == []
    store.discard("staged")
    with pytest.raises(StoreDown):
        store.admit(Job(id="staged", owner="ada", lane="batch", total=1, accepted=0), None, 9)

    job = store.add(5)
    store.discard(job.id)
    other = reopen()
    assert (other.find(job.id), other.depths()) == (job, {"single": 0, "batch": 5})
    assert (other.waiting(job.id, 1, 3), other.begin(job.id, 4, 0).row) == ([1, 2, 3], "row 4 µ".encode())


def test_of_grades_that_race_exactly_one_is_kept_and_counted(reopen):
    one, other = reopen(), reopen()
    job = one.add(1, "single")

    async def race():
        return await asyncio.gather(
            *(
                each.jobs.finish(job.id, 0, b"%d" % n, "graded", {"n": 0.5})
                for n, each in enumerate([one, other] * 5)
            )
        )

    kept = one.run(race())
    assert (sum(kept), one.read(job.id, 0, 9)) == (1, [Entry(b"%d" % kept.index(True), None)])
    assert (one.find(job.id).statuses, one.find(job.id).status) == ({"graded": 1}, "finished")
    assert (one.count({"m": 2}), one.depths()["single"]) == ({"n": 0.5, "m": 2}, 0)
    assert (one.begin(job.id, 0, 9), one.unfinished("single", None)) == (None, [])


def test_results_are_read_in_order_up_to_the_first_gap(reopen):
    store = reopen()
    job = store.add(12)
    for number in (11, 10, 2, 0):
        store.grade(job, number)
    assert [entry.grade for entry in store.read(job.id, 0, 99)] == [b"graded 0"]
    assert [entry.grade for entry in store.read(job.id, 10, 99)] == [b"graded 10", b"graded 11"]
    assert store.waiting(job.id, 0, 3) == [1, 3, 4]


def test_a_key_belongs_to_its_owner_and_needs_no_room_the_second_time(reopen):
    store = reopen()
    first = store.add(key="k")
    assert store.add(key="k", room=0) == first
    assert len({first.id, store.add(key="k", owner="bo").id, store.add().id, store.add().id}) == 4
    assert store.depths()["batch"] == 12


def test_each_lane_has_its_own_room(reopen):
    store = reopen()
    job = store.add(3, room=3)
    assert (store.add(1, room=3), bool(store.add(1, "single", room=3))) == (None, True)
    store.grade(job, 0, "error")
    later = store.add(1, room=3)
    assert (store.retry(job.id, 3), store.find(job.id).statuses) == (False, {"error": 1})
    assert (store.unfinished("batch", None), store.unfinished("batch", 1)) == ([job.id, later.id], [job.id])


def test_only_an_attempt_that_began_and_never_ended_is_a_loss(reopen):
    store = reopen()
    job = store.add()
    assert [store.begin(job.id, 0, 1).losses for _ in range(4)] == [0, 1, 2, 2]
    store.release(job.id, 0)
    store.release(job.id, 1)
    assert [store.begin(job.id, number, 9).losses for number in (0, 1)] == [1, 0]


def test_cancelling_freezes_a_job_and_retrying_takes_up_its_errors_and_the_rest(reopen):
    store = reopen()
    job = store.add(4)
    store.begin(job.id, 1, 9), store.begin(job.id, 2, 9)
    store.grade(job, 0), store.grade(job, 1, "error"), store.grade(job, 3, "invalid")
    store.cancel(job.id), store.cancel(job.id)
    cancelled = store.find(job.id)
    assert (cancelled.status, cancelled.done, store.depths()["batch"]) == ("cancelled", 3, 0)
    assert (store.grade(job, 2), store.begin(job.id, 2, 9), store.waiting(job.id, 0, 9)) == (False, None, [])
    assert store.read(job.id, 1, 2) == [Entry(b"error 1", None), Entry(None, "row 2 µ".encode())]
    store.keep_summary(cancelled, b"figures")
    assert store.summary(cancelled) == b"figures"

    assert store.retry(job.id, 2) and store.retry(job.id, 2)
    store.keep_summary(cancelled, b"too late")
    assert (store.waiting(job.id, 0, 9), store.depths()["batch"]) == ([1, 2], 2)
    assert [store.begin(job.id, number, 9).losses for number in (1, 2)] == [0, 0]
    assert store.grade(job, 1) and store.grade(job, 2)
    store.cancel(job.id)
    finished = store.find(job.id)
    assert (finished.status, finished.statuses) == ("finished", {"graded": 3, "invalid": 1})
    assert store.summary(finished) is None


def test_a_job_expires_whole_after_its_end_and_never_before(reopen, request, tmp_path):
    store = reopen(keep_days=3 / 86400)
    ended, cancelled, running, retried = store.add(1, key="k"), store.add(), store.add(), store.add(1)
    store.grade(running, 0), store.grade(retried, 0, "error")
    store.retry(retried.id, 99)
    store.grade(ended, 0), store.cancel(cancelled.id)
    time.sleep(3.1)
    assert [bool(store.find(job.id)) for job in (ended, cancelled, running, retried)] == [
        False,
        False,
        True,
        True,
    ]
    assert (store.read(ended.id, 0, 1), store.begin(retried.id, 0, 0).losses) == ([], 0)
    assert store.add(1, key="k").id != ended.id
    store.tidy()
    if "redis" in request.node.name:
        left = str(request.getfixturevalue("redis").client.keys())
    else:
        left = "".join(sqlite3.connect(tmp_path / "home/jobs.sqlite3").iterdump())
    assert [job.id in left for job in (ended, cancelled, running)] == [False, False, True]


def test_a_later_format_is_refused(reopen, request, tmp_path):
    (earlier := reopen()).check()
    if "redis" in request.node.name:
        assert request.getfixturevalue("redis").client.getset("sgieval:format", 2) == b"1"
        with pytest.raises(StoreDown, match="later sgieval"):
            earlier.add()
    else:
        sqlite3.connect(tmp_path / "home/jobs.sqlite3").execute("PRAGMA user_version = 2")
    with pytest.raises(LaterFormat, match="Upgrade sgieval"):
        reopen().check()


def test_a_full_redis_takes_no_new_job_and_still_ends_and_shows_those_that_it_has(redis):
    with asyncio.Runner() as runner:
        store = Store(runner)
        store.check()
        job = store.add()
        for share in (1.15, 0.5):
            redis.client.config_set("maxmemory", int(redis.client.info()["used_memory"] * share))
            with pytest.raises(StoreDown, match="maxmemory"):
                store.add()
        store.check()
        assert store.begin(job.id, 0, 0) and store.grade(job, 0)
        store.cancel(job.id)
        assert (len(store.read(job.id, 0, 9)), store.count({"n": 1})) == (3, {"n": 2})


def test_the_cache_is_shared(reopen):
    open_cache(load_settings()).put("key", "µ")
    assert [open_cache(load_settings()).get(key) for key in ("key", "other")] == ["µ", None]


def test_servers_that_share_a_home_take_only_the_jobs_of_one_that_has_ended():
    code = """if True:
        import asyncio
        from tests.storage.test_jobs import Store
        print(Store(asyncio.Runner()).add().id, flush=True)
        input()"""
    command = [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path}\n{code}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as other:
        job_id = other.stdout.readline().strip()
        with asyncio.Runner() as runner:
            store = Store(runner)
            assert (store.find(job_id).total, store.unfinished("batch", None)) == (3, [])
            other.communicate("\n")
            assert store.unfinished("batch", None) == [job_id]
