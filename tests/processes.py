"""Real servers, workers and Redis, each in a process that a test can kill."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import redis

from tests.forking import Fork
from tests.samples import jsonl
from tests.waiting import wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Process:
    def __init__(self, *command, env=None):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = self._start(list(map(str, command)), env)

    def _start(self, command, env):
        return subprocess.Popen(command, stdout=self._log, stderr=self._log, env=env)

    @property
    def log(self):
        return Path(self._log.name).read_text()

    @property
    def lines(self):
        return [json.loads(line) for line in self.log.splitlines()]

    @property
    def is_alive(self):
        return self.process.poll() is None

    def says(self, pattern):
        return wait_until(lambda: re.search(pattern, self.log) or self._lives())[0]

    def _lives(self):
        assert self.is_alive, self.log

    def kill(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()

    def terminate(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(120)


class _Service(Process):
    def _start(self, arguments, env):
        """A fork would not see another path, and a benchmark is to time the real start."""
        if env or "PYTHONPATH" in os.environ or "PYTEST_CURRENT_TEST" not in os.environ:
            return super()._start([sys.executable, "-m", "sgieval", *arguments], env)
        return Fork(arguments, self._log.name)


class Worker(_Service):
    def __init__(self, *options, env=None):
        super().__init__("worker", *options, env=env)


class Server(_Service, httpx.Client):
    """`sgieval serve`, and a client for it."""

    def __init__(self, port=0, env=None):
        Process.__init__(self, "serve", "--port", port, env=env)
        self.url = self.says(r"http://[\d.:]+")
        self.port = int(self.url.rpartition(":")[2])
        httpx.Client.__init__(self, base_url=self.url, timeout=120, trust_env=False)

    def batch(self, rows, **options):
        """The path of a new batch."""
        reply = self.post("/batches", content=jsonl(rows), **options)
        assert reply.status_code == 202, reply.text
        return reply.headers["location"]

    def done(self, batch):
        return self.get(batch).json().get("done", 0)

    def results(self, batch):
        return [json.loads(line) for line in self.get(f"{batch}/results").content.splitlines()]

    def finish(self, batch):
        wait_until(lambda: self.get(batch).json().get("status") == "finished")
        return self.results(batch)

    def metric(self, name):
        """The sum over the samples that start so."""
        lines = self.get("/metrics").text.splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(f"sgieval_{name}"))


class Redis:
    """With the persistence of the Compose file."""

    password = "a-password-for-redis"

    def __init__(self, folder):
        self._folder, self._port = folder, free_port()
        self.url = f"redis://:{self.password}@127.0.0.1:{self._port}/0"
        self.client = redis.Redis.from_url(self.url)
        self.start()

    def start(self):
        options = f"--bind 127.0.0.1 --port {self._port} --appendonly yes --appendfsync always"
        self.server = Process(
            "redis-server", *options.split(), "--dir", self._folder, "--requirepass", self.password
        )
        self.server.says("Ready to accept")

    def kill(self):
        self.server.kill()
        with suppress(redis.RedisError):
            self.client.close()


def comparable(grades):
    """Without what a grade cost, which a reply from the cache lowers."""
    return [{name: value for name, value in grade.items() if name != "usage"} for grade in grades]
