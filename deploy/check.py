"""Builds the image, runs the Compose stack on this machine's Docker engine, and tries it.

Usage: python deploy/check.py [COMPOSE COMMAND...]. BASE and REDIS_IMAGE choose the images.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))

import httpx  # noqa: E402

from sgieval import Client  # noqa: E402
from tests.processes import free_port  # noqa: E402
from tests.waiting import wait_until  # noqa: E402

COMPOSE = sys.argv[1:] or ["docker", "compose"]
CONFINED = """
import os, socket

def fails(action):
    try:
        action()
    except OSError:
        return True
    return False

def test_it_is_not_root_and_has_no_secret():
    assert os.getuid() == 10001 and "SGIEVAL_REDIS_URL" not in os.environ

def test_it_cannot_read_the_workers_environment_or_home():
    assert fails(lambda: open("/proc/1/environ").read()) and fails(lambda: os.listdir("/data"))

def test_it_has_no_network():
    assert fails(socket.socket)

def test_it_has_the_solution_and_the_science_stack():
    import pandas
    assert double(2) == 4
"""


def row(number):
    tests = (
        CONFINED if number == 0 else f"import time; time.sleep(0.2); assert double({number}) == {2 * number}"
    )
    return {"id": number, "rubric": "code_tests", "response": "double = lambda x: 2 * x", "reference": tests}


def check(compose, url, key):
    def healthy():
        containers = compose("ps", "-a", "-q").split()
        states = json.loads(subprocess.check_output(["docker", "inspect", *containers]))
        return [each["State"].get("Health", {}).get("Status") for each in states] == ["healthy"] * 4

    compose("up", "-d")
    wait_until(healthy)
    print(compose("exec", "-T", "worker", "sgieval", "doctor"))
    assert httpx.post(f"{url}/grade", json=row(0), trust_env=False).status_code == 401
    confined = Client(url, api_key=key).grade(row(0))
    assert (confined.score, confined.provenance.sandbox) == (1, "local"), confined
    print("Code is confined in the worker's container.")

    api = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, trust_env=False)
    body = "\n".join(json.dumps(row(number)) for number in range(1, 201))
    batch = api.post("/batches", content=body).headers["location"]
    wait_until(lambda: api.get(batch).json()["done"] >= 10)
    assert api.get(batch).json()["status"] == "running"
    compose("kill")
    compose("start")
    wait_until(healthy)
    wait_until(lambda: api.get(batch).json().get("status") == "finished")
    grades = [json.loads(line) for line in api.get(f"{batch}/results").text.splitlines()]
    assert [(grade["id"], grade["score"]) for grade in grades] == [(str(n), 1) for n in range(1, 201)]
    print("A batch of 200 was finished after every container was killed.")

    compose("stop")
    states = json.loads(subprocess.check_output(["docker", "inspect", *compose("ps", "-a", "-q").split()]))
    assert [each["State"]["ExitCode"] for each in states] == [0] * 4
    assert key not in compose("logs")
    print("All four stopped in good order.")


def main():
    base, flags = os.environ.get("BASE", ""), os.environ.get("BUILD_FLAGS", "")
    subprocess.run(
        ["make", "service-image", f"BASE={base}", f"BUILD_FLAGS=--quiet {flags}"], cwd=ROOT, check=True
    )
    key, listen = secrets.token_hex(24), f"127.0.0.1:{free_port()}"
    with tempfile.TemporaryDirectory(prefix="sgieval-check-") as folder:  # So that no .env of yours is used.
        shutil.copy(ROOT / "deploy/compose.yaml", folder)
        Path(folder, ".env").write_text(
            f"SGIEVAL_API_KEYS={key}\nREDIS_PASSWORD={secrets.token_hex(24)}\nLISTEN={listen}\n"
            "SGIEVAL_REDELIVERY_SECONDS=5\n"
        )

        def compose(*arguments):
            project = f"sgieval-check-{key[:6]}"
            run = subprocess.run(
                [*COMPOSE, "-p", project, *arguments], cwd=folder, capture_output=True, text=True
            )
            assert run.returncode == 0, run.stdout + run.stderr
            return run.stdout

        try:
            check(compose, f"http://{listen}", key)
        except BaseException:
            print(compose("logs", "--tail", "20"))
            raise
        finally:
            compose("down", "--volumes")


if __name__ == "__main__":
    main()
