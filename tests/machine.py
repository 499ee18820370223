"""What some tests need of the machine. In CI its absence is a failure, and elsewhere a skip."""

import os
import shutil
import time
from functools import cache
from importlib.util import find_spec

import psutil
import pytest

from sgieval import Grader
from sgieval.tools.sandbox.docker import has_image

IMAGE = "sgieval-sandbox"


@cache
def _lack(backend):
    if backend == "redis":
        return None if shutil.which("redis-server") else "needs redis-server"
    if backend == "browser":
        return None if shutil.which("chromium") else "needs chromium"
    if backend == "hosts":
        return None if find_spec("inspect_ai") and find_spec("lm_eval") else "needs the `hosts` extra"
    if backend == "minilm":
        error = Grader(judges=[]).grade({"rubric": "novelty", "response": "An idea."}).error
        return error and error.message
    if backend != "local":
        return None if has_image(IMAGE) else "needs Docker and `make sandbox-image`"
    error = (
        Grader(judges=[]).grade({"rubric": "code_tests", "response": "x = 1", "reference": "assert x"}).error
    )
    return error.message if error and error.code == "sandbox_unavailable" else None


def require(backend):
    """.ci/run starts the tests while a process of its own is still installing what some of them need."""
    if _lack(backend) and (installer := os.environ.get("INSTALLER_PID")):
        while psutil.pid_exists(int(installer)):
            time.sleep(0.5)
        _lack.cache_clear()
    if lack := _lack(backend):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(lack)
