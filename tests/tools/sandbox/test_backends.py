"""What is particular to each backend, and how one is chosen."""

import json
import os
import subprocess
import sys
import uuid
import venv
from pathlib import Path

import docker
import pytest

from sgieval import Grader
from sgieval.tools.sandbox.docker import LABEL
from tests.e2b_stand_in import KEY, E2BStandIn
from tests.machine import IMAGE, require
from tests.samples import jsonl
from tests.waiting import wait_until

ROW = {"rubric": "code_tests", "response": "x = 1", "reference": "assert x == 1"}


@pytest.fixture
def own_image(monkeypatch):
    """Another name for the image, by which this test can tell its own containers."""
    require("docker")
    client, name = docker.from_env(), f"sgieval-test:{uuid.uuid4().hex}"
    client.images.get(IMAGE).tag(name)
    monkeypatch.setenv("SGIEVAL_SANDBOX", "auto")
    monkeypatch.setenv("SGIEVAL_SANDBOX_IMAGE", name)

    def containers():
        listed = client.containers.list(all=True, filters={"label": LABEL}, ignore_removed=True)
        return [each for each in listed if each.attrs["Config"]["Image"] == name]

    yield containers
    client.images.remove(name, force=True)


def test_containers_are_locked_down_and_die_with_a_killed_service(own_image):
    row = {**ROW, "response": "import time; time.sleep(200)", "params": {"timeout": 300}}
    Path("rows.jsonl").write_text(jsonl([row]))
    with subprocess.Popen([sys.executable, "-m", "sgieval", "grade", "rows.jsonl"]) as service:
        try:
            (container,) = wait_until(lambda: [each for each in own_image() if each.status == "running"])
        finally:
            service.kill()
    host = container.attrs["HostConfig"]
    assert (host["NetworkMode"], host["ReadonlyRootfs"], host["CapDrop"]) == ("none", True, ["ALL"])
    assert container.attrs["Config"]["User"] == "65534:65534"
    assert min(host["Memory"], host["NanoCpus"], host["PidsLimit"]) > 0
    wait_until(lambda: not own_image())


def test_a_finished_run_leaves_no_container(own_image):
    command = [sys.executable, "-m", "sgieval", "grade", "-"]
    run = subprocess.run(command, input=jsonl([ROW] * 3), capture_output=True, text=True, check=True)
    assert {json.loads(line)["provenance"]["sandbox"] for line in run.stdout.splitlines()} == {"docker"}
    assert own_image() == []


def test_auto_takes_docker_only_if_its_image_is_there(grade, monkeypatch):
    require("docker")
    require("local")
    monkeypatch.setenv("SGIEVAL_SANDBOX", "auto")
    assert grade(ROW).provenance.sandbox == "docker"
    monkeypatch.setenv("DOCKER_HOST", f"unix://{Path.cwd()}/none.sock")
    assert grade(ROW).provenance.sandbox == "local"


def test_a_missing_image_is_an_error_that_says_how_to_build_it(grade, monkeypatch):
    require("docker")
    monkeypatch.setenv("SGIEVAL_SANDBOX", "docker")
    monkeypatch.setenv("SGIEVAL_SANDBOX_IMAGE", "sgieval-test:absent")
    result = grade(ROW)
    assert (result.status, result.score, "make sandbox-image" in result.error.message) == (
        "error",
        None,
        True,
    )


def test_a_killed_service_leaves_no_local_process_or_folder(tmp_path):
    require("local")
    row = {**ROW, "response": "import os, time; open(f'{os.getpid()}.pid', 'w'); time.sleep(200)"}
    Path("rows.jsonl").write_text(jsonl([{**row, "params": {"timeout": 300}}]))
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "sgieval", "grade", "rows.jsonl"]
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(scratch)}) as service:
        try:
            (mark,) = wait_until(lambda: list(scratch.glob("*/work/*.pid")))
        finally:
            service.kill()
    wait_until(lambda: not list(scratch.iterdir()))
    assert not Path(f"/proc/{mark.stem}").exists()


def test_a_named_interpreter_needs_nothing_installed_and_a_package_it_lacks_is_named(monkeypatch, tmp_path):
    require("local")
    venv.create(tmp_path / "bare", symlinks=True)
    monkeypatch.setenv("SGIEVAL_SANDBOX_PYTHON", "bare/bin/python")
    plain, needy = Grader().grade_many([ROW, {**ROW, "reference": "import numpy\nassert x"}])
    assert plain.score == 1
    assert (needy.status, needy.error.code, "'numpy'" in needy.error.message) == (
        "error",
        "missing_package",
        True,
    )


OLD_KERNEL = """#!{python}
import errno, os, sys
import pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)
rules.load()
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
"""


@pytest.mark.parametrize("machine", ["macOS", "no Landlock"])
def test_where_local_cannot_confine_it_refuses_and_names_the_alternatives(
    grade, monkeypatch, tmp_path, machine
):
    require("local")
    if machine == "macOS":
        grader = Grader()
        monkeypatch.setattr("sgieval.tools.sandbox.local.sys", type("sys", (), {"platform": "darwin"}))
    else:
        (python := tmp_path / "python").write_text(OLD_KERNEL.format(python=sys.executable))
        python.chmod(0o755)
        monkeypatch.setenv("SGIEVAL_SANDBOX_PYTHON", str(python))
        grader = Grader()
    result = grader.grade({**ROW, "response": f"open({str(tmp_path / 'ran')!r}, 'w')"})
    assert (result.status, result.error.code) == ("error", "sandbox_unavailable")
    assert "SGIEVAL_SANDBOX=docker" in result.error.message
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def e2b(monkeypatch):
    require("e2b")
    stand_in = E2BStandIn()
    for name, value in {**stand_in.environment, "SGIEVAL_SANDBOX": "e2b"}.items():
        monkeypatch.setenv(name, value)
    yield stand_in
    stand_in.stop()


def test_e2b_machines_have_no_internet_and_are_killed_after_use(e2b, grade, monkeypatch):
    monkeypatch.setenv("SGIEVAL_SANDBOX_TEMPLATE", "lab")
    result = grade(ROW)
    assert (result.score, result.provenance.sandbox) == (1, "e2b")
    assert [(each["allow_internet_access"], each["templateID"]) for each in e2b.creations] == [(False, "lab")]
    assert e2b.machines == {}


@pytest.mark.parametrize(("route", "status"), [("sandboxes", 401), ("files", 500), ("execute", 502)])
def test_an_e2b_failure_is_an_error_and_never_the_codes_fault(e2b, grade, route, status):
    e2b.failing[route] = status
    result = grade(ROW)
    assert (result.status, result.score, result.error.code) == ("error", None, "sandbox_failed")
    assert (KEY in result.model_dump_json(), e2b.machines) == (False, {})
