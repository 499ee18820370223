"""sgieval and Inspect AI as whole commands, timed from their start to their exit."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float


def run(*arguments, **variables):
    """Python with these arguments, and a cache of its own."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as log:
        env = os.environ | {"SGIEVAL_HOME": home, **variables}
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=log, stderr=log, env=env)
        with ThreadPoolExecutor(1) as watcher:
            peak = watcher.submit(_peak_bytes, psutil.Process(process.pid))
            status = process.wait()
            seconds = time.perf_counter() - started
        log.seek(0)
        assert status == 0, log.read()[-3000:]
    return Run(seconds, peak.result() / 2**20)


def _peak_bytes(process):
    """The resident memory of a process and all its children, looked at four times a second."""
    peak = 0
    while process.is_running():
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
        time.sleep(0.25)
    return peak


def write(name, rows):
    with Path(name).open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return name


def grade(file, **variables):
    """The run, and how many Grades have each status and number of judge calls."""
    output = Path("grades.jsonl")
    timed = run("-m", "sgieval", "grade", file, "-o", output, **variables)
    with output.open(encoding="utf-8") as lines:
        outcomes = Counter((each["status"], each["usage"]["model_calls"]) for each in map(json.loads, lines))
    output.unlink()
    return timed, outcomes


def inspect(file, *judge):
    return run(Path(__file__).with_name("inspect_peer.py"), file, *judge)
