import json
import os
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from sgieval import Grader
from sgieval.cli.main import app
from tests.loopback import Site
from tests.machine import require
from tests.processes import Redis, Server, Worker
from tests.scripted_judge import ScriptedJudge

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell starts a background job deaf to Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's keys, cache or .env."""
    for name in list(os.environ):
        if name.startswith(
            ("SGIEVAL_", "OPENAI_", "E2B_", "ANTHROPIC_", "LANGSMITH_", "LANGCHAIN_", "TAVILY_", "OPENALEX_")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SGIEVAL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SGIEVAL_SANDBOX", "local")
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def judge(monkeypatch):
    """A scripted judge, configured as the only juror."""
    server = ScriptedJudge()
    monkeypatch.setenv("SGIEVAL_JUDGES", "openai:scripted")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.origin)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def grade():
    """Grade one row with a new Grader, which reads the settings as the test has left them."""
    return lambda row: Grader().grade(row)


@pytest.fixture(scope="session")
def graders():
    """A Grader with no judge for each sandbox, shared so that its interpreters stay warm."""
    made = {}

    def get(backend="local"):
        require(backend)
        if backend not in made:
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("SGIEVAL_SANDBOX", backend)
                made[backend] = Grader(judges=[])
        return made[backend]

    return get


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str

    @property
    def grades(self):
        return [json.loads(line) for line in self.stdout.split("\n") if line]


@pytest.fixture
def cli():
    def run(*arguments):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
        return Run(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def grade_file(cli):
    """Run `sgieval grade` on a file with this content."""

    def run(content, *options, name="rows.jsonl"):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("grade", name, *options)

    return run


@pytest.fixture
def started():
    """What is added to this list is killed after the test."""
    processes = []
    yield processes
    for process in processes:
        process.kill()


@pytest.fixture
def serve(started):
    """Start `sgieval serve` with the settings as the test has left them."""
    return lambda *options: started.append(Server(*options)) or started[-1]


@pytest.fixture
def work(started):
    """Start `sgieval worker`."""
    return lambda *options: started.append(Worker(*options)) or started[-1]


@pytest.fixture
def redis(started, tmp_path, monkeypatch):
    """A Redis of the test's own, configured as the store."""
    require("redis")
    started.append(server := Redis(tmp_path))
    monkeypatch.setenv("SGIEVAL_REDIS_URL", server.url)
    return server


@pytest.fixture
def sites():
    """Start servers on loopback, each answering from a function of the request."""
    started = []

    def start(answer, host="127.0.0.1"):
        started.append(Site(answer, host))
        return started[-1]

    yield start
    for site in started:
        site.shutdown()
        site.server_close()
